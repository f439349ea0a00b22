//! Each ready pass against a CPU reference or a known property.

mod camera;
mod effects;
mod scene;
#[expect(dead_code, reason = "its `main` opens a device and writes a file")]
#[path = "../../examples/split_screen.rs"]
mod split_screen;
