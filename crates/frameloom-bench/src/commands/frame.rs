//! `frameloom-bench frame`.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use frameloom::Optimizations;
use frameloom_bench::{
    frames::{Plain, Setup, Shot, Spec, Stage, Tick, compare_films, film, plain_film},
    gpu::{self, Executor},
    timing::{Clock, Effort, Field},
};

use super::{Refused, write};

#[derive(clap::Args)]
pub struct Args {
    /// The frame file.
    file: PathBuf,
    /// The output size.
    #[arg(long, default_value = "1920x1080", value_parser = parse_size)]
    size: [u32; 2],
    /// What records the frame.
    #[arg(long, value_enum, default_value_t)]
    executor: Executor,
    /// Plan as for a tile-based GPU, where memoryless textures cost no memory.
    #[arg(long)]
    tile: bool,
    /// Run pixel nodes as compute where they can.
    #[arg(long)]
    compute: bool,
    /// all, none, or the names of some optimisations, such as cull,merge,fuse.
    #[arg(long, default_value = "all")]
    optimize: Optimizations,
    /// Write the report here, as .json, .html, .dot or .txt.
    #[arg(long, value_name = "OUT.json")]
    report: Option<PathBuf>,
    /// Compare three frames with three that have every optimisation off and three in plain wgpu, and exit 1 on a difference.
    #[arg(long)]
    check: bool,
    /// Print CPU and GPU time per frame, beside a plain wgpu loop that opens one pass for each.
    #[arg(long)]
    time: bool,
    /// Build no pipeline and render nothing.
    #[arg(long, conflicts_with_all = ["check", "time"])]
    plan_only: bool,
    /// Fill dead memory with garbage.
    #[arg(long)]
    poison: bool,
    /// Record on this many threads.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    threads: u8,
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|&side| side > 0);
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("give a width and a height, as in 1920x1080")
}

pub fn run(args: Args) -> Result<()> {
    let Args { size, executor, tile, compute, optimize: optimizations, .. } = args;
    let spec = Arc::new(Spec::load(&args.file).context(Refused)?);
    let (device, _queue) = &gpu::open()?;
    let build = |setup| Stage::new(device, &spec, setup, size).context(Refused);
    let setup = Setup {
        executor,
        optimizations,
        tile,
        compute,
        poison: args.poison,
        threads: args.threads.into(),
        ..Setup::default()
    };
    let mut stage = build(setup)?;
    let report = stage.graph.plan(&stage.target).context(Refused)?;
    println!("{report}");
    if let Some(path) = &args.report {
        write(path, &frameloom_inspect::export(&report, path)?)?;
    }
    if args.check {
        let shots = Shot::moving(size, 3);
        let ours = film(&mut stage, &shots)?;
        drop(stage);
        compare_films(&ours, &film(&mut build(Setup::reference())?, &shots)?).context("the check failed")?;
        compare_films(&ours, &plain_film(device, &spec, &shots)?).context("the check against plain wgpu failed")?;
        println!("check: three frames are the same as with every optimisation off, and as in plain wgpu");
    } else if !args.plan_only && !args.time {
        stage.render(Tick::default())?;
        gpu::wait(device)?;
    }
    if args.time {
        let plain = Box::new(Plain::new(device, &spec, size)?);
        let mut field: Field = vec![("wgpu-pass-each", plain), (executor.contender(), Box::new(build(setup)?))];
        println!("time per frame on {}:", device.adapter_info().name);
        let clock = Clock::new(device);
        for (unit, clock) in [("CPU", None)].into_iter().chain(clock.as_ref().map(|clock| ("GPU", Some(clock)))) {
            let samples = Effort::FULL.race(device, &mut field, clock)?;
            let [plain, ours] = [0, 1].map(|index| samples[index].median);
            let (name, ratio) = (executor.contender(), plain / ours);
            println!("{unit}: {name} {ours:.1} µs, a wgpu pass each {plain:.1} µs: {ratio:.2}x");
        }
    }
    Ok(())
}
