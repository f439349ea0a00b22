//! The camera, and the uniform that shaders see it through.

use crate::scene::Bounds;
use bytemuck::{Pod, Zeroable};
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Quat, Vec2, Vec3};

/// WGSL that declares `struct Camera`, the layout of [`CameraUniform`], with helpers to unproject depth.
pub const CAMERA_WGSL: &str = include_str!("../shaders/camera.wgsl");

/// How a camera maps view space to the screen. The width follows the target's aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Things shrink with distance.
    Perspective {
        /// The vertical field of view in radians.
        fov_y: f32,
    },
    /// Things keep their size.
    Orthographic {
        /// The height of the view in world units.
        height: f32,
    },
}

/// A right-handed camera that looks down its own -z with +y up.
///
/// Depth is reversed, for precision: 1 at `near` and 0 at `far`. Clear depth to 0 and compare with `Greater`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it stands.
    pub position: Vec3,
    /// From view space to world space.
    pub rotation: Quat,
    /// Perspective or orthographic.
    pub projection: Projection,
    /// The distance of the near plane. Positive.
    pub near: f32,
    /// The distance of the far plane. Finite, so that every depth unprojects to a point.
    pub far: f32,
}

impl Default for Camera {
    fn default() -> Self {
        let projection = Projection::Perspective { fov_y: 45_f32.to_radians() };
        Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, projection, near: 0.05, far: 2000.0 }
    }
}

impl Camera {
    /// A perspective camera at `position` that looks at `target`, upright unless it looks straight up or down.
    pub fn looking_at(position: Vec3, target: Vec3) -> Self {
        let forward = (target - position).normalize_or(Vec3::NEG_Z);
        let up = if forward.y.abs() > 0.9999 { Vec3::NEG_Z } else { Vec3::Y };
        Self { position, rotation: view::look_to_quat(forward, up).inverse(), ..Self::default() }
    }

    /// A perspective camera that looks along `forward` and just sees all of `bounds` at this aspect ratio.
    pub fn framing(bounds: Bounds, forward: Vec3, aspect: f32) -> Self {
        let mut camera = Self::looking_at(Vec3::ZERO, forward);
        // A longer lens than the default, which distorts less.
        camera.projection = Projection::Perspective { fov_y: 32_f32.to_radians() };
        let projection = camera.projection_matrix(aspect);
        let zoom = Vec2::new(projection.x_axis.x, projection.y_axis.y) * 1.1;
        let needed = bounds.corners().map(|corner| {
            let corner = camera.rotation.inverse() * (corner - bounds.center());
            corner.z + (corner.truncate().abs() * zoom).max_element()
        });
        let distance = needed.into_iter().fold(bounds.radius() * 1.1, f32::max).max(1e-6);
        camera.position = bounds.center() - camera.forward() * distance;
        camera.with_range_for(bounds)
    }

    /// Sets `near` and `far` to suit a scene of this size, with room to move.
    pub fn with_range_for(self, bounds: Bounds) -> Self {
        let reach = (self.position.distance(bounds.center()) + bounds.radius()).max(1e-6);
        Self { near: reach * 1e-3, far: reach * 50.0, ..self }
    }

    /// The direction it looks in.
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// From world space to view space.
    pub fn view_matrix(&self) -> Mat4 {
        Mat4::from_quat(self.rotation.inverse()) * Mat4::from_translation(-self.position)
    }

    /// From view space to clip space, with reversed depth. `aspect` is width over height.
    pub fn projection_matrix(&self, aspect: f32) -> Mat4 {
        match self.projection {
            Projection::Perspective { fov_y } => directx::perspective(fov_y, aspect, self.far, self.near),
            Projection::Orthographic { height } => {
                let half = Vec2::new(aspect, 1.0) * height / 2.0;
                directx::orthographic(-half.x, half.x, -half.y, half.y, self.far, self.near)
            }
        }
    }
}

