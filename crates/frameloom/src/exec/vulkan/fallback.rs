//! What this executor leaves to wgpu, and why.

use smallvec::SmallVec;
use wgpu::hal::vulkan::TextureMemory;

use super::{device::Api, foreign::identity, zeroing};
use crate::{
    Resources,
    device::Object,
    nodes::{Node, Source, Work},
    plan::Role,
    resources::Kind,
    slots::Id,
};

/// Native steps find every texture that the planner cannot see in the layout for sampling.
pub(crate) fn not_native(node: &Node) -> Option<&'static str> {
    let mut slots = match &node.work {
        Work::Pixel { raster, .. } => vec![&raster.slots],
        Work::Draw(rasters) => rasters.iter().map(|raster| &raster.slots).collect(),
        Work::Dispatch { slots, .. } => vec![slots],
        Work::Transfer(_) | Work::Raw(_) => Vec::new(),
    }
    .into_iter()
    .flatten();
    let mut optional = node.uses.iter().filter(|used| used.handle.texture().is_some_and(|it| it.fallback.is_some()));
    if slots.any(|slot| {
        matches!(slot.layout.ty, wgpu::BindingType::StorageTexture { .. }) && !matches!(slot.source, Source::Use(_))
    }) {
        Some("it binds a static asset as a storage texture")
    } else {
        let unsampled = optional.any(|used| matches!(used.role, Role::StorageRead | Role::CopySource));
        unsampled.then_some("it copies an optional texture, or binds one as storage")
    }
}

/// The imports and targets that only wgpu may touch. Each cause follows the resource's name.
pub(super) fn wgpu_only(resources: &Resources) -> Vec<(Id, &'static str)> {
    let mut imports = SmallVec::<[_; 16]>::new();
    for (id, entry) in resources.entries.iter() {
        let object = match &entry.kind {
            Kind::Import(object) => Some(object),
            Kind::Output(output) if !output.surface => output.texture.as_ref(),
            _ => None,
        };
        imports.extend(object.map(|object| (identity(object), id, object)));
    }
    imports.sort_by_key(|&(identity, ..)| identity);
    let mut found = Vec::new();
    for same in imports.chunk_by(|a, b| a.0 == b.0) {
        let cause = match same[0].2 {
            _ if same.len() > 1 => "is imported more than once",
            Object::Texture(texture) if is_external(texture) => "is a window's surface, or was not created by wgpu",
            object if !zeroing::can_zero(object) => "has a usage for copies or indirect arguments only",
            _ => continue,
        };
        found.extend(same.iter().map(|&(_, id, _)| (id, cause)));
    }
    found.sort_by_key(|(id, _)| id.stamp());
    found
}

/// wgpu returns a surface's image to its layout for presenting after each command buffer.
fn is_external(texture: &wgpu::Texture) -> bool {
    // SAFETY: the memory is only looked at.
    unsafe { texture.as_hal::<Api>().is_some_and(|hal| matches!(hal.memory(), TextureMemory::External)) }
}
