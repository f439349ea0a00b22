//! Writes IR as WGSL for a browser, and puts back what naga's writer leaves out.

use std::collections::BTreeSet;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::valid::ModuleInfo;
use naga::{Expression, Scalar, ScalarKind, TypeInner};

use crate::{ShaderError, ir};

/// The text is parsed again, since not all IR has a form in WGSL, and a browser would say so only after the frame.
pub(crate) fn write(module: &naga::Module, info: &ModuleInfo) -> Result<String, ShaderError> {
    let mut directives: BTreeSet<_> =
        extensions(module, info).map(|extension| format!("enable {extension};")).collect();
    // naga has not judged derivatives, and a browser would take a fused shader's private variables for non-uniform.
    directives.insert("diagnostic(off, derivative_uniformity);".into());
    let mut module = module.clone();
    keep_lets(&mut module);
    break_up_chains(&mut module);
    let written = write_string(&module, info, WriterFlags::empty()).map_err(|error| ShaderError::from_chain(&error))?;

    // The writer starts with the structs, in the order of their types and with a line for each member.
    let mut sizes = member_sizes(&module).into_iter();
    let mut declarations = String::with_capacity(written.len());
    for line in written.lines() {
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
    // The writer puts an underscore after a name that ends in a digit, and pipelines ask for entry points by name.
    for name in module.entry_points.iter().map(|entry| &entry.name) {
        if name.ends_with(|last: char| last.is_ascii_digit()) {
            declarations = declarations.replace(&format!("fn {name}_("), &format!("fn {name}("));
        }
    }
    let text = directives.into_iter().map(|directive| directive + "\n").collect::<String>() + &declarations;
    let unwritable =
        |error| ShaderError::new(format!("it cannot be written as WGSL: {}", ShaderError::from_parse(&error)));
    naga::front::wgsl::parse_str(&text).map_err(unwritable)?;
    Ok(text)
}

/// The writer puts each operation in brackets, and a long sum would nest more deeply than a parser allows.
fn break_up_chains(module: &mut naga::Module) {
    const MOST_DEPTH: usize = 16;
    for function in ir::functions_mut(module) {
        let mut depths = Vec::with_capacity(function.expressions.len());
        for (handle, expression) in function.expressions.iter() {
            let depth = match *expression {
                Expression::Binary { left, right, .. } => 1 + usize::max(depths[left.index()], depths[right.index()]),
                _ => 0,
            };
            if depth == MOST_DEPTH {
                function.named_expressions.entry(handle).or_insert_with(|| "value".into());
            }
            depths.push(depth % MOST_DEPTH);
        }
    }
}

pub(crate) fn scalar(scalar: Scalar) -> String {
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
    let types = ir::functions(module).zip(ir::function_infos(module, info)).flat_map(move |(function, info)| {
        function.expressions.iter().map(move |(expression, _)| info[expression].ty.inner_with(&module.types))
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
