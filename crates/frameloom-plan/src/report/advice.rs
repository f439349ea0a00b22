//! Finds the changes to a frame that would save most traffic.

use rustc_hash::FxHashMap;

use super::{format_bytes, traffic};
use crate::{Advice, Frame, Load, Location, NodeReport, Place, Plan, Reach, Reason, Role, StepKind, StepReport};

/// How many pieces of advice a report holds at most.
const MOST: usize = 8;

pub(super) fn advise(frame: &Frame, plan: &Plan, steps: &[StepReport], nodes: &[NodeReport]) -> Vec<Advice> {
    let mut found = Vec::new();
    let mut add = |step, bytes, text: String| {
        if bytes > 0 {
            found.push(Advice { text: format!("{text}: {} a frame", format_bytes(bytes)), bytes, step });
        }
    };
    for (index, step) in plan.steps.iter().enumerate() {
        if let (Some(earlier), Some(other), Some(name)) =
            (steps[index].apart_from, step.apart_from, steps[index].nodes.first())
            && let Some(cause) = obstacle(frame, plan, &step.reason, earlier)
        {
            let text = match (&step.reason, &nodes[other].name) {
                (Reason::Between(_), other) => format!("{cause} between {other} and {name}, which keeps them apart"),
                (_, other) => format!("{cause}, which keeps {other} and {name} apart"),
            };
            add(index, round_trip(frame, plan, earlier, index), text);
        }
        if let StepKind::Copy(transfers) = &step.kind {
            for (transfer, reason) in transfers.iter().zip(&step.added) {
                let mend = match reason {
                    Reason::PingPong(..) => "a copy that writing to another resource would save",
                    _ => "a clear that overwriting all of it would save",
                };
                add(
                    index,
                    traffic::of_transfer(plan, transfer),
                    format!("{}, which takes {mend}", reason.describe(frame)),
                );
            }
        }
    }
    for (id, reason) in &plan.unfused {
        let fixable = matches!(
            reason,
            Reason::Node(..)
                | Reason::Skippable(_)
                | Reason::Limit { .. }
                | Reason::SwitchedOff(_)
                | Reason::Writes(..)
        );
        let mut outputs = frame.nodes[*id].accesses.iter().zip(&plan.places[*id]);
        if let (true, Some(step), Some((_, Place::Memory(output)))) =
            (fixable, nodes[*id].step, outputs.find(|(access, _)| matches!(access.role, Role::Color { .. })))
            && stored(plan, step).contains_key(output)
        {
            let text = format!("{} is not fused into its reader ({})", nodes[*id].name, reason.describe(frame));
            add(step, 2 * traffic::bytes(plan, output), text);
        }
    }
    found.sort_by_key(|advice| std::cmp::Reverse(advice.bytes));
    found.truncate(MOST);
    found
}

/// What keeps two steps apart, if a change to the frame could remove it.
fn obstacle(frame: &Frame, plan: &Plan, reason: &Reason, earlier: usize) -> Option<String> {
    match *reason {
        Reason::Between(id) => {
            let drawn = stored(plan, earlier);
            let mut accesses = frame.nodes[id].accesses.iter().zip(&plan.places[id]);
            let (read, _) = accesses.find(|(access, place)| {
                !access.role.is_attachment() && matches!(place, Place::Memory(at) if drawn.contains_key(at))
            })?;
            let verb = if matches!(read.role, Role::Sampled { .. }) { "samples" } else { "uses" };
            Some(format!("{} {verb} {}", frame.nodes[id].name, frame.resources[read.resource].name))
        }
        Reason::Reads(..) | Reason::DifferentView(..) | Reason::NothingShared | Reason::Outlives(_) => None,
        _ => Some(reason.describe(frame)),
    }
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
