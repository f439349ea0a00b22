//! Runs a draw's code without drawing, to see whether it records what it did before.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::inputs::Inputs;
use crate::{
    BufferHandle, BufferSource, Material,
    device::{Object, Span},
    nodes::DataType,
    pass::{DrawCommands, DrawKind, IndirectDraws},
    tape::Tape,
};

/// A command without the asset that it names, which follows on another tape. Floats are kept as bits.
#[derive(Clone, PartialEq)]
enum Command {
    Pipeline(usize),
    Material {
        group: u32,
        stamp: u64,
    },
    VertexBuffer {
        slot: u32,
        buffer: Option<BufferHandle>,
        offset: u64,
    },
    IndexBuffer {
        buffer: Option<BufferHandle>,
        offset: u64,
        format: wgpu::IndexFormat,
    },
    /// Comes before a command that names only this part of its buffer.
    Part(Span),
    /// The lengths of what follows on the tape of bytes.
    Value {
        name: usize,
        value: usize,
    },
    DynamicOffset {
        name: usize,
        offset: u32,
    },
    Viewport([u32; 6]),
    Scissor([u32; 4]),
    StencilReference(u32),
    BlendConstant([u64; 4]),
    Draw {
        elements: Range<u32>,
        base_vertex: Option<i32>,
        instances: Range<u32>,
    },
    DrawIndirect {
        buffer: Option<BufferHandle>,
        offset: u64,
        count: u32,
        kind: DrawKind,
    },
    /// Comes before an indirect draw that has one.
    CountBuffer(Option<BufferHandle>, u64),
    DrawMeshTasks([u32; 3]),
    BeginQuery(u32),
    EndQuery,
}

/// What a draw's code last recorded.
#[derive(Default)]
pub(super) struct Commands {
    size: [u32; 2],
    commands: Tape<Command>,
    buffers: Tape<wgpu::Buffer>,
    /// Names and per-draw data.
    bytes: Tape<u8>,
    /// The materials of this recording, by stamp.
    materials: FxHashSet<u64>,
    /// What its materials and buffers bring with them.
    pub inputs: Inputs,
    /// How many vertices it draws.
    pub vertices: u64,
}

/// What an indirect draw or a mesh shader is taken to draw.
const INDIRECT_VERTICES: u64 = 1 << 18;

impl Commands {
    pub fn begin(&mut self, size: [u32; 2]) {
        (self.size, self.vertices) = (size, 0);
        self.commands.rewind();
        self.buffers.rewind();
        self.bytes.rewind();
        self.materials.clear();
        self.inputs.clear();
    }

    /// Says whether the commands have changed.
    pub fn finish(&mut self) -> bool {
        self.commands.finish() | self.buffers.finish() | self.bytes.finish()
    }

    #[inline]
    fn buffer(&mut self, source: BufferSource) -> Option<BufferHandle> {
        match source {
            BufferSource::Graph(handle) => Some(handle),
            BufferSource::Range(range) => {
                self.commands.put(&Command::Part(range.span));
                Some(range.buffer)
            }
            BufferSource::Slice(slice) => {
                self.commands.put(&Command::Part(slice.into()));
                self.buffer(slice.buffer().into())
            }
            BufferSource::Asset(buffer) => {
                self.buffers.put(buffer);
                self.inputs.add_asset(Object::Buffer(buffer.clone()));
                None
            }
        }
    }

    #[inline]
    fn count(&mut self, elements: Range<u32>, base_vertex: Option<i32>, instances: Range<u32>) {
        self.vertices = self.vertices.saturating_add(elements.len() as u64 * instances.len() as u64);
        self.commands.put(&Command::Draw { elements, base_vertex, instances });
    }
}

impl DrawCommands for Commands {
    fn size(&self) -> [u32; 2] {
        self.size
    }

    fn set_pipeline(&mut self, index: usize) {
        self.commands.put(&Command::Pipeline(index));
    }

    fn set_material(&mut self, group: u32, material: &Material) {
        self.commands.put(&Command::Material { group, stamp: material.stamp() });
        if self.materials.insert(material.stamp()) {
            self.inputs.add_material(material);
        }
    }

    #[inline]
    fn set(&mut self, name: &str, value: &[u8], _: DataType) {
        self.commands.put(&Command::Value { name: name.len(), value: value.len() });
        self.bytes.put_all(name.as_bytes());
        self.bytes.put_all(value);
    }

    fn set_offset(&mut self, name: &str, offset: u32) {
        self.commands.put(&Command::DynamicOffset { name: name.len(), offset });
        self.bytes.put_all(name.as_bytes());
    }

    fn set_vertex_buffer(&mut self, slot: u32, buffer: BufferSource, offset: u64) {
        let buffer = self.buffer(buffer);
        self.commands.put(&Command::VertexBuffer { slot, buffer, offset });
    }

    fn set_index_buffer(&mut self, buffer: BufferSource, offset: u64, format: wgpu::IndexFormat) {
        let buffer = self.buffer(buffer);
        self.commands.put(&Command::IndexBuffer { buffer, offset, format });
    }

    fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, depth: Range<f32>) {
        self.commands.put(&Command::Viewport([x, y, width, height, depth.start, depth.end].map(f32::to_bits)));
    }

    fn set_scissor(&mut self, x: u32, y: u32, width: u32, height: u32) {
        self.commands.put(&Command::Scissor([x, y, width, height]));
    }

    fn set_stencil_reference(&mut self, reference: u32) {
        self.commands.put(&Command::StencilReference(reference));
    }

    fn set_blend_constant(&mut self, color: wgpu::Color) {
        self.commands.put(&Command::BlendConstant([color.r, color.g, color.b, color.a].map(f64::to_bits)));
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.count(vertices, None, instances);
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.count(indices, Some(base_vertex), instances);
    }

    fn draw_mesh_tasks(&mut self, workgroups: [u32; 3]) {
        self.vertices = self.vertices.saturating_add(INDIRECT_VERTICES);
        self.commands.put(&Command::DrawMeshTasks(workgroups));
    }

    fn draw_indirect(&mut self, draws: IndirectDraws<BufferSource>) {
        let IndirectDraws { kind, arguments: (buffer, offset), count, count_buffer } = draws;
        if let Some((buffer, offset)) = count_buffer {
            let buffer = self.buffer(buffer);
            self.commands.put(&Command::CountBuffer(buffer, offset));
        }
        let buffer = self.buffer(buffer);
        self.vertices = self.vertices.saturating_add(INDIRECT_VERTICES);
        self.commands.put(&Command::DrawIndirect { buffer, offset, count, kind });
    }

    fn begin_occlusion_query(&mut self, index: u32) {
        self.commands.put(&Command::BeginQuery(index));
    }

    fn end_occlusion_query(&mut self) {
        self.commands.put(&Command::EndQuery);
    }
}
