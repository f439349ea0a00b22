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
    frame.graph.add_pass(SkyLut::new(world));
    frame.graph.add_pass(FrustumCulling::new(world));
    frame.effect("lights", PunctualLights::new(world));
    frame.effect("shadows", Shadows::new(world));
    let (hdr, depth) = match pipeline {
        Pipeline::Deferred => frame.deferred(),
        Pipeline::Forward => frame.forward(),
    };
    frame.effect("sky", Sky::new(world, hdr, depth));
    frame.effect("transparent", Transparent::new(world, hdr, depth));
    frame.effect("particles", Particles::new(hdr, depth, world.camera));
    let smooth = match pipeline {
        Pipeline::Deferred => frame.upscale(hdr, depth),
        Pipeline::Forward => hdr,
    };
    frame.post(smooth);
    frame.effects
}

impl Frame<'_> {
    fn effect(&mut self, name: &'static str, pass: impl Pass) -> PassId {
        let id = self.graph.add_pass(pass).into();
        self.effects.push((name, id));
        id
    }

    /// Gives the lit colour and the depth.
    fn deferred(&mut self) -> (TextureHandle, TextureHandle) {
        let (world, gbuffer) = (self.world, GBufferTargets::new(self.graph));
        let pyramid = HiZ::pyramid(self.graph, gbuffer.depth);
        let hdr = self.graph.texture("hdr", Texture::new(Rgba16Float));
        let ao = self.graph.texture("ao", Ssao::texture());
        self.effect("prepass", DepthPrepass::new(world, gbuffer.depth));
        self.graph.add_pass(HiZ::new(gbuffer.depth, pyramid));
        self.effect("occlusion", OcclusionCulling::new(world, pyramid));
        self.graph.add_pass(GBuffer::new(world, gbuffer));
        self.effect("ssao", Ssao::new(gbuffer.depth, ao, world.camera));
        self.graph.add_pass(DeferredLighting::new(world, gbuffer, hdr).occlusion(ao));
        (hdr, gbuffer.depth)
    }

    fn forward(&mut self) -> (TextureHandle, TextureHandle) {
        let hdr = self.graph.texture("hdr", Texture::new(Rgba16Float).samples(4));
        let depth = self.graph.texture("depth", World::depth_texture().samples(4));
        self.graph.add_pass(ForwardOpaque::new(self.world, hdr, depth));
        (hdr, depth)
    }

    /// Gives the picture at the output's size, whatever the render scale.
    fn upscale(&mut self, hdr: TextureHandle, depth: TextureHandle) -> TextureHandle {
        let upscaled = self.graph.texture("upscaled", Texture::new(Rgba16Float).output_size());
        // Culled unless temporal anti-aliasing is off.
        self.graph.add_pass(Blit::new(hdr, upscaled));
        self.effect("taa", Taa::for_view(self.world, hdr, depth).to(upscaled));
        upscaled
    }

    fn post(&mut self, hdr: TextureHandle) {
        let color = self.graph.texture("color", Texture::new(Rgba16Float).size_of(hdr));
        let exposure = self.graph.texture("exposure", AutoExposure::texture());
        let mut meter = AutoExposure::new(hdr, exposure, self.world.camera);
        meter.key = 0.32;
        self.effect("exposure", meter);
        // Culled unless bloom is off.
        self.graph.add_pass(Blit::new(hdr, color));
        self.effect("bloom", Bloom::new(color).source(hdr));
        self.effect("tonemap", ToneMap::new(color).auto_exposure(exposure));
        let fxaa = self.effect("fxaa", Fxaa::new(color));
        self.graph.set_enabled(fxaa, false);
        self.effect("grade", Grade::new(color));
        self.effect("vignette", Vignette::new(color));
        self.effect("dither", Dither::new(color));
        self.graph.add_pass(Blit::new(color, self.graph.output()));
    }
}
