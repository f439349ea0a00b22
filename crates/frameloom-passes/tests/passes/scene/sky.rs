use super::rig::{Rig, assert_close, square, squares, unlit};
use frameloom::Texture;
use frameloom::wgpu;
use frameloom_passes::glam::Vec3;
use frameloom_passes::scene::{Material, Scene, Sun};
use frameloom_passes::*;
use std::f32::consts::{PI, TAU};

const PANORAMA: [usize; 2] = [96, 49];

fn under_the_sky(mut scene: Scene) -> Rig {
    scene.sun = Sun { direction: Vec3::new(0.0, -0.6, 0.8), color: Vec3::splat(3.0) };
    let mut rig = Rig::new(&scene);
    let [width, height] = PANORAMA.map(|side| side as u32);
    rig.graph.set_texture(rig.world.sky, Texture::new(wgpu::TextureFormat::Rgba16Float).size(width, height).cached());
    rig.add(SkyLut::new(rig.world));
    rig.add_deferred();
    rig.add(Sky::new(rig.world, rig.color, rig.targets.depth));
    rig
}

#[test]
fn a_clear_sky_is_blue_above_pale_at_the_horizon_and_behind_the_scene() {
    let mut scene = squares([unlit([1.0, 0.0, 0.0, 1.0])]);
    scene.instances = vec![square(0, [0.0; 3], 0.5)];
    let mut rig = under_the_sky(scene);
    rig.graph.find_pass_mut::<SkyLut>().unwrap().weather.clouds = 0.0;
    let picture = rig.render();
    let [high, low] = [1.6, 0.1].map(|y| picture[rig.pixel([2.0, y, 0.0])]);
    assert!(high[2] > high[1] && high[1] > high[0] && low[0] / low[2] > high[0] / high[2], "{high:?} {low:?}");
    assert_eq!(picture[rig.pixel([0.0; 3])], [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn the_sky_is_computed_again_only_when_the_sun_or_the_weather_changes() {
    let mut rig = under_the_sky(squares([]));
    let is_computed = |rig: &mut Rig| {
        rig.render();
        rig.graph.report().unwrap().nodes.iter().any(|node| node.name == "sky_lut" && node.step.is_some())
    };
    assert!(is_computed(&mut rig));
    rig.graph[rig.view].camera.position.x = 1.0;
    rig.graph[rig.scene].set_lights(&[scene::Light::point(Vec3::ONE, Vec3::ONE, 1.0)]);
    assert!(!is_computed(&mut rig));
    rig.graph[rig.scene].sun.direction.x = 0.01;
    assert!(is_computed(&mut rig) && !is_computed(&mut rig));
    rig.graph.find_pass_mut::<SkyLut>().unwrap().weather.clouds = 0.1;
    assert!(is_computed(&mut rig));
}

#[test]
fn a_white_wall_in_the_shade_shows_the_cosine_weighted_mean_of_the_sky() {
    let mut scene = squares([Material { roughness: 1.0, ..Material::default() }]);
    scene.instances = vec![square(0, [0.0; 3], 1.0)];
    let mut rig = under_the_sky(scene);
    let wall = rig.render()[rig.pixel([0.0; 3])];

    let weighted = rig.read(rig.world.sky, 0, 0).into_iter().enumerate().map(|(index, texel)| {
        let longitude = (((index % PANORAMA[0]) as f32 + 0.5) / PANORAMA[0] as f32 - 0.5) * TAU;
        let sine = ((index / PANORAMA[0]) as f32 / (PANORAMA[1] - 1) as f32 * PI).sin();
        Vec3::from_slice(&texel).extend(1.0) * (longitude.cos() * sine).max(0.0) * sine
    });
    let mean = weighted.sum::<glam::Vec4>().project();
    assert_close(wall, mean, 0.05 * mean.max_element());
}
