//! Turns the reads of own-pixel textures into calls, so that something else can answer them.
//!
//! Fusion answers with an earlier stage's result and SPIR-V with a subpass input. Neither has to know how the shader
//! spelled its reads.

use naga::compact::{KeepUnused, compact};
use naga::{Expression, FastHashMap, FastHashSet, Function, GlobalVariable, Handle, ImageQuery, Span, Statement};

use crate::{ShaderError, ir};

/// Rewrites a module with one entry point. `readers` gives the function that stands for each texture's texel, and
/// `size` stands for the `textureDimensions` of them all. What becomes unused is removed.
pub(crate) fn redirect(
    module: &mut naga::Module,
    readers: Vec<(Handle<GlobalVariable>, Function)>,
    size: Function,
) -> Result<(), ShaderError> {
    let size_name = size.name.clone();
    let named = take_names(module);
    if !readers.is_empty() {
        let (old, mut new) = (module.functions.take(), naga::Arena::new());
        let size = new.append(size, Span::UNDEFINED);
        let readers = readers.into_iter().map(|(texture, read)| (texture, new.append(read, Span::UNDEFINED))).collect();
        let mut redirector = Redirector { old: &old, new, readers, size, copies: FastHashMap::default() };
        for entry in &mut module.entry_points {
            redirector.rewrite(&mut entry.function, &[]);
        }
        module.functions = redirector.new;
    }
    loop {
        compact(module, KeepUnused::No);
        let size = module.functions.fetch_if(|function| function.name == size_name);
        let dropped_calls = size.map_or(Ok(false), |size| drop_unused_calls(module, size))?;
        if !(drop_unused_arguments(module) | dropped_calls) {
            break;
        }
    }
    restore_names(module, &named);
    Ok(())
}

/// For each argument of a call, the reader of the texture that it is.
type Readers = Vec<Option<Handle<Function>>>;

struct Redirector<'a> {
    old: &'a naga::Arena<Function>,
    new: naga::Arena<Function>,
    readers: FastHashMap<Handle<GlobalVariable>, Handle<Function>>,
    size: Handle<Function>,
    /// A helper is copied for each way in which it is handed the textures.
    copies: FastHashMap<(Handle<Function>, Readers), Handle<Function>>,
}

impl Redirector<'_> {
    fn copy(&mut self, callee: Handle<Function>, arguments: Readers) -> Handle<Function> {
        let key = (callee, arguments);
        if let Some(&copy) = self.copies.get(&key) {
            return copy;
        }
        let mut function = self.old[callee].clone();
        self.rewrite(&mut function, &key.1);
        let copy = self.new.append(function, Span::UNDEFINED);
        self.copies.insert(key, copy);
        copy
    }

    fn rewrite(&mut self, function: &mut Function, passed: &[Option<Handle<Function>>]) {
        let expressions = &mut function.expressions;
        ir::rewrite_statements(&mut function.body, &mut |statement, out| match statement {
            Statement::Emit(range) => {
                for handle in range {
                    // A proof lets this through only where its result is never seen.
                    if let Expression::ImageQuery { image, query: ImageQuery::NumLevels } = expressions[handle]
                        && self.reader(&expressions[image], passed).is_some()
                    {
                        expressions[handle] = Expression::Literal(naga::Literal::U32(1));
                        continue;
                    }
                    let Some(function) = self.stand_in_for(expressions, handle, passed) else {
                        ir::push_emit(out, handle);
                        continue;
                    };
                    expressions[handle] = Expression::CallResult(function);
                    out.push(Statement::Call { function, arguments: Vec::new(), result: Some(handle) });
                }
            }
            Statement::Call { function, arguments, result } => {
                let readers = arguments.iter().map(|&argument| self.reader(&expressions[argument], passed)).collect();
                let function = self.copy(function, readers);
                if let Some(result) = result {
                    expressions[result] = Expression::CallResult(function);
                }
                out.push(Statement::Call { function, arguments, result });
            }
            other => out.push(other),
        });
    }

    fn stand_in_for(
        &self,
        expressions: &naga::Arena<Expression>,
        handle: Handle<Expression>,
        passed: &[Option<Handle<Function>>],
    ) -> Option<Handle<Function>> {
        match expressions[handle] {
            Expression::ImageLoad { image, .. } | Expression::ImageSample { image, .. } => {
                self.reader(&expressions[image], passed)
            }
            Expression::ImageQuery { image, .. } => self.reader(&expressions[image], passed).and(Some(self.size)),
            _ => None,
        }
    }

    fn reader(&self, image: &Expression, passed: &[Option<Handle<Function>>]) -> Option<Handle<Function>> {
        match *image {
            Expression::GlobalVariable(texture) => self.readers.get(&texture).copied(),
            Expression::FunctionArgument(index) => *passed.get(index as usize)?,
            _ => None,
        }
    }
}

