//! Finds what a node asks of the device beyond its shaders' code, so that `plan` can name what is missing.

use frameloom_shader::DataLayout;
use wgpu::{BindingType, BufferBindingType, DownlevelFlags, Features, ShaderStages};

use super::{Slot, State, wanted::is_writable};
use crate::{Sampler, device::Gpu};

/// An error continues a sentence about what needs the features.
pub(crate) fn require(gpu: &Gpu, needed: Features) -> Result<(), String> {
    let missing: Vec<_> = needed.difference(gpu.features).iter_names().map(|(name, _)| name).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let missing = missing.join(" | Features::");
    Err(format!("needs `Features::{missing}`, which this device lacks: request that for the device"))
}

fn require_downlevel(gpu: &Gpu, needed: DownlevelFlags) -> Result<(), String> {
    match gpu.downlevel.contains(needed) {
        true => Ok(()),
        false => Err(format!("needs {needed:?}, which this device lacks: do without it here")),
    }
}

fn within(amount: u32, what: &str, limit: u32, name: &str) -> Result<(), String> {
    match amount <= limit {
        true => Ok(()),
        false => Err(format!("has {amount} {what}, past the device's `{name}` of {limit}: raise that limit")),
    }
}

/// An error follows the binding's name.
pub(super) fn check_sampler(gpu: &Gpu, sampler: &Sampler) -> Result<(), String> {
    let mut needed = Features::empty();
    needed.set(Features::ADDRESS_MODE_CLAMP_TO_BORDER, sampler.address.contains(&wgpu::AddressMode::ClampToBorder));
    needed.set(Features::ADDRESS_MODE_CLAMP_TO_ZERO, sampler.border == Some(wgpu::SamplerBorderColor::Zero));
    require(gpu, needed).map_err(|problem| format!("is given a sampler whose border {problem}"))
}

/// An error follows the variable's name.
pub(super) fn check_immediate(gpu: &Gpu, data: &DataLayout) -> Result<(), String> {
    require(gpu, Features::IMMEDIATES).map_err(|problem| format!("is immediate data, and {problem}"))?;
    within(data.size, "bytes", gpu.limits.max_immediate_size, "max_immediate_size")
}

pub(super) fn check_slots(gpu: &Gpu, slots: &[Slot]) -> Result<(), String> {
    for slot in slots {
        check_slot(gpu, slot, slots).map_err(|problem| format!("binding {:?} {problem}", slot.name))?;
    }
    Ok(())
}

fn check_slot(gpu: &Gpu, slot: &Slot, all: &[Slot]) -> Result<(), String> {
    let wgpu::BindGroupLayoutEntry { ty, visibility, count, .. } = slot.layout;
    if visibility.contains(ShaderStages::VERTEX) {
        if is_writable(&ty) {
            require(gpu, Features::VERTEX_WRITABLE_STORAGE)?;
        }
        if matches!(ty, BindingType::Buffer { ty: BufferBindingType::Storage { .. }, .. }) {
            require_downlevel(gpu, DownlevelFlags::VERTEX_STORAGE)?;
        }
    }
    if let BindingType::StorageTexture { access, format, .. } = ty {
        use wgpu::{StorageTextureAccess as Access, TextureFormatFeatureFlags as Flags};
        let needed = match access {
            Access::ReadOnly => Flags::STORAGE_READ_ONLY,
            Access::WriteOnly => Flags::STORAGE_WRITE_ONLY,
            Access::ReadWrite => Flags::STORAGE_READ_WRITE,
            Access::Atomic => Flags::STORAGE_ATOMIC,
        };
        if gpu.format_features(format).is_some_and(|features| !features.flags.contains(needed)) {
            let is_bgra = format == wgpu::TextureFormat::Bgra8Unorm && access == Access::WriteOnly;
            let feature =
                if is_bgra { Features::BGRA8UNORM_STORAGE } else { Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES };
            require(gpu, feature)
                .map_err(|problem| format!("is {format:?} storage with {access:?} access, and {problem}"))?;
        }
    }
    let Some(count) = count else { return Ok(()) };
    require(
        gpu,
        match ty {
            BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => Features::BUFFER_BINDING_ARRAY,
            BindingType::Buffer { .. } => Features::BUFFER_BINDING_ARRAY | Features::STORAGE_RESOURCE_BINDING_ARRAY,
            BindingType::StorageTexture { .. } => {
                Features::TEXTURE_BINDING_ARRAY | Features::STORAGE_RESOURCE_BINDING_ARRAY
            }
            BindingType::AccelerationStructure { .. } => Features::ACCELERATION_STRUCTURE_BINDING_ARRAY,
            _ => Features::TEXTURE_BINDING_ARRAY,
        },
    )?;
    let limits = &gpu.limits;
    let name = "max_binding_array_elements_per_shader_stage";
    within(count.get(), "entries", limits.max_binding_array_elements_per_shader_stage, name)?;
    if matches!(ty, BindingType::Sampler(_)) {
        let name = "max_binding_array_sampler_elements_per_shader_stage";
        within(count.get(), "entries", limits.max_binding_array_sampler_elements_per_shader_stage, name)?;
    }
    let is_banned = |other: &&Slot| {
        let is_uniform = matches!(other.layout.ty, BindingType::Buffer { ty: BufferBindingType::Uniform, .. });
        other.group == slot.group && other.layout.count.is_none() && (is_uniform || other.offset.is_some())
    };
    match all.iter().find(is_banned) {
        Some(other) => Err(format!(
            "is an array, and wgpu allows no uniform or dynamic offset beside one: move {:?} to another @group",
            other.name
        )),
        None => Ok(()),
    }
}

