//! What the planner may do, and what the device and its executor can do.

use std::{fmt, str::FromStr};

use wgpu_types::{DownlevelFlags, Limits, TextureFormat, TextureFormatFeatures};

use crate::{ResourceId, TextureShape, Usage};

/// The switch of each optimisation. With all off, a frame gives the same pixels the slow way.
///
/// Parses from `all`, `none` or a list such as `cull,merge`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub struct Optimizations {
    /// Leaves out nodes whose results nothing needs.
    pub cull: bool,
    /// Moves nodes so that more of them merge and lifetimes are short.
    pub reorder: bool,
    /// Runs several nodes in one render or compute pass.
    pub merge: bool,
    /// Joins pixel nodes into one shader.
    pub fuse: bool,
    /// Keeps own-pixel inputs on the tile, on the Vulkan executor.
    pub subpass: bool,
    /// Drops loads and stores that nothing needs.
    pub ops: bool,
    /// Gives no memory to what lives inside one render pass.
    pub memoryless: bool,
    /// Shares memory between resources that are not alive together.
    pub alias: bool,
}

impl Optimizations {
    /// Everything on: the default.
    pub const ALL: Self = Self::every(true);
    /// Everything off: the reference.
    pub const NONE: Self = Self::every(false);

    const fn every(on: bool) -> Self {
        Self { cull: on, reorder: on, merge: on, fuse: on, subpass: on, ops: on, memoryless: on, alias: on }
    }

    /// Each switch with its name.
    pub fn switches(&mut self) -> [(&'static str, &mut bool); 8] {
        let Self { cull, reorder, merge, fuse, subpass, ops, memoryless, alias } = self;
        [
            ("cull", cull),
            ("reorder", reorder),
            ("merge", merge),
            ("fuse", fuse),
            ("subpass", subpass),
            ("ops", ops),
            ("memoryless", memoryless),
            ("alias", alias),
        ]
    }
}

impl Default for Optimizations {
    fn default() -> Self {
        Self::ALL
    }
}

impl FromStr for Optimizations {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut chosen = Self::NONE;
        for word in text.split(',').map(str::trim) {
            match word {
                "all" => chosen = Self::ALL,
                "none" => {}
                _ => {
                    let names = chosen.switches().map(|(name, _)| name).join(", ");
                    let switch = chosen.switches().into_iter().find(|(name, _)| *name == word);
                    *switch.ok_or(format!("unknown optimisation {word:?}: use all, none or some of {names}"))?.1 = true;
                }
            }
        }
        Ok(chosen)
    }
}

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
        !self.downlevel.contains(DownlevelFlags::ARBITRARY_BINDING_VIEW_DIMENSIONS)
    }
}

impl fmt::Debug for Capabilities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capabilities").field("tile_based", &self.tile_based).finish_non_exhaustive()
    }
}
