use glam::Vec3;

/// The light that casts shadows and lights the sky.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    /// The direction its light travels in.
    pub direction: Vec3,
    /// Linear colour times illuminance. With π, a white surface that faces it has the value 1.
    pub color: Vec3,
}

impl Default for Sun {
    fn default() -> Self {
        Self { direction: Vec3::new(-0.15, -0.8, -0.5).normalize(), color: Vec3::new(3.0, 2.85, 2.6) }
    }
}

/// Where a light shines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// From its position, in all directions.
    Point,
    /// From its position, in a cone around its direction.
    Spot {
        /// The angle from the axis at which it starts to fade, in radians.
        inner: f32,
        /// The angle from the axis at which it has faded out.
        outer: f32,
    },
    /// Along its direction, everywhere.
    Directional,
}

/// A light without size or shadow, as in glTF's `KHR_lights_punctual`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Point, spot or directional.
    pub kind: LightKind,
    /// Where it is.
    pub position: Vec3,
    /// The direction its light travels in.
    pub direction: Vec3,
    /// Linear colour times the illuminance at distance 1.
    pub color: Vec3,
    /// The distance at which it has faded out. Shorter is cheaper.
    pub range: f32,
}

impl Light {
    /// A point light.
    pub fn point(position: Vec3, color: Vec3, range: f32) -> Self {
        Self { kind: LightKind::Point, position, direction: Vec3::NEG_Y, color, range }
    }
}
