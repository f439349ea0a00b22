//! Proves a schedule right by playing it against a model of Vulkan and wgpu. It shares no logic with the scheduler.

/// Returns a formatted fault unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($fault:tt)+) => {
        $condition.then_some(()).ok_or_else(|| format!($($fault)+))?
    };
}

mod memory;
mod pass;

use self::memory::Memory;
use super::{Barrier, ImageLayout, Options, Schedule, State, Uses, is_owned};
use crate::{AllocationId, Backing, Frame, Group, Location, NodeKind, Place, Plan, Role, StepKind, Transfer};

/// A use, the layouts that suit it, and the one that it leaves if that differs.
type Access<'a> = (&'a Location, Uses, Vec<ImageLayout>, Option<ImageLayout>);

struct Checker<'a> {
    frame: &'a Frame,
    plan: &'a Plan,
    options: Options<'a>,
    schedule: &'a Schedule,
    memory: Memory<'a>,
    /// By allocation: what wgpu believes, or `None` while only wgpu knows.
    beliefs: Vec<Option<State>>,
}

/// Checks that every native use finds its layout and waits for all that it conflicts with whichever nodes are skipped,
/// that heap memory changes hands safely, and that wgpu finds everything as it believes it to be.
///
/// # Errors
///
/// The first fault, in words.
pub fn check(frame: &Frame, plan: &Plan, options: Options, schedule: &Schedule) -> Result<(), String> {
    let frame = plan.as_run(frame);
    let beliefs = plan.allocations.iter().zip(&schedule.rest_states).map(|(one, &rest)| is_owned(one).then_some(rest));
    let mut checker = Checker { frame, plan, options, schedule, memory: Memory::new(plan), beliefs: beliefs.collect() };
    let mut next = 0;
    for run in &schedule.runs {
        (next..run.steps.start).try_for_each(|step| checker.wgpu_step(step))?;
        run.borrowed.iter().try_for_each(|&(id, state)| checker.borrow(id, state))?;
        checker.memory.barrier(&Barrier { memory: run.opening, transitions: Vec::new() })?;
        for step in run.steps.clone() {
            checker.native_step(step).map_err(|fault| format!("step {step}: {fault}"))?;
        }
        checker.memory.barrier(&run.closing).map_err(|fault| format!("after {:?}: {fault}", run.steps))?;
        next = run.steps.end;
    }
    (next..plan.steps.len()).try_for_each(|step| checker.wgpu_step(step))?;
    schedule.returned.iter().try_for_each(|&id| checker.borrow(id, schedule.rest_states[id]))?;
    for (id, allocation) in plan.allocations.iter().enumerate() {
        match is_owned(allocation) {
            true => {
                ensure!(checker.beliefs[id] == Some(schedule.rest_states[id]), "{id} does not end in its rest state")
            }
            false => checker.lend(id)?,
        }
    }
    Ok(())
}

impl<'a> Checker<'a> {
    /// wgpu takes an allocation over.
    fn lend(&mut self, id: AllocationId) -> Result<(), String> {
        self.memory.holds(id)?;
        self.beliefs[id].take().map_or(Ok(()), |belief| self.memory.rests(id, belief))
    }

    fn borrow(&mut self, id: AllocationId, state: State) -> Result<(), String> {
        self.lend(id)?;
        self.memory.enter(id, state);
        self.beliefs[id] = Some(state);
        Ok(())
    }

    fn wgpu_step(&mut self, index: usize) -> Result<(), String> {
        let (plan, step) = (self.plan, &self.plan.steps[index]);
        ensure!(!step.native, "step {index} is native and in no run");
        let places = step.groups.iter().flat_map(|group| &group.nodes).flat_map(|&node| &plan.places[node]);
        let mut used: Vec<_> =
            places.filter_map(|place| if let Place::Memory(at) = place { Some(at) } else { None }).collect();
        match &step.kind {
            StepKind::Render(render) => {
                for attachment in &render.attachments {
                    let allocation = &plan.allocations[attachment.location.allocation];
                    let discards = attachment.ops.iter().chain(&attachment.stencil_ops).any(|ops| !ops.store);
                    let revived = plan.steps[index..allocation.steps.end].iter().any(|later| later.native);
                    let harmless = !(discards && revived) || allocation.backing == Backing::Memoryless;
                    ensure!(harmless, "step {index}: wgpu would zero what a native step writes after this discard");
                }
                used.extend(render.attachments.iter().flat_map(|one| one.resolve.iter().chain([&one.location])));
            }
            StepKind::Copy(transfers) => used.extend(transfers.iter().flat_map(transferred).map(|access| access.0)),
            _ => {}
        }
        used.into_iter().try_for_each(|at| self.lend(at.allocation)).map_err(|fault| format!("step {index}: {fault}"))
    }

