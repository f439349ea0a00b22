//! The device that the commands run on, and the choice of executor.

use anyhow::{Context, Result, ensure};
use frameloom::{FrameData, Graph};
use wgpu::Features;

/// Opens the fastest adapter, or the one that `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` pick, with its own limits.
/// Keep the queue: `Device::queue` needs it to be alive.
pub fn open() -> Result<(wgpu::Device, wgpu::Queue)> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    let adapter = adapter(&wgpu::Instance::new(descriptor.with_env()))?;
    let useful = Features::TIMESTAMP_QUERY
        | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS
        | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
        | Features::CLEAR_TEXTURE
        | Features::PIPELINE_CACHE
        | Features::DUAL_SOURCE_BLENDING
        | Features::MULTIVIEW
        | Features::DEPTH32FLOAT_STENCIL8
        | Features::RG11B10UFLOAT_RENDERABLE
        | frameloom_testing::Gpu::MODERN;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & useful,
        required_limits: adapter.limits(),
        // SAFETY: an experimental feature may have bugs, which the bench is there to find.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    };
    Ok(pollster::block_on(adapter.request_device(&descriptor))?)
}

/// wgpu's own `initialize_adapter_from_env` panics on a name that it does not find.
fn adapter(instance: &wgpu::Instance) -> Result<wgpu::Adapter> {
    let Ok(wanted) = std::env::var("WGPU_ADAPTER_NAME") else {
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let fastest = instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() });
        return pollster::block_on(fastest)
            .context("no GPU driver: install mesa-vulkan-drivers and libvulkan1 for a software one");
    };
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let names: Vec<_> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    let found = names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()));
    let unknown = || format!("no adapter is named {wanted:?}: set WGPU_ADAPTER_NAME to part of one of {names:?}");
    Ok(adapters.swap_remove(found.with_context(unknown)?))
}

/// Whether a device runs on OpenGL, which lacks some of WebGPU.
pub fn is_gl(device: &wgpu::Device) -> bool {
    device.adapter_info().backend == wgpu::Backend::Gl
}

/// Blocks until everything submitted has run.
pub fn wait(device: &wgpu::Device) -> Result<()> {
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(())
}

/// Runs `work`, and turns what wgpu refuses into an error.
pub fn checked<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T> {
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let value = work();
    pollster::block_on(scope.pop()).map_or(Ok(value), |error| Err(anyhow::anyhow!("{error}")))
}

/// A buffer of zeros.
pub fn buffer(device: &wgpu::Device, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

/// The description of a plain 2D texture that can be drawn to, sampled and copied.
pub fn flat(format: wgpu::TextureFormat, [width, height]: [u32; 2]) -> wgpu::TextureDescriptor<'static> {
    use wgpu::TextureUsages as Usages;
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: Usages::RENDER_ATTACHMENT | Usages::TEXTURE_BINDING | Usages::COPY_SRC | Usages::COPY_DST,
        ..frameloom::compat::TEXTURE
    }
}

/// A view of one mip and layer to draw to, in this format or else the texture's.
pub fn attachable(
    texture: &wgpu::Texture,
    mip: u32,
    layer: u32,
    format: Option<wgpu::TextureFormat>,
) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        format,
        dimension: Some(wgpu::TextureViewDimension::D2),
        usage: Some(wgpu::TextureUsages::RENDER_ATTACHMENT),
        base_mip_level: mip,
        mip_level_count: Some(1),
        base_array_layer: layer,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

/// Has a graph record and build pipelines on a pool of this many threads.
pub fn give_threads<D: FrameData>(graph: &mut Graph<D>, encoders: usize, threads: usize) -> Result<()> {
    use rayon::prelude::*;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    graph.set_thread_pool(encoders, move |count, job| pool.install(|| (0..count).into_par_iter().for_each(job)));
    Ok(())
}

/// What turns a plan into commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Executor {
    /// wgpu, which runs everywhere.
    #[default]
    Wgpu,
    /// Vulkan, recorded directly.
    Vulkan,
}

impl Executor {
    /// The executors that a device has.
    pub fn available(device: &wgpu::Device) -> Vec<Self> {
        let works = |executor: &Self| executor.graph::<()>(device, wgpu::TextureFormat::Rgba8Unorm).is_ok();
        [Self::Wgpu, Self::Vulkan].into_iter().filter(works).collect()
    }

    /// Its name as a contender.
    pub fn contender(self) -> &'static str {
        match self {
            Self::Wgpu => "frameloom-wgpu",
            Self::Vulkan => "frameloom-vulkan",
        }
    }

    /// Its name as a contender that runs pixel nodes as compute.
    pub fn contender_with_compute(self) -> &'static str {
        match self {
            Self::Wgpu => "frameloom-wgpu-compute",
            Self::Vulkan => "frameloom-vulkan-compute",
        }
    }

    /// An empty graph on this executor, with the settings of a release build. Its pixel nodes stay fragment shaders on
    /// every adapter, so that a race compares like with like unless it says otherwise.
    pub fn graph<D: FrameData>(self, device: &wgpu::Device, output: wgpu::TextureFormat) -> Result<Graph<D>> {
        let mut graph = Graph::new(device, &frameloom_testing::queue_of(device), output);
        graph.settings_mut().labels = false;
        graph.settings_mut().prefer_compute = false;
        // SAFETY: the bench destroys no resource, and its raw nodes use a graph's textures only in their own commands. Its
        // indices and indirect counts are zeros or `frames::geometry::ARGUMENTS`.
        let available = self == Self::Wgpu || unsafe { graph.enable_vulkan() };
        ensure!(available, "this device has no Vulkan executor: use --executor wgpu");
        Ok(graph)
    }
}
