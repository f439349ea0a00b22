//! The fixed-function state of a pass, the same for described nodes, raw nodes and plain wgpu.

use std::num::NonZeroU32;

use wgpu::{BlendComponent, BlendFactor, BlendOperation, CompareFunction, StencilOperation};

use super::{Access, Kind, Load, PassSpec, Role, Spec, shader::WORKGROUP};

fn overwrites(pass: &PassSpec) -> bool {
    pass.accesses.iter().any(|access| access.role.is_attachment() && access.load == Load::Overwrite)
}

/// Whether its geometry covers the whole target.
pub(super) fn covers(pass: &PassSpec) -> bool {
    pass.kind == Kind::Pixel || overwrites(pass) || pass.bound().any(|access| access.role.writes())
}

/// Whether it is a pixel pass that must show what its targets held. Half of the masked ones leave that to the mask.
fn keeps(pass: &PassSpec) -> bool {
    let mask_shows = (pass.stateful || pass.has(Role::StencilRead)) && pass.salt() & 2 == 0;
    let loads = pass.with(&[Role::Color]).any(|access| access.load == Load::Keep);
    pass.kind == Kind::Pixel && !overwrites(pass) && loads && !mask_shows
}

/// A pixel pass that keeps blends with minimum and maximum, and a dual-source pass by 0 or 1. Those are exact.
pub(super) fn blend(spec: &Spec, pass: &PassSpec) -> Option<wgpu::BlendState> {
    if pass.dual_source {
        let (src_factor, dst_factor) = (BlendFactor::Src1, BlendFactor::OneMinusSrc1);
        let either = BlendComponent { src_factor, dst_factor, operation: BlendOperation::Add };
        return Some(wgpu::BlendState { color: either, alpha: either });
    }
    let blendable = |access| spec.of(access).format.is_some_and(|format| format.blends());
    let exact = |operation| BlendComponent { src_factor: BlendFactor::One, dst_factor: BlendFactor::One, operation };
    let state = wgpu::BlendState { color: exact(BlendOperation::Max), alpha: exact(BlendOperation::Min) };
    (keeps(pass) && pass.with(&[Role::Color]).all(blendable)).then_some(state)
}

/// A pass drops half of its pixels where that is its only way to keep some, or to depend on its inputs.
pub(super) fn discards(spec: &Spec, pass: &PassSpec) -> bool {
    let only_stencil = pass.has(Role::Stencil) && !pass.has(Role::Color) && !pass.has(Role::Depth);
    only_stencil || (keeps(pass) && blend(spec, pass).is_none())
}

pub(super) fn depth_compare(pass: &PassSpec) -> CompareFunction {
    if !pass.has(Role::Depth) && !pass.has(Role::DepthRead) {
        return CompareFunction::Always;
    }
    if overwrites(pass) { CompareFunction::Always } else { CompareFunction::LessEqual }
}

pub(super) fn stencil(pass: &PassSpec) -> wgpu::StencilState {
    let (compare, pass_op, write_mask) = match (pass.has(Role::Stencil), pass.has(Role::StencilRead)) {
        (true, _) if pass.stateful => (CompareFunction::Always, StencilOperation::Replace, 0xff),
        (true, _) => (CompareFunction::Always, StencilOperation::IncrementWrap, 0xff),
        (false, true) => (CompareFunction::Equal, StencilOperation::Keep, 0),
        (false, false) => return Default::default(),
    };
    // A write never fails. Its `fail_op` has wgpu set the reference, which the validation layer insists on.
    let fail_op = if write_mask == 0 { StencilOperation::Keep } else { StencilOperation::Replace };
    let face = wgpu::StencilFaceState { compare, pass_op, fail_op, ..Default::default() };
    wgpu::StencilState { front: face, back: face, read_mask: 1, write_mask }
}

/// A bit for each layer of a multiview pass.
pub(super) fn multiview_mask(spec: &Spec, pass: &PassSpec) -> Option<NonZeroU32> {
    let layers = spec.of(pass.target().filter(|_| pass.multiview)?).layers;
    NonZeroU32::new(u32::MAX >> 32u32.saturating_sub(layers))
}

/// The stencil reference of a stateful pass.
pub(super) const REFERENCE: u32 = 1;

/// The scissor of a stateful pass, as x, y, width and height.
pub(super) fn scissor([width, height]: [u32; 2]) -> [u32; 4] {
    [width / 4, 0, width - width / 4, height.div_ceil(2)]
}

/// The size that a pass's shader works over: that of its target, or else of the first texture that it writes.
pub(super) fn area(spec: &Spec, pass: &PassSpec, size: impl Fn(&Access) -> [u32; 2]) -> [u32; 2] {
    let written = || pass.bound().find(|access| access.role.writes() && spec.of(access).format.is_some());
    pass.target().or_else(written).map_or([WORKGROUP; 2], size)
}

/// The workgroups of a compute pass: an invocation for each texel, or for every 16 words, of its largest output.
pub(super) fn groups(spec: &Spec, pass: &PassSpec, size: impl Fn(&Access) -> [u32; 2]) -> u32 {
    if spec.fixed_grids {
        return 256;
    }
    let invocations = |access| match spec.of(access) {
        buffer if buffer.format.is_none() => buffer.words() / 16,
        texture => size(access).map(u64::from).iter().product::<u64>() * u64::from(texture.layers),
    };
    let most = pass.bound().filter(|access| access.role.writes()).map(invocations).max();
    most.unwrap_or(0).div_ceil(WORKGROUP.into()).clamp(1, 65_535) as u32
}
