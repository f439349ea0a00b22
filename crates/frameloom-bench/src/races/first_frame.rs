//! The first frame of a new graph, shaders and pipelines included.

use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use anyhow::Result;

use super::{Bench, Row, Target};
use crate::{
    frames::{Setup, Spec, Stage},
    gpu::{self, Executor},
    timing::{Contender, Effort, Sample, time},
};

/// Drivers keep compiled shaders on disk. A pass's name goes into its shader, so new names make new shaders.
pub(super) fn rename_for_a_cold_driver(spec: &mut Spec) {
    let unique = RandomState::new().hash_one(0);
    spec.passes.iter_mut().for_each(|pass| pass.name += &format!(".{unique:x}"));
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (name, spec) = bench.random_frame(0);
    let mut rows = Vec::new();
    for &executor in &bench.executors {
        let mut times = [const { Vec::new() }; 4];
        for _ in (Effort { rounds: bench.effort.rounds.min(3), ..bench.effort }).rounds() {
            let [serial, parallel] = [(); 2].map(|()| {
                let mut spec = Spec::clone(&spec);
                rename_for_a_cold_driver(&mut spec);
                Arc::new(spec)
            });
            let cache = pipeline_cache(&bench.device);
            let mut start = |way: usize, spec, threads, cache| {
                let mut stage = begin(bench, spec, executor, threads, cache)?;
                times[way].push(time(|| stage.frame(0, None))?);
                stage.result()
            };
            let (cold, cold_parallel) = (start(0, &serial, 1, cache.clone())?, start(1, &parallel, 8, None)?);
            start(2, &parallel, 1, None)?.compare(&cold_parallel)?;
            if cache.is_some() {
                start(3, &serial, 1, cache)?.compare(&cold)?;
            }
        }
        let names = ["cold on 1 thread", "cold on 8 threads", "warm driver", "warm driver and pipeline cache"];
        let ran = names.into_iter().zip(times).filter(|(_, times)| !times.is_empty());
        let samples: Vec<_> = ran.map(|(name, times)| Sample::new(name, times)).collect();
        let case = &format!("{name} on {}, CPU", executor.contender());
        for (position, sample) in samples.iter().enumerate().skip(1) {
            let target = if position == 1 { Target::Better(1.0) } else { Target::None };
            rows.push(Row::new(case, sample.clone(), target).against(samples[0].clone()));
        }
    }
    Ok(rows)
}

fn pipeline_cache(device: &wgpu::Device) -> Option<wgpu::PipelineCache> {
    let empty = wgpu::PipelineCacheDescriptor { label: None, data: None, fallback: false };
    // SAFETY: the cache is given no data.
    device.features().contains(wgpu::Features::PIPELINE_CACHE).then(|| unsafe { device.create_pipeline_cache(&empty) })
}

fn begin(
    bench: &Bench,
    spec: &Arc<Spec>,
    executor: Executor,
    threads: usize,
    cache: Option<wgpu::PipelineCache>,
) -> Result<Stage> {
    let mut stage = Stage::new(&bench.device, spec, Setup::on(executor), bench.or_quick([256, 144], [32, 32]))?;
    stage.graph.settings_mut().pipeline_cache = cache;
    if threads > 1 {
        gpu::give_threads(&mut stage.graph, 1, threads)?;
    }
    Ok(stage)
}
