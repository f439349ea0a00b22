//! A configuration as it is planned while some results are kept, and the steps that each of its frames skips.

use frameloom_plan::{
    Backing, Frame, Lifetime, NodeId, Part, Plan, ResourceId,
    reuse::{Dataflow, Frontier, Origin, Piece, PieceId, Rewritten, Schedule, Selection},
};

use super::{Analysis, Histories, caches::Holding, lineage};
use crate::{
    Resources,
    program::Program,
    resources::{Cell, Written},
};

/// What is planned otherwise than it was declared.
#[derive(Clone, Default, PartialEq)]
pub(in crate::graph) struct Variant {
    pub frontier: Frontier,
    /// The cached resources that have been clean for so long that their writers are culled, to free their memory.
    pub dormant: Vec<ResourceId>,
}

impl Variant {
    pub fn is_plain(&self) -> bool {
        self.frontier.is_empty() && self.dormant.is_empty()
    }

    /// The frame to plan, with its dependencies. `None` if the planner would refuse it.
    pub(super) fn rewrite(&self, original: &Frame, cull: bool) -> Option<(Rewritten, Dataflow)> {
        let mut rewritten = self.frontier.rewrite(original);
        for &resource in &self.dormant {
            rewritten.frame.resources[resource].lifetime = Lifetime::Cached { dirty: false };
        }
        let flow = Dataflow::new(&rewritten.frame, cull, &self.frontier.held)?;
        rewritten.frame.set_conditions(&flow);
        Some((rewritten, flow))
    }
}

/// The part of a program that decides what a frame leaves out.
pub(in crate::graph) struct Skipping {
    schedule: Schedule,
    /// By piece of the program.
    sources: Vec<Source>,
    stale: Vec<bool>,
    urgent: Vec<bool>,
    pub selection: Selection,
}

/// What a piece of a program is in the configuration as it was declared.
#[derive(Default)]
struct Source {
    /// Pieces of the user's caches.
    caches: Vec<PieceId>,
    /// Parts of cuts, and of caches that only a culled node wants.
    parts: Vec<(ResourceId, Part)>,
    /// Persistent and history resources, each with whether the program writes a second object.
    held: Vec<(ResourceId, bool)>,
    writers: Vec<NodeId>,
    lineage: u64,
}

impl Source {
    fn new(piece: &Piece, origins: &[Origin], variant: &Variant, analysis: &Analysis, has_next: &[bool]) -> Self {
        let (frame, flow) = (&analysis.description.frame, &analysis.flow);
        let mut source = Self::default();
        for (resource, part) in &piece.parts {
            if variant.frontier.held.binary_search(resource).is_ok() {
                source.held.push((*resource, has_next[*resource]));
            } else if *resource < frame.resources.len() && flow.has_pieces(*resource) {
                source.caches.extend(flow.pieces_in(frame, *resource, part));
            } else {
                source.parts.push((*resource, part.clone()));
            }
        }
        for &writer in &piece.writers {
            match origins.get(writer).copied().unwrap_or(Origin::Node(writer)) {
                Origin::Node(node) => source.writers.push(node),
                Origin::Copy(cut) => source.writers.extend(variant.frontier.cuts[cut].writers(frame)),
            }
        }
        source.caches.sort_unstable();
        source.caches.dedup();
        source.held.dedup();
        source.writers.retain(|&writer| flow.live[writer]);
        let lineages: Vec<u64> = source.writers.iter().map(|&writer| analysis.lineages[writer]).collect();
        source.lineage = lineage::hash((lineages, source.parts.iter().map(|(_, part)| part).collect::<Vec<_>>()));
        source
    }

    fn is_stale(&self, analysis: &Analysis, program: &Program, resources: &Resources) -> bool {
        if self.caches.iter().any(|&piece| analysis.caches[piece].is_stale()) {
            return true;
        } else if self.parts.is_empty() && self.held.is_empty() {
            return false;
        }
        let changed = self.writers.iter().map(|&writer| analysis.stamps[writer].possible).max().unwrap_or(0);
        let parts = self.parts.iter().map(|(id, part)| (program.ids[*id], &program.frame.resources[*id].shape, part));
        let holding = Holding::of(parts, self.lineage, resources);
        // Readers may take either object of a history, so both must hold the same.
        let is_held = |&(resource, has_next): &(ResourceId, bool)| {
            let entry = resources.entries.get(program.ids[resource]).zip(analysis.lasting(resource));
            entry.is_some_and(|(entry, lasting)| {
                let changed = changed.max(entry.changed.possible);
                let is_current =
                    |it: &Option<Written>| it.is_some_and(|it| it.lineage == lasting.lineage && it.frame >= changed);
                entry.contents.written[..=usize::from(has_next)].iter().all(is_current)
            })
        };
        !(holding.is_some_and(|it| it.drawn.is_some() && it.frames[0] >= changed) && self.held.iter().all(is_held))
    }
}

