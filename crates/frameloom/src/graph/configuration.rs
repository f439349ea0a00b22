//! One set of enabled declarations, sizes, outputs and settings, with its programs.

use std::sync::Arc;

use frameloom_plan::{Lifetime, Optimizations, Shape};

use super::{
    background::Interim,
    reuse::{ReuseState, Skipping, Variant, double_buffered},
    visits::Visits,
};
use crate::{
    Resources, Settings, TargetInfo,
    exec::{Bound, Executor, Fit},
    program::{Description, Program, Verdict},
    resources::Kind,
    slots::{Id, unique},
};

/// All that a plan depends on, besides the descriptions of its resources.
#[derive(PartialEq)]
pub(super) struct Key {
    settings: (Optimizations, [bool; 2], u32, bool, usize),
    /// The render size, then each output's.
    pub sizes: Vec<[u32; 2]>,
    outputs: Vec<(Id, Option<TargetInfo>, bool, bool)>,
    pub declarations: Vec<u64>,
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

/// What the graph knows of one [`Key`].
pub(super) struct Configuration {
    pub key: Key,
    /// Tells it from every other.
    pub serial: u64,
    /// Until it is planned or analysed.
    pub description: Option<Description>,
    /// The resources that its nodes use, and those whose sizes they follow.
    pub ids: Vec<Id>,
    /// The cached resources that no enabled pass writes, each with whether it has contents to read.
    unwritten_caches: Vec<(Id, Shape, bool)>,
    verdicts: Vec<Verdict>,
    pub reuse: ReuseState,
    /// The plan of the frame as it was declared.
    pub plain: Option<Planned>,
    /// The plan that takes its place while results are kept.
    pub special: Option<Planned>,
    /// When it got its memory.
    pub visits: Visits,
    pub last_submitted: u64,
    /// It can never apply again, and stays only so that its successor can take over its memory.
    pub dead: bool,
}

impl Configuration {
    /// It has no program yet.
    pub fn new(
        key: Key,
        (description, verdicts): (Description, Vec<Verdict>),
        resources: &Resources,
        visits: Visits,
    ) -> Self {
        let (frame, ids) = (&description.frame, &description.ids);
        let written = description.written();
        let unwritten_caches =
            frame.resources.iter().enumerate().filter_map(|(index, resource)| match resource.lifetime {
                Lifetime::Cached { dirty } if !written[index] => Some((ids[index], resource.shape.clone(), !dirty)),
                _ => None,
            });
        Self {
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
        }
    }

    pub fn current(&self) -> Option<&Planned> {
        self.special.as_ref().or(self.plain.as_ref())
    }

    pub fn applies(&self, key: &Key, resources: &Resources) -> bool {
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

    pub fn has_fit(&self, fit: Fit) -> bool {
        self.bounds().any(|(_, bound)| bound.executor().memory_fit() == fit)
    }

    /// Whether its targets may have another turn, for which the passes that ask for a size will declare again.
    pub fn may_get_successor(&self, current: &Self, now: u64) -> bool {
        self.key.sizes[1..] != current.key.sizes[1..] && now - self.visits.last <= Visits::MOST_TURNS
    }

    /// Whether it may keep its memory while one of other sizes is current.
    pub fn may_stay_bound(&mut self, current: &Self, resources: &Resources) -> bool {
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
    pub fn unbind(&mut self) -> bool {
        let bounds = self.plain.iter_mut().chain(&mut self.special).filter_map(|planned| planned.bound.take());
        bounds.count() > 0
    }

    pub fn without_memory(mut self) -> Self {
        self.unbind();
        self
    }
}
