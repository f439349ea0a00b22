//! Works out, for each node of one configuration, when its inputs last changed.

use std::sync::PoisonError;

use frameloom_plan::{
    Lifetime, NodeId, ResourceId,
    reuse::{Dataflow, Input},
};

use super::{Cause, Histories, caches::Cache, history::NodeHistory, lineage};
use crate::{
    Resources,
    nodes::Work,
    pass::FrameState,
    program::Description,
    resources::{Kind, Stamps, Written},
};

pub(in crate::graph) struct Analysis {
    pub description: Description,
    pub(super) flow: Dataflow,
    /// By node.
    pub(super) lineages: Vec<u64>,
    /// By node, as of the latest look at a frame.
    pub(super) stamps: Vec<Stamps>,
    /// By piece of `flow`.
    pub(super) caches: Vec<Cache>,
    pub(super) lasting: Vec<Lasting>,
    /// By node: the persistent and history resources that it writes.
    own_contents: Vec<frameloom_plan::Few<ResourceId>>,
    /// The nodes whose passes ask how still they are.
    pub(super) watched: Vec<NodeId>,
    /// By node: whether its result reaches one of those.
    pub(super) feeds_watched: Vec<bool>,
    watch_changes: Option<u64>,
}

/// A persistent, history or imported resource that the frame writes.
pub(super) struct Lasting {
    pub resource: ResourceId,
    pub writers: Vec<NodeId>,
    pub lineage: u64,
}

impl Analysis {
    /// Gives the description back if the planner will refuse it.
    pub fn new(mut description: Description, cull: bool, resources: &Resources) -> Result<Self, Description> {
        let Some(flow) = Dataflow::new(&description.frame, cull, &[]) else { return Err(description) };
        description.frame.set_conditions(&flow);
        let lineages = lineage::of_nodes(&description, &flow, resources);
        let cache = |piece| Cache::new(piece, &description, &flow, &lineages, resources);
        let frame = &description.frame;
        let mut writers = vec![Vec::new(); frame.resources.len()];
        let mut own_contents = vec![frameloom_plan::Few::new(); frame.nodes.len()];
        for node in flow.nodes() {
            for access in frame.nodes[node].accesses.iter().filter(|access| access.role.write().is_some()) {
                match frame.resources[access.resource].lifetime {
                    Lifetime::Transient | Lifetime::Cached { .. } => continue,
                    Lifetime::Persistent | Lifetime::History => own_contents[node].push(access.resource),
                    _ => {}
                }
                writers[access.resource].push(node);
            }
        }
        let lasting = writers.into_iter().enumerate().filter(|(_, writers)| !writers.is_empty());
        let lasting = lasting.map(|(resource, writers)| {
            let lineage = lineage::hash(writers.iter().map(|&writer| lineages[writer]).collect::<Vec<_>>());
            Lasting { resource, writers, lineage }
        });
        Ok(Self {
            caches: flow.pieces.iter().map(cache).collect(),
            lasting: lasting.collect(),
            stamps: vec![Stamps::default(); lineages.len()],
            own_contents,
            watched: Vec::new(),
            feeds_watched: Vec::new(),
            watch_changes: None,
            description,
            flow,
            lineages,
        })
    }

