//! Bind group layouts.

use std::hash::{Hash, Hasher};

use super::catch;
use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayoutKey {
    pub entries: Vec<wgpu::BindGroupLayoutEntry>,
    /// Beside the entries, if a material fills them. Otherwise empty, so that shaders share layouts.
    pub names: Vec<String>,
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
