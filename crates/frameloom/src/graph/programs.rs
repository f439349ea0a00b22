//! The configurations that the graph remembers, their plans, and the memory that those hold.

use std::sync::Arc;

use frameloom_plan::{Few, Lifetime, Optimizations, Shape};
use rustc_hash::FxHashSet;

use super::{
    background::Interim,
    reuse::{Analysis, ReuseState, Skipping, Variant, double_buffered},
    visits::Visits,
};
use crate::{
    Resources, Settings, TargetInfo,
    exec::{Bound, Executor, Fit, Pool},
    program::{Description, Pipelines, Program, Verdict},
    resources::Kind,
    slots::{Id, unique},
};

/// All that a plan depends on, besides the descriptions of its resources.
#[derive(PartialEq)]
pub(super) struct Key {
    settings: (Optimizations, [bool; 2], u32, bool, usize),
    /// The render size, then each output's.
    sizes: Vec<[u32; 2]>,
    outputs: Vec<(Id, Option<TargetInfo>, bool, bool)>,
    declarations: Vec<u64>,
    wgpu_only: Vec<(Id, &'static str)>,
}

impl Key {
    pub fn new(declarations: Vec<u64>, resources: &Resources, settings: &Settings, executor: &dyn Executor) -> Self {
        let (mut sizes, mut outputs) = (vec![resources.render_size()], Vec::new());
        for (id, entry) in resources.entries.iter() {
            if let Kind::Output(output) = &entry.kind {
                sizes.extend(output.info.map(|info| [info.size.width, info.size.height]));
                outputs.push((id, output.info, output.present, output.surface));
            }
        }
        let Settings { optimizations, tile_based, prefer_compute, tile_bits, poison, max_passes_per_submit, .. } =
            *settings;
        let settings = (optimizations, [tile_based, prefer_compute], tile_bits, poison, max_passes_per_submit);
        Self { settings, sizes, outputs, declarations, wgpu_only: executor.wgpu_only().to_vec() }
    }
}

/// A program with what it has been given so far.
pub(super) struct Planned {
    pub program: Arc<Program>,
    /// Tells it from every other.
    pub serial: u64,
    /// `None` before its first frame, and after eviction.
    pub bound: Option<Bound>,
    pub pipelines_built: bool,
    pub variant: Variant,
    /// What it waits for, if it only stands in.
    pub interim: Option<Interim>,
    /// The revision of the declined optimisations that it was planned with.
    pub declined: u64,
    pub skipping: Option<Skipping>,
    /// By resource: whether it is a history whose two objects trade places.
    pub double_buffered: Vec<bool>,
}

impl Planned {
    pub fn new(program: Program, variant: Variant, declined: u64) -> Self {
        Self {
            double_buffered: double_buffered(&program.frame, &program.plan),
            program: Arc::new(program),
            serial: unique(),
            bound: None,
            pipelines_built: false,
            variant,
            interim: None,
            declined,
            skipping: None,
        }
    }

    /// The resources that hold its cuts.
    pub fn kept_results(&self) -> &[Id] {
        &self.program.ids[self.program.ids.len() - self.variant.frontier.cuts.len()..]
    }
}

/// One set of enabled declarations, sizes, outputs and settings.
pub(super) struct Configuration {
    key: Key,
    /// Tells it from every other.
    pub serial: u64,
    /// Until it is planned or analysed.
    pub description: Option<Description>,
    /// The resources that its nodes use, and those whose sizes they follow.
    ids: Vec<Id>,
    /// The cached resources that no enabled pass writes, each with whether it has contents to read.
    unwritten_caches: Vec<(Id, Shape, bool)>,
    verdicts: Vec<Verdict>,
    pub reuse: ReuseState,
    /// The plan of the frame as it was declared.
    plain: Option<Planned>,
    /// The plan that takes its place while results are kept.
    special: Option<Planned>,
    /// When it got its memory.
    visits: Visits,
    pub last_submitted: u64,
    /// It can never apply again, and stays only so that its successor can take over its memory.
    dead: bool,
}

impl Configuration {
    fn current(&self) -> Option<&Planned> {
        self.special.as_ref().or(self.plain.as_ref())
    }

    fn applies(&self, key: &Key, resources: &Resources) -> bool {
        let has_contents = |id, shape| resources.entries.get(id).is_some_and(|it| it.contents.has_clean_cell(shape));
        !self.dead
            && self.key == *key
            && self.verdicts_stand(resources)
            && self.unwritten_caches.iter().all(|it| has_contents(it.0, &it.1) == it.2)
    }

    /// Whether the uniforms that steer its shaders' reads still do as they did.
    #[inline]
    pub fn verdicts_stand(&self, resources: &Resources) -> bool {
        self.verdicts.iter().all(|verdict| verdict.stands(resources))
    }

    fn bounds(&self) -> impl Iterator<Item = (&Program, &Bound)> {
        self.plain.iter().chain(&self.special).filter_map(|it| Some((&*it.program, it.bound.as_ref()?)))
    }

    fn has_fit(&self, fit: Fit) -> bool {
        self.bounds().any(|(_, bound)| bound.executor().memory_fit() == fit)
    }

    /// Whether its targets may have another turn, for which the passes that ask for a size will declare again.
    fn may_get_successor(&self, current: &Self, now: u64) -> bool {
        self.key.sizes[1..] != current.key.sizes[1..] && now - self.visits.last <= Visits::MOST_TURNS
    }

    /// Whether it may keep its memory while one of other sizes is current.
    fn may_stay_bound(&mut self, current: &Self, resources: &Resources) -> bool {
        let is_only_scale = self.key.sizes[1..] == current.key.sizes[1..];
        if self.visits.is_due_back(resources.ticks, is_only_scale) {
            return true;
        }
        if !is_only_scale || self.has_fit(Fit::Outgrown) {
            return false;
        }
        let beside = current.current().and_then(|planned| planned.bound.as_ref());
        self.visits.is_cheap = self.visits.is_cheap
            || self.bounds().all(|(program, bound)| bound.is_cheap_beside(beside, program, resources));
        self.visits.is_cheap
    }

    /// Frees its programs' memory, and says whether they had any.
    fn unbind(&mut self) -> bool {
        let bounds = self.plain.iter_mut().chain(&mut self.special).filter_map(|planned| planned.bound.take());
        bounds.count() > 0
    }

    fn without_memory(mut self) -> Self {
        self.unbind();
        self
    }
}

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
        (description, verdicts): (Description, Vec<Verdict>),
        resources: &Resources,
        settings: &Settings,
    ) {
        self.drop_unplanned();
        let excess = self.list.len().saturating_sub(settings.cached_plans);
        self.forgotten.extend(self.list.drain(..excess).map(Configuration::without_memory));
        let (frame, ids) = (&description.frame, &description.ids);
        let written = description.written();
        let unwritten_caches =
            frame.resources.iter().enumerate().filter_map(|(index, resource)| match resource.lifetime {
                Lifetime::Cached { dirty } if !written[index] => Some((ids[index], resource.shape.clone(), !dirty)),
                _ => None,
            });
        let predecessor = self.list.iter().rfind(|other| other.dead && other.key.sizes == key.sizes);
        let visits = predecessor.map_or(Visits::new(resources.ticks), |predecessor| predecessor.visits.clone());
        self.list.push(Configuration {
            key,
            serial: unique(),
            ids: resources.with_followed(ids),
            unwritten_caches: unwritten_caches.collect(),
            verdicts,
            reuse: ReuseState::new(&description),
            description: Some(description),
            plain: None,
            special: None,
            visits,
            last_submitted: 0,
            dead: false,
        });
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
