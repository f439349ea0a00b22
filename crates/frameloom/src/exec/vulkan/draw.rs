//! The commands inside a render pass.

use std::ops::Range;

use ash::vk;

use super::{commands::Commands, device::conv};
use crate::{
    exec::sink::{AssetResult, DrawBuffer, RenderSink},
    nodes::FixedSet,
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

// The recorder has checked every argument as wgpu would, and the frame holds every handle.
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
        let handle = self.draw_buffer(buffer)?;
        // SAFETY: see above.
        unsafe { self.device.cmd_bind_vertex_buffers(self.raw, slot, &[handle], &[offset]) };
        Ok(())
    }

    fn index_buffer(&mut self, buffer: DrawBuffer, offset: u64, format: wgpu::IndexFormat) -> AssetResult {
        let handle = self.draw_buffer(buffer)?;
        // SAFETY: see above.
        unsafe { self.device.cmd_bind_index_buffer(self.raw, handle, offset, conv::map_index_format(format)) };
        Ok(())
    }

    fn viewport(&mut self, [x, y, width, height]: [f32; 4], depth: Range<f32>) {
        // wgpu flips y with a negative height. It allows an empty viewport, which Vulkan does not.
        let (width, min_depth, max_depth) = (width.max(f32::MIN_POSITIVE), depth.start, depth.end);
        let viewport = vk::Viewport { x, y: y + height, width, height: -height, min_depth, max_depth };
        // SAFETY: see above.
        unsafe { self.device.cmd_set_viewport(self.raw, 0, &[viewport]) }
    }

    fn scissor(&mut self, [x, y, width, height]: [u32; 4]) {
        let rect =
            vk::Rect2D { offset: vk::Offset2D { x: x as i32, y: y as i32 }, extent: vk::Extent2D { width, height } };
        // SAFETY: see above.
        unsafe { self.device.cmd_set_scissor(self.raw, 0, &[rect]) }
    }

    fn stencil_reference(&mut self, reference: u32) {
        // SAFETY: see above.
        unsafe { self.device.cmd_set_stencil_reference(self.raw, vk::StencilFaceFlags::FRONT_AND_BACK, reference) }
    }

    fn blend_constant(&mut self, wgpu::Color { r, g, b, a }: wgpu::Color) {
        // SAFETY: see above.
        unsafe { self.device.cmd_set_blend_constants(self.raw, &[r, g, b, a].map(|channel| channel as f32)) }
    }

    #[inline]
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.bind_sets(GRAPHICS);
        // SAFETY: see above.
        unsafe {
            self.device.cmd_draw(
                self.raw,
                vertices.len() as u32,
                instances.len() as u32,
                vertices.start,
                instances.start,
            )
        }
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.bind_sets(GRAPHICS);
        let (count, copies) = (indices.len() as u32, instances.len() as u32);
        // SAFETY: see above. That the indices are in range is the user's promise.
        unsafe { self.device.cmd_draw_indexed(self.raw, count, copies, indices.start, base_vertex, instances.start) }
    }

    fn draw_indirect(&mut self, buffer: DrawBuffer, offset: u64, count: u32, indexed: bool) -> AssetResult {
        let (handle, most) = (self.draw_buffer(buffer)?, self.device.indirect_draws);
        self.bind_sets(GRAPHICS);
        let (draw, stride): (unsafe fn(&_, _, _, _, _, _), _) = match indexed {
            true => (ash::Device::cmd_draw_indexed_indirect, size_of::<vk::DrawIndexedIndirectCommand>() as u32),
            false => (ash::Device::cmd_draw_indirect, size_of::<vk::DrawIndirectCommand>() as u32),
        };
        for first in (0..count).step_by(most as usize) {
            let offset = offset + u64::from(first) * u64::from(stride);
            // SAFETY: see above. That the arguments are in range is the user's promise.
            unsafe { draw(self.device, self.raw, handle, offset, most.min(count - first), stride) };
        }
        Ok(())
    }
}
