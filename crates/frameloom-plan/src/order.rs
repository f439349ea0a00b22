//! Puts the batches in order, and gathers neighbouring dispatches and copies into one step.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    Backing, Context, Reason, Write,
    depend::Edges,
    merge::{Batch, Batches},
    program::{Image, Program, TaskKind},
};

/// The steps, in order.
pub(crate) fn order(context: Context, program: &Program, edges: &Edges, batches: Batches) -> Vec<Batch> {
    let sequence = match context.optimizations.reorder {
        true => Scheduler::new(context, program, edges, &batches).run(),
        false => (0..batches.all.len()).collect(),
    };
    let mut batches: Vec<_> = batches.all.into_iter().map(Some).collect();
    let mut steps: Vec<Batch> = Vec::with_capacity(batches.len());
    for mut batch in sequence.into_iter().filter_map(|index| batches[index].take()) {
        let kind = program.tasks[batch.tasks[0]].kind;
        if let Some(step) = steps.last_mut().filter(|_| kind != TaskKind::Render) {
            let last = &program.tasks[step.tasks[step.tasks.len() - 1]];
            if context.optimizations.merge && continues(last.kind, kind) {
                let Err(reason) = context.may_share_step(last.node, program.tasks[batch.tasks[0]].node) else {
                    batch.tasks.iter().for_each(|&task| step.tasks.push(task));
                    continue;
                };
                batch.reason = reason;
            }
            if kind == TaskKind::Raw {
                batch.reason = Reason::Raw(program.tasks[batch.tasks[0]].node);
            }
        }
        steps.push(batch);
    }
    steps
}

/// Whether a task can follow another within a step. A step's transfers come before its copy nodes.
fn continues(last: TaskKind, next: TaskKind) -> bool {
    use TaskKind::{Compute, Copy, Transfer};
    matches!((last, next), (Compute, Compute) | (Transfer, Transfer | Copy) | (Copy, Copy))
}

type Queue = BinaryHeap<Reverse<(u32, u32)>>;

/// A list scheduler. Batches run in registration order, except that one which takes more texture memory than it frees
/// waits until it is needed, and dispatches and copies that take none run early to share a step.
struct Scheduler {
    gather: bool,
    kinds: Vec<TaskKind>,
    /// By batch: the bytes of transient textures that it begins, less those that it ends.
    growth: Vec<i64>,
    /// By batch: the position in registration order at which it wants to run.
    due: Vec<u32>,
    /// By batch: how many edges still hold it back.
    waiting: Vec<u32>,
    /// Every edge between batches, grouped by its start.
    followers: Vec<u32>,
    starts: Vec<usize>,
    ready: Queue,
    /// Ready transfers, copies and dispatches that may run early.
    early: [Queue; 3],
}

impl Scheduler {
    fn new(context: Context, program: &Program, edges: &Edges, batches: &Batches) -> Self {
        let count = batches.all.len();
        let (mut waiting, mut starts) = (vec![0; count], vec![0; count + 1]);
        let mut links = Vec::with_capacity(edges.count());
        for (task, &to) in batches.batch_of.iter().enumerate() {
            for from in edges.before(task).iter().map(|edge| batches.batch_of[edge.from]).filter(|&from| from != to) {
                waiting[to] += 1;
                starts[from] += 1;
                links.push((from, to));
            }
        }
        for index in 0..count {
            starts[index + 1] += starts[index];
        }
        let mut followers = vec![0; starts[count]];
        for (from, to) in links {
            starts[from] -= 1;
            followers[starts[from]] = to as u32;
        }

        let growth = growth(program, batches);
        let mut due: Vec<u32> = (0..count as u32).collect();
        let first_task = |batch: usize| &program.tasks[batches.all[batch].tasks[0]];
        let waits = |&batch: &usize| growth[batch] > 0 || first_task(batch).added.is_some();
        let mut late: Vec<usize> = (0..count).filter(waits).collect();
        late.sort_unstable_by_key(|&batch| Reverse(batches.level[batch]));
        for batch in late {
            let needed = followers[starts[batch]..starts[batch + 1]].iter().map(|&later| due[later as usize]).min();
            due[batch] = needed.unwrap_or(due[batch]);
        }
        Self {
            gather: context.optimizations.merge,
            kinds: (0..count).map(|batch| first_task(batch).kind).collect(),
            growth,
            due,
            waiting,
            followers,
            starts,
            ready: Queue::with_capacity(count),
            early: Default::default(),
        }
    }

