//! The steps of a program, and the jobs inside them.

use std::ops::Range;

use frameloom_plan::{AllocationId, Few, NodeId, Ops, Subpass, sync};

use super::{Copy, Linked, Occlusion, SetId, TimingId, ViewId};
use crate::{Error, error::Failure, pass::NodeKey};

/// One GPU pass, or a stretch of work outside any pass.
pub(crate) struct ProgramStep {
    pub label: String,
    pub work: StepWork,
    pub jobs: Vec<Job>,
    /// Its barriers, if the native executor records it.
    pub native: Option<sync::StepBarriers>,
    /// Whether it changes nothing when all its jobs are skipped.
    pub only_jobs: bool,
    pub timing: TimingId,
}

pub(crate) enum StepWork {
    Render(RenderPass),
    Compute,
    /// Copy nodes or a raw node. The planner's own transfers come first, each as its commands.
    Encoder {
        transfers: Vec<Vec<Copy>>,
    },
}

pub(crate) struct RenderPass {
    pub attachments: Vec<Attachment>,
    /// Each with its range of the step's jobs. Only a native step has several.
    pub subpasses: Vec<(Subpass, Range<usize>)>,
    pub size: [u32; 2],
    /// The number of layers drawn at once, for multiview.
    pub views: Option<u32>,
    pub occlusion: Option<Occlusion>,
}

pub(crate) struct Attachment {
    pub view: ViewId,
    /// That of its view.
    pub depth_slice: Option<u32>,
    pub resolve: Option<ViewId>,
    pub format: wgpu::TextureFormat,
    /// For colour or depth, and for stencil. `None` for an aspect that is read-only or absent.
    pub ops: Option<Ops>,
    pub stencil_ops: Option<Ops>,
}

/// One node, or several pixel nodes that run as one shader.
pub(crate) struct Job {
    /// Producers come first.
    pub nodes: Few<NodeId>,
    /// The last of them, which has the job's attachments and code.
    pub node: NodeId,
    pub key: NodeKey,
    pub skippable: bool,
    pub label: String,
    pub work: JobWork,
    pub timing: TimingId,
}

pub(crate) enum JobWork {
    Pixel {
        vertices: u32,
        linked: Linked,
        scissor: Option<[u32; 4]>,
        /// Where its [`PixelConstants`](crate::nodes::PixelConstants) lie among the uniforms.
        constants: Option<Range<usize>>,
    },
    Draw(Vec<Linked>),
    Dispatch {
        linked: Linked,
        workgroups: Workgroups,
    },
    Copy(Vec<Copy>),
    /// `default_state` is its promise to leave a render pass's dynamic state alone.
    Raw {
        default_state: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Workgroups {
    Direct([u32; 3]),
    /// At an offset in a buffer.
    Indirect(AllocationId, u64),
}

impl ProgramStep {
    pub fn render_pass(&self) -> Option<&RenderPass> {
        match &self.work {
            StepWork::Render(pass) => Some(pass),
            _ => None,
        }
    }

    pub fn transfers(&self) -> &[Vec<Copy>] {
        match &self.work {
            StepWork::Encoder { transfers } => transfers,
            _ => &[],
        }
    }

    /// Blames its first job, if it has one.
    pub fn blame(&self, error: Error) -> Failure {
        match self.jobs.first() {
            Some(job) => job.blame(error),
            None => error.into(),
        }
    }
}

impl Job {
    #[cold]
    pub fn blame(&self, error: Error) -> Failure {
        error.in_pass(&self.label).blame(self.key.pass)
    }
}

impl JobWork {
    pub fn linked(&self) -> &[Linked] {
        match self {
            Self::Pixel { linked, .. } | Self::Dispatch { linked, .. } => std::slice::from_ref(linked),
            Self::Draw(linked) => linked,
            Self::Copy(_) | Self::Raw { .. } => &[],
        }
    }

    pub fn sets(&self) -> impl Iterator<Item = SetId> {
        self.linked().iter().flat_map(|linked| &linked.sets).map(|&(_, set)| set)
    }
}
