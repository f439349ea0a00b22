//! When the window draws. It leaves out the frames that would change nothing, and sleeps.

use super::{App, Platform, name};
use anyhow::{Result, bail};
use frameloom::Outcome;
use std::time::Duration;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};

/// Between two looks at a picture that is still.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
/// Looks after the last frame. A browser tells of a frame's errors some time later, and with no event.
const LAST_LOOKS: u32 = if cfg!(target_family = "wasm") { 10 } else { 0 };
/// Before a frame that was skipped or failed is tried again.
const RETRY: Next = Next::Frame(Duration::from_millis(100));
const MOST_LOSSES: u32 = 3;

/// What the window does next, unless an event comes first.
#[derive(Clone, Copy)]
pub enum Next {
    /// Draws after this long.
    Frame(Duration),
    /// Asks again whether a frame would change anything, and then at least so many times more.
    Look(u32),
    Sleep,
}

/// Whether the event may change the picture in a way that neither the graph nor the camera tells of.
pub fn needs_frame(event: &WindowEvent) -> bool {
    use WindowEvent::*;
    match event {
        KeyboardInput { event, .. } => event.state.is_pressed(),
        Resized(_) | ScaleFactorChanged { .. } | Occluded(false) => true,
        DroppedFile(_) | HoveredFile(_) | HoveredFileCancelled => true,
        _ => false,
    }
}

impl<P: Platform> App<P> {
    pub(super) fn schedule(&mut self, event_loop: &ActiveEventLoop, next: Next) {
        self.next = next;
        event_loop.set_control_flow(match next {
            Next::Frame(Duration::ZERO) => {
                self.redraw();
                ControlFlow::Wait
            }
            Next::Frame(pause) => ControlFlow::wait_duration(pause),
            Next::Look(_) => ControlFlow::wait_duration(LOOK_INTERVAL),
            Next::Sleep => ControlFlow::Wait,
        });
    }

    /// The time that was scheduled has come.
    pub(super) fn wake(&mut self) -> Next {
        match (self.next, &mut self.stage) {
            (Next::Look(more), Some(stage)) => match stage.idle(&mut self.hud) {
                true => Next::Frame(Duration::ZERO),
                false => self.look(more),
            },
            _ => Next::Frame(Duration::ZERO),
        }
    }

    /// Decides what follows a picture that is on screen. If nothing else needs a timer, it looks again `more` times.
    fn look(&mut self, more: u32) -> Next {
        let Some(stage) = self.stage.as_mut().filter(|_| !self.hidden) else { return Next::Sleep };
        let overlay_is_due = stage.overlay.update_after(&stage.renderer.graph);
        // A refused shader edit changes nothing but the HUD.
        if stage.would_change() | self.tell_failures() {
            Next::Frame(Duration::ZERO)
        } else if let Some(pause) = overlay_is_due {
            Next::Frame(pause)
        } else if more > 0 || self.options.watch || self.hud.fading() > 0 {
            Next::Look(more.saturating_sub(1))
        } else {
            Next::Sleep
        }
    }

    /// Says whether there were any.
    fn tell_failures(&mut self) -> bool {
        let failures = self.stage.as_mut().map(|stage| stage.renderer.graph.take_failures()).unwrap_or_default();
        failures.iter().for_each(|failure| self.tell("error", &failure.to_string()));
        !failures.is_empty()
    }

    /// Draws a frame whether it changes anything or not, since the window may have lost its picture.
    pub(super) fn draw(&mut self) -> Result<Next> {
        let Some(stage) = self.stage.as_mut().filter(|stage| stage.is_connected() && !self.hidden) else {
            return Ok(Next::Sleep);
        };
        if let (true, Some(scene)) = (std::mem::take(&mut self.scene_is_new), &self.scene) {
            stage.load(scene)?;
        }
        let loading =
            self.loading.as_ref().map(|(options, loading)| (format!("Loading {}", name(options)), loading.fraction()));
        let rendered = stage.frame(&mut self.controls, &mut self.hud, loading);
        let is_waiting = self.loading.is_some() || stage.is_warming_up();
        let is_first = stage.renderer.graph.frame_index() == 0;
        let unknown = self.scene.as_ref().and_then(|_| stage.show_first_texture().err());
        let has_news = self.tell_failures();
        unknown.map_or(Ok(()), Err)?;
        match rendered {
            Ok(Outcome::Submitted) => {
                (self.losses, self.trouble) = (0, None);
                Ok(match (is_waiting, has_news) {
                    // Loaders and compilers need the processor more than their progress bar does.
                    (true, _) => Next::Frame(Duration::from_millis(30)),
                    (false, true) => Next::Frame(Duration::ZERO),
                    (false, false) => self.look(LAST_LOOKS),
                })
            }
            Ok(_) => Ok(RETRY),
            Err(error @ (frameloom::Error::DeviceLost | frameloom::Error::SurfaceLost)) => {
                self.losses += 1;
                if self.losses > MOST_LOSSES {
                    bail!("{error}, and {MOST_LOSSES} new ones were lost too");
                }
                self.tell("note", "the GPU was lost, and the viewer has moved to a new device");
                self.connect().map(|()| Next::Sleep)
            }
            Err(error) if is_first => Err(error.into()),
            // A smaller window or a mended shader may bring frames back.
            Err(error) => {
                let text = error.to_string();
                if self.trouble.replace(text.clone()).as_ref() != Some(&text) {
                    self.tell("error", &text);
                }
                Ok(RETRY)
            }
        }
    }
}
