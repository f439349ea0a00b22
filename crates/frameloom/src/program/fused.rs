//! Joins the shaders of a group of pixel nodes, as a fragment shader or as a compute shader.

use frameloom_plan::{Access, Group, NodeId, NodeKind, Place, Role, Write};
use frameloom_shader::{Backdrop, Origin, Over, Stage, WORKGROUP_SIZE};

use super::{JobWork, Stages, Workgroups, bindings::NodeSlot, lower::Lowering};
use crate::{
    Error,
    device::{Asset, Span},
    nodes::{Immediate, ImmediateSource, Raster, Slot, Source, Work},
    shaders::{FusedStage, StageRef},
};

pub(super) struct Joined {
    pub stage: StageRef,
    /// What feeds a fragment shader, in place of the last node's vertex stage.
    pub vertex: Option<StageRef>,
    slots: Vec<(Slot, NodeId)>,
}

impl Joined {
    pub fn slots(&self) -> impl Iterator<Item = NodeSlot<'_>> {
        self.slots.iter().map(|(slot, node)| (slot, *node))
    }
}

impl<'a> Lowering<'a> {
    pub fn pixels_as_dispatch(&mut self, group: &Group, node: NodeId, label: &str) -> Result<JobWork, Error> {
        let joined = self.join(group, Stage::Compute, label)?;
        let [width, height] = self.target_size(node)?;
        let workgroups = [width.div_ceil(WORKGROUP_SIZE[0]), height.div_ceil(WORKGROUP_SIZE[1]), 1];
        let linked = self.link(node, Stages::Compute(joined.stage.clone()), joined.slots(), None)?;
        Ok(JobWork::Dispatch { linked, workgroups: Workgroups::Direct(workgroups) })
    }

