//! Makes wgpu zero what it still believes unwritten, before native commands touch it.
//!
//! wgpu zeroes lazily, on the first use that it sees. Left alone, a native read would find raw memory, and a native
//! write would be wiped later. No call asks for the zeroing, so each object is once used in a way that changes nothing.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BindingType, BufferBindingType, BufferUsages, TextureDimension, TextureUsages};

use super::compat::{WeakSet, identity};
use crate::{
    Error,
    device::{Cache, Gpu, Object, catch},
    device::{clear_view, layer_view},
};

#[derive(Default)]
pub(super) struct Zeroing {
    done: Mutex<WeakSet>,
    /// Empty shaders, by their one binding.
    pipelines: Cache<BindingType, wgpu::ComputePipeline>,
}

/// Whether an object has a usage through which it can be zeroed.
pub(super) fn reaches(object: &Object) -> bool {
    let usage = object.usage();
    let textures = TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING | TextureUsages::RENDER_ATTACHMENT;
    let buffers = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::VERTEX | BufferUsages::INDEX;
    usage.texture.intersects(textures) || usage.buffer.intersects(buffers)
}

impl Zeroing {
    /// Submits at once, if any of them is new. With each comes whether its contents may be thrown away.
    pub fn ensure<'a>(&self, gpu: &Gpu, objects: impl Iterator<Item = (&'a Object, bool)>) -> Result<(), Error> {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        let new: FxHashMap<_, _> =
            objects.map(|entry| (identity(entry.0), entry)).filter(|(identity, _)| !done.contains(*identity)).collect();
        if new.is_empty() {
            return Ok(());
        }
        catch(&gpu.device, || {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            for &(object, transient) in new.values() {
                match object {
                    Object::Texture(texture) => self.texture(gpu, &mut encoder, texture),
                    Object::Buffer(buffer) if transient && !reaches(object) => {
                        if buffer.usage().contains(BufferUsages::COPY_DST) {
                            encoder.clear_buffer(buffer, 0, Some(buffer.size() & !3));
                        }
                    }
                    Object::Buffer(buffer) => self.buffer(gpu, &mut encoder, buffer),
                }
            }
            gpu.queue.submit([encoder.finish()]);
        })?;
        new.values().for_each(|(object, _)| done.insert(object));
        Ok(())
    }

    fn texture(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, texture: &wgpu::Texture) {
        let (format, usage, multisampled) = (texture.format(), texture.usage(), texture.sample_count() > 1);
        let view_dimension = match texture.dimension() {
            TextureDimension::D1 => wgpu::TextureViewDimension::D1,
            TextureDimension::D2 if texture.depth_or_array_layers() == 1 => wgpu::TextureViewDimension::D2,
            TextureDimension::D2 => wgpu::TextureViewDimension::D2Array,
            TextureDimension::D3 => wgpu::TextureViewDimension::D3,
        };
        let whole = wgpu::TextureViewDescriptor { dimension: Some(view_dimension), ..Default::default() };
        let mips = (0..texture.mip_level_count()).map(|base_mip_level| wgpu::TextureViewDescriptor {
            base_mip_level,
            mip_level_count: Some(1),
            ..whole
        });
        if usage.contains(TextureUsages::TEXTURE_BINDING) {
            let aspect = match format.is_combined_depth_stencil_format() {
                true => wgpu::TextureAspect::DepthOnly,
                false => wgpu::TextureAspect::All,
            };
            let sample_type = match format.sample_type(Some(aspect), None) {
                Some(wgpu::TextureSampleType::Float { .. }) => wgpu::TextureSampleType::Float { filterable: false },
                Some(other) => other,
                None => return,
            };
            let view = texture.create_view(&wgpu::TextureViewDescriptor { aspect, ..whole });
            let ty = BindingType::Texture { sample_type, view_dimension, multisampled };
            self.bind(gpu, encoder, ty, BindingResource::TextureView(&view));
        } else if usage.contains(TextureUsages::STORAGE_BINDING) {
            let ty =
                BindingType::StorageTexture { access: wgpu::StorageTextureAccess::WriteOnly, format, view_dimension };
            mips.for_each(|mip| self.bind(gpu, encoder, ty, BindingResource::TextureView(&texture.create_view(&mip))));
        } else if !usage.contains(TextureUsages::TRANSIENT_ATTACHMENT) {
            for mip in 0..texture.mip_level_count() {
                for layer in 0..texture.depth_or_array_layers() {
                    clear_view(encoder, &layer_view(texture, mip, layer), Default::default(), [false; 2]);
                }
            }
        }
    }

    fn buffer(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer) {
        let (usage, size) = (buffer.usage(), buffer.size());
        let (ty, most) = if usage.intersects(BufferUsages::VERTEX | BufferUsages::INDEX) && size > 0 {
            return attach(gpu, encoder, buffer);
        } else if usage.contains(BufferUsages::STORAGE) {
            (BufferBindingType::Storage { read_only: true }, gpu.limits.max_storage_buffer_binding_size)
        } else if usage.contains(BufferUsages::UNIFORM) {
            (BufferBindingType::Uniform, gpu.limits.max_uniform_buffer_binding_size)
        } else {
            return;
        };
        let (most, size) = (most & !255, size & !3);
        for offset in (0..size).step_by(most as usize) {
            let binding = wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(most.min(size - offset)) };
            let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            self.bind(gpu, encoder, ty, BindingResource::Buffer(binding));
        }
    }

    /// Dispatches no workgroups with one thing bound.
    fn bind(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, ty: BindingType, resource: BindingResource) {
        let device = &gpu.device;
        let Ok(pipeline) = self.pipelines.get(ty, 0, |_| {
            let entries =
                &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }];
            let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
            let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&group)], ..Default::default() };
            let source = wgpu::ShaderSource::Wgsl("@compute @workgroup_size(1) fn nothing() {}".into());
            Ok::<_, std::convert::Infallible>(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("frameloom zeroing"),
                layout: Some(&device.create_pipeline_layout(&layout)),
                module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            }))
        });
        let (layout, entries) = (&pipeline.get_bind_group_layout(0), &[wgpu::BindGroupEntry { binding: 0, resource }]);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(
            0,
            &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
            &[],
        );
        pass.dispatch_workgroups(0, 0, 0);
    }
}

/// Sets a vertex or index buffer in a pass that draws nothing.
fn attach(gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer) {
    let target = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("frameloom zeroing"),
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: wgpu::TextureFormat::R8Unorm,
        usage: TextureUsages::RENDER_ATTACHMENT,
        ..crate::compat::TEXTURE
    });
    let view = &target.create_view(&Default::default());
    let color =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let mut pass = encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
    match buffer.usage().contains(BufferUsages::VERTEX) {
        true => pass.set_vertex_buffer(0, buffer.slice(..)),
        false => pass.set_index_buffer(buffer.slice(..), wgpu::IndexFormat::Uint16),
    }
}
