//! Chooses the results to keep: those of nodes at rest that running nodes read.

use std::collections::BTreeSet;

use super::{Dataflow, Input};
use crate::{Backing, Few, Frame, Lifetime, NodeId, NodeKind, Plan, ResourceId, Write, defaults, region::Region};

/// What is known of a node from the latest frames.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    /// Whether its inputs seldom change.
    pub steady: bool,
    /// How many vertices it draws.
    pub vertices: u64,
}

/// What the choice needs of the plan in which nothing is kept.
#[derive(Clone, Debug)]
pub struct PlanCosts {
    /// The bytes of its transient textures and buffers.
    pub transient_bytes: u64,
    /// By node: the last node of its fused shader.
    shaders: Vec<NodeId>,
}

impl PlanCosts {
    /// Those of a plan.
    pub fn new(plan: &Plan) -> Self {
        let mut shaders: Vec<NodeId> = (0..plan.places.len()).collect();
        for group in plan.steps.iter().flat_map(|step| &step.groups) {
            group.nodes.iter().for_each(|&node| shaders[node] = group.nodes[group.nodes.len() - 1]);
        }
        let in_memory = plan.allocations.iter().filter(|allocation| match allocation.backing {
            Backing::Transient => true,
            Backing::Memoryless => !plan.tile_based,
            _ => false,
        });
        let bytes = in_memory.map(|allocation| allocation.bytes).chain(plan.heaps.iter().map(|heap| heap.bytes));
        Self { transient_bytes: bytes.fold(0, u64::saturating_add), shaders }
    }
}

/// A transient resource as a run of its writers leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cut {
    /// The resource.
    pub resource: ResourceId,
    /// The first of those writers.
    pub start: NodeId,
    /// The writer that follows them, or the number of nodes.
    pub end: NodeId,
    /// Whether that writer builds on their result, and so needs a copy of it.
    pub copied: bool,
}

impl Cut {
    /// The nodes that write it.
    pub fn writers(self, frame: &Frame) -> impl Iterator<Item = NodeId> {
        let writes = move |access: &crate::Access| access.resource == self.resource && access.role.writes();
        (self.start..self.end).filter(move |&node| frame.nodes[node].accesses.iter().any(writes))
    }
}

/// The results that outlive their frame so that their writers need not run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frontier {
    /// The transients that get memory of their own, in order.
    pub cuts: Vec<Cut>,
    /// The persistent and history resources, which have it already.
    pub held: Vec<ResourceId>,
}

/// Splitting a fused shader costs a compilation and a trip through memory, which fewer nodes do not repay.
const FEWEST_SPLIT_OFF: u32 = 3;

/// A vertex counts as this much traffic.
const VERTEX_BYTES: u64 = 256;

struct Chooser<'a> {
    frame: &'a Frame,
    copies_depth: bool,
    /// By resource: its writers in order, with what they write and whether that replaces everything.
    writes: Vec<Vec<(NodeId, Region, bool)>>,
    /// By resource: whether some read of it has a fallback.
    optional: Vec<bool>,
}

impl Frontier {
    /// Whether nothing is kept.
    pub fn is_empty(&self) -> bool {
        self.cuts.is_empty() && self.held.is_empty()
    }

    /// Chooses from the end of the frame backwards, where a result saves most, until `budget` bytes are spent.
    pub fn choose(
        frame: &Frame,
        flow: &Dataflow,
        costs: &PlanCosts,
        standings: &[Standing],
        mut budget: u64,
        copies_depth: bool,
    ) -> Self {
        let chooser = Chooser::new(frame, copies_depth);
        let lifetime = |resource: ResourceId| frame.resources[resource].lifetime;
        let is_held = |resource: ResourceId| {
            let mut writers = chooser.writes[resource].iter().filter(|&&(writer, ..)| flow.live[writer]).peekable();
            matches!(lifetime(resource), Lifetime::Persistent | Lifetime::History)
                && writers.peek().is_some()
                && writers.all(|&(writer, ..)| standings[writer].steady)
        };
        let mut held: Vec<bool> = (0..frame.resources.len()).map(is_held).collect();
        let work = work_behind(frame, flow, standings);
        let mut steady_members = vec![0; frame.nodes.len()];
        flow.nodes().for_each(|node| steady_members[costs.shaders[node]] += u32::from(standings[node].steady));

        let mut cuts = BTreeSet::new();
        let mut runs = vec![false; frame.nodes.len()];
        // By node: the running nodes' accesses that take its result.
        let mut readers = defaults::<Few<(NodeId, usize)>>(frame.nodes.len());
        for node in flow.nodes().rev().filter(|&node| flow.is_unconditional(node)) {
            let written = frame.nodes[node].accesses.iter().filter(|access| access.role.writes());
            let written = written.map(|access| access.resource);
            let shader = costs.shaders[node];
            let can_rest = standings[node].steady
                && !frame.nodes[node].side_effect
                && written.clone().all(|resource| lifetime(resource) == Lifetime::Transient || held[resource])
                && !(runs[shader] && (standings[shader].steady || steady_members[shader] < FEWEST_SPLIT_OFF));
            let wanted: Option<BTreeSet<Cut>> = readers[node].iter().map(|&read| chooser.cut_for(read)).collect();
            let added = wanted.filter(|_| can_rest).map(|wanted| &wanted - &cuts).filter(|added| {
                let bytes = |cut: &Cut| frame.resources[cut.resource].shape.bytes();
                // A copy is a read and a write more in every frame.
                let cost = added.iter().map(|cut| bytes(cut).saturating_mul(if cut.copied { 3 } else { 1 })).max();
                let affordable = budget.checked_sub(added.iter().map(bytes).fold(0, u64::saturating_add));
                let Some(left) = affordable.filter(|_| cost.is_none_or(|cost| work[node] >= cost)) else {
                    return false;
                };
                budget = left;
                true
            });
            if let Some(added) = added {
                cuts.extend(added);
                continue;
            }
            runs[node] = true;
            written.for_each(|resource| held[resource] = false);
            for input in &flow.inputs[node] {
                if let Input::Written { writer, access, lasts: false } = *input {
                    readers[writer].push((node, access));
                }
            }
        }

        let mut cuts: Vec<Cut> = cuts.into_iter().collect();
        for index in 1..cuts.len() {
            let before = cuts[index - 1];
            if before.resource == cuts[index].resource {
                cuts[index].start = cuts[index].start.max(before.end);
            }
        }
        Self { cuts, held: (0..held.len()).filter(|&resource| held[resource]).collect() }
    }
}

