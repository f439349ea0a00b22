//! The executor that records through wgpu, on every back end.

mod poison;
mod sink;

use std::ops::Range;

use frameloom_plan::{Load, Ops, RenderStep, StepKind};
use smallvec::SmallVec;

pub(super) use self::poison::GARBAGE;
use self::sink::Sink;
use super::{Bound, RecordContext, sink::PassState};
use crate::{
    Error,
    device::{PassFormats, Subject, about, catch, copy_info, copy_to_buffer, wgpu_color},
    error::Failure,
    pass::Recording,
    program::{Copy, Groups, Job, JobWork, Step, multiview_mask},
};

/// Records one job with its debug group and timings. wgpu's passes and encoder have these methods but no common trait.
macro_rules! instrumented {
    ($run:ident, $on:expr, $step:ident, $position:ident, $job:ident, $queries:expr, $record:expr) => {{
        let grouped = $run.settings.labels && $queries.1;
        if grouped {
            $on.push_debug_group(&$job.label);
        }
        let watch = $run.timer.map(|timer| timer.start($step.first_mark + 1 + $position, $queries.0));
        if let Some((set, first)) = watch.as_ref().and_then(|watch| watch.queries) {
            $on.write_timestamp(set, first);
        }
        let recorded: Result<(), Error> = $record;
        if let Some((set, first)) = watch.as_ref().and_then(|watch| watch.queries) {
            $on.write_timestamp(set, first + 1);
        }
        if grouped {
            $on.pop_debug_group();
        }
        recorded.map_err(|error| $run.blame($job, error))?;
    }};
}

pub(crate) struct WgpuExecutor;

impl super::Executor for WgpuExecutor {
    fn capabilities(&self) -> Option<&dyn crate::program::NativeSupport> {
        None
    }

    fn bind(
        &self,
        _: &crate::device::Gpu,
        _: &crate::program::Program,
        _: &crate::Settings,
    ) -> Result<Box<dyn super::ExecutorProgram>, Failure> {
        Ok(Box::new(Self))
    }
}

impl super::ExecutorProgram for WgpuExecutor {
    fn record(
        &self,
        context: &RecordContext,
        steps: Range<usize>,
        last: bool,
        buffers: &mut super::CommandBuffers,
    ) -> Result<(), Failure> {
        if !steps.is_empty() || (last && context.timer.is_some_and(super::Timer::needs_resolve)) {
            buffers.push(context.record_wgpu(steps, last)?);
        }
        Ok(())
    }
}

