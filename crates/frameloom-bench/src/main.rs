//! `frameloom-bench --help`.

mod commands;

use std::process::ExitCode;

use clap::Parser;
use commands::{Refused, frame};

/// Tests and races the frameloom render graph. WGPU_BACKEND and WGPU_ADAPTER_NAME pick the device.
#[derive(Parser)]
enum Command {
    /// Plan, render, check or time a frame file.
    Frame(frame::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Frame(args) => frame::run(args),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<Refused>() { 2 } else { 1 })
}
