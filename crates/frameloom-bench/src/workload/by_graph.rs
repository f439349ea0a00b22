//! The workloads on frameloom, as described or as raw nodes.

use anyhow::Result;
use frameloom::{BufferHandle, Dispatch, Draw, Graph, Pipeline, Pixel, Raw, Shader, Texture, TextureHandle, Uniform};

use super::{FORMAT, GROUPS, SIZE, UNIFORM, Workload, params, storage};
use crate::{
    by_hand,
    gpu::{self, Executor},
    snapshot::Object,
    timing::{self, Contender},
};

/// What one pass uses. Each workload takes some of it.
#[derive(Clone, Copy)]
struct Uses {
    params: Uniform<[u32; 4]>,
    source: TextureHandle,
    target: TextureHandle,
    words: BufferHandle,
}

pub(super) fn contender(
    device: &wgpu::Device,
    workload: Workload,
    passes: usize,
    executor: Executor,
    raw: bool,
    configure: fn(&mut Graph),
) -> Result<Box<dyn Contender>> {
    let mut graph: Graph = executor.graph(device, FORMAT)?;
    configure(&mut graph);
    let ([first, output], buffer) =
        ([(); 2].map(|()| device.create_texture(&gpu::flat(FORMAT, SIZE))), storage(device));
    let (words, mut source) = (graph.import_buffer("words", &buffer), graph.import_texture("first", &first));
    let mut all = Vec::new();
    for pass in 0..passes {
        let target = match workload {
            Workload::Raster if pass + 1 < passes => graph.texture(&format!("t{pass}"), Texture::new(FORMAT)),
            Workload::Shared if pass == 0 => graph.output().clear(),
            _ => graph.output(),
        };
        let params = graph.uniform(&format!("params{pass}"), [0; 4]);
        all.push(Uses { params, source: std::mem::replace(&mut source, target), target, words });
    }
    match raw {
        true => add_raw(&mut graph, workload, &all),
        false => add_described(&mut graph, workload, &all),
    }
    let result = if workload == Workload::Compute { Object::Buffer(buffer) } else { Object::Texture(output.clone()) };
    let uniforms: Vec<_> = all.iter().map(|uses| uses.params).collect();
    Ok(timing::contender(device, [result], move |number, clock| {
        uniforms.iter().enumerate().for_each(|(pass, &uniform)| graph.set(uniform, params(number, pass)));
        timing::render(&mut graph, &(), &output, clock)
    }))
}

fn add_described(graph: &mut Graph, workload: Workload, all: &[Uses]) {
    let shader = Shader::new(workload.name(), [UNIFORM, workload.body()].concat());
    for (pass, &Uses { params, source, target, words }) in all.iter().enumerate() {
        let (name, shader) = (&format!("p{pass}"), shader.clone());
        match workload {
            Workload::Raster => {
                graph.add_pass(Pixel::new(name, shader).bind("params", params).bind("source", source).to(target));
            }
            Workload::Compute => {
                let node = Dispatch::new(name, shader).bind("params", params).bind("words", words);
                graph.add_pass(node.groups(GROUPS, 1, 1));
            }
            Workload::Shared => {
                let node = Draw::new(name).pipeline(Pipeline::new(shader)).bind("params", params).color(target);
                graph.add_fn(name, move |d| {
                    d.draw(node.clone(), |_, recorder, _| {
                        recorder.draw(0..3, 0..1);
                        Ok(())
                    });
                    Ok(())
                });
            }
        }
    }
}

fn add_raw(graph: &mut Graph, workload: Workload, all: &[Uses]) {
    let (device, wgsl) = (&graph.device().clone(), workload.whole(UNIFORM));
    let named = all.iter().enumerate().map(|(pass, &uses)| (format!("p{pass}"), uses));
    if workload == Workload::Compute {
        let pipeline = by_hand::compute_pipeline(device, &by_hand::module(device, &wgsl));
        let own = (pipeline.get_bind_group_layout(0), pipeline);
        for (name, Uses { params, words, .. }) in named {
            let (own, node) = (own.clone(), Raw::new(&name).default_state().storage_read_write(words));
            graph.add_fn(&name, move |d| {
                let (layout, pipeline) = own.clone();
                d.raw_compute(node.clone(), move |_, pass, frame| {
                    let resources = [frame.uniform(params)?, frame.buffer(words)?.as_entire_binding()];
                    pass.set_pipeline(&pipeline);
                    pass.set_bind_group(0, &frame.bind_group(&layout, &resources)?, &[]);
                    pass.dispatch_workgroups(GROUPS, 1, 1);
                    Ok(())
                });
                Ok(())
            });
        }
        return;
    }
    let pipeline = by_hand::render_pipeline(device, &wgsl, FORMAT);
    let own = (pipeline.get_bind_group_layout(0), pipeline);
    for (name, Uses { params, source, target, .. }) in named {
        let (own, node, samples) = (own.clone(), Raw::new(&name).default_state(), workload == Workload::Raster);
        let node = if samples { node.sample(source).color(target.overwrite()) } else { node.color(target) };
        graph.add_fn(&name, move |d| {
            let (layout, pipeline) = own.clone();
            d.raw_render(node.clone(), move |_, pass, frame| {
                let params = frame.uniform(params)?;
                let group = match samples {
                    true => {
                        frame.bind_group(&layout, &[params, wgpu::BindingResource::TextureView(frame.view(source)?)])
                    }
                    false => frame.bind_group(&layout, &[params]),
                };
                pass.set_pipeline(&pipeline);
                pass.set_bind_group(0, &group?, &[]);
                pass.draw(0..3, 0..1);
                Ok(())
            });
            Ok(())
        });
    }
}
