//! Runs the phases of the passes.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, PoisonError},
};

use rustc_hash::FxHashSet;

use super::{list::PassList, reuse::Reuse, slot::Slot};
use crate::{
    Error, Frame, FrameData, PassResult, Resources,
    device::{Gpu, Subject, about, catch},
    error::Failure,
    exec::Host,
    nodes::Context,
    pass::{Declaration, FrameState, NodeKey, NodeObjects, Recording},
    program::Member,
    resources::{Declared, Kind},
    slots::Id,
};

pub(super) struct Passes<D: FrameData> {
    pub list: PassList<D>,
    pub state: FrameState,
    /// Whether some enabled pass may have to declare.
    undeclared: bool,
    /// The stamps of declarations that are gone for good.
    retired: Vec<u64>,
    /// The optional passes that failed in this attempt, after the one that ends it.
    other_failures: Mutex<Vec<Failure>>,
}

impl<D: FrameData> Default for Passes<D> {
    fn default() -> Self {
        let (list, state, undeclared, retired, other_failures) = Default::default();
        Self { list, state, undeclared, retired, other_failures }
    }
}

/// What a panic carries.
pub(super) type Panic = Box<dyn std::any::Any + Send>;

impl<D: FrameData> Passes<D> {
    fn enabled(&self) -> impl Iterator<Item = (Id, &Slot<D>)> {
        self.list.iter().filter(|(_, slot)| slot.enabled)
    }

    /// Whether a pass is enabled, and the frame can do without it.
    pub fn is_optional(&self, pass: Id) -> bool {
        self.list.slots.get(pass).is_some_and(|slot| slot.optional && slot.enabled)
    }

    /// Notes that a pass was added, moved, switched or has to declare again.
    pub fn edited(&mut self, resources: &mut Resources) {
        self.undeclared = true;
        resources.changes.configuration_changed();
    }

    pub fn remove(&mut self, id: Id, resources: &mut Resources) {
        let Some(slot) = self.list.remove(id) else { return };
        for &value in &slot.declaration.publishes {
            if let Some(Kind::Value(published)) = resources.entries.get_mut(value).map(|entry| &mut entry.kind) {
                published.values.retain(|(publisher, _)| *publisher != id);
            }
        }
        resources.remove_owned_by(id);
        self.state.forget_pass(id);
        self.retired.push(slot.stamp);
        self.edited(resources);
    }

    pub fn take_retired(&mut self) -> Vec<u64> {
        std::mem::take(&mut self.retired)
    }

    pub fn declare_all_again(&mut self) {
        self.list.slots.iter_mut().for_each(|(_, slot)| slot.declared = false);
        self.undeclared = true;
    }

    pub fn device_replaced(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.declare_all_again();
        for (_, slot) in self.list.slots.iter_mut() {
            slot.declaration = Declaration::default();
            slot.layers.iter_mut().for_each(|layer| layer.pass.device_replaced(device, queue));
        }
    }

    /// A pass that is enabled again may draw something else than before, in ways that the graph cannot see.
    pub fn mark_caches_dirty(&self, pass: Id, resources: &mut Resources) {
        for handle in self.list.slots.get(pass).into_iter().flat_map(Slot::written) {
            if let Some(entry) = resources.entries.get_mut(handle.id()).filter(|entry| entry.is_cached()) {
                entry.contents.mark_dirty(handle);
            }
        }
    }

    /// Finds the passes that changes to the resources have outdated, and says whether any pass may have to declare.
    pub fn notice_changes(&mut self, resources: &mut Resources) -> bool {
        if resources.changes.take_format_change() {
            self.declare_all_again();
        }
        if resources.changes.has_configuration_changed() {
            for (_, slot) in self.list.slots.iter_mut().filter(|(_, slot)| slot.declared) {
                slot.declared = slot.queries.iter().all(|&(query, answer)| resources.query(query) == answer);
                self.undeclared |= !slot.declared;
            }
        }
        self.undeclared
    }

    pub fn declare(&mut self, context: &mut Context) -> Result<(), Failure> {
        self.declare_where(context, |slot| slot.enabled)?;
        self.undeclared = false;
        Ok(())
    }

