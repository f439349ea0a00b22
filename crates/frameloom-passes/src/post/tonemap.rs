use super::in_place;
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare, Texture, TextureHandle, Uniform, wgsl};
use wgpu::TextureFormat;

/// How a [`ToneMap`] brings light of any brightness into 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToneCurve {
    /// The Khronos PBR Neutral curve: materials keep their colour, and only highlights are compressed.
    #[default]
    Neutral,
    /// Narkowicz's fit of the ACES curve, on each channel: more contrast, and fire turns yellow.
    Filmic,
}

/// Exposes the picture and compresses it into 0 to 1. The result is still linear: an sRGB output encodes it.
#[derive(Clone, Debug)]
pub struct ToneMap {
    /// Stops of exposure: each doubles the light. It adds to the [automatic one](Self::auto_exposure).
    pub exposure: f32,
    /// The curve.
    pub curve: ToneCurve,
    color: TextureHandle,
    measured: Option<TextureHandle>,
    settings: Uniform<[u32; 2]>,
}

impl ToneMap {
    /// Reads and replaces `color`.
    pub fn new(color: TextureHandle) -> Self {
        Self { exposure: 0.0, curve: ToneCurve::default(), color, measured: None, settings: Uniform::default() }
    }

    /// Also scales the light by the red of this texture's first texel, in frames where a pass writes it.
    #[must_use]
    pub fn auto_exposure(self, exposure: TextureHandle) -> Self {
        Self { measured: Some(exposure), ..self }
    }
}

impl<D: FrameData> Pass<D> for ToneMap {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let unwritten = || d.texture("no exposure", Texture::new(TextureFormat::R16Float).size(1, 1));
        let measured = self.measured.unwrap_or_else(unwritten).or([1.0; 4]);
        self.settings = d.uniform("tonemap", [0; 2]);
        let node = in_place("tonemap", wgsl!("../../shaders/post/tonemap.wgsl"), self.color, self.settings);
        d.pixel(node.bind("measured", measured));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        p.set(self.settings, [self.exposure.exp2().to_bits(), u32::from(self.curve == ToneCurve::Filmic)]);
        Ok(())
    }
}
