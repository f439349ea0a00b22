use crate::{Camera, CameraUniform, World};
use frameloom::{Declare, FrameData, Pass, PassResult, Prepare};

/// Gives later passes the camera, through [`World::camera`] and [`World::view`]. It records nothing.
pub struct View {
    /// Where to look from.
    pub camera: Camera,
    /// Whether to shift each frame by a fraction of a pixel, as temporal anti-aliasing needs.
    pub jitter: bool,
    /// Seconds since the last frame: 1/60 unless set.
    pub time_step: f32,
    world: World,
    prepared: Option<CameraUniform>,
    submitted: Option<CameraUniform>,
}

impl View {
    /// A view without jitter.
    pub fn new(world: World, camera: Camera) -> Self {
        Self { camera, jitter: false, time_step: 1.0 / 60.0, world, prepared: None, submitted: None }
    }
}

impl<D: FrameData> Pass<D> for View {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        d.publishes(self.world.view);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let first = CameraUniform { time_step: self.time_step, ..CameraUniform::new(&self.camera, p.render_size()) };
        let still = self.submitted.map_or(first, |previous| first.after(&previous, self.time_step));
        let uniform = if self.jitter { still.jittered() } else { still };
        p.set(self.world.camera, uniform);
        p.publish(self.world.view, uniform);
        self.prepared = Some(uniform);
        Ok(())
    }

    fn submitted(&mut self) {
        self.submitted = self.prepared;
    }
}
