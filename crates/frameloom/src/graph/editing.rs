//! Adding, finding, wrapping and removing passes.

use std::{
    any::{Any, TypeId},
    ops::{Index, IndexMut},
};

use super::slot::{Layer, Slot};
use crate::{Declare, Error, FnPass, FrameData, Graph, Pass, PassHandle, PassId, PassResult, slots::Id};

/// What [`Graph::passes`] tells of a pass.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassInfo<'a> {
    /// The pass.
    pub id: PassId,
    /// Its name.
    pub name: &'a str,
    /// Whether it takes part in frames.
    pub enabled: bool,
    /// Whether it is a debugging tool.
    pub tool: bool,
}

/// A method that is given a stale pass does nothing, or adds at the end, and the next frame fails once with
/// [`Error::StaleHandle`].
impl<D: FrameData> Graph<D> {
    /// Adds a pass after all the others.
    pub fn add_pass<P: Pass<D>>(&mut self, pass: P) -> PassHandle<P> {
        self.insert(pass, Id::default())
    }

    /// Adds a pass that has no state: a function that declares its nodes.
    pub fn add_fn(
        &mut self,
        name: &str,
        declare: impl FnMut(&mut Declare<FnPass<D>, D>) -> PassResult + wgpu::WasmNotSendSync + 'static,
    ) -> PassHandle<FnPass<D>> {
        self.add_pass(FnPass::new(name, declare))
    }

    /// Adds a pass just before another.
    pub fn insert_before<P: Pass<D>>(&mut self, other: impl Into<PassId>, pass: P) -> PassHandle<P> {
        let other = other.into();
        self.slot_mut(other, "insert_before");
        self.insert(pass, other.0)
    }

    /// Adds a pass just after another.
    pub fn insert_after<P: Pass<D>>(&mut self, other: impl Into<PassId>, pass: P) -> PassHandle<P> {
        let other = other.into();
        self.slot_mut(other, "insert_after");
        self.insert(pass, self.passes.list.after(other.0))
    }

    /// Moves `pass`, with its wrappers and its state, to just before `other`.
    pub fn move_before(&mut self, pass: impl Into<PassId>, other: impl Into<PassId>) {
        let (pass, other) = (pass.into(), other.into());
        if self.slot_mut(other, "move_before").is_some() && self.slot_mut(pass, "move_before").is_some() {
            self.passes.list.move_before(pass.0, other.0);
            self.edited();
        }
    }

    pub(super) fn slot_mut(&mut self, pass: PassId, user: &str) -> Option<&mut Slot<D>> {
        let slot = self.passes.list.slots.get_mut(pass.0);
        if slot.is_none() {
            self.resources.note(Error::stale(user));
        }
        slot
    }

    fn insert<P: Pass<D>>(&mut self, pass: P, before: Id) -> PassHandle<P> {
        self.edited();
        PassHandle::new(self.passes.list.insert(Layer::new(Box::new(pass)), before))
    }

    fn edited(&mut self) {
        self.passes.edited(&mut self.resources);
    }

    /// Removes a pass with its wrappers and its private resources.
    pub fn remove_pass(&mut self, pass: impl Into<PassId>) {
        let pass = pass.into();
        if self.slot_mut(pass, "remove_pass").is_some() {
            self.passes.remove(pass.0, &mut self.resources);
        }
    }

    /// Puts a pass in or out of frames. What it would have changed flows past it, and its state stays.
    pub fn set_enabled(&mut self, pass: impl Into<PassId>, enabled: bool) {
        let pass = pass.into();
        let Some(slot) = self.slot_mut(pass, "set_enabled").filter(|slot| slot.is_enabled() != enabled) else { return };
        (slot.enabled, slot.joining.is_held, slot.joining.since) = (enabled, false, None);
        if enabled {
            self.passes.mark_caches_dirty(pass.0, &mut self.resources);
        }
        self.edited();
    }

    /// Gives a key to all of a pass's nodes that have none of their own: see [`Prepare::set_key`](crate::Prepare::set_key).
    /// It stays until it is set again.
    pub fn set_key(&mut self, pass: impl Into<PassId>, key: u64) {
        let pass = pass.into();
        if self.slot_mut(pass, "set_key").is_some() {
            self.passes.state.set_pass_key(pass.0, key);
        }
    }

    /// Whether a pass exists and takes part in frames, or will once it is no longer [pending](Self::pending).
    pub fn is_enabled(&self, pass: impl Into<PassId>) -> bool {
        self.passes.list.slots.get(pass.into().0).is_some_and(Slot::is_enabled)
    }

