//! The optimisation `immediates`: a small per-draw uniform travels in the commands, which spares a buffer write and a
//! bind group for each draw.

use frameloom_plan::{NodeId, Place};
use frameloom_shader::{DataKind, DataLayout};

use super::lower::Lowering;
use crate::{
    nodes::{Immediate, ImmediateSource, Raster, Slot, Source},
    shaders::StageRef,
};

/// Vulkan lets all invocations index an array there only alike, and needs more features for 16-bit numbers.
fn is_plain(layout: &DataLayout) -> bool {
    match &layout.kind {
        DataKind::Numbers { width, .. } => *width == 4,
        DataKind::Array { .. } => false,
        DataKind::Struct(members) => members.iter().all(|(_, _, member)| is_plain(member)),
    }
}

impl Lowering<'_> {
    /// The pipeline with one per-draw uniform as its immediate data, if it has one that can be.
    pub(super) fn with_uniform_as_immediate(&mut self, node: NodeId, raster: &Raster) -> Option<Raster> {
        let room = self.described.immediate_room;
        let fits = |slot: &Slot| slot.data.as_ref().is_some_and(|data| data.size <= room && is_plain(data));
        let (position, variable) = raster.slots.iter().enumerate().find_map(|(position, slot)| match slot.source {
            Source::PerDraw(variable) if fits(slot) => Some((position, variable)),
            _ => None,
        })?;
        // A subpass input's size travels in the same place.
        let has_inputs = self.described.plan.places[node].iter().any(|place| matches!(place, Place::Input { .. }));
        if raster.immediate.is_some() || has_inputs {
            return None;
        }
        let mut raster = raster.clone();
        let Slot { name, group, layout, data, .. } = raster.slots.remove(position);
        for stage in raster.stages_mut() {
            if uses(stage, group, layout.binding) {
                *stage = self.shaders.uniform_as_immediate(stage, group, layout.binding)?;
            }
        }
        raster.immediate = Some(Immediate { name, data: data?, source: ImmediateSource::PerDraw(variable) });
        Some(raster)
    }
}

fn uses(stage: &StageRef, group: u32, binding: u32) -> bool {
    stage.entry().bindings.iter().any(|used| (used.group, used.binding) == (group, binding))
}
