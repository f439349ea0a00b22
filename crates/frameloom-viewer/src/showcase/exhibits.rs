//! What stands in the court: metals, rough and smooth paint, glass, water and fire.

use super::shapes::{ball, knot, lathe};
use super::{LAMP_COLORS, Prop, Stage, metal, paint, textures};
use frameloom_passes::scene::{AlphaMode, Emitter, Light, Material};
use glam::{Quat, Vec3, vec3, vec4};
use std::f32::consts::TAU;

pub fn add(stage: &mut Stage) {
    let hammered = textures::material(&mut stage.scene, 1.0, textures::hammered);
    fountain(stage, vec3(0.0, 0.0, -0.5));
    spheres(stage, &hammered);
    glass(stage);
    let copper = stage.material(Material { base_color: vec4(0.6, 0.3, 0.16, 1.0), metallic: 1.0, ..hammered });
    let outline = [[0.35, 0.0], [0.3, 0.08], [0.07, 0.2], [0.07, 0.95], [0.36, 1.12], [0.46, 1.35], [0.0, 1.25]];
    let bowl = stage.prop(lathe(16, &outline), copper);
    for at in [vec3(-4.4, 0.0, -3.5), vec3(4.4, 0.0, -3.5), vec3(-3.2, 0.0, -15.0), vec3(3.2, 0.0, -15.0)] {
        brazier(stage, bowl, at);
    }
}

fn fountain(stage: &mut Stage, at: Vec3) {
    let rim = [[2.75, 0.0], [2.75, 0.1], [2.6, 0.14], [2.6, 0.34], [2.7, 0.38], [2.7, 0.46], [2.35, 0.46], [2.35, 0.2]];
    stage.build(lathe(48, &rim), stage.marble, at);
    let water = Material {
        base_color: vec4(0.01, 0.1, 0.13, 1.0),
        ..textures::material(&mut stage.scene, 2.5, textures::ripples)
    };
    let water = stage.material(water);
    stage.build(lathe(24, &[[2.4, 0.32], [0.0, 0.32]]), water, at);
    let pedestal = [[0.75, 0.3], [0.7, 0.5], [0.36, 0.65], [0.3, 1.05], [0.6, 1.25], [0.6, 1.33], [0.0, 1.33]];
    stage.build(lathe(24, &pedestal), stage.marble, at);

    let gold = stage.material(metal(vec3(1.0, 0.74, 0.32), 0.32));
    let knot = stage.prop(knot(), gold);
    stage.place(knot, at + Vec3::Y * 2.33, 0.1, Vec3::splat(1.2));
    for lamp in 0..10 {
        let offset = Quat::from_rotation_y(lamp as f32 / 10.0 * TAU + 0.2) * vec3(0.0, 0.48, 1.7);
        stage.lamp(at + offset, 0.07, 3 + lamp % 2, 1.0);
    }
    stage.scene.emitters.push(Emitter {
        position: at + Vec3::Y * 1.6,
        radius: 1.9,
        velocity: Vec3::Y * 0.25,
        spread: 0.15,
        rate: 40.0,
        lifetime: 4.0,
        size: [0.024, 0.012],
        color: [vec4(1.5, 6.0, 8.0, 1.0), vec4(1.0, 2.0, 8.0, 0.0)],
        ..Emitter::default()
    });
}

fn spheres(stage: &mut Stage, hammered: &Material) {
    let sphere = stage.prop(ball(32), stage.marble);
    let plinth = stage.prop(lathe(20, &[[0.42, 0.0], [0.42, 0.08], [0.3, 0.14], [0.3, 0.2], [0.0, 0.2]]), stage.bronze);
    let finishes = [
        (vec3(-3.6, 0.0, 2.6), 0.6, metal(vec3(0.95, 0.95, 0.96), 0.08)),
        (vec3(-2.0, 0.0, 3.9), 0.45, paint(vec3(0.62, 0.02, 0.02), 0.15)),
        (
            vec3(-0.55, 0.0, 4.5),
            0.36,
            Material { base_color: vec4(0.95, 0.55, 0.38, 1.0), metallic: 1.0, ..hammered.clone() },
        ),
        (vec3(0.65, 0.0, 4.7), 0.28, paint(vec3(0.02, 0.12, 0.55), 0.45)),
        (vec3(1.6, 0.0, 4.55), 0.22, paint(vec3(0.85, 0.8, 0.7), 0.95)),
    ];
    for (at, radius, finish) in finishes {
        let material = stage.material(finish);
        stage.place(plinth, at, 0.0, Vec3::splat(radius * 1.6));
        stage.place(Prop { material, ..sphere }, at + Vec3::Y * radius * 1.3, 0.0, Vec3::splat(radius));
    }
}

/// Tinted globes that overlap from the first camera, each around a lamp.
fn glass(stage: &mut Stage) {
    let globe = stage.prop(ball(32), stage.marble);
    let stand = stage.prop(
        lathe(16, &[[0.5, 0.0], [0.45, 0.1], [0.1, 0.25], [0.07, 1.0], [0.35, 1.1], [0.03, 1.15], [0.03, 1.9]]),
        stage.bronze,
    );
    for (at, radius, color) in
        [(vec3(3.3, 0.0, 4.2), 0.36, 3), (vec3(3.95, 0.0, 3.5), 0.47, 1), (vec3(4.7, 0.0, 2.4), 0.6, 0)]
    {
        let base_color = (LAMP_COLORS[color] * 0.6).extend(0.62);
        let material = stage.material(Material {
            base_color,
            alpha: AlphaMode::Blend,
            metallic: 0.6,
            emissive: LAMP_COLORS[color] * 0.25,
            ..paint(Vec3::ONE, 0.1)
        });
        let center = at + Vec3::Y * radius * 2.05;
        stage.place(stand, at, 0.0, Vec3::splat(radius));
        stage.place(Prop { material, ..globe }, center, 0.0, Vec3::splat(radius));
        stage.lamp(center, radius * 0.16, color, 1.5);
    }
}

fn brazier(stage: &mut Stage, bowl: Prop, at: Vec3) {
    stage.put(bowl, at);
    stage.place(Prop { mesh: stage.bulb, material: stage.glows[0] }, at + Vec3::Y * 1.3, 0.0, vec3(0.3, 0.1, 0.3));
    stage.scene.lights.push(Light::point(at + Vec3::Y * 1.8, vec3(9.0, 3.4, 0.8), 6.0));
    let flames = Emitter {
        position: at + Vec3::Y * 1.4,
        radius: 0.2,
        velocity: Vec3::Y * 0.5,
        spread: 0.15,
        acceleration: vec3(0.2, 1.2, 0.0),
        rate: 140.0,
        lifetime: 0.9,
        size: [0.15, 0.03],
        color: [vec4(2.4, 1.3, 0.08, 0.7), vec4(1.0, 0.04, 0.0, 0.2)],
    };
    let sparks = Emitter {
        spread: 0.7,
        acceleration: vec3(0.3, 0.3, 0.0),
        rate: 25.0,
        lifetime: 2.4,
        size: [0.024, 0.012],
        color: [vec4(8.0, 3.5, 0.3, 1.0), vec4(4.0, 0.6, 0.0, 0.5)],
        ..flames
    };
    stage.scene.emitters.extend([flames, sparks]);
}
