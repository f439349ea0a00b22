//! The bind groups that one raw node asked for lately. Comparing with those few is much cheaper than the shared cache,
//! whose keys hold every resource.

use std::sync::{Arc, Mutex, PoisonError};

use smallvec::SmallVec;
use wgpu::BindingResource;

use super::gpu::Identity;
use crate::Error;

/// Long enough for history and triple buffering to come round again.
pub(crate) const RECENT_FRAMES: u64 = 4;

/// A node with more groups than this finds the rest in the shared cache.
const MOST: usize = 16;

struct Entry {
    layout: wgpu::BindGroupLayout,
    resources: SmallVec<[(u32, Identity); 2]>,
    group: wgpu::BindGroup,
    used: u64,
    /// Keeps it in the shared cache.
    _shared: Arc<wgpu::BindGroup>,
}

/// Most nodes have one small group, which is held in place: the lookup's time goes to cache misses.
#[derive(Default)]
pub(crate) struct RecentGroups(Mutex<SmallVec<[Entry; 1]>>);

impl RecentGroups {
    #[inline]
    pub fn get<'r>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl ExactSizeIterator<Item = (u32, &'r BindingResource<'r>)> + Clone,
        now: u64,
        shared: impl FnOnce() -> Result<Arc<wgpu::BindGroup>, Error>,
    ) -> Result<wgpu::BindGroup, Error> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| now - entry.used <= RECENT_FRAMES);
        let known = entries.iter_mut().find(|entry| {
            let same = |(held, (binding, resource)): (&(u32, Identity), _)| held.0 == binding && held.1.is(resource);
            entry.layout == *layout
                && entry.resources.len() == resources.len()
                && entry.resources.iter().zip(resources.clone()).all(same)
        });
        if let Some(entry) = known {
            entry.used = now;
            return Ok(entry.group.clone());
        }
        let group = shared()?;
        if entries.len() < MOST && resources.clone().all(|(_, resource)| Identity::of(resource).is_some()) {
            let resources = resources.filter_map(|(binding, resource)| Some((binding, Identity::of(resource)?)));
            entries.push(Entry {
                layout: layout.clone(),
                resources: resources.collect(),
                group: (*group).clone(),
                used: now,
                _shared: group.clone(),
            });
        }
        Ok((*group).clone())
    }
}
