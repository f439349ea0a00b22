//! A fresh device for one test.

use crate::{adapter, validation::Watch};
use wgpu::{Features, Limits, TextureUsages};

/// A fresh device for one test. Dropping it fails the test if the validation layer said anything.
///
/// Create it first, so that it drops last: leaks are found when the device is destroyed. A missing driver or layer
/// is a panic that names the package.
pub struct Gpu {
    /// The adapter, shared by all tests.
    pub adapter: wgpu::Adapter,
    /// This test's device.
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
    // Last, so that it hears what destroying the device brings up.
    watch: Watch,
}

impl Gpu {
    /// A device with WebGPU's default limits and no optional feature.
    pub fn new() -> Self {
        Self::with(Features::empty(), Limits::default())
    }

    /// A device with these features and limits.
    pub fn with(required_features: Features, required_limits: Limits) -> Self {
        let adapter = adapter::shared();
        let watch = Watch::new();
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .unwrap_or_else(|error| panic!("{} cannot give this device: {error}", adapter.get_info().name));
        Self { adapter, device, queue, watch }
    }

    /// A device with the adapter's limits, all of its WebGPU features, and the native ones a render graph can use.
    pub fn best() -> Self {
        let useful = Features::all_webgpu_mask()
            | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS
            | Features::TIMESTAMP_QUERY_INSIDE_PASSES
            | Features::PIPELINE_STATISTICS_QUERY
            | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
            | Features::CLEAR_TEXTURE;
        let adapter = adapter::shared();
        Self::with(adapter.features() & useful.difference(Features::all_experimental_mask()), adapter.limits())
    }

    /// Whether the Vulkan validation layer is watching.
    pub fn is_validated(&self) -> bool {
        adapter::validated()
    }

    /// Takes the validation messages so far, for a test that provokes one on purpose.
    pub fn take_messages(&self) -> Vec<String> {
        self.watch.take()
    }

    /// A 2D texture that can be drawn to, sampled, and copied from and to.
    pub fn target(&self, format: wgpu::TextureFormat, [width, height]: [u32; 2]) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("test target"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT
                | TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// Blocks until everything submitted has run.
    pub fn wait(&self) {
        self.device.poll(wgpu::PollType::wait_indefinitely()).expect("the device finishes its work");
    }
}

impl Default for Gpu {
    fn default() -> Self {
        Self::new()
    }
}
