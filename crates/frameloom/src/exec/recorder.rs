//! What a draw node records on, and the commands that an executor must take from it.

use std::ops::Range;

use frameloom_plan::Role;

use super::Run;
use crate::{
    BufferHandle, Error, Material,
    nodes::MaterialSet,
    program::{Linked, Planned},
};

/// An executor's open render pass. The [`Recorder`] has checked that a draw has its pipeline, sets and buffers.
pub(crate) trait RenderSink {
    fn pipeline(&mut self, linked: &Linked);
    /// `set` is a position in the program's sets.
    fn set(&mut self, group: u32, set: usize);
    fn material(&mut self, group: u32, material: &Material, set: &MaterialSet);
    fn vertex_buffer(&mut self, slot: u32, buffer: &wgpu::Buffer, offset: u64);
    fn index_buffer(&mut self, buffer: &wgpu::Buffer, offset: u64, format: wgpu::IndexFormat);
    fn viewport(&mut self, rect: [f32; 4], depth: Range<f32>);
    fn scissor(&mut self, rect: [u32; 4]);
    fn stencil_reference(&mut self, reference: u32);
    fn blend_constant(&mut self, color: wgpu::Color);
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>);
    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>);
    fn draw_indirect(&mut self, buffer: &wgpu::Buffer, offset: u64, count: u32, indexed: bool);
}

/// What a render pass has bound and changed, from one job to the next.
pub(super) struct PassState {
    size: [u32; 2],
    /// The address of the pipeline.
    pipeline: usize,
    sets: [usize; 8],
    changed: u8,
}

const NONE: usize = usize::MAX;
const VIEWPORT: u8 = 1;
const SCISSOR: u8 = 2;
const STENCIL: u8 = 4;
const BLEND: u8 = 8;

impl PassState {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, pipeline: NONE, sets: [NONE; 8], changed: 0 }
    }

    /// Raw code has run, and may have changed anything that it did not promise to leave.
    #[inline]
    pub fn forget(&mut self, default_state: bool) {
        *self = Self {
            changed: if default_state { 0 } else { VIEWPORT | SCISSOR | STENCIL | BLEND },
            ..Self::new(self.size)
        };
    }

    /// Returns to the state that a new pass has, so that none leaks between merged nodes.
    #[inline]
    pub fn restore(&mut self, sink: &mut (impl RenderSink + ?Sized)) {
        let (changed, [width, height]) = (std::mem::take(&mut self.changed), self.size);
        if changed & VIEWPORT != 0 {
            sink.viewport([0.0, 0.0, width as f32, height as f32], 0.0..1.0);
        }
        if changed & SCISSOR != 0 {
            sink.scissor([0, 0, width, height]);
        }
        if changed & STENCIL != 0 {
            sink.stencil_reference(0);
        }
        if changed & BLEND != 0 {
            sink.blend_constant(wgpu::Color::TRANSPARENT);
        }
    }

    #[inline]
    pub fn bind(&mut self, sink: &mut (impl RenderSink + ?Sized), linked: &Linked) {
        let address = std::sync::Arc::as_ptr(&linked.pipeline) as usize;
        if std::mem::replace(&mut self.pipeline, address) != address {
            sink.pipeline(linked);
            // wgpu wants it set, and a node must not depend on whether an earlier one in its pass has done so.
            if linked.pipeline.uses_blend_constant && self.changed & BLEND == 0 {
                sink.blend_constant(wgpu::Color::TRANSPARENT);
            }
        }
        for &(group, set) in &linked.sets {
            if self.sets.get_mut(group as usize).is_none_or(|bound| std::mem::replace(bound, set) != set) {
                sink.set(group, set);
            }
        }
    }

    /// Clips the rectangle to the target, where wgpu would refuse it.
    pub fn scissor(&mut self, sink: &mut (impl RenderSink + ?Sized), [x, y, width, height]: [u32; 4]) {
        let (x, y) = (x.min(self.size[0]), y.min(self.size[1]));
        sink.scissor([x, y, width.min(self.size[0] - x), height.min(self.size[1] - y)]);
        self.changed |= SCISSOR;
    }
}

