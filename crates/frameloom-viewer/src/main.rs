//! The viewer's command line: `frameloom-viewer --help`.

use clap::Parser;
use frameloom_viewer::{Options, headless, window};
use std::process::ExitCode;

fn main() -> ExitCode {
    let options = Options::parse();
    let is_headless = options.out.is_some() || options.time.is_some();
    let outcome = if is_headless { headless::run(&options) } else { window::native::run(&options) };
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}