    pub(super) fn find_watched(&mut self, state: &FrameState) {
        if self.watch_changes.replace(state.watch_changes()) == Some(state.watch_changes()) {
            return;
        }
        let members = &self.description.members;
        let asked: rustc_hash::FxHashSet<_> = state.watched().iter().collect();
        self.watched = self.flow.nodes().filter(|&node| asked.contains(&members[node].key())).collect();
        self.feeds_watched = vec![false; members.len()];
        let mut pending = self.watched.clone();
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut self.feeds_watched[node], true) {
                continue;
            }
            for input in &self.flow.inputs[node] {
                match *input {
                    Input::Written { writer, .. } => pending.push(writer),
                    Input::Start(resource) => pending.extend(self.lasting(resource).iter().flat_map(|it| &it.writers)),
                    Input::Cache(..) => {}
                }
            }
        }
    }

    pub(super) fn lasting(&self, resource: ResourceId) -> Option<&Lasting> {
        let position = self.lasting.binary_search_by_key(&resource, |lasting| lasting.resource);
        Some(&self.lasting[position.ok()?])
    }

    /// Hands over when each of a node's inputs last changed. `stamps` has those of the earlier nodes.
    #[inline]
    pub(super) fn visit_inputs<'a>(
        &'a self,
        node: NodeId,
        history: &'a NodeHistory,
        stamps: &[Stamps],
        (resources, now): (&Resources, u64),
        mut visit: impl FnMut(Cause<'a>, Stamps),
    ) {
        let Description { members, frame, ids } = &self.description;
        let prepared = history.prepared;
        visit(history.own_cause, history.own);
        if !prepared.skipped {
            if prepared.key.is_none() && frame.nodes[node].kind.is_raw() {
                visit(Cause::Raw, Stamps::unknown(now));
            }
            history.inputs.visit(resources, now, &mut visit);
            if let Some(commands) = &history.commands {
                commands.inputs.visit(resources, now, &mut visit);
            }
            if matches!(members[node].node.work, Work::Draw(_) | Work::Raw(_)) {
                let asked = history.code_uniforms.lock().unwrap_or_else(PoisonError::into_inner);
                asked.iter().for_each(|&id| visit(Cause::Changed(id), resources.changed(id)));
            }
        }
        let exposed = |resource: ResourceId| resources.is_exposed(ids[resource]);
        for input in &self.flow.inputs[node] {
            let resource = match *input {
                Input::Written { writer, access, .. } => {
                    let resource = frame.nodes[node].accesses[access].resource;
                    visit(Cause::Rewritten { resource: ids[resource], writer }, stamps[writer]);
                    continue;
                }
                Input::Cache(piece, resource) => {
                    visit(Cause::Changed(ids[resource]), self.caches[piece].stamps(now));
                    resource
                }
                Input::Start(resource) => {
                    self.visit_start(resource, prepared.converges, (resources, now), &mut visit);
                    resource
                }
            };
            if exposed(resource) {
                visit(Cause::Exposed(ids[resource]), Stamps::unknown(now));
            }
        }
        for &resource in self.own_contents[node].iter().filter(|&&resource| exposed(resource)) {
            visit(Cause::Exposed(ids[resource]), Stamps::unknown(now));
        }
        if self.flow.written[node].is_some_and(|piece| self.flow.pieces[piece].always) {
            visit(Cause::AlwaysRebuilt, Stamps::unknown(now));
        }
    }

    fn visit_start<'a>(
        &self,
        resource: ResourceId,
        converges: bool,
        (resources, now): (&Resources, u64),
        visit: &mut impl FnMut(Cause<'a>, Stamps),
    ) {
        let id = self.description.ids[resource];
        let Some(entry) = resources.entries.get(id) else { return visit(Cause::Changed(id), Stamps::all(now)) };
        visit(Cause::Changed(id), entry.changed);
        visit(Cause::Evolved(id), if converges { Stamps { news: 0, ..entry.evolved } } else { entry.evolved });
        match &entry.kind {
            Kind::Import(object) => match resources.announced(object) {
                Some(stamps) => visit(Cause::Changed(id), stamps),
                None => visit(Cause::UntrackedImport(id), Stamps::unknown(now)),
            },
            Kind::Output(_) => visit(Cause::Target(id), Stamps::unknown(now)),
            _ if entry.contents.starts_afresh(&self.description.frame.resources[resource].shape) => {
                visit(Cause::Changed(id), Stamps::all(now));
            }
            _ => {}
        }
    }

    /// Notes that the writers of a resource have run, and whether that has changed what the next frame starts with.
    pub(super) fn wrote(&self, lasting: &Lasting, in_next: bool, histories: &Histories, resources: &mut Resources) {
        let now = resources.now();
        let Some(entry) = resources.entries.get_mut(self.description.ids[lasting.resource]) else { return };
        let mut changed = entry.changed;
        for &writer in &lasting.writers {
            // A skipped or settled node leaves what it finds, whatever its inputs do.
            let resting = histories.get(&self.description.members[writer]);
            let resting = resting.filter(|history| history.prepared.skipped || history.prepared.settled);
            changed.include(resting.map_or(self.stamps[writer], |history| history.toggled));
        }
        let last = entry.contents.written[0];
        let since = last.filter(|last| last.lineage == lasting.lineage).map(|last| last.frame);
        let next_frame = |stamp: u64| if since.is_none_or(|since| stamp > since) { now + 1 } else { 0 };
        entry.evolved.include(Stamps {
            seen: next_frame(changed.seen),
            possible: next_frame(changed.possible),
            news: next_frame(changed.news),
        });
        entry.contents.written = [Some(Written { lineage: lasting.lineage, frame: now }), last.filter(|_| in_next)];
    }
}
