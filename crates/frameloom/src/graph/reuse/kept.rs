//! The memory that holds the results of nodes at rest.

use frameloom_plan::{Shape, reuse::Cut};
use rustc_hash::FxHashMap;

use crate::{
    Buffer, BufferHandle, Handle, Resources, Texture, TextureHandle, graph::visits::Visits, program::Description,
    slots::Id,
};

/// A resource, the declaration and index of the first writer, and the shape.
type Key = (Id, u64, usize, Shape);

/// A cached resource for each cut, which the user cannot name. Configurations with the same cut share it.
#[derive(Default)]
pub(super) struct KeptResults(FxHashMap<Key, Handle>);

impl KeptResults {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&mut self, cut: &Cut, description: &Description, resources: &mut Resources) -> Handle {
        let (first, declared) = (&description.members[cut.start], &description.frame.resources[cut.resource]);
        let key = (description.ids[cut.resource], first.declaration, first.index, declared.shape.clone());
        let handle = *self.0.entry(key).or_insert_with(|| match &declared.shape {
            Shape::Buffer { bytes } => resources.buffer(&declared.name, Buffer::new(*bytes).cached()).into(),
            Shape::Texture(shape) => resources.texture(&declared.name, Texture::like(shape).cached()).into(),
        });
        resources.object_in_use(handle.id(), false);
        handle
    }

    /// Frees those for which `is_unwanted` holds, and those that no frame has used lately.
    pub fn free(&mut self, resources: &mut Resources, is_unwanted: impl Fn(Id) -> bool) {
        self.0.retain(|_, handle| {
            let id = handle.id();
            let stays = !is_unwanted(id) && resources.ticks_unused(id) <= Visits::MOST_TURNS;
            if !stays {
                resources.remove(id);
            }
            stays
        });
    }

    pub fn bytes(&self, resources: &Resources) -> u64 {
        let entries = self.0.values().filter_map(|handle| resources.entries.get(handle.id()));
        entries.filter_map(|entry| Some(entry.contents.kept.as_ref()?.shape().bytes())).sum()
    }
}

/// The plain handle of one of a frame's resources.
pub(in crate::graph) fn handle_of(id: Id, shape: &Shape) -> Handle {
    match shape {
        Shape::Texture(_) => TextureHandle::new(id).into(),
        Shape::Buffer { .. } => BufferHandle::new(id).into(),
    }
}
