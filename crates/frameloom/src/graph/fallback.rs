//! An optimisation that cannot be built is dropped, and the frame runs without it.

use crate::{FrameData, Graph, error::Failure};

impl<D: FrameData> Graph<D> {
    /// Chooses a program and binds it, planning again without each optimised shader that is refused on the way.
    pub(super) fn choose_and_bind(&mut self) -> Result<(), Failure> {
        let first = self.shaders.declined.revision();
        loop {
            let before = self.shaders.declined.revision();
            let bound =
                self.choose_program().and_then(|()| self.bind().inspect_err(|failure| _ = self.decline(failure)));
            let Err(failure) = bound else { return Ok(()) };
            let latest = self.shaders.declined.revision();
            self.resources.stale |= latest != first;
            if latest == before {
                // The plain form fails too, so the optimised ones were not to blame.
                self.shaders.declined.roll_back(first);
                return Err(failure);
            }
        }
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
