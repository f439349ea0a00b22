//! Frees the memory that frames no longer use.

use frameloom_plan::Backing;
use rustc_hash::FxHashSet;

use crate::{
    FrameData, Graph,
    device::{Garbage, RECENT_FRAMES},
};

impl<D: FrameData> Graph<D> {
    /// Gives up the programs and node histories that rest on replaced resources or declarations.
    pub(super) fn retire(&mut self) {
        let resources = self.resources.changes.take_redescribed();
        let declarations = self.passes.take_retired();
        if resources.is_empty() && declarations.is_empty() {
            return;
        }
        let gone: FxHashSet<u64> = resources.iter().map(|id| id.stamp()).chain(declarations.iter().copied()).collect();
        self.programs.retire(&gone);
        if !declarations.is_empty() {
            self.reuse.retire(&gone);
        }
    }

    /// Frees what has gone unused for a while. It runs after every frame, submitted or not.
    pub(super) fn evict(&mut self) {
        let (ticks, evict_after) = (self.resources.ticks, self.settings.evict_after);
        self.shaders.tasks.free_overdue(1);
        let mut garbage = Garbage::default();
        let mut freed = self.release_replaced();
        if ticks.is_multiple_of(2 * RECENT_FRAMES) {
            self.reuse.evict(&mut self.resources, evict_after);
            freed |= self.resources.evict(&self.passes, |_, _, idle| idle > evict_after);
            self.gpu.forget_bindings_before(self.resources.frames.saturating_sub(RECENT_FRAMES), &mut garbage);
        }
        self.retire();
        freed |= self.release_replaced();
        if self.programs.evict(&self.resources, Some(evict_after)) || freed {
            self.forget_freed(&mut garbage);
        }
        garbage.add(self.programs.take_forgotten());
        // While a window is dragged, each frame gives up as much memory as it has taken.
        self.shaders.tasks.dispose(garbage, 1);
    }

    /// Frees all that can come back, apart from the kept contents that the current program needs.
    pub(super) fn evict_everything(&mut self) {
        let needed = self.programs.current().into_iter().flat_map(|planned| {
            planned.program.plan.allocations.iter().filter_map(|allocation| match allocation.backing {
                Backing::Kept(resource) | Backing::Imported(resource) => Some((planned.program.ids[resource], false)),
                Backing::Next(resource) => Some((planned.program.ids[resource], true)),
                _ => None,
            })
        });
        let needed: FxHashSet<_> = needed.collect();
        self.reuse.give_up_memory(&mut self.resources);
        self.resources.evict(&self.passes, |id, next, _| !needed.contains(&(id, next)));
        self.retire();
        self.release_replaced();
        self.programs.evict(&self.resources, None);
        self.forget_freed(&mut Garbage::default());
        self.shaders.tasks.free_overdue(u64::MAX);
        // wgpu frees memory only once the frames in flight are done with it.
        _ = self.gpu.device.poll(wgpu::PollType::wait_indefinitely());
    }

    /// Drops the programs that have been replaced, with the results that only they kept. Says whether there were any.
    fn release_replaced(&mut self) -> bool {
        let replaced = self.programs.take_replaced();
        for planned in &replaced {
            let current = self.programs.current().map_or(&[][..], |current| current.kept_results());
            self.reuse.release(planned.kept_results(), current, &mut self.resources);
        }
        !replaced.is_empty()
    }

    /// Views and bind groups would keep freed textures alive.
    fn forget_freed(&mut self, garbage: &mut Garbage) {
        self.gpu.forget_bindings_before(u64::MAX, garbage);
        self.programs.pool.trim();
    }

    /// Bounds what the caches of GPU objects keep for programs that may never return.
    pub(super) fn trim_caches(&mut self) {
        self.programs.pool.trim();
        let mut garbage = Garbage::default();
        self.programs.pipelines.trim(&mut garbage);
        self.gpu.trim();
        self.executor.trim(&mut garbage);
        self.shaders.trim(&mut garbage);
        // A pool that is busy with compiles may take this long.
        self.shaders.tasks.dispose(garbage, 30);
    }
}
