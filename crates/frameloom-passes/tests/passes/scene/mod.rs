//! The passes that draw and light a scene.

mod cascades;
mod culling;
mod geometry;
mod lighting;
mod reuse;
mod rig;
mod sky;
mod views;