/// A buffer to draw from: a static asset as `&wgpu::Buffer`, or a [`BufferHandle`] that the node declared.
#[derive(Clone, Copy, Debug)]
pub enum BufferSource<'a> {
    /// A static asset.
    Asset(&'a wgpu::Buffer),
    /// A buffer of the graph.
    Graph(BufferHandle),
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

/// Records the commands of a [`Draw`](crate::Draw) node, straight into the executor's render pass.
///
/// It starts with the node's first pipeline and bindings set, and with the state of a new render pass. A mistake
/// fails the frame with an error that names the node.
pub struct Recorder<'a> {
    sink: &'a mut dyn RenderSink,
    state: &'a mut PassState,
    run: &'a Run<'a>,
    node: &'a Planned,
    pipelines: &'a [Linked],
    current: Option<&'a Linked>,
    /// Bits for the groups that the pipeline still needs a material for.
    missing_materials: u32,
    /// Bits for the vertex buffer slots that are set, and for those that the pipeline reads.
    vertex_buffers: u32,
    needed_buffers: u32,
    has_indices: bool,
    mistake: Option<Box<Error>>,
}

impl<'a> Recorder<'a> {
    #[inline]
    pub(super) fn new(
        sink: &'a mut dyn RenderSink,
        state: &'a mut PassState,
        run: &'a Run,
        node: &'a Planned,
        pipelines: &'a [Linked],
    ) -> Self {
        let (current, missing_materials, vertex_buffers, needed_buffers, has_indices, mistake) = Default::default();
        let mut recorder = Self {
            sink,
            state,
            run,
            node,
            pipelines,
            current,
            missing_materials,
            vertex_buffers,
            needed_buffers,
            has_indices,
            mistake,
        };
        if !pipelines.is_empty() {
            recorder.set_pipeline(0);
        }
        recorder
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.mistake.map_or(Ok(()), |mistake| Err(*mistake))
    }

    #[cold]
    fn note(&mut self, mistake: Error) {
        self.mistake.get_or_insert(Box::new(mistake));
    }

    #[cold]
    fn refuse(&mut self, problem: String) {
        self.note(Error::misuse(&self.node.node.name, problem));
    }

    /// The width and height of the attachments.
    pub fn size(&self) -> [u32; 2] {
        self.state.size
    }

    /// Switches to another of the node's pipelines, counted from 0. Materials must be set again after a switch.
    #[inline]
    pub fn set_pipeline(&mut self, index: usize) {
        let Some(linked) = self.pipelines.get(index) else {
            return self.refuse(format!("it sets pipeline {index} and has {}: count from 0", self.pipelines.len()));
        };
        if self.current.replace(linked).is_none_or(|current| !std::ptr::eq(current, linked)) {
            self.state.bind(self.sink, linked);
            self.missing_materials = linked.materials;
            let buffers = linked.pipeline.render_stages().map_or(0, |stages| stages.vertex_buffers.len());
            self.needed_buffers = (1u64 << buffers.min(32)).wrapping_sub(1) as u32;
        }
    }

    /// Fills a group that the pipeline takes from [materials](crate::Pipeline::material). A pipeline that uses nothing
    /// of that group ignores it.
    #[inline]
    pub fn set_material(&mut self, group: u32, material: &Material) {
        let Some(linked) = self.current else { return };
        let Some(Some(layout)) = linked.pipeline.key.layouts.get(group as usize) else { return };
        if linked.materials & (1 << group) == 0 {
            return self
                .refuse(format!("it sets a material for @group({group}): add `.material({group})` to the pipeline"));
        }
        match material.set(self.run.gpu, layout, &self.node.node.name) {
            Ok(set) => self.sink.material(group, material, set),
            Err(error) => return self.note(error),
        }
        self.missing_materials &= !(1 << group);
        if let Some(bound) = self.state.sets.get_mut(group as usize) {
            *bound = NONE;
        }
    }

