//! A program's nodes, and the memory that their code can ask for.

use std::sync::Arc;

use frameloom_plan::{Aspect, Location, Name, NodeId, Role};
use rustc_hash::FxHashMap;

use super::{SetEntry, ViewId, lower::Lowering};
use crate::{
    Handle,
    device::Span,
    error::Failure,
    nodes::{Node, Variable, Work},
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
    /// In order of resource. Empty unless it has code.
    pub reachable: Vec<Reachable>,
    /// What its code sets by name.
    pub variables: Vec<Variable>,
    /// What each handle is that a material may give a binding of some type. A buffer's range is the material's.
    pub of_materials: FxHashMap<(Handle, wgpu::BindingType), SetEntry>,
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
        let first = self.reachable.partition_point(|used| used.handle.id().stamp() < handle.id().stamp());
        let same_resource = self.reachable[first..].iter().take_while(|used| used.handle.id() == handle.id());
        let matching = same_resource.filter(|used| suits(&used.role) && handle.selects(&used.handle));
        // Of a ping-pong's two uses, the handle that says how it writes is the write.
        let mismatch = |used: &&Reachable| (used.handle.start() != handle.start(), used.handle != handle);
        matching.reduce(|a, b| std::cmp::min_by_key(a, b, mismatch))
    }
}

impl Lowering<'_> {
    pub fn node(&mut self, id: NodeId) -> Result<ProgramNode, Failure> {
        let member = &self.described.members[id];
        let has_code = matches!(member.node.work, Work::Draw(_) | Work::Raw(_));
        let uses = if has_code { 0..member.node.uses.len() } else { 0..0 };
        let mut reachable: Vec<_> = uses.filter_map(|used| self.reachable(id, used)).collect();
        reachable.sort_by_key(|used| used.handle.id().stamp());
        let mut of_materials = FxHashMap::default();
        // A node that is culled has no memory.
        for (&(handle, ty), &used) in member.node.of_materials.iter().filter(|_| !reachable.is_empty()) {
            let entry = self.entry_of_use("of a material", id, used, Span::default(), &ty);
            of_materials.insert((handle, ty), entry.map_err(|error| error.blame(member.pass))?);
        }
        Ok(ProgramNode {
            node: member.node.clone(),
            name: member.node.name.clone(),
            pass: member.pass,
            index: member.index,
            tool: member.tool,
            reachable,
            variables: member.node.variables.clone(),
            of_materials,
        })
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
