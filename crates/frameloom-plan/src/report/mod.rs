//! A plan made readable: for people, for tools, and for a viewer that computes nothing itself.

mod advice;
mod build;
mod change;
mod dot;
mod states;
mod text;
mod traffic;

use std::ops::Range;

pub use self::states::*;
use crate::{AllocationId, Aspect, NodeId, ResourceId};

/// All that a plan does and why, with names in place of handles. `Display` gives it as text.
///
/// Traffic is a model, in bytes a frame: each attachment that is loaded, stored or resolved counts once a step, each
/// range that a shader or copy reads or writes counts once a node, and what stays in a shader or on the tile is free.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Report {
    /// The GPU passes and copies, in order.
    pub steps: Vec<StepReport>,
    /// The names of the nodes that do not run. [`Report::nodes`] says why.
    pub culled: Vec<String>,
    /// What the transient textures take.
    pub memory: MemoryReport,
    /// The modelled traffic of the whole frame.
    pub traffic: u64,
    /// Whether the plan was carried over from a frame that differs only in sizes, by the optimisation `refit`.
    pub refitted: bool,
    /// How long planning took, or carrying the plan over, in microseconds.
    pub planning_us: f64,
    /// Every node, by [`NodeId`].
    pub nodes: Vec<NodeReport>,
    /// Every resource, by [`ResourceId`].
    pub resources: Vec<ResourceReport>,
    /// Every real texture and buffer, by [`AllocationId`].
    pub allocations: Vec<AllocationReport>,
    /// The size of each heap.
    pub heaps: Vec<u64>,
    /// The changes that would save most traffic, best first.
    pub advice: Vec<Advice>,
    /// The results that are kept in memory of their own, so that their nodes need not run.
    pub kept: Vec<KeptReport>,
}

#[cfg(feature = "json")]
impl Report {
    /// The report as JSON, with the fields' names as keys.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}

/// Bytes of transient textures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct MemoryReport {
    /// What they are given. Memoryless ones count unless the GPU is tile-based.
    pub allocated: u64,
    /// The most that is alive during any one step: the floor for `allocated`.
    pub peak_live: u64,
    /// What [`Report::kept`] takes besides, buffers included.
    pub kept: u64,
}

/// A result that the optimisation `reuse` keeps.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct KeptReport {
    /// The name of the transient resource that it is a version of.
    pub resource: String,
    /// The resource that holds it.
    pub resource_id: ResourceId,
    /// Its size.
    pub bytes: u64,
}

/// One step.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct StepReport {
    /// What it is.
    pub kind: StepType,
    /// The names of its nodes, in order.
    pub nodes: Vec<String>,
    /// The same nodes.
    pub node_ids: Vec<NodeId>,
    /// More than 1 in a subpass chain.
    pub subpasses: usize,
    /// The names of each set of nodes that runs as one shader.
    pub fused: Vec<Vec<String>>,
    /// A render pass's attachments.
    pub attachments: Vec<AttachmentReport>,
    /// Why it is not part of an earlier step.
    pub reason: String,
    /// The earlier step that it could not join.
    pub apart_from: Option<usize>,
    /// The clears, copies and resolves that the planner added, each with its reason.
    pub added: Vec<String>,
    /// Which executor records it.
    pub executor: ExecutorType,
    /// Why wgpu records it although there is a native executor.
    pub executor_reason: Option<String>,
    /// The modelled traffic of its attachments, transfers and nodes.
    pub traffic: u64,
}

/// One attachment of a step. A combined depth-stencil attachment gives its depth aspect in `load` and `store`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct AttachmentReport {
    /// The resource's name.
    pub resource: String,
    /// The resource.
    pub resource_id: ResourceId,
    /// Where it lives.
    pub allocation: AllocationId,
    /// How it begins.
    pub load: LoadAction,
    /// How it ends.
    pub store: StoreAction,
    /// The load and store of a combined attachment's stencil aspect.
    pub stencil: Option<(LoadAction, StoreAction)>,
    /// Whether the step resolves it.
    pub resolve: bool,
    /// Whether it lives within this step.
    pub memoryless: bool,
    /// Why it begins as it does.
    pub load_reason: String,
    /// Why it ends as it does.
    pub store_reason: String,
    /// The modelled traffic of its load, store and resolve.
    pub traffic: u64,
}

