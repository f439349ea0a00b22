//! Groups instances that one draw can serve, in an order that changes pipelines and materials rarely.

use super::assets::{Assets, Part};
use crate::scene::{AlphaMode, Instance, Topology};
use bytemuck::{Pod, Zeroable};
use frameloom::GrowableBuffer;
use glam::Vec3;
use std::ops::Range;

/// One workgroup culls a batch, so a longer one is split to keep the GPU busy.
const MOST_MEMBERS: usize = 4096;

/// What decides a mesh's pipeline. Masked ones sort last, since they draw faster behind depth that is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variant {
    pub is_masked: bool,
    pub topology: Topology,
    pub is_double_sided: bool,
    pub is_mirrored: bool,
}

impl Variant {
    pub const PLAIN: Self =
        Self { is_masked: false, topology: Topology::Triangles, is_double_sided: false, is_mirrored: false };
}

pub(crate) struct Batch {
    /// An index into its group's variants.
    pub variant: usize,
    pub material: usize,
    pub mesh: usize,
    /// Its part of the buffer that lists instances.
    pub members: Range<u32>,
    /// Its indirect draws: one for each part of its mesh that is culled by itself. A blended batch has none.
    pub draws: Range<u32>,
    /// The mean of its instances' middles in the world, as they stood when they were grouped.
    pub center: Vec3,
}

#[derive(Default)]
pub(crate) struct Group {
    pub variants: Vec<Variant>,
    pub batches: Vec<Batch>,
}

#[derive(Default)]
pub(crate) struct Batches {
    pub opaque: Group,
    /// The instances in opaque batches, which come first in the list.
    pub opaque_members: u32,
    pub opaque_draws: u32,
    /// A batch for each instance, so that they can be sorted.
    pub blended: Group,
}

/// `Batch` in `shaders/geometry/cull.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct GpuBatch {
    center: Vec3,
    first_member: u32,
    half_size: Vec3,
    member_count: u32,
    index_count: u32,
    first_index: u32,
    base_vertex: i32,
    padding: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    is_blended: bool,
    variant: Variant,
    material: usize,
    mesh: usize,
}

fn key(&Instance { mesh, material, transform }: &Instance, assets: &Assets) -> Key {
    let surface = &assets.materials[material];
    let variant = Variant {
        is_masked: matches!(surface.alpha, AlphaMode::Mask(_)),
        topology: assets.meshes[mesh].topology,
        is_double_sided: surface.double_sided,
        is_mirrored: transform.matrix3.determinant() < 0.0,
    };
    Key { is_blended: surface.alpha == AlphaMode::Blend, variant, material, mesh }
}

/// Whether the batches still hold after `old` becomes `new`.
pub(super) fn stays_in_place(old: &Instance, new: &Instance, assets: &Assets) -> bool {
    let before = key(old, assets);
    before == key(new, assets) && !before.is_blended
}

impl Batches {
    /// Also fills the opaque batches' descriptions and the list of instances, for the GPU.
    pub(super) fn new(
        instances: &[Instance],
        assets: &Assets,
        described: &mut GrowableBuffer<GpuBatch>,
        members: &mut GrowableBuffer<u32>,
    ) -> Self {
        let mut sorted: Vec<_> = instances.iter().map(|instance| key(instance, assets)).zip(0_u32..).collect();
        sorted.sort_unstable();
        described.clear();
        members.clear();
        let mut all = Self::default();
        for run in sorted.chunk_by(|(a, _), (b, _)| a == b && !a.is_blended).flat_map(|run| run.chunks(MOST_MEMBERS)) {
            let Key { is_blended, variant, material, mesh } = run[0].0;
            let (first_member, member_count) = (members.len() as u32, run.len() as u32);
            members.extend(run.iter().map(|&(_, index)| index));

            let group = if is_blended { &mut all.blended } else { &mut all.opaque };
            if group.variants.last() != Some(&variant) {
                group.variants.push(variant);
            }
            let variant = group.variants.len() - 1;
            let range = &assets.meshes[mesh];
            let whole = [Part { bounds: range.bounds, indices: range.indices.clone() }];
            // A batch's draws share its list of visible instances, so they can differ only if it has one.
            let parts = match is_blended {
                true => &[][..],
                false if member_count == 1 && !range.parts.is_empty() => &range.parts,
                false => &whole,
            };
            let draws = all.opaque_draws..all.opaque_draws + parts.len() as u32;
            all.opaque_draws = draws.end;
            let members = first_member..first_member + member_count;
            let middle =
                |&(_, index): &(Key, u32)| instances[index as usize].transform.transform_point3(range.bounds.center());
            let center = run.iter().map(middle).sum::<Vec3>() / member_count as f32;
            group.batches.push(Batch { variant, material, mesh, members, draws, center });

            described.extend(parts.iter().map(|part| GpuBatch {
                center: part.bounds.center(),
                first_member,
                half_size: part.bounds.size() / 2.0,
                member_count,
                index_count: part.indices.len() as u32,
                first_index: part.indices.start,
                base_vertex: range.base_vertex,
                padding: 0,
            }));
            if !is_blended {
                all.opaque_members += member_count;
            }
        }
        all
    }
}
