//! A node's inputs other than the graph's textures and buffers.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{
    Cause,
    shared::{Shared, SharedInputs},
};
use crate::{
    Material, Resources,
    device::{Asset, Object},
    nodes::{Extent, Node, Slot, Source, Work},
    resources::Stamps,
    slots::Id,
};

/// The resources and uniforms that a node's declaration names.
pub(in crate::graph) fn named_by(node: &Node) -> impl Iterator<Item = Id> {
    let sized_by = match &node.work {
        Work::Dispatch { extent: Extent::Over(texture), .. } => Some(texture.id),
        _ => None,
    };
    node.uses.iter().map(|used| used.handle.id()).chain(Inputs::of(node).uniforms).chain(sized_by)
}

#[derive(Default)]
pub(super) struct Inputs {
    uniforms: Vec<Id>,
    assets: IndexSet<Object, FxBuildHasher>,
    shared: SharedInputs,
    /// Whether it binds something whose changes nobody can announce.
    has_opaque: bool,
}

impl Inputs {
    /// What a node binds itself.
    pub fn of(node: &Node) -> Self {
        let mut inputs = Self::default();
        node.slots().for_each(|slot| inputs.add(&slot.source));
        node.material_inputs.sources.iter().for_each(|source| inputs.add(source));
        node.material_inputs.revisions.iter().for_each(|it| inputs.shared.add(Shared::Material(it.clone())));
        inputs.uniforms.extend(&node.parameters);
        inputs.uniforms.dedup();
        inputs.has_opaque = node.slots().any(is_opaque);
        inputs
    }

    pub fn clear(&mut self) {
        self.uniforms.clear();
        self.assets.clear();
        self.shared.clear();
    }

    /// Lets go of those that its binding arrays held when they were last looked at.
    pub fn release_assets(&mut self) {
        self.shared.release_assets();
    }

    /// Whatever can change what a shader reads has to be seen here, or the picture goes stale.
    pub fn add(&mut self, source: &Source) {
        match source {
            Source::Uniform(id) => self.uniforms.push(*id),
            Source::Asset(asset) => self.assets.extend(asset.object()),
            Source::Array(array, _) => self.shared.add(Shared::Array(array.clone())),
            // The dataflow has the graph's resources, and the commands have the materials and the per-draw data.
            Source::Use(_) | Source::Material | Source::PerDraw(_) => {}
        }
    }

    pub fn add_material(&mut self, material: &Material) {
        if let Some(revision) = material.visit_inputs(|source| self.add(&source)) {
            self.shared.add(Shared::Material(revision.clone()));
        }
    }

    #[inline]
    pub fn add_asset(&mut self, asset: Object) {
        self.assets.insert(asset);
    }

    /// Hands over when each input last changed.
    #[inline]
    pub fn visit<'a>(&'a self, resources: &Resources, now: u64, visit: &mut impl FnMut(Cause<'a>, Stamps)) {
        for &id in &self.uniforms {
            visit(Cause::Changed(id), resources.changed(id));
        }
        if self.has_opaque {
            visit(Cause::Opaque, Stamps::unknown(now));
        }
        self.shared.visit(resources, now, visit);
        for asset in &self.assets {
            match resources.announced(asset) {
                Some(stamps) => visit(Cause::Asset(asset), stamps),
                None => visit(Cause::UntrackedAsset(asset), Stamps::unknown(now)),
            }
        }
    }
}

/// Whether it is an acceleration structure or an external texture, and may be other than the graph's.
fn is_opaque(slot: &Slot) -> bool {
    let is_own = matches!(slot.source, Source::Use(_) | Source::Asset(Asset::Tlas { is_tracked: true, .. }));
    matches!(slot.layout.ty, wgpu::BindingType::AccelerationStructure { .. } | wgpu::BindingType::ExternalTexture)
        && (!is_own || slot.material.is_some())
}
