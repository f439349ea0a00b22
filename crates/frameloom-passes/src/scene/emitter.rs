use glam::{Vec3, Vec4};

/// A source of particles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Emitter {
    /// The middle of the ball in which particles are born.
    pub position: Vec3,
    /// The radius of that ball.
    pub radius: f32,
    /// A newborn's mean velocity, in units a second.
    pub velocity: Vec3,
    /// The largest random velocity added to it.
    pub spread: f32,
    /// Gravity, lift or wind, in units a second squared.
    pub acceleration: Vec3,
    /// Particles born each second.
    pub rate: f32,
    /// Seconds that each lives.
    pub lifetime: f32,
    /// A particle's radius at birth and at death.
    pub size: [f32; 2],
    /// Linear colour and alpha at birth and at death, not premultiplied. Colours above 1 glow.
    pub color: [Vec4; 2],
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            radius: 0.1,
            velocity: Vec3::Y,
            spread: 0.3,
            acceleration: Vec3::ZERO,
            rate: 100.0,
            lifetime: 2.0,
            size: [0.05; 2],
            color: [Vec4::ONE, Vec3::ONE.extend(0.0)],
        }
    }
}
