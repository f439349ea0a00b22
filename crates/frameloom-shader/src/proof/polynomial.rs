//! Polynomials in the fragment's position and in what stays the same over a draw. Exponents may be negative.

use crate::Number;

/// The group and number of a binding.
pub type Slot = (u32, u32);

/// Coordinates take three or four terms. Longer sums are something else, and not worth following.
const MAX_TERMS: usize = 8;
const MAX_EXPONENT: i8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Symbol {
    /// The fragment's position along an axis: its pixel's index plus a half.
    Centre(usize),
    /// The target's size along an axis.
    Target(usize),
    /// A texture's size along an axis.
    Size(Slot, usize),
    /// Four bytes at an offset in a uniform.
    Uniform(Slot, u32, Number),
}

/// A product of powers, sorted by symbol.
type Monomial = Vec<(Symbol, i8)>;

/// Terms are sorted, and hold the bits of a coefficient that is not zero, so equal polynomials compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(Vec<(Monomial, u64)>);

impl Polynomial {
    pub fn constant(number: f64) -> Self {
        Self::sum([(Monomial::new(), number)])
    }

    pub fn symbol(symbol: Symbol) -> Self {
        Self::sum([(vec![(symbol, 1)], 1.0)])
    }

    fn sum(terms: impl IntoIterator<Item = (Monomial, f64)>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|next, kept| {
            let alike = next.0 == kept.0;
            if alike {
                kept.1 += next.1;
            }
            alike
        });
        terms.retain(|&(_, coefficient)| coefficient != 0.0);
        Self(terms.into_iter().map(|(monomial, coefficient)| (monomial, coefficient.to_bits())).collect())
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[(Symbol, i8)], f64)> {
        self.0.iter().map(|(monomial, bits)| (&monomial[..], f64::from_bits(*bits)))
    }

    fn owned_terms(&self, factor: f64) -> impl Iterator<Item = (Monomial, f64)> {
        self.terms().map(move |(monomial, coefficient)| (monomial.to_vec(), coefficient * factor))
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms().flat_map(|(monomial, _)| monomial).map(|&(symbol, _)| symbol)
    }

    pub fn has(&self, wanted: Symbol) -> bool {
        self.symbols().any(|symbol| symbol == wanted)
    }

    /// The fragment's position along an axis, from the far end if this falls along that axis.
    pub fn followed_centre(&self, axis: usize) -> Self {
        let centre = Self::symbol(Symbol::Centre(axis));
        let mut slopes = self.terms().filter(|(monomial, _)| monomial.contains(&(Symbol::Centre(axis), 1)));
        if slopes.all(|(_, slope)| slope < 0.0) { Self::symbol(Symbol::Target(axis)).minus(&centre) } else { centre }
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self::sum(self.owned_terms(1.0).chain(other.owned_terms(1.0)))
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self::sum(self.owned_terms(1.0).chain(other.owned_terms(-1.0)))
    }

    pub fn times(&self, other: &Self) -> Self {
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        Self::sum(pairs.map(|(left, right)| (product([left.0, right.0].concat()), left.1 * right.1)))
    }

    /// Only a single term has one.
    pub fn reciprocal(&self) -> Option<Self> {
        let [(monomial, bits)] = &self.0[..] else { return None };
        let inverted = monomial.iter().map(|&(symbol, exponent)| (symbol, -exponent)).collect();
        Some(Self::sum([(inverted, f64::from_bits(*bits).recip())]))
    }

    /// Whether it is small, far from the ends of `f32`, and linear along each axis, so that its extremes over the
    /// target lie at the corners.
    pub fn is_tractable(&self) -> bool {
        let power = |&(symbol, exponent): &(Symbol, i8)| match symbol {
            Symbol::Centre(_) => exponent == 1,
            _ => exponent.abs() <= MAX_EXPONENT,
        };
        let moderate = |coefficient: f64| (1e-9..1e9).contains(&coefficient.abs());
        self.0.len() <= MAX_TERMS
            && self.terms().all(|(monomial, coefficient)| monomial.iter().all(power) && moderate(coefficient))
    }

    pub fn renamed(&self, rename: impl Fn(Symbol) -> Symbol) -> Self {
        Self::sum(self.terms().map(|(monomial, coefficient)| {
            (product(monomial.iter().map(|&(symbol, exponent)| (rename(symbol), exponent)).collect()), coefficient)
        }))
    }

    /// With `value` in the place of a symbol whose exponent is 1 wherever it occurs.
    pub fn substituted(&self, symbol: Symbol, value: &Self) -> Self {
        self.terms().fold(Self::default(), |sum, (monomial, coefficient)| {
            let rest: Monomial = monomial.iter().copied().filter(|power| power.0 != symbol).collect();
            let occurs = rest.len() < monomial.len();
            let term = Self::sum([(rest, coefficient)]);
            sum.plus(&if occurs { term.times(value) } else { term })
        })
    }

    /// Its value, and the sum of its terms' magnitudes, which rounding errors are relative to.
    pub fn evaluate(&self, value: &impl Fn(Symbol) -> Option<f64>) -> Option<(f64, f64)> {
        let (mut sum, mut magnitude) = (0.0, 0.0);
        for (monomial, mut term) in self.terms() {
            for &(symbol, exponent) in monomial {
                term *= value(symbol)?.powi(exponent.into());
            }
            sum += term;
            magnitude += term.abs();
        }
        Some((sum, magnitude))
    }
}

fn product(mut powers: Monomial) -> Monomial {
    powers.sort_unstable();
    powers.dedup_by(|next, kept| {
        let alike = next.0 == kept.0;
        if alike {
            kept.1 += next.1;
        }
        alike
    });
    powers.retain(|&(_, exponent)| exponent != 0);
    powers
}
