//! Follows every mip and layer through the frame, and collects the barrier that each moment needs.

use super::{Barrier, ImageLayout, State, Transition, Uses, needs::Need};
use crate::{
    AllocationId, Aspect, Few, Location, Plan,
    region::{Region, RegionMap},
};

const USES: usize = Uses::all().bits().count_ones() as usize;

#[derive(Clone, Copy)]
struct History {
    layout: ImageLayout,
    /// The last write, or what waited for the last change of layout.
    source: Uses,
    written_at: u32,
    /// What can see that already.
    visible: Uses,
    /// What has read it since.
    reads: Uses,
    used_at: u32,
}

impl History {
    /// What a write has to wait for. Readers have waited for the source themselves.
    fn outstanding(&self) -> Uses {
        if self.reads.is_empty() { self.source } else { self.reads }
    }
}

pub(super) struct Tracker<'a> {
    plan: &'a Plan,
    /// By allocation. Empty until it is born or borrowed.
    histories: Vec<RegionMap<History>>,
    /// By allocation: the last uses of all earlier holders of its bytes. The validation layer follows no chain through
    /// bytes that are only padding to the holder in between.
    inherited: Vec<Uses>,
    now: u32,
    /// The last moment before which one use was made to wait for another, in all memory.
    waited: [[u32; USES]; USES],
    barrier: Barrier,
}

fn positions(uses: Uses) -> impl Iterator<Item = usize> {
    uses.iter().map(|one| one.bits().trailing_zeros() as usize)
}

impl<'a> Tracker<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let histories = vec![RegionMap::default(); plan.allocations.len()];
        let inherited = vec![Uses::empty(); plan.allocations.len()];
        Self { plan, histories, inherited, now: 1, waited: [[0; USES]; USES], barrier: Barrier::default() }
    }

    pub fn whole(&self, allocation: AllocationId) -> Region {
        Region::whole(&self.plan.allocations[allocation].shape)
    }

    pub fn knows(&self, allocation: AllocationId) -> bool {
        self.histories[allocation].values().next().is_some()
    }

    fn reset(&mut self, allocation: AllocationId, layout: ImageLayout, source: Uses, visible: Uses, reads: Uses) {
        let history = History { layout, source, written_at: self.now, visible, reads, used_at: self.now };
        self.histories[allocation] = RegionMap::filled(self.whole(allocation), history);
    }

    /// wgpu has brought it into a state. Between two equal states that only read, it records no barrier.
    pub fn borrow(&mut self, allocation: AllocationId, State { layout, uses }: State) {
        self.reset(allocation, layout, uses, uses, if uses.writes() { Uses::empty() } else { uses });
    }

    /// An owned texture takes over from others, and from what `waits` has waited for.
    pub fn inherit(&mut self, allocation: AllocationId, from: &[AllocationId], waits: Uses, first: Uses) {
        let histories = from.iter().flat_map(|&earlier| self.histories[earlier].values());
        let outstanding: Uses = histories.map(|history| history.outstanding()).collect();
        // A transition flushes only its own texture's writes.
        if outstanding.writes() {
            self.barrier.memory.widen(outstanding, first);
        }
        let older: Uses = from.iter().map(|&earlier| self.inherited[earlier]).collect();
        self.inherited[allocation] = outstanding | waits | older;
        self.reset(allocation, ImageLayout::Undefined, self.inherited[allocation], Uses::empty(), Uses::empty());
    }

    fn wait(&mut self, after: Uses, since: u32, before: Uses) {
        if positions(after).any(|earlier| positions(before).any(|later| self.waited[earlier][later] <= since)) {
            self.barrier.memory.widen(after, before);
        }
    }

    /// Prepares a region for a use in this moment.
    pub fn need(&mut self, allocation: AllocationId, region: Region, Need { uses, layout, leaves }: Need) {
        for (piece, mut history) in self.histories[allocation].within(region).collect::<Few<_>>() {
            if history.layout != layout {
                self.barrier.transitions.push(Transition {
                    location: Location { allocation, part: piece.part(Aspect::All) },
                    from: history.layout,
                    to: layout,
                    dependency: super::Dependency { after: history.outstanding(), before: uses },
                });
                (history.source, history.written_at) = (uses, self.now);
                (history.visible, history.reads) = (uses, Uses::empty());
            } else if uses.writes() {
                if !(history.reads.is_empty() && history.visible.contains(uses)) {
                    self.wait(history.outstanding(), history.used_at, uses);
                }
            } else if !history.visible.contains(uses) {
                self.wait(history.source, history.written_at, uses - history.visible);
                history.visible |= uses;
            }
            if uses.writes() {
                (history.source, history.written_at) = (uses, self.now);
                (history.visible, history.reads) = (Uses::empty(), Uses::empty());
            } else {
                history.reads |= uses;
            }
            self.histories[allocation].set(piece, History { layout: leaves, used_at: self.now, ..history });
        }
    }

    /// Leaves an allocation so that wgpu, which believes it to be in a state, waits for all that it has to.
    pub fn give_back(&mut self, allocation: AllocationId, state: State) {
        for (piece, history) in self.histories[allocation].within(self.whole(allocation)).collect::<Few<_>>() {
            let covered = state.uses.contains(history.outstanding());
            if history.layout != state.layout || !(covered && state.uses.writes()) {
                if history.layout == state.layout && !state.uses.contains(history.reads) {
                    self.wait(history.reads, history.used_at, state.uses);
                }
                self.need(allocation, piece, state.into());
            }
        }
    }

    /// Ends the moment, and gives the barrier that has to precede it.
    pub fn advance(&mut self) -> Barrier {
        let barrier = std::mem::take(&mut self.barrier);
        for earlier in positions(barrier.memory.after) {
            positions(barrier.memory.before).for_each(|later| self.waited[earlier][later] = self.now);
        }
        self.now += 1;
        barrier
    }
}
