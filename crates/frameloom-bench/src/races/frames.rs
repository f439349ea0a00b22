//! CPU and GPU time of whole frames: the given files, and random frames.

use std::{sync::Arc, time::Duration};

use anyhow::Result;

use super::{Bench, Row, Standings, Target};
use crate::{
    frames::{Plain, Setup, Spec, Stage},
    gpu::Executor,
    timing::{Effort, Field},
    workload::{OWN_SUBMITS, PASS_EACH},
};

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (name, spec) in &bench.files {
        let targets = |wgpu, vulkan| if name == "engine" { [wgpu, vulkan] } else { [Target::None; 2] };
        let size = bench.file_size();
        rows.extend(race(bench, name, spec, size, targets(Target::Better(1.5), Target::Better(8.0)), true)?);
        // Every migration lives with some raw nodes for a while.
        let mut mixed = Spec::clone(spec);
        mixed.passes.iter_mut().skip(9).step_by(10).for_each(|pass| pass.raw = true);
        let (name, mixed) = (&format!("{name} with every tenth pass raw"), &Arc::new(mixed));
        rows.extend(race(bench, name, mixed, size, targets(Target::None, Target::Better(3.0)), false)?);
    }
    for (name, spec) in (0..bench.or_quick(2, 1)).map(|which| bench.random_frame(which)) {
        rows.extend(race(bench, &name, &spec, bench.size(), [Target::None; 2], true)?);
    }
    Ok(rows)
}

/// Races one frame against a wgpu pass each, with a target for the CPU time of each executor.
fn race(
    bench: &Bench,
    name: &str,
    spec: &Arc<Spec>,
    size: [u32; 2],
    targets: [Target; 2],
    on_gpu_too: bool,
) -> Result<Vec<Row>> {
    let field = |size, with_compute: &[Executor]| -> Result<Field> {
        let mut field = Field::new();
        let plain = bench.executors.iter().map(|&executor| (executor.contender(), Setup::on(executor)));
        let computing = |&it: &Executor| (it.contender_with_compute(), Setup { compute: true, ..Setup::on(it) });
        for (contender, setup) in plain.chain(with_compute.iter().map(computing)) {
            let mut stage = Stage::new(&bench.device, spec, setup, size)?;
            stage.graph.plan(&stage.target)?;
            field.push((contender, Box::new(stage)));
        }
        field.push((PASS_EACH, Box::new(Plain::new(&bench.device, spec, size)?)));
        Ok(field)
    };
    let with_compute = if bench.prefers_compute() { &bench.executors[..] } else { &[] };
    let mut on_cpu = field(Bench::CPU_SIZE, &[])?;
    if bench.executors.contains(&Executor::Vulkan) {
        let mut stage = Stage::new(&bench.device, spec, Setup::on(Executor::Vulkan), Bench::CPU_SIZE)?;
        // SAFETY: contenders take turns on one thread.
        unsafe { stage.graph.enable_vulkan_submits() };
        on_cpu.push((OWN_SUBMITS, Box::new(stage)));
    }
    let cpu = bench.cpu(&mut on_cpu)?;
    let gpu = if on_gpu_too { bench.gpu(&mut field(size, with_compute)?)? } else { None };
    let mut rows = Vec::new();
    for &executor in &bench.executors {
        let (ours, native) = (executor.contender(), executor == Executor::Vulkan);
        rows.push(cpu.row(&format!("{name}, CPU"), ours, &[PASS_EACH], targets[usize::from(native)])?);
        if native {
            rows.push(cpu.row(&format!("{name}, CPU"), OWN_SUBMITS, &[PASS_EACH], Target::None)?);
        }
        let (Some(gpu), case) = (&gpu, &format!("{name}, GPU")) else { continue };
        rows.push(gpu.row(case, ours, &[PASS_EACH], Target::None)?);
        if native {
            rows.push(gpu.row(case, ours, &[Executor::Wgpu.contender()], Target::AtMost(1.0))?);
        }
    }
    for (executor, gpu) in with_compute.iter().zip(gpu.iter().cycle()) {
        rows.push(gpu.row(&format!("{name}, GPU"), executor.contender_with_compute(), &[PASS_EACH], Target::None)?);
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
