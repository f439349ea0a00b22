//! What differs between the versions of naga.

use naga::{Expression, Handle, Scalar, Statement};

/// The operand of a cast, with the type that it is converted to. A bit cast has no such type.
#[cfg(feature = "wgpu-31")]
pub(crate) fn as_cast(expression: &Expression) -> Option<(Handle<Expression>, Option<Scalar>)> {
    match *expression {
        Expression::As { expr, target } => Some((expr, Some(target))),
        Expression::Bitcast { expr, .. } => Some((expr, None)),
        _ => None,
    }
}

/// The operand of a cast, with the type that it is converted to. A bit cast has no such type.
#[cfg(not(feature = "wgpu-31"))]
pub(crate) fn as_cast(expression: &Expression) -> Option<(Handle<Expression>, Option<Scalar>)> {
    let Expression::As { expr, kind, convert } = *expression else { return None };
    Some((expr, convert.map(|width| Scalar { kind, width })))
}

/// What keeps a statement that only naga 31 has from being fused.
pub(crate) fn exotic(statement: &Statement) -> Option<&'static str> {
    match statement {
        #[cfg(feature = "wgpu-31")]
        Statement::SubgroupBallotFindBit { .. } => Some("it uses subgroup operations"),
        #[cfg(feature = "wgpu-31")]
        Statement::DebugPrintf { .. } => Some("it uses debugPrintf"),
        _ => None,
    }
}

#[cfg(feature = "spirv")]
pub(crate) fn binding_info(group: u32, binding: u32, binding_array_size: Option<u32>) -> naga::back::spv::BindingInfo {
    naga::back::spv::BindingInfo {
        descriptor_set: group,
        binding,
        binding_array_size,
        #[cfg(feature = "wgpu-31")]
        external_texture: false,
    }
}

/// A conversion of a scalar or a vector.
pub(crate) fn convert(expr: Handle<Expression>, target: Scalar) -> Expression {
    #[cfg(feature = "wgpu-31")]
    return Expression::As { expr, target };
    #[cfg(not(feature = "wgpu-31"))]
    Expression::As { expr, kind: target.kind, convert: Some(target.width) }
}

/// The type that a bit cast names, in the version where it names one.
pub(crate) fn bitcast_type(expression: &mut Expression) -> Option<&mut Handle<naga::Type>> {
    match expression {
        #[cfg(feature = "wgpu-31")]
        Expression::Bitcast { ty, .. } => Some(ty),
        _ => None,
    }
}
