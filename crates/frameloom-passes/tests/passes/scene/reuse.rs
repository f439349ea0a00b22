//! Which nodes of a whole frame run under each kind of motion, always beside a graph that reuses nothing.

use super::cascades::{field, walker};
use super::rig::square;
use frameloom::wgpu;
use frameloom::wgpu::TextureFormat::{Rgba8UnormSrgb, Rgba16Float};
use frameloom::{Graph, Optimization, Optimizations, Texture, TextureHandle};
use frameloom_passes::glam::Vec3;
use frameloom_passes::scene::{AlphaMode, Emitter, Image, Light, Material, TextureSlot};
use frameloom_passes::*;
use frameloom_testing::Gpu;
use std::collections::BTreeMap;

const SIZE: [u32; 2] = [48, 32];

fn lamp(frame: u32) -> Light {
    Light::point(Vec3::new((frame as f32 * 0.3).sin(), 0.0, 0.6), Vec3::splat(2.0), 4.0)
}

fn add_frame(graph: &mut Graph, output: TextureHandle, has_taa: bool) {
    let mut model = field();
    model.images = vec![Image { size: [2, 2], pixels: [[90; 4], [255; 4], [255; 4], [90; 4]].concat() }];
    model.materials[0].base_color_texture = Some(TextureSlot::new(0));
    let alphas = [AlphaMode::Mask(0.5), AlphaMode::Blend];
    model.materials.extend(alphas.map(|alpha| Material { alpha, ..model.materials[0].clone() }));
    model.instances.extend([square(1, [-0.7, 0.0, 0.5], 0.5), square(2, [0.7, 0.0, 0.5], 0.5)]);
    model.lights = vec![lamp(0)];
    let mut scene = GpuScene::new(graph);
    scene.anisotropy = 1;
    scene.load(&model).unwrap();
    let (world, gbuffer) = (scene.world(), GBufferTargets::new(graph));
    graph.set_texture(world.sky, Texture::new(Rgba16Float).size(32, 17).cached());
    let (depth, hdr) = (gbuffer.depth, graph.texture("hdr", Texture::new(Rgba16Float)));
    let (pyramid, ao) = (HiZ::pyramid(graph, depth), graph.texture("ao", Ssao::texture()));
    let exposure = graph.texture("exposure", AutoExposure::texture());
    // Shadow maps are large beside this picture, and the rest leaves little room for what is kept.
    graph.settings_mut().reuse_budget = Some(1 << 22);

    graph.add_pass(scene);
    let view = graph.add_pass(View::new(world, walker(0)));
    graph[view].jitter = has_taa;
    graph.add_pass(SkyLut::new(world));
    graph.add_pass(FrustumCulling::new(world));
    graph.add_pass(PunctualLights::new(world));
    graph.add_pass(Shadows::new(world).cascades(4, 128));
    graph.add_pass(DepthPrepass::new(world, depth));
    graph.add_pass(HiZ::new(depth, pyramid));
    graph.add_pass(OcclusionCulling::new(world, pyramid));
    graph.add_pass(GBuffer::new(world, gbuffer));
    graph.add_pass(Ssao::new(depth, ao, world.camera));
    graph.add_pass(DeferredLighting::new(world, gbuffer, hdr).occlusion(ao));
    graph.add_pass(Sky::new(world, hdr, depth));
    graph.add_pass(Transparent::new(world, hdr, depth));
    graph.add_pass(Particles::new(hdr, depth, world.camera));
    if has_taa {
        graph.add_pass(Taa::for_view(world, hdr, depth));
    }
    let meter = graph.add_pass(AutoExposure::new(hdr, exposure, world.camera));
    graph[meter].adaptation_time = 0.1;
    graph.add_pass(Bloom::new(hdr));
    graph.add_pass(ToneMap::new(hdr).auto_exposure(exposure));
    graph.add_pass(Grade::new(hdr));
    graph.add_pass(Blit::new(hdr, output));
}

/// How often each node ran.
#[derive(Debug)]
struct Runs(BTreeMap<String, u32>);

impl Runs {
    fn of(&self, name: &str) -> u32 {
        self.0.get(name).copied().unwrap_or(0)
    }

    fn any_of(&self, beginnings: &[&str]) -> bool {
        self.0.keys().any(|name| beginnings.iter().any(|beginning| name.starts_with(beginning)))
    }
}

struct Twins {
    /// With reuse, and without.
    graphs: [Graph; 2],
    targets: [wgpu::Texture; 2],
    frame: u32,
    gpu: Gpu,
}

