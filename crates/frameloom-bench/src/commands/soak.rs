//! `frameloom-bench soak`.

use std::path::PathBuf;

use anyhow::Result;
use frameloom_bench::{
    frames::Spec,
    gpu::{self, Executor},
    soak::{self, Gauge},
};

#[derive(clap::Args)]
pub struct Args {
    /// How many frames to submit.
    #[arg(long, default_value_t = 1000)]
    frames: u32,
    /// Which frame, and what happens to it.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// What records them.
    #[arg(long, value_enum, default_value_t)]
    executor: Executor,
    /// Have compiles leave the frame, and finish late at random.
    #[arg(long)]
    late: bool,
    /// Soak this frame file, and not a random frame.
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Write the frame here first, as a frame file.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

pub fn run(Args { frames, seed, executor, late, file, save }: Args) -> Result<()> {
    let (device, _queue) = &gpu::open()?;
    let spec = file.map_or_else(|| Ok(soak::frame(device, seed)), |file| Spec::load(&file))?;
    if let Some(path) = save {
        super::write(&path, &spec.to_json())?;
    }
    let summary = soak::run(
        device,
        spec,
        soak::Options { executor, frames, seed, compiles_late: late, ..Default::default() },
        || Ok(()),
    )?;
    println!(
        "{frames} frames are the same as with every optimisation and cache off, on {}",
        device.adapter_info().name
    );
    summary.events.iter().for_each(|(name, count)| println!("{count:>8} {name}"));
    for Gauge { name, readings, .. } in summary.gauges {
        let peaks: Vec<_> =
            readings.chunks(readings.len().div_ceil(4).max(1)).flat_map(|part| part.iter().max()).collect();
        println!("the most {name} in each quarter: {peaks:?}");
    }
    Ok(())
}
