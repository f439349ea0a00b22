//! Records native steps.

use ash::vk;

use super::{commands::Commands, translation::TranslatedPass};
use crate::{
    error::Failure,
    program::{ProgramStep, RenderPass, StepWork},
};

impl Commands<'_> {
    pub fn step(&mut self, index: usize) -> Result<(), Failure> {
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
        self.step_barriers = &translated.barriers;
        context.labelled_step(step, self, |this| match (&step.work, &translated.pass) {
            (StepWork::Render(render), Some(pass)) => this.render_pass(index, step, render, pass),
            (StepWork::Compute, _) if this.replay(index)? => Ok(()),
            (StepWork::Compute, _) => context.record_dispatches(step, this),
            _ => context.record_copies(step, this),
        })
    }

    fn render_pass(
        &mut self,
        index: usize,
        step: &ProgramStep,
        render: &RenderPass,
        pass: &TranslatedPass,
    ) -> Result<(), Failure> {
        let (context, device, raw) = (self.context, self.device, self.raw);
        let framebuffer = self.handles.framebuffers[index].as_ref().map(|it| it.raw).unwrap_or_default();
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass.handle.raw)
            .framebuffer(framebuffer)
            .render_area(vk::Extent2D { width: render.size[0], height: render.size[1] }.into())
            .clear_values(&pass.clears);
        self.pipeline_barrier(&self.step_barriers[0]);
        self.default_state(render.size);
        let occlusion = context.occlusion(step, render).zip(pass.queries.as_ref());
        if let Some((occlusion, pool)) = occlusion {
            self.queries = pool.raw;
            // SAFETY: no pass is open, and commands on one query run in the order of their submission.
            unsafe { device.cmd_reset_query_pool(raw, pool.raw, 0, occlusion.count) };
        }
        // SAFETY: the barrier gave every image its first layout, and the frame holds them.
        unsafe { device.cmd_begin_render_pass(raw, &begin, vk::SubpassContents::INLINE) };
        let mut recorded = Ok::<_, Failure>(());
        for subpass in 0..render.subpasses.len() {
            if subpass > 0 {
                // SAFETY: the pass has this many subpasses.
                unsafe { device.cmd_next_subpass(raw, vk::SubpassContents::INLINE) };
            }
            // After an error the pass is still walked to its end, so that the step's label can be closed.
            recorded = recorded.and_then(|()| {
                context.record_draws(step, render, subpass, self)?.restore(self);
                Ok(())
            });
        }
        // SAFETY: the last subpass is open.
        unsafe { device.cmd_end_render_pass(raw) };
        recorded?;
        if let Some((occlusion, pool)) = occlusion {
            let (results, stride) = (self.handles.buffers[occlusion.results], wgpu::QUERY_SIZE.into());
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: each query has ended, the buffer has room, and the barrier before the pass covers this write.
            unsafe { device.cmd_copy_query_pool_results(raw, pool.raw, 0, occlusion.count, results, 0, stride, flags) };
        }
        Ok(())
    }
}
