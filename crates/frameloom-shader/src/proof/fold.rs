//! Arithmetic on known numbers, as the GPU does it.

use naga::{BinaryOperator, MathFunction, Scalar};

/// The number that a type holds for this one. `None` for the types that are not followed.
pub(super) fn fit(number: f64, scalar: Scalar) -> Option<f64> {
    match scalar {
        Scalar::F32 => Some(f64::from(number as f32)).filter(|number| number.is_finite()),
        Scalar::I32 => Some((number as i64 as i32).into()),
        Scalar::U32 => Some((number as i64 as u32).into()),
        Scalar::BOOL => Some(f64::from(number != 0.0)),
        _ => None,
    }
}

/// A float that an integer cannot hold is clamped, where another integer wraps.
pub(super) fn convert(number: f64, from: Scalar, to: Scalar) -> Option<f64> {
    match (from, to) {
        (Scalar::F32, Scalar::I32) => Some((number as i32).into()),
        (Scalar::F32, Scalar::U32) => Some((number as u32).into()),
        _ => fit(number, to),
    }
}

/// `scalar` is the type of `a`.
pub(super) fn binary(op: BinaryOperator, a: f64, b: f64, scalar: Scalar) -> Option<f64> {
    use BinaryOperator::*;
    let (x, y) = (a as i64, b as i64);
    let whole = |bits: i64| fit((bits as u32).into(), scalar);
    match op {
        Equal => Some(f64::from(a == b)),
        NotEqual => Some(f64::from(a != b)),
        Less => Some(f64::from(a < b)),
        LessEqual => Some(f64::from(a <= b)),
        Greater => Some(f64::from(a > b)),
        GreaterEqual => Some(f64::from(a >= b)),
        Add => fit(a + b, scalar),
        Subtract => fit(a - b, scalar),
        Multiply if scalar == Scalar::F32 => fit(a * b, scalar),
        Multiply => whole(x.wrapping_mul(y)),
        Divide | Modulo if b == 0.0 => None,
        Divide => fit(a / b, scalar),
        Modulo => fit(a % b, scalar),
        And | LogicalAnd => whole(x & y),
        InclusiveOr | LogicalOr => whole(x | y),
        ExclusiveOr => whole(x ^ y),
        ShiftLeft => whole(x << (y & 31)),
        ShiftRight => whole(x >> (y & 31)),
    }
}

/// Only the functions that every GPU computes alike.
pub(super) fn math(function: MathFunction, arguments: &[f64]) -> Option<f64> {
    use MathFunction::*;
    Some(match (function, arguments) {
        (Abs, [x]) => x.abs(),
        (Floor, [x]) => x.floor(),
        (Ceil, [x]) => x.ceil(),
        (Trunc, [x]) => x.trunc(),
        (Round, [x]) => x.round_ties_even(),
        (Fract, [x]) => x - x.floor(),
        (Saturate, [x]) => x.clamp(0.0, 1.0),
        (Min, [a, b]) => a.min(*b),
        (Max, [a, b]) => a.max(*b),
        (Step, [edge, x]) => f64::from(edge <= x),
        (Clamp, [x, low, high]) if low <= high => x.clamp(*low, *high),
        _ => return None,
    })
}
