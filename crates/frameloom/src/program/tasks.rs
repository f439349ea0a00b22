//! The pipelines that a program lacks, as work for any thread.

use std::sync::Arc;

use frameloom_plan::NodeId;
use rustc_hash::FxHashSet;
use wgpu::WasmNotSendSync;

use super::Program;
use crate::{
    Error,
    device::{DryRun, Subject, about},
    error::Failure,
    slots::Id,
};

trait Build: Fn(&str) -> Result<(), Error> + WasmNotSendSync {}
impl<F: Fn(&str) -> Result<(), Error> + WasmNotSendSync> Build for F {}

/// Builds one pipeline. Tasks may run side by side.
pub(crate) struct PipelineTask {
    /// Equal for tasks that do the same, for as long as one of them exists.
    pub id: usize,
    pass: Id,
    label: frameloom_plan::Name,
    build: Box<dyn Build>,
}

impl PipelineTask {
    /// `build` is given the pipeline, and the name of the node that uses it.
    pub fn new<P: WasmNotSendSync + 'static>(
        program: &Program,
        (pipeline, node): &(Arc<P>, NodeId),
        build: impl Fn(&P, &str) -> Result<(), Error> + WasmNotSendSync + 'static,
    ) -> Self {
        let (id, pipeline, node) = (Arc::as_ptr(pipeline).addr(), pipeline.clone(), &program.nodes[*node]);
        let build = Box::new(move |label: &str| build(&pipeline, label));
        Self { id, pass: node.pass, label: node.name.clone(), build }
    }

    pub fn run(&self) -> Result<(), Failure> {
        about(Subject::Pass, self.pass, || (self.build)(&self.label))
            .map_err(|error| error.in_pass(&self.label).blame(self.pass))
    }
}

impl Program {
    /// What wgpu has yet to do for its pipelines. An executor's own come after these.
    pub fn pipeline_tasks(
        &self,
        device: &wgpu::Device,
        cache: Option<&wgpu::PipelineCache>,
        dry_run: Option<&DryRun>,
    ) -> Vec<PipelineTask> {
        let jobs = self.steps.iter().filter(|step| step.native.is_none()).flat_map(|step| &step.jobs);
        let run_by_wgpu: FxHashSet<_> =
            jobs.flat_map(|job| job.work.linked()).map(|linked| Arc::as_ptr(&linked.pipeline)).collect();
        let mut tasks = Vec::new();
        for used in self.pipelines.iter().filter(|(pipeline, _)| !pipeline.is_built()) {
            let (device, cache) = (device.clone(), cache.cloned());
            let Some(dry_run) = dry_run.filter(|_| !run_by_wgpu.contains(&Arc::as_ptr(&used.0))).cloned() else {
                tasks.push(PipelineTask::new(self, used, move |it, label| it.build(&device, cache.as_ref(), label)));
                continue;
            };
            if !used.0.is_checked() {
                let task = PipelineTask::new(self, used, move |it, label| it.check(&device, &dry_run, label));
                tasks.push(PipelineTask { id: task.id + 1, ..task });
            }
        }
        tasks
    }
}
