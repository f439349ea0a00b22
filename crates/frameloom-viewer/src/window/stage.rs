//! All that the window has on the GPU: the surface, the renderer and the overlay.

use super::{controls::Controls, hud::Hud};
use crate::{Options, Renderer};
use anyhow::Result;
use frameloom::{Outcome, Surface};
use frameloom_inspect::{Overlay, Scope};
use std::sync::Arc;
use winit::{event::WindowEvent, window::Window};

/// The longest side of a surface within WebGPU's default limits.
pub const LARGEST: u32 = 8192;

pub type Connection = (wgpu::Surface<'static>, (wgpu::Adapter, wgpu::Device, wgpu::Queue));

pub struct Stage {
    pub renderer: Renderer,
    pub overlay: Overlay,
    surface: Option<Surface<'static>>,
    input: egui_winit::State,
    window: Arc<Window>,
    /// The time of the last frame, in seconds.
    time: f64,
    /// The texture that the command line asked to see, until there is a frame to find it in.
    first_texture: Option<String>,
}

fn surface(surface: wgpu::Surface<'static>, adapter: &wgpu::Adapter) -> Result<Surface<'static>> {
    // The overlay can then show the output like any other texture.
    let readable = surface.get_capabilities(adapter).usages & wgpu::TextureUsages::TEXTURE_BINDING;
    let mut surface = Surface::new(surface, adapter, [1, 1])?;
    surface.config_mut().usage |= readable;
    Ok(surface)
}

impl Stage {
    pub fn new(window: Arc<Window>, options: &Options, (raw, (adapter, device, queue)): Connection) -> Result<Self> {
        let surface = surface(raw, &adapter)?;
        let mut renderer = options.renderer(&device, &queue, surface.format())?;
        #[cfg(not(target_family = "wasm"))]
        if options.watch {
            renderer.graph.watch_shaders()?;
        }
        // Someone who is watching is better served by a picture without an effect than by none.
        renderer.effects().to_vec().into_iter().for_each(|(_, effect)| renderer.graph.set_optional(effect, true));
        let overlay = options.overlay(&mut renderer);
        let scale = Some(window.scale_factor() as f32);
        let input =
            egui_winit::State::new(overlay.context().clone(), egui::ViewportId::ROOT, &window, scale, None, None);
        let first_texture = options.overlay.clone().flatten();
        Ok(Self { renderer, overlay, surface: Some(surface), input, window, time: 0.0, first_texture })
    }

    pub fn is_connected(&self) -> bool {
        self.surface.is_some()
    }

    /// A window can have only one surface at a time.
    pub fn disconnect(&mut self) {
        self.surface = None;
    }

    /// Switches and the overlay stay as they are. The scene must be loaded again.
    pub fn reconnect(&mut self, (raw, (adapter, device, queue)): Connection) -> Result<()> {
        let (graph, surface) = (&mut self.renderer.graph, self.surface.insert(surface(raw, &adapter)?));
        graph.replace_device(&device, &queue);
        graph.set_output_format(graph.output(), surface.format());
        Ok(())
    }

    /// Gives an event to the overlay, and says whether it was meant for it.
    pub fn offer(&mut self, event: &WindowEvent) -> bool {
        self.input.on_window_event(&self.window, event).consumed && self.overlay.open
    }

    pub fn toggle_overdraw(&mut self) {
        let scope = &mut self.overlay.inspector.overdraw.scope;
        *scope = scope.xor(Some(Scope::Frame));
    }

    pub fn show_first_texture(&mut self) -> Result<()> {
        let name = self.first_texture.take_if(|_| self.renderer.graph.frame_index() > 0);
        name.map_or(Ok(()), |name| Ok(self.overlay.inspector.show_texture(&self.renderer.graph, &name)?))
    }

    /// `loading` is the name of a model on its way, and how much of it is done.
    pub fn frame(
        &mut self,
        controls: &mut Controls,
        hud: &mut Hud,
        loading: Option<(String, f32)>,
    ) -> Result<Outcome, frameloom::Error> {
        /// After a pause the world moves on by no more than this many seconds.
        const LONGEST_STEP: f64 = 0.25;
        let input = self.input.take_egui_input(&self.window);
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(LARGEST));
        let visible = !size.contains(&0) && self.window.is_minimized() != Some(true);
        let Some(surface) = self.surface.as_mut().filter(|_| visible) else { return Ok(Outcome::Skipped) };
        surface.resize(size);

        let now = input.time.unwrap_or_default();
        let step = (now - std::mem::replace(&mut self.time, now)).min(LONGEST_STEP) as f32;
        let view = self.renderer.view();
        (view.camera, view.time_step) = (controls.advance(step, size[1]), step);
        let graph = &mut self.renderer.graph;
        let shows_help = !self.overlay.open;
        let output = match hud.advance(step, shows_help) || loading.is_some() {
            true => Some(self.overlay.update_with(graph, input, |ui| hud.show(ui.ctx(), loading.as_ref(), shows_help))),
            false => self.overlay.update(graph, input),
        };
        output.into_iter().for_each(|output| self.input.handle_platform_output(&self.window, output));

        match self.renderer.render(surface) {
            Err(error @ (frameloom::Error::DeviceLost | frameloom::Error::SurfaceLost)) => Err(error),
            Err(error) if self.overlay.inspector.frame_failed(&mut self.renderer.graph, &error) => Ok(Outcome::Skipped),
            rendered => rendered,
        }
    }
}
