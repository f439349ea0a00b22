//! Writes a stage as WGSL, and puts back what naga's writer leaves out.

use std::collections::BTreeSet;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::valid::ModuleInfo;
use naga::{Expression, Scalar, ScalarKind, TypeInner};

use super::SHARED;
use crate::{ShaderError, ir};

/// The module's declarations. Its directives, which must precede every stage, go to `directives`.
pub(super) fn write(mut module: naga::Module, directives: &mut BTreeSet<String>) -> Result<String, ShaderError> {
    let info = ir::validate(&module)?;
    directives.extend(extensions(&module, &info).map(|extension| format!("enable {extension};")));
    if !module.diagnostic_filters.is_empty() {
        directives.insert("diagnostic(off, derivative_uniformity);".into());
    }
    keep_lets(&mut module);
    let written =
        write_string(&module, &info, WriterFlags::empty()).map_err(|error| ShaderError::from_chain(&error))?;

    // The writer starts with the structs, in the order of their types and with a line for each member.
    let mut sizes = member_sizes(&module).into_iter();
    let placeholder = format!("var<private> {SHARED}");
    let mut declarations = String::with_capacity(written.len());
    for line in written.lines().filter(|line| !line.starts_with(&placeholder)) {
        if line.starts_with("enable ") {
            directives.insert(line.into());
            continue;
        }
        if line.starts_with(' ')
            && let Some(Some(size)) = sizes.next()
        {
            declarations += &format!("    @size({size})\n");
        }
        declarations += line;
        declarations += "\n";
    }
    Ok(declarations)
}

pub(super) fn scalar(scalar: Scalar) -> String {
    let letter = match scalar.kind {
        ScalarKind::Uint => 'u',
        ScalarKind::Sint => 'i',
        _ => 'f',
    };
    format!("{letter}{}", scalar.width * 8)
}

/// The writer drops `@align` and `@size`. Giving a member the padding after it as its size restores every offset.
fn member_sizes(module: &naga::Module) -> Vec<Option<u32>> {
    let mut sizes = Vec::new();
    for (handle, ty) in module.types.iter() {
        let TypeInner::Struct { members, span } = &ty.inner else { continue };
        if ir::is_predeclared(module, handle) {
            continue;
        }
        let ends = members.iter().skip(1).map(|next| next.offset).chain([*span]);
        sizes.extend(members.iter().zip(ends).map(|(member, end)| {
            let (inner, size) = (&module.types[member.ty].inner, end - member.offset);
            (!inner.is_dynamically_sized(&module.types) && inner.size(module.to_ctx()) < size).then_some(size)
        }));
    }
    sizes
}

/// The writer enables a scalar type only if a declaration has it, but an expression is enough to need it.
fn extensions<'a>(module: &'a naga::Module, info: &'a ModuleInfo) -> impl Iterator<Item = &'static str> {
    let types = module.functions.iter().flat_map(move |(handle, function)| {
        function.expressions.iter().map(move |(expression, _)| info[handle][expression].ty.inner_with(&module.types))
    });
    types.filter_map(|ty| match ty.scalar()? {
        Scalar::F16 => Some("f16"),
        Scalar::F64 => Some("wgpu_f64"),
        Scalar::I16 | Scalar::U16 => Some("wgpu_int16"),
        _ => None,
    })
}

/// The writer gives a `let` only to what is emitted, and constants are not. Inlined, `let zero = 0.0; 1.0 / zero`
/// would be a constant expression, and an error. Emitting them is invalid IR, so this comes after validation.
fn keep_lets(module: &mut naga::Module) {
    for function in ir::functions_mut(module) {
        let constants = function.named_expressions.keys().filter(|&&handle| {
            matches!(
                function.expressions[handle],
                Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_)
            )
        });
        let lets = naga::Block::from_vec(constants.map(|&handle| ir::emit(handle)).collect());
        function.body.splice(0..0, lets);
    }
}
