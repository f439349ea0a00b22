use super::rig::{Rig, assert_close, square, squares};
use frameloom_passes::glam::{FloatExt, Vec3};
use frameloom_passes::scene::{Light, LightKind, Material, Scene, Sun};
use frameloom_passes::*;
use std::f32::consts::PI;

/// The BRDF in the glTF specification's appendix, times the cosine, for a surface that faces +z.
fn reflected(material: &Material, to_eye: Vec3, to_light: Vec3) -> Vec3 {
    let (facet, a2, color) =
        ((to_eye + to_light).normalize(), material.roughness.powi(4), material.base_color.truncate());
    let distribution = a2 / (PI * (facet.z.powi(2) * (a2 - 1.0) + 1.0).powi(2));
    let shadowing = |a: f32, b: f32| a * (a2 + (1.0 - a2) * b * b).sqrt();
    let specular = distribution * 0.5 / (shadowing(to_light.z, to_eye.z) + shadowing(to_eye.z, to_light.z));
    let grazing = (1.0 - to_eye.dot(facet)).powi(5);
    let dielectric = (color / PI).lerp(Vec3::splat(specular), 0.04_f32.lerp(1.0, grazing));
    dielectric.lerp(color.lerp(Vec3::ONE, grazing) * specular, material.metallic) * to_light.z.max(0.0)
}

fn lit(scene: &Scene, eye: Vec3, point: Vec3) -> Vec3 {
    let reflected = |to_light: Vec3| reflected(&scene.materials[0], (eye - point).normalize(), to_light.normalize());
    let punctual = |light: &Light| {
        let offset = light.position - point;
        let fade = (1.0 - (offset.length() / light.range).powi(4)).max(0.0) / offset.length_squared();
        light.color
            * match light.kind {
                LightKind::Directional => reflected(-light.direction),
                LightKind::Point => reflected(offset) * fade,
                LightKind::Spot { inner, outer } => {
                    let cone = f32::inverse_lerp(outer.cos(), inner.cos(), light.direction.dot(-offset.normalize()));
                    reflected(offset) * fade * cone.clamp(0.0, 1.0).powi(2)
                }
            }
    };
    reflected(-scene.sun.direction) * scene.sun.color + scene.lights.iter().map(punctual).sum::<Vec3>()
}

#[test]
fn deferred_and_forward_lighting_match_a_cpu_sum_over_every_light() {
    let base_color = [0.8, 0.5, 0.2, 1.0].into();
    let mut scene = squares([Material { base_color, metallic: 0.4, roughness: 0.6, ..Material::default() }]);
    scene.instances = vec![square(0, [0.0; 3], 30.0)];
    scene.sun = Sun { direction: Vec3::new(0.6, 0.0, -0.8), color: Vec3::splat(0.3) };
    let scattered = |index: i32| {
        let place = (Vec3::new(0.819, 0.671, 0.55) * index as f32).fract();
        Light::point((place - 0.5).with_z(0.06 + place.z * 0.05) * 6.0, place * 0.4, 0.6 + place.z)
    };
    scene.lights = (0..70).map(scattered).collect();
    let overhead = Light { direction: Vec3::NEG_Z, ..Light::point(Vec3::Z * 5.0, Vec3::splat(20.0), 9.0) };
    scene.lights.push(Light { kind: LightKind::Spot { inner: 0.05, outer: 0.2 }, ..overhead });
    scene.lights.push(Light { kind: LightKind::Directional, color: Vec3::splat(0.2), ..overhead });

    for add_shading in [Rig::add_deferred, Rig::add_forward] {
        let mut rig = Rig::new(&scene);
        let eye = Vec3::new(1.0, -2.0, 3.5);
        rig.graph[rig.view].camera = Camera::looking_at(eye, Vec3::ZERO);
        let lights = rig.add(PunctualLights::new(rig.world));
        add_shading(&mut rig);
        for (enabled, scene) in [(true, &scene), (false, &Scene { lights: Vec::new(), ..scene.clone() })] {
            rig.graph.set_enabled(lights, enabled);
            for (pixel, point) in rig.render().into_iter().zip(rig.points_on_plane()) {
                let wanted = lit(scene, eye, point);
                assert_close(pixel, wanted, 0.002 + 0.02 * wanted.max_element());
            }
        }
    }
}

#[test]
fn shadows_fall_where_a_ray_to_the_sun_is_blocked_in_every_cascade() {
    let mut scene = squares([Material { roughness: 1.0, ..Material::default() }]);
    scene.sun = Sun { direction: Vec3::new(-0.6, 0.0, -0.8), color: Vec3::splat(PI) };
    // They float above the view, and shade patches ever larger and farther along the ground.
    let patches = [(1.2, 0.35), (3.5, 0.9), (10.0, 3.0), (26.0, 9.0)];
    scene.instances = patches.map(|(y, half)| square(0, [15.0, y, 20.0], half)).into();
    scene.instances.push(square(0, [0.0, 15.0, 0.0], 25.0));
    let mut rig = Rig::new(&scene);
    rig.graph[rig.view].camera = Camera::looking_at(Vec3::new(0.0, -1.0, 1.2), Vec3::new(0.0, 2.2, 0.0));
    let shadows = rig.add(Shadows::new(rig.world).cascades(4, 512));
    rig.add_deferred();

    let mut shaded = [0; 4];
    let on_ground = |(_, point): &(_, Vec3)| (0.0..39.0).contains(&point.y) && point.x.abs() < 24.0;
    for (pixel, point) in rig.render().into_iter().zip(rig.points_on_plane()).filter(on_ground) {
        let outside = patches.map(|(y, half)| point.x.abs().max((point.y - y).abs()) / half);
        if let Some(patch) = outside.iter().position(|&outside| outside < 0.85) {
            assert_eq!(pixel[0], 0.0, "{point}");
            shaded[patch] += 1;
        } else if outside.iter().all(|&outside| outside > 1.15) {
            assert!(pixel[0] > 0.7, "{point}: {pixel:?}");
        }
    }
    assert!(!shaded.contains(&0), "{shaded:?}");
    rig.graph.set_enabled(shadows, false);
    assert!(rig.render()[rig.pixel([0.0, 3.5, 0.0])][0] > 0.7);
}
