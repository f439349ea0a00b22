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
use frameloom_plan::AllocationId;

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
pub(crate) use self::{draw::NativeMaterial, fallback::not_native, uniforms::carried};
use super::Bound;
use crate::{
    Resources, Settings,
    device::{Cache, Gpu, Object},
    error::Failure,
    program::Program,
    slots::Id,
};

/// All that outlives a plan.
pub(crate) struct Vulkan {
    device: Arc<Device>,
    passes: Cache<PassKey, Owned<vk::RenderPass>>,
    descriptors: Descriptors,
    pipelines: Pipelines,
    heaps: Heaps,
    zeroing: Zeroing,
    /// Made for the first timed frame.
    timestamps: Cache<(), Owned<vk::QueryPool>>,
    /// The imports and targets that only wgpu may touch in this frame, each with the cause.
    pub wgpu_only: Vec<(Id, &'static str)>,
}

impl Vulkan {
    /// `None` unless the device is a Vulkan 1.1 device.
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        let (passes, descriptors, pipelines, heaps, zeroing, timestamps, wgpu_only) = Default::default();
        let device = Arc::new(Device::new(device)?);
        Some(Self { device, passes, descriptors, pipelines, heaps, zeroing, timestamps, wgpu_only })
    }

    /// Looks at this frame's imports and targets, and says whether they call for another plan.
    pub fn notice(&mut self, resources: &Resources) -> bool {
        let wgpu_only = fallback::wgpu_only(resources);
        std::mem::replace(&mut self.wgpu_only, wgpu_only) != self.wgpu_only
    }

    /// The bytes of device memory that programs are bound to.
    pub fn allocated_bytes(&self) -> u64 {
        self.heaps.bytes()
    }

    /// Bounds what is kept for configurations that may never return.
    pub fn trim(&self) {
        self.pipelines.trim();
        self.passes.keep_spare(512);
        self.descriptors.trim();
    }
}

/// The native half of a [`Bound`].
pub(crate) struct Native {
    translation: Arc<Translation>,
    images: Images,
    /// Each with the frame that last used it. The current one is last.
    wirings: Vec<(Arc<Wiring>, u64)>,
}

impl Native {
    /// History takes two wirings, and a ring of three targets on top of that six.
    const WIRING_FRAMES: u64 = 6;

    pub fn new(vulkan: &Vulkan, gpu: &Gpu, program: &Program, settings: &Settings) -> Result<Self, Failure> {
        let translation = Arc::new(Translation::new(vulkan, program, settings.poison)?);
        let images = Images::new(vulkan, gpu, program, &translation, settings)?;
        Ok(Self { translation, images, wirings: Vec::new() })
    }

    /// The texture of an allocation that this executor creates.
    pub fn object(&self, allocation: AllocationId) -> Option<Object> {
        self.images.texture(allocation).cloned().map(Object::Texture)
    }

    /// A closure for each pipeline that is still to be built. They may run side by side.
    pub fn builders<'a>(
        &'a self,
        vulkan: &'a Vulkan,
        program: &'a Program,
    ) -> Vec<impl Fn() -> Result<(), Failure> + Sync + 'a> {
        let unbuilt = self.translation.distinct.iter().filter(|(pipeline, _)| !pipeline.is_built());
        let builder = |(pipeline, node): &'a (Arc<pipeline::Pipeline>, usize)| {
            let node = &program.nodes[*node];
            move || pipeline.build(vulkan).map_err(|error| error.in_pass(&node.node.name).blame(node.pass))
        };
        unbuilt.map(builder).collect()
    }

    /// Takes up the objects that `bound` has for this frame.
    pub fn refresh(&mut self, gpu: &Gpu, program: &Program, bound: &Bound, now: u64) -> Result<(), Failure> {
        let Some(vulkan) = &gpu.vulkan else { return Ok(()) };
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
}
