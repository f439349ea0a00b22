//! The GPU picks which of 1,024 tiles to draw, and each has a texture of its own in one binding array:
//! `cargo run --example bindless`.

mod headless;

use frameloom::{
    BindingArray, Buffer, Dispatch, Draw, Graph, Pipeline, Sampler, compat,
    wgpu::{self, Features, util::DeviceExt},
    wgsl,
};

/// One for each cell of a 32 by 32 grid.
const TILES: u32 = 1024;

fn main() -> headless::Result {
    let (device, queue) = headless::open_with(
        Features::TEXTURE_BINDING_ARRAY
            | Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING
            | Features::MULTI_DRAW_INDIRECT_COUNT,
    )?;
    let textures = BindingArray::new("textures", TILES).static_entries();
    for tile in 0..TILES {
        textures.set(tile, &checker(&device, &queue, [(tile % 32 * 8) as u8, (tile / 32 * 8) as u8, 128, 255]))?;
    }

    let mut graph: Graph = Graph::new(&device, &queue, headless::FORMAT);
    let target = graph.create_target(headless::SIZE)?;
    let draws = graph.buffer("draws", Buffer::of::<wgpu::util::DrawIndirectArgs>(TILES as usize));
    let count = graph.buffer("count", Buffer::of::<u32>(1));

    let shader = wgsl!("shaders/bindless.wgsl");
    let cull = Dispatch::new("cull", shader.clone()).threads(TILES, 1, 1);
    let cull = cull.uniform("lamp.center", [16f32, 16.0]).uniform("lamp.radius", 9.5f32);
    let cull = graph.add_pass(cull.bind("draws", draws.overwrite()).bind("count", count.clear()));

    let tiles = Draw::new("tiles").color(graph.output().clear_to([0.0, 0.0, 0.0, 1.0])).pipeline(Pipeline::new(shader));
    let tiles = tiles.bind("textures", &textures).bind("nearest", Sampler::NEAREST);
    graph.add_draw(tiles.indirect(draws).indirect_count(count), move |recorder, _frame| {
        recorder.draw_indirect_count(draws, 0, count, 0, TILES);
        Ok(())
    });
    graph.render(&(), &target)?;
    headless::save(&graph, &target, "bindless.png")?;

    // Neither change makes the graph plan again.
    textures.set(16 * 32 + 16, &checker(&device, &queue, [255; 4]))?;
    graph[cull].set("lamp.radius", 15.5f32);
    graph.render(&(), &target)?;
    headless::save(&graph, &target, "bindless_changed.png")
}

/// Two by two texels, of this colour and a darker one.
fn checker(device: &wgpu::Device, queue: &wgpu::Queue, light: [u8; 4]) -> wgpu::TextureView {
    let dark = [light[0] / 2, light[1] / 2, light[2] / 2, 255];
    let descriptor = wgpu::TextureDescriptor {
        size: wgpu::Extent3d { width: 2, height: 2, depth_or_array_layers: 1 },
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        ..compat::TEXTURE
    };
    let texels = [light, dark, dark, light];
    let texture = device.create_texture_with_data(queue, &descriptor, Default::default(), texels.as_flattened());
    texture.create_view(&Default::default())
}