/// `formats` are those of the colour attachments that the pipeline writes, with their slots.
pub(super) fn check_state(gpu: &Gpu, state: &State, formats: &[(u32, wgpu::TextureFormat)]) -> Result<(), String> {
    let primitive = &state.primitive;
    let mut attributes = state.vertex_buffers.iter().flat_map(|buffer| &buffer.attributes);
    let is_double = |attribute: &wgpu::VertexAttribute| {
        use wgpu::VertexFormat::{Float64, Float64x2, Float64x3, Float64x4};
        matches!(attribute.format, Float64 | Float64x2 | Float64x3 | Float64x4)
    };
    let blends = || formats.iter().filter_map(|&(slot, format)| Some((state.target(slot).0?, format)));
    let is_dual = |blend: wgpu::BlendState| {
        let factors = [blend.color, blend.alpha].map(|part| [part.src_factor, part.dst_factor]);
        factors.as_flattened().iter().any(|&factor| crate::compat::uses_second_source(factor))
    };
    let asked = [
        (primitive.unclipped_depth, "`unclipped_depth`", Features::DEPTH_CLIP_CONTROL),
        (primitive.conservative, "conservative rasterization", Features::CONSERVATIVE_RASTERIZATION),
        (primitive.polygon_mode == wgpu::PolygonMode::Line, "polygon mode", Features::POLYGON_MODE_LINE),
        (primitive.polygon_mode == wgpu::PolygonMode::Point, "polygon mode", Features::POLYGON_MODE_POINT),
        (attributes.any(is_double), "64-bit vertex attribute", Features::VERTEX_ATTRIBUTE_64BIT),
        (blends().any(|(blend, _)| is_dual(blend)), "second blend source", Features::DUAL_SOURCE_BLENDING),
    ];
    for (_, what, feature) in asked.into_iter().filter(|&(applies, ..)| applies) {
        require(gpu, feature).map_err(|problem| format!("its {what} {problem}"))?;
    }
    for (_, format) in blends() {
        let flags = gpu.format_features(format).map(|features| features.flags);
        if flags.is_some_and(|flags| !flags.contains(wgpu::TextureFormatFeatureFlags::BLENDABLE)) {
            if matches!(format.sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. })) {
                require(gpu, Features::FLOAT32_BLENDABLE)
                    .map_err(|problem| format!("blending into {format:?} {problem}"))?;
            }
            return Err(format!("it blends into {format:?}, which cannot be blended: use `target` to leave that out"));
        }
    }
    if state.masked_samples != 0 && gpu.device.adapter_info().backend == wgpu::Backend::Gl {
        return Err("wgpu ignores its `sample_mask` on GL: write `@builtin(sample_mask)` in the shader".into());
    }
    if state.depth_bias.clamp != 0.0 {
        require_downlevel(gpu, DownlevelFlags::DEPTH_BIAS_CLAMP)
            .map_err(|problem| format!("its depth bias {problem}"))?;
    }
    Ok(())
}
