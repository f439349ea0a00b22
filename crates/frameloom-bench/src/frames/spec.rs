//! The frame file: resources, and passes with their accesses.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Format;

/// A frame.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Spec {
    /// Its textures and buffers. The one named `output` is the graph's output.
    pub resources: Vec<Resource>,
    /// Its passes, in the order in which they are added.
    pub passes: Vec<PassSpec>,
    /// Whether passes that are alike have the same shader, which keeps huge frames quick to declare.
    #[serde(skip)]
    pub shares_shaders: bool,
}

/// A texture or a buffer.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    /// Its name, which no other resource has.
    pub name: String,
    /// What it is.
    pub kind: ResourceKind,
    /// A texture's format.
    #[serde(default, skip_serializing_if = "is_default")]
    pub format: Option<Format>,
    /// Its size.
    pub size: Size,
    /// Mip levels.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub mips: u32,
    /// Array layers, or the depth of a 3D texture.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub layers: u32,
    /// Samples a pixel.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub samples: u32,
    /// Whether it is flat or a volume.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dimension: Dimension,
    /// How long its contents last.
    #[serde(default)]
    pub lifetime: Lifetime,
    /// A bit for each channel that clears to 1 instead of 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clear: u8,
    /// Whether it is a buffer that shaders fill with a draw's arguments and indices, in place of hashes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: bool,
}

/// The size of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "give a size as a `scale`, as a whole `width` and `height`, or as whole `bytes`")]
pub enum Size {
    /// A fraction of the output size, or of the render size for a texture that the graph owns.
    Scale {
        /// The fraction.
        scale: f32,
    },
    /// A fixed size.
    Fixed {
        /// In texels.
        width: u32,
        /// In texels.
        height: u32,
    },
    /// A buffer's size.
    Bytes {
        /// In bytes.
        bytes: u64,
    },
}

/// A pass, which is one node of the same name.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PassSpec {
    /// Its name.
    pub name: String,
    /// What it does.
    pub kind: Kind,
    /// When it runs. A pass that says so is skippable.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Option<String>,
    /// Whether it is a raw node, with a pipeline of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub raw: bool,
    /// Whether it sets a scissor and a stencil reference, which must not leak into the next node.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stateful: bool,
    /// What it reads and writes.
    pub accesses: Vec<Access>,
}

/// One use of a resource.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Access {
    /// The resource's name.
    pub resource: String,
    /// The resource's position, which [`Spec::linked`] fills in.
    #[serde(skip)]
    pub index: usize,
    /// How it is used.
    #[serde(rename = "as")]
    pub role: Role,
    /// One mip level. Without it, sampling sees all of them and other roles use the first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mip: Option<u32>,
    /// One array layer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub layer: Option<u32>,
    /// Whether it reads last frame's version.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous: bool,
    /// What a write starts from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub load: Load,
    /// Whether a read has a fallback for when nothing has written the resource.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// How the shader writes a read of its own pixel.
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: Form,
}

