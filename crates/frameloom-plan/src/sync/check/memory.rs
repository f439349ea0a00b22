//! Memory as Vulkan's rules see it: every access stays on record, with what has been made to wait for it.

use std::collections::BTreeMap;

use crate::{
    AllocationId, Backing, Location, Part, Plan,
    sync::{Barrier, Dependency, ImageLayout, State, Uses, is_owned},
};

/// The pipeline stages of some uses, a bit each.
fn stages(uses: Uses) -> u8 {
    let members = [
        Uses::INDIRECT,
        Uses::GEOMETRY,
        Uses::VERTEX_UNIFORM | Uses::VERTEX_READ | Uses::VERTEX_WRITE,
        Uses::FRAGMENT_UNIFORM | Uses::FRAGMENT_READ | Uses::FRAGMENT_WRITE | Uses::INPUT,
        Uses::DEPTH_TEST | Uses::DEPTH_WRITE,
        Uses::COLOR,
        Uses::COMPUTE_UNIFORM | Uses::COMPUTE_READ | Uses::COMPUTE_WRITE,
        Uses::COPY_READ | Uses::COPY_WRITE,
    ];
    (0..).zip(members).filter(|&(_, members)| uses.intersects(members)).map(|(bit, _)| 1 << bit).sum()
}

/// One use, or with none a change of layout.
#[derive(Clone, Copy, Debug)]
struct Event {
    by: Uses,
    /// The stages that wait for it.
    waiting: u8,
    /// Whether it wrote something that no barrier has flushed yet.
    unflushed: bool,
    /// The uses that see what it wrote.
    seen_by: Uses,
}

impl Event {
    fn new(by: Uses) -> Self {
        let seen_by = if by.writes() { Uses::empty() } else { Uses::all() };
        Self { by, waiting: 0, unflushed: by.writes(), seen_by }
    }

    /// What a barrier leaves behind it.
    fn barrier(before: Uses) -> Self {
        Self { by: Uses::empty(), waiting: stages(before), unflushed: false, seen_by: before }
    }

    fn is_caught_by(&self, after: Uses) -> bool {
        stages(after) & (stages(self.by) | self.waiting) != 0
    }

    fn is_flushed_by(&self, after: Uses) -> bool {
        !self.unflushed || after.contains(self.by)
    }
}

#[derive(Clone)]
struct Cell {
    layout: ImageLayout,
    events: Vec<Event>,
}

pub(super) struct Memory<'a> {
    plan: &'a Plan,
    /// By allocation, mip and layer.
    cells: BTreeMap<(AllocationId, u32, u32), Cell>,
    /// The owned textures whose memory is or was theirs, in order.
    born: Vec<AllocationId>,
}

fn keys(location: &Location) -> impl Iterator<Item = (AllocationId, u32, u32)> + use<> {
    let Location { allocation, part: Part { mips, layers, .. } } = location.clone();
    mips.flat_map(move |mip| layers.clone().map(move |layer| (allocation, mip, layer)))
}

impl<'a> Memory<'a> {
    /// Owned memory starts with anything at all under way, from an earlier frame.
    pub fn new(plan: &'a Plan) -> Self {
        let mut memory = Self { plan, cells: BTreeMap::new(), born: Vec::new() };
        for id in 0..plan.allocations.len() {
            let cell = Cell { layout: ImageLayout::Undefined, events: Uses::all().iter().map(Event::new).collect() };
            memory.cells.extend(keys(&memory.whole(id)).map(|key| (key, cell.clone())));
        }
        memory
    }

    fn whole(&self, allocation: AllocationId) -> Location {
        Location { allocation, part: Part::whole(&self.plan.allocations[allocation].shape) }
    }

    fn overlap(&self, a: AllocationId, b: AllocationId) -> bool {
        let [(a, a_bytes), (b, b_bytes)] =
            [a, b].map(|id| &self.plan.allocations[id]).map(|one| (one.backing, one.bytes));
        matches!((a, b), (Backing::Placed { heap, offset: a }, Backing::Placed { heap: other, offset: b })
            if heap == other && a < b + b_bytes && b < a + a_bytes)
    }

    /// Fails if an owned texture's memory is not its own now.
    pub fn holds(&self, id: AllocationId) -> Result<(), String> {
        let latest = self.born.iter().rfind(|&&other| other == id || self.overlap(id, other));
        ensure!(!is_owned(&self.plan.allocations[id]) || latest == Some(&id), "{latest:?} has the memory of {id}");
        Ok(())
    }

