use super::shading::{self, Shading};
use crate::{GBufferTargets, SteadyCamera, World};
use frameloom::wgpu;
use frameloom::{Declare, FrameData, Pass, PassResult, Pixel, Prepare, Sampler, TextureHandle, wgsl};

/// Lights a G-buffer with the sun, the punctual lights and the sky.
///
/// It reads the G-buffer and depth only at its own pixel, so the Vulkan executor makes it a subpass.
pub struct DeferredLighting {
    camera: SteadyCamera,
    shading: Shading,
    gbuffer: GBufferTargets,
    occlusion: Option<TextureHandle>,
    color: TextureHandle,
}

impl DeferredLighting {
    /// Fills `color`, which should hold floats. It is transparent black where there is no surface.
    pub fn new(world: World, gbuffer: GBufferTargets, color: TextureHandle) -> Self {
        Self { camera: SteadyCamera::new(world.camera), shading: Shading::new(world), gbuffer, occlusion: None, color }
    }

    /// Scales the sky's light by this texture's red, in frames where a pass writes it. It may have any size.
    #[must_use]
    pub fn occlusion(self, texture: TextureHandle) -> Self {
        Self { occlusion: Some(texture), ..self }
    }
}

impl<D: FrameData> Pass<D> for DeferredLighting {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let GBufferTargets { albedo, normal, orm, emissive, depth } = self.gbuffer;
        let unwritten = || d.texture("no occlusion", frameloom::Texture::new(wgpu::TextureFormat::R8Unorm));
        let occlusion = self.occlusion.unwrap_or_else(unwritten).or([1.0; 4]);
        let shader =
            wgsl!("../../shaders/camera.wgsl", "../../shaders/surface.wgsl", "../../shaders/lighting/deferred.wgsl");
        let node = Pixel::new("lighting", shader.and(shading::shader())).bind("camera", self.camera.declare(d));
        let node = node.bind("albedo", albedo).bind("normal", normal).bind("orm", orm).bind("emissive", emissive);
        let node = node.bind("depth", depth).bind("occlusion", occlusion).bind("occlusion_sampler", Sampler::LINEAR);
        self.shading.declare(d);
        d.pixel(self.shading.bind(node, |node, name, it| node.bind(name, it)).to(self.color));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.camera.prepare(p)?;
        self.shading.prepare(p)
    }
}
