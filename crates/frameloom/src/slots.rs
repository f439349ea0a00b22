//! Storage whose ids are never confused: not after a removal, and not between two graphs.

use std::sync::atomic::{AtomicU64, Ordering};

/// A number that no other call returns, and never 0.
pub(crate) fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The default id names nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Id {
    index: usize,
    stamp: u64,
}

impl Id {
    /// Its slot, which a later id may have too.
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    pub fn stamp(self) -> u64 {
        self.stamp
    }
}

pub(crate) struct Slots<T> {
    slots: Vec<Option<(Id, T)>>,
    free: Vec<usize>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slots<T> {
    pub fn insert(&mut self, value: T) -> Id {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        let id = Id { index, stamp: unique() };
        self.slots[index] = Some((id, value));
        id
    }

    pub fn remove(&mut self, id: Id) -> Option<T> {
        let (_, value) = self.slots.get_mut(id.index)?.take_if(|(held, _)| *held == id)?;
        self.free.push(id.index);
        Some(value)
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.slots.get(id.index)?.as_ref().filter(|(held, _)| held.stamp == id.stamp).map(|(_, value)| value)
    }

    #[inline]
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        self.slots.get_mut(id.index)?.as_mut().filter(|(held, _)| held.stamp == id.stamp).map(|(_, value)| value)
    }

    /// No more than this many are held.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        self.slots.iter().flatten().map(|(id, value)| (*id, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Id, &mut T)> {
        self.slots.iter_mut().flatten().map(|(id, value)| (*id, value))
    }
}
