//! Gives `textureLoad` signed coordinates.
//!
//! On a device without `robustImageAccess`, naga clamps a load's coordinate to the size less one. It writes that one
//! as a vector of signed constants whatever the coordinate's type, which is invalid SPIR-V for a `vec2u`.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Expression, Function, Handle, Scalar, Span, Statement, TypeInner};

use super::build::{Builder, add_type};
use crate::compat;

/// Each load at an unsigned vector, with the type of its result.
fn unsigned_loads(
    module: &naga::Module,
    function: &Function,
    info: &FunctionInfo,
) -> Vec<(Handle<Expression>, TypeInner)> {
    let type_of = |handle: Handle<Expression>| info[handle].ty.inner_with(&module.types);
    let loads = function.expressions.iter().filter(|(_, expression)| {
        matches!(expression, Expression::ImageLoad { coordinate, .. }
            if matches!(type_of(*coordinate), TypeInner::Vector { scalar: Scalar::U32, .. }))
    });
    loads.map(|(handle, _)| (handle, type_of(handle).clone())).collect()
}

/// `None` if the module needs no change.
pub(crate) fn with_signed_loads(module: &naga::Module, info: &ModuleInfo) -> Option<naga::Module> {
    let functions = super::functions(module).zip(super::function_infos(module, info));
    let loads: Vec<_> = functions.map(|(function, info)| unsigned_loads(module, function, info)).collect();
    if loads.iter().all(Vec::is_empty) {
        return None;
    }

    // An expression may use only earlier ones, but a call may take any. So the new load goes at the end, and reaches
    // the users of the old one through a function that returns its argument.
    let mut module = module.clone();
    let mut old = module.functions.take();
    let mut identities = naga::FastHashMap::default();
    for (_, texel) in loads.iter().flatten() {
        let ty = add_type(&mut module, texel.clone());
        identities.entry(texel).or_insert_with(|| {
            let mut identity = Builder::new("loaded");
            let texel = identity.argument(ty, None);
            module.functions.append(identity.returning(texel, ty, None), Span::UNDEFINED)
        });
    }
    let moved: Vec<_> = old.drain().map(|(_, function, span)| module.functions.append(function, span)).collect();
    for (function, loads) in super::functions_mut(&mut module).skip(identities.len()).zip(&loads) {
        super::link::renumber_calls(function, &moved);
        sign(function, &loads.iter().map(|(load, texel)| (*load, identities[texel])).collect());
    }
    Some(module)
}

fn sign(function: &mut Function, identity_of: &naga::FastHashMap<Handle<Expression>, Handle<Function>>) {
    let expressions = &mut function.expressions;
    super::rewrite_statements(&mut function.body, &mut |statement, out| {
        let Statement::Emit(range) = statement else { return out.push(statement) };
        for handle in range {
            let mut load = expressions[handle].clone();
            let (Some(&function), Expression::ImageLoad { coordinate, .. }) = (identity_of.get(&handle), &mut load)
            else {
                super::push_emit(out, handle);
                continue;
            };
            *coordinate = expressions.append(compat::convert(*coordinate, Scalar::I32), Span::UNDEFINED);
            out.push(super::emit(*coordinate));
            let load = expressions.append(load, Span::UNDEFINED);
            expressions[handle] = Expression::CallResult(function);
            out.extend([super::emit(load), Statement::Call { function, arguments: vec![load], result: Some(handle) }]);
        }
    });
}
