//! What the resources remember while a pass declares: which are its own, and which sizes it looked at.

use std::sync::Mutex;

use frameloom_plan::Name;
use rustc_hash::FxHashMap;

use super::{BufferHandle, Kind, Output, Resources, TextureHandle};
use crate::slots::Id;

/// A pass's resources by wrapper layer and name. Those that share both are told apart by their order.
pub(crate) type Private = FxHashMap<(usize, Name), Vec<Id>>;

pub(crate) struct Declaring {
    owner: Id,
    pub layer: usize,
    earlier: Private,
    named: Private,
    looks: Mutex<Vec<(Look, [u32; 2])>>,
}

impl Declaring {
    /// The resource that had this name in the pass's last declaration.
    pub(super) fn earlier(&self, name: &Name) -> Option<Id> {
        let key = (self.layer, name.clone());
        self.earlier.get(&key)?.get(self.named.get(&key).map_or(0, Vec::len)).copied()
    }

    pub(super) fn name(&mut self, name: Name, id: Id) {
        self.named.entry((self.layer, name)).or_default().push(id);
    }
}

/// A size or usage that a declaration may depend on.
#[derive(Clone, Copy)]
pub(crate) enum Look {
    Output,
    Render,
    Size(TextureHandle),
    Mips(TextureHandle),
    Usage(TextureHandle),
    Bytes(BufferHandle),
}

impl Resources {
    pub(crate) fn look(&self, look: Look) -> [u32; 2] {
        let shape = |handle: TextureHandle| self.shape(handle.id).and_then(|(shape, _)| shape.texture().cloned());
        let seen = match look {
            Look::Output => self.output_size,
            Look::Render => self.scaled_output(),
            Look::Size(handle) => shape(handle).map_or([0; 2], |shape| {
                let size = shape.mip_size(handle.first_mip().min(31));
                [size.width, size.height]
            }),
            Look::Mips(handle) => [shape(handle).map_or(0, |shape| shape.mips); 2],
            Look::Bytes(handle) => bytemuck::cast(self.shape(handle.id).map_or(0, |(shape, _)| shape.bytes())),
            Look::Usage(handle) => {
                let usage = match self.entries.get(handle.id).map(|entry| &entry.kind) {
                    Some(Kind::Import(object)) => object.usage().texture,
                    Some(Kind::Output(Output { info: Some(info), .. })) => info.usage,
                    _ => wgpu::TextureUsages::all(),
                };
                [usage.bits(); 2]
            }
        };
        if let Some(mut looks) = self.declaring.as_ref().and_then(|declaring| declaring.looks.lock().ok()) {
            looks.push((look, seen));
        }
        seen
    }

    pub(crate) fn begin_declaring(&mut self, owner: Id) {
        let earlier = self.private.remove(&owner).unwrap_or_default();
        self.declaring =
            Some(Declaring { owner, layer: 0, earlier, named: Private::default(), looks: Mutex::default() });
    }

    /// After a `complete` declaration, what the pass no longer names is removed. A failed one loses nothing.
    pub(crate) fn end_declaring(&mut self, complete: bool) -> Vec<(Look, [u32; 2])> {
        let Some(Declaring { owner, earlier, mut named, looks, .. }) = self.declaring.take() else { return Vec::new() };
        for (key, ids) in earlier {
            for (position, id) in ids.into_iter().enumerate() {
                if named.get(&key).and_then(|ids| ids.get(position)) == Some(&id) {
                    continue;
                }
                if complete {
                    self.remove(id);
                } else {
                    named.entry(key.clone()).or_default().push(id);
                }
            }
        }
        if !named.is_empty() {
            self.private.insert(owner, named);
        }
        looks.into_inner().unwrap_or_default()
    }

    /// Removes all that a pass created.
    pub(crate) fn remove_owned_by(&mut self, owner: Id) {
        self.begin_declaring(owner);
        self.end_declaring(true);
    }
}
