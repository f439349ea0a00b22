//! A pass's own wgpu pipeline, for raw nodes and for the plain wgpu loop.

use super::{
    Kind, PassSpec, Role, Spec,
    geometry::{
        ATTRIBUTES, COUNT_OFFSET, GROUPS_ATTRIBUTES, GROUPS_OFFSET, Geometry, INDICES_OFFSET, is_indirect_mesh,
    },
    shader, state,
};

#[derive(Clone)]
pub(super) enum Program {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

impl Program {
    /// `None` for a copy.
    pub fn new(device: &wgpu::Device, spec: &Spec, pass: &PassSpec) -> Option<Self> {
        if pass.kind == Kind::Copy {
            return None;
        }
        let source = shader::source(spec, &PassSpec { raw: true, ..pass.clone() }).text;
        let module = &crate::by_hand::module(device, &source);
        if pass.kind == Kind::Compute {
            return Some(Self::Compute(crate::by_hand::compute_pipeline(device, module)));
        }
        let (blend, write_mask) = (state::blend(spec, pass), wgpu::ColorWrites::ALL);
        let target = |access| Some(wgpu::ColorTargetState { format: spec.format(access)?.0, blend, write_mask });
        let targets: Vec<_> = pass.with(&[Role::Color]).map(target).collect();
        let tests_depth = pass.has(Role::Depth) || pass.has(Role::DepthRead);
        let attached = pass.with(&[Role::Depth, Role::DepthRead, Role::Stencil, Role::StencilRead]).next();
        let depth_stencil = attached.and_then(|access| spec.of(access).format).map(|format| wgpu::DepthStencilState {
            format: format.0,
            depth_write_enabled: Some(pass.has(Role::Depth)),
            depth_compare: Some(if tests_depth { state::depth_compare(pass) } else { wgpu::CompareFunction::Always }),
            stencil: state::stencil(pass),
            bias: Default::default(),
        });
        let count = pass.target().map_or(1, |access| spec.of(access).samples);
        let (step_mode, plain) = (wgpu::VertexStepMode::Instance, crate::by_hand::render_descriptor(module, &targets));
        let reads_groups = is_indirect_mesh(spec, pass);
        let attributes = if reads_groups { &GROUPS_ATTRIBUTES } else { &ATTRIBUTES };
        let instance =
            [Some(wgpu::VertexBufferLayout { array_stride: attributes[0].format.size(), step_mode, attributes })];
        let buffers = &instance[..usize::from(reads_groups || pass.has(Role::Vertex))];
        Some(Self::Render(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            depth_stencil,
            multiview_mask: state::multiview_mask(spec, pass),
            multisample: wgpu::MultisampleState { count, ..Default::default() },
            vertex: wgpu::VertexState { buffers, ..plain.vertex },
            ..plain
        })))
    }

    pub fn layout(&self) -> wgpu::BindGroupLayout {
        match self {
            Self::Render(pipeline) => pipeline.get_bind_group_layout(0),
            Self::Compute(pipeline) => pipeline.get_bind_group_layout(0),
        }
    }

    /// `stateful` is the target's size, if the pass sets a scissor and a stencil reference.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        group: &wgpu::BindGroup,
        stateful: Option<[u32; 2]>,
        geometry: Geometry<&wgpu::Buffer>,
    ) {
        let Self::Render(pipeline) = self else { return };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, group, &[]);
        if let Some([x, y, width, height]) = stateful.map(state::scissor) {
            pass.set_scissor_rect(x, y, width, height);
            pass.set_stencil_reference(state::REFERENCE);
        }
        geometry.instance.inspect(|buffer| pass.set_vertex_buffer(0, buffer.slice(..)));
        let format = wgpu::IndexFormat::Uint32;
        let indices = geometry.indices.inspect(|buffer| pass.set_index_buffer(buffer.slice(INDICES_OFFSET..), format));
        match (indices, geometry.counts) {
            (_, Some(counts)) if geometry.mesh => {
                pass.set_vertex_buffer(0, counts.slice(GROUPS_OFFSET..));
                pass.draw(0..6, 0..1);
            }
            (None, None) => pass.draw(0..geometry.vertices, 0..1),
            (Some(_), None) => pass.draw_indexed(0..geometry.vertices, 0, 0..1),
            (None, Some(counts)) if geometry.counted => {
                pass.multi_draw_indirect_count(counts, 0, counts, COUNT_OFFSET, 1)
            }
            (Some(_), Some(counts)) if geometry.counted => {
                pass.multi_draw_indexed_indirect_count(counts, 0, counts, COUNT_OFFSET, 1);
            }
            (None, Some(counts)) => pass.draw_indirect(counts, 0),
            (Some(_), Some(counts)) => pass.draw_indexed_indirect(counts, 0),
        }
    }

    pub fn dispatch(
        &self,
        pass: &mut wgpu::ComputePass,
        group: &wgpu::BindGroup,
        groups: u32,
        geometry: Geometry<&wgpu::Buffer>,
    ) {
        let Self::Compute(pipeline) = self else { return };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, group, &[]);
        match geometry.counts {
            Some(counts) => pass.dispatch_workgroups_indirect(counts, GROUPS_OFFSET),
            None => pass.dispatch_workgroups(groups, 1, 1),
        }
    }
}
