//! The floor, two arcades and a rotunda: long shadows, corners to occlude, and shade for the lamps.

use super::shapes::{arch, ball, block, lathe, pane};
use super::{Prop, Stage, metal, paint, textures};
use frameloom_passes::scene::Material;
use glam::{Quat, Vec3, vec3};
use std::f32::consts::{FRAC_PI_2, TAU};

const BAYS: usize = 9;
const BAY: f32 = 3.0;
const LENGTH: f32 = BAYS as f32 * BAY;
const NEAR_END: f32 = 10.0;
const COLUMN_HEIGHT: f32 = 3.0;

pub fn add(stage: &mut Stage) {
    let tiles = textures::material(&mut stage.scene, 2.0, textures::tiles);
    let tiles = stage.material(tiles);
    stage.build(block(vec3(22.0, 0.4, 48.0)), tiles, vec3(0.0, -0.4, -8.0));

    let base = [[0.36, 0.0], [0.36, 0.14], [0.29, 0.2], [0.31, 0.27], [0.24, 0.34]];
    let capital = [[0.2, 2.62], [0.26, 2.66], [0.22, 2.72], [0.4, 2.9], [0.4, COLUMN_HEIGHT], [0.0, COLUMN_HEIGHT]];
    let column = stage.prop(lathe(14, &[&base[..], &capital].concat()), stage.marble);
    arcades(stage, column);
    rotunda(stage, column, vec3(0.0, 0.0, -23.0));
    storeroom(stage);
}

/// The sun shines through the screens of the left arcade. The right one has a wall behind it.
fn arcades(stage: &mut Stage, column: Prop) {
    let arch = stage.prop(arch(vec3(BAY, 1.7, 0.56), 1.22), stage.masonry);
    let roof = stage.prop(block(vec3(3.8, 0.22, LENGTH + 0.8)), stage.marble);
    let cord = stage.prop(block(vec3(0.02, 1.5, 0.02)), stage.bronze);
    let screen = Material {
        base_color: vec3(0.25, 0.13, 0.06).extend(1.0),
        ..textures::material(&mut stage.scene, 0.75, textures::lattice)
    };
    let screen = stage.material(screen);
    let screen = stage.prop(pane(BAY, COLUMN_HEIGHT), screen);
    let middle = NEAR_END - LENGTH / 2.0;

    for x in [-9.6, -6.6, 6.6] {
        for z in (0..=BAYS).map(|bay| NEAR_END - bay as f32 * BAY) {
            stage.put(column, vec3(x, 0.0, z));
        }
    }
    for bay in 0..BAYS {
        let z = NEAR_END - (bay as f32 + 0.5) * BAY;
        for x in [-9.6, -6.6, 6.6] {
            stage.place(arch, vec3(x, COLUMN_HEIGHT, z), FRAC_PI_2, Vec3::ONE);
        }
        stage.place(screen, vec3(-9.6, 0.0, z), FRAC_PI_2, Vec3::ONE);
        for (x, color) in [(-8.1, bay), (8.1, bay + 2)] {
            stage.put(cord, vec3(x, 3.2, z));
            stage.lamp(vec3(x, 3.1, z), 0.16, color, 7.0);
        }
    }
    for x in [-8.1, 8.1] {
        stage.put(roof, vec3(x, COLUMN_HEIGHT + 1.7, middle));
    }
    stage.build(block(vec3(0.5, COLUMN_HEIGHT + 1.7, LENGTH + 0.5)), stage.masonry, vec3(9.6, 0.0, middle));

    for (string, z) in [-2.0, -8.0, -14.0].into_iter().enumerate() {
        festoon(stage, cord, z, string);
    }
}

/// A string of small lamps across the court.
fn festoon(stage: &mut Stage, cord: Prop, z: f32, first_color: usize) {
    let at = |step: usize| {
        let across = step as f32 / 8.0 - 1.0;
        vec3(across * 6.3, 4.0 + 0.75 * across * across, z)
    };
    for step in 0..16 {
        let span = at(step + 1) - at(step);
        let (scale, turn) = (vec3(0.6, span.length() / 1.5, 0.6), Quat::from_rotation_arc(Vec3::Y, span.normalize()));
        let transform = glam::Affine3A::from_scale_rotation_translation(scale, turn, at(step));
        stage.scene.instances.push(super::Instance { mesh: cord.mesh, material: cord.material, transform });
        stage.lamp(at(step) + span / 2.0 - Vec3::Y * 0.06, 0.05, first_color + step, 0.5);
    }
}

fn rotunda(stage: &mut Stage, column: Prop, at: Vec3) {
    let step = |i: u32| [[6.2 - 0.4 * i as f32, 0.2 * i as f32], [6.2 - 0.4 * i as f32, 0.2 * (i + 1) as f32]];
    let steps: Vec<_> = (0..5).flat_map(step).chain([[0.0, 1.0]]).collect();
    stage.build(lathe(40, &steps), stage.marble, at);
    for turn in (0..12).map(|i| Quat::from_rotation_y((i as f32 + 0.5) / 12.0 * TAU)) {
        stage.place(column, at + turn * vec3(0.0, 1.0, 3.9), 0.0, vec3(1.3, 1.6, 1.3));
    }
    let cornice = [[0.0, 5.8], [4.4, 5.8], [4.4, 6.5], [4.75, 6.7], [4.75, 6.85], [4.0, 6.85], [4.0, 7.3], [0.0, 7.3]];
    stage.build(lathe(40, &cornice), stage.masonry, at);
    let patina = stage.material(Material { metallic: 0.5, ..paint(vec3(0.12, 0.45, 0.42), 0.35) });
    let dome = stage.prop(ball(32), patina);
    stage.place(dome, at + Vec3::Y * 8.5, 0.0, vec3(3.9, 2.65, 3.9));
    let gold = stage.material(metal(vec3(1.0, 0.72, 0.3), 0.3));
    stage.build(lathe(12, &[[0.6, 11.0], [0.15, 11.4], [0.35, 11.7], [0.08, 12.0], [0.0, 13.2]]), gold, at);
    stage.lamp(at + Vec3::Y * 3.6, 0.5, 3, 30.0);
}

/// Jars that the right wall hides from the first camera, for occlusion culling to find.
fn storeroom(stage: &mut Stage) {
    let clay = stage.material(paint(vec3(0.5, 0.17, 0.07), 0.75));
    let jar =
        stage.prop(lathe(12, &[[0.16, 0.0], [0.34, 0.4], [0.32, 0.65], [0.12, 0.85], [0.18, 1.0], [0.0, 0.9]]), clay);
    for index in 0..48 {
        stage.put(jar, vec3(11.6 + (index % 3) as f32, -0.3, -4.0 - (index / 3) as f32 * 0.8));
    }
}
