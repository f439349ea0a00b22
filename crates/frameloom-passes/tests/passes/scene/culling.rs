use super::rig::{Rig, SIZE, square, squares, unlit};
use frameloom::wgpu;
use frameloom::wgpu::BufferUsages;
use frameloom::{Texture, Transfer};
use frameloom_passes::glam::{Affine3A, Vec3};
use frameloom_passes::scene::Scene;
use frameloom_passes::*;

/// Gives a function for how many instances the last frame's draws had. Add it after the culling.
fn count_instances(rig: &mut Rig, batches: u64) -> impl Fn(&Rig) -> u32 + use<> {
    let usage = BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
    let descriptor = wgpu::BufferDescriptor { label: None, size: batches * 20, usage, mapped_at_creation: false };
    let buffer = rig.gpu.device.create_buffer(&descriptor);
    let copy = rig.graph.import_buffer("counts", &buffer);
    rig.add(Transfer::new("count").copy(rig.world.draws, copy));
    move |rig| rig.gpu.read_buffer::<[u32; 5]>(&buffer).iter().map(|draw| draw[1]).sum()
}

/// A tilted wall, and a crowd of small squares behind it, beside it and behind the camera.
fn crowd(count: usize) -> Scene {
    let mut scene = squares([unlit([1.0, 0.0, 0.0, 1.0]), unlit([0.0, 1.0, 0.0, 1.0])]);
    let scattered = |index: usize| {
        let place = (Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * index as f32).fract();
        square(1, (place * Vec3::new(8.0, 6.0, 12.0) - Vec3::new(4.0, 3.0, 6.0)).into(), 0.06)
    };
    scene.instances = (0..count).map(scattered).collect();
    scene.instances.push(scene::Instance { transform: Affine3A::from_rotation_y(0.3), ..square(0, [0.0; 3], 1.0) });
    scene
}

#[test]
fn frustum_culling_keeps_what_a_cpu_test_of_the_corners_keeps() {
    let scene = crowd(5000);
    let mut rig = Rig::new(&scene);
    let count = count_instances(&mut rig, 3);
    rig.add_forward();
    rig.render();

    let view_projection = rig.camera().view_projection;
    let reaching_in = |growth: f32| {
        let is_in = |instance: &&scene::Instance| {
            let place = |corner| view_projection * instance.transform.transform_point3(corner * growth).extend(1.0);
            let planes = scene.meshes[0]
                .bounds
                .corners()
                .map(place)
                .map(|c| [c.w + c.x, c.w - c.x, c.w + c.y, c.w - c.y, c.z, c.w - c.z]);
            (0..6).all(|plane| planes.iter().any(|distances| distances[plane] >= 0.0))
        };
        scene.instances.iter().filter(is_in).count() as u32
    };
    let allowed = reaching_in(1.0)..=reaching_in(1.01);
    assert!(allowed.contains(&count(&rig)) && *allowed.end() < 3000, "{} is not in {allowed:?}", count(&rig));
}

#[test]
fn every_pyramid_texel_is_the_farthest_of_the_pixels_under_it() {
    let mut scene = crowd(300);
    scene.instances.push(scene::Instance {
        transform: Affine3A::from_scale(Vec3::splat(20.0))
            * Affine3A::from_rotation_x(-0.4)
            * Affine3A::from_rotation_y(0.3),
        ..square(0, [0.0; 3], 1.0)
    });
    let mut rig = Rig::new(&scene);
    let depth = rig.targets.depth;
    let pyramid = HiZ::pyramid(&mut rig.graph, depth);
    rig.keep(depth, World::depth_texture());
    rig.keep(pyramid, Texture::new(wgpu::TextureFormat::R32Float).scale(0.5).mips(6));
    rig.add_forward();
    rig.add(HiZ::new(depth, pyramid));
    rig.render();

    for level in 0..6 {
        let [width, height] = SIZE.map(|side| (side as usize >> (level + 1)).max(1));
        let mut wanted = vec![1.0_f32; width * height];
        for (index, pixel) in rig.read(depth, 0, 0).iter().enumerate() {
            let [x, y] = [index % SIZE[0] as usize, index / SIZE[0] as usize].map(|at| at >> (level + 1));
            let texel = &mut wanted[y.min(height - 1) * width + x.min(width - 1)];
            *texel = texel.min(pixel[0]);
        }
        let got: Vec<_> = rig.read(pyramid, level, 0).iter().map(|texel| texel[0]).collect();
        assert!(got == wanted && !wanted.contains(&0.0), "level {level}");
    }
}

#[test]
fn occlusion_culling_draws_less_and_changes_no_pixel_however_the_camera_jumps() {
    let mut rig = Rig::new(&crowd(1000));
    let (world, depth) = (rig.world, rig.targets.depth);
    let pyramid = HiZ::pyramid(&mut rig.graph, depth);
    rig.add(DepthPrepass::new(world, depth));
    rig.add(HiZ::new(depth, pyramid));
    let occlusion = rig.add(OcclusionCulling::new(world, pyramid));
    let count = count_instances(&mut rig, 2);
    rig.add_deferred();

    for eye in [[0.0, 0.0, 4.0], [2.0, 1.0, 2.5], [-1.5, 0.0, 2.0], [0.0, 0.0, 0.5]] {
        rig.graph[rig.view].camera = Camera::looking_at(eye.into(), Vec3::ZERO);
        let [culled, reference] = [true, false].map(|enabled| {
            rig.graph.set_enabled(occlusion, enabled);
            (rig.render(), count(&rig))
        });
        assert!(culled.0 == reference.0, "from {eye:?}");
        assert!(culled.1 + 20 < reference.1, "from {eye:?}: {} against {}", culled.1, reference.1);
    }
}
