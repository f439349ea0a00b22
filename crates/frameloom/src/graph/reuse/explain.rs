//! Says in a report what a frame left out, and why the rest ran.

use frameloom_plan::{
    Frame, Lifetime, NodeId, Optimizations, Plan, Report,
    reuse::{Activity, Dataflow, Frontier, Origin, PlanCosts, Schedule, Selection},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, Cause, Variant};
use crate::{
    Error, FrameData, Graph, Settings,
    device::Object,
    pass::NodeKey,
    program::{Described, Description},
    resources::Stamps,
    slots::Id,
};

/// A report, with the graph's names for its nodes and resources.
pub(in crate::graph) struct Explained {
    pub report: Report,
    pub nodes: Vec<NodeKey>,
    /// A kept result has the id of the resource that it is a version of.
    pub ids: Vec<Id>,
}

/// Why each node of the latest frame changed, if it did, and the advice that follows.
#[derive(Default)]
struct Causes {
    by_node: FxHashMap<NodeKey, String>,
    advice: Option<(NodeKey, String)>,
}

/// What keeps a node from being reused although it may not have changed at all, by the first node that it affects.
type Blockers<'a> = frameloom_plan::Few<(Cause<'a>, Option<NodeId>)>;

impl<D: FrameData> Graph<D> {
    /// The program of the latest frame, without the steps that it skipped.
    pub(in crate::graph) fn explain_current(&self) -> Option<Explained> {
        let planned = self.programs.current()?;
        let (program, frontier) = (&*planned.program, &planned.variant.frontier);
        let skipped = planned.skipping.as_ref().map_or(&[][..], |skipping| &skipping.selection.skipped);
        let nodes = program.nodes.iter().map(|node| node.key()).collect();
        let ids = program.ids[..program.ids.len() - frontier.cuts.len()].to_vec();
        Some(self.explain((&program.frame, &program.plan), frontier, skipped, nodes, ids))
    }

    /// Plans the enabled passes again without the tools. With `as_last_frame`, what the latest frame left out and kept
    /// is left out and kept here too. Otherwise only clean caches are.
    pub(in crate::graph) fn explain_without_tools(
        &self,
        optimizations: Optimizations,
        as_last_frame: bool,
    ) -> Result<Explained, Error> {
        let settings = Settings { optimizations, ..self.settings.clone() };
        let plan = |description| {
            let described = Described::new(
                description,
                &self.gpu,
                &settings,
                self.executor.capabilities(),
                &self.shaders.declined,
                self.programs.remembered(),
                |_| false,
            );
            described.map_err(|mut failures| failures.swap_remove(0).error)
        };
        let members = self.passes.members().into_iter().filter(|member| !member.tool).collect();
        let description = Description::new(members, &self.resources, &self.gpu).map_err(|failure| failure.error)?;
        let analysis = match Analysis::new(description, optimizations.cull, &self.resources) {
            Ok(analysis) => analysis,
            Err(description) => {
                return Err(plan(description).err().unwrap_or(Error::internal("a frame has no dataflow")));
            }
        };
        let (original, mut variant) = (&analysis.description, Variant::default());
        let mut described = plan(original.clone())?;
        let mut nodes: Vec<NodeKey> = original.members.iter().map(|member| member.key()).collect();
        let mut flow = analysis.flow.clone();

        let keeps = self.programs.current().is_some_and(|planned| !planned.variant.frontier.is_empty());
        if as_last_frame && keeps && optimizations.reuse {
            let (costs, standings) = (PlanCosts::new(&described.plan), self.reuse.standings(&analysis));
            let budget = settings.reuse_budget.unwrap_or(costs.transient_bytes);
            variant.frontier =
                Frontier::choose(&original.frame, &flow, &costs, &standings, budget, self.gpu.copies_depth());
            let (rewritten, rewritten_flow) = variant
                .rewrite(&original.frame, optimizations.cull)
                .ok_or(Error::internal("a frame has no dataflow"))?;
            let member = |origin: &Origin| match *origin {
                Origin::Node(node) => original.members[node].clone(),
                Origin::Copy(cut) => original.members[variant.frontier.cuts[cut].end].helper(),
            };
            let members: Vec<_> = rewritten.origins.iter().map(member).collect();
            nodes = members.iter().map(|member| member.key()).collect();
            described = plan(Description { members, frame: rewritten.frame, ids: original.ids.clone() })?;
            flow = rewritten_flow;
        }
        let ran = if as_last_frame { self.nodes_that_ran() } else { FxHashSet::default() };
        let selection = self.select_like(&described, &flow, &nodes, &ran);
        let planned = (&described.frame, &described.plan);
        Ok(self.explain(planned, &variant.frontier, &selection.skipped, nodes, original.ids.clone()))
    }

