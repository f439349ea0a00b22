//! Runs statements on symbolic values.
//!
//! Every branch and loop body runs once. A variable stored in one is unknown wherever that store may or may not have
//! happened. A helper runs once for each distinct list of arguments.

use naga::valid::FunctionInfo;
use naga::{Block, Expression, FastHashMap, Function, Handle, LocalVariable, Span, Statement, TypeInner};

use super::value::{Unit, Value};
use super::{Findings, Refusal, Texture};
use crate::reflect::interface::{self, Input, Varying};
use crate::{Module, ir};

/// Expressions run before the proof gives up. Real shaders take a few thousand.
const MAX_STEPS: usize = 1 << 18;
/// Blocks open at once, across calls, before the proof gives up. It bounds the stack.
const MAX_DEPTH: usize = 128;

pub(super) fn run(module: &Module, entry: usize, trust_uv: bool) -> Findings {
    let input = |varying: &Varying| match varying.as_fullscreen(&module.ir) {
        Some(Input::Position) => {
            Value::parts([Value::own(Unit::Centre, 0), Value::own(Unit::Centre, 1), Value::Plain, Value::Plain])
        }
        Some(Input::Uv) if trust_uv => Value::parts((0..2).map(|axis| Value::own(Unit::Uv, axis))),
        _ => Value::Plain,
    };
    let function = &module.ir.entry_points[entry].function;
    let arguments: Vec<_> = (function.arguments.iter())
        .map(|argument| match &interface::of_argument(&module.ir, argument)[..] {
            [only] if argument.binding.is_some() => input(only),
            members => Value::parts(members.iter().map(input)),
        })
        .collect();
    let mut run = Run { module, findings: Findings::default(), calls: FastHashMap::default(), steps: 0, depth: 0 };
    run.function(function, module.info.get_entry_point(entry), &arguments);
    run.findings
}

pub(super) struct Run<'a> {
    pub module: &'a Module,
    findings: Findings,
    calls: FastHashMap<(Handle<Function>, Vec<Value>), Value>,
    steps: usize,
    depth: usize,
}

impl<'a> Run<'a> {
    pub fn refuse(&mut self, texture: Texture, span: Span, why: &'static str) {
        self.findings.each.entry(texture).or_insert(Refusal { span, why });
    }

    pub fn refuse_all(&mut self, span: Span, why: &'static str) {
        self.findings.all.get_or_insert(Refusal { span, why });
    }

    fn call(&mut self, callee: Handle<Function>, arguments: Vec<Value>, span: Span) -> Value {
        let key = (callee, arguments);
        if let Some(result) = self.calls.get(&key) {
            return result.clone();
        }
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            self.refuse_all(span, "makes calls too many or too deep to follow");
            return Value::Unknown;
        }
        let result = self.function(&self.module.ir.functions[callee], &self.module.info[callee], &key.1);
        self.calls.insert(key, result.clone());
        result
    }

    fn function(&mut self, function: &'a Function, info: &'a FunctionInfo, arguments: &[Value]) -> Value {
        self.steps += function.expressions.len() + 1;
        let values = vec![None; function.expressions.len()];
        let mut frame = Frame { run: self, function, info, arguments, values, locals: Vec::new(), returned: None };
        for (_, local) in function.local_variables.iter() {
            let initial = local.init.map_or(Value::constant(0.0), |init| frame.value(init));
            frame.locals.push(initial);
        }
        frame.block(&function.body);
        frame.returned.unwrap_or(Value::Unknown)
    }
}

/// One call of a function.
pub(super) struct Frame<'a, 'run> {
    pub run: &'run mut Run<'a>,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    pub arguments: &'run [Value],
    values: Vec<Option<Value>>,
    locals: Vec<Value>,
    returned: Option<Value>,
}

