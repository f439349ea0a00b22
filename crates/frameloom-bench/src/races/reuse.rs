//! What `reuse` gains in an image editor, and what it costs where everything changes.

use std::sync::Arc;

use anyhow::Result;
use frameloom::{Graph, Optimization, Optimizations, Pixel, Shader, Texture};

use super::{Bench, Row, Target, shape::Shape};
use crate::{
    by_hand::{self, Parameters},
    frames::{Setup, Stage},
    gpu::{self, Executor},
    random::Dice,
    snapshot::Object,
    timing::{self, Contender, Field, Sample},
    workload::BY_HAND,
};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
const ON: &str = "reuse on";
const OFF: &str = "reuse off";

/// How many frames the slider has moved before it is timed.
const SETTLING: u32 = 40;

/// The filter before the first, which stands for the photograph.
const PHOTO: &str = "
    @group(0) @binding(0) var<uniform> params: vec4u;
    @fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
        return vec4f((vec4u(position.xyxy) * vec4u(1, 3, 5, 7) + params) % 256u) / 256.0;
    }";

/// It reads five pixels, so that it cannot fuse, and keeps to multiples of 1/256, so that results can be compared.
const FILTER: &str = "
    @group(0) @binding(0) var<uniform> params: vec4u;
    @group(0) @binding(1) var source: texture_2d<f32>;
    fn at(pixel: vec2i) -> vec4f {
        return textureLoad(source, clamp(pixel, vec2i(0), vec2i(textureDimensions(source)) - 1), 0);
    }
    @fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
        let p = vec2i(position.xy);
        let around = at(p + vec2i(1, 0)) + at(p - vec2i(1, 0)) + at(p + vec2i(0, 1)) + at(p - vec2i(0, 1));
        return fract(at(p).gbra * 3.0 + around + vec4f(params) / 256.0);
    }";

fn params(filter: usize, slider: u32) -> [u32; 4] {
    [slider % 256, filter as u32, 2, 3]
}

/// A slider is dragged on one of 30 filters. By hand, only that filter and those after it run.
pub(super) fn editor(bench: &Bench) -> Result<Vec<Row>> {
    let (filters, mut dice, mut rows) = (bench.count(30, 4), Dice::new(bench.seed), Vec::new());
    for _ in 0..bench.or_quick(3, 1) {
        let slider = 1 + dice.below(filters);
        let mut field: Field = vec![(BY_HAND, hand_written(bench, filters, slider))];
        for &executor in &bench.executors {
            field.push((executor.contender(), described(bench, filters, slider, executor)?));
        }
        for (_, contender) in &mut field {
            (0..SETTLING).try_for_each(|number| contender.frame(number + 1, None))?;
        }
        let Some(standings) = bench.gpu(&mut field)? else { return Ok(rows) };
        let case = &format!("a slider on filter {slider} of {filters}, GPU");
        for executor in &bench.executors {
            rows.push(standings.row(case, executor.contender(), &[BY_HAND], Target::AtMost(1.1))?);
        }
    }
    Ok(rows)
}

fn hand_written(bench: &Bench, filters: usize, slider: usize) -> Box<dyn Contender> {
    let device = &bench.device;
    let mut parameters = Parameters::new(device, filters + 1);
    let [photo, filter] =
        [PHOTO, FILTER].map(|wgsl| by_hand::render_pipeline(device, &[wgsl, by_hand::FULLSCREEN].concat(), FORMAT));
    let [even, odd, kept] = [(); 3].map(|()| by_hand::view(device, FORMAT, bench.size()));
    let target = |step: usize| if step + 1 == slider { &kept } else { [&even, &odd][step % 2] };
    let step = |step: usize| {
        let (pipeline, source) = step.checked_sub(1).map_or((&photo, None), |before| (&filter, Some(target(before))));
        let resources = [parameters.binding(step)].into_iter().chain(source.map(wgpu::BindingResource::TextureView));
        (
            target(step).clone(),
            pipeline.clone(),
            by_hand::bind_group(device, &pipeline.get_bind_group_layout(0), resources),
        )
    };
    let (steps, mut first): (Vec<_>, _) = ((0..=filters).map(step).collect(), 0);
    let (own_device, queue) = (device.clone(), frameloom_testing::queue_of(device));
    timing::contender(device, [Object::Texture(target(filters).texture().clone())], move |number, clock| {
        parameters.upload(&queue, |filter| params(filter, if filter == slider { number } else { 0 }));
        let mut encoder = own_device.create_command_encoder(&Default::default());
        let stale = &steps[std::mem::replace(&mut first, slider)..];
        stale.iter().for_each(|(target, pipeline, group)| by_hand::effect(&mut encoder, target, pipeline, group));
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    })
}

