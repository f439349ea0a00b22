//! CPU and GPU time of whole frames: the given files, and random frames.

use std::time::Duration;

use anyhow::Result;

use super::{Bench, Row, Standings, Target};
use crate::{
    frames::{Plain, Setup, Stage},
    gpu::Executor,
    timing::{Effort, Field},
    workload::PASS_EACH,
};

const ALL_OFF: &str = "frameloom-all-off";

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (device, mut rows) = (&bench.device, Vec::new());
    let random = (0..bench.or_quick(2, 1)).map(|which| (bench.random_frame(which), false));
    for ((name, spec), is_file) in bench.files.iter().map(|file| (file.clone(), true)).chain(random) {
        let size = if is_file { bench.file_size() } else { bench.size() };
        let mut field: Field = Vec::new();
        for &executor in &bench.executors {
            let mut stage = Stage::new(device, &spec, Setup::on(executor), size)?;
            stage.graph.plan(&stage.target)?;
            field.push((executor.contender(), Box::new(stage)));
        }
        // The plain loop lacks some of what random frames use.
        let rival = if is_file { PASS_EACH } else { ALL_OFF };
        match is_file {
            true => field.push((rival, Box::new(Plain::new(device, &spec, size)?))),
            false => field.push((rival, Box::new(Stage::new(device, &spec, Setup::reference(), size)?))),
        }
        let (cpu, gpu) = (bench.cpu(&mut field)?, bench.gpu(&mut field)?);
        for &executor in &bench.executors {
            let (ours, native) = (executor.contender(), executor == Executor::Vulkan);
            let target = if name == "engine" { Target::Better(if native { 4.0 } else { 1.5 }) } else { Target::None };
            rows.push(cpu.row(&format!("{name}, CPU"), ours, &[rival], target)?);
            let (Some(gpu), case) = (&gpu, &format!("{name}, GPU")) else { continue };
            rows.push(gpu.row(case, ours, &[rival], Target::None)?);
            if native {
                rows.push(gpu.row(case, ours, &[Executor::Wgpu.contender()], Target::AtMost(1.0))?);
            }
        }
    }
    Ok(rows)
}

/// What `Settings::timings` costs.
pub(super) fn timings(bench: &Bench) -> Result<Vec<Row>> {
    let ((name, spec), [off, on]) = (bench.random_frame(0), ["timings off", "timings on"]);
    // A difference of 5% shows only over every round, and a small output keeps the wait for the GPU short.
    let (size, effort) = ([64, 36], Effort { budget: Duration::MAX, ..bench.effort });
    let row = |&executor: &Executor| {
        let mut field: Field = Vec::new();
        for contender in [off, on] {
            let mut stage = Stage::new(&bench.device, &spec, Setup::on(executor), size)?;
            stage.graph.settings_mut().timings = contender == on;
            field.push((contender, Box::new(stage)));
        }
        let standings = Standings(effort.race(&bench.device, &mut field, None)?);
        standings.row(&format!("{name} on {}, CPU", executor.contender()), on, &[off], Target::AtMost(1.05))
    };
    bench.executors.iter().map(row).collect()
}
