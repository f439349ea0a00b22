use super::rig::{square, squares};
use frameloom::wgpu::TextureFormat::Rgba16Float;
use frameloom::{Graph, PassHandle, Texture, TextureHandle};
use frameloom_passes::glam::Vec3;
use frameloom_passes::scene::{AlphaMode, Emitter, Light, Material, Scene, Sun};
use frameloom_passes::*;
use frameloom_testing::Gpu;

/// Two far apart stages, each with a wall, a plate that shades it, a pane, a light and a fountain.
fn stages() -> Scene {
    let tinted = |color: [f32; 4], alpha| Material { base_color: color.into(), alpha, ..Material::default() };
    let mut scene = squares([
        tinted([1.0, 0.2, 0.2, 1.0], AlphaMode::Opaque),
        tinted([0.2, 1.0, 0.2, 1.0], AlphaMode::Opaque),
        tinted([0.2, 0.2, 1.0, 0.5], AlphaMode::Blend),
    ]);
    scene.sun = Sun { direction: Vec3::new(-0.5, -0.3, -0.8), color: Vec3::ONE };
    for (material, x) in [(0, 0.0), (1, 20.0)] {
        scene.instances.push(square(material, [x, 0.0, 0.0], 1.4));
        scene.instances.push(square(material, [x + 0.4, 0.3, 1.0], 0.3));
        scene.instances.push(square(2, [x, -0.5, 0.5], 0.4));
        scene.lights.push(Light::point(Vec3::new(x - 0.6, 0.5, 0.4), Vec3::ONE, 1.0));
        scene.emitters.push(Emitter { position: Vec3::new(x, -1.0, 1.5), rate: 4.0, ..Emitter::default() });
    }
    scene
}

/// Where each of two players looks from in a frame.
fn camera(player: usize, frame: usize) -> Camera {
    let stage = Vec3::X * 20.0 * player as f32;
    Camera::looking_at(stage + Vec3::new(frame as f32 * [0.05, -0.08][player], 0.0, 4.0), stage)
}

struct Studio {
    graph: Graph,
    world: World,
}

impl Studio {
    fn new(gpu: &Gpu) -> Self {
        let mut graph = Graph::new(&gpu.device, &gpu.queue, Rgba16Float);
        let mut scene = GpuScene::new(&mut graph);
        scene.load(&stages()).unwrap();
        let world = scene.world();
        graph.add_pass(scene);
        graph.set_texture(world.sky, Texture::new(Rgba16Float).size(32, 17).cached());
        graph.add_pass(SkyLut::new(world));
        Self { graph, world }
    }

    /// Every pass that depends on the view, with `particles` in their place.
    fn add_view(
        &mut self,
        world: World,
        hdr: TextureHandle,
        particles: impl FnOnce(&mut Graph, TextureHandle),
    ) -> PassHandle<View> {
        let graph = &mut self.graph;
        let gbuffer = GBufferTargets::size_of(graph, hdr);
        let (pyramid, ao) = (HiZ::pyramid(graph, gbuffer.depth), graph.texture("ao", Ssao::texture().size_of(hdr)));
        let view = graph.add_pass(View::new(world, Camera::default()));
        graph[view].jitter = true;
        graph.add_pass(FrustumCulling::new(world));
        graph.add_pass(PunctualLights::new(world));
        graph.add_pass(Shadows::new(world).cascades(2, 128));
        graph.add_pass(DepthPrepass::new(world, gbuffer.depth));
        graph.add_pass(HiZ::new(gbuffer.depth, pyramid));
        graph.add_pass(OcclusionCulling::new(world, pyramid));
        graph.add_pass(GBuffer::new(world, gbuffer));
        graph.add_pass(Ssao::new(gbuffer.depth, ao, world.camera));
        graph.add_pass(DeferredLighting::new(world, gbuffer, hdr).occlusion(ao));
        graph.add_pass(Sky::new(world, hdr, gbuffer.depth));
        graph.add_pass(Transparent::new(world, hdr, gbuffer.depth));
        particles(graph, gbuffer.depth);
        graph.add_pass(Taa::for_view(world, hdr, gbuffer.depth));
        view
    }

    fn count(&self, name: &str) -> usize {
        self.graph.report().unwrap().nodes.iter().filter(|node| node.name == name).count()
    }
}

