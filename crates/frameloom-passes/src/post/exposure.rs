use super::progress::Progress;
use super::with_color_helpers;
use crate::CameraUniform;
use bytemuck::{Pod, Zeroable};
use frameloom::wgpu::TextureFormat;
use frameloom::{
    Buffer, BufferHandle, Declare, Dispatch, FrameData, NodeHandle, Pass, PassResult, Prepare, Texture, TextureHandle,
    Uniform, wgsl,
};

/// Measures the picture's brightness and follows it over time, for [`ToneMap::auto_exposure`](crate::ToneMap).
///
/// It takes the mean logarithm of a histogram, without black and without the darkest and brightest pixels. Add it
/// before bloom: a read between bloom and the tone map would keep those two from fusing.
#[derive(Clone, Debug)]
pub struct AutoExposure {
    /// The luminance that the mean is brought to.
    pub key: f32,
    /// The least and the most stops of exposure.
    pub range: [f32; 2],
    /// The pixels that count, as shares of all from the darkest to the brightest.
    pub percentiles: [f32; 2],
    /// The seconds in which it covers 63% of a change. The first frame, and the first after a pause, jumps.
    pub adaptation_time: f32,
    color: TextureHandle,
    exposure: TextureHandle,
    camera: Uniform<CameraUniform>,
    stops: BufferHandle,
    settings: Uniform<Settings>,
    retention: Uniform<f32>,
    node: NodeHandle,
    /// The share of the latest change that is still to be covered.
    remaining: Progress<f32>,
}

/// It stops when this share of a change is left, which is after six adaptation times.
const LEFT_OVER: f32 = 1.0 / 400.0;
/// And no sooner than this, while temporal anti-aliasing may still be refining the picture.
const LEAST_STILL_FRAMES: u32 = 36;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Settings {
    range: [f32; 2],
    percentiles: [f32; 2],
    key: f32,
    padding: f32,
}

impl AutoExposure {
    /// Describes the one texel that holds the factor to scale light by.
    pub fn texture() -> Texture {
        Texture::new(TextureFormat::R32Float).size(1, 1)
    }

    /// Measures `color` and fills `exposure`, a [`texture`](Self::texture). The camera gives the time step.
    pub fn new(color: TextureHandle, exposure: TextureHandle, camera: Uniform<CameraUniform>) -> Self {
        let (stops, settings, retention, node, remaining) = Default::default();
        let (range, percentiles) = ([-4.0, 4.0], [0.3, 0.95]);
        Self {
            key: 0.25,
            range,
            percentiles,
            adaptation_time: 0.6,
            color,
            exposure,
            camera,
            stops,
            settings,
            retention,
            node,
            remaining,
        }
    }
}

impl<D: FrameData> Pass<D> for AutoExposure {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        /// Pixels are sampled on a grid of this side, whatever the size.
        const GRID: u32 = 128;
        let histogram = d.buffer("exposure.histogram", Buffer::of::<u32>(256));
        self.stops = d.buffer("exposure.stops", Buffer::of::<f32>(1).history());
        self.settings = d.uniform("exposure", Settings::zeroed());
        self.retention = d.uniform("exposure.retention", 0.0);

        let shader = with_color_helpers(wgsl!("../../shaders/post/exposure.wgsl"));
        let count = Dispatch::new("exposure.count", shader.clone()).entry("count").threads(GRID, GRID, 1);
        d.dispatch(count.bind("color", self.color).bind("tally", histogram.clear()));
        let adapt = Dispatch::new("exposure.adapt", shader).entry("adapt").bind("histogram", histogram);
        let adapt = adapt.bind("settings", self.settings).bind("retention", self.retention);
        let adapt = adapt.bind("previous", self.stops.previous()).bind("stops", self.stops.overwrite());
        self.node = d.dispatch(adapt.bind("exposure", self.exposure.overwrite()));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let time_step = p.uniform_value(self.camera)?.time_step.max(0.0);
        let adapts = p.history_valid(self.stops) && self.adaptation_time > 0.0;
        let mut retention = if adapts { (-time_step / self.adaptation_time).exp() } else { 0.0 };
        let (still, reached) = (p.still_frames(self.node), self.remaining.reached(p, self.stops));
        let remaining = if still == 0 { 1.0 } else { reached };
        if still >= LEAST_STILL_FRAMES && remaining < LEFT_OVER && p.history_valid(self.stops) {
            retention = 1.0;
        }
        if retention == 1.0 {
            p.settled(self.node);
        }
        p.refine(self.retention, retention);
        self.remaining.expect(remaining * retention);

        let Self { range, percentiles, key, .. } = *self;
        p.set(self.settings, Settings { range, percentiles, key: key.max(1e-6), padding: 0.0 });
        Ok(())
    }

    fn submitted(&mut self) {
        self.remaining.submitted();
    }
}
