//! Starts a program's pipelines, and follows them until they are built.

use std::sync::Arc;

use crate::{FrameData, Graph, device::Compile, program::Program};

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
        let mut tasks =
            program.pipeline_tasks(&self.gpu.device, self.settings.pipeline_cache.as_ref(), self.executor.dry_run());
        if tasks.is_empty() {
            tasks = self.executor.pipeline_tasks(program, &self.settings).unwrap_or_default();
        }
        let started = tasks.into_iter().map(|task| self.shaders.tasks.start(task.id, move || task.run().ok()));
        Awaited { compiles: started.filter(|compile| !compile.is_done()).collect(), program: Some(program.clone()) }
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
