//! What a frame does to kept contents before it is submitted, so that a frame that fails can put them back.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Handle, Resources};
use crate::slots::Id;

#[derive(Default)]
pub(crate) struct Transaction {
    /// The contents that allocations and resets replaced, oldest first.
    displaced: Vec<(Id, Contents)>,
    /// The resets that passes asked for, each with the pass and the phase.
    resets: Vec<(Id, Phase, Handle)>,
    /// The parts that passes have given other initial contents. No pass takes those resets back.
    pub(super) reinitialised: FxHashSet<Handle>,
    /// Private resources with contents or a value that their pass no longer declares, each with that pass.
    undeclared: FxHashMap<Id, Id>,
    /// Resources whose contents may not suit their new description, each with the pass that gave it.
    redescribed: FxHashMap<Id, Id>,
}

/// Which of a pass's methods is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Declare,
    Prepare,
}

impl Transaction {
    pub(super) fn displace(&mut self, id: Id, contents: Contents) {
        self.displaced.push((id, contents));
    }

    pub fn has_displaced(&self) -> bool {
        !self.displaced.is_empty()
    }

    /// The contents that a resource would return to.
    pub(super) fn displaced_mut(&mut self, id: Id) -> impl Iterator<Item = &mut Contents> {
        self.displaced.iter_mut().filter(move |(displaced, _)| *displaced == id).map(|(_, contents)| contents)
    }

    pub(super) fn note_reset(&mut self, pass: Id, phase: Phase, handle: Handle) {
        if !self.resets.contains(&(pass, phase, handle)) {
            self.resets.push((pass, phase, handle));
        }
    }

    /// A pass that declares again or is left out takes back its resets.
    pub fn forget_resets_of(&mut self, pass: Id) {
        self.resets.retain(|&(by, ..)| by != pass);
    }

    /// Says whether there were any.
    pub(super) fn forget_declared_resets_of(&mut self, pass: Id) -> bool {
        self.resets.extract_if(.., |&mut (by, phase, _)| (by, phase) == (pass, Phase::Declare)).count() > 0
    }

    /// The next frame prepares again. It need not declare again, so those resets still stand.
    pub fn forget_prepared_resets(&mut self) {
        self.resets.retain(|&(_, phase, _)| phase == Phase::Declare);
    }

    pub(super) fn note_undeclared(&mut self, id: Id, pass: Id) {
        self.undeclared.insert(id, pass);
    }

    pub(super) fn note_declared(&mut self, id: Id) {
        self.undeclared.remove(&id);
    }

    /// Whether a resource stays only in case the frame fails.
    pub(super) fn is_undeclared(&self, id: Id) -> bool {
        self.undeclared.contains_key(&id)
    }

    pub(super) fn note_redescribed(&mut self, id: Id, pass: Id) {
        self.redescribed.insert(id, pass);
    }
}

impl Resources {
    /// Starts an attempt at a frame, with the resets that earlier attempts have left standing.
    pub(crate) fn begin_attempt(&mut self) {
        self.roll_back();
        let Transaction { resets, reinitialised, .. } = &self.transaction;
        let handles: Vec<_> = resets.iter().map(|&(.., handle)| handle).chain(reinitialised.iter().copied()).collect();
        for handle in handles {
            if self.entries.get(handle.id()).is_some() {
                self.reset_contents(handle, true);
            }
        }
    }

    /// Brings back the contents that an unsubmitted frame displaced.
    pub(crate) fn roll_back(&mut self) {
        self.preparing = None;
        while let Some((id, contents)) = self.transaction.displaced.pop() {
            if let Some(entry) = self.entries.get_mut(id) {
                entry.contents = contents;
            }
            self.changes.configuration_changed();
        }
    }

    /// Makes final what a submitted frame did.
    pub(crate) fn commit(&mut self, is_enabled: impl Fn(Id) -> bool) {
        self.transaction.displaced.clear();
        self.transaction.resets.clear();
        self.transaction.reinitialised.clear();
        if !(self.transaction.undeclared.is_empty() && self.transaction.redescribed.is_empty()) {
            self.drop_superseded(is_enabled);
        }
        self.uniforms.forget_changes();
        self.frames += 1;
    }

    /// Frees the contents that only an earlier declaration could use. A disabled pass made its new one in a frame that failed.
    fn drop_superseded(&mut self, is_enabled: impl Fn(Id) -> bool) {
        for (id, pass) in std::mem::take(&mut self.transaction.undeclared) {
            if is_enabled(pass) {
                self.remove(id);
            }
        }
        for (id, pass) in std::mem::take(&mut self.transaction.redescribed) {
            if is_enabled(pass) {
                self.drop_unsuitable_contents(id);
            }
        }
    }
}
