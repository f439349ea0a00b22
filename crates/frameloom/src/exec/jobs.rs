//! Records the jobs of a step into an executor's sink, with their skips, labels and times.

use super::{
    RecordContext,
    draw::CheckedDraws,
    dynamic::Binder,
    sink::{BindPoint, BindSink, ComputeSink, CopySink, JobSink, PassState, RenderSink},
};
use crate::{
    Error, Recorder,
    error::Failure,
    pass::Recording,
    program::{Job, JobWork, Linked, Occlusion, ProgramStep, RenderPass, TimingId, Workgroups},
};

impl RecordContext<'_> {
    /// Records a step outside wgpu's passes, which take their label and timestamps as they begin.
    #[inline]
    pub(super) fn labelled_step<S: JobSink>(
        &self,
        step: &ProgramStep,
        sink: &mut S,
        record: impl FnOnce(&mut S) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.instrumented(sink, step.timing, Some(&step.label), true, record)
    }

    /// Records the jobs of one subpass. The state that the last of them has changed is left for the caller to restore.
    #[inline]
    pub(super) fn record_draws(
        &self,
        step: &ProgramStep,
        pass: &RenderPass,
        subpass: usize,
        sink: &mut (impl RenderSink + JobSink),
    ) -> Result<PassState, Failure> {
        let mut state = PassState::new(pass.size);
        let (_, jobs) = &pass.subpasses[subpass];
        let mut previous = None;
        for job in step.jobs[jobs.clone()].iter().filter(|job| self.job_runs(job)) {
            state.restore(sink);
            if could_inherit(previous.replace(job), job) {
                sink.unbind_all(self.gpu, pass)?;
            }
            if pass.subpasses.len() > 1 {
                // In a chain, one of wgpu's pipelines stands for several native ones that differ in their inputs.
                state.forget(true);
            }
            // With multiview, a timestamp inside a pass would take a query for each view.
            self.job(step, job, sink, pass.views.is_none(), |sink| self.draw_job(job, pass, sink, &mut state))?;
        }
        Ok(state)
    }

    pub(super) fn record_dispatches(
        &self,
        step: &ProgramStep,
        sink: &mut (impl ComputeSink + JobSink),
    ) -> Result<(), Failure> {
        let mut previous = None;
        for (position, job) in step.jobs.iter().enumerate() {
            sink.barrier(position);
            if self.job_runs(job) {
                if could_inherit(previous.replace(job), job) {
                    sink.unbind_compute(self.gpu)?;
                }
                self.job(step, job, sink, true, |sink| self.dispatch_job(job, sink))?;
            }
        }
        Ok(())
    }

    /// Records the planner's transfers, and then the step's copy nodes or its raw node.
    pub(super) fn record_copies(
        &self,
        step: &ProgramStep,
        sink: &mut (impl CopySink + JobSink),
    ) -> Result<(), Failure> {
        let transfers = step.transfers();
        for (position, copies) in transfers.iter().enumerate() {
            sink.barrier(position);
            copies.iter().for_each(|copy| sink.copy(copy));
        }
        for (position, job) in (transfers.len()..).zip(&step.jobs) {
            sink.barrier(position);
            if self.job_runs(job) {
                self.job(step, job, sink, true, |sink| self.copy_job(job, sink))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn draw_job(
        &self,
        job: &Job,
        pass: &RenderPass,
        sink: &mut (impl RenderSink + JobSink),
        state: &mut PassState,
    ) -> Result<(), Error> {
        match &job.work {
            JobWork::Pixel { linked, scissor, vertices, constants } => {
                state.bind(sink, linked);
                self.bind_dynamic(job, linked, sink, BindPoint::Render)?;
                if let Some(range) = constants {
                    state.pixel_constants(
                        sink,
                        bytemuck::pod_read_unaligned(self.resources.uniforms.read(range.clone())),
                    );
                }
                if let Some(rect) = scissor {
                    state.scissor(sink, *rect);
                }
                sink.draw(0..*vertices, 0..1);
                Ok(())
            }
            JobWork::Draw(pipelines) => {
                let queries = pass.occlusion.as_ref().filter(|it| it.node == job.node).map_or(0, |it| it.count);
                let mut draws = CheckedDraws::new(sink, state, self, job, pipelines, queries);
                draws.begin();
                let executed = self.execute(job, Recording::Draw(&mut Recorder { commands: &mut draws }));
                // Even after a failure, since a pass must not end with a query open.
                let finished = draws.finish();
                executed.and(finished)
            }
            work => {
                state.forget(matches!(work, JobWork::Raw { default_state: true }));
                self.raw_job(job, sink)
            }
        }
    }

    #[inline]
    fn dispatch_job(&self, job: &Job, sink: &mut (impl ComputeSink + JobSink)) -> Result<(), Error> {
        let JobWork::Dispatch { linked, workgroups } = &job.work else { return self.raw_job(job, sink) };
        let workgroups = self.workgroups(job, *workgroups)?;
        sink.compute_pipeline(linked);
        for &(group, set) in &linked.sets {
            sink.compute_set(group, set);
        }
        self.bind_dynamic(job, linked, sink, BindPoint::Compute)?;
        match workgroups {
            // Chromium would warn in its console.
            Workgroups::Direct(counts) if counts.contains(&0) => {}
            Workgroups::Direct(counts) => sink.dispatch(counts),
            Workgroups::Indirect(buffer, offset) => sink.dispatch_indirect(buffer, offset),
        }
        Ok(())
    }

    /// For a job without code, whose one pipeline is set.
    #[inline]
    fn bind_dynamic(
        &self,
        job: &Job,
        linked: &Linked,
        sink: &mut impl BindSink,
        point: BindPoint,
    ) -> Result<(), Error> {
        match &linked.dynamic {
            Some(dynamic) => Binder::new(self, job).flush(dynamic, sink, point),
            None => Ok(()),
        }
    }

    fn copy_job(&self, job: &Job, sink: &mut (impl CopySink + JobSink)) -> Result<(), Error> {
        let JobWork::Copy(copies) = &job.work else { return self.raw_job(job, sink) };
        copies.iter().for_each(|copy| sink.copy(copy));
        Ok(())
    }

    #[inline]
    fn raw_job(&self, job: &Job, sink: &mut impl JobSink) -> Result<(), Error> {
        match (&job.work, sink.for_raw_node()) {
            (JobWork::Raw { .. }, Some(recording)) => self.execute(job, recording),
            _ => Err(Error::internal(format!("{:?} is in a step that cannot record it", job.label))),
        }
    }

    /// A pass's occlusion queries, if their node runs in this frame.
    #[inline]
    pub(super) fn occlusion<'p>(&self, step: &ProgramStep, pass: &'p RenderPass) -> Option<&'p Occlusion> {
        pass.occlusion.as_ref().filter(|it| step.jobs.iter().any(|job| job.node == it.node && self.job_runs(job)))
    }

    /// A dispatch's size in this frame.
    #[inline]
    pub(super) fn workgroups(&self, job: &Job, declared: Workgroups) -> Result<Workgroups, Error> {
        let workgroups = self.state.groups(job.key).map_or(declared, Workgroups::Direct);
        let most = self.gpu.limits.max_compute_workgroups_per_dimension;
        match workgroups {
            Workgroups::Direct(counts) if counts.iter().any(|&count| count > most) => {
                let problem = format!("it runs {counts:?} workgroups, past the device's {most} an axis");
                Err(Error::misuse(&job.label, format!("{problem}: use larger workgroups or a second axis")))
            }
            _ => Ok(workgroups),
        }
    }

    /// A job that is alone in its step has the step's label and timestamps, and none of its own.
    #[inline]
    fn job<S: JobSink>(
        &self,
        step: &ProgramStep,
        job: &Job,
        sink: &mut S,
        on_gpu: bool,
        record: impl FnOnce(&mut S) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        profiling::scope!("frameloom::node", &*job.label);
        let several = step.jobs.len() > 1;
        let label = several.then_some(&*job.label);
        self.instrumented(sink, job.timing, label, several && on_gpu, record).map_err(|error| job.blame(error))
    }

    /// Puts a debug label, a CPU clock and with `on_gpu` two timestamps around some commands, as far as those are on.
    #[inline]
    fn instrumented<S: JobSink, E>(
        &self,
        sink: &mut S,
        timing: TimingId,
        label: Option<&str>,
        on_gpu: bool,
        record: impl FnOnce(&mut S) -> Result<(), E>,
    ) -> Result<(), E> {
        let label = label.filter(|_| self.settings.labels);
        if let Some(label) = label {
            sink.push_label(label);
        }
        let _clock = self.timer.map(|timer| timer.start_clock(timing));
        let start = self.timer.filter(|_| on_gpu).and_then(|timer| Some((timer, sink.start_timestamp(timer)?)));
        let recorded = record(sink);
        if let Some((timer, start)) = start
            && let Some(end) = sink.end_timestamp(timer, start)
        {
            timer.set_queries(timing, [start, end]);
        }
        if label.is_some() {
            sink.pop_label();
        }
        recorded
    }
}

/// Whether raw code that forgets to set a pipeline or a binding would silently get that of the job before it.
#[inline]
fn could_inherit(previous: Option<&Job>, job: &Job) -> bool {
    let (JobWork::Raw { default_state }, Some(previous)) = (&job.work, previous) else { return false };
    !(*default_state && matches!(previous.work, JobWork::Raw { .. }))
}
