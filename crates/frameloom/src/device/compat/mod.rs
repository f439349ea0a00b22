//! What differs between the versions of wgpu, for code that is to build on both.
//!
//! ```
//! use frameloom::{compat, wgpu};
//!
//! let descriptor = wgpu::TextureDescriptor {
//!     size: wgpu::Extent3d { width: 64, height: 64, depth_or_array_layers: 1 },
//!     format: wgpu::TextureFormat::Rgba8UnormSrgb,
//!     ..compat::TEXTURE
//! };
//! assert!(compat::is_srgb(descriptor.format));
//! ```

#[cfg(any(feature = "wgpu-30", target_family = "wasm"))]
mod inferred;
#[cfg(all(feature = "wgpu-31", not(target_family = "wasm")))]
mod wgpu_core;

use std::borrow::Cow;

pub use frameloom_plan::compat::is_srgb;

#[cfg(any(feature = "wgpu-30", target_family = "wasm"))]
pub(crate) use self::inferred::{adapter_format_features, downlevel, is_lost};
#[cfg(all(feature = "wgpu-31", not(target_family = "wasm")))]
pub(crate) use self::wgpu_core::{adapter_format_features, downlevel, is_lost};

/// The major version of wgpu that this build uses.
pub const WGPU_VERSION: u32 = if cfg!(feature = "wgpu-31") { 31 } else { 30 };

/// One `Rgba8Unorm` texel that can be sampled: a base for `..` that fills the fields of either version.
pub const TEXTURE: wgpu::TextureDescriptor<'static> = wgpu::TextureDescriptor {
    label: None,
    size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: 1 },
    mip_level_count: 1,
    sample_count: 1,
    dimension: wgpu::TextureDimension::D2,
    format: wgpu::TextureFormat::Rgba8Unorm,
    usage: wgpu::TextureUsages::TEXTURE_BINDING,
    view_formats: &[],
    #[cfg(feature = "wgpu-31")]
    texture_binding_view_dimension: None,
};

/// Whether wgpu checks all the command buffers of a submit before it acts on any. wgpu 30 checks each in its turn, and
/// when one fails, goes on believing that those before it ran.
pub(crate) const ATOMIC_SUBMIT: bool = cfg!(any(feature = "wgpu-31", target_family = "wasm"));

/// Whether wgpu knows the state that a compute pass needs a mip or a layer to start in. wgpu 30 takes the one that it
/// ends in, if the command buffer has used other parts of the texture and not that one.
pub(crate) const TRACKS_PARTS_ACROSS_DISPATCHES: bool = cfg!(any(feature = "wgpu-31", target_family = "wasm"));

pub(crate) fn uses_second_source(factor: wgpu::BlendFactor) -> bool {
    #[cfg(feature = "wgpu-31")]
    return factor.uses_second_blend_source();
    #[cfg(feature = "wgpu-30")]
    factor.ref_second_blend_source()
}

/// Whether shaders read and write a format as linear light, as they do sRGB and float formats, and not as sRGB codes.
pub fn holds_linear_light(format: wgpu::TextureFormat) -> bool {
    use wgpu::TextureFormat::{Rg11b10Ufloat, Rgb9e5Ufloat, Rgba16Float, Rgba32Float};
    is_srgb(format) || matches!(format, Rgba16Float | Rgba32Float | Rg11b10Ufloat | Rgb9e5Ufloat)
}

/// An instance of a bottom-level acceleration structure that every ray sees. `transform` is three rows of four.
pub fn tlas_instance(blas: &wgpu::Blas, transform: [f32; 12]) -> wgpu::TlasInstance {
    #[cfg(feature = "wgpu-31")]
    return wgpu::TlasInstance::from_blas_transformed(blas, transform);
    #[cfg(feature = "wgpu-30")]
    wgpu::TlasInstance::new(blas, transform, 0, 0xff)
}

/// Where a binding has no size, wgpu 30 binds a vertex buffer's padding too, which `arrayLength` then counts.
pub(crate) fn with_buffer_sizes<'a, 'b>(
    entries: &'a [wgpu::BindGroupEntry<'b>],
) -> Cow<'a, [wgpu::BindGroupEntry<'b>]> {
    let mut entries = Cow::Borrowed(entries);
    if WGPU_VERSION == 30 {
        for entry in entries.to_mut() {
            if let wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size }) = &mut entry.resource {
                *size = size.or(wgpu::BufferSize::new(buffer.size().saturating_sub(*offset)));
            }
        }
    }
    entries
}
