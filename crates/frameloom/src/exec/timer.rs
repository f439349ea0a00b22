//! Times steps and jobs on the CPU and the GPU, without waiting and without changing the plan.

use std::{
    collections::VecDeque,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use frameloom_plan::Name;
use web_time::Instant;

use super::{Gpu, catch};
use crate::{Error, NodeHandle, PassId, program::Program};

/// The times of one frame, tools left out. What did not run, or could not be timed, has no time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// The frame's [`frame_index`](crate::Resources::frame_index).
    pub frame: u64,
    /// CPU time from the start of the frame to the return of its submit. wgpu does most of its work when the encoder
    /// is finished, so this is more than the steps add up to.
    pub cpu: Duration,
    /// GPU time from the start of the first timed step to the end of the last.
    pub gpu: Option<Duration>,
    /// The steps, in order.
    pub steps: Vec<StepTiming>,
}

/// The times of one GPU pass. GPU times need `Features::TIMESTAMP_QUERY`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepTiming {
    /// What debuggers call it.
    pub label: String,
    /// Time spent recording it.
    pub cpu: Option<Duration>,
    /// Time on the GPU.
    pub gpu: Option<Duration>,
    /// What ran in it.
    pub jobs: Vec<JobTiming>,
}

/// The times of one node, or of a fused shader as one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobTiming {
    /// The node, or the fused nodes.
    pub nodes: Vec<(PassId, NodeHandle, Name)>,
    /// Time spent recording it.
    pub cpu: Option<Duration>,
    /// Time on the GPU. Beside other jobs in one pass, that needs `Features::TIMESTAMP_QUERY_INSIDE_PASSES`.
    pub gpu: Option<Duration>,
}

const ABSENT: u32 = u32::MAX;

/// A step or a job.
struct Mark {
    /// Nanoseconds plus one, so that 0 is absent.
    cpu: AtomicU64,
    /// The first of its two queries.
    query: AtomicU32,
}

/// Measures CPU time until it is dropped.
pub(super) struct Watch<'a> {
    mark: &'a Mark,
    started: Instant,
    /// A query to write at the start. The next one is for the end.
    pub queries: Option<(&'a wgpu::QuerySet, u32)>,
}

#[cfg(vulkan)]
impl Watch<'_> {
    /// It has the native query of this number, and the next.
    pub fn timed_natively(&self, query: u32) {
        self.mark.query.store(Timer::QUERIES + query, Relaxed);
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.mark.cpu.store(self.started.elapsed().as_nanos() as u64 + 1, Relaxed);
    }
}

/// A submitted frame's marks.
struct Sample {
    program: Arc<Program>,
    frame: u64,
    cpu: Duration,
    marks: Vec<(u64, u32)>,
    /// Where its timestamps arrive, and whether they have.
    readback: Option<(wgpu::Buffer, Arc<OnceLock<bool>>)>,
    ticks: Vec<u64>,
}

pub(crate) struct Timer {
    /// The query set and the buffer that it resolves to.
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    /// The size of that set. wgpu walks all of it for each pass, so it is no larger than the frame needs.
    capacity: u32,
    /// Queries are handed out as they are written, so only written ones are resolved.
    written: AtomicU32,
    /// The same for a native executor's own queries, whose results it puts in the second half of that buffer.
    native: AtomicU32,
    marks: Vec<Mark>,
    /// This frame's readback buffer. With none free, the frame has no GPU times.
    readback: Option<wgpu::Buffer>,
    spare: Vec<wgpu::Buffer>,
    waiting: VecDeque<Sample>,
    latest: Option<Sample>,
    period: f32,
}

impl Timer {
    pub(super) const QUERIES: u32 = wgpu::QUERY_SET_MAX_QUERIES;
    const FRAMES_IN_FLIGHT: usize = 8;

    fn capacity_for(program: &Program) -> u32 {
        (2 * program.marks()).min(Self::QUERIES as usize).next_power_of_two() as u32
    }

