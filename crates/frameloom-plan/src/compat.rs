//! What differs between the versions of `wgpu-types`.

use wgpu_types::{DownlevelFlags, TextureFormat};

/// Whether a format has the sRGB suffix. wgpu 30 and 31 have different names for this.
pub fn is_srgb(format: TextureFormat) -> bool {
    format != format.remove_srgb_suffix()
}

/// A flag that GL alone lacks, because it has no texture views.
#[cfg(feature = "wgpu-31")]
pub const TEXTURE_VIEWS: DownlevelFlags = DownlevelFlags::ARBITRARY_BINDING_VIEW_DIMENSIONS;
/// A flag that GL alone lacks, because it has no texture views.
#[cfg(not(feature = "wgpu-31"))]
pub const TEXTURE_VIEWS: DownlevelFlags = DownlevelFlags::VIEW_FORMATS;

/// Whether a native executor can tell wgpu, between frames, that a texture has been written behind its back.
pub const DISCARDS_CAN_BE_UNDONE: bool = cfg!(feature = "wgpu-31");

/// Whether wgpu keeps track of which layers are discarded. wgpu 30 loses it unless they are discarded in order.
pub const TRACKS_DISCARDED_LAYERS: bool = cfg!(feature = "wgpu-31");
