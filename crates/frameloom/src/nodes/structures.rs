//! Acceleration structures as resources of the graph.
//!
//! The planner knows each as a small cached buffer that nothing touches. That orders builds before traces, culls the
//! builds that nothing needs, and repeats one only when it is out of date. wgpu finds the barriers.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Buffer, BufferHandle, Handle, Resources};

/// Names a bottom-level acceleration structure of a graph: geometry that a [`Build`](crate::Build) fills it with.
#[derive(Clone, Debug)]
pub struct BlasHandle {
    pub(super) stand_in: BufferHandle,
    blas: wgpu::Blas,
}

/// Names a top-level acceleration structure of a graph: instances of [`BlasHandle`]s. Bind it to a shader's
/// `acceleration_structure`.
#[derive(Clone, Debug)]
pub struct TlasHandle {
    pub(super) stand_in: BufferHandle,
    /// The same structure without later changes to its instances, which a binding does not look at.
    pub(super) bound: Arc<wgpu::Tlas>,
    instances: Arc<Mutex<wgpu::Tlas>>,
}

impl BlasHandle {
    /// What a `wgpu::TlasInstance` is made from.
    pub fn blas(&self) -> &wgpu::Blas {
        &self.blas
    }
}

impl TlasHandle {
    /// What raw code binds, once its node has said that it [`traces`](crate::Raw::traces) this.
    pub fn as_binding(&self) -> wgpu::BindingResource<'_> {
        self.bound.as_binding()
    }

    /// The structure with its present instances.
    pub(crate) fn instances(&self) -> wgpu::Tlas {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, wgpu::Tlas> {
        self.instances.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<&BlasHandle> for Handle {
    fn from(blas: &BlasHandle) -> Self {
        blas.stand_in.into()
    }
}

impl From<&TlasHandle> for Handle {
    fn from(tlas: &TlasHandle) -> Self {
        tlas.stand_in.into()
    }
}

impl Resources {
    /// Lets a [`Build`](crate::Build) fill a bottom-level structure of yours.
    ///
    /// Like a [cached](Buffer::cached) buffer, it is built only when something needs it and it is out of date.
    /// [`mark_dirty`](Self::mark_dirty) tells the graph of a change to its geometry that it cannot see.
    pub fn import_blas(&mut self, name: &str, blas: &wgpu::Blas) -> BlasHandle {
        BlasHandle { stand_in: self.stand_in(name), blas: blas.clone() }
    }

    /// Lets a [`Build`](crate::Build) fill a top-level structure of yours, and shaders trace it.
    ///
    /// It is built when something needs it and its instances or their geometry have changed.
    pub fn import_tlas(&mut self, name: &str, tlas: wgpu::Tlas) -> TlasHandle {
        TlasHandle { stand_in: self.stand_in(name), bound: Arc::new(tlas.clone()), instances: Arc::new(tlas.into()) }
    }

    /// Changes the instances of a top-level structure, from this frame on.
    pub fn edit_tlas<T>(&mut self, tlas: &TlasHandle, edit: impl FnOnce(&mut wgpu::Tlas) -> T) -> T {
        self.mark_dirty(tlas);
        let mut instances = tlas.lock();
        let result = edit(&mut instances);
        if *instances != *tlas.bound {
            *instances = (*tlas.bound).clone();
            let name = self.name(tlas).unwrap_or_default();
            self.note(crate::Error::Setup(format!("`edit_tlas` replaced {name:?}: import the new structure instead")));
        }
        result
    }

    fn stand_in(&mut self, name: &str) -> BufferHandle {
        // Evicting it would free nothing, and a rebuild would put the structures that hold it out of date.
        self.buffer(name, Buffer { pinned: true, ..Buffer::new(4).cached() })
    }
}
