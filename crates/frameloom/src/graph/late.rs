//! Errors in a browser, which arrive after their frame was submitted and so cannot stop it.
//!
//! The graph then gives up all that the frame may have spoilt. If nothing says whose error it is, the next frame is a
//! trial, in which each pass has error scopes of its own.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use super::programs::Programs;
use crate::{
    Error, FrameData, Graph,
    device::{
        Gpu, Subject,
        late::{PendingScope, claim},
    },
    error::Failure,
    resources::Contents,
    slots::Id,
};

/// The most calls of `render` that are refused between two tries of a frame that keeps failing.
const LONGEST_PAUSE: u32 = 256;

pub(super) struct Late {
    device: wgpu::Device,
    lost: Arc<AtomicBool>,
    /// What has been asked and not yet dealt with, oldest first: a batch for each frame, with its number if
    /// it was submitted.
    batches: VecDeque<(Vec<PendingScope>, Option<u64>)>,
    /// How many of the batches come from before the objects were last given up. Their errors only repeat the first.
    outdated: usize,
    trial: Option<Trial>,
    pause: Option<Pause>,
    /// How long the next pause is.
    patience: u32,
}

struct Trial {
    /// What to report if no pass is found guilty.
    error: Error,
    /// The frame that is the trial.
    frame: u64,
}

/// Each try builds every pipeline again and blanks the canvas, so tries of the same passes get rarer.
struct Pause {
    error: Error,
    declarations: Vec<u64>,
    calls: u32,
}

impl Late {
    pub fn new(device: &wgpu::Device) -> Self {
        let lost = Arc::<AtomicBool>::default();
        // On WebGPU this adds a listener. On WebGL it would replace the user's.
        if device.adapter_info().backend == wgpu::Backend::BrowserWebGpu {
            let lost = lost.clone();
            device.set_device_lost_callback(move |_, _| lost.store(true, Relaxed));
        }
        let (batches, outdated, trial, pause) = Default::default();
        Self { device: device.clone(), lost, batches, outdated, trial, pause, patience: 1 }
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Relaxed)
    }

    pub fn is_trial(&self, frame: u64) -> bool {
        self.trial.as_ref().is_some_and(|trial| trial.frame == frame)
    }

    /// Takes over what was asked during a frame, before another graph on the device does.
    pub fn end_batch(&mut self, submitted: Option<u64>) {
        self.batches.push_back((claim(&self.device), submitted));
    }
}

impl Drop for Late {
    fn drop(&mut self) {
        claim(&self.device);
    }
}

/// wgpu's errors are of these two kinds.
fn repeat(error: &Error) -> Error {
    match error {
        Error::Gpu { pass, cause } => Error::Gpu { pass: pass.clone(), cause: cause.clone() },
        _ => Error::OutOfMemory,
    }
}

impl<D: FrameData> Graph<D> {
    /// Deals with the browser's answers about earlier frames, before the next one starts.
    pub(super) fn hear_late_errors(&mut self) -> Result<(), Error> {
        if let Some(pause) = self.late.pause.as_mut().filter(|pause| pause.calls > 0)
            && pause.declarations == self.passes.stamps()
            && !self.resources.changes.has_configuration_changed()
        {
            pause.calls -= 1;
            return Err(repeat(&pause.error));
        }
        if self.late.pause.take().is_some() {
            self.resources.changes.configuration_changed();
        }
        while let Some((batch, submitted)) =
            self.late.batches.pop_front_if(|(batch, _)| batch.iter_mut().all(PendingScope::is_resolved))
        {
            let (first, pass) = self.read_answers(batch);
            if self.late.outdated > 0 {
                self.late.outdated -= 1;
                continue;
            }
            let trial = self.late.trial.take_if(|trial| Some(trial.frame) == submitted);
            match (first, trial) {
                (None, None) if submitted.is_some() => self.late.patience = 1,
                (None, None) => {}
                (None, Some(trial)) => return Err(trial.error),
                (Some(error @ Error::Gpu { .. }), None) if pass.is_none() => {
                    self.give_up_objects();
                    self.late.trial = Some(Trial { error, frame: self.resources.frames });
                }
                (Some(error), _) => {
                    let failure = Failure { pass, error };
                    let runs_plainly = self.decline(&failure);
                    self.give_up_objects();
                    self.late.trial = None;
                    if !runs_plainly {
                        self.report_late(failure.error, pass)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Gives the first error, which the others follow from, and the first pass that had one.
    fn read_answers(&mut self, batch: Vec<PendingScope>) -> (Option<Error>, Option<Id>) {
        let (mut first, mut culprit) = (None, None);
        for PendingScope { subject, error, .. } in batch.into_iter().filter(|scope| scope.error.is_some()) {
            first = first.or(error);
            match subject {
                Some((Subject::Pass, pass)) => culprit = culprit.or(Some(pass)),
                Some((Subject::Contents, id)) => self.forget_contents(id),
                None => {}
            }
        }
        (first, culprit)
    }

    fn forget_contents(&mut self, resource: Id) {
        if let Some(entry) = self.resources.entries.get_mut(resource) {
            entry.contents = Contents::refused();
            self.resources.changes.configuration_changed();
        }
    }

    fn report_late(&mut self, error: Error, pass: Option<Id>) -> Result<(), Error> {
        let error = match pass.and_then(|pass| self.passes.list.slots.get(pass)) {
            Some(slot) => error.in_pass(slot.name()),
            None => error,
        };
        // The memory was freed with the objects, so the first time that it runs out is worth another try.
        let mut evictions = if self.late.patience > 1 { super::recovery::MOST_EVICTIONS } else { 0 };
        let recovered = self.recover(Failure { pass, error }, &mut evictions);
        let calls = self.late.patience;
        self.late.patience = (2 * calls).min(LONGEST_PAUSE);
        recovered.inspect_err(|error| {
            self.late.pause = Some(Pause { error: repeat(error), declarations: self.passes.stamps(), calls });
            // It is raised again when the pause ends. Until then it tells of the user's changes, which end it early.
            self.resources.changes.configuration_handled();
        })
    }

    /// Any object may be invalid, and no frame since the error has done its work.
    fn give_up_objects(&mut self) {
        let revision = self.programs.revision;
        (self.programs, self.timer) = (Programs::default(), None);
        self.programs.revision = revision + 1;
        let declined = std::mem::take(&mut self.shaders.declined);
        self.forget_compiles();
        self.shaders.clear(&self.late.device);
        self.shaders.declined = declined;
        self.gpu = Gpu::new(&self.late.device, &self.resources.queue);
        self.passes.declare_all_again();
        self.reuse.reset(&mut self.resources);
        self.resources.distrust_contents();
        self.late.end_batch(None);
        self.late.outdated = self.late.batches.len();
    }
}
