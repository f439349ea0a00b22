//! Measures memory over a long run, and tells growth from caches that fill and empty.

use anyhow::{Result, ensure};

use crate::allocator::CountingAllocator;

/// One quantity over time.
#[derive(Clone, Debug)]
pub struct Gauge {
    /// What it measures.
    pub name: &'static str,
    /// How much it may creep up while bounded caches fill.
    pub slack: isize,
    /// Its values, evenly spread over the run.
    pub readings: Vec<isize>,
}

impl Gauge {
    /// Fails if the last quarter of the run is all above the first half, by a tenth and the slack.
    pub fn check(&self) -> Result<()> {
        let Self { name, slack, readings } = self;
        let (early, late) = (&readings[..readings.len() / 2], &readings[readings.len() * 3 / 4..]);
        let Some((&before, &after)) = early.iter().max().zip(late.iter().min()) else { return Ok(()) };
        let is_level = after <= before + before.abs() / 10 + slack;
        ensure!(is_level, "{name} grew from at most {before} to at least {after}: {readings:?}");
        Ok(())
    }
}

/// The CPU bytes that the graph's bounded cache of unused shaders may take while new shaders go from `before` to `after`.
pub(super) fn filled_by_shaders(before: u32, after: u32) -> isize {
    const MOST_CACHED: u32 = 1024;
    const BYTES_EACH: isize = 200 << 10;
    (after.min(MOST_CACHED) - before.min(MOST_CACHED)) as isize * BYTES_EACH
}

/// Starts to count allocations. The first gauge is that of CPU bytes.
pub(super) fn gauges() -> Vec<Gauge> {
    CountingAllocator::start();
    let slacks = [
        ("CPU bytes", 4 << 20),
        ("GPU bytes by wgpu's count", 1 << 20),
        ("GPU bytes by the graph's count", 256 << 10),
        ("wgpu objects", 500),
    ];
    slacks.map(|(name, slack)| Gauge { name, slack, readings: Vec::new() }).into()
}

pub(super) fn read(gauges: &mut [Gauge], graph: &frameloom::Graph<crate::frames::Tick>) {
    let hal = graph.device().get_internal_counters().hal;
    let objects = [
        hal.buffers,
        hal.textures,
        hal.texture_views,
        hal.bind_groups,
        hal.bind_group_layouts,
        hal.render_pipelines,
        hal.compute_pipelines,
        hal.pipeline_layouts,
        hal.samplers,
        hal.command_encoders,
        hal.shader_modules,
        hal.query_sets,
    ];
    let readings = [
        CountingAllocator::live(),
        hal.buffer_memory.read() + hal.texture_memory.read(),
        graph.allocated_bytes() as isize,
        objects.iter().map(|counter| counter.read()).sum(),
    ];
    gauges.iter_mut().zip(readings).for_each(|(gauge, reading)| gauge.readings.push(reading));
}

/// How many of them the device holds.
pub(super) fn textures_and_buffers(device: &wgpu::Device) -> isize {
    let hal = device.get_internal_counters().hal;
    hal.textures.read() + hal.buffers.read()
}
