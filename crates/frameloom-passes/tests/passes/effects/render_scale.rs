use super::*;
use frameloom::wgpu;
use frameloom::{Pass, PassResult, Transfer};
use frameloom_passes::{AutoExposure, Bloom, DynamicResolution, GpuScene, Ssao, Taa, View, World};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

const SIZE: [u32; 2] = [48, 48];

/// Slanted stripes, six of the output's pixels apart, as a jittered camera sees them.
const STRIPES: &str = "
    @group(0) @binding(0) var<uniform> camera: Camera;
    @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
        return vec4f(vec3f(0.25 * step(0.5, fract(dot(uv - camera.jitter, vec2f(7.7, 2.3))))), 1.0);
    }";

struct Stripes {
    graph: Graph,
    world: World,
    color: TextureHandle,
    depth: TextureHandle,
    target: wgpu::Texture,
    gpu: Gpu,
}

impl Stripes {
    fn new() -> Self {
        let gpu = Gpu::new();
        let mut graph = Graph::new(&gpu.device, &gpu.queue, Rgba16Float);
        let world = GpuScene::new(&mut graph).world();
        let view = graph.add_pass(View::new(world, Camera::default()));
        graph[view].jitter = true;
        let color = graph.texture("color", Texture::new(Rgba16Float));
        let depth = graph.texture("depth", World::depth_texture());
        let shader = Shader::new("stripes", format!("{}{STRIPES}", frameloom_passes::CAMERA_WGSL));
        graph.add_pass(Pixel::new("stripes", shader).bind("camera", world.camera).to(color));
        graph.add_pass(Transfer::new("far").clear(depth));
        Self { graph, world, color, depth, target: gpu.target(Rgba16Float, SIZE), gpu }
    }

    /// Renders a frame at each scale, and gives the last one's mean difference from 64 samples an output pixel.
    fn error_after(&mut self, scales: impl IntoIterator<Item = f32>) -> f32 {
        for scale in scales {
            self.graph.set_render_scale(scale);
            self.graph.render(&(), &self.target).unwrap();
        }
        let sample = |pixel: u32, index: u32| {
            let [x, y] = [(pixel % 48, index % 8), (pixel / 48, index / 8)]
                .map(|(pixel, index)| (pixel as f32 + (index as f32 + 0.5) / 8.0) / 48.0);
            0.25 * f32::from((7.7 * x + 2.3 * y).fract() >= 0.5)
        };
        let error = |(pixel, got): (u32, [f32; 4])| {
            (got[0] - (0..64).map(|index| sample(pixel, index)).sum::<f32>() / 64.0).abs()
        };
        (0..).zip(self.gpu.read_pixels(&self.target)).map(error).sum::<f32>() / (48.0 * 48.0)
    }
}

fn restless(frames: u32) -> impl Iterator<Item = f32> {
    (0..frames).map(|frame| 0.5 + (hash(frame) >> 29) as f32 / 32.0)
}

#[test]
fn taa_upscales_with_the_detail_of_many_frames_at_a_fixed_or_a_restless_scale() {
    let mut rig = Stripes::new();
    rig.graph.add_pass(Blit::new(rig.color, rig.graph.output()));
    let taa = rig.graph.add_pass(Taa::for_view(rig.world, rig.color, rig.depth).to(rig.graph.output()));
    rig.graph.set_enabled(taa, false);
    let stretched = rig.error_after([0.5]);
    rig.graph.set_enabled(taa, true);
    let errors = [rig.error_after([0.5; 24]), rig.error_after(restless(24)), rig.error_after([2.0; 12])];
    assert!(errors.iter().all(|&error| error < 0.45 * stretched), "{errors:?} against {stretched}");
}

#[test]
fn taa_in_place_keeps_its_history_through_the_first_and_every_later_change_of_scale() {
    let mut rig = Rig::new([40, 40]);
    rig.graph.add_pass(Taa::new(rig.color, rig.depth, rig.camera));
    rig.show(rig.color);
    for (frame, scale) in (0..).zip([1.0; 12].into_iter().chain([0.95, 1.0, 0.8, 0.6, 1.0])) {
        rig.graph.set_render_scale(scale);
        rig.paint(|x, y| Vec3::splat(((x + y + frame) % 2) as f32));
        let picture = rig.render();
        if frame >= 11 {
            picture.assert_near(0.25, |_, _| Vec3::splat(0.38));
        }
    }
}

/// Declares whenever the pass that it wraps does.
struct Counter(Arc<AtomicU32>);

