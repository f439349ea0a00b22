//! Records native steps.

use std::sync::PoisonError;

use ash::vk;

use super::{commands::Commands, replay::Replay, tape::StepTape, translation::TranslatedPass};
use crate::{
    error::Failure,
    program::{ProgramStep, RenderPass, StepWork},
};

/// Where the commands of a step's jobs come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Jobs,
    /// The jobs have already run in this frame.
    Tape(&'a StepTape),
    Replay(&'a Replay),
}

impl Commands<'_> {
    /// Records a step, or has it replayed.
    #[inline]
    pub fn step(&mut self, index: usize) -> Result<(), Failure> {
        let (context, handles) = (self.context, self.handles);
        let is_worth_trying = handles.translation.steps[index].tries_replay && self.may_replay();
        if !is_worth_trying || !context.step_runs(index, &context.program.steps[index]) {
            return self.step_from(index, Source::Jobs);
        }
        let mut slot = handles.step_slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        let source = self.source(index, &mut slot)?;
        self.step_from(index, source)
    }

    /// Takes up what the commands of a step's jobs refer to.
    #[inline]
    pub fn enter_step(&mut self, index: usize) {
        let translated = &self.handles.translation.steps[index];
        self.step_barriers = &translated.barriers;
        self.queries = translated.pass.as_ref().and_then(|pass| Some(pass.queries.as_ref()?.raw)).unwrap_or_default();
    }

    pub fn step_from(&mut self, index: usize, source: Source) -> Result<(), Failure> {
        let context = self.context;
        let (step, translated) = (&context.program.steps[index], &self.handles.translation.steps[index]);
        if context.settings.poison {
            self.poison_new_tenants(index);
        }
        if !context.step_runs(index, step) {
            // Later barriers count on these, and on the layouts that the pass would have left.
            let stand_in = translated.pass.as_ref().map(|pass| &pass.when_skipped);
            translated.barriers.iter().chain(stand_in).for_each(|barrier| self.pipeline_barrier(barrier));
            return Ok(());
        }
        self.enter_step(index);
        context.labelled_step(step, self, |this| match (&step.work, &translated.pass) {
            (StepWork::Render(render), Some(pass)) => this.render_pass(index, step, render, pass, source),
            (StepWork::Compute, _) => this.dispatches(index, step, source),
            _ => context.record_copies(step, this),
        })
    }

    fn dispatches(&mut self, index: usize, step: &ProgramStep, source: Source) -> Result<(), Failure> {
        match source {
            Source::Jobs => self.context.record_dispatches(step, self)?,
            Source::Tape(tape) => self.record_from(&mut tape.reader()),
            Source::Replay(replay) => {
                self.pipeline_barrier(&self.handles.translation.steps[index].before_replay);
                self.execute(replay.buffers[0]);
            }
        }
        Ok(())
    }

    fn execute(&mut self, secondary: vk::CommandBuffer) {
        // SAFETY: it was recorded for this place from this frame's commands, allows simultaneous use, and is held.
        unsafe { self.device.cmd_execute_commands(self.raw, &[secondary]) };
        self.forget_state();
    }

    fn render_pass(
        &mut self,
        index: usize,
        step: &ProgramStep,
        render: &RenderPass,
        pass: &TranslatedPass,
        source: Source,
    ) -> Result<(), Failure> {
        let (context, device, raw) = (self.context, self.device, self.raw);
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass.handle.raw)
            .framebuffer(self.handles.framebuffer(index))
            .render_area(vk::Extent2D { width: render.size[0], height: render.size[1] }.into())
            .clear_values(&pass.clears);
        self.pipeline_barrier(&self.step_barriers[0]);
        let occlusion = context.occlusion(step, render);
        if let Some(occlusion) = occlusion {
            // SAFETY: no pass is open, and commands on one query run in the order of their submission.
            unsafe { device.cmd_reset_query_pool(raw, self.queries, 0, occlusion.count) };
        }
        let (mut contents, mut reader) = (vk::SubpassContents::INLINE, None);
        match source {
            Source::Jobs => {}
            Source::Tape(tape) => reader = Some(tape.reader()),
            Source::Replay(_) => contents = vk::SubpassContents::SECONDARY_COMMAND_BUFFERS,
        }
        // SAFETY: the barrier gave every image its first layout, and the frame holds them.
        unsafe { device.cmd_begin_render_pass(raw, &begin, contents) };
        // A multiview subpass starts with all state undefined.
        if render.views.is_some() {
            self.forget_state();
        }
        if matches!(source, Source::Jobs) {
            self.default_state(render.size);
        }
        let mut recorded = Ok(());
        for subpass in 0..render.subpasses.len() {
            if subpass > 0 {
                // SAFETY: the pass has this many subpasses.
                unsafe { device.cmd_next_subpass(raw, contents) };
            }
            match (source, &mut reader) {
                (Source::Replay(replay), _) => self.execute(replay.buffers[subpass]),
                (_, Some(reader)) => self.record_from(reader),
                // After an error the pass is still walked to its end, so that the step's label can be closed.
                _ if recorded.is_err() => {}
                _ => recorded = context.record_draws(step, render, subpass, self).map(|mut state| state.restore(self)),
            }
        }
        // SAFETY: the last subpass is open.
        unsafe { device.cmd_end_render_pass(raw) };
        recorded?;
        if let Some(occlusion) = occlusion {
            let (results, stride) = (self.handles.buffers[occlusion.results], wgpu::QUERY_SIZE.into());
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: each query has ended, the buffer has room, and the barrier before the pass covers this write.
            unsafe {
                device.cmd_copy_query_pool_results(raw, self.queries, 0, occlusion.count, results, 0, stride, flags)
            };
        }
        Ok(())
    }
}
