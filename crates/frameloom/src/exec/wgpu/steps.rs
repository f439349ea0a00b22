//! Begins wgpu's pass for a step, and has its jobs recorded into it.

use frameloom_plan::{ClearValue, Load, Ops};
use smallvec::SmallVec;
use wgpu::Features;

use super::{GARBAGE, sink::Sink};
use crate::{
    device::wgpu_color,
    error::Failure,
    exec::RecordContext,
    program::{
        Allocation, Attachment, JobWork, Occlusion, ProgramStep, RenderPass, SetEntry, StepWork, multiview_mask,
    },
};

impl<'a> RecordContext<'a> {
    pub(super) fn wgpu_step(&self, encoder: &mut wgpu::CommandEncoder, step: &ProgramStep) -> Result<(), Failure> {
        match &step.work {
            StepWork::Render(pass) => {
                self.render_step(encoder, step, pass)?;
                if let Some(Occlusion { set, count, results, .. }) = self.occlusion(step, pass) {
                    encoder.resolve_query_set(set, 0..*count, self.bound.buffer(*results), 0);
                }
                if self.settings.poison {
                    self.poison_discarded(encoder, pass);
                }
                Ok(())
            }
            StepWork::Compute => self.compute_step(encoder, step),
            StepWork::Encoder { .. } => {
                let mut sink = self.sink(encoder, Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
                self.labelled_step(step, &mut sink, |sink| self.record_copies(step, sink))
            }
        }
    }

    /// `timestamps` is the feature that it needs to write those.
    fn sink<'s, T>(&self, target: &'s mut T, timestamps: Features) -> Sink<'s, T>
    where
        'a: 's,
    {
        Sink { target, bound: self.bound, has_timestamps: self.gpu.features.contains(timestamps) }
    }

    /// Two queries for the start and the end of a step's pass: their set, and the index of the first.
    fn pass_queries(&self, step: &ProgramStep) -> Option<(&'a wgpu::QuerySet, u32)> {
        let timer = self.timer?;
        let first = timer.reserve_pair()?;
        timer.set_queries(step.timing, [first, first + 1]);
        timer.query(first)
    }

    fn operations<V>(&self, ops: Ops, value: impl Fn(ClearValue) -> V) -> wgpu::Operations<V> {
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

    fn color_attachment(&self, attachment: &Attachment) -> Option<wgpu::RenderPassColorAttachment<'a>> {
        Some(wgpu::RenderPassColorAttachment {
            view: self.bound.view(attachment.view),
            depth_slice: attachment.depth_slice,
            resolve_target: attachment.resolve.map(|view| self.bound.view(view)),
            ops: self.operations(attachment.ops?, wgpu_color),
        })
    }

    fn depth_attachment(&self, attachment: &Attachment) -> wgpu::RenderPassDepthStencilAttachment<'a> {
        wgpu::RenderPassDepthStencilAttachment {
            view: self.bound.view(attachment.view),
            depth_ops: attachment.ops.map(|ops| self.operations(ops, |clear| clear.depth)),
            stencil_ops: attachment.stencil_ops.map(|ops| self.operations(ops, |clear| clear.stencil)),
        }
    }

    fn render_step(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        step: &ProgramStep,
        pass: &RenderPass,
    ) -> Result<(), Failure> {
        let _clock = self.timer.map(|timer| timer.start_clock(step.timing));
        let (subpass, _) = &pass.subpasses[0];
        let colors = subpass.colors.iter().map(|&color| self.color_attachment(&pass.attachments[color?]));
        let open = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: self.settings.labels.then_some(&step.label),
            color_attachments: &colors.collect::<SmallVec<[_; 8]>>(),
            depth_stencil_attachment: subpass
                .depth_stencil
                .map(|depth| self.depth_attachment(&pass.attachments[depth])),
            timestamp_writes: self.pass_queries(step).map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }),
            occlusion_query_set: pass.occlusion.as_ref().map(|occlusion| &occlusion.set),
            multiview_mask: pass.views.and_then(multiview_mask),
        });
        let mut open = open.forget_lifetime();
        let mut sink = self.sink(&mut open, Features::TIMESTAMP_QUERY_INSIDE_PASSES);
        let mut state = self.record_draws(step, pass, 0, &mut sink)?;
        // GL resolves with a blit, which the last scissor would clip.
        if pass.attachments.iter().any(|attachment| attachment.resolve.is_some()) {
            state.restore(&mut sink);
        }
        Ok(())
    }

    /// Names to wgpu all of each storage texture whose mips or layers a step's jobs may use in turn.
    fn name_whole_textures(&self, encoder: &mut wgpu::CommandEncoder, step: &ProgramStep) {
        let mut allocations = SmallVec::<[_; 16]>::new();
        for job in &step.jobs {
            allocations.extend(self.program.nodes[job.node].reachable.iter().map(|used| used.location.allocation));
            let JobWork::Dispatch { linked, .. } = &job.work else { continue };
            for entry in linked.sets.iter().flat_map(|&(_, set)| &self.program.sets[set].entries) {
                if let SetEntry::View(view) = entry {
                    allocations.push(self.program.views[*view].allocation);
                }
            }
        }
        allocations.retain(|&mut id| {
            let Allocation { shape, usage, .. } = &self.program.allocations[id];
            shape.has_parts() && usage.texture.contains(wgpu::TextureUsages::STORAGE_BINDING)
        });
        allocations.sort_unstable();
        allocations.dedup();
        if !allocations.is_empty() {
            let state = wgpu::TextureUses::STORAGE_READ_WRITE;
            let whole = |&id| wgpu::TextureTransition { texture: self.bound.texture(id), selector: None, state };
            encoder.transition_resources(std::iter::empty(), allocations.iter().map(whole));
        }
    }

    fn compute_step(&self, encoder: &mut wgpu::CommandEncoder, step: &ProgramStep) -> Result<(), Failure> {
        if !crate::compat::TRACKS_PARTS_ACROSS_DISPATCHES && step.jobs.len() > 1 {
            self.name_whole_textures(encoder, step);
        }
        let _clock = self.timer.map(|timer| timer.start_clock(step.timing));
        let open = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: self.settings.labels.then_some(&step.label),
            timestamp_writes: self.pass_queries(step).map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            }),
        });
        let mut open = open.forget_lifetime();
        self.record_dispatches(step, &mut self.sink(&mut open, Features::TIMESTAMP_QUERY_INSIDE_PASSES))
    }
}
