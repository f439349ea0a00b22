//! Runs statements on symbolic values.
//!
//! A branch on a constant runs one way. Any other runs both, and where they join a variable keeps what both agree
//! on. A loop runs until that changes no more. A helper runs once for each distinct situation that it is called in.

use naga::valid::FunctionInfo;
use naga::{Block, Expression, FastHashMap, Function, Handle, Span, Statement, SwitchCase, SwitchValue};

use super::Findings;
use super::memory::{self, Memory, Types};
use super::value::{Texels, Value};
use crate::Module;

/// Expressions run before the proof gives up. Real shaders take a few thousand.
const MAX_STEPS: usize = 1 << 18;
/// Blocks open at once, across calls, before the proof gives up. It bounds the stack.
const MAX_DEPTH: usize = 160;
/// Rounds of a loop that run with their own values: enough for a filter whose radius is 0.
const UNROLLED: usize = 2;

/// Runs an entry point, and gives what it returns.
pub(super) fn run(module: &Module, entry: usize, arguments: &[Value]) -> (Value, Findings) {
    let (memory, types) = memory::initial(&module.ir);
    let (findings, calls) = Default::default();
    let mut run = Run { module, findings, memory: Some(memory), types, calls, steps: 0, depth: 0 };
    let (function, info) = (&module.ir.entry_points[entry].function, module.info.get_entry_point(entry));
    let result = run.function(function, info, arguments, Texels::default());
    run.findings.visible = run.findings.visible | result.texels();
    (result, run.findings)
}

/// A callee, its arguments, the global variables, and what decided that the call runs.
type Call = (Handle<Function>, Vec<Value>, Memory, Texels);

pub(super) struct Run<'a> {
    pub module: &'a Module,
    pub findings: Findings,
    /// `None` where no path leads.
    pub memory: Option<Memory>,
    pub types: Types,
    /// The result of each call, and the global variables after it if it returns.
    calls: FastHashMap<Call, (Value, Option<Memory>)>,
    steps: usize,
    depth: usize,
}

impl<'a> Run<'a> {
    /// Whether the proof has given up. Nothing is known from then on.
    fn is_exhausted(&mut self, span: Span) -> bool {
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            self.findings.gave_up.get_or_insert(span);
        }
        self.findings.gave_up.is_some()
    }

    fn call(&mut self, callee: Handle<Function>, arguments: Vec<Value>, choice: Texels, span: Span) -> Value {
        let (module, count) = (self.module, self.module.ir.global_variables.len());
        let globals = |memory: &Option<Memory>| memory.as_ref().map(|memory| memory[..count].to_vec());
        let key = (callee, arguments, globals(&self.memory).unwrap_or_default(), choice);
        if let Some((result, after)) = self.calls.get(&key) {
            match (&mut self.memory, after) {
                (Some(memory), Some(after)) => memory[..count].clone_from_slice(after),
                (memory, _) => *memory = None,
            }
            return result.clone();
        }
        if self.is_exhausted(span) {
            return Value::Opaque(Texels::ALL);
        }
        let result = self.function(&module.ir.functions[callee], &module.info[callee], &key.1, choice);
        // Through a pointer the callee sees its caller's variables, which the key does not hold.
        if !key.1.iter().any(|argument| matches!(argument, Value::Variable(..))) {
            self.calls.insert(key, (result.clone(), globals(&self.memory)));
        }
        result
    }

    fn function(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: &[Value],
        choice: Texels,
    ) -> Value {
        let first_local = self.types.len();
        let values = vec![None; function.expressions.len()];
        let (exits, returned) = (Exits::default(), None);
        let mut frame = Frame { run: self, function, info, arguments, first_local, values, choice, exits, returned };
        for (_, local) in function.local_variables.iter() {
            let initial = local.init.map_or(Value::constant(0.0), |init| frame.value(init));
            frame.run.memory.iter_mut().for_each(|memory| memory.push(initial.clone()));
            frame.run.types.push(local.ty);
        }
        frame.block(&function.body);
        let Frame { exits, returned, choice, .. } = frame;
        memory::join(&mut self.memory, exits.returns, choice);
        self.memory.iter_mut().for_each(|memory| memory.truncate(first_local));
        self.types.truncate(first_local);
        returned.unwrap_or(Value::PLAIN)
    }
}

/// The memory at the jumps that have not reached their target yet.
#[derive(Default)]
struct Exits {
    breaks: Option<Memory>,
    continues: Option<Memory>,
    returns: Option<Memory>,
}

/// One call of a function.
pub(super) struct Frame<'a, 'run> {
    pub run: &'run mut Run<'a>,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    pub arguments: &'run [Value],
    /// Where its variables start in the run's memory.
    pub first_local: usize,
    values: Vec<Option<Value>>,
    /// The texels in every condition so far, which may have decided the way here.
    choice: Texels,
    exits: Exits,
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

