//! A fresh device for one test.

use crate::{adapter, driver, queues::Registration, validation::Watch};
use wgpu::{Features, Limits, TextureUsages};

/// A fresh device for one test. Dropping it fails the test if the validation layer said anything.
///
/// Create it first, so that it drops last: leaks are found when the device is destroyed. A missing driver or layer
/// is a panic that names the package.
pub struct Gpu {
    /// The adapter, which later tests use too.
    pub adapter: wgpu::Adapter,
    /// This test's device.
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
    _registration: Registration,
    // Last, so that it hears what destroying the device brings up.
    watch: Watch,
}

impl Gpu {
    /// A device with no optional feature and WebGPU's default limits, or the adapter's where those are lower.
    pub fn new() -> Self {
        Self::with(Features::empty(), Limits::default())
    }

    /// A device with these features and limits, or the adapter's limits where those are lower.
    pub fn with(required_features: Features, required_limits: Limits) -> Self {
        let adapter = adapter::of_this_thread();
        let watch = Watch::new();
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits: required_limits.or_worse_values_from(&adapter.limits()),
            // SAFETY: an experimental feature may have bugs, and the validation layer is there to find them.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .unwrap_or_else(|error| panic!("{} cannot give this device: {error}", adapter.get_info().name));
        Self { _registration: Registration::new(&device, &queue), adapter, device, queue, watch }
    }

    /// A device with the adapter's limits, all of its WebGPU features, and the native ones a render graph can use.
    pub fn best() -> Self {
        let useful = Features::all_webgpu_mask().difference(Features::all_experimental_mask())
            | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS
            | Features::TIMESTAMP_QUERY_INSIDE_PASSES
            | Features::PIPELINE_STATISTICS_QUERY
            | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
            | Features::CLEAR_TEXTURE
            | Features::MULTIVIEW
            | Self::MODERN;
        let adapter = adapter::of_this_thread();
        Self::with(adapter.features() & useful, adapter.limits())
    }

    /// What the driver of [`modern`](Self::modern) has, and older ones lack in part.
    pub const MODERN: Features = Features::IMMEDIATES
        .union(Features::MULTI_DRAW_INDIRECT_COUNT)
        .union(Features::TEXTURE_BINDING_ARRAY)
        .union(Features::BUFFER_BINDING_ARRAY)
        .union(Features::STORAGE_RESOURCE_BINDING_ARRAY)
        .union(Features::PARTIALLY_BOUND_BINDING_ARRAY)
        .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
        .union(Features::STORAGE_TEXTURE_ARRAY_NON_UNIFORM_INDEXING)
        .union(Features::EXPERIMENTAL_MESH_SHADER)
        .union(Features::EXPERIMENTAL_RAY_QUERY);

    /// Runs `test` on a current lavapipe, with the device of [`best`](Self::best), which there has all of
    /// [`MODERN`](Self::MODERN). `test` may make further devices, which are on that driver too.
    ///
    /// Call it on the test's own thread. Unless this process uses that driver, the whole test runs again in one that
    /// does, and `test` is called only there.
    pub fn modern(test: impl FnOnce(&Gpu)) {
        driver::on("modern", || test(&Self::best()));
    }

    /// Like [`modern`](Self::modern), on a Vulkan 1.1 driver with the specification's minimum limits, no optional
    /// extension, no 24-bit depth, no `multiDrawIndirect`, and timestamps of 40 ns a tick.
    pub fn minimal(test: impl FnOnce(&Gpu)) {
        driver::on("minimal", || test(&Self::best()));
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
            #[cfg(not(feature = "wgpu-30"))]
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
