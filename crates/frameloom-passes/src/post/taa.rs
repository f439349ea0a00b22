use super::{blit, with_color_helpers};
use crate::{CameraUniform, SteadyCamera, World};
use bytemuck::{Pod, Zeroable};
use frameloom::{Declare, FrameData, Pass, PassResult, Pixel, Prepare, Sampler, Texture, TextureHandle, Uniform, wgsl};
use glam::Mat4;
use wgpu::TextureFormat;

/// Temporal anti-aliasing: averages each pixel with where it was in earlier frames. Add it before bloom.
///
/// Draw the scene with a [`jittered`](CameraUniform::jittered) camera while it is on. Motion comes from depth and the
/// camera; what moves by itself is kept from smearing by a clamp to the colours around the pixel.
///
/// Its history has the size of a render scale of 1, so the scale may change in every frame.
#[derive(Clone, Debug)]
pub struct Taa {
    /// The weight of each new frame, from 0 to 1. Less is smoother and slower to follow.
    pub blend: f32,
    color: TextureHandle,
    depth: TextureHandle,
    target: TextureHandle,
    camera: SteadyCamera,
    history: TextureHandle,
    /// Never drawn to: it tells the target's size at a render scale of 1.
    full_size: TextureHandle,
    /// Whether the target has ever had another size than that. Until then one node draws to it and to the history.
    is_scaled: bool,
    settings: Uniform<Settings>,
    /// How many frames the history holds.
    frames: u16,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Settings {
    previous_view_projection: Mat4,
    weight: f32,
    padding: [f32; 3],
}

impl Taa {
    /// Reads and replaces `color`. `depth` has its size and one sample.
    pub fn new(color: TextureHandle, depth: TextureHandle, camera: Uniform<CameraUniform>) -> Self {
        Self {
            blend: 0.1,
            color,
            depth,
            target: color,
            camera: SteadyCamera::new(camera),
            history: TextureHandle::default(),
            full_size: TextureHandle::default(),
            is_scaled: false,
            settings: Uniform::default(),
            frames: 0,
        }
    }

    /// Like [`new`](Self::new), with the camera of a world's [`View`](crate::View).
    pub fn for_view(world: World, color: TextureHandle, depth: TextureHandle) -> Self {
        Self::new(color, depth, world.camera)
    }

    /// Fills `target` instead of replacing the colour. One of the output's size gets the picture upscaled, with the
    /// detail that several frames gather.
    ///
    /// To be able to switch this pass off, put `Blit::new(color, target)` before it. That is culled while it is on.
    #[must_use]
    pub fn to(self, target: TextureHandle) -> Self {
        Self { target, ..self }
    }

    /// Forgets earlier frames, as for a camera cut. A resized output or a frame without this pass does so too.
    pub fn reset(&mut self) {
        self.frames = 0;
    }
}

impl<D: FrameData> Pass<D> for Taa {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let like_target = Texture::new(TextureFormat::Rgba16Float).size_of(self.target);
        self.full_size = d.texture("taa size", like_target.unscaled());
        self.history = d.texture("taa", if self.is_scaled { like_target.unscaled() } else { like_target }.history());
        self.settings = d.uniform("taa", Settings::zeroed());

        let shader = with_color_helpers(wgsl!("../../shaders/camera.wgsl", "../../shaders/post/taa.wgsl"));
        let node = Pixel::new("taa", shader).bind("settings", self.settings).bind("camera", self.camera.declare(d));
        let node = node.bind("color", self.color).bind("depth", self.depth);
        let node = node.bind("history", self.history.previous()).bind("bilinear", Sampler::LINEAR);
        if self.is_scaled {
            d.pixel(node.entry("keep").to(self.history));
            d.pixel(blit::node("taa.copy", self.history, self.target));
        } else {
            d.pixel(node.entry("show_and_keep").to(self.target).to(self.history));
        }
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if !self.is_scaled && p.size(self.target) != p.size(self.full_size) {
            self.is_scaled = true;
            p.declare_again();
            return Ok(());
        }
        if !p.history_valid(self.history) {
            self.reset();
        }
        let previous_view_projection = self.camera.prepare(p)?.previous_view_projection;
        // A plain mean at first, so that the picture settles in a few frames.
        let weight = self.blend.min(1.0).max(1.0 / (f32::from(self.frames) + 1.0));
        p.set(self.settings, Settings { previous_view_projection, weight, padding: [0.0; 3] });
        Ok(())
    }

    fn submitted(&mut self) {
        self.frames = self.frames.saturating_add(1);
    }
}
