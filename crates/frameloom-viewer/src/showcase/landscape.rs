//! Hills and trees: alpha-masked leaves, and distance for the far shadow cascades.

use super::noise::{clouds, random};
use super::shapes::{Shape, foliage, lathe};
use super::{Prop, Stage, paint, textures};
use frameloom_passes::scene::Material;
use glam::{Vec2, Vec3, vec2, vec3};
use std::f32::consts::TAU;

const REACH: f32 = 260.0;

pub fn add(stage: &mut Stage) {
    let mut hills =
        Shape::default().sheet([96, 28], |p, _| p, |p| ground(Vec2::from_angle(p.x * TAU) * p.y * p.y * REACH));
    for vertex in &mut hills.vertices {
        // Far hills fade into the haze.
        let distance = Vec3::from(vertex.position).length() / REACH;
        let color = vec3(0.16, 0.26, 0.06).lerp(vec3(0.24, 0.4, 0.75), distance.min(1.0));
        vertex.color = color.extend(1.0).to_array().map(|channel| (channel * 65535.0) as u16);
    }
    let grass = stage.material(paint(Vec3::ONE, 1.0));
    stage.build(hills, grass, Vec3::ZERO);

    let leaves = textures::material(&mut stage.scene, 1.0, textures::leaves);
    let [green, red] = [vec3(0.14, 0.3, 0.05), vec3(0.75, 0.12, 0.04)]
        .map(|tint| stage.material(Material { base_color: tint.extend(1.0), ..leaves.clone() }));
    let crown = stage.prop(foliage(130), green);
    let bark = stage.material(paint(vec3(0.1, 0.06, 0.035), 0.9));
    let trunk = stage.prop(lathe(7, &[[0.11, 0.0], [0.06, 0.25], [0.03, 1.9]]), bark);
    let planter =
        stage.prop(lathe(16, &[[0.42, 0.0], [0.6, 0.55], [0.66, 0.62], [0.52, 0.62], [0.0, 0.5]]), stage.masonry);
    let tree = |stage: &mut Stage, at: Vec3, size: Vec3, material: usize| {
        stage.place(trunk, at, 0.0, size);
        stage.place(Prop { material, ..crown }, at + Vec3::Y * size.y * 1.8, at.x + at.z, size);
    };

    for at in [vec3(-4.6, 0.0, -9.0), vec3(4.6, 0.0, -9.0)] {
        stage.put(planter, at);
        tree(stage, at + Vec3::Y * 0.4, Vec3::splat(1.25), red);
    }
    for index in 0..26 {
        let around = Vec2::from_angle(-0.1 - index as f32 / 26.0 * 2.4) * (19.0 + 16.0 * random(index));
        let size = vec3(1.0, 1.0 + 0.4 * random(index + 50), 1.0) * (2.2 + 1.2 * random(index + 100));
        tree(stage, ground(around - vec2(0.0, 16.0)) - Vec3::Y * 0.5, size, if index % 5 == 0 { red } else { green });
    }
}

/// Level around the court, and rising beyond it.
fn ground(at: Vec2) -> Vec3 {
    let rise = ((at.length() - 45.0) / 160.0).clamp(0.0, 1.0);
    vec3(at.x, rise * rise * 75.0 * clouds(at / (2.0 * REACH), 7).powi(2) - 0.3, at.y)
}
