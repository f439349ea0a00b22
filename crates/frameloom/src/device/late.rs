//! The error scopes that a browser has yet to answer.

use std::{
    cell::{Cell, RefCell},
    pin::Pin,
    task::Poll,
};

use super::scope::{Subject, poll};
use crate::{Error, slots::Id};

/// An error scope that has been closed, with its result once the browser gives it.
pub(crate) struct PendingScope {
    device: wgpu::Device,
    answer: Option<Pin<Box<dyn Future<Output = Option<wgpu::Error>>>>>,
    pub subject: Option<(Subject, Id)>,
    pub error: Option<Error>,
}

impl PendingScope {
    pub fn is_resolved(&mut self) -> bool {
        if let Some(Poll::Ready(error)) = self.answer.as_mut().map(|answer| poll(answer.as_mut())) {
            (self.answer, self.error) = (None, error);
        }
        self.answer.is_none()
    }
}

// Errors are caught in many places that know a device and no graph. A browser's device stays on its thread.
thread_local! {
    static UNCLAIMED: RefCell<Vec<PendingScope>> = const { RefCell::new(Vec::new()) };
    pub(super) static SUBJECT: Cell<Option<(Subject, Id)>> = const { Cell::new(None) };
}

/// Gives the first error if the answers are in, as they are on WebGL. Otherwise they wait to be [claimed](claim).
pub(super) fn resolve_or_defer(
    device: &wgpu::Device,
    answers: [impl Future<Output = Option<wgpu::Error>> + 'static; 3],
) -> Option<Error> {
    let mut scopes = answers.map(|answer| PendingScope {
        device: device.clone(),
        answer: Some(Box::pin(answer)),
        subject: SUBJECT.get(),
        error: None,
    });
    if scopes.iter_mut().all(PendingScope::is_resolved) {
        return scopes.into_iter().find_map(|scope| scope.error);
    }
    UNCLAIMED.with_borrow_mut(|unclaimed| unclaimed.extend(scopes));
    None
}

/// Takes the scopes that were closed on a device since the last call, in order.
pub(crate) fn claim(device: &wgpu::Device) -> Vec<PendingScope> {
    UNCLAIMED.with_borrow_mut(|unclaimed| unclaimed.extract_if(.., |scope| scope.device == *device).collect())
}
