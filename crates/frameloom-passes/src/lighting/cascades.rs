//! Fits the sun's shadow cascades to the view.

use crate::CameraUniform;
use crate::scene::Bounds;
use bytemuck::{Pod, Zeroable};
use glam::camera::rh::{proj::directx, view::look_to_mat4};
use glam::{Affine3A, FloatExt, Mat4, Vec2, Vec3};
use std::ops::Range;

/// Each cascade reaches this many times as far as the one before.
const GROWTH: f32 = 2.8;
/// How far a cascade may be from where it would be centred, as a share of half its side.
const DRIFT: f32 = 0.25;

/// `Cascades` in `shaders/lighting/shade.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Cascades {
    pub view_projections: [Mat4; 4],
    texel_sizes: [f32; 4],
}

/// What a cascade covers, as the sun sees it.
#[derive(Clone, Copy)]
struct Square {
    center: Vec2,
    half_side: f32,
}

/// Remembers where the cascades lie, to leave each there for as long as it serves.
///
/// A cascade is the square around a ball around its slice of the view. Its size therefore does not depend on where
/// the camera looks, and the slice has room to move inside it. Its size changes in steps and it moves by whole texels,
/// so shadow edges stay still.
#[derive(Default)]
pub(super) struct Placement {
    to_sun: Vec3,
    squares: [Option<Square>; 4],
}

/// What the user asked of the cascades.
pub(super) struct Layout {
    pub reach: f32,
    pub count: usize,
    pub texels: u32,
}

impl Placement {
    pub fn fit(&mut self, camera: &CameraUniform, to_sun: Vec3, scene: Bounds, layout: Layout) -> Cascades {
        let Layout { reach, count, texels } = layout;
        if self.to_sun != to_sun {
            *self = Self { to_sun, ..Self::default() };
        }
        let light = look_to_mat4(Vec3::ZERO, -to_sun, to_sun.any_orthonormal_vector());
        let casters = scene.transformed(Affine3A::from_mat4(light));
        let margin = scene.radius() * 0.02 + 1e-6;
        let (near, far) = (-casters.max.z - margin, -casters.min.z + margin);

        let to_scene = camera.position.distance(scene.center());
        let start = (to_scene - scene.radius()).max(camera.near);
        let end = (to_scene + scene.radius()).min(camera.far).min(reach).max(start);
        let split =
            |index: usize| if index == 0 { start } else { start.lerp(end, GROWTH.powi(index as i32 - count as i32)) };

        let mut cascades = Cascades::zeroed();
        for (index, placed) in self.squares.iter_mut().enumerate().take(count) {
            let depths = split(index)..split(index + 1);
            let ball = ball_around(camera, depths.clone());
            let (center, radius) = if ball.1 < scene.radius() { ball } else { (scene.center(), scene.radius()) };
            let half_side = (((radius * 1.02).max(1e-6).log2() * 4.0).ceil() / 4.0).exp2();
            let centered = Square { center: light.transform_point3(center).truncate(), half_side }.within(casters);

            let slice = Bounds::around(corners(camera, depths).map(|corner| light.transform_point3(corner)));
            let needed = Bounds { min: slice.min.max(casters.min), max: slice.max.min(casters.max) };
            let texel = 2.0 * half_side / texels as f32;
            let square = *placed.insert(centered.follow(*placed, needed, texel));

            let (low, high) = (square.center - half_side, square.center + half_side);
            cascades.view_projections[index] = directx::orthographic(low.x, high.x, low.y, high.y, far, near) * light;
            cascades.texel_sizes[index] = texel;
        }
        cascades
    }
}

impl Square {
    /// Moves it back from where nothing is. One that spans the scene then never has to move.
    fn within(self, scene: Bounds) -> Self {
        let (middle, half_size) = (scene.center().truncate(), scene.size().truncate() / 2.0);
        let freedom = (half_size - self.half_side * 0.95).max(Vec2::ZERO);
        Self { center: middle + (self.center - middle).max(-freedom).min(freedom), ..self }
    }

    /// Where to put a cascade that would be centred here, and must cover `needed`.
    fn follow(self, earlier: Option<Self>, needed: Bounds, texel: f32) -> Self {
        let moved = |by: Vec2| Self { center: ((self.center + by) / texel).round() * texel, ..self };
        let Some(earlier) = earlier.filter(|earlier| earlier.half_side == self.half_side) else {
            return moved(Vec2::ZERO);
        };
        let (drift, most_drift) = (self.center - earlier.center, DRIFT * self.half_side);
        // Shading leaves a cascade a few texels before its edge.
        let serves = |square: &Self| square.covers(needed, 5.0 * texel);
        if drift.length() <= most_drift && serves(&earlier) {
            return earlier;
        }
        // After a cut nothing tells where the camera goes next. Otherwise the cascade steps ahead of it.
        if drift.length() > 2.0 * most_drift {
            return moved(Vec2::ZERO);
        }
        let ahead = [0.8, 0.4, 0.2].map(|share| moved(drift.normalize_or_zero() * most_drift * share));
        ahead.into_iter().find(serves).unwrap_or(moved(Vec2::ZERO))
    }

    fn covers(&self, bounds: Bounds, margin: f32) -> bool {
        let reach = (self.center - bounds.min.truncate()).max(bounds.max.truncate() - self.center);
        reach.max_element() <= self.half_side - margin
    }
}

/// How far the view reaches from its axis at a depth, sideways and upwards.
fn half_size(camera: &CameraUniform, depth: f32) -> Vec2 {
    let projection = camera.projection;
    // Rounded, so that what is left of the jitter never changes a cascade's size.
    let lopsided = 1.0 + (camera.vanishing_point().abs() * 256.0).round() / 256.0;
    lopsided * (projection.w_axis.w - projection.z_axis.w * depth) / Vec2::new(projection.x_axis.x, projection.y_axis.y)
}

/// The corners of the part of the view between two depths.
fn corners(camera: &CameraUniform, depths: Range<f32>) -> [Vec3; 8] {
    Bounds { min: Vec3::new(-1.0, -1.0, depths.start), max: Vec3::new(1.0, 1.0, depths.end) }.corners().map(|corner| {
        camera.inverse_view.transform_point3((corner.truncate() * half_size(camera, corner.z)).extend(-corner.z))
    })
}

/// The middle and radius of the smallest ball around the part of the view between two depths.
fn ball_around(camera: &CameraUniform, Range { start: near, end: far }: Range<f32>) -> (Vec3, f32) {
    let off_axis = |depth: f32| half_size(camera, depth).length();
    let widening = (off_axis(far).powi(2) - off_axis(near).powi(2)) / (far - near).max(1e-12);
    let depth = ((near + far + widening) / 2.0).min(far);
    (camera.inverse_view.transform_point3(Vec3::NEG_Z * depth), (far - depth).hypot(off_axis(far)))
}
