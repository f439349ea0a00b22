//! A plan lowered for any executor: each step carries the views, bind groups, pipelines and copies that recording needs.
//!
//! A program names no texture or buffer of the graph. [`Bound`](crate::exec::Bound) supplies those.

mod allocation;
mod attachments;
mod bindings;
mod conditions;
mod copies;
mod declined;
mod describe;
mod dynamic;
mod features;
mod fused;
mod ids;
mod immediates;
mod lower;
mod native;
mod node;
mod pipeline;
mod raster;
mod step;
mod tasks;
mod wipes;

use std::{
    any::Any,
    sync::{Arc, OnceLock},
};

use frameloom_plan::{self as plan, AllocationId, NodeId, Plan, sync};

pub(crate) use self::{
    allocation::{Allocation, Constant, Origin},
    attachments::Occlusion,
    bindings::{Linked, Set, SetEntry, View},
    conditions::Verdict,
    copies::{Copy, Corner, copy_extent},
    describe::{Described, Description, Member},
    dynamic::{DynamicBindings, DynamicEntry, DynamicSet, Value},
    ids::{IdVec, LinkId, SetId, TimingId, ViewId},
    native::{NativeLimits, NativeSupport},
    node::{ProgramNode, Reachable},
    pipeline::{Pipeline, PipelineKey, Pipelines, RenderStages, Stages, multiview_mask},
    step::{Attachment, Job, JobWork, ProgramStep, RenderPass, StepWork, Workgroups},
    tasks::PipelineTask,
};
use crate::{Error, error::Failure, slots::Id};

pub(crate) struct Program {
    /// The planner's input and output, for reports and the graph's bookkeeping. Executors read neither.
    pub frame: plan::Frame,
    pub plan: Plan,
    /// The graph's id of each of the frame's resources.
    pub ids: Vec<Id>,
    /// By [`NodeId`].
    pub nodes: Vec<ProgramNode>,
    /// In the order of the plan's steps.
    pub steps: Vec<ProgramStep>,
    /// By [`AllocationId`]: the plan's, then the program's constants.
    pub allocations: Vec<Allocation>,
    pub heaps: Vec<plan::Heap>,
    pub views: IdVec<ViewId, View>,
    pub sets: IdVec<SetId, Set>,
    /// Each pipeline once, with a node that uses it.
    pub pipelines: Vec<(Arc<Pipeline>, NodeId)>,
    /// How many [`LinkId`]s and [`TimingId`]s there are.
    pub link_count: usize,
    pub timing_count: usize,
    /// The stretches of native steps, with what passes between them and wgpu.
    pub native_runs: Vec<sync::NativeRun>,
    /// The executor's own textures that wgpu uses last. It returns them to their rest state as the frame ends.
    pub left_with_wgpu: Vec<AllocationId>,
    /// The first step that touches a swapchain's image.
    pub first_surface_step: Option<usize>,
    pub output_size: [u32; 2],
    /// What the executor has made of it that needs no memory, and so outlasts being bound.
    pub translation: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Program {
    /// The allocations behind a set's entries.
    pub fn allocations_in(&self, set: SetId) -> impl Iterator<Item = AllocationId> {
        self.sets[set].entries.iter().filter_map(|entry| match *entry {
            SetEntry::View(view) | SetEntry::Input(view) => Some(self.views[view].allocation),
            SetEntry::Buffer(allocation, _) => Some(allocation),
            _ => None,
        })
    }

    /// Blames the first job that binds a set.
    pub fn blame_set(&self, set: SetId, error: Error) -> Failure {
        let mut jobs = self.steps.iter().flat_map(|step| &step.jobs);
        match jobs.find(|job| job.work.sets().any(|used| used == set)) {
            Some(job) => job.blame(error),
            None => error.into(),
        }
    }
}
