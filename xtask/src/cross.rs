//! Compiling for other platforms.

use crate::command::{cargo, output, run, target_folder, tool};
use crate::conda;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const WASM: &str = "wasm32-unknown-unknown";
const DESKTOPS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
const ANDROID: &str = "aarch64-linux-android";
/// conda-forge has this version for all of the above but Android.
const CONDA_RUST: &str = "1.96.0";

/// A toolchain that has some targets: the one in use, or else one from conda-forge in this folder.
pub struct Toolchain(Option<PathBuf>);

impl Toolchain {
    pub fn with(targets: &[&str]) -> Result<Self> {
        if targets.iter().all(|target| add(target)) {
            return Ok(Self(None));
        }
        let prefix = target_folder().join("toolchain");
        if !targets.iter().all(|target| prefix.join("lib/rustlib").join(target).exists()) {
            eprintln!("rustup cannot add {}: installing a toolchain from conda-forge.", targets.join(" and "));
            let libraries = DESKTOPS.iter().chain([&WASM]).map(|target| format!("rust-std-{target}={CONDA_RUST}"));
            conda::create(&prefix, &libraries.chain([format!("rust={CONDA_RUST}")]).collect::<Vec<_>>())
                .with_context(|| format!("install Rust's standard library for {}", targets.join(" and ")))?;
        }
        Ok(Self(Some(prefix)))
    }

    pub fn cargo(&self, args: &str) -> Result<Command> {
        let Some(bin) = self.0.as_ref().map(|prefix| prefix.join("bin")) else { return Ok(cargo(args)) };
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut command = tool(bin.join("cargo"), args);
        command.env("PATH", std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&path)))?);
        Ok(command)
    }
}

/// Says whether the toolchain in use has a target, after asking rustup for it if need be.
fn add(target: &str) -> bool {
    let folder = output(Command::new("rustc").args(["--print", "target-libdir", "--target", target]));
    folder.is_some_and(|folder| Path::new(folder.trim()).exists())
        || run(Command::new("rustup").args(["target", "add", target])).is_ok()
}

/// Type-checks the one crate whose code differs between systems. The others only use it.
pub fn check() -> Result<()> {
    let toolchain = Toolchain::with(&DESKTOPS)?;
    let android = toolchain.0.is_none() && add(ANDROID);
    if !android {
        eprintln!("Android's standard library cannot be had here, so Android is not checked.");
    }
    let targets = DESKTOPS.into_iter().chain(android.then_some(ANDROID)).flat_map(|target| ["--target", target]);
    run(toolchain.cargo("check --profile quick --package frameloom --features hot-reload,json,vulkan")?.args(targets))
}
