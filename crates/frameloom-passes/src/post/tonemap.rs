use super::{checked_peak, in_place};
use bytemuck::{Pod, Zeroable};
use frameloom::wgpu::TextureFormat;
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare, Texture, TextureHandle, Uniform, wgsl};

/// How a [`ToneMap`] brings light of any brightness into the display's range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToneCurve {
    /// The Khronos PBR Neutral curve: materials keep their colour, and only highlights are compressed.
    #[default]
    Neutral,
    /// Narkowicz's fit of the ACES curve, on each channel: more contrast, and fire turns yellow.
    Filmic,
}

/// Exposes the picture and compresses it into 0 to `peak`. The result is still linear: an sRGB output encodes it.
#[derive(Clone, Debug)]
pub struct ToneMap {
    /// Stops of exposure: each doubles the light. It adds to the [automatic one](Self::auto_exposure).
    pub exposure: f32,
    /// The curve.
    pub curve: ToneCurve,
    /// The display's brightest white over its paper white, from 1 to 1000. Above 1, highlights get the extra room and
    /// the middle tones stay as they are.
    pub peak: f32,
    color: TextureHandle,
    measured: Option<TextureHandle>,
    settings: Uniform<Settings>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Settings {
    gain: f32,
    filmic: u32,
    peak: f32,
}

impl ToneMap {
    /// Reads and replaces `color`.
    pub fn new(color: TextureHandle) -> Self {
        Self {
            exposure: 0.0,
            curve: ToneCurve::default(),
            peak: 1.0,
            color,
            measured: None,
            settings: Uniform::default(),
        }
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
        self.settings = d.uniform("tonemap", Settings::zeroed());
        let node = in_place("tonemap", wgsl!("../../shaders/post/tonemap.wgsl"), self.color, self.settings);
        d.pixel(node.bind("measured", measured));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let (gain, filmic) = (self.exposure.exp2(), u32::from(self.curve == ToneCurve::Filmic));
        p.set(self.settings, Settings { gain, filmic, peak: checked_peak(self.peak)? });
        Ok(())
    }
}
