//! Records native steps, with their labels and timestamps.

use std::{ops::Range, sync::Arc};

use ash::vk;
use frameloom_plan::{RenderStep, StepKind, sync};

use super::{commands::Commands, replay::Replay, timestamps::Timestamps, translation::Pass};
use crate::{
    Error,
    error::Failure,
    exec::{RecordContext, sink::PassState},
    program::{Groups, Job, JobWork},
};

pub(super) struct Recording<'a> {
    pub run: &'a RecordContext<'a>,
    pub commands: Commands<'a>,
    pub replays: Vec<Arc<Replay>>,
    pub timestamps: Option<Timestamps<'a>>,
}

impl<'a> Recording<'a> {
    pub fn new(run: &'a RecordContext<'a>, commands: Commands<'a>) -> Self {
        Self { run, commands, replays: Vec::new(), timestamps: None }
    }

    /// Takes queries for these steps and their jobs, if the frame is timed on the GPU.
    pub fn begin_timestamps(&mut self, steps: Range<usize>) -> Result<(), Error> {
        let marks = || self.run.program.steps[steps].iter().map(|step| 1 + step.jobs.len()).sum();
        let reserved = self.run.timer.and_then(|timer| timer.reserve_native(marks()));
        self.timestamps = reserved.map(|reserved| Timestamps::new(&self.commands, reserved)).transpose()?;
        Ok(())
    }

    /// Records a step or a job with its label and its times, as far as those are on.
    #[inline]
    fn marked<E>(
        &mut self,
        mark: usize,
        label: Option<&str>,
        on_gpu: bool,
        record: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let label = label.filter(|_| self.run.settings.labels);
        if label.is_none() && self.run.timer.is_none() {
            return record(self);
        }
        label.inspect(|label| self.commands.begin_label(label));
        let _watch = self.run.timer.map(|timer| timer.start(mark, false));
        let start = self.timestamps.as_mut().filter(|_| on_gpu).and_then(|it| it.start(&self.commands));
        record(self)?;
        let end = start.and_then(|_| self.timestamps.as_mut()?.end(&self.commands));
        if let (Some(timer), Some(start), Some(end)) = (self.run.timer, start, end) {
            timer.timed_natively(mark, [start, end]);
        }
        label.inspect(|_| self.commands.end_label());
        Ok(())
    }