/// Removes the calls of `pure` whose result nothing uses, and says whether there were any.
fn drop_unused_calls(module: &mut naga::Module, pure: Handle<Function>) -> Result<bool, ShaderError> {
    let info = ir::validate(module)?;
    let infos: Vec<_> = ir::function_infos(module, &info).collect();
    let mut dropped = false;
    for (function, info) in ir::functions_mut(module).zip(infos) {
        ir::rewrite_statements(&mut function.body, &mut |statement, out| match statement {
            Statement::Call { function, result: Some(result), .. }
                if function == pure && info[result].ref_count == 0 =>
            {
                dropped = true;
            }
            other => out.push(other),
        });
    }
    Ok(dropped)
}

/// Removes the arguments that no expression of a compacted helper mentions, and says whether there were any.
fn drop_unused_arguments(module: &mut naga::Module) -> bool {
    let mut dropped = false;
    let mut kept_of_each = Vec::new();
    for (_, function) in module.functions.iter_mut() {
        let mut kept = Vec::new();
        for (_, expression) in function.expressions.iter_mut() {
            if let Expression::FunctionArgument(index) = expression {
                kept.push(*index as usize);
                *index = kept.len() as u32 - 1;
            }
        }
        dropped |= kept.len() < function.arguments.len();
        function.arguments = kept.iter().map(|&index| function.arguments[index].clone()).collect();
        kept_of_each.push(kept);
    }
    for function in ir::functions_mut(module) {
        ir::rewrite_statements(&mut function.body, &mut |mut statement, out| {
            if let Statement::Call { function, arguments, .. } = &mut statement {
                *arguments = kept_of_each[function.index()].iter().map(|&index| arguments[index]).collect();
            }
            out.push(statement);
        });
    }
    dropped
}

/// A name keeps its expression alive, so names come off while dead code goes. Their spans find them again.
fn take_names(module: &mut naga::Module) -> FastHashSet<Option<std::ops::Range<usize>>> {
    let mut named = FastHashSet::default();
    for function in ir::functions_mut(module) {
        let names = std::mem::take(&mut function.named_expressions);
        named.extend(names.keys().map(|&handle| function.expressions.get_span(handle).to_range()));
    }
    named.remove(&None);
    named
}

/// Without its `let`, a value written back as WGSL could nest too deeply, or turn into a constant expression, where
/// a division by zero is an error. Accesses stay nameless, as not every pointer can be named.
fn restore_names(module: &mut naga::Module, named: &FastHashSet<Option<std::ops::Range<usize>>>) {
    for function in ir::functions_mut(module) {
        for (handle, expression) in function.expressions.iter() {
            let is_access = matches!(expression, Expression::Access { .. } | Expression::AccessIndex { .. });
            if !is_access && named.contains(&function.expressions.get_span(handle).to_range()) {
                function.named_expressions.insert(handle, "value".into());
            }
        }
    }
}
