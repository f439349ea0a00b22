//! The workspace in `integrations/`: the tests on wgpu 30, and the examples on other people's crates.

use crate::command::{cargo, root, run, target_folder};
use crate::cross::{Toolchain, WASM};
use crate::{drivers, setup};
use anyhow::Result;
use std::process::Command;

pub fn test() -> Result<()> {
    setup::components(&["rustfmt", "clippy"])?;
    setup::packages(&[setup::VULKAN, setup::VALIDATION, setup::OPENGL, setup::WINDOW].concat())?;
    drivers::install()?;
    run(&mut inside("fmt --check"))?;
    run(&mut inside("clippy --workspace --all-targets -- -D warnings"))?;
    // The soak and the rest of the bench's tests find little that depends on wgpu, and are slow without optimisation.
    run(&mut inside("test --workspace --test bench -- random_frames_give"))?;
    let others = ["callbacks", "graph", "inspect", "passes", "profiling", "shader", "windows"];
    run(inside("test --workspace --no-fail-fast").args(others.map(|name| format!("--test={name}"))))?;
    // eframe runs in browsers too.
    let web =
        format!("check --profile quick --target {WASM} --package frameloom --no-default-features --features wgpu-30");
    run(&mut Toolchain::with(&[WASM])?.cargo(&web)?)
}

/// Builds in a corner of the main target folder, where tests find the drivers.
fn inside(args: &str) -> Command {
    let mut command = cargo(args);
    command.current_dir(root().join("integrations")).env("CARGO_TARGET_DIR", target_folder().join("integrations"));
    command
}
