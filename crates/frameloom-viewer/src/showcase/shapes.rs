//! Meshes from formulas. Texture coordinates are in metres unless said otherwise.

use super::noise::{random, random_point};
use frameloom_passes::scene::{Mesh, Topology, Vertex};
use glam::{Quat, Vec2, Vec3, vec2, vec3};
use std::f32::consts::{PI, TAU};

#[derive(Default)]
pub struct Shape {
    pub vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl From<Shape> for Mesh {
    fn from(shape: Shape) -> Self {
        Mesh::new(Topology::Triangles, shape.vertices, shape.indices)
    }
}

impl Shape {
    /// Adds a smooth sheet over the unit square. It faces along the cross product of its two directions.
    pub fn sheet(
        mut self,
        [columns, rows]: [u32; 2],
        uv: impl Fn(Vec2, Vec3) -> Vec2,
        at: impl Fn(Vec2) -> Vec3,
    ) -> Self {
        let first = self.vertices.len() as u32;
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let place = vec2(column as f32 / columns as f32, row as f32 / rows as f32);
            // Just inside the edges, where a pole has a slope too.
            let inside = place.clamp(Vec2::splat(1e-3), Vec2::splat(1.0 - 1e-3));
            let slope = |along: Vec2| (at(inside + along * 1e-3) - at(inside - along * 1e-3)).normalize_or_zero();
            let (position, normal) = (at(place), slope(Vec2::X).cross(slope(Vec2::Y)).normalize_or(Vec3::Y));
            let uv = [uv(place, position).into(); 2];
            self.vertices.push(Vertex { position: position.into(), normal: normal.into(), uv, ..Vertex::default() });
            if row < rows && column < columns {
                let (here, above) = (first + row * (columns + 1) + column, columns + 1);
                self.indices.extend([0, 1, above + 1, 0, above + 1, above].map(|offset| here + offset));
            }
        }
        self
    }

    fn rectangle(self, center: Vec3, across: Vec3, up: Vec3) -> Self {
        let uv = |_, at: Vec3| vec2(at.dot(across.normalize()), -at.dot(up.normalize()));
        self.sheet([1, 1], uv, |p| center + across * (p.x - 0.5) + up * (p.y - 0.5))
    }
}

/// A box that stands on the origin.
pub fn block(size: Vec3) -> Shape {
    let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|across| (across, Vec3::Y));
    let faces = sides.into_iter().chain([(Vec3::X, Vec3::NEG_Z), (Vec3::X, Vec3::Z)]);
    faces.fold(Shape::default(), |shape, (across, up)| {
        shape.rectangle((across.cross(up) + Vec3::Y) * size / 2.0, across * size, up * size)
    })
}

/// An upright sheet that stands on the origin and faces +z.
pub fn pane(width: f32, height: f32) -> Shape {
    Shape::default().rectangle(Vec3::Y * height / 2.0, Vec3::X * width, Vec3::Y * height)
}

fn turned(turn: f32, [radius, height]: [f32; 2]) -> Vec3 {
    vec3(radius * (turn * TAU).sin(), height, radius * (turn * TAU).cos())
}

/// Turns an outline of radius and height around y, with a crease at each of its points.
pub fn lathe(sides: u32, outline: &[[f32; 2]]) -> Shape {
    let around = outline.iter().map(|[radius, _]| (radius * TAU / 2.0).ceil() * 2.0).fold(0.0, f32::max);
    outline.windows(2).fold(Shape::default(), |shape, ends| {
        let is_level = ends[0][1] == ends[1][1];
        let uv = |p: Vec2, at: Vec3| if is_level { vec2(at.x, at.z) } else { vec2(p.x * around, -at.y) };
        shape.sheet([sides, 1], uv, |p| turned(p.x, Vec2::from(ends[0]).lerp(ends[1].into(), p.y).into()))
    })
}

/// A ball of radius 1 around the origin.
pub fn ball(sides: u32) -> Shape {
    let at = |p: Vec2| turned(p.x, [(p.y * PI).sin(), -(p.y * PI).cos()]);
    Shape::default().sheet([sides, sides / 2], |p, _| p * vec2(4.0, -2.0), at)
}

/// A tube along a trefoil knot, about 2 across, facing +z.
pub fn knot() -> Shape {
    let ring = |t: f32| vec3((2.0 * t).sin(), (2.0 * t).cos(), 0.0);
    let path = |t: f32| ring(t) * (0.66 + 0.3 * (3.0 * t).cos()) + Vec3::Z * 0.34 * (3.0 * t).sin();
    Shape::default().sheet(
        [144, 16],
        |p, _| p * vec2(12.0, 1.0),
        |p| {
            let t = p.x * TAU;
            let along = (path(t + 0.01) - path(t - 0.01)).normalize();
            let out = (path(t) - ring(t) * 0.66).reject_from_normalized(along).normalize();
            path(t) + Quat::from_axis_angle(along, -p.y * TAU) * out * 0.17
        },
    )
}

/// A wall along x with a round arch that springs from the origin's height.
pub fn arch(size: Vec3, radius: f32) -> Shape {
    let curve = |t: f32| vec3(-(t * PI).cos(), (t * PI).sin(), 0.0) * radius;
    let top = |t: f32| vec3(curve(t).x, size.y, 0.0);
    let half_depth = Vec3::Z * size.z / 2.0;
    let underside = |p: Vec2| curve(p.x) + half_depth * (2.0 * p.y - 1.0);
    let mut shape = Shape::default().sheet([12, 1], |p, at| vec2(at.z, p.x * PI * radius), underside);
    let pier = size.x / 2.0 - radius;
    for side in [-1.0, 1.0] {
        let face = |p: Vec2| (curve(p.x).lerp(top(p.x), p.y) + half_depth) * vec3(side, 1.0, side);
        shape = shape.sheet([12, 1], |_, at| vec2(at.x * side, -at.y), face);
        for x in [-1.0, 1.0].map(|end| end * (radius + pier / 2.0)) {
            shape = shape.rectangle(
                vec3(x, size.y / 2.0, 0.0) + half_depth * side,
                Vec3::X * pier * side,
                Vec3::Y * size.y,
            );
        }
        shape = shape.rectangle(vec3(side * size.x, size.y, 0.0) / 2.0, Vec3::NEG_Z * size.z * side, Vec3::Y * size.y);
    }
    shape
}

/// Cards, each with the whole texture, that fill a ball of radius 1 and are shaded as if they were that ball.
pub fn foliage(cards: u32) -> Shape {
    (0..cards).fold(Shape::default(), |shape, card| {
        let center = random_point(card).normalize() * (0.35 + 0.45 * random(card + 7000));
        let (across, up) = (center.normalize() + random_point(card + 500)).normalize().any_orthonormal_pair();
        let mut shape = shape.sheet([1, 1], |p, _| p, |p| center + (across * (p.x - 0.5) + up * (p.y - 0.5)) * 0.75);
        for vertex in shape.vertices.iter_mut().rev().take(4) {
            vertex.normal = (Vec3::from(vertex.position) + Vec3::from(vertex.normal) * 0.3).normalize().into();
        }
        shape
    })
}
