//! Runs a plan on symbols, and compares all that each node finds with what the frame means.

use rustc_hash::FxHashMap;

use super::{
    Cell, Origin, Symbol, cells, ensure,
    meaning::{Expected, Meaning},
};
use crate::*;

/// The uses within one of wgpu's usage scopes: for each cell, who has it and whether exclusively.
pub(super) type Scope = FxHashMap<(AllocationId, Cell), (Option<NodeId>, bool)>;

pub(super) struct Replay<'a> {
    pub frame: &'a Frame,
    pub plan: &'a Plan,
    meaning: &'a Meaning<'a>,
    memory: FxHashMap<(AllocationId, Cell), Symbol>,
    pub step: usize,
    /// By allocation: whether a render pass discards it, and whether anything else writes it.
    pub discarded: Vec<bool>,
    filled: Vec<bool>,
}

pub(super) fn replay(frame: &Frame, plan: &Plan, meaning: &Meaning) -> Result<(), String> {
    let flags = vec![false; plan.allocations.len()];
    let mut replay =
        Replay { frame, plan, meaning, memory: FxHashMap::default(), step: 0, discarded: flags.clone(), filled: flags };
    for (index, step) in plan.steps.iter().enumerate() {
        replay.step = index;
        replay.run(step).map_err(|fault| format!("step {index}: {fault}"))?;
    }
    for (id, allocation) in plan.allocations.iter().enumerate() {
        ensure!(
            !(replay.discarded[id] && replay.filled[id] && matches!(allocation.backing, Backing::Placed { .. })),
            "placed allocation {id} is discarded and also written outside a render pass, on which wgpu panics"
        );
    }
    (0..frame.resources.len()).try_for_each(|id| replay.check_end(id))
}

