//! The frame as plain work on images, with versions, ping-pong and unwritten contents already dealt with.

use wgpu_types::TextureFormat;

use crate::{Backing, Few, Frame, NodeId, Reach, Reason, ResourceId, Role, Shape, Usage, Write, region::Region};

/// A position in [`Program::images`].
pub(crate) type ImageId = usize;

/// A position in [`Program::tasks`].
pub(crate) type TaskId = usize;

pub(crate) struct Program {
    pub images: Vec<Image>,
    /// In an order that gives the frame's meaning.
    pub tasks: Vec<Task>,
    pub advanced: Vec<ResourceId>,
    /// Whether `alias` has chosen the image of some version, which can change what merges.
    pub renamed: bool,
}

/// A texture or buffer before memory is shared.
pub(crate) struct Image {
    pub resource: ResourceId,
    pub shape: Shape,
    pub whole: Region,
    /// Neither memoryless nor placed yet.
    pub backing: Backing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TaskKind {
    Render,
    Compute,
    /// A clear (one use) or a copy (source, then destination) that the planner adds.
    Transfer,
    Copy,
    Raw,
}

/// A node, a fused shader, or work that the planner adds.
pub(crate) struct Task {
    pub kind: TaskKind,
    /// Empty if the planner added it.
    pub nodes: Few<NodeId>,
    /// Its last node, or the node that it was added for.
    pub node: NodeId,
    /// Why the planner added it.
    pub added: Option<Reason>,
    /// Why only wgpu can record it although there is a native executor.
    pub not_native: Option<Reason>,
    pub uses: Vec<Use>,
    pub subpass: usize,
}

/// How a task reaches an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    Color(u32),
    Resolve(u32),
    DepthStencil,
    /// A binding or a copy, or anything in a raw encoder.
    Memory,
    /// The subpass input of this index.
    Input(u32),
}

impl Via {
    /// How a role reaches its image in a render pass.
    pub fn of(role: &Role) -> Self {
        match *role {
            Role::Color { slot, .. } => Self::Color(slot),
            Role::Resolve { slot } => Self::Resolve(slot),
            Role::DepthStencil(_) | Role::DepthStencilRead => Self::DepthStencil,
            _ => Self::Memory,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub image: ImageId,
    pub region: Region,
    pub via: Via,
    /// Only attachments and transfers clear; an overwritten attachment is proven to be.
    pub write: Option<Write>,
    pub usage: Usage,
    /// Whether it is a binding of which a shader reads only its own pixel.
    pub own_pixel: bool,
    /// The view's format, if it is not the image's.
    pub view_format: Option<TextureFormat>,
    pub node: NodeId,
    /// Which of the node's accesses this is, unless the planner added it.
    pub access: Option<u32>,
}

impl Use {
    /// Whether it is a colour or depth-stencil attachment.
    pub fn is_target(&self) -> bool {
        matches!(self.via, Via::Color(_) | Via::DepthStencil)
    }

    pub fn role<'a>(&self, frame: &'a Frame) -> Option<&'a Role> {
        self.access.map(|index| &frame.nodes[self.node].accesses[index as usize].role)
    }
}

impl Program {
    /// What a use does, as a reason.
    pub fn reason(&self, frame: &Frame, used: &Use) -> Reason {
        let (node, resource) = (used.node, self.images[used.image].resource);
        match (used.write, used.role(frame)) {
            (Some(Write::Keep), None) => Reason::Resolved(resource),
            (Some(Write::Keep), _) => Reason::Keeps(node, resource),
            (Some(Write::Clear(_)), _) => Reason::Clears(node, resource),
            (Some(Write::Overwrite { .. }), _) => Reason::Overwrites(node, resource),
            (None, Some(Role::DepthStencilRead)) => Reason::Tests(node, resource),
            (None, Some(Role::Sampled { reach: Reach::Anywhere(cause), .. })) => {
                Reason::ReadsElsewhere(node, resource, cause.clone())
            }
            (None, _) => Reason::Reads(node, resource),
        }
    }
}