impl Pass for Counter {
    fn declare(&mut self, _: &mut frameloom::Declare<Self>) -> PassResult {
        self.0.fetch_add(1, Relaxed);
        Ok(())
    }
}

#[test]
fn no_effect_declares_again_as_the_scale_moves() {
    let mut rig = Stripes::new();
    let Stripes { graph, world, color, depth, .. } = &mut rig;
    let (ao, exposure) = (graph.texture("ao", Ssao::texture()), graph.texture("exposure", AutoExposure::texture()));
    let passes: [frameloom::PassId; 4] = [
        graph.add_pass(Ssao::new(*depth, ao, world.camera)).into(),
        graph.add_pass(Taa::new(*color, *depth, world.camera)).into(),
        graph.add_pass(AutoExposure::new(*color, exposure, world.camera)).into(),
        graph.add_pass(Bloom::new(*color)).into(),
    ];
    graph.add_pass(Blit::new(*color, graph.output()));
    let declarations = Arc::new(AtomicU32::new(0));
    passes.into_iter().for_each(|pass| _ = graph.wrap(pass, Counter(declarations.clone())));
    rig.error_after([0.9]);
    assert!(declarations.swap(0, Relaxed) >= 4);
    rig.error_after(restless(4).chain([1.0, 0.1, 1.5]));
    assert_eq!(declarations.load(Relaxed), 0);
}

/// Runs a controller on a pretended GPU whose times arrive four frames late. Gives each frame's scale and time.
fn steer(frames: u64, milliseconds: impl Fn(u64, f32) -> f32) -> Vec<(f32, f32)> {
    let (mut controller, mut seen) = (DynamicResolution::new(Duration::from_millis(10)), Vec::<(f32, f32)>::new());
    for frame in 0..frames {
        if let Some(timed) = frame.checked_sub(4) {
            controller.observe(timed, Duration::from_secs_f32(seen[timed as usize].1 / 1000.0));
        }
        let scale = controller.scale_for(frame);
        seen.push((scale, milliseconds(frame, scale) * (0.98 + 0.04 * noise(frame as u32, 0).x)));
    }
    seen
}

#[test]
fn the_controller_holds_the_target_through_a_change_of_load_and_then_rests() {
    for fixed in [0.0, 3.0, 5.0] {
        let load = |frame| if frame < 150 { 16.0 } else { 11.0 };
        let seen = steer(300, |frame, scale| fixed + load(frame) * scale * scale);
        for steady in [&seen[100..150], &seen[250..]] {
            assert!(
                steady.iter().all(|&(scale, time)| scale == steady[0].0 && (8.5..10.3).contains(&time)),
                "{steady:?}"
            );
        }
        assert!(seen[299].0 > seen[149].0);
    }
}

#[test]
fn the_controller_stays_in_its_range_and_ignores_a_single_slow_frame() {
    assert_eq!(steer(60, |_, _| 50.0)[59].0, 0.5);
    assert!(steer(60, |frame, _| if frame % 10 == 0 { 50.0 } else { 0.0 }).iter().all(|&(scale, _)| scale == 1.0));
}

#[test]
fn the_controller_lowers_a_graphs_scale_for_a_time_that_no_gpu_meets() {
    let gpu = Gpu::with(wgpu::Features::TIMESTAMP_QUERY, wgpu::Limits::default());
    let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba16Float);
    let shader = Shader::new("fill", "@fragment fn main() -> @location(0) vec4f { return vec4f(1.0); }");
    graph.add_pass(Pixel::new("fill", shader).to(graph.output()));
    let (mut controller, target) = (DynamicResolution::new(Duration::ZERO), gpu.target(Rgba16Float, [256, 256]));
    for _ in 0..8 {
        controller.update(&mut graph);
        graph.render(&(), &target).unwrap();
        gpu.wait();
    }
    assert_eq!(graph.render_size(), [128, 128]);
}

#[test]
fn the_controller_tries_ever_more_rarely_where_only_reuse_makes_frames_cheap() {
    let (last_scale, changed) = (std::cell::Cell::new(0.0), std::cell::Cell::new(0));
    let seen = steer(1500, |frame, scale| {
        if last_scale.replace(scale) != scale {
            changed.set(frame);
        }
        scale * scale * if frame < changed.get() + 10 { 20.0 } else { 4.0 }
    });
    let rises = seen.windows(2).filter(|pair| pair[1].0 > pair[0].0).count();
    assert!((1..=4).contains(&rises), "{rises}");
}
