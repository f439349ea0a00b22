//! Measures memory over a long run, and tells growth from caches that fill and empty.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed},
};

use anyhow::{Result, ensure};

static COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// The system's allocator. It counts live bytes only when asked, so that races do not pay for it.
pub struct CountingAllocator;

fn count(bytes: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

impl CountingAllocator {
    /// The most bytes that some work holds at once. It is 0 unless this is the global allocator.
    pub fn peak_during<T>(work: impl FnOnce() -> T) -> (T, isize) {
        let (was_counting, before) = (COUNTING.swap(true, Relaxed), LIVE.load(Relaxed));
        PEAK.store(before, Relaxed);
        let value = work();
        COUNTING.store(was_counting, Relaxed);
        (value, PEAK.load(Relaxed) - before)
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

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
        ensure!(after <= before + before.abs() / 10 + slack, "{name} grew from at most {before} to at least {after}");
        Ok(())
    }
}

/// Starts to count allocations.
pub(super) fn gauges() -> Vec<Gauge> {
    COUNTING.store(true, Relaxed);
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
        LIVE.load(Relaxed),
        hal.buffer_memory.read() + hal.texture_memory.read(),
        graph.allocated_bytes() as isize,
        objects.iter().map(|counter| counter.read()).sum(),
    ];
    gauges.iter_mut().zip(readings).for_each(|(gauge, reading)| gauge.readings.push(reading));
}
