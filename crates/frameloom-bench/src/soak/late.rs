//! Compiles that finish late, in any order, or never.

use std::sync::{Arc, Mutex, PoisonError};

use frameloom::{Graph, Task};

use crate::{
    frames::{Stage, Tick},
    random::Dice,
};

/// Stands in for a thread pool, so that a seed gives the same timing in every run.
#[derive(Default)]
pub(super) struct LateCompiles {
    queue: Arc<Mutex<Vec<Task>>>,
    /// The positions of the passes that the reference is going without, because the last frame did.
    withheld: Vec<usize>,
}

impl LateCompiles {
    /// Becomes the spawner of a graph, whose frames wait for every pass that it has now but those that `may_be_late`.
    pub fn serve(&self, graph: &mut Graph<Tick>, may_be_late: impl Fn(frameloom::PassId) -> bool) {
        let queue = self.queue.clone();
        graph.set_spawner(move |task| queue.lock().unwrap_or_else(PoisonError::into_inner).push(task));
        let punctual: Vec<_> = graph.passes().map(|pass| pass.id).filter(|&id| !may_be_late(id)).collect();
        punctual.into_iter().for_each(|id| graph.set_wait(id, true));
    }

    /// Runs some of the waiting tasks and drops a few. Says how many ran.
    pub fn run_some(&self, dice: &mut Dice) -> u32 {
        let waiting = std::mem::take(&mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner));
        let mut ran = 0;
        for task in waiting {
            match dice.below(100) {
                0..=29 => {
                    task();
                    ran += 1;
                }
                30..=31 => drop(task),
                _ => self.queue.lock().unwrap_or_else(PoisonError::into_inner).push(task),
            }
        }
        ran
    }

    /// Disables in the reference what the subject's last frame went without, and gives those passes.
    pub fn withhold(&mut self, subject: &Stage, reference: &mut Stage) -> &[usize] {
        let late = subject.graph.pending().passes;
        let is_late = |id| late.contains(&id) && subject.graph.is_enabled(id);
        self.withheld = (0..subject.passes.len()).filter(|&pass| subject.passes[pass].is_some_and(is_late)).collect();
        self.set_enabled(reference, false);
        &self.withheld
    }

    /// Enables them again.
    pub fn give_back(&mut self, reference: &mut Stage) {
        self.set_enabled(reference, true);
        self.withheld.clear();
    }

    fn set_enabled(&self, reference: &mut Stage, enabled: bool) {
        let ids = self.withheld.iter().filter_map(|&pass| reference.passes[pass]);
        ids.for_each(|id| reference.graph.set_enabled(id, enabled));
    }
}

/// A cache whose writer is late keeps its old contents meanwhile, which the reference cannot tell.
pub(super) fn wait_for_cache_writers(Stage { graph, spec, passes, .. }: &mut Stage) {
    let writers = spec.passes.iter().zip(passes).filter(|(pass, _)| spec.writes_cached(pass));
    writers.filter_map(|(_, id)| *id).for_each(|id| graph.set_wait(id, true));
}
