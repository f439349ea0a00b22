//! A frame that the user submits.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use web_time::Instant;

use super::record::Commands;
use crate::{Error, FrameData, Graph, Target, TextureHandle};

/// A recorded frame that waits for you to submit it. Dropping it abandons the frame, as an error would.
#[must_use = "call `submitted` once its commands are submitted"]
pub struct Recorded<'a, D: FrameData = ()> {
    pub(super) graph: Option<&'a mut Graph<D>>,
    pub(super) commands: Commands,
    pub(super) targets: Vec<(TextureHandle, Target<'a>)>,
    pub(super) started: Option<Instant>,
    /// Once the commands have been taken: whether any was dropped without being submitted.
    dropped: Option<Arc<AtomicBool>>,
}

/// Travels with commands that leave the graph. wgpu calls it when they have run, and drops it if they never will.
pub(super) struct Receipt(pub Option<Arc<AtomicBool>>);

impl Receipt {
    pub fn callback(mut self) -> impl FnOnce() + Send + 'static {
        move || self.redeem()
    }

    fn redeem(&mut self) {
        self.0 = None;
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        self.0.iter().for_each(|dropped| dropped.store(true, Relaxed));
    }
}

impl<'a, D: FrameData> Recorded<'a, D> {
    pub(super) fn new(
        graph: &'a mut Graph<D>,
        commands: Commands,
        targets: Vec<(TextureHandle, Target<'a>)>,
        started: Option<Instant>,
    ) -> Self {
        Self { graph: Some(graph), commands, targets, started, dropped: None }
    }

    /// The frame's command buffers, to submit together, in order, on the graph's queue.
    pub fn take_commands(&mut self) -> impl Iterator<Item = wgpu::CommandBuffer> + use<D> {
        let dropped = self.dropped.get_or_insert_default();
        for buffer in &self.commands.wgpu {
            buffer.on_submitted_work_done(Receipt(Some(dropped.clone())).callback());
        }
        std::mem::take(&mut self.commands.wgpu).into_iter()
    }

    /// Tells the graph that the commands were submitted. It presents, advances history and tells the passes.
    ///
    /// Commands that were never taken are submitted now. If some were dropped instead, the frame is abandoned, and the
    /// next one fails once to say so.
    pub fn submitted(mut self) {
        let Some(graph) = self.graph.take() else { return };
        let submitted = match &self.dropped {
            None => graph.submit(std::mem::take(&mut self.commands)),
            Some(dropped) if dropped.load(Relaxed) => {
                graph.spoil_rebuilt();
                graph.abandon();
                Err(Error::Setup("`submitted` was called for commands that were dropped: submit all of them".into()))
            }
            Some(_) => Ok(()),
        };
        match submitted {
            Ok(()) => graph.advance(&mut self.targets, self.started, false),
            Err(error) => graph.resources.note(error),
        }
    }
}

impl<D: FrameData> Drop for Recorded<'_, D> {
    fn drop(&mut self) {
        let Some(graph) = self.graph.take() else { return };
        if self.dropped.is_some() {
            graph.spoil_rebuilt();
        }
        self.commands.wgpu.clear();
        graph.abandon();
    }
}