    pub fn barrier(&mut self, barrier: &Barrier) -> Result<(), String> {
        let before = self.cells.clone();
        let all = barrier.transitions.iter().map(|transition| transition.dependency).chain([barrier.memory]);
        for (key, cell) in &mut self.cells {
            for (event, was) in cell.events.iter_mut().zip(&before[key].events) {
                for Dependency { before, .. } in all.clone().filter(|one| was.is_caught_by(one.after)) {
                    event.waiting |= stages(before);
                }
                if was.is_caught_by(barrier.memory.after) && was.is_flushed_by(barrier.memory.after) {
                    (event.unflushed, event.seen_by) = (false, event.seen_by | barrier.memory.before);
                }
            }
        }
        for transition in &barrier.transitions {
            let (id, after) = (transition.location.allocation, transition.dependency.after);
            if is_owned(&self.plan.allocations[id]) && !self.born.contains(&id) {
                self.born.push(id);
            }
            self.holds(id)?;
            let earlier = self.born.iter().filter(|&&other| other != id && self.overlap(id, other));
            for key in earlier
                .flat_map(|&other| keys(&self.whole(other)))
                .filter(|_| transition.from == ImageLayout::Undefined)
            {
                let mut events = before[&key].events.iter().zip(&self.cells[&key].events);
                let safe = events.all(|(was, now)| was.is_caught_by(after) && !now.unflushed);
                ensure!(safe, "{id} takes over from {key:?} without waiting for it");
            }
            for key in keys(&transition.location) {
                let Cell { layout, events } = &before[&key];
                ensure!(*layout == transition.from, "{key:?} leaves {:?} and is in {layout:?}", transition.from);
                let missed = events.iter().find(|event| !(event.is_caught_by(after) && event.is_flushed_by(after)));
                ensure!(missed.is_none(), "{key:?} changes layout without waiting for {missed:?}");
                let events = vec![Event::barrier(transition.dependency.before)];
                self.cells.insert(key, Cell { layout: transition.to, events });
            }
        }
        Ok(())
    }

    /// Uses that happen together: each with the layouts that suit it, and the one that it leaves if that differs.
    ///
    /// No use erases an earlier one, so the result holds whichever of them are skipped.
    pub fn access(&mut self, all: &[(&Location, Uses, Vec<ImageLayout>, Option<ImageLayout>)]) -> Result<(), String> {
        for (location, uses, layouts, _) in all {
            self.holds(location.allocation)?;
            let is_buffer = self.plan.allocations[location.allocation].shape.texture().is_none();
            for key in keys(location) {
                let Cell { layout, events } = &self.cells[&key];
                ensure!(is_buffer || layouts.contains(layout), "{key:?} is in {layout:?} for {uses:?}");
                let waited = |event: &Event| event.waiting & stages(*uses) == stages(*uses);
                let missed =
                    events.iter().find(|event| !event.seen_by.contains(*uses) || (uses.writes() && !waited(event)));
                ensure!(missed.is_none(), "{uses:?} of {key:?} does not wait for {missed:?}");
            }
        }
        for (location, uses, _, leaves) in all {
            for key in keys(location) {
                self.cells.entry(key).and_modify(|cell| {
                    cell.events.extend(uses.iter().map(Event::new));
                    cell.layout = leaves.unwrap_or(cell.layout);
                });
            }
        }
        Ok(())
    }

    /// Fails unless wgpu, believing this state, would order its own work rightly after all that has happened.
    pub fn rests(&self, id: AllocationId, State { layout, uses }: State) -> Result<(), String> {
        self.holds(id)?;
        for key in keys(&self.whole(id)) {
            let cell = &self.cells[&key];
            ensure!(cell.layout == layout, "wgpu believes {key:?} to be in {layout:?}, not {:?}", cell.layout);
            // In a state that only reads, wgpu goes on reading without a barrier.
            let safe = |event: &&Event| {
                event.is_caught_by(uses) && event.is_flushed_by(uses) && (uses.writes() || event.seen_by.contains(uses))
            };
            let missed = cell.events.iter().find(|event| !safe(event));
            ensure!(missed.is_none(), "wgpu would not wait for {missed:?} of {key:?}");
        }
        Ok(())
    }

    /// wgpu brings an allocation into a state. Reads in that same state may still be under way.
    pub fn enter(&mut self, id: AllocationId, State { layout, uses }: State) {
        let reads = uses.iter().filter(|_| !uses.writes()).map(Event::new);
        let cell = Cell { layout, events: reads.chain([Event::barrier(uses)]).collect() };
        self.cells.extend(keys(&self.whole(id)).map(|key| (key, cell.clone())));
    }
}
