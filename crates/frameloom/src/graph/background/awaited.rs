//! Starts a program's pipelines, and follows them until they are built.

use std::sync::Arc;

use crate::{
    FrameData, Graph,
    device::Compile,
    program::{PipelineTask, Program},
};

/// Compiles that something waits for. They are not given up while it holds them.
#[derive(Default)]
pub(in crate::graph) struct Awaited {
    pub compiles: Vec<Arc<Compile>>,
    /// The program whose pipelines they are, which may need more after these.
    pub program: Option<Arc<Program>>,
}

impl Awaited {
    pub fn shaders(compiles: Vec<Arc<Compile>>) -> Self {
        Self { compiles, program: None }
    }

    pub fn count(&self) -> usize {
        self.compiles.len()
    }
}

impl<D: FrameData> Graph<D> {
    /// Runs `work`, and gives the compiles that it has left to tasks. If there are any, its result means nothing.
    pub(super) fn deferring<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Awaited) {
        self.shaders.tasks.deferring = true;
        let result = work(self);
        (result, Awaited::shaders(self.shaders.tasks.take_awaited()))
    }

    /// Starts what a program lacks. What fails counts as done: binding the program builds it again, and has the error.
    pub(super) fn start_pipelines(&mut self, program: &Arc<Program>) -> Awaited {
        let Self { gpu, settings, executor, shaders, .. } = self;
        let wgpu_tasks = || program.pipeline_tasks(&gpu.device, settings.pipeline_cache.as_ref(), executor.dry_run());
        let mut start = |tasks: Vec<PipelineTask>| -> Vec<_> {
            let started = tasks.into_iter().map(|task| shaders.tasks.start(task.id, move || task.run().ok()));
            started.filter(|compile| !compile.is_done()).collect()
        };
        let mut compiles = start(wgpu_tasks());
        // A quick thread may have done them already.
        if compiles.is_empty() && wgpu_tasks().is_empty() {
            compiles = start(executor.pipeline_tasks(program, settings).unwrap_or_default());
        }
        Awaited { compiles, program: Some(program.clone()) }
    }

    pub(super) fn is_ready(&mut self, awaited: &mut Awaited) -> bool {
        if !awaited.compiles.iter().all(|compile| compile.is_done()) {
            return false;
        }
        *awaited = awaited.program.take().map(|program| self.start_pipelines(&program)).unwrap_or_default();
        awaited.compiles.is_empty()
    }

    pub(super) fn finish(&mut self, awaited: &mut Awaited) {
        profiling::scope!("frameloom::wait_for_compiles");
        while !self.is_ready(awaited) {
            // From the back, since the host's threads work from the front.
            awaited.compiles.iter().rev().for_each(|compile| compile.run());
            awaited.compiles.iter().for_each(|compile| compile.finish());
        }
    }
}
