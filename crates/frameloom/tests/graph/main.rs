//! The graph as its users see it: each case asserts the pixels, and the plan where one is promised.

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

mod across_frames;
mod arrays;
mod back_ends;
mod background;
mod binding_changes;
mod buffers;
mod caches;
mod compute;
mod failure;
mod fallback;
mod fusion;
mod fusion_over;
mod fusion_reads;
mod gpu_driven;
mod honoured;
mod hosted;
#[cfg(feature = "hot-reload")]
mod hot_reload;
mod initial;
mod languages;
// It reads the source, which is the same on either wgpu.
#[cfg(not(feature = "wgpu-30"))]
mod layers;
#[cfg(all(feature = "vulkan", feature = "wgpu-31"))]
mod lazy_clears;
#[cfg(target_os = "linux")]
mod lost_surface;
mod materials;
mod memory;
mod mistakes;
mod newcomer;
mod occlusion;
mod ops;
mod optimiser;
mod ordering;
mod own_vertex;
mod parameters;
mod passes;
mod per_draw;
mod raw;
mod rays;
mod regions;
#[cfg(feature = "vulkan")]
mod replay;
mod reuse;
mod reuse_inputs;
mod reuse_windows;
mod sizes;
mod slices;
mod state;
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
