//! Hands a step's commands to wgpu.

use std::{ops::Range, sync::Arc};

use frameloom_plan::AllocationId;

use crate::{
    Error,
    device::{Gpu, Layout, PassFormats, copy_info, copy_to_buffer},
    exec::{
        Bound, RecordContext, Timer,
        dynamic::DynamicGroup,
        sink::{AssetResult, BindPoint, BindSink, ComputeSink, CopySink, DrawBuffer, JobSink, RenderSink},
    },
    nodes::FixedSet,
    pass::{DrawKind, IndirectDraws, Recording},
    program::{Copy, Corner, Job, Linked, RenderPass, SetId},
};

/// `T` is one of wgpu's passes, or its encoder.
pub(super) struct Sink<'a, T> {
    pub target: &'a mut T,
    pub bound: &'a Bound,
    /// Whether the device can write timestamps inside a `T`.
    pub has_timestamps: bool,
}

/// wgpu's passes and encoder have these methods, but no trait in common.
macro_rules! job_sink {
    ($($target:ty => $recording:ident),*) => {$(
        impl JobSink for Sink<'_, $target> {
            fn push_label(&mut self, label: &str) {
                self.target.push_debug_group(label);
            }

            fn pop_label(&mut self) {
                self.target.pop_debug_group();
            }

            fn start_timestamp(&mut self, timer: &Timer) -> Option<u32> {
                let start = self.has_timestamps.then(|| timer.reserve_pair())??;
                let (set, index) = timer.query(start)?;
                self.target.write_timestamp(set, index);
                Some(start)
            }

            fn end_timestamp(&mut self, timer: &Timer, start: u32) -> Option<u32> {
                let (set, index) = timer.query(start + 1)?;
                self.target.write_timestamp(set, index);
                Some(start + 1)
            }

            #[inline]
            fn for_raw_node(&mut self) -> Option<Recording<'_, '_>> {
                Some(Recording::$recording(self.target))
            }
        }
    )*};
}

job_sink!(wgpu::RenderPass<'static> => Render, wgpu::ComputePass<'static> => Compute, wgpu::CommandEncoder => Encoder);

macro_rules! bind_sink {
    ($($pass:ty),*) => {$(
        impl BindSink for Sink<'_, $pass> {
            fn prepare_group(&mut self, gpu: &Gpu, group: &mut DynamicGroup) -> Result<(), Error> {
                group.prepare_wgpu(gpu)
            }

            #[inline]
            fn dynamic_group(&mut self, _: BindPoint, index: u32, group: &DynamicGroup, offsets: &[u32]) {
                self.target.set_bind_group(index, group.wgpu.as_ref().map(|(group, _)| group), offsets);
            }

            #[inline]
            fn immediates(&mut self, _: BindPoint, bytes: &[u8]) {
                self.target.set_immediates(0, bytes);
            }
        }
    )*};
}

bind_sink!(wgpu::RenderPass<'static>, wgpu::ComputePass<'static>);

// wgpu drops a pipeline or a bind group that is set already.
impl ComputeSink for Sink<'_, wgpu::ComputePass<'static>> {
    #[inline]
    fn compute_pipeline(&mut self, linked: &Linked) {
        self.target.set_pipeline(linked.pipeline.compute());
    }

    #[inline]
    fn compute_set(&mut self, group: u32, set: SetId) {
        self.target.set_bind_group(group, self.bound.group(set), &[]);
    }

    #[inline]
    fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        self.target.dispatch_workgroups(x, y, z);
    }

    fn dispatch_indirect(&mut self, buffer: AllocationId, offset: u64) {
        self.target.dispatch_workgroups_indirect(self.bound.buffer(buffer), offset);
    }

    fn unbind_compute(&mut self, gpu: &Gpu) -> Result<(), Error> {
        gpu.blank_compute_pass(self.target)
    }
}

impl CopySink for Sink<'_, wgpu::CommandEncoder> {
    fn copy(&mut self, copy: &Copy) {
        record_copy(self.target, self.bound, copy);
    }
}

pub(in crate::exec) fn record_copy(encoder: &mut wgpu::CommandEncoder, bound: &Bound, copy: &Copy) {
    let buffer = |allocation: &AllocationId| bound.buffer(*allocation);
    let rows = |allocation, layout: &_| wgpu::TexelCopyBufferInfo { buffer: buffer(allocation), layout: *layout };
    let texels = |Corner { location, origin }: &Corner| {
        let whole = copy_info(bound.texture(location.allocation), &location.part);
        wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { z: whole.origin.z + origin.z, ..*origin }, ..whole }
    };
    match copy {
        Copy::ClearBuffer { target, offset, bytes } => encoder.clear_buffer(buffer(target), *offset, *bytes),
        Copy::Buffer { from, to, bytes } => {
            encoder.copy_buffer_to_buffer(buffer(&from.0), from.1, buffer(&to.0), to.1, *bytes)
        }
        Copy::Texture { from, to, size } => encoder.copy_texture_to_texture(texels(from), texels(to), *size),
        Copy::ToBuffer { from, to, layout, size } => copy_to_buffer(encoder, texels(from), rows(to, layout), *size),
        Copy::ToTexture { from, to, layout, size } => {
            encoder.copy_buffer_to_texture(rows(from, layout), texels(to), *size)
        }
    }
}

