//! Where caches and reuse enter the course of a frame.

use std::collections::BTreeSet;

use frameloom_plan::{
    Lifetime, ResourceId,
    reuse::{Frontier, Origin, PlanCosts, Standing},
};

use super::{Analysis, Reuse, Skipping, Variant, analysis::Lasting, caches::Cache, handle_of, look::Comparing};
use crate::{
    Error, FrameData, Graph, Optimizations, Resources, Settings, Transfer,
    device::Gpu,
    error::Failure,
    graph::{configuration::Planned, inspect::allocated_bytes, passes::WithData, visits::Visits},
    nodes::Context,
    program::{Description, Member},
    resources::{Kind, Output},
};

/// How many frames are not looked at once nothing was found to keep.
const FRAMES_ASLEEP: u64 = 14;

/// The same while the very uniforms keep changing that did then.
const FRAMES_FAST_ASLEEP: u64 = 120;

/// How many frames with unchanged nodes are looked at in the hope that they come to be kept.
const FRAMES_HOPEFUL: u64 = 80;

/// What one configuration knows of its caches and of what it keeps.
#[derive(Default)]
pub(in crate::graph) struct ReuseState {
    /// `None` until one of its frames is looked at.
    pub analysis: Option<Analysis>,
    /// Whether it has a cached resource with writers, so that every frame must be looked at.
    has_caches: bool,
    /// Whether a frame of it has been submitted. One that lasts a single frame, as in a resize, is not worth a look.
    has_run: bool,
    costs: Option<PlanCosts>,
    pub wanted: Variant,
    /// The frame and the budget that the frontier was chosen for.
    chosen: Option<(u64, u64)>,
    /// Whether a plan that kept results could not be built.
    refused: bool,
}

impl ReuseState {
    pub fn new(description: &Description) -> Self {
        let frame = &description.frame;
        let mut written = frame.nodes.iter().flat_map(|node| &node.accesses).filter(|it| it.role.write().is_some());
        let has_caches = written.any(|it| matches!(frame.resources[it.resource].lifetime, Lifetime::Cached { .. }));
        Self { has_caches, ..Self::default() }
    }

    /// Gives up keeping results in this configuration, and says whether it kept any.
    pub fn refuse_frontier(&mut self) -> bool {
        let kept_any = !std::mem::take(&mut self.wanted.frontier).is_empty();
        self.refused |= kept_any;
        kept_any
    }
}

impl Reuse {
    pub(super) fn standings(&self, analysis: &Analysis) -> Vec<Standing> {
        let standing = |member| {
            let history = self.histories.get(member)?;
            // A draw with a key is never run to count its vertices.
            let vertices = history.commands.as_ref().map_or(u64::from(u32::MAX), |commands| commands.vertices);
            Some(Standing { steady: history.steady, vertices })
        };
        analysis.description.members.iter().map(|member| standing(member).unwrap_or_default()).collect()
    }

    /// Brings up to date what a configuration wants kept. `room` is what the memory budget leaves.
    fn choose_variant(
        &mut self,
        state: &mut ReuseState,
        settings: &Settings,
        gpu: &Gpu,
        resources: &Resources,
        room: impl Fn() -> u64,
    ) {
        let Some(analysis) = &state.analysis else { return };
        let now = resources.now();
        self.choose_dormant(analysis, &mut state.wanted, settings, now);
        let may_keep = settings.optimizations.reuse && !state.refused && resources.ticks >= self.resumes_at;
        let Some(costs) = state.costs.as_ref().filter(|_| may_keep) else {
            (state.wanted.frontier, state.chosen) = Default::default();
            return;
        };
        let (frame, cuts) = (&analysis.description.frame, &state.wanted.frontier.cuts);
        let budget = settings.reuse_budget.map_or(costs.transient_bytes, |budget| {
            // Other configurations, such as those of other windows, draw on it too.
            let own = cuts.iter().map(|cut| frame.resources[cut.resource].shape.bytes()).sum();
            budget.saturating_sub(self.kept.bytes(resources).saturating_sub(own))
        });
        // Nodes come to rest a frame after one another, and one plan for all of them is enough.
        let has_waited = self.standings_changed + 1 < now || self.standings_unsettled_since + 4 < now;
        let is_due =
            state.chosen.is_none_or(|(frame, with)| with != budget || (self.standings_changed >= frame && has_waited));
        if is_due {
            let standings = self.standings(analysis);
            let affordable = budget.min(room().saturating_add(self.kept.bytes(resources)));
            state.wanted.frontier =
                Frontier::choose(frame, &analysis.flow, costs, &standings, affordable, gpu.copies_depth());
            state.chosen = Some((now, budget));
            self.standings_unsettled_since = now;
        }
    }

