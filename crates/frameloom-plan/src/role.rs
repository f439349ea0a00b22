//! What follows from a node's kind and an access's role.

use std::ops::{BitOr, BitOrAssign};

use wgpu_types::{BufferUsages, TextureUsages};

use crate::{Access, Lifetime, Name, Node, NodeKind, NodeType, Role, RoleType, Shape, Usage, Write};

impl Usage {
    /// No use at all.
    pub const NONE: Self = Self { texture: TextureUsages::empty(), buffer: BufferUsages::empty() };

    /// Only the half that applies to a resource of this shape.
    pub fn for_shape(self, shape: &Shape) -> Self {
        match shape {
            Shape::Texture(_) => Self { texture: self.texture, ..Self::NONE },
            Shape::Buffer { .. } => Self { buffer: self.buffer, ..Self::NONE },
        }
    }

    /// Whether it has every flag of `other`.
    pub fn contains(self, other: Self) -> bool {
        self | other == self
    }

    /// The names of its flags, as in `COPY_SRC | COPY_DST`.
    pub(crate) fn names(self) -> String {
        let texture = self.texture.iter_names().map(|(name, _)| name);
        texture.chain(self.buffer.iter_names().map(|(name, _)| name)).collect::<Vec<_>>().join(" | ")
    }
}

impl BitOr for Usage {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { texture: self.texture | other.texture, buffer: self.buffer | other.buffer }
    }
}

impl BitOrAssign for Usage {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Role {
    /// The usage that it needs, for a texture and for a buffer: see [`Usage::for_shape`].
    pub fn usage(&self) -> Usage {
        let (texture, buffer) = match self {
            Self::Color { .. } | Self::Resolve { .. } | Self::DepthStencil(_) | Self::DepthStencilRead => {
                (TextureUsages::RENDER_ATTACHMENT, BufferUsages::empty())
            }
            Self::Sampled { .. } => (TextureUsages::TEXTURE_BINDING, BufferUsages::empty()),
            Self::StorageRead | Self::StorageWrite { .. } => (TextureUsages::STORAGE_BINDING, BufferUsages::STORAGE),
            Self::Uniform => (TextureUsages::empty(), BufferUsages::UNIFORM),
            Self::Vertex => (TextureUsages::empty(), BufferUsages::VERTEX),
            Self::Index => (TextureUsages::empty(), BufferUsages::INDEX),
            Self::Indirect => (TextureUsages::empty(), BufferUsages::INDIRECT),
            Self::CopySource => (TextureUsages::COPY_SRC, BufferUsages::COPY_SRC),
            Self::CopyDestination(_) => (TextureUsages::COPY_DST, BufferUsages::COPY_DST),
            Self::QueryResults => (TextureUsages::empty(), BufferUsages::QUERY_RESOLVE),
            Self::BuildInput => (TextureUsages::empty(), BufferUsages::BLAS_INPUT),
            // Nothing touches the stand-in, but wgpu has no buffer without a usage.
            Self::Built | Self::Traced => (TextureUsages::empty(), BufferUsages::COPY_DST),
        };
        Usage { texture, buffer }
    }

    /// What it does with the earlier contents, or `None` if it only reads. A resolve is a proven overwrite.
    pub fn write(&self) -> Option<Write> {
        match *self {
            Self::Color { write, .. }
            | Self::DepthStencil(write)
            | Self::StorageWrite { write, .. }
            | Self::CopyDestination(write) => Some(write),
            Self::Resolve { .. } | Self::QueryResults | Self::Built => Some(Write::Overwrite { proven: true }),
            _ => None,
        }
    }

    /// Whether [`Role::write`] gives anything, at less cost.
    pub(crate) fn writes(&self) -> bool {
        use Role::{Color, CopyDestination, DepthStencil, Resolve, StorageWrite};
        matches!(self, Color { .. } | Resolve { .. } | DepthStencil(_) | StorageWrite { .. } | CopyDestination(_))
            || matches!(self, Self::QueryResults | Self::Built)
    }

    /// Whether it is a colour, resolve or depth-stencil attachment.
    pub fn is_attachment(&self) -> bool {
        matches!(self, Self::Color { .. } | Self::Resolve { .. } | Self::DepthStencil(_) | Self::DepthStencilRead)
    }

    /// Whether it reads a multisampled texture through a resolve.
    pub(crate) fn wants_one_sample(&self) -> bool {
        matches!(self, Self::Sampled { multisampled: false, .. } | Self::CopySource)
    }

    /// What reports and messages call it.
    pub(crate) fn label(&self) -> RoleType {
        match self {
            Self::Color { .. } => RoleType::Color,
            Self::Resolve { .. } => RoleType::Resolve,
            Self::DepthStencil(_) => RoleType::DepthStencil,
            Self::DepthStencilRead => RoleType::DepthStencilRead,
            Self::Sampled { .. } => RoleType::Sampled,
            Self::StorageRead => RoleType::StorageRead,
            Self::StorageWrite { .. } => RoleType::StorageWrite,
            Self::Uniform => RoleType::Uniform,
            Self::Vertex => RoleType::Vertex,
            Self::Index => RoleType::Index,
            Self::Indirect => RoleType::Indirect,
            Self::CopySource => RoleType::CopySource,
            Self::CopyDestination(_) => RoleType::CopyDestination,
            Self::QueryResults => RoleType::QueryResults,
            Self::BuildInput => RoleType::BuildInput,
            Self::Built => RoleType::Built,
            Self::Traced => RoleType::Traced,
        }
    }
}

impl Node {
    /// A node with no accesses and no marks.
    pub fn new(name: impl Into<Name>, kind: NodeKind) -> Self {
        Self {
            name: name.into(),
            kind,
            accesses: Vec::new(),
            skippable: false,
            tool: false,
            condition: 0,
            side_effect: false,
            multiview: false,
            dual_source: false,
            not_native: None,
        }
    }

    /// The write that the plan has to serve. An overwrite keeps if it may be skipped or reads what it replaces.
    pub(crate) fn effect(&self, access: &Access) -> Option<Write> {
        match (access.role.write()?, &access.role) {
            (write, Role::Resolve { .. }) if self.kind.is_render() => Some(write),
            (Write::Overwrite { .. }, Role::StorageWrite { reads: true, .. }) => Some(Write::Keep),
            (Write::Overwrite { .. }, _) if self.skippable => Some(Write::Keep),
            (write, _) => Some(write),
        }
    }
}

impl NodeKind {
    /// Whether it runs in a render pass.
    pub fn is_render(&self) -> bool {
        matches!(self, Self::Pixel(_) | Self::Draw | Self::RawRender)
    }

    /// Whether it is user code against wgpu, which the graph cannot see into.
    pub fn is_raw(&self) -> bool {
        matches!(self, Self::RawRender | Self::RawCompute | Self::RawEncoder)
    }

    /// What reports and messages call it.
    pub(crate) fn label(&self) -> NodeType {
        match self {
            Self::Pixel(_) => NodeType::Pixel,
            Self::Draw => NodeType::Draw,
            Self::Dispatch => NodeType::Dispatch,
            Self::Copy => NodeType::Copy,
            Self::RawRender => NodeType::RawRender,
            Self::RawCompute => NodeType::RawCompute,
            Self::RawEncoder => NodeType::RawEncoder,
        }
    }
}

impl Lifetime {
    /// Whether the frame's first version has contents of its own, rather than the clear value.
    pub(crate) fn starts_written(self) -> bool {
        matches!(self, Self::Persistent | Self::Cached { dirty: false } | Self::Imported { surface: false, .. })
    }
}
