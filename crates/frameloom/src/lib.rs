//! A render graph for wgpu.
//!
//! Passes say what they read and write. The [`Graph`] owns the textures, picks the order, derives loads and stores,
//! merges passes, fuses shaders, shares memory and redoes only what changed. Its [`Report`] gives the reason for each choice.
//!
//! ```
//! use frameloom::{Graph, Pixel, Sampler, Shader, Texture, wgpu::TextureFormat};
//! # let gpu = frameloom_testing::Gpu::new();
//! # let (device, queue) = (&gpu.device, &gpu.queue);
//!
//! let sky = Shader::new("sky", "
//!     @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return vec4f(4.0 * uv, 1.0, 1.0); }");
//! let tonemap = Shader::new("tonemap", "
//!     @group(0) @binding(0) var color: texture_2d<f32>;
//!     @group(0) @binding(1) var linear: sampler;
//!     @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
//!         let c = textureSample(color, linear, uv).rgb;
//!         return vec4f(c / (1.0 + c), 1.0);
//!     }");
//!
//! let mut graph: Graph = Graph::new(device, queue, TextureFormat::Rgba8Unorm);
//! let hdr = graph.texture("hdr", Texture::new(TextureFormat::Rgba16Float));
//! graph.add_pass(Pixel::new("sky", sky).to(hdr));
//! graph.add_pass(Pixel::new("tonemap", tonemap).bind("color", hdr).bind("linear", Sampler::LINEAR).to(graph.output()));
//! let target = graph.create_target([64, 64])?;
//! graph.render(&(), &target)?;
//!
//! // The two ran as one shader, and `hdr` was never allocated.
//! assert_eq!(graph.report()?.memory.allocated, 0);
//! # Ok::<(), frameloom::Error>(())
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | add a post effect or a compute shader | [`Pixel`], [`Dispatch`] |
//! | write a pass with state of its own | [`Pass`], [`Declare`], [`Prepare`] |
//! | draw geometry | [`Graph::add_draw`], [`Draw`], [`Pipeline`], [`Recorder`], [`Material`] |
//! | trace rays | [`Build`], [`Resources::import_tlas`] |
//! | bind much, or parts | [`Draw::per_draw`], [`BindingArray`], [`BufferRange`], [`ResourceRegion`] |
//! | keep existing wgpu code | [`Graph::add_raw_render`], [`Raw`], [`Frame`] |
//! | create or import resources | [`Resources`], [`Texture`], [`Buffer`], [`GrowableBuffer`] |
//! | let unchanged work rest, or leave out a frame | [`Resources::track`], [`Graph::set_key`], [`Graph::would_change`] |
//! | show the result or read it back | [`Surface`], [`Resources::create_target`], [`Readback`] |
//! | draw inside a host's frame, such as egui's or iced's | [`Region`], [`Canvas`], [`Graph::record_into`] |
//! | see what the graph did, or what went wrong | [`Graph::report`], [`Graph::timings`], [`Error`] |
//!
//! The `examples` folder has whole programs, from a triangle in a window to a fluid simulation.
//!
//! | cargo feature | adds |
//! | --- | --- |
//! | `wgpu-31`, the default, or `wgpu-30` | that version of wgpu. For 30, also set `default-features = false` |
//! | `vulkan` | the executor that records Vulkan directly, with subpasses and heaps |
//! | `encase` | `Encase`, which lays out a uniform with the `encase` crate |
//! | `hot-reload` | `Graph::watch_shaders` |
//! | `wesl`, `glsl`, `spirv` | shaders in those languages: `wesl!`, `glsl!` and `Shader::spirv` |
//! | `json` | `Report::to_json`, and serde's `Serialize` for reports |

#![deny(unsafe_code)]
// Programs carry things that only native executors read.
#![cfg_attr(not(native_executor), allow(dead_code, unused_imports))]

#[cfg(feature = "wgpu-30")]
pub extern crate wgpu_30 as wgpu;

mod device;
mod error;
mod exec;
mod graph;
mod nodes;
mod pass;
pub mod plan;
mod program;
mod resources;
mod settings;
mod shaders;
mod slots;
mod tape;

pub use frameloom_plan::{Optimization, Optimizations, PlanError, Report};
#[cfg(feature = "wgpu-31")]
pub use wgpu;

#[cfg(not(target_family = "wasm"))]
pub use crate::device::Task;
#[cfg(feature = "encase")]
pub use crate::resources::Encase;
pub use crate::{
    device::{Canvas, Region, Sampler, Surface, Swapchain, Target, TargetInfo, compat},
    error::{Error, PassResult},
    exec::{JobTiming, StepTiming, Timings},
    graph::{Graph, Inspection, Outcome, PassInfo, Pending, Progress, Recorded},
    nodes::{
        Binding, BindingArray, BlasHandle, BufferRange, Dispatch, Draw, Material, NodeHandle, NodeInfo, Pipeline,
        Pixel, Raw, ResourceRegion, TlasHandle, Transfer,
    },
    pass::{
        Boxes, BufferSource, Build, Declare, FnPass, Frame, FrameData, Pass, PassHandle, PassId, Prepare, Readback,
        ReadbackData, Recorder, Triangles,
    },
    resources::{
        Asset, Buffer, BufferHandle, GrowableBuffer, Handle, Resources, ShaderData, Texture, TextureHandle,
        TextureInfo, Tracked, Uniform, Value,
    },
    settings::Settings,
    shaders::Shader,
};
