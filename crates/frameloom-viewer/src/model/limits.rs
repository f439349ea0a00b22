//! What a model may hold. Each is checked before the memory is asked for.

use anyhow::{Result, ensure};

/// Bytes of the model and the files it names, together. Decoded buffer views may have as many again.
pub const FILE_BYTES: u64 = 2 << 30;
/// Vertices of all meshes, not counting instances.
pub const VERTICES: u64 = 1 << 24;
/// Indices of all meshes, not counting instances.
pub const INDICES: u64 = 1 << 26;
/// Elements of an accessor that no buffer backs.
pub const UNBACKED_ELEMENTS: u64 = 1 << 20;
/// Placed primitives.
pub const INSTANCES: u64 = 1 << 20;
/// Materials, used or not: each gets a buffer on the GPU.
pub const MATERIALS: u64 = 1 << 16;
/// Punctual lights.
pub const LIGHTS: u64 = 1 << 16;
/// Pixels along a side of an image: the largest texture that every WebGPU device takes.
pub const IMAGE_SIDE: u64 = 8192;
/// Pixels of all images.
pub const PIXELS: u64 = 1 << 30;

/// Refuses a `count` of `what` that is past `limit`.
pub fn check(count: u64, limit: u64, what: &str) -> Result<()> {
    ensure!(count <= limit, "{count} {what} are past the limit of {limit}");
    Ok(())
}
