//! Effects on the finished picture. Each reads and replaces one handle, so any of them can be switched off.
//! Alpha is premultiplied.

mod blit;
mod bloom;
mod composite;
mod exposure;
mod finish;
mod fxaa;
mod progress;
mod taa;
mod tonemap;

pub use blit::Blit;
pub use bloom::Bloom;
pub use composite::Composite;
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

/// Refuses a display peak that the curves have no shape for.
fn checked_peak(peak: f32) -> Result<f32, String> {
    match peak {
        1.0..=1000.0 => Ok(peak),
        _ => {
            Err(format!("its peak is {peak}: give the display's brightest white over its paper white, from 1 to 1000"))
        }
    }
}

/// A node that replaces `color`, for a shader whose bindings are `color` and `settings`.
fn in_place<T>(name: &str, shader: Shader, color: TextureHandle, settings: Uniform<T>) -> Pixel {
    Pixel::new(name, with_color_helpers(shader)).bind("color", color).bind("settings", settings).to(color)
}
