use super::with_color_helpers;
use frameloom::{Declare, FrameData, Pass, PassResult, Pixel, Prepare, Sampler, Texture, TextureHandle, Uniform, wgsl};
use wgpu::{BlendState, TextureFormat};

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
    settings: Uniform<[f32; 2]>,
}

impl Bloom {
    /// Reads and replaces `color`.
    pub fn new(color: TextureHandle) -> Self {
        Self { strength: 0.08, spread: 0.7, source: color, color, settings: Uniform::default() }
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
        // The last mip is 16 to 31 texels high, so the glow covers about the same share of any picture.
        let [width, height] = d.size(self.source);
        let levels = width.min(height).max(32).ilog2() - 4;
        let chain = Texture::new(TextureFormat::Rgba16Float).size_of(self.source).scale(0.5).mips(levels);
        let chain = d.texture("bloom", chain);
        self.settings = d.uniform("bloom", [0.0; 2]);

        let shader = with_color_helpers(wgsl!("../../shaders/post/bloom.wgsl"));
        let node = |name: &str, entry, image: TextureHandle| {
            let node = Pixel::new(name, shader.clone()).entry(entry).bind("settings", self.settings);
            node.bind("image", image).bind("bilinear", Sampler::LINEAR)
        };
        d.pixel(node("bloom.down.0", "first_down", self.source).to(chain.mip(0)));
        for level in 1..levels {
            d.pixel(node(&format!("bloom.down.{level}"), "down", chain.mip(level - 1)).to(chain.mip(level)));
        }
        for level in (0..levels - 1).rev() {
            let up = node(&format!("bloom.up.{level}"), "up", chain.mip(level + 1));
            d.pixel(up.blend(BlendState::ALPHA_BLENDING).to(chain.mip(level)));
        }
        d.pixel(node("bloom.mix", "combine", chain.mip(0)).bind("color", self.source).to(self.color));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        p.set(self.settings, [self.strength, self.spread].map(|share| share.clamp(0.0, 1.0)));
        Ok(())
    }
}
