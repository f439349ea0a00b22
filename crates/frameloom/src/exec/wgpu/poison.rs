//! Fills dead memory with garbage. Drivers and wgpu leave it zeroed or intact, which hides a read of it.

use frameloom_plan::ClearValue;

use crate::{
    device::{Object, clear_view},
    exec::RecordContext,
    program::{Origin, RenderPass},
};

pub(in crate::exec) const GARBAGE: ClearValue = ClearValue { color: [0.9, 0.1, 0.7, 0.3], depth: 0.123, stencil: 0x5a };

impl RecordContext<'_> {
    pub(super) fn poison_transients(&self, encoder: &mut wgpu::CommandEncoder) {
        for (id, allocation) in self.program.allocations.iter().enumerate() {
            if allocation.origin != Origin::Transient || allocation.owned {
                continue;
            }
            match self.bound.object(id) {
                Object::Buffer(buffer) => self.gpu.queue.write_buffer(buffer, 0, &vec![0x5a; buffer.size() as usize]),
                texture => texture.fill(self.gpu, encoder, GARBAGE),
            }
        }
    }

    pub(super) fn poison_discarded(&self, encoder: &mut wgpu::CommandEncoder, pass: &RenderPass) {
        for attachment in &pass.attachments {
            let discarded = [attachment.ops, attachment.stencil_ops].map(|ops| ops.is_some_and(|ops| !ops.store));
            let allocation = &self.program.allocations[self.program.views[attachment.view].allocation];
            if discarded.contains(&true) && allocation.origin != Origin::Memoryless && pass.views.is_none() {
                clear_view(encoder, self.bound.view(attachment.view), GARBAGE, discarded);
            }
        }
    }
}
