//! Fills dead memory with garbage. Drivers and wgpu leave it zeroed or intact, which hides a read of it.

use frameloom_plan::{Backing, ClearValue, RenderStep, sync};

use crate::{
    device::{Object, clear_view},
    exec::RecordContext,
    program::Step,
};

pub(in crate::exec) const GARBAGE: ClearValue = ClearValue { color: [0.9, 0.1, 0.7, 0.3], depth: 0.123, stencil: 0x5a };

impl RecordContext<'_> {
    pub(in crate::exec) fn poison_transients(&self, encoder: &mut wgpu::CommandEncoder) {
        let allocations = self.program.plan.allocations.iter().enumerate();
        for (allocation, _) in
            allocations.filter(|(_, planned)| planned.backing == Backing::Transient && !sync::is_owned(planned))
        {
            match self.bound.object(allocation) {
                Object::Buffer(buffer) => self.gpu.queue.write_buffer(buffer, 0, &vec![0x5a; buffer.size() as usize]),
                texture => texture.fill(self.gpu, encoder, GARBAGE),
            }
        }
    }

    pub(super) fn poison_discarded(&self, encoder: &mut wgpu::CommandEncoder, step: &Step, render: &RenderStep) {
        for (attachment, &(view, _)) in render.attachments.iter().zip(&step.attachments) {
            let discarded = [attachment.ops, attachment.stencil_ops].map(|ops| ops.is_some_and(|ops| !ops.store));
            let backing = self.program.plan.allocations[attachment.location.allocation].backing;
            if discarded.contains(&true) && backing != Backing::Memoryless && render.views.is_none() {
                clear_view(encoder, self.bound.view(view), GARBAGE, discarded);
            }
        }
    }
}
