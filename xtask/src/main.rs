//! Project commands: `cargo xtask --help`.

mod command;
mod conda;
mod cross;
mod drivers;
mod integrations;
mod package;
mod setup;
mod test;
mod web;

use anyhow::Result;
use clap::Parser;
use command::{cargo, run};
use std::process::ExitCode;

/// frameloom's project commands. Each installs what it is missing on Debian, and says so.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting, lints and docs, and run every test.
    Test {
        /// Only these stages.
        stages: Vec<test::Stage>,
    },
    /// Install the Vulkan drivers that some tests need beside the system's.
    Drivers,
    /// Build the viewer for the web and serve it on this machine.
    Web(web::Options),
    /// Render the generated scene to demo.png and print the plan.
    Demo,
    /// Build the packages, then try them and a git dependency outside this checkout.
    Package,
    /// Run the benchmarks in a release build.
    Bench {
        /// Passed on to `frameloom-bench all`.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test { stages } => test::all(&stages),
        Task::Drivers => drivers::install(),
        Task::Web(options) => web::demo(&options),
        Task::Demo => demo(),
        Task::Package => package::check(),
        Task::Bench { args } => bench(&args),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn demo() -> Result<()> {
    setup::packages(setup::VULKAN)?;
    run(&mut cargo("run --package frameloom-viewer -- --out demo.png"))
}

fn bench(args: &[String]) -> Result<()> {
    setup::packages(setup::VULKAN)?;
    run(cargo("run --release --package frameloom-bench --features vk-graph,vulkano -- all").args(args))
}
