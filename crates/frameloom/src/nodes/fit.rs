//! Whether an asset, a range or a format fits a binding's type.

use frameloom_plan::Aspect;
use wgpu::{BindingType, BufferBindingType, SamplerBindingType, TextureSampleType};

use super::{
    features,
    wanted::{describe, is_writable},
};
use crate::device::{Asset, Gpu, Span};

/// Whether a binding of this type can take a static asset. An error follows the binding's name.
pub(super) fn check_asset(gpu: &Gpu, asset: &Asset, ty: &BindingType) -> Result<(), String> {
    if !asset.suits(ty) {
        return Err(format!("is {} in the shader: bind one", describe(ty)));
    }
    if is_writable(ty) {
        return Err("is writable, so the graph must see it: import it".into());
    }
    match (asset, *ty) {
        (Asset::View(view), BindingType::Texture { sample_type, .. }) => {
            check_sample_type(gpu, view.texture().format(), None, sample_type)
                .map_err(|problem| format!("is given a view {problem}"))
        }
        (Asset::Buffer(buffer, span), _) => {
            check_span(gpu, *span, buffer.size(), ty).map_err(|problem| format!("is given a buffer that {problem}"))
        }
        (Asset::Sampler(sampler), BindingType::Sampler(kind)) => {
            if sampler.compare.is_some() != (kind == SamplerBindingType::Comparison) {
                return Err("must compare if and only if it is a `sampler_comparison`: see `Sampler::compare`".into());
            }
            features::check_sampler(gpu, sampler)
        }
        _ => Ok(()),
    }
}

/// What the offset of a buffer binding must be a multiple of.
#[inline]
pub(crate) fn offset_alignment(limits: &wgpu::Limits, ty: &BindingType) -> u32 {
    match ty {
        BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => limits.min_uniform_buffer_offset_alignment,
        _ => limits.min_storage_buffer_offset_alignment,
    }
}

/// Whether a range of a buffer of `bytes` can be bound. An error follows the buffer's name.
pub(crate) fn check_span(gpu: &Gpu, span: Span, bytes: u64, ty: &BindingType) -> Result<(), String> {
    let (length, alignment) = (span.length_in(bytes)?, offset_alignment(&gpu.limits, ty));
    match ty {
        _ if !span.offset.is_multiple_of(alignment.into()) => {
            Err(format!("has a range that starts at {}: start at a multiple of {alignment}", span.offset))
        }
        BindingType::Buffer { min_binding_size: Some(least), .. } if length < least.get() => {
            Err(format!("shows {length} bytes, and the shader needs {least}: give it more"))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_sample_type(
    gpu: &Gpu,
    format: wgpu::TextureFormat,
    aspect: Option<Aspect>,
    declared: TextureSampleType,
) -> Result<(), String> {
    use TextureSampleType::{Depth, Float};
    let aspect = aspect.filter(|_| format.is_combined_depth_stencil_format()).map(crate::device::wgpu_aspect);
    match (format.sample_type(aspect, Some(gpu.features)), declared) {
        (None, _) | (Some(Float { .. } | Depth), Float { .. }) => Ok(()),
        (Some(offered), _) if offered == declared => Ok(()),
        (Some(offered), _) => {
            Err(format!("whose format {format:?} reads as {offered:?}, not {declared:?}: change either"))
        }
    }
}
