//! Compiles on the host's threads, while frames run with what exists.
//!
//! | module | job |
//! | --- | --- |
//! | `awaited` | starts a program's pipelines, and follows them until they are built |
//! | `interim` | the plain plan that stands in for the optimised one |
//! | `joining` | the passes that stay out of frames until their own pipelines exist |
//! | `reload` | the edits that stay out of frames likewise |
//! | `warm_up` | compiles for every pass ahead of the first frame |
//!
//! Whatever cannot go on without a compile waits for it, so every frame is one that the graph could render with no threads.

mod awaited;
mod interim;
mod joining;
#[cfg(feature = "hot-reload")]
mod reload;
mod warm_up;

pub use self::warm_up::Progress;
use self::{awaited::Awaited, joining::Cohort, warm_up::WarmUp};
pub(super) use self::{interim::Interim, joining::Joining};
use crate::{FrameData, Graph, PassId};

/// What [`Graph::pending`] tells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pending {
    /// The compiles that frames have asked for and not yet taken up.
    pub tasks: usize,
    /// The enabled passes that stay out of frames until theirs are done.
    pub passes: Vec<PassId>,
}

impl Pending {
    /// Whether frames run every enabled pass, fully optimised.
    pub fn is_empty(&self) -> bool {
        self.tasks == 0 && self.passes.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Background {
    /// Whether the next frame waits for all that it needs.
    is_blocking: bool,
    /// The passes that are held back, by the frame that they were enabled for.
    cohorts: Vec<Cohort>,
    /// Whether the attempt under way has ended in order to hold some back.
    has_held: bool,
    /// The plain pipelines of the last frame that waited, which are what lets later ones go on.
    reserve: Awaited,
    #[cfg(feature = "hot-reload")]
    postponed: reload::Postponed,
    warm_up: WarmUp,
}

impl<D: FrameData> Graph<D> {
    /// Compiles shaders and pipelines on your threads, so that frames do not wait for them. Call it before the first frame.
    ///
    /// `spawn` hands a task to any thread and returns. With rayon that is `|task| rayon::spawn(task)`. Until a fused or
    /// merged pipeline is ready, frames run the plain ones and give the same picture. A pass whose own pipelines are not
    /// ready joins a few frames later, as if it had been enabled then: see [`set_wait`](Self::set_wait).
    ///
    /// A frame still waits when it has no right picture without a compile, as the first one does. It then runs the tasks
    /// that no thread has started, so a pool that is busy, or that drops tasks, cannot hang it.
    ///
    /// Tasks also free what a new size has replaced. Dropping the graph waits for those that are running.
    #[cfg(not(target_family = "wasm"))]
    pub fn set_spawner(&mut self, spawn: impl Fn(crate::Task) + Send + Sync + 'static) {
        self.shaders.tasks.spawner = Some(crate::device::Spawner::new(spawn));
    }

    /// What frames are going without while it compiles. Frames take up the results, so keep rendering until it is empty.
    pub fn pending(&self) -> Pending {
        let Background { cohorts, reserve, .. } = &self.background;
        let interim = self.programs.current().and_then(|current| current.interim.as_ref());
        let awaited = cohorts.iter().map(|cohort| &cohort.awaited).chain(interim.map(|it| &it.awaited));
        #[cfg(feature = "hot-reload")]
        let awaited = awaited.chain([&self.background.postponed.awaited]);
        let held = self.passes.list.iter().filter(|(_, slot)| slot.joining.is_held);
        Pending {
            tasks: awaited.chain([reserve]).map(Awaited::count).sum(),
            passes: held.map(|(id, _)| PassId(id)).collect(),
        }
    }

    /// Has frames wait for a pass's pipelines, rather than go on without it. That is for a pass that must not be late, or
    /// that is enabled for one frame only. Frames then also wait for the passes that are enabled along with it.
    pub fn set_wait(&mut self, pass: impl Into<PassId>, wait: bool) {
        if let Some(slot) = self.slot_mut(pass.into(), "set_wait") {
            slot.joining.must_wait = wait;
        }
    }

    /// Has the next frame wait for all that it needs, so that it runs every enabled pass, fully optimised.
    pub fn wait_for_compiles(&mut self) {
        self.background.is_blocking = true;
    }

    /// Whether a frame may go on while something that it would use is being compiled.
    pub(super) fn may_defer(&self) -> bool {
        self.shaders.tasks.has_spawner() && !self.background.is_blocking
    }

    /// Takes up what has finished since the last frame.
    pub(super) fn poll_compiles(&mut self) {
        #[cfg(feature = "hot-reload")]
        self.take_edits();
        self.admit_passes();
        if self.background.reserve.count() > 0 {
            let mut reserve = std::mem::take(&mut self.background.reserve);
            if !self.is_ready(&mut reserve) {
                self.background.reserve = reserve;
            }
        }
    }

    pub(super) fn advance_compiles(&mut self) {
        self.background.is_blocking = false;
        self.shaders.tasks.next_frame();
        self.background.warm_up.end_if_done();
    }

    /// Gives up every compile, because the device or the executor that it was for is gone.
    pub(super) fn forget_compiles(&mut self) {
        self.admit_all_passes();
        self.background = Background { is_blocking: self.background.is_blocking, ..Background::default() };
        self.shaders.tasks.clear();
    }
}
