//! The graph: its passes, its plans, and the course of a frame.

mod background;
mod configuration;
mod editing;
mod eviction;
mod executor;
mod fallback;
mod frame;
mod hosted;
mod inspect;
#[cfg(target_family = "wasm")]
mod late;
mod list;
mod passes;
mod planning;
mod programs;
mod record;
mod recorded;
mod recovery;
mod reuse;
mod single;
mod slot;
mod targets;
mod threads;
mod visits;

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

pub use self::{
    background::{Pending, Progress},
    editing::PassInfo,
    frame::Outcome,
    inspect::Inspection,
    recorded::Recorded,
};
use self::{passes::Passes, programs::Programs, reuse::Reuse, threads::Threads};
use crate::{
    Error, FrameData, Optimizations, Resources, Settings,
    device::Gpu,
    exec::{Executor, Timer, WgpuExecutor},
    resources::forward_to_resources,
    shaders::ShaderCache,
    slots::Id,
};

/// A render graph on your device and queue. `D` names the data that each frame hands to the passes.
///
/// The order in which passes are added defines what a frame means: a pass sees what the passes before it wrote. The
/// graph may run them in any order that gives the same result. It dereferences to [`Resources`].
pub struct Graph<D: FrameData = ()> {
    resources: Resources,
    passes: Passes<D>,
    programs: Programs,
    reuse: Reuse,
    background: background::Background,
    shaders: ShaderCache,
    settings: Settings,
    #[cfg(target_family = "wasm")]
    late: late::Late,
    threads: Threads,
    timer: Option<Timer>,
    hosted: hosted::Hosted,
    /// The outputs that the last frame had targets for.
    targeted: SmallVec<[Id; 2]>,
    /// The serial number of the last submitted program.
    submitted_program: u64,
    /// The memory budget that the graph was last found to be within.
    met_budget: Option<u64>,
    /// The output and render size of the last submitted frame.
    submitted_sizes: [[u32; 2]; 2],
    failures: Vec<Error>,
    executor: Box<dyn Executor>,
    /// The executor that was asked for, on this device or an earlier one.
    wanted_executor: executor::Constructor,
    gpu: Gpu,
}

impl<D: FrameData> Graph<D> {
    /// An empty graph whose main output has this format. Without frame data, write `let graph: Graph = ...`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, output_format: wgpu::TextureFormat) -> Self {
        Self {
            resources: Resources::new(device, queue, output_format),
            passes: Passes::default(),
            programs: Programs::default(),
            reuse: Reuse::default(),
            background: Default::default(),
            shaders: ShaderCache::new(device),
            settings: Settings::new(device),
            #[cfg(target_family = "wasm")]
            late: late::Late::new(device),
            threads: Threads::default(),
            timer: None,
            hosted: Default::default(),
            targeted: SmallVec::new(),
            submitted_program: 0,
            met_budget: None,
            submitted_sizes: [[0; 2]; 2],
            failures: Vec::new(),
            executor: Box::new(WgpuExecutor),
            wanted_executor: |_| None,
            gpu: Gpu::new(device, queue),
        }
    }

    forward_to_resources!();

    /// How the graph plans and runs.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes how the graph plans and runs, from the next frame on.
    pub fn settings_mut(&mut self) -> &mut Settings {
        self.resources.changes.configuration_changed();
        &mut self.settings
    }

    /// Chooses the optimisations. With [`Optimizations::NONE`] the picture is the same, only slower.
    pub fn set_optimizations(&mut self, optimizations: Optimizations) {
        self.settings_mut().optimizations = optimizations;
    }

    /// Sets the render size as a fraction of the output size.
    pub fn set_render_scale(&mut self, scale: f32) {
        self.settings_mut().render_scale = scale;
    }

    /// Changes an output's format, as when a window moves to an HDR display. Every pass declares again.
    pub fn set_output_format(&mut self, output: crate::TextureHandle, format: wgpu::TextureFormat) {
        self.resources.set_output_format(output.id, format);
    }

    /// The errors that did not stop a frame since the last call: optional passes that were left out, and shader edits
    /// that were refused. Each is also logged, once. Only the latest 64 are kept.
    pub fn take_failures(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.failures)
    }

    /// Moves to a new device, after the old one was lost or to change adapters.
    ///
    /// Each pass gets [`device_replaced`](crate::Pass::device_replaced) and declares again. Kept contents start from
    /// their clear values, and history is invalid. Imports and static assets are yours to replace.
    pub fn replace_device(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        #[cfg(target_family = "wasm")]
        {
            self.late = late::Late::new(device);
        }
        let revision = self.programs.revision;
        self.programs = Programs::default();
        self.programs.revision = revision;
        self.reuse.reset(&mut self.resources);
        self.timer = None;
        self.hosted = Default::default();
        self.settings.pipeline_cache = None;
        self.shaders.clear(device);
        self.gpu = Gpu::new(device, queue);
        self.choose_executor(self.wanted_executor);
        self.resources.move_to(device, queue);
        self.passes.device_replaced(device, queue);
    }

    /// Reloads shaders made with [`wgsl!`](crate::wgsl) when their files change. This starts a watching thread.
    ///
    /// An edit that breaks the frame is refused: the last good shader stays, and the cause is among the
    /// [failures](Self::take_failures).
    #[cfg(feature = "hot-reload")]
    pub fn watch_shaders(&mut self) -> Result<(), Error> {
        self.shaders.start_watching()
    }
}

impl<D: FrameData> Deref for Graph<D> {
    type Target = Resources;

    fn deref(&self) -> &Resources {
        &self.resources
    }
}

impl<D: FrameData> DerefMut for Graph<D> {
    fn deref_mut(&mut self) -> &mut Resources {
        &mut self.resources
    }
}
