//! A frame's times as users get them, from the clock readings that the timer took.

use std::{ops::Range, sync::Arc, time::Duration};

use frameloom_plan::Name;
use web_time::Instant;

use crate::{
    NodeHandle, PassId,
    program::{IdVec, Job, Program, TimingId},
};

/// The times of one frame, tools left out. What did not run, or could not be timed, has no time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timings {
    /// The frame's [`frame_index`](crate::Resources::frame_index).
    pub frame: u64,
    /// When the frame began.
    pub started: Instant,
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
    /// When its recording began, after the start of the frame.
    pub cpu_start: Option<Duration>,
    /// When the GPU began it, after the start of the first timed step.
    pub gpu_start: Option<Duration>,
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
    /// When its recording began, after the start of the frame.
    pub cpu_start: Option<Duration>,
    /// When the GPU began it, after the start of the first timed step.
    pub gpu_start: Option<Duration>,
}

/// What was read off the clocks for a step or a job.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub cpu: Option<Duration>,
    pub started: Option<Instant>,
    /// The positions of its start and its end among the ticks. They lie past those if it was not timed.
    pub queries: [u32; 2],
}

/// The readings of a submitted frame.
pub(super) struct Sample {
    pub program: Arc<Program>,
    pub frame: u64,
    pub cpu: Range<Instant>,
    pub readings: IdVec<TimingId, Reading>,
    pub ticks: Vec<u64>,
}

impl Sample {
    /// `period` is the nanoseconds of a tick.
    pub fn timings(&self, period: f32) -> Timings {
        let duration = |[start, end]: [u64; 2]| Duration::from_nanos(((end - start) as f64 * f64::from(period)) as u64);
        let is_tool = |job: &Job| job.nodes.iter().all(|&node| self.program.nodes[node].tool);
        let shown = self.program.steps.iter().filter(|step| step.jobs.is_empty() || !step.jobs.iter().all(is_tool));
        let whole =
            shown.clone().filter_map(|step| self.span(step.timing)).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let on_cpu = |id: TimingId| {
            let Reading { cpu, started, .. } = self.readings[id];
            (started.map(|started| started.saturating_duration_since(self.cpu.start)), cpu)
        };
        let on_gpu = |id: TimingId| {
            let span = self.span(id);
            (span.zip(whole).map(|(span, whole)| duration([whole[0].min(span[0]), span[0]])), span.map(duration))
        };
        let steps = shown.map(|step| {
            let jobs = step.jobs.iter().filter(|job| !is_tool(job)).map(|job| {
                let (cpu_start, cpu) = on_cpu(job.timing);
                let alone = step.jobs.len() == 1 && cpu.is_some();
                let (gpu_start, gpu) = on_gpu(if alone { step.timing } else { job.timing });
                JobTiming { nodes: self.nodes(job), cpu, gpu, cpu_start, gpu_start }
            });
            let ((cpu_start, cpu), (gpu_start, gpu)) = (on_cpu(step.timing), on_gpu(step.timing));
            StepTiming { label: step.label.clone(), cpu, gpu, cpu_start, gpu_start, jobs: jobs.collect() }
        });
        let (started, cpu) = (self.cpu.start, self.cpu.end - self.cpu.start);
        Timings { frame: self.frame, started, cpu, gpu: whole.map(duration), steps: steps.collect() }
    }

    /// The ticks at which a step or job started and ended.
    fn span(&self, id: TimingId) -> Option<[u64; 2]> {
        match self.readings[id].queries.map(|query| self.ticks.get(query as usize).copied()) {
            // Some GPUs write zeros for an empty pass, or let their counter start again.
            [Some(start), Some(end)] if 0 < start && start <= end => Some([start, end]),
            _ => None,
        }
    }

    fn nodes(&self, job: &Job) -> Vec<(PassId, NodeHandle, Name)> {
        let nodes = job.nodes.iter().map(|&node| &self.program.nodes[node]).filter(|node| !node.tool);
        nodes.map(|node| (PassId(node.pass), NodeHandle(node.index), node.name.clone())).collect()
    }
}
