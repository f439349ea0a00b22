//! Random frames, which must give the same pixels however they are optimised and whatever runs them.

mod abilities;
mod dice;
mod draft;
mod generate;
mod motifs;
mod shrink;
mod variety;

use std::{cell::RefCell, collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, bail};
use frameloom::{
    Optimizations, Report,
    plan::{AllocationReport, StepReport},
};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

pub use self::{abilities::Abilities, dice::Dice, generate::generate, shrink::Case};
use crate::{
    frames::{Setup, Shot, Stage, Tick, compare_films, film, plain_film},
    gpu::Executor,
};

/// After this many frames that are the same, `reuse` has set in.
const SETTLING: usize = 10;

/// How often each optimisation was used, by name.
pub type Coverage = BTreeMap<&'static str, usize>;

/// Checks random frames on some executors. A failure comes with the smallest frame that still fails.
///
/// `also` runs after each way of rendering a case, and can fail it.
pub fn run(
    device: &wgpu::Device,
    executors: &[Executor],
    cases: u32,
    seed: u64,
    also: impl Fn() -> Result<()>,
) -> Result<Coverage> {
    let coverage = RefCell::default();
    for_each_case(device, cases, seed, |case| {
        check(device, executors, case, &mut coverage.borrow_mut(), &also).and(also())
    })?;
    Ok(coverage.into_inner())
}

/// Runs a test on random frames that suit the device, and shrinks the first that fails.
pub fn for_each_case(device: &wgpu::Device, cases: u32, seed: u64, test: impl Fn(&Case) -> Result<()>) -> Result<()> {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 1000,
        ..Config::default()
    };
    let strategy = shrink::Cases(Abilities::of(device));
    let test = |case| test(&case).map_err(|error| TestCaseError::fail(format!("{error:#}")));
    match TestRunner::new(config).run(&strategy, test) {
        Ok(()) => Ok(()),
        Err(TestError::Fail(why, case)) => bail!("{why}\nin this frame:\n{case:?}"),
        Err(TestError::Abort(why)) => bail!("{why}"),
    }
}

/// An output size that suits every generated frame.
pub fn size(dice: &mut Dice) -> [u32; 2] {
    [24 + dice.below(20) as u32, 24 + dice.below(12) as u32]
}

impl Case {
    /// Three frames at one size, then two at another. Some skip passes, and no cache is ever marked dirty.
    ///
    /// Half of the cases first stand still until `reuse` keeps results, and then change one pass at a time.
    pub fn shots(&self) -> Vec<Shot> {
        let mut dice = Dice::new(!self.seed);
        let [first, second] = [size(&mut dice), size(&mut dice)];
        let skips = |dice: &mut Dice| if dice.percent(60) { dice.skips() } else { 0 };
        let mut shots = Vec::new();
        if dice.percent(50) {
            let ([once, slider], skipped) = ([(); 2].map(|()| 1 << dice.below(12)), skips(&mut dice));
            let nudges = [[0; SETTLING], [once, 0, 0, slider, 0, slider, 0, slider, 0, 0]].concat();
            let tick = |nudged| Tick { number: 7, epoch: 7, skipped, nudged };
            shots.extend(nudges.into_iter().map(|nudged| Shot { size: first, tick: tick(nudged), reads_kept: false }));
        }
        for (number, size) in (0..).zip([first, first, first, second, second]) {
            let tick = Tick { number, epoch: number / 2, skipped: skips(&mut dice), nudged: 0 };
            shots.push(Shot { size, tick, reads_kept: true });
        }
        shots
    }
}

