//! What differs from one frame to the next while the plan stays the same.

use crate::slots::Id;

/// A node by its pass and its [`NodeHandle`](crate::NodeHandle).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeKey {
    pub pass: Id,
    pub index: usize,
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    /// The round of `prepare` that skipped it.
    skipped_in: u64,
    /// The round of `prepare` that said that it has settled.
    settled_in: u64,
    /// Workgroups that `prepare` set in place of the declared ones.
    groups: Option<[u32; 3]>,
    key: Option<u64>,
    /// Once its pass has asked.
    stillness: Option<Stillness>,
}

#[derive(Clone, Copy)]
struct Stillness {
    /// Submitted frames in a row without news.
    frames: u32,
    has_news: bool,
}

impl Stillness {
    fn with_this_frame(self) -> u32 {
        if self.has_news { 0 } else { self.frames.saturating_add(1) }
    }
}

#[derive(Default)]
struct PassState {
    /// Only as long as `prepare` has needed.
    nodes: Vec<NodeState>,
    /// Stands for each node that has no key of its own.
    key: Option<u64>,
    /// Whether it has asked how still a node is.
    converges: bool,
}

/// What `prepare` has said of a node in this frame.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Prepared {
    pub skipped: bool,
    pub settled: bool,
    pub groups: Option<[u32; 3]>,
    pub key: Option<u64>,
    /// Whether its pass refines a still picture, so that its own state is no news.
    pub converges: bool,
}

/// Passes write it while they prepare, and executors read it.
#[derive(Default)]
pub(crate) struct FrameState {
    /// By the pass's slot.
    passes: Vec<PassState>,
    /// The number of the latest round of `prepare`, counted from 1.
    round: u64,
    /// How often the size of a dispatch has changed.
    dispatch_changes: u64,
    /// By step of the current program. Empty if all run.
    skipped_steps: Vec<bool>,
    /// The nodes whose passes ask how still they are.
    watched: Vec<NodeKey>,
    /// How often that list has changed.
    watch_changes: u64,
}

impl FrameState {
    /// Starts a round of `prepare`, in which no node is skipped yet.
    pub fn begin_round(&mut self) {
        self.round += 1;
        self.skipped_steps.clear();
    }

    pub fn round(&self) -> u64 {
        self.round
    }

    /// Forgets the nodes of a pass that has declared anew.
    pub fn forget_nodes(&mut self, pass: Id) {
        let Some(state) = self.passes.get_mut(pass.index()) else { return };
        state.nodes.clear();
        if std::mem::take(&mut state.converges) {
            self.watched.retain(|node| node.pass != pass);
            self.watch_changes += 1;
        }
    }

    pub fn forget_pass(&mut self, pass: Id) {
        self.forget_nodes(pass);
        if let Some(state) = self.passes.get_mut(pass.index()) {
            state.key = None;
        }
    }

    #[inline]
    fn get(&self, node: NodeKey) -> Option<&NodeState> {
        self.passes.get(node.pass.index())?.nodes.get(node.index)
    }

    fn pass_mut(&mut self, pass: Id) -> &mut PassState {
        self.passes.resize_with(self.passes.len().max(pass.index() + 1), PassState::default);
        &mut self.passes[pass.index()]
    }

    fn get_mut(&mut self, node: NodeKey) -> &mut NodeState {
        let nodes = &mut self.pass_mut(node.pass).nodes;
        nodes.resize_with(nodes.len().max(node.index + 1), NodeState::default);
        &mut nodes[node.index]
    }

    #[inline]
    pub fn prepared(&self, node: NodeKey) -> Prepared {
        let Some(pass) = self.passes.get(node.pass.index()) else { return Prepared::default() };
        let state = pass.nodes.get(node.index).copied().unwrap_or_default();
        Prepared {
            skipped: state.skipped_in == self.round,
            settled: state.settled_in == self.round,
            groups: state.groups,
            key: state.key.or(pass.key),
            converges: pass.converges,
        }
    }

    pub fn skip(&mut self, node: NodeKey) {
        self.get_mut(node).skipped_in = self.round;
    }

    #[inline]
    pub fn is_skipped(&self, node: NodeKey) -> bool {
        self.get(node).is_some_and(|state| state.skipped_in == self.round)
    }

    pub fn settle(&mut self, node: NodeKey) {
        self.get_mut(node).settled_in = self.round;
    }

    pub fn set_key(&mut self, node: NodeKey, key: u64) {
        self.get_mut(node).key = Some(key);
    }

    pub fn set_pass_key(&mut self, pass: Id, key: u64) {
        self.pass_mut(pass).key = Some(key);
    }

    pub fn set_groups(&mut self, node: NodeKey, groups: [u32; 3]) {
        if self.get_mut(node).groups.replace(groups) != Some(groups) {
            self.dispatch_changes += 1;
        }
    }

    #[inline]
    pub fn groups(&self, node: NodeKey) -> Option<[u32; 3]> {
        self.get(node)?.groups
    }

    pub fn dispatch_changes(&self) -> u64 {
        self.dispatch_changes
    }

    /// The frames in a row without news, as far as is known yet of this one. The first call starts the count.
    pub fn still_frames(&mut self, node: NodeKey) -> u32 {
        if let Some(stillness) = self.get_mut(node).stillness {
            return stillness.with_this_frame();
        }
        self.get_mut(node).stillness = Some(Stillness { frames: 0, has_news: true });
        self.pass_mut(node.pass).converges = true;
        self.watched.push(node);
        self.watch_changes += 1;
        0
    }

    pub fn watched(&self) -> &[NodeKey] {
        &self.watched
    }

    pub fn watch_changes(&self) -> u64 {
        self.watch_changes
    }

    /// Notes that news has reached a watched node, and says whether its pass has been told otherwise.
    pub fn report_news(&mut self, node: NodeKey) -> bool {
        let stillness = self.get_mut(node).stillness.as_mut();
        stillness.is_some_and(|stillness| !std::mem::replace(&mut stillness.has_news, true))
    }

    /// Counts a submitted frame for a watched node.
    pub fn count_frame(&mut self, node: NodeKey) {
        if let Some(stillness) = &mut self.get_mut(node).stillness {
            *stillness = Stillness { frames: stillness.with_this_frame(), has_news: false };
        }
    }

    pub fn skip_steps(&mut self, skipped: &[bool]) {
        self.skipped_steps.clear();
        if skipped.contains(&true) {
            self.skipped_steps.extend_from_slice(skipped);
        }
    }

    /// Whether nothing of this step happens, its clears and copies included, because its results are kept or unneeded.
    #[inline]
    pub fn is_step_skipped(&self, step: usize) -> bool {
        self.skipped_steps.get(step) == Some(&true)
    }
}
