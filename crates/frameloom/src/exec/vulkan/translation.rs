//! A program in Vulkan's terms, short of the objects that it runs on.

use std::{ops::Range, sync::Arc};

use ash::vk;
use frameloom_plan::{
    AllocationId, Backing, Few, NodeId, RenderStep, StepKind,
    sync::{self, Layout, State},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Vulkan,
    barrier::{self, Barrier, Transitions},
    device::Owned,
    foreign::{Wanted, identity},
    pass::PassKey,
    pipeline::{Inputs, Pipeline, Subpass},
};
use crate::{
    Error,
    device::Object,
    error::Failure,
    exec::{Bound, bound::blame_set},
    nodes::{Source, Work},
    program::{self, Linked, Program, SetEntry},
};

pub(super) struct Translation {
    pub runs: Vec<Run>,
    /// Beside the program's steps, and empty for wgpu's.
    pub steps: Vec<Step>,
    pub transitions: Transitions,
    /// By [`Linked::index`], for native steps.
    pub pipelines: Vec<Option<Arc<Pipeline>>>,
    /// Each of them once, with a node that uses it.
    pub distinct: Vec<(Arc<Pipeline>, NodeId)>,
    /// By set: whether a native step binds it.
    pub binds: Vec<bool>,
    /// The allocations that native steps use or that are this executor's own, the program's constants included.
    pub allocations: Vec<AllocationId>,
    /// Those of them whose object can differ from frame to frame.
    pub volatile: Vec<AllocationId>,
    pub returned: Vec<(AllocationId, Wanted)>,
    pub homes: Vec<State>,
    pub sampled: Vec<Layout>,
}

pub(super) struct Run {
    pub steps: Range<usize>,
    pub borrowed: Vec<(AllocationId, Wanted)>,
    /// The static assets in its sets, each with one such set.
    pub assets: Vec<(Object, usize)>,
    pub opening: Barrier,
    pub closing: Barrier,
    pub handed_over: Vec<AllocationId>,
}

#[derive(Default)]
pub(super) struct Step {
    /// As the planner orders them.
    pub barriers: Vec<Barrier>,
    pub pass: Option<Pass>,
}

pub(super) struct Pass {
    pub handle: Arc<Owned<vk::RenderPass>>,
    /// The framebuffer's views.
    pub views: Few<usize>,
    pub clears: Few<vk::ClearValue>,
}

fn wanted((allocation, state): (AllocationId, State)) -> (AllocationId, Wanted) {
    (allocation, (barrier::texture_state(state), barrier::buffer_state(state)))
}

/// The subpass inputs among a pipeline's bindings.
fn inputs(program: &Program, linked: &Linked, render: &RenderStep, subpass: usize) -> Inputs {
    let mut inputs = Inputs::new();
    for &(group, set) in &linked.sets {
        let set = &program.sets[set];
        for (entry, layout) in set.entries.iter().zip(&set.layout.key.entries) {
            let SetEntry::Input(view) = entry else { continue };
            let program::View { allocation, shape } = &program.views[*view];
            let mut attached =
                render.subpasses[subpass].inputs.iter().map(|&input| &render.attachments[input].location);
            let index = attached.position(|at| {
                (at.allocation, &at.part.mips, &at.part.layers) == (*allocation, &shape.part.mips, &shape.part.layers)
            });
            inputs.extend(index.map(|index| (group, layout.binding, index as u32)));
        }
    }
    inputs
}

