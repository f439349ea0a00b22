//! What the graph asks of an executor: its capabilities, to bind a program, and to record it.

use std::{any::Any, ops::Range};

use wgpu::WasmNotSendSync;

use super::{Bound, CommandBuffers, RecordContext};
use crate::{
    Resources, Settings,
    device::{DryRun, Garbage, Gpu, Object},
    error::Failure,
    program::{NativeSupport, PipelineTask, Program},
    slots::Id,
};

/// A way to turn programs into command buffers. A graph has one at a time.
pub(crate) trait Executor: Any + WasmNotSendSync {
    /// What it can do beyond wgpu. The planner marks steps as native only if this gives something.
    fn capabilities(&self) -> Option<&dyn NativeSupport>;

    /// How wgpu can validate the pipelines of native steps without compiling them.
    fn dry_run(&self) -> Option<&DryRun> {
        None
    }

    /// Its own pipelines that a program lacks. Ask only once [wgpu's tasks](Program::pipeline_tasks) have succeeded, and
    /// bind the program only once these have.
    fn pipeline_tasks(&self, _program: &Program, _settings: &Settings) -> Result<Vec<PipelineTask>, Failure> {
        Ok(Vec::new())
    }

    /// Makes what a program needs on this executor, short of what depends on the frame's imports.
    fn bind(&self, gpu: &Gpu, program: &Program, settings: &Settings) -> Result<Box<dyn ExecutorProgram>, Failure>;

    /// Looks at the frame's imports and targets, and says whether they have changed its capabilities.
    fn check_imports(&mut self, _resources: &Resources) -> bool {
        false
    }

    /// Whether a recording has failed on a node that it leaves to wgpu from now on, so that the frame needs a new plan.
    fn take_new_refusals(&self) -> bool {
        false
    }

    /// The bytes of memory that it has allocated past wgpu.
    fn allocated_bytes(&self) -> u64 {
        0
    }

    /// Bounds what it caches for programs that may never return.
    fn trim(&self, _garbage: &mut Garbage) {}
}

impl dyn Executor {
    /// The imports and targets that it leaves to wgpu in this frame, each with the cause.
    pub fn wgpu_only(&self) -> &[(Id, &'static str)] {
        self.capabilities().map_or(&[], NativeSupport::wgpu_only)
    }
}

/// How the memory that programs share past wgpu suits one of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    Good,
    /// Larger memory has taken its place, so holding it is a waste.
    Outgrown,
    /// It is much larger than the program needs.
    Oversized,
}

/// An executor's own half of a [`Bound`] program.
pub(crate) trait ExecutorProgram: WasmNotSendSync {
    /// Records some steps. `last` is whether the frame ends with them. Threads may record disjoint ranges at once.
    fn record(
        &self,
        context: &RecordContext,
        steps: Range<usize>,
        last: bool,
        buffers: &mut CommandBuffers,
    ) -> Result<(), Failure>;

    /// The texture of an allocation, if the executor has created it. The rest come from the pool.
    fn own_object(&self, _allocation: frameloom_plan::AllocationId) -> Option<Object> {
        None
    }

    fn memory_fit(&self) -> Fit {
        Fit::Good
    }

    /// Takes up the textures and buffers that `bound` has for this frame.
    fn refresh(&mut self, _gpu: &Gpu, _program: &Program, _bound: &Bound) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether its commands carry this frame's changed uniforms, so that they need no queue write.
    fn uploads_uniforms(&self, _program: &Program, _resources: &Resources) -> bool {
        false
    }
}
