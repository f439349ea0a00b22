//! Submits replayed runs past wgpu, where the user has promised that no other thread uses the queue meanwhile.

use std::sync::Arc;

use ash::vk;

use super::{
    VulkanExecutor,
    device::{Api, Device, refused},
    record::Held,
    replay::Replay,
};
use crate::{Error, exec::submit::NativeCommands};

/// A run of its own costs two more submits, which is about what recording this many render passes does.
pub(super) const FEWEST_STEPS: usize = 48;

impl VulkanExecutor {
    /// # Safety
    ///
    /// `queue` is the graph's, and no other thread uses it while a frame is submitted.
    pub unsafe fn use_queue(&self, queue: &wgpu::Queue) {
        // SAFETY: the queue is not destroyed through this handle, and the graph keeps it alive.
        if let Some(queue) = unsafe { queue.as_hal::<Api>() } {
            _ = self.vulkan.queue.set(queue.as_raw());
        }
    }
}

pub(super) struct ReplayedRun {
    pub device: Arc<Device>,
    pub queue: vk::Queue,
    pub replay: Arc<Replay>,
    /// All that the commands name.
    pub _held: Arc<Held>,
}

impl NativeCommands for ReplayedRun {
    fn submit(&self) -> Result<(), Error> {
        let batch = vk::SubmitInfo::default().command_buffers(&self.replay.buffers);
        // SAFETY: the queue is this thread's for now. wgpu's submit before has made the run's objects ready, and the
        // end of its next one, which holds them, comes after all that was submitted earlier.
        unsafe { self.device.queue_submit(self.queue, &[batch], vk::Fence::null()) }.map_err(refused)
    }

    fn wait(&self) {
        // SAFETY: the queue is this thread's for now. The wait fails only where nothing runs any more.
        _ = unsafe { self.device.queue_wait_idle(self.queue) };
    }
}
