//! Each ready pass against a CPU reference or a known property.

mod camera;
mod effects;
mod scene;
