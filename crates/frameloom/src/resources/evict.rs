//! Frees the resources and contents that have gone unused.

use std::sync::atomic::Ordering::Relaxed;

use frameloom_plan::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Kind, Resources, describe::Base};
use crate::slots::Id;

/// What passes have created in `prepare`, by pass and name, each with its tick.
pub(super) type MadeInPrepare = FxHashMap<(Id, Name), Vec<(Id, u64)>>;

/// What the passes' declarations say of the resources. They are asked only when something could be freed.
pub(crate) trait Declared {
    /// The resources that enabled passes write.
    fn written(&self) -> FxHashSet<Id>;
    /// The resources that any pass names.
    fn named(&self) -> FxHashSet<Id>;
}

impl Resources {
    /// Frees what can come back or has no user left, and says whether there was any.
    ///
    /// `is_idle` gets a resource, whether a history's second object is meant, and the ticks since that was last used.
    pub(crate) fn evict(&mut self, passes: &impl Declared, is_idle: impl Fn(Id, bool, u64) -> bool) -> bool {
        self.promises.collect(self.now());
        let (ticks, mut freed, mut written) = (self.ticks, false, None);
        let mut unowned = Vec::new();
        for (id, entry) in self.entries.iter_mut() {
            freed |= entry.contents.next.take_if(|_| is_idle(id, true, ticks - entry.next_used)).is_some();
            if !is_idle(id, false, ticks - *entry.last_used.get_mut()) {
                continue;
            }
            if let Kind::Output(output) = &mut entry.kind {
                output.resting_texture = None;
            } else if entry.contents.is_lapsed_history() {
                entry.contents = Contents::default();
                freed = true;
            } else if entry.is_cached()
                && !matches!(entry.kind, Kind::Buffer(super::Buffer { pinned: true, .. }))
                && entry.contents.kept.is_some()
                && written.get_or_insert_with(|| passes.written()).contains(&id)
            {
                entry.contents.evict();
                freed = true;
            } else if entry.owner.as_ref().is_some_and(|owner| owner.strong_count() == 0) {
                unowned.push(id);
            }
        }
        unowned.extend(self.superseded_in_prepare(|id, idle| is_idle(id, false, idle) && idle > 0));
        if !unowned.is_empty() {
            freed |= self.remove_unless_named(unowned, passes.named());
        }
        if freed {
            self.changes.configuration_changed();
        }
        freed
    }

    pub(crate) fn ticks_unused(&self, id: Id) -> u64 {
        self.entries.get(id).map_or(u64::MAX, |entry| self.ticks - entry.last_used.load(Relaxed))
    }

    /// What a pass made in `prepare` and has since made again under the same name.
    fn superseded_in_prepare(&mut self, is_idle: impl Fn(Id, u64) -> bool) -> Vec<Id> {
        let mut superseded = Vec::new();
        self.made_in_prepare.retain(|_, made| {
            made.retain(|&(id, _)| self.entries.get(id).is_some());
            let Some(&(_, latest)) = made.last() else { return false };
            let is_unused = |id| {
                self.entries.get(id).is_some_and(|entry| {
                    entry.contents.kept.is_none() && is_idle(id, self.ticks - entry.last_used.load(Relaxed))
                })
            };
            superseded.extend(made.iter().filter(|&&(id, tick)| tick < latest && is_unused(id)).map(|&(id, _)| id));
            true
        });
        superseded
    }

    fn remove_unless_named(&mut self, candidates: Vec<Id>, mut named: FxHashSet<Id>) -> bool {
        named.extend(self.entries.iter().filter_map(|(_, entry)| match entry.kind {
            Kind::Texture(super::Texture { base: Base::Like(other), .. }) => Some(other.id),
            _ => None,
        }));
        let mut removed = false;
        for id in candidates {
            match self.entries.get_mut(id) {
                Some(entry) if named.contains(&id) => *entry.last_used.get_mut() = self.ticks,
                _ => removed |= self.remove(id),
            }
        }
        removed
    }
}
