//! The viewer in a window. Only [`native`] uses threads and files: the rest asks its [`Platform`].

mod controls;
mod hud;
mod loading;
mod loading_screen;
#[cfg(not(target_family = "wasm"))]
pub mod native;
mod pacing;
mod stage;

use self::{controls::Controls, hud::Hud, pacing::Next, stage::Stage};
use crate::{Options, device, model::Model};
use anyhow::{Context, Result};
use frameloom::Graph;
use frameloom_passes::scene::Scene;
pub use loading::Loading;
use std::{path::PathBuf, pin::Pin, sync::Arc};
use winit::application::ApplicationHandler;
use winit::event::{ElementState, KeyEvent, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop, EventLoopProxy};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowAttributes, WindowId};

/// What differs between a desktop and a browser.
pub trait Platform {
    /// Adds what the window needs there, such as its canvas.
    fn window(&self, attributes: WindowAttributes) -> WindowAttributes {
        attributes
    }

    /// Runs a future to its end, now or later.
    fn spawn(&self, future: Pin<Box<dyn Future<Output = ()>>>);

    /// Starts to load what the options name, without holding up the window, and tells `loading` how it goes.
    fn load(&self, options: Options, loading: Loading);

    /// Gives the graph threads to compile on, and says whether there are any. Only then does the window warm up.
    fn lend_threads(&self, _graph: &mut Graph) -> bool {
        false
    }

    /// Says something that the window may not be able to show.
    fn say(&self, line: &str);

    /// Hears of the error that closes the window, for a platform that never gets to [`App::finish`].
    fn stopped(&self, _error: &anyhow::Error) {}
}

/// What reaches the window from outside its event loop.
pub struct Message(News);

enum News {
    Open(PathBuf),
    Effect(String, bool),
    Loaded(Loading, Box<Result<Model>>),
    Connected(Box<Result<stage::Connection>>),
}

impl Message {
    /// Has the window show this model, as dropping the file on it does.
    pub fn open(model: PathBuf) -> Self {
        Self(News::Open(model))
    }

    /// Has the window switch one of the renderer's effects.
    pub fn effect(name: String, enabled: bool) -> Self {
        Self(News::Effect(name, enabled))
    }
}

/// The window, for winit to run.
pub struct App<P> {
    options: Options,
    platform: P,
    proxy: EventLoopProxy<Message>,
    instance: wgpu::Instance,
    stage: Option<Stage>,
    window: Option<Arc<Window>>,
    /// Kept for a new device.
    scene: Option<Scene>,
    /// Whether the stage has yet to get the scene.
    scene_is_new: bool,
    loading: Option<(Options, Loading)>,
    /// Switches that came before there was a device.
    early_effects: Vec<(String, bool)>,
    controls: Controls,
    hud: Hud,
    hidden: bool,
    next: Next,
    /// Devices and surfaces that were lost with no frame since.
    losses: u32,
    /// Why frames are failing.
    trouble: Option<String>,
    failure: Option<anyhow::Error>,
}

impl<P: Platform> App<P> {
    /// Starts to load the model. The window opens once the event loop runs.
    pub fn new(event_loop: &EventLoop<Message>, options: Options, platform: P) -> Self {
        let display = Box::new(event_loop.owned_display_handle());
        let mut app = Self {
            options,
            platform,
            proxy: event_loop.create_proxy(),
            instance: device::instance(wgpu::InstanceDescriptor::new_with_display_handle(display)),
            stage: None,
            window: None,
            scene: None,
            scene_is_new: false,
            loading: None,
            early_effects: Vec::new(),
            controls: Controls::default(),
            hud: Hud::default(),
            hidden: false,
            next: Next::Sleep,
            losses: 0,
            trouble: None,
            failure: None,
        };
        app.load(app.options.clone());
        app
    }

    /// The error that closed the window, or else its graph if that has rendered a frame.
    pub fn finish(self) -> Result<Option<Graph>> {
        let graph = self.stage.map(|stage| stage.renderer.graph);
        self.failure.map_or(Ok(graph.filter(|graph| graph.report().is_ok())), Err)
    }

    fn load(&mut self, options: Options) {
        let loading = Loading::new(self.proxy.clone());
        self.platform.load(options.clone(), loading.clone());
        self.loading = Some((options, loading));
    }

    fn open(&mut self, path: PathBuf) {
        let is_model =
            path.extension().is_some_and(|end| ["gltf", "glb"].iter().any(|known| end.eq_ignore_ascii_case(known)));
        // A model may be dropped together with its buffers and images.
        if is_model {
            self.hud.clear();
            self.load(Options { model: Some(path), camera: None, ..self.options.clone() });
        } else if self.loading.is_none() {
            self.hud.warn(format!("{:?} is no model: drop a .gltf or .glb file", path.file_name().unwrap_or_default()));
        }
    }

