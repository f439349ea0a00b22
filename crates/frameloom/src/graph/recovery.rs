//! Tries a frame again for as long as the cause of its failure can be removed.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::{Error, FrameData, Graph, PassId, Target, TextureHandle, device::catch, error::Failure};

/// The first frees what the plan does not need. That may lead to a smaller plan, and the second frees what that does not.
pub(super) const MOST_EVICTIONS: u32 = 2;

impl<D: FrameData> Graph<D> {
    pub(super) fn check_device(&self) -> Result<(), Error> {
        #[cfg(target_family = "wasm")]
        if self.late.is_lost() {
            return Err(Error::DeviceLost);
        }
        if self.gpu.is_lost() { Err(Error::DeviceLost) } else { Ok(()) }
    }

    /// Runs `attempt` on these targets until it succeeds. Unless that gives a value, the frame is abandoned.
    pub(super) fn with_retries<T>(
        &mut self,
        targets: &mut [(TextureHandle, Target)],
        attempt: impl Fn(&mut Self, &mut [(TextureHandle, Target)]) -> Result<Option<T>, Failure>,
    ) -> Result<Option<T>, Error> {
        self.check_device()?;
        let ending = catch_unwind(AssertUnwindSafe(|| self.retry(targets, attempt)));
        if !matches!(ending, Ok(Ok(Some(_)))) {
            self.abandon();
        }
        ending.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn retry<T>(
        &mut self,
        targets: &mut [(TextureHandle, Target)],
        attempt: impl Fn(&mut Self, &mut [(TextureHandle, Target)]) -> Result<Option<T>, Failure>,
    ) -> Result<Option<T>, Error> {
        self.resources.mistake.take()?;
        self.poll_compiles();
        let mut evictions = 0;
        while self.assign_targets(targets)? {
            #[cfg(target_family = "wasm")]
            self.hear_late_errors()?;
            self.resources.begin_attempt();
            match attempt(self, targets) {
                Ok(value) => return Ok(value),
                Err(failure) => self.check_device().and_then(|()| self.recover(failure, &mut evictions))?,
            }
        }
        Ok(None)
    }

    /// Removes the cause of a failure, so that the frame can be tried again, or gives the error back.
    pub(super) fn recover(&mut self, failure: Failure, evictions: &mut u32) -> Result<(), Error> {
        let others = self.passes.take_other_failures();
        if self.recover_by_waiting(&failure) {
            self.release_surfaces();
            self.roll_back();
            return Ok(());
        }
        self.undo_attempt();
        if self.executor.take_new_refusals() {
            self.programs.clear();
            self.resources.changes.configuration_changed();
            return Ok(());
        }
        if matches!(failure.error, Error::OutOfMemory) && *evictions < MOST_EVICTIONS {
            *evictions += 1;
            self.evict_everything();
            return Ok(());
        }
        #[cfg(feature = "hot-reload")]
        if self.shaders.refuse_edits() {
            self.passes.declare_all_again();
            self.carry_on_after(failure.error);
            return Ok(());
        }
        self.leave_out(failure)?;
        // One attempt finds every optional pass that fails in the same phase, so that many cost no more than one.
        for other in others.into_iter().filter(|other| !matches!(other.error, Error::OutOfMemory)) {
            _ = self.leave_out(other);
        }
        Ok(())
    }

    /// Disables the pass at fault if it is optional, and otherwise gives the error back.
    fn leave_out(&mut self, Failure { pass, error }: Failure) -> Result<(), Error> {
        let Some(pass) = pass.filter(|&pass| self.passes.is_optional(pass)) else { return Err(error) };
        self.set_enabled(PassId(pass), false);
        self.resources.transaction.forget_resets_of(pass);
        self.carry_on_after(error);
        Ok(())
    }

    fn carry_on_after(&mut self, error: Error) {
        const MOST_FAILURES: usize = 64;
        log::warn!("{error}");
        self.failures.drain(..self.failures.len().saturating_sub(MOST_FAILURES - 1));
        self.failures.push(error);
    }

    /// Puts back what an attempt has changed, without a word to the GPU.
    pub(super) fn roll_back(&mut self) {
        self.resources.roll_back();
        self.shaders.tasks.take_awaited();
        if self.programs.drop_unplanned() {
            self.resources.changes.configuration_changed();
        }
    }

    fn undo_attempt(&mut self) {
        self.release_surfaces();
        self.roll_back();
        self.gpu.forget_bindings();
        // Queue writes pile up until something is submitted.
        _ = catch(&self.gpu.device, || self.gpu.queue.submit([]));
        #[cfg(target_family = "wasm")]
        self.late.end_batch(None);
    }

    /// Undoes a frame that will not be submitted.
    pub(super) fn abandon(&mut self) {
        self.passes.take_other_failures();
        self.resources.transaction.forget_prepared_resets();
        self.undo_attempt();
        self.evict();
    }
}