fn check(
    device: &wgpu::Device,
    executors: &[Executor],
    case: &Case,
    coverage: &mut Coverage,
    also: &impl Fn() -> Result<()>,
) -> Result<()> {
    let (spec, shots, mut dice) = (Arc::new(case.spec.clone()), case.shots(), Dice::new(case.seed ^ 1));
    let mut reference = Stage::new(device, &spec, Setup::reference(), shots[0].size)?;
    let expected = match film(&mut reference, &shots) {
        Err(_) if case.shrunk && reference.graph.plan(&reference.target).is_err() => return Ok(()),
        expected => expected.context("with every optimisation off")?,
    };
    also().context("with every optimisation off")?;
    let by_hand =
        plain_film(device, &spec, &shots).and_then(|film| also().map(|()| film)).context("in the plain wgpu loop")?;
    let told = || {
        let mut texts: Vec<_> = shots.iter().map(Shot::to_string).collect();
        texts.dedup();
        texts.join(", ")
    };
    compare_films(&expected, &by_hand).with_context(|| format!("against the plain wgpu loop, in {}", told()))?;
    for &executor in executors {
        let mut some = Optimizations::ALL;
        some.switches().into_iter().for_each(|(_, on)| *on = dice.percent(60));
        let poisons_all = dice.percent(50);
        for (optimizations, poison) in [(Optimizations::ALL, poisons_all), (some, !poisons_all)] {
            let (tile, threads) = (dice.percent(50), dice.pick([1, 3, 8]));
            let compute = dice.percent(if optimizations == Optimizations::ALL { 35 } else { 70 });
            let setup = Setup { executor, optimizations, tile, compute, poison, threads, announces: dice.percent(70) };
            let mut stage = Stage::new(device, &spec, setup, shots[0].size)?;
            // The report tells of reuse only while frames stand still.
            let (still, moving) = shots.split_at(shots.iter().take(SETTLING).filter(|shot| !shot.reads_kept).count());
            let compared = film(&mut stage, still).and_then(|mut ours| {
                let reused =
                    stage.graph.report().map_or(0, |report| report.nodes.iter().filter(|node| node.reused).count());
                *coverage.entry("reused").or_default() += reused;
                ours.extend(film(&mut stage, moving)?);
                compare_films(&ours, &expected).and_then(|()| also())
            });
            compared.with_context(|| format!("with {setup}, in {}", told()))?;
            if poison == poisons_all {
                count(&stage.graph.report()?, coverage);
            }
        }
    }
    Ok(())
}

fn count(report: &Report, coverage: &mut Coverage) {
    let steps = || report.steps.iter();
    let attachments = || steps().flat_map(|step| &step.attachments);
    let jobs = |step: &StepReport| {
        step.nodes.len() - step.fused.iter().map(|fused| fused.len().saturating_sub(1)).sum::<usize>()
    };
    let shares_memory = |it: &&AllocationReport| {
        let overlaps = |other: &&AllocationReport| {
            other.heap == it.heap && other.offset < it.offset + it.bytes && it.offset < other.offset + other.bytes
        };
        it.tenants.len() > 1 || (it.heap.is_some() && report.allocations.iter().filter(overlaps).count() > 1)
    };
    let counts = [
        ("plans", 1),
        ("refitted", usize::from(report.refitted)),
        ("nodes", report.nodes.len()),
        ("culled", report.culled.len()),
        ("reordered", usize::from(!steps().flat_map(|step| &step.node_ids).is_sorted())),
        ("merged", steps().filter(|step| jobs(step) > 1).count()),
        ("fused", steps().map(|step| step.fused.len()).sum()),
        ("subpass chains", steps().filter(|step| step.subpasses > 1).count()),
        ("native steps", steps().filter(|step| step.executor == "native").count()),
        ("resolved", attachments().filter(|attachment| attachment.resolve).count()),
        ("discarded", attachments().filter(|attachment| attachment.store == "discard").count()),
        ("memoryless", attachments().filter(|attachment| attachment.memoryless).count()),
        ("aliased", report.allocations.iter().filter(shares_memory).count()),
        ("placed in heaps", report.allocations.iter().filter(|allocation| allocation.heap.is_some()).count()),
    ];
    counts.into_iter().for_each(|(name, count)| *coverage.entry(name).or_default() += count);
}
