//! Frames inside a host's frame: drawn to a part of its view, and submitted by it at a time that the graph cannot see.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use smallvec::SmallVec;

use super::{record::Commands, recorded::Receipt};
use crate::{
    Canvas, Error, FrameData, Graph, Outcome, Recorded, Target, TextureHandle, device::catch, program::Program,
    slots::Id,
};

#[derive(Default)]
pub(super) struct Hosted {
    /// By output: what is drawn to in place of its region.
    canvases: Vec<(Id, Canvas)>,
    /// Of a frame that was handed over: what its timer is told once the host has submitted it.
    pub timed: Option<(Arc<Program>, std::ops::Range<web_time::Instant>)>,
    /// Whether the host has dropped commands that it was handed.
    dropped: Arc<AtomicBool>,
}

fn has_region(targets: &[(TextureHandle, Target)]) -> bool {
    targets.iter().any(|(_, target)| matches!(target, Target::Region(_)))
}

impl<D: FrameData> Graph<D> {
    /// Records a frame into a host's encoder, after what that holds, as iced's shader widget asks. The graph moves on
    /// as for [`Recorded::hand_over`].
    ///
    /// The frame is first recorded apart to check it, so that after an error the encoder is as it was. That doubles the
    /// CPU time of recording, and nodes' code runs twice. The Vulkan executor cannot share an encoder, and is refused.
    ///
    /// ```
    /// # use frameloom::{*, wgpu::TextureFormat};
    /// # let gpu = frameloom_testing::Gpu::new();
    /// # let view = gpu.target(TextureFormat::Rgba8Unorm, [64, 64]).create_view(&Default::default());
    /// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, TextureFormat::Rgba8Unorm);
    /// let mut encoder = gpu.device.create_command_encoder(&Default::default());
    /// graph.record_into(&mut encoder, &(), Region::new(&view, [8, 16], [40, 30]))?;
    /// gpu.queue.submit([encoder.finish()]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn record_into<'a>(
        &'a mut self,
        encoder: &mut wgpu::CommandEncoder,
        data: &D::Data<'_>,
        target: impl Into<Target<'a>>,
    ) -> Result<Outcome, Error> {
        match self.record(data, target)? {
            Some(frame) => frame.record_into(encoder, data).map(|()| Outcome::Submitted),
            None => Ok(Outcome::Skipped),
        }
    }

    /// Like `record_frame`, and then draws to each region.
    pub(super) fn record_hosted(
        &mut self,
        data: &D::Data<'_>,
        targets: &mut [(TextureHandle, Target)],
        may_submit: bool,
    ) -> Result<Option<Commands>, Error> {
        self.finish_handed_over();
        let recorded = self.with_canvases(targets, |graph, targets| graph.record_frame(data, targets, may_submit));
        let Some(mut commands) = recorded? else { return Ok(None) };
        if has_region(targets) {
            commands.wgpu.push(self.record_regions(targets).inspect_err(|_| self.abandon())?);
        }
        Ok(Some(commands))
    }

    /// Calls `work` with a canvas standing in for each region.
    pub(super) fn with_canvases<T>(
        &mut self,
        targets: &mut [(TextureHandle, Target)],
        work: impl FnOnce(&mut Self, &mut [(TextureHandle, Target)]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.notice_dropped_commands();
        if !has_region(targets) && self.hosted.canvases.is_empty() {
            return work(self, targets);
        }
        let mut canvases = self.take_canvases(targets)?;
        let mut stand_ins = canvases.iter_mut();
        let mut drawn_to = SmallVec::<[_; 2]>::new();
        for (output, target) in targets.iter_mut() {
            let target = match target {
                Target::Texture(texture) => Some(Target::Texture(texture)),
                Target::Swapchain(swapchain) => Some(Target::Swapchain(&mut **swapchain)),
                Target::Region(_) => stand_ins.next().map(|(_, canvas)| canvas.into()),
            };
            drawn_to.extend(target.map(|target| (*output, target)));
        }
        let result = work(self, &mut drawn_to);
        drop(drawn_to);
        self.hosted.canvases.extend(canvases);
        result
    }

    /// A canvas for each region among the targets, in order. Only those of the outputs without a target stay behind.
    fn take_canvases(&mut self, targets: &[(TextureHandle, Target)]) -> Result<SmallVec<[(Id, Canvas); 2]>, Error> {
        let (held, mut canvases) = (&mut self.hosted.canvases, SmallVec::new());
        held.retain(|(output, _)| self.resources.name(TextureHandle::new(*output)).is_some());
        for (output, target) in targets {
            let earlier = held.extract_if(.., |(id, _)| *id == output.id).last().map(|(_, canvas)| canvas);
            if let Target::Region(region) = target {
                let format = self.resources.format(*output).map_err(|_| Error::stale("render_to"))?;
                canvases.push((output.id, region.canvas(format, earlier)));
            }
        }
        Ok(canvases)
    }

    fn record_regions(&self, targets: &[(TextureHandle, Target)]) -> Result<wgpu::CommandBuffer, Error> {
        let record = || {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            self.paint_regions(targets, &mut encoder);
            encoder.finish()
        };
        catch(&self.gpu.device, record).map_err(|error| match error {
            Error::Gpu { cause, .. } => Error::Setup(format!(
                "a region's view cannot be drawn to: it must be one mip and layer with `RENDER_ATTACHMENT` usage, in its \
                 texture's format or the one given to `Region::view_format`, and a clip must lie inside its mip: {cause}"
            )),
            other => other,
        })
    }

    fn paint_regions(&self, targets: &[(TextureHandle, Target)], encoder: &mut wgpu::CommandEncoder) {
        for (output, target) in targets.iter().filter(|(output, _)| self.touches(*output)) {
            let canvas = self.hosted.canvases.iter().find(|(id, _)| *id == output.id);
            if let (Target::Region(region), Some((_, canvas))) = (target, canvas) {
                region.paint(canvas, encoder);
            }
        }
    }

    /// Does what had to wait for the host's submit, which has happened by the next frame or never will.
    fn finish_handed_over(&mut self) {
        self.notice_dropped_commands();
        self.resources.awaits_host_submit = false;
        if let Some(((program, cpu), timer)) = self.hosted.timed.take().zip(self.timer.as_mut()) {
            timer.submitted(&program, self.resources.frames - 1, cpu);
        }
    }

    fn notice_dropped_commands(&mut self) {
        if self.hosted.dropped.swap(false, Relaxed) {
            self.hosted.timed = None;
            self.resources.distrust_contents();
        }
    }
}

