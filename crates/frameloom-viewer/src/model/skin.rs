//! Puts skinned vertices in their rest pose, once.

use super::accessor::{Accessor, Accessors};
use super::item;
use anyhow::{Context, Result, ensure};
use frameloom_passes::scene::Vertex;
use glam::{Affine3A, Mat3, Mat4, Vec3, Vec4};
use gltf::json::Skin;

/// For each joint, from the mesh's space to the world.
pub fn joint_matrices(skin: &Skin, accessors: &Accessors, world: &[Affine3A]) -> Result<Vec<Mat4>> {
    let inverse_binds = skin.inverse_bind_matrices.map(|index| accessors.get(index, "inverseBindMatrices", 16..=16));
    let inverse_binds = inverse_binds.transpose()?;
    ensure!(
        inverse_binds.is_none_or(|matrices| matrices.count >= skin.joints.len()),
        "it has more joints than matrices"
    );
    let matrix = |(joint, &node)| {
        let inverse_bind =
            inverse_binds.map_or(Mat4::IDENTITY, |matrices| Mat4::from_cols_array(&matrices.floats(joint)));
        Ok(Mat4::from(*item(world, node, "node")?) * inverse_bind)
    };
    skin.joints.iter().enumerate().map(matrix).collect()
}

/// Moves `vertex`, which is element `source` of each pair of joints and weights.
pub fn pose(vertex: &mut Vertex, source: usize, influences: &[[&Accessor; 2]], matrices: &[Mat4]) -> Result<()> {
    let mut blend = Mat4::ZERO;
    for [joints, weights] in influences {
        let pairs = joints.floats::<4>(source).into_iter().zip(weights.floats::<4>(source));
        for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
            let matrix = matrices.get(joint as usize).with_context(|| format!("joint {joint} is not in its skin"))?;
            blend += *matrix * weight;
        }
    }
    let total_weight = blend.w_axis.w;
    if total_weight > 0.0 {
        let linear = Mat3::from_mat4(blend);
        let tangent = Vec4::from(vertex.tangent);
        vertex.position = ((blend * Vec3::from(vertex.position).extend(1.0)).truncate() / total_weight).into();
        vertex.normal = (linear * Vec3::from(vertex.normal)).normalize_or_zero().into();
        vertex.tangent = (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w).into();
    }
    Ok(())
}
