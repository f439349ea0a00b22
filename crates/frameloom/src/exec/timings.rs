//! A frame's times as users get them, from the clock readings that the timer took.

use std::{sync::Arc, time::Duration};

use frameloom_plan::Name;

use crate::{NodeHandle, PassId, program::Program};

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

/// What was read off the clocks for a step or a job.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub cpu: Option<Duration>,
    /// The positions of its start and its end among the ticks. They lie past those if it was not timed.
    pub queries: [u32; 2],
}

/// The readings of a submitted frame.
pub(super) struct Sample {
    pub program: Arc<Program>,
    pub frame: u64,
    pub cpu: Duration,
    /// By mark.
    pub readings: Vec<Reading>,
    pub ticks: Vec<u64>,
}

impl Sample {
    /// `period` is the nanoseconds of a tick.
    pub fn timings(&self, period: f32) -> Timings {
        let Self { program, frame, cpu, readings, ticks } = self;
        // Some GPUs write zeros for an empty pass, or let their counter start again.
        let span = |mark: usize| match readings[mark].queries.map(|query| ticks.get(query as usize).copied()) {
            [Some(start), Some(end)] if 0 < start && start <= end => Some((start, end)),
            _ => None,
        };
        let duration =
            |(start, end): (u64, u64)| Duration::from_nanos(((end - start) as f64 * f64::from(period)) as u64);
        let (mut steps, mut whole) = (Vec::new(), None);
        for (step, planned) in program.steps.iter().zip(&program.plan.steps) {
            let jobs = (step.first_mark + 1..).zip(&planned.groups).filter_map(|(mark, group)| {
                let nodes = group.nodes.iter().map(|&node| &program.nodes[node]).filter(|node| !node.tool);
                let nodes: Vec<_> =
                    nodes.map(|node| (PassId(node.pass), NodeHandle(node.index), node.node.name.clone())).collect();
                let alone = planned.groups.len() == 1 && readings[mark].cpu.is_some();
                let gpu = span(if alone { step.first_mark } else { mark }).map(duration);
                (!nodes.is_empty()).then(|| JobTiming { nodes, cpu: readings[mark].cpu, gpu })
            });
            let jobs: Vec<_> = jobs.collect();
            if jobs.is_empty() && !planned.groups.is_empty() {
                continue;
            }
            let own = span(step.first_mark);
            whole = whole.into_iter().chain(own).reduce(|a: (u64, u64), b| (a.0.min(b.0), a.1.max(b.1)));
            steps.push(StepTiming {
                label: step.label.clone(),
                cpu: readings[step.first_mark].cpu,
                gpu: own.map(duration),
                jobs,
            });
        }
        Timings { frame: *frame, cpu: *cpu, gpu: whole.map(duration), steps }
    }
}