impl Twins {
    fn new(has_taa: bool) -> Self {
        let gpu = Gpu::new();
        let graphs = [Optimizations::ALL, Optimizations::ALL.without(Optimization::Reuse)].map(|optimizations| {
            let mut graph = Graph::new(&gpu.device, &gpu.queue, Rgba8UnormSrgb);
            graph.set_optimizations(optimizations);
            let output = graph.output();
            add_frame(&mut graph, output, has_taa);
            graph
        });
        Self { graphs, targets: [0; 2].map(|_| gpu.target(Rgba8UnormSrgb, SIZE)), frame: 0, gpu }
    }

    /// Renders both after `change` in each frame, and compares their pictures.
    fn run(&mut self, frames: u32, change: impl Fn(&mut Graph, u32)) -> Runs {
        let mut runs = BTreeMap::new();
        for _ in 0..frames {
            for (graph, target) in self.graphs.iter_mut().zip(&self.targets) {
                change(graph, self.frame);
                graph.render(&(), target).unwrap();
            }
            let [reused, redone] = self.targets.each_ref().map(|target| self.gpu.read_texture(target, 0, 0));
            // A kept result splits a fused shader, which may round the other way.
            let worst = reused.iter().zip(redone).map(|(reused, redone)| reused.abs_diff(redone)).max();
            assert!(worst <= Some(1), "frame {} differs by {worst:?}", self.frame);
            for node in self.graphs[0].report().unwrap().nodes.into_iter().filter(|node| node.step.is_some()) {
                *runs.entry(node.name).or_default() += 1;
            }
            self.frame += 1;
        }
        Runs(runs)
    }

    /// Renders until no frame would change anything, and says how many that took.
    fn settle(&mut self) -> u32 {
        let start = self.frame;
        loop {
            let [reused, redone] = [0, 1].map(|twin| self.graphs[twin].would_change(&(), &self.targets[twin]).unwrap());
            assert!(reused == redone && self.frame < start + 80, "frame {}: {reused} and {redone}", self.frame);
            if !reused {
                return self.frame - start;
            }
            self.run(1, |_, _| {});
        }
    }

    fn picture(&self) -> Vec<u8> {
        self.gpu.read_texture(&self.targets[0], 0, 0)
    }
}

fn pass<P: frameloom::Pass>(graph: &mut Graph) -> &mut P {
    graph.find_pass_mut().unwrap()
}

/// All that comes before the tone map.
const SCENE: [&str; 12] = [
    "sky",
    "cull",
    "lights",
    "shadow",
    "prepass",
    "hiz",
    "gbuffer",
    "ssao",
    "lighting",
    "transparent",
    "taa",
    "exposure",
];

#[test]
fn a_still_scene_settles_and_then_a_grade_runs_nothing_before_the_tone_map() {
    let mut twins = Twins::new(true);
    twins.graphs.iter_mut().for_each(|graph| pass::<AutoExposure>(graph).adaptation_time = 0.6);
    let frames = twins.settle();
    assert!((36..40).contains(&frames), "{frames}");
    let settled = twins.picture();
    // Setting what is already there is no change.
    let restate = |graph: &mut Graph, frame| {
        (pass::<View>(graph).camera, pass::<View>(graph).time_step) = (walker(0), 0.01 * (frame % 3) as f32);
        let scene = pass::<GpuScene>(graph);
        scene.set_lights(&[lamp(0)]);
        scene.set_instance(3, scene.instances()[3]).unwrap();
    };
    twins.run(25, restate);
    let runs = twins.run(3, restate);
    assert!(!runs.any_of(&SCENE) && !runs.any_of(&["bloom.down", "bloom.up"]), "{runs:?}");
    assert!(twins.picture().iter().zip(&settled).all(|(now, then)| now.abs_diff(*then) <= 1));

    let runs = twins.run(20, |graph, frame| pass::<Grade>(graph).saturation = frame as f32 / 50.0);
    assert!(runs.of("grade") == 20 && !runs.any_of(&SCENE), "{runs:?}");
}

#[test]
fn a_moving_light_leaves_shadows_alone_and_without_jitter_all_the_geometry() {
    for has_taa in [false, true] {
        let mut twins = Twins::new(has_taa);
        let circle = |graph: &mut Graph, frame| pass::<GpuScene>(graph).set_lights(&[lamp(frame)]);
        twins.run(25, circle);
        let runs = twins.run(10, circle);
        assert!(runs.of("lighting") == 10 && !runs.any_of(&["shadow", "sky_lut"]), "{runs:?}");
        // While the picture changes, jitter must go on, or its edges would turn jagged.
        assert_eq!(runs.any_of(&["cull", "prepass", "hiz", "gbuffer", "ssao"]), has_taa, "{runs:?}");
    }
}

