//! The wgpu device: what it can do, the caches of the objects made on it, and its error scopes.

mod asset;
mod blank;
mod cache;
mod canvas;
pub mod compat;
mod dry_run;
mod gpu;
#[cfg(target_family = "wasm")]
pub(crate) mod late;
mod layout;
mod object;
mod recent;
mod region;
mod sampler;
mod scope;
#[cfg(not(target_family = "wasm"))]
mod spawner;
mod target;
mod tasks;

#[cfg(native_executor)]
pub(crate) use self::object::{layer_view, texture_descriptor};
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::spawner::Spawner;
#[cfg(not(target_family = "wasm"))]
pub use self::spawner::Task;
pub(crate) use self::{
    asset::{Asset, Elements, Span},
    blank::PassFormats,
    cache::Cache,
    compat::downlevel,
    dry_run::{DryRun, Extras},
    gpu::{Gpu, ViewShape, has_transient_attachments},
    layout::{Layout, LayoutKey, MaterialEntry},
    object::{Initial, Object, clear_view, copy_info, copy_to_buffer, wgpu_aspect, wgpu_color},
    recent::{RECENT_FRAMES, RecentGroups},
    scope::{Subject, about, catch},
    tasks::{Compile, Garbage, Tasks},
};
pub use self::{
    canvas::Canvas,
    region::Region,
    sampler::Sampler,
    target::{Surface, Swapchain, Target, TargetInfo},
};
