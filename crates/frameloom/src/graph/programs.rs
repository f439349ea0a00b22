//! The plans that the graph remembers, by configuration, and the memory that they hold.

use std::sync::Arc;

use frameloom_plan::Optimizations;
use rustc_hash::FxHashSet;

use super::passes::Passes;
use crate::{
    FrameData, Resources, Settings, TargetInfo,
    device::{Gpu, RECENT_FRAMES},
    exec::{Bound, Executor, Pool},
    program::{Pipelines, Program},
    resources::{Contents, Kind},
    shaders::Declined,
    slots::Id,
};

/// All that a plan depends on, besides the descriptions of its resources.
#[derive(PartialEq)]
pub(super) struct Key {
    settings: (Optimizations, bool, u32, bool, usize),
    /// The render size, then each output's.
    sizes: Vec<[u32; 2]>,
    outputs: Vec<(Id, Option<TargetInfo>, bool, bool)>,
    dirty: Vec<Id>,
    declarations: Vec<u64>,
    wgpu_only: Vec<(Id, &'static str)>,
    declined: u64,
}

impl Key {
    pub fn new(
        declarations: Vec<u64>,
        resources: &Resources,
        settings: &Settings,
        executor: &dyn Executor,
        declined: &Declined,
    ) -> Self {
        let (mut sizes, mut outputs, mut dirty) = (vec![resources.render_size()], Vec::new(), Vec::new());
        for (id, entry) in resources.entries.iter() {
            if let Kind::Output(output) = &entry.kind {
                sizes.extend(output.info.map(|info| [info.size.width, info.size.height]));
                outputs.push((id, output.info, output.present, output.surface));
            } else if entry.is_cached() && resources.is_dirty(id) {
                dirty.push(id);
            }
        }
        let settings = (
            settings.optimizations,
            settings.tile_based,
            settings.tile_bits,
            settings.poison,
            settings.max_passes_per_submit,
        );
        Self {
            settings,
            sizes,
            outputs,
            dirty,
            declarations,
            wgpu_only: executor.wgpu_only().to_vec(),
            declined: declined.revision(),
        }
    }
}

pub(super) struct Cached {
    key: Key,
    pub program: Arc<Program>,
    /// `None` before its first frame, and after eviction.
    pub bound: Option<Bound>,
    pub pipelines_built: bool,
    last_used: u64,
    /// It can never apply again, and stays only so that its successor can take over its memory.
    dead: bool,
}

#[derive(Default)]
pub(super) struct Programs {
    /// The most recently chosen one is last.
    list: Vec<Cached>,
    pub pool: Pool,
    pub pipelines: Pipelines,
    /// How often another program was chosen.
    pub revision: u64,
}

impl Programs {
    pub fn current(&self) -> Option<&Cached> {
        self.list.last()
    }

    pub fn current_mut(&mut self) -> Option<(&mut Cached, &mut Pool)> {
        Some((self.list.last_mut()?, &mut self.pool))
    }

    /// Forgets every program, with its memory.
    pub fn clear(&mut self) {
        self.list.clear();
        self.pool.trim();
    }

    /// Gives up the programs that rest on replaced resources or declarations.
    pub fn retire(&mut self, resources: &mut Vec<Id>, declarations: &mut Vec<u64>) {
        if resources.is_empty() && declarations.is_empty() {
            return;
        }
        let gone: FxHashSet<u64> = resources.drain(..).map(Id::stamp).chain(declarations.drain(..)).collect();
        for cached in &mut self.list {
            let mut stamps =
                cached.program.ids.iter().map(|id| id.stamp()).chain(cached.key.declarations.iter().copied());
            cached.dead |= stamps.any(|stamp| gone.contains(&stamp));
        }
    }

    /// Makes the program with this key the current one, if there is one.
    pub fn choose(&mut self, key: &Key) -> bool {
        let Some(position) = self.list.iter().rposition(|cached| !cached.dead && cached.key == *key) else {
            return false;
        };
        self.revision += u64::from(position + 1 != self.list.len());
        self.list[position..].rotate_left(1);
        true
    }

    pub fn add(&mut self, key: Key, program: Program, now: u64, settings: &Settings) {
        // Frames that keep failing never reach `evict`, so the bound holds here too.
        let excess = self.list.len().saturating_sub(settings.cached_plans);
        self.list.drain(..excess);
        self.list.push(Cached {
            key,
            program: Arc::new(program),
            bound: None,
            pipelines_built: false,
            last_used: now,
            dead: false,
        });
        self.revision += 1;
    }

    /// Frees what has not been used for a while. With `everything`, frees all that can come back.
    pub fn evict<D: FrameData>(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        passes: &Passes<D>,
        settings: &Settings,
        everything: bool,
    ) {
        let now = resources.frames;
        let Some((current, others)) = self.list.split_last_mut() else { return };
        current.last_used = now;
        let mut freed = everything;
        for cached in others {
            let age = now - cached.last_used;
            // Two sizes may take turns. A size that has been left for longer is a window's past.
            cached.dead |= age > 1 && cached.key.sizes != current.key.sizes;
            freed |= cached.bound.take_if(|_| everything || cached.dead || age > settings.evict_after).is_some();
        }
        current.bound.take_if(|_| everything);
        let (before, mut position) = (self.list.len(), 0);
        self.list.retain(|cached| {
            position += 1;
            position == before || !cached.dead
        });
        if everything || now.is_multiple_of(2 * RECENT_FRAMES) {
            let unused_for = if everything { 0 } else { settings.evict_after };
            freed |= evict_contents(resources, passes, unused_for);
            gpu.forget_bindings_before(now.saturating_sub(RECENT_FRAMES));
        }
        if freed {
            gpu.forget_bindings_before(u64::MAX);
            self.pool.trim();
        }
    }
}

/// Frees cached resources that their writers can rebuild, and second halves of history.
fn evict_contents<D: FrameData>(resources: &mut Resources, passes: &Passes<D>, unused_for: u64) -> bool {
    let (now, mut freed) = (resources.frames, false);
    // A frame stamps what it uses before the count advances.
    for (id, entry) in
        resources.entries.iter_mut().filter(|(_, entry)| now - entry.last_used > unused_for.saturating_add(1))
    {
        freed |= entry.contents.next.take().is_some();
        if entry.is_cached() && entry.contents.kept.is_some() && passes.has_enabled_writer(id) {
            entry.contents = Contents::default();
            freed = true;
        }
    }
    resources.stale |= freed;
    freed
}
