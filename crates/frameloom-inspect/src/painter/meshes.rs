//! egui's triangles, in one vertex buffer and one index buffer.

use std::ops::Range;

use egui::{
    ClippedPrimitive, TextureId,
    epaint::{Primitive, Vertex},
};
use frameloom::{
    Resources, Tracked,
    wgpu::{self, BufferUsages},
};

/// One picture, on the CPU.
#[derive(Default, PartialEq)]
pub(super) struct Meshes {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    pub batches: Vec<Batch>,
    pub has_callbacks: bool,
}

#[derive(PartialEq)]
pub(super) struct Batch {
    pub texture: TextureId,
    pub scissor: [u32; 4],
    pub indices: Range<u32>,
}

impl Meshes {
    pub fn new(primitives: Vec<ClippedPrimitive>, pixels_per_point: f32) -> Self {
        let mut all = Self::default();
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let Primitive::Mesh(mesh) = primitive else {
                all.has_callbacks = true;
                continue;
            };
            // WebGL has no base vertex.
            let (base, first) = (all.vertices.len() as u32, all.indices.len() as u32);
            all.vertices.extend_from_slice(&mesh.vertices);
            all.indices.extend(mesh.indices.iter().map(|index| index + base));
            let edges = [clip_rect.min.x, clip_rect.min.y, clip_rect.max.x, clip_rect.max.y];
            let [left, top, right, bottom] = edges.map(|edge| (edge * pixels_per_point).round() as u32);
            let scissor = [left, top, right.saturating_sub(left), bottom.saturating_sub(top)];
            all.batches.push(Batch { texture: mesh.texture_id, scissor, indices: first..all.indices.len() as u32 });
        }
        all
    }
}

/// Where the picture is on the GPU.
#[derive(Default)]
pub(super) struct Buffers {
    pub vertices: Option<(wgpu::Buffer, Tracked)>,
    pub indices: Option<(wgpu::Buffer, Tracked)>,
    pub are_current: bool,
}

impl Buffers {
    pub fn upload(&mut self, meshes: &Meshes, resources: &mut Resources) {
        if !std::mem::replace(&mut self.are_current, true) {
            send(&mut self.vertices, bytemuck::cast_slice(&meshes.vertices), BufferUsages::VERTEX, resources);
            send(&mut self.indices, bytemuck::cast_slice(&meshes.indices), BufferUsages::INDEX, resources);
        }
    }
}

fn send(buffer: &mut Option<(wgpu::Buffer, Tracked)>, bytes: &[u8], usage: BufferUsages, resources: &mut Resources) {
    if bytes.is_empty() {
        return;
    }
    buffer.take_if(|(buffer, _)| buffer.size() < bytes.len() as u64);
    let (size, usage) = (bytes.len().next_power_of_two() as u64, usage | BufferUsages::COPY_DST);
    let descriptor = wgpu::BufferDescriptor { label: Some("egui"), size, usage, mapped_at_creation: false };
    let (buffer, tracked) = buffer.get_or_insert_with(|| {
        let buffer = resources.device().create_buffer(&descriptor);
        let tracked = resources.track(&buffer);
        (buffer, tracked)
    });
    resources.queue().write_buffer(buffer, 0, bytes);
    tracked.changed();
}
