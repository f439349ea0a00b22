//! Makes wgpu zero what it still believes unwritten, before native commands touch it.
//!
//! wgpu zeroes lazily, on the first use that it sees. Left alone, a native read would find raw memory, and a native
//! write would be wiped later. No call asks for the zeroing, so each object is once used in a way that changes nothing.
//! `frameloom_plan::LazyClear` lists what this assumes of wgpu.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex, PoisonError},
};

use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BindingType, BufferBindingType, BufferUsages, TextureDimension, TextureUsages};

use super::compat::{WeakSet, identity};
use crate::{
    Error,
    device::{Cache, Gpu, Object, catch, clear_view, layer_view},
};

#[derive(Default)]
pub(super) struct Zeroing {
    done: Mutex<WeakSet>,
    /// By the type of their one binding.
    pipelines: Cache<BindingType, EmptyPipeline>,
}

/// A compute shader that does nothing.
struct EmptyPipeline {
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
}

/// Whether an object has a usage through which it can be zeroed.
pub(super) fn can_zero(object: &Object) -> bool {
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
            let encoder = gpu.device.create_command_encoder(&Default::default());
            let mut batch = Batch { zeroing: self, gpu, encoder, bindings: Vec::new(), geometry: Vec::new() };
            for &(object, transient) in new.values() {
                match object {
                    Object::Texture(texture) => batch.texture(texture),
                    Object::Buffer(buffer) if can_zero(object) => batch.buffer(buffer),
                    Object::Buffer(buffer) if transient && buffer.usage().contains(BufferUsages::COPY_DST) => {
                        batch.encoder.clear_buffer(buffer, 0, Some(buffer.size() & !3));
                    }
                    Object::Buffer(_) => {}
                }
            }
            gpu.queue.submit([batch.finish()]);
        })?;
        new.values().for_each(|(object, _)| done.insert(object));
        Ok(())
    }
}

/// Gathers the uses into two passes, because what wgpu spends on a pass grows with all the objects on the device.
struct Batch<'a> {
    zeroing: &'a Zeroing,
    gpu: &'a Gpu,
    encoder: wgpu::CommandEncoder,
    bindings: Vec<(Arc<EmptyPipeline>, wgpu::BindGroup)>,
    /// Vertex and index buffers.
    geometry: Vec<&'a wgpu::Buffer>,
}

impl<'a> Batch<'a> {
    fn texture(&mut self, texture: &wgpu::Texture) {
        let (format, usage, multisampled) = (texture.format(), texture.usage(), texture.sample_count() > 1);
        let view_dimension = match texture.dimension() {
            TextureDimension::D1 => wgpu::TextureViewDimension::D1,
            TextureDimension::D2 if texture.depth_or_array_layers() == 1 => wgpu::TextureViewDimension::D2,
            TextureDimension::D2 => wgpu::TextureViewDimension::D2Array,
            TextureDimension::D3 => wgpu::TextureViewDimension::D3,
        };
        let whole = wgpu::TextureViewDescriptor { dimension: Some(view_dimension), ..Default::default() };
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
            self.bind(ty, BindingResource::TextureView(&view));
        } else if usage.contains(TextureUsages::STORAGE_BINDING) {
            let ty =
                BindingType::StorageTexture { access: wgpu::StorageTextureAccess::WriteOnly, format, view_dimension };
            for base_mip_level in 0..texture.mip_level_count() {
                let mip = wgpu::TextureViewDescriptor { base_mip_level, mip_level_count: Some(1), ..whole };
                self.bind(ty, BindingResource::TextureView(&texture.create_view(&mip)));
            }
        } else if !usage.contains(TextureUsages::TRANSIENT_ATTACHMENT) && texture.dimension() == TextureDimension::D2 {
            // A pass that clears neither aspect loads both.
            for mip in 0..texture.mip_level_count() {
                for layer in 0..texture.depth_or_array_layers() {
                    clear_view(&mut self.encoder, &layer_view(texture, mip, layer), Default::default(), [false; 2]);
                }
            }
        }
    }

    fn buffer(&mut self, buffer: &'a wgpu::Buffer) {
        let (usage, limits) = (buffer.usage(), &self.gpu.limits);
        if usage.intersects(BufferUsages::VERTEX | BufferUsages::INDEX) {
            return self.geometry.extend((buffer.size() > 0).then_some(buffer));
        }
        let (ty, most) = match usage.contains(BufferUsages::STORAGE) {
            true => (BufferBindingType::Storage { read_only: true }, limits.max_storage_buffer_binding_size),
            false => (BufferBindingType::Uniform, limits.max_uniform_buffer_binding_size),
        };
        let (most, size) = (most & !255, buffer.size() & !3);
        for offset in (0..size).step_by(most as usize) {
            let binding = wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(most.min(size - offset)) };
            let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            self.bind(ty, BindingResource::Buffer(binding));
        }
    }

    fn bind(&mut self, ty: BindingType, resource: BindingResource) {
        let device = &self.gpu.device;
        let Ok(empty) = self.zeroing.pipelines.get(ty, 0, |&ty| Ok::<_, Infallible>(EmptyPipeline::new(device, ty)));
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
        let group =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &empty.layout, entries });
        self.bindings.push((empty, group));
    }

    fn finish(mut self) -> wgpu::CommandBuffer {
        if !self.bindings.is_empty() {
            let mut pass = self.encoder.begin_compute_pass(&Default::default());
            for (empty, group) in &self.bindings {
                pass.set_pipeline(&empty.pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(0, 0, 0);
            }
        }
        if !self.geometry.is_empty() {
            self.set_geometry();
        }
        self.encoder.finish()
    }

    /// Sets the vertex and index buffers in a pass that draws nothing.
    fn set_geometry(&mut self) {
        let target = self.gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("frameloom zeroing"),
            format: wgpu::TextureFormat::R8Unorm,
            usage: TextureUsages::RENDER_ATTACHMENT,
            ..crate::compat::TEXTURE
        });
        let view = &target.create_view(&Default::default());
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
        let mut pass = self.encoder.begin_render_pass(&descriptor);
        for buffer in &self.geometry {
            match buffer.usage().contains(BufferUsages::VERTEX) {
                true => pass.set_vertex_buffer(0, buffer.slice(..)),
                false => pass.set_index_buffer(buffer.slice(..), wgpu::IndexFormat::Uint16),
            }
        }
    }
}

impl EmptyPipeline {
    fn new(device: &wgpu::Device, ty: BindingType) -> Self {
        let entries =
            &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }];
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let groups = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
        let source = wgpu::ShaderSource::Wgsl("@compute @workgroup_size(1) fn nothing() {}".into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("frameloom zeroing"),
            layout: Some(&device.create_pipeline_layout(&groups)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { pipeline, layout }
    }
}
