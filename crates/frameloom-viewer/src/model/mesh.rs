//! A primitive becomes a mesh.

use super::accessor::{Accessor, Accessors};
use super::{draco, item, known, limits, skin};
use anyhow::{Context, Result, bail, ensure};
use frameloom_passes::scene::{Mesh, Topology, Vertex};
use glam::{Affine3A, Mat4, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::{Root, validation::Checked};

/// What decides the size of a primitive's mesh.
#[derive(Clone, Copy)]
pub struct Extent {
    pub mode: Mode,
    pub positions: u64,
    /// Indices, or else positions.
    listed: u64,
    has_normals: bool,
    /// Then every position is decoded, whether an index names it or not.
    is_compressed: bool,
}

impl Extent {
    /// As the JSON has it.
    pub fn declared(root: &Root, primitive: &Primitive, is_compressed: bool) -> Result<Self> {
        let attribute = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
        let count = |index| item(&root.accessors, index, "accessor").map(|accessor| accessor.count.0);
        let positions = count(attribute(Semantic::Positions).context("it has no positions")?)?;
        Ok(Self {
            mode: known(&primitive.mode, "mode")?,
            positions,
            listed: primitive.indices.map_or(Ok(positions), count)?,
            has_normals: attribute(Semantic::Normals).is_some(),
            is_compressed,
        })
    }

    pub fn check_all(extents: impl Iterator<Item = Self> + Clone) -> Result<()> {
        let total = |count: fn(Self) -> u64| extents.clone().map(count).fold(0, u64::saturating_add);
        limits::check(total(Self::index_count), limits::INDICES, "indices")?;
        limits::check(total(Self::vertex_count), limits::VERTICES, "vertices")
    }

    fn topology(self) -> Topology {
        match self.mode {
            Mode::Points => Topology::Points,
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::Lines,
            Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Topology::Triangles,
        }
    }

    fn is_flat(self) -> bool {
        !self.has_normals && self.topology() == Topology::Triangles
    }

    /// At most this many, as a list.
    pub fn index_count(self) -> u64 {
        self.listed.saturating_mul(match self.mode {
            Mode::Points | Mode::Lines | Mode::Triangles => 1,
            Mode::LineLoop | Mode::LineStrip => 2,
            Mode::TriangleStrip | Mode::TriangleFan => 3,
        })
    }

    /// Flat shading needs a vertex for each index. So does a small part of a big shared array, or it would cost as
    /// much as the whole, and have its bounds.
    fn shares_vertices(self) -> bool {
        !self.is_flat() && self.positions <= self.index_count()
    }

    fn vertex_count(self) -> u64 {
        let built = if self.shares_vertices() { self.positions } else { self.index_count() };
        if self.is_compressed { built.max(self.positions) } else { built }
    }
}

/// A primitive's accessors, each known to have an element for every vertex.
pub struct Source<'a> {
    mode: Mode,
    indices: Option<&'a Accessor<'a>>,
    positions: &'a Accessor<'a>,
    normals: Option<&'a Accessor<'a>>,
    tangents: Option<&'a Accessor<'a>>,
    uv: [Option<&'a Accessor<'a>>; 2],
    colors: Option<&'a Accessor<'a>>,
    influences: Vec<[&'a Accessor<'a>; 2]>,
    joint_matrices: &'a [Mat4],
}

impl<'a> Source<'a> {
    pub fn new(
        primitive: &Primitive,
        accessors: &'a Accessors,
        decoded: Option<&'a draco::Decoded>,
        joint_matrices: Option<&'a [Mat4]>,
    ) -> Result<Self> {
        let find = |semantic: &Semantic, width| {
            if let Some(values) = decoded.and_then(|decoded| decoded.attributes.get(semantic)) {
                values.check_width(&semantic.to_string(), width).context("an attribute in its Draco stream")?;
                return Ok(Some(values));
            }
            let index = primitive.attributes.get(&Checked::Valid(semantic.clone()));
            index.map(|&index| accessors.get(index, &semantic.to_string(), width)).transpose()
        };
        let positions = find(&Semantic::Positions, 3..=3)?.context("it has no positions")?;
        let attribute = |semantic: Semantic, width| match find(&semantic, width)? {
            Some(found) if found.count < positions.count => {
                bail!("its {} has {} elements for {} vertices", semantic.to_string(), found.count, positions.count)
            }
            found => Ok(found),
        };
        let mut influences = Vec::new();
        for set in (0..2).filter(|_| joint_matrices.is_some()) {
            let pair = attribute(Semantic::Joints(set), 4..=4)?.zip(attribute(Semantic::Weights(set), 4..=4)?);
            influences.extend(pair.map(<[_; 2]>::from));
        }
        let normals = attribute(Semantic::Normals, 3..=3)?;
        let (mode, indices) = match decoded {
            Some(decoded) => (decoded.mode, decoded.indices.as_ref()),
            None => {
                let indices = primitive.indices.map(|index| accessors.get(index, "indices", 1..=1));
                (known(&primitive.mode, "mode")?, indices.transpose()?)
            }
        };
        Ok(Self {
            mode,
            indices,
            positions,
            normals,
            tangents: attribute(Semantic::Tangents, 4..=4)?.filter(|_| normals.is_some()),
            uv: [attribute(Semantic::TexCoords(0), 2..=2)?, attribute(Semantic::TexCoords(1), 2..=2)?],
            colors: attribute(Semantic::Colors(0), 3..=4)?,
            influences,
            joint_matrices: joint_matrices.unwrap_or_default(),
        })
    }

