//! CPU time of many small passes, and of a single one.

use anyhow::Result;

use super::{Bench, Row, Target};
use crate::{
    gpu::Executor,
    workload::{BY_HAND, IMMEDIATES, NO_REPLAY, OWN_SUBMITS, PASS_EACH, RAW, VK_GRAPH, VULKANO, Workload},
};

/// Hand-written wgpu, of which the faster counts.
const WGPU: &[&str] = &[BY_HAND, IMMEDIATES];

pub(super) fn many_passes(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for workload in Workload::ALL {
        for &usual in bench.or_quick(&[32, 256][..], &[32]) {
            let passes = bench.count(usual, 4);
            let standings = bench.cpu(&mut workload.field(&bench.device, passes)?)?;
            let (case, described) = (&format!("{} {passes}, CPU", workload.name()), Executor::Wgpu.contender());
            for ours in [described, RAW] {
                rows.push(standings.row(case, ours, WGPU, Target::AtMost(1.1))?);
            }
            if standings.best(WGPU)?.contender != BY_HAND {
                rows.push(standings.row(case, described, &[BY_HAND], Target::None)?);
            }
            if (workload, usual) == (Workload::Compute, 256) {
                rows.push(standings.row(case, described, &[PASS_EACH], Target::Better(4.0))?);
            }
            let target = match (workload, usual) {
                (Workload::Raster, 32) => Target::Better(3.0),
                (Workload::Raster, _) => Target::Better(15.0),
                (Workload::Compute, 256) => Target::Better(10.0),
                (Workload::Shared, 256) => Target::Better(2.5),
                _ => Target::None,
            };
            if bench.executors.contains(&Executor::Vulkan) {
                let ours = Executor::Vulkan.contender();
                rows.push(standings.row(case, ours, WGPU, target)?);
                let other_graphs = [VK_GRAPH, VULKANO].map(|rival| standings.row(case, ours, &[rival], target));
                rows.extend(other_graphs.into_iter().flatten());
                rows.push(standings.row(case, ours, &[NO_REPLAY], Target::None)?);
                if workload == Workload::Raster {
                    rows.push(standings.row(case, OWN_SUBMITS, &[BY_HAND, IMMEDIATES, VK_GRAPH, VULKANO], target)?);
                }
            }
        }
    }
    Ok(rows)
}

pub(super) fn one_pass(bench: &Bench) -> Result<Vec<Row>> {
    let standings = bench.cpu(&mut Workload::Raster.field(&bench.device, 1)?)?;
    let ours = bench.executors.iter().map(|executor| executor.contender()).chain([RAW]);
    ours.map(|ours| standings.row("one pass, CPU", ours, WGPU, Target::Within(5.0))).collect()
}
