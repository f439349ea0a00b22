//! Which primitives the shown nodes place. Their sizes are checked from the JSON alone, before anything is decoded.

use super::accessor::Accessors;
use super::files::Files;
use super::hierarchy::Hierarchy;
use super::instancing::Copies;
use super::mesh::{Extent, Source};
use super::{draco, in_parallel, item, limits, skin};
use anyhow::{Context, Result, ensure};
use frameloom_passes::scene::{Instance, Mesh};
use glam::Affine3A;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::{self, Index, Root, validation::Checked};
use std::collections::{HashMap, hash_map::Entry};

/// A primitive with one skin or none, which becomes one mesh of the scene.
struct Part<'a> {
    mesh: Index<json::Mesh>,
    number: usize,
    primitive: &'a Primitive,
    skin: Option<Index<json::Skin>>,
    draco: Option<draco::Stream>,
    extent: Extent,
}

impl<'a> Part<'a> {
    fn new(root: &'a Root, node: &json::Node, mesh: Index<json::Mesh>, number: usize) -> Result<Self> {
        let primitive = &root.meshes[mesh.value()].primitives[number];
        primitive.material.map(|index| item(&root.materials, index, "material")).transpose()?;
        let draco = draco::Stream::of(primitive)?;
        let extent = Extent::declared(root, primitive, draco.is_some())?;
        Ok(Self { mesh, number, primitive, skin: node.skin, draco, extent })
    }

    fn name(&self) -> String {
        name(self.mesh, self.number)
    }
}

fn name(mesh: Index<json::Mesh>, number: usize) -> String {
    format!("mesh {mesh}, primitive {number}")
}

/// A node that shows a mesh.
struct Placed {
    node: usize,
    copies: Copies,
    parts: Vec<usize>,
}

pub struct Placement<'a> {
    root: &'a Root,
    hierarchy: &'a Hierarchy,
    parts: Vec<Part<'a>>,
    placed: Vec<Placed>,
}

impl<'a> Placement<'a> {
    pub fn new(root: &'a Root, hierarchy: &'a Hierarchy) -> Result<Self> {
        let mut placement = Self { root, hierarchy, parts: Vec::new(), placed: Vec::new() };
        let (mut known, mut total) = (HashMap::new(), 0_u64);
        for &index in &hierarchy.shown {
            let node = &root.nodes[index];
            let Some(mesh) = node.mesh else { continue };
            let node_name = || format!("node {index}");
            let primitives = &item(&root.meshes, mesh, "mesh").with_context(node_name)?.primitives;
            node.skin.map(|skin| item(&root.skins, skin, "skin")).transpose().with_context(node_name)?;
            let copies = Copies::of(root, node).with_context(node_name)?;
            total = total.saturating_add(copies.count.max(1).saturating_mul(primitives.len() as u64));
            limits::check(total, limits::INSTANCES, "placed primitives")?;

            let mut parts = Vec::new();
            // glTF says to skip a primitive without positions.
            let positions = Checked::Valid(Semantic::Positions);
            for number in (0..primitives.len()).filter(|&number| primitives[number].attributes.contains_key(&positions))
            {
                parts.push(match known.entry((mesh, number, node.skin)) {
                    Entry::Occupied(part) => *part.get(),
                    Entry::Vacant(part) => {
                        placement.parts.push(Part::new(root, node, mesh, number).with_context(|| name(mesh, number))?);
                        *part.insert(placement.parts.len() - 1)
                    }
                });
            }
            if !parts.is_empty() {
                placement.placed.push(Placed { node: index, copies, parts });
            }
        }
        Extent::check_all(placement.parts.iter().map(|part| part.extent))?;
        Ok(placement)
    }

    /// A primitive without a material gets the one after the file's own.
    pub fn build(&self, files: &Files) -> Result<(Vec<Mesh>, Vec<Instance>)> {
        let Self { root, hierarchy, parts, .. } = self;
        let accessors = Accessors::new(root, files)?;
        let joints = |(index, skin)| {
            skin::joint_matrices(skin, &accessors, &hierarchy.world).with_context(|| format!("skin {index}"))
        };
        let skins: Vec<_> = root.skins.iter().enumerate().map(joints).collect::<Result<_>>()?;

        let decoded = in_parallel(parts, |_, part| {
            let decode = |stream: &draco::Stream| stream.decode(root, files, part.primitive, part.extent);
            part.draco.as_ref().map(decode).transpose().with_context(|| part.name())
        })?;
        let sources = in_parallel(parts, |index, part| {
            let joints = part.skin.map(|skin| &skins[skin.value()][..]);
            Source::new(part.primitive, &accessors, decoded[index].as_ref(), joints).with_context(|| part.name())
        })?;
        // Draco may give a few more vertices than were declared.
        Extent::check_all(sources.iter().map(Source::extent))?;
        let meshes = in_parallel(parts, |index, part| sources[index].build().with_context(|| part.name()))?;

        let mut instances = Vec::new();
        for Placed { node, copies, parts: placed } in &self.placed {
            let copies = copies.transforms(&accessors).with_context(|| format!("node {node}"))?;
            for &mesh in placed {
                let material = parts[mesh].primitive.material.map_or(root.materials.len(), |index| index.value());
                // Joints alone place a skinned mesh.
                let world = if sources[mesh].is_skinned() { Affine3A::IDENTITY } else { hierarchy.world[*node] };
                for &copy in &copies {
                    let transform = world * copy;
                    ensure!(transform.is_finite(), "the transform of an instance of node {node} is not finite");
                    instances.push(Instance { mesh, material, transform });
                }
            }
        }
        Ok((meshes, instances))
    }
}
