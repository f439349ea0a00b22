//! Tiling textures from formulas.

use super::noise::{cell, clouds, random, random_point};
use frameloom_passes::scene::{AlphaMode, Image, Material, Scene, TextureSlot};
use glam::{Affine2, Vec2, Vec3, Vec4, vec2, vec3};
use rayon::prelude::*;

const SIDE: usize = 256;

/// A surface at one point of its texture.
pub struct Texel {
    /// sRGB and alpha.
    color: Vec4,
    roughness: f32,
    /// As a fraction of the texture's side.
    height: f32,
}

/// Adds a pattern's colour, roughness and normal images to the scene. It repeats after `metres`.
pub fn material(scene: &mut Scene, metres: f32, pattern: fn(Vec2) -> Texel) -> Material {
    let uv = |index: usize| (vec2((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32;
    let texels: Vec<_> = (0..SIDE * SIDE).into_par_iter().map(|index| pattern(uv(index))).collect();
    let mut slot = |channels: &(dyn Fn(usize) -> Vec4 + Sync)| {
        let bytes = |index| channels(index).to_array().map(|value| (value * 255.0 + 0.5) as u8);
        let pixels: Vec<_> = (0..SIDE * SIDE).into_par_iter().map(bytes).collect();
        scene.images.push(Image { size: [SIDE as u32; 2], pixels: pixels.into_flattened() });
        let transform = Affine2::from_scale(Vec2::splat(1.0 / metres));
        Some(TextureSlot { transform, ..TextureSlot::new(scene.images.len() - 1) })
    };
    let normal = |index: usize| {
        let height = |dx: usize, dy: usize| texels[(index / SIDE + dy) % SIDE * SIDE + (index + dx) % SIDE].height;
        let slope = vec2(height(SIDE - 1, 0) - height(1, 0), height(0, 1) - height(0, SIDE - 1)) * SIDE as f32 / 2.0;
        (slope.extend(1.0).normalize() * 0.5 + 0.5).extend(1.0)
    };
    let has_holes = texels.iter().any(|texel| texel.color.w < 0.5);
    Material {
        base_color_texture: slot(&|index| texels[index].color),
        metallic_roughness_texture: slot(&|index| Vec4::ONE.with_y(texels[index].roughness)),
        normal_texture: slot(&normal),
        roughness: 1.0,
        alpha: if has_holes { AlphaMode::Mask(0.4) } else { AlphaMode::Opaque },
        double_sided: has_holes,
        ..Material::default()
    }
}

fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The distance to the nearest edge of a unit grid's cell, along each axis.
fn to_edge(at: Vec2) -> Vec2 {
    0.5 - (at.fract_gl() - 0.5).abs()
}

/// Polished tiles, with a dark diamond where four meet.
pub fn tiles(uv: Vec2) -> Texel {
    let edge = to_edge(uv * 2.0);
    let diamond = edge.element_sum() - 0.17;
    let joint = if diamond < 0.0 { -diamond } else { edge.min_element().min(diamond) };
    let (face, cloud) = (ramp(0.002, 0.016, joint), clouds(uv, 6));
    let stone = vec3(0.72, 0.67, 0.6) * (0.78 + 0.16 * cell((uv * 2.0).as_ivec2(), 2) + 0.2 * cloud);
    let color = (if diamond < 0.0 { vec3(0.17, 0.27, 0.31) } else { stone }) * (0.55 + 0.45 * face);
    Texel { color: color.extend(1.0), roughness: 0.85 - face * (0.7 - 0.25 * cloud), height: face * 0.002 }
}

/// Courses of sandstone.
pub fn masonry(uv: Vec2) -> Texel {
    let at = vec2(uv.x * 3.0 + (uv.y * 6.0).floor() * 0.5, uv.y * 6.0);
    let face = ramp(0.01, 0.07, (to_edge(at) * vec2(2.0, 1.0)).min_element());
    let (shade, grain) = (cell(at.as_ivec2().with_x(at.x as i32 % 3), 6), clouds(uv, 12));
    let color = vec3(0.76, 0.6, 0.45).lerp(vec3(0.85, 0.75, 0.61), shade) * (0.85 + 0.22 * grain) * (0.7 + 0.3 * face);
    Texel { color: color.extend(1.0), roughness: 0.9, height: face * 0.005 + grain * 0.008 }
}

/// White stone with grey veins.
pub fn marble(uv: Vec2) -> Texel {
    let vein = ramp(0.0, 0.25, to_edge(Vec2::splat(uv.element_sum() * 2.0 + clouds(uv, 3) * 3.0)).x);
    Texel { color: vec3(0.78, 0.76, 0.75).lerp(vec3(0.9, 0.88, 0.84), vein).extend(1.0), roughness: 0.4, height: 0.0 }
}

/// Beaten metal.
pub fn hammered(uv: Vec2) -> Texel {
    let at = vec2(uv.x * 6.0 + (uv.y * 6.0).floor() * 0.5, uv.y * 6.0);
    let dent = (at.fract_gl() - 0.5).length_squared().min(0.25);
    Texel { color: Vec4::ONE, roughness: 0.22 + 0.15 * clouds(uv, 4), height: dent * 0.03 }
}

/// Small waves.
pub fn ripples(uv: Vec2) -> Texel {
    Texel { color: Vec4::ONE, roughness: 0.08, height: clouds(uv, 5) * 0.02 }
}

/// A screen of interlocking rings.
pub fn lattice(uv: Vec2) -> Texel {
    let ring = |offset: f32| (((uv + offset).fract_gl() - 0.5).length() - 0.47).abs();
    let bar = ramp(0.06, 0.02, ring(0.0).min(ring(0.5)));
    Texel { color: Vec3::ONE.extend(bar), roughness: 0.45, height: bar * 0.02 }
}

/// A spray of pale leaves, for the material to tint.
pub fn leaves(uv: Vec2) -> Texel {
    let on_leaf = |leaf: u32| {
        let center = Vec2::from_angle(leaf as f32 * 2.4) * (leaf as f32 / 18.0).sqrt() * 0.37 + 0.5;
        let offset = Some(uv - center).filter(|offset| offset.length_squared() < 0.0144)?;
        let local = random_point(leaf).truncate().normalize().rotate(offset) / vec2(0.12, 0.055);
        (local.y.abs() < 1.0 - local.x * local.x).then(|| (0.7 + 0.3 * random(leaf), local.y.abs()))
    };
    let hit = (0..18).find_map(on_leaf);
    let (shade, from_rib) = hit.unwrap_or((0.85, 1.0));
    Texel { color: Vec3::splat(shade).extend(hit.is_some().into()), roughness: 0.7, height: from_rib * 0.01 }
}
