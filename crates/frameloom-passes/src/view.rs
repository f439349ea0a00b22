use crate::{Camera, CameraUniform, World};
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare};
use glam::Vec2;

/// Gives later passes the camera, through [`World::camera`] and [`World::view`]. It records nothing.
///
/// A `World` has one enabled view. [`World::new_view`] makes room for another.
pub struct View {
    /// Where to look from.
    pub camera: Camera,
    /// Whether to shift each frame by a fraction of a pixel, as temporal anti-aliasing needs. The shift stops
    /// changing while a [`Taa::for_view`](crate::Taa::for_view) has settled.
    pub jitter: bool,
    /// Moves the picture's vanishing point off its middle, in shares of its width and height, right and down. The
    /// eyes of a stereo pair need that to converge, and so does a headset's uneven field of view.
    pub lens_shift: Vec2,
    /// Seconds since the last frame: 1/60 unless set.
    pub time_step: f32,
    world: World,
    /// What was asked for in the last frame, once this one has looked.
    next_sample: Option<u32>,
    prepared: Option<CameraUniform>,
    submitted: Option<CameraUniform>,
}

impl View {
    /// A view without jitter.
    pub fn new(world: World, camera: Camera) -> Self {
        Self {
            camera,
            jitter: false,
            lens_shift: Vec2::ZERO,
            time_step: 1.0 / 60.0,
            world,
            next_sample: None,
            prepared: None,
            submitted: None,
        }
    }
}

impl<D: FrameData> Pass<D> for View {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        d.reads(self.world.has_view);
        d.publishes(self.world.has_view);
        d.publishes(self.world.view);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if *p.get(self.world.has_view)? {
            let problem = "an earlier `View` has the same `World`, and a `World` has one camera";
            return Err(format!("{problem}: give this view and its passes a `world.new_view(..)`").into());
        }
        p.publish(self.world.has_view, true);

        let (size, full_size) = (p.size(self.world.picture), p.size(self.world.full_picture));
        // The aspect ratio is the full size's, or rounding would make the picture wobble as the render scale moves.
        let first = CameraUniform {
            size: size.map(|side| side as f32).into(),
            time_step: self.time_step,
            ..CameraUniform::new(&self.camera, full_size).with_lens_shift(self.lens_shift)
        };
        let mut uniform = self.submitted.map_or(first, |previous| first.after(&previous, self.time_step));
        let scale = size[1] as f32 / full_size[1] as f32;
        let is_upscaled = self.jitter && scale < 1.0;
        // Jittered frames add up to the detail of the full size, if the textures have it.
        p.set(self.world.mip_bias, if is_upscaled { scale.log2().max(-2.0) } else { 0.0 });
        let next_sample = *self.next_sample.get_or_insert(p.uniform_value(self.world.next_sample)?);
        p.set(self.world.next_sample, 0);
        if self.jitter {
            // A pixel that is upscaled has several of the output's to find samples for.
            let period = if is_upscaled { 32 } else { 8 };
            uniform = uniform.jittered_to(if next_sample > 0 { next_sample } else { uniform.frame } % period);
        }
        p.set(self.world.camera, uniform);
        p.publish(self.world.view, uniform);
        self.prepared = Some(uniform);
        Ok(())
    }

    fn submitted(&mut self) {
        (self.submitted, self.next_sample) = (self.prepared, None);
    }
}