#[test]
fn each_half_of_a_split_screen_is_what_its_view_shows_alone() {
    let gpu = Gpu::new();
    let mut split = Studio::new(&gpu);
    let views = [0, 1].map(|player| {
        let hdr = split.graph.texture("hdr", Texture::new(Rgba16Float).scale_xy(0.5, 1.0));
        let world = split.world.new_view(&mut split.graph, hdr);
        let view = split.add_view(world, hdr, |graph, depth| {
            if player == 0 {
                graph.add_pass(Particles::shared(world).with_emitters(stages().emitters));
            }
            graph.add_pass(ParticleView::new(world, hdr, depth));
        });
        split.graph.add_pass(Composite::new(hdr, split.graph.output(), [player as f32 / 2.0, 0.0, 0.5, 1.0]));
        view
    });
    let screen = gpu.target(Rgba16Float, [64, 32]);
    for frame in 0..3 {
        (0..2).for_each(|player| split.graph[views[player]].camera = camera(player, frame));
        split.graph.render(&(), &screen).unwrap();
        if frame == 0 {
            let counts = ["sky_lut", "particles.simulate", "shadow.0", "taa"].map(|name| split.count(name));
            assert_eq!(counts, [1, 1, 2, 2]);
        }
    }
    let screen = gpu.read_pixels(&screen);

    for player in 0..2 {
        let mut alone = Studio::new(&gpu);
        let (world, hdr) = (alone.world, alone.graph.texture("hdr", Texture::new(Rgba16Float)));
        let view = alone.add_view(world, hdr, |graph, depth| {
            graph.add_pass(Particles::new(hdr, depth, world.camera).with_emitters(stages().emitters));
        });
        alone.graph.add_pass(Blit::new(hdr, alone.graph.output()));
        let target = gpu.target(Rgba16Float, [32, 32]);
        for frame in 0..3 {
            alone.graph[view].camera = camera(player, frame);
            alone.graph.render(&(), &target).unwrap();
        }
        let half: Vec<_> = screen.chunks(32).skip(player).step_by(2).flatten().copied().collect();
        assert!(half[8 * 32 + 8][player] > 2.0 * half[8 * 32 + 8][1 - player], "{:?}", half[8 * 32 + 8]);
        for (got, wanted) in half.iter().flatten().zip(gpu.read_pixels(&target).iter().flatten()) {
            assert!((got - wanted).abs() <= 0.002 * wanted.max(1.0), "player {player}: {got} is not {wanted}");
        }
    }
}

#[test]
fn two_views_of_one_world_are_refused_unless_they_take_turns() {
    let gpu = Gpu::new();
    let Studio { mut graph, world } = Studio::new(&gpu);
    let [first, _] = [0, 1].map(|player| graph.add_pass(View::new(world, camera(player, 0))));
    let target = gpu.target(Rgba16Float, [4, 4]);
    let error = graph.render(&(), &target).unwrap_err().to_string();
    assert!(error.contains("world.new_view"), "{error}");
    graph.set_enabled(first, false);
    graph.render(&(), &target).unwrap();
    assert_eq!(graph.uniform_value(world.camera).unwrap().position, camera(1, 0).position);
}

#[test]
fn a_second_eye_shows_the_shadows_that_were_drawn_for_the_first() {
    let gpu = Gpu::new();
    let mut studio = Studio::new(&gpu);
    let Studio { graph, world: left } = &mut studio;
    let (color, depth) = (graph.output(), graph.texture("depth", World::depth_texture().output_size()));
    let right = left.new_view(graph, color).with_shadows_of(left);
    graph.add_pass(View::new(*left, camera(0, 0)));
    let shadows = graph.add_pass(Shadows::new(*left).cascades(2, 256));
    graph.add_pass(View::new(right, camera(0, 1)));
    graph.add_pass(FrustumCulling::new(right));
    graph.add_pass(ForwardOpaque::new(right, color, depth));
    let target = gpu.target(Rgba16Float, [32, 32]);
    let [unshadowed, shadowed] = [false, true].map(|enabled| {
        graph.set_enabled(shadows, enabled);
        graph.render(&(), &target).unwrap();
        gpu.read_pixels(&target)
    });
    let darker = shadowed.iter().zip(unshadowed).filter(|(shadowed, lit)| shadowed[0] < lit[0] - 0.1).count();
    assert!((15..60).contains(&darker), "{darker}");
    assert_eq!(studio.count("shadow.0"), 1);
}

#[test]
fn a_view_of_shared_particles_follows_them_as_they_come_and_go() {
    let gpu = Gpu::new();
    let Studio { mut graph, world } = Studio::new(&gpu);
    let (color, depth) = (graph.output(), graph.texture("depth", World::depth_texture().output_size()));
    graph.add_pass(View::new(world, camera(0, 0)));
    graph.add_pass(frameloom::Transfer::new("clear").clear(color).clear(depth));
    let particles = graph.add_pass(Particles::shared(world));
    graph.add_pass(ParticleView::new(world, color, depth));
    let target = gpu.target(Rgba16Float, [32, 32]);
    let shows_any = |graph: &mut Graph| {
        graph.render(&(), &target).unwrap();
        gpu.read_pixels(&target).iter().any(|pixel| pixel[3] > 0.0)
    };
    for rate in [0.0, 3.0, 40.0, 0.0, 5.0] {
        graph[particles].emitters = vec![Emitter { rate, ..Emitter::default() }];
        assert_eq!(shows_any(&mut graph), rate > 0.0);
    }
    graph.remove_pass(particles);
    assert!(!shows_any(&mut graph));
}

#[test]
fn the_example_shows_a_player_in_each_half_and_both_on_the_map() {
    let gpu = Gpu::new();
    let mut graph = Graph::new(&gpu.device, &gpu.queue, Rgba16Float);
    crate::split_screen::add_passes(&mut graph).unwrap();
    let target = gpu.target(Rgba16Float, [128, 64]);
    graph.render(&(), &target).unwrap();
    let picture = gpu.read_pixels(&target);
    for (x, y, channel) in [(32, 32, 0), (96, 32, 2), (58, 8, 0), (70, 8, 2)] {
        let pixel = picture[y * 128 + x];
        assert!(pixel[channel] > 3.0 * pixel[2 - channel], "{pixel:?} at {x}, {y}");
    }
    let mut frames = 1;
    while graph.would_change(&(), &target).unwrap() && frames < 40 {
        graph.render(&(), &target).unwrap();
        frames += 1;
    }
    assert!((16..24).contains(&frames), "it settles in {frames} frames");
}