impl RenderSink for Sink<'_, wgpu::RenderPass<'static>> {
    #[inline]
    fn pipeline(&mut self, linked: &Linked) {
        self.target.set_pipeline(linked.pipeline.render());
    }

    #[inline]
    fn set(&mut self, group: u32, set: SetId) {
        self.target.set_bind_group(group, self.bound.group(set), &[]);
    }

    fn material(&mut self, group: u32, set: &FixedSet) -> AssetResult {
        self.target.set_bind_group(group, &set.group, &[]);
        Ok(())
    }

    fn fit_pipeline(
        &mut self,
        context: &RecordContext,
        job: &Job,
        linked: &Linked,
        layouts: &[(u32, Arc<Layout>)],
    ) -> AssetResult {
        if layouts.is_empty() {
            self.pipeline(linked);
        } else {
            let building = (&context.gpu.device, context.settings.pipeline_cache.as_ref(), &*job.label);
            self.target.set_pipeline(linked.pipeline.variant(building, layouts)?.render());
        }
        Ok(())
    }

    fn vertex_buffer(&mut self, slot: u32, buffer: DrawBuffer, offset: u64) -> AssetResult {
        self.target.set_vertex_buffer(slot, buffer.get(self.bound).slice(offset..));
        Ok(())
    }

    fn index_buffer(&mut self, buffer: DrawBuffer, offset: u64, format: wgpu::IndexFormat) -> AssetResult {
        self.target.set_index_buffer(buffer.get(self.bound).slice(offset..), format);
        Ok(())
    }

    fn viewport(&mut self, [x, y, width, height]: [f32; 4], depth: Range<f32>) {
        self.target.set_viewport(x, y, width, height, depth.start, depth.end);
    }

    fn scissor(&mut self, [x, y, width, height]: [u32; 4]) {
        self.target.set_scissor_rect(x, y, width, height);
    }

    fn stencil_reference(&mut self, reference: u32) {
        self.target.set_stencil_reference(reference);
    }

    fn blend_constant(&mut self, color: wgpu::Color) {
        self.target.set_blend_constant(color);
    }

    #[inline]
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.target.draw(vertices, instances);
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.target.draw_indexed(indices, base_vertex, instances);
    }

    fn draw_mesh_tasks(&mut self, [x, y, z]: [u32; 3]) {
        self.target.draw_mesh_tasks(x, y, z);
    }

    fn draw_indirect(&mut self, draws: IndirectDraws<DrawBuffer>) -> AssetResult {
        use wgpu::RenderPass as Pass;
        let (buffer, offset) = (draws.arguments.0.get(self.bound), draws.arguments.1);
        if let Some((count_buffer, count_offset)) = draws.count_buffer {
            let draw = match draws.kind {
                DrawKind::Vertices => Pass::multi_draw_indirect_count,
                DrawKind::Indices => Pass::multi_draw_indexed_indirect_count,
                DrawKind::Mesh => Pass::multi_draw_mesh_tasks_indirect_count,
            };
            draw(self.target, buffer, offset, count_buffer.get(self.bound), count_offset, draws.count);
        } else {
            let draw = match draws.kind {
                DrawKind::Vertices => Pass::multi_draw_indirect,
                DrawKind::Indices => Pass::multi_draw_indexed_indirect,
                DrawKind::Mesh => Pass::multi_draw_mesh_tasks_indirect,
            };
            draw(self.target, buffer, offset, draws.count);
        }
        Ok(())
    }

    fn begin_occlusion_query(&mut self, index: u32) {
        self.target.begin_occlusion_query(index);
    }

    fn end_occlusion_query(&mut self, _: u32) {
        self.target.end_occlusion_query();
    }

    fn unbind_all(&mut self, gpu: &Gpu, pass: &RenderPass) -> Result<(), Error> {
        let (subpass, _) = &pass.subpasses[0];
        let format = |attachment: usize| pass.attachments[attachment].format;
        let blank = gpu.blank_bundle(PassFormats {
            colors: subpass.colors.iter().map(|color| color.map(format)).collect(),
            depth_stencil: subpass.depth_stencil.map(format),
            samples: subpass.samples,
            multiview_mask: pass.views.and_then(crate::program::multiview_mask),
        })?;
        self.target.execute_bundles([&*blank]);
        Ok(())
    }
}
