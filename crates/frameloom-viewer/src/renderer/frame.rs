//! The viewer's frames, a line for each pass.

use super::Pipeline;
use frameloom::{Graph, Pass, PassId, Texture, TextureHandle};
use frameloom_passes::*;
use wgpu::TextureFormat::Rgba16Float;

struct Frame<'a> {
    graph: &'a mut Graph,
    world: World,
    effects: Vec<(&'static str, PassId)>,
}

/// Gives the passes that can be switched off, by name.
pub fn add_passes(graph: &mut Graph, world: World, pipeline: Pipeline) -> Vec<(&'static str, PassId)> {
    let mut frame = Frame { graph, world, effects: Vec::new() };
    frame.effect("sky-light", SkyLut::new(world));
    frame.graph.add_pass(FrustumCulling::new(world));
    frame.effect("lights", PunctualLights::new(world));
    frame.effect("shadows", Shadows::new(world));
    let (hdr, depth) = match pipeline {
        Pipeline::Deferred => frame.deferred(),
        Pipeline::Forward => frame.forward(),
    };
    frame.effect("sky", Sky::new(world, hdr, depth));
    frame.effect("transparent", Transparent::new(world, hdr, depth));
    let output = frame.graph.output();
    let shader = "@group(0) @binding(0) var color: texture_2d<f32>;
        @fragment fn main(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
            let x = textureLoad(color, vec2i(at.xy), 0).rgb * 0.8;
            return vec4f(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 1.0);
        }";
    frame.graph.add_pass(
        frameloom::Pixel::new("tonemap", frameloom::Shader::new("tonemap", shader)).bind("color", hdr).to(output),
    );
    frame.effects
}

impl Frame<'_> {
    fn effect(&mut self, name: &'static str, pass: impl Pass) {
        self.effects.push((name, self.graph.add_pass(pass).into()));
    }

    /// Gives the lit colour and the depth.
    fn deferred(&mut self) -> (TextureHandle, TextureHandle) {
        let (world, gbuffer) = (self.world, GBufferTargets::new(self.graph));
        let pyramid = HiZ::pyramid(self.graph, gbuffer.depth);
        let hdr = self.graph.texture("hdr", Texture::new(Rgba16Float));
        self.effect("prepass", DepthPrepass::new(world, gbuffer.depth));
        self.graph.add_pass(HiZ::new(gbuffer.depth, pyramid));
        self.effect("occlusion", OcclusionCulling::new(world, pyramid));
        self.graph.add_pass(GBuffer::new(world, gbuffer));
        self.graph.add_pass(DeferredLighting::new(world, gbuffer, hdr));
        (hdr, gbuffer.depth)
    }

    fn forward(&mut self) -> (TextureHandle, TextureHandle) {
        let hdr = self.graph.texture("hdr", Texture::new(Rgba16Float).samples(4));
        let depth = self.graph.texture("depth", World::depth_texture().samples(4));
        self.graph.add_pass(ForwardOpaque::new(self.world, hdr, depth));
        (hdr, depth)
    }
}
