//! The commands that an executor's open render pass takes, and what they have left bound.

use std::ops::Range;

use frameloom_plan::AllocationId;

use super::Bound;
use crate::{Error, Material, nodes::MaterialSet, program::Linked};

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

/// What a command that names a static asset gives: the asset may be unusable.
pub(crate) type Sunk = Result<(), Box<Error>>;

/// An executor's open render pass. The [`Recorder`](crate::Recorder) has checked every argument as wgpu would, and that a draw has its
/// pipeline, sets and buffers.
pub(crate) trait RenderSink {
    fn pipeline(&mut self, linked: &Linked);
    /// `set` is a position in the program's sets.
    fn set(&mut self, group: u32, set: usize);
    fn material(&mut self, group: u32, material: &Material, set: &MaterialSet) -> Sunk;
    fn vertex_buffer(&mut self, slot: u32, buffer: DrawBuffer, offset: u64) -> Sunk;
    fn index_buffer(&mut self, buffer: DrawBuffer, offset: u64, format: wgpu::IndexFormat) -> Sunk;
    fn viewport(&mut self, rect: [f32; 4], depth: Range<f32>);
    fn scissor(&mut self, rect: [u32; 4]);
    fn stencil_reference(&mut self, reference: u32);
    fn blend_constant(&mut self, color: wgpu::Color);
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>);
    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>);
    fn draw_indirect(&mut self, buffer: DrawBuffer, offset: u64, count: u32, indexed: bool) -> Sunk;
}

/// What a render pass has bound and changed, from one job to the next.
pub(super) struct PassState {
    pub size: [u32; 2],
    /// The address of the pipeline.
    pipeline: usize,
    pub sets: [usize; 8],
    pub changed: u8,
}

pub(super) const NONE: usize = usize::MAX;
pub(super) const VIEWPORT: u8 = 1;
pub(super) const SCISSOR: u8 = 2;
pub(super) const STENCIL: u8 = 4;
pub(super) const BLEND: u8 = 8;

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