    fn nodes_that_ran(&self) -> FxHashSet<NodeKey> {
        let Some(planned) = self.programs.current() else { return FxHashSet::default() };
        let skipped = planned.skipping.as_ref().map_or(&[][..], |skipping| &skipping.selection.skipped);
        let steps =
            planned.program.plan.steps.iter().enumerate().filter(|(index, _)| skipped.get(*index) != Some(&true));
        let nodes = steps.flat_map(|(_, step)| &step.groups).flat_map(|group| &group.nodes);
        nodes.map(|&node| planned.program.nodes[node].key()).collect()
    }

    /// The steps of another plan that rebuild the pieces which are dirty or which these nodes write.
    fn select_like(
        &self,
        described: &Described,
        flow: &Dataflow,
        nodes: &[NodeKey],
        ran: &FxHashSet<NodeKey>,
    ) -> Selection {
        let is_dirty = |(resource, part): &(usize, frameloom_plan::Part)| {
            let declared = &described.frame.resources[*resource];
            let entry = described.ids.get(*resource).and_then(|&id| self.resources.entries.get(id));
            matches!(declared.lifetime, Lifetime::Cached { .. })
                && entry.is_some_and(|entry| !entry.contents.is_clean(&declared.shape, part))
        };
        let is_stale = |piece: &frameloom_plan::reuse::Piece| {
            piece.parts.iter().any(is_dirty) || piece.writers.iter().any(|&writer| ran.contains(&nodes[writer]))
        };
        let stale: Vec<bool> = flow.pieces.iter().map(is_stale).collect();
        let has_run = |piece: &frameloom_plan::reuse::Piece| piece.writers.iter().any(|&it| ran.contains(&nodes[it]));
        let urgent: Vec<bool> = flow.pieces.iter().map(has_run).collect();
        let mut selection = Selection::default();
        Schedule::new(&described.frame, &described.plan, flow).select(&stale, &urgent, &mut selection);
        selection
    }

    fn explain(
        &self,
        (frame, plan): (&Frame, &Plan),
        frontier: &Frontier,
        skipped: &[bool],
        nodes: Vec<NodeKey>,
        mut ids: Vec<Id>,
    ) -> Explained {
        let mut causes = self.causes();
        let activity = Activity {
            frontier,
            skipped,
            causes: nodes.iter().map(|key| causes.by_node.remove(key)).collect(),
            advice: causes.advice.and_then(|(key, text)| Some((nodes.iter().position(|&node| node == key)?, text))),
        };
        let kept: Vec<Id> = frontier.cuts.iter().map(|cut| ids[cut.resource]).collect();
        ids.extend(kept);
        Explained { report: Report::of_frame(frame, plan, activity), nodes, ids }
    }

