//! The window on a desktop, with threads and files.

use super::{App, Loading, Platform};
use crate::{Options, headless};
use anyhow::Result;
use frameloom::Graph;
use std::pin::Pin;
use std::sync::{Arc, PoisonError, RwLock};
use winit::event_loop::EventLoop;

/// Shows the model until the window is closed, and then writes the report. With no display it runs headless.
pub fn run(options: &Options) -> Result<()> {
    let desktop = Desktop::default();
    let Ok(event_loop) = EventLoop::with_user_event().build() else {
        desktop.say("note: there is no display, so no window opens");
        return headless::run(options);
    };
    let mut app = App::new(&event_loop, options.clone(), desktop.clone());
    let ran = event_loop.run_app(&mut app);
    // A driver may crash if the program exits while a thread is compiling.
    *desktop.is_closed.write().unwrap_or_else(PoisonError::into_inner) = true;
    ran?;
    app.finish()?.map_or(Ok(()), |graph| options.write_files(&graph))
}

#[derive(Clone, Default)]
struct Desktop {
    /// Each compile holds it for reading.
    is_closed: Arc<RwLock<bool>>,
}

impl Platform for Desktop {
    fn spawn(&self, future: Pin<Box<dyn Future<Output = ()>>>) {
        pollster::block_on(future);
    }

    fn load(&self, options: Options, loading: Loading) {
        std::thread::spawn(move || {
            // The window builds pipelines on rayon's own pool, where they would wait behind every image.
            let load = || options.load(&loading.progress());
            let model = rayon::ThreadPoolBuilder::new().build().map_err(Into::into).and_then(|pool| pool.install(load));
            loading.finish(model);
        });
    }

    fn lend_threads(&self, graph: &mut Graph) -> bool {
        let is_closed = self.is_closed.clone();
        graph.set_spawner(move |task| {
            let is_closed = is_closed.clone();
            rayon::spawn(move || {
                let is_closed = is_closed.read().unwrap_or_else(PoisonError::into_inner);
                if !*is_closed {
                    task();
                }
            });
        });
        true
    }

    fn say(&self, line: &str) {
        eprintln!("{line}");
    }
}
