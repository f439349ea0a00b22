//! Keeps newly enabled passes out of frames until their own pipelines exist.
//!
//! A pass that is held back counts as disabled everywhere but in what users are told. Those that were enabled for the same
//! frame are held and admitted together, since one may make no sense without another.

use super::Awaited;
use crate::{
    Error, FrameData, Graph,
    error::Failure,
    graph::{passes::Passes, slot::Slot},
    nodes::Context,
};

/// Where a pass stands between being enabled and taking part.
#[derive(Default)]
pub(in crate::graph) struct Joining {
    /// Whether it took part in the last submitted frame.
    pub has_run: bool,
    pub must_wait: bool,
    pub is_held: bool,
    /// The tick at which it was first held, which names its cohort.
    pub since: Option<u64>,
}

pub(super) struct Cohort {
    since: u64,
    pub awaited: Awaited,
}

impl<D: FrameData> Slot<D> {
    /// What users are told.
    pub(in crate::graph) fn is_enabled(&self) -> bool {
        self.enabled || self.joining.is_held
    }

    fn can_be_held(&self) -> bool {
        self.enabled && !self.joining.has_run && !self.joining.must_wait
    }
}

impl<D: FrameData> Passes<D> {
    /// Whether there is a picture to go on with.
    pub(super) fn any_has_run(&self) -> bool {
        self.list.slots.iter().any(|(_, slot)| slot.enabled && slot.joining.has_run)
    }
}

impl<D: FrameData> Graph<D> {
    /// Has the newcomers declare, and holds back those whose shaders are not yet parsed.
    pub(in crate::graph) fn declare_newcomers(&mut self) -> Result<(), Failure> {
        if !self.may_defer() || self.shaders.tasks.deferring {
            return Ok(());
        }
        if !self.passes.notice_changes(&mut self.resources) || !self.passes.any_has_run() {
            return Ok(());
        }
        let (declared, mut awaited) = self.deferring(|Self { passes, resources, shaders, gpu, .. }| {
            passes.declare_where(&mut Context { resources, shaders, gpu }, Slot::can_be_held)
        });
        if awaited.count() == 0 {
            return declared;
        }
        self.passes.take_other_failures();
        self.hold_newcomers(&mut awaited)
    }

    /// Holds back the latest newcomers until these compiles are done, and ends the attempt if there are any.
    ///
    /// If frames wait for one of them, they wait for all.
    pub(super) fn hold_newcomers(&mut self, awaited: &mut Awaited) -> Result<(), Failure> {
        let newcomers = self.passes.list.slots.iter().filter(|(_, slot)| slot.can_be_held());
        let Some(since) = newcomers.map(|(_, slot)| slot.joining.since.unwrap_or(self.resources.ticks)).max() else {
            return Ok(());
        };
        let is_punctual =
            |it: &Joining| it.must_wait && !it.has_run && it.since.unwrap_or(self.resources.ticks) == since;
        if self.passes.list.slots.iter().any(|(_, slot)| slot.enabled && is_punctual(&slot.joining)) {
            return Ok(());
        }
        self.hold(since, since);
        self.background.cohorts.push(Cohort { since, awaited: std::mem::take(awaited) });
        self.background.has_held = true;
        Err(Error::internal("passes are held back").into())
    }

    /// Moves the newcomers of one cohort to another that is held.
    fn hold(&mut self, from: u64, to: u64) {
        for (id, slot) in self.passes.list.slots.iter_mut() {
            if slot.can_be_held() && slot.joining.since.unwrap_or(self.resources.ticks) == from {
                (slot.enabled, slot.joining.is_held, slot.joining.since) = (false, true, Some(to));
                self.resources.transaction.forget_resets_of(id);
            }
        }
        self.passes.edited(&mut self.resources);
    }

    /// Whether the attempt has ended only to hold passes back.
    pub(in crate::graph) fn has_held(&self) -> bool {
        self.background.has_held
    }

    /// Whether enabled passes are missing from frames.
    pub(in crate::graph) fn is_holding(&self) -> bool {
        !self.background.cohorts.is_empty()
    }

    /// Says whether a failure may come from going on without a compile, which the next attempt then does not do.
    pub(in crate::graph) fn recover_by_waiting(&mut self, failure: &Failure) -> bool {
        if std::mem::take(&mut self.background.has_held) {
            return true;
        }
        let is_stand_in = self.programs.current().is_some_and(|current| current.interim.is_some());
        let needs_more_memory = is_stand_in && matches!(failure.error, Error::OutOfMemory);
        let latest = self.background.cohorts.iter().map(|cohort| cohort.since).max();
        if self.background.is_blocking || (latest.is_none() && !needs_more_memory) {
            return false;
        }
        let blamed = failure.pass.and_then(|pass| self.passes.list.slots.get(pass)).filter(|it| it.can_be_held());
        match blamed.zip(latest) {
            // It may need what a held pass writes or publishes.
            Some((slot, latest)) => self.hold(slot.joining.since.unwrap_or(self.resources.ticks), latest),
            None => {
                self.background.is_blocking = true;
                self.admit_all_passes();
            }
        }
        true
    }

    /// Lets in the passes whose compiles are done, and those that frames are to wait for.
    pub(super) fn admit_passes(&mut self) {
        if !self.is_holding() {
            return;
        }
        let mut cohorts = std::mem::take(&mut self.background.cohorts);
        cohorts.retain_mut(|Cohort { since, awaited }| {
            let slots = self.passes.list.slots.iter().map(|(_, slot)| &slot.joining);
            let members = slots.filter(|it| it.is_held && it.since == Some(*since));
            let may_stay = members.map(|it| it.must_wait).max() == Some(false);
            may_stay && self.may_defer() && !self.is_ready(awaited)
        });
        self.background.cohorts = cohorts;
        self.admit_passes_without_cohort();
    }

    pub(super) fn admit_all_passes(&mut self) {
        self.background.cohorts.clear();
        self.admit_passes_without_cohort();
    }

    fn admit_passes_without_cohort(&mut self) {
        let has_cohort = |it: &Joining| self.background.cohorts.iter().any(|cohort| it.since == Some(cohort.since));
        let mut admitted = Vec::new();
        for (id, slot) in self.passes.list.slots.iter_mut() {
            if slot.joining.is_held && !has_cohort(&slot.joining) {
                (slot.enabled, slot.joining.is_held) = (true, false);
                admitted.push(id);
            }
        }
        for id in admitted {
            self.passes.mark_caches_dirty(id, &mut self.resources);
            self.passes.edited(&mut self.resources);
        }
    }
}
