//! A plan together with all that an executor needs to run it: views, binding sets, pipelines and copies.
//!
//! A program names no texture or buffer of the graph. [`Bound`](crate::exec::Bound) supplies those.

mod copies;
mod describe;
mod lower;
mod native;
mod pipeline;
mod raster;

use std::{ops::Range, sync::Arc};

use frameloom_plan::{self as plan, AllocationId, ClearValue, Few, Location, NodeId, Plan, Shape};

pub(crate) use self::{
    copies::{Copy, copy_extent},
    describe::{Described, Member},
    native::NativeSupport,
    pipeline::{Pipeline, PipelineKey, Pipelines, RenderStages, Stages, multiview_mask},
};
use crate::{
    Error, Sampler,
    device::{Layout, ViewShape},
    error::Failure,
    nodes::Node,
    pass::NodeKey,
    slots::Id,
};

pub(crate) struct Program {
    pub frame: plan::Frame,
    pub plan: Plan,
    /// The graph's id of each of the frame's resources.
    pub ids: Vec<Id>,
    /// By [`NodeId`].
    pub nodes: Vec<Planned>,
    /// Beside the plan's steps.
    pub steps: Vec<Step>,
    /// Their allocation ids follow those of the plan.
    pub constants: Vec<Constant>,
    pub views: Vec<View>,
    pub sets: Vec<Set>,
    /// Each pipeline once, with a node that uses it.
    pub pipelines: Vec<(Arc<Pipeline>, NodeId)>,
    /// The first step that touches a swapchain's image.
    pub first_surface_step: Option<usize>,
    pub render_size: [u32; 2],
}

pub(crate) struct Planned {
    pub id: NodeId,
    pub node: Arc<Node>,
    pub pass: Id,
    /// Its [`NodeHandle`](crate::NodeHandle).
    pub index: usize,
    pub tool: bool,
    /// Beside the node's uses, for nodes with code. `None` for what the code cannot reach.
    pub reach: Few<Option<Reached>>,
}

impl Planned {
    #[inline]
    pub fn key(&self) -> NodeKey {
        NodeKey { pass: self.pass, index: self.index }
    }
}

pub(crate) struct Reached {
    pub location: Location,
    pub view: Option<usize>,
}

/// Contents that never change.
#[derive(Clone, PartialEq)]
pub(crate) enum Constant {
    /// What an optional read sees.
    Fallback(Shape, ClearValue),
    /// Padded rows of one texel, to fill a texture from.
    Texels { texel: Vec<u8>, bytes: u64 },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct View {
    pub allocation: AllocationId,
    pub shape: ViewShape,
}

/// A bind group.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Set {
    pub layout: Arc<Layout>,
    /// Beside the layout's entries.
    pub entries: Vec<SetEntry>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum SetEntry {
    View(usize),
    /// The view of an input attachment.
    Input(usize),
    Buffer(AllocationId),
    Uniform(Range<usize>),
    Sampler(Sampler),
    AssetView(wgpu::TextureView),
    AssetBuffer(wgpu::Buffer),
}

pub(crate) struct Step {
    pub label: String,
    /// Beside the plan's attachments: each one's view, and that of its resolve target.
    pub attachments: Few<(usize, Option<usize>)>,
    /// The planner's own transfers, which come before the jobs, each as its commands.
    pub transfers: Vec<Vec<Copy>>,
    /// Beside the plan's groups.
    pub jobs: Vec<Job>,
    /// Whether it changes nothing when all its jobs are skipped.
    pub only_jobs: bool,
    /// The number of steps and jobs before it, which indexes timings.
    pub first_mark: usize,
}

pub(crate) struct Job {
    /// The last node of its group.
    pub node: NodeId,
    pub skippable: bool,
    pub label: String,
    pub work: JobWork,
}

pub(crate) enum JobWork {
    Pixel { linked: Linked, scissor: Option<[u32; 4]> },
    Draw(Vec<Linked>),
    Dispatch { linked: Linked, groups: Groups },
    Copy(Vec<Copy>),
    Raw,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Groups {
    Direct([u32; 3]),
    Indirect(AllocationId, u64),
}

/// A pipeline with its bindings.
pub(crate) struct Linked {
    pub pipeline: Arc<Pipeline>,
    /// Each group that the node fills, with its position in [`Program::sets`].
    pub sets: Few<(u32, usize)>,
    /// A bit for each group that a material fills.
    pub materials: u32,
    /// The number of those that the program made before it.
    pub index: usize,
}

impl JobWork {
    pub fn linked(&self) -> &[Linked] {
        match self {
            Self::Pixel { linked, .. } | Self::Dispatch { linked, .. } => std::slice::from_ref(linked),
            Self::Draw(linked) => linked,
            Self::Copy(_) | Self::Raw => &[],
        }
    }
}

impl Program {
    pub fn blame(&self, job: &Job, error: Error) -> Failure {
        error.in_pass(&job.label).blame(self.nodes[job.node].pass)
    }

    /// Blames a step's first job, if it has one.
    pub fn blame_step(&self, step: usize, error: Error) -> Failure {
        match self.steps[step].jobs.first() {
            Some(job) => self.blame(job, error),
            None => error.into(),
        }
    }

    /// The number of steps and jobs.
    pub fn marks(&self) -> usize {
        self.steps.last().map_or(0, |step| step.first_mark + 1 + step.jobs.len())
    }
}
