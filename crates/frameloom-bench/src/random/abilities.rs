//! What random frames may use on a device.

use wgpu::Features;

use crate::gpu;

/// What random frames may use beyond WebGPU's core. The default is nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// Whether to keep to what OpenGL ES can do.
    pub gl: bool,
    /// The optional features.
    pub features: Features,
}

impl Abilities {
    /// Everything that a frame file can say.
    pub const ALL: Self = Self { gl: false, features: Features::all() };

    /// What a device has, short of what its driver is known to get wrong in plain wgpu too.
    pub fn of(device: &wgpu::Device) -> Self {
        let (gl, mut features) = (gpu::is_gl(device), device.features());
        // Lavapipe 22 draws only the first view.
        if gl || device.adapter_info().driver_info.starts_with("Mesa 22") {
            features.remove(Features::MULTIVIEW);
        }
        // wgpu leaves a dual-source blend function set, and Mesa then drops a later draw to two targets.
        if gl {
            features.remove(Features::DUAL_SOURCE_BLENDING);
        }
        Self { gl, features }
    }
}
