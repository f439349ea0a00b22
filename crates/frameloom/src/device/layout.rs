//! Bind group layouts.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use frameloom_shader::DataLayout;

use super::catch;
use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayoutKey {
    pub entries: Vec<wgpu::BindGroupLayoutEntry>,
    /// Beside the entries, if a material fills them. Otherwise empty, so that shaders share layouts.
    pub material: Vec<MaterialEntry>,
}

/// What a material must know to fill one entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MaterialEntry {
    /// Each name that it may be bound by.
    pub names: Vec<String>,
    /// How shaders read a buffer.
    pub data: Option<Arc<DataLayout>>,
    /// Of a texture: the number of each sampler that may filter it, or `None` for one in another group.
    pub samplers: Vec<Option<u32>>,
    pub is_per_draw: bool,
}

impl Hash for MaterialEntry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names.hash(state);
    }
}

/// There is one for each key, so they compare by address.
#[derive(Debug)]
pub(crate) struct Layout {
    pub key: LayoutKey,
    pub gpu: wgpu::BindGroupLayout,
}

impl Layout {
    pub fn new(device: &wgpu::Device, key: LayoutKey) -> Result<Self, Error> {
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &key.entries };
        Ok(Self { gpu: catch(device, || device.create_bind_group_layout(&descriptor))?, key })
    }

    pub fn has_dynamic_offsets(&self) -> bool {
        self.key.entries.iter().any(|entry| entry.ty.has_dynamic_offset())
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Layout {}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
