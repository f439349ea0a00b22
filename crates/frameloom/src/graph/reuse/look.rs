//! One look at a frame before it is recorded: what has changed, and which caches that puts out of date.

use frameloom_plan::{Lifetime, NodeId, NodeKind, reuse::Input};

use super::{Analysis, Cause, Reuse, history::NodeHistory};
use crate::{
    BufferHandle, Error, Recorder, Resources, TextureHandle,
    device::{RecentGroups, catch},
    exec::Host,
    pass::{FrameState, NodeObjects, Recording},
    resources::Stamps,
};

/// Which draws have their commands compared, beyond those that a converging pass depends on.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::graph) enum Comparing {
    None,
    /// Those that could be left out.
    Reusable,
    /// Every one, to tell whether the frame changes anything.
    All,
}

/// Code that reaches for a texture or buffer could write to it, so it is refused one, and counts as changed.
#[derive(Default)]
struct NoObjects(RecentGroups);

impl NodeObjects for NoObjects {
    fn view(&self, _: TextureHandle) -> Result<&wgpu::TextureView, Error> {
        Err(self.refusal())
    }

    fn texture(&self, _: TextureHandle) -> Result<wgpu::TexelCopyTextureInfo<'_>, Error> {
        Err(self.refusal())
    }

    fn buffer(&self, _: BufferHandle) -> Result<&wgpu::Buffer, Error> {
        Err(self.refusal())
    }

    fn recent_groups(&self) -> &RecentGroups {
        &self.0
    }
}

impl NoObjects {
    fn refusal(&self) -> Error {
        Error::Setup("this run of the code only compares its commands, and has no textures or buffers".into())
    }
}

impl Reuse {
    /// Brings a configuration's stamps up to date. `host` runs the code of the draws that are compared.
    pub fn look(
        &mut self,
        analysis: &mut Analysis,
        comparing: Comparing,
        (resources, state): (&Resources, &FrameState),
        host: &dyn Host,
    ) {
        profiling::scope!("frameloom::compare");
        let now = resources.now();
        if !std::mem::replace(&mut self.is_awake, true) {
            self.awake_since = now;
        }
        self.looked_at = now;
        analysis.find_watched(state);
        for (cache, piece) in analysis.caches.iter_mut().zip(&analysis.flow.pieces) {
            cache.look_up(piece, &analysis.description, resources);
        }
        let mut comparing = Some(comparing);
        // A cache may turn out to be out of date after a node has read it, if that comes before one of its writers.
        while self.pass_over_nodes(analysis, comparing.take(), (resources, state), host) {}
    }

    /// Says whether it must be done again.
    fn pass_over_nodes(
        &mut self,
        analysis: &mut Analysis,
        comparing: Option<Comparing>,
        (resources, state): (&Resources, &FrameState),
        host: &dyn Host,
    ) -> bool {
        let (now, mut again) = (resources.now(), false);
        analysis.caches.iter_mut().for_each(|cache| cache.was_read = false);
        for node in 0..analysis.stamps.len() {
            if !analysis.flow.live[node] {
                continue;
            }
            let member = &analysis.description.members[node];
            let history = self.histories.get_or_insert(member);
            history.observe(analysis.lineages[node], state.prepared(member.key()), now);
            history.last_tick = resources.ticks;
            // Nothing is known of the frames that were not looked at.
            let mut stamps = Stamps::all(self.awake_since);
            if let Some(comparing) = comparing.filter(|_| analysis.description.frame.nodes[node].kind == NodeKind::Draw)
            {
                check_commands(analysis, node, history, comparing, resources, host);
            }
            analysis.visit_inputs(node, history, &analysis.stamps, (resources, now), |_, input| stamps.include(input));
            analysis.stamps[node] = stamps;
            if analysis.caches.is_empty() {
                continue;
            }
            for input in &analysis.flow.inputs[node] {
                if let Input::Cache(piece, _) = *input {
                    analysis.caches[piece].was_read = true;
                }
            }
            if let Some(cache) = analysis.flow.written[node].map(|piece| &mut analysis.caches[piece]) {
                again |= cache.outdate_by(stamps) && cache.was_read;
            }
        }
        again
    }
}

/// Compares a draw's commands with the last ones where that can pay, and otherwise takes them to have changed.
fn check_commands(
    analysis: &Analysis,
    node: NodeId,
    history: &mut NodeHistory,
    comparing: Comparing,
    resources: &Resources,
    host: &dyn Host,
) {
    let now = resources.now();
    if history.prepared.skipped || history.prepared.key.is_some() {
        history.commands = None;
        return;
    }
    if !is_worth_comparing(analysis, node, history, comparing, resources) {
        history.commands = None;
        return history.note(Cause::NotCompared, Stamps::unknown(now));
    }
    let (frame, member) = (&analysis.description.frame, &analysis.description.members[node]);
    let attached = frame.nodes[node].accesses.iter().find(|access| access.role.is_attachment());
    let size = attached.and_then(|it| Some(frame.resources[it.resource].shape.texture()?.mip_size(it.part.mips.start)));
    let is_first = history.commands.is_none();
    // It stays out of the history meanwhile, so that a panic leaves nothing half recorded.
    let mut commands = history.commands.take().unwrap_or_default();
    commands.begin(size.map_or([0; 2], |size| [size.width, size.height]));
    let recorded = catch(resources.device(), || {
        host.execute(member.key(), &NoObjects::default(), Recording::Draw(&mut Recorder { commands: &mut *commands }))
    });
    // An error comes again when the node runs.
    let is_whole = matches!(recorded, Ok(Ok(())));
    let differs = commands.finish() || !is_whole;
    history.commands = Some(commands).filter(|_| is_whole);
    history.compared(Some(differs).filter(|_| !(is_first && is_whole)), now);
    if differs || is_first {
        history.note(if is_first { Cause::NotCompared } else { Cause::Commands }, Stamps::unknown(now));
    }
}

fn is_worth_comparing(
    analysis: &Analysis,
    node: NodeId,
    history: &NodeHistory,
    comparing: Comparing,
    resources: &Resources,
) -> bool {
    let frame = &analysis.description.frame;
    // The code of a cache's writers runs only to rebuild it.
    if !analysis.flow.is_unconditional(node) {
        return false;
    }
    let others = || {
        let mut stamps = Stamps::default();
        let frame = (resources, resources.now());
        analysis.visit_inputs(node, history, &analysis.stamps, frame, |cause, input| {
            if !matches!(cause, Cause::Commands | Cause::NotCompared) {
                stamps.include(input);
            }
        });
        stamps
    };
    // What a converging pass is told must not depend on the optimisations, so nothing else decides here.
    if analysis.feeds_watched[node] {
        return history.steady || others().news <= history.last_frame;
    }
    let draws_to_import = frame.nodes[node].accesses.iter().any(|access| {
        access.role.write().is_some() && matches!(frame.resources[access.resource].lifetime, Lifetime::Imported { .. })
    });
    let is_reusable = !draws_to_import && !frame.nodes[node].side_effect && history.is_comparison_due(resources.now());
    // A steady node is compared also when it has to run, or it would have to run once more.
    (comparing == Comparing::All || (comparing == Comparing::Reusable && is_reusable))
        && (history.steady || others().possible <= history.last_frame)
}
