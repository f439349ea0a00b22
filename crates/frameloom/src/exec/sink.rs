//! The commands that an executor takes, and what they have left bound in a render pass.

use std::{ops::Range, sync::Arc};

use frameloom_plan::AllocationId;

use super::{Bound, RecordContext, Timer, dynamic::DynamicGroup};
use crate::{
    Error,
    device::{Gpu, Layout},
    nodes::{FixedSet, PixelConstants},
    pass::{IndirectDraws, Recording},
    program::{Copy, Job, Linked, RenderPass, SetId},
};

/// What goes around and between the jobs of any step.
pub(crate) trait JobSink {
    fn push_label(&mut self, label: &str);
    fn pop_label(&mut self);
    /// Writes a timestamp if it can, and gives its position among the timer's ticks.
    fn start_timestamp(&mut self, timer: &Timer) -> Option<u32>;
    fn end_timestamp(&mut self, timer: &Timer, start: u32) -> Option<u32>;

    /// Comes before each transfer and job outside a render pass, skipped or not. wgpu finds its own barriers.
    #[inline]
    fn barrier(&mut self, _position: usize) {}

    /// The wgpu pass or encoder that is being recorded, if there is one.
    fn for_raw_node(&mut self) -> Option<Recording<'_, '_>> {
        None
    }
}

#[derive(Clone, Copy)]
pub(crate) enum BindPoint {
    Render,
    Compute,
}

/// The [dynamic bindings](super::dynamic) of a render or compute pass, whose pipeline is set.
pub(super) trait BindSink {
    /// Brings the executor's object for a group up to date. It comes once a recording, before the group is bound.
    fn prepare_group(&mut self, gpu: &Gpu, group: &mut DynamicGroup) -> Result<(), Error>;
    fn dynamic_group(&mut self, point: BindPoint, index: u32, group: &DynamicGroup, offsets: &[u32]);
    fn immediates(&mut self, point: BindPoint, bytes: &[u8]);
}

/// An executor's open compute pass. Sizes have been checked, and none is 0.
pub(super) trait ComputeSink: BindSink {
    fn compute_pipeline(&mut self, linked: &Linked);
    fn compute_set(&mut self, group: u32, set: SetId);
    fn dispatch(&mut self, workgroups: [u32; 3]);
    fn dispatch_indirect(&mut self, buffer: AllocationId, offset: u64);

    /// As [`RenderSink::unbind_all`].
    fn unbind_compute(&mut self, _gpu: &Gpu) -> Result<(), Error> {
        Ok(())
    }
}

/// An executor's encoder, outside any pass.
pub(crate) trait CopySink {
    fn copy(&mut self, copy: &Copy);
}

/// A buffer to draw from.
#[derive(Clone, Copy)]
pub(crate) enum DrawBuffer<'a> {
    Asset(&'a wgpu::Buffer),
    Graph(AllocationId),
}

impl<'a> DrawBuffer<'a> {
    #[inline]
    pub fn get(self, bound: &'a Bound) -> &'a wgpu::Buffer {
        match self {
            Self::Asset(buffer) => buffer,
            Self::Graph(allocation) => bound.buffer(allocation),
        }
    }
}

/// The result of a command that may name a static asset, which may be unusable. The box keeps it small.
pub(crate) type AssetResult = Result<(), Box<Error>>;

/// An executor's open render pass. Every argument has been checked as wgpu would, and each draw has its pipeline, sets
/// and buffers.
pub(super) trait RenderSink: BindSink {
    fn pipeline(&mut self, linked: &Linked);
    fn set(&mut self, group: u32, set: SetId);
    fn material(&mut self, group: u32, set: &FixedSet) -> AssetResult;
    /// The materials in these groups have other layouts than the pipeline, in which textures can be filtered. Only wgpu
    /// tells the two apart.
    fn fit_pipeline(
        &mut self,
        _context: &RecordContext,
        _job: &Job,
        _linked: &Linked,
        _layouts: &[(u32, Arc<Layout>)],
    ) -> AssetResult {
        Ok(())
    }
    fn vertex_buffer(&mut self, slot: u32, buffer: DrawBuffer, offset: u64) -> AssetResult;
    fn index_buffer(&mut self, buffer: DrawBuffer, offset: u64, format: wgpu::IndexFormat) -> AssetResult;
    fn viewport(&mut self, rect: [f32; 4], depth: Range<f32>);
    fn scissor(&mut self, rect: [u32; 4]);
    fn stencil_reference(&mut self, reference: u32);
    fn blend_constant(&mut self, color: wgpu::Color);
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>);
    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>);
    fn draw_mesh_tasks(&mut self, workgroups: [u32; 3]);
    fn draw_indirect(&mut self, draws: IndirectDraws<DrawBuffer>) -> AssetResult;
    fn begin_occlusion_query(&mut self, index: u32);
    fn end_occlusion_query(&mut self, index: u32);

    /// Leaves nothing bound, so that raw code which forgets to set something fails as in a pass of its own.
    fn unbind_all(&mut self, _gpu: &Gpu, _pass: &RenderPass) -> Result<(), Error> {
        Ok(())
    }
}

/// What a render pass has bound and changed, from one job to the next.
pub(super) struct PassState {
    pub size: [u32; 2],
    /// The address of the pipeline.
    pub pipeline: Option<usize>,
    pub sets: [Option<SetId>; 8],
    /// Bits for the dynamic state that differs from a new pass's.
    pub changed: u8,
}

pub(super) const VIEWPORT: u8 = 1;
pub(super) const SCISSOR: u8 = 2;
pub(super) const STENCIL: u8 = 4;
pub(super) const BLEND: u8 = 8;

impl PassState {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, pipeline: None, sets: [None; 8], changed: 0 }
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
        let address = Arc::as_ptr(&linked.pipeline) as usize;
        if self.pipeline.replace(address) != Some(address) {
            sink.pipeline(linked);
            // wgpu wants it set, and a node must not depend on whether an earlier one in its pass has done so.
            if linked.pipeline.uses_blend_constant && self.changed & BLEND == 0 {
                sink.blend_constant(wgpu::Color::TRANSPARENT);
            }
        }
        for &(group, set) in &linked.sets {
            if self.sets.get_mut(group as usize).is_none_or(|bound| bound.replace(set) != Some(set)) {
                sink.set(group, set);
            }
        }
        for set in linked.dynamic.iter().flat_map(|dynamic| &dynamic.sets) {
            if let Some(bound) = self.sets.get_mut(set.group as usize) {
                *bound = None;
            }
        }
    }

    pub fn pixel_constants(&mut self, sink: &mut impl RenderSink, [color @ .., reference]: PixelConstants) {
        let [r, g, b, a] = color.map(|bits| f32::from_bits(bits).into());
        sink.blend_constant(wgpu::Color { r, g, b, a });
        sink.stencil_reference(reference);
        self.changed |= BLEND | STENCIL;
    }

    /// Clips the rectangle to the target, where wgpu would refuse it.
    pub fn scissor(&mut self, sink: &mut (impl RenderSink + ?Sized), [x, y, width, height]: [u32; 4]) {
        let (x, y) = (x.min(self.size[0]), y.min(self.size[1]));
        sink.scissor([x, y, width.min(self.size[0] - x), height.min(self.size[1] - y)]);
        self.changed |= SCISSOR;
    }
}
