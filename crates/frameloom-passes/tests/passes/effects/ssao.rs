use super::*;
use frameloom_passes::Ssao;
use glam::vec3;

/// The occlusion of a scene given as the distance along each ray from a camera at the origin that looks down -z.
fn occlusion(distance: impl Fn(Vec3) -> f32) -> Picture {
    let mut rig = Rig::new([96, 96]);
    let occlusion = rig.graph.texture("ao", Ssao::texture());
    rig.graph.add_pass(Ssao::new(rig.depth, occlusion, rig.camera));
    rig.show(occlusion);
    let camera = CameraUniform::new(&Camera::default(), rig.size);
    rig.paint_with_depth(|x, y| {
        let near = vec3((x as f32 + 0.5) / 48.0 - 1.0, 1.0 - (y as f32 + 0.5) / 48.0, 1.0);
        let ray = camera.inverse_projection.project_point3(near) / camera.near;
        Vec3::ZERO.extend(camera.projection.project_point3(ray * distance(ray).min(1e6)).z.max(0.0))
    });
    rig.render()
}

fn floor(ray: Vec3) -> f32 {
    -1.0 / ray.y.min(-1e-9)
}

#[test]
fn a_floor_under_the_sky_is_not_shaded() {
    occlusion(floor).assert_near(0.01, |_, _| Vec3::X);
}

#[test]
fn a_crease_is_shaded_smoothly_and_the_open_wall_is_not() {
    // The wall meets the floor at row 71.
    let picture = occlusion(|ray| floor(ray).min(5.0));
    assert!((0.3..0.8).contains(&picture.at(48, 69).x), "{}", picture.at(48, 69));
    assert!(picture.at(48, 66).x > picture.at(48, 69).x);
    assert_eq!([picture.at(48, 40).x, picture.at(48, 94).x], [1.0; 2]);
    assert!((30..60).all(|x| (picture.at(x, 66).x - picture.at(48, 66).x).abs() < 0.03));
}

#[test]
fn a_plate_far_in_front_of_a_crease_neither_casts_a_halo_nor_takes_its_shade() {
    let picture = occlusion(|ray| if ray.x < 0.0 { 1.0 } else { floor(ray).min(5.0) });
    assert!((0..96).all(|y| picture.at(46, y).x == 1.0));
    assert!((48..96).all(|x| picture.at(x, 30).x == 1.0));
    assert!(picture.at(52, 70).x < 0.9);
}
