//! Times steps and jobs on the CPU and the GPU, without waiting and without changing the plan.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use web_time::Instant;
use wgpu::BufferUsages;

use super::{
    Timings,
    timings::{Reading, Sample},
};
use crate::{
    Error,
    device::{Gpu, catch},
    program::{IdVec, Program, TimingId},
};

/// A step or a job, while threads record it.
struct Measurement {
    /// Nanoseconds plus one, so that 0 is absent.
    cpu: AtomicU64,
    started: OnceLock<Instant>,
    queries: [AtomicU32; 2],
}

impl Measurement {
    fn read(&self) -> Reading {
        let cpu = self.cpu.load(Relaxed).checked_sub(1).map(Duration::from_nanos);
        Reading {
            cpu,
            started: self.started.get().copied(),
            queries: self.queries.each_ref().map(|query| query.load(Relaxed)),
        }
    }
}

/// Measures CPU time until it is dropped.
pub(super) struct Clock<'a> {
    measurement: &'a Measurement,
    started: Instant,
}

impl Drop for Clock<'_> {
    fn drop(&mut self) {
        _ = self.measurement.started.set(self.started);
        self.measurement.cpu.store(self.started.elapsed().as_nanos() as u64 + 1, Relaxed);
    }
}

/// Queries of a native executor's own pool, for one command buffer.
pub(super) struct NativeQueries<'a> {
    pub range: Range<u32>,
    /// Where their results go, from `offset` on.
    pub readback: &'a wgpu::Buffer,
    pub offset: u64,
}

/// Where a frame's timestamps arrive, and whether they have.
type Readback = (wgpu::Buffer, Arc<OnceLock<bool>>);

#[derive(Default)]
pub(crate) struct Timer {
    /// wgpu's queries, and the buffer that they resolve to. wgpu walks all of a set for each pass, so there are several.
    queries: Option<(Vec<wgpu::QuerySet>, wgpu::Buffer)>,
    /// The queries of all sets together. A native executor has as many of its own, whose results follow wgpu's.
    capacity: u32,
    set_size: u32,
    /// Queries are handed out as they are written, so only written ones are resolved.
    written: AtomicU32,
    native: AtomicU32,
    measurements: IdVec<TimingId, Measurement>,
    /// This frame's readback buffer. With none free, the frame has no GPU times.
    readback: Option<wgpu::Buffer>,
    spare: Vec<wgpu::Buffer>,
    waiting: VecDeque<(Sample, Option<Readback>)>,
    latest: Option<Sample>,
    /// The nanoseconds of one of wgpu's ticks.
    period: f32,
    /// Those of a native tick, which differ where wgpu normalizes its timestamps.
    native_period: OnceLock<f32>,
}

fn bytes(queries: u32) -> u64 {
    u64::from(queries * wgpu::QUERY_SIZE)
}

/// Multiplies in fixed point, because a float would round away a large tick's last microseconds.
fn rescale(ticks: &mut [u64], factor: f32) {
    let factor = (f64::from(factor) * 2f64.powi(32)) as u128;
    ticks.iter_mut().for_each(|tick| *tick = ((u128::from(*tick) * factor) >> 32) as u64);
}

impl Timer {
    pub(super) const QUERIES: u32 = wgpu::QUERY_SET_MAX_QUERIES;
    /// Each set resolves to an aligned offset.
    const SMALLEST_SET: u32 = wgpu::QUERY_RESOLVE_BUFFER_ALIGNMENT as u32 / wgpu::QUERY_SIZE;
    const FRAMES_IN_FLIGHT: usize = 8;

    fn capacity_for(program: &Program) -> u32 {
        (2 * program.timing_count).clamp(Self::SMALLEST_SET as usize, Self::QUERIES as usize).next_power_of_two() as u32
    }

