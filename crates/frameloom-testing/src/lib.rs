//! Devices with validation on, for frameloom's tests.
//!
//! ```
//! let gpu = frameloom_testing::Gpu::new();
//! let target = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [4, 4]);
//! assert_eq!(gpu.read_pixels(&target), [[0.0; 4]; 16]);
//! // Dropping `gpu` fails the test if the validation layer said anything.
//! ```
//!
//! [`Gpu::modern`] and [`Gpu::minimal`] run a test on the drivers that `cargo xtask drivers` installs.
//!
//! | variable | effect |
//! | --- | --- |
//! | `WGPU_BACKEND=gl` | another back end than Vulkan, without the layer |
//! | `FRAMELOOM_NO_VALIDATION=1` | Vulkan on a machine without the layer |

#[cfg(feature = "wgpu-30")]
extern crate wgpu_30 as wgpu;

mod adapter;
mod driver;
mod fences;
mod gpu;
mod queues;
mod read;
mod screen;
mod texel;
mod validation;

pub use gpu::Gpu;
pub use queues::queue_of;
pub use screen::{Running, Screen, x_server};
