//! The symbolic value of each kind of expression.

use naga::{
    Arena, BinaryOperator, Expression, Handle, Literal, MathFunction, RelationalFunction, Scalar, TypeInner,
    UnaryOperator,
};

use super::arithmetic;
use super::interpreter::Frame;
use super::value::{Texels, Value};
use crate::compat;

impl Frame<'_, '_> {
    pub(super) fn evaluate(&mut self, handle: Handle<Expression>) -> Value {
        let module = &self.run.module.ir;
        match self.function.expressions[handle] {
            Expression::Literal(_) | Expression::Constant(_) | Expression::ZeroValue(_) => {
                constant(module, &self.function.expressions, handle)
            }
            Expression::FunctionArgument(index) => self.arguments[index as usize].clone(),
            Expression::GlobalVariable(global) => self.run.global(global),
            Expression::LocalVariable(local) => {
                Value::Variable(self.first_local + local.index(), [].into(), Texels::default())
            }
            Expression::Load { pointer } => {
                let pointer = self.value(pointer);
                self.run.load(&pointer)
            }
            Expression::Compose { ty, ref components } => {
                let values: Vec<_> = components.iter().map(|&component| self.value(component)).collect();
                match module.types[ty].inner {
                    TypeInner::Vector { .. } => {
                        Value::parts(components.iter().zip(&values).flat_map(|(&component, value)| {
                            (0..self.lanes(component).unwrap_or(1)).map(|lane| value.part(lane))
                        }))
                    }
                    _ => Value::parts(values),
                }
            }
            Expression::Splat { value, .. } => self.value(value),
            Expression::AccessIndex { base, index } => {
                let base = self.value(base);
                self.run.element(&base, &Value::constant(index.into()))
            }
            Expression::Access { base, index } => {
                let (base, index) = (self.value(base), self.value(index));
                self.run.element(&base, &index)
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.value(vector);
                Value::parts(pattern[..size as usize].iter().map(|&lane| vector.part(lane as usize)))
            }
            Expression::Binary { op, left, right } => self.binary(handle, op, left, right),
            Expression::Math { fun: MathFunction::Dot, arg, arg1: Some(other), .. } => {
                let (a, b) = (self.value(arg), self.value(other));
                dot(|lane| (a.part(lane), b.part(lane)), self.lanes(arg).unwrap_or(0), self.scalar(arg))
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let operands: Vec<_> = [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                let scalar = self.scalar(arg);
                self.by_lane(handle, &operands, |lane| arithmetic::math(fun, lane, scalar))
            }
            Expression::Select { condition, accept, reject } => {
                self.by_lane(handle, &[condition, accept, reject], |lane| match lane[0].number() {
                    Some(chosen) => Some(lane[if chosen != 0.0 { 1 } else { 2 }].clone()),
                    None => Some(lane[1].either(&lane[2], lane[0].texels()).chosen_by(lane[0].texels())),
                })
            }
            Expression::Unary { op, expr } => {
                let scalar = self.scalar(expr);
                // Each is a subtraction from a constant.
                let from = Value::constant(match op {
                    UnaryOperator::Negate => 0.0,
                    UnaryOperator::LogicalNot => 1.0,
                    UnaryOperator::BitwiseNot => -1.0,
                });
                self.by_lane(handle, &[expr], |lane| {
                    arithmetic::binary(BinaryOperator::Subtract, &from, &lane[0], scalar)
                })
            }
            Expression::Relational { fun, argument } => {
                let value = self.value(argument);
                let lanes: Option<Vec<_>> =
                    (0..self.lanes(argument).unwrap_or(1)).map(|lane| value.part(lane).number()).collect();
                match (fun, lanes) {
                    (RelationalFunction::All, Some(lanes)) => Value::constant(f64::from(!lanes.contains(&0.0))),
                    (RelationalFunction::Any, Some(lanes)) => Value::constant(f64::from(lanes.contains(&1.0))),
                    _ => Value::Opaque(value.texels()),
                }
            }
            Expression::Derivative { expr, .. } => {
                let texels = self.value(expr).texels();
                self.derivative(handle, texels);
                Value::Opaque(texels)
            }
            Expression::ImageLoad { image, .. }
            | Expression::ImageSample { image, .. }
            | Expression::ImageQuery { image, .. } => self.access(handle, image),
            Expression::ArrayLength(_) => Value::PLAIN,
            ref other => match compat::as_cast(other) {
                Some((operand, target)) => {
                    let (from, to) = (self.scalar(operand), self.scalar(handle));
                    // Between the two integer types, reinterpreting is converting.
                    let converts =
                        target.is_some() || [from, to].iter().all(|&ty| matches!(ty, Scalar::I32 | Scalar::U32));
                    self.by_lane(handle, &[operand], |lane| {
                        arithmetic::convert(&lane[0], from, to).filter(|_| converts)
                    })
                }
                None => Value::Opaque(Texels::ALL),
            },
        }
    }

    fn binary(
        &mut self,
        result: Handle<Expression>,
        op: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Value {
        let scalar = self.scalar(left);
        if let (BinaryOperator::Multiply, &TypeInner::Matrix { columns, rows, .. }, &TypeInner::Vector { .. }) =
            (op, self.type_of(left), self.type_of(right))
        {
            let (matrix, vector) = (self.value(left), self.value(right));
            let row =
                |row| dot(|column| (matrix.part(column).part(row), vector.part(column)), columns as usize, scalar);
            return Value::parts((0..rows as usize).map(row));
        }
        self.by_lane(result, &[left, right], |lane| arithmetic::binary(op, &lane[0], &lane[1], scalar))
    }

    /// Applies `rule` to each component of an operation on scalars and vectors.
    fn by_lane(
        &mut self,
        result: Handle<Expression>,
        operands: &[Handle<Expression>],
        rule: impl Fn(&[Value]) -> Option<Value>,
    ) -> Value {
        let values: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
        // Lanes may mix, as in `normalize`, so one that is not understood may hold the texels of any.
        let otherwise = Value::computed_from(&values);
        if values.iter().all(|value| matches!(value, Value::Opaque(_))) {
            return otherwise;
        }
        let lane = |lane| {
            rule(&values.iter().map(|value| value.part(lane)).collect::<Vec<_>>()).unwrap_or_else(|| otherwise.clone())
        };
        match self.lanes(result).filter(|_| operands.iter().all(|&operand| self.lanes(operand).is_some())) {
            Some(1) => lane(0),
            Some(lanes) => Value::parts((0..lanes).map(lane)),
            None => otherwise,
        }
    }

    pub(super) fn type_of(&self, handle: Handle<Expression>) -> &TypeInner {
        self.info[handle].ty.inner_with(&self.run.module.ir.types)
    }

    /// What has no scalar type gets one that no rule follows.
    fn scalar(&self, handle: Handle<Expression>) -> Scalar {
        self.type_of(handle).scalar().unwrap_or(Scalar::ABSTRACT_FLOAT)
    }

    fn lanes(&self, handle: Handle<Expression>) -> Option<usize> {
        match *self.type_of(handle) {
            TypeInner::Scalar(_) => Some(1),
            TypeInner::Vector { size, .. } => Some(size as usize),
            _ => None,
        }
    }
}

fn dot(factors: impl Fn(usize) -> (Value, Value), count: usize, scalar: Scalar) -> Value {
    let apply = |op, a: Value, b: Value| {
        arithmetic::binary(op, &a, &b, scalar).unwrap_or_else(|| Value::computed_from(&[a, b]))
    };
    let products = (0..count).map(factors).map(|(a, b)| apply(BinaryOperator::Multiply, a, b));
    products.reduce(|sum, product| apply(BinaryOperator::Add, sum, product)).unwrap_or(Value::Opaque(Texels::ALL))
}

pub(super) fn constant(module: &naga::Module, arena: &Arena<Expression>, handle: Handle<Expression>) -> Value {
    match arena[handle] {
        Expression::Literal(Literal::F32(number)) => Value::constant(number.into()),
        Expression::Literal(Literal::I32(number)) => Value::constant(number.into()),
        Expression::Literal(Literal::U32(number)) => Value::constant(number.into()),
        Expression::Literal(Literal::Bool(truth)) => Value::constant(truth.into()),
        Expression::ZeroValue(_) => Value::constant(0.0),
        Expression::Constant(named) => constant(module, &module.global_expressions, module.constants[named].init),
        Expression::Splat { value, .. } => constant(module, arena, value),
        Expression::Compose { ty, ref components } => match module.types[ty].inner {
            TypeInner::Vector { size, .. } => {
                let lanes: Vec<_> = naga::proc::flatten_compose(ty, components, arena, &module.types).collect();
                // A component that is a named or a zero vector is not taken apart.
                if lanes.len() != size as usize {
                    return Value::PLAIN;
                }
                Value::parts(lanes.into_iter().map(|lane| constant(module, arena, lane)))
            }
            _ => Value::parts(components.iter().map(|&component| constant(module, arena, component))),
        },
        _ => Value::PLAIN,
    }
}
