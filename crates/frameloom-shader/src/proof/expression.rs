//! The symbolic value of each kind of expression.

use naga::{AddressSpace, Arena, Expression, Handle, Literal, TypeInner};

use super::interpreter::Frame;
use super::value::{self, Value};

impl Frame<'_, '_> {
    pub(super) fn evaluate(&mut self, handle: Handle<Expression>) -> Value {
        let module = &self.run.module.ir;
        match crate::compat::as_cast(&self.function.expressions[handle]) {
            Some((expr, Some(target))) => {
                return self.by_lane(handle, &[expr], |lane| value::convert(&lane[0], target));
            }
            Some((expr, None)) => return self.blend(&[expr]),
            None => {}
        }
        match self.function.expressions[handle] {
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_) => {
                constant(module, &self.function.expressions, handle)
            }
            Expression::FunctionArgument(index) => self.arguments[index as usize].clone(),
            Expression::GlobalVariable(global) => match module.global_variables[global].space {
                AddressSpace::Handle => Value::Handle(global),
                // As pointers, these stand for what they point to.
                AddressSpace::Uniform => Value::Plain,
                _ => Value::Unknown,
            },
            Expression::Load { pointer } => self.load(pointer),
            Expression::Compose { ty, ref components } => {
                let values: Vec<_> = components.iter().map(|&component| self.value(component)).collect();
                match module.types[ty].inner {
                    TypeInner::Vector { .. } => {
                        Value::parts(components.iter().zip(&values).flat_map(|(&component, value)| {
                            (0..self.lanes(component).unwrap_or(1)).map(|lane| value.part(lane))
                        }))
                    }
                    TypeInner::Struct { .. } => Value::parts(values),
                    _ => Value::computed_from(&values),
                }
            }
            Expression::Splat { value, .. } => self.value(value),
            Expression::AccessIndex { base, index } => self.value(base).part(index as usize),
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.value(vector);
                Value::parts(pattern[..size as usize].iter().map(|&lane| vector.part(lane as usize)))
            }
            Expression::Binary { op, left, right } => {
                self.by_lane(handle, &[left, right], |lane| value::binary(op, &lane[0], &lane[1]))
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let operands: Vec<_> = [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                self.by_lane(handle, &operands, |lane| value::math(fun, lane))
            }
            Expression::Access { base, index } => self.blend(&[base, index]),
            Expression::Select { condition, accept, reject } => self.blend(&[condition, accept, reject]),
            Expression::Unary { expr, .. } | Expression::Relational { argument: expr, .. } => self.blend(&[expr]),
            Expression::Derivative { expr, .. } => {
                // Past the target's edge a helper invocation would compute a texel where it used to fetch one.
                if self.value(expr).may_hold_texels() {
                    let span = self.function.expressions.get_span(handle);
                    self.run.refuse_all(span, "takes a derivative that may compare it with a neighbouring pixel");
                }
                self.blend(&[expr])
            }
            Expression::ImageLoad { image, .. }
            | Expression::ImageSample { image, .. }
            | Expression::ImageQuery { image, .. } => self.access(handle, image),
            _ => Value::Unknown,
        }
    }

    fn blend(&mut self, operands: &[Handle<Expression>]) -> Value {
        Value::computed_from(&operands.iter().map(|&operand| self.value(operand)).collect::<Vec<_>>())
    }

    /// Applies `rule` to each component of an operation on scalars and vectors.
    fn by_lane(
        &mut self,
        result: Handle<Expression>,
        operands: &[Handle<Expression>],
        rule: impl Fn(&[Value]) -> Option<Value>,
    ) -> Value {
        let values: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
        let otherwise = Value::computed_from(&values);
        let lane = |lane| {
            rule(&values.iter().map(|value| value.part(lane)).collect::<Vec<_>>()).unwrap_or_else(|| otherwise.clone())
        };
        match self.lanes(result).filter(|_| operands.iter().all(|&operand| self.lanes(operand).is_some())) {
            Some(1) => lane(0),
            Some(lanes) => Value::parts((0..lanes).map(lane)),
            None => otherwise,
        }
    }

    fn lanes(&self, handle: Handle<Expression>) -> Option<usize> {
        match *self.info[handle].ty.inner_with(&self.run.module.ir.types) {
            TypeInner::Scalar(_) => Some(1),
            TypeInner::Vector { size, .. } => Some(size as usize),
            _ => None,
        }
    }
}

/// A constant that is one number throughout is that number.
fn constant(module: &naga::Module, arena: &Arena<Expression>, handle: Handle<Expression>) -> Value {
    match arena[handle] {
        Expression::Literal(Literal::F32(number)) => Value::constant(number.into()),
        Expression::Literal(Literal::I32(number)) => Value::constant(number.into()),
        Expression::Literal(Literal::U32(number)) => Value::constant(number.into()),
        Expression::ZeroValue(_) => Value::constant(0.0),
        Expression::Constant(named) => constant(module, &module.global_expressions, module.constants[named].init),
        Expression::Splat { value, .. } => constant(module, arena, value),
        Expression::Compose { ty, ref components } if matches!(module.types[ty].inner, TypeInner::Vector { .. }) => {
            let values = components.iter().map(|&component| constant(module, arena, component));
            values.reduce(|all, next| if all == next { all } else { Value::Plain }).unwrap_or(Value::Plain)
        }
        _ => Value::Plain,
    }
}
