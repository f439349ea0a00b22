//! GPU time of a chain of same-pixel effects: fused by the graph, unfused by hand, and fused by hand.

use std::ops::Range;

use anyhow::Result;
use frameloom::{Graph, Pixel, Shader, Texture};

use super::{Bench, Row, Target};
use crate::{
    by_hand::{self, Parameters},
    gpu::{self, Executor},
    snapshot::Object,
    timing::{self, Contender, Field},
    workload::PASS_EACH,
};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
const ONE_SHADER: &str = "wgpu-one-shader";

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (device, mut rows) = (&bench.device, Vec::new());
    for &size @ [width, height] in bench.or_quick(&[[1920, 1080], [3840, 2160]][..], &[[64, 36]]) {
        let source = by_hand::patterned(device, FORMAT, size, 0);
        for &effects in bench.or_quick(&[2, 6, 12][..], &[3]) {
            let mut field: Field = vec![
                (PASS_EACH, hand_written(device, &source, (0..effects).map(|effect| effect..effect + 1).collect())),
                (ONE_SHADER, hand_written(device, &source, std::iter::once(0..effects).collect())),
            ];
            for &executor in &bench.executors {
                field.push((executor.contender(), described(device, &source, effects, executor)?));
            }
            let Some(standings) = bench.gpu(&mut field)? else { return Ok(rows) };
            let case = &format!("{effects} effects at {width}x{height}, GPU");
            let unfused = if (effects, height) == (6, 1080) { Target::Better(4.0) } else { Target::None };
            for executor in &bench.executors {
                rows.push(standings.row(case, executor.contender(), &[PASS_EACH], unfused)?);
                rows.push(standings.row(case, executor.contender(), &[ONE_SHADER], Target::AtMost(1.1))?);
            }
        }
    }
    Ok(rows)
}

/// Some effects as one shader, rounding to half floats between them. Each keeps to multiples of 1/256, which no
/// driver's rounding changes, so that results can be compared.
fn shader(effects: Range<u32>) -> String {
    let effect = |effect| format!("c = fract(c.gbra * 3.0 + (vec4f(params) + {effect}.0) / 256.0);");
    let rounding = "c = clamp(c, vec4f(-65504.0), vec4f(65504.0));
        c = vec4f(unpack2x16float(pack2x16float(c.xy)), unpack2x16float(pack2x16float(c.zw)));";
    format!(
        "@group(0) @binding(0) var<uniform> params: vec4u;
        @group(0) @binding(1) var source: texture_2d<f32>;
        @fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {{
            var c = textureLoad(source, vec2i(position.xy), 0);
            {}
            return c;
        }}",
        effects.map(effect).collect::<Vec<_>>().join(rounding)
    )
}

fn params(number: u32) -> [u32; 4] {
    [number % 256, 1, 2, 3]
}

fn size(view: &wgpu::TextureView) -> [u32; 2] {
    [view.texture().width(), view.texture().height()]
}

/// A pass for each range of effects.
fn hand_written(device: &wgpu::Device, source: &wgpu::TextureView, passes: Vec<Range<u32>>) -> Box<dyn Contender> {
    let (mut parameters, mut source) = (Parameters::new(device, 1), source);
    let targets = [(); 2].map(|()| by_hand::view(device, FORMAT, size(source)));
    let mut steps = Vec::new();
    for (effects, target) in passes.into_iter().zip(targets.iter().cycle()) {
        let pipeline = by_hand::render_pipeline(device, &(shader(effects) + by_hand::FULLSCREEN), FORMAT);
        let resources = [parameters.binding(0), wgpu::BindingResource::TextureView(source)];
        steps.push((
            by_hand::bind_group(device, &pipeline.get_bind_group_layout(0), resources),
            pipeline,
            target.clone(),
        ));
        source = target;
    }
    let (own_device, queue) = (device.clone(), frameloom_testing::queue_of(device));
    timing::contender(device, [Object::Texture(source.texture().clone())], move |number, clock| {
        parameters.upload(&queue, |_| params(number));
        let mut encoder = own_device.create_command_encoder(&Default::default());
        steps.iter().for_each(|(group, pipeline, target)| by_hand::effect(&mut encoder, target, pipeline, group));
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    })
}

fn described(
    device: &wgpu::Device,
    source: &wgpu::TextureView,
    effects: u32,
    executor: Executor,
) -> Result<Box<dyn Contender>> {
    let mut graph: Graph = executor.graph(device, FORMAT)?;
    let (uniform, color) = (graph.uniform("params", params(0)), graph.texture("color", Texture::new(FORMAT)));
    let first = graph.import_texture("source", source.texture());
    for effect in 0..effects {
        let (from, to) =
            (if effect == 0 { first } else { color }, if effect + 1 < effects { color } else { graph.output() });
        let node = Pixel::new(&format!("effect{effect}"), Shader::new("effect", shader(effect..effect + 1)));
        graph.add_pass(node.bind("params", uniform).bind("source", from).to(to));
    }
    let output = device.create_texture(&gpu::flat(FORMAT, size(source)));
    Ok(timing::contender(device, [Object::Texture(output.clone())], move |number, clock| {
        graph.set(uniform, params(number));
        timing::render(&mut graph, &(), &output, clock)
    }))
}
