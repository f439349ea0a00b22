use super::*;
use frameloom::PassHandle;
use frameloom_passes::{Fxaa, Projection, Taa};
use glam::{Vec2, vec2};

const SIZE: [u32; 2] = [32, 32];

/// A slanted edge, by position in pixels.
fn edge(at: Vec2) -> Vec3 {
    Vec3::splat(if at.y > 12.3 + 0.17 * at.x { 0.25 } else { 0.0 })
}

fn centre(x: u32, y: u32) -> Vec2 {
    vec2(x as f32, y as f32) + 0.5
}

/// The summed difference from the mean of 256 samples a pixel.
fn aliasing(picture: &Picture, scene: impl Fn(Vec2) -> Vec3) -> f32 {
    let sample = |x, y, i: u32| scene(centre(x, y) - 0.5 + centre(i % 16, i / 16) / 16.0);
    picture.errors(|x, y| (0..256).map(|i| sample(x, y, i)).sum::<Vec3>() / 256.0).sum()
}

fn taa_rig() -> (Rig, PassHandle<Taa>) {
    let mut rig = Rig::new(SIZE);
    let taa = rig.graph.add_pass(Taa::new(rig.color, rig.depth, rig.camera));
    rig.show(rig.color);
    (rig, taa)
}

#[test]
fn fxaa_brings_edges_of_either_direction_closer_to_their_coverage() {
    let mut rig = Rig::new(SIZE);
    let fxaa = rig.graph.add_pass(Fxaa::new(rig.color));
    rig.show(rig.color);
    for scene in [edge, |at: Vec2| edge(vec2(at.y, 32.0 - at.x))] {
        rig.paint(|x, y| scene(centre(x, y)));
        let [jagged, smooth] = [false, true].map(|enabled| {
            rig.graph.set_enabled(fxaa, enabled);
            aliasing(&rig.render(), scene)
        });
        assert!(smooth < 0.4 * jagged, "{smooth} against {jagged}");
    }
    let upright = |x, y| Vec3::splat(if x < 10 { 0.75 } else { 0.25 }) + noise(x, y) / 128.0;
    rig.paint(upright);
    rig.render().assert_near(0.01, upright);
}

#[test]
fn taa_converges_on_the_coverage_of_an_edge_while_the_camera_slides() {
    for pixels_a_frame in [0.0, 1.0] {
        let (mut rig, _) = taa_rig();
        let mut previous: Option<CameraUniform> = None;
        let mut errors = Vec::new();
        for frame in 0..16 {
            // One world unit is one pixel.
            let slid = frame as f32 * pixels_a_frame;
            let projection = Projection::Orthographic { height: 32.0 };
            let camera =
                CameraUniform::new(&Camera { position: Vec3::Y * slid, projection, ..Camera::default() }, SIZE);
            let camera = previous.map_or(camera, |previous| camera.after(&previous, 0.1)).jittered();
            previous = Some(camera);
            rig.graph.set(rig.camera, camera);
            let scene = |at: Vec2| edge(at - Vec2::Y * (slid - 6.0));
            rig.paint_with_depth(|x, y| scene(centre(x, y) - camera.jitter * 32.0).extend(0.5));
            errors.push(aliasing(&rig.render(), scene));
        }
        assert!(errors[15] < 0.35 * errors[0], "{errors:?}");
    }
}

#[test]
fn taa_leaves_no_ghost_of_what_is_gone() {
    let (mut rig, _) = taa_rig();
    rig.paint(|x, y| noise(x, y) * 8.0);
    rig.render();
    rig.paint(|_, _| Vec3::new(0.5, 0.25, 0.125));
    rig.render().assert_near(0.001, |_, _| Vec3::new(0.5, 0.25, 0.125));
}

#[test]
fn taa_starts_afresh_after_a_reset_a_pause_and_a_resize() {
    let (mut rig, taa) = taa_rig();
    let frame = |rig: &mut Rig, seed: u32| {
        rig.paint(|x, y| noise(x + seed, y));
        rig.render().errors(|x, y| noise(x + seed, y)).fold(0.0, f32::max)
    };
    assert_eq!(frame(&mut rig, 0), 0.0);
    assert!(frame(&mut rig, 100) > 0.1);
    rig.graph[taa].reset();
    assert_eq!(frame(&mut rig, 200), 0.0);
    rig.graph.set_enabled(taa, false);
    frame(&mut rig, 300);
    rig.graph.set_enabled(taa, true);
    assert_eq!(frame(&mut rig, 400), 0.0);
    rig.size = [17, 9];
    assert_eq!(frame(&mut rig, 500), 0.0);
}
