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

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use frameloom_testing::Gpu;

/// Fails if the validation layer has said anything since the last call, or Mesa's GL driver has logged an error.
fn no_messages(gpu: &Gpu) -> anyhow::Result<()> {
    static GL_ERRORS: AtomicUsize = AtomicUsize::new(0);
    let log = std::env::var_os("MESA_LOG_FILE").and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let errors: Vec<_> = log.lines().filter(|line| line.contains("User error")).map(String::from).collect();
    let new = errors.get(GL_ERRORS.swap(errors.len(), Relaxed)).cloned();
    gpu.take_messages().into_iter().next().or(new).map_or(Ok(()), |message| Err(anyhow::anyhow!("{message}")))
}

fn from_environment<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// A small frame with most of what a file can say.
const FRAME: &str = include_str!("frame.json");
