//! Bindings that are completed while a frame is recorded: materials, arrays, per-draw data and dynamic offsets.

use std::{ops::Range, sync::Arc};

use frameloom_plan::{Few, NodeId};
use frameloom_shader::DataLayout;

use super::{SetEntry, bindings::NodeSlot, lower::Lowering};
use crate::{
    BindingArray, Error,
    device::Layout,
    nodes::{Immediate, ImmediateSource, Offset, Slot, Source},
};

/// A bind group whose contents or offsets the program does not settle.
pub(crate) struct DynamicSet {
    pub group: u32,
    pub layout: Arc<Layout>,
    /// In the order of the layout's entries.
    pub entries: Vec<DynamicEntry>,
    /// The position and the name of each entry that has a dynamic offset, and where that comes from.
    pub offsets: Few<(usize, String, Value)>,
    pub is_material: bool,
}

/// In a material's group, this serves the materials that lack the entry.
pub(crate) enum DynamicEntry {
    Plain(SetEntry),
    /// With what lies over some of its entries.
    Array(BindingArray, Vec<(u32, SetEntry)>),
    /// A position in the node's variables, and how many bytes shaders see.
    PerDraw(usize, u64),
    Material,
}

/// Bytes that recording reads.
#[derive(Clone)]
pub(crate) enum Value {
    /// A position in the node's variables.
    Variable(usize),
    /// A range of the graph's uniforms.
    Uniform(Range<usize>),
}

/// All that is dynamic about one pipeline's bindings.
#[derive(Default)]
pub(crate) struct DynamicBindings {
    pub sets: Vec<DynamicSet>,
    /// With the number of bytes.
    pub immediate: Option<(Value, usize)>,
    /// Each variable that its shaders read as per-draw data, and how.
    pub per_draw: Vec<(usize, Arc<DataLayout>)>,
}

impl DynamicBindings {
    pub fn is_more_than_materials(&self) -> bool {
        self.immediate.is_some() || self.sets.iter().any(|set| !set.is_material)
    }
}

impl Lowering<'_> {
    /// `slots` are those of one group.
    pub(super) fn add_dynamic_set(
        &mut self,
        dynamic: &mut DynamicBindings,
        layout: &Arc<Layout>,
        slots: &[NodeSlot],
    ) -> Result<(), Error> {
        let (mut entries, mut offsets) = (Vec::new(), Few::new());
        for (position, (slot, node)) in slots.iter().enumerate() {
            entries.push(self.dynamic_entry(slot, *node)?);
            if let (Source::PerDraw(variable), Some(data)) = (&slot.source, &slot.data) {
                dynamic.per_draw.push((*variable, data.clone()));
            }
            let value = match slot.offset {
                None => continue,
                Some(Offset::Variable(variable)) => Value::Variable(variable),
                Some(Offset::Uniform(id)) => Value::Uniform(self.resources.uniform_range(id, self.name(*node))?),
            };
            offsets.push((position, slot.name.clone(), value));
        }
        let (group, is_material) = (slots[0].0.group, slots[0].0.material.is_some());
        dynamic.sets.push(DynamicSet { group, layout: layout.clone(), entries, offsets, is_material });
        Ok(())
    }

    fn dynamic_entry(&mut self, slot: &Slot, node: NodeId) -> Result<DynamicEntry, Error> {
        Ok(match &slot.source {
            Source::Array(array, resources) => {
                let overlay = resources.iter().map(|&(index, used, span)| {
                    Ok((index, self.entry_of_use(&slot.name, node, used, span, &slot.layout.ty)?))
                });
                DynamicEntry::Array(array.clone(), overlay.collect::<Result<_, Error>>()?)
            }
            &Source::PerDraw(variable) => {
                let size = slot.data.as_ref().map_or(0, |data| data.size);
                DynamicEntry::PerDraw(variable, size.next_multiple_of(16).into())
            }
            Source::Material => DynamicEntry::Material,
            _ => DynamicEntry::Plain(self.entry(slot, node)?),
        })
    }

    pub(super) fn add_immediate(
        &self,
        dynamic: &mut DynamicBindings,
        node: NodeId,
        Immediate { data, source, .. }: &Immediate,
    ) -> Result<(), Error> {
        let value = match *source {
            ImmediateSource::Uniform(id) => Value::Uniform(self.resources.uniform_range(id, self.name(node))?),
            ImmediateSource::PerDraw(variable) => {
                dynamic.per_draw.push((variable, data.clone()));
                Value::Variable(variable)
            }
        };
        dynamic.immediate = Some((value, data.size.next_multiple_of(wgpu::IMMEDIATE_DATA_ALIGNMENT) as usize));
        Ok(())
    }
}
