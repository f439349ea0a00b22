//! What a proof had to assume. Much of it holds at every size; the graph checks the rest against each frame.

use super::polynomial::{Polynomial, Slot, Symbol};
use crate::Number;

/// No device has larger textures.
const MAX_SIZE: f64 = 65536.0;
/// What holds only for smaller targets than this is a coincidence, and not worth checking for.
const MIN_USEFUL_SIZE: f64 = 4.0;
/// A bound may be missed by this much, which is less than the shader's own rounding.
const SLACK: f64 = 1e-7;
/// Terms that are larger than this leave `f32` too few bits for a fraction of a texel.
const MAX_MAGNITUDE: f64 = 4.0 * MAX_SIZE;

/// What a node is given, as far as a [`Condition`] asks. `None` and `false` are always safe answers.
pub trait Facts {
    /// The width and height of the target.
    fn target_size(&self) -> [u32; 2];
    /// Whether the target has one sample.
    fn has_one_sample(&self) -> bool;
    /// The width and height of the first mip that is bound here.
    fn texture_size(&self, texture: Slot) -> Option<[u32; 2]>;
    /// The bytes of the uniform that is bound here.
    fn uniform(&self, uniform: Slot) -> Option<&[u8]>;
    /// Whether sampling gives the same at any level of detail: one mip, one filter and no anisotropy.
    fn ignores_level(&self, texture: Slot, sampler: Slot) -> bool;
}

/// Under what sizes, uniform values and samplers a texture is read only at the fragment's own pixel.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    pub(super) assumptions: Vec<Assumption>,
    /// Whether it also holds under any vertex stage.
    pub by_position: bool,
    /// Whether the pixel is the opposite one: as far from the bottom as the fragment is from the top. Fusion can run the
    /// texture's writer for that pixel, but a subpass input cannot read it.
    pub mirrored: bool,
}

impl Condition {
    /// Whether it holds for these bindings.
    pub fn holds(&self, facts: &dyn Facts) -> bool {
        self.assumptions.iter().all(|assumption| assumption.holds(facts))
    }

    /// Whether a new value in a uniform can change the answer.
    pub fn reads_uniforms(&self) -> bool {
        self.assumptions.iter().any(|assumption| match assumption {
            Assumption::Within(value, _) => value.symbols().any(|symbol| matches!(symbol, Symbol::Uniform(..))),
            Assumption::Whole(_) => true,
            Assumption::IgnoresLevel { .. } | Assumption::OneSample => false,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Assumption {
    /// At every pixel, the value lies between the two `f64` with these bits.
    Within(Polynomial, [u64; 2]),
    /// A float in a uniform has no fraction.
    Whole(Symbol),
    IgnoresLevel {
        texture: Slot,
        sampler: Slot,
    },
    OneSample,
}

#[derive(PartialEq)]
pub(super) enum Truth {
    Always,
    Sometimes,
    Never,
}

impl Assumption {
    pub fn within(value: Polynomial, low: f64, high: f64) -> Self {
        Self::Within(value, [low.to_bits(), high.to_bits()])
    }

    pub fn not_negative(value: Polynomial) -> Self {
        Self::within(value, 0.0, f64::INFINITY)
    }

    /// What it says once this texture is known to have the target's size.
    pub fn for_input(&self, texture: Slot) -> Self {
        let Self::Within(value, bounds) = self else { return self.clone() };
        let rename = |symbol| match symbol {
            Symbol::Size(sized, axis) if sized == texture => Symbol::Target(axis),
            other => other,
        };
        Self::Within(value.renamed(rename), *bounds)
    }

    /// Decides it for all sizes at once, where the range of each term shows that.
    pub fn truth(&self) -> Truth {
        let Self::Within(value, bounds) = self else { return Truth::Sometimes };
        let [low, high] = widened(*bounds);
        let mut corners = vec![value.clone()];
        for axis in (0..2).filter(|&axis| value.has(Symbol::Centre(axis))) {
            let first = Polynomial::constant(0.5);
            let last = Polynomial::symbol(Symbol::Target(axis)).minus(&first);
            let ends = |corner: &Polynomial| [&first, &last].map(|end| corner.substituted(Symbol::Centre(axis), end));
            corners = corners.iter().flat_map(ends).collect();
        }
        let inside = |corner| matches!(range(corner, 1.0), [least, most] if least >= low && most <= high);
        let outside = |corner| matches!(range(corner, MIN_USEFUL_SIZE), [least, most] if most < low || least > high);
        if corners.iter().all(inside) {
            Truth::Always
        } else if corners.iter().any(outside) {
            Truth::Never
        } else {
            Truth::Sometimes
        }
    }

    fn holds(&self, facts: &dyn Facts) -> bool {
        match *self {
            Self::Within(ref value, bounds) => {
                let ([low, high], [width, height]) = (widened(bounds), facts.target_size().map(f64::from));
                let corners = [[0.5, 0.5], [width - 0.5, 0.5], [0.5, height - 0.5], [width - 0.5, height - 0.5]];
                corners.into_iter().all(|centre| {
                    let evaluated = value.evaluate(&|symbol| number(symbol, centre, facts));
                    evaluated.is_some_and(|(sum, magnitude)| (low..=high).contains(&sum) && magnitude <= MAX_MAGNITUDE)
                })
            }
            Self::Whole(symbol) => number(symbol, [0.5; 2], facts).is_some_and(|number| number.fract() == 0.0),
            Self::IgnoresLevel { texture, sampler } => facts.ignores_level(texture, sampler),
            Self::OneSample => facts.has_one_sample(),
        }
    }
}

fn widened([low, high]: [u64; 2]) -> [f64; 2] {
    [f64::from_bits(low) - SLACK, f64::from_bits(high) + SLACK]
}

/// Bounds on a value that does not depend on the pixel, for sizes from `smallest` up.
fn range(value: &Polynomial, smallest: f64) -> [f64; 2] {
    let mut sum = [0.0; 2];
    for (monomial, coefficient) in value.terms() {
        let [mut least, mut most] = [1.0; 2];
        for &(symbol, exponent) in monomial {
            if matches!(symbol, Symbol::Uniform(..)) {
                return [f64::NEG_INFINITY, f64::INFINITY];
            }
            let [a, b] = [smallest, MAX_SIZE].map(|size| size.powi(exponent.into()));
            least *= a.min(b);
            most *= a.max(b);
        }
        let [a, b] = [least * coefficient, most * coefficient];
        sum = [sum[0] + a.min(b), sum[1] + a.max(b)];
    }
    sum
}

fn number(symbol: Symbol, centre: [f64; 2], facts: &dyn Facts) -> Option<f64> {
    Some(match symbol {
        Symbol::Centre(axis) => centre[axis],
        Symbol::Target(axis) => facts.target_size()[axis].into(),
        Symbol::Size(texture, axis) => facts.texture_size(texture)?[axis].into(),
        Symbol::Uniform(uniform, offset, number) => {
            let bytes = *facts.uniform(uniform)?.get(offset as usize..)?.first_chunk()?;
            match number {
                Number::Float => f32::from_le_bytes(bytes).into(),
                Number::Sint => i32::from_le_bytes(bytes).into(),
                Number::Uint => u32::from_le_bytes(bytes).into(),
            }
        }
    })
}
