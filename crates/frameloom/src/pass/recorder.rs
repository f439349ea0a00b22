//! What a draw node records on.

use std::ops::Range;

use super::IndirectDraws;
use crate::{BufferHandle, BufferRange, Material, ShaderData, nodes::DataType};

/// A buffer to draw from: a static asset as `&wgpu::Buffer`, a [`BufferHandle`] that the node declared, or a part of
/// either. Offsets count from the start of that part.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BufferSource<'a> {
    /// A static asset.
    Asset(&'a wgpu::Buffer),
    /// A buffer of the graph.
    Graph(BufferHandle),
    /// A part of a static asset.
    Slice(wgpu::BufferSlice<'a>),
    /// A part of a buffer of the graph.
    Range(BufferRange),
}

impl<'a> From<wgpu::BufferSlice<'a>> for BufferSource<'a> {
    fn from(slice: wgpu::BufferSlice<'a>) -> Self {
        Self::Slice(slice)
    }
}

impl From<BufferRange> for BufferSource<'_> {
    fn from(range: BufferRange) -> Self {
        Self::Range(range)
    }
}

impl<'a> From<&'a wgpu::Buffer> for BufferSource<'a> {
    fn from(buffer: &'a wgpu::Buffer) -> Self {
        Self::Asset(buffer)
    }
}

impl From<BufferHandle> for BufferSource<'_> {
    fn from(handle: BufferHandle) -> Self {
        Self::Graph(handle)
    }
}

/// What takes a [`Recorder`]'s commands, which are documented there.
pub(crate) trait DrawCommands {
    fn size(&self) -> [u32; 2];
    fn set_pipeline(&mut self, index: usize);
    fn set_material(&mut self, group: u32, material: &Material);
    fn set(&mut self, name: &str, value: &[u8], ty: DataType);
    fn set_offset(&mut self, name: &str, offset: u32);
    fn set_vertex_buffer(&mut self, slot: u32, buffer: BufferSource, offset: u64);
    fn set_index_buffer(&mut self, buffer: BufferSource, offset: u64, format: wgpu::IndexFormat);
    fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, depth: Range<f32>);
    fn set_scissor(&mut self, x: u32, y: u32, width: u32, height: u32);
    fn set_stencil_reference(&mut self, reference: u32);
    fn set_blend_constant(&mut self, color: wgpu::Color);
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>);
    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>);
    fn draw_mesh_tasks(&mut self, workgroups: [u32; 3]);
    fn draw_indirect(&mut self, draws: IndirectDraws<BufferSource>);
    fn begin_occlusion_query(&mut self, index: u32);
    fn end_occlusion_query(&mut self);
}

/// Records the commands of a [`Draw`](crate::Draw) node, straight into the executor's render pass.
///
/// It starts with the node's first pipeline and bindings set, and with the state of a new render pass. A mistake
/// fails the frame with an error that names the node.
pub struct Recorder<'a> {
    pub(crate) commands: &'a mut dyn DrawCommands,
}

impl Recorder<'_> {
    /// The width and height of the attachments.
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        self.commands.size()
    }

    /// Switches to another of the node's pipelines, counted from 0. Materials must be set again after a switch.
    #[inline]
    pub fn set_pipeline(&mut self, index: usize) {
        self.commands.set_pipeline(index);
    }

    /// Fills a group that the pipeline takes from [materials](crate::Pipeline::material). A pipeline that uses nothing
    /// of that group ignores it.
    #[inline]
    pub fn set_material(&mut self, group: u32, material: &Material) {
        self.commands.set_material(group, material);
    }

    /// Gives the draws that follow their own value of a `var<immediate>`, or of a `var<uniform>` that the node takes
    /// [`per_draw`](crate::Draw::per_draw). It stays when the pipeline changes. A name such as `"object.color"` sets one
    /// field and keeps the others.
    #[inline]
    pub fn set<T: ShaderData>(&mut self, name: &str, value: T) {
        value.with_bytes(|bytes| self.commands.set(name, bytes, DataType::of::<T>()));
    }

    /// Sets a [dynamic offset](crate::Draw::dynamic_offset) in bytes, for the draws that follow. It starts at 0, and must
    /// be a multiple of the device's offset alignment.
    #[inline]
    pub fn set_offset(&mut self, name: &str, offset: u32) {
        self.commands.set_offset(name, offset);
    }

    /// Sets a vertex or instance buffer, from `offset` to its end.
    #[inline]
    pub fn set_vertex_buffer<'b>(&mut self, slot: u32, buffer: impl Into<BufferSource<'b>>, offset: u64) {
        self.commands.set_vertex_buffer(slot, buffer.into(), offset);
    }

    /// Sets the index buffer, from `offset` to its end.
    #[inline]
    pub fn set_index_buffer<'b>(
        &mut self,
        buffer: impl Into<BufferSource<'b>>,
        offset: u64,
        format: wgpu::IndexFormat,
    ) {
        self.commands.set_index_buffer(buffer.into(), offset, format);
    }

    /// Sets the viewport, in pixels.
    #[inline]
    pub fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, depth: Range<f32>) {
        self.commands.set_viewport(x, y, width, height, depth);
    }

    /// Draws only inside this rectangle, as far as it lies in the target.
    #[inline]
    pub fn set_scissor(&mut self, x: u32, y: u32, width: u32, height: u32) {
        self.commands.set_scissor(x, y, width, height);
    }

    /// Sets the stencil test's reference value.
    #[inline]
    pub fn set_stencil_reference(&mut self, reference: u32) {
        self.commands.set_stencil_reference(reference);
    }

    /// Sets the colour of the constant blend factors.
    #[inline]
    pub fn set_blend_constant(&mut self, color: wgpu::Color) {
        self.commands.set_blend_constant(color);
    }

    /// Draws vertices.
    #[inline]
    pub fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.commands.draw(vertices, instances);
    }

    /// Draws indexed vertices.
    #[inline]
    pub fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.commands.draw_indexed(indices, base_vertex, instances);
    }

    /// Begins one of the node's [occlusion queries](crate::Draw::occlusion_queries), counted from 0. It covers the draws
    /// until [`end_occlusion_query`](Self::end_occlusion_query). Queries do not nest, and each is used once a frame.
    pub fn begin_occlusion_query(&mut self, index: u32) {
        self.commands.begin_occlusion_query(index);
    }

    /// Ends the open occlusion query.
    pub fn end_occlusion_query(&mut self) {
        self.commands.end_occlusion_query();
    }
}
