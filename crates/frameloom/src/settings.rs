use frameloom_plan::Optimizations;

/// Its PCI vendor id.
const NVIDIA: u32 = 0x10de;

/// How a graph plans and runs. Change them through [`Graph::settings_mut`](crate::Graph::settings_mut).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Which optimisations are on: all, by default.
    pub optimizations: Optimizations,
    /// The render size as a fraction of the output size: 1 by default.
    pub render_scale: f32,
    /// Whether to plan for a tile-based GPU, where memoryless textures cost nothing. The default follows the adapter.
    pub tile_based: bool,
    /// Bits a pixel that a subpass chain may hold on the tile: 256 by default.
    pub tile_bits: u32,
    /// Whether the optimisation `compute` runs pixel nodes as dispatches, which pays on a GPU with little raster
    /// hardware. By default that is NVIDIA's H100, H200 and H800.
    pub prefer_compute: bool,
    /// Frames after which unused memory is freed: 300 by default. What cannot be rebuilt always stays.
    pub evict_after: u64,
    /// How many plans are remembered: 32 by default. With 0 every frame is planned and allocated afresh.
    pub cached_plans: usize,
    /// The most bytes of textures and buffers that the graph may hold. Past it, the graph acts as when out of memory.
    pub memory_budget: Option<u64>,
    /// The most bytes that the optimisation `reuse` keeps, for all outputs. By default, each frame may keep as many as its
    /// transient resources take.
    pub reuse_budget: Option<u64>,
    /// Whether GPU passes and debug groups carry pass names, for RenderDoc and Xcode. On in debug builds.
    pub labels: bool,
    /// Whether frames are timed: see [`Graph::timings`](crate::Graph::timings).
    pub timings: bool,
    /// Whether memory with undefined contents is filled with garbage, which exposes a false `overwrite`. Slow.
    pub poison: bool,
    /// A frame with more GPU passes is checked whole, then submitted in parts. 1,024 on Metal, otherwise no limit.
    pub max_passes_per_submit: usize,
    /// Your pipeline cache, for every pipeline that the graph creates through wgpu. The Vulkan executor has a second
    /// one: see `Graph::load_vulkan_pipelines`.
    pub pipeline_cache: Option<wgpu::PipelineCache>,
}

impl Settings {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let adapter = device.adapter_info();
        Self {
            optimizations: Optimizations::ALL,
            render_scale: 1.0,
            tile_based: adapter.transient_saves_memory == Some(true),
            tile_bits: 256,
            prefer_compute: adapter.vendor == NVIDIA
                && ["H100", "H200", "H800"].iter().any(|it| adapter.name.contains(it)),
            evict_after: 300,
            cached_plans: 32,
            memory_budget: None,
            reuse_budget: None,
            labels: cfg!(debug_assertions),
            timings: false,
            poison: false,
            // Metal loses the device past 4,096 unsubmitted command buffers, and wgpu uses two for a pass and a few more.
            max_passes_per_submit: if adapter.backend == wgpu::Backend::Metal { 1024 } else { usize::MAX },
            pipeline_cache: None,
        }
    }
}
