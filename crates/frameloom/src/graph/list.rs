//! The passes in their order, in which adding, moving and removing one takes constant time.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
};

use rustc_hash::FxHashMap;

use super::slot::{Layer, Slot};
use crate::{
    FrameData,
    slots::{Id, Slots},
};

pub(super) struct PassList<D: FrameData> {
    pub slots: Slots<Slot<D>>,
    /// The two ends of a list that is linked through the slots. The default id stands for none.
    ends: [Id; 2],
    /// That list as an array, which is quicker to walk. `None` after an edit.
    order: Option<Vec<Id>>,
    /// The places of each type's passes and wrappers, by when they were added.
    by_type: FxHashMap<TypeId, BTreeMap<u64, Id>>,
}

const BEFORE: usize = 0;
const AFTER: usize = 1;

impl<D: FrameData> Default for PassList<D> {
    fn default() -> Self {
        Self { slots: Slots::default(), ends: Default::default(), order: None, by_type: FxHashMap::default() }
    }
}

fn type_of<D: FrameData>(layer: &Layer<D>) -> TypeId {
    (&*layer.pass as &dyn Any).type_id()
}

impl<D: FrameData> PassList<D> {
    pub fn iter(&self) -> impl Iterator<Item = (Id, &Slot<D>)> {
        let at = |id| Some((id, self.slots.get(id)?));
        std::iter::successors(at(self.ends[BEFORE]), move |(_, slot)| at(slot.neighbours[AFTER]))
    }

    /// The order, beside the slots that it names.
    #[inline]
    pub fn ordered_mut(&mut self) -> (&[Id], &mut Slots<Slot<D>>) {
        if self.order.is_none() {
            self.order = Some(self.iter().map(|(id, _)| id).collect());
        }
        (self.order.as_deref().unwrap_or_default(), &mut self.slots)
    }

    /// The pass after this one, or the default id.
    pub fn after(&self, id: Id) -> Id {
        self.slots.get(id).map_or(Id::default(), |slot| slot.neighbours[AFTER])
    }

    /// Adds a pass just before another, or at the end if that is none.
    pub fn insert(&mut self, layer: Layer<D>, before: Id) -> Id {
        let (kind, added) = (type_of(&layer), layer.added);
        let id = self.slots.insert(Slot::new(layer));
        self.by_type.entry(kind).or_default().insert(added, id);
        self.link(id, before);
        id
    }

    pub fn move_before(&mut self, id: Id, before: Id) {
        if id != before {
            self.unlink(id);
            self.link(id, before);
        }
    }

    pub fn remove(&mut self, id: Id) -> Option<Slot<D>> {
        self.unlink(id);
        let slot = self.slots.remove(id)?;
        slot.layers.iter().for_each(|layer| self.forget_type(layer));
        Some(slot)
    }

    pub fn first_of_type(&self, kind: TypeId) -> Option<Id> {
        self.by_type.get(&kind)?.values().next().copied()
    }

    pub fn wrap(&mut self, id: Id, wrapper: Layer<D>) {
        if let Some(slot) = self.slots.get_mut(id) {
            self.by_type.entry(type_of(&wrapper)).or_default().insert(wrapper.added, id);
            slot.layers.push(wrapper);
            slot.declared = false;
        }
    }

    pub fn unwrap_all(&mut self, kind: TypeId) {
        let holders: Vec<Id> = self.by_type.get(&kind).into_iter().flat_map(BTreeMap::values).copied().collect();
        for id in holders {
            let Some(slot) = self.slots.get_mut(id) else { continue };
            let wrappers: Vec<_> = slot.layers.extract_if(1.., |layer| type_of(layer) == kind).collect();
            slot.declared &= wrappers.is_empty();
            wrappers.iter().for_each(|wrapper| self.forget_type(wrapper));
        }
    }

    fn forget_type(&mut self, layer: &Layer<D>) {
        if let Some(places) = self.by_type.get_mut(&type_of(layer)) {
            places.remove(&layer.added);
        }
    }

    /// Makes two passes neighbours. Either may be none, and the other is then an end.
    fn connect(&mut self, first: Id, second: Id) {
        *self.slots.get_mut(first).map_or(&mut self.ends[BEFORE], |slot| &mut slot.neighbours[AFTER]) = second;
        *self.slots.get_mut(second).map_or(&mut self.ends[AFTER], |slot| &mut slot.neighbours[BEFORE]) = first;
        self.order = None;
    }

    fn link(&mut self, id: Id, before: Id) {
        let (previous, next) = match self.slots.get(before) {
            Some(slot) => (slot.neighbours[BEFORE], before),
            None => (self.ends[AFTER], Id::default()),
        };
        self.connect(previous, id);
        self.connect(id, next);
    }

    fn unlink(&mut self, id: Id) {
        if let Some([previous, next]) = self.slots.get(id).map(|slot| slot.neighbours) {
            self.connect(previous, next);
        }
    }
}