    /// The value that a branch goes by, if it is a constant.
    fn condition(&mut self, handle: Handle<Expression>) -> Option<f64> {
        let value = self.value(handle);
        self.choice = self.choice | value.texels();
        self.run.findings.visible = self.run.findings.visible | value.texels();
        self.run.steps += self.run.types.len() / 16;
        value.number()
    }

    fn join(&mut self, path: Option<Memory>) {
        memory::join(&mut self.run.memory, path, self.choice);
    }

    fn block(&mut self, block: &Block) {
        self.run.depth += 1;
        for (statement, &span) in block.span_iter() {
            if self.run.memory.is_none() {
                break;
            }
            self.statement(statement, span);
        }
        self.run.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement, span: Span) {
        self.run.steps += 1;
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    self.run.steps += 1;
                    self.values[handle.index()] = Some(self.evaluate(handle));
                }
            }
            Statement::Block(ref block) => self.block(block),
            Statement::If { condition, ref accept, ref reject } => match self.condition(condition) {
                Some(truth) => self.block(if truth != 0.0 { accept } else { reject }),
                None if self.run.is_exhausted(span) => {}
                None => {
                    let before = self.run.memory.clone();
                    self.block(accept);
                    let accepted = std::mem::replace(&mut self.run.memory, before);
                    self.block(reject);
                    self.join(accepted);
                }
            },
            Statement::Switch { selector, ref cases } => self.switch(selector, cases),
            Statement::Loop { ref body, ref continuing, break_if } => self.repeat(body, continuing, break_if, span),
            Statement::Break => memory::join(&mut self.exits.breaks, self.run.memory.take(), self.choice),
            Statement::Continue => memory::join(&mut self.exits.continues, self.run.memory.take(), self.choice),
            Statement::Return { value } => {
                let value = value.map_or(Value::PLAIN, |value| self.value(value)).chosen_by(self.choice);
                self.returned = Some(match &self.returned {
                    Some(earlier) => earlier.either(&value, self.choice),
                    None => value,
                });
                memory::join(&mut self.exits.returns, self.run.memory.take(), self.choice);
            }
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.value(pointer), self.value(value));
                self.run.store(&pointer, &value, self.choice);
            }
            Statement::Call { function, ref arguments, result } => {
                let values = arguments.iter().map(|&argument| self.value(argument)).collect();
                let returned = self.run.call(function, values, self.choice, span);
                if let Some(result) = result {
                    self.values[result.index()] = Some(returned);
                }
            }
            // A discarded fragment runs on, for its neighbours' derivatives.
            Statement::Kill => {}
            // Atomics, stores to textures and the like: whatever was read may show in them.
            _ => self.run.findings.visible = Texels::ALL,
        }
    }

    fn switch(&mut self, selector: Handle<Expression>, cases: &[SwitchCase]) {
        let chosen = self.condition(selector).map(|selector| {
            let matching = cases.iter().position(|case| match case.value {
                SwitchValue::I32(value) => f64::from(value) == selector,
                SwitchValue::U32(value) => f64::from(value) == selector,
                SwitchValue::Default => false,
            });
            matching.or_else(|| cases.iter().position(|case| case.value == SwitchValue::Default))
        });
        let (before, outer) = (self.run.memory.take(), self.exits.breaks.take());
        for (index, case) in cases.iter().enumerate() {
            if chosen.is_none_or(|chosen| chosen == Some(index)) {
                self.join(before.clone());
            }
            self.block(&case.body);
            if !case.fall_through {
                memory::join(&mut self.exits.breaks, self.run.memory.take(), self.choice);
            }
        }
        self.run.memory = std::mem::replace(&mut self.exits.breaks, outer);
    }

    fn repeat(&mut self, body: &Block, continuing: &Block, break_if: Option<Handle<Expression>>, span: Span) {
        let (outer_breaks, outer_continues) = (self.exits.breaks.take(), self.exits.continues.take());
        for round in 1.. {
            let (start, choice) = (self.run.memory.clone(), self.choice);
            self.block(body);
            let continued = self.exits.continues.take();
            self.join(continued);
            self.block(continuing);
            if let Some(condition) = break_if.filter(|_| self.run.memory.is_some()) {
                let leaving = match self.condition(condition) {
                    Some(0.0) => None,
                    Some(_) => self.run.memory.take(),
                    None => self.run.memory.clone(),
                };
                memory::join(&mut self.exits.breaks, leaving, self.choice);
            }
            if self.run.memory.is_none() || self.run.is_exhausted(span) {
                break;
            }
            if round >= UNROLLED || self.exits.breaks.is_some() {
                self.join(start.clone());
                if self.run.memory == start && self.choice == choice {
                    break;
                }
            }
        }
        self.run.memory = std::mem::replace(&mut self.exits.breaks, outer_breaks);
        self.exits.continues = outer_continues;
    }
}