    /// Marks a pass that the frame can do without. When it fails it is disabled, its error joins the
    /// [failures](Self::take_failures), and the frame is recorded again in the same call.
    pub fn set_optional(&mut self, pass: impl Into<PassId>, optional: bool) {
        if let Some(slot) = self.slot_mut(pass.into(), "set_optional") {
            slot.optional = optional;
        }
    }

    /// Has a pass declare again before the next frame, after a change that its nodes depend on.
    pub fn declare_again(&mut self, pass: impl Into<PassId>) {
        if let Some(slot) = self.slot_mut(pass.into(), "declare_again") {
            slot.declared = false;
            self.edited();
        }
    }

    /// Every pass, in order.
    pub fn passes(&self) -> impl Iterator<Item = PassInfo<'_>> {
        self.passes.list.iter().map(|(id, slot)| {
            let base = &slot.layers[0].pass;
            PassInfo { id: PassId(id), name: base.name(), enabled: slot.is_enabled(), tool: base.is_tool() }
        })
    }

    /// The pass or wrapper of type `P` that stands at this place.
    pub fn pass<P: Pass<D>>(&self, pass: impl Into<PassId>) -> Option<&P> {
        self.passes
            .list
            .slots
            .get(pass.into().0)?
            .layers
            .iter()
            .find_map(|layer| (&*layer.pass as &dyn Any).downcast_ref())
    }

    /// The pass or wrapper of type `P` that stands at this place.
    #[inline]
    pub fn pass_mut<P: Pass<D>>(&mut self, pass: impl Into<PassId>) -> Option<&mut P> {
        let slot = self.passes.list.slots.get_mut(pass.into().0)?;
        slot.idle = false;
        slot.layers.iter_mut().find_map(|layer| (&mut *layer.pass as &mut dyn Any).downcast_mut())
    }

    /// The first pass of this type that was added, wrapped or not. It takes constant time.
    pub fn find_handle<P: Pass<D>>(&self) -> Option<PassHandle<P>> {
        self.passes.list.first_of_type(TypeId::of::<P>()).map(PassHandle::new)
    }

    /// The first pass of this type that was added, wrapped or not.
    pub fn find_pass<P: Pass<D>>(&self) -> Option<&P> {
        self.pass(self.find_handle::<P>()?)
    }

    /// The first pass of this type that was added, wrapped or not.
    pub fn find_pass_mut<P: Pass<D>>(&mut self) -> Option<&mut P> {
        self.pass_mut(self.find_handle::<P>()?)
    }

    /// Wraps one pass in another, which then stands wherever the first does: they are enabled and removed together.
    ///
    /// The wrapper declares after the pass that it wraps. It finds that pass's nodes in [`Declare::nodes`] and puts
    /// its own [`before`](Declare::before) or [`after`](Declare::after) them. The inner pass runs as it always did.
    pub fn wrap<W: Pass<D>>(&mut self, pass: impl Into<PassId>, wrapper: W) -> PassHandle<W> {
        let pass = pass.into();
        if self.slot_mut(pass, "wrap").is_some() {
            self.passes.list.wrap(pass.0, Layer::new(Box::new(wrapper)));
            self.edited();
        }
        PassHandle::new(pass.0)
    }

    /// Wraps each present pass, tools aside, for which `wrapper` gives one.
    pub fn wrap_all<W: Pass<D>>(&mut self, mut wrapper: impl FnMut(PassInfo) -> Option<W>) {
        let wrappers = self.passes().filter(|pass| !pass.tool).filter_map(|pass| Some((pass.id, wrapper(pass)?)));
        for (pass, wrapper) in wrappers.collect::<Vec<_>>() {
            self.wrap(pass, wrapper);
        }
    }

    /// Takes every wrapper of this type off every pass.
    pub fn unwrap_all<W: Pass<D>>(&mut self) {
        self.passes.list.unwrap_all(TypeId::of::<W>());
        self.edited();
    }
}

/// Panics if the pass has been removed. [`Graph::pass`] does not.
impl<D: FrameData, P: Pass<D>> Index<PassHandle<P>> for Graph<D> {
    type Output = P;

    fn index(&self, handle: PassHandle<P>) -> &P {
        self.pass(handle).expect("the pass has been removed, or belongs to another graph")
    }
}

impl<D: FrameData, P: Pass<D>> IndexMut<PassHandle<P>> for Graph<D> {
    #[inline]
    fn index_mut(&mut self, handle: PassHandle<P>) -> &mut P {
        self.pass_mut(handle).expect("the pass has been removed, or belongs to another graph")
    }
}
