//! A triangle in a window: `cargo run --example triangle`.

use frameloom::{Draw, Graph, Pipeline, Surface, wgpu, wgsl};
use std::{error::Error, sync::Arc};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::{application::ApplicationHandler, event::WindowEvent, window::Window, window::WindowId};

struct App(Option<(Graph, Surface<'static>, Arc<Window>)>);

async fn open(events: &ActiveEventLoop) -> Result<App, Box<dyn Error>> {
    let window = Arc::new(events.create_window(Window::default_attributes().with_title("triangle"))?);
    let display = Box::new(events.owned_display_handle());
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
    let surface = instance.create_surface(window.clone())?;
    let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
    let adapter = instance.request_adapter(&options).await?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;

    let surface = Surface::new(surface, &adapter, window.inner_size().into())?;
    let mut graph: Graph = Graph::new(&device, &queue, surface.format());
    let pipeline = Pipeline::new(wgsl!("shaders/triangle.wgsl"));
    let triangle = Draw::new("triangle").color(graph.output().clear_to([0.0, 0.0, 0.0, 1.0])).pipeline(pipeline);
    graph.add_draw(triangle, |recorder, _frame| {
        recorder.draw(0..3, 0..1);
        Ok(())
    });
    Ok(App(Some((graph, surface, window))))
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        *self = pollster::block_on(open(events)).expect("a window and a GPU");
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((graph, surface, window)) = &mut self.0 else { return };
        match event {
            WindowEvent::Resized(size) => surface.resize(size.into()),
            WindowEvent::RedrawRequested => {
                if let Err(error) = graph.render(&(), surface) {
                    eprintln!("{error}");
                }
                window.request_redraw();
            }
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
