//! Why the planner decided as it did.

use crate::{Frame, LazyClear, Name, NodeId, Optimization, ResourceId};

/// The cause of one decision, as data. [`Reason::describe`] puts it into words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// This optimisation is off.
    SwitchedOff(Optimization),
    /// This optimisation is on, but the frame has less traffic without it.
    CostsTraffic(Optimization),
    /// The plan stands in while the pipelines that this optimisation needs are compiled.
    Compiling(Optimization),
    /// The node writes nothing and has no side effect.
    NoEffect,
    /// Nothing reads this version of the resource.
    Unread(ResourceId),
    /// Only this node, which is culled too, reads the resource.
    ReaderCulled(NodeId, ResourceId),
    /// This node replaces all of what the resource held.
    Overwrites(NodeId, ResourceId),
    /// The cached resource is up to date.
    CacheClean(ResourceId),
    /// The cached resource is dirty, but nothing that runs reads it.
    CacheUnread(ResourceId),
    /// The node's inputs are as they were, and what running nodes need of it is kept.
    Reused,
    /// Only cached resources that are up to date need the node.
    OnlyForCaches,
    /// The node moves on a history that only outputs without a target need.
    OtherOutput,
    /// A frame can leave out one of these two nodes and run the other.
    RunsApart(NodeId, NodeId),
    /// The resource's contents outlive the frame.
    Outlives(ResourceId),
    /// This node binds or copies the resource, so it has to be in memory.
    Reads(NodeId, ResourceId),
    /// This node may read other pixels of the resource than its own, for the cause given.
    ReadsElsewhere(NodeId, ResourceId, Option<Name>),
    /// This node tests against the resource.
    Tests(NodeId, ResourceId),
    /// This node builds on what the resource holds.
    Keeps(NodeId, ResourceId),
    /// This node starts the resource from a clear value.
    Clears(NodeId, ResourceId),
    /// This node writes the resource while other work needs it unchanged.
    Writes(NodeId, ResourceId),
    /// This node sees the resource with another size, sample count, part or format.
    DifferentView(NodeId, ResourceId),
    /// The resource is resolved where a render pass ends.
    Resolved(ResourceId),
    /// This node reads and replaces the resource, and both versions belong in the same place.
    PingPong(NodeId, ResourceId),
    /// A dispatch in this node's place cannot store to the resource.
    NoStorage(NodeId, ResourceId),
    /// Part of the resource is needed that no node has written.
    Unwritten(ResourceId),
    /// wgpu would answer a discard of the resource with a clear of its own.
    HiddenClear(ResourceId, LazyClear),
    /// No node of the render pass writes the resource.
    ReadOnly(ResourceId),
    /// The resource is born and dies in one render pass.
    WithinPass(ResourceId),
    /// No earlier step does the same kind of work on the same targets.
    NothingShared,
    /// This node needs the slot that the first resource has for the second, or has one resource in another slot.
    SlotTaken(NodeId, ResourceId, ResourceId),
    /// This node is user code against wgpu.
    Raw(NodeId),
    /// This raw node's pipelines fit only its own set of attachments.
    RawAttachments(NodeId),
    /// This node blends with a second source, which allows only one colour attachment.
    DualSource(NodeId),
    /// The GPU is not tile-based, so nothing is gained.
    NotTileBased,
    /// This node has to run in between.
    Between(NodeId),
    /// More work lies in between than the planner searches through.
    TooFar,
    /// The limit of this name would be passed.
    Limit {
        /// As in wgpu's `Limits`, or `tile_bits`.
        name: &'static str,
        /// What it would take.
        needed: u32,
        /// What there is.
        limit: u32,
    },
    /// The device, or a texture of this shape, does not offer it.
    Unsupported(&'static str),
    /// This node belongs to a debugging tool.
    Tool(NodeId),
    /// This node may be skipped.
    Skippable(NodeId),
    /// Something about this node, as in "it discards".
    Node(NodeId, Name),
    /// Something about how this node is declared.
    Declared(NodeId, &'static str),
    /// These two nodes both read the result and are in different shaders.
    SeveralReaders(NodeId, NodeId),
    /// The resource is a window's surface.
    Surface(ResourceId),
    /// Something about this resource that keeps the native executor from touching it.
    WgpuOnly(ResourceId, &'static str),
}

impl Reason {
    /// The reason in words, such as `taa reads hdr`. `frame` is the one that was planned.
    pub fn describe(&self, frame: &Frame) -> String {
        let node = |id: &NodeId| &frame.nodes[*id].name;
        let resource = |id: &ResourceId| &frame.resources[*id].name;
        match self {
            Self::SwitchedOff(optimization) => format!("{optimization} is switched off"),
            Self::Compiling(optimization) => format!("the pipelines for {optimization} are being compiled"),
            Self::CostsTraffic(optimization) => format!("{optimization} would raise this frame's traffic"),
            Self::NoEffect => "it writes nothing and is not marked as having a side effect".to_owned(),
            Self::Unread(r) => format!("nothing reads {} afterwards", resource(r)),
            Self::ReaderCulled(n, r) => format!("{} reads {}, but is culled too", node(n), resource(r)),
            Self::Overwrites(n, r) => format!("{} overwrites {}", node(n), resource(r)),
            Self::CacheClean(r) => format!("the cached {} is up to date", resource(r)),
            Self::CacheUnread(r) => format!("nothing that runs reads the cached {}", resource(r)),
            Self::Reused => "its inputs have not changed".to_owned(),
            Self::OnlyForCaches => "only kept results that are up to date need it".to_owned(),
            Self::OtherOutput => "only outputs without a target need the history that it uses".to_owned(),
            Self::RunsApart(a, b) => format!("{} and {} do not run in the same frames", node(a), node(b)),
            Self::Outlives(r) => format!("{} outlives the frame", resource(r)),
            Self::Reads(n, r) => format!("{} reads {}", node(n), resource(r)),
            Self::ReadsElsewhere(n, r, None) => format!("{} samples {}", node(n), resource(r)),
            Self::ReadsElsewhere(n, r, Some(cause)) => format!("{} samples {} ({cause})", node(n), resource(r)),
            Self::Tests(n, r) => format!("{} tests against {}", node(n), resource(r)),
            Self::Keeps(n, r) => format!("{} keeps {}", node(n), resource(r)),
            Self::Clears(n, r) => format!("{} starts {} from a clear value", node(n), resource(r)),
            Self::Writes(n, r) => format!("{} writes {}", node(n), resource(r)),
            Self::DifferentView(n, r) => {
                format!("{} uses {} with another size, sample count, part or format", node(n), resource(r))
            }
            Self::Resolved(r) => format!("{} is resolved, which ends a render pass", resource(r)),
            Self::PingPong(n, r) => format!("{} reads and replaces {} in place", node(n), resource(r)),
            Self::NoStorage(n, r) => format!("{} cannot store to the format or usage of {}", node(n), resource(r)),
            Self::Unwritten(r) => format!("part of {} is needed that nothing has written", resource(r)),
            Self::HiddenClear(r, _) => format!("wgpu would clear {} after a discard", resource(r)),
            Self::ReadOnly(r) => format!("{} is only read", resource(r)),
            Self::WithinPass(r) => format!("{} lives within one render pass", resource(r)),
            Self::NothingShared => "no earlier step that it could join does like work on the same targets".to_owned(),
            Self::SlotTaken(n, held, wanted) if held == wanted => {
                format!("{} attaches another version, part or slot of {}", node(n), resource(held))
            }
            Self::SlotTaken(n, held, wanted) => {
                format!("{} attaches {} in the place of {}", node(n), resource(wanted), resource(held))
            }
            Self::Raw(n) => format!("{} is a raw node", node(n)),
            Self::RawAttachments(n) => format!("{} is a raw node with other attachments", node(n)),
            Self::DualSource(n) => format!("{} blends with two sources, which allows one colour attachment", node(n)),
            Self::NotTileBased => "the GPU is not tile-based".to_owned(),
            Self::Between(n) => format!("{} has to run in between", node(n)),
            Self::TooFar => "too much work lies in between".to_owned(),
            Self::Limit { name, needed, limit } => format!("it would take {needed}, and {name} is {limit}"),
            Self::Unsupported(what) => format!("there is no support for {what}"),
            Self::Tool(n) => format!("{} belongs to a tool", node(n)),
            Self::Skippable(n) => format!("{} is skippable", node(n)),
            Self::Node(n, cause) => format!("{}: {cause}", node(n)),
            Self::Declared(n, fact) => format!("{} {fact}", node(n)),
            Self::SeveralReaders(a, b) => format!("both {} and {} read its result", node(a), node(b)),
            Self::WgpuOnly(r, fact) => format!("{} {fact}", resource(r)),
            Self::Surface(r) => format!("{} is a window's surface", resource(r)),
        }
    }

    /// Refuses what is past a limit.
    pub(crate) fn within(name: &'static str, needed: u32, limit: u32) -> Result<(), Self> {
        if needed <= limit { Ok(()) } else { Err(Self::Limit { name, needed, limit }) }
    }
}
