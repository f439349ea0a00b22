//! What is known about a value.

use std::{ops::BitOr, rc::Rc};

use naga::{GlobalVariable, Handle, Type};

use super::condition::Assumption;
use super::polynomial::{Polynomial, Slot, Symbol};

/// Composites with more scalars than this are not tracked.
pub(super) const MAX_SCALARS: usize = 256;

/// A value of any type. An opaque or constant one also stands for a composite with that in every part.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// Anything that is computed from these texels alone.
    Opaque(Texels),
    /// The bits of an `f64`. A boolean is 0 or 1.
    Constant(u64),
    Formula(Rc<Formula>),
    /// A texture, a sampler, or an element of an array of them.
    Handle(Handle<GlobalVariable>),
    /// A pointer to a variable of the run's memory, with the index of each step into it where that is known.
    Variable(usize, Rc<[Option<usize>]>, Texels),
    /// A pointer to an offset in a uniform.
    Uniform(Slot, u32, Handle<Type>),
    /// The components, columns, elements or members of a composite.
    Parts(Rc<[Value]>),
}

/// A scalar that equals a polynomial, up to rounding, where some assumptions hold.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Formula {
    pub polynomial: Polynomial,
    pub assumptions: Vec<Assumption>,
    /// Whether nothing was rounded on the way.
    pub exact: bool,
    /// Whether it rests on what the vertex stage gives.
    pub varying: bool,
    /// The limit of a `min` that nothing has followed but more limits. A `floor` needs less of it than was assumed.
    pub cap: Option<Polynomial>,
}

/// The textures that a value was read from, a bit for each. Those past the last bit share it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Texels {
    read: u64,
    /// Those that were not read at the fragment's own pixel.
    elsewhere: u64,
}

impl Texels {
    pub const ALL: Self = Self { read: u64::MAX, elsewhere: u64::MAX };

    pub fn of(texture: Handle<GlobalVariable>, own_pixel: bool) -> Self {
        let bit = 1 << texture.index().min(63);
        Self { read: bit, elsewhere: if own_pixel { 0 } else { bit } }
    }

    pub fn has(self, texture: Handle<GlobalVariable>) -> bool {
        self.read & Self::of(texture, true).read != 0
    }

    pub fn has_elsewhere(self, texture: Handle<GlobalVariable>) -> bool {
        self.elsewhere & Self::of(texture, true).read != 0
    }
}

impl BitOr for Texels {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { read: self.read | other.read, elsewhere: self.elsewhere | other.elsewhere }
    }
}

impl Formula {
    pub fn new(polynomial: Polynomial, exact: bool) -> Self {
        Self { polynomial, assumptions: Vec::new(), exact, varying: false, cap: None }
    }

    pub fn depends_on_pixel(&self) -> bool {
        self.polynomial.symbols().any(|symbol| matches!(symbol, Symbol::Centre(_)))
    }

    pub fn assuming(mut self, assumption: Assumption) -> Self {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
        self
    }

    /// With all that another formula rests on.
    pub fn resting_on(mut self, other: &Self) -> Self {
        self.varying |= other.varying;
        other.assumptions.iter().cloned().fold(self, Self::assuming)
    }

    pub fn into_value(self) -> Option<Value> {
        const MAX_ASSUMPTIONS: usize = 12;
        (self.polynomial.is_tractable() && self.assumptions.len() <= MAX_ASSUMPTIONS)
            .then(|| Value::Formula(Rc::new(self)))
    }
}

impl Value {
    /// Unknown, but computed from no texel.
    pub const PLAIN: Self = Self::Opaque(Texels { read: 0, elsewhere: 0 });

    pub fn constant(number: f64) -> Self {
        // Adding zero turns -0 into 0, so that the two compare equal.
        Self::Constant((number + 0.0).to_bits())
    }

    pub fn symbol(symbol: Symbol) -> Self {
        let exact = !matches!(symbol, Symbol::Uniform(_, _, crate::Number::Float));
        Self::Formula(Rc::new(Formula::new(Polynomial::symbol(symbol), exact)))
    }

    pub fn parts(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Rc<[Self]> = parts.into_iter().collect();
        let vague = parts.iter().all(|part| matches!(part, Self::Opaque(_)) && *part == parts[0]);
        if vague || parts.iter().map(Self::scalars).sum::<usize>() > MAX_SCALARS {
            Self::computed_from(&parts)
        } else {
            Self::Parts(parts)
        }
    }

    /// The result of an operation that is not understood.
    pub fn computed_from(operands: &[Self]) -> Self {
        Self::Opaque(operands.iter().map(Self::texels).fold(Texels::default(), BitOr::bitor))
    }

    /// One of two values, where these texels may have made the choice.
    pub fn either(&self, other: &Self, choice: Texels) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Parts(parts), rest) | (rest, Self::Parts(parts)) => {
                Self::parts(parts.iter().enumerate().map(|(index, part)| part.either(&rest.part(index), choice)))
            }
            _ => Self::Opaque(self.texels() | other.texels() | choice),
        }
    }

    /// As it is stored under a branch on these texels. Two opaque values look equal where the branches join, so they
    /// have to carry the mark before then.
    pub fn chosen_by(&self, choice: Texels) -> Self {
        match self {
            Self::Opaque(texels) => Self::Opaque(*texels | choice),
            Self::Parts(parts) if choice != Texels::default() => {
                Self::parts(parts.iter().map(|part| part.chosen_by(choice)))
            }
            other => other.clone(),
        }
    }

    pub fn texels(&self) -> Texels {
        match self {
            Self::Opaque(texels) | Self::Variable(.., texels) => *texels,
            Self::Parts(parts) => parts.iter().map(Self::texels).fold(Texels::default(), BitOr::bitor),
            _ => Texels::default(),
        }
    }

    pub fn part(&self, index: usize) -> Self {
        match self {
            Self::Parts(parts) => parts.get(index).cloned().unwrap_or_else(|| Self::Opaque(self.texels())),
            whole => whole.clone(),
        }
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn is(&self, number: f64) -> bool {
        self.number() == Some(number)
    }

    pub fn formula(&self) -> Option<Formula> {
        match self {
            Self::Formula(formula) => Some(Formula::clone(formula)),
            _ => self.number().map(|number| Formula::new(Polynomial::constant(number), (number * 2.0).fract() == 0.0)),
        }
    }

    fn scalars(&self) -> usize {
        match self {
            Self::Parts(parts) => parts.iter().map(Self::scalars).sum(),
            _ => 1,
        }
    }
}
