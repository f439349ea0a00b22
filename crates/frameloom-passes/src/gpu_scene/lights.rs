//! The layouts in `shaders/lighting/lights.wgsl`.

use crate::lighting::Cascades;
use crate::scene::{Light, LightKind, Sun};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct LightingUniform {
    pub to_sun: Vec3,
    pub light_count: u32,
    pub sun_color: Vec3,
    pub words_per_bin: u32,
    /// None, until the shadow pass sets them.
    pub cascades: Cascades,
}

impl LightingUniform {
    pub fn new(sun: Sun, light_count: usize) -> Self {
        let (to_sun, light_count) = ((-sun.direction).normalize_or(Vec3::Y), light_count as u32);
        Self {
            to_sun,
            light_count,
            sun_color: sun.color,
            words_per_bin: light_count.div_ceil(32),
            cascades: Cascades::zeroed(),
        }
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