    fn native_step(&mut self, index: usize) -> Result<(), String> {
        let (step, synced) = (&self.plan.steps[index], &self.schedule.steps[index]);
        ensure!(step.native, "it is wgpu's and in a run");
        let groups = step.groups.iter().map(|group| self.reached(group));
        let moments: Vec<Vec<Access>> = match &step.kind {
            StepKind::Render(render) => {
                vec![groups.flatten().chain(pass::check(render, &synced.pass, self.options.store_none)?).collect()]
            }
            StepKind::Copy(transfers) => transfers.iter().map(transferred).chain(groups).collect(),
            _ => groups.collect(),
        };
        ensure!(moments.len() == synced.barriers.len(), "it has {} barriers", synced.barriers.len());
        for (accesses, barrier) in moments.iter().zip(&synced.barriers) {
            let unknown = accesses.iter().find(|(at, ..)| self.beliefs[at.allocation].is_none());
            ensure!(unknown.is_none(), "{unknown:?} is not borrowed");
            self.memory.barrier(barrier)?;
            self.memory.access(accesses)?;
        }
        Ok(())
    }

    fn reached(&self, group: &Group) -> Vec<Access<'a>> {
        let mut all = Vec::new();
        for &id in &group.nodes {
            let node = &self.frame.nodes[id];
            for (index, (access, place)) in node.accesses.iter().zip(&self.plan.places[id]).enumerate() {
                let Place::Memory(at) = place else { continue };
                let shader = |[vertex, fragment, compute]: [Uses; 3]| match node.kind {
                    NodeKind::Dispatch => compute,
                    NodeKind::Draw | NodeKind::Pixel(_) if (self.options.in_vertex_stage)(id, index) => {
                        vertex | fragment
                    }
                    _ => fragment,
                };
                let read = shader([Uses::VERTEX_READ, Uses::FRAGMENT_READ, Uses::COMPUTE_READ]);
                let (uses, layouts) = match access.role {
                    Role::Sampled { .. } => match (self.schedule.sampled[at.allocation], at.part.aspect) {
                        (ImageLayout::ReadOnly, crate::Aspect::Depth) => {
                            (read, vec![ImageLayout::ReadOnly, ImageLayout::StencilOnly])
                        }
                        (ImageLayout::ReadOnly, crate::Aspect::Stencil) => {
                            (read, vec![ImageLayout::ReadOnly, ImageLayout::DepthOnly])
                        }
                        (layout, _) => (read, vec![layout]),
                    },
                    Role::StorageRead => (read, vec![ImageLayout::General]),
                    Role::StorageWrite { .. } => (
                        shader([Uses::VERTEX_WRITE, Uses::FRAGMENT_WRITE, Uses::COMPUTE_WRITE]),
                        vec![ImageLayout::General],
                    ),
                    Role::Uniform => {
                        (shader([Uses::VERTEX_UNIFORM, Uses::FRAGMENT_UNIFORM, Uses::COMPUTE_UNIFORM]), vec![])
                    }
                    Role::Vertex | Role::Index => (Uses::GEOMETRY, vec![]),
                    Role::Indirect => (Uses::INDIRECT, vec![]),
                    Role::CopySource => (Uses::COPY_READ, vec![ImageLayout::CopySource]),
                    Role::CopyDestination(_) | Role::QueryResults => {
                        (Uses::COPY_WRITE, vec![ImageLayout::CopyDestination])
                    }
                    _ => continue,
                };
                all.push((at, uses, layouts, None));
            }
        }
        all
    }
}

fn transferred(transfer: &Transfer) -> Vec<Access<'_>> {
    let written = |to| (to, Uses::COPY_WRITE, vec![ImageLayout::CopyDestination], None);
    match transfer {
        Transfer::Clear(to, _) => vec![written(to)],
        Transfer::Copy { from, to } => vec![(from, Uses::COPY_READ, vec![ImageLayout::CopySource], None), written(to)],
    }
}
