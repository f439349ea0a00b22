//! Frames as data, turned into real passes whose results compare bit for bit.

mod check;
mod copies;
mod file;
mod format;
mod geometry;
mod objects;
mod pass;
mod plain;
mod raw;
mod shader;
mod spec;
mod stage;
mod state;
mod words;

pub(crate) use self::objects::fill;
pub use self::{
    check::{Shot, compare_films, film, plain_film},
    format::Format,
    pass::{Fault, Manner, Phase, SpecPass, Tick},
    plain::Plain,
    spec::{Access, PassSpec, Resource, Size, Spec},
    stage::{Setup, Stage},
    words::{Cover, Dimension, Form, Kind, Lifetime, Load, Params, Range, ResourceKind, Role, Via},
};

/// What an optional read of a texture that nothing has written gives.
const FALLBACK: [f32; 4] = [1.0, 0.0, 1.0, 1.0];

/// Scrambles two numbers into one. The shaders have the same function.
pub(crate) fn mix(a: u32, b: u32) -> u32 {
    let x = (a ^ b.wrapping_add(0x9e37_79b9)).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ (x >> 15)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 13)
}
