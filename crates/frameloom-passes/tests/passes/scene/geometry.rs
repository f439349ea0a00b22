use super::rig::{Rig, assert_close, square, squares, unlit};
use frameloom::Texture;
use frameloom::wgpu;
use frameloom::wgpu::TextureFormat;
use frameloom_passes::glam::{Affine2, Affine3A, Vec2, Vec3, Vec4};
use frameloom_passes::scene::{AlphaMode, Image, Instance, Material, Scene, TextureSlot, Topology};
use frameloom_passes::*;

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];

fn transformed(material: usize, transform: Affine3A) -> Instance {
    Instance { transform, ..square(material, [0.0; 3], 1.0) }
}

#[test]
fn the_prepass_writes_the_projected_depth_and_leaves_masked_holes() {
    let base_color_texture = Some(TextureSlot::new(0));
    let mut scene = squares([Material { alpha: AlphaMode::Mask(0.5), base_color_texture, ..Material::default() }]);
    scene.images = vec![Image { size: [2, 1], pixels: vec![9, 9, 9, 0, 9, 9, 9, 255] }];
    scene.instances = vec![square(0, [0.0; 3], 1.0)];
    let mut rig = Rig::new(&scene);
    rig.keep(rig.targets.depth, World::depth_texture());
    rig.add(DepthPrepass::new(rig.world, rig.targets.depth));
    rig.add_deferred();
    rig.render();
    let (depth, wanted) =
        (rig.read(rig.targets.depth, 0, 0), rig.camera().view_projection.project_point3(Vec3::ZERO).z);
    assert!((depth[rig.pixel([0.5, 0.0, 0.0])][0] - wanted).abs() < 1e-6);
    assert_eq!([-0.5, 1.5].map(|x| depth[rig.pixel([x, 0.0, 0.0])][0]), [0.0; 2]);
}

#[test]
fn back_faces_show_only_when_double_sided_and_mirroring_keeps_the_front() {
    let mut scene = squares([Material::default(), Material { double_sided: true, ..Material::default() }]);
    scene.sun.color = Vec3::ONE;
    let placed = |x: f32, scale: [f32; 3]| Affine3A::from_translation(Vec3::X * x) * Affine3A::from_scale(scale.into());
    let (mirrored, turned) = ([-0.4, 0.4, 0.4], [-0.4, 0.4, -0.4]);
    scene.instances = vec![
        transformed(0, placed(-1.0, mirrored)),
        transformed(0, placed(0.0, turned)),
        transformed(1, placed(1.0, turned)),
    ];
    let mut rig = Rig::new(&scene);
    rig.add_deferred();
    let picture = rig.render();
    assert_eq!([-1.0, 0.0, 1.0].map(|x| picture[rig.pixel([x, 0.0, 0.0])][0] > 0.25), [true, false, true]);
}

/// The G-buffer's normal in the middle of the picture.
fn middle_normal(scene: &Scene) -> [f32; 4] {
    let mut rig = Rig::new(scene);
    rig.keep(rig.targets.normal, Texture::new(TextureFormat::Rgb10a2Unorm));
    rig.add_deferred();
    rig.render();
    rig.read(rig.targets.normal, 0, 0)[rig.pixel([0.0; 3])].map(|stored| stored * 2.0 - 1.0)
}

#[test]
fn normals_stay_square_to_a_stretched_surface() {
    let mut scene = squares([Material::default()]);
    let transform = Affine3A::from_scale(Vec3::new(3.0, 1.0, 1.0)) * Affine3A::from_rotation_y(0.9);
    scene.instances = vec![transformed(0, transform)];
    assert_close(middle_normal(&scene), transform.matrix3.x_axis.cross(transform.matrix3.y_axis).normalize(), 0.004);
}

#[test]
fn normal_maps_lean_the_same_way_with_supplied_and_derived_tangents() {
    let mut scene = squares([Material { normal_texture: Some(TextureSlot::new(0)), ..Material::default() }]);
    scene.images = vec![Image { size: [1, 1], pixels: vec![189, 173, 230, 255] }];
    let leaning = (Vec3::new(189.0, 173.0, 230.0) / 127.5 - 1.0).normalize();
    for tangent in [[0.0; 4], [1.0, 0.0, 0.0, 1.0]] {
        scene.meshes[0].vertices.iter_mut().for_each(|vertex| vertex.tangent = tangent);
        for scale in [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)] {
            scene.instances = vec![transformed(0, Affine3A::from_scale(scale))];
            assert_close(middle_normal(&scene), leaning * scale, 0.004);
        }
    }
}

#[test]
fn a_fine_pattern_fades_to_its_mean_in_linear_light_and_bright_emission_survives_the_gbuffer() {
    let checks = TextureSlot { transform: Affine2::from_scale(Vec2::splat(333.0)), ..TextureSlot::new(0) };
    let glowing = Material { emissive: Vec3::new(40.0, 10.0, 0.0), ..Material::default() };
    let mut scene = squares([Material { base_color_texture: Some(checks), ..unlit([1.0; 4]) }, glowing]);
    scene.images = vec![Image { size: [2, 2], pixels: [[0; 4], [255; 4], [255; 4], [0; 4]].concat() }];
    scene.instances = vec![square(0, [-1.0, 0.0, 0.0], 0.9), square(1, [1.0, 0.0, 0.0], 0.9)];
    let mut rig = Rig::new(&scene);
    rig.add_deferred();
    let picture = rig.render();
    assert_close(picture[rig.pixel([-1.0, 0.0, 0.0])], [0.5; 3], 0.015);
    assert_close(picture[rig.pixel([1.0, 0.0, 0.0])], [40.0, 10.0, 0.0], 0.25);
}

