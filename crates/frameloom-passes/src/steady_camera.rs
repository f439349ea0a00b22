use crate::CameraUniform;
use bytemuck::Zeroable;
use frameloom::{Error, Prepare, Resources, Uniform};
use glam::Mat4;

/// A pass's own copy of a camera, without the fields that change while the camera stands still.
///
/// `frame`, `time`, `time_step` and `previous_view_projection` are zero in it. A node that binds the copy in place of
/// the camera can be reused in a still frame, and a change of jitter alone is no news to [`Taa`](crate::Taa).
#[derive(Clone, Copy, Debug)]
pub struct SteadyCamera {
    source: Uniform<CameraUniform>,
    copy: Uniform<CameraUniform>,
}

impl SteadyCamera {
    /// Follows `camera`, which must be set before the pass prepares: ahead of the frame, or by an earlier pass.
    pub fn new(camera: Uniform<CameraUniform>) -> Self {
        Self { source: camera, copy: Uniform::default() }
    }

    /// Creates the copy, for nodes to bind. Call it in the pass's `declare`.
    pub fn declare(&mut self, resources: &mut Resources) -> Uniform<CameraUniform> {
        self.copy = resources.uniform("camera", CameraUniform::zeroed());
        self.copy
    }

    /// Brings the copy up to date, and gives the whole camera. Call it in the pass's `prepare`.
    pub fn prepare(&self, p: &mut Prepare) -> Result<CameraUniform, Error> {
        let camera = p.uniform_value(self.source)?;
        let steady =
            CameraUniform { frame: 0, time: 0.0, time_step: 0.0, previous_view_projection: Mat4::ZERO, ..camera };
        if steady.differs_only_in_jitter(&p.uniform_value(self.copy)?) {
            p.refine(self.copy, steady);
        } else {
            p.set(self.copy, steady);
        }
        Ok(camera)
    }
}
