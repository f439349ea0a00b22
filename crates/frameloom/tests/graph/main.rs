//! The graph as its users see it: each case asserts the pixels, and the plan where one is promised.

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

mod across_frames;
mod back_ends;
mod buffers;
mod failure;
mod fallback;
mod fusion;
mod hosted;
#[cfg(feature = "hot-reload")]
mod hot_reload;
#[cfg(all(feature = "vulkan", feature = "wgpu-31"))]
mod lazy_clears;
#[cfg(target_os = "linux")]
mod lost_surface;
mod mistakes;
mod newcomer;
mod ops;
mod optimiser;
mod ordering;
mod own_vertex;
mod passes;
mod raw;
mod steady;
mod support;
mod surfaces;
mod timings;
#[cfg(feature = "vulkan")]
mod vulkan;
#[cfg(feature = "vulkan")]
mod vulkan_growth;
#[cfg(feature = "vulkan")]
mod vulkan_rules;
