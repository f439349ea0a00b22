//! What the planner gives back. An executor follows it and decides nothing.

use std::ops::Range;

use crate::{ClearValue, Few, Frame, NodeId, Part, Reason, ResourceId, Shape, Usage, capabilities::Conditions};

/// A position in [`Plan::allocations`].
pub type AllocationId = usize;

/// How to run one frame.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The GPU passes and copies, in order.
    pub steps: Vec<Step>,
    /// The real textures and buffers.
    pub allocations: Vec<Allocation>,
    /// The heaps that placed allocations lie in.
    pub heaps: Vec<Heap>,
    /// Where each access of each node finds its data, as `places[node][access]`. Empty for a culled node.
    pub places: Vec<Few<Place>>,
    /// The nodes that do not run.
    pub culled: Vec<(NodeId, Reason)>,
    /// The pixel nodes that are not folded into a pixel node which reads them at their size or at its own pixel.
    pub unfused: Vec<(NodeId, Reason)>,
    /// The last node of each shader that is drawn although the device prefers dispatches.
    pub not_compute: Vec<(NodeId, Reason)>,
    /// The cached resources that this plan rebuilds: dirty ones that are read, and any whose writer has to run.
    pub rebuilt: Vec<ResourceId>,
    /// The history resources of which this plan writes a new version.
    pub advanced: Vec<ResourceId>,
    /// The history resources that it leaves as they are, because only outputs without a target need them.
    pub waiting: Vec<ResourceId>,
    /// Whether memoryless textures cost no memory.
    pub tile_based: bool,
    /// Whether it was [carried over](Self::refit) from an earlier frame.
    pub refitted: bool,
    /// How long planning took, or carrying it over.
    pub planning_time: std::time::Duration,
    pub(crate) conditions: Conditions,
    pub(crate) rewritten: Option<Frame>,
}

impl Plan {
    /// The frame that was planned, with its nodes as they run: what [`places`](Self::places) and the steps describe.
    ///
    /// A pixel node that runs as compute is a dispatch that stores to its target. One that blends inside a fused shader
    /// overwrites, and unless it starts from a clear value has one access more, which reads what was there.
    pub fn as_run<'a>(&'a self, declared: &'a Frame) -> &'a Frame {
        self.rewritten.as_ref().unwrap_or(declared)
    }
}

/// One GPU pass, or a run of work outside any pass.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it is.
    pub kind: StepKind,
    /// Its nodes in order. A render step may have none: it only clears or resolves.
    pub groups: Vec<Group>,
    /// Whether the native executor records it. Never so without [`Capabilities::native`](crate::Capabilities).
    pub native: bool,
    /// Why wgpu records it although there is a native executor.
    pub not_native: Option<Reason>,
    /// Why it is not part of an earlier step.
    pub reason: Reason,
    /// The earlier step that it could not join, with the node there that it builds on or that the step was added for.
    pub apart_from: Option<(usize, NodeId)>,
    /// Why the planner added clears, copies or resolves of its own to it.
    pub added: Vec<Reason>,
}

/// What a step is.
#[derive(Clone, Debug)]
pub enum StepKind {
    /// A render pass.
    Render(RenderStep),
    /// A compute pass.
    Compute,
    /// Copy nodes, after the planner's own transfers.
    Copy(Vec<Transfer>),
    /// A raw encoder node.
    Raw,
}

/// A transfer that the planner adds. It clears what can be an attachment with a render step instead.
#[derive(Clone, Debug)]
pub enum Transfer {
    /// Fills a buffer with zeros, or part of a colour texture with a value.
    Clear(Location, ClearValue),
    /// Copies between equally shaped parts.
    Copy {
        /// The source.
        from: Location,
        /// The destination.
        to: Location,
    },
}

/// One node, or several pixel nodes that run as one shader.
#[derive(Clone, Debug)]
pub struct Group {
    /// Producers come first; only the last node writes attachments.
    pub nodes: Few<NodeId>,
    /// Which subpass it draws in: 0 outside subpass chains.
    pub subpass: usize,
}

/// A render pass.
#[derive(Clone, Debug)]
pub struct RenderStep {
    /// Its colour and depth-stencil attachments. A resolve target is listed too only if a later subpass reads it.
    pub attachments: Vec<Attachment>,
    /// At least one; several only in a native step.
    pub subpasses: Vec<Subpass>,
    /// Width and height.
    pub size: [u32; 2],
    /// Samples a pixel, in the first subpass.
    pub samples: u32,
    /// The number of layers drawn at once, for multiview.
    pub views: Option<u32>,
}

