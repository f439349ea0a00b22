//! Finds which tasks must run before which.

use std::iter::successors;

use wgpu_types::DownlevelFlags;

use crate::{
    Context, defaults,
    program::{ImageId, Program, TaskId, Use, Via},
    region::{Region, RegionMap},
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
    pub fn count(&self) -> usize {
        self.edges.len()
    }

    pub fn before(&self, task: TaskId) -> &[Edge] {
        &self.edges[self.starts[task]..self.starts[task + 1]]
    }
}

/// The last writes of an image, and the reads since.
#[derive(Default)]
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
    let mut images = defaults::<Hazards>(program.images.len());
    let mut uses = 0;
    for used in program.tasks.iter().flat_map(|task| &task.uses) {
        images[used.image].is_written |= exclusive(used);
        uses += 1;
    }
    let mut all = Edges { edges: Vec::with_capacity(2 * uses), starts: Vec::with_capacity(program.tasks.len() + 1) };
    let mut reads: Vec<Read> = Vec::with_capacity(uses);
    let mut last_side_effect = None;
    // One task's uses of images that are ever written: position, image, region, and whether it is exclusive.
    let mut contested: Vec<(u32, ImageId, Region, bool)> = Vec::new();
    for (id, task) in program.tasks.iter().enumerate() {
        all.starts.push(all.edges.len());
        if task.nodes.iter().any(|&node| context.frame.nodes[node].side_effect) {
            all.edges.extend(last_side_effect.replace(id).map(|from| Edge { from, uses: None }));
        }
        for (index, used) in (0..).zip(&task.uses).filter(|(_, used)| images[used.image].is_written) {
            // Depth and stencil are attached together, so they are ordered together.
            let region = used.region.with_aspects_of(program.images[used.image].whole);
            let hazards = &images[used.image];
            let mut follow = |(from, earlier): (u32, u32)| {
                all.edges.push(Edge { from: from as usize, uses: Some((earlier, index)) })
            };
            hazards.writes.overlapping(region).for_each(&mut follow);
            if exclusive(used) {
                for latest in hazards.reads.overlapping(region) {
                    let list = successors(Some(latest), |&read| reads[read as usize].earlier);
                    list.for_each(|read| follow(reads[read as usize].by));
                }
            }
            contested.push((index, used.image, region, exclusive(used)));
        }
        for &(index, image, region, _) in contested.iter().filter(|&&(.., exclusive)| exclusive) {
            images[image].reads.remove(region);
            images[image].writes.set(region, (id as u32, index));
        }
        for (index, image, region, _) in contested.drain(..).filter(|&(.., exclusive)| !exclusive) {
            let earlier = images[image].reads.add(region, reads.len() as u32);
            reads.push(Read { by: (id as u32, index), earlier });
        }
    }
    all.starts.push(all.edges.len());
    all
}
