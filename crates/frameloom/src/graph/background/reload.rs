//! Keeps the old shaders running while edited ones are compiled.
//!
//! An edit is tried as it is with no threads. When it reaches something that is not compiled yet, it is taken back, and
//! tried again once that is done.

use std::sync::Arc;

use super::Awaited;
use crate::{Error, FrameData, Graph, device::Compile, error::Failure};

#[derive(Default)]
pub(super) struct Postponed {
    pub awaited: Awaited,
    /// What earlier tries have waited for. The next try needs their results again.
    earlier: Vec<Arc<Compile>>,
}

impl<D: FrameData> Graph<D> {
    /// Puts edited files on trial, once they are parsed.
    pub(super) fn take_edits(&mut self) {
        let mut postponed = std::mem::take(&mut self.background.postponed);
        if self.may_defer() && !self.is_ready(&mut postponed.awaited) {
            self.background.postponed = postponed;
            return;
        }
        if !self.shaders.take_edits() {
            return;
        }
        let awaited = match self.may_defer() {
            true => self.deferring(|graph| graph.shaders.compile_edited().for_each(drop)).1,
            false => Awaited::default(),
        };
        postponed.earlier.extend_from_slice(&awaited.compiles);
        if awaited.count() > 0 {
            self.shaders.postpone_edits();
        } else {
            self.passes.declare_all_again();
        }
        self.background.postponed = Postponed { awaited, ..postponed };
    }

    /// Takes the edits on trial back until these compiles are done, and ends the attempt if there are any.
    pub(super) fn postpone_edits(&mut self, awaited: &mut Awaited) -> Result<(), Failure> {
        if !self.shaders.postpone_edits() {
            return Ok(());
        }
        self.passes.declare_all_again();
        (self.background.postponed.awaited, self.background.has_held) = (std::mem::take(awaited), true);
        Err(Error::internal("edits are held back").into())
    }
}
