//! Paints egui's triangles over the output, as a described draw node that every executor can record.

use std::{mem::offset_of, ops::Range};

use egui::{
    ClippedPrimitive, TextureId, TexturesDelta,
    epaint::{Primitive, Vertex},
};
use frameloom::{
    Declare, Draw, FrameData, Pass, PassResult, Pipeline, Prepare, Recorder, Resources, Sampler, TextureHandle,
    Uniform,
    wgpu::{self, BufferUsages, VertexAttribute, VertexFormat},
    wgsl,
};

use super::textures::Textures;
use crate::texels::drawing_to;

#[derive(Default)]
pub(super) struct Painter {
    preview: TextureHandle,
    /// From points to clip space.
    scale: Uniform<[f32; 4]>,
    pixels_per_point: f32,
    textures: Textures,
    vertices: Stream,
    indices: Stream,
    batches: Vec<Batch>,
}

struct Batch {
    texture: TextureId,
    scissor: [u32; 4],
    indices: Range<u32>,
}

/// Bytes that are sent when they have changed.
#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    buffer: Option<wgpu::Buffer>,
    sent: bool,
}

impl Stream {
    fn restart(&mut self) {
        self.bytes.clear();
        self.sent = false;
    }

    fn upload(&mut self, resources: &Resources, usage: BufferUsages) {
        let bytes = self.bytes.len() as u64;
        if bytes == 0 || (self.sent && self.buffer.is_some()) {
            return;
        }
        self.buffer.take_if(|buffer| buffer.size() < bytes);
        let (size, usage) = (bytes.next_power_of_two(), usage | BufferUsages::COPY_DST);
        let descriptor = wgpu::BufferDescriptor { label: Some("overlay"), size, usage, mapped_at_creation: false };
        let buffer = self.buffer.get_or_insert_with(|| resources.device().create_buffer(&descriptor));
        resources.queue().write_buffer(buffer, 0, &self.bytes);
        self.sent = true;
    }
}

impl Painter {
    /// What egui calls the inspector's preview.
    pub const PREVIEW: TextureId = TextureId::User(0);

    pub fn new(preview: TextureHandle) -> Self {
        Self { preview, ..Self::default() }
    }

    /// Sets the picture for the frames from now on.
    pub fn show(&mut self, primitives: Vec<ClippedPrimitive>, textures: &TexturesDelta, pixels_per_point: f32) {
        self.textures.change(textures);
        self.pixels_per_point = pixels_per_point;
        self.vertices.restart();
        self.indices.restart();
        self.batches.clear();
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let Primitive::Mesh(mut mesh) = primitive else { continue };
            // WebGL has no base vertex.
            let base = (self.vertices.bytes.len() / size_of::<Vertex>()) as u32;
            mesh.indices.iter_mut().for_each(|index| *index += base);
            let first = (self.indices.bytes.len() / size_of::<u32>()) as u32;
            self.vertices.bytes.extend_from_slice(bytemuck::cast_slice(&mesh.vertices));
            self.indices.bytes.extend_from_slice(bytemuck::cast_slice(&mesh.indices));
            let edges = [clip_rect.min.x, clip_rect.min.y, clip_rect.max.x, clip_rect.max.y];
            let [left, top, right, bottom] = edges.map(|edge| (edge * pixels_per_point).round() as u32);
            let scissor = [left, top, right.saturating_sub(left), bottom.saturating_sub(top)];
            self.batches.push(Batch {
                texture: mesh.texture_id,
                scissor,
                indices: first..first + mesh.indices.len() as u32,
            });
        }
    }

    fn record(&self, recorder: &mut Recorder) {
        let (Some(vertices), Some(indices)) = (&self.vertices.buffer, &self.indices.buffer) else { return };
        recorder.set_vertex_buffer(0, vertices, 0);
        recorder.set_index_buffer(indices, 0, wgpu::IndexFormat::Uint32);
        let mut bound = None;
        for Batch { texture, scissor: [x, y, width, height], indices } in &self.batches {
            let material = self.textures.material(*texture);
            if material.is_none() && *texture != Self::PREVIEW {
                continue;
            }
            if bound.replace(texture) != Some(texture) {
                recorder.set_pipeline(usize::from(material.is_none()));
                material.into_iter().for_each(|material| recorder.set_material(1, material));
            }
            recorder.set_scissor(*x, *y, *width, *height);
            recorder.draw_indexed(indices.clone(), 0, 0..1);
        }
    }
}

impl<D: FrameData> Pass<D> for Painter {
    fn name(&self) -> &str {
        "overlay"
    }

    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let attribute =
            |shader_location, format, offset: usize| VertexAttribute { format, offset: offset as u64, shader_location };
        let attributes = [
            attribute(0, VertexFormat::Float32x2, offset_of!(Vertex, pos)),
            attribute(1, VertexFormat::Float32x2, offset_of!(Vertex, uv)),
            attribute(2, VertexFormat::Unorm8x4, offset_of!(Vertex, color)),
        ];
        let pipeline = Pipeline::new(drawing_to(d, d.output(), wgsl!("painter.wgsl"))?)
            .vertex_buffer::<Vertex>(&attributes)
            .blend(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        self.scale = d.uniform("scale", [0.0; 4]);
        let node = Draw::new("overlay")
            .color(d.output())
            .bind("scale", self.scale)
            .bind("preview", self.preview)
            .bind("linear", Sampler::LINEAR)
            .pipelines([pipeline.clone().fragment("paint").material(1), pipeline.fragment("paint_preview")]);
        d.draw(node, |this, recorder, _| {
            this.record(recorder);
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let [x, y] = p.output_size().map(|pixels| 2.0 * self.pixels_per_point / pixels as f32);
        p.set(self.scale, [x, -y, -1.0, 1.0]);
        self.textures.upload(p);
        self.vertices.upload(p, BufferUsages::VERTEX);
        self.indices.upload(p, BufferUsages::INDEX);
        Ok(())
    }

    fn device_replaced(&mut self, _: &wgpu::Device, _: &wgpu::Queue) {
        (self.vertices.buffer, self.indices.buffer) = (None, None);
        self.textures.forget_device();
    }

    fn is_tool(&self) -> bool {
        true
    }
}