impl<D: FrameData> Recorded<'_, D> {
    /// Gives the commands to a host that submits them later and says nothing of it, as egui does with those of a
    /// callback's `prepare`. They go together and in order on the graph's queue, before the graph's next frame.
    ///
    /// The graph moves on at once, and tells the passes with [`handed_over`](crate::Pass::handed_over). If the host drops
    /// the commands instead, the next frame rebuilds cached resources and starts history afresh. Readbacks and timings
    /// come a frame later than otherwise. A window's [`Surface`](crate::Surface) is refused: it is presented after the
    /// submit.
    pub fn hand_over(mut self) -> Result<Vec<wgpu::CommandBuffer>, Error> {
        self.refuse_windows()?;
        let commands: Vec<_> = std::mem::take(&mut self.commands.wgpu).into_vec();
        if let Some(graph) = self.graph.take() {
            let receipt = || Receipt(Some(graph.hosted.dropped.clone())).callback();
            commands.last().into_iter().for_each(|commands| commands.on_submitted_work_done(receipt()));
            graph.advance(&mut self.targets, self.started, true);
        }
        Ok(commands)
    }

    /// Records the frame again, into a host's encoder: see [`Graph::record_into`]. `data` is what it was recorded with.
    pub fn record_into(mut self, encoder: &mut wgpu::CommandEncoder, data: &D::Data<'_>) -> Result<(), Error> {
        self.refuse_windows()?;
        let Some(graph) = &mut self.graph else { return Ok(()) };
        if graph.executor.capabilities().is_some() {
            let mend = "use `Recorded::hand_over`, or call `disable_vulkan`";
            return Err(Error::Setup(format!("native commands cannot go into an encoder of wgpu's: {mend}")));
        }
        graph.record_again(data, encoder).map_err(|failure| failure.error)?;
        graph.paint_regions(&self.targets, encoder);
        encoder.on_submitted_work_done(Receipt(Some(graph.hosted.dropped.clone())).callback());
        graph.advance(&mut self.targets, self.started, true);
        self.graph = None;
        Ok(())
    }

    fn refuse_windows(&self) -> Result<(), Error> {
        let is_window = |target: &Target| matches!(target, Target::Swapchain(chain) if chain.presents_on_the_queue());
        if self.targets.iter().any(|(_, target)| is_window(target)) {
            let mend = "submit `take_commands` yourself and call `submitted`";
            return Err(Error::Setup(format!(
                "a frame for a surface cannot be handed over, as it is presented after its submit: {mend}"
            )));
        }
        Ok(())
    }
}