    pub fn join(&mut self, group: &Group, kind: Stage, label: &str) -> Result<Joined, Error> {
        let last = group.nodes[group.nodes.len() - 1];
        let mut stages = group.nodes.iter().map(|&node| self.stage(group, node)).collect::<Result<Vec<_>, _>>()?;
        // The last member's format is not part of a fragment shader, so one compilation serves every target.
        stages.last_mut().into_iter().for_each(|stage| stage.format = wgpu::TextureFormat::Rgba32Float);
        let frame = &self.described.frame;
        let colors = frame.nodes[last].accesses.iter().enumerate().filter_map(|(used, access)| {
            let Role::Color { slot, .. } = access.role else { return None };
            Some((used, slot, access.view_format.unwrap_or(frame.resources[access.resource].shape.texture()?.format)))
        });
        let stored = colors.clone().filter(|_| kind == Stage::Compute).map(|(_, slot, format)| (slot, format));
        let fused = self.shaders.fuse(stages, stored.collect(), label)?;
        let mut slots = Vec::new();
        for binding in &fused.stage.entry().bindings {
            let visibility = kind.to_wgpu();
            let layout = wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty: binding.ty, count: None };
            let added = |source| Slot::new(&binding.name, 0, layout, source);
            let (mut slot, owner) = match &fused.origins[binding.binding as usize].1 {
                Origin::Stage { stage, name } => (self.slot(group.nodes[*stage], name)?.clone(), group.nodes[*stage]),
                Origin::Immediate(stage) => match self.raster(group.nodes[*stage])?.0.immediate {
                    Some(Immediate { source: ImmediateSource::Uniform(id), .. }) => {
                        (added(Source::Uniform(id)), group.nodes[*stage])
                    }
                    _ => return Err(Error::internal("a pixel node's immediate data is no uniform")),
                },
                Origin::TargetSize => {
                    let size = self.gpu.size_uniform(self.target_size(last)?)?;
                    (added(Source::Asset(Asset::Buffer(size, Span::default()))), last)
                }
                Origin::Backdrop(stage) => {
                    let node = group.nodes[*stage];
                    (added(Source::Use(self.described.members[node].node.uses.len())), node)
                }
                Origin::Target(location) => {
                    let target = colors.clone().find(|(_, slot, _)| slot == location);
                    (
                        added(Source::Use(target.ok_or_else(|| Error::internal("a stored colour has no target"))?.0)),
                        last,
                    )
                }
            };
            if slot.is_dynamic() {
                return Err(Error::Gpu { pass: None, cause: format!("{:?} is an array or has an offset", slot.name) });
            }
            (slot.group, slot.layout.binding, slot.layout.visibility) = (binding.group, binding.binding, visibility);
            slots.push((slot, owner));
        }
        Ok(Joined { stage: fused.stage.clone(), vertex: fused.vertex.clone(), slots })
    }

    fn raster(&self, node: NodeId) -> Result<(&'a Raster, &'a StageRef), Error> {
        let raster = match &self.described.members[node].node.work {
            Work::Pixel { raster, .. } => raster.fragment.as_ref().map(|fragment| (&**raster, fragment)),
            _ => None,
        };
        raster.ok_or_else(|| Error::internal("a fused node is no pixel node"))
    }

    /// What fills a variable of a node's fragment shader.
    fn slot(&self, node: NodeId, name: &str) -> Result<&'a Slot, Error> {
        let (raster, fragment) = self.raster(node)?;
        let binding = fragment.entry().bindings.iter().find(|binding| binding.name == name);
        let slot = binding.and_then(|binding| raster.slots.iter().find(|slot| slot.is_at(binding)));
        slot.ok_or_else(|| Error::internal("a fused shader has a binding that its node lacks"))
    }

    /// A node's first attachment, with its texture's shape.
    fn target(&self, node: NodeId) -> Result<(&'a Access, &'a frameloom_plan::TextureShape), Error> {
        let target = self.described.frame.nodes[node].accesses.iter().find(|access| access.role.is_attachment());
        let target = target.ok_or_else(|| Error::internal("a pixel node has no target"))?;
        let shape = self.described.frame.resources[target.resource].shape.texture();
        Ok((target, shape.ok_or_else(|| Error::internal("a buffer is attached"))?))
    }

    fn target_size(&self, node: NodeId) -> Result<[u32; 2], Error> {
        let (target, shape) = self.target(node)?;
        let size = shape.mip_size(target.part.mips.start);
        Ok([size.width, size.height])
    }

    fn stage(&self, group: &Group, node: NodeId) -> Result<FusedStage, Error> {
        let (raster, fragment) = self.raster(node)?;
        let places = &self.described.plan.places[node];
        let writer = |used: usize| match places[used] {
            Place::Fused { producer } => group.nodes.iter().position(|&member| member == producer),
            _ => None,
        };
        let inputs = fragment.entry().bindings.iter().filter_map(|binding| {
            let Source::Use(used) = raster.slots.iter().find(|slot| slot.is_at(binding))?.source else { return None };
            Some((binding.name.clone(), writer(used)?))
        });
        let (target, shape) = self.target(node)?;
        let declared = &self.described.frame.nodes[node];
        let draws_over = matches!(&declared.kind, NodeKind::Pixel(facts) if facts.draws_over);
        let over = (draws_over && group.nodes.last() != Some(&node)).then(|| {
            // The planner gives a node that starts from a texture one access more.
            let backdrop = match (declared.accesses.len(), &target.role) {
                (added, _) if added < places.len() => writer(added).map_or(Backdrop::Texture, Backdrop::Stage),
                (_, Role::Color { write: Write::Clear(value), .. }) => Backdrop::Clear(value.color.map(|it| it == 1.0)),
                _ => Backdrop::Clear(self.described.frame.resources[target.resource].clear.color.map(|it| it == 1.0)),
            };
            let (blend, channels) = raster.state.target(0);
            Over { backdrop, blend, channels }
        });
        let format = target.view_format.unwrap_or(shape.format);
        Ok(FusedStage { stage: fragment.clone(), inputs: inputs.collect(), format, over })
    }
}
