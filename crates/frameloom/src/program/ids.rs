//! Typed positions in a program's lists, so that a view's cannot be taken for a set's.

use std::{
    marker::PhantomData,
    ops::{Index, IndexMut},
};

pub(crate) trait Position: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! positions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $name(u32);

        impl Position for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

positions! {
    /// A texture view in [`Program::views`](super::Program::views).
    ViewId;
    /// A bind group in [`Program::sets`](super::Program::sets).
    SetId;
    /// One use of a pipeline by a job. A native executor may need another pipeline for each.
    LinkId;
    /// A step or a job, as the timer counts them.
    TimingId;
}

/// A vector that only ids of type `I` index.
#[derive(Clone)]
pub(crate) struct IdVec<I, T>(Vec<T>, PhantomData<fn(I)>);

impl<I: Position, T> IdVec<I, T> {
    pub fn with_defaults(count: usize) -> Self
    where
        T: Default,
    {
        (0..count).map(|_| T::default()).collect()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.ids().zip(&self.0)
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<V: IntoIterator<Item = T>>(values: V) -> Self {
        Self(Vec::from_iter(values), PhantomData)
    }
}

impl<I: Position, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Position, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
