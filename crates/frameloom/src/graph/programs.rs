//! The configurations that the graph remembers, and when they give up their memory.

use frameloom_plan::Few;
use rustc_hash::FxHashSet;

use super::{
    background::Interim,
    configuration::{Configuration, Key, Planned},
    reuse::Analysis,
    visits::Visits,
};
use crate::{
    Resources, Settings,
    exec::{Fit, Pool},
    program::{Description, Pipelines, Program, Verdict},
    slots::Id,
};

#[derive(Default)]
pub(super) struct Programs {
    /// The most recently chosen one is last.
    list: Vec<Configuration>,
    /// Programs that were replaced in this frame. Their successor takes over their memory.
    replaced: Vec<Planned>,
    /// The configurations that were given up in this frame, without their memory.
    forgotten: Vec<Configuration>,
    pub pool: Pool,
    pub pipelines: Pipelines,
    /// How often another program was chosen.
    pub revision: u64,
    chosen: u64,
    /// The tick since which every frame has had much more of the executor's memory than it needs.
    oversized_since: Option<u64>,
}

impl Programs {
    pub fn configuration(&self) -> Option<&Configuration> {
        self.list.last()
    }

    pub fn configuration_mut(&mut self) -> Option<&mut Configuration> {
        self.list.last_mut()
    }

    pub fn configuration_with_pool(&mut self) -> Option<(&mut Configuration, &Pool)> {
        Some((self.list.last_mut()?, &self.pool))
    }

    pub fn current(&self) -> Option<&Planned> {
        self.list.last()?.current()
    }

    pub fn current_mut(&mut self) -> Option<(&mut Planned, &mut Pool)> {
        let Configuration { special, plain, .. } = self.list.last_mut()?;
        Some((special.as_mut().or(plain.as_mut())?, &mut self.pool))
    }

    /// The current program, with the analysis of its configuration if there is one.
    pub fn analysed_mut(&mut self) -> Option<(Option<&Analysis>, &mut Planned)> {
        let Configuration { special, plain, reuse, .. } = self.list.last_mut()?;
        Some((reuse.analysis.as_ref(), special.as_mut().or(plain.as_mut())?))
    }

    /// Every configuration's programs, the most recently chosen first.
    pub fn remembered(&self) -> impl Iterator<Item = &Program> {
        self.list.iter().rev().flat_map(|it| it.plain.iter().chain(&it.special)).map(|planned| &*planned.program)
    }

    /// Forgets every program, with its memory.
    pub fn clear(&mut self) {
        self.list.clear();
        self.replaced.clear();
        self.pool.trim();
    }

    /// Gives up what rests on replaced resources or declarations, which `gone` has by stamp.
    pub fn retire(&mut self, gone: &FxHashSet<u64>) {
        let any_gone = |ids: &[Id]| ids.iter().any(|id| gone.contains(&id.stamp()));
        for configuration in &mut self.list {
            configuration.dead |=
                any_gone(&configuration.ids) || configuration.key.declarations.iter().any(|it| gone.contains(it));
            self.replaced.extend(configuration.special.take_if(|special| any_gone(special.kept_results())));
        }
    }

    /// Makes the configuration with this key the current one, if there is one.
    pub fn choose(&mut self, key: &Key, resources: &Resources) -> bool {
        let position = self.list.iter().rposition(|configuration| configuration.applies(key, resources));
        position.inspect(|&position| self.list[position..].rotate_left(1)).is_some()
    }

    /// Makes a new configuration the current one. It has no program yet.
    pub fn add_configuration(
        &mut self,
        key: Key,
        described: (Description, Vec<Verdict>),
        resources: &Resources,
        settings: &Settings,
    ) {
        self.drop_unplanned();
        let excess = self.list.len().saturating_sub(settings.cached_plans);
        self.forgotten.extend(self.list.drain(..excess).map(Configuration::without_memory));
        let predecessor = self.list.iter().rfind(|other| other.dead && other.key.sizes == key.sizes);
        let visits = predecessor.map_or(Visits::new(resources.ticks), |predecessor| predecessor.visits.clone());
        self.list.push(Configuration::new(key, described, resources, visits));
    }

