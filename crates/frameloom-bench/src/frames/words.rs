//! The words of a frame file.

use serde::{Deserialize, Serialize};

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
        Cached: "Until an input changes. Its writers stand still.",
        Imported: "They are the user's, and start as a pattern.",
        Asset: "They are the user's, start as a pattern, and are bound whole, without a handle.",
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
        Groups: "A dispatch's size, from a buffer of arguments of 64 bytes or more.",
        Occlusion: "A buffer of 16 bytes for a described draw's two queries, of which it makes the first.",
        Visibility: "Such a buffer, of which a shader reads whether each query is above 0.",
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
        Extent: "`textureSample` at the position over a uniform, which holds the size in some frames and twice it in others.",
    }
    "How a described node gets its parameters." Params {
        Uniform: "As a uniform.",
        Immediate: "As immediate data.",
        PerDraw: "As a uniform that a draw's code sets.",
        PerDrawImmediate: "As immediate data that a draw's code sets.",
    }
    "How much of a resource is used." Range {
        Whole: "All of it.",
        Part: "A buffer's second 256 bytes, or a rectangle inside a texture.",
        Offset: "Those bytes, by a dynamic offset.",
    }
    "How a described node binds a read." Via {
        Node: "By itself.",
        Material: "In a draw's material.",
        Array: "As an entry of a binding array.",
    }
    "The vertex stage of a pixel pass." Cover {
        Graph: "The graph's.",
        Triangle: "Its own triangle, with the uv's origin at the bottom.",
        Strip: "Its own strip of four vertices.",
        Quad: "Its own two triangles.",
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
        matches!(self, Self::StorageRead | Self::StorageWrite | Self::StorageReadWrite | Self::Visibility)
    }

    /// Whether it changes the resource.
    pub fn writes(self) -> bool {
        use Role::*;
        matches!(self, Color | Resolve | Depth | Stencil | StorageWrite | StorageReadWrite | CopyDst | Occlusion)
    }
}

impl Params {
    /// Whether a draw's code sets them.
    pub fn is_per_draw(self) -> bool {
        matches!(self, Self::PerDraw | Self::PerDrawImmediate)
    }
}

impl Range {
    /// The part of a buffer.
    pub const BYTES: std::ops::Range<u64> = 256..512;

    /// The part of a texture of this size, as x, y, width and height.
    pub fn texels([width, height]: [u32; 2]) -> [u32; 4] {
        [width / 4, height / 3, width.div_ceil(2), height.div_ceil(2)]
    }

    /// What plain wgpu binds of a buffer.
    pub fn of(self, buffer: &wgpu::Buffer) -> wgpu::BindingResource<'_> {
        // Without a size, wgpu 30 binds a vertex buffer's padding too.
        let bytes = if self == Self::Whole { 0..buffer.size() } else { Self::BYTES };
        let (offset, size) = (bytes.start, wgpu::BufferSize::new(bytes.end - bytes.start));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
    }
}
