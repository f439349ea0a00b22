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
    /// Workgroups that `prepare` set in place of the declared ones.
    groups: Option<[u32; 3]>,
}

/// Passes write it while they prepare, and executors read it.
#[derive(Default)]
pub(crate) struct FrameState {
    /// By the pass's slot, then by node. Only as long as `prepare` has needed.
    nodes: Vec<Vec<NodeState>>,
    /// The number of the latest round of `prepare`, counted from 1.
    round: u64,
    /// How often the size of a dispatch has changed.
    dispatch_changes: u64,
    /// By step of the current program. Empty if all run.
    skipped_steps: Vec<bool>,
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
    pub fn forget(&mut self, pass: Id) {
        if let Some(nodes) = self.nodes.get_mut(pass.index()) {
            nodes.clear();
        }
    }

    #[inline]
    fn get(&self, node: NodeKey) -> Option<&NodeState> {
        self.nodes.get(node.pass.index())?.get(node.index)
    }

    fn get_mut(&mut self, node: NodeKey) -> &mut NodeState {
        let slot = node.pass.index();
        self.nodes.resize_with(self.nodes.len().max(slot + 1), Vec::new);
        let nodes = &mut self.nodes[slot];
        nodes.resize_with(nodes.len().max(node.index + 1), NodeState::default);
        &mut nodes[node.index]
    }

    pub fn skip(&mut self, node: NodeKey) {
        self.get_mut(node).skipped_in = self.round;
    }

    #[inline]
    pub fn is_skipped(&self, node: NodeKey) -> bool {
        self.get(node).is_some_and(|state| state.skipped_in == self.round)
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

    /// Whether nothing of this step happens, its clears and copies included, because its results are kept or unneeded.
    #[inline]
    pub fn is_step_skipped(&self, step: usize) -> bool {
        self.skipped_steps.get(step) == Some(&true)
    }
}
