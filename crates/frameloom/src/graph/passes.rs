//! Runs the phases of the passes.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

use crate::{
    Error, Frame, FrameData, PassResult, Prepare, Resources,
    device::{Gpu, Subject, about, catch},
    error::Failure,
    exec::Host,
    nodes::Context,
    pass::{AnyPass, Declaration, FrameState, NodeKey, NodeObjects, Recording},
    program::Member,
    resources::{Kind, Look},
    slots::{Id, Slots, unique},
};

/// A pass and its wrappers.
pub(super) struct Slot<D: FrameData> {
    /// The pass itself comes first.
    pub layers: Vec<Layer<D>>,
    pub enabled: bool,
    pub optional: bool,
    /// Whether `declaration` is up to date.
    pub declared: bool,
    /// Whether it needs no `prepare` and no `submitted`: see [`Pass::is_idle`](crate::Pass::is_idle).
    pub idle: bool,
    declaration: Declaration<D>,
    /// Tells this declaration from every other.
    stamp: u64,
    looks: Vec<(Look, [u32; 2])>,
}

pub(super) struct Layer<D: FrameData> {
    pub pass: Box<dyn AnyPass<D>>,
    pub first_node: usize,
}

impl<D: FrameData> Slot<D> {
    pub fn new(pass: Box<dyn AnyPass<D>>) -> Self {
        let (declaration, stamp, looks) = Default::default();
        Self {
            layers: vec![Layer { pass, first_node: 0 }],
            enabled: true,
            optional: false,
            declared: false,
            idle: false,
            declaration,
            stamp,
            looks,
        }
    }

    pub fn name(&self) -> &str {
        self.layers[0].pass.name()
    }

    fn written(&self) -> impl Iterator<Item = Id> {
        let uses = self.declaration.nodes.iter().flat_map(|node| &node.uses);
        uses.filter(|used| used.role.write().is_some()).map(|used| used.handle.id())
    }

    fn declare(&mut self, id: Id, context: &mut Context) -> Result<(), Error> {
        /// Ends the declaration when a pass fails or panics.
        struct Unfinished<'a, 'b>(&'a mut Context<'b>);
        impl Drop for Unfinished<'_, '_> {
            fn drop(&mut self) {
                self.0.resources.end_declaring(false);
            }
        }

        context.resources.begin_declaring(id);
        let (device, scope) = (&context.gpu.device, Unfinished(context));
        let (mut declaration, wraps_tool) = (Declaration::default(), self.layers[0].pass.is_tool());
        for (index, layer) in self.layers.iter_mut().enumerate() {
            declaration.layer = (index, wraps_tool || layer.pass.is_tool());
            layer.first_node = declaration.nodes.len();
            scope.0.resources.declaring.iter_mut().for_each(|declaring| declaring.layer = index);
            let declared = catch(device, || layer.pass.declare(scope.0, &mut declaration));
            let mistake = declaration.mistake.take().or(scope.0.resources.mistake.take());
            mistake.map_or(Ok(()), Err)?;
            let name = layer.pass.name();
            declared.map_err(|error| error.in_pass(name))?.map_err(|cause| Error::from_pass(name, cause))?;
        }
        self.looks = scope.0.resources.end_declaring(true);
        (self.declaration, self.stamp, self.declared, self.idle) = (declaration, unique(), true, false);
        Ok(())
    }

    #[inline]
    fn prepare(
        &mut self,
        id: Id,
        resources: &mut Resources,
        data: &D::Data<'_>,
        (state, resized): (&mut FrameState, bool),
    ) -> Result<(), Error> {
        let round = state.round();
        for position in 0..self.declaration.reads.len() {
            let value = self.declaration.reads[position].0;
            self.declaration.reads[position].1 = resources.publisher(value, round, self.name())?;
        }
        let Declaration { nodes, reads, publishes, .. } = &self.declaration;
        for layer in &mut self.layers {
            let first_own = layer.first_node;
            let mut prepare = Prepare {
                resources,
                pass: id,
                nodes,
                first_own,
                reads,
                publishes,
                state,
                resized,
                declare_again: false,
            };
            let prepared = layer.pass.prepare(&mut prepare, data);
            self.declared &= !prepare.declare_again;
            if let Some(mistake) = resources.mistake.take() {
                return Err(mistake.in_pass(layer.pass.name()));
            }
            prepared.map_err(|cause| Error::from_pass(layer.pass.name(), cause))?;
        }
        for &value in publishes {
            if let Some(Kind::Value(published)) = resources.entries.get_mut(value).map(|entry| &mut entry.kind)
                && published.values.iter().any(|(publisher, _)| *publisher == id)
            {
                published.latest = (id, round);
            }
        }
        self.idle = reads.is_empty() && publishes.is_empty() && self.layers.iter().all(|layer| layer.pass.is_idle());
        Ok(())
    }
}