    pub fn suits(&self, program: &Program) -> bool {
        self.capacity >= Self::capacity_for(program)
    }

    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self, Error> {
        let (device, capacity, period) = (&gpu.device, Self::capacity_for(program), gpu.queue.get_timestamp_period());
        // Each set costs a resolve. Metal gives a process only 32, and a browser may run on Metal.
        let is_scarce = matches!(device.adapter_info().backend, wgpu::Backend::Metal | wgpu::Backend::BrowserWebGpu);
        let set_size = if is_scarce { capacity } else { Self::SMALLEST_SET.max(capacity / 8) };
        let mut timer = Self { capacity, set_size, period, ..Self::default() };
        if !gpu.features.contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(timer);
        }
        let (label, count) = (Some("frameloom timings"), set_size);
        let set =
            |_| device.create_query_set(&wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Timestamp, count });
        let buffer = |size, usage| {
            device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
        };
        let readback = |_| {
            let readback = buffer(bytes(2 * capacity), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            // wgpu would zero what it has not seen written, after a native executor has written it.
            gpu.queue.write_buffer(&readback, 0, &vec![0; readback.size() as usize]);
            readback
        };
        catch(device, || {
            let resolved = buffer(bytes(capacity), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
            timer.queries = Some(((0..capacity / count).map(set).collect(), resolved));
            timer.spare = (0..Self::FRAMES_IN_FLIGHT).map(readback).collect();
        })?;
        Ok(timer)
    }

    /// Starts a recording of a frame.
    pub fn begin(&mut self, program: &Program) {
        self.collect();
        self.readback = self.readback.take().or_else(|| self.spare.pop());
        (*self.written.get_mut(), *self.native.get_mut()) = (0, 0);
        let untimed =
            |_| Measurement { cpu: 0.into(), started: OnceLock::new(), queries: [u32::MAX; 2].map(Into::into) };
        self.measurements = (0..program.timing_count).map(untimed).collect();
    }

    pub(super) fn start_clock(&self, id: TimingId) -> Clock<'_> {
        Clock { measurement: &self.measurements[id], started: Instant::now() }
    }

    /// A step or job starts and ends at these positions among the ticks.
    pub(super) fn set_queries(&self, id: TimingId, queries: [u32; 2]) {
        self.measurements[id].queries.iter().zip(queries).for_each(|(held, query)| held.store(query, Relaxed));
    }

    /// Takes two neighbouring queries of one of wgpu's sets, and gives the position of the first. Both must be written.
    pub(super) fn reserve_pair(&self) -> Option<u32> {
        self.queries.as_ref().and(self.readback.as_ref())?;
        Some(self.written.fetch_add(2, Relaxed)).filter(|&first| first < self.capacity)
    }

    /// The set and the index of a reserved query.
    pub(super) fn query(&self, position: u32) -> Option<(&wgpu::QuerySet, u32)> {
        let (sets, _) = self.queries.as_ref()?;
        Some((sets.get((position / self.set_size) as usize)?, position % self.set_size))
    }

    /// Takes up to two native queries for each of some steps and jobs. `period` is the nanoseconds of their ticks.
    pub(super) fn reserve_native(&self, timed: usize, period: f32) -> Option<NativeQueries<'_>> {
        let readback = self.readback.as_ref()?;
        let count = 2 * timed.min(Self::QUERIES as usize) as u32;
        let first = self.native.fetch_add(count, Relaxed);
        self.native_period.get_or_init(|| period);
        let range = first..self.capacity.min(first + count);
        (!range.is_empty()).then(|| NativeQueries { range, readback, offset: bytes(self.native_position(first)) })
    }

    /// The position of a native query among the ticks.
    pub(super) fn native_position(&self, query: u32) -> u32 {
        self.capacity + query
    }

    fn written(&self) -> u32 {
        self.written.load(Relaxed).min(self.capacity)
    }

    /// Whether the frame so far has used any of wgpu's queries.
    pub(super) fn needs_resolve(&self) -> bool {
        self.written() > 0
    }

    pub(super) fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        let (written, size) = (self.written(), self.set_size);
        let (Some((sets, resolved)), Some(readback), 1..) = (&self.queries, &self.readback, written) else { return };
        for (set, first) in sets.iter().zip((0..written).step_by(size as usize)) {
            encoder.resolve_query_set(set, 0..size.min(written - first), resolved, bytes(first));
        }
        encoder.copy_buffer_to_buffer(resolved, 0, readback, 0, bytes(written));
    }

    pub fn submitted(&mut self, program: &Arc<Program>, frame: u64, cpu: Range<Instant>) {
        let ticks = match *self.native.get_mut() {
            0 => self.written(),
            native => self.capacity + native.min(self.capacity),
        };
        let readback = self.readback.take_if(|_| ticks > 0).map(|buffer| {
            let arrived = Arc::new(OnceLock::new());
            let flag = arrived.clone();
            buffer.map_async(wgpu::MapMode::Read, ..bytes(ticks), move |result| _ = flag.set(result.is_ok()));
            (buffer, arrived)
        });
        // A frame that found no free buffer would only hide the complete times that are on their way.
        if readback.is_some() || self.waiting.is_empty() {
            let (readings, ticks) =
                (self.measurements.values().map(Measurement::read).collect(), vec![0; ticks as usize]);
            self.waiting.push_back((Sample { program: program.clone(), frame, cpu, readings, ticks }, readback));
        }
    }

    fn collect(&mut self) {
        let arrived = |(_, readback): &mut (_, Option<Readback>)| readback.iter().all(|(_, done)| done.get().is_some());
        while let Some((mut sample, readback)) = self.waiting.pop_front_if(arrived) {
            if let Some((buffer, _)) = readback
                && let Ok(mapped) = buffer.get_mapped_range(..size_of_val(&sample.ticks[..]) as u64)
            {
                bytemuck::cast_slice_mut(&mut sample.ticks).copy_from_slice(&mapped);
                drop(mapped);
                buffer.unmap();
                self.spare.push(buffer);
                if let Some(native) = sample.ticks.get_mut(self.capacity as usize..) {
                    rescale(native, self.native_period.get().map_or(1.0, |native| native / self.period));
                }
            }
            self.latest = Some(sample);
        }
    }

    pub fn latest(&mut self) -> Option<Timings> {
        self.collect();
        Some(self.latest.as_ref()?.timings(self.period))
    }
}
