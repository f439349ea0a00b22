//! Creates images as wgpu would, but without memory and with the usages that only this executor has.

use std::sync::Arc;

use ash::vk;
use frameloom_plan::{MemoryRequirements, TextureShape, Usage};
use wgpu::TextureUsages;

use super::device::{Device, Owned, conv};
use crate::{Error, device::texture_descriptor};

/// `input` is whether a subpass reads it, and `poison` whether it is to be filled with garbage.
pub(super) fn image_usage(
    format: wgpu::TextureFormat,
    usage: TextureUsages,
    input: bool,
    poison: bool,
) -> vk::ImageUsageFlags {
    use vk::ImageUsageFlags as Vk;
    let depth = format.is_depth_stencil_format();
    let memoryless = usage.contains(TextureUsages::TRANSIENT_ATTACHMENT);
    // wgpu allows views of a texture that is only copied, and Vulkan does not.
    let only_copied = (TextureUsages::COPY_SRC | TextureUsages::COPY_DST).contains(usage);
    let flags = [
        (usage.contains(TextureUsages::COPY_SRC), Vk::TRANSFER_SRC),
        (usage.contains(TextureUsages::COPY_DST) || (poison && !memoryless), Vk::TRANSFER_DST),
        (usage.contains(TextureUsages::TEXTURE_BINDING) || only_copied, Vk::SAMPLED),
        (usage.contains(TextureUsages::STORAGE_BINDING), Vk::STORAGE),
        (usage.contains(TextureUsages::RENDER_ATTACHMENT) && !depth, Vk::COLOR_ATTACHMENT),
        // Even the layout in which depth is sampled needs this.
        (depth, Vk::DEPTH_STENCIL_ATTACHMENT),
        (memoryless, Vk::TRANSIENT_ATTACHMENT),
        (input, Vk::INPUT_ATTACHMENT),
    ];
    flags.into_iter().filter(|&(on, _)| on).fold(Vk::empty(), |all, (_, flag)| all | flag)
}

fn create_flags(shape: &TextureShape, usage: vk::ImageUsageFlags) -> vk::ImageCreateFlags {
    let mut flags = vk::ImageCreateFlags::empty();
    if shape.view_format.is_some() {
        flags |= vk::ImageCreateFlags::MUTABLE_FORMAT;
    }
    if shape.layers().is_multiple_of(6) && shape.samples == 1 && shape.size.width == shape.size.height {
        flags |= vk::ImageCreateFlags::CUBE_COMPATIBLE;
    }
    if shape.dimension == wgpu::TextureDimension::D3 && usage.contains(vk::ImageUsageFlags::COLOR_ATTACHMENT) {
        flags |= vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE;
    }
    flags
}

/// An image with no memory yet, and the memory that it wants. `flags` are the [`image_usage`] of `usage`.
pub(super) fn create_image(
    device: &Arc<Device>,
    shape: &TextureShape,
    usage: Usage,
    flags: vk::ImageUsageFlags,
) -> Result<(Owned<vk::Image>, MemoryRequirements), Error> {
    // wgpu takes a finished image on trust.
    device.core.check_texture(&texture_descriptor("", shape, usage))?;
    let wgpu::Extent3d { width, height, depth_or_array_layers } = shape.size;
    let format = device.format(shape.format);
    let mut info = vk::ImageCreateInfo::default()
        .flags(create_flags(shape, flags))
        .image_type(conv::map_texture_dimension(shape.dimension))
        .format(format)
        .extent(vk::Extent3D { width, height, depth: depth_or_array_layers / shape.layers() })
        .mip_levels(shape.mips)
        .array_layers(shape.layers())
        .samples(vk::SampleCountFlags::from_raw(shape.samples))
        .usage(flags);
    // Without the list, drivers give up compressing an image whose format may change.
    let formats = [format, shape.view_format.map_or(format, |other| device.format(other))];
    let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
    if shape.view_format.is_some() && device.format_lists {
        info = info.push_next(&mut list);
    }
    // SAFETY: wgpu has accepted the shape and the usage for this device.
    let (image, needs) = unsafe {
        let image = device.own(device.create_image(&info, None), ash::Device::destroy_image)?;
        let needs = device.get_image_memory_requirements(image.raw);
        (image, needs)
    };
    let types = (0..).zip(device.memory.memory_types_as_slice());
    let allowed = types.filter(|(index, _)| needs.memory_type_bits & (1 << index) != 0);
    // Only a memoryless image is allowed a lazily allocated type.
    let best = allowed.min_by_key(|(_, kind)| {
        [vk::MemoryPropertyFlags::LAZILY_ALLOCATED, vk::MemoryPropertyFlags::DEVICE_LOCAL]
            .map(|wanted| !kind.property_flags.contains(wanted))
    });
    let (memory_type, _) = best.ok_or(Error::OutOfMemory)?;
    Ok((image, MemoryRequirements { bytes: needs.size, alignment: needs.alignment, memory_type }))
}