    pub fn suits(&self, program: &Program) -> bool {
        self.capacity >= Self::capacity_for(program)
    }

    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self, Error> {
        let capacity = Self::capacity_for(program);
        let (device, size) = (&gpu.device, u64::from(2 * Self::QUERIES * wgpu::QUERY_SIZE));
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("frameloom timings"),
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let create = || {
            let set = device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: capacity,
            });
            let spare = (0..Self::FRAMES_IN_FLIGHT)
                .map(|_| buffer(wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST));
            let resolved =
                buffer(wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST);
            // wgpu would zero what it has not seen written, after a native executor has written it.
            gpu.queue.write_buffer(&resolved, 0, &vec![0; size as usize]);
            (Some((set, resolved)), spare.collect())
        };
        let (queries, spare) = if gpu.features.contains(wgpu::Features::TIMESTAMP_QUERY) {
            catch(device, create)?
        } else {
            Default::default()
        };
        let (written, native, marks, readback, waiting, latest) = Default::default();
        Ok(Self {
            queries,
            capacity,
            written,
            native,
            marks,
            readback,
            spare,
            waiting,
            latest,
            period: gpu.queue.get_timestamp_period(),
        })
    }

    /// Starts a recording of a frame.
    pub fn begin(&mut self, program: &Program) {
        self.collect();
        self.readback = self.readback.take().or_else(|| self.spare.pop());
        (*self.written.get_mut(), *self.native.get_mut()) = (0, 0);
        self.marks.clear();
        self.marks.resize_with(program.marks(), || Mark { cpu: 0.into(), query: ABSENT.into() });
    }

    pub(super) fn start(&self, mark: usize, on_gpu: bool) -> Watch<'_> {
        let mark = &self.marks[mark];
        let set = self.queries.as_ref().filter(|_| on_gpu && self.readback.is_some());
        let queries =
            set.map(|(set, _)| (set, self.written.fetch_add(2, Relaxed))).filter(|&(_, first)| first < self.capacity);
        queries.inspect(|&(_, first)| mark.query.store(first, Relaxed));
        Watch { mark, started: Instant::now(), queries }
    }

    /// Pairs of native queries, as far as there are any left, and the buffer for their results.
    #[cfg(vulkan)]
    pub(super) fn reserve_native(&self, pairs: usize) -> Option<(&wgpu::Buffer, std::ops::Range<u32>)> {
        let (_, resolved) = self.queries.as_ref().filter(|_| self.readback.is_some())?;
        let count = 2 * pairs.min(Self::QUERIES as usize) as u32;
        let first = self.native.fetch_add(count, Relaxed);
        Some((resolved, first..Self::QUERIES.min(first + count))).filter(|(_, queries)| !queries.is_empty())
    }

    /// The numbers of wgpu's queries and of native ones. They are read back in that order.
    fn written(&self) -> [u32; 2] {
        [self.written.load(Relaxed).min(self.capacity), self.native.load(Relaxed).min(Self::QUERIES)]
    }

    pub(super) fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        let (Some((set, resolved)), Some(readback)) = (&self.queries, &self.readback) else { return };
        let ([own, native], bytes) = (self.written(), |queries| u64::from(queries * wgpu::QUERY_SIZE));
        if own > 0 {
            encoder.resolve_query_set(set, 0..own, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, readback, 0, bytes(own));
        }
        if native > 0 {
            encoder.copy_buffer_to_buffer(resolved, bytes(Self::QUERIES), readback, bytes(own), bytes(native));
        }
    }

    pub fn submitted(&mut self, program: &Arc<Program>, frame: u64, cpu: Duration) {
        let [own, native] = self.written();
        let bytes = u64::from((own + native) * wgpu::QUERY_SIZE);
        let readback = self.readback.take_if(|_| bytes > 0).map(|buffer| {
            let arrived = Arc::new(OnceLock::new());
            let flag = arrived.clone();
            buffer.map_async(wgpu::MapMode::Read, ..bytes, move |result| _ = flag.set(result.is_ok()));
            (buffer, arrived)
        });
        // A frame that found no free buffer would only hide the complete times that are on their way.
        if readback.is_some() || self.waiting.is_empty() {
            let position =
                |query| if (Self::QUERIES..ABSENT).contains(&query) { query - Self::QUERIES + own } else { query };
            let marks =
                self.marks.iter().map(|mark| (mark.cpu.load(Relaxed), position(mark.query.load(Relaxed)))).collect();
            let ticks = vec![0; (own + native) as usize];
            self.waiting.push_back(Sample { program: program.clone(), frame, cpu, marks, readback, ticks });
        }
    }

    fn collect(&mut self) {
        let arrived = |sample: &mut Sample| sample.readback.as_ref().is_none_or(|(_, arrived)| arrived.get().is_some());
        while let Some(mut sample) = self.waiting.pop_front_if(arrived) {
            if let Some((buffer, _)) = sample.readback.take()
                && let Ok(mapped) = buffer.get_mapped_range(..size_of_val(&sample.ticks[..]) as u64)
            {
                bytemuck::cast_slice_mut(&mut sample.ticks).copy_from_slice(&mapped);
                drop(mapped);
                buffer.unmap();
                self.spare.push(buffer);
            }
            self.latest = Some(sample);
        }
    }

    pub fn latest(&mut self) -> Option<Timings> {
        self.collect();
        let Sample { program, frame, cpu, marks, ticks, .. } = self.latest.as_ref()?;
        // Some GPUs write zeros for an empty pass, or let their counter start again.
        let span = |mark: usize| match *ticks.get(marks[mark].1 as usize..)?.first_chunk()? {
            [start, end] if 0 < start && start <= end => Some((start, end)),
            _ => None,
        };
        let duration =
            |(start, end): (u64, u64)| Duration::from_nanos(((end - start) as f64 * f64::from(self.period)) as u64);
        let cpu_time = |mark: usize| marks[mark].0.checked_sub(1).map(Duration::from_nanos);
        let (mut steps, mut whole) = (Vec::new(), None);
        for (step, planned) in program.steps.iter().zip(&program.plan.steps) {
            let jobs = (step.first_mark + 1..).zip(&planned.groups).filter_map(|(mark, group)| {
                let nodes = group.nodes.iter().map(|&node| &program.nodes[node]).filter(|node| !node.tool);
                let nodes: Vec<_> =
                    nodes.map(|node| (PassId(node.pass), NodeHandle(node.index), node.node.name.clone())).collect();
                let alone = planned.groups.len() == 1 && cpu_time(mark).is_some();
                let gpu = span(if alone { step.first_mark } else { mark }).map(duration);
                (!nodes.is_empty()).then(|| JobTiming { nodes, cpu: cpu_time(mark), gpu })
            });
            let jobs: Vec<_> = jobs.collect();
            if jobs.is_empty() && !planned.groups.is_empty() {
                continue;
            }
            let own = span(step.first_mark);
            whole = whole.into_iter().chain(own).reduce(|a: (u64, u64), b| (a.0.min(b.0), a.1.max(b.1)));
            steps.push(StepTiming {
                label: step.label.clone(),
                cpu: cpu_time(step.first_mark),
                gpu: own.map(duration),
                jobs,
            });
        }
        Some(Timings { frame: *frame, cpu: *cpu, gpu: whole.map(duration), steps })
    }
}