impl Resources {
    /// The last pass so far in this round that published a value, or the default id for its fallback.
    fn publisher(&self, value: Id, round: u64, reader: &str) -> Result<Id, Error> {
        let entry = self.entry(value, reader)?;
        match &entry.kind {
            Kind::Value(published) if published.latest.1 == round => Ok(published.latest.0),
            Kind::Value(published) if published.values.iter().any(|(by, _)| *by == Id::default()) => Ok(Id::default()),
            _ => Err(Error::Unpublished { pass: reader.into(), value: entry.name.to_string() }),
        }
    }
}

pub(super) struct Passes<D: FrameData> {
    pub slots: Slots<Slot<D>>,
    pub order: Vec<Id>,
    pub by_type: FxHashMap<TypeId, Vec<Id>>,
    /// Whether some enabled pass may have to declare.
    pub undeclared: bool,
    /// The stamps of declarations that are gone for good.
    pub retired: Vec<u64>,
    pub state: FrameState,
}

impl<D: FrameData> Default for Passes<D> {
    fn default() -> Self {
        let (slots, order, by_type, undeclared, retired, state) = Default::default();
        Self { slots, order, by_type, undeclared, retired, state }
    }
}

impl<D: FrameData> Passes<D> {
    pub fn in_order(&self) -> impl Iterator<Item = (Id, &Slot<D>)> {
        self.order.iter().filter_map(|&id| Some((id, self.slots.get(id)?)))
    }

    fn enabled(&self) -> impl Iterator<Item = (Id, &Slot<D>)> {
        self.in_order().filter(|(_, slot)| slot.enabled)
    }

    pub fn remove(&mut self, position: usize, resources: &mut Resources) {
        let id = self.order.remove(position);
        let Some(slot) = self.slots.remove(id) else { return };
        for layer in &slot.layers {
            let holders = self.by_type.get_mut(&(&*layer.pass as &dyn Any).type_id());
            holders.into_iter().for_each(|holders| holders.retain(|&holder| holder != id));
        }
        for &value in &slot.declaration.publishes {
            if let Some(Kind::Value(published)) = resources.entries.get_mut(value).map(|entry| &mut entry.kind) {
                published.values.retain(|(publisher, _)| *publisher != id);
            }
        }
        resources.remove_owned_by(id);
        self.retired.push(slot.stamp);
    }

    pub fn declare_all_again(&mut self) {
        self.slots.iter_mut().for_each(|(_, slot)| slot.declared = false);
        self.undeclared = true;
    }

    pub fn device_replaced(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.declare_all_again();
        for (_, slot) in self.slots.iter_mut() {
            slot.declaration = Declaration::default();
            slot.layers.iter_mut().for_each(|layer| layer.pass.device_replaced(device, queue));
        }
    }

    /// A writer that is new or changed has not yet left its mark on what it caches.
    pub fn dirty_cached_outputs(&self, pass: Id, resources: &mut Resources) {
        for id in self.slots.get(pass).into_iter().flat_map(Slot::written) {
            resources.entries.get_mut(id).into_iter().for_each(|entry| entry.contents.clean = false);
        }
    }

    pub fn has_enabled_writer(&self, resource: Id) -> bool {
        self.enabled().any(|(_, slot)| slot.written().any(|written| written == resource))
    }

    /// Finds the passes that changes to the resources have outdated, and says whether any pass may have to declare.
    pub fn notice_changes(&mut self, resources: &mut Resources) -> bool {
        if std::mem::take(&mut resources.retyped) {
            self.declare_all_again();
        }
        if resources.stale {
            for (_, slot) in self.slots.iter_mut().filter(|(_, slot)| slot.declared) {
                slot.declared = slot.looks.iter().all(|&(look, seen)| resources.look(look) == seen);
                self.undeclared |= !slot.declared;
            }
        }
        self.undeclared
    }

    pub fn declare(&mut self, context: &mut Context) -> Result<(), Failure> {
        for &id in &self.order {
            let Some(slot) = self.slots.get_mut(id).filter(|slot| slot.enabled && !slot.declared) else { continue };
            profiling::scope!("frameloom::declare", slot.name());
            let earlier = slot.stamp;
            about(Subject::Pass, id, || slot.declare(id, context)).map_err(|error| error.blame(id))?;
            self.retired.push(earlier);
            self.state.forget(id);
            self.dirty_cached_outputs(id, context.resources);
            context.resources.stale = true;
        }
        self.undeclared = false;
        Ok(())
    }

