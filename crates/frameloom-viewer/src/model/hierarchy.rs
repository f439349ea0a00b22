//! The node trees: world transforms, and which nodes the shown scene holds. No recursion, so depth costs no stack.

use super::item;
use anyhow::{Context, Result, bail, ensure};
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use gltf::json::{Node, Root};

pub struct Hierarchy {
    /// Of every node, shown or not: a skin's joints may be anywhere.
    pub world: Vec<Affine3A>,
    /// The nodes of the default scene, else of the first, else all.
    pub shown: Vec<usize>,
}

impl Hierarchy {
    pub fn new(root: &Root) -> Result<Self> {
        let nodes = &root.nodes;
        let mut parents = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for &child in node.children.iter().flatten() {
                item(nodes, child, "node").with_context(|| format!("a child of node {index}"))?;
                if let Some(other) = parents[child.value()].replace(index) {
                    bail!("node {child} is a child of nodes {other} and {index}: it may have one parent, and no cycle");
                }
            }
        }

        let mut is_shown = vec![root.scenes.is_empty(); nodes.len()];
        let scene = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?.or(root.scenes.first());
        for &index in scene.iter().flat_map(|scene| &scene.nodes) {
            item(nodes, index, "node").context("the scene")?;
            is_shown[index.value()] = true;
        }

        let mut world = vec![None; nodes.len()];
        let tops = (0..nodes.len()).filter(|&index| parents[index].is_none());
        let mut pending: Vec<_> = tops.map(|index| (index, Affine3A::IDENTITY)).collect();
        while let Some((index, parent)) = pending.pop() {
            let transform = parent * local_transform(&nodes[index]);
            ensure!(transform.is_finite(), "the transform of node {index} is not finite");
            world[index] = Some(transform);
            for child in nodes[index].children.iter().flatten().map(|child| child.value()) {
                is_shown[child] |= is_shown[index];
                pending.push((child, transform));
            }
        }

        let reached = |(index, transform): (usize, Option<_>)| {
            transform.with_context(|| format!("the ancestors of node {index} form a cycle"))
        };
        let world = world.into_iter().enumerate().map(reached).collect::<Result<_>>()?;
        Ok(Self { world, shown: (0..nodes.len()).filter(|&index| is_shown[index]).collect() })
    }
}

fn local_transform(node: &Node) -> Affine3A {
    if let Some(matrix) = &node.matrix {
        return Affine3A::from_mat4(Mat4::from_cols_array(matrix));
    }
    compose(node.translation, node.rotation.map(|rotation| rotation.0), node.scale)
}

/// Scales, rotates and then translates.
pub fn compose(translation: Option<[f32; 3]>, rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> Affine3A {
    let rotation = rotation.and_then(|rotation| Vec4::from(rotation).try_normalize());
    Affine3A::from_scale_rotation_translation(
        scale.map_or(Vec3::ONE, Vec3::from),
        rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
        translation.map_or(Vec3::ZERO, Vec3::from),
    )
}
