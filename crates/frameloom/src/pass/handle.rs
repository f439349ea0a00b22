//! What names a pass.

use std::marker::PhantomData;

use crate::{resources::typed_id, slots::Id};

typed_id! {
    /// Names a pass of type `T`. `graph[handle]` is that pass.
    PassHandle
}

/// Names a pass of any type, together with its wrappers. A [`PassHandle`] converts into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PassId(pub(crate) Id);

impl<P> From<PassHandle<P>> for PassId {
    fn from(handle: PassHandle<P>) -> Self {
        Self(handle.id)
    }
}
