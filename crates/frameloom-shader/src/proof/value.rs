//! What is known about a value, and the arithmetic that keeps the knowledge.

use std::rc::Rc;

use naga::{BinaryOperator, MathFunction, Scalar};

use super::Texture;

/// Composites with more scalars than this are not tracked.
const MAX_SCALARS: usize = 64;

/// A value of any type. Each variant but `Parts` also stands for a composite with that in every part.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// Anything at all.
    Unknown,
    /// Unknown, but computed from no texel.
    Plain,
    /// The bits of an `f64`.
    Constant(u64),
    /// A coordinate of this fragment's pixel.
    Own(Coordinate),
    /// A measure of a texture's first mip along an axis.
    Extent(Measure, Texture, usize),
    /// A texture or sampler.
    Handle(Texture),
    /// A vector's components or a struct's members.
    Parts(Rc<[Value]>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Coordinate {
    pub unit: Unit,
    pub axis: usize,
    /// The texture whose size went into it. Only for that texture does it name the own pixel, because nothing says
    /// that any other has the same size.
    pub sized_by: Option<Texture>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    /// Exactly the pixel's index, as an integer or a float.
    Index,
    /// The index plus a half: exactly, unless a size went into it.
    Centre,
    /// The centre over the size.
    Uv,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Measure {
    Size,
    /// The size less one.
    Last,
    /// One over the size. In integers that is a useless 0, so no conversion keeps it.
    Reciprocal,
}

impl Value {
    pub fn constant(number: f64) -> Self {
        Self::Constant(number.to_bits())
    }

    pub fn own(unit: Unit, axis: usize) -> Self {
        Self::Own(Coordinate { unit, axis, sized_by: None })
    }

    pub fn parts(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Rc<[Self]> = parts.into_iter().collect();
        let vague = parts.iter().all(|part| matches!(part, Self::Unknown | Self::Plain));
        if vague || parts.iter().map(Self::scalars).sum::<usize>() > MAX_SCALARS {
            Self::computed_from(&parts)
        } else {
            Self::Parts(parts)
        }
    }

    /// The result of an operation that is not understood.
    pub fn computed_from(operands: &[Self]) -> Self {
        if operands.iter().any(Self::may_hold_texels) { Self::Unknown } else { Self::Plain }
    }

    /// One of two values. A texel may have chosen between them, so what is plain in both is plain no longer.
    pub fn either(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Parts(these), Self::Parts(those)) => {
                Self::parts(these.iter().zip(those.iter()).map(|(this, that)| this.either(that)))
            }
            _ if self == other && *self != Self::Plain => self.clone(),
            _ => Self::Unknown,
        }
    }

    pub fn may_hold_texels(&self) -> bool {
        match self {
            Self::Unknown => true,
            Self::Parts(parts) => parts.iter().any(Self::may_hold_texels),
            _ => false,
        }
    }

    pub fn part(&self, index: usize) -> Self {
        match self {
            Self::Parts(parts) => parts.get(index).cloned().unwrap_or(Self::Unknown),
            whole => whole.clone(),
        }
    }

    pub fn is(&self, number: f64) -> bool {
        matches!(*self, Self::Constant(bits) if f64::from_bits(bits) == number)
    }

    /// Whether this is the own pixel of `texture`, as a pair of coordinates in `unit`.
    pub fn is_own_pixel(&self, unit: Unit, texture: Texture) -> bool {
        (0..2).all(|axis| matches!(self.part(axis), Self::Own(own) if own.unit == unit && own.fits(texture, axis)))
    }

    fn scalars(&self) -> usize {
        match self {
            Self::Parts(parts) => parts.iter().map(Self::scalars).sum(),
            _ => 1,
        }
    }
}

impl Coordinate {
    fn fits(self, texture: Texture, axis: usize) -> bool {
        self.axis == axis && self.sized_by.is_none_or(|sized_by| sized_by == texture)
    }

    fn in_unit(self, unit: Unit) -> Value {
        Value::Own(Self { unit, ..self })
    }

    fn resized(self, unit: Unit, texture: Texture, axis: usize) -> Option<Value> {
        self.fits(texture, axis).then_some(Value::Own(Self { unit, axis, sized_by: Some(texture) }))
    }
}

/// A conversion of one scalar. Narrower types cannot hold every coordinate.
pub(super) fn convert(value: &Value, target: Scalar) -> Option<Value> {
    let integer = matches!(target, Scalar::I32 | Scalar::U32);
    if !integer && target != Scalar::F32 {
        return None;
    }
    match *value {
        Value::Own(own) if integer => whole(own),
        Value::Own(_) | Value::Extent(Measure::Size | Measure::Last, ..) => Some(value.clone()),
        _ => (value.is(0.0) || value.is(1.0)).then(|| value.clone()),
    }
}

fn whole(own: Coordinate) -> Option<Value> {
    (own.unit != Unit::Uv).then(|| own.in_unit(Unit::Index))
}

/// An operator on two scalars.
pub(super) fn binary(op: BinaryOperator, left: &Value, right: &Value) -> Option<Value> {
    let commutes = matches!(op, BinaryOperator::Add | BinaryOperator::Multiply);
    ordered(op, left, right).or_else(|| ordered(op, right, left).filter(|_| commutes))
}

fn ordered(op: BinaryOperator, left: &Value, right: &Value) -> Option<Value> {
    use BinaryOperator::{Add, Divide, Multiply, Subtract};
    use {Measure::*, Unit::*, Value::*};
    match (left, op, right) {
        (Own(_), Add | Subtract, _) if right.is(0.0) => Some(left.clone()),
        (Own(own @ Coordinate { unit: Index, .. }), Add, _) if right.is(0.5) => Some(own.in_unit(Centre)),
        (Own(own @ Coordinate { unit: Centre, sized_by: None, .. }), Subtract, _) if right.is(0.5) => whole(*own),
        (Own(own @ Coordinate { unit: Uv, .. }), Multiply, &Extent(Size, texture, axis)) => {
            own.resized(Centre, texture, axis)
        }
        (Own(own @ Coordinate { unit: Centre, .. }), Divide, &Extent(Size, texture, axis))
        | (Own(own @ Coordinate { unit: Centre, .. }), Multiply, &Extent(Reciprocal, texture, axis)) => {
            own.resized(Uv, texture, axis)
        }
        (&Extent(Size, texture, axis), Subtract, _) if right.is(1.0) => Some(Extent(Last, texture, axis)),
        (_, Divide, &Extent(Size, texture, axis)) if left.is(1.0) => Some(Extent(Reciprocal, texture, axis)),
        _ => None,
    }
}

/// A built-in function of scalars, among those that work on each component by itself.
pub(super) fn math(function: MathFunction, arguments: &[Value]) -> Option<Value> {
    use MathFunction::{Clamp, Floor, Max, Min, Saturate, Trunc};
    let [value @ Value::Own(own), rest @ ..] = arguments else { return None };
    let at_most = |limit: &Value| match (own.unit, limit) {
        (Unit::Index, &Value::Extent(Measure::Last, texture, axis)) => own.resized(Unit::Index, texture, axis),
        (Unit::Uv, _) if limit.is(1.0) => Some(value.clone()),
        _ => None,
    };
    match (function, rest) {
        (Floor | Trunc, []) => whole(*own),
        (Saturate, []) => at_most(&Value::constant(1.0)),
        (Min, [high]) => at_most(high),
        (Max, [low]) if low.is(0.0) => Some(value.clone()),
        (Clamp, [low, high]) if low.is(0.0) => at_most(high),
        _ => None,
    }
}
