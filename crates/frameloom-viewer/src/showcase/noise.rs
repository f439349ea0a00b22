//! Repeatable randomness.

use glam::{FloatExt, IVec2, Vec2, Vec3};

/// A number in `0..1` that depends only on `seed`.
pub fn random(seed: u32) -> f32 {
    let mixed = (seed ^ seed >> 16).wrapping_add(0x9e37_79b9).wrapping_mul(0x7feb_352d);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x846c_a68b);
    ((mixed ^ mixed >> 16) >> 8) as f32 / (1 << 24) as f32
}

/// A point in the cube from -1 to 1.
pub fn random_point(seed: u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| random(seed * 3 + axis))) * 2.0 - 1.0
}

/// A number in `0..1` for each cell of a grid that repeats after `period` cells.
pub fn cell(at: IVec2, period: i32) -> f32 {
    random((at.x.rem_euclid(period) + 1021 * at.y.rem_euclid(period) + 65_537 * period) as u32)
}

/// Four octaves of smooth noise in `0..1`, with `cells` bumps across the unit square, which tiles.
pub fn clouds(uv: Vec2, cells: i32) -> f32 {
    let octave = |period: i32| {
        let at = uv * period as f32;
        let (corner, part) = (at.floor().as_ivec2(), at - at.floor());
        let blend = part * part * (3.0 - 2.0 * part);
        let row = |y| cell(corner + IVec2::new(0, y), period).lerp(cell(corner + IVec2::new(1, y), period), blend.x);
        row(0).lerp(row(1), blend.y)
    };
    (0..4).map(|level| octave(cells << level) * (8 >> level) as f32).sum::<f32>() / 15.0
}
