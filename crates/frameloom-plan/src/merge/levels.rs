//! Keeps batches in an order that respects every edge while tasks join earlier batches.

use smallvec::SmallVec;

use crate::depend::Edges;

/// The edges that a frame may follow to show that tasks can join batches, and the least that one task may follow.
/// They keep planning linear.
const FRAME_BUDGET: usize = 1 << 20;
const TASK_BUDGET: usize = 64;

/// The distance between new batches, and between batches that are moved in front of another.
const GAP: u64 = 1 << 36;
const MOVED_GAP: u64 = 1 << 18;

/// Why a task cannot join a batch.
pub(super) enum Obstacle {
    /// This batch needs the one to be joined, and the task needs this one.
    Between(usize),
    TooFar,
}

pub(super) struct Levels {
    budget: usize,
    /// By task.
    pub batch_of: Vec<usize>,
    /// By batch. Every edge between batches goes from a lower level to a higher.
    pub level: Vec<u64>,
    /// By batch: the batches that it needs.
    needs: Vec<SmallVec<[u32; 8]>>,
    /// By batch: the last search that reached it.
    seen: Vec<usize>,
    searches: usize,
    found: Vec<usize>,
}

impl Levels {
    pub fn new(tasks: usize) -> Self {
        Self {
            budget: (FRAME_BUDGET / tasks.max(1)).max(TASK_BUDGET),
            batch_of: Vec::with_capacity(tasks),
            level: Vec::with_capacity(tasks),
            needs: Vec::with_capacity(tasks),
            seen: Vec::with_capacity(tasks),
            searches: 0,
            found: Vec::new(),
        }
    }

    /// Puts the next task in a batch of its own.
    pub fn open(&mut self, edges: &Edges) {
        self.level.push((self.level.len() as u64 + 1) * GAP);
        self.needs.push(SmallVec::new());
        self.seen.push(0);
        self.enter(edges, self.level.len() - 1);
    }

    /// Puts the next task in `batch`, and moves all that it needs in front of that.
    pub fn join(&mut self, edges: &Edges, batch: usize) -> Result<(), Obstacle> {
        let (task, ceiling) = (self.batch_of.len(), self.level[batch]);
        let mut floor = 0;
        self.searches += 1;
        self.found.clear();
        let mut visit = |other: usize, found: &mut Vec<usize>| {
            if self.level[other] < ceiling {
                floor = floor.max(self.level[other]);
            } else if std::mem::replace(&mut self.seen[other], self.searches) != self.searches {
                found.push(other);
            }
        };
        for other in edges.before(task).iter().map(|edge| self.batch_of[edge.from]).filter(|&other| other != batch) {
            visit(other, &mut self.found);
        }
        let (mut next, mut followed) = (0, 0);
        while let Some(&other) = self.found.get(next) {
            next += 1;
            followed += self.needs[other].len();
            if followed > self.budget {
                return Err(Obstacle::TooFar);
            }
            for &needed in &self.needs[other] {
                if needed as usize == batch {
                    return Err(Obstacle::Between(other));
                }
                visit(needed as usize, &mut self.found);
            }
        }
        let gap = ((ceiling - floor) / (self.found.len() as u64 + 1)).min(MOVED_GAP);
        if gap == 0 {
            return Err(Obstacle::TooFar);
        }
        self.found.sort_unstable_by_key(|&other| (self.level[other], other));
        for (&other, position) in self.found.iter().zip(1..) {
            self.level[other] = floor + position * gap;
        }
        self.enter(edges, batch);
        Ok(())
    }

    fn enter(&mut self, edges: &Edges, batch: usize) {
        let needs = &mut self.needs[batch];
        for edge in edges.before(self.batch_of.len()) {
            let other = self.batch_of[edge.from] as u32;
            // Repeats are harmless, so only the likely ones are looked for.
            if other as usize != batch && !needs[needs.len().saturating_sub(8)..].contains(&other) {
                needs.push(other);
            }
        }
        self.batch_of.push(batch);
    }
}
