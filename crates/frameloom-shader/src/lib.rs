//! Shader reflection and fusion for the frameloom render graph. Nothing here needs a device.
//!
//! A [`Module`] is parsed once. Each of its [`Entry`] points lists the [`Binding`]s that it uses and says, for each
//! texture, whether it is read only at the fragment's own pixel. Such a texture need not exist: [`fuse()`] folds its
//! writer into its reader, and `spirv` (a cargo feature) reads it as a Vulkan subpass input.

// With no version of wgpu chosen, frameloom's build script gives the one error.
#![cfg(any(feature = "wgpu-30", feature = "wgpu-31"))]

#[cfg(all(feature = "wgpu-30", not(feature = "wgpu-31")))]
extern crate naga_30 as naga;
#[cfg(all(feature = "wgpu-30", not(feature = "wgpu-31")))]
extern crate wgpu_naga_bridge_30 as wgpu_naga_bridge;
#[cfg(all(feature = "wgpu-30", not(feature = "wgpu-31")))]
extern crate wgpu_types_30 as wgpu_types;

mod compat;
mod constants;
mod cover;
mod error;
mod features;
mod fuse;
mod ir;
mod module;
mod proof;
mod reflect;
mod rewrite;
mod source;
#[cfg(feature = "spirv")]
mod spirv;
mod stage;
mod texel;

pub use cover::Cover;
pub use error::ShaderError;
pub use fuse::{
    Backdrop, FuseStage, Fused, Origin, Over, WORKGROUP_SIZE, can_fuse_blend, can_fuse_format, fuse, fuse_as_compute,
    storage_format,
};
pub use module::{Code, Module, Options};
pub use proof::{Condition, Facts, Slot};
pub use reflect::{Binding, DataKind, DataLayout, Entry, Immediate, Number};
pub use source::File;
#[cfg(feature = "wesl")]
pub use source::WeslFile;
#[cfg(feature = "spirv")]
pub use spirv::{SpirvOptions, spirv};
pub use stage::Stage;
pub use texel::encode_texel;

/// The vertex stage of full-screen passes. Its entry point, `fullscreen`, covers the target with three vertices at
/// depth 0 and gives a `vec2f` uv at `@location(0)`, with its origin at the top left.
pub const FULLSCREEN_WGSL: &str = include_str!("fullscreen.wgsl");
