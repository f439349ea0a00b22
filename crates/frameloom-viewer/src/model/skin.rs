//! Puts skinned vertices in their rest pose, once.

use super::accessor::{Accessor, Accessors};
use super::item;
use anyhow::{Context, Result, ensure};
use frameloom_passes::scene::Vertex;
use glam::{Affine3A, Mat4, Vec3, Vec4};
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

/// The weighted mean of the joints of element `vertex` in each pair of joints and weights. `None` without a weight.
pub fn blend(vertex: usize, influences: &[[&Accessor; 2]], matrices: &[Mat4]) -> Result<Option<Affine3A>> {
    let mut sum = Mat4::ZERO;
    for [joints, weights] in influences {
        let pairs = joints.floats::<4>(vertex).into_iter().zip(weights.floats::<4>(vertex));
        for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
            let matrix = matrices.get(joint as usize).with_context(|| format!("joint {joint} is not in its skin"))?;
            sum += *matrix * weight;
        }
    }
    let total_weight = sum.w_axis.w;
    Ok((total_weight > 0.0).then(|| Affine3A::from_mat4(sum / total_weight)))
}

pub fn mirrors(transform: Affine3A) -> bool {
    transform.matrix3.determinant() < 0.0
}

pub fn pose(vertex: &mut Vertex, transform: Affine3A) {
    let (linear, tangent) = (transform.matrix3, Vec4::from(vertex.tangent));
    let handedness = if mirrors(transform) { -tangent.w } else { tangent.w };
    vertex.position = transform.transform_point3(vertex.position.into()).into();
    // A joint that flattens its vertices has no inverse.
    let (normal, turn) = (Vec3::from(vertex.normal), linear.inverse_or_zero().transpose());
    vertex.normal = (turn * normal).normalize_or(normal).into();
    vertex.tangent = (linear * tangent.truncate()).normalize_or_zero().extend(handedness).into();
}
