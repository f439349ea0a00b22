//! All that one recording of a frame reads, and the way from there into the passes' own code.

use std::ops::Range;

use frameloom_plan::{NodeId, Role};

use super::{Bound, CommandBuffers, Timer};
use crate::{
    BufferHandle, Error, Handle, PassResult, Resources, Settings, TextureHandle,
    device::{Gpu, RecentGroups, copy_info},
    error::Failure,
    pass::{FrameState, NodeKey, NodeObjects, Recording},
    program::{Job, Program, ProgramStep, Reachable},
};

/// Runs the passes' own code, so that executors need not know the type of the frame's data.
pub(crate) trait Host: wgpu::WasmNotSync {
    fn execute(&self, node: NodeKey, objects: &dyn NodeObjects, recording: Recording) -> PassResult;
}

/// One recording of a frame. Threads share it.
#[derive(Clone, Copy)]
pub(crate) struct RecordContext<'a> {
    pub gpu: &'a Gpu,
    pub resources: &'a Resources,
    pub settings: &'a Settings,
    pub program: &'a Program,
    pub bound: &'a Bound,
    pub host: &'a dyn Host,
    pub timer: Option<&'a Timer>,
    pub state: &'a FrameState,
    /// If set, every other node is skipped, to find out whose command wgpu refused.
    pub only: Option<NodeId>,
}

impl<'a> RecordContext<'a> {
    /// Records some steps. `last` is whether the frame ends with them.
    pub fn record(&self, steps: Range<usize>, last: bool, buffers: &mut CommandBuffers) -> Result<(), Failure> {
        self.bound.executor().record(self, steps, last, buffers)
    }

    /// Whether a step has anything to do in this frame. If not, none of its loads, stores and transfers happens.
    #[inline]
    pub(super) fn step_runs(&self, index: usize, step: &ProgramStep) -> bool {
        !self.state.is_step_skipped(index) && (!step.only_jobs || step.jobs.iter().any(|job| self.job_runs(job)))
    }

    #[inline]
    pub(super) fn job_runs(&self, job: &Job) -> bool {
        !(job.skippable && self.state.is_skipped(job.key)) && self.only.is_none_or(|only| only == job.node)
    }

    /// Runs the code of a job's node.
    #[inline]
    pub(super) fn execute(&self, job: &Job, recording: Recording) -> Result<(), Error> {
        let objects = BoundNode { context: self, node: job.node };
        self.host.execute(job.key, &objects, recording).map_err(|cause| Error::from_pass(&job.label, cause))
    }

    /// What a node's code gets for a handle, if the node declared it in a role that suits.
    pub(super) fn find_use(
        &self,
        node: NodeId,
        handle: Handle,
        suits: impl Fn(&Role) -> bool,
    ) -> Result<&'a Reachable, Error> {
        self.program.nodes[node].find_use(handle, suits).ok_or_else(|| self.undeclared(node, handle))
    }

    #[cold]
    fn undeclared(&self, node: NodeId, handle: Handle) -> Error {
        self.resources.undeclared(handle.id(), &self.program.nodes[node].name)
    }
}

struct BoundNode<'a> {
    context: &'a RecordContext<'a>,
    node: NodeId,
}

impl BoundNode<'_> {
    fn find_use(&self, handle: impl Into<Handle>) -> Result<&Reachable, Error> {
        self.context.find_use(self.node, handle.into(), |_| true)
    }
}

impl NodeObjects for BoundNode<'_> {
    fn view(&self, texture: TextureHandle) -> Result<&wgpu::TextureView, Error> {
        let view = self.find_use(texture)?.view.ok_or_else(|| self.context.undeclared(self.node, texture.into()))?;
        Ok(self.context.bound.view(view))
    }

    fn texture(&self, texture: TextureHandle) -> Result<wgpu::TexelCopyTextureInfo<'_>, Error> {
        let location = &self.find_use(texture)?.location;
        Ok(copy_info(self.context.bound.texture(location.allocation), &location.part))
    }

    fn buffer(&self, buffer: BufferHandle) -> Result<&wgpu::Buffer, Error> {
        Ok(self.context.bound.buffer(self.find_use(buffer)?.location.allocation))
    }

    fn recent_groups(&self) -> &RecentGroups {
        &self.context.bound.recent[self.node]
    }
}
