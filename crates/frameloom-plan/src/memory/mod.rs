//! Gives every image an allocation: none if it can be memoryless, and a shared one where lives do not overlap.

mod heap;
mod life;
mod pack;

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use wgpu_types::TextureUsages;

pub(crate) use self::heap::{peak, place_again};
use self::{
    heap::{Layout, Requirements},
    life::Life,
};
use crate::{
    Allocation, AllocationId, Aspect, Backing, Context, Heap, Location, Reason, Tenant,
    compat::DISCARDS_CAN_BE_UNDONE,
    merge::Batch,
    program::{ImageId, Program},
    region::Region,
};

/// One part in this many, above the most that is ever alive, may be spent on saving hand-overs.
const SLACK: u64 = 25;

pub(crate) struct Memory {
    pub allocations: Vec<Allocation>,
    pub heaps: Vec<Heap>,
    /// By image.
    pub allocation_of: Vec<AllocationId>,
    /// By image: whether storage or a copy may write its texture, which after a discard costs a clear in wgpu.
    pub written_outside_passes: Vec<bool>,
    /// By allocation: whether it stays out of heaps, where [`LazyClear::LoneAspect`](crate::LazyClear) would have its depth stored.
    stays_with_wgpu: Vec<bool>,
}

impl Memory {
    pub fn location(&self, image: ImageId, region: Region, aspect: Aspect) -> Location {
        Location { allocation: self.allocation_of[image], part: region.part(aspect) }
    }
}

pub(crate) fn allocate(context: Context, program: &Program, steps: &[Batch]) -> Memory {
    let lives = life::lives(context, program, steps);
    let through_wgpu: Vec<bool> =
        steps.iter().map(|step| context.capabilities.native.is_none() || step.not_native(program).is_some()).collect();
    let Some(native) = context.capabilities.native.as_ref().filter(|_| context.optimizations.alias) else {
        return share(context, program, &lives, &through_wgpu, Gaps::Allowed);
    };
    let mut requirements = Requirements::new(native);
    let mut lay_out = |gaps| {
        let memory = share(context, program, &lives, &through_wgpu, gaps);
        (Layout::new(&memory.allocations, &memory.stays_with_wgpu, &mut requirements, &through_wgpu), memory)
    };
    let (mut layout, mut memory) = lay_out(Gaps::Refused);
    let budget = layout.peak + layout.peak / SLACK;
    if layout.hand_overs.len() > 1 {
        let (loose, shared) = lay_out(Gaps::Allowed);
        if loose.bytes <= budget.max(layout.bytes) && loose.hand_overs.len() < layout.hand_overs.len() {
            (layout, memory) = (loose, shared);
        }
    }
    memory.heaps = layout.apply(&mut memory.allocations, budget);
    memory
}

/// Whether a texture may stand idle between two tenants. In a heap that would hold bytes which others could use.
#[derive(Clone, Copy, PartialEq)]
enum Gaps {
    Allowed,
    Refused,
}

