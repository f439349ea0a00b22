//! A frame as a transaction: it is submitted whole and the graph advances, or nothing happens.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rustc_hash::FxHashSet;
use web_time::Instant;

use super::record::Commands;
use crate::{Error, FrameData, Graph, Recorded, Target, TextureHandle};

/// What became of a frame that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It went to the GPU.
    Submitted,
    /// There was nothing to draw on: the window is empty or hidden, or its surface timed out. Nothing advanced.
    Skipped,
}

impl<D: FrameData> Graph<D> {
    /// Renders a frame to a texture or a [`Surface`](crate::Surface), in one submit.
    ///
    /// After an error nothing of the frame was submitted: history, dirty marks and readbacks are as they were, the
    /// last picture stays on screen, and the next frame can succeed. The same holds after a pass panics.
    ///
    /// On wgpu 30 that ends where wgpu refuses the submit itself, for something destroyed or mapped, and the frame has
    /// several command buffers: with a thread pool, the Vulkan executor or a [`Region`](crate::Region). wgpu may then
    /// take the earlier ones for done, and only a new device is sure to be sound.
    ///
    /// In a browser, wgpu's errors arrive after the submit. A later call reports them, naming the pass or leaving out an
    /// optional one, and by then history has been reset and cached resources are dirty.
    pub fn render<'t>(&mut self, data: &D::Data<'_>, target: impl Into<Target<'t>>) -> Result<Outcome, Error> {
        self.render_to(data, &mut [(self.output(), target.into())])
    }

    /// Renders a frame to some of the [outputs](crate::Resources::add_output), or to none.
    ///
    /// What they share is done once, and what only the other outputs need is culled. An empty target counts as not
    /// given, and if all are empty the frame is skipped.
    pub fn render_to(&mut self, data: &D::Data<'_>, targets: &mut [(TextureHandle, Target)]) -> Result<Outcome, Error> {
        profiling::scope!("frameloom::render");
        let started = self.settings.timings.then(Instant::now);
        let Some(commands) = self.record_hosted(data, targets, true)? else { return Ok(Outcome::Skipped) };
        self.submit(commands)?;
        self.advance(targets, started, false);
        Ok(Outcome::Submitted)
    }

    /// Records a frame for you to submit with your own commands. `None` means that it was [skipped](Outcome::Skipped).
    ///
    /// ```
    /// # use frameloom::*;
    /// # let gpu = frameloom_testing::Gpu::new();
    /// # let (queue, target) = (&gpu.queue, gpu.target(wgpu::TextureFormat::Rgba8Unorm, [2, 2]));
    /// # let mut graph: Graph = Graph::new(&gpu.device, queue, wgpu::TextureFormat::Rgba8Unorm);
    /// if let Some(mut frame) = graph.record(&(), &target)? {
    ///     queue.submit(frame.take_commands());
    ///     frame.submitted();
    /// }
    /// # assert_eq!(graph.frame_index(), 1);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn record<'a>(
        &'a mut self,
        data: &D::Data<'_>,
        target: impl Into<Target<'a>>,
    ) -> Result<Option<Recorded<'a, D>>, Error> {
        self.record_to(data, vec![(self.output(), target.into())])
    }

    /// Like [`record`](Self::record), with targets as for [`render_to`](Self::render_to).
    pub fn record_to<'a>(
        &'a mut self,
        data: &D::Data<'_>,
        mut targets: Vec<(TextureHandle, Target<'a>)>,
    ) -> Result<Option<Recorded<'a, D>>, Error> {
        profiling::scope!("frameloom::record");
        let started = self.settings.timings.then(Instant::now);
        let commands = self.record_hosted(data, &mut targets, false)?;
        Ok(commands.map(|commands| Recorded::new(self, commands, targets, started)))
    }

    /// Whether a frame would change this target or anything that the graph keeps, or has a side effect. If not, a host can
    /// leave it out and sleep until something happens.
    ///
    /// The passes declare and prepare, and draws are compared, but nothing is recorded or submitted. The graph cannot know
    /// when a window or a texture has lost its picture, so render then in any case.
    ///
    /// ```
    /// # use frameloom::*;
    /// # let gpu = frameloom_testing::Gpu::new();
    /// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
    /// # let target = graph.create_target([2, 2])?;
    /// # graph.add_pass(Transfer::new("clear").clear(graph.output()));
    /// while graph.would_change(&(), &target)? {
    ///     graph.render(&(), &target)?;
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn would_change<'t>(&mut self, data: &D::Data<'_>, target: impl Into<Target<'t>>) -> Result<bool, Error> {
        self.would_change_any(data, &mut [(self.output(), target.into())])
    }

    /// Like [`would_change`](Self::would_change), with targets as for [`render_to`](Self::render_to).
    pub fn would_change_any(
        &mut self,
        data: &D::Data<'_>,
        targets: &mut [(TextureHandle, Target)],
    ) -> Result<bool, Error> {
        self.note_question();
        let changes = self.with_canvases(targets, |graph, targets| {
            graph.with_retries(targets, |graph, _| {
                graph.prepare_frame(data)?;
                let is_unchanged = graph.is_frame_unchanged();
                graph.resources.transaction.forget_prepared_resets();
                graph.roll_back();
                Ok(Some(!is_unchanged))
            })
        })?;
        Ok(changes.is_some_and(|changes| changes || !self.pending().is_empty()))
    }

    pub(super) fn record_frame(
        &mut self,
        data: &D::Data<'_>,
        targets: &mut [(TextureHandle, Target)],
        may_submit: bool,
    ) -> Result<Option<Commands>, Error> {
        self.resources.ticks += 1;
        self.with_retries(targets, |graph, targets| graph.attempt(data, targets, may_submit))
    }

    /// After an error the frame has been abandoned.
    pub(super) fn submit(&mut self, commands: Commands) -> Result<(), Error> {
        let may_run_in_part = commands.needs_several_submits();
        let submitted = commands.submit(&self.gpu);
        if submitted.is_err() && may_run_in_part {
            self.spoil_rebuilt();
        }
        self.check_device().and(submitted).inspect_err(|_| self.abandon())
    }

    /// Moves on from a frame that was submitted, or `handed_over` to a host that will submit it.
    pub(super) fn advance(
        &mut self,
        targets: &mut [(TextureHandle, Target)],
        started: Option<Instant>,
        handed_over: bool,
    ) {
        #[cfg(target_family = "wasm")]
        self.late.end_batch(Some(self.resources.frames));
        let cpu = started.map(|started| started..Instant::now());
        // The frame is on the GPU, so the user's code cannot stop the graph from moving on. Its panic waits until the end.
        let mut presented = Ok(());
        for (handle, target) in targets {
            if let (Target::Swapchain(swapchain), true) = (&mut *target, self.touches(*handle)) {
                presented = presented.and(catch_unwind(AssertUnwindSafe(|| swapchain.present(&self.gpu.queue))));
            }
        }
        self.resources.awaits_host_submit = handed_over;
        self.release_surfaces();
        self.advance_reuse();
        self.advance_histories();
        self.note_shown();
        self.advance_compiles();
        if let Some((program, cpu)) = self.programs.current().map(|current| &current.program).zip(cpu) {
            if handed_over {
                self.hosted.timed = Some((program.clone(), cpu));
            } else if let Some(timer) = &mut self.timer {
                timer.submitted(program, self.resources.frames, cpu);
            }
        }
        self.resources.commit(|pass| self.passes.list.slots.get(pass).is_some_and(|slot| slot.enabled));
        self.submitted_sizes = [self.resources.output_size(), self.resources.render_size()];
        self.evict();
        if let Err(panic) = presented.and(self.passes.submitted(handed_over)) {
            resume_unwind(panic);
        }
    }

    /// Makes what the frame wrote to each history its previous version.
    fn advance_histories(&mut self) {
        let Some(planned) = self.programs.current() else { return };
        let (plan, ids) = (&planned.program.plan, &planned.program.ids);
        let left_alone: FxHashSet<_> = planned.skipping.iter().flat_map(|skipping| skipping.left_alone()).collect();
        for &resource in &plan.advanced {
            if let Some(entry) = self.resources.entries.get_mut(ids[resource]) {
                let was_in_next = planned.double_buffered[resource] && !left_alone.contains(&resource);
                entry.contents.advance_history(was_in_next, self.resources.frames);
            }
        }
        if std::mem::replace(&mut self.submitted_program, planned.serial) != planned.serial {
            let valid: FxHashSet<_> =
                plan.advanced.iter().chain(&plan.waiting).map(|&resource| ids[resource]).collect();
            self.resources.lapse_histories_except(|id| valid.contains(&id));
        }
    }

    /// Notes which configuration each target shows now.
    fn note_shown(&mut self) {
        let Some(configuration) = self.programs.configuration_mut() else { return };
        configuration.last_submitted = self.resources.now();
        for &id in &self.targeted {
            self.resources.output_mut(id).into_iter().for_each(|output| output.shown = Some(configuration.serial));
        }
    }
}
