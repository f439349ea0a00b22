//! The layouts in `shaders/lighting/lights.wgsl`.

use crate::scene::{Light, LightKind, Sun};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(crate) struct SunUniform {
    pub towards: Vec3,
    gap: f32,
    color: Vec3,
    padding: f32,
}

impl SunUniform {
    pub fn new(sun: Sun) -> Self {
        Self { towards: (-sun.direction).normalize_or(Vec3::Y), color: sun.color, ..Self::zeroed() }
    }
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct GpuLight {
    position: Vec3,
    range: f32,
    color: Vec3,
    cone_scale: f32,
    direction: Vec3,
    cone_offset: f32,
}

impl GpuLight {
    pub fn new(&Light { kind, position, direction, color, range }: &Light) -> Self {
        let (cone_scale, cone_offset) = match kind {
            LightKind::Spot { inner, outer } => {
                let scale = 1.0 / (inner.cos() - outer.cos()).max(0.001);
                (scale, -outer.cos() * scale)
            }
            LightKind::Point | LightKind::Directional => (0.0, 1.0),
        };
        let range = if kind == LightKind::Directional { -1.0 } else { range.clamp(1e-6, 1e18) };
        Self { position, range, color, cone_scale, direction: direction.normalize_or(Vec3::NEG_Y), cone_offset }
    }
}
