//! The frame file: resources, and passes with their accesses.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Cover, Dimension, Form, Format, Kind, Lifetime, Load, Params, Range, ResourceKind, Role, Via};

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
    /// Whether dispatches have one grid at every size, so that their passes do not declare again for each.
    #[serde(skip)]
    pub fixed_grids: bool,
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
    /// Whether it can be viewed both with and without sRGB.
    #[serde(default, skip_serializing_if = "is_default")]
    pub two_views: bool,
    /// Whether it starts as a pattern, and not as its clear value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub initial: bool,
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
    /// Whether its parameters follow the epoch, which seldom changes, in place of the frame number.
    #[serde(default, skip_serializing_if = "is_default")]
    pub still: bool,
    /// Whether it draws to all layers of its attachments at once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub multiview: bool,
    /// Whether it blends into its one colour target by a second output.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dual_source: bool,
    /// The vertex stage of a described pixel pass.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cover: Cover,
    /// Whether the graph gets its shader as naga's IR, and not as text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ir: bool,
    /// How a described node gets its parameters.
    #[serde(default, skip_serializing_if = "is_default")]
    pub params: Params,
    /// Whether a described draw's stages come from two modules.
    #[serde(default, skip_serializing_if = "is_default")]
    pub two_modules: bool,
    /// Whether a described draw makes its triangles in a mesh shader.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mesh: bool,
    /// Whether a task shader starts that mesh shader.
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: bool,
    /// Whether a draw also takes the number of its indirect draws from its arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counted: bool,
    /// Whether its result depends on ray queries, which a raw node works out without rays.
    #[serde(default, skip_serializing_if = "is_default")]
    pub traces: bool,
    /// Whether a described pixel pass that samples takes its sampler from a binding array.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sampler_array: bool,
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
    /// Whether it takes a resource of `two_views` in the format that is not its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_view: bool,
    /// How much of a buffer it binds or copies, or of a texture it copies.
    #[serde(default, skip_serializing_if = "is_default")]
    pub range: Range,
    /// How a described node binds a read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub via: Via,
    /// How the shader writes a read of its own pixel.
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: Form,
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
    /// The resource of an access.
    pub fn of(&self, access: &Access) -> &Resource {
        &self.resources[access.index]
    }

    /// The format in which an access sees a texture.
    pub fn format(&self, access: &Access) -> Option<Format> {
        let resource = self.of(access);
        resource.other_format().filter(|_| access.other_view).map(Format).or(resource.format)
    }

    /// The colour that an access clears to.
    pub fn clear_color(&self, access: &Access) -> [f32; 4] {
        // A grey that is a whole code with and without sRGB, and another in each, shows which view a clear took.
        const GREY: [f32; 4] = [0.2158, 0.2158, 0.2158, 1.0];
        if access.clears_to_grey() { GREY } else { self.of(access).clear_color() }
    }

    /// Whether a pass reads the output, which a window that is hidden or has no target does not allow.
    pub fn reads_output(&self) -> bool {
        self.passes
            .iter()
            .flat_map(|pass| &pass.accesses)
            .any(|access| self.of(access).is_output() && !access.role.writes())
    }

    /// Whether a pass writes a cached resource.
    pub fn writes_cached(&self, pass: &PassSpec) -> bool {
        pass.accesses.iter().any(|access| access.role.writes() && self.of(access).lifetime == Lifetime::Cached)
    }

    /// Whether a pass's parameters follow the epoch.
    pub fn is_still(&self, pass: &PassSpec) -> bool {
        pass.still || self.writes_cached(pass)
    }

    /// The positions of the imports, and of each history and persistent resource that one of these passes writes.
    pub fn outlasting<'a>(&self, passes: impl Iterator<Item = &'a PassSpec>) -> impl Iterator<Item = usize> {
        let writes = passes.flat_map(|pass| &pass.accesses).filter(|access| access.role.writes());
        let written: HashSet<_> = writes.map(|access| access.index).collect();
        (0..self.resources.len()).filter(move |index| match self.resources[*index].lifetime {
            Lifetime::Imported => true,
            Lifetime::History | Lifetime::Persistent => written.contains(index),
            _ => false,
        })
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
        let (format, dimension, lifetime, clear, arguments, two_views, initial) = Default::default();
        Self {
            name,
            kind,
            format,
            size,
            mips: 1,
            layers: 1,
            samples: 1,
            dimension,
            lifetime,
            clear,
            arguments,
            two_views,
            initial,
        }
    }

    /// Whether it is the graph's output.
    pub fn is_output(&self) -> bool {
        self.name == "output"
    }

    /// A buffer's size in whole words, and 0 for a texture.
    pub fn words(&self) -> u64 {
        if let Size::Bytes { bytes } = self.size { bytes.div_ceil(4).max(1) } else { 0 }
    }

    /// The colour that it clears to. An import has no clear value of its own.
    pub fn clear_color(&self) -> [f32; 4] {
        let is_depth = self.format.is_some_and(|Format(format)| format.is_depth_stencil_format());
        let bits = if self.lifetime == Lifetime::Imported || is_depth { 0 } else { self.clear };
        [0, 1, 2, 3].map(|channel| f32::from(bits >> channel & 1))
    }

    /// The format of its second view, if it has one.
    pub fn other_format(&self) -> Option<wgpu::TextureFormat> {
        let Format(own) = self.format.filter(|_| self.two_views)?;
        Some(if frameloom::compat::is_srgb(own) { own.remove_srgb_suffix() } else { own.add_srgb_suffix() })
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

    /// Whether it clears through the other view, and so to a colour of its own.
    pub fn clears_to_grey(&self) -> bool {
        self.other_view && (self.load == Load::Clear || self.role == Role::CopyDst)
    }
}
