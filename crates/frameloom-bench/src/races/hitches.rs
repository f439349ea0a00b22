//! CPU time of the frames that used to stall: new effects, a moving render scale, and a cold start.

use std::{collections::HashSet, sync::Arc, time::Duration};

use anyhow::Result;
use wgpu::TextureFormat::Rgba8Unorm;

use super::{Bench, Row, Target, first_frame::rename_for_a_cold_driver};
use crate::{
    frames::{Access, Kind, Lifetime, Load, PassSpec, Resource, Role, Setup, Size, Spec, Stage},
    gpu::{self, Executor},
    random::Dice,
    timing::{Contender, Effort, Sample, time},
};

/// A frame's CPU time. The GPU is idle before and after.
fn timed_frame(stage: &mut Stage, number: u32) -> Result<Duration> {
    let cpu = time(|| stage.frame(number, None))?;
    gpu::wait(stage.graph.device())?;
    Ok(cpu)
}

/// Effects that work in place, so that each combination of them fuses into another shader.
fn effects(count: usize) -> Result<Spec> {
    let full = Size::Scale { scale: 1.0 };
    let output = Resource { lifetime: Lifetime::Imported, ..Resource::texture("output", Rgba8Unorm, full) };
    let passes = (0..count + 2).map(|pass| {
        let target = if pass == count + 1 { "output" } else { "color" };
        let mut accesses = vec![Access::new(target, Role::Color, Load::Overwrite)];
        accesses.extend((pass > 0).then(|| Access::new("color", Role::OwnPixel, Load::Keep)));
        PassSpec { name: format!("p{pass}"), kind: Kind::Pixel, accesses, ..PassSpec::default() }
    });
    let resources = vec![output, Resource::texture("color", Rgba8Unorm, full)];
    let mut spec = Spec { resources, passes: passes.collect(), ..Spec::default() };
    rename_for_a_cold_driver(&mut spec);
    spec.linked()
}

/// Half of the effects start off, and nothing is warmed up, so each of those is compiled when it is first enabled.
pub(super) fn toggles(bench: &Bench) -> Result<Vec<Row>> {
    let (count, frames, mut rows) = (bench.count(20, 3), bench.or_quick(1000, 12), Vec::new());
    for &executor in &bench.executors {
        let spec = Arc::new(effects(count)?);
        let mut stage = Stage::new(&bench.device, &spec, Setup::on(executor), bench.size())?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build()?;
        stage.graph.set_spawner(move |task| pool.spawn(task));
        let passes: Vec<_> = stage.passes[1..=count].iter().flatten().copied().collect();
        passes.iter().step_by(2).for_each(|&pass| stage.graph.set_enabled(pass, false));

        let (mut dice, mut number) = (Dice::new(bench.seed), 0);
        // Frames come at 250 Hz at most, so that some fusions are ready before the next toggle and some are not.
        let mut frame = |stage: &mut Stage| {
            std::thread::sleep(Duration::from_millis(bench.or_quick(4, 0)));
            number += 1;
            timed_frame(stage, number)
        };
        frame(&mut stage)?;
        while !stage.graph.pending().is_empty() {
            frame(&mut stage)?;
        }
        let steady = Sample::new("steady", (0..frames / 10).map(|_| frame(&mut stage)).collect::<Result<_>>()?);
        let mut times = Vec::new();
        for _ in 0..frames {
            if dice.percent(20) {
                let pass = passes[dice.below(count)];
                stage.graph.set_enabled(pass, !stage.graph.is_enabled(pass));
            }
            times.push(frame(&mut stage)?);
        }

        let mut reference = Stage::new(&bench.device, &spec, Setup::reference(), bench.size())?;
        for (own, other) in stage.passes.iter().flatten().zip(reference.passes.iter().flatten()) {
            reference.graph.set_enabled(*other, stage.graph.is_enabled(*own));
        }
        stage.graph.wait_for_compiles();
        [&mut stage, &mut reference].into_iter().try_for_each(|stage| stage.frame(0, None))?;
        stage.result()?.compare(&reference.result()?)?;

        times.sort_unstable();
        for (which, position, target) in [
            ("the worst", times.len() - 1, Target::Within(1000.0)),
            ("the 99th percentile", times.len() * 99 / 100, Target::None),
        ] {
            let case = format!("{which} of {frames} frames while {count} effects are toggled at random, CPU");
            rows.push(
                Row::new(&case, Sample::new(executor.contender(), vec![times[position]]), target)
                    .against(steady.clone()),
            );
        }
    }
    Ok(rows)
}

