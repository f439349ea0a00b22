//! Gathers raster tasks into render passes and subpass chains, wherever the work between them can move aside.

mod levels;
mod pass;

use smallvec::{SmallVec, smallvec};

use self::levels::{Levels, Obstacle};
pub(crate) use self::pass::{Pass, Target};
use crate::{
    Backing, Context, Few, Optimization, Reason, Write,
    depend::Edges,
    program::{Program, Task, TaskId, TaskKind, Use, Via},
};

/// How many render passes a task tries to join. The bound keeps planning linear.
const MOST_TRIES: usize = 4;

/// What an earlier task's render pass offers a later task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Promise {
    /// Only a reason to give: it draws what the later one needs.
    Nothing,
    /// A better reason: the later one would read it on the tile, if chains could form.
    Reason,
    /// The later one would read it on the tile, but for an obstacle.
    Hindered,
    /// They share an attachment, or the later one can read it on the tile.
    Saving,
}

/// Tasks that run as one step.
pub(crate) struct Batch {
    pub tasks: Few<TaskId>,
    pub pass: Option<Box<Pass>>,
    /// Why it is not part of an earlier one.
    pub reason: Reason,
    pub apart_from: Option<TaskId>,
}

impl Batch {
    /// Why wgpu records it although there is a native executor.
    pub fn not_native<'a>(&self, program: &'a Program) -> Option<&'a Reason> {
        self.tasks.iter().find_map(|&task| program.tasks[task].not_native.as_ref())
    }
}

pub(crate) struct Batches {
    /// In the order of their first tasks.
    pub all: Vec<Batch>,
    /// By task.
    pub batch_of: Vec<usize>,
    /// By batch: sorting by this respects every edge.
    pub level: Vec<u64>,
    /// Whether some task stays apart from a pass that it shares an attachment with, or could read on the tile.
    pub missed_a_saving: bool,
    /// Whether a task that had joined a pass out of turn may be the cause of that.
    pub missed_after_a_move: bool,
}

struct Merger<'a> {
    context: Context<'a>,
    edges: &'a Edges,
    batches: Vec<Batch>,
    levels: Levels,
}

pub(crate) fn merge(context: Context, program: &mut Program, edges: &Edges) -> Batches {
    let mut merger = Merger {
        context,
        edges,
        batches: Vec::with_capacity(program.tasks.len()),
        levels: Levels::new(program.tasks.len()),
    };
    let (mut missed_a_saving, mut missed_after_a_move, mut moved) = (false, false, false);
    for id in 0..program.tasks.len() {
        let is_render = program.tasks[id].kind == TaskKind::Render;
        let partners = if is_render { merger.partners(program, id) } else { Few::new() };
        let tries = partners.iter().take_while(|(promise, _)| *promise == Promise::Saving).count().clamp(1, MOST_TRIES);
        let mut refusal = None;
        let batches =
            partners.iter().take(tries).map(|&(_, partner)| merger.levels.batch_of[partner]).collect::<Few<_>>();
        let joined = batches.into_iter().find(|&batch| match merger.join(program, id, batch) {
            Ok(()) => true,
            Err(reason) => {
                refusal.get_or_insert(reason);
                false
            }
        });
        let missed = partners.iter().filter(|(promise, _)| *promise >= Promise::Hindered).count() > joined.iter().len();
        moved |= joined.is_some_and(|batch| batch + 1 != merger.batches.len());
        missed_a_saving |= missed;
        missed_after_a_move |= missed && moved;
        if joined.is_some() {
            continue;
        }
        let alone = match context.optimizations.merge {
            true => Reason::NothingShared,
            false => Reason::SwitchedOff(Optimization::Merge),
        };
        merger.levels.open(edges);
        merger.batches.push(Batch {
            tasks: smallvec![id],
            pass: is_render.then(|| Box::new(Pass::new(context, program, &program.tasks[id]))),
            reason: refusal.unwrap_or(alone),
            apart_from: partners.first().map(|&(_, partner)| partner),
        });
    }
    Batches {
        all: merger.batches,
        batch_of: merger.levels.batch_of,
        level: merger.levels.level,
        missed_a_saving,
        missed_after_a_move,
    }
}

