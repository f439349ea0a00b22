use super::with_color_helpers;
use frameloom::wgpu::TextureFormat;
use frameloom::{Declare, FrameData, Pass, PassResult, Pixel, Prepare, Sampler, Texture, TextureHandle, Uniform, wgsl};

/// Scatters a share of all light around it, as a lens does. Add it before the tone map.
///
/// There is no threshold: only what is much brighter than its surroundings visibly glows.
#[derive(Clone, Debug)]
pub struct Bloom {
    /// The share of the light that is scattered, from 0 to 1.
    pub strength: f32,
    /// How far it goes, from 0 (a few pixels) to 1 (a tenth of the picture).
    pub spread: f32,
    source: TextureHandle,
    color: TextureHandle,
    /// The strength and the spread, apart because different nodes read them.
    uniforms: [Uniform<f32>; 2],
}

impl Bloom {
    /// Reads and replaces `color`.
    pub fn new(color: TextureHandle) -> Self {
        Self { strength: 0.08, spread: 0.7, source: color, color, uniforms: Default::default() }
    }

    /// Reads this texture instead, which has the colour's size and may be multisampled.
    ///
    /// To be able to switch bloom off, put `Blit::new(source, color)` before it. That is culled while bloom is on.
    #[must_use]
    pub fn source(self, source: TextureHandle) -> Self {
        Self { source, ..self }
    }
}

impl<D: FrameData> Pass<D> for Bloom {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        // The last mip is 16 to 31 texels high, so the glow covers about the same share of any picture. The render
        // scale has no say, or the glow would pulse as it moves.
        let full = Texture::new(TextureFormat::Rgba16Float).size_of(self.source).unscaled();
        let full_size = d.texture("bloom size", full);
        let [width, height] = d.size(full_size);
        let levels = width.min(height).max(32).ilog2() - 4;
        let chain = d.texture("bloom", full.scale(0.5).mips(levels));
        // A second chain, because nodes that blend could not run as compute shaders.
        let widened = d.texture("bloom.widened", full.scale(0.5).mips((levels - 1).max(1)));
        self.uniforms = ["bloom.strength", "bloom.spread"].map(|name| d.uniform(name, 0.0));

        let shader = with_color_helpers(wgsl!("../../shaders/post/bloom.wgsl"));
        let node = |name: &str, entry, image: TextureHandle| {
            let node = Pixel::new(name, shader.clone()).entry(entry).bind("spread", self.uniforms[1]);
            let node = node.bind("strength", self.uniforms[0]);
            node.bind("image", image).bind("bilinear", Sampler::LINEAR)
        };
        d.pixel(node("bloom.down.0", "first_down", self.source).to(chain.mip(0)));
        for level in 1..levels {
            d.pixel(node(&format!("bloom.down.{level}"), "down", chain.mip(level - 1)).to(chain.mip(level)));
        }
        let mut glow = chain.mip(levels - 1);
        for level in (0..levels - 1).rev() {
            d.pixel(
                node(&format!("bloom.up.{level}"), "up", glow).bind("color", chain.mip(level)).to(widened.mip(level)),
            );
            glow = widened.mip(level);
        }
        d.pixel(node("bloom.mix", "combine", glow).bind("color", self.source).to(self.color));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        for (uniform, share) in self.uniforms.into_iter().zip([self.strength, self.spread]) {
            p.set(uniform, share.clamp(0.0, 1.0));
        }
        Ok(())
    }
}
