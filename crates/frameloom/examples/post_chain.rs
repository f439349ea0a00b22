//! A chain of post effects, one statement each, that runs as a single shader: `cargo run --example post_chain`.

mod headless;

use frameloom::{Graph, Pixel, Texture, wgpu::TextureFormat, wgsl};

fn main() -> headless::Result {
    let (device, queue) = headless::open()?;
    let mut graph: Graph = Graph::new(&device, &queue, headless::FORMAT);
    let target = graph.create_target(headless::SIZE)?;
    let hdr = graph.texture("hdr", Texture::new(TextureFormat::Rgba16Float));

    // An effect may read the texture that it draws to. It sees what the passes before it wrote.
    let effect = |name| Pixel::new(name, wgsl!("shaders/post_chain.wgsl")).entry(name);
    graph.add_pass(effect("sunset").to(hdr));
    let expose = graph.add_pass(effect("expose").bind("color", hdr).uniform("gain", 1.0f32).to(hdr));
    let vignette = graph.add_pass(effect("vignette").bind("color", hdr).to(hdr));
    graph.add_pass(effect("tonemap").bind("color", hdr).to(graph.output()));

    graph.render(&(), &target)?;
    println!("{}", graph.report()?);
    headless::save(&graph, &target, "post_chain.png")?;

    // `hdr` flows past a disabled pass, so nothing is rewired.
    graph.set_enabled(vignette, false);
    graph[expose].set("gain", 2.0f32);
    graph.render(&(), &target)?;
    headless::save(&graph, &target, "post_chain_bright.png")
}
