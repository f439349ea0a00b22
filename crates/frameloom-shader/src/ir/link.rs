//! Moves one module's declarations into another. naga has no linker, but a function's expressions refer to one
//! another only within the function, so few handles change.

use naga::{Expression, Function, GlobalVariable, Handle, Span, Statement, Type, TypeInner};

use crate::{ShaderError, compat};

/// Where the declarations went, by their old index.
pub(crate) struct Linked {
    types: Vec<Handle<Type>>,
    constants: Vec<Option<Handle<naga::Constant>>>,
    pub globals: Vec<Handle<GlobalVariable>>,
    pub functions: Vec<Handle<Function>>,
    /// The function of each entry point, for the caller to add.
    pub entries: Vec<Function>,
}

/// `from` must be compacted, with its overrides resolved. Spans are dropped: they point into another text.
pub(crate) fn link(into: &mut naga::Module, mut from: naga::Module) -> Result<Linked, ShaderError> {
    let (types, globals, functions, entries) = Default::default();
    let mut linked = Linked { types, constants: vec![None; from.constants.len()], globals, functions, entries };
    for (_, ty) in from.types.iter() {
        let mut ty = ty.clone();
        match &mut ty.inner {
            TypeInner::Pointer { base, .. } | TypeInner::Array { base, .. } | TypeInner::BindingArray { base, .. } => {
                linked.retype(base);
            }
            TypeInner::Struct { members, .. } => members.iter_mut().for_each(|member| linked.retype(&mut member.ty)),
            _ => {}
        }
        linked.types.push(into.types.insert(ty, Span::UNDEFINED));
    }
    for (kind, ty) in &from.special_types.predeclared_types {
        into.special_types.predeclared_types.insert(kind.clone(), linked.types[ty.index()]);
    }

    // A constant comes right after its value, and so before whatever uses it.
    let mut values: Vec<Handle<Expression>> = Vec::new();
    let mut constants: Vec<_> = from.constants.iter().collect();
    constants.sort_by_key(|(_, constant)| std::cmp::Reverse(constant.init));
    for (handle, expression) in from.global_expressions.iter() {
        let mut expression = expression.clone();
        match &mut expression {
            Expression::Compose { components, .. } => {
                components.iter_mut().for_each(|part| *part = values[part.index()])
            }
            Expression::Splat { value, .. } => *value = values[value.index()],
            Expression::Literal(_) | Expression::ZeroValue(_) | Expression::Constant(_) => {}
            _ => return Err(ShaderError::new("it has a constant that is not evaluated")),
        }
        linked.adjust(&mut expression);
        let init = into.global_expressions.append(expression, Span::UNDEFINED);
        values.push(init);
        while let Some((old, constant)) = constants.pop_if(|(_, constant)| constant.init == handle) {
            let moved = naga::Constant { name: constant.name.clone(), ty: linked.types[constant.ty.index()], init };
            linked.constants[old.index()] = Some(into.constants.append(moved, Span::UNDEFINED));
        }
    }

    for (_, mut global, _) in from.global_variables.drain() {
        linked.retype(&mut global.ty);
        global.init = global.init.map(|init| values[init.index()]);
        linked.globals.push(into.global_variables.append(global, Span::UNDEFINED));
    }
    for (_, function, _) in from.functions.drain() {
        let moved = linked.moved(function);
        linked.functions.push(into.functions.append(moved, Span::UNDEFINED));
    }
    linked.entries = from.entry_points.into_iter().map(|entry| linked.moved(entry.function)).collect();
    Ok(linked)
}

impl Linked {
    fn retype(&self, ty: &mut Handle<Type>) {
        *ty = self.types[ty.index()];
    }

    fn adjust(&self, expression: &mut Expression) {
        match expression {
            Expression::Constant(constant) => *constant = self.constants[constant.index()].unwrap_or(*constant),
            Expression::GlobalVariable(global) => *global = self.globals[global.index()],
            Expression::ZeroValue(ty)
            | Expression::Compose { ty, .. }
            | Expression::AtomicResult { ty, .. }
            | Expression::WorkGroupUniformLoadResult { ty }
            | Expression::SubgroupOperationResult { ty } => self.retype(ty),
            other => compat::bitcast_type(other).into_iter().for_each(|ty| self.retype(ty)),
        }
    }

    fn moved(&self, mut function: Function) -> Function {
        function.arguments.iter_mut().for_each(|argument| self.retype(&mut argument.ty));
        function.result.iter_mut().for_each(|result| self.retype(&mut result.ty));
        function.local_variables.iter_mut().for_each(|(_, local)| self.retype(&mut local.ty));
        function.expressions.iter_mut().for_each(|(_, expression)| self.adjust(expression));
        function.diagnostic_filter_leaf = None;
        renumber_calls(&mut function, &self.functions);
        function
    }
}

/// `moved` gives each function's new handle, by its old index.
pub(crate) fn renumber_calls(function: &mut Function, moved: &[Handle<Function>]) {
    for (_, expression) in function.expressions.iter_mut() {
        if let Expression::CallResult(callee) = expression {
            *callee = moved[callee.index()];
        }
    }
    super::rewrite_statements(&mut function.body, &mut |mut statement, out| {
        if let Statement::Call { function, .. } = &mut statement {
            *function = moved[function.index()];
        }
        out.push(statement);
    });
}
