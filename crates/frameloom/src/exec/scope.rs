//! Turns wgpu's errors into the graph's.

use std::{
    pin::pin,
    task::{Context, Poll, Waker},
};

use crate::Error;

/// Runs `work` and returns the first error that wgpu reports for it, instead of wgpu's panic.
pub(crate) fn catch<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T, Error> {
    let internal = device.push_error_scope(wgpu::ErrorFilter::Internal);
    let validation = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let value = work();
    // Running out of memory comes first, because the object that it leaves invalid then fails validation.
    let errors = [memory, validation, internal].map(|scope| {
        match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(error) => error,
            Poll::Pending => None,
        }
    });
    match errors.into_iter().flatten().next() {
        None => Ok(value),
        Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::OutOfMemory),
        Some(error) => {
            let text = error.to_string();
            let lines =
                text.lines().map(str::trim).filter(|line| !["", "Validation Error", "Caused by:"].contains(line));
            Err(Error::Gpu { pass: None, cause: lines.collect::<Vec<_>>().join(": ") })
        }
    }
}