    pub fn extent(&self) -> Extent {
        Extent {
            mode: self.mode,
            positions: self.positions.count as u64,
            listed: self.indices.unwrap_or(self.positions).count as u64,
            has_normals: self.normals.is_some(),
            is_compressed: false,
        }
    }

    pub fn is_skinned(&self) -> bool {
        !self.influences.is_empty()
    }

    pub fn build(&self) -> Result<Mesh> {
        let (count, extent) = (self.positions.count, self.extent());
        let listed = self.indices.map_or_else(|| Ok((0..count as u32).collect()), Accessor::indices)?;
        if let Some(index) = listed.iter().find(|&&index| index as usize >= count) {
            bail!("index {index} is out of range: it has {count} vertices");
        }
        let mut list = to_list(self.mode, listed);
        // A skinned instance has no transform to tell the renderer that it is mirrored.
        if extent.topology() == Topology::Triangles && self.is_skinned() {
            for triangle in list.as_chunks_mut::<3>().0 {
                if self.skinning(triangle[0] as usize)?.is_some_and(skin::mirrors) {
                    triangle.swap(1, 2);
                }
            }
        }
        let in_order = |count: usize| (0..count as u32).collect::<Vec<_>>();
        let (picked, indices) = match extent.shares_vertices() {
            true => (in_order(count), list),
            false => (list.clone(), in_order(list.len())),
        };
        let mut vertices: Vec<_> = picked.iter().map(|&index| self.vertex(index as usize)).collect::<Result<_>>()?;
        if extent.is_flat() {
            for triangle in vertices.as_chunks_mut::<3>().0 {
                let [a, b, c] = triangle.map(|vertex| Vec3::from(vertex.position));
                let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
                triangle.iter_mut().for_each(|vertex| vertex.normal = normal.into());
            }
        }
        Ok(Mesh::new(extent.topology(), vertices, indices))
    }

    fn skinning(&self, vertex: usize) -> Result<Option<Affine3A>> {
        skin::blend(vertex, &self.influences, self.joint_matrices)
    }

    fn vertex(&self, index: usize) -> Result<Vertex> {
        let color = self.colors.map_or([1.0; 4], |colors| colors.floats(index));
        let mut vertex = Vertex {
            position: self.positions.floats(index),
            normal: self.normals.map_or([0.0; 3], |normals| normals.floats(index)),
            tangent: self.tangents.map_or([0.0; 4], |tangents| tangents.floats(index)),
            uv: self.uv.map(|set| set.map_or([0.0; 2], |set| set.floats(index))),
            color: color.map(|channel| (channel * 65535.0 + 0.5) as u16),
        };
        if let Some(transform) = self.skinning(index)? {
            skin::pose(&mut vertex, transform);
        }
        ensure!(Vec3::from(vertex.position).is_finite(), "the position of vertex {index} is not finite");
        Ok(vertex)
    }
}

/// Unrolls strips, loops and fans, and drops an unfinished last primitive.
fn to_list(mode: Mode, mut indices: Vec<u32>) -> Vec<u32> {
    match mode {
        Mode::Points => indices,
        Mode::Lines => indices.as_chunks::<2>().0.concat(),
        Mode::Triangles => indices.as_chunks::<3>().0.concat(),
        Mode::LineStrip => indices.windows(2).flatten().copied().collect(),
        Mode::LineLoop => {
            indices.extend(indices.first().copied());
            to_list(Mode::LineStrip, indices)
        }
        Mode::TriangleStrip => {
            indices.windows(3).enumerate().flat_map(|(i, v)| [v[0], v[1 + i % 2], v[2 - i % 2]]).collect()
        }
        Mode::TriangleFan => indices.windows(3).flat_map(|v| [v[1], v[2], indices[0]]).collect(),
    }
}