    fn choose_dormant(&mut self, analysis: &Analysis, wanted: &mut Variant, settings: &Settings, now: u64) {
        let is_pressed = std::mem::take(&mut self.is_short_of_memory);
        let is_idle = |cache: &Cache| {
            let drawn = cache.holding.and_then(|holding| holding.drawn);
            drawn.is_some_and(|drawn| is_pressed || now - drawn > settings.evict_after)
        };
        let is_due = |cache: &Cache| is_idle(cache) && (is_pressed || cache.needs_scratch);
        if !settings.optimizations.cull || (wanted.dormant.is_empty() && !analysis.caches.iter().any(is_due)) {
            return;
        }
        let resources_where = |holds: &dyn Fn(&Cache) -> bool| -> BTreeSet<ResourceId> {
            let pieces = analysis.caches.iter().zip(&analysis.flow.pieces).filter(|(cache, _)| holds(cache));
            pieces.flat_map(|(_, piece)| &piece.parts).map(|&(resource, _)| resource).collect()
        };
        // A resource falls asleep when all its pieces are idle, and wakes when any is out of date.
        let mut dormant = &resources_where(&is_due) - &resources_where(&|cache| !is_idle(cache));
        dormant.extend(&wanted.dormant);
        wanted.dormant = dormant.difference(&resources_where(&Cache::is_stale)).copied().collect();
    }
}

impl<D: FrameData> Graph<D> {
    /// Finds out what has changed, where that can pay. Says whether news has reached a pass that was told of none.
    pub(in crate::graph) fn look_at_frame(&mut self, data: &D::Data<'_>) -> bool {
        let Self { reuse, programs, passes, resources, settings, gpu, .. } = self;
        let Some(configuration) = programs.configuration_mut() else { return false };
        let (state, now) = (&mut configuration.reuse, resources.now());
        let is_asked = reuse.asked_at.is_some_and(|asked| asked + 2 > now);
        let is_hopeful = !reuse.kept.is_empty() || (state.has_run && now >= reuse.next_look);
        let is_needed = state.has_caches || is_asked || !passes.state.watched().is_empty() || !state.wanted.is_plain();
        if !(is_needed || (settings.optimizations.reuse && is_hopeful)) {
            reuse.looked_at = 0;
            return false;
        }
        if state.analysis.is_none() {
            let description = configuration.description.take();
            let Some(description) = description.or_else(|| Description::new(passes.members(), resources, gpu).ok())
            else {
                return false;
            };
            match Analysis::new(description, settings.optimizations.cull, resources) {
                Ok(analysis) => state.analysis = Some(analysis),
                Err(description) => configuration.description = Some(description),
            }
        }
        let Some(analysis) = &mut state.analysis else { return false };
        resources.promises.collect(now);
        for lasting in &analysis.lasting {
            resources.announce_graph_write(analysis.description.ids[lasting.resource], now);
        }
        let comparing = match (is_asked, settings.optimizations.reuse) {
            (true, _) => Comparing::All,
            (false, true) => Comparing::Reusable,
            (false, false) => Comparing::None,
        };
        let host = WithData { passes, data, gpu, resources, reuse: None };
        reuse.look(analysis, comparing, (resources, &passes.state), &host);
        let mut woke = false;
        for &node in &analysis.watched {
            let member = &analysis.description.members[node];
            if reuse.histories.get(member).is_none_or(|history| analysis.stamps[node].news > history.last_frame) {
                woke |= passes.state.report_news(member.key());
            }
        }
        woke
    }

    /// Whether the frame that was just looked at would leave every target and kept resource as it is.
    pub(in crate::graph) fn is_frame_unchanged(&mut self) -> bool {
        let Some(configuration) = self.programs.configuration() else { return false };
        let Some(analysis) = configuration.reuse.analysis.as_ref().filter(|_| configuration.reuse.has_run) else {
            return false;
        };
        let is_shown = |&output| {
            let Some(entry) = self.resources.entries.get(output) else { return false };
            let Kind::Output(Output { shown: Some(shown), .. }) = entry.kind else { return false };
            // A frame with other targets beside it may have drawn the same.
            let lasting = analysis.lasting.iter().find(|it| analysis.description.ids[it.resource] == output);
            let has_same_writers = lasting.zip(entry.contents.written[0]).is_some_and(|(a, b)| a.lineage == b.lineage);
            shown == configuration.serial || has_same_writers
        };
        let last_frame = configuration.last_submitted;
        let is_unchanged = |node: usize| {
            let (declared, member) = (&analysis.description.frame.nodes[node], &analysis.description.members[node]);
            let writes = declared.accesses.iter().any(|access| access.role.write().is_some());
            let has_effect = declared.side_effect && !self.passes.state.is_skipped(member.key());
            !has_effect && (!writes || analysis.stamps[node].possible <= last_frame)
        };
        // A writer that replaces everything does not count what it finds among its inputs.
        let is_as_written = |lasting: &Lasting| {
            self.resources.changed(analysis.description.ids[lasting.resource]).possible <= last_frame
        };
        self.targeted.iter().all(is_shown)
            && analysis.lasting.iter().all(is_as_written)
            && analysis.flow.nodes().filter(|&it| analysis.flow.roots[it]).all(is_unchanged)
    }

