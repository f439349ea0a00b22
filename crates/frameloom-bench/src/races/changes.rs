//! CPU time of frames in which something changes.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Bench, Row, Target, shape::Shape};
use crate::{
    frames::{Setup, Spec, Stage, Tick},
    gpu::{self, Executor},
    snapshot::Object,
    timing::{self, Contender, Field, Sample, time},
};

pub(super) fn toggle(bench: &Bench) -> Result<Vec<Row>> {
    let (device, passes, mut rows) = (&bench.device, bench.count(32, 4), Vec::new());
    let middle = passes / 2;
    // One pass of a chain has a twin, so that both configurations cost the same and give the same picture.
    let mut spec = Spec { shares_shaders: false, ..Shape::Chain.frame(passes, 0)? };
    spec.passes.insert(middle, spec.passes[middle].clone());
    let spec = Arc::new(spec);
    for &executor in &bench.executors {
        let [steady, toggling] = ["steady", "toggling"];
        let mut field: Field = Vec::new();
        for name in [steady, toggling] {
            let Stage { mut graph, target, passes, .. } = Stage::new(device, &spec, Setup::on(executor), [64, 64])?;
            let (first, second) = passes[middle].zip(passes[middle + 1]).context("the chain is too short")?;
            let contender = timing::contender(device, [Object::Texture(target.clone())], move |number, clock| {
                let other = name == toggling && number % 2 == 1;
                graph.set_enabled(first, !other);
                graph.set_enabled(second, other);
                timing::render(&mut graph, &Tick::moving(number), &target, clock)
            });
            field.push((name, contender));
        }
        let case = format!("back to a known configuration of {passes} passes on {}, CPU", executor.contender());
        rows.push(bench.cpu(&mut field)?.row(&case, toggling, &[steady], Target::Within(20.0))?);
        rows.extend(enable_new_passes(bench, executor, passes)?);
    }
    Ok(rows)
}

/// Enables passes that have never run, one a frame.
fn enable_new_passes(bench: &Bench, executor: Executor, passes: usize) -> Result<Vec<Row>> {
    let (device, new) = (&bench.device, bench.or_quick(9, 1));
    let mut spec = Spec { shares_shaders: false, ..Shape::Fan.frame(passes + new, 0)? };
    super::first_frame::rename_for_a_cold_driver(&mut spec);
    let spec = Arc::new(spec);
    let mut stage = Stage::new(device, &spec, Setup { executor, ..Setup::default() }, [64, 64])?;
    // Nothing is culled, so that each pass that is enabled brings one shader.
    stage.graph.settings_mut().optimizations.cull = false;
    let last: Vec<_> = stage.passes[passes..].iter().flatten().copied().collect();
    last.iter().for_each(|&pass| stage.graph.set_enabled(pass, false));
    stage.frame(0, None)?;
    let pipelines = || device.get_internal_counters().hal.render_pipelines.read();
    gpu::wait(device)?;
    let (before, mut times) = (pipelines(), Vec::new());
    for pass in last {
        stage.graph.set_enabled(pass, true);
        times.push(time(|| stage.frame(1, None))?);
        gpu::wait(device)?;
    }
    let built = Sample::exact(executor.contender(), (pipelines() - before) as f64 / new as f64);
    let case = "a frame in which a pass is enabled for the first time";
    let mut rows = vec![Row::new(&format!("{case}, CPU"), Sample::new(executor.contender(), times), Target::None)];
    // wgpu does not count what the Vulkan executor builds.
    rows.extend(
        (executor == Executor::Wgpu).then(|| Row::new(case, built, Target::Under(1.0)).counted_in("pipelines")),
    );
    Ok(rows)
}

/// Every frame has a size that the graph has not seen, as while a window is dragged.
pub(super) fn resize(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let files = bench.files.iter().filter(|_| bench.or_quick(true, false)).cloned();
    for (name, spec) in files.chain([bench.random_frame(0)]) {
        let target = Target::Under(if name.contains("deferred") { 1000.0 } else { 2000.0 });
        for &executor in &bench.executors {
            let [plain, replanning, with_spawner] = drag(bench, &spec, executor)?;
            let case = format!("{name}, a whole frame at a new size");
            rows.push(Row::new(&format!("{case}, CPU"), plain.clone(), target).against(replanning));
            rows.push(Row::new(&format!("{case}, with a spawner, CPU"), with_spawner, target).against(plain));
        }
    }
    Ok(rows)
}

/// The times of a graph as it comes, of one with `refit` off, and of one with a spawner.
fn drag(bench: &Bench, spec: &Arc<Spec>, executor: Executor) -> Result<[Sample; 3]> {
    let [width, height] = bench.size();
    let stage = || Stage::new(&bench.device, spec, Setup::on(executor), [width, height]);
    let mut stages = [stage()?, stage()?, stage()?];
    stages[1].graph.settings_mut().optimizations.refit = false;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build()?;
    stages[2].graph.set_spawner(move |task| pool.spawn(task));
    loop {
        stages.iter_mut().try_for_each(|stage| stage.frame(0, None))?;
        gpu::wait(&bench.device)?;
        if stages[2].graph.pending().is_empty() {
            break;
        }
    }
    let mut times = [const { Vec::new() }; 3];
    for round in bench.effort.rounds() {
        for (stage, times) in stages.iter_mut().zip(&mut times) {
            stage.resize([width + 4 + round * 4, height + 4 + round * 4])?;
            // The new target's pattern goes up first.
            frameloom_testing::queue_of(&bench.device).submit([]);
            gpu::wait(&bench.device)?;
            times.push(time(|| stage.frame(round, None))?);
        }
    }
    let names = [executor.contender(), "without refit", executor.contender()];
    timing::same_results(
        &mut names.into_iter().zip(stages).map(|(name, stage)| (name, Box::new(stage) as _)).collect(),
    )?;
    Ok(std::array::from_fn(|which| Sample::new(names[which], std::mem::take(&mut times[which]))))
}
