//! Finds whose memory each owned texture takes over.

use std::collections::BTreeMap;

use super::is_owned;
use crate::{AllocationId, Backing, Few, Plan};

#[derive(Clone, Default)]
pub(super) struct Inheritance {
    /// The last holders of its bytes in this frame.
    pub from: Few<AllocationId>,
    /// Whether some of its bytes were last used by an earlier frame.
    pub from_last_frame: bool,
}

/// By allocation.
pub(super) fn inheritances(plan: &Plan) -> Vec<Inheritance> {
    let mut all = vec![Inheritance::default(); plan.allocations.len()];
    let mut owned: Vec<_> = (0..all.len()).filter(|&id| is_owned(&plan.allocations[id])).collect();
    owned.sort_by_key(|&id| plan.allocations[id].steps.start);
    // For each heap, the ranges that have been held, by their ends.
    let mut held = vec![BTreeMap::<u64, (u64, AllocationId)>::new(); plan.heaps.len()];
    for id in owned {
        let mut inherited = 0;
        let bytes = plan.allocations[id].bytes;
        if let Backing::Placed { heap, offset } = plan.allocations[id].backing {
            let (held, end) = (&mut held[heap], offset + bytes);
            let overlapping = held.range(offset + 1..).take_while(|(_, (start, _))| *start < end);
            for (old_end, (old_start, holder)) in overlapping.map(|(&end, &rest)| (end, rest)).collect::<Few<_>>() {
                held.remove(&old_end);
                held.extend((old_start < offset).then_some((offset, (old_start, holder))));
                held.extend((end < old_end).then_some((old_end, (end, holder))));
                inherited += old_end.min(end) - old_start.max(offset);
                all[id].from.push(holder);
            }
            held.insert(end, (offset, id));
        }
        all[id].from_last_frame = inherited < bytes;
    }
    all
}
