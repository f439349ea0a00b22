//! Runs a [`Program`](crate::program::Program): gives it memory and GPU objects, and records its steps.
//!
//! | module | job |
//! | --- | --- |
//! | `executor` | the seam, with `wgpu/` and `vulkan/` behind it |
//! | `bound`, `bind_groups`, `pool` | the textures, buffers, views and bind groups behind a program |
//! | `context`, `jobs`, `draw`, `geometry`, `occlusion` | recording that all executors share: skips, checks, labels and times |
//! | `dynamic` | materials, binding arrays, per-draw data and dynamic offsets |
//! | `sink` | the commands that this recording hands to an executor |
//! | `submit` | the command buffers that come out, and their way to the queue |
//! | `timer`, `timings` | clocks and timestamps, and what users get of them |

mod bind_groups;
mod bound;
mod context;
mod draw;
mod dynamic;
mod executor;
mod geometry;
mod jobs;
mod occlusion;
mod pool;
mod sink;
mod submit;
mod timer;
mod timings;
#[cfg(vulkan)]
#[allow(unsafe_code)]
pub(crate) mod vulkan;
mod wgpu;

pub use self::timings::{JobTiming, StepTiming, Timings};
pub(crate) use self::{
    bound::Bound,
    context::{Host, RecordContext},
    executor::{Executor, ExecutorProgram, Fit},
    pool::Pool,
    submit::CommandBuffers,
    timer::Timer,
    wgpu::WgpuExecutor,
};