    /// A lone job has its step's label and timestamps.
    #[inline]
    fn job(
        &mut self,
        index: usize,
        position: usize,
        on_gpu: bool,
        record: impl FnOnce(&mut Commands<'a>, &Job) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        let (run, step) = (self.run, &self.run.program.steps[index]);
        let (job, several) = (&step.jobs[position], step.jobs.len() > 1);
        if !run.runs(job) {
            return Ok(());
        }
        let (mark, label) = (step.first_mark + 1 + position, several.then_some(&*job.label));
        self.marked(mark, label, several && on_gpu, |this| record(&mut this.commands, job))
            .map_err(|error| run.blame(job, error))
    }

    /// Barriers are recorded even where nothing runs, since later ones rest on them.
    pub fn step(&mut self, index: usize) -> Result<(), Failure> {
        let (program, wiring) = (self.run.program, self.commands.wiring);
        let (step, translated) = (&program.steps[index], &wiring.translation.steps[index]);
        if self.run.settings.poison {
            let born = program
                .plan
                .allocations
                .iter()
                .enumerate()
                .filter(|(_, it)| sync::is_owned(it) && it.steps.start == index);
            born.for_each(|(allocation, _)| self.commands.poison(&program.plan, allocation));
        }
        let is_chain =
            matches!(&program.plan.steps[index].kind, StepKind::Render(render) if render.subpasses.len() > 1);
        // A chain changes layouts on its way.
        if step.only_jobs && !is_chain && !step.jobs.iter().any(|job| self.run.runs(job)) {
            translated.barriers.iter().for_each(|barrier| self.commands.barrier(barrier));
            return Ok(());
        }
        self.marked(step.first_mark, Some(&step.label), true, |this| {
            match (&program.plan.steps[index].kind, &translated.pass) {
                (StepKind::Render(render), Some(pass)) => {
                    this.commands.barrier(&translated.barriers[0]);
                    this.render(index, render, pass)
                }
                (StepKind::Compute, _) if this.replay(index)? => Ok(()),
                _ => this.jobs_outside_passes(index),
            }
        })
    }

    fn render(&mut self, index: usize, render: &RenderStep, pass: &Pass) -> Result<(), Failure> {
        let (run, device, raw) = (self.run, self.commands.device, self.commands.raw);
        let framebuffer = self.commands.wiring.framebuffers[index].as_ref().map(|it| it.raw).unwrap_or_default();
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass.handle.raw)
            .framebuffer(framebuffer)
            .render_area(vk::Extent2D { width: render.size[0], height: render.size[1] }.into())
            .clear_values(&pass.clears);
        self.commands.default_state(render.size);
        // SAFETY: the barrier before it gave every image its first layout, and the wiring holds them.
        unsafe { device.cmd_begin_render_pass(raw, &begin, vk::SubpassContents::INLINE) };
        let (mut state, mut subpass) = (PassState::new(render.size), 0);
        let mut advance = |to: usize| {
            // SAFETY: the pass has this many subpasses.
            (std::mem::replace(&mut subpass, to)..to)
                .for_each(|_| unsafe { device.cmd_next_subpass(raw, vk::SubpassContents::INLINE) });
        };
        for (position, group) in run.program.plan.steps[index].groups.iter().enumerate() {
            if render.subpasses.len() > 1 {
                advance(group.subpass);
                // One of wgpu's pipelines stands for several here, by subpass and inputs.
                state.forget(true);
            }
            // With multiview, a timestamp inside a pass takes a query for each view.
            self.job(index, position, render.views.is_none(), |commands, job| {
                run.raster_job(job, commands, &mut state)
            })?;
            state.restore(&mut self.commands);
        }
        advance(render.subpasses.len() - 1);
        // SAFETY: the last subpass is open.
        unsafe { device.cmd_end_render_pass(raw) };
        Ok(())
    }

    /// The transfers, copies or dispatches of a step, each after its barrier.
    pub fn jobs_outside_passes(&mut self, index: usize) -> Result<(), Failure> {
        const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
        let (run, wiring) = (self.run, self.commands.wiring);
        let transfers = &run.program.steps[index].transfers;
        let (first, rest) = wiring.translation.steps[index].barriers.split_at(transfers.len());
        for (barrier, copies) in first.iter().zip(transfers) {
            self.commands.barrier(barrier);
            copies.iter().for_each(|copy| self.commands.copy(copy));
        }
        for (position, barrier) in rest.iter().enumerate() {
            self.commands.barrier(barrier);
            self.job(index, position, true, |commands, job| {
                match &job.work {
                    JobWork::Dispatch { linked, groups } => {
                        let groups = run.groups(job, *groups)?;
                        commands.bind_pipeline(COMPUTE, linked);
                        linked
                            .sets
                            .iter()
                            .for_each(|&(group, set)| commands.want_set(COMPUTE, group, wiring.sets[set]));
                        commands.bind_sets(COMPUTE);
                        let (device, raw) = (commands.device, commands.raw);
                        // SAFETY: a direct size has been checked, and an indirect one is the user's promise.
                        unsafe {
                            match groups {
                                Groups::Direct([x, y, z]) => device.cmd_dispatch(raw, x, y, z),
                                Groups::Indirect(buffer, offset) => {
                                    device.cmd_dispatch_indirect(raw, wiring.handles[buffer].1, offset)
                                }
                            }
                        }
                    }
                    JobWork::Copy(copies) => copies.iter().for_each(|copy| commands.copy(copy)),
                    _ => {}
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
