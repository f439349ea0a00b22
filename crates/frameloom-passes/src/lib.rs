//! Ready passes for the frameloom render graph, written against its public API alone.

mod camera;
pub mod scene;

pub use camera::{CAMERA_WGSL, Camera, CameraUniform, Projection};
pub use glam;
