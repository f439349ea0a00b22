//! What the planner is given: resources, nodes and their accesses.

use std::{ops::Range, sync::Arc};

use smallvec::SmallVec;
use wgpu_types::{BufferUsages, Extent3d, TextureDimension, TextureFormat, TextureUsages};

/// A label. Names never identify anything.
pub type Name = Arc<str>;

/// A position in [`Frame::resources`].
pub type ResourceId = usize;

/// A position in [`Frame::nodes`].
pub type NodeId = usize;

/// One frame's declarations.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Every resource, used or not.
    pub resources: Vec<Resource>,
    /// The enabled nodes in registration order, which defines what the frame means.
    pub nodes: Vec<Node>,
    /// The outputs that have no target while others have one. They count as transient.
    pub absent_outputs: Vec<ResourceId>,
}

/// A logical texture or buffer.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its label.
    pub name: Name,
    /// What it is.
    pub shape: Shape,
    /// How long its contents live.
    pub lifetime: Lifetime,
    /// What its size follows, which tells an error what mend to name.
    pub size_class: SizeClass,
    /// What an unwritten texel holds. Buffers start as zeros.
    pub clear: ClearValue,
}

/// A texture or a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[repr(u8)] // A tag of its own is quicker to match on than a packed one.
pub enum Shape {
    /// A texture.
    Texture(TextureShape),
    /// A buffer.
    Buffer {
        /// Its size.
        bytes: u64,
    },
}

/// All that makes two textures interchangeable, usage aside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TextureShape {
    /// The texel format.
    pub format: TextureFormat,
    /// The size of mip 0, with the number of layers or the depth.
    pub size: Extent3d,
    /// The number of mip levels.
    pub mips: u32,
    /// Samples a pixel.
    pub samples: u32,
    /// 1D, 2D or 3D.
    pub dimension: TextureDimension,
    /// Another format that views may have.
    pub view_format: Option<TextureFormat>,
}

/// What a texture's size follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SizeClass {
    /// The render size.
    Render,
    /// The output size.
    Output,
    /// Neither.
    Fixed,
}

/// How long a resource's contents live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lifetime {
    /// Within one frame.
    Transient,
    /// Each frame writes a new version and can read the last frame's.
    History,
    /// Across frames.
    Persistent,
    /// Across frames, and its writers run only to rebuild it.
    Cached {
        /// Whether it has to be rebuilt, from its clear value, before it is read.
        dirty: bool,
    },
    /// The user's own resource, which keeps its contents.
    Imported {
        /// What it was created for.
        usage: Usage,
        /// Whether it is a window's surface, which starts each frame undefined.
        surface: bool,
    },
}

/// Usage flags. Only the half that matches the resource's kind has any set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Usage {
    /// Of a texture.
    pub texture: TextureUsages,
    /// Of a buffer.
    pub buffer: BufferUsages,
}

/// The value of a cleared texel.
#[derive(Clone, Copy, Debug)]
pub struct ClearValue {
    /// For colour formats.
    pub color: [f32; 4],
    /// For the depth aspect.
    pub depth: f32,
    /// For the stencil aspect.
    pub stencil: u32,
}

/// By bits, as texels differ: `0.0` is not `-0.0`, and a NaN equals itself.
impl PartialEq for ClearValue {
    fn eq(&self, other: &Self) -> bool {
        let bits = |value: &Self| (value.color.map(f32::to_bits), value.depth.to_bits(), value.stencil);
        bits(self) == bits(other)
    }
}

impl Default for ClearValue {
    fn default() -> Self {
        Self { color: [0.0; 4], depth: 1.0, stencil: 0 }
    }
}

/// The smallest piece of work that the planner orders.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its label.
    pub name: Name,
    /// What kind of work it is.
    pub kind: NodeKind,
    /// All that it reads and writes.
    pub accesses: Vec<Access>,
    /// Whether a frame may leave it out without planning again.
    pub skippable: bool,
    /// Whether it runs even if nothing reads what it writes.
    pub side_effect: bool,
    /// Whether it belongs to a debugging tool. It then shares no step with other nodes, whose times stay their own.
    pub tool: bool,
    /// Nodes with the same condition run in the same frames, and only those share a step. With 0 it runs in all.
    pub condition: u32,
    /// Whether it draws to all attached layers at once.
    pub multiview: bool,
    /// Whether it blends with a second source. Its render pass may then have no colour attachment but its own.
    pub dual_source: bool,
    /// Why it can only run through wgpu, if so. Raw nodes need no reason here.
    pub not_native: Option<Name>,
}

/// What kind of work a node is.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeKind {
    /// A fragment shader over its whole target.
    Pixel(PixelFacts),
    /// Geometry with described pipelines.
    Draw,
    /// A described compute dispatch.
    Dispatch,
    /// A described copy, or with no source a clear.
    Copy,
    /// User code in a render pass.
    RawRender,
    /// User code in a compute pass.
    RawCompute,
    /// User code on an encoder.
    RawEncoder,
}

