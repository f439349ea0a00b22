//! CPU time of a frame that culls on the GPU and draws from thousands of textures, which stay or are replaced.

use std::rc::Rc;

use anyhow::Result;
use frameloom::{BindingArray, Buffer, Dispatch, Draw, Graph, Pipeline, Shader};
use wgpu::{BufferUsages, Features};

use super::{Bench, Row, Target};
use crate::{
    by_hand::{self, Parameters},
    gpu::{self, Executor},
    snapshot::Object,
    timing::{self, Contender, Field},
    workload::BY_HAND,
};

const WGSL: &str = include_str!("bindless.wgsl");
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const SIZE: [u32; 2] = [64, 64];
const NEEDS: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    .union(Features::MULTI_DRAW_INDIRECT_COUNT);

struct Scene {
    textures: Vec<wgpu::TextureView>,
    /// What replaces them, one in each frame. A race has fewer frames than this, so each is new to a contender.
    spares: Vec<wgpu::TextureView>,
}

impl Scene {
    fn objects(&self) -> u32 {
        self.textures.len() as u32
    }

    fn replacement(&self, frame: u32) -> Option<(u32, &wgpu::TextureView)> {
        Some((frame * 37 % self.objects(), self.spares.get(frame as usize)?))
    }
}

/// No rows on a device without binding arrays or count buffers.
pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (device, objects) = (&bench.device, bench.count(4096, 64).next_multiple_of(64) as u32);
    if !device.features().contains(NEEDS) || device.limits().max_binding_array_elements_per_shader_stage < objects {
        return Ok(Vec::new());
    }
    let texture = |seed| by_hand::patterned(device, FORMAT, [4, 4], seed);
    let textures: Vec<_> = (0..objects).map(texture).collect();
    let spares = (objects..).take(4 * bench.effort.rounds as usize + 1).map(texture).collect();
    let cases = [
        ("", Vec::new(), [Target::AtMost(1.1), Target::Better(4.0)]),
        (", one replaced in each frame", spares, [Target::AtMost(1.0); 2]),
    ];
    let mut rows = Vec::new();
    for (change, spares, [on_wgpu, on_vulkan]) in cases {
        let scene = Rc::new(Scene { textures: textures.clone(), spares });
        for (promise, is_static) in [(" as `static_entries`", true), ("", false)] {
            let mut field: Field = vec![(BY_HAND, hand_written(device, scene.clone()))];
            for &executor in &bench.executors {
                field.push((executor.contender(), described(device, scene.clone(), executor, is_static)?));
            }
            let standings = bench.cpu(&mut field)?;
            let case = format!("a bindless frame of {objects} textures{promise}{change}, CPU");
            for &ours in &bench.executors {
                let target = if ours == Executor::Vulkan { on_vulkan } else { on_wgpu };
                rows.push(standings.row(&case, ours.contender(), &[BY_HAND], target)?);
            }
        }
    }
    Ok(rows)
}

fn hand_written(device: &wgpu::Device, scene: Rc<Scene>) -> Box<dyn Contender> {
    let (output, mut parameters) = (by_hand::view(device, FORMAT, SIZE), Parameters::new(device, 1));
    let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_DST;
    let [draws, count] = [16 * u64::from(scene.objects()), 4].map(|size| gpu::buffer(device, size, usage));
    let module = by_hand::module(device, WGSL);
    let cull = by_hand::compute_pipeline(device, &module);
    let buffers = [parameters.binding(0), draws.as_entire_binding(), count.as_entire_binding()];
    let buffers = by_hand::bind_group(device, &cull.get_bind_group_layout(0), buffers);

    let (sample_type, view_dimension) = Default::default();
    let entries = &[wgpu::BindGroupLayoutEntry {
        binding: 3,
        visibility: wgpu::ShaderStages::FRAGMENT,
        ty: wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false },
        count: std::num::NonZero::new(scene.objects()),
    }];
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let groups = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        layout: Some(&device.create_pipeline_layout(&groups)),
        ..by_hand::render_descriptor(&module, &[Some(FORMAT.into())])
    });
    let bind = move |device: &wgpu::Device, views: &[wgpu::TextureView]| {
        let views: Vec<_> = views.iter().collect();
        let entries = &[wgpu::BindGroupEntry { binding: 3, resource: wgpu::BindingResource::TextureViewArray(&views) }];
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries })
    };
    let (mut views, mut textures) = (scene.textures.clone(), bind(device, &scene.textures));

    let (own_device, queue) = (device.clone(), frameloom_testing::queue_of(device));
    timing::contender(device, [Object::Texture(output.texture().clone())], move |number, clock| {
        if let Some((index, view)) = scene.replacement(number) {
            views[index as usize] = view.clone();
            textures = bind(&own_device, &views);
        }
        parameters.upload(&queue, |_| [number; 4]);
        let mut encoder = own_device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&count, 0, None);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&cull);
        pass.set_bind_group(0, &buffers, &[]);
        pass.dispatch_workgroups(scene.objects() / 64, 1, 1);
        drop(pass);
        let mut pass = by_hand::begin(&mut encoder, &output, by_hand::CLEAR);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &textures, &[]);
        pass.multi_draw_indirect_count(&draws, 0, &count, 0, scene.objects());
        drop(pass);
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    })
}

fn described(
    device: &wgpu::Device,
    scene: Rc<Scene>,
    executor: Executor,
    is_static: bool,
) -> Result<Box<dyn Contender>> {
    let objects = scene.objects();
    let textures = BindingArray::new("textures", objects);
    let textures = if is_static { textures.static_entries() } else { textures };
    (0..).zip(&scene.textures).try_for_each(|(index, view)| textures.set(index, view))?;

    let mut graph: Graph = executor.graph(device, FORMAT)?;
    let params = graph.uniform("params", [0u32; 4]);
    let draws = graph.buffer("draws", Buffer::of::<[u32; 4]>(objects as usize));
    let count = graph.buffer("count", Buffer::of::<u32>(1));
    let shader = Shader::new("bindless", WGSL);
    let cull = Dispatch::new("cull", shader.clone()).threads(objects, 1, 1).bind("params", params);
    graph.add_pass(cull.bind("draws", draws.overwrite()).bind("count", count.clear()));
    let node = Draw::new("scene").pipeline(Pipeline::new(shader)).bind("textures", &textures);
    graph.add_draw(node.color(graph.output().clear()).indirect(draws).indirect_count(count), move |recorder, _| {
        recorder.draw_indirect_count(draws, 0, count, 0, objects);
        Ok(())
    });

    let output = device.create_texture(&gpu::flat(FORMAT, SIZE));
    Ok(timing::contender(device, [Object::Texture(output.clone())], move |number, clock| {
        if let Some((index, view)) = scene.replacement(number) {
            textures.set(index, view)?;
        }
        graph.set(params, [number; 4]);
        timing::render(&mut graph, &(), &output, clock)
    }))
}