    /// A model that cannot be shown ends the program only if there is no other to look at.
    fn loaded(&mut self, options: Options, model: Result<Model>) -> Result<()> {
        let size = self.window.as_ref().map_or(options.size, |window| window.inner_size().into());
        let shown = model.and_then(|model| {
            let camera = Options { size: size.map(|side| side.max(1)), ..options.clone() }.camera(&model)?;
            self.stage
                .as_mut()
                .filter(|stage| stage.is_connected())
                .map(|stage| stage.load(&model.scene))
                .transpose()
                .map(|uploaded| (model, camera, uploaded.is_some()))
        });
        match shown {
            Ok((Model { scene, notes, .. }, camera, uploaded)) => {
                self.controls = Controls::new(camera, scene.bounds());
                (self.scene, self.scene_is_new, self.options) = (Some(scene), !uploaded, options);
                self.window.iter().for_each(|window| window.set_title(&title(&self.options)));
                self.hud.show_help();
                notes.iter().for_each(|note| self.tell("note", note));
            }
            Err(error) if self.scene.is_some() => self.tell("error", &format!("{error:#}")),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn set_effect(&mut self, name: String, enabled: bool) {
        let Some(stage) = &mut self.stage else { return self.early_effects.push((name, enabled)) };
        if let Err(error) = stage.renderer.set_effect(&name, enabled) {
            self.tell("error", &error.to_string());
        }
    }

    fn tell(&mut self, kind: &str, text: &str) {
        self.platform.say(&format!("{kind}: {text}"));
        self.hud.warn(text.to_owned());
    }

    /// Asks for a surface and a device, at the start and after either is lost.
    fn connect(&mut self) -> Result<()> {
        let Some(window) = self.window.clone() else { return Ok(()) };
        self.stage.iter_mut().for_each(Stage::disconnect);
        let surface = self.instance.create_surface(window).context("cannot draw to the window")?;
        let (instance, proxy) = (self.instance.clone(), self.proxy.clone());
        self.platform.spawn(Box::pin(async move {
            let opened = device::open(&instance, Some(&surface)).await;
            _ = proxy.send_event(Message(News::Connected(Box::new(opened.map(|gpu| (surface, gpu))))));
        }));
        Ok(())
    }

    fn receive(&mut self, news: News) -> Result<()> {
        match (news, self.window.clone()) {
            (News::Open(path), _) => self.open(path),
            (News::Effect(name, enabled), _) => self.set_effect(name, enabled),
            (News::Loaded(loading, model), _) => {
                if let Some((options, _)) = self.loading.take_if(|(_, latest)| *latest == loading) {
                    self.loaded(options, *model)?;
                }
            }
            (News::Connected(connection), Some(window)) => {
                match &mut self.stage {
                    Some(stage) => stage.reconnect((*connection)?)?,
                    None => self.stage = Some(Stage::new(window, &self.options, &self.platform, (*connection)?)?),
                }
                self.scene_is_new = true;
                std::mem::take(&mut self.early_effects).into_iter().for_each(|(name, on)| self.set_effect(name, on));
            }
            (News::Connected(_), None) => {}
        }
        Ok(())
    }

    fn handle(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let taken = self.stage.as_mut().is_some_and(|stage| stage.offer(&event));
        let moved = self.controls.handle(&event, taken);
        if moved || pacing::needs_frame(&event) {
            self.redraw();
        }
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::DroppedFile(path) => {
                self.hud.file_hovers = false;
                self.open(path);
            }
            WindowEvent::HoveredFile(_) => self.hud.file_hovers = true,
            WindowEvent::HoveredFileCancelled => self.hud.file_hovers = false,
            WindowEvent::Occluded(hidden) => self.hidden = hidden,
            WindowEvent::RedrawRequested => {
                let next = self.draw()?;
                self.schedule(event_loop, next);
            }
            WindowEvent::KeyboardInput {
                event:
                    KeyEvent { physical_key: PhysicalKey::Code(key), state: ElementState::Pressed, repeat: false, .. },
                is_synthetic: false,
                ..
            } => match (key, &mut self.stage) {
                (KeyCode::F1, Some(stage)) => stage.overlay.open ^= true,
                (KeyCode::F2, Some(stage)) => stage.toggle_overdraw(),
                (KeyCode::F9, Some(stage)) => stage.renderer.graph.device().destroy(),
                (KeyCode::KeyH, _) if !taken => self.hud.show_help(),
                (KeyCode::Escape, _) if !taken && cfg!(not(target_family = "wasm")) => event_loop.exit(),
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn redraw(&self) {
        self.window.iter().for_each(|window| window.request_redraw());
    }

    fn stop_on(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.platform.stopped(self.failure.get_or_insert(error));
            event_loop.exit();
        }
    }
}

impl<P: Platform> ApplicationHandler<Message> for App<P> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none() {
            let [width, height] = self.options.size.map(|side| side.min(stage::LARGEST));
            let attributes = Window::default_attributes().with_title(title(&self.options));
            let attributes =
                self.platform.window(attributes.with_inner_size(winit::dpi::LogicalSize::new(width, height)));
            let opened = event_loop.create_window(attributes).context("cannot open a window").and_then(|window| {
                self.window = Some(Arc::new(window));
                self.connect()
            });
            self.stop_on(event_loop, opened);
        }
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            let next = self.wake();
            self.schedule(event_loop, next);
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, Message(news): Message) {
        let received = self.receive(news);
        self.stop_on(event_loop, received);
        self.redraw();
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if !event_loop.exiting() {
            let handled = self.handle(event_loop, event);
            self.stop_on(event_loop, handled);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.stage.iter_mut().for_each(Stage::disconnect);
    }
}

fn name(options: &Options) -> String {
    let file = options.model.as_ref().and_then(|path| path.file_name());
    file.map_or("the generated scene".into(), |file| file.to_string_lossy().replace(char::is_control, " "))
}

fn title(options: &Options) -> String {
    format!("{} - frameloom", name(options))
}