/// What fusion needs to know of a pixel node's shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PixelFacts {
    /// Why it cannot be folded into its reader, as in "it writes depth".
    pub not_producer: Option<Name>,
    /// Why nothing can be folded into it.
    pub not_consumer: Option<Name>,
    /// Why its shader needs the rasteriser, as for a derivative. It then runs neither as compute nor upside down.
    pub not_compute: Option<Name>,
    /// Whether it blends or discards in a way that a fused shader can do too, given what its target held.
    pub draws_over: bool,
    /// The accesses that read only the pixel that lies opposite its own, as far from the bottom as that is from the top.
    pub mirrored: Few<usize>,
    /// The accesses that read one texel a fragment, so that they are no filter.
    pub single_reads: Few<usize>,
    /// What it binds. Fusing an input away frees that input's texture binding.
    pub bindings: BindingCounts,
}

/// Numbers of bindings in one shader stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindingCounts {
    /// Sampled textures.
    pub textures: u32,
    /// Samplers.
    pub samplers: u32,
    /// Uniform buffers.
    pub uniforms: u32,
    /// Storage buffers.
    pub storage_buffers: u32,
    /// Storage textures.
    pub storage_textures: u32,
}

/// One use of a resource by a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// What it uses.
    pub resource: ResourceId,
    /// Whether it reads a history's version of the last frame.
    pub previous: bool,
    /// Which part. A buffer is one part: mip 0, layer 0, [`Aspect::All`].
    pub part: Part,
    /// How.
    pub role: Role,
    /// The view's format, if it is not the texture's.
    pub view_format: Option<TextureFormat>,
    /// Whether a read that nothing has written gets a fallback rather than an error.
    pub optional: bool,
}

/// A range of a texture's subresources. A 3D texture has one layer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// Mip levels.
    pub mips: Range<u32>,
    /// Array layers.
    pub layers: Range<u32>,
    /// Aspects.
    pub aspect: Aspect,
}

/// Which aspects of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "json", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Aspect {
    /// All that the format has.
    All,
    /// Depth alone.
    Depth,
    /// Stencil alone.
    Stencil,
}

/// How a node uses a resource.
#[derive(Clone, Debug, PartialEq)]
#[repr(u8)] // A tag of its own is quicker to match on than a packed one.
pub enum Role {
    /// A colour attachment. Of a 3D texture it is one slice, which the planner does not know, so it must keep.
    Color {
        /// The shader's output location.
        slot: u32,
        /// What happens to the earlier contents.
        write: Write,
    },
    /// The named resolve target of a multisampled colour attachment.
    Resolve {
        /// That attachment's slot.
        slot: u32,
    },
    /// A written depth or stencil attachment. A node may give each aspect an access of its own.
    DepthStencil(Write),
    /// A depth or stencil attachment that is only tested against.
    DepthStencilRead,
    /// A texture binding.
    Sampled {
        /// Whether the shader binds it multisampled. If not, a multisampled colour texture is resolved first.
        multisampled: bool,
        /// Which texels the shader reads.
        reach: Reach,
    },
    /// A read-only storage binding.
    StorageRead,
    /// A storage binding that is written and, if `reads`, also read.
    StorageWrite {
        /// What happens to the earlier contents.
        write: Write,
        /// Whether the shader also reads it.
        reads: bool,
    },
    /// A uniform buffer.
    Uniform,
    /// A vertex buffer.
    Vertex,
    /// An index buffer.
    Index,
    /// Arguments of an indirect draw or dispatch.
    Indirect,
    /// The source of a copy. A multisampled colour texture is resolved first.
    CopySource,
    /// The destination of a copy. With [`Write::Clear`] the planner's clear is all that a copy node needs.
    CopyDestination(Write),
    /// The buffer that a draw's occlusion queries are written to, all of it, once its render pass has ended.
    QueryResults,
    /// Vertices, indices, boxes or transforms that an acceleration structure is built from.
    BuildInput,
    /// An acceleration structure that is built. The planner knows one as a buffer that stands for it.
    Built,
    /// An acceleration structure that rays are traced through, or that another is built from.
    Traced,
}

/// Which texels of a texture a shader reads.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    /// Only the fragment's own, provided that the texture has the target's size.
    OwnPixel,
    /// Any, with the reason why own-pixel reading could not be proven.
    Anywhere(Option<Name>),
}

/// What a write does with the earlier contents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Write {
    /// Starts from this value.
    Clear(ClearValue),
    /// Starts from the earlier contents, or from the resource's clear value if there are none.
    Keep,
    /// Replaces every texel.
    Overwrite {
        /// Whether the library proved it. An unproven overwrite of an attachment loads as a clear.
        proven: bool,
    },
}

/// A short list that usually needs no allocation.
pub type Few<T> = SmallVec<[T; 4]>;
