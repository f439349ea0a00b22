//! The viewer's command line: `frameloom-viewer --help`.

use clap::Parser;
use frameloom_viewer::{Options, headless};
use std::process::ExitCode;

fn main() -> ExitCode {
    let outcome = headless::run(&Options::parse());
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}
