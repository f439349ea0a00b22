//! The line between a loader and the window that waits for it.

use super::{Message, News};
use crate::model::Model;
use anyhow::Result;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use winit::event_loop::EventLoopProxy;

/// One load of a model. If another has begun since, the window ignores its result.
#[derive(Clone)]
pub struct Loading {
    thousandths: Arc<AtomicU32>,
    proxy: EventLoopProxy<Message>,
}

impl Loading {
    pub(super) fn new(proxy: EventLoopProxy<Message>) -> Self {
        Self { thousandths: Arc::default(), proxy }
    }

    /// The callback to give to the loader.
    pub fn progress(&self) -> impl Fn(f32) + Sync + use<> {
        let thousandths = self.thousandths.clone();
        move |done| _ = thousandths.fetch_max((done * 1000.0) as u32, Relaxed)
    }

    /// Hands the outcome to the window, if that is still open.
    pub fn finish(self, model: Result<Model>) {
        _ = self.proxy.send_event(Message(News::Loaded(self.clone(), Box::new(model))));
    }

    pub(super) fn fraction(&self) -> f32 {
        self.thousandths.load(Relaxed) as f32 / 1000.0
    }
}

impl PartialEq for Loading {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.thousandths, &other.thousandths)
    }
}