    /// The buffer, if it may be used in this role and has `bytes` bytes at `offset`.
    #[inline]
    fn buffer<'b>(&mut self, source: BufferSource<'b>, role: Role, offset: u64, bytes: u64) -> Option<&'b wgpu::Buffer>
    where
        'a: 'b,
    {
        let buffer = match source {
            BufferSource::Asset(buffer) => buffer,
            BufferSource::Graph(handle) => {
                let reached = self.run.reach(self.node, handle.into(), |declared| *declared == role);
                self.run.bound.buffer(reached.map_err(|error| self.note(error)).ok()?.location.allocation)
            }
        };
        if offset.saturating_add(bytes) > buffer.size() {
            self.refuse(format!(
                "its {role:?} buffer has {} bytes, too few for {bytes} at offset {offset}",
                buffer.size()
            ));
            return None;
        }
        Some(buffer)
    }

    /// Sets a vertex or instance buffer, from `offset` to its end.
    #[inline]
    pub fn set_vertex_buffer<'b>(&mut self, slot: u32, buffer: impl Into<BufferSource<'b>>, offset: u64)
    where
        'a: 'b,
    {
        if slot >= self.run.gpu.limits.max_vertex_buffers.min(32) {
            self.refuse(format!("the device has no vertex buffer slot {slot}"));
        } else if let Some(buffer) = self.buffer(buffer.into(), Role::Vertex, offset, 1) {
            self.sink.vertex_buffer(slot, buffer, offset);
            self.vertex_buffers |= 1 << slot;
        }
    }

    /// Sets the index buffer, from `offset` to its end.
    #[inline]
    pub fn set_index_buffer<'b>(&mut self, buffer: impl Into<BufferSource<'b>>, offset: u64, format: wgpu::IndexFormat)
    where
        'a: 'b,
    {
        if let Some(buffer) = self.buffer(buffer.into(), Role::Index, offset, 1) {
            self.sink.index_buffer(buffer, offset, format);
            self.has_indices = true;
        }
    }

    /// Sets the viewport, in pixels.
    pub fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, depth: Range<f32>) {
        self.sink.viewport([x, y, width, height], depth);
        self.state.changed |= VIEWPORT;
    }

    /// Draws only inside this rectangle, as far as it lies in the target.
    pub fn set_scissor(&mut self, x: u32, y: u32, width: u32, height: u32) {
        self.state.scissor(self.sink, [x, y, width, height]);
    }

    /// Sets the stencil test's reference value.
    pub fn set_stencil_reference(&mut self, reference: u32) {
        self.sink.stencil_reference(reference);
        self.state.changed |= STENCIL;
    }

    /// Sets the colour of the constant blend factors.
    pub fn set_blend_constant(&mut self, color: wgpu::Color) {
        self.sink.blend_constant(color);
        self.state.changed |= BLEND;
    }

    /// Whether this node itself has set all that a draw needs, whatever an earlier one left bound.
    #[inline]
    fn ready(&mut self, indexed: bool) -> bool {
        let missing_buffers = self.needed_buffers & !self.vertex_buffers;
        let problem = if self.current.is_none() {
            "a pipeline: add `.pipeline(..)`".into()
        } else if self.missing_materials != 0 {
            format!(
                "a material for @group({}): call `set_material` after `set_pipeline`",
                self.missing_materials.trailing_zeros()
            )
        } else if missing_buffers != 0 {
            format!("vertex buffer {}: call `set_vertex_buffer`", missing_buffers.trailing_zeros())
        } else if indexed && !self.has_indices {
            "an index buffer: call `set_index_buffer`".into()
        } else {
            return self.mistake.is_none();
        };
        self.refuse(format!("it draws without {problem}"));
        false
    }

    /// Draws vertices.
    #[inline]
    pub fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        if self.ready(false) && !vertices.is_empty() && !instances.is_empty() {
            self.sink.draw(vertices, instances);
        }
    }

    /// Draws indexed vertices.
    #[inline]
    pub fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        if self.ready(true) && !indices.is_empty() && !instances.is_empty() {
            self.sink.draw_indexed(indices, base_vertex, instances);
        }
    }

    /// Makes `count` draws, whose `wgpu::util::DrawIndirectArgs` follow each other from `offset` on.
    pub fn draw_indirect<'b>(&mut self, buffer: impl Into<BufferSource<'b>>, offset: u64, count: u32)
    where
        'a: 'b,
    {
        self.indirect(buffer.into(), offset, count, false);
    }

    /// Makes `count` draws, whose `wgpu::util::DrawIndexedIndirectArgs` follow each other from `offset` on.
    pub fn draw_indexed_indirect<'b>(&mut self, buffer: impl Into<BufferSource<'b>>, offset: u64, count: u32)
    where
        'a: 'b,
    {
        self.indirect(buffer.into(), offset, count, true);
    }

    fn indirect<'b>(&mut self, source: BufferSource<'b>, offset: u64, count: u32, indexed: bool)
    where
        'a: 'b,
    {
        let stride = if indexed {
            size_of::<wgpu::util::DrawIndexedIndirectArgs>()
        } else {
            size_of::<wgpu::util::DrawIndirectArgs>()
        };
        if let Some(buffer) = self.buffer(source, Role::Indirect, offset, stride as u64 * u64::from(count))
            && self.ready(indexed)
            && count > 0
        {
            self.sink.draw_indirect(buffer, offset, count, indexed);
        }
    }
}
