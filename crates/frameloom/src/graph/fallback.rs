//! An optimisation that cannot be built is dropped, and the frame runs without it.

use crate::{Error, FrameData, Graph, error::Failure};

impl<D: FrameData> Graph<D> {
    /// Chooses a program and binds it, planning again without each optimisation that is refused on the way.
    pub(super) fn choose_and_bind(&mut self) -> Result<(), Failure> {
        let first = self.shaders.declined.revision();
        loop {
            let before = self.shaders.declined.revision();
            let bound =
                self.choose_variant().and_then(|()| self.bind().inspect_err(|failure| _ = self.decline(failure)));
            let Err(failure) = bound else { return Ok(()) };
            if self.has_held() {
                return Err(failure);
            }
            if self.shaders.declined.revision() == before && !self.refuse_frontier(&failure) {
                // The plain form fails too, so the optimised ones were not to blame.
                self.shaders.declined.roll_back(first);
                return Err(failure);
            }
            self.passes.take_other_failures();
        }
    }

    /// Says whether the failure may come from keeping results, which this configuration then does without.
    fn refuse_frontier(&mut self, failure: &Failure) -> bool {
        let kept_any = !matches!(failure.error, Error::OutOfMemory)
            && self.programs.configuration_mut().is_some_and(|configuration| configuration.reuse.refuse_frontier());
        if kept_any {
            log::warn!("no results are reused in this configuration: {}", failure.error);
        }
        kept_any
    }

    /// Says whether the failure may be about an optimised form of the current program, which is then not tried again.
    pub(super) fn decline(&mut self, failure: &Failure) -> bool {
        let before = self.shaders.declined.revision();
        if let Some(current) = self.programs.current() {
            current.program.decline(&mut self.shaders.declined, failure);
        }
        self.shaders.declined.revision() != before
    }
}
