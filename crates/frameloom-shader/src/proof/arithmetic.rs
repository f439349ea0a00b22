//! Operations on scalars that keep what is known. `None` means that nothing is.
//!
//! An operation that is not a polynomial, such as `floor` or `clamp`, is taken to do what it does to a coordinate of
//! the own pixel, and the result carries that assumption.

use naga::{BinaryOperator, MathFunction, Scalar};

use super::condition::Assumption;
use super::fold;
use super::polynomial::{Polynomial, Symbol};
use super::value::{Formula, Value};

/// How far from a pixel's centre a rounded value may lie and still be sure of its floor.
const SAFE_OFFSET: f64 = 0.45;

fn is_followed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::F32 | Scalar::I32 | Scalar::U32 | Scalar::BOOL)
}

pub(super) fn convert(value: &Value, from: Scalar, to: Scalar) -> Option<Value> {
    if let Some(number) = value.number() {
        return fold::convert(number, from, to).map(Value::constant);
    }
    let formula = value.formula()?;
    let formula = match (from, to) {
        (_, Scalar::F32) => formula,
        (Scalar::F32, Scalar::I32 | Scalar::U32) => floor(formula)?,
        (_, Scalar::I32 | Scalar::U32) => formula,
        _ => return None,
    };
    fitted(formula, to)
}

/// An unsigned integer wraps where its polynomial is negative.
fn fitted(formula: Formula, scalar: Scalar) -> Option<Value> {
    match scalar {
        Scalar::U32 => not_negative(formula),
        _ => formula,
    }
    .into_value()
}

fn not_negative(formula: Formula) -> Formula {
    let assumption = Assumption::not_negative(formula.polynomial.clone());
    formula.assuming(assumption)
}

/// `scalar` is the type of `left`.
pub(super) fn binary(op: BinaryOperator, left: &Value, right: &Value, scalar: Scalar) -> Option<Value> {
    use BinaryOperator::*;
    if !is_followed(scalar) {
        return None;
    }
    if let (Some(a), Some(b)) = (left.number(), right.number()) {
        return fold::binary(op, a, b, scalar).map(Value::constant);
    }
    match op {
        Add | Subtract | ShiftLeft | ShiftRight if right.is(0.0) => return Some(left.clone()),
        Multiply | Divide if right.is(1.0) => return Some(left.clone()),
        Add if left.is(0.0) => return Some(right.clone()),
        Multiply if left.is(1.0) => return Some(right.clone()),
        // WGSL lets a compiler assume that nothing is infinite or NaN.
        Multiply | And | LogicalAnd if left.is(0.0) || right.is(0.0) => return Some(Value::constant(0.0)),
        InclusiveOr | LogicalOr if scalar == Scalar::BOOL && (left.is(1.0) || right.is(1.0)) => {
            return Some(Value::constant(1.0));
        }
        _ => {}
    }
    if matches!(left, Value::Opaque(_)) || matches!(right, Value::Opaque(_)) {
        return None;
    }
    let (a, b, float) = (left.formula()?, right.formula()?, scalar == Scalar::F32);
    let (polynomial, exact) = match op {
        Add | Subtract => {
            let sum = if op == Add { a.polynomial.plus(&b.polynomial) } else { a.polynomial.minus(&b.polynomial) };
            let exact = a.exact && b.exact;
            if float && [&a, &b].iter().any(|operand| loses_precision(&operand.polynomial, &sum, exact)) {
                return None;
            }
            (sum, exact)
        }
        Multiply => (a.polynomial.times(&b.polynomial), !float),
        Divide if float => (a.polynomial.times(&b.polynomial.reciprocal()?), false),
        Modulo if a.depends_on_pixel() => {
            let gap = Polynomial::constant(if float { 1e-6 } else { 1.0 });
            let below = Assumption::not_negative(b.polynomial.minus(&a.polynomial).minus(&gap));
            return not_negative(a).assuming(below).resting_on(&b).into_value();
        }
        _ => return None,
    };
    let result = Formula { polynomial, exact, cap: None, ..a }.resting_on(&b);
    if op == Subtract { fitted(result, scalar) } else { result.into_value() }
}

/// Whether a term that may be large shrinks in a sum. Its rounding error would stay behind, unseen by the polynomial.
fn loses_precision(operand: &Polynomial, sum: &Polynomial, exact: bool) -> bool {
    let harmless = if exact { 65536.0 } else { 4.0 };
    operand.terms().any(|(monomial, coefficient)| {
        let after = sum.terms().find(|term| term.0 == monomial).map_or(0.0, |term| term.1);
        let unbounded = monomial.iter().any(|power| matches!(power.0, Symbol::Uniform(..)));
        after.abs() < coefficient.abs() / 2.0 && (unbounded || coefficient.abs() > harmless)
    })
}

