//! The sun's shadows, the sky, punctual lights, and the shading that brings them together.

mod cascades;
mod casters;
mod deferred;
mod punctual;
pub(crate) mod shading;
mod shadows;
mod sky;

pub(crate) use self::cascades::Cascades;
pub use self::{
    deferred::DeferredLighting,
    punctual::PunctualLights,
    shadows::Shadows,
    sky::{Sky, SkyLut, Weather},
};
