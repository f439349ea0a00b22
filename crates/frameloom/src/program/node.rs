//! A program's nodes, and the memory that their code can ask for.

use std::sync::Arc;

use frameloom_plan::{Aspect, Location, Name, NodeId, Role};

use super::{ViewId, lower::Lowering};
use crate::{
    Handle,
    nodes::{Node, Work},
    pass::NodeKey,
    slots::Id,
};

pub(crate) struct ProgramNode {
    /// The declaration, for the graph's bookkeeping. Executors do not read it.
    pub node: Arc<Node>,
    pub name: Name,
    pub pass: Id,
    /// Its [`NodeHandle`](crate::NodeHandle).
    pub index: usize,
    pub tool: bool,
    /// Empty unless it has code.
    pub reachable: Vec<Reachable>,
}

/// A declared use that the node's code can ask for by its handle.
pub(crate) struct Reachable {
    pub handle: Handle,
    pub role: Role,
    pub location: Location,
    /// For raw code that binds or attaches it.
    pub view: Option<ViewId>,
}

impl ProgramNode {
    #[inline]
    pub fn key(&self) -> NodeKey {
        NodeKey { pass: self.pass, index: self.index }
    }

    /// The use that a handle means, among those whose role suits.
    pub fn find_use(&self, handle: Handle, suits: impl Fn(&Role) -> bool) -> Option<&Reachable> {
        let same_resource = self.reachable.iter().filter(|used| used.handle.id() == handle.id());
        let matching = same_resource.filter(|used| suits(&used.role) && handle.selects(&used.handle));
        // Of a ping-pong's two uses, the handle that says how it writes is the write.
        let mismatch = |used: &&Reachable| (used.handle.start() != handle.start(), used.handle != handle);
        matching.reduce(|a, b| std::cmp::min_by_key(a, b, mismatch))
    }
}

impl Lowering<'_> {
    pub fn node(&mut self, id: NodeId) -> ProgramNode {
        let member = &self.described.members[id];
        let has_code = matches!(member.node.work, Work::Draw(_) | Work::Raw(_));
        let uses = if has_code { 0..member.node.uses.len() } else { 0..0 };
        ProgramNode {
            node: member.node.clone(),
            name: member.node.name.clone(),
            pass: member.pass,
            index: member.index,
            tool: member.tool,
            reachable: uses.filter_map(|used| self.reachable(id, used)).collect(),
        }
    }

    fn reachable(&mut self, id: NodeId, position: usize) -> Option<Reachable> {
        let node = &self.described.members[id].node;
        let used = &node.uses[position];
        let attached = used.role.is_attachment();
        if attached && !node.begins_own_passes() {
            return None;
        }
        let mut location = self.location(id, position)?;
        if attached {
            location.part.aspect = Aspect::All;
        }
        let bound = matches!(used.role, Role::Sampled { .. } | Role::StorageRead | Role::StorageWrite { .. });
        let needs_view = attached || (bound && matches!(node.work, Work::Raw(_)));
        let view = if needs_view { self.view_of_use(id, position, &location) } else { None };
        self.allocations[location.allocation].reachable = true;
        Some(Reachable { handle: used.handle, role: used.role.clone(), location, view })
    }
}
