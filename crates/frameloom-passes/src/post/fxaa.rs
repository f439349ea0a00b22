use super::in_place;
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare, Sampler, TextureHandle, Uniform, wgsl};

/// Smooths stair steps by finding edges in the picture alone, in the manner of FXAA. Add it after the tone map.
#[derive(Clone, Debug)]
pub struct Fxaa {
    /// The least contrast that counts as an edge, as a share of the brighter side.
    pub threshold: f32,
    /// How much details of a single pixel are softened, from 0 to 1.
    pub softness: f32,
    color: TextureHandle,
    settings: Uniform<[f32; 2]>,
}

impl Fxaa {
    /// Reads and replaces `color`.
    pub fn new(color: TextureHandle) -> Self {
        Self { threshold: 0.125, softness: 0.5, color, settings: Uniform::default() }
    }
}

impl<D: FrameData> Pass<D> for Fxaa {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.settings = d.uniform("fxaa", [0.0; 2]);
        let node = in_place("fxaa", wgsl!("../../shaders/post/fxaa.wgsl"), self.color, self.settings);
        d.pixel(node.bind("bilinear", Sampler::LINEAR));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        p.set(self.settings, [self.threshold, self.softness.clamp(0.0, 1.0)]);
        Ok(())
    }
}