    pub fn prepare(
        &mut self,
        resources: &mut Resources,
        device: &wgpu::Device,
        data: &D::Data<'_>,
        resized: bool,
        trial: bool,
    ) -> Result<(), Failure> {
        if trial {
            return self.prepare_each(resources, data, resized, Some(device));
        }
        // One error scope serves all passes. Only when it catches something does each get one, to find out whose it is.
        match catch(device, || self.prepare_each(resources, data, resized, None)) {
            Ok(prepared) => prepared,
            Err(error) => self.prepare_each(resources, data, resized, Some(device)).and(Err(error.into())),
        }
    }

    fn prepare_each(
        &mut self,
        resources: &mut Resources,
        data: &D::Data<'_>,
        resized: bool,
        scoped: Option<&wgpu::Device>,
    ) -> Result<(), Failure> {
        self.state.begin_round();
        for &id in &self.order {
            let Some(slot) = self.slots.get_mut(id).filter(|slot| slot.enabled && slot.declared && !slot.idle) else {
                continue;
            };
            profiling::scope!("frameloom::prepare", slot.name());
            let mut prepare = || slot.prepare(id, resources, data, (&mut self.state, resized));
            let prepared = match scoped {
                None => prepare(),
                Some(device) => about(Subject::Pass, id, || catch(device, prepare))
                    .map_err(|error| error.in_pass(slot.name()))
                    .flatten(),
            };
            self.undeclared |= !slot.declared;
            prepared.map_err(|error| error.blame(id))?;
        }
        Ok(())
    }

    /// An enabled pass that still has to declare.
    pub fn first_undeclared(&self) -> Option<(Id, &str)> {
        self.enabled().find(|(_, slot)| !slot.declared).map(|(id, slot)| (id, slot.name()))
    }

    pub fn submitted(&mut self, handed_over: bool) {
        for &id in &self.order {
            let layers = self
                .slots
                .get_mut(id)
                .filter(|slot| slot.enabled && !slot.idle)
                .into_iter()
                .flat_map(|slot| &mut slot.layers);
            layers.for_each(|layer| layer.pass.submitted(handed_over));
        }
    }

    /// Whether each value that an enabled pass reads has a fallback, or an enabled pass before it that may publish it.
    pub fn check_values(&self, resources: &Resources) -> Result<(), Error> {
        let mut published = rustc_hash::FxHashSet::<Id>::default();
        for (_, slot) in self.enabled() {
            for (value, _) in slot.declaration.reads.iter().filter(|(value, _)| !published.contains(value)) {
                // No round has this number, so only a fallback counts.
                resources.publisher(*value, u64::MAX, slot.name())?;
            }
            published.extend(&slot.declaration.publishes);
        }
        Ok(())
    }

    pub fn stamps(&self) -> Vec<u64> {
        self.enabled().map(|(_, slot)| slot.stamp).collect()
    }

    pub fn members(&self) -> Vec<Member> {
        let members = self.enabled().flat_map(|(pass, slot)| {
            let Declaration { nodes, order, .. } = &slot.declaration;
            order.iter().map(move |&index| Member {
                node: nodes[index].clone(),
                pass,
                index,
                tool: nodes[index].flags.tool,
            })
        });
        members.collect()
    }
}

/// The passes with one frame's data.
pub(super) struct WithData<'a, 'b, D: FrameData> {
    pub passes: &'a Passes<D>,
    pub data: &'a D::Data<'b>,
    pub gpu: &'a Gpu,
    pub resources: &'a Resources,
}

impl<D: FrameData> Host for WithData<'_, '_, D> {
    fn execute(&self, node: NodeKey, objects: &dyn NodeObjects, recording: Recording) -> PassResult {
        let Self { passes, data, gpu, resources } = *self;
        let slot = passes.slots.get(node.pass).ok_or_else(|| Error::internal("a plan outlived one of its passes"))?;
        let Declaration { nodes, code, reads, .. } = &slot.declaration;
        let (layer, Some(code)) = &code[node.index] else { return Ok(()) };
        let frame = Frame { data, name: &nodes[node.index].name, gpu, resources, objects, reads };
        code(&*slot.layers[*layer].pass, recording, &frame)
    }
}
