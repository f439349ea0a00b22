//! A vello drawing that glows, with a caption from glyphon, composed by one graph. Any key adds a petal.

mod drawing;
mod text;

use std::{error::Error, sync::Arc};

use frameloom::{Graph, PassHandle, Pixel, Surface, Texture, wgpu, wgsl};
use frameloom_passes::{Blit, Bloom};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

use crate::{drawing::Drawing, text::Caption};

struct Poster {
    graph: Graph,
    drawing: PassHandle<Drawing>,
    caption: PassHandle<Caption>,
    surface: Surface<'static>,
    window: Arc<Window>,
}

impl Poster {
    async fn open(events: &ActiveEventLoop) -> Result<Self, Box<dyn Error>> {
        let window = Arc::new(events.create_window(Window::default_attributes().with_title("frameloom poster"))?);
        let display = Box::new(events.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await?;
        let (device, queue) = adapter.request_device(&Default::default()).await?;
        let surface = Surface::new(surface, &adapter, window.inner_size().into())?;

        let mut graph = Graph::new(&device, &queue, surface.format());
        let color = graph.texture("color", Texture::new(wgpu::TextureFormat::Rgba16Float));
        let (drawing, caption) = (Drawing::new(&mut graph, color)?, Caption::new(&graph, graph.output())?);
        graph.add_pass(Pixel::new("backdrop", wgsl!("backdrop.wgsl")).to(color));
        let drawing = graph.add_pass(drawing);
        let bloom = graph.add_pass(Bloom::new(color));
        graph.add_pass(Blit::new(color, graph.output()));
        let caption = graph.add_pass(caption);
        graph[bloom].strength = 0.25;
        Ok(Self { graph, drawing, caption, surface, window })
    }

    fn draw(&mut self) {
        self.graph[self.caption].text = format!("{} petals: press a key for more", self.graph[self.drawing].petals);
        if let Err(error) = self.graph.render(&(), &mut self.surface) {
            eprintln!("error: {error}");
        }
    }
}

struct App(Option<Poster>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = Some(pollster::block_on(Poster::open(events)).expect("a window and a GPU"));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(poster) = &mut self.0 else { return };
        match event {
            WindowEvent::Resized(size) => poster.surface.resize(size.into()),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state.is_pressed() && !event.repeat =>
            {
                poster.graph[poster.drawing].petals += 1;
                poster.window.request_redraw();
            }
            WindowEvent::RedrawRequested => poster.draw(),
            WindowEvent::CloseRequested => events.exit(),
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.0 = None;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    Ok(EventLoop::new()?.run_app(&mut App(None))?)
}
