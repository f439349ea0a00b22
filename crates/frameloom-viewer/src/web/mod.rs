//! The window in a browser. `index.html` beside this file is the page that starts it.

use anyhow::{Context, Result};
use clap::Parser;
use frameloom_viewer::window::{App, Loading, Message, Platform};
use frameloom_viewer::{Options, model};
use std::{cell::RefCell, collections::HashMap, pin::Pin, rc::Rc};
use wasm_bindgen::prelude::*;
use winit::event_loop::{EventLoop, EventLoopProxy};
use winit::platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys};
use winit::window::WindowAttributes;

/// The files that the page has been given, by name. A browser does not tell their folders.
type Files = Rc<RefCell<HashMap<String, Vec<u8>>>>;

/// The running viewer, for the page's script.
#[wasm_bindgen]
pub struct Viewer {
    proxy: EventLoopProxy<Message>,
    files: Files,
}

#[wasm_bindgen]
impl Viewer {
    /// Starts with the command line's `args`. `stopped` gets the message of an error that ends the viewer.
    #[wasm_bindgen(constructor)]
    pub fn new(
        canvas: web_sys::HtmlCanvasElement,
        args: Vec<String>,
        stopped: js_sys::Function,
    ) -> Result<Viewer, JsError> {
        let options = Options::try_parse_from(["frameloom-viewer".into()].into_iter().chain(args))?;
        let event_loop = EventLoop::with_user_event().build()?;
        let viewer = Self { proxy: event_loop.create_proxy(), files: Files::default() };
        let app = App::new(&event_loop, options, Page { canvas, stopped, files: viewer.files.clone() });
        event_loop.spawn_app(app);
        Ok(viewer)
    }

    /// Keeps a file for the next model that is opened.
    #[wasm_bindgen(js_name = addFile)]
    pub fn add_file(&self, name: String, bytes: Vec<u8>) {
        self.files.borrow_mut().insert(name, bytes);
    }

    /// Shows the model in one of the added files.
    pub fn open(&self, name: String) {
        _ = self.proxy.send_event(Message::open(name.into()));
    }

    /// Switches an effect, as `--with` and `--without` do at the start.
    #[wasm_bindgen(js_name = setEffect)]
    pub fn set_effect(&self, name: String, enabled: bool) {
        _ = self.proxy.send_event(Message::effect(name, enabled));
    }
}

struct Page {
    canvas: web_sys::HtmlCanvasElement,
    stopped: js_sys::Function,
    files: Files,
}

impl Platform for Page {
    fn window(&self, mut attributes: WindowAttributes) -> WindowAttributes {
        // The page's style sizes the canvas.
        attributes.inner_size = None;
        attributes.with_canvas(Some(self.canvas.clone()))
    }

    fn spawn(&self, future: Pin<Box<dyn Future<Output = ()>>>) {
        wasm_bindgen_futures::spawn_local(future);
    }

    fn load(&self, options: Options, loading: Loading) {
        let files = self.files.take();
        self.spawn(Box::pin(async move {
            let model = match &options.model {
                Some(path) => load(&path.to_string_lossy(), &files).and_then(|model| options.arrange(model)),
                None => options.load(&|_| {}),
            };
            loading.finish(model);
        }));
    }

    fn say(&self, line: &str) {
        let say = if line.starts_with("error") { web_sys::console::error_1 } else { web_sys::console::info_1 };
        say(&line.into());
    }

    fn stopped(&self, error: &anyhow::Error) {
        _ = self.stopped.call1(&JsValue::NULL, &format!("{error:#}").into());
    }
}

fn load(name: &str, files: &HashMap<String, Vec<u8>>) -> Result<model::Model> {
    let find = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        files.get(name).with_context(|| format!("{name:?} is missing: drop it together with the model"))
    };
    model::load(find(name)?, &|path| find(path).cloned(), &|_| {}).with_context(|| format!("cannot load {name:?}"))
}

/// A panic would otherwise say only "unreachable".
pub fn show_panics() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
