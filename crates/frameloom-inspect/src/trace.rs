//! Timings as a Chrome trace.

use std::time::Duration;

use frameloom::Timings;
use serde_json::{Value, json};

const GPU_TRACK: usize = 1;
const FIRST_CPU_TRACK: usize = 2;

/// Frames' [`Timings`] in the format that Perfetto and `chrome://tracing` open, with tracks for the CPU and the GPU.
///
/// wgpu does not relate the two clocks. So a frame's GPU work is drawn from the earliest time at which it can have
/// begun, and only the times within it are measured.
///
/// ```
/// # use frameloom::*;
/// # let gpu = frameloom_testing::Gpu::new();
/// # let target = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [4, 4]);
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, target.format());
/// let mut trace = frameloom_inspect::Trace::default();
/// graph.settings_mut().timings = true;
/// for _ in 0..10 {
///     graph.render(&(), &target)?;
///     trace.extend(graph.timings());
/// }
/// let json = trace.to_json();
/// # assert!(json.contains("frame 9"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Trace {
    frames: Vec<Timings>,
}

/// Adds frames in order. One that is there already is left out, so the latest timings can be given again and again.
impl Extend<Timings> for Trace {
    fn extend<I: IntoIterator<Item = Timings>>(&mut self, frames: I) {
        for frame in frames {
            if self.frames.last().is_none_or(|last| last.started < frame.started || last.frame < frame.frame) {
                self.frames.push(frame);
            }
        }
    }
}

impl Trace {
    /// The frames so far.
    pub fn frames(&self) -> &[Timings] {
        &self.frames
    }

    /// The trace, for a `.json` file. Each frame holds its steps, and each step its nodes.
    pub fn to_json(&self) -> String {
        let mut events = Events::default();
        let (mut gpu_free_at, mut cpu_tracks) = (Duration::ZERO, 1);
        for frame in &self.frames {
            let start = frame.started.saturating_duration_since(self.frames[0].started);
            cpu_tracks = cpu_tracks.max(events.add_cpu(frame, start));
            if let Some(gpu) = frame.gpu {
                let start = gpu_free_at.max(start + frame.cpu);
                events.add_gpu(frame, start);
                gpu_free_at = start + gpu;
            }
        }
        events.name_track(GPU_TRACK, "GPU");
        events.name_track(FIRST_CPU_TRACK, "CPU");
        (1..cpu_tracks).for_each(|track| events.name_track(FIRST_CPU_TRACK + track, &format!("CPU {}", track + 1)));
        json!({ "traceEvents": events.0 }).to_string()
    }
}

#[derive(Default)]
struct Events(Vec<Value>);

impl Events {
    fn name_track(&mut self, track: usize, name: &str) {
        self.0.push(json!({ "ph": "M", "pid": 1, "tid": track, "name": "thread_name", "args": { "name": name } }));
    }

    fn add(&mut self, track: usize, category: &str, name: &str, start: Duration, length: Duration) {
        let [start, length] = [start, length].map(|time| time.as_nanos() as f64 / 1e3);
        self.0.push(
            json!({ "ph": "X", "pid": 1, "tid": track, "cat": category, "name": name, "ts": start, "dur": length }),
        );
    }

    /// Steps that were recorded side by side get tracks of their own. Gives the number of tracks.
    fn add_cpu(&mut self, frame: &Timings, start: Duration) -> usize {
        self.add(FIRST_CPU_TRACK, "frame", &format!("frame {}", frame.frame), start, frame.cpu);
        let mut steps: Vec<_> =
            frame.steps.iter().filter_map(|step| Some((step.cpu_start?, step.cpu?, step))).collect();
        steps.sort_by_key(|&(offset, ..)| offset);
        let mut free_at = Vec::new();
        for (offset, length, step) in steps {
            let track = free_at.iter().position(|&time| time <= offset).unwrap_or(free_at.len());
            free_at.resize(free_at.len().max(track + 1), offset);
            free_at[track] = offset + length;
            self.add(FIRST_CPU_TRACK + track, "step", &step.label, start + offset, length);
            for (job, (offset, length)) in step.jobs.iter().filter_map(|job| Some((job, job.cpu_start.zip(job.cpu)?))) {
                self.add(FIRST_CPU_TRACK + track, "node", &name(job), start + offset, length);
            }
        }
        free_at.len()
    }

    /// A GPU overlaps neighbouring passes, and the slices of a track must nest. So each ends where the next begins.
    fn add_gpu(&mut self, frame: &Timings, start: Duration) {
        let whole = frame.gpu.unwrap_or_default();
        self.add(GPU_TRACK, "frame", &format!("frame {}", frame.frame), start, whole);
        let steps = frame.steps.iter().filter_map(|step| Some((step.gpu_start?, step.gpu?, step)));
        for (from, to, step) in nested(steps, Duration::ZERO, whole) {
            self.add(GPU_TRACK, "step", &step.label, start + from, to - from);
            let jobs = step.jobs.iter().filter_map(|job| Some((job.gpu_start?, job.gpu?, job)));
            for (from, to, job) in nested(jobs, from, to) {
                self.add(GPU_TRACK, "node", &name(job), start + from, to - from);
            }
        }
    }
}

/// Starts and lengths as starts and ends that lie one after the other, between `first` and `last`.
fn nested<T>(
    slices: impl Iterator<Item = (Duration, Duration, T)>,
    first: Duration,
    last: Duration,
) -> Vec<(Duration, Duration, T)> {
    let within = |time: Duration| time.clamp(first, last);
    let mut slices: Vec<_> = slices.map(|(start, length, it)| (within(start), within(start + length), it)).collect();
    slices.sort_by_key(|slice| slice.0);
    for index in 1..slices.len() {
        slices[index - 1].1 = slices[index - 1].1.min(slices[index].0);
    }
    slices
}

fn name(job: &frameloom::JobTiming) -> String {
    job.nodes.iter().map(|(_, _, name)| &**name).collect::<Vec<_>>().join(" + ")
}
