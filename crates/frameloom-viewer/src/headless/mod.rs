//! Renders to a file, with a fixed time step, so that the same options give the same picture.

mod motion;
mod timing;

use crate::{Motion, Options, Renderer, device};
use anyhow::{Context, Result, ensure};
use frameloom::{Graph, Readback};
use motion::Animation;
use std::io::Write;
use std::time::Instant;
use wgpu::{TextureFormat, TextureUsages};

const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// A renderer, what it draws to, and what moves between its frames.
struct Run {
    renderer: Renderer,
    target: wgpu::Texture,
    animation: Animation,
}

impl Run {
    fn animate(&mut self) {
        self.animation.advance(&mut self.renderer);
    }

    fn render(&mut self) -> Result<()> {
        self.renderer.render(&self.target)?;
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        wait(self.renderer.graph.device())
    }

    fn frame(&mut self) -> Result<()> {
        self.animate();
        self.render()?;
        self.wait()
    }
}

/// Renders, writes the files that were asked for, and prints the plan.
pub fn run(options: &Options) -> Result<()> {
    let start = Instant::now();
    // A driver takes about as long to start as a large model to load.
    let open = || {
        pollster::block_on(device::open(
            &device::instance(wgpu::InstanceDescriptor::new_without_display_handle()),
            None,
        ))
    };
    let (gpu, model) = rayon::join(open, || options.load(&|_| {}));
    let (model, (adapter, device, queue)) = (model?, gpu?);
    let target = target(&device, options.size)?;
    let mut renderer = options.renderer(&device, &queue, FORMAT)?;
    let camera = options.camera(&model)?;
    renderer.view().camera = camera;
    let opened = start.elapsed();
    renderer.load(&model.scene)?;
    let uploaded = start.elapsed();
    for note in &model.notes {
        eprintln!("note: {note}");
    }

    let animation = Animation::new(options.motion.unwrap_or(Motion::Still), &model.scene, camera);
    let mut run = Run { renderer, target, animation };
    let mut first_frame = None;
    for _ in 0..options.frames {
        run.frame()?;
        first_frame.get_or_insert_with(|| start.elapsed());
    }
    if options.overlay.is_some() || options.overdraw {
        inspect(options, &mut run.renderer, &run.target)?;
    }
    let mut text = format!("{}\n", run.renderer.graph.report()?);
    options.write_files(&run.renderer.graph)?;
    let (info, [width, height]) = (adapter.get_info(), options.size);
    let (triangles, instances) = (model.scene.triangle_count(), model.scene.instances.len());
    text += &format!(
        "{triangles} triangles in {instances} instances at {width}x{height} on {} ({})\n",
        info.name, info.backend
    );
    if options.target_ms.is_some() {
        text += &format!("render scale: {:.2}\n", run.renderer.graph.settings().render_scale);
    }
    if let Some(path) = &options.out {
        let pixels = read(&device, &queue, &run.target)?;
        image::save_buffer_with_format(path, &pixels, width, height, image::ColorType::Rgba8, image::ImageFormat::Png)
            .with_context(|| format!("cannot write {path:?}"))?;
        text += &format!("wrote {path:?}\n");
    }
    if let Some(frames) = options.time {
        text += &timing::measure(&mut run, frames.get(), [opened, uploaded, first_frame.unwrap_or_default()])?;
    }
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// Renders a few more frames with time stopped, in which the overlay lays itself out and its timings arrive.
fn inspect(options: &Options, renderer: &mut Renderer, target: &wgpu::Texture) -> Result<()> {
    let mut overlay = options.overlay(renderer);
    if let Some(Some(texture)) = &options.overlay {
        overlay.inspector.show_texture(&renderer.graph, texture)?;
    }
    renderer.view().time_step = 0.0;
    for _ in 0..if overlay.open { 4 } else { 1 } {
        overlay.update(&mut renderer.graph, egui::RawInput { predicted_dt: 1.0, ..Default::default() });
        renderer.render(target)?;
        wait(renderer.graph.device())?;
    }
    Ok(())
}

fn target(device: &wgpu::Device, [width, height]: [u32; 2]) -> Result<wgpu::Texture> {
    let limit = device.limits().max_texture_dimension_2d;
    ensure!(width.max(height) <= limit, "--size {width}x{height} is past the limit of {limit} a side");
    Ok(device.create_texture(&wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        // The last effects can run as a dispatch if their result can be copied here.
        usage: TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::TEXTURE_BINDING
            | TextureUsages::COPY_SRC
            | TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }))
}

fn wait(device: &wgpu::Device) -> Result<()> {
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(())
}

/// With a graph of its own, so that the copy is no part of the renderer's plan.
fn read(device: &wgpu::Device, queue: &wgpu::Queue, target: &wgpu::Texture) -> Result<Vec<u8>> {
    let mut graph: Graph = Graph::new(device, queue, FORMAT);
    let readback = graph.add_pass(Readback::new(graph.output()).every_frame());
    graph.render(&(), target)?;
    wait(device)?;
    Ok(graph[readback].take().context("the picture did not come back from the GPU")?.to_vec())
}
