//! Creates the wgpu object of a resource that no graph owns, and fills imports with a pattern.

use anyhow::{Context, Result};
use wgpu::{BufferUsages, TextureUsages};

use super::{Dimension, Format, Lifetime, Resource, Size, mix};
use crate::{by_hand, gpu, snapshot::Object};

/// An object as a node binds it when it has no handle.
#[derive(Clone)]
pub(super) enum Asset {
    View(wgpu::TextureView),
    Buffer(wgpu::Buffer),
}

impl From<&Object> for Asset {
    fn from(object: &Object) -> Self {
        match object {
            Object::Texture(texture) => Self::View(texture.create_view(&Default::default())),
            Object::Buffer(buffer) => Self::Buffer(buffer.clone()),
        }
    }
}

/// The size of a texture's first mip.
pub(super) fn size(resource: &Resource, output: [u32; 2]) -> [u32; 2] {
    match resource.size {
        Size::Scale { scale } => output.map(|side| ((side as f32 * scale) as u32).max(1)),
        Size::Fixed { width, height } => [width, height],
        Size::Bytes { .. } => [1; 2],
    }
}

/// An object that suits every use. An import's pattern depends on `seed`.
pub(super) fn create(device: &wgpu::Device, resource: &Resource, output: [u32; 2], seed: u32) -> Result<Object> {
    let object = gpu::checked(device, || match resource.format {
        Some(Format(format)) => Object::Texture(texture(device, resource, format, size(resource, output))),
        None => {
            let bound = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::VERTEX | BufferUsages::INDIRECT;
            let usage = bound | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            let usage = if resource.arguments { usage | BufferUsages::INDEX } else { usage };
            Object::Buffer(gpu::buffer(device, resource.words().saturating_mul(4), usage))
        }
    });
    let object = object.with_context(|| format!("the device cannot create {:?}", resource.name))?;
    if matches!(resource.lifetime, Lifetime::Imported | Lifetime::Asset) {
        fill(device, &object, resource.name.bytes().fold(seed, |seed, byte| mix(seed, byte.into())));
    }
    Ok(object)
}

fn texture(device: &wgpu::Device, resource: &Resource, format: wgpu::TextureFormat, size: [u32; 2]) -> wgpu::Texture {
    let mut descriptor = gpu::flat(format, size);
    descriptor.size.depth_or_array_layers = resource.layers;
    descriptor.usage |= TextureUsages::STORAGE_BINDING;
    descriptor.usage &= format.guaranteed_format_features(device.features()).allowed_usages;
    if resource.dimension == Dimension::Volume {
        descriptor.dimension = wgpu::TextureDimension::D3;
        descriptor.usage.set(TextureUsages::RENDER_ATTACHMENT, !gpu::is_gl(device));
    }
    if resource.samples > 1 {
        // wgpu's OpenGL back end can only attach a multisampled texture, and any other usage breaks it silently.
        descriptor.usage &= match gpu::is_gl(device) {
            true => TextureUsages::RENDER_ATTACHMENT,
            false => !TextureUsages::STORAGE_BINDING,
        };
    }
    descriptor.sample_count = resource.samples;
    descriptor.mip_level_count = resource.mips.min(descriptor.size.max_mips(descriptor.dimension));
    let other_view = resource.other_format();
    device.create_texture(&wgpu::TextureDescriptor { view_formats: other_view.as_slice(), ..descriptor })
}

/// The bytes that [`fill`] gives a buffer, or a colour texture's mips one after the other, for the seed 0.
pub(super) fn pattern(resource: &Resource, output: [u32; 2]) -> Vec<u8> {
    let Some(format) = resource.format else {
        return Format(wgpu::TextureFormat::R32Uint).pattern(0, resource.words() as usize * 4);
    };
    let mip = |mip: u32| {
        let [width, height] = size(resource, output).map(|side| (side >> mip).max(1));
        let layers =
            if resource.dimension == Dimension::Volume { (resource.layers >> mip).max(1) } else { resource.layers };
        format.pattern(mix(0, mip), (width * height * layers * format.0.block_copy_size(None).unwrap_or(0)) as usize)
    };
    (0..resource.mips.min(32)).flat_map(mip).collect()
}

pub(crate) fn fill(device: &wgpu::Device, object: &Object, seed: u32) {
    let texture = match object {
        Object::Texture(texture) => texture,
        Object::Buffer(buffer) => {
            let words = Format(wgpu::TextureFormat::R32Uint).pattern(seed, buffer.size() as usize);
            return frameloom_testing::queue_of(device).write_buffer(buffer, 0, &words);
        }
    };
    let format = texture.format();
    for mip_level in 0..texture.mip_level_count() {
        let size = texture.size().mip_level_size(mip_level, texture.dimension());
        let writable = format.has_color_aspect() && texture.sample_count() == 1;
        let Some(texel) = format.block_copy_size(None).filter(|_| writable) else {
            (0..size.depth_or_array_layers).for_each(|layer| clear(device, texture, mip_level, layer, seed));
            continue;
        };
        let (row, rows) = (size.width * texel, size.height as usize * size.depth_or_array_layers as usize);
        let texels = Format(format).pattern(mix(seed, mip_level), row as usize * rows);
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: Some(size.height) };
        let to = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        frameloom_testing::queue_of(device).write_texture(to, &texels, layout, size);
    }
}

/// Depth and multisampled textures cannot be written from the CPU, so each of their layers gets a value of its own.
fn clear(device: &wgpu::Device, texture: &wgpu::Texture, mip: u32, layer: u32, seed: u32) {
    let view = &gpu::attachable(texture, mip, layer, None);
    let (format, code, store) = (texture.format(), mix(mix(seed, mip), layer) % 64 + 128, wgpu::StoreOp::Store);
    let color = format.has_color_aspect().then(|| by_hand::attachment(view, wgpu::LoadOp::Clear(wgpu::Color::GREEN)));
    let depth = wgpu::Operations { load: wgpu::LoadOp::Clear(code as f32 / 256.0), store };
    let depth_stencil_attachment = color.is_none().then(|| wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: format.has_depth_aspect().then_some(depth),
        stencil_ops: format.has_stencil_aspect().then_some(wgpu::Operations { load: wgpu::LoadOp::Clear(code), store }),
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let descriptor =
        wgpu::RenderPassDescriptor { color_attachments: &[color], depth_stencil_attachment, ..Default::default() };
    drop(encoder.begin_render_pass(&descriptor));
    frameloom_testing::queue_of(device).submit([encoder.finish()]);
}
