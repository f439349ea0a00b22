//! A moving dot whose trail is the last frame, faded: `cargo run --example history`.

mod headless;

use frameloom::{Graph, Pixel, Texture, wgpu::TextureFormat, wgsl};

fn main() -> headless::Result {
    let (device, queue) = headless::open()?;
    let mut graph: Graph = Graph::new(&device, &queue, headless::FORMAT);
    let target = graph.create_target(headless::SIZE)?;
    let trail = graph.texture("trail", Texture::new(TextureFormat::Rgba16Float).history());
    let dot = graph.uniform("dot", [0.0f32; 2]);

    // `previous()` is what the last submitted frame wrote, or the clear value if there is no such thing.
    let effect = |name| Pixel::new(name, wgsl!("shaders/history.wgsl")).entry(name);
    graph.add_pass(effect("fade").bind("source", trail.previous()).bind("centre", dot).to(trail));
    graph.add_pass(effect("show").bind("source", trail).to(graph.output()));

    for step in 1..8 {
        graph.set(dot, [step as f32 / 8.0, 0.5]);
        graph.render(&(), &target)?;
    }
    headless::save(&graph, &target, "history.png")?;

    // A camera cut.
    graph.reset(trail);
    graph.render(&(), &target)?;
    headless::save(&graph, &target, "history_cut.png")
}
