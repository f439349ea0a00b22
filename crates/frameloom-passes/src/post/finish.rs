//! The touches that follow the tone map. Each reads only its own pixel, so together they are one shader.

use super::{checked_peak, in_place};
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare, TextureHandle, Uniform, wgsl};
use glam::Vec3;

/// Adjusts tint, saturation and contrast, in that order. Add it after the tone map.
#[derive(Clone, Debug)]
pub struct Grade {
    /// Multiplies each channel. White changes nothing.
    pub tint: Vec3,
    /// 0 is grey and 1 changes nothing.
    pub saturation: f32,
    /// The slope at middle grey, which stays put, as black and white do. 1 changes nothing.
    pub contrast: f32,
    /// The brightest value, which is white here: the tone map's [`peak`](crate::ToneMap::peak).
    pub peak: f32,
    color: TextureHandle,
    settings: Uniform<[f32; 8]>,
}

impl Grade {
    /// Reads and replaces `color`, with a little more contrast and saturation.
    pub fn new(color: TextureHandle) -> Self {
        Self { tint: Vec3::ONE, saturation: 1.03, contrast: 1.04, peak: 1.0, color, settings: Uniform::default() }
    }
}

impl<D: FrameData> Pass<D> for Grade {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.settings = d.uniform("grade", [0.0; 8]);
        d.pixel(in_place("grade", wgsl!("../../shaders/post/grade.wgsl"), self.color, self.settings));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let Self { tint, saturation, contrast, .. } = *self;
        p.set(
            self.settings,
            [tint.x, tint.y, tint.z, saturation, contrast.max(0.01), checked_peak(self.peak)?, 0.0, 0.0],
        );
        Ok(())
    }
}

/// Darkens the picture towards its corners.
#[derive(Clone, Debug)]
pub struct Vignette {
    /// The share of the light that the corners lose, from 0 to 1.
    pub strength: f32,
    /// Where the darkening starts, from 0 at the centre to 1 at the corners.
    pub start: f32,
    color: TextureHandle,
    settings: Uniform<[f32; 2]>,
}

impl Vignette {
    /// Reads and replaces `color`.
    pub fn new(color: TextureHandle) -> Self {
        Self { strength: 0.3, start: 0.35, color, settings: Uniform::default() }
    }
}

impl<D: FrameData> Pass<D> for Vignette {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.settings = d.uniform("vignette", [0.0; 2]);
        d.pixel(in_place("vignette", wgsl!("../../shaders/post/vignette.wgsl"), self.color, self.settings));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        p.set(self.settings, [self.strength.clamp(0.0, 1.0), self.start.min(0.999)]);
        Ok(())
    }
}

/// Adds fixed, fine noise that hides the bands of an sRGB output. Add it last, to a texture of floats.
#[derive(Clone, Debug)]
pub struct Dither {
    /// The bits of each of the output's channels. The noise spans one of its steps.
    pub bits: u8,
    color: TextureHandle,
    settings: Uniform<f32>,
}

impl Dither {
    /// Reads and replaces `color`, for an 8-bit output.
    pub fn new(color: TextureHandle) -> Self {
        Self { bits: 8, color, settings: Uniform::default() }
    }
}

impl<D: FrameData> Pass<D> for Dither {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.settings = d.uniform("dither", 0.0);
        d.pixel(in_place("dither", wgsl!("../../shaders/post/dither.wgsl"), self.color, self.settings));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        p.set(self.settings, 1.0 / (f32::from(self.bits.max(1)).exp2() - 1.0));
        Ok(())
    }
}
