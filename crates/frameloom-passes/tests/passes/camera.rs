use frameloom_passes::glam::{Mat4, Vec2, Vec3};
use frameloom_passes::scene::Bounds;
use frameloom_passes::{Camera, CameraUniform, Projection};

fn uv(view_projection: Mat4, point: Vec3) -> Vec2 {
    view_projection.project_point3(point).truncate() * Vec2::new(0.5, -0.5) + 0.5
}

#[test]
fn depth_is_one_at_the_near_plane_and_zero_at_the_far_plane() {
    for projection in [Projection::Perspective { fov_y: 1.0 }, Projection::Orthographic { height: 2.0 }] {
        let camera = Camera { projection, near: 0.5, far: 40.0, ..Camera::looking_at(Vec3::ONE, Vec3::X) };
        let uniform = CameraUniform::new(&camera, [64, 32]).jittered();
        for (distance, depth) in [(0.5, 1.0), (40.0, 0.0)] {
            let point = camera.position + camera.forward() * distance;
            let projected = uniform.view_projection.project_point3(point);
            assert!((projected.z - depth).abs() < 1e-5, "{projection:?}: {projected}");
            assert!(uniform.inverse_view_projection.project_point3(projected).abs_diff_eq(point, 1e-3));
        }
    }
}

#[test]
fn jitter_shifts_this_frame_and_is_left_out_of_the_previous_one() {
    let still = CameraUniform::new(&Camera::looking_at(Vec3::new(1.0, 2.0, 5.0), Vec3::ZERO), [64, 32]);
    let second = still.after(&still.jittered(), 0.1).jittered();
    let point = Vec3::new(0.3, -0.2, 0.1);
    let resting = uv(still.view_projection, point);
    assert!(second.jitter != Vec2::ZERO && (second.jitter * second.size).abs().max_element() < 0.5);
    assert!(uv(second.view_projection, point).abs_diff_eq(resting + second.jitter, 1e-6));
    assert!(uv(second.previous_view_projection, point).abs_diff_eq(resting, 1e-6));
}

#[test]
fn a_framing_camera_sees_every_corner_at_any_scale_and_aspect() {
    for (scale, aspect) in [(1e-3, 0.5), (1.0, 1.0), (1e4, 2.5)] {
        let bounds = Bounds { min: Vec3::new(-3.0, 1.0, 2.0) * scale, max: Vec3::new(4.0, 2.0, 3.0) * scale };
        let camera = Camera::framing(bounds, Vec3::new(-1.0, -0.5, -2.0), aspect);
        let matrix = camera.projection_matrix(aspect) * camera.view_matrix();
        let seen = Bounds::around(bounds.corners().map(|corner| matrix.project_point3(corner)));
        let reach = seen.min.abs().max(seen.max).truncate().max_element();
        assert!((0.85..1.0).contains(&reach) && seen.min.z > 0.0 && seen.max.z < 1.0, "{seen:?}");
    }
}
