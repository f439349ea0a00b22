//! `EXT_mesh_gpu_instancing`: a node that shows its mesh many times.

use super::accessor::Accessors;
use super::{extension, hierarchy, item};
use anyhow::{Result, ensure};
use glam::Affine3A;
use gltf::json::{Accessor, Index, Node, Root};
use std::collections::BTreeMap;

pub const EXTENSION: &str = "EXT_mesh_gpu_instancing";

#[derive(Default, serde::Deserialize)]
struct Instancing {
    attributes: BTreeMap<String, Index<Accessor>>,
}

/// The copies of a node's mesh. Without the extension there is one.
pub struct Copies {
    pub count: u64,
    attributes: BTreeMap<String, Index<Accessor>>,
}

impl Copies {
    pub fn of(root: &Root, node: &Node) -> Result<Self> {
        let instancing = extension(node.extensions.as_ref().map(|all| &all.others), &[EXTENSION])?;
        let Instancing { attributes } = instancing.unwrap_or_default();
        let mut count = None;
        for (name, &index) in &attributes {
            let own = item(&root.accessors, index, "accessor")?.count.0;
            let first = *count.get_or_insert(own);
            ensure!(own == first, "its instance attribute {name:?} has {own} elements, and another has {first}");
        }
        Ok(Self { count: count.unwrap_or(1), attributes })
    }

    /// From the mesh's space to the node's, for each copy.
    pub fn transforms(&self, accessors: &Accessors) -> Result<Vec<Affine3A>> {
        let find =
            |name: &str, width| self.attributes.get(name).map(|&index| accessors.get(index, name, width..=width));
        let translations = find("TRANSLATION", 3).transpose()?;
        let rotations = find("ROTATION", 4).transpose()?;
        let scales = find("SCALE", 3).transpose()?;
        let transform = |copy| {
            hierarchy::compose(
                translations.map(|all| all.floats(copy)),
                rotations.map(|all| all.floats(copy)),
                scales.map(|all| all.floats(copy)),
            )
        };
        Ok((0..self.count as usize).map(transform).collect())
    }
}