#[test]
fn a_walk_redraws_each_cascade_now_and_then_and_a_moving_sun_all_of_them_always() {
    let mut twins = Twins::new(true);
    let walk = |graph: &mut Graph, frame| pass::<View>(graph).camera = walker(frame);
    twins.run(40, walk);
    let runs = twins.run(60, walk);
    let cascades = [0, 1, 2, 3].map(|layer| runs.of(&format!("shadow.{layer}")));
    assert!(runs.of("gbuffer") == 60 && !runs.any_of(&["sky_lut"]), "{runs:?}");
    assert!(cascades[0] > 0 && cascades.iter().sum::<u32>() <= 20, "{cascades:?}");

    let runs = twins.run(6, |graph, frame| {
        walk(graph, frame);
        pass::<GpuScene>(graph).sun.direction.x += 0.01;
    });
    assert_eq!(["sky_lut", "shadow.0", "shadow.3", "shadow.3.cull"].map(|name| runs.of(name)), [6; 4]);
}

#[test]
fn any_change_wakes_a_settled_frame_at_once_and_it_settles_on_the_new_picture() {
    let changes: [fn(&mut Graph); 8] = [
        |graph| pass::<View>(graph).camera = walker(30),
        |graph| pass::<GpuScene>(graph).set_lights(&[lamp(4)]),
        |graph| pass::<GpuScene>(graph).set_instance(151, square(1, [0.0, 1.0, 0.7], 0.8)).unwrap(),
        |graph| pass::<SkyLut>(graph).weather.brightness = 3.0,
        |graph| graph.set_enabled(graph.find_handle::<Shadows>().unwrap(), false),
        |graph| pass::<AutoExposure>(graph).key = 0.1,
        |graph| graph.set_render_scale(0.75),
        |graph| {
            pass::<View>(graph).time_step = 0.0;
            pass::<AutoExposure>(graph).adaptation_time = 0.0;
            pass::<Particles>(graph).emitters = vec![Emitter { size: [0.3; 2], rate: 5.0, ..Emitter::default() }];
        },
    ];
    let mut twins = Twins::new(true);
    twins.settle();
    for (index, change) in changes.into_iter().enumerate() {
        let before = twins.picture();
        twins.run(1, |graph, _| change(graph));
        assert!(twins.picture() != before, "change {index} shows late");
        assert!(twins.settle() > 16, "change {index}");
    }

    let mut fresh = Twins::new(true);
    fresh.run(1, |graph, _| changes.iter().for_each(|change| change(graph)));
    fresh.settle();
    let error: u32 = twins.picture().iter().zip(fresh.picture()).map(|(a, b)| u32::from(a.abs_diff(b))).sum();
    assert!(error < 2 * SIZE[0] * SIZE[1] * 3, "{error} in all");
}

#[test]
fn another_blend_wakes_a_settled_taa() {
    let mut twins = Twins::new(true);
    twins.settle();
    twins.run(1, |graph, _| pass::<Taa>(graph).blend = 0.05);
    assert!(twins.settle() > 16);
}

#[test]
fn a_view_that_only_every_other_frame_shows_is_what_it_would_be_alone() {
    let gpu = Gpu::new();
    let [target, other] = [0; 2].map(|_| gpu.target(Rgba8UnormSrgb, SIZE));
    let [alone, in_turns] = [false, true].map(|takes_turns| {
        let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba8UnormSrgb);
        let (main, second) = (graph.output(), graph.add_output("second", Rgba8UnormSrgb));
        add_frame(&mut graph, main, true);
        graph.add_pass(frameloom::Transfer::new("second").clear(second));
        pass::<View>(&mut graph).jitter = false;
        for frame in 0..6 {
            pass::<View>(&mut graph).camera = walker(4 * frame);
            graph.render(&(), &target).unwrap();
            if takes_turns {
                pass::<View>(&mut graph).camera = walker(4 * frame + 2);
                graph.render_to(&(), &mut [(second, (&other).into())]).unwrap();
            }
        }
        let picture = gpu.read_texture(&target, 0, 0);

        // Every other point of the jitter pattern would leave half of each pixel out.
        pass::<View>(&mut graph).jitter = true;
        let camera = pass::<GpuScene>(&mut graph).world().camera;
        let sides = [0; 3].map(|_| {
            graph.render(&(), &target).unwrap();
            let is_left = graph.uniform_value(camera).unwrap().jitter.x < 0.0;
            if takes_turns {
                graph.render_to(&(), &mut [(second, (&other).into())]).unwrap();
            }
            is_left
        });
        assert!(sides[0] != sides[1] && sides[1] != sides[2], "{sides:?}");
        picture
    });
    let differing = alone.iter().zip(in_turns).filter(|(alone, in_turns)| alone.abs_diff(*in_turns) > 2).count();
    assert!(differing < alone.len() / 100, "{differing}");
}
