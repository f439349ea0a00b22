//! Effects on the finished picture. Each reads and replaces one handle, so any of them can be switched off.

mod blit;
mod bloom;
mod exposure;
mod finish;
mod fxaa;
mod taa;
mod tonemap;

pub use blit::Blit;
pub use bloom::Bloom;
pub use exposure::AutoExposure;
pub use finish::{Dither, Grade, Vignette};
pub use fxaa::Fxaa;
pub use taa::Taa;
pub use tonemap::{ToneCurve, ToneMap};

use frameloom::{Pixel, Shader, TextureHandle, Uniform, wgsl};

/// A shader with the colour helpers before it.
fn with_color_helpers(shader: Shader) -> Shader {
    wgsl!("../../shaders/post/color.wgsl").and(shader)
}

/// A node that replaces `color`, for a shader whose bindings are `color` and `settings`.
fn in_place<T>(name: &str, shader: Shader, color: TextureHandle, settings: Uniform<T>) -> Pixel {
    Pixel::new(name, with_color_helpers(shader)).bind("color", color).bind("settings", settings).to(color)
}
