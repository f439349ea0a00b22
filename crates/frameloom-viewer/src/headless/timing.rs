//! What `--time` prints.

use super::wait;
use crate::Renderer;
use anyhow::Result;
use std::fmt::Write;
use std::time::{Duration, Instant};

/// `startup` is when the model and device were ready, when the scene was uploaded, and when the first frame was done.
pub fn measure(renderer: &mut Renderer, target: &wgpu::Texture, frames: u32, startup: [Duration; 3]) -> Result<String> {
    // CPU time is taken without timestamps, which cost some themselves.
    let mut cpu = Vec::new();
    for _ in 0..frames {
        let start = Instant::now();
        renderer.render(target)?;
        cpu.push(start.elapsed());
        wait(renderer.graph.device())?;
    }

    renderer.graph.settings_mut().timings = true;
    let mut timed = Vec::new();
    for _ in 0..frames {
        renderer.render(target)?;
        wait(renderer.graph.device())?;
        timed.extend(renderer.graph.timings());
    }

    let mut text = format!("\nmedians of {frames} frames\n{:>12}  step\n", "GPU");
    for (index, step) in timed.last().iter().flat_map(|timings| &timings.steps).enumerate() {
        let times = timed.iter().filter_map(|timings| timings.steps.get(index)?.gpu);
        writeln!(text, "{:>12}  {}", median(times), step.label)?;
        for (position, job) in step.jobs.iter().enumerate().filter(|_| step.jobs.len() > 1) {
            let times = timed.iter().filter_map(|timings| timings.steps.get(index)?.jobs.get(position)?.gpu);
            let names: Vec<_> = job.nodes.iter().map(|(.., name)| &**name).collect();
            writeln!(text, "{:>26}  {}", median(times), names.join("+"))?;
        }
    }
    writeln!(text, "GPU time a frame: {}", median(timed.iter().filter_map(|timings| timings.gpu)))?;
    writeln!(text, "CPU time a frame: {}", median(cpu.into_iter()))?;
    let memory = renderer.graph.report()?.memory.allocated;
    writeln!(text, "transient memory: {:.1} MiB", memory as f64 / f64::from(1 << 20))?;
    let [open, upload, first] =
        [startup[0], startup[1] - startup[0], startup[2] - startup[1]].map(|time| time.as_millis());
    let total = startup[2].as_millis();
    writeln!(text, "load to first frame: {total} ms (model and device {open}, upload {upload}, frame {first})")?;
    Ok(text)
}

fn median(times: impl Iterator<Item = Duration>) -> String {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times.get(times.len() / 2).map_or("not timed".into(), |time| format!("{:.1} µs", time.as_secs_f64() * 1e6))
}