    pub fn declare_where(&mut self, context: &mut Context, is_due: fn(&Slot<D>) -> bool) -> Result<(), Failure> {
        let due = self.list.iter().filter(|(_, slot)| !slot.declared && is_due(slot));
        let mut failures = Vec::new();
        for (id, optional) in due.map(|(id, slot)| (id, slot.optional)).collect::<Vec<_>>() {
            if let Err(error) = self.declare_one(id, context) {
                failures.push(error.blame(id));
                if !optional && context.shaders.tasks.awaited_count() == 0 {
                    break;
                }
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(self.first_of(failures)) }
    }

    pub fn declare_one(&mut self, id: Id, context: &mut Context) -> Result<(), Error> {
        let Some(slot) = self.list.slots.get_mut(id) else { return Ok(()) };
        profiling::scope!("frameloom::declare", slot.name());
        let earlier = slot.stamp;
        about(Subject::Pass, id, || slot.declare(id, context))?;
        self.retired.push(earlier);
        self.state.forget_nodes(id);
        context.resources.changes.configuration_changed();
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
        let (order, slots) = self.list.ordered_mut();
        let mut failures = Vec::new();
        for &id in order {
            let Some(slot) = slots.get_mut(id).filter(|slot| slot.enabled && slot.declared && !slot.idle) else {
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
            if let Err(error) = prepared {
                failures.push(error.blame(id));
                if !slot.optional {
                    break;
                }
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(self.first_of(failures)) }
    }

    /// Gives the first of some failures, and keeps the others for the recovery.
    pub fn first_of(&self, failures: Vec<Failure>) -> Failure {
        let mut failures = failures.into_iter();
        let first = failures.next().unwrap_or_else(|| Error::internal("a failure was lost").into());
        self.note_other_failures(failures);
        first
    }

    pub fn note_other_failures(&self, failures: impl IntoIterator<Item = Failure>) {
        self.other_failures.lock().unwrap_or_else(PoisonError::into_inner).extend(failures);
    }

    pub fn take_other_failures(&self) -> Vec<Failure> {
        std::mem::take(&mut self.other_failures.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// An enabled pass that still has to declare.
    pub fn first_undeclared(&self) -> Option<(Id, &str)> {
        self.enabled().find(|(_, slot)| !slot.declared).map(|(id, slot)| (id, slot.name()))
    }

    /// Tells every pass, even after one has panicked. Gives the first panic.
    pub fn submitted(&mut self, handed_over: bool) -> Result<(), Panic> {
        let (order, slots) = self.list.ordered_mut();
        let mut told = Ok(());
        for &id in order {
            let Some(slot) = slots.get_mut(id) else { continue };
            slot.joining.has_run = slot.enabled;
            if !slot.enabled || slot.idle {
                continue;
            }
            for layer in &mut slot.layers {
                told = told.and(catch_unwind(AssertUnwindSafe(|| layer.pass.submitted(handed_over))));
            }
        }
        told
    }

    /// Whether each value that an enabled pass reads has a fallback, or an enabled pass before it that may publish it.
    pub fn check_values(&self, resources: &Resources) -> Result<(), Error> {
        let mut published = FxHashSet::<Id>::default();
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
        self.members_where(|_, slot| slot.enabled)
    }

    pub fn members_where(&self, takes_part: impl Fn(Id, &Slot<D>) -> bool) -> Vec<Member> {
        let members = self.list.iter().filter(|(id, slot)| takes_part(*id, slot)).flat_map(|(pass, slot)| {
            let Declaration { nodes, order, .. } = &slot.declaration;
            order.iter().map(move |&index| Member {
                node: nodes[index].clone(),
                pass,
                declaration: slot.stamp,
                index,
                tool: nodes[index].flags.tool,
            })
        });
        members.collect()
    }
}

impl<D: FrameData> Declared for Passes<D> {
    fn written(&self) -> FxHashSet<Id> {
        self.enabled().flat_map(|(_, slot)| slot.written()).map(|handle| handle.id()).collect()
    }

    fn named(&self) -> FxHashSet<Id> {
        let mut named = FxHashSet::default();
        for (_, slot) in self.list.slots.iter() {
            let Declaration { nodes, reads, publishes, .. } = &slot.declaration;
            named.extend(reads.iter().map(|&(value, _)| value).chain(publishes.iter().copied()));
            named.extend(nodes.iter().flat_map(|node| super::reuse::named_by(node)));
        }
        named
    }
}

/// The passes with one frame's data.
pub(super) struct WithData<'a, 'b, D: FrameData> {
    pub passes: &'a Passes<D>,
    pub data: &'a D::Data<'b>,
    pub gpu: &'a Gpu,
    pub resources: &'a Resources,
    /// `None` while commands are only compared.
    pub reuse: Option<&'a Reuse>,
}

impl<D: FrameData> Host for WithData<'_, '_, D> {
    fn execute(&self, node: NodeKey, objects: &dyn NodeObjects, recording: Recording) -> PassResult {
        let Self { passes, data, gpu, resources, reuse } = *self;
        let slot =
            passes.list.slots.get(node.pass).ok_or_else(|| Error::internal("a plan outlived one of its passes"))?;
        let Declaration { nodes, code, reads, .. } = &slot.declaration;
        let Some((layer, Some(code))) = code.get(node.index) else { return Ok(()) };
        let name = &nodes[node.index].name;
        let uniforms_read = reuse.and_then(|reuse| reuse.code_uniforms(slot.stamp, node.index, resources.now()));
        let frame = Frame { data, name, gpu, resources, objects, reads, uniforms_read };
        match code(&*slot.layers[*layer].pass, recording, &frame) {
            // The recording is lost, but it goes on to find the other optional passes that fail.
            Err(cause) if slot.optional && reuse.is_some() => {
                passes.note_other_failures([Error::from_pass(name, cause).blame(node.pass)]);
                Ok(())
            }
            executed => executed,
        }
    }
}