impl Merger<'_> {
    /// The earlier tasks in render passes that this one builds on: the most promising first, then the latest.
    fn partners(&self, program: &Program, id: TaskId) -> Few<(Promise, TaskId)> {
        let task = &program.tasks[id];
        let candidates = self.edges.before(id).iter().filter_map(|edge| {
            let (earlier, later) = edge.uses?;
            let (earlier, later) = (&program.tasks[edge.from].uses[earlier as usize], &task.uses[later as usize]);
            if earlier.via == Via::Memory {
                return None;
            }
            let promise = match self.tile_read(program, task, later) {
                Err(None) if !later.is_target() => Promise::Nothing,
                Err(Some(_)) if !self.context.may_chain() => Promise::Reason,
                Err(Some(_)) => Promise::Hindered,
                _ => Promise::Saving,
            };
            let level = self.levels.level[self.levels.batch_of[edge.from]];
            Some((promise, level, edge.from))
        });
        let mut candidates: SmallVec<[_; 8]> = candidates.collect();
        candidates.sort_unstable_by(|a, b| b.cmp(a));
        candidates.dedup_by_key(|&mut (.., from)| self.levels.batch_of[from]);
        candidates.iter().map(|&(promise, _, from)| (promise, from)).collect()
    }

    /// Whether a use could be a subpass input. There is no reason to give for one that never could.
    fn tile_read(&self, program: &Program, task: &Task, used: &Use) -> Result<(), Option<Reason>> {
        if !used.own_pixel || self.context.capabilities.native.is_none() || !used.region.has_aspect(0) {
            return Err(None);
        }
        let image = &program.images[used.image];
        let is_depth = image.shape.texture().is_some_and(|texture| texture.format.has_depth_aspect());
        let writes_it = |other: &Use| other.image == used.image && other.write.is_some();
        if !self.context.capabilities.tile_based {
            Err(Some(Reason::NotTileBased))
        } else if !self.context.optimizations.subpass {
            Err(Some(Reason::SwitchedOff(Optimization::Subpass)))
        } else if task.not_native.is_some() {
            Err(task.not_native.clone())
        } else if image.backing != Backing::Transient {
            Err(Some(Reason::Outlives(image.resource)))
        } else if image.shape.texture().map(|texture| texture.area(used.region.mip()))
            != Some(pass::extent(program, task).0)
        {
            Err(Some(Reason::DifferentView(used.node, image.resource)))
        } else if is_depth && task.uses.iter().any(writes_it) {
            Err(Some(Reason::Writes(task.node, image.resource)))
        } else {
            Ok(())
        }
    }

    /// The target of `pass` that a use can read on the tile.
    fn input(&self, program: &Program, pass: &Pass, task: &Task, used: &Use) -> Result<usize, Reason> {
        self.tile_read(program, task, used)
            .map_err(|reason| reason.unwrap_or_else(|| program.reason(self.context.frame, used)))?;
        same_view(program, pass, used)
    }

    /// Checks that every conflict between a task and a batch is one that a render pass orders. Says whether any needs
    /// a subpass input.
    fn check_conflicts(&self, program: &Program, id: TaskId, batch: usize, pass: &Pass) -> Result<bool, Reason> {
        let task = &program.tasks[id];
        let mut chains = false;
        for edge in self.edges.before(id).iter().filter(|edge| self.levels.batch_of[edge.from] == batch) {
            let Some((earlier, later)) = edge.uses else { continue };
            let (earlier, later) = (&program.tasks[edge.from].uses[earlier as usize], &task.uses[later as usize]);
            let resource = program.images[later.image].resource;
            match (earlier.via, later.via) {
                (Via::Memory, _) if earlier.write.is_none() => return Err(program.reason(self.context.frame, earlier)),
                (Via::Memory, _) => return Err(Reason::Writes(earlier.node, resource)),
                (_, Via::Memory) if later.write.is_some() => return Err(Reason::Writes(later.node, resource)),
                (_, Via::Memory) => chains = self.input(program, pass, task, later).map(|_| true)?,
                (Via::Resolve(_), Via::Resolve(_)) => _ = same_view(program, pass, later)?,
                (Via::Resolve(_), _) | (_, Via::Resolve(_)) => return Err(Reason::Resolved(resource)),
                _ if matches!(later.write, Some(Write::Clear(_))) => return Err(Reason::Clears(later.node, resource)),
                _ => _ = same_view(program, pass, later)?,
            }
        }
        Ok(chains)
    }

    fn join(&mut self, program: &mut Program, id: TaskId, batch: usize) -> Result<(), Reason> {
        let (task, optimizations) = (&program.tasks[id], self.context.optimizations);
        let Some(pass) = self.batches[batch].pass.as_deref() else { return Err(Reason::NothingShared) };
        self.context.may_share_step(task.node, program.tasks[self.batches[batch].tasks[0]].node)?;
        let chains = self.check_conflicts(program, id, batch, pass)?;
        if !chains && !optimizations.merge {
            return Err(Reason::SwitchedOff(Optimization::Merge));
        }
        // Once there is a chain, whatever is attached anyway is read on the tile too.
        let (mut readers, mut inputs) = (Few::new(), Few::new());
        for (index, used) in
            task.uses.iter().enumerate().filter(|(_, used)| used.own_pixel && (chains || pass.is_chain()))
        {
            if let Ok(input) = self.input(program, pass, task, used) {
                readers.push(index);
                inputs.push(input);
            }
        }
        let joined = pass.with(self.context, program, task, &inputs)?;
        if !optimizations.reorder && batch + 1 != self.batches.len() {
            return Err(Reason::SwitchedOff(Optimization::Reorder));
        }
        self.levels.join(self.edges, batch).map_err(|obstacle| match obstacle {
            Obstacle::Between(other) => {
                // Work that the planner added is not the node that it was added for.
                let between = &program.tasks[self.batches[other].tasks[0]];
                between.added.clone().unwrap_or(Reason::Between(between.node))
            }
            Obstacle::TooFar => Reason::TooFar,
        })?;

        let task = &mut program.tasks[id];
        task.subpass = joined.subpasses.len() - 1;
        for (index, known) in (0..).zip(&joined.subpasses[task.subpass].inputs) {
            for (&reader, _) in readers.iter().zip(&inputs).filter(|&(_, input)| input == known) {
                task.uses[reader].via = Via::Input(index);
            }
        }
        self.batches[batch].tasks.push(id);
        if let Some(pass) = &mut self.batches[batch].pass {
            **pass = joined;
        }
        Ok(())
    }
}

/// The target of `pass` with exactly this use's part and format.
fn same_view(program: &Program, pass: &Pass, used: &Use) -> Result<usize, Reason> {
    // Two uses of a volume may mean different slices.
    pass.find(used)
        .filter(|_| !program.images[used.image].shape.is_volume())
        .filter(|&index| Some(pass.targets[index].format) == pass::format(program, used))
        .ok_or(Reason::DifferentView(used.node, program.images[used.image].resource))
}
