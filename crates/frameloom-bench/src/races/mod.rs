//! Every race. To add one, write a module with a function from a [`Bench`] to rows, and list it in [`RACES`].

mod as_compute;
mod bindless;
mod changes;
mod chart;
mod first_frame;
mod frames;
mod fusion;
mod growable;
mod hitches;
mod materials;
mod model;
mod objects;
mod overdraw;
mod overlay;
mod planning;
mod reuse;
mod row;
mod shape;
mod sort;
mod surface;
mod workloads;

use std::sync::Arc;

use anyhow::{Context, Result};

pub use self::{
    chart::chart,
    row::{Row, Target},
};
use crate::{
    frames::Spec,
    gpu::{self, Executor},
    random,
    timing::{Clock, Effort, Field, Sample},
};

/// A race's name, and the function that runs it.
pub type Race = (&'static str, fn(&Bench) -> Result<Vec<Row>>);

/// What `frameloom-bench all` runs, in order.
pub const RACES: &[Race] = &[
    ("workloads", workloads::many_passes),
    ("one-pass", workloads::one_pass),
    ("materials", materials::cycle),
    ("threads", materials::threads),
    ("objects", objects::run),
    ("bindless", bindless::run),
    ("fusion", fusion::run),
    ("as-compute", as_compute::run),
    ("planning", planning::run),
    ("model", model::run),
    ("frames", frames::run),
    ("surface", surface::run),
    ("timings", frames::timings),
    ("overlay", overlay::run),
    ("overdraw", overdraw::run),
    ("toggle", changes::toggle),
    ("resize", changes::resize),
    ("first-frame", first_frame::run),
    ("hitches", hitches::toggles),
    ("render-scale", hitches::render_scales),
    ("cold-start", hitches::cold_start),
    ("growable", growable::run),
    ("sort", sort::run),
    ("editor", reuse::editor),
    ("reuse-cost", reuse::cost),
];

/// What every race is given.
pub struct Bench {
    /// The device.
    pub device: wgpu::Device,
    /// The executors that it has.
    pub executors: Vec<Executor>,
    /// The frame files on the command line, each with its name.
    pub files: Vec<(String, Arc<Spec>)>,
    /// How long to time.
    pub effort: Effort,
    /// What the numbers of passes, draws and textures are multiplied by.
    pub scale: f64,
    seed: u64,
    quick: bool,
}

impl Bench {
    /// With `quick`, races only show that they run.
    pub fn new(device: &wgpu::Device, files: Vec<(String, Arc<Spec>)>, seed: u64, quick: bool) -> Self {
        let effort = if quick { Effort::QUICK } else { Effort::FULL };
        Self { device: device.clone(), executors: Executor::available(device), files, effort, scale: 1.0, seed, quick }
    }

    /// The first, or in a quick run the second.
    pub fn or_quick<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// How many passes, draws or textures a race has: `usual` at scale 1, and never fewer than a quick run's.
    pub fn count(&self, usual: usize, quick: usize) -> usize {
        self.or_quick(((usual as f64 * self.scale) as usize).max(quick), quick)
    }

    /// Whether a graph on this adapter runs pixel nodes as compute by default.
    pub fn prefers_compute(&self) -> bool {
        let queue = frameloom_testing::queue_of(&self.device);
        frameloom::Graph::<()>::new(&self.device, &queue, wgpu::TextureFormat::Rgba8Unorm).settings().prefer_compute
    }

    /// The output size of a frame.
    pub fn size(&self) -> [u32; 2] {
        self.or_quick([1920, 1080], [64, 36])
    }

    /// The output size of a frame file, whose mips may need the whole width even in a quick run.
    pub fn file_size(&self) -> [u32; 2] {
        [1920, self.size()[1]]
    }

    /// The output size at which a whole frame's CPU time is taken. The work for the CPU is that of the full size, but
    /// it does not wait so long for the GPU that its core falls asleep.
    pub const CPU_SIZE: [u32; 2] = [1920, 36];

    /// One of the run's random frames, with its name. All its nodes are described.
    pub fn random_frame(&self, which: u64) -> (String, Arc<Spec>) {
        let seed = self.seed.wrapping_add(which);
        let mut spec = random::generate(
            seed,
            self.count(40, 4),
            random::Abilities { gl: gpu::is_gl(&self.device), ..Default::default() },
        );
        spec.passes.iter_mut().for_each(|pass| pass.raw = false);
        (format!("random frame {seed} ({} passes)", spec.passes.len()), Arc::new(spec))
    }

    /// CPU times of contenders that must make the same result.
    pub fn cpu(&self, field: &mut Field) -> Result<Standings> {
        self.effort.race(&self.device, field, None).map(Standings)
    }

    /// Their GPU times, or `None` on a device without timestamps.
    pub fn gpu(&self, field: &mut Field) -> Result<Option<Standings>> {
        let race = |clock| self.effort.race(&self.device, field, Some(&clock)).map(Standings);
        Clock::new(&self.device).map(race).transpose()
    }
}

/// The outcome of one race.
pub struct Standings(pub Vec<Sample>);

impl Standings {
    /// The fastest of those among these contenders that ran.
    pub fn best(&self, contenders: &[&str]) -> Result<Sample> {
        let ran = self.0.iter().filter(|sample| contenders.contains(&&*sample.contender));
        ran.min_by(|a, b| a.median.total_cmp(&b.median)).cloned().with_context(|| format!("{contenders:?} did not run"))
    }

    /// A row of one contender against the best of some others.
    pub fn row(&self, case: &str, ours: &str, rivals: &[&str], target: Target) -> Result<Row> {
        Ok(Row::new(case, self.best(&[ours])?, target).against(self.best(rivals)?))
    }
}
