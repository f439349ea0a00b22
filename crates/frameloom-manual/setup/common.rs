use frameloom::{wgpu::TextureFormat::*, *};

let gpu = frameloom_testing::Gpu::new();
let (device, queue) = (&gpu.device, &gpu.queue);
let mut graph: Graph = Graph::new(device, queue, Rgba8Unorm);
let target = graph.create_target([64, 64])?;
let new_target = |graph: &Graph| graph.create_target([64, 64]);
let hdr = graph.texture("hdr", Texture::new(Rgba16Float));
graph.add_pass(Transfer::new("scene").clear(hdr.clear_to([1.0; 4])));
