//! The executor that records Vulkan directly, on wgpu's device and in wgpu's submit.
//!
//! It decides nothing. The planner says which steps are native, and [`frameloom_plan::sync`] gives their barriers.
//!
//! | made once for each | what | module |
//! | --- | --- | --- |
//! | device | shaders, pipelines, render passes, layouts | `pipeline`, `pass`, `descriptors` |
//! | program | heaps and their images, and the steps in Vulkan's terms | `memory`, `image`, `translation` |
//! | combination of imports and history | descriptor sets, framebuffers, replays | `handles`, `tape`, `replay` |
//! | frame | commands | `record`, `steps`, `commands`, `command`, `draw`, `dynamic`, `copy`, `timestamps`, `queue` |
//!
//! Every Vulkan handle here has an owner that a submitted frame holds until the GPU is done with it. Pipelines, binding
//! sets and copies are also given to wgpu, which validates them. Safety comments rest on both.

mod assets;
mod barrier;
mod command;
mod commands;
mod compat;
mod copy;
mod descriptors;
mod device;
mod draw;
mod dynamic;
mod fallback;
mod foreign;
mod handles;
mod image;
mod memory;
mod pass;
mod pipeline;
mod program;
mod queue;
mod record;
mod replay;
mod steps;
mod tape;
mod timestamps;
mod translation;
mod uniforms;
mod zeroing;

use std::sync::{Arc, OnceLock, atomic::AtomicU64};

use ash::vk;
use frameloom_plan::{MemoryRequirements, TextureShape, Usage};

use self::{
    descriptors::Descriptors,
    device::{Device, Owned},
    memory::Heaps,
    pass::PassKey,
    pipeline::Pipelines,
    program::VulkanProgram,
    zeroing::Zeroing,
};
use super::{Executor, ExecutorProgram};
use crate::{
    Resources, Settings,
    device::{Cache, DryRun, Garbage, Gpu},
    error::Failure,
    nodes::Node,
    program::{NativeLimits, NativeSupport, PipelineTask, Program},
    slots::Id,
};

pub(crate) struct VulkanExecutor {
    vulkan: Arc<Vulkan>,
    dry_run: Option<DryRun>,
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
    late_refusals: fallback::LateRefusals,
    /// wgpu's, once the user allows submits past it.
    queue: OnceLock<vk::Queue>,
    replayed_steps: AtomicU64,
    /// Made for the first timed frame.
    timestamps: Cache<(), Owned<vk::QueryPool>>,
}

impl VulkanExecutor {
    /// `None` unless the device is a Vulkan 1.1 device.
    pub fn create(device: &wgpu::Device) -> Option<Box<dyn Executor>> {
        let (passes, descriptors, pipelines, heaps, zeroing, late_refusals, queue, replayed_steps, timestamps) =
            Default::default();
        let (device, dry_run) = (Arc::new(Device::new(device)?), pipeline::dry_run(device));
        let vulkan = Arc::new(Vulkan {
            device,
            passes,
            descriptors,
            pipelines,
            heaps,
            zeroing,
            late_refusals,
            queue,
            replayed_steps,
            timestamps,
        });
        Some(Box::new(Self { vulkan, dry_run, wgpu_only: Vec::new() }))
    }
}

impl NativeSupport for VulkanExecutor {
    fn limits(&self) -> NativeLimits {
        let device = &self.vulkan.device;
        NativeLimits { max_inputs: device.max_inputs, store_none: device.store_none }
    }

    fn requirements(&self, shape: &TextureShape, usage: Usage, input: bool, settings: &Settings) -> MemoryRequirements {
        self.vulkan.requirements(shape, usage, input, settings.poison)
    }

    fn refusal(&self, node: &Node) -> Option<&'static str> {
        fallback::not_native(node, &self.vulkan.late_refusals)
    }

    fn wgpu_only(&self) -> &[(Id, &'static str)] {
        &self.wgpu_only
    }
}

impl Executor for VulkanExecutor {
    fn capabilities(&self) -> Option<&dyn NativeSupport> {
        Some(self)
    }

    fn dry_run(&self) -> Option<&DryRun> {
        self.dry_run.as_ref()
    }

    fn pipeline_tasks(&self, program: &Program, settings: &Settings) -> Result<Vec<PipelineTask>, Failure> {
        program::pipeline_tasks(&self.vulkan, program, settings)
    }

    fn bind(&self, gpu: &Gpu, program: &Program, settings: &Settings) -> Result<Box<dyn ExecutorProgram>, Failure> {
        Ok(Box::new(VulkanProgram::new(&self.vulkan, gpu, program, settings)?))
    }

    fn check_imports(&mut self, resources: &Resources) -> bool {
        let wgpu_only = fallback::wgpu_only(resources);
        std::mem::replace(&mut self.wgpu_only, wgpu_only) != self.wgpu_only
    }

    fn take_new_refusals(&self) -> bool {
        self.vulkan.late_refusals.take_has_grown()
    }

    fn allocated_bytes(&self) -> u64 {
        self.vulkan.heaps.bytes()
    }

    fn trim(&self, garbage: &mut Garbage) {
        self.vulkan.pipelines.trim(garbage);
        self.vulkan.passes.keep_spare(512);
        self.vulkan.descriptors.trim();
    }
}
