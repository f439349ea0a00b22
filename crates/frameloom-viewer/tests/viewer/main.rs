//! The viewer as its users meet it. Every model is built by the test.

mod broken_models;
mod gltf_file;
mod models;
mod showcase;
