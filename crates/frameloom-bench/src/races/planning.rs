//! The time and memory that planning takes, from declarations to a plan.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use wgpu::TextureFormat::{R32Float, Rgba8Unorm, Rgba16Float};

use super::{Bench, Row, Target};
use crate::{
    frames::{Access, Kind, Lifetime, Load, PassSpec, Resource, Role, Setup, Size, Spec, Stage},
    gpu::Executor,
    random::Dice,
    soak::CountingAllocator,
    timing::{Effort, Sample},
};

/// How the passes of a frame depend on each other.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    /// Each reads the one before.
    Chain,
    /// Half of them read the first, and each of the others draws one of those results on the output.
    Fan,
    /// Each is of any kind, and reads a recent result and any earlier one.
    Random,
}

impl Shape {
    /// A frame of this many passes, none of which can be culled.
    pub fn frame(self, passes: usize, seed: u64) -> Result<Spec> {
        let (mut dice, full) = (Dice::new(seed), Size::Scale { scale: 1.0 });
        let output = Resource { lifetime: Lifetime::Imported, ..Resource::texture("output", Rgba8Unorm, full) };
        let mut spec = Spec { resources: vec![output], passes: Vec::new(), shares_shaders: true };
        let mut unread = Vec::new();
        for pass in 0..passes {
            let (name, last) = (format!("t{pass}"), pass + 1 == passes);
            let (kind, sources) = match self {
                _ if pass == 0 => (Kind::Pixel, vec![]),
                Self::Chain => (Kind::Pixel, vec![pass - 1]),
                Self::Fan if pass <= (passes - 1) / 2 => (Kind::Pixel, vec![0]),
                Self::Fan => (Kind::Draw, vec![pass - passes / 2]),
                Self::Random => {
                    let kind = if last { Kind::Pixel } else { dice.pick([Kind::Draw, Kind::Pixel, Kind::Compute]) };
                    let kept = if last || dice.percent(50) { 0 } else { unread.len().min(2) };
                    let mut sources = unread.split_off(kept);
                    sources.extend(Some(dice.below(pass)).filter(|any| !sources.contains(any)));
                    unread.retain(|earlier| !sources.contains(earlier));
                    (kind, sources)
                }
            };
            let random = matches!(self, Self::Random);
            let target = if last || (kind == Kind::Draw && !random) { "output" } else { &name };
            let mut accesses = vec![match kind {
                Kind::Compute => Access::new(target, Role::StorageWrite, Load::Overwrite),
                Kind::Draw => Access::new(target, Role::Color, Load::Keep),
                _ => Access::new(target, Role::Color, Load::Overwrite),
            }];
            for source in sources {
                let role = if random && dice.percent(50) { Role::OwnPixel } else { Role::Sampled };
                accesses.push(Access::new(&format!("t{source}"), role, Load::Keep));
            }
            let format = if random { dice.pick([Rgba8Unorm, Rgba16Float, R32Float]) } else { Rgba8Unorm };
            spec.resources.push(Resource::texture(name, format, full));
            spec.passes.push(PassSpec { name: format!("p{pass}"), kind, accesses, ..PassSpec::default() });
            unread.push(pass);
        }
        spec.linked()
    }
}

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
