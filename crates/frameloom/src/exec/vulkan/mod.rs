//! The executor that records Vulkan directly, on wgpu's device and in wgpu's submit.
//!
//! It decides nothing. The planner says which steps are native, and [`frameloom_plan::sync`] gives their barriers.
//!
//! | made once for each | what | module |
//! | --- | --- | --- |
//! | device | shaders, pipelines, render passes, layouts | `pipeline`, `pass`, `descriptors` |
//! | plan | heaps and their images, and the plan in Vulkan's terms | `memory`, `translation` |
//! | combination of imports and history | descriptor sets, framebuffers, replays | `wiring`, `replay` |
//! | frame | commands | `record`, `steps`, `commands`, `draw`, `copy`, `timestamps` |
//!
//! Every Vulkan handle here has an owner that a submitted frame holds until the GPU is done with it. Pipelines, binding
//! sets and copies are also given to wgpu, which validates them. Safety comments rest on both.

mod barrier;
mod commands;
mod compat;
mod copy;
mod descriptors;
mod device;
mod draw;
mod fallback;
mod foreign;
mod memory;
mod pass;
mod pipeline;
mod record;
mod replay;
mod steps;
mod timestamps;
mod translation;
mod uniforms;
mod wiring;
mod zeroing;

use std::sync::Arc;

use ash::vk;
use frameloom_plan::{AllocationId, MemoryRequirements, TextureShape, Usage};

use self::{
    descriptors::Descriptors,
    device::{Device, Owned},
    memory::{Heaps, Images},
    pass::PassKey,
    pipeline::Pipelines,
    translation::Translation,
    wiring::Wiring,
    zeroing::Zeroing,
};
use super::{Bound, CommandBuffers, Executor, ExecutorProgram, PipelineTask, RecordContext};
use crate::{
    Resources, Settings,
    device::{Cache, Gpu, Object},
    error::Failure,
    nodes::Node,
    program::{NativeSupport, Program},
    slots::Id,
};

pub(crate) struct VulkanExecutor {
    vulkan: Arc<Vulkan>,
    /// The imports and targets that only wgpu may touch in this frame, each with the cause.
    wgpu_only: Vec<(Id, &'static str)>,
}

/// The device, and all that outlives a program.
struct Vulkan {
    device: Arc<Device>,
    passes: Cache<PassKey, Owned<vk::RenderPass>>,
    descriptors: Descriptors,
    pipelines: Pipelines,
    heaps: Heaps,
    zeroing: Zeroing,
    /// Made for the first timed frame.
    timestamps: Cache<(), Owned<vk::QueryPool>>,
}

impl VulkanExecutor {
    /// `None` unless the device is a Vulkan 1.1 device.
    pub fn create(device: &wgpu::Device) -> Option<Box<dyn Executor>> {
        let (passes, descriptors, pipelines, heaps, zeroing, timestamps) = Default::default();
        let device = Arc::new(Device::new(device)?);
        let vulkan = Arc::new(Vulkan { device, passes, descriptors, pipelines, heaps, zeroing, timestamps });
        Some(Box::new(Self { vulkan, wgpu_only: Vec::new() }))
    }
}

impl NativeSupport for VulkanExecutor {
    fn requirements(&self, shape: &TextureShape, usage: Usage, input: bool, settings: &Settings) -> MemoryRequirements {
        self.vulkan.requirements(shape, usage, input, settings.poison)
    }

    fn refusal(&self, node: &Node) -> Option<&'static str> {
        fallback::not_native(node)
    }

    fn wgpu_only(&self) -> &[(Id, &'static str)] {
        &self.wgpu_only
    }
}

impl Executor for VulkanExecutor {
    fn capabilities(&self) -> Option<&dyn NativeSupport> {
        Some(self)
    }

    fn bind(&self, gpu: &Gpu, program: &Program, settings: &Settings) -> Result<Box<dyn ExecutorProgram>, Failure> {
        let translation = Arc::new(Translation::new(&self.vulkan, program, settings.poison)?);
        let images = Images::new(&self.vulkan, gpu, program, &translation, settings)?;
        Ok(Box::new(Native { vulkan: self.vulkan.clone(), translation, images, wirings: Vec::new() }))
    }

    fn check_imports(&mut self, resources: &Resources) -> bool {
        let wgpu_only = fallback::wgpu_only(resources);
        std::mem::replace(&mut self.wgpu_only, wgpu_only) != self.wgpu_only
    }

    fn allocated_bytes(&self) -> u64 {
        self.vulkan.heaps.bytes()
    }

    fn trim(&self) {
        self.vulkan.pipelines.trim();
        self.vulkan.passes.keep_spare(512);
        self.vulkan.descriptors.trim();
    }
}

/// The native half of a [`Bound`].
struct Native {
    vulkan: Arc<Vulkan>,
    translation: Arc<Translation>,
    images: Images,
    /// Each with the frame that last used it. The current one is last.
    wirings: Vec<(Arc<Wiring>, u64)>,
}

impl Native {
    /// History takes two wirings, and a ring of three targets on top of that six.
    const WIRING_FRAMES: u64 = 6;
}

impl ExecutorProgram for Native {
    fn record(
        &self,
        context: &RecordContext,
        steps: std::ops::Range<usize>,
        last: bool,
        buffers: &mut CommandBuffers,
    ) -> Result<(), Failure> {
        context.record_mixed((&self.vulkan, self), steps, last, buffers)
    }

    fn own_object(&self, allocation: AllocationId) -> Option<Object> {
        self.images.texture(allocation).cloned().map(Object::Texture)
    }

    fn pipeline_tasks(&self, program: &Program) -> Vec<PipelineTask> {
        let unbuilt = self.translation.distinct.iter().filter(|(pipeline, _)| !pipeline.is_built());
        let task = |(pipeline, node): &(Arc<pipeline::Pipeline>, usize)| -> PipelineTask {
            let (vulkan, pipeline, node) = (self.vulkan.clone(), pipeline.clone(), &program.nodes[*node]);
            let (name, pass) = (node.node.name.clone(), node.pass);
            Box::new(move || pipeline.build(&vulkan).map_err(|error| error.in_pass(&name).blame(pass)))
        };
        unbuilt.map(task).collect()
    }

    fn refresh(&mut self, gpu: &Gpu, program: &Program, bound: &Bound, now: u64) -> Result<(), Failure> {
        let vulkan = &self.vulkan;
        self.translation.check_alive(vulkan, program, bound)?;
        let wiring = match self.wirings.iter().rposition(|(wiring, _)| wiring.suits(bound)) {
            Some(position) => self.wirings.remove(position).0,
            None => {
                let last = self.wirings.last().map(|(wiring, _)| &**wiring);
                Arc::new(Wiring::new(vulkan, gpu, program, bound, self, last)?)
            }
        };
        wiring.mark_written();
        self.wirings.retain(|(_, used)| now - used <= Self::WIRING_FRAMES);
        self.wirings.push((wiring, now));
        Ok(())
    }

    fn uploads_uniforms(&self, program: &Program, resources: &Resources) -> bool {
        uniforms::carried(program, resources).is_some()
    }
}
