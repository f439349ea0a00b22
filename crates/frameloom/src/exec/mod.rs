//! Runs a [`Program`]: gives it memory and GPU objects, and records its steps.

mod bound;
mod draw;
mod executor;
mod geometry;
mod jobs;
mod memory;
mod sink;
mod timer;
mod timings;
#[cfg(vulkan)]
#[allow(unsafe_code)]
pub(crate) mod vulkan;
mod wgpu;

use std::ops::Range;

use frameloom_plan::Role;

pub use self::timings::{JobTiming, StepTiming, Timings};
pub(crate) use self::{
    bound::Bound,
    executor::{Executor, ExecutorProgram, PipelineTask},
    memory::Pool,
    timer::Timer,
    wgpu::WgpuExecutor,
};
use crate::{
    BufferHandle, Error, Handle, PassResult, Resources, Settings, TextureHandle,
    device::{Gpu, RecentGroups, copy_info},
    error::Failure,
    pass::{FrameState, NodeKey, NodeObjects, Recording},
    program::{Job, Planned, Program, Reached},
};

pub(crate) type CommandBuffers = smallvec::SmallVec<[::wgpu::CommandBuffer; 4]>;

/// Runs the passes' own code, so that executors need not know the type of the frame's data.
pub(crate) trait Host: ::wgpu::WasmNotSync {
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
    /// If set, every other node is skipped: see [`RecordContext::find_culprit`].
    pub only: Option<usize>,
}

impl<'a> RecordContext<'a> {
    /// Records some steps, each on its executor. `last` is whether the frame ends with them.
    pub fn record(&self, steps: Range<usize>, last: bool, buffers: &mut CommandBuffers) -> Result<(), Failure> {
        self.bound.executor().record(self, steps, last, buffers)
    }

    #[inline]
    fn runs(&self, job: &Job) -> bool {
        !(job.skippable && self.state.is_skipped(self.program.nodes[job.node].key()))
            && self.only.is_none_or(|only| only == job.node)
    }

    fn execute(&self, job: &Job, recording: Recording) -> Result<(), Error> {
        let node = &self.program.nodes[job.node];
        self.host
            .execute(node.key(), &BoundNode { run: self, node }, recording)
            .map_err(|cause| Error::from_pass(&job.label, cause))
    }

    fn blame(&self, job: &Job, error: Error) -> Failure {
        self.program.blame(job, error)
    }

    /// What a node's code gets for a handle, if the node declared it in a role that suits.
    pub fn reach(
        &self,
        node: &'a Planned,
        handle: Handle,
        suits: impl Fn(&Role) -> bool,
    ) -> Result<&'a Reached, Error> {
        let attached = |role: &Role| role.is_attachment() && !node.node.begins_own_passes();
        let usable = node
            .node
            .uses
            .iter()
            .zip(&node.reach)
            .filter(|(used, _)| used.handle.id() == handle.id() && !attached(&used.role) && suits(&used.role));
        // Of a ping-pong's two uses, the handle that says how it writes is the write.
        let matching = usable.filter(|(used, _)| handle.selects(&used.handle));
        let best = matching.reduce(|a, b| {
            std::cmp::min_by_key(a, b, |(used, _)| (used.handle.start() != handle.start(), used.handle != handle))
        });
        best.and_then(|(_, reached)| reached.as_ref())
            .ok_or_else(|| self.resources.undeclared(handle.id(), &node.node.name))
    }
}

struct BoundNode<'a> {
    run: &'a RecordContext<'a>,
    node: &'a Planned,
}

impl NodeObjects for BoundNode<'_> {
    fn view(&self, texture: TextureHandle) -> Result<&::wgpu::TextureView, Error> {
        let view = self.run.reach(self.node, texture.into(), |_| true)?.view;
        let undeclared = || self.run.resources.undeclared(texture.id, &self.node.node.name);
        view.map(|view| self.run.bound.view(view)).ok_or_else(undeclared)
    }

    fn texture(&self, texture: TextureHandle) -> Result<::wgpu::TexelCopyTextureInfo<'_>, Error> {
        let location = &self.run.reach(self.node, texture.into(), |_| true)?.location;
        Ok(copy_info(self.run.bound.texture(location.allocation), &location.part))
    }

    fn buffer(&self, buffer: BufferHandle) -> Result<&::wgpu::Buffer, Error> {
        Ok(self.run.bound.buffer(self.run.reach(self.node, buffer.into(), |_| true)?.location.allocation))
    }

    fn recent_groups(&self) -> &RecentGroups {
        &self.run.bound.recent[self.node.id]
    }
}
