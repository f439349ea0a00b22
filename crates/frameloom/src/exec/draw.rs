//! What stands behind a [`Recorder`](crate::Recorder) while a frame is recorded.

use std::ops::Range;

use frameloom_plan::{AllocationId, Role};

use super::{
    RecordContext,
    geometry::{self, Geometry},
    sink::{AssetResult, BLEND, DrawBuffer, PassState, RenderSink, STENCIL, VIEWPORT},
};
use crate::{
    BufferHandle, BufferSource, Error, Material,
    pass::DrawCommands,
    program::{Job, Linked},
};

/// Checks a draw node's commands as wgpu would, and hands them to an executor's pass.
pub(super) struct CheckedDraws<'a, S> {
    sink: &'a mut S,
    state: &'a mut PassState,
    context: &'a RecordContext<'a>,
    job: &'a Job,
    pipelines: &'a [Linked],
    current: Option<&'a Linked>,
    /// Bits for the groups that the pipeline still needs a material for.
    missing_materials: u32,
    geometry: Geometry<'a>,
    /// The graph buffers that were last used as vertices, indices and arguments. Draws mostly use the same again.
    recent_buffers: [Option<(BufferHandle, AllocationId)>; 3],
    mistake: Option<Box<Error>>,
}

impl<'a, S: RenderSink> CheckedDraws<'a, S> {
    #[inline]
    pub(super) fn new(
        sink: &'a mut S,
        state: &'a mut PassState,
        context: &'a RecordContext,
        job: &'a Job,
        pipelines: &'a [Linked],
    ) -> Self {
        let (current, missing_materials, geometry, recent_buffers, mistake) = Default::default();
        let mut recorder = Self {
            sink,
            state,
            context,
            job,
            pipelines,
            current,
            missing_materials,
            geometry,
            recent_buffers,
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
        self.note(Error::misuse(&self.job.label, problem));
    }

    #[inline]
    fn check(&mut self, result: AssetResult) {
        if let Err(error) = result {
            self.note(*error);
        }
    }

    #[inline]
    fn graph_buffer(&mut self, handle: BufferHandle, role: &Role) -> Option<AllocationId> {
        let slot = match role {
            Role::Vertex => 0,
            Role::Index => 1,
            _ => 2,
        };
        if self.recent_buffers[slot].is_none_or(|(last, _)| last != handle) {
            let used = self.context.find_use(self.job.node, handle.into(), |declared| declared == role);
            self.recent_buffers[slot] =
                Some((handle, used.map_err(|error| self.note(error)).ok()?.location.allocation));
        }
        self.recent_buffers[slot].map(|(_, allocation)| allocation)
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
            BufferSource::Graph(handle) => DrawBuffer::Graph(self.graph_buffer(handle, &role)?),
        };
        let bytes = geometry::bytes_from(buffer.get(self.context.bound), &role, offset, alignment, least);
        Some((buffer, bytes.map_err(|problem| self.refuse(problem)).ok()?))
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

    fn indirect(&mut self, source: BufferSource, offset: u64, count: u32, indexed: bool) {
        let stride = if indexed {
            size_of::<wgpu::util::DrawIndexedIndirectArgs>()
        } else {
            size_of::<wgpu::util::DrawIndirectArgs>()
        };
        if let Some((buffer, _)) = self.buffer(source, Role::Indirect, offset, 4, stride as u64 * u64::from(count))
            && self.ready(indexed, 0, 0)
            && count > 0
        {
            let result = self.sink.draw_indirect(buffer, offset, count, indexed);
            self.check(result);
        }
    }
}

impl<S: RenderSink> DrawCommands for CheckedDraws<'_, S> {
    fn size(&self) -> [u32; 2] {
        self.state.size
    }

    #[inline]
    fn set_pipeline(&mut self, index: usize) {
        let Some(linked) = self.pipelines.get(index) else {
            return self.refuse(format!("it sets pipeline {index} and has {}: count from 0", self.pipelines.len()));
        };
        if self.current.replace(linked).is_none_or(|current| !std::ptr::eq(current, linked)) {
            self.state.bind(self.sink, linked);
            self.missing_materials = linked.materials;
            self.geometry.set_pipeline(linked.pipeline.render_stages());
        }
    }

    fn set_material(&mut self, group: u32, material: &Material) {
        let Some(linked) = self.current else { return };
        let Some(Some(layout)) = linked.pipeline.key.layouts.get(group as usize) else { return };
        if linked.materials & (1 << group) == 0 {
            return self
                .refuse(format!("it sets a material for @group({group}): add `.material({group})` to the pipeline"));
        }
        match material.set(self.context.gpu, layout, &self.job.label) {
            Ok(set) => {
                let result = self.sink.material(group, material, set);
                self.check(result);
            }
            Err(error) => return self.note(error),
        }
        self.missing_materials &= !(1 << group);
        if let Some(bound) = self.state.sets.get_mut(group as usize) {
            *bound = None;
        }
    }

    fn set_vertex_buffer(&mut self, slot: u32, buffer: BufferSource, offset: u64) {
        if slot >= self.context.gpu.limits.max_vertex_buffers.min(Geometry::SLOTS as u32) {
            self.refuse(format!("the device has no vertex buffer slot {slot}"));
        } else if let Some((buffer, bytes)) = self.buffer(buffer, Role::Vertex, offset, wgpu::VERTEX_ALIGNMENT, 1) {
            self.geometry.set_vertices(slot, bytes);
            let result = self.sink.vertex_buffer(slot, buffer, offset);
            self.check(result);
        }
    }

    fn set_index_buffer(&mut self, buffer: BufferSource, offset: u64, format: wgpu::IndexFormat) {
        if let Some((buffer, bytes)) = self.buffer(buffer, Role::Index, offset, format.byte_size().into(), 1) {
            self.geometry.set_indices(format, bytes);
            let result = self.sink.index_buffer(buffer, offset, format);
            self.check(result);
        }
    }

    fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, depth: Range<f32>) {
        match geometry::check_viewport([x, y, width, height], &depth, &self.context.gpu.limits) {
            Ok(()) => self.sink.viewport([x, y, width, height], depth),
            Err(problem) => self.refuse(problem),
        }
        self.state.changed |= VIEWPORT;
    }

    fn set_scissor(&mut self, x: u32, y: u32, width: u32, height: u32) {
        self.state.scissor(self.sink, [x, y, width, height]);
    }

    fn set_stencil_reference(&mut self, reference: u32) {
        self.sink.stencil_reference(reference);
        self.state.changed |= STENCIL;
    }

    fn set_blend_constant(&mut self, color: wgpu::Color) {
        self.sink.blend_constant(color);
        self.state.changed |= BLEND;
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        if !vertices.is_empty() && !instances.is_empty() && self.ready(false, vertices.end, instances.end) {
            self.sink.draw(vertices, instances);
        }
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        if !indices.is_empty() && !instances.is_empty() && self.ready(true, indices.end, instances.end) {
            self.sink.draw_indexed(indices, base_vertex, instances);
        }
    }

    fn draw_indirect(&mut self, buffer: BufferSource, offset: u64, count: u32) {
        self.indirect(buffer, offset, count, false);
    }

    fn draw_indexed_indirect(&mut self, buffer: BufferSource, offset: u64, count: u32) {
        self.indirect(buffer, offset, count, true);
    }
}
