//! The command line.

mod apply;

use crate::Pipeline;
use frameloom::Optimizations;
use frameloom_inspect::Format;
use frameloom_passes::{Camera, Projection};
use glam::Vec3;
use std::path::PathBuf;
use std::time::Duration;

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
    /// The optimisations that are on.
    #[arg(long, value_name = "LIST", default_value = "all")]
    #[arg(help = format!("all, none, or some of {}", Optimizations::ALL))]
    pub optimize: Optimizations,
    /// What records the frame. By default Vulkan directly, where the adapter allows it.
    #[arg(long, value_enum)]
    pub executor: Option<Executor>,
    /// Holds the GPU time of a frame under this, by rendering at down to half the size.
    #[arg(long, value_name = "MS", value_parser = parse_milliseconds)]
    pub target_ms: Option<Duration>,
    /// Plans as for a tile-based GPU.
    #[arg(long)]
    pub tile: bool,
    /// Runs pixel nodes as dispatches, as on a GPU with little raster hardware.
    #[arg(long)]
    pub compute: bool,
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
    #[arg(long, conflicts_with_all = ["out", "time", "motion"])]
    pub watch: bool,
    /// Keeps compiled pipelines in this folder, so that the next run starts sooner.
    #[arg(long, value_name = "FOLDER")]
    pub pipeline_cache: Option<PathBuf>,
    /// What changes from frame to frame, the same in every run. It opens no window.
    #[arg(long, value_enum)]
    pub motion: Option<Motion>,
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

/// What changes from frame to frame in a run without a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Motion {
    /// Nothing.
    Still,
    /// The grade's saturation.
    Grade,
    /// An added point light circles in front of the camera.
    Light,
    /// The camera walks at 1.5 m/s and turns.
    Walk,
    /// The sun moves while the camera walks.
    Sun,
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

fn parse_report(text: &str) -> Result<PathBuf, frameloom::Error> {
    Format::of(text).map(|_| text.into())
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("give a width and a height above 0, such as 1920x1080")
}

fn parse_milliseconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.trim().parse().ok().and_then(|ms: f64| Duration::try_from_secs_f64(ms / 1e3).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a number of milliseconds above 0, such as 16.6")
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