    /// Forgets a configuration that never got a program, and says whether there was one.
    pub fn drop_unplanned(&mut self) -> bool {
        self.list.pop_if(|configuration| configuration.current().is_none()).is_some()
    }

    /// Makes current the program for the variant that the configuration wants, and says whether there is one.
    pub fn switch_to_wanted(&mut self, declined: u64) -> bool {
        let Some(Configuration { special, plain, reuse, .. }) = self.list.last_mut() else { return true };
        if reuse.wanted.is_plain() {
            self.replaced.extend(special.take());
            plain.as_ref().is_some_and(|plain| plain.declined == declined)
        } else {
            special.as_ref().is_some_and(|special| special.declined == declined && special.variant == reuse.wanted)
        }
    }

    /// Gives the current configuration the program that it wants.
    pub fn add(&mut self, planned: Planned) {
        if let Some(configuration) = self.list.last_mut() {
            let place = if planned.variant.is_plain() { &mut configuration.plain } else { &mut configuration.special };
            self.replaced.extend(place.replace(planned));
        }
    }

    /// Notes that the current program is about to get its memory.
    pub fn mark_used(&mut self, tick: u64) {
        let Some(configuration) = self.list.last_mut() else { return };
        configuration.visits.note(tick);
        let serial = configuration.current().map_or(0, |planned| planned.serial);
        self.revision += u64::from(std::mem::replace(&mut self.chosen, serial) != serial);
    }

    pub fn take_replaced(&mut self) -> Vec<Planned> {
        std::mem::take(&mut self.replaced)
    }

    pub fn take_forgotten(&mut self) -> Vec<Configuration> {
        std::mem::take(&mut self.forgotten)
    }

    /// Frees the memory of programs that have not run for `ticks`, or with `None` of all. Says whether there was any.
    ///
    /// A plan for other sizes stays as long, but keeps its memory only if it is due back or has next to none of its own.
    pub fn evict(&mut self, resources: &Resources, ticks: Option<u64>) -> bool {
        let Some((current, others)) = self.list.split_last_mut() else { return false };
        let now = resources.ticks;
        let is_over = |since: u64| ticks.is_none_or(|ticks| now - since > ticks);
        // The render scale has settled below what the heaps were made for, or the passes that needed them are off.
        self.oversized_since = current.has_fit(Fit::Oversized).then(|| self.oversized_since.unwrap_or(now));
        let shrinks = self.oversized_since.take_if(|since| is_over(*since)).is_some();
        let (mut freed, mut forgotten) = (false, Few::new());
        for other in others {
            let programs = other.plain.iter_mut().chain(&mut other.special);
            programs.filter_map(|planned| planned.interim.as_mut()).for_each(Interim::lose_interest);
            let (is_idle, has_other_sizes) = (is_over(other.visits.last), other.key.sizes != current.key.sizes);
            let is_forgotten = match other.dead {
                true => is_idle || !other.may_get_successor(current, now),
                false => is_idle && has_other_sizes,
            };
            let stays_bound = !(is_idle || is_forgotten || (shrinks && other.has_fit(Fit::Oversized)))
                && (!has_other_sizes || other.may_stay_bound(current, resources));
            freed |= !stays_bound && other.unbind();
            forgotten.extend(is_forgotten.then_some(other.serial));
        }
        let is_idle = is_over(current.visits.last) || (current.dead && now > current.visits.last);
        freed |= (is_idle || shrinks) && current.unbind();
        if let (Some(plain), Some(_)) = (&mut current.plain, &current.special) {
            freed |= plain.bound.take().is_some();
        }
        self.forgotten.extend(self.list.extract_if(.., |other| forgotten.contains(&other.serial)));
        freed
    }
}