/// The floor of a value that follows the pixel along one axis, in either direction, or that is whole already.
fn floor(mut formula: Formula) -> Option<Formula> {
    let polynomial = &formula.polynomial;
    let mut axes = (0..2).filter(|&axis| polynomial.has(Symbol::Centre(axis)));
    let axis = match (axes.next(), axes.next()) {
        (Some(axis), None) => axis,
        (None, _) if formula.exact && polynomial.terms().all(|term| term.1.fract() == 0.0) => return Some(formula),
        (None, _) => {
            let lone = polynomial.symbols().next().filter(|&symbol| *polynomial == Polynomial::symbol(symbol))?;
            return Some(Formula { exact: true, ..formula }.assuming(Assumption::Whole(lone)));
        }
        _ => return None,
    };
    let centre = polynomial.followed_centre(axis);
    let lowest = if formula.exact { -0.5 } else { -SAFE_OFFSET };
    let same_pixel = Assumption::within(polynomial.minus(&centre), lowest, SAFE_OFFSET);
    let index = centre.minus(&Polynomial::constant(0.5));
    if let Some(cap) = formula.cap.take() {
        // The last pixel's centre may be cut down to its index.
        let strict = Assumption::not_negative(cap.minus(&formula.polynomial));
        formula.assumptions.retain(|assumption| *assumption != strict);
        formula = formula.assuming(Assumption::not_negative(cap.minus(&index)));
    }
    Some(Formula { polynomial: index, exact: true, ..formula }.assuming(same_pixel))
}

/// `min` or `max`, where one operand is taken to be a limit that the other keeps.
fn limit(function: MathFunction, a: &Value, b: &Value) -> Option<Value> {
    let rank = |value: &Value| value.formula().map(|formula| (formula.depends_on_pixel(), value.number().is_none()));
    let (kept, limit) = if rank(a)? >= rank(b)? { (a.formula()?, b.formula()?) } else { (b.formula()?, a.formula()?) };
    let room = match function {
        MathFunction::Min => limit.polynomial.minus(&kept.polynomial),
        _ => kept.polynomial.minus(&limit.polynomial),
    };
    // A limit that was rounded may pass a value that it equals.
    let exact = kept.exact && limit.exact;
    let (mut result, room) = (Formula { exact, ..kept }.resting_on(&limit), Assumption::not_negative(room));
    let divides = limit.polynomial.terms().flat_map(|term| term.0).any(|power| power.1 < 0);
    if function == MathFunction::Min && !(divides || limit.depends_on_pixel() || result.assumptions.contains(&room)) {
        result.cap = Some(limit.polynomial);
    }
    result.assuming(room).into_value()
}

/// A built-in function, among those that work on each component by itself.
pub(super) fn math(function: MathFunction, arguments: &[Value], scalar: Scalar) -> Option<Value> {
    use {BinaryOperator::*, MathFunction::*};
    if !is_followed(scalar) {
        return None;
    }
    let numbers: Option<Vec<_>> = arguments.iter().map(Value::number).collect();
    if let Some(number) = numbers.and_then(|numbers| fold::math(function, &numbers)) {
        return fold::fit(number, scalar).map(Value::constant);
    }
    let apply = |op, left: &Value, right: &Value| binary(op, left, right, scalar);
    let (zero, one) = (Value::constant(0.0), Value::constant(1.0));
    match (function, arguments) {
        (Mix, [a, _, weight]) if weight.is(0.0) => Some(a.clone()),
        (Mix, [_, b, weight]) if weight.is(1.0) => Some(b.clone()),
        (Mix, [a, b, weight]) => apply(Add, a, &apply(Multiply, &apply(Subtract, b, a)?, weight)?),
        (Fma, [a, b, c]) => apply(Add, &apply(Multiply, a, b)?, c),
        (Floor | Trunc, [x]) => floor(x.formula()?)?.into_value(),
        // A value halfway between two pixels may round to either, so this floor must keep clear of the edges.
        (Round, [x]) => {
            let shifted = apply(Add, x, &Value::constant(0.5))?.formula().filter(Formula::depends_on_pixel)?;
            floor(Formula { exact: false, ..shifted })?.into_value()
        }
        (Abs, [x]) => not_negative(x.formula()?).into_value(),
        (Fract, [x]) => apply(Modulo, x, &one),
        (Min | Max, [a, b]) => limit(function, a, b),
        (Saturate, [x]) => limit(Min, &limit(Max, x, &zero)?, &one),
        (Clamp, [x, low, high]) => limit(Min, &limit(Max, x, low)?, high),
        _ => None,
    }
}
