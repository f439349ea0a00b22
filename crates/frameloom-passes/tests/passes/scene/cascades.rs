use super::rig::{Rig, SIZE, square, squares};
use frameloom_passes::glam::{Affine3A, Vec2, Vec3};
use frameloom_passes::scene::{Material, Mesh, Scene, Sun, Topology, Vertex};
use frameloom_passes::*;

/// The ground at z = 0, and tilted plates high above it, so that any move of a cascade shows in its depths.
pub fn field() -> Scene {
    let mut scene = squares([Material { roughness: 1.0, ..Material::default() }]);
    scene.sun = Sun { direction: Vec3::new(-0.3, 0.2, -0.9), color: Vec3::splat(3.0) };
    let plate = |index: i32| {
        let place = (Vec3::new(0.819, 0.671, 0.55) * index as f32).fract() * Vec3::new(16.0, 16.0, 1.0);
        let mut plate = square(0, (place + Vec3::new(-8.0, -8.0, 3.0)).into(), 0.4);
        plate.transform *= Affine3A::from_rotation_z(index as f32);
        plate
    };
    scene.instances = (0..150).map(plate).chain([square(0, [0.0; 3], 13.0)]).collect();
    scene
}

/// Walks at 1.5 units a second, and turns by 20 degrees a second.
pub fn walker(frame: u32) -> Camera {
    let (seconds, up) = (frame as f32 / 60.0, Vec3::Z);
    let position = Vec3::new(0.0, 1.5 * seconds - 3.0, 1.6);
    let forward = Vec3::new((0.35 * seconds).sin(), (0.35 * seconds).cos(), -0.3);
    Camera {
        position,
        rotation: glam::camera::rh::view::look_to_quat(forward.normalize(), up).inverse(),
        ..Camera::default()
    }
}

fn shadowed_field(texels: u32) -> Rig {
    let mut rig = Rig::new(&field());
    rig.add(Shadows::new(rig.world).cascades(4, texels));
    rig.add_forward();
    rig
}

#[test]
fn cascades_stand_still_in_most_frames_of_a_walk() {
    let mut rig = shadowed_field(256);
    let copy = rig.graph.texture("copy", World::depth_texture().size(256, 256).layers(4).persistent());
    rig.add(frameloom::Transfer::new("keep").copy(rig.world.shadow_map, copy));
    let (mut moves, mut earlier) = ([0; 4], [const { Vec::new() }; 4]);
    for frame in 0..60 {
        rig.graph[rig.view].camera = walker(frame);
        rig.render();
        for layer in 0..4 {
            let depths = rig.gpu.read_texture(rig.graph.texture_contents(copy).unwrap(), 0, layer as u32);
            moves[layer] += u32::from(frame > 0 && depths != earlier[layer]);
            earlier[layer] = depths;
        }
    }
    assert!((1..=8).contains(&moves[0]) && moves[1] <= 4 && moves[2] <= 2 && moves[3] <= 1, "{moves:?}");
}

#[test]
fn shadows_after_a_walk_are_those_of_cascades_fitted_afresh() {
    let [mut walked, mut fresh] = [0; 2].map(|_| shadowed_field(256));
    for frame in (0..240).step_by(8) {
        walked.graph[walked.view].camera = walker(frame);
        let picture = walked.render();
        if frame % 48 == 40 {
            // Another sun for a frame has the cascades forget where they were.
            fresh.graph[fresh.view].camera = walker(frame);
            let sun = std::mem::take(&mut fresh.graph[fresh.scene].sun);
            fresh.render();
            fresh.graph[fresh.scene].sun = sun;
            let errors = fresh.render().into_iter().zip(&picture).map(|(fresh, walked)| (fresh[0] - walked[0]).abs());
            let differing = errors.filter(|&error| error > 0.1).count();
            // Only where one cascade hands over to the next.
            assert!(differing < picture.len() / 50, "{differing} pixels in frame {frame}");
            assert!(picture.iter().filter(|pixel| pixel[3] == 1.0 && pixel[0] == 0.0).count() > 100);
        }
    }
}