/// By resource: whether a plan writes its new version to a second object.
pub(in crate::graph) fn double_buffered(frame: &Frame, plan: &Plan) -> Vec<bool> {
    let mut has_next = vec![false; frame.resources.len()];
    for allocation in &plan.allocations {
        if let Backing::Next(resource) = allocation.backing {
            has_next[resource] = true;
        }
    }
    has_next
}

impl Skipping {
    /// `origins` is empty where the program has the nodes as they were declared. `None` if every frame runs every step.
    pub(super) fn new(
        program: &Program,
        (flow, origins): (&Dataflow, &[Origin]),
        variant: &Variant,
        analysis: &Analysis,
        cull: bool,
    ) -> Option<Self> {
        if flow.pieces.is_empty() {
            return None;
        }
        let has_next = double_buffered(&program.frame, &program.plan);
        let sources = flow.pieces.iter().map(|piece| Source::new(piece, origins, variant, analysis, &has_next));
        let sources: Vec<_> = sources.collect();
        Some(Self {
            schedule: Schedule::new(&program.frame, &program.plan, flow),
            stale: Vec::new(),
            urgent: sources.iter().map(|it| !it.held.is_empty() || (!cull && !it.caches.is_empty())).collect(),
            selection: Selection::default(),
            sources,
        })
    }

    /// Chooses this frame's steps. The program must have been bound, since that may replace contents.
    pub fn select(&mut self, analysis: &Analysis, program: &Program, resources: &Resources) -> &[bool] {
        self.stale.clear();
        self.stale.extend(self.sources.iter().map(|source| source.is_stale(analysis, program, resources)));
        self.schedule.select(&self.stale, &self.urgent, &mut self.selection);
        &self.selection.skipped
    }

    fn rebuilt(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().zip(&self.selection.rebuilt).filter(|(_, rebuilt)| **rebuilt).map(|(source, _)| source)
    }

    /// The persistent and history resources whose writers do not run in this frame.
    pub fn left_alone(&self) -> impl Iterator<Item = ResourceId> {
        let idle = self.sources.iter().zip(&self.selection.rebuilt).filter(|(_, rebuilt)| !**rebuilt);
        idle.flat_map(|(source, _)| &source.held).map(|&(resource, _)| resource)
    }

    /// Notes what a submitted frame has rebuilt.
    pub(super) fn submitted(
        &self,
        analysis: &Analysis,
        program: &Program,
        histories: &Histories,
        resources: &mut Resources,
    ) {
        let (description, now) = (&analysis.description, resources.now());
        let is_skipped =
            |&node: &NodeId| histories.get(&description.members[node]).is_some_and(|it| it.prepared.skipped);
        for source in self.rebuilt() {
            for &index in &source.caches {
                let piece = &analysis.flow.pieces[index];
                analysis.caches[index].rebuilt(
                    piece,
                    &description.ids,
                    !piece.writers.iter().any(is_skipped),
                    resources,
                );
            }
            let cell = Cell { written: Written { lineage: source.lineage, frame: now }, drawn: Some(now) };
            for (resource, part) in &source.parts {
                resources.set_cells(program.ids[*resource], part, Some(cell));
            }
        }
    }

    /// Forgets what was in the pieces that a frame rebuilds, since it is not known whether that frame ran.
    pub fn spoil(&self, analysis: &Analysis, program: &Program, resources: &mut Resources) {
        for source in self.rebuilt() {
            let cached = source.caches.iter().flat_map(|&piece| &analysis.flow.pieces[piece].parts);
            for (resource, part) in cached.chain(&source.parts) {
                resources.set_cells(program.ids[*resource], part, None);
            }
        }
    }
}
