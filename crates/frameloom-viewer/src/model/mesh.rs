//! Primitives become meshes, and the nodes that show them instances.

use super::accessor::{Accessor, Accessors};
use super::hierarchy::Hierarchy;
use super::{item, known, limits, skin};
use anyhow::{Context, Result, bail, ensure};
use frameloom_passes::scene::{Instance, Mesh, Topology, Vertex};
use glam::{Affine3A, Mat4, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::{Root, validation::Checked};
use rayon::prelude::*;
use std::collections::{HashMap, hash_map::Entry};

/// A primitive without a material gets the one after the file's own.
pub fn place_all(root: &Root, accessors: &Accessors, hierarchy: &Hierarchy) -> Result<(Vec<Mesh>, Vec<Instance>)> {
    let joints = |(index, skin)| {
        skin::joint_matrices(skin, accessors, &hierarchy.world).with_context(|| format!("skin {index}"))
    };
    let skins: Vec<_> = root.skins.iter().enumerate().map(joints).collect::<Result<_>>()?;

    let (mut sources, mut instances, mut converted) = (Vec::new(), Vec::new(), HashMap::new());
    let mut placed = 0;
    for &index in &hierarchy.shown {
        let node = &root.nodes[index];
        let Some(mesh) = node.mesh else { continue };
        let primitives = &item(&root.meshes, mesh, "mesh").with_context(|| format!("node {index}"))?.primitives;
        let joints = node.skin.map(|skin| item(&skins, skin, "skin")).transpose()?;
        placed += primitives.len() as u64;
        limits::check(placed, limits::INSTANCES, "placed primitives")?;
        // glTF says to skip a primitive without positions.
        let has_positions =
            |primitive: &Primitive| primitive.attributes.contains_key(&Checked::Valid(Semantic::Positions));
        for (number, primitive) in primitives.iter().enumerate().filter(|(_, primitive)| has_positions(primitive)) {
            let name = move || format!("mesh {mesh}, primitive {number}");
            let slot = match converted.entry((mesh, number, node.skin)) {
                Entry::Occupied(slot) => *slot.get(),
                Entry::Vacant(slot) => {
                    sources.push((Source::new(primitive, accessors, joints).with_context(name)?, name));
                    *slot.insert(sources.len() - 1)
                }
            };
            primitive.material.map(|index| item(&root.materials, index, "material")).transpose().with_context(name)?;
            let material = primitive.material.map_or(root.materials.len(), |index| index.value());
            // Joints alone place a skinned mesh.
            let is_skinned = !sources[slot].0.influences.is_empty();
            let transform = if is_skinned { Affine3A::IDENTITY } else { hierarchy.world[index] };
            instances.push(Instance { mesh: slot, material, transform });
        }
    }

    limits::check(sources.iter().map(|(source, _)| source.index_count()).sum(), limits::INDICES, "indices")?;
    limits::check(sources.iter().map(|(source, _)| source.vertex_count()).sum(), limits::VERTICES, "vertices")?;
    // Collected in two steps, so that the error is the first one and not the fastest.
    let meshes: Vec<_> = sources.par_iter().map(|(source, name)| source.build().with_context(name)).collect();
    Ok((meshes.into_iter().collect::<Result<_>>()?, instances))
}

/// A primitive's accessors, each known to have an element for every vertex.
struct Source<'a> {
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
    fn new(primitive: &Primitive, accessors: &'a Accessors, joint_matrices: Option<&'a Vec<Mat4>>) -> Result<Self> {
        let find = |semantic: &Semantic, width| {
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
        Ok(Self {
            mode: known(&primitive.mode, "mode")?,
            indices: primitive.indices.map(|index| accessors.get(index, "indices", 1..=1)).transpose()?,
            positions,
            normals,
            tangents: attribute(Semantic::Tangents, 4..=4)?.filter(|_| normals.is_some()),
            uv: [attribute(Semantic::TexCoords(0), 2..=2)?, attribute(Semantic::TexCoords(1), 2..=2)?],
            colors: attribute(Semantic::Colors(0), 3..=4)?,
            influences,
            joint_matrices: joint_matrices.map_or(&[], Vec::as_slice),
        })
    }

    fn topology(&self) -> Topology {
        match self.mode {
            Mode::Points => Topology::Points,
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::Lines,
            Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Topology::Triangles,
        }
    }

    fn is_flat(&self) -> bool {
        self.normals.is_none() && self.topology() == Topology::Triangles
    }

    /// At most this many, as a list.
    fn index_count(&self) -> u64 {
        let listed = self.indices.unwrap_or(self.positions).count as u64;
        match self.mode {
            Mode::Points | Mode::Lines | Mode::Triangles => listed,
            Mode::LineLoop | Mode::LineStrip => listed * 2,
            Mode::TriangleStrip | Mode::TriangleFan => listed * 3,
        }
    }

    /// Flat shading needs a vertex for each index. So does a small part of a big shared array, or it would cost as
    /// much as the whole, and have its bounds.
    fn shares_vertices(&self) -> bool {
        !self.is_flat() && self.positions.count as u64 <= self.index_count()
    }

    fn vertex_count(&self) -> u64 {
        if self.shares_vertices() { self.positions.count as u64 } else { self.index_count() }
    }

    fn build(&self) -> Result<Mesh> {
        let count = self.positions.count;
        let listed = self.indices.map_or_else(|| Ok((0..count as u32).collect()), Accessor::indices)?;
        if let Some(index) = listed.iter().find(|&&index| index as usize >= count) {
            bail!("index {index} is out of range: it has {count} vertices");
        }
        let mut list = to_list(self.mode, listed);
        // A skinned instance has no transform to tell the renderer that it is mirrored.
        if self.topology() == Topology::Triangles && !self.influences.is_empty() {
            for triangle in list.as_chunks_mut::<3>().0 {
                if self.skinning(triangle[0] as usize)?.is_some_and(skin::mirrors) {
                    triangle.swap(1, 2);
                }
            }
        }
        let in_order = |count: usize| (0..count as u32).collect::<Vec<_>>();
        let (picked, indices) = match self.shares_vertices() {
            true => (in_order(count), list),
            false => (list.clone(), in_order(list.len())),
        };
        let mut vertices: Vec<_> = picked.iter().map(|&index| self.vertex(index as usize)).collect::<Result<_>>()?;
        if self.is_flat() {
            for triangle in vertices.as_chunks_mut::<3>().0 {
                let [a, b, c] = triangle.map(|vertex| Vec3::from(vertex.position));
                let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
                triangle.iter_mut().for_each(|vertex| vertex.normal = normal.into());
            }
        }
        Ok(Mesh::new(self.topology(), vertices, indices))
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
