//! The viewer as its users meet it. Every model is built by the test.

mod broken_models;
mod command_line;
mod gltf_file;
mod models;
mod pictures;
mod showcase;
#[cfg(target_os = "linux")]
mod window;
