//! What the resources remember while a pass declares: which are its own, and which sizes it looked at.

use std::sync::Mutex;

use frameloom_plan::Name;
use rustc_hash::FxHashMap;

use super::{BufferHandle, Kind, Output, Resources, TextureHandle};
use crate::slots::Id;

/// A pass's resources by wrapper layer and name. Those that share both are told apart by their order.
pub(crate) type Private = FxHashMap<(usize, Name), Vec<Id>>;

pub(crate) struct Declaring {
    pub(super) owner: Id,
    pub layer: usize,
    earlier: Private,
    named: Private,
    queries: Mutex<Vec<(Query, Answer)>>,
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
pub(crate) enum Query {
    Output,
    Render,
    Size(TextureHandle),
    Mips(TextureHandle),
    Usage(TextureHandle),
    Bytes(BufferHandle),
}

pub(crate) type Answer = [u32; 2];

impl Resources {
    pub(crate) fn query(&self, query: Query) -> Answer {
        let shape = |handle: TextureHandle| self.shape(handle.id).and_then(|(shape, _)| shape.texture().cloned());
        let answer = match query {
            Query::Output => self.output_size,
            Query::Render => self.scaled_output(),
            Query::Size(handle) => shape(handle).map_or([0; 2], |shape| {
                let size = shape.mip_size(handle.first_mip().min(31));
                [size.width, size.height]
            }),
            Query::Mips(handle) => [shape(handle).map_or(0, |shape| shape.mips); 2],
            Query::Bytes(handle) => bytemuck::cast(self.shape(handle.id).map_or(0, |(shape, _)| shape.bytes())),
            Query::Usage(handle) => {
                let usage = match self.entries.get(handle.id).map(|entry| &entry.kind) {
                    Some(Kind::Import(object)) => object.usage().texture,
                    Some(Kind::Output(Output { info: Some(info), .. })) => info.usage,
                    _ => wgpu::TextureUsages::all(),
                };
                [usage.bits(); 2]
            }
        };
        if let Some(mut queries) = self.declaring.as_ref().and_then(|declaring| declaring.queries.lock().ok()) {
            queries.push((query, answer));
        }
        answer
    }

    pub(crate) fn begin_declaring(&mut self, owner: Id) {
        if self.transaction.forget_declared_resets_of(owner) {
            self.begin_attempt();
        }
        let earlier = self.private.remove(&owner).unwrap_or_default();
        self.declaring =
            Some(Declaring { owner, layer: 0, earlier, named: Private::default(), queries: Mutex::default() });
    }

    /// After a `complete` declaration, what the pass no longer names is removed, or if it has contents or a
    /// value, once a frame is submitted. A failed one loses nothing.
    pub(crate) fn end_declaring(&mut self, complete: bool) -> Vec<(Query, Answer)> {
        let Some(Declaring { owner, earlier, mut named, queries, .. }) = self.declaring.take() else {
            return Vec::new();
        };
        for (key, ids) in earlier {
            for (position, id) in ids.into_iter().enumerate() {
                if named.get(&key).and_then(|ids| ids.get(position)) == Some(&id) {
                    continue;
                }
                let Some(entry) = self.entries.get(id) else { continue };
                if complete && entry.contents.kept.is_none() && !matches!(entry.kind, Kind::Uniform(_)) {
                    self.remove(id);
                } else {
                    if complete {
                        self.transaction.note_undeclared(id, owner);
                    }
                    named.entry(key.clone()).or_default().push(id);
                }
            }
        }
        if !named.is_empty() {
            self.private.insert(owner, named);
        }
        queries.into_inner().unwrap_or_default()
    }

    /// Removes all that a pass created.
    pub(crate) fn remove_owned_by(&mut self, owner: Id) {
        self.transaction.forget_resets_of(owner);
        for id in self.private.remove(&owner).into_iter().flat_map(Private::into_values).flatten() {
            self.remove(id);
        }
    }
}
