//! A glTF viewer built on the frameloom render graph.

mod device;
#[cfg(not(target_family = "wasm"))]
pub mod headless;
pub mod model;
mod options;
#[cfg(not(target_family = "wasm"))]
mod pipeline_cache;
mod renderer;
pub mod showcase;
pub mod window;

pub use options::{Executor, Motion, Options, Viewpoint};
pub use renderer::{Pipeline, Renderer};
