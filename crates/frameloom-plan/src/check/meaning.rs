//! What a frame means: every node run in registration order, on logical resources.

use rustc_hash::FxHashMap;

use super::{Cell, Origin, Symbol, cells};
use crate::{Access, Frame, Lifetime, Node, ResourceId, Role, Write};

/// What one access must find.
pub(super) enum Expected {
    /// These symbols, cell by cell.
    Contents(Vec<Symbol>),
    /// Anything: it is all replaced.
    Anything,
    Fallback,
}

pub(super) struct Meaning<'a> {
    frame: &'a Frame,
    rebuilt: &'a [ResourceId],
    written: FxHashMap<(ResourceId, Cell), Symbol>,
    /// By node and access.
    pub expected: Vec<Vec<Expected>>,
}

impl<'a> Meaning<'a> {
    pub fn of(frame: &'a Frame, rebuilt: &'a [ResourceId]) -> Self {
        let mut meaning = Self { frame, rebuilt, written: FxHashMap::default(), expected: Vec::new() };
        for (id, node) in frame.nodes.iter().enumerate() {
            meaning.expected.push(node.accesses.iter().map(|access| meaning.expect(node, access)).collect());
            for (index, access) in node.accesses.iter().enumerate().filter(|(_, access)| access.role.write().is_some())
            {
                let resource = &frame.resources[access.resource];
                if resource.lifetime == (Lifetime::Cached { dirty: false }) && !rebuilt.contains(&access.resource) {
                    continue;
                }
                let resolves = |other: &Access| match (&other.role, &access.role) {
                    (Role::Color { slot, .. }, Role::Resolve { slot: named }) => slot == named && node.kind.is_render(),
                    _ => false,
                };
                let source = node.accesses.iter().position(resolves);
                for (position, cell) in cells(&resource.shape, &access.part).into_iter().enumerate() {
                    let origin = Origin::Written(id, source.unwrap_or(index), position);
                    meaning.written.insert((access.resource, cell), Symbol { origin, resolved: source.is_some() });
                }
            }
        }
        meaning
    }

    /// What a cell holds after the nodes so far.
    pub fn current(&self, id: ResourceId, cell: Cell) -> Symbol {
        let resource = &self.frame.resources[id];
        self.written.get(&(id, cell)).copied().unwrap_or_else(|| match resource.lifetime {
            Lifetime::Persistent | Lifetime::Imported { surface: false, .. } => Origin::LastFrame(id, cell).into(),
            Lifetime::Cached { dirty: false } if !self.rebuilt.contains(&id) => Origin::LastFrame(id, cell).into(),
            _ => Symbol::cleared(&resource.shape, cell, resource.clear),
        })
    }

    pub fn is_written(&self, id: ResourceId) -> bool {
        self.written.keys().any(|&(resource, _)| resource == id)
    }

    fn expect(&self, node: &Node, access: &Access) -> Expected {
        let (id, resource) = (access.resource, &self.frame.resources[access.resource]);
        let cells = cells(&resource.shape, &access.part);
        let each =
            |symbol: &dyn Fn(Cell) -> Symbol| Expected::Contents(cells.iter().map(|&cell| symbol(cell)).collect());
        let earlier = |cell| if access.previous { Origin::LastFrame(id, cell).into() } else { self.current(id, cell) };
        let attached = node.kind.is_render() && access.role.is_attachment();
        match (access.role.write(), &access.role) {
            (Some(_), Role::Resolve { .. }) if attached => Expected::Anything,
            (Some(Write::Clear(value)), _) => each(&|cell| Symbol::cleared(&resource.shape, cell, value)),
            (Some(Write::Keep), _) | (_, Role::StorageWrite { reads: true, .. }) => each(&earlier),
            (Some(_), _) if node.skippable => each(&earlier),
            (Some(Write::Overwrite { proven: false }), _) if attached => {
                each(&|cell| Symbol::cleared(&resource.shape, cell, resource.clear))
            }
            (Some(_), _) => Expected::Anything,
            (None, role) => {
                let starts_empty = matches!(
                    resource.lifetime,
                    Lifetime::Transient
                        | Lifetime::History
                        | Lifetime::Cached { dirty: true }
                        | Lifetime::Imported { surface: true, .. }
                );
                let multisampled = resource.shape.texture().is_some_and(|texture| texture.samples > 1);
                if starts_empty && !access.previous && cells.iter().all(|&cell| !self.written.contains_key(&(id, cell)))
                {
                    Expected::Fallback
                } else if multisampled && matches!(role, Role::CopySource | Role::Sampled { multisampled: false, .. }) {
                    each(&|cell| earlier(cell).resolve())
                } else {
                    each(&earlier)
                }
            }
        }
    }
}
