//! CPU time of thousands of draws that cycle through materials: in one pass, and in eight passes on eight threads.

use std::sync::Arc;

use anyhow::Result;
use frameloom::{Draw, Graph, Material, Pipeline, Raw, Shader};
use wgpu::BindingResource::TextureView;

use super::{Bench, Row, Target};
use crate::{
    by_hand::{self, Parameters},
    gpu::{self, Executor},
    snapshot::Object,
    timing::{self, Contender, Field},
    workload::BY_HAND,
};

const WGSL: &str = include_str!("materials.wgsl");
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const SIZE: [u32; 2] = [128, 128];

struct Scene {
    textures: Vec<[wgpu::TextureView; 3]>,
    pipeline: wgpu::RenderPipeline,
    materials: Vec<wgpu::BindGroup>,
    draws: u32,
}

impl Scene {
    fn new(device: &wgpu::Device, draws: u32) -> Arc<Self> {
        let three =
            |material: u32| [0, 1, 2].map(|slot| by_hand::patterned(device, FORMAT, [4, 4], material * 3 + slot));
        let (textures, pipeline): (Vec<_>, _) =
            ((0..100).map(three).collect(), by_hand::render_pipeline(device, WGSL, FORMAT));
        let layout = pipeline.get_bind_group_layout(1);
        let group = |views: &[_; 3]| by_hand::bind_group(device, &layout, views.iter().map(TextureView));
        Arc::new(Self { materials: textures.iter().map(group).collect(), textures, pipeline, draws })
    }

    fn draw(&self, pass: &mut wgpu::RenderPass, params: &wgpu::BindGroup) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, params, &[]);
        for (draw, material) in (0..self.draws).zip(self.materials.iter().cycle()) {
            pass.set_bind_group(1, material, &[]);
            pass.draw(0..3, draw..draw + 1);
        }
    }
}

pub(super) fn cycle(bench: &Bench) -> Result<Vec<Row>> {
    let scene = Scene::new(&bench.device, bench.count(10_000, 200) as u32);
    let mut field: Field = vec![(BY_HAND, hand_written(&bench.device, scene.clone()))];
    for &executor in &bench.executors {
        field.push((executor.contender(), described(&bench.device, &scene, executor)?));
    }
    let (standings, case) = (bench.cpu(&mut field)?, format!("{} draws over 100 materials, CPU", scene.draws));
    let target = |executor| if executor == Executor::Vulkan { Target::Better(3.0) } else { Target::None };
    bench.executors.iter().map(|&ours| standings.row(&case, ours.contender(), &[BY_HAND], target(ours))).collect()
}

pub(super) fn threads(bench: &Bench) -> Result<Vec<Row>> {
    let scene = Scene::new(&bench.device, bench.count(5_000, 100) as u32);
    let [one, eight] = ["1 thread", "8 threads"];
    let mut field: Field = vec![(one, raw(&bench.device, &scene, 1)?), (eight, raw(&bench.device, &scene, 8)?)];
    let case = format!("8 raw passes of {} draws, CPU", scene.draws);
    Ok(vec![bench.cpu(&mut field)?.row(&case, eight, &[one], Target::Better(3.0))?])
}

fn hand_written(device: &wgpu::Device, scene: Arc<Scene>) -> Box<dyn Contender> {
    let (output, mut parameters) = (by_hand::view(device, FORMAT, SIZE), Parameters::new(device, 1));
    let params = by_hand::bind_group(device, &scene.pipeline.get_bind_group_layout(0), [parameters.binding(0)]);
    let (own_device, queue) = (device.clone(), frameloom_testing::queue_of(device));
    timing::contender(device, [Object::Texture(output.texture().clone())], move |number, clock| {
        parameters.upload(&queue, |_| [number; 4]);
        let mut encoder = own_device.create_command_encoder(&Default::default());
        scene.draw(&mut by_hand::begin(&mut encoder, &output, by_hand::CLEAR), &params);
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    })
}

fn described(device: &wgpu::Device, scene: &Scene, executor: Executor) -> Result<Box<dyn Contender>> {
    let material = |[albedo, normal, roughness]: &[wgpu::TextureView; 3]| {
        Material::new("material").bind("albedo", albedo).bind("normal", normal).bind("roughness", roughness)
    };
    let (materials, draws): (Arc<[_]>, _) = (scene.textures.iter().map(material).collect(), scene.draws);
    let mut graph: Graph = executor.graph(device, FORMAT)?;
    let params = graph.uniform("params", [0u32; 4]);
    let pipeline = Pipeline::new(Shader::new("materials", WGSL)).material(1);
    let node = Draw::new("scene").pipeline(pipeline).bind("params", params).color(graph.output().clear());
    graph.add_fn("scene", move |d| {
        let materials = materials.clone();
        d.draw(node.clone(), move |_, recorder, _| {
            for (draw, material) in (0..draws).zip(materials.iter().cycle()) {
                recorder.set_material(1, material);
                recorder.draw(0..3, draw..draw + 1);
            }
            Ok(())
        });
        Ok(())
    });
    let output = device.create_texture(&gpu::flat(FORMAT, SIZE));
    Ok(timing::contender(device, [Object::Texture(output.clone())], move |number, clock| {
        graph.set(params, [number; 4]);
        timing::render(&mut graph, &(), &output, clock)
    }))
}

fn raw(device: &wgpu::Device, scene: &Arc<Scene>, threads: usize) -> Result<Box<dyn Contender>> {
    let mut graph: Graph = Executor::Wgpu.graph(device, FORMAT)?;
    if threads > 1 {
        gpu::give_threads(&mut graph, threads, threads)?;
    }
    let params = graph.uniform("params", [0u32; 4]);
    let targets = [(); 8].map(|()| device.create_texture(&gpu::flat(FORMAT, SIZE)));
    for (index, target) in targets.iter().enumerate() {
        let (name, scene) = (&format!("view{index}"), scene.clone());
        let target = if index == 0 { graph.output() } else { graph.import_texture(name, target) };
        let node = Raw::new(name).color(target.clear());
        graph.add_fn(name, move |d| {
            let (layout, scene) = (scene.pipeline.get_bind_group_layout(0), scene.clone());
            d.raw_render(node.clone(), move |_, pass, frame| {
                scene.draw(pass, &frame.bind_group(&layout, &[frame.uniform(params)?])?);
                Ok(())
            });
            Ok(())
        });
    }
    Ok(timing::contender(device, targets.clone().map(Object::Texture), move |number, clock| {
        graph.set(params, [number; 4]);
        timing::render(&mut graph, &(), &targets[0], clock)
    }))
}