    fn run(mut self) -> Vec<usize> {
        let count = self.kinds.len();
        for batch in 0..count {
            if self.waiting[batch] == 0 {
                self.release(batch, TaskKind::Raw);
            }
        }
        let mut done = vec![false; count];
        let mut sequence = Vec::with_capacity(count);
        let mut last = TaskKind::Raw;
        while let Some(batch) = self.next(last, &done) {
            done[batch] = true;
            sequence.push(batch);
            last = self.kinds[batch];
            for index in self.starts[batch]..self.starts[batch + 1] {
                let follower = self.followers[index] as usize;
                self.waiting[follower] -= 1;
                if self.waiting[follower] == 0 {
                    self.release(follower, last);
                }
            }
        }
        sequence
    }

    fn release(&mut self, batch: usize, after: TaskKind) {
        let entry = Reverse((self.due[batch], batch as u32));
        self.ready.push(entry);
        let queue = match self.kinds[batch] {
            TaskKind::Transfer => 0,
            TaskKind::Copy => 1,
            TaskKind::Compute => 2,
            TaskKind::Render | TaskKind::Raw => return,
        };
        if self.gather && (self.growth[batch] <= 0 || continues(after, self.kinds[batch])) {
            self.early[queue].push(entry);
        }
    }

    fn next(&mut self, last: TaskKind, done: &[bool]) -> Option<usize> {
        let first = |queue: &mut Queue| {
            while done[queue.peek()?.0.1 as usize] {
                queue.pop();
            }
            queue.peek().map(|entry| entry.0.1 as usize)
        };
        let due = first(&mut self.ready)?;
        let [transfers, copies, dispatches] = &mut self.early;
        let (transfer, copy, dispatch) = (first(transfers), first(copies), first(dispatches));
        let early = match (last, self.kinds[due]) {
            (TaskKind::Compute, TaskKind::Compute) => None,
            (TaskKind::Compute, _) if dispatch.is_some() => dispatch,
            (TaskKind::Copy, _) if copy.is_some() => copy,
            // Copies go before a compute pass opens, so that fewer of them split it.
            (TaskKind::Transfer, _) | (_, TaskKind::Compute | TaskKind::Copy) => transfer.or(copy),
            _ => None,
        };
        early.or(Some(due))
    }
}

/// An image begins in each batch that starts a part of it before anything has read it.
fn growth(program: &Program, batches: &Batches) -> Vec<i64> {
    let bytes = |image: &Image| match (image.backing, image.shape.texture()) {
        (Backing::Transient, Some(_)) => image.shape.bytes().min(1 << 40) as i64,
        _ => 0,
    };
    // By image: its size, whether anything has read it, and the last batch to use it.
    let mut images: Vec<_> = program.images.iter().map(|image| (bytes(image), false, None)).collect();
    let mut growth = vec![0; batches.all.len()];
    for (task, &batch) in program.tasks.iter().zip(&batches.batch_of) {
        for used in &task.uses {
            let (bytes, read, last) = &mut images[used.image];
            *read |= used.write.is_none();
            if last.replace(batch) != Some(batch) && !*read && !matches!(used.write, Some(Write::Keep)) {
                growth[batch] += *bytes;
            }
        }
    }
    for (bytes, _, last) in images {
        last.into_iter().for_each(|last| growth[last] -= bytes);
    }
    growth
}
