//! Project commands: `cargo xtask --help`.

mod command;
mod setup;

use anyhow::Result;
use clap::Parser;
use command::{cargo, run};
use std::process::ExitCode;

/// frameloom's project commands. Each installs what it is missing on Debian, and says so.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting, lints and docs, and run every test.
    Test,
    /// Render the generated scene to demo.png and print the plan.
    Demo,
    /// Run the benchmarks in a release build.
    Bench {
        /// Passed on to `frameloom-bench all`.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test => test(),
        Task::Demo => demo(),
        Task::Bench { args } => bench(&args),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

/// Every step takes the whole workspace with the same features, so dependencies are checked once and built once.
fn test() -> Result<()> {
    setup::components(&["rustfmt", "clippy"])?;
    setup::packages(&[setup::VULKAN, setup::VALIDATION, setup::OPENGL, setup::WINDOW].concat())?;
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    run(cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    run(&mut cargo("test --workspace --no-fail-fast"))
}

fn demo() -> Result<()> {
    setup::packages(setup::VULKAN)?;
    run(&mut cargo("run --package frameloom-viewer -- --out demo.png"))
}

fn bench(args: &[String]) -> Result<()> {
    setup::packages(setup::VULKAN)?;
    run(cargo("run --release --package frameloom-bench --features vk-graph -- all").args(args))
}
