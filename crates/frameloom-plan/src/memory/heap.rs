//! Packs transient textures into byte ranges of a few heaps.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap},
    ops::Range,
};

use crate::{Allocation, AllocationId, Backing, Heap, NativeCapabilities};

/// The largest allocation that every Vulkan driver grants. Offsets run on from one heap into the next.
const HEAP_BYTES: u64 = 1 << 30;

/// Up to this many textures are packed by trying several orders, which takes quadratic time.
const CAREFUL_LIMIT: usize = 128;

struct Block {
    allocation: AllocationId,
    memory_type: u32,
    bytes: u64,
    alignment: u64,
    steps: Range<usize>,
}

impl Block {
    /// The first offset from `start` on at which it is aligned and lies within one heap.
    fn fit(&self, start: u64) -> u64 {
        let within = (start % HEAP_BYTES).next_multiple_of(self.alignment);
        if within + self.bytes <= HEAP_BYTES {
            start - start % HEAP_BYTES + within
        } else {
            start.next_multiple_of(HEAP_BYTES)
        }
    }
}

/// Places every transient texture that fits in a heap. Allocations are in the order of their first steps.
pub(super) fn place(allocations: &mut [Allocation], native: &NativeCapabilities) -> Vec<Heap> {
    let mut blocks = Vec::with_capacity(allocations.len());
    for (id, allocation) in allocations.iter().enumerate() {
        let (Backing::Transient, Some(texture)) = (allocation.backing, allocation.shape.texture()) else { continue };
        let needs = (native.requirements)(texture, allocation.usage, allocation.input_attachment);
        if (1..=HEAP_BYTES).contains(&needs.bytes) && needs.alignment <= HEAP_BYTES {
            blocks.push(Block {
                allocation: id,
                memory_type: needs.memory_type,
                bytes: needs.bytes,
                alignment: needs.alignment.max(1),
                steps: allocation.steps.clone(),
            });
        }
    }
    blocks.sort_by_key(|block| block.memory_type);
    let mut heaps: Vec<Heap> = Vec::new();
    for blocks in blocks.chunk_by(|a, b| a.memory_type == b.memory_type) {
        let offsets = if blocks.len() <= CAREFUL_LIMIT { pack_carefully(blocks) } else { pack_in_time_order(blocks) };
        let first = heaps.len();
        for (block, offset) in blocks.iter().zip(offsets) {
            let (heap, offset) = (first + (offset / HEAP_BYTES) as usize, offset % HEAP_BYTES);
            heaps.resize(heaps.len().max(heap + 1), Heap { bytes: 0, memory_type: block.memory_type });
            heaps[heap].bytes = heaps[heap].bytes.max(offset + block.bytes);
            allocations[block.allocation].backing = Backing::Placed { heap, offset };
            allocations[block.allocation].bytes = block.bytes;
        }
    }
    heaps
}

/// Places the largest first, then retries with the block that reached highest moved to the front, until the result is
/// close to the most that is ever alive.
fn pack_carefully(blocks: &[Block]) -> Vec<u64> {
    let alive = |step| blocks.iter().filter(|block| block.steps.contains(&step)).map(|block| block.bytes).sum::<u64>();
    let peak = blocks.iter().map(|block| alive(block.steps.start)).max().unwrap_or(0);
    let mut order: Vec<usize> = (0..blocks.len()).collect();
    order.sort_by_key(|&index| Reverse((blocks[index].bytes, blocks[index].steps.len())));
    let mut best = (u64::MAX, Vec::new());
    for _ in 0..(CAREFUL_LIMIT * 4 / blocks.len()).min(24) {
        let offsets = pack_in_order(blocks, &order);
        let ends = order.iter().enumerate().map(|(position, &index)| (offsets[index] + blocks[index].bytes, position));
        let (end, highest) = ends.max().unwrap_or_default();
        if end < best.0 {
            best = (end, offsets);
        }
        if end <= peak + peak / 100 {
            break;
        }
        order[..=highest].rotate_right(1);
    }
    best.1
}

/// Puts each block at the lowest offset that is free for all its life.
fn pack_in_order(blocks: &[Block], order: &[usize]) -> Vec<u64> {
    let mut offsets = vec![0; blocks.len()];
    let mut by_offset: Vec<usize> = Vec::with_capacity(blocks.len());
    for &index in order {
        let block = &blocks[index];
        let mut offset = 0;
        for &other in &by_offset {
            if blocks[other].steps.start < block.steps.end && block.steps.start < blocks[other].steps.end {
                if offset + block.bytes <= offsets[other] {
                    break;
                }
                offset = block.fit(offset.max(offsets[other] + blocks[other].bytes));
            }
        }
        offsets[index] = offset;
        by_offset.insert(by_offset.partition_point(|&other| offsets[other] <= offset), index);
    }
    offsets
}

/// Allocates and frees as the frame runs, each time from the smallest gap that is large enough.
fn pack_in_time_order(blocks: &[Block]) -> Vec<u64> {
    let mut gaps = Gaps::default();
    gaps.free(0..u64::MAX / 2);
    let mut alive = BinaryHeap::<Reverse<(usize, u64, u64)>>::new();
    let place = |block: &Block| {
        while let Some(&Reverse((_, start, end))) = alive.peek().filter(|entry| entry.0.0 <= block.steps.start) {
            alive.pop();
            gaps.free(start..end);
        }
        let offset = gaps.take(block);
        alive.push(Reverse((block.steps.end, offset, offset + block.bytes)));
        offset
    };
    blocks.iter().map(place).collect()
}

/// Free ranges, of which the last is endless.
#[derive(Default)]
struct Gaps {
    ends: BTreeMap<u64, u64>,
    by_size: BTreeSet<(u64, u64)>,
}

impl Gaps {
    fn remove(&mut self, start: u64) -> Option<u64> {
        let end = self.ends.remove(&start)?;
        self.by_size.remove(&(end - start, start));
        Some(end)
    }

    fn free(&mut self, Range { mut start, end }: Range<u64>) {
        if start == end {
            return;
        }
        if let Some((&before, _)) = self.ends.range(..start).next_back().filter(|&(_, &end)| end == start) {
            self.remove(before);
            start = before;
        }
        let end = self.remove(end).unwrap_or(end);
        self.ends.insert(start, end);
        self.by_size.insert((end - start, start));
    }

    fn take(&mut self, block: &Block) -> u64 {
        // Alignment may spoil a gap; after a few of those, the endless one serves.
        let mut candidates = self.by_size.range((block.bytes, 0)..).take(4).chain(self.by_size.last());
        let gap = candidates.find(|&&(size, start)| block.fit(start) + block.bytes <= start + size);
        let (size, start) = gap.copied().unwrap_or_default();
        let offset = block.fit(start);
        self.remove(start);
        self.free(start..offset);
        self.free(offset + block.bytes..start + size);
        offset
    }
}
