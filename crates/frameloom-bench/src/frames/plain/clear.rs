//! Clears in plain wgpu, which has no one call for every kind of texture and value.

use wgpu::{LoadOp, Operations, StoreOp};

use super::Command;
use crate::{
    by_hand,
    frames::{Lifetime, Resource, mix, objects},
    gpu,
    snapshot::Object,
};

/// One mip and layer or slice, and whether its stencil is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub mip: u32,
    pub layer: u32,
    pub stencil: bool,
}

impl Part {
    pub fn all(object: &Object) -> Vec<Self> {
        let Object::Texture(texture) = object else { return vec![Self { mip: 0, layer: 0, stencil: false }] };
        let mut parts = Vec::new();
        for mip in 0..texture.mip_level_count() {
            for layer in 0..texture.size().mip_level_size(mip, texture.dimension()).depth_or_array_layers {
                parts.push(Self { mip, layer, stencil: false });
                parts.extend(texture.format().has_stencil_aspect().then_some(Self { mip, layer, stencil: true }));
            }
        }
        parts
    }
}

pub(super) fn color([r, g, b, a]: [f32; 4]) -> wgpu::Color {
    wgpu::Color { r: r.into(), g: g.into(), b: b.into(), a: a.into() }
}

/// Gives a new object what the library's would start with.
pub(super) fn to_first_contents(device: &wgpu::Device, resource: &Resource, object: &Object) {
    match (resource.lifetime, object) {
        (Lifetime::Growable, Object::Buffer(buffer)) => {
            let words: Vec<_> = (0..resource.words() as u32).map(|index| mix(index, 0)).collect();
            frameloom_testing::queue_of(device).write_buffer(buffer, 0, bytemuck::cast_slice(&words));
        }
        _ if resource.initial => objects::fill(device, object, 0),
        (Lifetime::History | Lifetime::Persistent, _) => now(device, object, resource.clear_color()),
        _ => {}
    }
}

/// Submits a clear of a whole object.
pub(super) fn now(device: &wgpu::Device, object: &Object, value: [f32; 4]) {
    let mut encoder = device.create_command_encoder(&Default::default());
    Part::all(object).into_iter().for_each(|part| command(device, object, part, None, value)(&mut encoder));
    frameloom_testing::queue_of(device).submit([encoder.finish()]);
}

/// Clears a part to a colour, which is in `format` if there is one. Depth clears to 1, and all else to 0.
pub(super) fn command(
    device: &wgpu::Device,
    object: &Object,
    part: Part,
    format: Option<wgpu::TextureFormat>,
    value: [f32; 4],
) -> Command {
    let texture = match object.clone() {
        Object::Buffer(buffer) => return Box::new(move |encoder| encoder.clear_buffer(&buffer, 0, None)),
        Object::Texture(texture) => texture,
    };
    if texture.dimension() == wgpu::TextureDimension::D3 {
        let size = texture.size().mip_level_size(part.mip, texture.dimension());
        let slice = by_hand::view(device, texture.format(), [size.width, size.height]);
        return Box::new(move |encoder| {
            drop(by_hand::begin(encoder, &slice, LoadOp::Clear(color(value))));
            let origin = wgpu::Origin3d { x: 0, y: 0, z: part.layer };
            let to = wgpu::TexelCopyTextureInfo { mip_level: part.mip, origin, ..texture.as_image_copy() };
            encoder.copy_texture_to_texture(slice.texture().as_image_copy(), to, slice.texture().size());
        });
    }
    let view = gpu::attachable(&texture, part.mip, part.layer, format);
    if texture.format().has_color_aspect() {
        return Box::new(move |encoder| drop(by_hand::begin(encoder, &view, LoadOp::Clear(color(value)))));
    }
    let store = StoreOp::Store;
    let depth_ops = (!part.stencil && texture.format().has_depth_aspect())
        .then_some(Operations { load: LoadOp::Clear(1.0), store });
    let stencil_ops = part.stencil.then_some(Operations { load: LoadOp::Clear(0), store });
    Box::new(move |encoder| {
        let attachment = wgpu::RenderPassDepthStencilAttachment { view: &view, depth_ops, stencil_ops };
        let descriptor =
            wgpu::RenderPassDescriptor { depth_stencil_attachment: Some(attachment), ..Default::default() };
        drop(encoder.begin_render_pass(&descriptor));
    })
}
