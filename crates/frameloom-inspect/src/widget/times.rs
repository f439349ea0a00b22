//! Lays measured times over the report's steps and nodes.

use std::{collections::HashMap, time::Duration};

use frameloom::{Inspection, Timings};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Time {
    pub cpu: Option<Duration>,
    pub gpu: Option<Duration>,
    /// It is the time of a fused shader, which holds other nodes too.
    pub fused: bool,
}

#[derive(Debug, Default)]
pub(super) struct Times {
    pub frame: Time,
    pub steps: Vec<Time>,
    pub nodes: Vec<Time>,
}

impl Time {
    pub fn add(&mut self, other: Self) {
        let sum = |a: Option<Duration>, b| a.into_iter().chain(b).reduce(|a, b| a + b);
        *self = Self { cpu: sum(self.cpu, other.cpu), gpu: sum(self.gpu, other.gpu), fused: self.fused || other.fused };
    }

    pub fn describe(self) -> Option<String> {
        let whose = if self.fused { "Its fused shader takes" } else { "Takes" };
        let gpu = self.gpu.map(|gpu| format!("{} on the GPU and ", format_time(Some(gpu)))).unwrap_or_default();
        self.cpu.map(|cpu| format!("{whose} {gpu}{} to record", format_time(Some(cpu))))
    }
}

impl Times {
    /// A live texture or the heatmap may split a step, so steps are matched by their nodes.
    pub fn new(timings: &Timings, inspection: &Inspection) -> Self {
        let report = &inspection.report;
        let ids: HashMap<_, _> = inspection.nodes.iter().copied().zip(0..).collect();
        let mut times = Self {
            frame: Time { cpu: Some(timings.cpu), gpu: timings.gpu, fused: false },
            steps: vec![Time::default(); report.steps.len()],
            nodes: vec![Time::default(); report.nodes.len()],
        };
        for (index, timed) in timings.steps.iter().enumerate() {
            let same_steps = timings.steps.len() == report.steps.len();
            let mut step = (same_steps && report.steps[index].node_ids.is_empty()).then_some(index);
            for job in &timed.jobs {
                for &id in job.nodes.iter().filter_map(|&(pass, node, _)| ids.get(&(pass, node))) {
                    times.nodes[id] = Time { cpu: job.cpu, gpu: job.gpu, fused: job.nodes.len() > 1 };
                    step = step.or(report.nodes[id].step);
                }
            }
            if let Some(step) = step {
                times.steps[step].add(Time { cpu: timed.cpu, gpu: timed.gpu, fused: false });
            }
        }
        times
    }
}

/// A dash stands for what was not measured.
pub(super) fn format_time(time: Option<Duration>) -> String {
    match time.map(|time| time.as_secs_f64() * 1e6) {
        None => "–".into(),
        Some(micros @ ..10.0) => format!("{micros:.1} µs"),
        Some(micros @ ..1e3) => format!("{micros:.0} µs"),
        Some(micros @ ..1e5) => format!("{:.2} ms", micros / 1e3),
        Some(micros) => format!("{:.0} ms", micros / 1e3),
    }
}
