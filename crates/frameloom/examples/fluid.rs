//! Rising smoke, simulated on a grid by the stable fluids method: `cargo run --example fluid`.

mod headless;

use frameloom::wgpu::TextureFormat;
use frameloom::*;

fn step(name: &str) -> Pixel {
    Pixel::new(name, wgsl!("shaders/fluid.wgsl")).entry(name)
}

/// Makes a velocity field incompressible. The pressure that it solves for is its own business.
struct Project {
    velocity: TextureHandle,
    iterations: u32,
}

impl Pass for Project {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let field = Texture::new(TextureFormat::R16Float).size_of(self.velocity);
        let divergence = d.texture("divergence", field);
        // The last frame's pressure is a good first guess.
        let pressure = d.texture("pressure", field.persistent());
        d.pixel(step("measure").bind("velocity", self.velocity).to(divergence));
        for _ in 0..self.iterations {
            d.pixel(step("relax").bind("pressure", pressure).bind("divergence", divergence).to(pressure));
        }
        d.pixel(step("subtract").bind("velocity", self.velocity).bind("pressure", pressure).to(self.velocity));
        Ok(())
    }
}

fn main() -> headless::Result {
    let (device, queue) = headless::open()?;
    let mut graph: Graph = Graph::new(&device, &queue, headless::FORMAT);
    let target = graph.create_target(headless::SIZE)?;
    let velocity = graph.texture("velocity", Texture::new(TextureFormat::Rg16Float).scale(0.25).persistent());
    let smoke = graph.texture("smoke", Texture::new(TextureFormat::R16Float).persistent());

    // A pass that reads the texture it draws to sees the old contents: the graph does the ping-pong.
    for field in [velocity, smoke] {
        let advect = step("advect").bind("velocity", velocity).bind("field", field).bind("smoothly", Sampler::LINEAR);
        graph.add_pass(advect.to(field));
    }
    let emit = graph.add_pass(step("emit").bind("field", smoke).uniform("source", [0.5f32, 0.9]).to(smoke));
    let lift = step("lift").bind("velocity", velocity).bind("field", smoke).bind("smoothly", Sampler::LINEAR);
    graph.add_pass(lift.to(velocity));
    graph.add_pass(Project { velocity, iterations: 16 });
    graph.add_pass(step("show").bind("field", smoke).to(graph.output()));

    for frame in 0..90 {
        graph[emit].set("source", [0.5 + 0.03 * (frame as f32 / 6.0).sin(), 0.9]);
        graph.render(&(), &target)?;
    }
    headless::save(&graph, &target, "fluid.png")
}