/// One frame's camera as shaders see it: `struct Camera` in [`CAMERA_WGSL`]. Depth is reversed, as in [`Camera`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct CameraUniform {
    /// From world space to view space.
    pub view: Mat4,
    /// From view space to clip space, with jitter.
    pub projection: Mat4,
    /// From world space to clip space, with jitter.
    pub view_projection: Mat4,
    /// The inverse of `projection`.
    pub inverse_projection: Mat4,
    /// The inverse of `view_projection`.
    pub inverse_view_projection: Mat4,
    /// The inverse of `view`.
    pub inverse_view: Mat4,
    /// Last frame's view-projection, without jitter.
    pub previous_view_projection: Mat4,
    /// Where the camera stands.
    pub position: Vec3,
    /// Frames before this one.
    pub frame: u32,
    /// How far the picture is shifted, in uv: what belongs at `uv` is drawn at `uv + jitter`.
    pub jitter: Vec2,
    /// The render size in pixels.
    pub size: Vec2,
    /// The distance of the near plane.
    pub near: f32,
    /// The distance of the far plane.
    pub far: f32,
    /// Seconds since last frame.
    pub time_step: f32,
    /// Seconds since the first frame.
    pub time: f32,
}

impl CameraUniform {
    /// A first frame: no jitter, no motion, and a time step of 1/60 s.
    pub fn new(camera: &Camera, size: [u32; 2]) -> Self {
        let size = Vec2::from(size.map(|side| side.max(1) as f32));
        let (view, projection) = (camera.view_matrix(), camera.projection_matrix(size.x / size.y));
        let inverse_view = Mat4::from_rotation_translation(camera.rotation, camera.position);
        let inverse_projection = projection.as_dmat4().inverse().as_mat4();
        Self {
            view,
            projection,
            view_projection: projection * view,
            inverse_projection,
            inverse_view_projection: inverse_view * inverse_projection,
            inverse_view,
            previous_view_projection: projection * view,
            position: camera.position,
            frame: 0,
            jitter: Vec2::ZERO,
            size,
            near: camera.near,
            far: camera.far,
            time_step: 1.0 / 60.0,
            time: 0.0,
        }
    }

    /// Makes this the frame that follows `previous` by `time_step` seconds.
    pub fn after(self, previous: &Self, time_step: f32) -> Self {
        Self {
            previous_view_projection: shift(-previous.jitter) * previous.view_projection,
            frame: previous.frame.wrapping_add(1),
            time: previous.time + time_step,
            time_step,
            ..self
        }
    }

    /// Shifts the picture by less than half a pixel, in a pattern that repeats every eight frames.
    pub fn jittered(self) -> Self {
        self.jittered_to(self.frame % 8)
    }

    pub(crate) fn differs_only_in_jitter(&self, other: &Self) -> bool {
        let fixed = |camera: &Self| (camera.view, camera.size, camera.near, camera.far);
        let [own, others] = [self, other].map(|camera| shift(-camera.jitter) * camera.projection);
        self.jitter != other.jitter && fixed(self) == fixed(other) && own.abs_diff_eq(others, 1e-6)
    }

    /// Shifts the picture to one point of the Halton sequence.
    pub(crate) fn jittered_to(self, point: u32) -> Self {
        let index = point + 1;
        let jitter = (Vec2::new(halton(index, 2), halton(index, 3)) - 0.5) / self.size;
        Self { jitter, ..self.shifted(jitter - self.jitter) }
    }

    /// Moves a first frame's picture by an offset in uv.
    pub(crate) fn with_lens_shift(self, uv: Vec2) -> Self {
        let shifted = self.shifted(uv);
        Self { previous_view_projection: shifted.view_projection, ..shifted }
    }

    /// Where the view's axis meets the screen, in device coordinates and without jitter.
    pub(crate) fn vanishing_point(&self) -> Vec2 {
        (shift(-self.jitter) * self.projection).project_point3(Vec3::NEG_Z).truncate()
    }

    fn shifted(self, uv: Vec2) -> Self {
        let (there, back) = (shift(uv), shift(-uv));
        Self {
            projection: there * self.projection,
            view_projection: there * self.view_projection,
            inverse_projection: self.inverse_projection * back,
            inverse_view_projection: self.inverse_view_projection * back,
            ..self
        }
    }
}

/// Moves clip space by an offset in uv.
fn shift(uv: Vec2) -> Mat4 {
    Mat4::from_translation(Vec3::new(2.0 * uv.x, -2.0 * uv.y, 0.0))
}

fn halton(index: u32, base: u32) -> f32 {
    if index == 0 { 0.0 } else { ((index % base) as f32 + halton(index / base, base)) / base as f32 }
}
