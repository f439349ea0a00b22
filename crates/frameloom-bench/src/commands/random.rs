//! `frameloom-bench random`.

use anyhow::Result;
use frameloom_bench::{
    gpu::{self, Executor},
    random,
};

#[derive(clap::Args)]
pub struct Args {
    /// How many frames to generate.
    #[arg(long, default_value_t = 100)]
    cases: u32,
    /// Which frames.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// What records them.
    #[arg(long, value_enum, default_value_t)]
    executor: Executor,
}

pub fn run(Args { cases, seed, executor }: Args) -> Result<()> {
    let (device, _queue) = &gpu::open()?;
    executor.graph::<()>(device, wgpu::TextureFormat::Rgba8Unorm)?;
    let coverage = random::run(device, &[executor], cases, seed, || Ok(()))?;
    println!("{cases} random frames are the same as with every optimisation off, on {}", device.adapter_info().name);
    coverage.iter().for_each(|(name, count)| println!("{count:>8} {name}"));
    Ok(())
}
