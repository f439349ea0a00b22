//! Fits the sun's shadow cascades to the view.

use crate::CameraUniform;
use crate::scene::Bounds;
use bytemuck::{Pod, Zeroable};
use glam::camera::rh::{proj::directx, view::look_to_mat4};
use glam::{Affine3A, FloatExt, Mat4, Vec3};

/// Each cascade reaches this many times as far as the one before.
const GROWTH: f32 = 2.8;

/// `Cascades` in `shaders/lighting/lights.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Cascades {
    pub view_projections: [Mat4; 4],
    texel_sizes: [f32; 4],
}

impl Cascades {
    /// Shadow edges stay still as the camera moves: a cascade is a ball, whose size does not depend on where the
    /// camera looks and changes only in steps, and it moves by whole texels.
    pub fn fit(camera: &CameraUniform, to_sun: Vec3, scene: Bounds, reach: f32, count: usize, texels: u32) -> Self {
        let light = look_to_mat4(Vec3::ZERO, -to_sun, to_sun.any_orthonormal_vector());
        let casters = scene.transformed(Affine3A::from_mat4(light));
        let margin = scene.radius() * 0.02 + 1e-6;
        let (near, far) = (-casters.max.z - margin, -casters.min.z + margin);

        let to_scene = camera.position.distance(scene.center());
        let start = (to_scene - scene.radius()).max(camera.near);
        let end = (to_scene + scene.radius()).min(camera.far).min(reach).max(start);
        let split =
            |index: usize| if index == 0 { start } else { start.lerp(end, GROWTH.powi(index as i32 - count as i32)) };

        let mut cascades = Self::zeroed();
        for index in 0..count {
            let slice = ball_around(camera, split(index), split(index + 1));
            let (center, radius) = if slice.1 < scene.radius() { slice } else { (scene.center(), scene.radius()) };
            let radius = (((radius * 1.02).max(1e-6).log2() * 4.0).ceil() / 4.0).exp2();
            let texel = 2.0 * radius / texels as f32;
            let center = (light.transform_point3(center) / texel).round() * texel;
            let (low, high) = (center - radius, center + radius);
            cascades.view_projections[index] = directx::orthographic(low.x, high.x, low.y, high.y, far, near) * light;
            cascades.texel_sizes[index] = texel;
        }
        cascades
    }
}

/// The middle and radius of the smallest ball around the part of the view between two depths.
fn ball_around(camera: &CameraUniform, near: f32, far: f32) -> (Vec3, f32) {
    let projection = camera.projection;
    let corner = projection.x_axis.x.recip().hypot(projection.y_axis.y.recip());
    let off_axis = |depth: f32| corner * (projection.w_axis.w - projection.z_axis.w * depth);
    let widening = (off_axis(far).powi(2) - off_axis(near).powi(2)) / (far - near).max(1e-12);
    let depth = ((near + far + widening) / 2.0).min(far);
    (camera.inverse_view.transform_point3(Vec3::NEG_Z * depth), (far - depth).hypot(off_axis(far)))
}