#[test]
fn the_parts_of_a_long_mesh_are_culled_apart_and_change_no_pixel() {
    // The field as one mesh, from its left to its right.
    let mut scene = field();
    scene.instances.sort_by(|a, b| a.transform.translation.x.total_cmp(&b.transform.translation.x));
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for instance in &scene.instances {
        indices.extend(scene.meshes[0].indices.iter().map(|index| index + vertices.len() as u32));
        vertices.extend(scene.meshes[0].vertices.iter().map(|&vertex| Vertex {
            position: instance.transform.transform_point3(vertex.position.into()).into(),
            ..vertex
        }));
    }
    // Behind the square, so that its indices and vertices do not start at 0.
    scene.meshes.push(Mesh::new(Topology::Triangles, vertices, indices));
    scene.instances = vec![scene::Instance { mesh: 1, ..square(0, [0.0; 3], 1.0) }];

    let [whole, parted] = [u32::MAX, 7].map(|part_triangles| {
        let mut rig = shadowed_field(256);
        rig.graph[rig.scene].part_triangles = part_triangles;
        rig.graph[rig.scene].load(&scene).unwrap();
        rig.graph[rig.view].camera = Camera::looking_at(Vec3::new(2.0, 0.0, 8.0), Vec3::X);
        let draws = rig.add(frameloom::Readback::new(rig.world.draws).every_frame());
        let picture = rig.render();
        let draws = rig.graph[draws].wait().unwrap().to_vec::<[u32; 5]>();
        // The buffer's tail is not written.
        let written = draws.iter().scan(0, |indices, draw| {
            (std::mem::replace(indices, *indices + draw[0]) < 151 * 6).then_some(draw[0] * draw[1] / 3)
        });
        (picture, written.sum::<u32>())
    });
    assert!(whole.0 == parted.0);
    assert!(whole.1 == 302 && (20..200).contains(&parted.1), "{} and {} triangles", whole.1, parted.1);
}

#[test]
fn the_order_of_casters_changes_no_pixel() {
    let mut scene = field();
    let plain = scene.materials[0].clone();
    scene.materials.push(Material { alpha: scene::AlphaMode::Mask(0.5), ..plain.clone() });
    scene.materials.extend((0..6).map(|index| Material { double_sided: index % 2 == 0, ..plain.clone() }));
    (0..150).for_each(|index| scene.instances[index].material = index % 8);
    let mut rig = Rig::new(&scene);
    rig.graph[rig.view].camera = walker(0);
    let shadows = rig.add(Shadows::new(rig.world).cascades(2, 256));
    rig.add_forward();
    let [sorted, unsorted] = [true, false].map(|sorts| {
        rig.graph[shadows].sorts_casters = sorts;
        rig.render()
    });
    assert!(sorted == unsorted && sorted.iter().filter(|pixel| pixel[3] == 1.0 && pixel[0] == 0.0).count() > 100);
}

#[test]
fn a_shifted_lens_shows_a_part_of_a_wider_picture_with_its_shadows() {
    let mut rig = shadowed_field(1024);
    let camera =
        |tangent: f32| Camera { projection: Projection::Perspective { fov_y: 2.0 * tangent.atan() }, ..walker(0) };
    let [width, height] = SIZE.map(|side| side as usize);
    (rig.graph[rig.view].camera, rig.graph[rig.view].lens_shift) = (camera(0.25), Vec2::new(1.0, 0.0));
    let shifted = rig.render();
    (rig.graph[rig.view].camera, rig.graph[rig.view].lens_shift) = (camera(0.75), Vec2::ZERO);
    rig.graph.set_render_scale(3.0);
    let wide = rig.render();
    // The left one of the middle three of its nine tiles.
    let tile = wide.chunks(3 * width).skip(height).take(height).flat_map(|row| &row[..width]);
    let differing = tile.zip(&shifted).filter(|(wide, shifted)| (wide[0] - shifted[0]).abs() > 0.2).count();
    let shadowed = shifted.iter().filter(|pixel| pixel[3] == 1.0 && pixel[0] == 0.0).count();
    assert!(shadowed > 100 && differing < shadowed / 10, "{differing} of {shadowed}");
}
