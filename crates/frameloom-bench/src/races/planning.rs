//! The time and memory that planning takes, from declarations to a plan.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};

use super::{Bench, Row, Target, shape::Shape};
use crate::{
    allocator::CountingAllocator,
    frames::{Setup, Spec, Stage},
    gpu::Executor,
    timing::{Effort, Sample},
};

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for shape in [Shape::Chain, Shape::Fan, Shape::Random] {
        for &executor in &bench.executors {
            let mut bytes_a_pass = Vec::new();
            let sizes =
                bench.or_quick(&[(100, 200.0), (1000, 3000.0), (10_000, 50_000.0)][..], &[(10, 200.0), (20, 200.0)]);
            for &(passes, most) in sizes {
                let (sample, peak, culled) = plan(bench, &Arc::new(shape.frame(passes, bench.seed)?), executor)?;
                ensure!(culled == 0, "{culled} of the {passes} passes of {shape:?} were culled");
                rows.push(Row::new(&format!("{shape:?} of {passes} passes"), sample, Target::Under(most)));
                bytes_a_pass.push(Sample::exact(&format!("at {passes}"), peak as f64 / passes as f64));
            }
            if let [.., small, large] = &bytes_a_pass[..] {
                let case = format!("{shape:?} on {}, peak memory with the report", executor.contender());
                let row = Row::new(&case, large.clone(), Target::AtMost(1.5));
                rows.push(row.against(small.clone()).counted_in("bytes a pass"));
            }
        }
    }
    for (name, spec) in &bench.files {
        for &executor in &bench.executors {
            let target = if name == "engine" { Target::Under(300.0) } else { Target::None };
            rows.push(Row::new(name, plan(bench, spec, executor)?.0, target));
        }
    }
    Ok(rows)
}

/// The planner's own times, the peak of memory in bytes, and how many passes were culled.
fn plan(bench: &Bench, spec: &Arc<Spec>, executor: Executor) -> Result<(Sample, isize, usize)> {
    let mut stage = Stage::new(&bench.device, spec, Setup::on(executor), [1920, 1080])?;
    let mut plan = || stage.graph.plan(&stage.target);
    let culled = plan()?.culled.len();
    let (_, peak) = CountingAllocator::peak_during(&mut plan);
    let effort = Effort { budget: bench.effort.budget / 5, ..bench.effort };
    let times = effort.rounds().map(|_| Ok(Duration::from_secs_f64(plan()?.planning_us / 1e6)));
    Ok((Sample::new(executor.contender(), times.collect::<Result<_>>()?), peak, culled))
}
