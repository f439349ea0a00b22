//! The viewer's command line: `frameloom-viewer --help`.

#[cfg(target_family = "wasm")]
mod web;

#[cfg(target_family = "wasm")]
fn main() {
    web::show_panics();
}

#[cfg(not(target_family = "wasm"))]
fn main() -> std::process::ExitCode {
    use clap::Parser;
    use frameloom_viewer::{Options, headless, window};

    let options = Options::parse();
    let is_headless = options.out.is_some() || options.time.is_some() || options.motion.is_some();
    let outcome = if is_headless { headless::run(&options) } else { window::native::run(&options) };
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    std::process::ExitCode::from(u8::from(outcome.is_err()))
}
