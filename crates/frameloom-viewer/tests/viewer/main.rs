//! The viewer as its users meet it. Each test builds its model, or takes one from `tests/models`.

mod broken_models;
mod broken_packed_models;
mod command_line;
mod gltf_file;
mod models;
mod packed_models;
mod pictures;
mod showcase;
#[cfg(target_os = "linux")]
mod window;
