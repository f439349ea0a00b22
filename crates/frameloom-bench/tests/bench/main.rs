//! Frame files, random frames, soaks and races, on a device with validation on.

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

// The program opens its own device, and needs wgpu 31.
#[cfg(not(feature = "wgpu-30"))]
mod commands;
mod frames;
mod random;
mod results;
mod soak;

use frameloom_testing::Gpu;

/// Fails if the validation layer has said anything since the last call.
fn no_messages(gpu: &Gpu) -> anyhow::Result<()> {
    gpu.take_messages().first().map_or(Ok(()), |message| Err(anyhow::anyhow!("{message}")))
}

fn from_environment<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// A small frame with most of what a file can say.
const FRAME: &str = include_str!("frame.json");
