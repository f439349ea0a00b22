use crate::{
    BufferHandle, Error, TextureHandle, Uniform, Value,
    exec::{Run, copy_info},
    program::Planned,
    resources::{Kind, uniform_binding},
    slots::Id,
};

/// What a node's execute function can reach: the frame's data, and the resources that the node declared.
///
/// A handle must select the same mips and layers as when it was declared. A node that reads and overwrites the same
/// texels tells the two apart by `overwrite()` or `clear()`, as it did when it declared them.
pub struct Frame<'a, T> {
    /// What was given to [`Graph::render`](crate::Graph::render).
    pub data: &'a T,
    pub(crate) run: &'a Run<'a>,
    pub(crate) node: &'a Planned,
    pub(crate) reads: &'a [(Id, Id)],
}

impl<'a, T> Frame<'a, T> {
    /// The graph's device.
    pub fn device(&self) -> &'a wgpu::Device {
        &self.run.gpu.device
    }

    /// The width and height of a texture, or of the handle's mip.
    pub fn size(&self, texture: TextureHandle) -> [u32; 2] {
        self.run.resources.size(texture)
    }

    /// A view to bind.
    pub fn view(&self, texture: TextureHandle) -> Result<&'a wgpu::TextureView, Error> {
        let view = self.run.reach(self.node, texture.into(), |_| true)?.view;
        view.map(|view| self.run.bound.view(view)).ok_or_else(|| self.run.resources.undeclared(texture.id, self.name()))
    }

    /// A texture with the mip, the first layer and the aspect to copy from or to.
    pub fn texture(&self, texture: TextureHandle) -> Result<wgpu::TexelCopyTextureInfo<'a>, Error> {
        let location = &self.run.reach(self.node, texture.into(), |_| true)?.location;
        Ok(copy_info(self.run.bound.texture(location.allocation), &location.part))
    }

    /// A buffer.
    pub fn buffer(&self, buffer: BufferHandle) -> Result<&'a wgpu::Buffer, Error> {
        Ok(self.run.bound.buffer(self.run.reach(self.node, buffer.into(), |_| true)?.location.allocation))
    }

    /// A uniform to bind. It needs no declaration.
    pub fn uniform<U>(&self, uniform: Uniform<U>) -> Result<wgpu::BindingResource<'a>, Error> {
        let resources = self.run.resources;
        match (&resources.entry(uniform.id, self.name())?.kind, resources.uniforms.buffer()) {
            (Kind::Uniform(range), Some(buffer)) => Ok(wgpu::BindingResource::Buffer(uniform_binding(buffer, range))),
            _ => Err(Error::stale(self.name())),
        }
    }

    /// What an earlier pass published. This pass must have declared that it [`reads`](crate::Declare::reads) it.
    pub fn get<V: 'static>(&self, value: Value<V>) -> Result<&'a V, Error> {
        self.run.resources.published(value, self.reads, self.name())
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
        let now = self.run.resources.frames;
        self.run.bound.recent[self.node.id].get(layout, resources.clone(), now, || {
            let entries =
                resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource: resource.clone() });
            let entries: smallvec::SmallVec<[_; 16]> = entries.collect();
            self.run.gpu.bind_group(layout, &entries, now).map_err(|error| error.in_pass(self.name()))
        })
    }

    fn name(&self) -> &'a str {
        &self.node.node.name
    }
}
