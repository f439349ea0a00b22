//! Finds the nodes that run in the same frames, since only those may share a step.

use rustc_hash::FxHashMap;

use super::{Dataflow, Input};
use crate::{Few, Frame, Lifetime, NodeId, defaults};

pub(super) fn assign(frame: &Frame, flow: &mut Dataflow) {
    flow.roots = roots(frame, flow);
    let always = needed_by_roots(frame, flow);
    for piece in &mut flow.pieces {
        piece.always = piece.writers.iter().any(|&writer| always[writer]);
    }

    // The writers of a piece have its number, from 1. Any other node has that of its readers, or of their combination.
    let mut conditions = vec![0; frame.nodes.len()];
    let mut of_readers = defaults::<Few<u32>>(frame.nodes.len());
    let mut combinations = FxHashMap::<Few<u32>, u32>::default();
    for node in flow.nodes().rev().filter(|&node| !always[node]) {
        let mut readers = std::mem::take(&mut of_readers[node]);
        readers.sort_unstable();
        readers.dedup();
        let unused = (1 + flow.pieces.len() + combinations.len()) as u32;
        conditions[node] = match (flow.written[node], &readers[..]) {
            (Some(piece), _) => 1 + piece as u32,
            (None, &[only]) => only,
            (None, _) => *combinations.entry(readers).or_insert(unused),
        };
        flow.prerequisites(frame, node).for_each(|writer| of_readers[writer].push(conditions[node]));
    }
    flow.conditions = conditions;
}

fn roots(frame: &Frame, flow: &Dataflow) -> Vec<bool> {
    let mut is_read = vec![false; frame.nodes.len()];
    for input in flow.inputs.iter().flatten() {
        if let Input::Written { writer, .. } = *input {
            is_read[writer] = true;
        }
    }
    let is_root = |id: NodeId| {
        let node = &frame.nodes[id];
        let writes_for_later = node.accesses.iter().any(|access| {
            access.role.writes()
                && frame.resources[access.resource].lifetime != Lifetime::Transient
                && !flow.has_pieces(access.resource)
        });
        // A node that is of use to none is live only because culling is off.
        node.side_effect || writes_for_later || (!is_read[id] && flow.written[id].is_none())
    };
    (0..frame.nodes.len()).map(|id| flow.live[id] && is_root(id)).collect()
}

fn needed_by_roots(frame: &Frame, flow: &Dataflow) -> Vec<bool> {
    let mut needed = vec![false; frame.nodes.len()];
    let mut forced = vec![false; flow.pieces.len()];
    let mut pending: Vec<NodeId> = flow.nodes().filter(|&node| flow.roots[node]).collect();
    // A node that reads a piece before its first writer sees the clear value, which is there only while it is rebuilt.
    for node in flow.nodes() {
        for input in &flow.inputs[node] {
            if let Input::Cache(piece, _) = *input {
                pending.extend(flow.pieces[piece].writers.first().filter(|&&writer| writer > node));
            }
        }
    }
    while let Some(node) = pending.pop() {
        if std::mem::replace(&mut needed[node], true) {
            continue;
        }
        pending.extend(flow.prerequisites(frame, node));
        if let Some(piece) = flow.written[node].filter(|&piece| !forced[piece]) {
            forced[piece] = true;
            pending.extend(&flow.pieces[piece].writers);
        }
    }
    needed
}