/// Lets compatible images take turns in one allocation.
fn share(context: Context, program: &Program, lives: &[Life], through_wgpu: &[bool], gaps: Gaps) -> Memory {
    let mut memory = Memory {
        allocations: Vec::with_capacity(lives.len()),
        heaps: Vec::new(),
        allocation_of: vec![0; program.images.len()],
        written_outside_passes: vec![false; program.images.len()],
        stays_with_wgpu: Vec::with_capacity(lives.len()),
    };
    // For each class of compatible images, its allocations by the moment at which they fall free.
    let mut classes = FxHashMap::<_, BinaryHeap<Reverse<(usize, AllocationId)>>>::default();
    classes.reserve(lives.len() / 2);
    // By resource, so that its versions can always take turns: whether it is storage, and is written outside passes.
    let mut traits = vec![(false, false); context.frame.resources.len()];
    for life in lives.iter().filter(|life| program.images[life.image].shape.texture().is_some()) {
        let (storage, outside) = &mut traits[program.images[life.image].resource];
        *storage |= life.usage.texture.contains(TextureUsages::STORAGE_BINDING);
        *outside |= life.written_outside_passes;
    }
    let native_steps: Vec<usize> = (0..through_wgpu.len()).filter(|&step| !through_wgpu[step]).collect();
    // By allocation: the step by which its tenants must have left, or one that wgpu discards would have to be stored.
    let mut deadlines: Vec<usize> = Vec::with_capacity(lives.len());
    let mut kept = Vec::new();
    for life in lives {
        let image = &program.images[life.image];
        let (storage, outside) = traits[image.resource];
        let would_be_stored = !context.optimizations.ops || (outside && life.discarded_by_wgpu.is_some());
        let (backing, mut usage, reason) = match life.needs_memory(context, program, would_be_stored) {
            Some(reason) => (image.backing, life.usage, reason),
            None => (Backing::Memoryless, life.usage, Reason::WithinPass(image.resource)),
        };
        usage.texture.set(TextureUsages::TRANSIENT_ATTACHMENT, backing == Backing::Memoryless);
        let only_copied = (TextureUsages::COPY_SRC | TextureUsages::COPY_DST).contains(usage.texture);
        let is_transient_texture = backing == Backing::Transient && image.shape.texture().is_some();
        if !DISCARDS_CAN_BE_UNDONE && context.capabilities.native.is_some() && is_transient_texture && only_copied {
            // wgpu 30 takes a texture for written only once it has been bound or attached.
            usage.texture |= TextureUsages::TEXTURE_BINDING;
        }
        let tenant = Tenant { resource: image.resource, steps: life.steps.clone(), reason };

        let deadline = match life.discarded_by_wgpu.filter(|_| backing != Backing::Memoryless && !outside) {
            Some(step) if image.shape.has_parts() && step + 1 == life.steps.end => life.steps.end,
            Some(_) => native_steps
                .get(native_steps.partition_point(|&step| step < life.steps.end))
                .map_or(usize::MAX, |&step| step),
            None => usize::MAX,
        };
        let combined = image.shape.texture().is_some_and(|texture| texture.format.is_combined_depth_stencil_format());
        let unplaced = combined && life.has_stencil && life.drawn_by_wgpu && life.steps.len() > 1;
        // wgpu 30 panics when it has to zero a heap texture that the user's own pass has discarded.
        let unplaced = unplaced || (life.attached_by_user && !DISCARDS_CAN_BE_UNDONE);
        let mut id = memory.allocations.len();
        if context.optimizations.alias && image.backing == Backing::Transient {
            // Storage usage can turn a GPU's compression off, so it does not spread to other tenants.
            let class = classes.entry((&image.shape, backing, storage, outside, life.input_attachment)).or_default();
            let may_idle = gaps == Gaps::Allowed || backing == Backing::Memoryless || image.shape.texture().is_none();
            while let Some(&Reverse((_, free))) = class.peek().filter(|entry| entry.0.0 <= life.moments.start) {
                class.pop();
                let follows = may_idle || memory.allocations[free].steps.end >= life.steps.start;
                if follows && life.steps.end <= deadlines[free] {
                    id = free;
                    break;
                }
            }
            // After the user's discard, wgpu would wipe what a native step writes for the next tenant.
            if !(life.attached_by_user && context.capabilities.native.is_some()) {
                class.push(Reverse((life.moments.end, id)));
            }
        }
        if let Some(allocation) = memory.allocations.get_mut(id) {
            allocation.usage |= usage;
            allocation.steps.end = life.steps.end;
            allocation.tenants.push(tenant);
            deadlines[id] = deadlines[id].min(deadline);
            memory.stays_with_wgpu[id] |= unplaced;
        } else {
            deadlines.push(deadline);
            memory.stays_with_wgpu.push(unplaced);
            memory.allocations.push(Allocation {
                shape: image.shape.clone(),
                usage,
                input_attachment: life.input_attachment,
                backing,
                steps: life.steps.clone(),
                bytes: image.shape.bytes(),
                tenants: smallvec![tenant],
            });
        }
        if let Backing::Kept(resource) | Backing::Next(resource) = backing {
            kept.push((resource, id));
        }
        memory.allocation_of[life.image] = id;
        memory.written_outside_passes[life.image] = outside;
    }
    // A history's two textures trade places, so each must allow what the other does.
    kept.sort_unstable();
    for pair in kept.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        let usage = memory.allocations[pair[0].1].usage | memory.allocations[pair[1].1].usage;
        pair.iter().for_each(|&(_, id)| memory.allocations[id].usage = usage);
    }
    memory
}
