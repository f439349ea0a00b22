//! Three workloads of many small passes, none fusable or culled, each with a parameter that changes every frame.

mod by_graph;
#[cfg(feature = "vk-graph")]
mod by_vk_graph;
#[cfg(feature = "vulkano")]
mod by_vulkano;
mod by_wgpu;
#[cfg(any(feature = "vk-graph", feature = "vulkano"))]
mod spirv;

use anyhow::Result;

use self::by_wgpu::Style;
use crate::{by_hand, gpu::Executor, timing::Field};

const SIZE: [u32; 2] = [64, 64];
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const BUFFER_BYTES: u64 = 4 * 4096;
const GROUPS: u32 = 64;

/// The best that a person would write: cached bind groups, one upload, merged passes, no needless clear.
pub const BY_HAND: &str = "wgpu-by-hand";
/// The same with immediates in place of the upload, on a device that has them.
pub const IMMEDIATES: &str = "wgpu-immediates";
/// [`BY_HAND`] with a wgpu pass for each.
pub const PASS_EACH: &str = "wgpu-pass-each";
/// Raw nodes on the wgpu executor.
pub const RAW: &str = "frameloom-wgpu-raw";
/// The Vulkan executor with `replay` off.
pub const NO_REPLAY: &str = "frameloom-vulkan-no-replay";
/// The Vulkan executor after `enable_vulkan_submits`.
pub const OWN_SUBMITS: &str = "frameloom-vulkan-submits";
/// The vk-graph crate, if its feature is on.
pub const VK_GRAPH: &str = "vk-graph";
/// The vulkano-taskgraph crate, if its feature is on.
pub const VULKANO: &str = "vulkano-taskgraph";

/// What the passes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// Each samples the last one's texture.
    Raster,
    /// Each is a dispatch on one buffer.
    Compute,
    /// Each draws on one attachment.
    Shared,
}

impl Workload {
    /// Every workload.
    pub const ALL: [Self; 3] = [Self::Raster, Self::Compute, Self::Shared];

    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Raster => "raster",
            Self::Compute => "compute",
            Self::Shared => "shared",
        }
    }

    /// Every contender that can run on this device.
    pub fn field(self, device: &wgpu::Device, passes: usize) -> Result<Field> {
        let mut field: Field = vec![
            (BY_HAND, by_wgpu::contender(device, self, passes, Style::Merged)),
            (PASS_EACH, by_wgpu::contender(device, self, passes, Style::PassEach)),
            (RAW, by_graph::contender(device, self, passes, Executor::Wgpu, true, |_| {})?),
        ];
        if device.features().contains(wgpu::Features::IMMEDIATES) {
            field.push((IMMEDIATES, by_wgpu::contender(device, self, passes, Style::Immediates)));
        }
        for executor in Executor::available(device) {
            field.push((executor.contender(), by_graph::contender(device, self, passes, executor, false, |_| {})?));
            if executor == Executor::Vulkan {
                let variant = |configure| by_graph::contender(device, self, passes, executor, false, configure);
                field.push((NO_REPLAY, variant(|graph| graph.settings_mut().optimizations.replay = false)?));
                // SAFETY: contenders take turns on one thread.
                field.push((OWN_SUBMITS, variant(|graph| unsafe { graph.enable_vulkan_submits() })?));
            }
        }
        #[cfg(feature = "vk-graph")]
        if device.adapter_info().backend == wgpu::Backend::Vulkan {
            field.push((VK_GRAPH, Box::new(by_vk_graph::VkGraph::new(&device.adapter_info(), self, passes)?)));
        }
        #[cfg(feature = "vulkano")]
        if device.adapter_info().backend == wgpu::Backend::Vulkan {
            field.push((VULKANO, Box::new(by_vulkano::Vulkano::new(&device.adapter_info(), self, passes)?)));
        }
        Ok(field)
    }

    /// Its shader, short of `params` and of a full-screen vertex stage.
    fn body(self) -> &'static str {
        match self {
            Self::Raster => include_str!("raster.wgsl"),
            Self::Compute => include_str!("compute.wgsl"),
            Self::Shared => include_str!("shared.wgsl"),
        }
    }

    /// Its shader with every stage.
    fn whole(self, params: &str) -> String {
        [params, self.body(), if self == Self::Raster { by_hand::FULLSCREEN } else { "" }].concat()
    }
}

const UNIFORM: &str = "@group(0) @binding(0) var<uniform> params: vec4u;";
const IMMEDIATE: &str = "var<immediate> params: vec4u;";

fn params(frame: u32, pass: usize) -> [u32; 4] {
    [frame.wrapping_add(pass as u32 * 7), pass as u32, 0, 0]
}

fn storage(device: &wgpu::Device) -> wgpu::Buffer {
    crate::gpu::buffer(device, BUFFER_BYTES, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC)
}
