//! What the optimisations save on frame files, by the report's model of traffic and its count of memory.

use anyhow::Result;

use super::{Bench, Row, Target};
use crate::{
    frames::{Setup, Stage},
    gpu::Executor,
    timing::Sample,
};

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let megabytes = |name: &str, bytes: u64| Sample::exact(name, bytes as f64 / 1e6);
    for (name, spec) in &bench.files {
        let plan = |setup| {
            let mut stage = Stage::new(&bench.device, spec, setup, [1920, 1080])?;
            anyhow::Ok(stage.graph.plan(&stage.target)?)
        };
        let off = plan(Setup::reference())?;
        for (&executor, tile) in bench.executors.iter().flat_map(|executor| [(executor, false), (executor, true)]) {
            let [traffic, memory] = match (name.as_str(), executor, tile) {
                ("forward", _, true) => [Target::Better(4.0), Target::Better(3.8)],
                ("deferred", Executor::Wgpu, false) => [Target::Better(1.7), Target::Better(1.8)],
                ("deferred", Executor::Vulkan, false) => [Target::None, Target::Better(2.0)],
                ("deferred", Executor::Vulkan, true) => [Target::Better(2.2), Target::Better(3.5)],
                _ => [Target::None; 2],
            };
            let on = plan(Setup { tile, ..Setup::on(executor) })?;
            let row = |what, unit, ours, rival, target| {
                let case = format!("{name}{}, {what}", if tile { " on a tile-based GPU" } else { "" });
                Row::new(&case, megabytes(executor.contender(), ours), target).against(rival).counted_in(unit)
            };
            let (held, floor) = (on.memory.allocated, on.memory.peak_live);
            rows.push(row("traffic", "MB modelled", on.traffic, megabytes("all off", off.traffic), traffic));
            rows.push(row("memory", "MB planned", held, megabytes("all off", off.memory.allocated), memory));
            if executor == Executor::Vulkan && !tile {
                rows.push(row("heaps", "MB planned", held, megabytes("peak live", floor), Target::AtMost(1.05)));
            }
        }
    }
    Ok(rows)
}