impl<'a> Chooser<'a> {
    fn new(frame: &'a Frame, copies_depth: bool) -> Self {
        let mut writes = vec![Vec::new(); frame.resources.len()];
        let mut optional = vec![false; frame.resources.len()];
        for id in 0..frame.nodes.len() {
            for access in &frame.nodes[id].accesses {
                optional[access.resource] |= access.optional;
                let Some(write) = frame.nodes[id].effect(access) else { continue };
                let shape = &frame.resources[access.resource].shape;
                let region = Region::of(&access.part, shape);
                writes[access.resource].push((id, region, write != Write::Keep && region == Region::whole(shape)));
            }
        }
        Self { frame, copies_depth, writes, optional }
    }

    /// The cut that would serve an access, if there can be one. It starts where the contents do.
    fn cut_for(&self, (reader, access): (NodeId, usize)) -> Option<Cut> {
        let access = &self.frame.nodes[reader].accesses[access];
        let (resource, declared) = (access.resource, &self.frame.resources[access.resource]);
        if declared.lifetime != Lifetime::Transient || self.frame.absent_outputs.contains(&resource) {
            return None;
        }
        let writes = &self.writes[resource];
        let (before, after) = writes.split_at(writes.partition_point(|&(writer, ..)| writer < reader));
        let (start, ..) = *before.iter().rev().find(|&&(.., replaces)| replaces).or(before.first())?;
        let whole = Region::whole(&declared.shape);
        let read = Region::of(&access.part, &declared.shape).with_aspects_of(whole);
        let Some(&(end, _, replaces)) = after.iter().find(|(_, region, _)| region.overlaps(read)) else {
            return Some(Cut { resource, start, end: self.frame.nodes.len(), copied: false });
        };
        let can_copy = declared.shape.texture().is_none_or(|texture| {
            (texture.mips, texture.layers(), texture.samples) == (1, 1, 1)
                && (self.copies_depth || !texture.format.is_depth_stencil_format())
                // The copy would give contents to an aspect that reads as its fallback.
                && !(self.optional[resource] && texture.format.is_combined_depth_stencil_format())
        });
        (replaces || can_copy).then_some(Cut { resource, start, end, copied: !replaces })
    }
}

/// By node: a model of its work and of all that leads to it, in bytes of traffic.
fn work_behind(frame: &Frame, flow: &Dataflow, standings: &[Standing]) -> Vec<u64> {
    let mut work = vec![0; frame.nodes.len()];
    for id in flow.nodes() {
        let node = &frame.nodes[id];
        let touched = node.accesses.iter().map(|it| frame.resources[it.resource].shape.part_bytes(&it.part));
        let touched = touched.fold(0, u64::saturating_add);
        let own = match node.kind {
            NodeKind::Pixel(_) => touched,
            NodeKind::Copy if node.accesses.iter().all(|access| access.role.writes()) => 0,
            NodeKind::Copy => touched,
            NodeKind::Draw if standings[id].vertices == 0 => 0,
            NodeKind::Draw => touched.saturating_add(standings[id].vertices.saturating_mul(VERTEX_BYTES)),
            // Nothing bounds what these do for each byte.
            _ => touched.saturating_mul(4),
        };
        work[id] = flow.prerequisites(frame, id).map(|writer| work[writer]).fold(own, u64::saturating_add);
    }
    work
}
