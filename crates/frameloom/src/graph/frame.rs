//! A frame as a transaction: it is submitted whole and the graph advances, or nothing happens.

use frameloom_plan::Backing;
use web_time::Instant;

use super::record::Commands;
use crate::{Error, FrameData, Graph, Target, TextureHandle, device::catch, error::Failure};

/// What became of a frame that did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
        let submitted = catch(&self.gpu.device, || self.gpu.queue.submit(commands));
        if let Err(error) = self.check_device().and(submitted) {
            self.abandon();
            return Err(error);
        }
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
        Ok(commands.map(|commands| Recorded { graph: Some(self), commands, targets, started }))
    }

    fn check_device(&self) -> Result<(), Error> {
        #[cfg(target_family = "wasm")]
        if self.late.is_lost() {
            return Err(Error::DeviceLost);
        }
        if self.gpu.is_lost() { Err(Error::DeviceLost) } else { Ok(()) }
    }

    pub(super) fn record_frame(
        &mut self,
        data: &D::Data<'_>,
        targets: &mut [(TextureHandle, Target)],
        may_submit: bool,
    ) -> Result<Option<Commands>, Error> {
        // A pass that panicked left its frame neither advanced nor abandoned.
        self.resources.roll_back();
        self.check_device()?;
        self.resources.mistake.take().map_or(Ok(()), Err)?;
        #[cfg(feature = "hot-reload")]
        if self.shaders.take_edits() {
            self.passes.declare_all_again();
        }
        let mut evicted = false;
        let ending = loop {
            match self.aim(targets) {
                Ok(true) => {}
                other => break other.map(|_| None),
            }
            #[cfg(target_family = "wasm")]
            if let Err(error) = self.hear_late_errors() {
                break Err(error);
            }
            match self.attempt(data, targets, may_submit) {
                Ok(Some(commands)) => return Ok(Some(commands)),
                Ok(None) => break Ok(None),
                Err(failure) => {
                    if let Err(error) = self.check_device().and_then(|()| self.recover(failure, &mut evicted)) {
                        break Err(error);
                    }
                }
            }
        };
        self.abandon();
        ending
    }

    /// Removes the cause of a failure, so that the frame can be tried again, or gives the error back.
    pub(super) fn recover(&mut self, Failure { pass, error }: Failure, evicted: &mut bool) -> Result<(), Error> {
        self.abandon();
        if matches!(error, Error::OutOfMemory) && !std::mem::replace(evicted, true) {
            self.programs.evict(&self.gpu, &mut self.resources, &self.passes, &self.settings, true);
            // wgpu frees memory only once the frames in flight are done with it.
            _ = self.gpu.device.poll(wgpu::PollType::wait_indefinitely());
            return Ok(());
        }
        #[cfg(feature = "hot-reload")]
        if self.shaders.refuse_edits() {
            self.passes.declare_all_again();
            self.carry_on_after(error);
            return Ok(());
        }
        let optional =
            pass.filter(|&pass| self.passes.slots.get(pass).is_some_and(|slot| slot.optional && slot.enabled));
        let Some(pass) = optional else { return Err(error) };
        self.set_enabled(crate::PassId(pass), false);
        self.carry_on_after(error);
        Ok(())
    }

    fn carry_on_after(&mut self, error: Error) {
        const MOST_FAILURES: usize = 64;
        log::warn!("{error}");
        self.failures.drain(..self.failures.len().saturating_sub(MOST_FAILURES - 1));
        self.failures.push(error);
    }

    /// Undoes a frame that will not be submitted.
    pub(super) fn abandon(&mut self) {
        self.resources.roll_back();
        self.release_surfaces();
        self.gpu.forget_bindings_before(u64::MAX);
        // Queue writes pile up until something is submitted.
        _ = catch(&self.gpu.device, || self.gpu.queue.submit([]));
        #[cfg(target_family = "wasm")]
        self.late.end_batch(None);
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
        for (handle, target) in targets {
            if let (Target::Swapchain(swapchain), true) = (&mut *target, self.touches(*handle)) {
                swapchain.present(&self.gpu.queue);
            }
        }
        self.release_surfaces();
        let Self { resources, programs, passes, timer, .. } = self;
        resources.displaced.clear();
        resources.uniforms.forget_changes();
        resources.frames += 1;
        if let Some(program) = programs.current().map(|current| &current.program) {
            for &resource in &program.plan.advanced {
                let Some(entry) = resources.entries.get_mut(program.ids[resource]) else { continue };
                let contents = &mut entry.contents;
                contents.advanced_at = Some(resources.frames);
                if program.plan.allocations.iter().any(|allocation| allocation.backing == Backing::Next(resource)) {
                    std::mem::swap(&mut contents.kept, &mut contents.next);
                }
            }
            for id in program.plan.rebuilt.iter().map(|&resource| program.ids[resource]) {
                let skipped = program.nodes.iter().filter(|planned| passes.state.is_skipped(planned.key()));
                let incomplete = skipped
                    .flat_map(|planned| &planned.node.uses)
                    .any(|used| used.handle.id() == id && used.role.write().is_some());
                if let Some(entry) = resources.entries.get_mut(id).filter(|entry| entry.contents.clean == incomplete) {
                    (entry.contents.clean, resources.stale) = (!incomplete, true);
                }
            }
            if handed_over {
                self.hosted.timed = cpu.map(|cpu| (program.clone(), cpu));
            } else if let Some((timer, cpu)) = timer.as_mut().zip(cpu) {
                timer.submitted(program, resources.frames - 1, cpu);
            }
        }
        self.submitted_sizes = [resources.output_size, resources.render_size()];
        programs.evict(&self.gpu, resources, passes, &self.settings, false);
        passes.submitted(handed_over);
    }
}

/// A recorded frame that waits for you to submit it. Dropping it abandons the frame, as an error would.
#[must_use = "call `submitted` once its commands are submitted"]
pub struct Recorded<'a, D: FrameData = ()> {
    pub(super) graph: Option<&'a mut Graph<D>>,
    commands: Commands,
    pub(super) targets: Vec<(TextureHandle, Target<'a>)>,
    pub(super) started: Option<Instant>,
}

impl<D: FrameData> Recorded<'_, D> {
    /// The frame's command buffers, to submit together, in order, on the graph's queue.
    pub fn take_commands(&mut self) -> impl Iterator<Item = wgpu::CommandBuffer> + use<D> {
        std::mem::take(&mut self.commands).into_iter()
    }

    /// Tells the graph that the commands were submitted. It presents, advances history and tells the passes.
    pub fn submitted(mut self) {
        if let Some(graph) = self.graph.take() {
            graph.advance(&mut self.targets, self.started, false);
        }
    }
}

impl<D: FrameData> Drop for Recorded<'_, D> {
    fn drop(&mut self) {
        if let Some(graph) = self.graph.take() {
            graph.abandon();
        }
    }
}
