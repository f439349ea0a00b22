//! Frame files, random frames and races for the frameloom render graph, all through its public API.

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

pub mod allocator;
pub mod by_hand;
pub mod frames;
pub mod gpu;
pub mod races;
pub mod random;
pub mod snapshot;
pub mod soak;
pub mod timing;
pub mod workload;