/// One node.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct NodeReport {
    /// Its name.
    pub name: String,
    /// What kind of work it is.
    pub kind: NodeType,
    /// Whether a frame may leave it out.
    pub skippable: bool,
    /// The step that runs it, unless it is culled.
    pub step: Option<usize>,
    /// Its subpass in that step.
    pub subpass: usize,
    /// The last node of the shader that it is folded into.
    pub fused_into: Option<NodeId>,
    /// Why it does not run.
    pub culled: Option<String>,
    /// Whether that is because its inputs have not changed.
    pub reused: bool,
    /// The input that changed, as in "`camera` changed". `None` if none did, or the frame was not compared with the last.
    pub ran_because: Option<String>,
    /// Why it is not folded into the pixel node that reads it.
    pub not_fused: Option<String>,
    /// Why its shader is drawn, on a GPU where a dispatch would be faster.
    pub not_compute: Option<String>,
    /// The modelled traffic of its bindings and copies. Attachments count for the step.
    pub traffic: u64,
}

/// One logical resource.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ResourceReport {
    /// Its name.
    pub name: String,
    /// How long its contents live.
    pub lifetime: LifetimeType,
    /// What it is.
    pub shape: ShapeReport,
    /// The steps from its first use to its last, unless nothing that runs uses it.
    pub steps: Option<Range<usize>>,
    /// Its uses by the nodes that run, in the order in which they do.
    pub uses: Vec<UseReport>,
    /// The allocations that hold it at some time. None does if it is fused away.
    pub allocations: Vec<AllocationId>,
}

/// A texture or a buffer.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ShapeReport {
    /// The name of a texture's format; `None` for a buffer.
    pub format: Option<String>,
    /// Width, height, and depth or layers; ones for a buffer.
    pub size: [u32; 3],
    /// Mip levels.
    pub mips: u32,
    /// Array layers.
    pub layers: u32,
    /// Samples a pixel.
    pub samples: u32,
    /// The size of its contents.
    pub bytes: u64,
    /// All this in a few words.
    pub text: String,
}

/// One access of a node that runs.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct UseReport {
    /// The step.
    pub step: usize,
    /// The node.
    pub node: NodeId,
    /// Which of the node's accesses.
    pub access: usize,
    /// How it is used.
    pub role: RoleType,
    /// Whether it needs the earlier contents.
    pub reads: bool,
    /// Whether it writes.
    pub writes: bool,
    /// The version that it makes, or else reads: 0 at the start of the frame, and one more for each writing node.
    pub version: usize,
    /// Whether it reads last frame's version of a history.
    pub previous: bool,
    /// Its mip levels.
    pub mips: Range<u32>,
    /// Its array layers.
    pub layers: Range<u32>,
    /// Its aspects.
    pub aspect: Aspect,
    /// Where it finds its data.
    pub place: PlaceType,
    /// The allocation, if it is in memory or on the tile.
    pub allocation: Option<AllocationId>,
}

/// One real texture or buffer.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct AllocationReport {
    /// What it is.
    pub shape: ShapeReport,
    /// Where it comes from.
    pub backing: BackingType,
    /// Its usage flags.
    pub usage: String,
    /// The memory that it takes.
    pub bytes: u64,
    /// The heap that it is placed in.
    pub heap: Option<usize>,
    /// Where in that heap it begins.
    pub offset: u64,
    /// The steps from its first use to its last.
    pub steps: Range<usize>,
    /// Whose contents it holds, in order.
    pub tenants: Vec<TenantReport>,
}

/// One stay of a resource in an allocation.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct TenantReport {
    /// The resource's name.
    pub resource: String,
    /// The resource.
    pub resource_id: ResourceId,
    /// The steps from its first use to its last.
    pub steps: Range<usize>,
    /// Why it needs memory, or needs none.
    pub reason: String,
}

/// A change to the frame that would save traffic.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Advice {
    /// What stands in the way, with what it costs.
    pub text: String,
    /// The modelled traffic that this change alone saves, found by planning the frame with it.
    /// 0 for what stands in the way of reuse, whose saving depends on what the scene does.
    pub bytes: u64,
    /// The step that it concerns.
    pub step: usize,
}

/// A size in the unit that suits it.
pub fn format_bytes(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
