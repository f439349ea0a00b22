//! What the device and its executor can do.

use std::fmt;

use wgpu_types::{DownlevelFlags, Limits, TextureFormat, TextureFormatFeatures};

use crate::{ResourceId, TextureShape, Usage};

/// What the device and its executor can do.
#[derive(Clone)]
pub struct Capabilities<'a> {
    /// The device's limits.
    pub limits: Limits,
    /// What a back end short of WebGPU still offers.
    pub downlevel: DownlevelFlags,
    /// What the device can do with a format, or `None` if it lacks the format.
    pub format_features: &'a dyn Fn(TextureFormat) -> Option<TextureFormatFeatures>,
    /// Whether textures may have `TRANSIENT_ATTACHMENT` usage.
    pub transient_attachments: bool,
    /// Whether memoryless textures really cost no memory, as on a tile-based GPU.
    pub tile_based: bool,
    /// What the native executor adds, if it is on.
    pub native: Option<NativeCapabilities<'a>>,
}

/// What an executor that records the native API adds.
#[derive(Clone)]
pub struct NativeCapabilities<'a> {
    /// Bits a pixel that a subpass chain may hold on the tile, depth included.
    pub tile_bits: u32,
    /// The memory that the driver wants for a texture. The flag says whether it is an input attachment too.
    pub requirements: &'a dyn Fn(&TextureShape, Usage, bool) -> MemoryRequirements,
    /// The imports that only wgpu may touch, each with a cause that follows its name, as in "is imported twice".
    pub wgpu_only: &'a [(ResourceId, &'static str)],
}

/// The memory that a texture needs in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryRequirements {
    /// Its size.
    pub bytes: u64,
    /// What its offset must be a multiple of.
    pub alignment: u64,
    /// The memory type that it goes in. Each type gets heaps of its own.
    pub memory_type: u32,
}

impl Capabilities<'_> {
    /// GL alone has no texture views, and so lacks this flag.
    pub(crate) fn is_gl(&self) -> bool {
        !self.downlevel.contains(crate::compat::TEXTURE_VIEWS)
    }
}

impl fmt::Debug for Capabilities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capabilities").field("tile_based", &self.tile_based).finish_non_exhaustive()
    }
}
