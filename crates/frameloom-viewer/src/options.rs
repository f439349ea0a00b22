//! The command line, and what every front end does with it.

use crate::model::{self, Progress, limits};
use crate::{Pipeline, Renderer, showcase};
use anyhow::{Context, Result, ensure};
use frameloom::Optimizations;
use frameloom_inspect::{Format, Overlay, Scope};
use frameloom_passes::{Camera, Projection};
use glam::Vec3;
use std::path::PathBuf;

/// Renders a glTF model, or a generated scene, through the frameloom render graph.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "frameloom-viewer", version)]
pub struct Options {
    /// A .gltf or .glb file. Without one, the viewer generates a scene.
    pub model: Option<PathBuf>,
    /// How opaque meshes are lit.
    #[arg(long, value_enum, default_value_t)]
    pub pipeline: Pipeline,
    /// The picture's size in pixels.
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    pub size: [u32; 2],
    /// Frames to render, 1/60 s apart. The last one is the picture.
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: u32,
    /// Writes the picture to this PNG file, and opens no window.
    #[arg(long, value_name = "PNG")]
    pub out: Option<PathBuf>,
    /// Writes the plan to this .html, .json, .dot or .txt file. A window does so when it closes.
    #[arg(long, value_name = "FILE", value_parser = parse_report)]
    pub report: Option<PathBuf>,
    /// all, none, or some of cull,reorder,merge,fuse,subpass,ops,memoryless,alias.
    #[arg(long, value_name = "LIST", default_value = "all")]
    pub optimize: Optimizations,
    /// What records the frame. By default Vulkan directly, where the adapter allows it.
    #[arg(long, value_enum)]
    pub executor: Option<Executor>,
    /// Plans as for a tile-based GPU.
    #[arg(long)]
    pub tile: bool,
    /// fit, the number of one of the scene's cameras, or `X,Y,Z,TARGET_X,TARGET_Y,TARGET_Z[,DEGREES]`.
    #[arg(long, value_name = "WHERE", allow_hyphen_values = true, value_parser = parse_camera)]
    pub camera: Option<Viewpoint>,
    /// Repeats the scene on a grid, to this many copies.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    pub instances: u32,
    /// The direction towards the sun.
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_direction)]
    pub sun: Option<Vec3>,
    /// Effects to switch on, such as fxaa.
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub with: Vec<String>,
    /// Effects to switch off, such as shadows,bloom.
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub without: Vec<String>,
    /// Opens the inspector, as F1 does, and shows this texture in it.
    #[arg(long, value_name = "TEXTURE", require_equals = true, conflicts_with = "time")]
    pub overlay: Option<Option<String>>,
    /// Paints how many passes touch each pixel, as F2 does.
    #[arg(long, conflicts_with = "time")]
    pub overdraw: bool,
    /// Reloads shaders in the window when their source files change.
    #[arg(long, conflicts_with_all = ["out", "time"])]
    pub watch: bool,
    /// Keeps compiled pipelines in this folder, so that the next run starts sooner.
    #[arg(long, value_name = "FOLDER")]
    pub pipeline_cache: Option<PathBuf>,
    /// Measures this many more frames, and prints CPU time, GPU time by step, memory and the time to the first frame.
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "100")]
    pub time: Option<std::num::NonZeroU32>,
}

/// What records the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Executor {
    /// wgpu, on any back end.
    Wgpu,
    /// Vulkan directly, with subpasses and heaps.
    Vulkan,
}

/// Where the camera is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viewpoint {
    /// Where it just sees everything.
    Fit,
    /// At one of the scene's cameras.
    Scene(usize),
    /// Here, with `near` and `far` still to be suited to the scene.
    At(Camera),
}

impl Options {
    /// The model or the generated scene, repeated as asked, with the loader's notes.
    pub fn load(&self, progress: Progress) -> Result<model::Model> {
        self.arrange(match &self.model {
            Some(path) => model::load_file(path, progress)?,
            None => model::Model { scene: showcase::scene(), notes: Vec::new(), origin: Vec3::ZERO },
        })
    }

    /// Brings a distant model to the origin, and repeats it and moves its sun as asked.
    pub fn arrange(&self, mut model: model::Model) -> Result<model::Model> {
        let times = |count: usize| count as u64 * u64::from(self.instances);
        limits::check(times(model.scene.instances.len()), limits::INSTANCES, "placed primitives")
            .and(limits::check(times(model.scene.lights.len()), limits::LIGHTS, "lights"))
            .context("--instances is too high")?;
        // Further out, 32-bit positions are too coarse for shadow texels, and surfaces shade themselves.
        let bounds = model.scene.bounds();
        if bounds.center().length() > 100.0 * bounds.radius() {
            model.scene.translate(-bounds.center());
            model.origin += bounds.center();
        }
        model.scene.repeat(self.instances);
        if let Some(to_sun) = self.sun {
            model.scene.sun.direction = -to_sun;
        }
        Ok(model)
    }

