//! Drops the nodes that no output, kept resource or side effect needs.

use rustc_hash::FxHashMap;

use crate::{
    Frame, Lifetime, NodeId, Reason, ResourceId,
    version::{AccessId, Versions},
};

pub(crate) struct Survivors {
    /// By node.
    pub live: Vec<bool>,
    /// By resource: whether it is cached and its writers run.
    pub rebuilt: Vec<bool>,
    pub culled: Vec<(NodeId, Reason)>,
    /// The histories that wait for a frame of their own outputs.
    pub waiting: Vec<ResourceId>,
}

const CLEAN: Lifetime = Lifetime::Cached { dirty: false };

/// Without `culls`, only what must not run is dropped.
pub(crate) fn cull(frame: &Frame, culls: bool, versions: &Versions) -> Survivors {
    let waits = waiting_nodes(frame, versions);
    let is_waiting = |id: NodeId| waits.get(id) == Some(&true);
    let mut cache_writers = FxHashMap::<ResourceId, Vec<NodeId>>::default();
    let mut pending = Vec::with_capacity(frame.nodes.len());
    for (id, node) in frame.nodes.iter().enumerate().filter(|&(id, _)| !is_waiting(id)) {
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
        if root || (!culls && (writes_dirty || !writes_clean)) {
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
    let why = |id| if is_waiting(id) { Reason::OtherOutput } else { why_culled(frame, versions, id) };
    let culled = (0..live.len()).filter(|&id| !live[id]).map(|id| (id, why(id))).collect();
    let waiting =
        (0..waits.len()).filter(|&id| waits[id]).flat_map(|id| writes(frame, id)).map(|(_, resource)| resource);
    let waiting = waiting.filter(|&resource| frame.resources[resource].lifetime == Lifetime::History).collect();
    Survivors { live, rebuilt, culled, waiting }
}

/// By node: whether it uses or follows from a history that only absent outputs need. Empty if no output is absent.
///
/// Those nodes do not run, so that each of two windows that redraw in turn has a history of its own frames.
fn waiting_nodes(frame: &Frame, versions: &Versions) -> Vec<bool> {
    if frame.absent_outputs.is_empty() {
        return Vec::new();
    }
    let nodes = 0..frame.nodes.len();
    let mut writers = vec![Vec::new(); frame.resources.len()];
    nodes.clone().for_each(|id| writes(frame, id).for_each(|(_, resource)| writers[resource].push(id)));
    // What some nodes need, in this frame or through what is kept from earlier ones.
    let needed_by = |mut pending: Vec<NodeId>| {
        let (mut needed, mut reached) = (vec![false; frame.nodes.len()], vec![false; frame.resources.len()]);
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut needed[id], true) {
                continue;
            }
            pending.extend(versions.needs(id).iter().map(|need| need.writer.node));
            for resource in frame.nodes[id].accesses.iter().map(|access| access.resource) {
                let is_kept = frame.resources[resource].lifetime != Lifetime::Transient;
                if is_kept && !std::mem::replace(&mut reached[resource], true) {
                    pending.extend(&writers[resource]);
                }
            }
        }
        needed
    };
    let is_seen = |&id: &NodeId| {
        let is_import =
            |(_, resource): (_, ResourceId)| matches!(frame.resources[resource].lifetime, Lifetime::Imported { .. });
        frame.nodes[id].side_effect || writes(frame, id).any(is_import)
    };
    let for_present = needed_by(nodes.clone().filter(is_seen).collect());
    let for_absent = needed_by(frame.absent_outputs.iter().flat_map(|&output| &writers[output]).copied().collect());
    let is_waiting_history = |resource: ResourceId| {
        frame.resources[resource].lifetime == Lifetime::History
            && writers[resource].first().is_some_and(|&writer| for_absent[writer] && !for_present[writer])
    };
    let mut waits = vec![false; frame.nodes.len()];
    for id in nodes.filter(|&id| !for_present[id]) {
        waits[id] = frame.nodes[id].accesses.iter().any(|access| is_waiting_history(access.resource))
            || versions.needs(id).iter().any(|need| waits[need.writer.node]);
    }
    waits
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
