//! Fits a node's render pipelines to the pass that it landed in, and joins the shaders of a fused group.

use frameloom_plan::{Group, NodeId, Place, RenderStep, Role};
use frameloom_shader::{Origin, Stage};

use super::{Linked, RenderStages, Stages, bindings::NodeSlot, lower::Lowering};
use crate::{
    Error,
    device::{Asset, Span},
    nodes::{Raster, Slot, Source, Work},
    shaders::{FusedStage, StageRef},
};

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
        let slots = raster.slots.iter().map(|slot| (slot.clone(), node)).collect();
        self.link(node, fit(step, group, raster, raster.fragment.clone()), slots, raster.immediate.as_ref())
    }

    /// `last` is the pipeline of the group's last node.
    pub fn pixel(&mut self, step: &RenderStep, group: &Group, last: &Raster, label: &str) -> Result<Linked, Error> {
        if group.nodes.len() == 1 {
            return self.draw(step, group, last);
        }
        let members: Vec<(NodeId, &Raster)> = (group.nodes.iter())
            .filter_map(|&node| match &self.described.members[node].node.work {
                Work::Pixel { raster, .. } => Some((node, &**raster)),
                _ => None,
            })
            .collect();
        let stages = members.iter().filter_map(|&(node, raster)| self.fused_stage(group, node, raster)).collect();
        let fused = self.shaders.fuse(stages, Stage::Fragment, label)?;
        let node = group.nodes[group.nodes.len() - 1];
        let mut slots: Vec<NodeSlot> = Vec::new();
        for binding in &fused.stage.entry().bindings {
            let origin = fused.origins.iter().find(|(name, _)| *name == binding.name).map(|(_, origin)| origin);
            let (mut slot, owner) = match origin {
                Some(Origin::Stage { stage, name }) => {
                    let (owner, raster) = members[*stage];
                    let slot = raster.slots.iter().find(|slot| slot.name == *name);
                    (
                        slot.ok_or_else(|| Error::misuse(label, format!("fusing lost {name:?}: switch `fuse` off")))?
                            .clone(),
                        owner,
                    )
                }
                _ => {
                    let visibility = wgpu::ShaderStages::FRAGMENT;
                    let layout = wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty: binding.ty, count: None };
                    let source = Source::Asset(Asset::Buffer(self.gpu.size_uniform(step.size)?, Span::default()));
                    (Slot::new(&binding.name, 0, layout, source), node)
                }
            };
            (slot.group, slot.layout.binding) = (binding.group, binding.binding);
            slots.push((slot, owner));
        }
        let last = &Raster { vertex: fused.vertex.clone().unwrap_or_else(|| last.vertex.clone()), ..last.clone() };
        self.link(node, fit(step, group, last, Some(fused.stage.clone())), slots, None)
    }

    fn fused_stage(&self, group: &Group, node: NodeId, raster: &Raster) -> Option<FusedStage> {
        let (frame, places) = (&self.described.frame, &self.described.plan.places[node]);
        let inputs = raster.slots.iter().filter_map(|slot| {
            let Source::Use(used) = slot.source else { return None };
            let Place::Fused { producer } = places[used] else { return None };
            Some((slot.name.clone(), group.nodes.iter().position(|&member| member == producer)?))
        });
        let output = frame.nodes[node].accesses.iter().find(|access| matches!(access.role, Role::Color { .. }));
        let format = output
            .and_then(|access| access.view_format.or(Some(frame.resources[access.resource].shape.texture()?.format)));
        // The last member's format is not part of the shader, so one compilation serves every target.
        let format = format.filter(|_| Some(&node) != group.nodes.last()).unwrap_or(wgpu::TextureFormat::Rgba32Float);
        Some(FusedStage { stage: raster.fragment.clone()?, inputs: inputs.collect(), format, over: None })
    }
}

/// The pass may have more attachments than the node. The pipeline leaves those untouched.
fn fit(step: &RenderStep, group: &Group, raster: &Raster, fragment: Option<StageRef>) -> Stages {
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
        vertex: raster.vertex.clone(),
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
