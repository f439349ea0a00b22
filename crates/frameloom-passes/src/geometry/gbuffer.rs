use super::opaque::Opaque;
use crate::World;
use frameloom::wgpu::TextureFormat;
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare, Resources, Texture, TextureHandle, wgsl};

/// The textures that describe each pixel's surface. They fill WebGPU's default budget for colour attachments.
#[derive(Clone, Copy, Debug)]
pub struct GBufferTargets {
    /// The base colour.
    pub albedo: TextureHandle,
    /// The world-space normal, as `normal * 0.5 + 0.5`.
    pub normal: TextureHandle,
    /// Occlusion, roughness, metalness, and 1 where the surface is lit.
    pub orm: TextureHandle,
    /// Emission, which is `rgb² * 2^(a * 255 / 16)`.
    pub emissive: TextureHandle,
    /// Reversed depth.
    pub depth: TextureHandle,
}

impl GBufferTargets {
    /// Creates them, transient and of the render size.
    pub fn new(resources: &mut Resources) -> Self {
        Self::sized(resources, |texture| texture)
    }

    /// Creates them with the size of another texture, such as the target of a [view](World::new_view).
    pub fn size_of(resources: &mut Resources, other: TextureHandle) -> Self {
        Self::sized(resources, |texture| texture.size_of(other))
    }

    fn sized(resources: &mut Resources, size: impl Fn(Texture) -> Texture) -> Self {
        Self {
            albedo: resources.texture("albedo", size(Texture::new(TextureFormat::Rgba8UnormSrgb))),
            normal: resources.texture("normal", size(Texture::new(TextureFormat::Rgb10a2Unorm))),
            orm: resources.texture("orm", size(Texture::new(TextureFormat::Rgba8Unorm))),
            emissive: resources.texture("emissive", size(Texture::new(TextureFormat::Rgba8Unorm))),
            depth: resources.texture("depth", size(World::depth_texture())),
        }
    }
}

/// Draws the opaque meshes' surfaces, for [`DeferredLighting`](crate::DeferredLighting).
///
/// It writes depth itself unless a [`DepthPrepass`](crate::DepthPrepass) has.
pub struct GBuffer {
    opaque: Opaque,
    targets: GBufferTargets,
}

impl GBuffer {
    /// Clears and fills `targets`.
    pub fn new(world: World, targets: GBufferTargets) -> Self {
        Self { opaque: Opaque::new(world, targets.depth), targets }
    }
}

impl<D: FrameData> Pass<D> for GBuffer {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let GBufferTargets { albedo, normal, orm, emissive, .. } = self.targets;
        self.opaque.declare(d, "gbuffer", (wgsl!("../../shaders/geometry/gbuffer.wgsl"), "store"), |node| {
            [albedo, normal, orm, emissive].into_iter().fold(node, |node, target| node.color(target.clear()))
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.opaque.prepare(p)
    }
}
