//! `frameloom-bench --help`.

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

mod commands;

use std::process::ExitCode;

use clap::Parser;
use commands::{Refused, all, frame, race, random, soak};
use frameloom_bench::allocator::CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Tests and races the frameloom render graph. WGPU_BACKEND and WGPU_ADAPTER_NAME pick the device.
#[derive(Parser)]
enum Command {
    /// Plan, render, check or time a frame file.
    Frame(frame::Args),
    /// Check that random frames give the same pixels with optimisations on and off.
    Random(random::Args),
    /// Change and break a graph at random for many frames, checking its pixels and its memory.
    Soak(soak::Args),
    /// Time three workloads of many small passes against hand-written wgpu and other graphs.
    Race(race::Args),
    /// Run every race, and hold each against its target.
    All(all::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Frame(args) => frame::run(args),
        Command::Random(args) => random::run(args),
        Command::Soak(args) => soak::run(args),
        Command::Race(args) => race::run(args),
        Command::All(args) => all::run(args),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<Refused>() { 2 } else { 1 })
}
