//! Writes the stages' results down as a plan.

use crate::{
    Aspect, Context, Few, Frame, Group, Place, RenderStep, Step, StepKind, Transfer, Write,
    cull::Survivors,
    defaults,
    fuse::Fusion,
    memory::Memory,
    merge::Batch,
    program::{Program, Task, TaskKind, Use, Via},
    version::Versions,
};

pub(crate) fn places(
    frame: &Frame,
    versions: &Versions,
    survivors: &Survivors,
    fusion: &Fusion,
    program: &Program,
    memory: &Memory,
) -> Vec<Few<Place>> {
    let mut places = defaults::<Few<Place>>(frame.nodes.len());
    for (id, node) in frame.nodes.iter().enumerate().filter(|&(id, _)| survivors.live[id]) {
        places[id].reserve_exact(node.accesses.len());
        places[id].extend(node.accesses.iter().map(|_| Place::Fallback));
        for (index, producer) in fusion.reads(versions, id) {
            places[id][index] = Place::Fused { producer };
        }
        if fusion.is_folded(id)
            && let Some(index) = node.accesses.iter().position(|access| access.role.writes())
        {
            places[id][index] = Place::Fused { producer: id };
        }
    }
    for used in program.tasks.iter().flat_map(|task| &task.uses) {
        let Some(access) = used.access.map(|index| index as usize) else { continue };
        let location = memory.location(used.image, used.region, frame.nodes[used.node].accesses[access].part.aspect);
        places[used.node][access] = match used.via {
            Via::Input(index) => Place::Input { index: index as usize, location },
            _ => Place::Memory(location),
        };
    }
    places
}

/// `passes` are the render passes, last first.
pub(crate) fn steps(
    context: Context,
    program: &Program,
    batches: Vec<Batch>,
    mut passes: Vec<RenderStep>,
    memory: &Memory,
) -> Vec<Step> {
    let mut step_of = vec![0; program.tasks.len()];
    for (index, batch) in batches.iter().enumerate() {
        batch.tasks.iter().for_each(|&task| step_of[task] = index);
    }
    let step = |batch: Batch| {
        let tasks = || batch.tasks.iter().map(|&task| &program.tasks[task]);
        let kind = match (batch.pass.as_ref().and_then(|_| passes.pop()), program.tasks[batch.tasks[0]].kind) {
            (Some(pass), _) => StepKind::Render(pass),
            (None, TaskKind::Compute) => StepKind::Compute,
            (None, TaskKind::Raw) => StepKind::Raw,
            (None, _) => StepKind::Copy(tasks().filter_map(|task| transfer(task, memory)).collect()),
        };
        let not_native = batch.not_native(program).cloned();
        let mut groups = Vec::with_capacity(batch.tasks.len());
        for task in tasks().filter(|task| !task.nodes.is_empty()) {
            groups.push(Group { nodes: Few::from_slice(&task.nodes), subpass: task.subpass });
        }
        Step {
            kind,
            groups,
            native: context.capabilities.native.is_some() && not_native.is_none(),
            not_native,
            added: tasks().filter_map(|task| task.added.clone()).collect(),
            reason: batch.reason,
            apart_from: batch.apart_from.map(|task| (step_of[task], program.tasks[task].node)),
        }
    };
    batches.into_iter().map(step).collect()
}

fn transfer(task: &Task, memory: &Memory) -> Option<Transfer> {
    let location = |used: &Use| memory.location(used.image, used.region, Aspect::All);
    match (task.kind, &task.uses[..]) {
        (TaskKind::Transfer, [to @ Use { write: Some(Write::Clear(value)), .. }]) => {
            Some(Transfer::Clear(location(to), *value))
        }
        (TaskKind::Transfer, [from, to]) => Some(Transfer::Copy { from: location(from), to: location(to) }),
        _ => None,
    }
}