    pub(in crate::graph) fn note_question(&mut self) {
        self.reuse.asked_at = Some(self.resources.now());
    }

    /// Makes the current program the one for what its configuration wants kept.
    pub(in crate::graph) fn choose_variant(&mut self) -> Result<(), Failure> {
        let Self { reuse, programs, settings, gpu, resources, executor, .. } = self;
        if let Some((configuration, pool)) =
            programs.configuration_with_pool().filter(|_| reuse.looked_at == resources.now())
        {
            let room = || {
                let held = || allocated_bytes(pool, &**executor, resources, settings);
                settings.memory_budget.map_or(u64::MAX, |budget| budget.saturating_sub(held()))
            };
            reuse.choose_variant(&mut configuration.reuse, settings, gpu, resources, room);
        }
        let planned = match self.programs.switch_to_wanted(self.shaders.declined.revision()) {
            true => self.take_successor()?,
            false => Some(self.plan_without_stall()?),
        };
        let Some(planned) = planned else { return Ok(()) };
        if let (Some(configuration), None) = (self.programs.configuration_mut(), &planned.interim) {
            configuration.reuse.costs.get_or_insert_with(|| PlanCosts::new(&planned.program.plan));
        }
        self.programs.add(planned);
        self.trim_caches();
        Ok(())
    }

    pub(in crate::graph) fn plan_wanted_variant(&mut self, optimizations: Optimizations) -> Result<Planned, Failure> {
        let lost = || Error::internal("a plan was wanted for no configuration");
        let configuration = self.programs.configuration_mut().ok_or_else(lost)?;
        let (variant, cull) = (configuration.reuse.wanted.clone(), self.settings.optimizations.cull);
        let (description, rewritten) = match (&configuration.reuse.analysis, configuration.description.take()) {
            (None, Some(description)) => (description, None),
            (None, None) => (Description::new(self.passes.members(), &self.resources, &self.gpu)?, None),
            (Some(analysis), _) if variant.is_plain() => (analysis.description.clone(), None),
            (Some(Analysis { description: original, .. }), _) => {
                let refused = || Error::internal("a frame cannot be planned with its results kept");
                let (rewritten, flow) = variant.rewrite(&original.frame, cull).ok_or_else(refused)?;
                let cuts = &variant.frontier.cuts;
                let kept = cuts.iter().map(|cut| self.reuse.kept.get(cut, original, &mut self.resources).id());
                let ids: Vec<_> = original.ids.iter().copied().chain(kept).collect();
                let mut context =
                    Context { resources: &mut self.resources, shaders: &mut self.shaders, gpu: &self.gpu };
                let mut members = Vec::with_capacity(rewritten.origins.len());
                for (origin, node) in rewritten.origins.iter().zip(&rewritten.frame.nodes) {
                    members.push(match *origin {
                        Origin::Node(node) => original.members[node].clone(),
                        Origin::Copy(cut) => {
                            let [from, to] = [0, 1].map(|index| node.accesses[index].resource);
                            let [from, to] =
                                [from, to].map(|it| handle_of(ids[it], &rewritten.frame.resources[it].shape));
                            let copy = Transfer::new(&node.name).copy(from, to).resolve(&mut context)?;
                            Member { node: copy.into(), ..original.members[cuts[cut].end].helper() }
                        }
                    });
                }
                (Description { members, frame: rewritten.frame, ids }, Some((flow, rewritten.origins)))
            }
        };
        let mut planned = self.plan_program(description, variant, optimizations)?;
        if let Some(analysis) = self.programs.configuration().and_then(|it| it.reuse.analysis.as_ref()) {
            let flow = rewritten.as_ref().map_or((&analysis.flow, &[][..]), |(flow, origins)| (flow, origins));
            planned.skipping = Skipping::new(&planned.program, flow, &planned.variant, analysis, cull);
        }
        Ok(planned)
    }

    /// Tells the executors which steps this frame leaves out.
    pub(in crate::graph) fn skip_steps(&mut self) {
        if let Some((Some(analysis), Planned { program, skipping: Some(skipping), .. })) = self.programs.analysed_mut()
        {
            self.passes.state.skip_steps(skipping.select(analysis, program, &self.resources));
        }
    }

