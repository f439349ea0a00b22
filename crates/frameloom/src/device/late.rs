//! The error scopes that a browser has yet to answer.

use std::{
    cell::{Cell, RefCell},
    pin::Pin,
    task::Poll,
};

use super::scope::{Subject, poll};
use crate::{Error, slots::Id};

/// One error scope.
pub(crate) struct Question {
    device: wgpu::Device,
    answer: Option<Pin<Box<dyn Future<Output = Option<wgpu::Error>>>>>,
    pub subject: Option<(Subject, Id)>,
    pub error: Option<Error>,
}

impl Question {
    pub fn is_answered(&mut self) -> bool {
        if let Some(Poll::Ready(error)) = self.answer.as_mut().map(|answer| poll(answer.as_mut())) {
            (self.answer, self.error) = (None, error);
        }
        self.answer.is_none()
    }
}

// Errors are caught in many places that know a device and no graph. A browser's device stays on its thread.
thread_local! {
    static UNCLAIMED: RefCell<Vec<Question>> = const { RefCell::new(Vec::new()) };
    pub(super) static SUBJECT: Cell<Option<(Subject, Id)>> = const { Cell::new(None) };
}

/// Gives the first error if the answers are in, as they are on WebGL. Otherwise they wait to be [claimed](claim).
pub(super) fn ask(
    device: &wgpu::Device,
    answers: [impl Future<Output = Option<wgpu::Error>> + 'static; 3],
) -> Option<Error> {
    let mut questions = answers.map(|answer| Question {
        device: device.clone(),
        answer: Some(Box::pin(answer)),
        subject: SUBJECT.get(),
        error: None,
    });
    if questions.iter_mut().all(Question::is_answered) {
        return questions.into_iter().find_map(|question| question.error);
    }
    UNCLAIMED.with_borrow_mut(|unclaimed| unclaimed.extend(questions));
    None
}

/// Takes what has been asked about a device since the last call, in order.
pub(crate) fn claim(device: &wgpu::Device) -> Vec<Question> {
    UNCLAIMED.with_borrow_mut(|unclaimed| unclaimed.extract_if(.., |asked| asked.device == *device).collect())
}
