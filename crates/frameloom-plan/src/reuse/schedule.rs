//! Finds the steps of a plan that one frame has to run.

use super::{Dataflow, PieceId};
use crate::{
    Aspect, Backing, Few, Frame, Load, Location, Part, Place, Plan, RenderStep, Step, StepKind, Transfer, Write,
    defaults,
    region::{Region, RegionMap},
};

/// What the steps of a plan need of each other.
#[derive(Clone, Debug)]
pub struct Schedule {
    steps: Vec<Needs>,
    /// The steps that run in every frame.
    roots: Vec<usize>,
    /// By piece: the steps that write it.
    writers: Vec<Few<usize>>,
}

#[derive(Clone, Debug, Default)]
struct Needs {
    /// Earlier steps whose results it takes, and that are not kept.
    steps: Few<usize>,
    /// The pieces that it reads as their last writers leave them.
    reads: Few<PieceId>,
    /// The pieces that it writes, or reads before their last writer. They start from their clear value, so all their
    /// writers run with it.
    forces: Few<PieceId>,
}

/// What one frame runs. Using one again saves its allocations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// By step.
    pub skipped: Vec<bool>,
    /// By piece: whether its writers run.
    pub rebuilt: Vec<bool>,
    pending: Vec<usize>,
}

/// One use of memory by a step.
struct Touch {
    location: Location,
    reads: bool,
    writes: bool,
}

impl Schedule {
    /// `plan` and `flow` must both come from `frame`.
    pub fn new(frame: &Frame, plan: &Plan, flow: &Dataflow) -> Self {
        let mut schedule =
            Self { steps: defaults(plan.steps.len()), roots: Vec::new(), writers: defaults(flow.pieces.len()) };
        let mut last_writers = defaults::<RegionMap<usize>>(plan.allocations.len());
        for (index, step) in plan.steps.iter().enumerate() {
            let needs = &mut schedule.steps[index];
            let (mut is_root, mut writes) = (false, Vec::new());
            for &node in step.groups.iter().flat_map(|group| &group.nodes) {
                is_root |= flow.roots[node];
                needs.forces.extend(flow.prerequisites(frame, node).filter_map(|writer| flow.written[writer]));
                writes.extend(flow.written[node]);
            }
            for touch in touches(plan.as_run(frame), plan, step) {
                let allocation = &plan.allocations[touch.location.allocation];
                let region = Region::of(&touch.location.part, &allocation.shape);
                let owner = match allocation.backing {
                    Backing::Kept(resource) | Backing::Next(resource) | Backing::Imported(resource) => Some(resource),
                    _ => None,
                };
                let pieces = |part: &Part| {
                    let pieces = owner.iter().flat_map(|&resource| flow.pieces_in(frame, resource, part));
                    pieces.collect::<Few<PieceId>>()
                };
                let written = &mut last_writers[touch.location.allocation];
                for (part, writer) in written.within(region).filter(|&(_, writer)| touch.reads && writer != index) {
                    match &pieces(&part.part(Aspect::All))[..] {
                        [] => needs.steps.push(writer),
                        pieces => needs.reads.extend(pieces.iter().copied()),
                    }
                }
                if touch.writes {
                    written.set(region, index);
                    writes.extend(pieces(&touch.location.part));
                    is_root |= owner.is_some_and(|resource| !flow.has_pieces(resource));
                }
            }
            writes.sort_unstable();
            writes.dedup();
            writes.iter().for_each(|&piece| schedule.writers[piece].push(index));
            needs.forces.extend(writes);
            for list in [&mut needs.steps, &mut needs.reads, &mut needs.forces] {
                list.sort_unstable();
                list.dedup();
            }
            schedule.roots.extend(is_root.then_some(index));
        }
        schedule
    }

    /// By piece, `stale` says whether it is out of date, and `urgent` whether it is then rebuilt even if nothing reads it.
    pub fn select(&self, stale: &[bool], urgent: &[bool], selection: &mut Selection) {
        let Selection { skipped, rebuilt, pending } = selection;
        skipped.clear();
        skipped.resize(self.steps.len(), true);
        rebuilt.clear();
        rebuilt.resize(self.writers.len(), false);
        let mut rebuild = |piece: PieceId, pending: &mut Vec<usize>| {
            if !std::mem::replace(&mut rebuilt[piece], true) {
                pending.extend(&self.writers[piece]);
            }
        };
        pending.extend(&self.roots);
        (0..stale.len()).filter(|&piece| stale[piece] && urgent[piece]).for_each(|piece| rebuild(piece, pending));
        while let Some(step) = pending.pop() {
            if !std::mem::replace(&mut skipped[step], false) {
                continue;
            }
            let needs = &self.steps[step];
            pending.extend(needs.steps.iter().filter(|&&step| skipped[step]));
            let pieces = needs.reads.iter().filter(|&&piece| stale[piece]).chain(&needs.forces);
            pieces.for_each(|&piece| rebuild(piece, pending));
        }
    }
}

/// A step's uses of memory, in the order in which they happen.
fn touches(frame: &Frame, plan: &Plan, step: &Step) -> Vec<Touch> {
    let read = |location: &Location| Touch { location: location.clone(), reads: true, writes: false };
    let write = |location: &Location| Touch { location: location.clone(), reads: false, writes: true };
    let mut touches = Vec::new();
    match &step.kind {
        StepKind::Render(pass) => attachments(pass, step.groups.is_empty(), &mut touches),
        StepKind::Copy(transfers) => {
            for transfer in transfers {
                match transfer {
                    Transfer::Clear(to, _) => touches.push(write(to)),
                    Transfer::Copy { from, to } => touches.extend([read(from), write(to)]),
                }
            }
        }
        _ => {}
    }
    let is_render = matches!(step.kind, StepKind::Render(_));
    for &id in step.groups.iter().flat_map(|group| &group.nodes) {
        let node = &frame.nodes[id];
        let first = touches.len();
        for (access, place) in node.accesses.iter().zip(&plan.places[id]) {
            let Place::Memory(location) = place else { continue };
            let effect = node.effect(access);
            // Outside a render pass, a clear is the planner's own work, on which the node builds.
            let reads = !matches!(effect, Some(Write::Overwrite { .. })) || access.role.is_attachment();
            if !(is_render && access.role.is_attachment()) {
                touches.push(Touch { location: location.clone(), reads, writes: effect.is_some() });
            }
        }
        touches[first..].sort_by_key(|touch| touch.writes);
    }
    touches
}

fn attachments(pass: &RenderStep, without_nodes: bool, touches: &mut Vec<Touch>) {
    for attachment in &pass.attachments {
        let format = attachment.format;
        let aspects = match (format.is_combined_depth_stencil_format(), format.has_stencil_aspect()) {
            (true, _) => &[(Aspect::Depth, attachment.ops), (Aspect::Stencil, attachment.stencil_ops)][..],
            (false, true) => &[(Aspect::All, attachment.stencil_ops)],
            (false, false) => &[(Aspect::All, attachment.ops)],
        };
        for &(aspect, ops) in aspects {
            let location =
                Location { part: Part { aspect, ..attachment.location.part.clone() }, ..attachment.location };
            let reads = ops.is_none_or(|ops| ops.load == Load::Load);
            // A pass that only resolves loads and stores its source without changing it.
            touches.push(Touch { location, reads, writes: ops.is_some() && !(reads && without_nodes) });
        }
        touches.extend(attachment.resolve.clone().map(|location| Touch { location, reads: false, writes: true }));
    }
}
