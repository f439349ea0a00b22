//! From a device to its queue, which wgpu 30 has no call for.

use std::sync::{Mutex, MutexGuard, PoisonError};

fn queues() -> MutexGuard<'static, Vec<(wgpu::Device, wgpu::Queue)>> {
    static QUEUES: Mutex<Vec<(wgpu::Device, wgpu::Queue)>> = Mutex::new(Vec::new());
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A device's queue. On wgpu 30 the device must be that of a live [`Gpu`](crate::Gpu).
pub fn queue_of(device: &wgpu::Device) -> wgpu::Queue {
    #[cfg(not(feature = "wgpu-30"))]
    return device.queue();
    #[cfg(feature = "wgpu-30")]
    queues().iter().find(|(known, _)| known == device).expect("on wgpu 30, only a test's device will do").1.clone()
}

/// Keeps a queue known until it is dropped.
pub struct Registration(wgpu::Device);

impl Registration {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        queues().push((device.clone(), queue.clone()));
        Self(device.clone())
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // Dropping a queue waits for the GPU, so that happens outside the lock.
        let removed: Vec<_> = queues().extract_if(.., |(device, _)| *device == self.0).collect();
        drop(removed);
    }
}
