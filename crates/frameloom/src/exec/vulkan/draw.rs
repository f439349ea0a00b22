//! The commands inside a render pass.

use std::ops::Range;

use ash::vk;

use super::{command::Command, commands::Commands, device::conv};
use crate::{
    exec::sink::{AssetResult, DrawBuffer, RenderSink},
    nodes::FixedSet,
    pass::IndirectDraws,
    program::{Linked, SetId},
};

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

impl Commands<'_> {
    /// Gives the state that a new pass has. Each pass leaves it so, and mostly the next one has the same size.
    #[inline]
    pub fn default_state(&mut self, size @ [width, height]: [u32; 2]) {
        let earlier = self.size.replace(size);
        if earlier.is_none() {
            self.stencil_reference(0);
            self.blend_constant(wgpu::Color::TRANSPARENT);
        }
        if earlier != self.size {
            self.viewport([0.0, 0.0, width as f32, height as f32], 0.0..1.0);
            self.scissor([0, 0, width, height]);
        }
    }
}

impl RenderSink for Commands<'_> {
    #[inline]
    fn pipeline(&mut self, linked: &Linked) {
        let pipeline = self.bind_pipeline(GRAPHICS, linked);
        if let Some(size) = self.size.filter(|_| !pipeline.inputs.is_empty()) {
            self.push_constants(GRAPHICS, bytemuck::bytes_of(&size));
        }
    }

    #[inline]
    fn set(&mut self, group: u32, set: SetId) {
        self.want_set(GRAPHICS, group, self.handles.sets[set]);
    }

    fn material(&mut self, group: u32, set: &FixedSet) -> AssetResult {
        let set = self.material_set(set)?;
        self.want_set(GRAPHICS, group, set);
        Ok(())
    }

    fn vertex_buffer(&mut self, slot: u32, buffer: DrawBuffer, offset: u64) -> AssetResult {
        let buffer = self.draw_buffer(buffer)?;
        self.emit(Command::VertexBuffer { slot, buffer, offset });
        Ok(())
    }

    fn index_buffer(&mut self, buffer: DrawBuffer, offset: u64, format: wgpu::IndexFormat) -> AssetResult {
        let buffer = self.draw_buffer(buffer)?;
        self.emit(Command::IndexBuffer { buffer, offset, format: conv::map_index_format(format) });
        Ok(())
    }

    fn viewport(&mut self, rect: [f32; 4], depth: Range<f32>) {
        self.emit(Command::Viewport { rect, depth: [depth.start, depth.end] });
    }

    fn scissor(&mut self, rect: [u32; 4]) {
        self.emit(Command::Scissor(rect));
    }

    fn stencil_reference(&mut self, reference: u32) {
        self.emit(Command::StencilReference(reference));
    }

    fn blend_constant(&mut self, wgpu::Color { r, g, b, a }: wgpu::Color) {
        self.emit(Command::BlendConstant([r, g, b, a].map(|channel| channel as f32)));
    }

    #[inline]
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.bind_sets(GRAPHICS);
        self.emit(Command::Draw {
            vertices: vertices.len() as u32,
            instances: instances.len() as u32,
            first_vertex: vertices.start,
            first_instance: instances.start,
        });
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.bind_sets(GRAPHICS);
        self.emit(Command::DrawIndexed {
            indices: indices.len() as u32,
            instances: instances.len() as u32,
            first_index: indices.start,
            base_vertex,
            first_instance: instances.start,
        });
    }

    fn draw_mesh_tasks(&mut self, workgroups: [u32; 3]) {
        self.bind_sets(GRAPHICS);
        self.emit(Command::DrawMeshTasks(workgroups));
    }

    fn draw_indirect(&mut self, draws: IndirectDraws<DrawBuffer>) -> AssetResult {
        let IndirectDraws { kind, arguments: (buffer, offset), count, count_buffer } = draws;
        let buffer = self.draw_buffer(buffer)?;
        self.bind_sets(GRAPHICS);
        if let Some((count_buffer, count_offset)) = count_buffer {
            let (most, count) = (count, (self.draw_buffer(count_buffer)?, count_offset));
            self.emit(Command::DrawCounted { kind, arguments: (buffer, offset), count, most });
            return Ok(());
        }
        let most = self.device.indirect_draws;
        for first in (0..count).step_by(most as usize) {
            let offset = offset + u64::from(first) * u64::from(kind.argument_bytes());
            self.emit(Command::DrawIndirect { kind, buffer, offset, count: most.min(count - first) });
        }
        Ok(())
    }

    fn begin_occlusion_query(&mut self, index: u32) {
        self.emit(Command::BeginQuery(self.queries, index));
    }

    fn end_occlusion_query(&mut self, index: u32) {
        self.emit(Command::EndQuery(self.queries, index));
    }
}
