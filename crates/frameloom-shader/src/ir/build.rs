//! Writes small functions straight in the IR.

use naga::{
    AddressSpace, Binding, Expression, Function, FunctionArgument, FunctionResult, GlobalVariable, Handle, Literal,
    Scalar, Span, Statement, Type, TypeInner, VectorSize,
};

pub(crate) struct Builder(Function);

impl Builder {
    pub fn new(name: &str) -> Self {
        Self(Function { name: Some(name.into()), ..Function::default() })
    }

    pub fn argument(&mut self, ty: Handle<Type>, binding: Option<Binding>) -> Handle<Expression> {
        self.0.arguments.push(FunctionArgument { name: None, ty, binding });
        self.push(Expression::FunctionArgument(self.0.arguments.len() as u32 - 1))
    }

    pub fn push(&mut self, expression: Expression) -> Handle<Expression> {
        let emitted = !expression.needs_pre_emit();
        let handle = self.0.expressions.append(expression, Span::UNDEFINED);
        if emitted {
            self.statement(super::emit(handle));
        }
        handle
    }

    pub fn statement(&mut self, statement: Statement) {
        self.0.body.push(statement, Span::UNDEFINED);
    }

    pub fn float(&mut self, number: f64) -> Handle<Expression> {
        self.push(Expression::Literal(Literal::F32(number as f32)))
    }

    pub fn part(&mut self, base: Handle<Expression>, index: usize) -> Handle<Expression> {
        self.push(Expression::AccessIndex { base, index: index as u32 })
    }

    pub fn compose(&mut self, ty: Handle<Type>, components: Vec<Handle<Expression>>) -> Handle<Expression> {
        self.push(Expression::Compose { ty, components })
    }

    pub fn load(&mut self, global: Handle<GlobalVariable>) -> Handle<Expression> {
        let pointer = self.push(Expression::GlobalVariable(global));
        self.push(Expression::Load { pointer })
    }

    pub fn store(&mut self, global: Handle<GlobalVariable>, value: Handle<Expression>) {
        let pointer = self.push(Expression::GlobalVariable(global));
        self.statement(Statement::Store { pointer, value });
    }

    /// Calls a function that returns something.
    pub fn call(&mut self, function: Handle<Function>, arguments: Vec<Handle<Expression>>) -> Handle<Expression> {
        let result = self.0.expressions.append(Expression::CallResult(function), Span::UNDEFINED);
        self.statement(Statement::Call { function, arguments, result: Some(result) });
        result
    }

    pub fn returning(mut self, value: Handle<Expression>, ty: Handle<Type>, binding: Option<Binding>) -> Function {
        self.statement(Statement::Return { value: Some(value) });
        Function { result: Some(FunctionResult { ty, binding }), ..self.0 }
    }

    pub fn finish(mut self) -> Function {
        self.statement(Statement::Return { value: None });
        self.0
    }
}

pub(crate) fn add_type(module: &mut naga::Module, inner: TypeInner) -> Handle<Type> {
    module.types.insert(Type { name: None, inner }, Span::UNDEFINED)
}

pub(crate) fn vector_type(module: &mut naga::Module, size: VectorSize, scalar: Scalar) -> Handle<Type> {
    add_type(module, TypeInner::Vector { size, scalar })
}

/// Adds a global variable that is no binding.
pub(crate) fn add_global(
    module: &mut naga::Module,
    name: &str,
    space: AddressSpace,
    ty: Handle<Type>,
) -> Handle<GlobalVariable> {
    let memory_decorations = naga::MemoryDecorations::empty();
    let global = GlobalVariable { name: Some(name.into()), space, binding: None, ty, init: None, memory_decorations };
    module.global_variables.append(global, Span::UNDEFINED)
}

/// A function that returns a global variable.
pub(crate) fn getter(module: &naga::Module, name: &str, global: Handle<GlobalVariable>) -> Function {
    let mut function = Builder::new(name);
    let value = function.load(global);
    function.returning(value, module.global_variables[global].ty, None)
}

/// An entry point's function, as one that can be called.
pub(crate) fn callable(mut function: Function) -> Function {
    function.arguments.iter_mut().for_each(|argument| argument.binding = None);
    function.result.iter_mut().for_each(|result| result.binding = None);
    function
}
