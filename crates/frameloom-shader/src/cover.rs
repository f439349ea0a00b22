//! What a full-screen vertex stage gives its fragments.

use crate::FULLSCREEN_WGSL;

/// A varying that changes evenly over the target.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Plane {
    /// Its value at the top left corner.
    pub origin: f64,
    /// How much it grows across the target, and down it.
    pub slopes: [f64; 2],
}

impl Plane {
    /// The components of the full-screen uv.
    pub const UV: [Self; 2] = [Self { origin: 0.0, slopes: [1.0, 0.0] }, Self { origin: 0.0, slopes: [0.0, 1.0] }];

    pub fn is_constant(self) -> bool {
        self.slopes == [0.0; 2]
    }

    /// What has at each pixel this plane's value at the pixel opposite, top to bottom.
    pub fn mirrored(self) -> Self {
        Self { origin: self.origin + self.slopes[1], slopes: [self.slopes[0], -self.slopes[1]] }
    }

    /// Its value at a point in clip space.
    fn at(self, [x, y]: Point) -> f64 {
        self.origin + self.slopes[0] * (x + 1.0) / 2.0 + self.slopes[1] * (1.0 - y) / 2.0
    }

    /// The plane that has these values at these points, of which the first three make a triangle.
    fn through(points: &[Point], values: &[f64]) -> Option<Self> {
        let (&[a, b, c], &[at_a, at_b, at_c]) = (points.first_chunk()?, values.first_chunk()?);
        let at = |p| (area([p, b, c]) * at_a + area([a, p, c]) * at_b + area([a, b, p]) * at_c) / area([a, b, c]);
        let origin = at([-1.0, 1.0]);
        let plane = Self { origin, slopes: [at([1.0, 1.0]) - origin, at([-1.0, -1.0]) - origin] };
        points.iter().zip(values).all(|(&point, value)| (plane.at(point) - value).abs() < 1e-9).then_some(plane)
    }
}

type Point = [f64; 2];

const CORNERS: [Point; 4] = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];

/// Twice a triangle's area, positive if it runs anticlockwise.
fn area([a, b, c]: [Point; 3]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// What a vertex shader returns for one index.
pub(crate) struct Vertex {
    pub position: [f64; 4],
    /// The location of each varying, whether it is interpolated, and its components where they are constants.
    pub varyings: Vec<(u32, bool, Vec<Option<f64>>)>,
}

/// Triangles that are proven to cover each pixel of the target once, with what is known of their varyings.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    points: Vec<Point>,
    pub(crate) depth: f64,
    varyings: Vec<(u32, Vec<Option<Plane>>)>,
}

impl Cover {
    /// That of [`FULLSCREEN_WGSL`], with the uv at this location.
    pub(crate) fn standard(location: u32) -> Self {
        let varyings = vec![(location, Plane::UV.map(Some).into())];
        Self { points: vec![[-1.0, 1.0], [-1.0, -3.0], [3.0, 1.0]], depth: 0.0, varyings }
    }

    /// Takes three vertices as a triangle, four as a strip and six as a list.
    pub(crate) fn of(vertices: &[Vertex]) -> Option<Self> {
        let first = vertices.first()?;
        let depth = first.position[2];
        let is_level = |vertex: &Vertex| vertex.position[2..] == [depth, 1.0];
        let points = vertices.iter().map(|vertex| [vertex.position[0], vertex.position[1]]).collect();
        let mut cover = Self { points, depth, varyings: Vec::new() };
        if !((0.0..=1.0).contains(&depth) && vertices.iter().all(is_level) && cover.covers()) {
            return None;
        }
        for (index, &(location, smooth, ref components)) in first.varyings.iter().enumerate() {
            let plane = |lane: usize| {
                let values: Option<Vec<_>> = vertices.iter().map(|vertex| vertex.varyings[index].2[lane]).collect();
                Plane::through(&cover.points, &values?).filter(|plane| smooth || plane.is_constant())
            };
            let planes = (0..components.len()).map(plane).collect();
            cover.varyings.push((location, planes));
        }
        Some(cover)
    }

    /// How many vertices to draw. Four make a strip, and three or six a list.
    pub fn vertices(&self) -> u32 {
        self.points.len() as u32
    }

    fn triangles(&self) -> Vec<[Point; 3]> {
        match self.points[..] {
            [a, b, c, d] => vec![[a, b, c], [c, b, d]],
            _ => self.points.as_chunks().0.to_vec(),
        }
    }

    fn covers(&self) -> bool {
        let outline = match self.triangles()[..] {
            [only] => only.to_vec(),
            // Two triangles on either side of an edge that they share. Far larger ones are an accident of the formula
            // for a single triangle, which was not meant for more indices.
            [first, second] if self.points.as_flattened().iter().all(|coordinate| coordinate.abs() <= 2.0) => {
                let lone = |of: [Point; 3], other: [Point; 3]| of.into_iter().find(|point| !other.contains(point));
                let shared: Vec<_> = first.into_iter().filter(|point| second.contains(point)).collect();
                match (lone(first, second), &shared[..], lone(second, first)) {
                    (Some(a), &[b, d], Some(c)) if area([b, d, a]) * area([b, d, c]) < 0.0 => vec![a, b, c, d],
                    _ => return false,
                }
            }
            _ => return false,
        };
        // What lies on the inner side of every edge is inside, whether or not the outline is convex.
        let edges = || outline.iter().zip(outline.iter().cycle().skip(1));
        let turn: f64 = edges().map(|(&a, &b)| area([a, b, [0.0; 2]])).sum();
        turn != 0.0 && edges().all(|(&a, &b)| CORNERS.iter().all(|&corner| area([a, b, corner]) * turn >= 0.0))
    }

    /// Whether its triangles face the front, if they agree.
    pub(crate) fn faces_front(&self) -> Option<bool> {
        let faces: Vec<_> = self.triangles().into_iter().map(|triangle| area(triangle) > 0.0).collect();
        faces.iter().all(|&face| face == faces[0]).then_some(faces[0])
    }

    /// The components of the varying at a location, each where it is known.
    pub(crate) fn planes(&self, location: u32) -> Option<&[Option<Plane>]> {
        self.varyings.iter().find(|varying| varying.0 == location).map(|varying| &varying.1[..])
    }

    /// A vertex stage that draws the same triangles, and gives each pair of planes as a `vec2f`.
    pub(crate) fn vertex_wgsl(&self, pairs: &[[Plane; 2]]) -> String {
        if pairs == [Plane::UV] && (&self.points, self.depth) == (&Self::standard(0).points, 0.0) {
            return FULLSCREEN_WGSL.into();
        }
        let members: String = (0..pairs.len()).map(|index| format!("@location({index}) v{index}: vec2f, ")).collect();
        let vertex = |&point: &Point| {
            let values = pairs.iter().map(|pair| format!(", vec2f({:?}, {:?})", pair[0].at(point), pair[1].at(point)));
            format!(
                "Vertex(vec4f({:?}, {:?}, {:?}, 1){}),\n",
                point[0],
                point[1],
                self.depth,
                values.collect::<String>()
            )
        };
        format!(
            "struct Vertex {{ @builtin(position) position: vec4f, {members}}}\n\
             @vertex fn fullscreen(@builtin(vertex_index) index: u32) -> Vertex {{\n\
             var vertices = array(\n{});\nreturn vertices[index];\n}}\n",
            self.points.iter().map(vertex).collect::<String>()
        )
    }
}
