//! The model of memory traffic.

use rustc_hash::FxHashSet;

use crate::{Aspect, Attachment, Frame, Load, Location, NodeId, Part, Place, Plan, StepKind, Transfer};

pub(super) fn bytes(plan: &Plan, location: &Location) -> u64 {
    plan.allocations[location.allocation].shape.part_bytes(&location.part)
}

/// What an attachment loads, and what it stores.
pub(super) fn load_and_store(plan: &Plan, attachment: &Attachment) -> (u64, u64) {
    let Location { allocation, part } = &attachment.location;
    let shape = &plan.allocations[*allocation].shape;
    let stencil = shape.part_bytes(&Part { aspect: Aspect::Stencil, ..part.clone() });
    let aspects = [(attachment.ops, shape.part_bytes(part) - stencil), (attachment.stencil_ops, stencil)];
    let loaded = aspects.iter().filter(|(ops, _)| ops.is_none_or(|ops| ops.load == Load::Load));
    let stored = aspects.iter().filter(|(ops, _)| ops.is_some_and(|ops| ops.store));
    (loaded.map(|(_, bytes)| bytes).sum(), stored.map(|(_, bytes)| bytes).sum())
}

/// `siblings` are all attachments of its step: a resolve target that is among them counts there, if it is stored.
pub(super) fn of_attachment(plan: &Plan, attachment: &Attachment, siblings: &[Attachment]) -> u64 {
    let (load, store) = load_and_store(plan, attachment);
    let resolve = attachment.resolve.as_ref().filter(|&target| siblings.iter().all(|other| other.location != *target));
    load + store + resolve.map_or(0, |target| bytes(plan, target))
}

pub(super) fn of_transfer(plan: &Plan, transfer: &Transfer) -> u64 {
    match transfer {
        Transfer::Clear(to, _) => bytes(plan, to),
        Transfer::Copy { from, to } => bytes(plan, from) + bytes(plan, to),
    }
}

pub(super) fn of_node(frame: &Frame, plan: &Plan, id: NodeId) -> u64 {
    let node = &plan.as_run(frame).nodes[id];
    let mut seen = FxHashSet::default();
    let ranges = node.accesses.iter().zip(&plan.places[id]).filter_map(|(access, place)| match place {
        Place::Memory(location) if !(access.role.is_attachment() && node.kind.is_render()) => Some(location),
        _ => None,
    });
    ranges.filter(|&location| seen.insert(location)).map(|location| bytes(plan, location)).sum()
}

impl Plan {
    /// The modelled traffic, as in [`Report::traffic`](crate::Report::traffic). `frame` is the one that was planned.
    pub fn traffic(&self, frame: &Frame) -> u64 {
        let steps = self.steps.iter().map(|step| match &step.kind {
            StepKind::Render(pass) => {
                pass.attachments.iter().map(|one| of_attachment(self, one, &pass.attachments)).sum()
            }
            StepKind::Copy(transfers) => transfers.iter().map(|transfer| of_transfer(self, transfer)).sum(),
            StepKind::Compute | StepKind::Raw => 0,
        });
        steps.chain((0..frame.nodes.len()).map(|id| of_node(frame, self, id))).sum()
    }
}
