use super::progress::Progress;
use super::{blit, with_color_helpers};
use crate::{CameraUniform, SteadyCamera, World};
use bytemuck::{Pod, Zeroable};
use frameloom::wgpu::TextureFormat;
use frameloom::{
    Declare, FrameData, NodeHandle, Pass, PassResult, Pixel, Prepare, Sampler, Texture, TextureHandle, Uniform, wgsl,
};
use glam::{Mat4, Vec2};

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
    node: NodeHandle,
    /// Where to tell the view which sample to take next.
    next_sample: Option<Uniform<u32>>,
    gathered: Progress<Gathered>,
    /// The camera of the frame that the history holds.
    previous_view_projection: Mat4,
}

/// What the history holds.
#[derive(Clone, Copy, Debug, Default)]
struct Gathered {
    /// How many frames it has taken in, and how many of them before it had settled.
    frames: u32,
    samples: u32,
    /// The latest frame's.
    jitter: Vec2,
}

/// The history is clamped for this many frames after a change. Later it holds nothing but what is there.
const CLAMPED_FRAMES: u32 = 4;
/// The share of the history that may be from before a change when the picture counts as settled.
const LEFT_OVER: f32 = 1.0 / 32.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Settings {
    previous_view_projection: Mat4,
    weight: f32,
    is_still: u32,
    padding: [f32; 2],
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
            node: NodeHandle::default(),
            next_sample: None,
            gathered: Progress::default(),
            previous_view_projection: Mat4::ZERO,
        }
    }

    /// Like [`new`](Self::new), with the camera of a world's [`View`](crate::View), whose jitter it then stops
    /// once a still picture has settled. Only so can the passes before it be reused.
    pub fn for_view(world: World, color: TextureHandle, depth: TextureHandle) -> Self {
        Self { next_sample: Some(world.next_sample), ..Self::new(color, depth, world.camera) }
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
        self.gathered.reset();
    }

    /// How many still frames it takes to settle. `is_fresh` is whether the history holds no others.
    fn frames_to_settle(&self, is_fresh: bool, is_upscaling: bool) -> u32 {
        let fading = if is_fresh { 0.0 } else { LEFT_OVER.ln() / (1.0 - self.blend.clamp(0.01, 0.99)).ln() };
        (fading as u32).max(if is_upscaling { 32 } else { 16 })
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
            self.node = d.pixel(node.entry("keep").to(self.history));
            d.pixel(blit::node("taa.copy", self.history, self.target));
        } else {
            self.node = d.pixel(node.entry("show_and_keep").to(self.target).to(self.history));
        }
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if !self.is_scaled && p.size(self.target) != p.size(self.full_size) {
            self.is_scaled = true;
            p.declare_again();
            return Ok(());
        }
        let (camera, Gathered { frames, samples, jitter }) =
            (self.camera.prepare(p)?, self.gathered.reached(p, self.history));
        // After frames that left this view out, the camera's last frame is not the history's.
        if p.history_age(self.history).is_none_or(|age| age == 0) {
            self.previous_view_projection = camera.previous_view_projection;
        }
        // The weight is a refinement, but another `blend` is news.
        p.set_key(self.node, self.blend.to_bits().into());
        let still = p.still_frames(self.node).min(frames);
        let (is_fresh, is_upscaling) = (still == frames, p.size(self.color)[1] < p.size(self.history)[1]);
        let has_enough = still >= self.frames_to_settle(is_fresh, is_upscaling);
        // A plain mean at first, so that the picture settles in a few frames.
        let mean = 1.0 / (frames as f32 + 1.0);
        let mut weight = if is_fresh && self.blend < 1.0 { mean } else { self.blend.min(1.0).max(mean) };
        if has_enough && camera.jitter == jitter {
            weight = 0.0;
            p.settled(self.node);
        }
        let (previous_view_projection, is_still) = (self.previous_view_projection, (still > CLAMPED_FRAMES).into());
        p.refine(self.settings, Settings { previous_view_projection, weight, is_still, padding: [0.0; 2] });

        if let Some(next_sample) = self.next_sample {
            p.set(next_sample, samples + 1);
        }
        let samples = (samples + u32::from(!has_enough)) % (1 << 30);
        self.gathered.expect(Gathered { frames: frames.saturating_add(1), samples, jitter: camera.jitter });
        Ok(())
    }

    fn submitted(&mut self) {
        self.gathered.submitted();
    }
}
