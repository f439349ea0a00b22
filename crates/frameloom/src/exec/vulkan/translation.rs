//! A program in Vulkan's terms, short of the objects that it runs on.

use std::{ops::Range, sync::Arc};

use ash::vk;
use frameloom_plan::{
    AllocationId, Few, NodeId, Subpass,
    sync::{self, ImageLayout, State, Uses},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Vulkan,
    barrier::{self, Barrier, Transitions},
    device::Owned,
    foreign::{WgpuState, identity},
    pass::PassKey,
    pipeline::{Inputs, Pipeline, SubpassTarget},
};
use crate::{
    Error,
    device::Object,
    error::Failure,
    exec::Bound,
    program::{
        IdVec, Job, JobWork, LinkId, Linked, Program, ProgramStep, RenderPass, SetEntry, SetId, StepWork, View, ViewId,
    },
};

pub(super) struct Translation {
    pub runs: Vec<TranslatedRun>,
    /// In the order of the program's steps, and empty for wgpu's.
    pub steps: Vec<TranslatedStep>,
    pub transitions: Transitions,
    /// `None` in wgpu's steps.
    pub pipelines: IdVec<LinkId, Option<Arc<Pipeline>>>,
    /// Each of them once, with a node that uses it.
    pub distinct_pipelines: Vec<(Arc<Pipeline>, NodeId)>,
    /// Whether a native step binds a set.
    pub native_sets: IdVec<SetId, bool>,
    /// The allocations that native steps use or that are this executor's own, the program's constants included.
    pub allocations: Vec<AllocationId>,
    /// Those of them whose object can differ from frame to frame.
    pub replaceable: Vec<AllocationId>,
    /// Those of them that users can get hold of, and so destroy.
    exposed: Vec<AllocationId>,
    pub left_with_wgpu: Vec<(AllocationId, WgpuState)>,
}

pub(super) struct TranslatedRun {
    pub steps: Range<usize>,
    /// What wgpu has to transition first.
    pub borrowed: Vec<(AllocationId, WgpuState)>,
    /// Those of them that do not stay as a static asset would be: read only, in the layout for sampling.
    pub busy: Vec<AllocationId>,
    /// The static assets in its sets, each with one such set.
    pub assets: Vec<(Object, SetId)>,
    pub opening: Barrier,
    pub closing: Barrier,
    pub handed_over: Vec<AllocationId>,
}

#[derive(Default)]
pub(super) struct TranslatedStep {
    /// One before a render pass. Otherwise one before each transfer and job.
    pub barriers: Vec<Barrier>,
    /// Comes before replayed dispatches. Between command buffers the validation layer overlooks the barriers in a
    /// secondary one, and would report hazards.
    pub before_replay: Barrier,
    pub pass: Option<TranslatedPass>,
    /// Whether its jobs record the same in every frame, the sizes of dispatches aside.
    pub is_fixed: bool,
    /// Whether its jobs can be replayed, and may have enough commands for that to pay.
    pub tries_replay: bool,
}

pub(super) struct TranslatedPass {
    pub handle: Arc<Owned<vk::RenderPass>>,
    /// The framebuffer's views.
    pub views: Few<ViewId>,
    pub clears: Few<vk::ClearValue>,
    /// Stands in for the pass when it is skipped, with the changes of layout that its subpasses would have made.
    pub when_skipped: Barrier,
    pub queries: Option<Owned<vk::QueryPool>>,
}

impl TranslatedStep {
    fn new(step: &ProgramStep, barriers: Vec<Barrier>, pass: Option<TranslatedPass>, poison: bool) -> Self {
        let has_code = step.jobs.iter().any(|job| matches!(job.work, JobWork::Draw(_)));
        let varies = |job: &Job| {
            job.skippable
                || matches!(job.work, JobWork::Pixel { constants: Some(_), .. })
                || job.work.linked().iter().any(|linked| linked.dynamic.is_some())
        };
        let has_many_jobs = (step.jobs.len() >= 4 || poison) && !matches!(step.work, StepWork::Encoder { .. });
        let is_fixed = !has_code && !step.jobs.iter().any(varies);
        // Validation layer 1.3.239 aborts when a secondary command buffer with queries is in two frames in flight.
        let has_queries = pass.as_ref().is_some_and(|pass| pass.queries.is_some());
        let tries_replay = (has_code || has_many_jobs) && !has_queries;
        Self { barriers, before_replay: Barrier::default(), pass, is_fixed, tries_replay }
    }
}

