//! What a draw node records on.

use std::ops::Range;

use frameloom_plan::{AllocationId, Role};

use super::{
    Run,
    geometry::{self, Geometry},
    sink::{BLEND, DrawBuffer, NONE, PassState, RenderSink, STENCIL, Sunk, VIEWPORT},
};
use crate::{
    BufferHandle, Error, Material,
    program::{Linked, Planned},
};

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
    geometry: Geometry<'a>,
    /// The graph buffers that were last used as vertices, indices and arguments. Draws mostly use the same again.
    reached: [Option<(BufferHandle, AllocationId)>; 3],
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
        let (current, missing_materials, geometry, reached, mistake) = Default::default();
        let mut recorder =
            Self { sink, state, run, node, pipelines, current, missing_materials, geometry, reached, mistake };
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

    #[inline]
    fn check(&mut self, sunk: Sunk) {
        if let Err(error) = sunk {
            self.note(*error);
        }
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
            self.geometry.set_pipeline(linked.pipeline.render_stages());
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
            Ok(set) => {
                let sunk = self.sink.material(group, material, set);
                self.check(sunk);
            }
            Err(error) => return self.note(error),
        }
        self.missing_materials &= !(1 << group);
        if let Some(bound) = self.state.sets.get_mut(group as usize) {
            *bound = NONE;
        }
    }

    #[inline]
    fn reach(&mut self, handle: BufferHandle, role: &Role) -> Option<AllocationId> {
        let slot = match role {
            Role::Vertex => 0,
            Role::Index => 1,
            _ => 2,
        };
        if self.reached[slot].is_none_or(|(last, _)| last != handle) {
            let reached = self.run.reach(self.node, handle.into(), |declared| declared == role);
            self.reached[slot] = Some((handle, reached.map_err(|error| self.note(error)).ok()?.location.allocation));
        }
        self.reached[slot].map(|(_, allocation)| allocation)
    }

    /// The buffer and the bytes that it has from `offset` on, if it may be used in this role and those are `least` or more.
    #[inline]
    fn buffer<'b>(
        &mut self,
        source: BufferSource<'b>,
        role: Role,
        offset: u64,
        alignment: u64,
        least: u64,
    ) -> Option<(DrawBuffer<'b>, u64)> {
        let buffer = match source {
            BufferSource::Asset(buffer) => DrawBuffer::Asset(buffer),
            BufferSource::Graph(handle) => DrawBuffer::Graph(self.reach(handle, &role)?),
        };
        let bytes = geometry::bytes_from(buffer.get(self.run.bound), &role, offset, alignment, least);
        Some((buffer, bytes.map_err(|problem| self.refuse(problem)).ok()?))
    }

    /// Sets a vertex or instance buffer, from `offset` to its end.
    #[inline]
    pub fn set_vertex_buffer<'b>(&mut self, slot: u32, buffer: impl Into<BufferSource<'b>>, offset: u64)
    where
        'a: 'b,
    {
        if slot >= self.run.gpu.limits.max_vertex_buffers.min(Geometry::SLOTS as u32) {
            self.refuse(format!("the device has no vertex buffer slot {slot}"));
        } else if let Some((buffer, bytes)) =
            self.buffer(buffer.into(), Role::Vertex, offset, wgpu::VERTEX_ALIGNMENT, 1)
        {
            self.geometry.set_vertices(slot, bytes);
            let sunk = self.sink.vertex_buffer(slot, buffer, offset);
            self.check(sunk);
        }
    }

    /// Sets the index buffer, from `offset` to its end.
    #[inline]
    pub fn set_index_buffer<'b>(&mut self, buffer: impl Into<BufferSource<'b>>, offset: u64, format: wgpu::IndexFormat)
    where
        'a: 'b,
    {
        if let Some((buffer, bytes)) = self.buffer(buffer.into(), Role::Index, offset, format.byte_size().into(), 1) {
            self.geometry.set_indices(format, bytes);
            let sunk = self.sink.index_buffer(buffer, offset, format);
            self.check(sunk);
        }
    }

    /// Sets the viewport, in pixels.
    pub fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, depth: Range<f32>) {
        match geometry::check_viewport([x, y, width, height], &depth, &self.run.gpu.limits) {
            Ok(()) => self.sink.viewport([x, y, width, height], depth),
            Err(problem) => self.refuse(problem),
        }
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

    /// Whether this node itself has set all that a draw needs, whatever an earlier one left bound, and that is enough
    /// for the ranges. An indirect draw has empty ones.
    #[inline]
    fn ready(&mut self, indexed: bool, elements: u32, instances: u32) -> bool {
        let problem = if self.current.is_none() {
            "it draws without a pipeline: add `.pipeline(..)`".into()
        } else if self.missing_materials != 0 {
            format!(
                "it draws without a material for @group({}): call `set_material` after `set_pipeline`",
                self.missing_materials.trailing_zeros()
            )
        } else if let Err(problem) = self.geometry.check(indexed, elements, instances) {
            problem
        } else {
            return self.mistake.is_none();
        };
        self.refuse(problem);
        false
    }

    /// Draws vertices.
    #[inline]
    pub fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        if !vertices.is_empty() && !instances.is_empty() && self.ready(false, vertices.end, instances.end) {
            self.sink.draw(vertices, instances);
        }
    }

    /// Draws indexed vertices.
    #[inline]
    pub fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        if !indices.is_empty() && !instances.is_empty() && self.ready(true, indices.end, instances.end) {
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
        if let Some((buffer, _)) = self.buffer(source, Role::Indirect, offset, 4, stride as u64 * u64::from(count))
            && self.ready(indexed, 0, 0)
            && count > 0
        {
            let sunk = self.sink.draw_indirect(buffer, offset, count, indexed);
            self.check(sunk);
        }
    }
}
