//! Views, bind groups, and pipelines linked to them.

use std::{ops::Range, sync::Arc};

use frameloom_plan::{AllocationId, Few, Location, NodeId, Place};

use super::{LinkId, Pipeline, PipelineKey, SetId, Stages, ViewId, ids::Position, lower::Lowering};
use crate::{
    Error, Handle, Sampler,
    device::{Layout, LayoutKey, ViewShape},
    nodes::{Slot, Source},
    resources::Kind,
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct View {
    pub allocation: AllocationId,
    pub shape: ViewShape,
}

/// A bind group.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Set {
    pub layout: Arc<Layout>,
    /// In the order of the layout's entries.
    pub entries: Vec<SetEntry>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum SetEntry {
    View(ViewId),
    /// The view of an input attachment.
    Input(ViewId),
    Buffer(AllocationId),
    /// Bytes of the graph's uniform buffer.
    Uniform(Range<usize>),
    Sampler(Sampler),
    AssetView(wgpu::TextureView),
    AssetBuffer(wgpu::Buffer),
}

/// A pipeline with its bindings.
pub(crate) struct Linked {
    pub id: LinkId,
    pub pipeline: Arc<Pipeline>,
    /// Each group that the node fills, with its set.
    pub sets: Few<(u32, SetId)>,
    /// A bit for each group that a material fills.
    pub materials: u32,
}

/// A binding of a pipeline, with the node that fills it. In a fused shader those are several.
pub(super) type NodeSlot = (Slot, NodeId);

impl Lowering<'_> {
    /// `None` for a buffer.
    pub fn view(
        &mut self,
        location: &Location,
        format: Option<wgpu::TextureFormat>,
        dimension: Option<wgpu::TextureViewDimension>,
    ) -> Option<ViewId> {
        let texture = self.allocations[location.allocation].shape.texture()?;
        let dimension = dimension.unwrap_or(match texture.dimension {
            wgpu::TextureDimension::D3 => wgpu::TextureViewDimension::D3,
            wgpu::TextureDimension::D1 => wgpu::TextureViewDimension::D1,
            wgpu::TextureDimension::D2 if location.part.layers.len() > 1 => wgpu::TextureViewDimension::D2Array,
            wgpu::TextureDimension::D2 => wgpu::TextureViewDimension::D2,
        });
        let shape = ViewShape { part: location.part.clone(), format: format.unwrap_or(texture.format), dimension };
        let (index, _) = self.views.insert_full(View { allocation: location.allocation, shape });
        Some(ViewId::new(index))
    }

    pub fn view_of_use(&mut self, node: NodeId, used: usize, location: &Location) -> Option<ViewId> {
        let handle = *self.described.members[node].node.uses[used].handle.texture()?;
        self.view(location, handle.format, handle.dimension)
    }

    /// Makes the sets and the pipeline for bindings that come sorted by group.
    pub fn link(&mut self, node: NodeId, stages: Stages, slots: Vec<NodeSlot>) -> Result<Linked, Error> {
        let (mut layouts, mut sets, mut materials) = (Vec::new(), Few::new(), 0);
        for slots in slots.chunk_by(|a, b| a.0.group == b.0.group) {
            let (group, most) = (slots[0].0.group, self.gpu.limits.max_bind_groups.min(32));
            if group >= most {
                let problem = format!("it uses @group({group}) and the device has {most}: use a lower one");
                return Err(Error::misuse(self.name(node), problem));
            }
            let is_material = matches!(slots[0].0.source, Source::Material);
            let names = slots.iter().filter(|_| is_material).map(|(slot, _)| slot.name.clone()).collect();
            let entries = slots.iter().map(|(slot, _)| slot.layout).collect();
            let layout = self.gpu.layout(LayoutKey { entries, names })?;
            if is_material {
                materials |= 1 << group;
            } else {
                let entries = slots.iter().map(|(slot, owner)| self.entry(slot, *owner)).collect::<Result<_, _>>()?;
                let (index, _) = self.sets.insert_full(Set { layout: layout.clone(), entries });
                sets.push((group, SetId::new(index)));
            }
            layouts.resize(group as usize, None);
            layouts.push(Some(layout));
        }
        let id = LinkId::new(self.links.len());
        let pipeline = self.pipeline_cache.get(PipelineKey { stages, layouts });
        self.links.push((pipeline.clone(), node));
        Ok(Linked { id, pipeline, sets, materials })
    }

    fn entry(&mut self, slot: &Slot, node: NodeId) -> Result<SetEntry, Error> {
        Ok(match &slot.source {
            &Source::Use(used) => self.entry_of_use(slot, node, used)?,
            &Source::Uniform(id) => match &self.resources.entry(id, self.name(node))?.kind {
                Kind::Uniform(range) => SetEntry::Uniform(range.clone()),
                _ => return Err(Error::internal("a uniform's id names something else")),
            },
            Source::Sampler(sampler) => SetEntry::Sampler(*sampler),
            Source::View(view) => SetEntry::AssetView(view.clone()),
            Source::Buffer(buffer) => SetEntry::AssetBuffer(buffer.clone()),
            Source::Material => return Err(Error::internal("a group is only partly a material's")),
        })
    }

    fn entry_of_use(&mut self, slot: &Slot, node: NodeId, used: usize) -> Result<SetEntry, Error> {
        let declared = &self.described.members[node].node;
        let location = self.location(node, used).ok_or_else(|| Error::internal("a fused input is still bound"))?;
        if let Handle::Texture(texture) = declared.uses[used].handle
            && texture.dimension == Some(wgpu::TextureViewDimension::D2)
            && location.part.layers.len() > 1
        {
            let (name, resource) = (&slot.name, self.resources.name(texture).unwrap_or_default());
            let problem =
                format!("binding {name:?} takes one layer and {resource:?} has several: pick one with `.layer(n)`");
            return Err(Error::misuse(&declared.name, problem));
        }
        Ok(match (self.view_of_use(node, used, &location), &self.described.plan.places[node][used]) {
            (Some(view), Place::Input { .. }) => SetEntry::Input(view),
            (Some(view), _) => SetEntry::View(view),
            (None, _) => SetEntry::Buffer(location.allocation),
        })
    }
}
