use frameloom::wgpu;
use frameloom::{Declare, Draw, FrameData, Pass, PassResult, Pipeline, Prepare, Sampler, TextureHandle, Uniform, wgsl};
use glam::Vec2;

/// Draws one picture into a rectangle of another: half of a split screen, an editor's viewport or a minimap.
#[derive(Clone, Debug)]
pub struct Composite {
    /// Left, top, width and height, as shares of the target. It may change in any frame.
    pub area: [f32; 4],
    from: TextureHandle,
    to: TextureHandle,
    is_blended: bool,
    placement: Uniform<[Vec2; 3]>,
}

impl Composite {
    /// Replaces `area` of `to` with `from`, whose format must be filterable. The rest stays as it is.
    pub fn new(from: TextureHandle, to: TextureHandle, area: [f32; 4]) -> Self {
        Self { area, from, to, is_blended: false, placement: Uniform::default() }
    }

    /// Blends over what is there, by the picture's premultiplied alpha.
    #[must_use]
    pub fn blended(self) -> Self {
        Self { is_blended: true, ..self }
    }
}

impl<D: FrameData> Pass<D> for Composite {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.placement = d.uniform("area", [Vec2::ZERO; 3]);
        let mut pipeline = Pipeline::new(wgsl!("../../shaders/camera.wgsl", "../../shaders/post/composite.wgsl"));
        if self.is_blended {
            pipeline = pipeline.blend(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        }
        let node = Draw::new("composite").color(self.to).pipeline(pipeline).bind("placement", self.placement);
        d.draw(node.bind("color", self.from).bind("bilinear", Sampler::LINEAR), |_, recorder, _| {
            recorder.draw(0..6, 0..1);
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let [left, top, width, height] = self.area;
        if !self.area.iter().all(|share| share.is_finite()) || width.min(height) < 0.0 {
            return Err(format!("its area is {:?}: give it finite shares, and no negative size", self.area).into());
        }
        let [source, target] = [self.from, self.to].map(|texture| Vec2::from(p.size(texture).map(|side| side as f32)));
        let [start, end] = [[left, top], [left + width, top + height]].map(|at| (Vec2::from(at) * target).round());
        // Half of an odd size rounds either way. Repeating an edge then is better than blurring every pixel.
        let fits = (end - start - source).abs().cmple(Vec2::ONE);
        let shown = Vec2::select(fits, (end - start) / source, Vec2::ONE);
        p.set(self.placement, [start / target, end / target, shown]);
        Ok(())
    }
}