    /// The camera that was asked for. By default it frames a model, and is the generated scene's own.
    pub fn camera(&self, model::Model { scene, origin, .. }: &model::Model) -> Result<Camera> {
        let default = if self.model.is_some() { Viewpoint::Fit } else { Viewpoint::Scene(0) };
        let aspect = self.size[0] as f32 / self.size[1] as f32;
        match self.camera.unwrap_or(default) {
            // glTF models face +z.
            Viewpoint::Fit => Ok(Camera::framing(scene.bounds(), Vec3::new(-0.45, -0.4, -1.0), aspect)),
            Viewpoint::At(camera) => {
                Ok(Camera { position: camera.position - origin, ..camera }.with_range_for(scene.bounds()))
            }
            Viewpoint::Scene(index) => (scene.cameras.get(index).copied())
                .with_context(|| format!("there is no camera {index}: the scene has {}, from 0", scene.cameras.len())),
        }
    }

    /// A renderer with these options and no scene yet.
    pub(crate) fn renderer(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        format: wgpu::TextureFormat,
    ) -> Result<Renderer> {
        let mut renderer = Renderer::new(device, queue, format, self.pipeline);
        // Builds pipelines side by side, which shortens the first frame. Frames are too small to record that way.
        #[cfg(not(target_family = "wasm"))]
        renderer.graph.set_thread_pool(1, |count, job| {
            use rayon::prelude::*;
            (0..count).into_par_iter().for_each(job);
        });
        #[cfg(target_family = "wasm")]
        let is_native = false;
        #[cfg(not(target_family = "wasm"))]
        // SAFETY: the viewer's passes keep no graph texture and destroy nothing. `GpuScene` checks every index as it
        // loads, and culling writes each indirect draw from the ranges of the loaded meshes.
        let is_native = self.executor != Some(Executor::Wgpu) && unsafe { renderer.graph.enable_vulkan() };
        ensure!(
            is_native || self.executor != Some(Executor::Vulkan),
            "--executor vulkan needs a Vulkan 1.1 adapter, and this one uses {}: leave the option out",
            device.adapter_info().backend
        );
        #[cfg(not(target_family = "wasm"))]
        self.pipeline_cache.iter().try_for_each(|folder| crate::pipeline_cache::load(&mut renderer.graph, folder))?;
        let settings = renderer.graph.settings_mut();
        settings.optimizations = self.optimize;
        settings.tile_based |= self.tile;
        self.with.iter().try_for_each(|name| renderer.set_effect(name, true))?;
        self.without.iter().try_for_each(|name| renderer.set_effect(name, false))?;
        Ok(renderer)
    }

    /// Adds the overlay, open and with the heatmap if they were asked for.
    pub fn overlay(&self, renderer: &mut Renderer) -> Overlay {
        let mut overlay = Overlay::new(&mut renderer.graph);
        overlay.open = self.overlay.is_some();
        overlay.inspector.overdraw.scope = self.overdraw.then_some(Scope::Frame);
        overlay
    }

    /// Writes the latest frame's report and the pipeline cache, if they were asked for.
    #[cfg(not(target_family = "wasm"))]
    pub fn write_files(&self, graph: &frameloom::Graph) -> Result<()> {
        if let Some(path) = &self.report {
            let text = frameloom_inspect::export(&graph.report()?, path)?;
            std::fs::write(path, text).with_context(|| format!("cannot write {path:?}"))?;
        }
        self.pipeline_cache.iter().try_for_each(|folder| crate::pipeline_cache::save(graph, folder))
    }
}

fn parse_report(text: &str) -> Result<PathBuf, frameloom::Error> {
    Format::of(text).map(|_| text.into())
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("give a width and a height above 0, such as 1920x1080")
}

/// Empty unless all are finite numbers.
fn numbers(text: &str) -> Vec<f32> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f32| number.is_finite());
    text.split(',').map(number).collect::<Option<_>>().unwrap_or_default()
}

fn parse_direction(text: &str) -> Result<Vec3, &'static str> {
    let direction = <[f32; 3]>::try_from(numbers(text)).ok().and_then(|xyz| Vec3::from(xyz).try_normalize());
    direction.ok_or("give three numbers that are not all 0, such as 0.2,1,0.3")
}

fn parse_camera(text: &str) -> Result<Viewpoint, &'static str> {
    if text == "fit" {
        return Ok(Viewpoint::Fit);
    }
    if let Ok(index) = text.parse() {
        return Ok(Viewpoint::Scene(index));
    }
    let numbers = numbers(text);
    let degrees = match numbers[..] {
        [_, _, _, _, _, _] => 45.0,
        [_, _, _, _, _, _, degrees] if degrees > 0.0 && degrees < 180.0 => degrees,
        _ => {
            return Err("give fit, a camera's number, or position, target and degrees, as in 0,2,5,0,1,0,60");
        }
    };
    let camera = Camera::looking_at(Vec3::from_slice(&numbers), Vec3::from_slice(&numbers[3..]));
    Ok(Viewpoint::At(Camera { projection: Projection::Perspective { fov_y: f32::to_radians(degrees) }, ..camera }))
}
