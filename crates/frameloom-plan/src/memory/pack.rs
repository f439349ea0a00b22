//! Finds offsets at which blocks that are alive together do not overlap.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap},
    ops::Range,
};

use smallvec::SmallVec;

use super::peak;
use crate::defaults;

/// The largest allocation that every Vulkan driver grants. Offsets run on from one heap into the next.
pub(super) const HEAP_BYTES: u64 = 1 << 30;

/// With more pairs of blocks alive together than this for each block, packing by size would take quadratic time.
const MOST_NEIGHBOURS: usize = 32;

/// Up to this many blocks, looking through all of them is quicker than keeping lists of neighbours.
const FEW_BLOCKS: usize = 128;

/// How many orders are tried at most.
const ATTEMPTS: usize = 12;

pub(super) struct Block {
    pub bytes: u64,
    pub alignment: u64,
    pub steps: Range<usize>,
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

    /// The lowest offset at which it avoids the `taken` ranges, which come in the order of their starts.
    fn lowest_fit(&self, taken: impl Iterator<Item = (u64, u64)>) -> u64 {
        let mut offset = 0;
        for (start, end) in taken {
            if offset + self.bytes <= start {
                break;
            }
            if end > offset {
                offset = self.fit(end);
            }
        }
        offset
    }
}

/// The offset of each block. They must be in the order of their first steps.
pub(super) fn pack(blocks: &[Block]) -> Vec<u64> {
    // For each block, the later ones that begin while it is alive.
    let first_after = |block: &Block| blocks.partition_point(|other| other.steps.start < block.steps.end);
    let later: Vec<Range<usize>> = (1..).zip(blocks).map(|(next, block)| next..first_after(block)).collect();
    if later.iter().map(Range::len).sum::<usize>() > MOST_NEIGHBOURS * blocks.len() {
        pack_in_time_order(blocks)
    } else if blocks.len() <= FEW_BLOCKS {
        pack_by_size(blocks, &later, |order| place_few(blocks, order))
    } else {
        let neighbours = neighbours(&later);
        pack_by_size(blocks, &later, |order| place_many(blocks, &neighbours, order))
    }
}

type Neighbours = SmallVec<[u32; 8]>;

/// For each block, those that are alive together with it.
fn neighbours(later: &[Range<usize>]) -> Vec<Neighbours> {
    let mut lists = defaults::<Neighbours>(later.len());
    for (index, others) in later.iter().enumerate() {
        for other in others.clone() {
            lists[index].push(other as u32);
            lists[other].push(index as u32);
        }
    }
    lists
}

/// Places the largest first. Then, until the result is close to the most that is ever alive, tries again with the
/// blocks that reached above that moved forward.
fn pack_by_size(blocks: &[Block], later: &[Range<usize>], place: impl Fn(&[usize]) -> Vec<u64>) -> Vec<u64> {
    let mut changes = vec![(0, 0); blocks.len() + 1];
    for (index, block) in blocks.iter().enumerate() {
        changes[index].0 += block.bytes;
        changes[later[index].end].1 += block.bytes;
    }
    let peak = peak(&changes);
    let target = peak + peak / 50;
    let mut weights: Vec<u64> = blocks.iter().map(|block| block.bytes).collect();
    let mut order: Vec<usize> = (0..blocks.len()).collect();
    let mut best = (u64::MAX, Vec::new());
    for _ in 0..ATTEMPTS {
        order.sort_by_key(|&index| Reverse((weights[index], blocks[index].steps.len())));
        let offsets = place(&order);
        let ends = || blocks.iter().zip(&offsets).map(|(block, offset)| offset + block.bytes);
        weights.iter_mut().zip(ends()).filter(|&(_, end)| end > target).for_each(|(weight, _)| *weight *= 2);
        let end = ends().max().unwrap_or(0);
        if end < best.0 {
            best = (end, offsets);
        }
        if end <= target {
            break;
        }
    }
    best.1
}

/// Puts each block at the lowest offset that is free for all its life.
fn place_few(blocks: &[Block], order: &[usize]) -> Vec<u64> {
    let mut offsets = vec![0; blocks.len()];
    // By offset.
    let mut placed: Vec<(u64, &Block)> = Vec::with_capacity(blocks.len());
    for &index in order {
        let block = &blocks[index];
        let together = placed
            .iter()
            .filter(|(_, other)| other.steps.start < block.steps.end && block.steps.start < other.steps.end);
        let offset = block.lowest_fit(together.map(|&(start, other)| (start, start + other.bytes)));
        placed.insert(placed.partition_point(|&(start, _)| start <= offset), (offset, block));
        offsets[index] = offset;
    }
    offsets
}

/// The same as [`place_few`], looking only at each block's neighbours.
fn place_many(blocks: &[Block], neighbours: &[Neighbours], order: &[usize]) -> Vec<u64> {
    const UNPLACED: u64 = u64::MAX;
    let mut offsets = vec![UNPLACED; blocks.len()];
    let mut taken = Vec::new();
    for &index in order {
        let placed = neighbours[index].iter().map(|&other| other as usize).filter(|&other| offsets[other] != UNPLACED);
        taken.clear();
        taken.extend(placed.map(|other| (offsets[other], offsets[other] + blocks[other].bytes)));
        taken.sort_unstable();
        offsets[index] = blocks[index].lowest_fit(taken.iter().copied());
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

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn few_and_many_blocks_are_placed_alike(sizes in vec((1..=HEAP_BYTES / 2, 0..20u32, 1..12usize), 1..40)) {
            let block = |(index, &(bytes, shift, life)): (usize, &(u64, u32, usize))| Block { bytes, alignment: 1 << shift, steps: index..index + life };
            let blocks: Vec<Block> = sizes.iter().enumerate().map(block).collect();
            let later: Vec<_> = blocks.iter().map(|block| block.steps.start + 1..block.steps.end.min(blocks.len())).collect();
            let mut order: Vec<usize> = (0..blocks.len()).collect();
            order.sort_by_key(|&index| blocks[index].bytes);
            prop_assert_eq!(place_few(&blocks, &order), place_many(&blocks, &neighbours(&later), &order));
        }
    }
}
