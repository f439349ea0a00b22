//! Lays transient textures out in a few heaps, with few hand-overs between steps that wgpu records.

use rustc_hash::FxHashMap;

use super::pack::{Block, HEAP_BYTES, pack};
use crate::{Allocation, AllocationId, Backing, Heap, MemoryRequirements, NativeCapabilities, TextureShape, Usage};

/// What the driver wants for each kind of texture. An answer may cost a driver call, so each is asked for once.
pub(super) struct Requirements<'a> {
    native: &'a NativeCapabilities<'a>,
    known: FxHashMap<(TextureShape, Usage, bool), MemoryRequirements>,
}

impl<'a> Requirements<'a> {
    pub fn new(native: &'a NativeCapabilities<'a>) -> Self {
        Self { native, known: FxHashMap::with_capacity_and_hasher(28, Default::default()) }
    }

    fn of(&mut self, texture: &TextureShape, usage: Usage, input: bool) -> MemoryRequirements {
        let ask = || (self.native.requirements)(texture, usage, input);
        *self.known.entry((texture.clone(), usage, input)).or_insert_with(ask)
    }
}

/// A texture with its place, counted across all heaps of its memory type.
struct Lot {
    allocation: AllocationId,
    needs: MemoryRequirements,
    offset: u64,
}

pub(super) struct Layout {
    /// By memory type.
    lots: Vec<Lot>,
    /// What all heaps take.
    pub bytes: u64,
    /// The most that is alive during one step.
    pub peak: u64,
    /// Each wgpu step at which textures are handed memory, which costs as much as a pass, after those textures' bytes.
    pub hand_overs: Vec<(u64, usize)>,
}

impl Layout {
    /// Places every transient texture that fits in a heap and is not `left_out`. Allocations are in the order of their first steps.
    pub fn new(
        allocations: &[Allocation],
        left_out: &[bool],
        requirements: &mut Requirements,
        through_wgpu: &[bool],
    ) -> Self {
        let mut lots = Vec::with_capacity(allocations.len());
        // By step: the bytes that come alive, and those that have died.
        let mut changes = vec![(0, 0); through_wgpu.len() + 1];
        for (id, allocation) in allocations.iter().enumerate().filter(|&(id, _)| !left_out[id]) {
            let (Backing::Transient, Some(texture)) = (allocation.backing, allocation.shape.texture()) else {
                continue;
            };
            let needs = requirements.of(texture, allocation.usage, allocation.input_attachment);
            if (1..=HEAP_BYTES).contains(&needs.bytes) && needs.alignment <= HEAP_BYTES {
                changes[allocation.steps.start].0 += needs.bytes;
                changes[allocation.steps.end].1 += needs.bytes;
                lots.push(Lot { allocation: id, needs, offset: 0 });
            }
        }
        lots.sort_by_key(|lot| lot.needs.memory_type);
        let mut bytes = 0;
        for lots in lots.chunk_by_mut(|a, b| a.needs.memory_type == b.needs.memory_type) {
            let block = |lot: &Lot| Block {
                bytes: lot.needs.bytes,
                alignment: lot.needs.alignment.max(1),
                steps: allocations[lot.allocation].steps.clone(),
            };
            let offsets = pack(&lots.iter().map(block).collect::<Vec<_>>());
            lots.iter_mut().zip(offsets).for_each(|(lot, offset)| lot.offset = offset);
            bytes += lots.iter().map(|lot| lot.offset + lot.needs.bytes).max().unwrap_or(0);
        }
        let births = through_wgpu.iter().zip(&changes).enumerate().filter(|(_, (wgpu, (born, _)))| **wgpu && *born > 0);
        let hand_overs = births.map(|(step, (_, &(born, _)))| (born, step)).collect();
        Self { lots, bytes, peak: peak(&changes), hand_overs }
    }

    /// Writes the places down. Small textures keep memory of their own where that saves a hand-over within `budget`.
    pub fn apply(mut self, allocations: &mut [Allocation], budget: u64) -> Vec<Heap> {
        self.hand_overs.sort_unstable();
        let affordable = self.hand_overs.iter().take_while(|(bytes, _)| {
            self.bytes += bytes;
            self.bytes <= budget
        });
        let mut spared: Vec<usize> = affordable.map(|&(_, step)| step).collect();
        spared.sort_unstable();

        let stretch = |lot: &Lot| (lot.needs.memory_type, lot.offset / HEAP_BYTES);
        self.lots.sort_by_key(stretch);
        let (mut heaps, mut current) = (Vec::new(), None);
        for lot in &self.lots {
            let allocation = &mut allocations[lot.allocation];
            allocation.bytes = lot.needs.bytes;
            if spared.binary_search(&allocation.steps.start).is_ok() {
                continue;
            }
            if current.replace(stretch(lot)) != Some(stretch(lot)) {
                heaps.push(Heap { bytes: 0, memory_type: lot.needs.memory_type });
            }
            let (heap, offset) = (heaps.len() - 1, lot.offset % HEAP_BYTES);
            heaps[heap].bytes = heaps[heap].bytes.max(offset + lot.needs.bytes);
            allocation.backing = Backing::Placed { heap, offset };
        }
        heaps
    }
}

/// Lays the placed textures of a plan of so many steps out for the shapes that they have now.
///
/// `None` if one no longer fits in a heap.
pub(crate) fn place_again(
    allocations: &mut [Allocation],
    steps: usize,
    native: &NativeCapabilities,
) -> Option<Vec<Heap>> {
    let left_out: Vec<_> = allocations.iter().map(|it| !matches!(it.backing, Backing::Placed { .. })).collect();
    let mut placed = 0;
    for (allocation, _) in allocations.iter_mut().zip(&left_out).filter(|(_, left_out)| !**left_out) {
        allocation.backing = Backing::Transient;
        placed += 1;
    }
    // Which hand-overs to spare has been decided, so no step counts as wgpu's.
    let layout = Layout::new(allocations, &left_out, &mut Requirements::new(native), &vec![false; steps]);
    (layout.lots.len() == placed).then(|| layout.apply(allocations, 0))
}

/// The most that is alive at once, given for each step the bytes that come alive and those that have died.
pub(crate) fn peak(changes: &[(u64, u64)]) -> u64 {
    let live = changes.iter().scan(0, |live, (born, dead)| {
        *live = *live + born - dead;
        Some(*live)
    });
    live.max().unwrap_or(0)
}
