//! CPU time of thousands of objects, each with a transform and a colour of its own that change in every frame.

use std::sync::Arc;

use anyhow::Result;
use frameloom::{Draw, Graph, Pipeline, Shader};
use wgpu::{BufferUsages, ShaderStages};

use super::{Bench, Row, Target};
use crate::{
    by_hand,
    gpu::{self, Executor},
    snapshot,
    timing::{self, Contender, Field},
};

const WGSL: &str = include_str!("objects.wgsl");
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const SIZE: [u32; 2] = [128, 128];
const RIVALS: [&str; 2] = ["wgpu with dynamic offsets", "wgpu with immediates"];

/// The columns of a transform, and a colour.
type Object = [[f32; 4]; 5];
const BYTES: usize = size_of::<Object>();

/// Two states of the scene, which take turns, so that no contender is timed while it animates.
struct Scene([Vec<Object>; 2]);

impl Scene {
    fn new(objects: u32) -> Arc<Self> {
        // Each object covers one pixel.
        let object = |index: u32, blue| {
            let [x, y] = [index % 128, index / 128].map(|pixel| pixel as f32 / 64.0);
            let side = 1.5 / 64.0;
            let color = [x / 2.0, y / 2.0, blue, 1.0];
            [[side, 0.0, 0.0, 0.0], [0.0, side, 0.0, 0.0], [0.0; 4], [x - 1.0, y - 1.0, 0.0, 1.0], color]
        };
        Arc::new(Self([0.0, 1.0].map(|blue| (0..objects).map(|index| object(index, blue)).collect())))
    }

    fn objects(&self, frame: u32) -> &[Object] {
        &self.0[frame as usize % 2]
    }
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (device, objects) = (&bench.device, bench.count(10_000, 200) as u32);
    let scene = Scene::new(objects);
    let mut field: Field = vec![(RIVALS[0], with_offsets(device, scene.clone()))];
    if device.features().contains(wgpu::Features::IMMEDIATES) {
        field.push((RIVALS[1], with_immediates(device, scene.clone())));
    }
    for &executor in &bench.executors {
        field.push((executor.contender(), described(device, scene.clone(), executor)?));
    }
    let (standings, case) = (bench.cpu(&mut field)?, format!("{objects} objects with their own data, CPU"));
    let target = |executor| if executor == Executor::Vulkan { Target::Better(4.0) } else { Target::AtMost(1.1) };
    bench.executors.iter().map(|&ours| standings.row(&case, ours.contender(), &RIVALS, target(ours))).collect()
}

fn pipeline(device: &wgpu::Device, wgsl: &str, layout: &wgpu::PipelineLayoutDescriptor) -> wgpu::RenderPipeline {
    let (module, layout) = (by_hand::module(device, wgsl), device.create_pipeline_layout(layout));
    let targets = [Some(FORMAT.into())];
    let descriptor = by_hand::render_descriptor(&module, &targets);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor { layout: Some(&layout), ..descriptor })
}

fn hand_written(
    device: &wgpu::Device,
    pipeline: wgpu::RenderPipeline,
    mut draw: impl FnMut(&wgpu::Queue, &mut wgpu::RenderPass, u32) + 'static,
) -> Box<dyn Contender> {
    let output = by_hand::view(device, FORMAT, SIZE);
    let (own_device, queue) = (device.clone(), frameloom_testing::queue_of(device));
    timing::contender(device, [snapshot::Object::Texture(output.texture().clone())], move |number, clock| {
        let mut encoder = own_device.create_command_encoder(&Default::default());
        let mut pass = by_hand::begin(&mut encoder, &output, by_hand::CLEAR);
        pass.set_pipeline(&pipeline);
        draw(&queue, &mut pass, number);
        drop(pass);
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    })
}

fn with_offsets(device: &wgpu::Device, scene: Arc<Scene>) -> Box<dyn Contender> {
    let size = wgpu::BufferSize::new(BYTES as u64);
    let ty = wgpu::BufferBindingType::Uniform;
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: true, min_binding_size: size };
    let entries =
        &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: ShaderStages::VERTEX_FRAGMENT, ty, count: None }];
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let stride = BYTES.next_multiple_of(device.limits().min_uniform_buffer_offset_alignment as usize);
    let mut packed = vec![0; scene.objects(0).len() * stride];
    let buffer = gpu::buffer(device, packed.len() as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
    let binding = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &buffer, offset: 0, size });
    let group = by_hand::bind_group(device, &layout, [binding]);
    let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
    hand_written(device, pipeline(device, WGSL, &layout), move |queue, pass, number| {
        for (offset, object) in (0..).step_by(stride).zip(scene.objects(number)) {
            packed[offset..][..BYTES].copy_from_slice(bytemuck::bytes_of(object));
            pass.set_bind_group(0, &group, &[offset as u32]);
            pass.draw(0..3, 0..1);
        }
        queue.write_buffer(&buffer, 0, &packed);
    })
}

fn with_immediates(device: &wgpu::Device, scene: Arc<Scene>) -> Box<dyn Contender> {
    let wgsl = WGSL.replace("@group(0) @binding(0) var<uniform>", "var<immediate>");
    let layout = wgpu::PipelineLayoutDescriptor { immediate_size: BYTES as u32, ..Default::default() };
    hand_written(device, pipeline(device, &wgsl, &layout), move |_, pass, number| {
        for object in scene.objects(number) {
            pass.set_immediates(0, bytemuck::bytes_of(object));
            pass.draw(0..3, 0..1);
        }
    })
}

struct Objects;

impl frameloom::FrameData for Objects {
    type Data<'a> = &'a [Object];
}

fn described(device: &wgpu::Device, scene: Arc<Scene>, executor: Executor) -> Result<Box<dyn Contender>> {
    let mut graph: Graph<Objects> = executor.graph(device, FORMAT)?;
    let node = Draw::new("objects").pipeline(Pipeline::new(Shader::new("objects", WGSL))).per_draw("object");
    graph.add_draw(node.color(graph.output().clear()), |recorder, frame| {
        for object in *frame.data {
            recorder.set("object", *object);
            recorder.draw(0..3, 0..1);
        }
        Ok(())
    });
    let output = device.create_texture(&gpu::flat(FORMAT, SIZE));
    Ok(timing::contender(device, [snapshot::Object::Texture(output.clone())], move |number, clock| {
        timing::render(&mut graph, &scene.objects(number), &output, clock)
    }))
}
