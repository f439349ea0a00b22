//! Frame files, random frames, soaks and races, on a device with validation on.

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

/// A small frame with most of what a file can say.
const FRAME: &str = include_str!("frame.json");
