//! Turns wgpu's errors into the graph's. Native back ends answer at once, and browsers after the frame is submitted.

use std::{
    pin::Pin,
    task::{Context, Poll, Waker},
};

use crate::{Error, slots::Id};

/// Runs `work` and returns the first error that wgpu reports for it, instead of wgpu's panic.
///
/// A browser's answer comes too late for that. It waits for the device's graph, which hears it in a later frame.
pub(crate) fn catch<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T, Error> {
    let internal = device.push_error_scope(wgpu::ErrorFilter::Internal);
    let validation = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let value = work();
    // Running out of memory comes first, because the object that it leaves invalid then fails validation.
    let answers = [memory, validation, internal].map(wgpu::ErrorScopeGuard::pop);
    #[cfg(target_family = "wasm")]
    let error = super::late::resolve_or_defer(device, answers);
    #[cfg(not(target_family = "wasm"))]
    let error = answers.into_iter().find_map(|answer| match poll(std::pin::pin!(answer)) {
        Poll::Ready(error) => error,
        Poll::Pending => None,
    });
    error.map_or(Ok(value), Err)
}

pub(super) fn poll(answer: Pin<&mut (impl Future<Output = Option<wgpu::Error>> + ?Sized)>) -> Poll<Option<Error>> {
    answer.poll(&mut Context::from_waker(Waker::noop())).map(|error| error.map(convert))
}

fn convert(error: wgpu::Error) -> Error {
    if matches!(error, wgpu::Error::OutOfMemory { .. }) {
        return Error::OutOfMemory;
    }
    let text = error.to_string();
    let lines = text.lines().map(str::trim).filter(|line| !["", "Validation Error", "Caused by:"].contains(line));
    // A browser's lines are sentences, and the later ones a list.
    let lines = lines.map(|line| line.trim_start_matches("- ").trim_end_matches('.'));
    Error::Gpu { pass: None, cause: lines.collect::<Vec<_>>().join(": ") }
}

/// What an error means, for those that come too late to be handled where they arose.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    /// It is this pass's fault.
    Pass,
    /// This resource's texture or buffer is useless.
    Contents,
}

/// Gives a subject to all that is caught during `work`.
#[cfg(target_family = "wasm")]
pub(crate) fn about<T>(subject: Subject, id: Id, work: impl FnOnce() -> T) -> T {
    let outer = super::late::SUBJECT.replace(Some((subject, id)));
    let value = work();
    super::late::SUBJECT.set(outer);
    value
}

#[cfg(not(target_family = "wasm"))]
#[inline]
pub(crate) fn about<T>(_: Subject, _: Id, work: impl FnOnce() -> T) -> T {
    work()
}
