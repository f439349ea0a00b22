//! All that the window has on the GPU: the surface, the renderer and the overlay.

use super::{Platform, controls::Controls, hud::Hud, loading_screen::LoadingScreen};
use crate::{Options, Renderer};
use anyhow::Result;
use frameloom::{Outcome, Surface};
use frameloom_inspect::{Overlay, Scope};
use frameloom_passes::scene::Scene;
use std::sync::Arc;
use web_time::Instant;
use winit::{event::WindowEvent, window::Window};

/// The longest side of a surface within WebGPU's default limits.
pub const LARGEST: u32 = 8192;

/// After a pause the world moves on by no more than this many seconds.
const LONGEST_STEP: f32 = 0.25;
/// The seconds that the first frame after a rest stands for.
const FIRST_STEP: f32 = 1.0 / 60.0;

pub type Connection = (wgpu::Surface<'static>, (wgpu::Adapter, wgpu::Device, wgpu::Queue));

pub struct Stage {
    pub renderer: Renderer,
    pub overlay: Overlay,
    surface: Option<Surface<'static>>,
    input: egui_winit::State,
    window: Arc<Window>,
    has_threads: bool,
    /// Whether pipelines may be missing for the scene or the device.
    is_warming_up: bool,
    loading_screen: Option<LoadingScreen>,
    /// When time last moved on.
    clock: Instant,
    /// Whether frames have been left out since the last one.
    has_rested: bool,
    /// Whether the last frame moved the camera, or showed a part of the HUD fading in.
    is_moving: bool,
    /// The texture that the command line asked to see, until there is a frame to find it in.
    first_texture: Option<String>,
}

fn surface(surface: wgpu::Surface<'static>, adapter: &wgpu::Adapter) -> Result<Surface<'static>> {
    // The overlay can then show the output like any other texture, and the last effects can run as a dispatch.
    let wanted = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let usage = surface.get_capabilities(adapter).usages & wanted;
    let mut surface = Surface::new(surface, adapter, [1, 1])?;
    surface.config_mut().usage |= usage;
    Ok(surface)
}

/// Sets the clock to now, and gives the seconds that the world moves on by.
fn tick(clock: &mut Instant) -> f32 {
    let now = Instant::now();
    (now - std::mem::replace(clock, now)).as_secs_f32().min(LONGEST_STEP)
}

impl Stage {
    pub fn new(
        window: Arc<Window>,
        options: &Options,
        platform: &impl Platform,
        (raw, (adapter, device, queue)): Connection,
    ) -> Result<Self> {
        let surface = surface(raw, &adapter)?;
        let mut renderer = options.renderer(&device, &queue, surface.format())?;
        #[cfg(not(target_family = "wasm"))]
        if options.watch {
            renderer.graph.watch_shaders()?;
        }
        // Someone who is watching is better served by a picture without an effect than by none.
        renderer.effects().to_vec().into_iter().for_each(|(_, effect)| renderer.graph.set_optional(effect, true));
        let has_threads = platform.lend_threads(&mut renderer.graph);
        let overlay = options.overlay(&mut renderer);
        let scale = Some(window.scale_factor() as f32);
        let input =
            egui_winit::State::new(overlay.context().clone(), egui::ViewportId::ROOT, &window, scale, None, None);
        let first_texture = options.overlay.clone().flatten();
        Ok(Self {
            renderer,
            overlay,
            surface: Some(surface),
            input,
            window,
            has_threads,
            is_warming_up: has_threads,
            loading_screen: None,
            clock: Instant::now(),
            has_rested: false,
            is_moving: false,
            first_texture,
        })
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
        (self.is_warming_up, self.loading_screen) = (self.has_threads, None);
        Ok(())
    }

    /// Shows this scene, once the pipelines of its materials are compiled. After an error the old one stays.
    pub fn load(&mut self, scene: &Scene) -> Result<()> {
        self.renderer.load(scene)?;
        self.is_warming_up = self.has_threads;
        Ok(())
    }

    pub fn is_warming_up(&self) -> bool {
        self.is_warming_up
    }

    /// Gives an event to the overlay, and says whether it was meant for it.
    pub fn offer(&mut self, event: &WindowEvent) -> bool {
        let response = self.input.on_window_event(&self.window, event);
        if self.overlay.open && response.repaint && *event != WindowEvent::RedrawRequested {
            self.window.request_redraw();
        }
        // Nothing takes the input while the window sleeps.
        if self.has_rested && !self.overlay.open {
            self.input.egui_input_mut().events.clear();
        }
        response.consumed && self.overlay.open
    }

    pub fn toggle_overdraw(&mut self) {
        let scope = &mut self.overlay.inspector.overdraw.scope;
        *scope = scope.xor(Some(Scope::Frame));
    }

    pub fn show_first_texture(&mut self) -> Result<()> {
        let name = self.first_texture.take_if(|_| self.renderer.graph.frame_index() > 0);
        name.map_or(Ok(()), |name| Ok(self.overlay.inspector.show_texture(&self.renderer.graph, &name)?))
    }

    /// Whether another frame would differ from the last. If asking fails, that frame will tell why.
    pub fn would_change(&mut self) -> bool {
        let Some(surface) = &mut self.surface else { return false };
        let changes = self.is_moving || self.renderer.graph.would_change(&(), surface).unwrap_or(true);
        self.has_rested |= !changes;
        changes
    }

    /// Lets time pass without a frame, and says whether something has gone from the HUD.
    pub fn idle(&mut self, hud: &mut Hud) -> bool {
        hud.advance(tick(&mut self.clock))
    }

    /// `loading` names a model on its way, and how much of it is done.
    pub fn frame(
        &mut self,
        controls: &mut Controls,
        hud: &mut Hud,
        loading: Option<(String, f32)>,
    ) -> Result<Outcome, frameloom::Error> {
        let input = self.input.take_egui_input(&self.window);
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(LARGEST));
        let visible = !size.contains(&0) && self.window.is_minimized() != Some(true);
        let Some(surface) = self.surface.as_mut().filter(|_| visible) else { return Ok(Outcome::Skipped) };
        surface.resize(size);

        let graph = &mut self.renderer.graph;
        let mut compiling = None;
        if self.is_warming_up {
            // The first frame will meet the same error, and tell of it.
            let progress = graph.warm_up(&(), &mut *surface).ok().filter(|progress| !progress.is_done());
            compiling = progress.map(|progress| ("Compiling shaders".to_owned(), progress.fraction));
            self.is_warming_up = compiling.is_some();
        }
        let has_nothing_to_show = compiling.is_some() || self.loading_screen.is_some();
        if let Some(progress) = loading.as_ref().or(compiling.as_ref()).filter(|_| has_nothing_to_show) {
            let new = || LoadingScreen::new(graph, surface.format(), self.overlay.context());
            return self.loading_screen.get_or_insert_with(new).draw(surface, input, hud, progress);
        }
        self.has_rested |= self.loading_screen.take().is_some();

        let elapsed = tick(&mut self.clock);
        hud.advance(elapsed);
        // The time of a rest was not spent flying.
        let step = if std::mem::take(&mut self.has_rested) { FIRST_STEP } else { elapsed };
        let (view, camera) = (self.renderer.view(), controls.advance(step, size[1]));
        let has_moved = view.camera != camera;
        (view.camera, view.time_step) = (camera, step);
        let graph = &mut self.renderer.graph;
        let shows_help = !self.overlay.open;
        let shows_hud = hud.has_content(shows_help) || loading.is_some();
        let output = match shows_hud {
            true => Some(self.overlay.update_with(graph, input, |ui| hud.show(ui.ctx(), loading.as_ref(), shows_help))),
            false => self.overlay.update(graph, input),
        };
        output.into_iter().for_each(|output| self.input.handle_platform_output(&self.window, output));
        let is_fading_in = shows_hud && self.overlay.context().has_requested_repaint();
        self.is_moving = has_moved || controls.is_flying() || is_fading_in;

        match self.renderer.render(surface) {
            Err(error @ (frameloom::Error::DeviceLost | frameloom::Error::SurfaceLost)) => Err(error),
            Err(error) if self.overlay.inspector.frame_failed(&mut self.renderer.graph, &error) => Ok(Outcome::Skipped),
            rendered => rendered,
        }
    }
}
