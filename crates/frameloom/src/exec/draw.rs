//! What stands behind a [`Recorder`](crate::Recorder) while a frame is recorded.

use std::{ops::Range, sync::Arc};

use frameloom_plan::{AllocationId, Role};

use super::{
    RecordContext,
    dynamic::Binder,
    geometry::{self, Geometry},
    occlusion::Queries,
    sink::{AssetResult, BLEND, BindPoint, DrawBuffer, PassState, RenderSink, STENCIL, VIEWPORT},
};
use crate::{
    BufferHandle, BufferSource, Error, Material,
    device::{Layout, Span},
    nodes::{DataType, require},
    pass::{DrawCommands, DrawKind, IndirectDraws},
    program::{DynamicSet, Job, Linked},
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
    /// The groups whose materials have another layout than the pipeline.
    refitted: Vec<(u32, Arc<Layout>)>,
    /// Made when it is first needed.
    binder: Option<Box<Binder<'a>>>,
    /// Whether the binder may have something new for the next draw.
    needs_flush: bool,
    geometry: Geometry<'a>,
    /// The graph buffers that were last used as vertices, indices and arguments. Draws mostly use the same again.
    recent_buffers: [Option<(BufferHandle, AllocationId)>; 3],
    queries: Queries,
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
        queries: u32,
    ) -> Self {
        let (current, missing_materials, geometry, recent_buffers, mistake) = Default::default();
        Self {
            sink,
            state,
            context,
            job,
            pipelines,
            current,
            missing_materials,
            refitted: Vec::new(),
            binder: None,
            needs_flush: false,
            geometry,
            recent_buffers,
            queries: Queries::new(queries),
            mistake,
        }
    }

    /// Sets the first pipeline. Apart from `new`, so that the struct is built in place.
    #[inline]
    pub(super) fn begin(&mut self) {
        if !self.pipelines.is_empty() {
            self.set_pipeline(0);
        }
    }

    #[inline]
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        if let Err(problem) = self.queries.finish(self.sink) {
            self.refuse(problem);
        }
        if let Some(binder) = self.binder.take() {
            binder.finish();
        }
        self.mistake.take().map_or(Ok(()), |mistake| Err(*mistake))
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
    fn binder(&mut self) -> &mut Binder<'a> {
        self.needs_flush = true;
        self.binder.get_or_insert_with(|| Box::new(Binder::new(self.context, self.job)))
    }

    #[inline]
    fn flush(&mut self) {
        self.needs_flush = false;
        if let Some(dynamic) = self.current.and_then(|linked| linked.dynamic.as_deref()) {
            let binder = self.binder.get_or_insert_with(|| Box::new(Binder::new(self.context, self.job)));
            if let Err(error) = binder.flush(dynamic, self.sink, BindPoint::Render) {
                self.note(error);
            }
        }
    }

    #[inline]
    fn bind_material(&mut self, linked: &'a Linked, group: u32, material: &Material) -> AssetResult {
        let (RecordContext { gpu, resources, .. }, label) = (self.context, &self.job.label);
        let sets = linked.dynamic.iter().flat_map(|dynamic| dynamic.sets.iter().enumerate());
        let Some((position, set)) = { sets }.find(|(_, set)| set.group == group && set.is_material) else {
            return match linked.pipeline.key.layouts.get(group as usize) {
                Some(Some(_)) => {
                    let problem =
                        format!("it sets a material for @group({group}): add `.material({group})` to the pipeline");
                    Err(Error::misuse(label, problem).into())
                }
                _ => Ok(()),
            };
        };
        let seen = material.for_layout(gpu, resources, &set.layout, label)?;
        self.missing_materials &= !(1 << group);
        match &seen.fixed {
            Some(fixed) => {
                if let Some(binder) = &mut self.binder {
                    binder.set_fixed_material(position);
                }
                self.sink.material(group, fixed)?;
                self.fit_pipeline(linked, set, &fixed.layout)
            }
            None => {
                let layout = self.binder().set_material((position, set), material, &seen.held)?;
                self.fit_pipeline(linked, set, &layout)
            }
        }
    }

    /// `layout` is that of the material which now fills the set.
    #[inline]
    fn fit_pipeline(&mut self, linked: &Linked, set: &DynamicSet, layout: &Arc<Layout>) -> AssetResult {
        let earlier = self.refitted.iter().find(|(group, _)| *group == set.group).map(|(_, layout)| layout);
        if Arc::ptr_eq(earlier.unwrap_or(&set.layout), layout) {
            return Ok(());
        }
        self.refitted.retain(|(group, _)| *group != set.group);
        if !Arc::ptr_eq(&set.layout, layout) {
            self.refitted.push((set.group, layout.clone()));
        }
        self.state.pipeline = None;
        self.needs_flush |= self.binder.is_some();
        self.sink.fit_pipeline(self.context, self.job, linked, &self.refitted)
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

    /// The buffer, the place in it that `offset` means, and the bytes that the source has from there on, if it may be
    /// used in this role and those are `least` or more.
    #[inline]
    fn buffer<'b>(
        &mut self,
        source: BufferSource<'b>,
        role: Role,
        offset: u64,
        alignment: u64,
        least: u64,
    ) -> Option<(DrawBuffer<'b>, u64, u64)> {
        let (buffer, span) = match source {
            BufferSource::Asset(buffer) => (DrawBuffer::Asset(buffer), Span::default()),
            BufferSource::Slice(slice) => (DrawBuffer::Asset(slice.buffer()), slice.into()),
            BufferSource::Graph(handle) => (DrawBuffer::Graph(self.graph_buffer(handle, &role)?), Span::default()),
            BufferSource::Range(range) => (DrawBuffer::Graph(self.graph_buffer(range.buffer, &role)?), range.span),
        };
        let (offset, end) = (span.offset.saturating_add(offset), span.size.map(|size| span.offset + size));
        let bytes = geometry::bytes_from((buffer.get(self.context.bound), end), &role, offset, alignment, least);
        Some((buffer, offset, bytes.map_err(|problem| self.refuse(problem)).ok()?))
    }

    /// Whether this node itself has set all that a draw needs, whatever an earlier one left bound, and that is enough
    /// for the ranges. An indirect draw has empty ones.
    #[inline(always)]
    fn ready(&mut self, kind: DrawKind, elements: u32, instances: u32) -> bool {
        let is_settled = !self.needs_flush && self.missing_materials == 0 && self.mistake.is_none();
        is_settled && self.geometry.surely_fits(kind, elements, instances) || self.get_ready(kind, elements, instances)
    }

    #[inline(never)]
    fn get_ready(&mut self, kind: DrawKind, elements: u32, instances: u32) -> bool {
        let problem = if self.current.is_none() {
            "it draws without a pipeline: add `.pipeline(..)`".into()
        } else if self.missing_materials != 0 {
            format!(
                "it draws without a material for @group({}): call `set_material` after `set_pipeline`",
                self.missing_materials.trailing_zeros()
            )
        } else if let Err(problem) = self.geometry.check(kind, elements, instances) {
            problem
        } else {
            if self.needs_flush && self.mistake.is_none() {
                self.flush();
            }
            return self.mistake.is_none();
        };
        self.refuse(problem);
        false
    }

    /// Where `bytes` of indirect arguments lie, if they are there.
    fn arguments<'b>(
        &mut self,
        (source, offset): (BufferSource<'b>, u64),
        bytes: u64,
    ) -> Option<(DrawBuffer<'b>, u64)> {
        self.buffer(source, Role::Indirect, offset, 4, bytes).map(|(buffer, offset, _)| (buffer, offset))
    }

    fn check_indirect<'b>(&mut self, draws: IndirectDraws<BufferSource<'b>>) -> Option<IndirectDraws<DrawBuffer<'b>>> {
        let IndirectDraws { kind, count, .. } = draws;
        let arguments = self.arguments(draws.arguments, u64::from(kind.argument_bytes()) * u64::from(count))?;
        let mut count_buffer = None;
        if let Some(source) = draws.count_buffer {
            let supported = require(self.context.gpu, wgpu::Features::MULTI_DRAW_INDIRECT_COUNT);
            supported.map_err(|problem| self.refuse(format!("its count buffer {problem}"))).ok()?;
            count_buffer = Some(self.arguments(source, 4)?);
        }
        (self.ready(kind, 0, 0) && count > 0).then_some(IndirectDraws { kind, arguments, count, count_buffer })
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
            self.refitted.clear();
            self.needs_flush = linked.dynamic.as_ref().is_some_and(|dynamic| dynamic.is_more_than_materials());
            if let Some(binder) = &mut self.binder {
                binder.switch_pipeline();
            }
            self.geometry.set_pipeline(linked.pipeline.render_stages());
        }
    }

    fn set_material(&mut self, group: u32, material: &Material) {
        if let Some(linked) = self.current
            && let Err(error) = self.bind_material(linked, group, material)
        {
            self.note(*error);
        }
    }

    #[inline]
    fn set(&mut self, name: &str, value: &[u8], ty: DataType) {
        if !self.needs_flush && self.binder.as_mut().is_some_and(|binder| binder.replace_immediate(name, value, ty)) {
            return self.sink.immediates(BindPoint::Render, value);
        }
        let dynamic = self.current.and_then(|linked| linked.dynamic.as_deref());
        if let Err(error) = self.binder().set(dynamic, name, value, ty) {
            self.note(error);
        }
    }

    fn set_offset(&mut self, name: &str, offset: u32) {
        if let Err(error) = self.binder().set_offset(name, offset) {
            self.note(error);
        }
    }

    fn set_vertex_buffer(&mut self, slot: u32, buffer: BufferSource, offset: u64) {
        if slot >= self.context.gpu.limits.max_vertex_buffers.min(Geometry::SLOTS as u32) {
            self.refuse(format!("the device has no vertex buffer slot {slot}"));
        } else if let Some((buffer, offset, bytes)) =
            self.buffer(buffer, Role::Vertex, offset, wgpu::VERTEX_ALIGNMENT, 1)
        {
            self.geometry.set_vertices(slot, bytes);
            let result = self.sink.vertex_buffer(slot, buffer, offset);
            self.check(result);
        }
    }

    fn set_index_buffer(&mut self, buffer: BufferSource, offset: u64, format: wgpu::IndexFormat) {
        if let Some((buffer, offset, bytes)) = self.buffer(buffer, Role::Index, offset, format.byte_size().into(), 1) {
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
        if !vertices.is_empty() && !instances.is_empty() && self.ready(DrawKind::Vertices, vertices.end, instances.end)
        {
            self.sink.draw(vertices, instances);
        }
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        if !indices.is_empty() && !instances.is_empty() && self.ready(DrawKind::Indices, indices.end, instances.end) {
            self.sink.draw_indexed(indices, base_vertex, instances);
        }
    }

    fn draw_mesh_tasks(&mut self, workgroups: [u32; 3]) {
        if !workgroups.contains(&0) && self.ready(DrawKind::Mesh, 0, 0) {
            match self.geometry.check_workgroups(workgroups, &self.context.gpu.limits) {
                Ok(()) => self.sink.draw_mesh_tasks(workgroups),
                Err(problem) => self.refuse(problem),
            }
        }
    }

    fn draw_indirect(&mut self, draws: IndirectDraws<BufferSource>) {
        if let Some(draws) = self.check_indirect(draws) {
            let result = self.sink.draw_indirect(draws);
            self.check(result);
        }
    }

    fn begin_occlusion_query(&mut self, index: u32) {
        if let Err(problem) = self.queries.begin(self.sink, index) {
            self.refuse(problem);
        }
    }

    fn end_occlusion_query(&mut self) {
        if let Err(problem) = self.queries.end(self.sink) {
            self.refuse(problem);
        }
    }
}
