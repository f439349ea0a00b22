use std::sync::{Mutex, atomic::Ordering::Relaxed};

use crate::{
    BufferHandle, Error, Resources, TextureHandle, Uniform, Value,
    device::{Gpu, RecentGroups},
    resources::{Kind, uniform_binding},
    slots::Id,
};

/// The textures and buffers that an executor has given the node that it is recording.
pub(crate) trait NodeObjects: wgpu::WasmNotSync {
    fn view(&self, texture: TextureHandle) -> Result<&wgpu::TextureView, Error>;
    fn texture(&self, texture: TextureHandle) -> Result<wgpu::TexelCopyTextureInfo<'_>, Error>;
    fn buffer(&self, buffer: BufferHandle) -> Result<&wgpu::Buffer, Error>;
    fn recent_groups(&self) -> &RecentGroups;
}

/// What a node's execute function can reach: the frame's data, and the resources that the node declared.
///
/// A handle must select the same mips and layers as when it was declared. A node that reads and overwrites the same
/// texels tells the two apart by `overwrite()` or `clear()`, as it did when it declared them.
pub struct Frame<'a, T> {
    /// What was given to [`Graph::render`](crate::Graph::render).
    pub data: &'a T,
    pub(crate) name: &'a str,
    pub(crate) gpu: &'a Gpu,
    pub(crate) resources: &'a Resources,
    pub(crate) objects: &'a dyn NodeObjects,
    pub(crate) reads: &'a [(Id, Id)],
    /// Where to note the uniforms that the code asks for, since it need not declare them.
    pub(crate) uniforms_read: Option<&'a Mutex<Vec<Id>>>,
}

impl<'a, T> Frame<'a, T> {
    /// The graph's device.
    pub fn device(&self) -> &'a wgpu::Device {
        &self.gpu.device
    }

    /// The width and height of a texture, or of the handle's mip.
    pub fn size(&self, texture: TextureHandle) -> [u32; 2] {
        self.resources.size(texture)
    }

    /// A view to bind.
    pub fn view(&self, texture: TextureHandle) -> Result<&'a wgpu::TextureView, Error> {
        self.objects.view(texture)
    }

    /// A texture with the mip, the first layer and the aspect to copy from or to.
    pub fn texture(&self, texture: TextureHandle) -> Result<wgpu::TexelCopyTextureInfo<'a>, Error> {
        self.objects.texture(texture)
    }

    /// A buffer.
    pub fn buffer(&self, buffer: BufferHandle) -> Result<&'a wgpu::Buffer, Error> {
        self.objects.buffer(buffer)
    }

    /// A uniform to bind. It needs no declaration.
    pub fn uniform<U>(&self, uniform: Uniform<U>) -> Result<wgpu::BindingResource<'a>, Error> {
        let resources = self.resources;
        let entry = resources.entry(uniform.id, self.name)?;
        entry.last_used.store(resources.ticks, Relaxed);
        if let Some(mut read) = self.uniforms_read.and_then(|read| read.lock().ok())
            && let Err(position) = read.binary_search_by_key(&uniform.id.stamp(), |id| id.stamp())
        {
            read.insert(position, uniform.id);
            read.retain(|&id| resources.entries.get(id).is_some());
        }
        match (&entry.kind, resources.uniforms.buffer()) {
            (Kind::Uniform(range), Some(buffer)) => Ok(wgpu::BindingResource::Buffer(uniform_binding(buffer, range))),
            _ => Err(Error::stale(self.name)),
        }
    }

    /// What an earlier pass published. This pass must have declared that it [`reads`](crate::Declare::reads) it.
    pub fn get<V: 'static>(&self, value: Value<V>) -> Result<&'a V, Error> {
        self.resources.published(value, self.reads, self.name)
    }

    /// A bind group with these resources at bindings 0, 1, 2 and so on. It is created once and then found by the
    /// identity of all that is in it, so it always holds this frame's resources.
    pub fn bind_group(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> Result<wgpu::BindGroup, Error> {
        self.cached_group(layout, resources.iter().enumerate().map(|(binding, resource)| (binding as u32, resource)))
    }

    /// Like [`bind_group`](Self::bind_group), with any binding numbers.
    pub fn bind_group_with(
        &self,
        layout: &wgpu::BindGroupLayout,
        entries: &[wgpu::BindGroupEntry],
    ) -> Result<wgpu::BindGroup, Error> {
        self.cached_group(layout, entries.iter().map(|entry| (entry.binding, &entry.resource)))
    }

    #[inline]
    fn cached_group<'r>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl ExactSizeIterator<Item = (u32, &'r wgpu::BindingResource<'r>)> + Clone,
    ) -> Result<wgpu::BindGroup, Error> {
        let now = self.resources.frames;
        self.objects.recent_groups().get(layout, resources.clone(), now, || {
            let entries =
                resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource: resource.clone() });
            let entries: smallvec::SmallVec<[_; 16]> = entries.collect();
            self.gpu.bind_group(layout, &entries, now).map_err(|error| error.in_pass(self.name))
        })
    }
}
