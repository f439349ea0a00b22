//! The stages of `cargo xtask test`.

use crate::command::{cargo, run, target_folder};
use crate::{cross, drivers, integrations, setup, web};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use std::time::Instant;

/// The cases that use what GL lacks. The planner's own tests check that it says so.
const BEYOND_GL: &[&str] = &[
    "vulkan::",
    "vulkan_growth::",
    "vulkan_rules::",
    "replay::",
    "lazy_clears::",
    "a_layer_that_is_written_and_then_sampled",
    // Mesa drops the draw to two targets that follows it.
    "a_dual_source_draw_runs_between_draws_to_two_targets",
    "compute::",
    "a_subpass_form_that_naga_refuses",
    "depth_multisampled_colour_and_buffers_can_be_read_back",
    "a_multiview_node",
    "a_view_in_another_format_encodes_as_that_format",
    "imports_that_no_pass_reads_are_all_stored",
    "layers_and_mips_are_tracked_apart",
    "a_node_that_samples_its_read_only_depth_is_not_merged_with_the_writer",
    "textures_share_memory_only_where_they_are_compatible",
];

/// The features of `frameloom` that the workspace leaves off, with those that they are tested beside.
const OPTIONAL_FEATURES: &str = "encase,glsl,spirv,wesl,hot-reload,vulkan";
/// The cases that only those features add.
const OPTIONAL_TESTS: &[&str] = &["languages", "parameters"];

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Stage {
    /// Formatting, clippy and rustdoc.
    Lint,
    /// Every crate's tests.
    Native,
    /// The library's cases, the random frames and the soak on a current lavapipe and validation layer.
    Modern,
    /// The same and the ready passes on a Vulkan 1.1 device with minimum limits and no optional extension.
    Minimal,
    /// Clippy and tests for the shader languages and other features that are off by default.
    Features,
    /// The library's cases and the random frames on wgpu's GL back end.
    Gl,
    /// The cases and the random frames on wgpu 30, and the examples on eframe, glyphon and vello in real windows.
    Integrations,
    /// The library and the viewer in headless Chromium.
    Web,
    /// Clippy for wasm32 and for the browser's driver.
    WebLint,
    /// Type-checks the library for macOS, Windows and Android.
    Targets,
}

/// Runs the chosen stages, or all if there are none, and says how long each took.
pub fn all(chosen: &[Stage]) -> Result<()> {
    let mut times = Vec::new();
    for &stage in Stage::value_variants().iter().filter(|stage| chosen.is_empty() || chosen.contains(stage)) {
        let start = Instant::now();
        one(stage)?;
        times.push(format!("{stage:?} {} s", start.elapsed().as_secs()));
    }
    eprintln!("Passed: {}", times.join(", "));
    Ok(())
}

/// Native steps take the whole workspace with the same features, so dependencies are checked once and built once.
fn one(stage: Stage) -> Result<()> {
    match stage {
        Stage::Lint => {
            setup::components(&["rustfmt", "clippy"])?;
            run(&mut cargo("fmt --all --check"))?;
            run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
            run(&mut cargo(
                "clippy --profile quick --package frameloom-inspect --no-default-features --features wgpu-31 -- -D warnings",
            ))?;
            run(cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))
        }
        Stage::Native => {
            setup::packages(&[setup::VULKAN, setup::VALIDATION, setup::OPENGL, setup::WINDOW].concat())?;
            drivers::install()?;
            run(&mut cargo("test --workspace --no-fail-fast"))
        }
        Stage::Modern => {
            on_driver(drivers::MODERN, "graph", &[])?;
            on_driver(drivers::MODERN, "bench", &["random_frames", "soak::frames"])
        }
        Stage::Minimal => {
            on_driver(drivers::MINIMAL, "graph", &[])?;
            on_driver(drivers::MINIMAL, "bench", &["random_frames"])?;
            // The ready passes ask for WebGPU's limits.
            on_driver(drivers::MINIMAL_WEBGPU, "passes", &[])
        }
        Stage::Features => {
            setup::components(&["clippy"])?;
            setup::packages(&[setup::VULKAN, setup::VALIDATION].concat())?;
            // These change naga's features, and so build wgpu again.
            let features = format!("--profile quick --package frameloom --features {OPTIONAL_FEATURES} --test graph");
            run(&mut cargo(&format!("clippy {features} -- -D warnings")))?;
            run(cargo(&format!("test {features} --")).args(OPTIONAL_TESTS))
        }
        Stage::Gl => {
            setup::packages(&[setup::VULKAN, setup::OPENGL].concat())?;
            drivers::install()?;
            on_gl("graph", &BEYOND_GL.iter().flat_map(|case| ["--skip", case]).collect::<Vec<_>>())?;
            on_gl("bench", &["random_frames"])
        }
        Stage::Integrations => integrations::test(),
        Stage::Web => web::test(),
        Stage::WebLint => {
            setup::components(&["rustfmt", "clippy"])?;
            web::lint()
        }
        Stage::Targets => cross::check(),
    }
}

/// Runs a test binary on one of the drivers that [`drivers`] installs.
fn on_driver(driver: &str, binary: &str, args: &[&str]) -> Result<()> {
    setup::packages(&[setup::VULKAN, setup::OPENGL, setup::WINDOW].concat())?;
    drivers::install()?;
    eprintln!("On the driver `{driver}`:");
    run(cargo(&format!("test --workspace --test {binary} --")).args(args).envs(drivers::variables(driver)?))
}

/// Runs a test binary on GL, where wgpu passes on none of the driver's errors: Mesa prints them instead.
fn on_gl(binary: &str, args: &[&str]) -> Result<()> {
    let log = target_folder().join("mesa.log");
    std::fs::write(&log, "")?;
    // An adapter's devices share one GL context, so tests take turns.
    let mut command = cargo(&format!("test --workspace --test {binary} -- --test-threads=1"));
    command.args(args).env("WGPU_BACKEND", "gl").env("MESA_DEBUG", "1").env("MESA_LOG_FILE", &log);
    // With threads, llvmpipe 22.3 can read a texture back before it has been drawn to.
    run(command.env("LP_NUM_THREADS", "0"))?;
    let log = std::fs::read_to_string(log)?;
    ensure!(!log.contains("User error"), "the GL driver refused some calls:\n{log}");
    Ok(())
}
