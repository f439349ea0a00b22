//! Adding, finding, wrapping and removing passes.

use std::{
    any::{Any, TypeId},
    ops::{Index, IndexMut},
};

use super::passes::Slot;
use crate::{Declare, Error, FnPass, FrameData, Graph, Pass, PassHandle, PassId, PassResult};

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
        self.insert_at(self.passes.order.len(), pass)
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
        let position = self.position(other.into(), "insert_before");
        self.insert_at(position.unwrap_or(self.passes.order.len()), pass)
    }

    /// Adds a pass just after another.
    pub fn insert_after<P: Pass<D>>(&mut self, other: impl Into<PassId>, pass: P) -> PassHandle<P> {
        let position = self.position(other.into(), "insert_after");
        self.insert_at(position.map_or(self.passes.order.len(), |position| position + 1), pass)
    }

    /// Moves `pass`, with its wrappers and its state, to just before `other`.
    pub fn move_before(&mut self, pass: impl Into<PassId>, other: impl Into<PassId>) {
        let (to, from) = (self.position(other.into(), "move_before"), self.position(pass.into(), "move_before"));
        let (Some(to), Some(from)) = (to, from) else { return };
        let id = self.passes.order.remove(from);
        self.passes.order.insert(to - usize::from(from < to), id);
        self.edited();
    }

    fn position(&mut self, pass: PassId, user: &str) -> Option<usize> {
        self.slot_mut(pass, user)?;
        self.passes.order.iter().position(|&id| id == pass.0)
    }

    fn slot_mut(&mut self, pass: PassId, user: &str) -> Option<&mut Slot<D>> {
        let slot = self.passes.slots.get_mut(pass.0);
        if slot.is_none() {
            self.resources.note(Error::stale(user));
        }
        slot
    }

    fn insert_at<P: Pass<D>>(&mut self, position: usize, pass: P) -> PassHandle<P> {
        let id = self.passes.slots.insert(Slot::new(Box::new(pass)));
        self.passes.order.insert(position, id);
        self.passes.by_type.entry(TypeId::of::<P>()).or_default().push(id);
        self.edited();
        PassHandle::new(id)
    }

    fn edited(&mut self) {
        self.passes.undeclared = true;
        self.resources.stale = true;
    }

    /// Removes a pass with its wrappers and its private resources.
    pub fn remove_pass(&mut self, pass: impl Into<PassId>) {
        let PassId(id) = pass.into();
        let Some(position) = self.position(PassId(id), "remove_pass") else { return };
        self.passes.remove(position, &mut self.resources);
        self.edited();
    }

    /// Puts a pass in or out of frames. What it would have changed flows past it, and its state stays.
    pub fn set_enabled(&mut self, pass: impl Into<PassId>, enabled: bool) {
        let id = pass.into();
        if self.slot_mut(id, "set_enabled").is_some_and(|slot| std::mem::replace(&mut slot.enabled, enabled) != enabled)
        {
            if enabled {
                self.passes.dirty_cached_outputs(id.0, &mut self.resources);
            }
            self.edited();
        }
    }

    /// Whether a pass exists and takes part in frames.
    pub fn is_enabled(&self, pass: impl Into<PassId>) -> bool {
        self.passes.slots.get(pass.into().0).is_some_and(|slot| slot.enabled)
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
        self.passes.in_order().map(|(id, slot)| {
            let base = &slot.layers[0].pass;
            PassInfo { id: PassId(id), name: base.name(), enabled: slot.enabled, tool: base.is_tool() }
        })
    }

    /// The pass or wrapper of type `P` that stands at this place.
    pub fn pass<P: Pass<D>>(&self, pass: impl Into<PassId>) -> Option<&P> {
        self.passes.slots.get(pass.into().0)?.layers.iter().find_map(|layer| (&*layer.pass as &dyn Any).downcast_ref())
    }

    /// The pass or wrapper of type `P` that stands at this place.
    #[inline]
    pub fn pass_mut<P: Pass<D>>(&mut self, pass: impl Into<PassId>) -> Option<&mut P> {
        let slot = self.passes.slots.get_mut(pass.into().0)?;
        slot.idle = false;
        slot.layers.iter_mut().find_map(|layer| (&mut *layer.pass as &mut dyn Any).downcast_mut())
    }

    /// The first pass of this type that was added, wrapped or not. It takes constant time.
    pub fn find_handle<P: Pass<D>>(&self) -> Option<PassHandle<P>> {
        self.passes.by_type.get(&TypeId::of::<P>())?.first().map(|&id| PassHandle::new(id))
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
        if let Some(slot) = self.slot_mut(pass, "wrap") {
            slot.layers.push(super::passes::Layer { pass: Box::new(wrapper), first_node: 0 });
            self.passes.by_type.entry(TypeId::of::<W>()).or_default().push(pass.0);
            self.declare_again(pass);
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
        let is_wrapper = |pass: &dyn Any| pass.is::<W>();
        let mut holders = self.passes.by_type.remove(&TypeId::of::<W>()).unwrap_or_default();
        holders.retain(|&id| {
            let Some(slot) = self.passes.slots.get_mut(id) else { return false };
            slot.declared &= slot.layers.extract_if(1.., |layer| is_wrapper(&*layer.pass)).count() == 0;
            is_wrapper(&*slot.layers[0].pass)
        });
        self.passes.by_type.insert(TypeId::of::<W>(), holders);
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