/// Defines an enum that a file spells in snake case. The first variant is the default.
macro_rules! words {
    ($($doc:literal $name:ident { $($(#[$attribute:meta])* $variant:ident: $about:literal,)* })*) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            #[default]
            $(#[doc = $about] $(#[$attribute])* $variant,)*
        }
    )*};
}

words! {
    "What a resource is." ResourceKind {
        Texture: "A texture.",
        Buffer: "A buffer.",
    }
    "The shape of a texture." Dimension {
        #[serde(rename = "2d")] Flat: "2D, perhaps with layers.",
        #[serde(rename = "3d")] Volume: "3D.",
    }
    "How long a resource's contents last." Lifetime {
        Transient: "One frame.",
        History: "Until the end of the next frame.",
        Persistent: "Until they are written again.",
        Cached: "Until they are marked dirty. Its writers do not depend on the frame number.",
        Imported: "They are the user's, and start as a pattern.",
        Growable: "They are those of a `GrowableBuffer`.",
    }
    "What a pass does." Kind {
        Draw: "Draws a rectangle over part of its target.",
        Pixel: "Runs a fragment shader over all of its target.",
        Compute: "Runs a compute shader.",
        Copy: "Copies as much as fits, or clears if it has no source.",
    }
    "How a pass uses a resource." Role {
        Color: "A colour attachment.",
        Resolve: "What the colour attachment before it is resolved to.",
        Depth: "Depth that is tested and written.",
        DepthRead: "Depth that is only tested.",
        Stencil: "Stencil that is written.",
        StencilRead: "Stencil that is only tested.",
        Sampled: "A texture read at other pixels.",
        OwnPixel: "A texture read at the pixel that is written.",
        Samples: "A multisampled texture read without a resolve.",
        StorageRead: "Storage that is read.",
        StorageWrite: "Storage that is written.",
        StorageReadWrite: "Storage that is changed in place.",
        Uniform: "A buffer bound as a uniform.",
        Vertex: "A buffer whose first word is an attribute of a draw's one instance.",
        Index: "A draw's indices, from a buffer of arguments.",
        Indirect: "Indirect arguments. Only a draw takes its counts from them, and only from a buffer of arguments.",
        CopySrc: "The source of a copy.",
        CopyDst: "The destination of a copy.",
    }
    "What a write starts from." Load {
        Keep: "The earlier contents.",
        Clear: "The clear value.",
        Overwrite: "Nothing: it replaces every texel.",
    }
    "A way to write a read of the own pixel in WGSL." Form {
        Load: "`textureLoad` at the position.",
        Let: "The same through `let`, with depth as `texture_depth_2d`.",
        Helper: "The same in a helper function.",
        Sample: "`textureSample` at the uv.",
        SampleLevel: "`textureSampleLevel` at the uv.",
    }
}

fn one() -> u32 {
    1
}

fn is_one(count: &u32) -> bool {
    *count == 1
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Spec {
    /// Reads a frame file.
    pub fn load(path: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot read the frame {}", path.display()))
    }

    /// Parses the text of a frame file.
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str::<Self>(json.trim_start_matches('\u{feff}'))?.linked()
    }

    /// Finds each access's resource, and refuses what no pass can be made of. The library judges the rest.
    pub fn linked(mut self) -> Result<Self> {
        let mut positions = HashMap::new();
        for (index, Resource { name, kind, format, size, mips, layers, samples, lifetime, arguments, .. }) in
            self.resources.iter().enumerate()
        {
            ensure!(positions.insert(name.as_str(), index).is_none(), "two resources are named {name:?}: rename one");
            let is_buffer = *kind == ResourceKind::Buffer;
            ensure!(
                is_buffer == matches!(size, Size::Bytes { .. }) && is_buffer == format.is_none(),
                "{name:?} is a {kind:?}: give a buffer `bytes`, and a texture a format and a `scale` or size"
            );
            ensure!(*mips > 0 && *layers > 0, "{name:?} has no mips or no layers: give it at least one of each");
            ensure!(
                !is_buffer || [*mips, *layers, *samples] == [1; 3],
                "{name:?} is a buffer: give it no mips, layers or samples"
            );
            ensure!(is_buffer || *lifetime != Lifetime::Growable, "{name:?} is growable: make it a buffer");
            let is_own = !matches!(lifetime, Lifetime::Imported | Lifetime::Growable);
            ensure!(is_own && is_buffer || !arguments, "{name:?} holds arguments: make it a buffer of the graph");
        }
        let output = positions.get("output").map(|&index| &self.resources[index]);
        ensure!(output.is_some_and(|output| output.format.is_some()), "no texture is named \"output\": add one");
        for PassSpec { name: pass, kind, accesses, .. } in &mut self.passes {
            for Access { resource, index, role, .. } in accesses {
                let unknown = || format!("pass {pass:?} uses {resource:?}, which is not among the resources: add it");
                *index = *positions.get(resource.as_str()).with_context(unknown)?;
                let suits_resource = match (&self.resources[*index], *role) {
                    (resource, Role::Index) => resource.arguments,
                    (resource, Role::CopyDst) => !resource.arguments,
                    (resource, Role::Uniform | Role::Vertex | Role::Indirect) => resource.format.is_none(),
                    (resource, role) => resource.format.is_some() || !(role.is_attachment() || role.is_sampled()),
                };
                let suits_pass = (*kind == Kind::Copy) == matches!(role, Role::CopySrc | Role::CopyDst)
                    && !(*kind == Kind::Compute && role.is_attachment())
                    && (*kind == Kind::Draw || !matches!(role, Role::Vertex | Role::Index));
                ensure!(suits_resource && suits_pass, "{kind:?} pass {pass:?} cannot use {resource:?} as {role:?}");
            }
        }
        // The graph's output is the caller's texture, whatever the file says.
        self.resources.iter_mut().filter(|it| it.is_output()).for_each(|output| output.lifetime = Lifetime::Imported);
        Ok(self)
    }

    /// The text of a frame file, with a line for each resource and pass.
    pub fn to_json(&self) -> String {
        fn lines<T: Serialize>(items: &[T]) -> String {
            items.iter().filter_map(|item| serde_json::to_string(item).ok()).collect::<Vec<_>>().join(",\n")
        }
        format!("{{\"resources\": [\n{}\n], \"passes\": [\n{}\n]}}", lines(&self.resources), lines(&self.passes))
    }

    /// The resource of an access.
    pub fn of(&self, access: &Access) -> &Resource {
        &self.resources[access.index]
    }

    /// Whether a pass writes a cached resource.
    pub fn writes_cached(&self, pass: &PassSpec) -> bool {
        pass.accesses.iter().any(|access| access.role.writes() && self.of(access).lifetime == Lifetime::Cached)
    }
}

impl Resource {
    /// A transient texture with one mip, layer and sample.
    pub fn texture(name: impl Into<String>, format: wgpu::TextureFormat, size: Size) -> Self {
        Self { kind: ResourceKind::Texture, format: Some(Format(format)), size, ..Self::buffer(name, 0) }
    }

    /// A transient buffer.
    pub fn buffer(name: impl Into<String>, bytes: u64) -> Self {
        let (name, kind, size) = (name.into(), ResourceKind::Buffer, Size::Bytes { bytes });
        let (format, dimension, lifetime, clear, arguments) = Default::default();
        Self { name, kind, format, size, mips: 1, layers: 1, samples: 1, dimension, lifetime, clear, arguments }
    }

    /// Whether it is the graph's output.
    pub fn is_output(&self) -> bool {
        self.name == "output"
    }

    /// A buffer's size in whole words, and 0 for a texture.
    pub fn words(&self) -> u64 {
        if let Size::Bytes { bytes } = self.size { bytes.div_ceil(4).max(1) } else { 0 }
    }

    /// The colour that it clears to.
    pub fn clear_color(&self) -> [f32; 4] {
        [0, 1, 2, 3].map(|channel| f32::from(self.clear >> channel & 1))
    }

    /// The dimension of a view for a shader.
    pub fn view_dimension(&self, access: &Access) -> wgpu::TextureViewDimension {
        match self.dimension {
            Dimension::Volume => wgpu::TextureViewDimension::D3,
            Dimension::Flat if self.layers > 1 && access.layer.is_none() => wgpu::TextureViewDimension::D2Array,
            Dimension::Flat => wgpu::TextureViewDimension::D2,
        }
    }
}

impl PassSpec {
    /// Its accesses in any of these roles.
    pub fn with<'a>(&'a self, roles: &'a [Role]) -> impl Iterator<Item = &'a Access> {
        self.accesses.iter().filter(|access| roles.contains(&access.role))
    }

    /// Whether it has an access in this role.
    pub fn has(&self, role: Role) -> bool {
        self.accesses.iter().any(|access| access.role == role)
    }

    /// What its shader binds, from binding 1 on.
    pub fn bound(&self) -> impl Iterator<Item = &Access> {
        self.accesses
            .iter()
            .filter(|Access { role, .. }| role.is_sampled() || role.is_storage() || *role == Role::Uniform)
    }

    /// The attachment that gives a render pass its size.
    pub fn target(&self) -> Option<&Access> {
        self.accesses.iter().find(|access| access.role.is_attachment())
    }

    /// Whether it runs as a raw node. Only draws and raw nodes can declare arguments that they do not use.
    pub fn is_raw(&self) -> bool {
        self.raw || (self.kind != Kind::Draw && self.has(Role::Indirect))
    }

    /// A number of its own, which its results depend on.
    pub fn salt(&self) -> u32 {
        self.name.bytes().fold(1, |salt, byte| super::mix(salt, byte.into()))
    }
}

impl Access {
    /// A use of a whole resource.
    pub fn new(resource: &str, role: Role, load: Load) -> Self {
        Self { resource: resource.into(), role, load, ..Self::default() }
    }
}

impl Role {
    /// Whether a render pass attaches it.
    pub fn is_attachment(self) -> bool {
        matches!(self, Self::Color | Self::Resolve | Self::Depth | Self::DepthRead | Self::Stencil | Self::StencilRead)
    }

    /// Whether it is bound as a texture.
    pub fn is_sampled(self) -> bool {
        matches!(self, Self::Sampled | Self::OwnPixel | Self::Samples)
    }

    /// Whether it is bound as storage.
    pub fn is_storage(self) -> bool {
        matches!(self, Self::StorageRead | Self::StorageWrite | Self::StorageReadWrite)
    }

    /// Whether it changes the resource.
    pub fn writes(self) -> bool {
        use Role::*;
        matches!(self, Color | Resolve | Depth | Stencil | StorageWrite | StorageReadWrite | CopyDst)
    }
}
