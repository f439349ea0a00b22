//! A program on this executor.

use std::{ops::Range, sync::Arc};

use frameloom_plan::AllocationId;

use super::{
    Vulkan, handles::Handles, memory::Images, pipeline::Pipeline, record::FrameRecorder, translation::Translation,
    uniforms,
};
use crate::{
    Resources, Settings,
    device::{Gpu, Object},
    error::Failure,
    exec::{Bound, CommandBuffers, ExecutorProgram, Fit, RecordContext},
    program::{PipelineTask, Program},
};

pub(super) struct VulkanProgram {
    vulkan: Arc<Vulkan>,
    translation: Arc<Translation>,
    images: Images,
    /// Each with the number of the refresh that last used it. The current one is last.
    handles: Vec<(Arc<Handles>, u64)>,
    /// Frames are no measure of age here: those that fail or are skipped bring new imports too, and are not counted.
    refreshes: u64,
}

impl VulkanProgram {
    /// A history alternates between two sets of handles, and a ring of three targets on top of that between six.
    const KEPT_FRAMES: u64 = 6;

    pub fn new(vulkan: &Arc<Vulkan>, gpu: &Gpu, program: &Program, settings: &Settings) -> Result<Self, Failure> {
        let translation = translation(vulkan, program, settings)?;
        let images = Images::new(vulkan, gpu, program, settings)?;
        Ok(Self { vulkan: vulkan.clone(), translation, images, handles: Vec::new(), refreshes: 0 })
    }
}

fn translation(vulkan: &Vulkan, program: &Program, settings: &Settings) -> Result<Arc<Translation>, Failure> {
    if let Some(Ok(translation)) = program.translation.get().cloned().map(Arc::downcast) {
        return Ok(translation);
    }
    let translation = Arc::new(Translation::new(vulkan, program, settings.poison)?);
    _ = program.translation.set(translation.clone());
    Ok(translation)
}

pub(super) fn pipeline_tasks(
    vulkan: &Arc<Vulkan>,
    program: &Program,
    settings: &Settings,
) -> Result<Vec<PipelineTask>, Failure> {
    let task = |unbuilt| {
        let vulkan = vulkan.clone();
        PipelineTask::new(program, unbuilt, move |pipeline: &Pipeline, _| pipeline.build(&vulkan))
    };
    let translation = translation(vulkan, program, settings)?;
    Ok(translation.distinct_pipelines.iter().filter(|(pipeline, _)| !pipeline.is_built()).map(task).collect())
}

impl ExecutorProgram for VulkanProgram {
    fn record(
        &self,
        context: &RecordContext,
        steps: Range<usize>,
        last: bool,
        buffers: &mut CommandBuffers,
    ) -> Result<(), Failure> {
        let (handles, _) = self.handles.last().expect("a program is refreshed before it runs");
        FrameRecorder::new(context, &self.vulkan, handles)
            .record(steps, last, buffers)
            .inspect_err(|failure| self.vulkan.late_refusals.note(context.program, failure))
    }

    fn own_object(&self, allocation: AllocationId) -> Option<Object> {
        self.images.texture(allocation).cloned().map(Object::Texture)
    }

    fn memory_fit(&self) -> Fit {
        self.images.fit()
    }

    fn refresh(&mut self, gpu: &Gpu, program: &Program, bound: &Bound) -> Result<(), Failure> {
        self.translation.check_alive(&self.vulkan, program, bound)?;
        let handles = match self.handles.iter().rposition(|(handles, _)| handles.suits(bound)) {
            Some(position) => self.handles.remove(position).0,
            None => {
                let last = self.handles.last().map(|(handles, _)| &**handles);
                Arc::new(Handles::new(&self.vulkan, gpu, program, bound, &self.translation, last)?)
            }
        };
        // wgpu sees no native write, and would zero a texture that it last saw discarded.
        handles.written.announce(gpu)?;
        self.refreshes += 1;
        // A frame with a swapchain is refreshed again once it has its image.
        let kept = Self::KEPT_FRAMES * if program.first_surface_step.is_some() { 2 } else { 1 };
        self.handles.retain(|(_, used)| self.refreshes - used <= kept);
        self.handles.push((handles, self.refreshes));
        Ok(())
    }

    fn uploads_uniforms(&self, program: &Program, resources: &Resources) -> bool {
        uniforms::carried(program, resources).is_some()
    }
}
