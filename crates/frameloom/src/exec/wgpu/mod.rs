//! The executor that records through wgpu, on every back end. Native executors leave to it what they cannot record.

mod poison;
mod sink;
mod steps;

use std::ops::Range;

pub(super) use self::{poison::GARBAGE, sink::record_copy};
use super::{CommandBuffers, Executor, ExecutorProgram, RecordContext};
use crate::{
    Error, Settings,
    device::{Gpu, Subject, about, catch},
    error::Failure,
    program::{NativeSupport, Program},
};

pub(crate) struct WgpuExecutor;

impl Executor for WgpuExecutor {
    fn capabilities(&self) -> Option<&dyn NativeSupport> {
        None
    }

    fn bind(&self, _: &Gpu, _: &Program, _: &Settings) -> Result<Box<dyn ExecutorProgram>, Failure> {
        Ok(Box::new(Self))
    }
}

impl ExecutorProgram for WgpuExecutor {
    fn record(
        &self,
        context: &RecordContext,
        steps: Range<usize>,
        last: bool,
        buffers: &mut CommandBuffers,
    ) -> Result<(), Failure> {
        context.record_with_wgpu(steps, last, buffers, |_| Ok(()))
    }
}

/// An encoder that is created with its first command, because even an empty command buffer costs microseconds.
pub(super) struct LazyEncoder<'a> {
    device: &'a wgpu::Device,
    encoder: Option<wgpu::CommandEncoder>,
}

impl LazyEncoder<'_> {
    pub fn get(&mut self) -> &mut wgpu::CommandEncoder {
        self.encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()))
    }
}

/// An encoder of the graph's own, or a host's.
trait Encoder {
    fn get(&mut self) -> &mut wgpu::CommandEncoder;
}

impl Encoder for LazyEncoder<'_> {
    fn get(&mut self) -> &mut wgpu::CommandEncoder {
        LazyEncoder::get(self)
    }
}

impl Encoder for wgpu::CommandEncoder {
    fn get(&mut self) -> &mut wgpu::CommandEncoder {
        self
    }
}

impl RecordContext<'_> {
    /// Records some steps, and then whatever `epilogue` adds, into at most one command buffer. `last` is whether the
    /// frame ends with it.
    pub(super) fn record_with_wgpu<T>(
        &self,
        steps: Range<usize>,
        last: bool,
        buffers: &mut CommandBuffers,
        epilogue: impl FnOnce(&mut LazyEncoder) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let recorded = catch(&self.gpu.device, || {
            let mut encoder = LazyEncoder { device: &self.gpu.device, encoder: None };
            self.wgpu_steps(steps.clone(), &mut encoder)?;
            let value = epilogue(&mut encoder)?;
            if let Some(timer) = self.timer.filter(|timer| last && timer.needs_resolve()) {
                timer.resolve(encoder.get());
            }
            buffers.wgpu.extend(encoder.encoder.map(wgpu::CommandEncoder::finish));
            Ok(value)
        });
        recorded.unwrap_or_else(|error| Err(self.find_culprit(steps, error)))
    }

    /// Records the whole frame into an encoder that someone else finishes.
    pub fn record_into(&self, encoder: &mut wgpu::CommandEncoder) -> Result<(), Failure> {
        self.wgpu_steps(0..self.program.steps.len(), encoder)?;
        self.timer.into_iter().for_each(|timer| timer.resolve(encoder));
        Ok(())
    }

    fn wgpu_steps(&self, steps: Range<usize>, encoder: &mut impl Encoder) -> Result<(), Failure> {
        if self.settings.poison && steps.start == 0 {
            self.poison_transients(encoder.get());
        }
        for (index, step) in steps.clone().zip(&self.program.steps[steps]) {
            if self.step_runs(index, step) {
                self.wgpu_step(encoder.get(), step)?;
            }
        }
        Ok(())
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
        let jobs = steps.flat_map(|index| self.program.steps[index].jobs.iter().map(move |job| (index, job)));
        jobs.filter(|(_, job)| self.job_runs(job)).map(|(index, job)| {
            let alone = RecordContext { only: Some(job.node), timer: None, ..*self };
            let record = || WgpuExecutor.record(&alone, index..index + 1, false, &mut CommandBuffers::default());
            about(Subject::Pass, job.key.pass, record).map_err(|failure| job.blame(failure.error))
        })
    }
}
