//! Checks the arguments of a draw node's commands as wgpu would, for executors that record without it.
//!
//! Each error continues a sentence about the node.

use std::ops::Range;

use frameloom_plan::Role;

use crate::{pass::DrawKind, program::RenderStages};

/// What a node has set to draw from.
#[derive(Default)]
pub(super) struct Geometry<'a> {
    stages: Option<&'a RenderStages>,
    /// The bytes of each vertex buffer: 0 for one that is not set.
    bytes: [u64; Geometry::SLOTS],
    /// The format and the number of the indices.
    indices: Option<(wgpu::IndexFormat, u64)>,
    /// How many vertices and instances the buffers hold, once a draw has worked that out.
    limits: Option<[u64; 2]>,
}

impl<'a> Geometry<'a> {
    /// The most vertex buffers that wgpu allows on any device.
    pub const SLOTS: usize = 16;

    #[inline]
    pub fn set_pipeline(&mut self, stages: Option<&'a RenderStages>) {
        let needs_no_buffer = stages.is_none_or(|stages| stages.vertex_buffers.is_empty() && !stages.is_mesh());
        (self.stages, self.limits) = (stages, needs_no_buffer.then_some([u64::MAX; 2]));
    }

    #[inline]
    pub fn set_vertices(&mut self, slot: u32, bytes: u64) {
        (self.bytes[slot as usize], self.limits) = (bytes, None);
    }

    #[inline]
    pub fn set_indices(&mut self, format: wgpu::IndexFormat, bytes: u64) {
        self.indices = Some((format, bytes / u64::from(format.byte_size())));
    }

    fn limits(&self) -> Result<[u64; 2], String> {
        if self.stages.is_some_and(RenderStages::is_mesh) {
            return Err("it draws vertices with a mesh shader: call `draw_mesh_tasks`".into());
        }
        let mut limits = [u64::MAX; 2];
        for (slot, (layout, &bytes)) in
            self.stages.iter().flat_map(|it| &it.vertex_buffers).zip(&self.bytes).enumerate()
        {
            if layout.attributes.is_empty() {
                continue;
            }
            if bytes == 0 {
                return Err(format!("it draws without vertex buffer {slot}: call `set_vertex_buffer`"));
            }
            let held = match bytes.checked_sub(layout.read_bytes) {
                Some(rest) => rest.checked_div(layout.stride).map_or(u64::MAX, |more| more + 1),
                None => 0,
            };
            let limit = &mut limits[usize::from(layout.step_mode == wgpu::VertexStepMode::Instance)];
            *limit = held.min(*limit);
        }
        Ok(limits)
    }

    /// True only for a draw that would pass [`check`](Self::check), and for most of those.
    #[inline(always)]
    pub fn surely_fits(&self, kind: DrawKind, elements: u32, instances: u32) -> bool {
        let (Some([vertices, most_instances]), Some(stages)) = (self.limits, self.stages) else { return false };
        let most = match (kind, self.indices) {
            (DrawKind::Vertices, _) => vertices,
            (DrawKind::Indices, Some((_, count))) if !stages.primitive.topology.is_strip() => count,
            _ => return false,
        };
        u64::from(elements) <= most && u64::from(instances) <= most_instances
    }

    /// `elements` and `instances` are where the draw's ranges end.
    pub fn check(&mut self, kind: DrawKind, elements: u32, instances: u32) -> Result<(), String> {
        if kind == DrawKind::Mesh {
            return match self.stages.is_some_and(RenderStages::is_mesh) {
                true => Ok(()),
                false => Err("it draws mesh tasks, and its pipeline has no mesh shader: set one that has".into()),
            };
        }
        let [vertices, most_instances] = match self.limits {
            Some(limits) => limits,
            None => *self.limits.insert(self.limits()?),
        };
        let (kind, most) = match self.indices {
            _ if kind == DrawKind::Vertices => ("vertices", vertices),
            None => return Err("it draws without an index buffer: call `set_index_buffer`".into()),
            Some((format, count)) => {
                let strip =
                    self.stages.map(|stages| &stages.primitive).filter(|primitive| primitive.topology.is_strip());
                if strip.is_some_and(|primitive| primitive.strip_index_format != Some(format)) {
                    return Err(format!(
                        "it draws strips with {format:?} indices: give the pipeline that `strip_index_format`"
                    ));
                }
                ("indices", count)
            }
        };
        within(kind, elements, most)?;
        within("instances", instances, most_instances)
    }

    /// For the task stage, or else the mesh stage.
    pub fn check_workgroups(&self, counts: [u32; 3], limits: &wgpu::Limits) -> Result<(), String> {
        let (on_axis, in_all) = match self.stages.is_some_and(|stages| stages.task.is_some()) {
            true => (limits.max_task_workgroups_per_dimension, limits.max_task_workgroup_total_count),
            false => (limits.max_mesh_workgroups_per_dimension, limits.max_mesh_workgroup_total_count),
        };
        let total: u128 = counts.into_iter().map(u128::from).product();
        match counts.iter().all(|&count| count <= on_axis) && total <= in_all.into() {
            true => Ok(()),
            false => {
                Err(format!("it draws {counts:?} workgroups, past the device's {on_axis} an axis or {in_all} in all"))
            }
        }
    }
}

#[inline]
fn within(kind: &str, end: u32, most: u64) -> Result<(), String> {
    match u64::from(end) <= most {
        true => Ok(()),
        false => {
            Err(format!("it draws {kind} up to {end} and its buffers hold {most}: draw fewer, or set a larger buffer"))
        }
    }
}

/// The bytes that a buffer has from `offset` on, up to the `end` of a range, which must be `least` or more.
#[inline]
pub(super) fn bytes_from(
    (buffer, end): (&wgpu::Buffer, Option<u64>),
    role: &Role,
    offset: u64,
    alignment: u64,
    least: u64,
) -> Result<u64, String> {
    let (size, usage) = (end.unwrap_or(buffer.size()), role.usage().buffer);
    if !buffer.usage().contains(usage) {
        Err(format!("its {role:?} buffer lacks a usage: create it with {usage:?}"))
    } else if size > buffer.size() {
        Err(format!("its {role:?} buffer has {} bytes, and its range ends at {size}: keep that inside", buffer.size()))
    } else if offset.saturating_add(least) > size {
        Err(format!("its {role:?} buffer has {size} bytes, too few for {least} at offset {offset}"))
    } else if offset & (alignment - 1) != 0 {
        Err(format!("its {role:?} buffer is read from offset {offset}: use a multiple of {alignment}"))
    } else {
        Ok(size - offset)
    }
}

pub(super) fn check_viewport(rect: [f32; 4], depth: &Range<f32>, limits: &wgpu::Limits) -> Result<(), String> {
    let ([x, y, width, height], most) = (rect, limits.max_texture_dimension_2d as f32);
    let fits = |start: f32, length: f32| {
        (0.0..=most).contains(&length) && start >= -2.0 * most && start + length <= 2.0 * most - 1.0
    };
    if !(fits(x, width) && fits(y, height)) {
        Err(format!("its viewport is {rect:?}: keep its sides from 0 to {most}, and its edges within twice that"))
    } else if !(0.0 <= depth.start && depth.start <= depth.end && depth.end <= 1.0) {
        Err(format!("its viewport's depth range is {depth:?}: keep it in order, from 0 to 1"))
    } else {
        Ok(())
    }
}
