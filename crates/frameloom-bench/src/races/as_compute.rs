//! GPU time of full-screen effects as `Pixel` nodes, against the same WGSL wrapped in a dispatch by hand.

use anyhow::{Context, Result, ensure};
use frameloom::{Graph, Pixel, Sampler, Shader};
use wgpu::BindingResource;

use super::{Bench, Row, Target};
use crate::{
    by_hand::{self, Parameters},
    gpu::{self, Executor},
    snapshot::{Object, Snapshot},
    timing::{self, Contender, Field},
};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const DISPATCH: &str = "wgpu-dispatch";

/// The ready pass's own shader.
const FXAA: &str = concat!(
    include_str!("../../../frameloom-passes/shaders/post/color.wgsl"),
    include_str!("../../../frameloom-passes/shaders/post/fxaa.wgsl")
);

const BLUR: &str = "
    @group(0) @binding(0) var<uniform> settings: vec2f;
    @group(0) @binding(1) var color: texture_2d<f32>;
    @group(0) @binding(2) var bilinear: sampler;
    @fragment
    fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
        var sum = vec4f(0.0);
        for (var tap = -4; tap <= 4; tap++) {
            let at = position.xy + vec2f(f32(tap) * (1.0 + settings.y), 0.0);
            sum += textureSampleLevel(color, bilinear, at / vec2f(textureDimensions(color)), 0.0) * f32(5 - abs(tap));
        }
        return sum / 25.0;
    }";

fn settings(number: u32) -> [f32; 2] {
    [0.125, 0.5 + (number % 16) as f32 / 64.0]
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (name, wgsl) in [("FXAA", FXAA), ("a blur of nine taps", BLUR)] {
        agree(bench, wgsl).context(name)?;
        let (size @ [width, height], mut field) = (bench.size(), Field::new());
        let source = picture(&bench.device, size);
        field.push((DISPATCH, hand_written(&bench.device, wgsl, &source, false)?));
        for &executor in &bench.executors {
            for (contender, prefer_compute) in names(executor).into_iter().zip([true, false]) {
                field.push((contender, described(&bench.device, wgsl, &source, executor, prefer_compute, false)?));
            }
        }
        let Some(standings) = bench.gpu(&mut field)? else { return Ok(rows) };
        let case = &format!("{name} at {width}x{height}, GPU");
        for [with, without] in bench.executors.iter().map(|&executor| names(executor)) {
            rows.push(standings.row(case, with, &[DISPATCH], Target::AtMost(1.2))?);
            rows.push(standings.row(case, without, &[DISPATCH], Target::None)?);
        }
    }
    Ok(rows)
}

/// With `compute`, and without.
fn names(executor: Executor) -> [&'static str; 2] {
    [executor.contender_with_compute(), executor.contender()]
}

/// Real shaders round as they like, so a race cannot compare their bits. This compares small pictures within 2 of 255.
fn agree(bench: &Bench, wgsl: &str) -> Result<()> {
    let (device, source) = (&bench.device, &picture(&bench.device, [64, 36]));
    let shoot = |mut contender: Box<dyn Contender>| contender.frame(0, None).and_then(|()| contender.result());
    let bytes = |snapshot: Snapshot| snapshot.parts().flat_map(|(_, bytes)| bytes).copied().collect::<Vec<_>>();
    let expected = bytes(shoot(hand_written(device, wgsl, source, true)?)?);
    for &executor in &bench.executors {
        let ours = bytes(shoot(described(device, wgsl, source, executor, true, true)?)?);
        let far = ours.iter().zip(&expected).filter(|(a, b)| a.abs_diff(**b) > 2).count();
        ensure!(far == 0, "{far} bytes differ between {} and {DISPATCH}", executor.contender());
    }
    Ok(())
}

/// Slanted stripes, which have as many edges as a busy scene.
fn picture(device: &wgpu::Device, size: [u32; 2]) -> wgpu::TextureView {
    let wgsl = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(vec3f(0.1, 0.2, 0.3) + 0.6 * step(0.5, fract((at.x + 0.3 * at.y) / 40.0)), 1.0);
    }";
    let (view, mut encoder) = (by_hand::view(device, FORMAT, size), device.create_command_encoder(&Default::default()));
    let mut pass = by_hand::begin(&mut encoder, &view, by_hand::CLEAR);
    pass.set_pipeline(&by_hand::render_pipeline(device, &[wgsl, by_hand::FULLSCREEN].concat(), FORMAT));
    pass.draw(0..3, 0..1);
    drop(pass);
    frameloom_testing::queue_of(device).submit([encoder.finish()]);
    view
}

fn storable(device: &wgpu::Device, like: &wgpu::TextureView) -> wgpu::Texture {
    let flat = gpu::flat(FORMAT, [like.texture().width(), like.texture().height()]);
    device.create_texture(&wgpu::TextureDescriptor { usage: flat.usage | wgpu::TextureUsages::STORAGE_BINDING, ..flat })
}

/// With `shows`, its picture is its result.
fn hand_written(
    device: &wgpu::Device,
    wgsl: &str,
    source: &wgpu::TextureView,
    shows: bool,
) -> Result<Box<dyn Contender>> {
    let signature = "fn main(@builtin(position) position: vec4f) -> @location(0) vec4f";
    ensure!(wgsl.contains(signature), "the shader has no `{signature}`");
    let wgsl = wgsl.replace("@fragment", "").replace(signature, "fn shade(position: vec4f) -> vec4f")
        + "@group(0) @binding(3) var result: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            if all(id.xy < textureDimensions(result)) {
                textureStore(result, id.xy, shade(vec4f(vec2f(id.xy) + 0.5, 0.0, 1.0)));
            }
        }";
    let (pipeline, output) =
        (by_hand::compute_pipeline(device, &by_hand::module(device, &wgsl)), storable(device, source));
    let (mut parameters, linear) = (Parameters::new(device, 1), wgpu::FilterMode::Linear);
    let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: linear,
        min_filter: linear,
        ..Default::default()
    });
    let view = output.create_view(&Default::default());
    let [source, view] = [source, &view].map(BindingResource::TextureView);
    let resources = [parameters.binding(0), source, BindingResource::Sampler(&sampler), view];
    let group = by_hand::bind_group(device, &pipeline.get_bind_group_layout(0), resources);
    let (own_device, queue, size) = (device.clone(), frameloom_testing::queue_of(device), output.size());
    Ok(timing::contender(device, shows.then_some(Object::Texture(output)), move |number, clock| {
        let [threshold, softness] = settings(number).map(f32::to_bits);
        parameters.upload(&queue, |_| [threshold, softness, 0, 0]);
        let mut encoder = own_device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(size.width.div_ceil(8), size.height.div_ceil(8), 1);
        drop(pass);
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    }))
}

fn described(
    device: &wgpu::Device,
    wgsl: &str,
    source: &wgpu::TextureView,
    executor: Executor,
    prefer_compute: bool,
    shows: bool,
) -> Result<Box<dyn Contender>> {
    let (mut graph, output): (Graph, _) = (executor.graph(device, FORMAT)?, storable(device, source));
    graph.settings_mut().prefer_compute = prefer_compute;
    let node = Pixel::new("effect", Shader::new("effect", wgsl.to_owned())).uniform("settings", settings(0));
    let pass = graph.add_pass(node.bind("color", source).bind("bilinear", Sampler::LINEAR).to(graph.output()));
    Ok(timing::contender(device, shows.then(|| Object::Texture(output.clone())), move |number, clock| {
        graph[pass].set("settings", settings(number));
        timing::render(&mut graph, &(), &output, clock)
    }))
}