impl RecordContext<'_> {
    /// Records some steps into one command buffer. `last` is whether the frame ends with them.
    pub(super) fn record_wgpu(&self, steps: Range<usize>, last: bool) -> Result<wgpu::CommandBuffer, Failure> {
        self.record_wgpu_then(steps, last, |_| {})
    }

    pub(super) fn record_wgpu_then(
        &self,
        steps: Range<usize>,
        last: bool,
        epilogue: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<wgpu::CommandBuffer, Failure> {
        let recorded = catch(&self.gpu.device, || {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            if self.settings.poison && steps.start == 0 && !steps.is_empty() {
                self.poison_transients(&mut encoder);
            }
            for step in steps.clone() {
                self.step(&mut encoder, step)?;
            }
            if let Some(timer) = self.timer.filter(|_| last) {
                timer.resolve(&mut encoder);
            }
            epilogue(&mut encoder);
            Ok(encoder.finish())
        });
        recorded.unwrap_or_else(|error| Err(self.find_culprit(steps, error)))
    }

    /// wgpu reports a bad command only when its encoder is finished, so each job is recorded again by itself.
    #[cold]
    fn find_culprit(&self, steps: Range<usize>, error: Error) -> Failure {
        if self.only.is_none()
            && matches!(error, Error::Gpu { .. })
            && let Some(culprit) = self.record_jobs_alone(steps).find_map(Result::err)
        {
            return culprit;
        }
        error.into()
    }

    /// Records each job by itself, in an error scope of its pass, and submits none.
    pub fn record_jobs_alone(&self, steps: Range<usize>) -> impl Iterator<Item = Result<(), Failure>> {
        let jobs = steps.flat_map(|index| self.running(&self.program.steps[index]).map(move |(_, job)| (index, job)));
        jobs.map(|(index, job)| {
            let alone = RecordContext { only: Some(job.node), timer: None, ..*self };
            about(Subject::Pass, self.program.nodes[job.node].pass, || alone.record_wgpu(index..index + 1, false))
                .map(drop)
                .map_err(|failure| self.blame(job, failure.error))
        })
    }

    fn running<'s>(&self, step: &'s Step) -> impl Iterator<Item = (usize, &'s Job)> {
        step.jobs.iter().enumerate().filter(|(_, job)| self.runs(job))
    }

    fn step(&self, encoder: &mut wgpu::CommandEncoder, index: usize) -> Result<(), Failure> {
        let step = &self.program.steps[index];
        if self.state.is_step_skipped(index) || (step.only_jobs && self.running(step).next().is_none()) {
            return Ok(());
        }
        match &self.program.plan.steps[index].kind {
            StepKind::Render(render) => {
                self.render_step(encoder, step, render)?;
                if self.settings.poison {
                    self.poison_discarded(encoder, step, render);
                }
                Ok(())
            }
            StepKind::Compute => self.compute_step(encoder, step),
            StepKind::Copy(_) | StepKind::Raw => self.encoder_step(encoder, step),
        }
    }

    fn label<'s>(&self, step: &'s Step) -> Option<&'s str> {
        self.settings.labels.then_some(&step.label)
    }

    /// Whether the jobs inside a pass get timestamps, and whether they get debug groups. A lone job has its pass's.
    fn job_marks(&self, step: &Step) -> (bool, bool) {
        let several = step.jobs.len() > 1;
        (several && self.gpu.features.contains(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES), several)
    }

    /// Whether raw code that forgets to set a pipeline or a binding would silently get that of the job before it.
    fn could_inherit(&self, previous: Option<&Job>, job: &Job) -> bool {
        let is_raw = |job: &Job| matches!(job.work, JobWork::Raw);
        let sets_its_own = || self.program.nodes[job.node].node.flags.default_state;
        is_raw(job) && previous.is_some_and(|previous| !(is_raw(previous) && sets_its_own()))
    }

    fn operations<V>(&self, ops: Ops, value: impl Fn(frameloom_plan::ClearValue) -> V) -> wgpu::Operations<V> {
        let load = match ops.load {
            Load::Clear(clear) => wgpu::LoadOp::Clear(value(clear)),
            Load::Load => wgpu::LoadOp::Load,
            Load::DontCare if self.settings.poison => wgpu::LoadOp::Clear(value(GARBAGE)),
            #[allow(unsafe_code)]
            // SAFETY: the planner chooses `DontCare` only where a node is proven to write every pixel without blending.
            Load::DontCare => wgpu::LoadOp::DontCare(unsafe { wgpu::LoadOpDontCare::enabled() }),
        };
        wgpu::Operations { load, store: if ops.store { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard } }
    }

    fn render_step(&self, encoder: &mut wgpu::CommandEncoder, step: &Step, render: &RenderStep) -> Result<(), Failure> {
        let subpass = &render.subpasses[0];
        let colors = subpass.colors.iter().map(|&attachment| {
            let (view, resolve) = step.attachments[attachment?];
            Some(wgpu::RenderPassColorAttachment {
                view: self.bound.view(view),
                depth_slice: None,
                resolve_target: resolve.map(|view| self.bound.view(view)),
                ops: self.operations(render.attachments[attachment?].ops?, wgpu_color),
            })
        });
        let depth_stencil_attachment = subpass.depth_stencil.map(|attachment| wgpu::RenderPassDepthStencilAttachment {
            view: self.bound.view(step.attachments[attachment].0),
            depth_ops: render.attachments[attachment].ops.map(|ops| self.operations(ops, |clear| clear.depth)),
            stencil_ops: render.attachments[attachment]
                .stencil_ops
                .map(|ops| self.operations(ops, |clear| clear.stencil)),
        });
        let watch = self.timer.map(|timer| timer.start(step.first_mark, true));
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: self.label(step),
            color_attachments: &colors.collect::<SmallVec<[_; 8]>>(),
            depth_stencil_attachment,
            timestamp_writes: watch.as_ref().and_then(|watch| watch.queries).map(|(query_set, first)| {
                wgpu::RenderPassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                }
            }),
            occlusion_query_set: None,
            multiview_mask: render.views.and_then(multiview_mask),
        });
        let mut sink = Sink { pass: pass.forget_lifetime(), bound: self.bound };
        let mut state = PassState::new(render.size);
        // With multiview, a timestamp inside a pass takes a query for each view.
        let (timed, grouped) = self.job_marks(step);
        let marks = (timed && render.views.is_none(), grouped);
        let mut previous = None;
        for (position, job) in self.running(step) {
            state.restore(&mut sink);
            if self.could_inherit(previous.replace(job), job) {
                let format = |attachment: usize| render.attachments[attachment].format;
                let colors = subpass.colors.iter().map(|color| color.map(format)).collect();
                let (depth_stencil, samples) = (subpass.depth_stencil.map(format), subpass.samples);
                let blank =
                    self.gpu.blank_bundle(PassFormats { colors, depth_stencil, samples, views: render.views })?;
                sink.pass.execute_bundles([&*blank]);
            }
            instrumented!(
                self,
                sink.pass,
                step,
                position,
                job,
                marks,
                match job.work {
                    JobWork::Raw => {
                        state.forget(self.program.nodes[job.node].node.flags.default_state);
                        self.execute(job, Recording::Render(&mut sink.pass))
                    }
                    _ => self.raster_job(job, &mut sink, &mut state),
                }
            );
        }
        // GL resolves with a blit, which the last scissor would clip.
        if step.attachments.iter().any(|(_, resolve)| resolve.is_some()) {
            state.restore(&mut sink);
        }
        Ok(())
    }

    fn compute_step(&self, encoder: &mut wgpu::CommandEncoder, step: &Step) -> Result<(), Failure> {
        let watch = self.timer.map(|timer| timer.start(step.first_mark, true));
        let pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: self.label(step),
            timestamp_writes: watch.as_ref().and_then(|watch| watch.queries).map(|(query_set, first)| {
                wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: Some(first + 1),
                }
            }),
        });
        let (mut pass, marks) = (pass.forget_lifetime(), self.job_marks(step));
        let mut previous = None;
        for (position, job) in self.running(step) {
            if self.could_inherit(previous.replace(job), job) {
                self.gpu.blank_compute_pass(&mut pass)?;
            }
            instrumented!(
                self,
                pass,
                step,
                position,
                job,
                marks,
                match &job.work {
                    JobWork::Dispatch { linked, groups } => self.groups(job, *groups).map(|groups| {
                        // wgpu drops a pipeline or a bind group that is set already.
                        pass.set_pipeline(linked.pipeline.compute());
                        linked
                            .sets
                            .iter()
                            .for_each(|&(group, set)| pass.set_bind_group(group, self.bound.group(set), &[]));
                        match groups {
                            // Chromium would warn in its console.
                            Groups::Direct(counts) if counts.contains(&0) => {}
                            Groups::Direct([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                            Groups::Indirect(buffer, offset) => {
                                pass.dispatch_workgroups_indirect(self.bound.buffer(buffer), offset)
                            }
                        }
                    }),
                    _ => self.execute(job, Recording::Compute(&mut pass)),
                }
            );
        }
        Ok(())
    }

    fn encoder_step(&self, encoder: &mut wgpu::CommandEncoder, step: &Step) -> Result<(), Failure> {
        let timed = self.gpu.features.contains(wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
        let watch = self.timer.map(|timer| timer.start(step.first_mark, timed));
        let queries = watch.as_ref().and_then(|watch| watch.queries);
        queries.inspect(|&(set, first)| encoder.write_timestamp(set, first));
        step.transfers.iter().flatten().for_each(|copy| self.bound.copy(encoder, copy));
        for (position, job) in self.running(step) {
            instrumented!(
                self,
                encoder,
                step,
                position,
                job,
                (timed && step.jobs.len() > 1, true),
                match &job.work {
                    JobWork::Copy(copies) => {
                        copies.iter().for_each(|copy| self.bound.copy(encoder, copy));
                        Ok(())
                    }
                    _ => self.execute(job, Recording::Encoder(encoder)),
                }
            );
        }
        queries.inspect(|&(set, first)| encoder.write_timestamp(set, first + 1));
        Ok(())
    }
}

impl Bound {
    pub(super) fn copy(&self, encoder: &mut wgpu::CommandEncoder, copy: &Copy) {
        let buffer = |allocation: &usize| self.buffer(*allocation);
        let rows = |allocation, layout: &_| wgpu::TexelCopyBufferInfo { buffer: buffer(allocation), layout: *layout };
        let texels = |at: &frameloom_plan::Location| copy_info(self.texture(at.allocation), &at.part);
        match copy {
            Copy::ClearBuffer(target) => encoder.clear_buffer(buffer(target), 0, None),
            Copy::Buffer { from, to, bytes } => encoder.copy_buffer_to_buffer(buffer(from), 0, buffer(to), 0, *bytes),
            Copy::Texture { from, to, size } => encoder.copy_texture_to_texture(texels(from), texels(to), *size),
            Copy::ToBuffer { from, to, layout, size } => copy_to_buffer(encoder, texels(from), rows(to, layout), *size),
            Copy::ToTexture { from, to, layout, size } => {
                encoder.copy_buffer_to_texture(rows(from, layout), texels(to), *size)
            }
        }
    }
}
