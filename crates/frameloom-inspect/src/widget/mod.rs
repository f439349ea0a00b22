//! The inspector as an egui widget.

mod chart;
mod paint;
mod probe;
mod refresh;
mod reuse;
mod switches;
mod texture;
mod times;
mod toolbar;
mod view;

use egui::{TextureId, Ui};
use frameloom::{Error, FrameData, Graph, TextureHandle, wgpu};

pub(crate) use self::paint::color;
use self::{
    chart::Scroller,
    refresh::Refresh,
    switches::{Switch, Switches},
    texture::TextureViewer,
    view::{Filter, View},
};
use crate::{Overdraw, layout::Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tab {
    Timeline,
    Memory,
    Passes,
    Reuse,
    Optimizations,
    Advice,
}

/// The contents of the [`Overlay`](crate::Overlay), for a program that has an egui of its own.
///
/// Call [`ui`](Self::ui) before each frame in which it shows, and [`close`](Self::close) when it no longer does. For
/// live textures, let your painter sample [`preview`](Self::preview) and tell the inspector its
/// [`preview_id`](Self::preview_id).
///
/// ```
/// # use frameloom::*;
/// # use frameloom_inspect::{Inspector, egui};
/// # let gpu = frameloom_testing::Gpu::new();
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
/// let mut inspector = Inspector::new(&mut graph);
/// # let output = egui::Context::default().run_ui(Default::default(), |ui| {
/// egui::Window::new("Frame").show(ui.ctx(), |ui| inspector.ui(ui, &mut graph));
/// # });
/// # output.drop_without_applying_deltas();
/// ```
pub struct Inspector {
    /// The heatmap, which the inspector has a switch for and keeps up to date while it shows.
    pub overdraw: Overdraw,
    /// What your egui painter calls the [`preview`](Self::preview) texture. Without it no texture is shown.
    pub preview_id: Option<TextureId>,
    view: Option<View>,
    tab: Tab,
    filter: Filter,
    scroller: Scroller,
    viewer: TextureViewer,
    switches: Switches,
    /// The latest change to the graph, with the frame that it first applies to.
    latest: Option<(Switch, u64)>,
    problem: Option<String>,
    /// What the graph's `timings` setting was before the inspector showed.
    timings_were: Option<bool>,
    refresh: Refresh,
}

impl Inspector {
    /// Adds the inspector's disabled passes after all the others. Add the pass that paints your egui after this.
    pub fn new<D: FrameData>(graph: &mut Graph<D>) -> Self {
        Self {
            overdraw: Overdraw::new(graph),
            preview_id: None,
            view: None,
            tab: Tab::Timeline,
            filter: Filter::default(),
            scroller: Scroller::default(),
            viewer: TextureViewer::new(graph),
            switches: Switches::default(),
            latest: None,
            problem: None,
            timings_were: None,
            refresh: Refresh::NOW,
        }
    }

    /// The persistent `Rgba8Unorm` texture, in sRGB codes as egui wants them, that live textures are shown through.
    pub fn preview(&self) -> TextureHandle {
        self.viewer.preview
    }

    /// Puts a new texture behind the [`preview`](Self::preview) and gives a view of it, for a painter outside the graph
    /// such as eframe's. Call it again on a new device.
    pub fn preview_view<D: FrameData>(&self, graph: &mut Graph<D>) -> wgpu::TextureView {
        let texture = graph.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("inspector preview"),
            size: wgpu::Extent3d { width: texture::SIDE, height: texture::SIDE, depth_or_array_layers: 1 },
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            ..frameloom::compat::TEXTURE
        });
        graph.replace_texture(self.preview(), &texture);
        texture.create_view(&Default::default())
    }

    /// Shows the last version of the latest frame's first texture with this name, as a click on it would, and
    /// leaves buffers out of the timeline.
    pub fn show_texture<D: FrameData>(&mut self, graph: &Graph<D>, name: &str) -> Result<(), Error> {
        let inspection = graph.inspect()?;
        let resources = inspection.report.resources.iter().enumerate();
        let mut textures =
            resources.filter(|(_, resource)| resource.shape.format.is_some() && !resource.uses.is_empty());
        let names: Vec<_> = textures.clone().map(|(_, resource)| &resource.name).collect();
        let unknown = || Error::Setup(format!("the frame has no texture {name:?}: it has {names:?}"));
        let (id, _) = textures.find(|(_, resource)| resource.name == name).ok_or_else(unknown)?;
        self.viewer.choose(graph, &inspection, id, None);
        (self.view, self.refresh, self.filter.hides_buffers) = (None, Refresh::NOW, true);
        Ok(())
    }

    /// Shows the inspector in the room that `ui` has, and applies what is clicked to the graph.
    pub fn ui<D: FrameData>(&mut self, ui: &mut Ui, graph: &mut Graph<D>) {
        if ui.visuals().dark_mode {
            return self.contents(ui, graph);
        }
        // The charts' colours need a dark ground.
        let style = ui.ctx().style_of(egui::Theme::Dark);
        ui.painter().rect_filled(ui.available_rect_before_wrap(), 0, style.visuals.panel_fill);
        ui.scope_builder(egui::UiBuilder::new().style(style), |ui| self.contents(ui, graph));
    }

    fn contents<D: FrameData>(&mut self, ui: &mut Ui, graph: &mut Graph<D>) {
        let (now, has_input) = ui.input(|input| (input.time, !input.events.is_empty()));
        if self.due_at(graph).is_some_and(|time| time <= now) {
            self.refresh.done(graph.frame_index(), now);
            self.look_at(graph);
        }
        if has_input {
            self.refresh.note_input(graph.frame_index());
        }
        // This picture goes with one more frame.
        if let Some(time) = self.refresh.due_at(graph.frame_index() + 1) {
            ui.ctx().request_repaint_after_secs((time - now).max(0.0) as f32);
        }
        let Some(mut view) = self.view.take() else {
            ui.weak("Waiting for the first frame");
            // A panel would shrink to this line for good.
            ui.take_available_space();
            return;
        };
        let before = (self.overdraw.scope, self.viewer.aim());
        self.toolbar(ui, &mut view, self.overdraw.floor(graph));
        let switch = match self.tab {
            Tab::Passes => self.switches.passes(ui, graph, &view, &self.filter, &mut self.overdraw.scope),
            Tab::Optimizations => self.switches.optimizations(ui, graph, &view),
            Tab::Reuse => {
                reuse::show(ui, &view, &self.filter);
                None
            }
            Tab::Advice => {
                self.advice(ui, &mut view);
                None
            }
            Tab::Timeline | Tab::Memory => {
                self.chart(ui, graph, &mut view);
                None
            }
        };
        self.viewer.window(ui.ctx(), graph, &view.inspection, self.preview_id);
        self.view = Some(view);
        let tools = (before != (self.overdraw.scope, self.viewer.aim())).then_some(Switch::Tools);
        if let Some(switch) = switch.or(tools) {
            self.apply(graph, switch);
            ui.ctx().request_repaint();
        }
        self.update_overdraw(graph);
    }

    fn chart<D: FrameData>(&mut self, ui: &mut Ui, graph: &Graph<D>, view: &mut View) {
        view.lay_out(self.tab, &self.filter);
        let (resource, node) = match self.scroller.show(ui, view, self.tab, self.viewer.resource(&view.inspection)) {
            Some(Subject::Use(resource, node)) => (resource, Some(node)),
            Some(Subject::Resource(resource)) => (resource, None),
            Some(Subject::Tenant(allocation, position)) => {
                (view.report().allocations[allocation].tenants[position].resource_id, None)
            }
            Some(Subject::Node(node)) => return view.toggle_focus(node),
            Some(Subject::Step(_)) | None => return,
        };
        self.viewer.choose(graph, &view.inspection, resource, node);
    }

    fn apply<D: FrameData>(&mut self, graph: &mut Graph<D>, switch: Switch) {
        let undo = switch.apply(graph);
        // The overlay is part of the frame, so a switch that stops frames could never be switched back.
        let refusal =
            (switch != Switch::Tools).then(|| graph.report_with(graph.settings().optimizations).err()).flatten();
        self.problem = refusal.map(|error| format!("Not switched: {error}"));
        match self.problem {
            None => self.latest = Some((undo, graph.frame_index())),
            Some(_) => _ = undo.apply(graph),
        }
        self.refresh.again_after_this_frame(graph.frame_index());
    }

    /// Tells the inspector that a frame failed. If that was the first frame after a click, the inspector takes the
    /// click back, shows the error and returns `true`: the next frame should then succeed.
    pub fn frame_failed<D: FrameData>(&mut self, graph: &mut Graph<D>, error: &Error) -> bool {
        let Some((undo, _)) = self.latest.take_if(|(_, frame)| *frame == graph.frame_index()) else { return false };
        if undo == Switch::Tools {
            self.viewer.close(graph);
            self.overdraw.scope = None;
            self.update_overdraw(graph);
        }
        undo.apply(graph);
        (self.problem, self.refresh) = (Some(format!("Switched back: {error}")), Refresh::NOW);
        true
    }

    /// Takes the live texture out of the frame and stops the timings that the inspector started. Switches stay.
    pub fn close<D: FrameData>(&mut self, graph: &mut Graph<D>) {
        if let Some(timings) = self.timings_were.take() {
            graph.settings_mut().timings = timings;
            self.viewer.close(graph);
            graph.reset(self.viewer.preview);
            (self.view, self.refresh) = (None, Refresh::NOW);
        }
    }

    pub(crate) fn update_overdraw<D: FrameData>(&mut self, graph: &mut Graph<D>) {
        if let Err(error) = self.overdraw.update(graph) {
            self.problem = Some(error.to_string());
        }
    }

    /// From when there may be something new to show, with no input and no further frame.
    pub(crate) fn due_at<D: FrameData>(&self, graph: &Graph<D>) -> Option<f64> {
        if self.view.is_none() { Some(f64::MIN) } else { self.refresh.due_at(graph.frame_index()) }
    }

    fn look_at<D: FrameData>(&mut self, graph: &mut Graph<D>) {
        if self.timings_were.is_none() {
            self.timings_were = Some(std::mem::replace(&mut graph.settings_mut().timings, true));
        }
        if let Ok(inspection) = graph.inspect() {
            let same_plan = self.view.as_ref().is_some_and(|view| view.revision == graph.plan_revision());
            let same_steps = |view: &&mut View| same_plan && view.activity == graph.activity_revision();
            match self.view.as_mut().filter(same_steps) {
                Some(view) => view.take_causes(inspection),
                None => {
                    self.view = Some(View::new(inspection, graph, self.view.take()));
                    self.switches.forget(graph.settings().optimizations, same_plan);
                }
            }
        }
        let Some(view) = &mut self.view else { return };
        // After a rest, no submit has let the last frame's times arrive.
        _ = graph.device().poll(wgpu::PollType::Poll);
        // Times from before this plan would be laid over the wrong steps.
        match graph.timings().filter(|timings| timings.frame + 1 >= view.first_frame) {
            Some(timings) => {
                view.set_times(&timings);
                self.switches.remember(graph, view);
            }
            None if view.times.frame.cpu.is_none() => self.refresh.again_after_this_frame(graph.frame_index()),
            None => {}
        }
    }
}
