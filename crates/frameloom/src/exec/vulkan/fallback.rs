//! What this executor leaves to wgpu, and why.

use std::sync::{
    Arc, Mutex, PoisonError, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use smallvec::SmallVec;
use wgpu::hal::vulkan::TextureMemory;

use super::{device::Api, foreign::identity, zeroing};
use crate::{
    Error, Resources,
    device::{Asset, Object},
    error::Failure,
    nodes::{Node, Slot, Source},
    plan::Role,
    program::Program,
    resources::Kind,
    slots::Id,
};

const WGPU_SAMPLER: &str = "it binds a `wgpu::Sampler`, which has no Vulkan handle: bind `Sampler::from(&descriptor)`";

pub(super) fn met_wgpu_sampler() -> Error {
    Error::Gpu { pass: None, cause: WGPU_SAMPLER.into() }
}

/// The nodes whose materials or arrays have turned out, while they were recorded, to hold one of wgpu's samplers.
#[derive(Default)]
pub(super) struct LateRefusals {
    nodes: Mutex<Vec<Weak<Node>>>,
    has_grown: AtomicBool,
}

impl LateRefusals {
    /// Notes the node behind a failure, if it is of that kind.
    pub fn note(&self, program: &Program, failure: &Failure) {
        let Error::Gpu { pass: Some(name), cause } = &failure.error else { return };
        if cause == WGPU_SAMPLER {
            let met = program.nodes.iter().filter(|node| Some(node.pass) == failure.pass && *node.name == **name);
            let mut nodes = self.nodes.lock().unwrap_or_else(PoisonError::into_inner);
            nodes.retain(|node| node.strong_count() > 0);
            let before = nodes.len();
            nodes.extend(met.map(|node| Arc::downgrade(&node.node)));
            self.has_grown.fetch_or(nodes.len() > before, Relaxed);
        }
    }

    pub fn take_has_grown(&self) -> bool {
        self.has_grown.swap(false, Relaxed)
    }

    fn contains(&self, node: &Node) -> bool {
        self.nodes.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|met| std::ptr::eq(met.as_ptr(), node))
    }
}

pub(super) fn not_native(node: &Node, late: &LateRefusals) -> Option<&'static str> {
    // Native steps find every texture that the planner cannot see in the layout for sampling.
    let may_be_asset_storage = |slot: &Slot| {
        matches!(slot.layout.ty, wgpu::BindingType::StorageTexture { access: wgpu::StorageTextureAccess::ReadOnly, .. })
            && (slot.material.is_some() || !matches!(slot.source, Source::Use(_)))
    };
    let mut optional = node.uses.iter().filter(|used| used.handle.texture().is_some_and(|it| it.fallback.is_some()));
    if node.slots().any(may_be_asset_storage) {
        Some("it binds a static asset as a storage texture")
    } else if node.slots().any(|slot| matches!(slot.source, Source::Asset(Asset::WgpuSampler(_))))
        || late.contains(node)
    {
        Some(WGPU_SAMPLER)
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
