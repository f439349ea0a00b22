//! Fits a node's render pipelines to the pass that it landed in.

use frameloom_plan::{Group, Place, RenderStep};
use frameloom_shader::Stage;

use super::{Linked, RenderStages, Stages, lower::Lowering};
use crate::{Error, nodes::Raster, shaders::StageRef};

impl Lowering<'_> {
    pub fn draw(&mut self, step: &RenderStep, group: &Group, raster: &Raster) -> Result<Linked, Error> {
        let node = group.nodes[0];
        let (views, most) = (step.views.unwrap_or(0), self.gpu.limits.max_mesh_multiview_view_count);
        if raster.vertex.entry().stage == Stage::Mesh && views > most {
            let problem =
                format!("its mesh stage draws {views} views: raise `max_mesh_multiview_view_count` from {most}");
            return Err(Error::misuse(self.name(node), problem));
        }
        let optimized = self.with_uniform_as_immediate(node, raster);
        let raster = optimized.as_ref().unwrap_or(raster);
        let slots = raster.slots.iter().map(|slot| (slot, node));
        let stages = fit(step, group, raster, raster.vertex.clone(), raster.fragment.clone());
        self.link(node, stages, slots, raster.immediate.as_ref())
    }

    /// `last` is the pipeline of the group's last node.
    pub fn pixel(&mut self, step: &RenderStep, group: &Group, last: &Raster, label: &str) -> Result<Linked, Error> {
        // A subpass input's size takes the place of immediate data, which joining moves to a uniform.
        let has_inputs =
            || self.described.plan.places[group.nodes[0]].iter().any(|it| matches!(it, Place::Input { .. }));
        if group.nodes.len() == 1 && !(last.immediate.is_some() && has_inputs()) {
            return self.draw(step, group, last);
        }
        let joined = self.join(group, Stage::Fragment, label)?;
        let vertex = joined.vertex.as_ref().unwrap_or(&last.vertex);
        let stages = fit(step, group, last, vertex.clone(), Some(joined.stage.clone()));
        self.link(group.nodes[group.nodes.len() - 1], stages, joined.slots(), None)
    }
}

/// The pass may have more attachments than the node. The pipeline leaves those untouched.
fn fit(step: &RenderStep, group: &Group, raster: &Raster, vertex: StageRef, fragment: Option<StageRef>) -> Stages {
    let (subpass, state) = (&step.subpasses[group.subpass], &raster.state);
    let outputs = fragment.as_ref().map_or(&[][..], |fragment| &fragment.entry().outputs);
    let targets = (0..).zip(&subpass.colors).map(|(slot, attachment)| {
        let (blend, write_mask) =
            if outputs.contains(&slot) { state.target(slot) } else { (None, wgpu::ColorWrites::empty()) };
        attachment.map(|attachment| wgpu::ColorTargetState {
            format: step.attachments[attachment].format,
            blend,
            write_mask,
        })
    });
    let depth_stencil = subpass.depth_stencil.map(|attachment| {
        let format = step.attachments[attachment].format;
        let has_depth = format.has_depth_aspect();
        wgpu::DepthStencilState {
            format,
            depth_write_enabled: has_depth.then_some(state.depth_write == Some(true)),
            depth_compare: has_depth.then_some(state.depth_compare.unwrap_or(wgpu::CompareFunction::Always)),
            stencil: state.stencil.clone(),
            bias: state.depth_bias,
        }
    });
    Stages::Render(Box::new(RenderStages {
        task: raster.task.clone(),
        vertex,
        vertex_buffers: state.vertex_buffers.clone(),
        primitive: state.primitive,
        depth_stencil,
        multisample: wgpu::MultisampleState {
            count: subpass.samples,
            mask: !state.masked_samples,
            alpha_to_coverage_enabled: state.alpha_to_coverage,
        },
        targets: targets.collect(),
        fragment,
        multiview: step.views.and_then(super::multiview_mask),
    }))
}