impl Translation {
    pub fn new(vulkan: &Vulkan, program: &Program, poison: bool) -> Result<Self, Failure> {
        let all = &program.allocations;
        let borrowed: FxHashSet<_> =
            program.native_runs.iter().flat_map(|run| &run.borrowed).map(|&(id, _)| id).collect();
        let used = |&id: &AllocationId| borrowed.contains(&id) || all[id].owned || all[id].is_constant();
        let allocations: Vec<_> = (0..all.len()).filter(used).collect();
        let is_replaceable = |id: AllocationId| all[id].origin.resource().is_some();
        let at_rest = |&id: &AllocationId| Some(wgpu_state(&(id, all[id].rest_state?)));
        let mut this = Self {
            runs: Vec::new(),
            steps: Vec::new(),
            transitions: Transitions::new(),
            pipelines: IdVec::with_defaults(program.link_count),
            distinct_pipelines: Vec::new(),
            native_sets: IdVec::with_defaults(program.sets.len()),
            replaceable: allocations.iter().copied().filter(|&id| is_replaceable(id)).collect(),
            exposed: allocations.iter().copied().filter(|&id| is_replaceable(id) || all[id].reachable).collect(),
            allocations,
            left_with_wgpu: program.left_with_wgpu.iter().filter_map(at_rest).collect(),
        };
        for step in &program.steps {
            let translated = this.step(vulkan, program, step, poison).map_err(|error| step.blame(error))?;
            this.steps.push(translated);
        }
        let mut seen = FxHashSet::default();
        this.distinct_pipelines.retain(|(pipeline, _)| seen.insert(Arc::as_ptr(pipeline)));
        for run in &program.native_runs {
            let mut ends = [sync::Barrier { memory: run.opening, transitions: Vec::new() }, run.closing.clone()];
            if has_mesh_stages(program, run) {
                // wgpu's barriers name the vertex stage and neither of the two that take its place.
                let uses = Uses::VERTEX_UNIFORM | Uses::VERTEX_READ | Uses::VERTEX_WRITE;
                for sync::Barrier { memory, .. } in &mut ends {
                    *memory = sync::Dependency { after: memory.after | uses, before: memory.before | uses };
                }
            }
            let [opening, closing] = ends.map(|barrier| this.barrier(vulkan, program, &barrier));
            this.runs.push(TranslatedRun {
                steps: run.steps.clone(),
                borrowed: run.borrowed.iter().map(wgpu_state).collect(),
                busy: busy_allocations(program, run),
                assets: static_assets(program, run),
                opening,
                closing,
                handed_over: run.handed_over.clone(),
            });
        }
        Ok(this)
    }

    fn barrier(&mut self, vulkan: &Vulkan, program: &Program, barrier: &sync::Barrier) -> Barrier {
        Barrier::new(&vulkan.device, &program.allocations, barrier, &mut self.transitions)
    }

    fn step(
        &mut self,
        vulkan: &Vulkan,
        program: &Program,
        step: &ProgramStep,
        poison: bool,
    ) -> Result<TranslatedStep, Error> {
        let Some(native) = &step.native else { return Ok(TranslatedStep::default()) };
        let barriers: Vec<_> = native.barriers.iter().map(|barrier| self.barrier(vulkan, program, barrier)).collect();
        let Some(pass) = step.render_pass() else {
            for job in &step.jobs {
                for linked in job.work.linked() {
                    self.add_pipeline(vulkan.pipeline(&linked.pipeline.key, None, Inputs::new())?, linked, job.node);
                }
            }
            let before_replay = Barrier::covering(&barriers, &self.transitions);
            return Ok(TranslatedStep { before_replay, ..TranslatedStep::new(step, barriers, None, poison) });
        };

        let (key, clears) = PassKey::new(&vulkan.device, program, pass, &native.pass, poison)?;
        let compatibility = Arc::new(key.compatibility());
        let handle = vulkan.passes.get(key, 0, |key| key.create(&vulkan.device))?;
        for (index, (subpass, jobs)) in (0..).zip(&pass.subpasses) {
            for job in &step.jobs[jobs.clone()] {
                for linked in job.work.linked() {
                    let target = SubpassTarget { pass: handle.clone(), compatibility: compatibility.clone(), index };
                    let inputs = inputs(program, linked, pass, subpass);
                    self.add_pipeline(vulkan.pipeline(&linked.pipeline.key, Some(target), inputs)?, linked, job.node);
                }
            }
        }
        let when_skipped = self.barrier(vulkan, program, &layout_changes(&native.pass));
        let queries = pass.occlusion.as_ref().map(|it| vulkan.device.query_pool(vk::QueryType::OCCLUSION, it.count));
        let (views, queries) = (framebuffer_views(pass, &native.pass), queries.transpose()?);
        let pass = TranslatedPass { handle, views, clears, when_skipped, queries };
        Ok(TranslatedStep::new(step, barriers, Some(pass), poison))
    }