/// A frame whose textures follow the render scale, but for those with a `pinned` lifetime and those attached beside them.
fn following_the_scale(spec: &Spec, pinned: &[Lifetime], [width, height]: [u32; 2]) -> Spec {
    let is_pinned = |resource: &&Resource| pinned.contains(&resource.lifetime);
    let mut names: HashSet<_> = spec.resources.iter().filter(is_pinned).map(|resource| &resource.name).collect();
    for pass in spec.passes.iter().cycle().take(4 * spec.passes.len()) {
        let attached = || pass.accesses.iter().filter(|it| it.role.is_attachment()).map(|it| &spec.of(it).name);
        if attached().any(|name| names.contains(name)) {
            names.extend(attached());
        }
    }
    let mut following = Spec { fixed_grids: true, ..spec.clone() };
    for resource in following.resources.iter_mut().filter(|resource| resource.lifetime != Lifetime::Imported) {
        resource.size = match (resource.size, names.contains(&resource.name)) {
            // A stage gives the output size to a scale of exactly 1.
            (Size::Scale { scale: 1.0 }, false) => Size::Scale { scale: 1.0 - f32::EPSILON },
            (Size::Scale { scale }, true) => {
                Size::Fixed { width: (width as f32 * scale) as u32, height: (height as f32 * scale) as u32 }
            }
            (size, _) => size,
        };
    }
    following
}

/// Every frame has another of 24 render scales. A history at the render size is made anew for each.
pub(super) fn render_scales(bench: &Bench) -> Result<Vec<Row>> {
    use Lifetime::{Cached, History, Imported, Persistent};
    let (scales, mut rows) = (bench.or_quick(24, 3), Vec::new());
    let scale = |number: u32| 1.0 - 0.5 * (number * 7 % scales) as f32 / (scales - 1) as f32;
    let variants: [(_, &[_]); 2] = [("output", &[Imported, History, Persistent, Cached]), ("render", &[Imported])];
    for (name, spec) in bench.files.iter().filter(|(name, _)| name.contains("deferred")) {
        for ((history, pinned), &executor) in
            variants.iter().flat_map(|it| bench.executors.iter().map(move |on| (it, on)))
        {
            let spec = Arc::new(following_the_scale(spec, pinned, bench.file_size()));
            let stage = || Stage::new(&bench.device, &spec, Setup::on(executor), bench.file_size());
            let (mut steady, mut moving) = (stage()?, stage()?);
            let (mut times, mut bytes) = ([Vec::new(), Vec::new()], 0);
            // An odd number of frames a round, so that each scale meets both textures of a history.
            for round in 0..bench.or_quick(10, 2) {
                for (which, stage) in [&mut steady, &mut moving].into_iter().enumerate() {
                    for step in 0..=scales {
                        stage.graph.set_render_scale(if which == 1 { scale(step) } else { 1.0 });
                        let cpu = timed_frame(stage, round * (scales + 1) + step)?;
                        times[which].extend((round >= bench.or_quick(4, 1) && step > 0).then_some(cpu));
                        bytes = bytes.max(stage.graph.allocated_bytes());
                    }
                }
            }
            let target = |times| if executor == Executor::Vulkan { Target::AtMost(times) } else { Target::None };
            let (case, ours) =
                (format!("{name} at {scales} scales, history at the {history} size"), executor.contender());
            let [at_rest, in_motion] = times;
            let row = Row::new(&format!("{case}, CPU"), Sample::new(ours, in_motion), target(1.2));
            rows.push(row.against(Sample::new("steady", at_rest)));
            let megabytes = |name, bytes| Sample::exact(name, bytes as f64 / 1e6);
            let row = Row::new(&format!("{case}, most memory"), megabytes(ours, bytes), target(1.25));
            rows.push(row.against(megabytes("scale 1", steady.graph.allocated_bytes())).counted_in("MB"));
        }
    }
    Ok(rows)
}

/// The first frame of a graph whose shaders the driver has never seen, on one executor against the other.
pub(super) fn cold_start(bench: &Bench) -> Result<Vec<Row>> {
    let files = bench.files.iter().filter(|_| bench.or_quick(true, false)).cloned();
    let mut rows = Vec::new();
    for (name, spec) in files.chain([bench.random_frame(0)]).filter(|_| bench.executors.contains(&Executor::Vulkan)) {
        let mut times = [Vec::new(), Vec::new()];
        for _ in (Effort { rounds: bench.effort.rounds.min(3), ..bench.effort }).rounds() {
            for (executor, times) in [Executor::Wgpu, Executor::Vulkan].into_iter().zip(&mut times) {
                let mut spec = Spec::clone(&spec);
                rename_for_a_cold_driver(&mut spec);
                let mut stage = Stage::new(&bench.device, &Arc::new(spec), Setup::on(executor), bench.size())?;
                times.push(timed_frame(&mut stage, 0)?);
            }
        }
        let [wgpu, vulkan] = times;
        let ours = Sample::new(Executor::Vulkan.contender(), vulkan);
        let row = Row::new(&format!("{name}, a cold first frame, CPU"), ours, Target::AtMost(1.15));
        rows.push(row.against(Sample::new(Executor::Wgpu.contender(), wgpu)));
    }
    Ok(rows)
}
