//! The window on a desktop, with threads and files.

use super::{App, Loading, Platform};
use crate::{Options, headless};
use anyhow::Result;
use frameloom::Graph;
use std::pin::Pin;
use winit::event_loop::EventLoop;

/// Shows the model until the window is closed, and then writes the report. With no display it runs headless.
pub fn run(options: &Options) -> Result<()> {
    let Ok(event_loop) = EventLoop::with_user_event().build() else {
        Desktop.say("note: there is no display, so no window opens");
        return headless::run(options);
    };
    let mut app = App::new(&event_loop, options.clone(), Desktop);
    event_loop.run_app(&mut app)?;
    app.finish()?.map_or(Ok(()), |graph| options.write_files(&graph))
}

struct Desktop;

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
        graph.set_spawner(rayon::spawn);
        true
    }

    fn say(&self, line: &str) {
        eprintln!("{line}");
    }
}