    fn causes(&self) -> Causes {
        let mut causes = Causes::default();
        let analysis =
            self.programs.configuration().and_then(|it| Some((it.reuse.analysis.as_ref()?, it.last_submitted)));
        let Some((analysis, frame)) = analysis else { return causes };
        let members = &analysis.description.members;
        let mut stamps = vec![Stamps::default(); members.len()];
        // By node: `None` if it really changed.
        let mut blockers: Vec<Option<Blockers>> = vec![None; members.len()];
        let mut blocked = indexmap::IndexMap::<_, (NodeId, usize), rustc_hash::FxBuildHasher>::default();
        for node in analysis.flow.nodes() {
            let Some(history) = self.reuse.histories.get(&members[node]) else { continue };
            let is_cache = !analysis.flow.is_unconditional(node);
            let (mut all, mut changes) = (Stamps::default(), Vec::new());
            analysis.visit_inputs(node, history, &stamps, (&self.resources, frame), |cause, input| {
                all.include(input);
                changes.extend(Some(cause).filter(|_| frame <= if is_cache { input.seen } else { input.possible }));
            });
            stamps[node] = all;
            // What is known to have changed says more than what is not known to have stayed.
            let first = changes.iter().min_by_key(|cause| cause.is_guess());
            causes.by_node.extend(first.map(|cause| (members[node].key(), self.describe(*cause))));
            let behind = changes.iter().map(|&cause| match cause {
                Cause::Rewritten { writer, .. } => blockers[writer].clone(),
                Cause::Raw => Some(Blockers::from_elem((cause, Some(node)), 1)),
                Cause::UntrackedAsset(_) | Cause::UntrackedImport(_) | Cause::UntrackedArray(_) => {
                    Some(Blockers::from_elem((cause, None), 1))
                }
                Cause::NotCompared => Some(Blockers::new()),
                _ => None,
            });
            let behind = behind.collect::<Option<Vec<_>>>().filter(|_| !is_cache && !analysis.flow.roots[node]);
            blockers[node] = behind.map(|behind| {
                let distinct: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> = behind.into_iter().flatten().collect();
                distinct.into_iter().take(16).collect()
            });
            blockers[node].iter().flatten().for_each(|&blocker| blocked.entry(blocker).or_insert((node, 0)).1 += 1);
        }
        let worst = blocked.into_iter().max_by_key(|&(_, (first, count))| (count, std::cmp::Reverse(first)));
        causes.advice = worst.filter(|_| self.settings.optimizations.reuse).map(|((cause, _), (first, count))| {
            let (node, nodes) = (&members[first].node.name, if count == 1 { "node" } else { "nodes" });
            let (what, mend) = match cause {
                Cause::UntrackedImport(id) => (format!("`{}` is not tracked", self.name_of(id)), "`Graph::track` it"),
                Cause::UntrackedArray(name) => {
                    (format!("`{name}` has entries that are not tracked"), "give it `static_entries`")
                }
                Cause::UntrackedAsset(asset) => {
                    (format!("{} that {node} binds is not tracked", describe_asset(asset)), "`Graph::track` it")
                }
                _ => (format!("{node} is a raw node"), "describe it, or give it a key with `set_key`"),
            };
            (members[first].key(), format!("{what}, which keeps {count} {nodes} from being reused: {mend}"))
        });
        causes
    }

    fn name_of(&self, id: Id) -> &str {
        self.resources.entries.get(id).map_or("", |entry| &entry.name)
    }

    fn describe(&self, cause: Cause) -> String {
        match cause {
            Cause::Changed(id) | Cause::Rewritten { resource: id, .. } => format!("`{}` changed", self.name_of(id)),
            Cause::Evolved(id) => format!("the last frame changed `{}`", self.name_of(id)),
            Cause::Asset(asset) => format!("{} changed", describe_asset(asset)),
            Cause::Declaration => "it is new, or a size or the passes before it changed".into(),
            Cause::Toggled => "it began or ceased to be skipped or settled".into(),
            Cause::Groups => "its number of workgroups changed".into(),
            Cause::Key => "its key changed".into(),
            Cause::Commands => "its commands changed".into(),
            Cause::NotCompared => "its commands had no earlier ones to be compared with".into(),
            Cause::Shared(name) => format!("`{name}` changed"),
            Cause::UntrackedArray(name) => format!("`{name}` has entries that are not tracked"),
            Cause::Opaque => "it binds an external texture, or a structure that the graph does not build".into(),
            Cause::Raw => "it is a raw node without a key".into(),
            Cause::UntrackedAsset(asset) => format!("it binds {} that is not tracked", describe_asset(asset)),
            Cause::UntrackedImport(id) => format!("`{}` is not tracked", self.name_of(id)),
            Cause::Exposed(id) => format!("the contents of `{}` have been handed out", self.name_of(id)),
            Cause::Target(id) => format!("it builds on `{}`, which its owner may have drawn to", self.name_of(id)),
            Cause::AlwaysRebuilt => "a node that always runs needs more of it than its cache keeps".into(),
        }
    }
}

impl Cause<'_> {
    fn is_guess(&self) -> bool {
        use Cause::{
            AlwaysRebuilt, Exposed, NotCompared, Opaque, Raw, Target, UntrackedArray, UntrackedAsset, UntrackedImport,
        };
        matches!(
            self,
            NotCompared
                | Raw
                | Opaque
                | UntrackedArray(_)
                | UntrackedAsset(_)
                | UntrackedImport(_)
                | Exposed(_)
                | Target(_)
                | AlwaysRebuilt
        )
    }
}

/// wgpu does not give labels back.
fn describe_asset(asset: &Object) -> String {
    match asset.texture() {
        Some(texture) => format!("a {}x{} {:?} texture", texture.width(), texture.height(), texture.format()),
        None => format!("a buffer of {} bytes", asset.shape().bytes()),
    }
}
