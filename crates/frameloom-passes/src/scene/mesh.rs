use super::Bounds;
use bytemuck::{Pod, Zeroable};

/// The one vertex format, 64 bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    /// In the mesh's space.
    pub position: [f32; 3],
    /// Zero for points and lines that are drawn unlit.
    pub normal: [f32; 3],
    /// The direction of growing u, and in w the sign of the bitangent. Zero has it derived for each pixel.
    pub tangent: [f32; 4],
    /// Two sets of texture coordinates.
    pub uv: [[f32; 2]; 2],
    /// Linear RGBA, with 65535 for 1.
    pub color: [u16; 4],
}

impl Default for Vertex {
    fn default() -> Self {
        Self { color: [u16::MAX; 4], ..Self::zeroed() }
    }
}

/// What a mesh's indices list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topology {
    /// Three indices each, counter-clockwise from the front.
    Triangles,
    /// Two indices each.
    Lines,
    /// One index each.
    Points,
}

/// Indexed geometry.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    /// What the indices list.
    pub topology: Topology,
    /// The vertices.
    pub vertices: Vec<Vertex>,
    /// Indices into `vertices`.
    pub indices: Vec<u32>,
    /// A box around all vertices, for culling.
    pub bounds: Bounds,
}

impl Mesh {
    /// A mesh, with its bounds measured.
    pub fn new(topology: Topology, vertices: Vec<Vertex>, indices: Vec<u32>) -> Self {
        let bounds = Bounds::around(vertices.iter().map(|vertex| vertex.position.into()));
        Self { topology, vertices, indices, bounds }
    }
}