    fn add_pipeline(&mut self, pipeline: Arc<Pipeline>, linked: &Linked, node: NodeId) {
        self.pipelines[linked.id] = Some(pipeline.clone());
        self.distinct_pipelines.push((pipeline, node));
        linked.sets.iter().for_each(|&(_, set)| self.native_sets[set] = true);
    }

    /// The driver must not be shown the handle of something that has been destroyed.
    pub fn check_alive(&self, vulkan: &Vulkan, program: &Program, bound: &Bound) -> Result<(), Failure> {
        for &id in &self.exposed {
            let first_step = &program.steps[program.allocations[id].steps.start];
            vulkan.device.check_alive(bound.object(id)).map_err(|error| first_step.blame(error))?;
        }
        for (asset, set) in self.runs.iter().flat_map(|run| &run.assets) {
            vulkan.device.check_alive(asset).map_err(|error| program.blame_set(*set, error))?;
        }
        Ok(())
    }
}

fn wgpu_state(&(allocation, state): &(AllocationId, State)) -> (AllocationId, WgpuState) {
    (allocation, (barrier::texture_state(state), barrier::buffer_state(state)))
}

/// The subpass inputs among a pipeline's bindings.
fn inputs(program: &Program, linked: &Linked, pass: &RenderPass, subpass: &Subpass) -> Inputs {
    let image = |view: ViewId| {
        let View { allocation, shape, .. } = &program.views[view];
        (allocation, &shape.part.mips, &shape.part.layers)
    };
    let mut inputs = Inputs::new();
    for &(group, set) in &linked.sets {
        let set = &program.sets[set];
        for (entry, layout) in set.entries.iter().zip(&set.layout.key.entries) {
            let &SetEntry::Input(view) = entry else { continue };
            let index = subpass.inputs.iter().position(|&input| image(pass.attachments[input].view) == image(view));
            inputs.extend(index.map(|index| (group, layout.binding, index as u32)));
        }
    }
    inputs
}

/// The attachments, then those resolve targets that are not among them.
fn framebuffer_views(pass: &RenderPass, images: &sync::Pass) -> Few<ViewId> {
    let mut views: Few<_> = pass.attachments.iter().map(|attachment| attachment.view).collect();
    for (image, attachment) in images.images.iter().zip(&pass.attachments) {
        if image.resolve.is_some_and(|(_, position)| position >= views.len()) {
            views.extend(attachment.resolve);
        }
    }
    views
}

/// Takes each image of a pass from the layout that it enters in to the one that it leaves in.
fn layout_changes(pass: &sync::Pass) -> sync::Barrier {
    let transitions = pass.images.iter().filter_map(|image| {
        let (from, to) = (image.states.first()?.1.layout, image.states.last()?.1.layout);
        // The barriers on either side of the pass know it by all of these uses, so this one joins up with both.
        let uses = image.states.iter().map(|(_, state)| state.uses).collect();
        let dependency = sync::Dependency { after: uses, before: uses };
        (from != to).then(|| sync::Transition { location: image.location.clone(), from, to, dependency })
    });
    sync::Barrier { memory: Default::default(), transitions: transitions.collect() }
}

fn has_mesh_stages(program: &Program, run: &sync::NativeRun) -> bool {
    let jobs = program.steps[run.steps.clone()].iter().flat_map(|step| &step.jobs);
    jobs.flat_map(|job| job.work.linked()).filter_map(|linked| linked.pipeline.render_stages()).any(|it| it.is_mesh())
}

fn busy_allocations(program: &Program, run: &sync::NativeRun) -> Vec<AllocationId> {
    let mut moved = FxHashSet::default();
    for step in program.steps[run.steps.clone()].iter().filter_map(|step| step.native.as_ref()) {
        let transitions = step.barriers.iter().flat_map(|barrier| &barrier.transitions);
        moved.extend(transitions.map(|transition| transition.location.allocation));
        moved.extend(step.pass.images.iter().map(|image| image.location.allocation));
    }
    let is_busy = |&&(id, state): &&(AllocationId, State)| match program.allocations[id].shape.texture() {
        Some(_) => state.layout != ImageLayout::ReadOnly || moved.contains(&id),
        None => state.uses.writes(),
    };
    run.borrowed.iter().filter(is_busy).map(|&(id, _)| id).collect()
}

fn static_assets(program: &Program, run: &sync::NativeRun) -> Vec<(Object, SetId)> {
    let jobs = program.steps[run.steps.clone()].iter().flat_map(|step| &step.jobs);
    let mut assets = FxHashMap::default();
    for set in jobs.flat_map(|job| job.work.sets()) {
        let bound = program.sets[set].entries.iter().filter_map(|entry| match entry {
            SetEntry::Asset(asset) => asset.object(),
            _ => None,
        });
        assets.extend(bound.map(|asset| (identity(&asset), (asset, set))));
    }
    assets.into_values().collect()
}
