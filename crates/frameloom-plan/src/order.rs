//! Puts the batches in order, and gathers neighbouring dispatches and copies into one step.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    Backing, Context, Reason, Write,
    depend::Edges,
    merge::{Batch, Batches},
    program::{Image, ImageId, Program, TaskKind},
};

/// Fewer dispatches than this between wgpu's steps save less than the command buffers of a native run cost.
const FEWEST_NATIVE_DISPATCHES: usize = 16;

/// To stay on one executor, batches may begin one part in this many of the frame's texture memory ahead of their turn.
const AHEAD_SHARE: i64 = 16;

/// The steps, in order.
pub(crate) fn order(context: Context, program: &Program, edges: &Edges, batches: Batches) -> Vec<Batch> {
    let sequence = match context.optimizations.reorder {
        true => Scheduler::new(context, program, edges, &batches).run(),
        false => (0..batches.all.len()).collect(),
    };
    let borders = executor_borders(program, &batches, &sequence);
    let mut batches: Vec<_> = batches.all.into_iter().map(Some).collect();
    let mut steps: Vec<Batch> = Vec::with_capacity(batches.len());
    for (mut batch, border) in sequence.into_iter().filter_map(|index| batches[index].take()).zip(borders) {
        let kind = program.tasks[batch.tasks[0]].kind;
        if let Some(step) = steps.last_mut().filter(|_| kind != TaskKind::Render) {
            let last = &program.tasks[step.tasks[step.tasks.len() - 1]];
            if context.optimizations.merge && continues(last.kind, kind) {
                let first = &program.tasks[batch.tasks[0]];
                let apart = last.not_native.as_ref().or(first.not_native.as_ref()).filter(|_| border);
                let Some(reason) = context.may_share_step(last.node, first.node).err().or(apart.cloned()) else {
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

/// By position in the sequence: whether a batch starts a step because the one before it suits the other executor.
///
/// A step goes through wgpu whole, so without this one raw dispatch would take all its neighbours along.
fn executor_borders(program: &Program, batches: &Batches, sequence: &[usize]) -> Vec<bool> {
    let is_native = |batch: usize| batches.all[batch].not_native(program).is_none();
    let is_dispatch = |&batch: &usize| program.tasks[batches.all[batch].tasks[0]].kind == TaskKind::Compute;
    let (mut borders, mut end) = (vec![false; sequence.len() + 1], 0);
    for stretch in sequence.chunk_by(|&a, &b| is_native(a) == is_native(b)) {
        let start = end;
        end += stretch.len();
        if is_native(stretch[0]) && (stretch.len() >= FEWEST_NATIVE_DISPATCHES || !stretch.iter().all(is_dispatch)) {
            borders[start] = is_dispatch(&stretch[0]);
            borders[end] = is_dispatch(&stretch[stretch.len() - 1]);
        }
    }
    borders
}

/// Whether a task can follow another within a step. A step's transfers come before its copy nodes.
fn continues(last: TaskKind, next: TaskKind) -> bool {
    use TaskKind::{Compute, Copy, Transfer};
    matches!((last, next), (Compute, Compute) | (Transfer, Transfer | Copy) | (Copy, Copy))
}

type Queue = BinaryHeap<Reverse<(u32, u32)>>;

/// A list scheduler. Batches run in registration order, except that one which takes more texture memory than it frees
/// waits until it is needed, and dispatches and copies that take none run early to share a step.
///
/// Each change between native steps and wgpu's costs command buffers, so what is ready on one side runs before the change.
struct Scheduler<'a> {
    program: &'a Program,
    batches: &'a Batches,
    gather: bool,
    kinds: Vec<TaskKind>,
    /// By batch: 1 if a native executor leaves it to wgpu, and otherwise 0.
    sides: Vec<usize>,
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
    /// By side: ready transfers, copies and dispatches that may run early.
    early: [[Queue; 3]; 2],
    /// By side: ready batches that may run ahead to put off a change of side. `None` if the frame has only one side.
    ahead: Option<[Queue; 2]>,
    /// The bytes that those may still begin.
    allowance: i64,
    /// By image: the bytes that its first use takes, and 0 once it has had that.
    unborn: Vec<i64>,
}

impl<'a> Scheduler<'a> {
    fn new(context: Context, program: &'a Program, edges: &Edges, batches: &'a Batches) -> Self {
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
        let sides: Vec<_> = batches.all.iter().map(|batch| batch.not_native(program).is_some().into()).collect();
        let unborn: Vec<_> = program.images.iter().map(transient_bytes).collect();
        Self {
            program,
            batches,
            ahead: sides.contains(&1).then(Default::default),
            allowance: unborn.iter().sum::<i64>() / AHEAD_SHARE,
            unborn,
            sides,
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
        while let Some(batch) = self.next(last, sequence.last().map(|&batch| self.sides[batch]), &done) {
            done[batch] = true;
            sequence.push(batch);
            last = self.kinds[batch];
            if self.ahead.is_some() {
                images(self.program, &self.batches.all[batch]).for_each(|image| self.unborn[image] = 0);
            }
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
        if let Some(ahead) = &mut self.ahead {
            ahead[self.sides[batch]].push(entry);
        }
        let Some(queue) = early_queue(self.kinds[batch]) else { return };
        if self.gather && (self.growth[batch] <= 0 || continues(after, self.kinds[batch])) {
            self.early[self.sides[batch]][queue].push(entry);
        }
    }

    /// `last` and `side` are those of the batch before.
    fn next(&mut self, last: TaskKind, side: Option<usize>, done: &[bool]) -> Option<usize> {
        let first = |queue: &mut Queue| first_unless(queue, |batch| done[batch]);
        let due = first(&mut self.ready)?;
        if let Some(batch) = side.filter(|&side| side != self.sides[due]).and_then(|side| self.stay(last, side, done)) {
            return Some(batch);
        }
        let [transfers, copies, dispatches] = &mut self.early[self.sides[due]];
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

    /// A batch on this side that can run ahead of its turn, if possible in the step that is open.
    fn stay(&mut self, last: TaskKind, side: usize, done: &[bool]) -> Option<usize> {
        let begins =
            |batch: usize| -> i64 { images(self.program, &self.batches.all[batch]).map(|id| self.unborn[id]).sum() };
        let is_too_large = |batch: usize| self.allowance < begins(batch);
        let alike = early_queue(last).and_then(|queue| first_unless(&mut self.early[side][queue], |batch| done[batch]));
        let batch = match alike.filter(|&batch| !is_too_large(batch)) {
            Some(batch) => batch,
            None => first_unless(&mut self.ahead.as_mut()?[side], |batch| done[batch] || is_too_large(batch))?,
        };
        self.allowance -= begins(batch);
        Some(batch)
    }
}

/// A position among one side's early queues.
fn early_queue(kind: TaskKind) -> Option<usize> {
    match kind {
        TaskKind::Transfer => Some(0),
        TaskKind::Copy => Some(1),
        TaskKind::Compute => Some(2),
        TaskKind::Render | TaskKind::Raw => None,
    }
}

/// The first batch of a queue. Those that are `spent` leave it for good.
fn first_unless(queue: &mut Queue, spent: impl Fn(usize) -> bool) -> Option<usize> {
    while spent(queue.peek()?.0.1 as usize) {
        queue.pop();
    }
    queue.peek().map(|entry| entry.0.1 as usize)
}

/// The image of each use in a batch.
fn images<'a>(program: &'a Program, batch: &'a Batch) -> impl Iterator<Item = ImageId> {
    batch.tasks.iter().flat_map(|&task| &program.tasks[task].uses).map(|used| used.image)
}

/// 0 for anything but a transient texture.
fn transient_bytes(image: &Image) -> i64 {
    match (image.backing, image.shape.texture()) {
        (Backing::Transient, Some(_)) => image.shape.bytes().min(1 << 40) as i64,
        _ => 0,
    }
}

/// An image begins in each batch that starts a part of it before anything has read it.
fn growth(program: &Program, batches: &Batches) -> Vec<i64> {
    // By image: its size, whether anything has read it, and the last batch to use it.
    let mut images: Vec<_> = program.images.iter().map(|image| (transient_bytes(image), false, None)).collect();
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