impl Replay<'_> {
    pub fn cells(&self, location: &Location) -> Vec<Cell> {
        cells(&self.plan.allocations[location.allocation].shape, &location.part)
    }

    pub fn get(&self, id: AllocationId, cell: Cell) -> Symbol {
        self.memory.get(&(id, cell)).copied().unwrap_or_else(|| {
            let origin = match self.plan.allocations[id].backing {
                Backing::Kept(resource) | Backing::Imported(resource) => {
                    match self.frame.resources[resource].lifetime {
                        Lifetime::Imported { surface: true, .. } | Lifetime::Cached { dirty: true } => Origin::Garbage,
                        _ => Origin::LastFrame(resource, cell),
                    }
                }
                _ => Origin::Garbage,
            };
            origin.into()
        })
    }

    pub fn set(&mut self, id: AllocationId, cell: Cell, symbol: Symbol) {
        self.memory.insert((id, cell), symbol);
    }

    /// Checks that a location exists at this step and was created for `usage`.
    pub fn reach(&self, location: &Location, usage: Usage) -> Result<&Allocation, String> {
        let id = location.allocation;
        let allocation = self.plan.allocations.get(id).ok_or(format!("there is no allocation {id}"))?;
        let whole = Part::whole(&allocation.shape);
        ensure!(
            location.part.mips.end <= whole.mips.end && location.part.layers.end <= whole.layers.end,
            "allocation {id} has no {:?}",
            location.part
        );
        ensure!(allocation.steps.contains(&self.step), "allocation {id} is used outside its steps");
        ensure!(allocation.usage.contains(usage.for_shape(&allocation.shape)), "allocation {id} lacks {usage:?}");
        if let Backing::Imported(resource) = allocation.backing {
            let surface = matches!(self.frame.resources[resource].lifetime, Lifetime::Imported { surface: true, .. });
            ensure!(!(surface && self.plan.steps[self.step].native), "a native step uses a surface");
        }
        Ok(allocation)
    }

    /// Adds a use to a scope. Only reads share a cell, and one node's own storage writes.
    pub fn claim(&self, scope: &mut Scope, at: &Location, by: Option<NodeId>, exclusive: bool) -> Result<(), String> {
        for cell in self.cells(at) {
            if let Some((other, taken)) = scope.insert((at.allocation, cell), (by, exclusive)) {
                ensure!(
                    taken == exclusive && (!exclusive || (by.is_some() && by == other)),
                    "conflicting uses of allocation {} in one usage scope",
                    at.allocation
                );
            }
        }
        Ok(())
    }

    /// Checks that copying or resolving between two locations is possible, and does it.
    pub fn transfer(&mut self, from: &Location, to: &Location, change: fn(Symbol) -> Symbol) -> Result<(), String> {
        let shape = |at: &Location| &self.plan.allocations[at.allocation].shape;
        ensure!(alike(shape(from), &from.part, shape(to), &to.part), "{from:?} and {to:?} differ in shape");
        for (source, target) in self.cells(from).into_iter().zip(self.cells(to)) {
            self.set(to.allocation, target, change(self.get(from.allocation, source)));
        }
        Ok(())
    }

    fn run(&mut self, step: &Step) -> Result<(), String> {
        if let StepKind::Render(pass) = &step.kind {
            return self.render(step, pass);
        }
        if let StepKind::Copy(transfers) = &step.kind {
            transfers.iter().try_for_each(|transfer| self.added(transfer))?;
        }
        step.groups.iter().try_for_each(|group| self.group(group, &mut Scope::default()))
    }

    fn added(&mut self, transfer: &Transfer) -> Result<(), String> {
        let (Transfer::Clear(to, _) | Transfer::Copy { to, .. }) = transfer;
        let shape = self.reach(to, Role::CopyDestination(Write::Keep).usage())?.shape.clone();
        self.filled[to.allocation] = true;
        match transfer {
            Transfer::Clear(_, value) => {
                for cell in self.cells(to) {
                    self.set(to.allocation, cell, Symbol::cleared(&shape, cell, *value));
                }
                Ok(())
            }
            Transfer::Copy { from, .. } => {
                self.reach(from, Role::CopySource.usage())?;
                ensure!(from.allocation != to.allocation, "a copy within allocation {}", to.allocation);
                self.transfer(from, to, |symbol| symbol)
            }
        }
    }

    /// Runs one node or fused shader: all its reads, then its writes.
    pub fn group(&mut self, group: &Group, scope: &mut Scope) -> Result<(), String> {
        let mut writes = Vec::new();
        for &id in &group.nodes {
            let node = &self.frame.nodes[id];
            for (index, access) in node.accesses.iter().enumerate() {
                let name = &self.frame.resources[access.resource].name;
                let location = self
                    .access(group, id, index, scope)
                    .map_err(|fault| format!("{}, using {name} as a {}: {fault}", node.name, access.role.label()))?;
                let attached = node.kind.is_render() && access.role.is_attachment();
                // A render pass does its own resolves.
                let is_resolve = attached && matches!(access.role, Role::Resolve { .. });
                if let Some(location) = location.filter(|_| access.role.write().is_some() && !is_resolve) {
                    writes.push((id, index, location, attached));
                }
            }
        }
        for (id, index, location, attached) in writes {
            self.filled[location.allocation] |= !attached;
            for (position, cell) in self.cells(&location).into_iter().enumerate() {
                self.set(location.allocation, cell, Origin::Written(id, index, position).into());
            }
        }
        Ok(())
    }

    /// Checks what one access finds, and gives its location.
    fn access(&self, group: &Group, id: NodeId, index: usize, scope: &mut Scope) -> Result<Option<Location>, String> {
        let node = &self.frame.nodes[id];
        let (access, place) = (&node.accesses[index], &self.plan.places[id][index]);
        let expected = &self.meaning.expected[id][index];
        let falls_back = *place == Place::Fallback;
        ensure!(falls_back == matches!(expected, Expected::Fallback), "a fallback is wrongly given or withheld");
        ensure!(!falls_back || access.optional, "a required input falls back");
        let (found, location) = match place {
            Place::Fallback => return Ok(None),
            Place::Fused { producer } if *producer == id => return Ok(None),
            Place::Fused { producer } => {
                ensure!(*producer < id && group.nodes.contains(producer), "its producer is not earlier in the shader");
                let output = self.plan.places[*producer].iter().position(|other| other == place);
                (vec![Origin::Written(*producer, output.ok_or("its producer is not fused")?, 0).into()], None)
            }
            Place::Memory(location) | Place::Input { location, .. } => {
                let in_memory = matches!(place, Place::Memory(_));
                let allocation = self.reach(location, if in_memory { access.role.usage() } else { Usage::NONE })?;
                let declared = &self.frame.resources[access.resource].shape;
                ensure!(
                    alike(declared, &access.part, &allocation.shape, &location.part),
                    "{location:?} has another shape"
                );
                let formats = |shape: &Shape| shape.texture().map(|texture| (texture.format, texture.view_format));
                // A dispatch may store to a texture of the linear format, which is then copied.
                let linear = declared.texture().map(|texture| (texture.format.remove_srgb_suffix(), None));
                let is_stored =
                    matches!(access.role, Role::StorageWrite { .. }) && formats(&allocation.shape) == linear;
                ensure!(formats(&allocation.shape) == formats(declared) || is_stored, "{location:?} has other formats");
                let samples = |shape: &Shape| shape.texture().map_or(1, |texture| texture.samples);
                let resolved = matches!(access.role, Role::CopySource | Role::Sampled { multisampled: false, .. });
                ensure!(
                    samples(&allocation.shape) == if resolved { 1 } else { samples(declared) },
                    "wrong sample count"
                );
                if in_memory && !(node.kind.is_render() && access.role.is_attachment()) {
                    self.claim(scope, location, Some(id), access.role.write().is_some())?;
                }
                let found = self.cells(location).into_iter().map(|cell| self.get(location.allocation, cell));
                (found.collect(), Some(location.clone()))
            }
        };
        if let Expected::Contents(expected) = expected {
            ensure!(found == *expected, "it finds {found:?} and should find {expected:?}");
        }
        Ok(location)
    }

    /// Checks what a resource holds after the frame.
    fn check_end(&self, id: ResourceId) -> Result<(), String> {
        let resource = &self.frame.resources[id];
        let written = self.meaning.is_written(id);
        let find = |backing| self.plan.allocations.iter().position(|allocation| allocation.backing == backing);
        let advances = resource.lifetime == Lifetime::History && written;
        ensure!(self.plan.advanced.contains(&id) == advances, "{} is wrongly advanced or held", resource.name);
        let home = match resource.lifetime {
            Lifetime::Transient => return Ok(()),
            Lifetime::Cached { dirty: true } if !self.plan.rebuilt.contains(&id) => return Ok(()),
            Lifetime::Imported { surface: true, .. } if !written => return Ok(()),
            Lifetime::Imported { .. } => find(Backing::Imported(id)),
            _ => find(Backing::Next(id)).filter(|_| advances).or(find(Backing::Kept(id))),
        };
        let Some(home) = home else {
            ensure!(!written, "{} is written and has no allocation", resource.name);
            return Ok(());
        };
        for cell in cells(&resource.shape, &Part::whole(&resource.shape)) {
            let expected = if written { self.meaning.current(id, cell) } else { Origin::LastFrame(id, cell).into() };
            let found = self.get(home, cell);
            ensure!(
                found == expected,
                "after the frame {} holds {found:?} and should hold {expected:?}",
                resource.name
            );
        }
        Ok(())
    }
}

/// Whether two parts have the same format and size, samples aside.
fn alike(a: &Shape, part_a: &Part, b: &Shape, part_b: &Part) -> bool {
    let (Some(a), Some(b)) = (a.texture(), b.texture()) else { return a == b };
    let describe = |texture: &TextureShape, part: &Part| {
        let size = texture.mip_size(part.mips.start);
        let depth = size.depth_or_array_layers / texture.layers();
        let counts = (part.mips.len(), part.layers.len(), part.aspect);
        (texture.format.remove_srgb_suffix(), texture.dimension, size.width, size.height, depth, counts)
    };
    describe(a, part_a) == describe(b, part_b)
}
