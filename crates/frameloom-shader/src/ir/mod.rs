//! Walking, checking and rewriting naga's IR.

pub(crate) mod build;
pub(crate) mod link;
pub(crate) mod redirect;
pub(crate) mod signed;
pub(crate) mod text;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Block, Expression, Function, Handle, Statement};

use crate::ShaderError;

pub(crate) fn validate(module: &naga::Module) -> Result<ModuleInfo, ShaderError> {
    validate_for(module, Capabilities::all())
}

pub(crate) fn validate_for(module: &naga::Module, capabilities: Capabilities) -> Result<ModuleInfo, ShaderError> {
    Validator::new(ValidationFlags::all(), capabilities)
        .validate(module)
        .map_err(|error| ShaderError::from_validation(&error))
}

/// Visits every statement of a block, nested ones too.
pub(crate) fn each_statement<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Statement, naga::Span)) {
    for (statement, &span) in block.span_iter() {
        visit(statement, span);
        match statement {
            Statement::Block(inner) => each_statement(inner, visit),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                each_statement(first, visit);
                each_statement(second, visit);
            }
            Statement::Switch { cases, .. } => cases.iter().for_each(|case| each_statement(&case.body, visit)),
            _ => {}
        }
    }
}

/// Replaces every statement of a block, nested ones too, with whatever `rewrite` pushes for it.
pub(crate) fn rewrite_statements(block: &mut Block, rewrite: &mut impl FnMut(Statement, &mut Vec<Statement>)) {
    let mut rewritten = Vec::with_capacity(block.len());
    for (mut statement, _) in std::mem::take(block).span_into_iter() {
        match &mut statement {
            Statement::Block(inner) => rewrite_statements(inner, rewrite),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                rewrite_statements(first, rewrite);
                rewrite_statements(second, rewrite);
            }
            Statement::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| rewrite_statements(&mut case.body, rewrite));
            }
            _ => {}
        }
        rewrite(statement, &mut rewritten);
    }
    *block = Block::from_vec(rewritten);
}

/// The helper functions, then the entry points.
pub(crate) fn functions(module: &naga::Module) -> impl Iterator<Item = &Function> {
    let helpers = module.functions.iter().map(|(_, function)| function);
    helpers.chain(module.entry_points.iter().map(|entry| &entry.function))
}

/// In the order of [`functions`].
pub(crate) fn functions_mut(module: &mut naga::Module) -> impl Iterator<Item = &mut Function> {
    let helpers = module.functions.iter_mut().map(|(_, function)| function);
    helpers.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function))
}

/// A function and everything that it calls, each once.
pub(crate) fn reachable<'a>(module: &'a naga::Module, root: &'a Function) -> Vec<&'a Function> {
    let mut seen = vec![false; module.functions.len()];
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&caller) = found.get(next) {
        each_statement(&caller.body, &mut |statement, _| {
            if let Statement::Call { function, .. } = *statement
                && !std::mem::replace(&mut seen[function.index()], true)
            {
                found.push(&module.functions[function]);
            }
        });
        next += 1;
    }
    found
}

/// naga's analysis of each function, in the order of [`functions_mut`].
pub(crate) fn function_infos<'a>(
    module: &naga::Module,
    info: &'a ModuleInfo,
) -> impl Iterator<Item = &'a naga::valid::FunctionInfo> {
    let helpers = module.functions.iter().map(|(handle, _)| &info[handle]);
    helpers.chain((0..module.entry_points.len()).map(|index| info.get_entry_point(index)))
}

/// Whether this is the result of a built-in function, whose names WGSL fixes.
pub(crate) fn is_predeclared(module: &naga::Module, ty: Handle<naga::Type>) -> bool {
    module.special_types.predeclared_types.values().any(|&predeclared| predeclared == ty)
}

pub(crate) fn emit(handle: Handle<Expression>) -> Statement {
    Statement::Emit(naga::Range::new_from_bounds(handle, handle))
}

/// Emits an expression, in the last statement if that can grow to hold it.
pub(crate) fn push_emit(out: &mut Vec<Statement>, handle: Handle<Expression>) {
    if let Some(Statement::Emit(range)) = out.last_mut()
        && let Some((first, last)) = range.first_and_last()
        && last.index() + 1 == handle.index()
    {
        *range = naga::Range::new_from_bounds(first, handle);
    } else {
        out.push(emit(handle));
    }
}
