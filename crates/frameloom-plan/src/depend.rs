//! Finds which tasks must run before which.

use std::iter::successors;

use wgpu_types::DownlevelFlags;

use crate::{
    Context,
    program::{Program, TaskId, Use, Via},
    region::RegionMap,
};

/// An earlier task that a later one must follow.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: TaskId,
    /// The earlier and the later task's uses that conflict, or `None` between side effects.
    pub uses: Option<(u32, u32)>,
}

pub(crate) struct Edges {
    edges: Vec<Edge>,
    starts: Vec<usize>,
}

impl Edges {
    pub fn before(&self, task: TaskId) -> &[Edge] {
        &self.edges[self.starts[task]..self.starts[task + 1]]
    }
}

/// The last writes of an image, and the reads since.
#[derive(Clone, Default)]
struct Hazards {
    is_written: bool,
    writes: RegionMap<(u32, u32)>,
    /// The latest [`Read`] of each region.
    reads: RegionMap<u32>,
}

struct Read {
    by: (u32, u32),
    /// The read of the same region before it.
    earlier: Option<u32>,
}

pub(crate) fn depend(context: Context, program: &Program) -> Edges {
    let read_only_depth = context.capabilities.downlevel.contains(DownlevelFlags::READ_ONLY_DEPTH_STENCIL);
    let exclusive = |used: &Use| used.write.is_some() || (used.via == Via::DepthStencil && !read_only_depth);
    // Depth and stencil are attached together, so they are ordered together.
    let region = |used: &Use| used.region.with_aspects_of(program.images[used.image].whole);
    let mut images = vec![Hazards::default(); program.images.len()];
    let mut uses = 0;
    for used in program.tasks.iter().flat_map(|task| &task.uses) {
        images[used.image].is_written |= exclusive(used);
        uses += 1;
    }
    let mut all = Edges { edges: Vec::with_capacity(uses), starts: Vec::with_capacity(program.tasks.len() + 1) };
    let mut reads: Vec<Read> = Vec::with_capacity(uses);
    let mut last_side_effect = None;
    for (id, task) in program.tasks.iter().enumerate() {
        all.starts.push(all.edges.len());
        if task.nodes.iter().any(|&node| context.frame.nodes[node].side_effect) {
            all.edges.extend(last_side_effect.replace(id).map(|from| Edge { from, uses: None }));
        }
        let uses = || (0..).zip(&task.uses);
        for (index, used) in uses() {
            let hazards = &images[used.image];
            let edge = |(from, earlier): (u32, u32)| Edge { from: from as usize, uses: Some((earlier, index)) };
            all.edges.extend(hazards.writes.within(region(used)).map(|(_, write)| edge(write)));
            if exclusive(used) {
                for (_, latest) in hazards.reads.within(region(used)) {
                    let list = successors(Some(latest), |&read| reads[read as usize].earlier);
                    all.edges.extend(list.map(|read| edge(reads[read as usize].by)));
                }
            }
        }
        for (index, used) in uses().filter(|(_, used)| exclusive(used)) {
            images[used.image].reads.remove(region(used));
            images[used.image].writes.set(region(used), (id as u32, index));
        }
        for (index, used) in uses().filter(|(_, used)| !exclusive(used)) {
            if images[used.image].is_written {
                let earlier = images[used.image].reads.add(region(used), reads.len() as u32);
                reads.push(Read { by: (id as u32, index), earlier });
            }
        }
    }
    all.starts.push(all.edges.len());
    all
}
