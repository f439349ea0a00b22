//! Sends a frame's uniforms inside its first command buffer, which spares the staging buffer of wgpu's queue write.

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use super::commands::Commands;
use crate::{Error, Resources, program::Program};

/// The limit of `vkCmdUpdateBuffer`.
const MOST_BYTES: usize = 65_536;

type Changes<'a> = (&'a wgpu::Buffer, u64, &'a [u8]);

/// The changed uniforms, if this program's first step takes them along.
pub(super) fn carried<'a>(program: &Program, resources: &'a Resources) -> Option<Changes<'a>> {
    let starts_natively = program.steps.first().is_some_and(|step| step.native.is_some());
    resources.uniforms.changes().filter(|(.., bytes)| starts_natively && bytes.len() <= MOST_BYTES)
}

impl Commands<'_> {
    /// wgpu has made the buffer readable, and finds it so afterwards.
    pub fn update_uniforms(&self, (buffer, offset, bytes): Changes) -> Result<(), Error> {
        let buffer = self.device.buffer(buffer)?;
        let barrier = |from, flushed, to, seen| {
            let memory = vk::MemoryBarrier::default().src_access_mask(flushed).dst_access_mask(seen);
            // SAFETY: no render pass is open.
            unsafe { self.device.cmd_pipeline_barrier(self.raw, from, to, Default::default(), &[memory], &[], &[]) }
        };
        barrier(Stage::ALL_COMMANDS, Access::TRANSFER_WRITE, Stage::TRANSFER, Access::TRANSFER_WRITE);
        // SAFETY: the range is in the buffer, aligned to 4 and within the limit, and the frame holds the buffer.
        unsafe { self.device.cmd_update_buffer(self.raw, buffer, offset, bytes) };
        barrier(Stage::TRANSFER, Access::TRANSFER_WRITE, Stage::ALL_COMMANDS, Access::UNIFORM_READ);
        Ok(())
    }
}
