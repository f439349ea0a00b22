//! The passes that draw and light a scene.

mod culling;
mod geometry;
mod lighting;
mod rig;
mod sky;
