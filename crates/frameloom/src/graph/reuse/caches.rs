//! Decides which pieces of cached resources are out of date.

use frameloom_plan::{
    Lifetime, Part, ResourceId,
    reuse::{Dataflow, Input, Piece},
};

use super::lineage;
use crate::{
    Resources,
    program::Description,
    resources::{Cell, Stamps, Written},
    slots::Id,
};

/// What some mips and layers hold, as far as they agree.
#[derive(Clone, Copy)]
pub(super) struct Holding {
    /// The first and the last frame in which one was written.
    pub frames: [u64; 2],
    /// The last frame in which one was drawn. `None` if any is evicted.
    pub drawn: Option<u64>,
}

impl Holding {
    /// `None` if any cell is dirty, or comes from other writers.
    pub fn of<'a>(
        parts: impl Iterator<Item = (Id, &'a frameloom_plan::Shape, &'a Part)>,
        lineage: u64,
        resources: &Resources,
    ) -> Option<Self> {
        let mut holding = Self { frames: [u64::MAX, 0], drawn: Some(0) };
        for (id, shape, part) in parts {
            let contents = &resources.entries.get(id).filter(|entry| entry.contents.has_shape(shape))?.contents;
            for index in part.cells(shape) {
                let Cell { written, drawn } =
                    (*contents.cells.get(index)?).filter(|it| it.written.lineage == lineage)?;
                holding.frames = [holding.frames[0].min(written.frame), holding.frames[1].max(written.frame)];
                holding.drawn = holding.drawn.zip(drawn).map(|(a, b)| a.max(b));
            }
        }
        Some(holding)
    }
}

/// One piece of the user's cached resources.
pub(super) struct Cache {
    lineage: u64,
    /// Whether changes to its writers' inputs leave it as it is.
    waits_for_mark: bool,
    /// Whether rebuilding it takes memory that the frame could otherwise do without.
    pub needs_scratch: bool,
    /// `None` if it is out of date in this frame.
    pub holding: Option<Holding>,
    /// Whether a node has taken it to be up to date, in the pass over the nodes that is under way.
    pub was_read: bool,
}

impl Cache {
    pub fn new(
        piece: &Piece,
        description: &Description,
        flow: &Dataflow,
        lineages: &[u64],
        resources: &Resources,
    ) -> Self {
        let Description { members, frame, ids } = description;
        let waits = |&(resource, _): &(ResourceId, Part)| {
            resources.entries.get(ids[resource]).is_some_and(|entry| entry.waits_for_mark())
        };
        let waits_for_mark = piece.parts.iter().all(waits);
        let writers = piece.writers.iter().map(|&writer| match waits_for_mark {
            true => (members[writer].declaration, members[writer].index),
            false => (lineages[writer], 0),
        });
        let parts = piece.parts.iter().map(|(resource, part)| (lineage::of_resource(description, *resource), part));
        let needs_scratch = piece.writers.iter().any(|&writer| {
            let mut accesses = frame.nodes[writer].accesses.iter();
            accesses.any(|access| frame.resources[access.resource].lifetime == Lifetime::Transient)
                || flow.inputs[writer].iter().any(|input| matches!(input, Input::Cache(..)))
        });
        Self {
            lineage: lineage::hash((writers.collect::<Vec<_>>(), parts.collect::<Vec<_>>())),
            waits_for_mark,
            needs_scratch,
            holding: None,
            was_read: false,
        }
    }

    /// Starts a frame with what the piece holds.
    pub fn look_up(&mut self, piece: &Piece, description: &Description, resources: &Resources) {
        let parts =
            piece.parts.iter().map(|(id, part)| (description.ids[*id], &description.frame.resources[*id].shape, part));
        self.holding = Holding::of(parts, self.lineage, resources).filter(|_| !piece.always);
    }

    /// Takes up when a writer's inputs last changed, and says whether that puts the piece out of date.
    pub fn outdate_by(&mut self, writer: Stamps) -> bool {
        !self.waits_for_mark && self.holding.take_if(|holding| writer.seen > holding.frames[0]).is_some()
    }

    /// When its readers last found it changed.
    pub fn stamps(&self, now: u64) -> Stamps {
        let Some(Holding { frames, drawn }) = self.holding else { return Stamps::all(now) };
        // Rebuilding after an eviction may pick up changes that the graph cannot see.
        Stamps { seen: frames[1], ..Stamps::unknown(drawn.unwrap_or(now)) }
    }

    pub fn is_stale(&self) -> bool {
        self.holding.is_none_or(|holding| holding.drawn.is_none())
    }

    /// Notes that its writers have run. `complete` is whether none was skipped.
    pub fn rebuilt(&self, piece: &Piece, ids: &[Id], complete: bool, resources: &mut Resources) {
        let now = resources.now();
        let frame = self.holding.map_or(now, |holding| holding.frames[1]);
        let cell = Cell { written: Written { lineage: self.lineage, frame }, drawn: Some(now) };
        // Any other cache sees that a writer is no longer skipped.
        let cell = Some(cell).filter(|_| complete || !self.waits_for_mark);
        for (resource, part) in &piece.parts {
            resources.set_cells(ids[*resource], part, cell);
            // A configuration without these writers has no piece to go by.
            if let Some(entry) = resources.entries.get_mut(ids[*resource]) {
                entry.evolved.include(Stamps { seen: frame, ..Stamps::unknown(now) });
            }
        }
    }
}
