use std::ops::Range;

use crate::{
    Material,
    exec::{
        Bound,
        sink::{DrawBuffer, RenderSink, Sunk},
    },
    nodes::MaterialSet,
    program::Linked,
};

pub(super) struct Sink<'a> {
    pub pass: wgpu::RenderPass<'static>,
    pub bound: &'a Bound,
}

impl RenderSink for Sink<'_> {
    #[inline]
    fn pipeline(&mut self, linked: &Linked) {
        self.pass.set_pipeline(linked.pipeline.render());
    }

    #[inline]
    fn set(&mut self, group: u32, set: usize) {
        self.pass.set_bind_group(group, self.bound.group(set), &[]);
    }

    fn material(&mut self, group: u32, _: &Material, set: &MaterialSet) -> Sunk {
        self.pass.set_bind_group(group, &set.group, &[]);
        Ok(())
    }

    fn vertex_buffer(&mut self, slot: u32, buffer: DrawBuffer, offset: u64) -> Sunk {
        self.pass.set_vertex_buffer(slot, buffer.get(self.bound).slice(offset..));
        Ok(())
    }

    fn index_buffer(&mut self, buffer: DrawBuffer, offset: u64, format: wgpu::IndexFormat) -> Sunk {
        self.pass.set_index_buffer(buffer.get(self.bound).slice(offset..), format);
        Ok(())
    }

    fn viewport(&mut self, [x, y, width, height]: [f32; 4], depth: Range<f32>) {
        self.pass.set_viewport(x, y, width, height, depth.start, depth.end);
    }

    fn scissor(&mut self, [x, y, width, height]: [u32; 4]) {
        self.pass.set_scissor_rect(x, y, width, height);
    }

    fn stencil_reference(&mut self, reference: u32) {
        self.pass.set_stencil_reference(reference);
    }

    fn blend_constant(&mut self, color: wgpu::Color) {
        self.pass.set_blend_constant(color);
    }

    #[inline]
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.pass.draw(vertices, instances);
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.pass.draw_indexed(indices, base_vertex, instances);
    }

    fn draw_indirect(&mut self, buffer: DrawBuffer, offset: u64, count: u32, indexed: bool) -> Sunk {
        let buffer = buffer.get(self.bound);
        match indexed {
            true => self.pass.multi_draw_indexed_indirect(buffer, offset, count),
            false => self.pass.multi_draw_indirect(buffer, offset, count),
        }
        Ok(())
    }
}
