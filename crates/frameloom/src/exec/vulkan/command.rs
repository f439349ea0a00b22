//! The commands of draws and dispatches as plain data, and the calls that record them.

use ash::vk;

use super::device::Device;
use crate::pass::DrawKind;

/// Every argument has been checked as wgpu would, and the frame holds every handle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Pipeline(vk::PipelineBindPoint, vk::Pipeline),
    VertexBuffer { slot: u32, buffer: vk::Buffer, offset: u64 },
    IndexBuffer { buffer: vk::Buffer, offset: u64, format: vk::IndexType },
    Viewport { rect: [f32; 4], depth: [f32; 2] },
    Scissor([u32; 4]),
    StencilReference(u32),
    BlendConstant([f32; 4]),
    Draw { vertices: u32, instances: u32, first_vertex: u32, first_instance: u32 },
    DrawIndexed { indices: u32, instances: u32, first_index: u32, base_vertex: i32, first_instance: u32 },
    DrawMeshTasks([u32; 3]),
    DrawIndirect { kind: DrawKind, buffer: vk::Buffer, offset: u64, count: u32 },
    DrawCounted { kind: DrawKind, arguments: (vk::Buffer, u64), count: (vk::Buffer, u64), most: u32 },
    BeginQuery(vk::QueryPool, u32),
    EndQuery(vk::QueryPool, u32),
    Dispatch([u32; 3]),
    DispatchIndirect(vk::Buffer, u64),
}

impl Command {
    /// # Safety
    ///
    /// `raw` must be recording, with all bound that the command needs. That indices and indirect arguments are in range
    /// is the user's promise.
    #[inline(always)]
    pub unsafe fn record(self, device: &Device, raw: vk::CommandBuffer) {
        // SAFETY: see above. A draw that needs an extension has been refused unless wgpu enabled it.
        unsafe {
            match self {
                Self::Pipeline(point, pipeline) => device.cmd_bind_pipeline(raw, point, pipeline),
                Self::VertexBuffer { slot, buffer, offset } => {
                    device.cmd_bind_vertex_buffers(raw, slot, &[buffer], &[offset])
                }
                Self::IndexBuffer { buffer, offset, format } => {
                    device.cmd_bind_index_buffer(raw, buffer, offset, format)
                }
                Self::Viewport { rect: [x, y, width, height], depth: [min_depth, max_depth] } => {
                    // wgpu flips y with a negative height. It allows an empty viewport, which Vulkan does not.
                    let (y, width, height) = (y + height, width.max(f32::MIN_POSITIVE), -height);
                    device.cmd_set_viewport(raw, 0, &[vk::Viewport { x, y, width, height, min_depth, max_depth }]);
                }
                Self::Scissor([x, y, width, height]) => {
                    let (offset, extent) = (vk::Offset2D { x: x as i32, y: y as i32 }, vk::Extent2D { width, height });
                    device.cmd_set_scissor(raw, 0, &[vk::Rect2D { offset, extent }]);
                }
                Self::StencilReference(reference) => {
                    device.cmd_set_stencil_reference(raw, vk::StencilFaceFlags::FRONT_AND_BACK, reference);
                }
                Self::BlendConstant(color) => device.cmd_set_blend_constants(raw, &color),
                Self::Draw { vertices, instances, first_vertex, first_instance } => {
                    device.cmd_draw(raw, vertices, instances, first_vertex, first_instance);
                }
                Self::DrawIndexed { indices, instances, first_index, base_vertex, first_instance } => {
                    device.cmd_draw_indexed(raw, indices, instances, first_index, base_vertex, first_instance);
                }
                Self::DrawMeshTasks([x, y, z]) => device.meshes.cmd_draw_mesh_tasks(raw, x, y, z),
                Self::DrawIndirect { kind, buffer, offset, count } => {
                    let stride = kind.argument_bytes();
                    match kind {
                        DrawKind::Vertices => device.cmd_draw_indirect(raw, buffer, offset, count, stride),
                        DrawKind::Indices => device.cmd_draw_indexed_indirect(raw, buffer, offset, count, stride),
                        DrawKind::Mesh => {
                            device.meshes.cmd_draw_mesh_tasks_indirect(raw, buffer, offset, count, stride)
                        }
                    }
                }
                Self::DrawCounted { kind, arguments, count, most } => {
                    let draw = match kind {
                        DrawKind::Vertices => device.counted_draws.fp().cmd_draw_indirect_count_khr,
                        DrawKind::Indices => device.counted_draws.fp().cmd_draw_indexed_indirect_count_khr,
                        DrawKind::Mesh => device.meshes.fp().cmd_draw_mesh_tasks_indirect_count_ext,
                    };
                    draw(raw, arguments.0, arguments.1, count.0, count.1, most, kind.argument_bytes());
                }
                Self::BeginQuery(pool, index) => device.cmd_begin_query(raw, pool, index, Default::default()),
                Self::EndQuery(pool, index) => device.cmd_end_query(raw, pool, index),
                Self::Dispatch([x, y, z]) => device.cmd_dispatch(raw, x, y, z),
                Self::DispatchIndirect(buffer, offset) => device.cmd_dispatch_indirect(raw, buffer, offset),
            }
        }
    }
}
