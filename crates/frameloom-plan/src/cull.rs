//! Drops the nodes that no output, kept resource or side effect needs.

use rustc_hash::FxHashMap;

use crate::{
    Context, Frame, Lifetime, NodeId, Reason, ResourceId,
    version::{AccessId, Versions},
};

pub(crate) struct Survivors {
    /// By node.
    pub live: Vec<bool>,
    /// By resource: whether it is cached and its writers run.
    pub rebuilt: Vec<bool>,
    pub culled: Vec<(NodeId, Reason)>,
}

const CLEAN: Lifetime = Lifetime::Cached { dirty: false };

pub(crate) fn cull(context: Context, versions: &Versions) -> Survivors {
    let frame = context.frame;
    let mut cache_writers = FxHashMap::<ResourceId, Vec<NodeId>>::default();
    let mut pending = Vec::with_capacity(frame.nodes.len());
    for (id, node) in frame.nodes.iter().enumerate() {
        let (mut root, mut writes_clean, mut writes_dirty) = (node.side_effect, false, false);
        for (write, resource) in writes(frame, id) {
            if let Lifetime::Cached { dirty } = frame.resources[resource].lifetime {
                cache_writers.entry(resource).or_default().push(id);
                writes_dirty |= dirty;
                writes_clean |= !dirty;
            } else {
                root |= versions.get(write).outlives;
            }
        }
        if root || (!context.optimizations.cull && (writes_dirty || !writes_clean)) {
            pending.push(id);
        }
    }

    let mut live = vec![false; frame.nodes.len()];
    let mut rebuilt = vec![false; frame.resources.len()];
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut live[id], true) {
            continue;
        }
        for need in versions.needs(id).iter().filter(|need| !live[need.writer.node]) {
            if frame.resources[frame.nodes[id].accesses[need.reader.index].resource].lifetime != CLEAN {
                pending.push(need.writer.node);
            }
        }
        // A cache is rebuilt from its clear value, so one writer running takes all of them.
        for (_, resource) in writes(frame, id) {
            if let Some(writers) = cache_writers.remove(&resource) {
                rebuilt[resource] = true;
                pending.extend(writers);
            }
        }
    }
    let culled = (0..live.len()).filter(|&id| !live[id]).map(|id| (id, why_culled(frame, versions, id))).collect();
    Survivors { live, rebuilt, culled }
}

fn writes(frame: &Frame, node: NodeId) -> impl Iterator<Item = (AccessId, ResourceId)> {
    let written = frame.nodes[node].accesses.iter().enumerate().filter(|(_, access)| access.role.writes());
    written.map(move |(index, access)| (AccessId { node, index }, access.resource))
}

fn why_culled(frame: &Frame, versions: &Versions, node: NodeId) -> Reason {
    let cached = writes(frame, node).find_map(|(_, resource)| match frame.resources[resource].lifetime {
        Lifetime::Cached { dirty: false } => Some(Reason::CacheClean(resource)),
        Lifetime::Cached { dirty: true } => Some(Reason::CacheUnread(resource)),
        _ => None,
    });
    let first_write = writes(frame, node).next().map(|(write, resource)| {
        match (versions.readers(write).next(), versions.get(write).replaced_by) {
            (Some(reader), _) => Reason::ReaderCulled(reader.node, resource),
            (None, Some(later)) => Reason::Overwrites(later, resource),
            (None, None) => Reason::Unread(resource),
        }
    });
    cached.or(first_write).unwrap_or(Reason::NoEffect)
}