/// Which of [`RenderStep::attachments`] a subpass uses, by position.
#[derive(Clone, Debug, Default)]
pub struct Subpass {
    /// By slot. Every node in the subpass finds its colour attachments at the slots that it declared.
    pub colors: Few<Option<usize>>,
    /// The depth-stencil attachment.
    pub depth_stencil: Option<usize>,
    /// Whether no node in the subpass writes depth or stencil.
    pub depth_stencil_read_only: bool,
    /// Input attachments, in the order of their indices.
    pub inputs: Few<usize>,
    /// Samples a pixel of its colour and depth attachments. They may differ along a chain; inputs have one.
    pub samples: u32,
}

/// One attachment of a render pass.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// Whose contents it holds.
    pub resource: ResourceId,
    /// One mip, every aspect, and one layer unless the step is multiview.
    pub location: Location,
    /// The format that it is attached as.
    pub format: wgpu_types::TextureFormat,
    /// For its colour or depth aspect. `None` if that is read-only or the format has neither.
    pub ops: Option<Ops>,
    /// For its stencil aspect. `None` if that is read-only or the format has none.
    pub stencil_ops: Option<Ops>,
    /// Where it is resolved to, at the end of the last subpass that has it as a colour attachment.
    pub resolve: Option<Location>,
    /// Why it begins as it does.
    pub load_reason: Reason,
    /// Why it ends as it does.
    pub store_reason: Reason,
}

/// How a render pass begins and ends for one aspect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ops {
    /// How it begins.
    pub load: Load,
    /// Whether the result is kept.
    pub store: bool,
}

/// How an attachment begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    /// With this value.
    Clear(ClearValue),
    /// With what memory holds.
    Load,
    /// With anything: it is proven that every pixel is written.
    DontCare,
}

/// Part of a real texture, or a real buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Which texture or buffer.
    pub allocation: AllocationId,
    /// Which part of it.
    pub part: Part,
}

/// Where an access finds its data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a texture or buffer.
    Memory(Location),
    /// Inside a fused shader. Both the write and its reads have this place.
    Fused {
        /// The writing node.
        producer: NodeId,
    },
    /// On the tile.
    Input {
        /// The position in the subpass's [`Subpass::inputs`].
        index: usize,
        /// The attachment's image, with the aspect that is read.
        location: Location,
    },
    /// Nowhere: the read is optional and nothing has written the resource.
    Fallback,
}

/// A real texture or buffer.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// What to create.
    pub shape: Shape,
    /// What this plan uses it for. A memoryless texture has `TRANSIENT_ATTACHMENT`.
    pub usage: Usage,
    /// Whether a subpass reads it, which only the native executor can create it for.
    pub input_attachment: bool,
    /// Where it comes from.
    pub backing: Backing,
    /// The steps from its first use to its last.
    pub steps: Range<usize>,
    /// Its size: the driver's figure if it is placed, otherwise [`Shape::bytes`].
    pub bytes: u64,
    /// Whose contents it holds, in order.
    pub tenants: Few<Tenant>,
}

/// One stay of a resource in an allocation.
#[derive(Clone, Debug)]
pub struct Tenant {
    /// Whose contents.
    pub resource: ResourceId,
    /// The steps from their first use to their last.
    pub steps: Range<usize>,
    /// Why they need memory, or need none.
    pub reason: Reason,
}

/// Where an allocation comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backing {
    /// A texture or buffer of its own, whose contents do not outlive the frame.
    Transient,
    /// A texture that lives within one render pass.
    Memoryless,
    /// A transient texture in a heap. It holds nothing at its first step, whose start is the hand-over.
    Placed {
        /// A position in [`Plan::heaps`].
        heap: usize,
        /// Where it begins.
        offset: u64,
    },
    /// What a persistent, cached or history resource holds when the frame starts.
    Kept(ResourceId),
    /// The second texture or buffer of a history. It trades places with the kept one after the frame.
    Next(ResourceId),
    /// The user's texture or buffer.
    Imported(ResourceId),
}

/// One allocation of memory that textures share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heap {
    /// Its size.
    pub bytes: u64,
    /// Its tenants' memory type.
    pub memory_type: u32,
}
