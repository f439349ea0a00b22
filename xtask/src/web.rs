//! The viewer in a browser. `xtask/browser` does what needs more than cargo.

use crate::command::{cargo, root, run, target_folder};
use crate::cross::{Toolchain, WASM};
use crate::setup;
use anyhow::Result;
use std::path::PathBuf;
use std::process::Command;

const VIEWER: &str = "--package frameloom-viewer --bin frameloom-viewer";

#[derive(clap::Args)]
pub struct Options {
    /// The port to serve on, at 127.0.0.1.
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Builds without optimisations, which is quicker to wait for.
    #[arg(long)]
    quick: bool,
    /// Serves nothing: prints the CPU time a frame in headless Chromium, with the graph's optimisations on and off.
    #[arg(long)]
    time: bool,
}

pub fn demo(options: &Options) -> Result<()> {
    let site = build(if options.quick { "quick" } else { "web" }, false)?;
    if options.time {
        setup::packages(setup::BROWSER)?;
        return run(browser("run").args(["--", "time"]).arg(site));
    }
    run(browser("run").args(["--", "serve"]).arg(site).arg(options.port.to_string()))
}

pub fn test() -> Result<()> {
    setup::packages(&[setup::VULKAN, setup::BROWSER].concat())?;
    let site = build("quick", true)?;
    // The native viewer, with the features that the other tests have built it with.
    run(&mut cargo("test --workspace --no-run --quiet"))?;
    let native = target_folder().join(format!("debug/frameloom-viewer{}", std::env::consts::EXE_SUFFIX));
    run(browser("run").args(["--", "test"]).arg(site).arg(native))
}

/// Lints what the native build leaves out.
pub fn lint() -> Result<()> {
    run(&mut cargo("fmt --check --manifest-path xtask/browser/Cargo.toml"))?;
    run(browser("clippy").args(["--", "-D", "warnings"]))?;
    let clippy = format!("clippy --profile quick --target {WASM} {VIEWER} --example browser_cases -- -D warnings");
    // wgpu's objects are not `Send` there, and the same `Arc`s are shared by threads everywhere else.
    run(Toolchain::with(&[WASM])?.cargo(&clippy)?.args(["-A", "clippy::arc_with_non_send_sync"]))
}

/// Gives the folder with the page and all that it loads.
fn build(profile: &str, with_cases: bool) -> Result<PathBuf> {
    let mut build = Toolchain::with(&[WASM])?.cargo(&format!("build --profile {profile} --target {WASM} {VIEWER}"))?;
    let built = target_folder().join(WASM).join(profile);
    let mut modules = vec![built.join("frameloom-viewer.wasm")];
    if with_cases {
        build.args(["--example", "browser_cases"]);
        modules.push(built.join("examples/browser_cases.wasm"));
    }
    run(&mut build)?;
    // `web` is the folder of cargo's profile.
    let site = target_folder().join(if with_cases { "web-test" } else { "site" });
    run(browser("run").args(["--", "pack"]).arg(&site).args(modules))?;
    std::fs::copy(root().join("crates/frameloom-viewer/src/web/index.html"), site.join("index.html"))?;
    Ok(site)
}

fn browser(subcommand: &str) -> Command {
    let mut command = cargo(&format!("{subcommand} --manifest-path xtask/browser/Cargo.toml --target-dir"));
    command.arg(target_folder().join("browser"));
    command
}
