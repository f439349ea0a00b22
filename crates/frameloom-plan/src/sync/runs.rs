//! Divides a plan into native runs, and decides what crosses between them and wgpu's steps.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    NativeRun, Options, Schedule, State, StepBarriers, Uses,
    heap::{Inheritance, inheritances},
    is_owned,
    needs::{self, Moment, Needs},
    pass,
    tracker::Tracker,
};
use crate::{AllocationId, Frame, Plan, StepKind};

struct Scheduler<'a> {
    plan: &'a Plan,
    /// By step.
    moments: &'a [Vec<Moment>],
    inheritances: Vec<Inheritance>,
    /// By allocation: the step after the last of wgpu's that uses it.
    wgpu_until: Vec<usize>,
    /// Owned textures that wgpu has used since they were last in their rest state.
    with_wgpu: BTreeSet<AllocationId>,
    /// The first uses of memory that an earlier frame had.
    opening: Uses,
    tracker: Tracker<'a>,
    schedule: Schedule,
}

/// Works out the barriers of a plan's native steps. `frame` is the one that was planned.
pub fn schedule(frame: &Frame, plan: &Plan, options: Options) -> Schedule {
    let frame = plan.as_run(frame);
    let sampled = needs::sampled_layouts(frame, plan);
    let needs = Needs { frame, plan, options, sampled: &sampled };
    let (mut steps, mut moments) = (Vec::new(), Vec::new());
    let mut wgpu_until = vec![0; plan.allocations.len()];
    for (index, step) in plan.steps.iter().enumerate() {
        let pass = match &step.kind {
            StepKind::Render(render) => pass::derive(render, options.store_none),
            _ => Default::default(),
        };
        moments.push(needs.of(step, &pass));
        steps.push(if step.native { StepBarriers { barriers: Vec::new(), pass } } else { StepBarriers::default() });
        if !step.native {
            allocations(&moments[index]).for_each(|allocation| wgpu_until[allocation] = index + 1);
        }
    }
    let rest_states =
        plan.allocations.iter().zip(&sampled).map(|(one, &sampled)| needs::rest_state(one, sampled)).collect();
    let scheduler = Scheduler {
        plan,
        moments: &moments,
        inheritances: inheritances(plan),
        wgpu_until,
        with_wgpu: BTreeSet::new(),
        opening: Uses::empty(),
        tracker: Tracker::new(plan),
        schedule: Schedule { runs: Vec::new(), steps, rest_states, sampled, returned: Vec::new() },
    };
    scheduler.finish(options.steps_per_submit)
}

fn allocations(moments: &[Moment]) -> impl Iterator<Item = AllocationId> {
    moments.iter().flatten().map(|&(allocation, ..)| allocation)
}

impl Scheduler<'_> {
    fn finish(mut self, steps_per_submit: usize) -> Schedule {
        let (plan, moments, mut index) = (self.plan, self.moments, 0);
        while index < plan.steps.len() {
            let room = steps_per_submit - index % steps_per_submit;
            let native = plan.steps[index..].iter().take(room).take_while(|step| step.native).count();
            if native > 0 || allocations(&moments[index]).any(|allocation| self.awaits_memory(allocation)) {
                self.run(index, index + native);
            }
            index += native;
            if native == room {
                continue;
            }
            let used = moments.get(index).into_iter().flat_map(|moments| allocations(moments));
            self.with_wgpu.extend(used.filter(|&allocation| is_owned(&plan.allocations[allocation])));
            index += 1;
        }
        if let Some(first) = self.schedule.runs.first_mut().filter(|_| !self.opening.is_empty()) {
            first.opening.widen(Uses::all(), self.opening);
        }
        self.schedule.returned.extend(self.with_wgpu);
        self.schedule
    }

    fn awaits_memory(&self, allocation: AllocationId) -> bool {
        is_owned(&self.plan.allocations[allocation]) && !self.tracker.knows(allocation)
    }

    fn inherit(&mut self, allocation: AllocationId, first: Uses) {
        let Inheritance { from, from_last_frame } = &self.inheritances[allocation];
        let waits = if *from_last_frame { first } else { Uses::empty() };
        self.opening |= waits;
        self.tracker.inherit(allocation, from, waits, first);
    }

    fn run(&mut self, start: usize, end: usize) {
        let (plan, moments) = (self.plan, self.moments);
        let mut used = BTreeMap::<AllocationId, Uses>::new();
        for &(allocation, _, need) in moments[start..end].iter().flatten().flatten() {
            *used.entry(allocation).or_default() |= need.uses;
        }
        let rest = |(&allocation, uses): (&AllocationId, &Uses)| match plan.allocations[allocation].shape.texture() {
            Some(_) => (allocation, self.schedule.rest_states[allocation]),
            None => (allocation, needs::buffer_rest_state(uses.writes())),
        };
        let (owned, foreign): (Vec<(_, State)>, _) =
            used.iter().map(rest).partition(|&(allocation, _)| is_owned(&plan.allocations[allocation]));

        // A texture whose last step is past returns to its rest state too, while its memory is still its own.
        let returns = |id: &AllocationId| used.contains_key(id) || plan.allocations[*id].steps.end <= start;
        let mut borrowed = foreign.clone();
        borrowed.extend(self.with_wgpu.extract_if(.., returns).map(|id| (id, self.schedule.rest_states[id])));
        borrowed.iter().for_each(|&(allocation, state)| self.tracker.borrow(allocation, state));

        for (index, moments) in moments.iter().enumerate().take(end).skip(start) {
            for moment in moments {
                for &(allocation, region, need) in moment {
                    if self.awaits_memory(allocation) {
                        self.inherit(allocation, need.uses);
                    }
                    self.tracker.need(allocation, region, need);
                }
                self.schedule.steps[index].barriers.push(self.tracker.advance());
            }
        }

        let wanted_later = owned.into_iter().filter(|&(allocation, _)| self.wgpu_until[allocation] > end);
        for (allocation, state) in wanted_later.chain(foreign) {
            self.tracker.give_back(allocation, state);
        }
        let handed_over = self.hand_over(end);
        let closing = self.tracker.advance();
        self.schedule.runs.push(NativeRun {
            steps: start..end,
            borrowed,
            closing,
            handed_over,
            ..NativeRun::default()
        });
    }

    /// Readies the textures of wgpu's coming steps for as long as their memory is free already: a run of their own
    /// would cost as much as a pass.
    fn hand_over(&mut self, end: usize) -> Vec<AllocationId> {
        let (plan, mut handed_over) = (self.plan, Vec::new());
        for (_, moments) in plan.steps.iter().zip(self.moments).skip(end).take_while(|(step, _)| !step.native) {
            let mut blocked = false;
            for allocation in allocations(moments) {
                if !self.awaits_memory(allocation) {
                    continue;
                }
                if self.inheritances[allocation].from.iter().any(|&from| plan.allocations[from].steps.end > end) {
                    blocked = true;
                    continue;
                }
                let rest = self.schedule.rest_states[allocation];
                self.inherit(allocation, rest.uses);
                self.tracker.need(allocation, self.tracker.whole(allocation), rest.into());
                handed_over.push(allocation);
            }
            if blocked {
                break;
            }
        }
        handed_over
    }
}
