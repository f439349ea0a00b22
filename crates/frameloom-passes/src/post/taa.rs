use super::in_place;
use crate::CameraUniform;
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare, Sampler, Texture, TextureHandle, Uniform, wgsl};
use wgpu::TextureFormat;

/// Temporal anti-aliasing: averages each pixel with where it was in earlier frames. Add it before bloom.
///
/// Draw the scene with a [`jittered`](CameraUniform::jittered) camera while it is on. Motion comes from depth and the
/// camera; what moves by itself is kept from smearing by a clamp to the colours around the pixel.
#[derive(Clone, Debug)]
pub struct Taa {
    /// The weight of each new frame, from 0 to 1. Less is smoother and slower to follow.
    pub blend: f32,
    color: TextureHandle,
    depth: TextureHandle,
    camera: Uniform<CameraUniform>,
    history: TextureHandle,
    weight: Uniform<f32>,
    /// How many frames the history holds.
    frames: u16,
}

impl Taa {
    /// Reads and replaces `color`. `depth` has its size and one sample.
    pub fn new(color: TextureHandle, depth: TextureHandle, camera: Uniform<CameraUniform>) -> Self {
        let (history, weight, frames) = Default::default();
        Self { blend: 0.1, color, depth, camera, history, weight, frames }
    }

    /// Forgets earlier frames, as for a camera cut. A resize or a frame without this pass does so too.
    pub fn reset(&mut self) {
        self.frames = 0;
    }
}

impl<D: FrameData> Pass<D> for Taa {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.history = d.texture("taa", Texture::new(TextureFormat::Rgba16Float).size_of(self.color).history());
        self.weight = d.uniform("taa", 1.0);
        let shader = wgsl!("../../shaders/camera.wgsl", "../../shaders/post/taa.wgsl");
        let node = in_place("taa", shader, self.color, self.weight).to(self.history);
        let node = node.bind("camera", self.camera).bind("depth", self.depth);
        d.pixel(node.bind("history", self.history.previous()).bind("bilinear", Sampler::LINEAR));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if !p.history_valid(self.history) {
            self.reset();
        }
        // A plain mean at first, so that the picture settles in a few frames.
        p.set(self.weight, self.blend.min(1.0).max(1.0 / (f32::from(self.frames) + 1.0)));
        Ok(())
    }

    fn submitted(&mut self) {
        self.frames = self.frames.saturating_add(1);
    }
}
