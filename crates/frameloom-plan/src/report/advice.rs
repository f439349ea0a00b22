//! Finds the changes to a frame that would save most traffic.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{change::Change, format_bytes, traffic};
use crate::{
    Advice, Frame, Load, Location, Node, NodeId, NodeKind, NodeReport, Place, Plan, Reach, Reason, Role, StepKind,
};

/// How many pieces of advice a report holds at most.
const MOST: usize = 8;

/// How many changes are tried at most. Each takes a plan.
const MOST_TRIED: usize = 16;

/// A change that may be worth advising.
struct Candidate {
    change: Change,
    step: usize,
    /// The traffic at stake, which another obstacle may keep it from saving.
    at_stake: u64,
    text: String,
}

pub(super) fn advise(frame: &Frame, plan: &Plan, nodes: &[NodeReport]) -> Vec<Advice> {
    let mut candidates = Vec::new();
    for step in 0..plan.steps.len() {
        candidates.extend(merge(frame, plan, step));
        candidates.extend(transfers(frame, plan, step));
    }
    candidates
        .extend(plan.unfused.iter().filter_map(|(id, reason)| fusion(frame, plan, *id, nodes[*id].step?, reason)));
    candidates.sort_by_key(|candidate| Reverse(candidate.at_stake));
    let mut tried = FxHashSet::default();
    candidates.retain(|candidate| candidate.at_stake > 0 && tried.insert(candidate.change));

    let mut advice = Vec::new();
    for Candidate { change, step, text, .. } in candidates.into_iter().take(MOST_TRIED) {
        let bytes = change.saving(frame, plan);
        if bytes > 0 {
            advice.push(Advice { text: format!("{text}: {} a frame", format_bytes(bytes)), bytes, step });
        }
    }
    advice.sort_by_key(|advice| Reverse(advice.bytes));
    advice.truncate(MOST);
    advice
}

/// What would let a step join an earlier one.
fn merge(frame: &Frame, plan: &Plan, index: usize) -> Option<Candidate> {
    let step = &plan.steps[index];
    let (earlier, other) = step.apart_from?;
    let (other, name) = (&frame.nodes[other].name, &frame.nodes[step.groups.first()?.nodes[0]].name);
    let (change, text) = match step.reason {
        Reason::Between(id) => {
            let drawn = stored(plan, earlier);
            let mut accesses = frame.nodes[id].accesses.iter().zip(&plan.places[id]);
            let (read, _) = accesses.find(|(access, place)| {
                !access.role.is_attachment() && matches!(place, Place::Memory(at) if drawn.contains_key(at))
            })?;
            let verb = if matches!(read.role, Role::Sampled { .. }) { "samples" } else { "uses" };
            let (between, resource) = (&frame.nodes[id].name, &frame.resources[read.resource].name);
            let text = format!("{between} {verb} {resource} between {other} and {name}, which keeps them apart");
            (Change::ReadAnother(id, read.resource), text)
        }
        ref reason => {
            (Change::lifting(reason)?, format!("{}, which keeps {other} and {name} apart", reason.describe(frame)))
        }
    };
    Some(Candidate { change, step: index, at_stake: round_trip(frame, plan, earlier, index), text })
}

/// What would spare the copies and clears that the planner added to a step.
fn transfers(frame: &Frame, plan: &Plan, index: usize) -> impl Iterator<Item = Candidate> {
    let step = &plan.steps[index];
    let transfers = if let StepKind::Copy(transfers) = &step.kind { &transfers[..] } else { &[] };
    transfers.iter().zip(&step.added).filter_map(move |(transfer, reason)| {
        let (change, mend) = match *reason {
            Reason::PingPong(node, resource) => {
                (Change::ReadAnother(node, resource), "a copy that reading one resource and writing another would save")
            }
            Reason::Clears(node, resource) => {
                (Change::Overwrite(node, resource), "a clear that overwriting all of it would save")
            }
            _ => return None,
        };
        let text = format!("{}, which takes {mend}", reason.describe(frame));
        Some(Candidate { change, step: index, at_stake: traffic::of_transfer(plan, transfer), text })
    })
}

/// What would let a node be fused into its reader.
fn fusion(frame: &Frame, plan: &Plan, id: NodeId, step: usize, reason: &Reason) -> Option<Candidate> {
    // A filter needs its neighbours.
    let is_filter = |change: &Change| {
        let &Change::ReadOwnPixel(reader, resource) = change else { return false };
        let Node { kind: NodeKind::Pixel(facts), accesses, .. } = &frame.nodes[reader] else { return true };
        !facts.single_reads.iter().any(|&index| accesses[index].resource == resource)
    };
    let change = Change::lifting(reason).filter(|change| !is_filter(change))?;
    let mut outputs = frame.nodes[id].accesses.iter().zip(&plan.places[id]);
    let (_, Place::Memory(output)) = outputs.find(|(access, _)| matches!(access.role, Role::Color { .. }))? else {
        return None;
    };
    let text = format!("{} is not fused into its reader ({})", frame.nodes[id].name, reason.describe(frame));
    Some(Candidate { change, step, at_stake: 2 * stored(plan, step).get(output)?, text })
}

/// What a step stores, with the bytes.
fn stored(plan: &Plan, step: usize) -> FxHashMap<&Location, u64> {
    let StepKind::Render(pass) = &plan.steps[step].kind else { return FxHashMap::default() };
    let all = pass.attachments.iter().map(|one| (&one.location, traffic::load_and_store(plan, one).1));
    all.filter(|&(_, bytes)| bytes > 0).collect()
}

/// The bytes that one step stores and a later one loads, or reads at its own pixel.
fn round_trip(frame: &Frame, plan: &Plan, earlier: usize, later: usize) -> u64 {
    let StepKind::Render(pass) = &plan.steps[later].kind else { return 0 };
    let mut drawn = stored(plan, earlier);
    let loaded = pass.attachments.iter().filter(|one| one.ops.is_none_or(|ops| ops.load == Load::Load));
    let nodes = plan.steps[later].groups.iter().flat_map(|group| &group.nodes);
    let accesses = nodes.flat_map(|&id| frame.nodes[id].accesses.iter().zip(&plan.places[id]));
    let own_pixel = accesses.filter_map(|(access, place)| match (&access.role, place) {
        (Role::Sampled { reach: Reach::OwnPixel, .. }, Place::Memory(location)) => Some(location),
        _ => None,
    });
    2 * loaded.map(|one| &one.location).chain(own_pixel).filter_map(|location| drawn.remove(location)).sum::<u64>()
}