impl Translation {
    pub fn new(vulkan: &Vulkan, program: &Program, poison: bool) -> Result<Self, Failure> {
        let (device, plan) = (&vulkan.device, &program.plan);
        let in_vertex_stage = &|node: NodeId, access| {
            let Work::Draw(rasters) = &program.nodes[node].node.work else { return false };
            rasters.iter().flat_map(|raster| &raster.slots).any(|slot| {
                matches!(slot.source, Source::Use(used) if used == access)
                    && slot.layout.visibility.contains(wgpu::ShaderStages::VERTEX)
            })
        };
        let sync::Schedule { runs, steps, homes, sampled, returned } =
            sync::schedule(&program.frame, plan, sync::Options { in_vertex_stage, store_none: device.store_none });
        let borrowed: FxHashSet<_> = runs.iter().flat_map(|run| &run.borrowed).map(|&(id, _)| id).collect();
        let used = |id: &AllocationId| borrowed.contains(id) || plan.allocations.get(*id).is_none_or(sync::is_owned);
        let allocations: Vec<_> = (0..plan.allocations.len() + program.constants.len()).filter(used).collect();
        let outlives = |id: &AllocationId| {
            let backing = plan.allocations.get(*id).map(|planned| planned.backing);
            matches!(backing, Some(Backing::Kept(_) | Backing::Next(_) | Backing::Imported(_)))
        };
        let mut this = Self {
            runs: Vec::new(),
            steps: Vec::new(),
            transitions: Transitions::new(),
            pipelines: Vec::new(),
            distinct: Vec::new(),
            binds: vec![false; program.sets.len()],
            volatile: allocations.iter().copied().filter(outlives).collect(),
            allocations,
            returned: returned.into_iter().map(|id| wanted((id, homes[id]))).collect(),
            homes,
            sampled,
        };
        for (index, synced) in steps.iter().enumerate() {
            let step = match plan.steps[index].native {
                true => this
                    .step(vulkan, program, index, synced, poison)
                    .map_err(|error| program.blame_step(index, error))?,
                false => Step::default(),
            };
            this.steps.push(step);
        }
        let mut seen = FxHashSet::default();
        this.distinct.retain(|(pipeline, _)| seen.insert(Arc::as_ptr(pipeline)));
        for sync::Run { steps, borrowed, opening, closing, handed_over } in runs {
            let linked =
                program.steps[steps.clone()].iter().flat_map(|step| &step.jobs).flat_map(|job| job.work.linked());
            let mut assets = FxHashMap::default();
            for &(_, set) in linked.flat_map(|linked| &linked.sets) {
                let bound = program.sets[set].entries.iter().filter_map(|entry| match entry {
                    SetEntry::AssetView(view) => Some(Object::Texture(view.texture().clone())),
                    SetEntry::AssetBuffer(buffer) => Some(Object::Buffer(buffer.clone())),
                    _ => None,
                });
                assets.extend(bound.map(|asset| (identity(&asset), (asset, set))));
            }
            let opening = sync::Barrier { memory: opening, transitions: Vec::new() };
            let [opening, closing] =
                [opening, closing].map(|one| Barrier::new(device, plan, &one, &mut this.transitions));
            let (borrowed, assets) = (borrowed.into_iter().map(wanted).collect(), assets.into_values().collect());
            this.runs.push(Run { steps, borrowed, assets, opening, closing, handed_over });
        }
        Ok(this)
    }

    fn step(
        &mut self,
        vulkan: &Vulkan,
        program: &Program,
        index: usize,
        synced: &sync::Step,
        poison: bool,
    ) -> Result<Step, Error> {
        let (device, planned, step) = (&vulkan.device, &program.plan.steps[index], &program.steps[index]);
        let barriers =
            synced.barriers.iter().map(|one| Barrier::new(device, &program.plan, one, &mut self.transitions));
        let (barriers, mut pass, mut place) = (barriers.collect(), None, None);
        if let StepKind::Render(render) = &planned.kind {
            let (key, clears) = PassKey::new(device, &program.plan, render, &synced.pass, poison)?;
            let compatibility = Arc::new(key.compatibility());
            let handle = vulkan.passes.get(key, 0, |key| key.create(device))?;
            let mut views: Few<_> = step.attachments.iter().map(|&(view, _)| view).collect();
            for (image, &(_, target)) in synced.pass.images.iter().zip(&step.attachments) {
                views.extend(target.filter(|_| image.resolve.is_some_and(|(_, position)| position >= views.len())));
            }
            place = Some((render, Subpass { pass: handle.clone(), compatibility, index: 0 }));
            pass = Some(Pass { handle, views, clears });
        }
        for (job, group) in step.jobs.iter().zip(&planned.groups) {
            for linked in job.work.linked() {
                let subpass = place.as_ref().map(|(_, at)| Subpass { index: group.subpass as u32, ..at.clone() });
                let inputs = place.as_ref().map(|(render, _)| inputs(program, linked, render, group.subpass));
                let pipeline = vulkan.pipeline(&linked.pipeline.key, subpass, inputs.unwrap_or_default())?;
                self.pipelines.resize(self.pipelines.len().max(linked.index + 1), None);
                self.pipelines[linked.index] = Some(pipeline.clone());
                self.distinct.push((pipeline, job.node));
                linked.sets.iter().for_each(|&(_, set)| self.binds[set] = true);
            }
        }
        Ok(Step { barriers, pass })
    }

    /// The driver must not be shown the handle of something that its owner has destroyed.
    pub fn check_alive(&self, vulkan: &Vulkan, program: &Program, bound: &Bound) -> Result<(), Failure> {
        for &allocation in &self.volatile {
            let first_step = program.plan.allocations[allocation].steps.start;
            vulkan
                .device
                .check_alive(bound.object(allocation))
                .map_err(|error| program.blame_step(first_step, error))?;
        }
        let mut assets = self.runs.iter().flat_map(|run| &run.assets);
        assets.try_for_each(|(asset, set)| {
            vulkan.device.check_alive(asset).map_err(|error| blame_set(program, *set, error))
        })
    }
}