    /// Forgets what a frame was to rebuild, after its commands have left the graph's hands and were not confirmed.
    pub(in crate::graph) fn spoil_rebuilt(&mut self) {
        if let Some((Some(analysis), Planned { program, skipping: Some(skipping), .. })) = self.programs.analysed_mut()
        {
            skipping.spoil(analysis, program, &mut self.resources);
        }
        self.reuse.unconfirmed(&mut self.resources, self.programs.current().map(|planned| &*planned.program));
    }

    /// Notes what a submitted frame has written, and which nodes have come to rest.
    pub(in crate::graph) fn advance_reuse(&mut self) {
        let Self { reuse, programs, resources, passes, .. } = self;
        let (now, uniforms_changed) = (resources.now(), std::mem::take(&mut resources.uniforms.written));
        let Some(configuration) = programs.configuration_mut() else { return };
        configuration.reuse.has_run = true;
        let looked_at = programs.analysed_mut().filter(|_| reuse.looked_at == now);
        let Some((Some(analysis), planned)) = looked_at else {
            reuse.is_awake = false;
            let (frame, changed_then) = reuse.last_busy;
            if changed_then != 0 && uniforms_changed == changed_then && now < frame + FRAMES_FAST_ASLEEP {
                reuse.next_look = reuse.next_look.max(now + 2);
            }
            return reuse.note_skipped(&[]);
        };
        reuse.note_skipped(planned.skipping.as_ref().map_or(&[], |skipping| &skipping.selection.skipped));
        let mut left_alone = rustc_hash::FxHashSet::default();
        if let Some(skipping) = &planned.skipping {
            skipping.submitted(analysis, &planned.program, &reuse.histories, resources);
            left_alone.extend(skipping.left_alone());
        }
        for lasting in analysis.lasting.iter().filter(|lasting| !left_alone.contains(&lasting.resource)) {
            analysis.wrote(lasting, planned.double_buffered[lasting.resource], &reuse.histories, resources);
            resources.announce_graph_write(analysis.description.ids[lasting.resource], now + 1);
        }
        for &node in &analysis.watched {
            passes.state.count_frame(analysis.description.members[node].key());
        }
        let mut is_settling = false;
        for node in analysis.flow.nodes() {
            let history = reuse.histories.get_or_insert(&analysis.description.members[node]);
            let changed = analysis.stamps[node].possible;
            if history.last_frame < reuse.awake_since {
                reuse.frames_in_turn = Visits::MOST_TURNS.min(now - reuse.awake_since + 1);
            }
            is_settling |= changed <= history.last_frame && !history.steady;
            if history.count_frame(changed, now) && std::mem::replace(&mut reuse.standings_changed, now) + 1 < now {
                reuse.standings_unsettled_since = now;
            }
        }
        // Looking costs a few percent of a frame of many small nodes, so it pauses while there is nothing to find.
        if !planned.variant.frontier.is_empty() {
            reuse.hopeful_at = now;
        }
        let is_waiting = is_settling && now < reuse.hopeful_at.max(reuse.awake_since) + FRAMES_HOPEFUL;
        let is_deciding = now < reuse.awake_since + 2 * reuse.frames_in_turn || now < reuse.standings_changed + 3;
        reuse.next_look = if is_waiting || is_deciding || reuse.hopeful_at == now { 0 } else { now + FRAMES_ASLEEP };
        reuse.last_busy = (now, if reuse.next_look == 0 { 0 } else { uniforms_changed });
    }
}

impl Reuse {
    fn note_skipped(&mut self, skipped: &[bool]) {
        if self.last_skipped != skipped {
            skipped.clone_into(&mut self.last_skipped);
            self.revision += 1;
        }
    }

    /// A frame may have run or not, so whatever it writes has changed.
    fn unconfirmed(&mut self, resources: &mut Resources, program: Option<&crate::program::Program>) {
        let Some(program) = program else { return };
        let accesses = program.frame.nodes.iter().flat_map(|node| &node.accesses);
        for access in accesses.filter(|access| access.role.write().is_some()) {
            let stamps = crate::resources::Stamps::all(resources.now());
            if let Some(entry) = resources.entries.get_mut(program.ids[access.resource]) {
                (entry.contents.written, entry.evolved) = ([None; 2], stamps);
            }
        }
    }

    /// Frees the results that a replaced program kept and its successor does not.
    pub fn release(&mut self, replaced: &[crate::slots::Id], current: &[crate::slots::Id], resources: &mut Resources) {
        self.kept.free(resources, |id| replaced.contains(&id) && !current.contains(&id));
    }
}
