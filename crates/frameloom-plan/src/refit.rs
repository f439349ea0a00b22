//! Carries a plan over to a frame that differs from its own only in sizes.
//!
//! The stages ask whether two sizes are equal, and otherwise weigh sizes only to choose among plans that are all right.
//! So a plan holds for every frame in which the same sizes are equal.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{
    Capabilities, Frame, Optimizations, Plan, Resource, Shape, StepKind, TextureShape, memory, validate::check_size,
};

impl Plan {
    /// This plan of `planned` as one of `frame`, with the same steps and with heaps that are laid out anew.
    ///
    /// `None` if `frame` has to be [planned](crate::plan): because more than sizes differs, because two sizes are equal in
    /// only one of the frames, because the device refuses a size, or because `refit` is off.
    pub fn refit(
        &self,
        planned: &Frame,
        frame: &Frame,
        optimizations: Optimizations,
        capabilities: &Capabilities,
    ) -> Option<Self> {
        let start = web_time::Instant::now();
        let has_same_nodes = || planned.nodes == frame.nodes && planned.absent_outputs == frame.absent_outputs;
        if !(optimizations.refit && self.conditions.are(optimizations, capabilities) && has_same_nodes()) {
            return None;
        }
        let sizes = NewSizes::between(&planned.resources, &frame.resources)?;
        if !frame.resources.iter().all(|resource| check_size(&capabilities.limits, &resource.shape).is_ok()) {
            return None;
        }

        let mut plan = self.clone();
        for allocation in &mut plan.allocations {
            sizes.apply(&mut allocation.shape)?;
            allocation.bytes = allocation.shape.bytes();
        }
        for step in &mut plan.steps {
            if let StepKind::Render(pass) = &mut step.kind {
                pass.size = sizes.areas.get(pass.size)?;
            }
        }
        if let Some(rewritten) = &mut plan.rewritten {
            rewritten.resources.clone_from(&frame.resources);
        }
        if let Some(native) = &capabilities.native {
            plan.heaps = memory::place_again(&mut plan.allocations, plan.steps.len(), native)?;
        }
        Some(Self { refitted: true, planning_time: start.elapsed(), ..plan })
    }
}

/// What each size of one frame is in another.
#[derive(Default)]
struct NewSizes {
    /// Of every mip.
    areas: OneToOne<[u32; 2]>,
    buffers: OneToOne<u64>,
}

impl NewSizes {
    fn between(old: &[Resource], new: &[Resource]) -> Option<Self> {
        if old.len() != new.len() {
            return None;
        }
        let mut sizes = Self::default();
        for (old, new) in old.iter().zip(new) {
            let Resource { name, shape, lifetime, size_class, clear } = old;
            if (name, lifetime, size_class, clear) != (&new.name, &new.lifetime, &new.size_class, &new.clear) {
                return None;
            }
            match (shape, &new.shape) {
                (Shape::Buffer { bytes: old }, Shape::Buffer { bytes: new }) => sizes.buffers.pair(*old, *new)?,
                (Shape::Texture(old), Shape::Texture(new)) if with_area(old, new.area(0)) == *new => {
                    (0..old.mips.min(u32::BITS)).try_for_each(|mip| sizes.areas.pair(old.area(mip), new.area(mip)))?;
                }
                _ => return None,
            }
        }
        Some(sizes)
    }

    fn apply(&self, shape: &mut Shape) -> Option<()> {
        match shape {
            Shape::Buffer { bytes } => *bytes = self.buffers.get(*bytes)?,
            Shape::Texture(texture) => *texture = with_area(texture, self.areas.get(texture.area(0))?),
        }
        Some(())
    }
}

fn with_area(texture: &TextureShape, [width, height]: [u32; 2]) -> TextureShape {
    TextureShape { size: wgpu_types::Extent3d { width, height, ..texture.size }, ..texture.clone() }
}

/// Pairs of an old and a new value, in which no value has two partners.
#[derive(Default)]
struct OneToOne<T> {
    new: FxHashMap<T, T>,
    old: FxHashMap<T, T>,
}

impl<T: Copy + Eq + Hash> OneToOne<T> {
    /// `None` if either has another partner already.
    fn pair(&mut self, old: T, new: T) -> Option<()> {
        (*self.new.entry(old).or_insert(new) == new && *self.old.entry(new).or_insert(old) == old).then_some(())
    }

    fn get(&self, old: T) -> Option<T> {
        self.new.get(&old).copied()
    }
}