fn described(bench: &Bench, filters: usize, slider: usize, executor: Executor) -> Result<Box<dyn Contender>> {
    let mut graph: Graph = executor.graph(&bench.device, FORMAT)?;
    let (picture, shader) = (graph.texture("picture", Texture::new(FORMAT)), Shader::new("filter", FILTER));
    let photo = Pixel::new("photo", Shader::new("photo", PHOTO)).uniform("params", params(0, 0));
    let mut passes = vec![graph.add_pass(photo.to(picture))];
    for filter in 1..=filters {
        let node = Pixel::new(&format!("filter{filter}"), shader.clone()).uniform("params", params(filter, 0));
        let to = if filter == filters { graph.output() } else { picture };
        passes.push(graph.add_pass(node.bind("source", picture).to(to)));
    }
    let output = bench.device.create_texture(&gpu::flat(FORMAT, bench.size()));
    Ok(timing::contender(&bench.device, [Object::Texture(output.clone())], move |number, clock| {
        graph[passes[slider]].set("params", params(slider, number));
        timing::render(&mut graph, &(), &output, clock)
    }))
}

/// Frames in which every parameter changes, with `reuse` on and off.
pub(super) fn cost(bench: &Bench) -> Result<Vec<Row>> {
    let passes = bench.count(256, 4);
    let chain = (format!("a chain of {passes}"), Arc::new(Shape::Chain.frame(passes, 0)?));
    let files = bench.files.iter().map(|file| (file.clone(), [Bench::CPU_SIZE, bench.file_size()]));
    let mut rows = Vec::new();
    for ((name, spec), [cpu_size, size]) in files.chain([(chain, [[64, 64]; 2])]) {
        for &executor in &bench.executors {
            let both = |size| -> Result<(Field, Vec<Sample>)> {
                let (mut field, mut bytes) = (Field::new(), Vec::new());
                let off = Optimizations::ALL.without(Optimization::Reuse);
                for (contender, optimizations) in [(ON, Optimizations::ALL), (OFF, off)] {
                    let mut stage =
                        Stage::new(&bench.device, &spec, Setup { optimizations, ..Setup::on(executor) }, size)?;
                    (0..bench.or_quick(10, 1)).try_for_each(|number| stage.frame(1000 + number, None))?;
                    bytes.push(Sample::exact(contender, stage.graph.allocated_bytes() as f64 / 1e6));
                    field.push((contender, Box::new(stage)));
                }
                Ok((field, bytes))
            };
            let case = |what| format!("{name} on {}, {what}", executor.contender());
            rows.push(bench.cpu(&mut both(cpu_size)?.0)?.row(&case("CPU"), ON, &[OFF], Target::AtMost(1.05))?);
            let (mut field, bytes) = both(size)?;
            if let Some(gpu) = bench.gpu(&mut field)? {
                // The commands should be the same, so the 1% is for the clock's noise.
                rows.push(gpu.row(&case("GPU"), ON, &[OFF], Target::AtMost(1.01))?);
            }
            let memory = Row::new(&case("memory"), bytes[0].clone(), Target::AtMost(1.0));
            rows.push(memory.against(bytes[1].clone()).counted_in("MB"));
        }
    }
    Ok(rows)
}
