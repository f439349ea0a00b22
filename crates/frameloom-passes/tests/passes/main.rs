//! Each ready pass against a CPU reference or a known property.

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

mod camera;
mod effects;
mod scene;