impl Frame<'_, '_> {
    /// Expressions that no statement emits, such as constants and arguments, are evaluated at their first use.
    pub fn value(&mut self, handle: Handle<Expression>) -> Value {
        if let Some(known) = &self.values[handle.index()] {
            return known.clone();
        }
        let value = self.evaluate(handle);
        self.values[handle.index()].insert(value).clone()
    }

    pub fn load(&mut self, pointer: Handle<Expression>) -> Value {
        match self.function.expressions[pointer] {
            Expression::LocalVariable(local) => self.locals[local.index()].clone(),
            Expression::AccessIndex { base, index } => self.load(base).part(index as usize),
            Expression::Access { base, index } => Value::computed_from(&[self.load(base), self.value(index)]),
            _ => Value::computed_from(&[self.value(pointer)]),
        }
    }

    fn store(&mut self, pointer: Handle<Expression>, value: Value) {
        match self.function.expressions[pointer] {
            Expression::LocalVariable(local) => self.locals[local.index()] = value,
            Expression::AccessIndex { base, index } if let Some(count) = self.tracked_parts(base) => {
                let old = self.load(base);
                let parts = (0..count).map(|part| if part == index as usize { value.clone() } else { old.part(part) });
                self.store(base, Value::parts(parts));
            }
            _ => self.forget(pointer),
        }
    }

    /// How many parts the vector or struct behind a pointer has.
    fn tracked_parts(&self, pointer: Handle<Expression>) -> Option<usize> {
        let types = &self.run.module.ir.types;
        match self.info[pointer].ty.inner_with(types).pointer_base_type()?.inner_with(types) {
            TypeInner::Vector { size, .. } => Some(*size as usize),
            TypeInner::Struct { members, .. } => Some(members.len()),
            _ => None,
        }
    }

    fn forget(&mut self, pointer: Handle<Expression>) {
        if let Some(local) = self.local_behind(pointer) {
            self.locals[local.index()] = Value::Unknown;
        }
    }

    fn local_behind(&self, pointer: Handle<Expression>) -> Option<Handle<LocalVariable>> {
        match self.function.expressions[ir::root(self.function, pointer)] {
            Expression::LocalVariable(local) => Some(local),
            _ => None,
        }
    }

    fn forget_stores(&mut self, block: &Block) {
        ir::each_statement(block, &mut |statement| match statement {
            Statement::Store { pointer, .. } => self.forget(*pointer),
            Statement::Call { arguments, .. } => arguments.iter().for_each(|&argument| self.forget(argument)),
            _ => {}
        });
    }

    /// A block that may not run, or not to its end.
    fn branch(&mut self, block: &Block) {
        self.block(block);
        self.forget_stores(block);
    }

    fn block(&mut self, block: &Block) {
        self.run.depth += 1;
        block.span_iter().for_each(|(statement, &span)| self.statement(statement, span));
        self.run.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement, span: Span) {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    self.values[handle.index()] = Some(self.evaluate(handle));
                }
            }
            Statement::Block(ref block) => self.block(block),
            Statement::If { ref accept, ref reject, .. } => {
                self.branch(accept);
                self.branch(reject);
            }
            Statement::Switch { ref cases, .. } => cases.iter().for_each(|case| self.branch(&case.body)),
            Statement::Loop { ref body, ref continuing, .. } => {
                self.forget_stores(body);
                self.forget_stores(continuing);
                self.branch(body);
                self.branch(continuing);
            }
            Statement::Store { pointer, value } => {
                let value = self.value(value);
                self.store(pointer, value);
            }
            Statement::Call { function, ref arguments, result } => {
                let values = arguments.iter().map(|&argument| self.value(argument)).collect();
                let returned = self.run.call(function, values, span);
                arguments.iter().for_each(|&argument| self.forget(argument));
                if let Some(result) = result {
                    self.values[result.index()] = Some(returned);
                }
            }
            Statement::Return { value: Some(value) } => {
                let value = self.value(value);
                self.returned = Some(match &self.returned {
                    Some(earlier) => earlier.either(&value),
                    None => value,
                });
            }
            _ => {}
        }
    }
}
