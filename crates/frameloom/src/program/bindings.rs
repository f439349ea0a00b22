//! Views, bind groups, and pipelines linked to them.

use std::{ops::Range, sync::Arc};

use frameloom_plan::{AllocationId, Few, Location, NodeId, Place, Role};
use smallvec::SmallVec;

use super::{DynamicBindings, LinkId, Pipeline, PipelineKey, SetId, Stages, ViewId, ids::Position, lower::Lowering};
use crate::{
    Error, Handle,
    device::{Asset, Layout, LayoutKey, Span, ViewShape},
    nodes::{Immediate, Slot, Source, check_span},
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct View {
    pub allocation: AllocationId,
    pub shape: ViewShape,
    /// The slice of a volume that is attached. wgpu takes that beside a view of the whole mip.
    pub depth_slice: Option<u32>,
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
    Buffer(AllocationId, Span),
    /// Bytes of the graph's uniform buffer.
    Uniform(Range<usize>),
    Asset(Asset),
}

/// A pipeline with its bindings.
pub(crate) struct Linked {
    pub id: LinkId,
    pub pipeline: Arc<Pipeline>,
    /// Each group that the node fills, with its set.
    pub sets: Few<(u32, SetId)>,
    /// A bit for each group that a material fills.
    pub materials: u32,
    /// Those groups, and all else that is settled only while recording.
    pub dynamic: Option<Box<DynamicBindings>>,
}

/// A binding of a pipeline, with the node that fills it. In a fused shader those are several.
pub(super) type NodeSlot<'a> = (&'a Slot, NodeId);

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
        let (index, _) = self.views.insert_full(View { allocation: location.allocation, shape, depth_slice: None });
        Some(ViewId::new(index))
    }

    pub fn view_of_use(&mut self, node: NodeId, used: usize, location: &Location) -> Option<ViewId> {
        let (declared, access) = (&self.described.members[node].node, self.described.access(node, used));
        let dimension = declared.uses.get(used).and_then(|used| used.handle.texture()?.dimension);
        // A pixel node that runs as a dispatch encodes sRGB itself.
        let is_stored_to = matches!(access.role, Role::StorageWrite { .. });
        self.view(location, access.view_format.filter(|_| !is_stored_to), dimension)
    }

    /// Makes the sets and the pipeline for bindings that come sorted by group.
    pub fn link<'s>(
        &mut self,
        node: NodeId,
        stages: Stages,
        slots: impl Iterator<Item = NodeSlot<'s>>,
        immediate: Option<&Immediate>,
    ) -> Result<Linked, Error> {
        let slots: SmallVec<[_; 16]> = slots.collect();
        let (mut layouts, mut sets, mut materials) = (Vec::new(), Few::new(), 0);
        let mut dynamic = DynamicBindings::default();
        for slots in slots.chunk_by(|a, b| a.0.group == b.0.group) {
            let (group, most) = (slots[0].0.group, self.gpu.limits.max_bind_groups.min(32));
            if group >= most {
                let problem = format!("it uses @group({group}) and the device has {most}: use a lower one");
                return Err(Error::misuse(self.name(node), problem));
            }
            let material: Vec<_> = slots.iter().filter_map(|(slot, _)| slot.material.clone()).collect();
            materials |= u32::from(!material.is_empty()) << group;
            let entries = slots.iter().map(|(slot, _)| slot.layout).collect();
            let layout = self.gpu.layout(LayoutKey { entries, material })?;
            if slots.iter().any(|(slot, _)| slot.is_dynamic()) {
                self.add_dynamic_set(&mut dynamic, &layout, slots)?;
            } else {
                let entries = slots.iter().map(|(slot, owner)| self.entry(slot, *owner)).collect::<Result<_, _>>()?;
                let (index, _) = self.sets.insert_full(Set { layout: layout.clone(), entries });
                sets.push((group, SetId::new(index)));
            }
            layouts.resize(group as usize, None);
            layouts.push(Some(layout));
        }
        if let Some(immediate) = immediate {
            self.add_immediate(&mut dynamic, node, immediate)?;
        }
        let immediate_size = dynamic.immediate.as_ref().map_or(0, |&(_, bytes)| bytes as u32);
        let id = LinkId::new(self.links.len());
        let pipeline = self.pipeline_cache.get(PipelineKey { stages, layouts, immediate_size });
        self.links.push((pipeline.clone(), node));
        let dynamic = (immediate.is_some() || !dynamic.sets.is_empty()).then(|| Box::new(dynamic));
        Ok(Linked { id, pipeline, sets, materials, dynamic })
    }

    pub(super) fn entry(&mut self, slot: &Slot, node: NodeId) -> Result<SetEntry, Error> {
        Ok(match &slot.source {
            &Source::Use(used) => self.entry_of_use(&slot.name, node, used, slot.span, &slot.layout.ty)?,
            &Source::Uniform(id) => SetEntry::Uniform(self.resources.uniform_range(id, self.name(node))?),
            Source::Asset(asset) => SetEntry::Asset(asset.clone()),
            Source::Array(..) | Source::PerDraw(_) | Source::Material => {
                return Err(Error::internal("a dynamic binding is in a set that is not"));
            }
        })
    }

    /// `name` and `ty` are the binding's.
    pub(super) fn entry_of_use(
        &mut self,
        name: &str,
        node: NodeId,
        used: usize,
        span: Span,
        ty: &wgpu::BindingType,
    ) -> Result<SetEntry, Error> {
        let declared = &self.described.members[node].node;
        let location = self.location(node, used).ok_or_else(|| Error::internal("a fused input is still bound"))?;
        if let Some(Handle::Texture(texture)) = declared.uses.get(used).map(|used| used.handle)
            && texture.dimension == Some(wgpu::TextureViewDimension::D2)
            && location.part.layers.len() > 1
        {
            let resource = self.resources.name(texture).unwrap_or_default();
            let problem =
                format!("binding {name:?} takes one layer and {resource:?} has several: pick one with `.layer(n)`");
            return Err(Error::misuse(&declared.name, problem));
        }
        Ok(match (self.view_of_use(node, used, &location), &self.described.plan.places[node][used]) {
            (Some(view), Place::Input { .. }) => SetEntry::Input(view),
            (Some(view), _) => SetEntry::View(view),
            (None, _) => {
                check_span(self.gpu, span, self.shape(location.allocation).bytes(), ty).map_err(|problem| {
                    let resource = self.resources.name(declared.uses[used].handle).unwrap_or_default();
                    Error::misuse(&declared.name, format!("binding {name:?} is given {resource:?}, which {problem}"))
                })?;
                SetEntry::Buffer(location.allocation, span)
            }
        })
    }
}
