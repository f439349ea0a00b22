//! Makes wgpu's bind groups from the entries of sets.

use std::sync::Arc;

use smallvec::SmallVec;
use wgpu::BindingResource;

use super::Bound;
use crate::{
    Error,
    device::{Asset, Gpu, Layout, LayoutKey},
    program::{Program, SetEntry, SetId},
    resources::uniform_binding,
};

impl Bound {
    /// `None` while the set waits for a swapchain's image.
    pub(super) fn set_group(
        &self,
        gpu: &Gpu,
        program: &Program,
        id: SetId,
        now: u64,
    ) -> Result<Option<Arc<wgpu::BindGroup>>, Error> {
        let set = &program.sets[id];
        let has_surface = program.allocations_in(id).any(|allocation| program.allocations[allocation].is_surface());
        self.bind_group(gpu, &set.layout, &set.entries, (!has_surface).then_some(now))
    }

    /// With `cached_at`, the group goes through the device's cache as used in that frame.
    ///
    /// wgpu has no subpass inputs, so it validates a set that has some without them.
    pub(super) fn bind_group(
        &self,
        gpu: &Gpu,
        layout: &Arc<Layout>,
        entries: &[SetEntry],
        cached_at: Option<u64>,
    ) -> Result<Option<Arc<wgpu::BindGroup>>, Error> {
        let visible = entries.iter().zip(&layout.key.entries).filter(|(entry, _)| !matches!(entry, SetEntry::Input(_)));
        let layout = match visible.clone().count() == entries.len() {
            true => layout.clone(),
            false => {
                let entries = visible.clone().map(|(_, slot)| *slot).collect();
                gpu.layout(LayoutKey { entries, material: Vec::new() })?
            }
        };
        let samplers = visible.clone().map(|(entry, _)| match entry {
            SetEntry::Asset(Asset::Sampler(sampler)) => gpu.sampler(sampler).map(Some),
            _ => Ok(None),
        });
        let samplers = samplers.collect::<Result<SmallVec<[_; 16]>, _>>()?;
        let entries = visible.zip(&samplers).map(|((entry, slot), sampler)| {
            Some(wgpu::BindGroupEntry { binding: slot.binding, resource: self.resource(entry, sampler.as_deref())? })
        });
        let Some(entries) = entries.collect::<Option<SmallVec<[_; 16]>>>() else { return Ok(None) };
        Ok(Some(match cached_at {
            Some(now) => gpu.bind_group(&layout.gpu, &entries, now)?,
            None => Arc::new(gpu.create_bind_group(&layout.gpu, &entries)?),
        }))
    }

    fn resource<'a>(&'a self, entry: &'a SetEntry, sampler: Option<&'a wgpu::Sampler>) -> Option<BindingResource<'a>> {
        Some(match entry {
            SetEntry::View(view) | SetEntry::Input(view) => BindingResource::TextureView(self.try_view(*view)?),
            SetEntry::Buffer(allocation, span) => BindingResource::Buffer(span.of(self.buffer(*allocation))),
            SetEntry::Uniform(range) => BindingResource::Buffer(uniform_binding(self.uniforms()?, range)),
            SetEntry::Asset(Asset::Sampler(_)) => BindingResource::Sampler(sampler?),
            SetEntry::Asset(Asset::WgpuSampler(sampler)) => BindingResource::Sampler(sampler),
            SetEntry::Asset(Asset::Tlas { tlas, .. }) => tlas.as_binding(),
            SetEntry::Asset(Asset::External(external)) => BindingResource::ExternalTexture(external),
            SetEntry::Asset(Asset::View(view)) => BindingResource::TextureView(view),
            SetEntry::Asset(Asset::Buffer(buffer, span)) => BindingResource::Buffer(span.of(buffer)),
        })
    }

    /// The view or the range that an entry is in this frame.
    pub(super) fn asset(&self, entry: &SetEntry) -> Option<Asset> {
        if let SetEntry::Asset(asset) = entry {
            return Some(asset.clone());
        }
        match self.resource(entry, None)? {
            BindingResource::TextureView(view) => Some(Asset::View(view.clone())),
            BindingResource::Buffer(binding) => Some(binding.into()),
            _ => None,
        }
    }
}