#[test]
fn points_and_lines_without_normals_are_drawn_unlit() {
    for (topology, indices, lit_pixels) in
        [(Topology::Points, vec![0, 1, 2], 3..=3), (Topology::Lines, vec![0, 1], 29..=32)]
    {
        let mut scene = squares([Material::default()]);
        scene.meshes[0].vertices.iter_mut().for_each(|vertex| vertex.normal = [0.0; 3]);
        (scene.meshes[0].topology, scene.meshes[0].indices) = (topology, indices);
        scene.instances = vec![square(0, [0.0; 3], 1.0)];
        let mut rig = Rig::new(&scene);
        rig.add(Shadows::new(rig.world).cascades(1, 16));
        rig.add(DepthPrepass::new(rig.world, rig.targets.depth));
        rig.add_deferred();
        let count = rig.render().iter().filter(|pixel| pixel[0] == 1.0).count();
        assert!(lit_pixels.contains(&count), "{topology:?}: {count}");
    }
}

#[test]
fn transparent_instances_blend_from_far_to_near_and_hide_behind_opaque_ones() {
    let glass = |color: [f32; 4]| Material { alpha: AlphaMode::Blend, ..unlit(Vec4::from(color).with_w(0.5).into()) };
    let mut scene = squares([glass(RED), glass(GREEN), unlit([0.0, 0.0, 1.0, 1.0])]);
    let at = |material, z| square(material, [0.0, 0.0, z], 1.0);
    scene.instances = vec![at(0, 1.0), at(1, 0.5), at(2, 0.0), at(1, -0.5)];
    let mut rig = Rig::new(&scene);
    rig.add_forward();
    rig.add(Transparent::new(rig.world, rig.color, rig.targets.depth));
    assert_close(rig.render()[rig.pixel([0.0; 3])], [0.5, 0.25, 0.25], 0.002);
    rig.graph[rig.scene].set_instance(1, at(1, 1.5)).unwrap();
    assert_close(rig.render()[rig.pixel([0.0; 3])], [0.25, 0.5, 0.25], 0.002);
}

#[test]
fn instances_can_be_added_moved_and_removed_between_frames() {
    let mut rig = Rig::new(&squares([unlit(RED), Material { double_sided: true, ..unlit(GREEN) }]));
    rig.add_deferred();
    let middle = |rig: &mut Rig| rig.render()[rig.pixel([0.0; 3])];
    assert_close(middle(&mut rig), [0.0; 3], 0.0);
    for step in 0..100 {
        rig.graph[rig.scene].add_instance(square(0, [0.0, 0.0, -0.1 * step as f32], 1.0)).unwrap();
    }
    assert_eq!(middle(&mut rig), RED);
    let green = rig.graph[rig.scene].add_instance(square(1, [9.0, 0.0, 1.0], 1.0)).unwrap();
    assert_eq!(middle(&mut rig), RED);
    rig.graph[rig.scene].set_instance(green, square(1, [0.0, 0.0, 1.0], 1.0)).unwrap();
    assert_eq!(middle(&mut rig), GREEN);
    rig.graph[rig.scene].swap_remove_instance(green).unwrap();
    assert_eq!(middle(&mut rig), RED);
}

#[test]
fn a_broken_scene_is_refused_by_name_and_the_old_one_stays() {
    let mut sound = squares([Material { emissive_texture: Some(TextureSlot::new(0)), ..unlit(RED) }]);
    sound.images = vec![Image { size: [1, 1], pixels: vec![0; 4] }];
    sound.instances = vec![square(0, [0.0; 3], 1.0)];
    let mut rig = Rig::new(&sound);
    rig.add_forward();
    let mut assert_refused = |cause: &str, mistake: fn(&mut Scene)| {
        let mut scene = sound.clone();
        mistake(&mut scene);
        let error = rig.graph[rig.scene].load(&scene).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(rig.render()[rig.pixel([0.0; 3])], RED);
    };
    assert_refused("material 3 is not in the scene", |scene| scene.instances[0].material = 3);
    assert_refused("mesh 0 has an index past", |scene| scene.meshes[0].indices[0] = 4);
    assert_refused("image 0 is not in the scene", |scene| scene.images.clear());
    assert_refused("must be 4 for each pixel", |scene| scene.images[0].size = [2, 2]);
    assert_refused("from 1 to 8192", |scene| scene.images[0].size = [9000, 1]);
}

#[test]
fn a_jittered_view_keeps_the_mips_of_the_full_size_at_a_lower_render_scale() {
    // Checks of about a pixel at the full size.
    let nearest = wgpu::FilterMode::Nearest;
    let sampler = scene::Sampler { magnify: nearest, minify: nearest, ..Default::default() };
    let checks = TextureSlot { sampler, transform: Affine2::from_scale(Vec2::splat(14.0)), ..TextureSlot::new(0) };
    let mut scene = squares([Material { base_color_texture: Some(checks), ..unlit([1.0; 4]) }]);
    scene.images = vec![Image { size: [2, 2], pixels: [[0; 4], [255; 4], [255; 4], [0; 4]].concat() }];
    scene.instances = vec![square(0, [0.0; 3], 1.0)];
    let mut rig = Rig::new(&scene);
    rig.add_deferred();
    rig.graph.set_render_scale(0.5);
    let [plain, jittered] = [false, true].map(|jitter| {
        rig.graph[rig.view].jitter = jitter;
        rig.render().iter().map(|pixel| pixel[0]).fold(0.0, f32::max)
    });
    assert!(plain < 0.65 && jittered > 0.8, "{plain} and {jittered}");
}
