//! What `--time` prints. Frames differ, since the graph runs only what changed: some steps run in few of them.

use super::Run;
use anyhow::Result;
use frameloom::Timings;
use std::fmt::Write;
use std::time::{Duration, Instant};

/// `startup` is when the model and device were ready, when the scene was uploaded, and when the first frame was done.
pub fn measure(run: &mut Run, frames: u32, startup: [Duration; 3]) -> Result<String> {
    // CPU time is taken without timestamps, which cost some themselves.
    let (mut cpu, mut most_bytes) = (Vec::new(), 0);
    for _ in 0..frames {
        run.animate();
        let start = Instant::now();
        run.render()?;
        cpu.push(start.elapsed());
        run.wait()?;
        most_bytes = most_bytes.max(run.renderer.graph.allocated_bytes());
    }

    run.renderer.graph.settings_mut().timings = true;
    let (mut gpu, mut steps) = (Vec::new(), Vec::new());
    for _ in 0..frames {
        let index = run.renderer.graph.frame_index();
        run.frame()?;
        most_bytes = most_bytes.max(run.renderer.graph.allocated_bytes());
        // An earlier frame's times must not count twice.
        if let Some(timings) = run.renderer.graph.timings().filter(|timings| timings.frame == index) {
            gpu.extend(gpu_time(&timings));
            add_steps(&mut steps, &timings);
        }
    }

    let mut text = format!("\nGPU time in {frames} frames\n{:>12}{:>12}{:>8}  step\n", "median", "mean", "ran in");
    for step in &mut steps {
        writeln!(text, "{}  {}", step.columns(frames), step.name)?;
        for job in &mut step.jobs {
            writeln!(text, "{}    {}", job.columns(frames), job.name)?;
        }
    }
    writeln!(text, "GPU time a frame: {}", summary(&mut gpu, frames))?;
    writeln!(text, "CPU time a frame: {}", summary(&mut cpu, frames))?;
    let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    writeln!(text, "transient memory: {:.1} MiB", mebibytes(run.renderer.graph.report()?.memory.allocated))?;
    let (last, most) = (mebibytes(run.renderer.graph.allocated_bytes()), mebibytes(most_bytes));
    writeln!(text, "all the graph's memory: {last:.1} MiB at the end, {most:.1} MiB at most")?;
    let [open, upload, first] =
        [startup[0], startup[1] - startup[0], startup[2] - startup[1]].map(|time| time.as_millis());
    let total = startup[2].as_millis();
    writeln!(text, "load to first frame: {total} ms (model and device {open}, upload {upload}, frame {first})")?;
    Ok(text)
}

/// A frame in which nothing ran took no time. One that ran without timestamps has none.
fn gpu_time(timings: &Timings) -> Option<Duration> {
    let is_idle = timings.steps.iter().all(|step| step.cpu.is_none());
    timings.gpu.or(is_idle.then_some(Duration::ZERO))
}

/// A step or a job, with its GPU time in each frame in which it ran.
#[derive(Default)]
struct Row {
    name: String,
    times: Vec<Duration>,
    /// The last frame that added a time. Two steps of a frame may have one name.
    frame: Option<u64>,
    jobs: Vec<Row>,
}

impl Row {
    /// Adds a time to the first row of this name that has none for the frame yet.
    fn add<'a>(rows: &'a mut Vec<Row>, name: &str, frame: u64, time: Duration) -> &'a mut Row {
        let index = rows.iter().position(|row| row.name == name && row.frame != Some(frame)).unwrap_or_else(|| {
            rows.push(Row { name: name.to_owned(), ..Row::default() });
            rows.len() - 1
        });
        let row = &mut rows[index];
        row.frame = Some(frame);
        row.times.push(time);
        row
    }

    /// The median is of the frames in which it ran, and the mean of all, so that the means add up to a frame's.
    fn columns(&mut self, frames: u32) -> String {
        let mean = self.times.iter().sum::<Duration>() / frames;
        format!("{:>12}{:>12}{:>8}", micros(median(&mut self.times)), micros(mean), self.times.len())
    }
}

/// Steps are matched by name, since their positions change with the plan.
fn add_steps(rows: &mut Vec<Row>, timings: &Timings) {
    for step in &timings.steps {
        let Some(time) = step.gpu else { continue };
        let row = Row::add(rows, &step.label, timings.frame, time);
        for job in step.jobs.iter().filter(|_| step.jobs.len() > 1) {
            let names: Vec<_> = job.nodes.iter().map(|(.., name)| &**name).collect();
            if let Some(time) = job.gpu {
                Row::add(&mut row.jobs, &names.join("+"), timings.frame, time);
            }
        }
    }
}

fn summary(times: &mut [Duration], frames: u32) -> String {
    let Some(&slowest) = times.iter().max() else { return "not timed".into() };
    let timed = times.len() as u32;
    let [median, mean, slowest] = [median(times), times.iter().sum::<Duration>() / timed, slowest].map(micros);
    let missing = if timed < frames { format!(" ({} frames were not timed)", frames - timed) } else { String::new() };
    format!("{median} median, {mean} mean, {slowest} slowest{missing}")
}

fn median(times: &mut [Duration]) -> Duration {
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

fn micros(time: Duration) -> String {
    format!("{:.1} µs", time.as_secs_f64() * 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_frames_lower_the_mean_and_frames_without_a_time_are_named() {
        let mut times = [0, 900, 0, 100].map(Duration::from_micros);
        assert_eq!(summary(&mut times, 4), "100.0 µs median, 250.0 µs mean, 900.0 µs slowest");
        assert!(summary(&mut times, 6).ends_with("250.0 µs mean, 900.0 µs slowest (2 frames were not timed)"));
        assert_eq!(summary(&mut [], 6), "not timed");
    }

    #[test]
    fn a_step_that_seldom_runs_has_its_share_of_the_mean() {
        let mut rows = Vec::new();
        for (frame, name, time) in [(0, "shadow", 80), (0, "blit", 4), (0, "blit", 8), (1, "blit", 4)] {
            Row::add(&mut rows, name, frame, Duration::from_micros(time));
        }
        let words = |row: &mut Row| row.columns(2).split_whitespace().collect::<Vec<_>>().join(" ");
        let rows: Vec<_> = rows.iter_mut().map(words).collect();
        assert_eq!(rows, ["80.0 µs 40.0 µs 1", "4.0 µs 4.0 µs 2", "8.0 µs 4.0 µs 1"]);
    }
}
