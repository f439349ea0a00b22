//! The inspector with an egui and a painter of its own.

mod style;

use std::time::Duration;

use egui::{Context, Event, Order, PlatformOutput, Pos2, RawInput, Rect, Ui, Vec2, vec2};
use frameloom::{FrameData, Graph, PassHandle};

use crate::{Egui, Inspector};

/// The [`Inspector`] as a window over the graph's output. It is closed at first, and then no part of the frame.
///
/// ```
/// # use frameloom::*;
/// use frameloom_inspect::{Overlay, egui};
/// # let gpu = frameloom_testing::Gpu::new();
/// # let target = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [64, 64]);
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, target.format());
/// let mut overlay = Overlay::new(&mut graph); // After your own passes.
/// overlay.open = true;
///
/// // Before each frame. With winit, egui-winit gathers the input.
/// overlay.update(&mut graph, egui::RawInput::default());
/// graph.render(&(), &target)?;
/// # Ok::<(), Error>(())
/// ```
pub struct Overlay {
    /// Whether it shows from the next [`update`](Self::update) on. Its close button clears this.
    pub open: bool,
    /// What it shows, with the heatmap's switch.
    pub inspector: Inspector,
    context: Context,
    painter: PassHandle<Egui>,
    now: f64,
    /// The screen and scale of the last picture, and until when it holds if there is no input.
    painted: Option<((Rect, Option<f32>), f64)>,
}

impl Overlay {
    /// Adds the overlay's disabled passes after all the others.
    pub fn new<D: FrameData>(graph: &mut Graph<D>) -> Self {
        let mut inspector = Inspector::new(graph);
        let mut painter = Egui::new(graph.output());
        painter.is_overlay = true;
        inspector.preview_id = Some(painter.texture(inspector.preview()));
        let context = painter.context().clone();
        let painter = graph.add_pass(painter);
        graph.set_enabled(painter, false);
        style::apply(&context);
        Self { open: false, inspector, context, painter, now: 0.0, painted: None }
    }

    /// Its egui, for egui-winit and for asking whether it wants the pointer or the keyboard.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Takes the input since the last frame and readies the overlay for the next.
    ///
    /// An input with no screen rectangle means the whole output. Where nothing has changed the last picture is kept,
    /// and there is nothing for the platform to do.
    pub fn update<D: FrameData>(&mut self, graph: &mut Graph<D>, mut input: RawInput) -> Option<PlatformOutput> {
        let screen = self.complete(graph, &mut input);
        let holds = |(painted, until)| painted == screen && self.now < until;
        // egui would ask for another picture after any movement that it sees.
        if self.open && !input.events.iter().any(|event| self.concerns(event)) {
            input.events.clear();
        }
        if self.open
            && (!input.events.is_empty()
                || !self.painted.is_some_and(holds)
                || self.inspector.due_at(graph).is_some_and(|time| time <= self.now))
        {
            let (output, until) = self.run(graph, input, |_| ());
            self.painted = Some((screen, until));
            return Some(output);
        }
        if !self.open {
            self.inspector.close(graph);
            graph.set_enabled(self.painter, false);
            self.painted = None;
        }
        self.inspector.update_overdraw(graph);
        None
    }

    /// Like [`update`](Self::update), and shows some egui of your own too, even while the inspector is closed.
    pub fn update_with<D: FrameData>(
        &mut self,
        graph: &mut Graph<D>,
        mut input: RawInput,
        own: impl FnMut(&mut Ui),
    ) -> PlatformOutput {
        self.complete(graph, &mut input);
        if !self.open {
            self.inspector.close(graph);
        }
        self.painted = None;
        self.run(graph, input, own).0
    }

    /// How long after the last [`update`](Self::update) the overlay wants another, with a frame, if no input comes.
    ///
    /// `None` is never, so a window may sleep once [`Graph::would_change`] is false too. The overlay wakes it once more
    /// to show the figures of its last frames, and not for those of the frame that shows them.
    pub fn update_after<D: FrameData>(&self, graph: &Graph<D>) -> Option<Duration> {
        let time = match (self.open, self.painted) {
            (true, Some((_, until))) => self.inspector.due_at(graph).map_or(until, |due| due.min(until)),
            (false, None) => return None,
            _ => self.now,
        };
        // egui's "never" is the longest duration.
        (time < f64::from(u32::MAX) + self.now).then(|| Duration::from_secs_f64((time - self.now).max(0.0)))
    }

    /// A pointer that moves about far from every window, as when it turns the camera, changes nothing.
    fn concerns(&self, event: &Event) -> bool {
        /// More than the band in which a window's edge can be grabbed.
        const MARGIN: f32 = 16.0;
        let is_near = |pointer| {
            self.context.memory(|memory| {
                let windows = memory.areas().visible_layer_ids().into_iter().filter(|it| it.order != Order::Background);
                windows.filter_map(|layer| memory.area_rect(layer.id)).any(|rect| rect.expand(MARGIN).contains(pointer))
            })
        };
        match *event {
            Event::PointerMoved(to) => {
                self.context.egui_is_using_pointer()
                    || is_near(to)
                    || self.context.pointer_latest_pos().is_some_and(is_near)
            }
            Event::MouseMoved(_) => false,
            _ => true,
        }
    }

    /// Fills in the time and the screen, and gives that screen with its scale.
    fn complete<D: FrameData>(&mut self, graph: &Graph<D>, input: &mut RawInput) -> (Rect, Option<f32>) {
        self.now = *input.time.get_or_insert(self.now + f64::from(input.predicted_dt));
        let scale = input.viewports.get(&input.viewport_id).and_then(|viewport| viewport.native_pixels_per_point);
        let whole = || Vec2::from(graph.output_size().map(|side| side as f32)) / self.context.pixels_per_point();
        (*input.screen_rect.get_or_insert_with(|| Rect::from_min_size(Pos2::ZERO, whole())), scale)
    }

    /// Also gives the time until which the picture holds.
    fn run<D: FrameData>(
        &mut self,
        graph: &mut Graph<D>,
        mut input: RawInput,
        mut own: impl FnMut(&mut Ui),
    ) -> (PlatformOutput, f64) {
        input.max_texture_side = Some(graph.device().limits().max_texture_dimension_2d.min(2048) as usize);
        let Self { open, inspector, context, .. } = self;
        let output = context.run_ui(input, |ui| {
            // egui remembers a window's first size, and before a frame the output has none.
            if graph.frame_index() > 0 {
                let screen = ui.ctx().content_rect();
                egui::Window::new("Frame")
                    .open(open)
                    .default_pos(screen.min + vec2(8.0, 8.0))
                    .default_size(
                        (screen.size() * vec2(0.66, 0.6)).max(vec2(560.0, 620.0)).min(screen.size())
                            - Vec2::splat(16.0),
                    )
                    .show(ui.ctx(), |ui| inspector.ui(ui, graph));
            }
            own(ui);
        });
        inspector.update_overdraw(graph);
        graph.set_enabled(self.painter, true);
        let Some(painter) = graph.pass_mut::<Egui>(self.painter) else {
            output.drop_without_applying_deltas();
            return (PlatformOutput::default(), f64::MAX);
        };
        (painter.show(output), self.now + painter.repaint_after().as_secs_f64())
    }
}
