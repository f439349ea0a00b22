//! An eframe application: a 3D viewport, sliders that change its passes, and the inspector docked below.

mod scene;
mod viewport;

use std::{error::Error, sync::Arc};

use eframe::{
    egui::{self, Slider},
    egui_wgpu::{WgpuSetup, WgpuSetupCreateNew},
    wgpu,
};
use frameloom::{Canvas, Graph};
use frameloom_inspect::Inspector;
use frameloom_passes::{
    Camera,
    glam::{Quat, Vec3},
};

struct Editor {
    graph: Graph,
    canvas: Canvas,
    passes: scene::Passes,
    inspector: Inspector,
    inspecting: bool,
    /// In degrees.
    orbit: f32,
    sun_height: f32,
}

impl Editor {
    fn new(context: &eframe::CreationContext) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let gpu = context.wgpu_render_state.as_ref().ok_or("eframe does not run on wgpu")?;
        let format = wgpu::TextureFormat::Rgba8UnormSrgb;
        let mut graph = Graph::new(&gpu.device, &gpu.queue, format);
        let canvas = Canvas::new(format, gpu.target_format);
        let passes = scene::add_passes(&mut graph)?;

        let mut inspector = Inspector::new(&mut graph);
        let (preview, filter) = (inspector.preview_view(&mut graph), wgpu::FilterMode::Linear);
        inspector.preview_id = Some(gpu.renderer.write().register_native_texture(&gpu.device, &preview, filter));
        Ok(Self { graph, canvas, passes, inspector, inspecting: true, orbit: 20.0, sun_height: 35.0 })
    }

    fn sliders(&mut self, ui: &mut egui::Ui) {
        let Self { graph, passes, .. } = self;
        ui.heading("Scene");
        ui.add(Slider::new(&mut graph[passes.tone_map].exposure, -12.0..=4.0).text("exposure"));
        ui.add(Slider::new(&mut graph[passes.bloom].strength, 0.0..=1.0).text("bloom"));
        ui.add(Slider::new(&mut self.sun_height, 2.0..=90.0).text("sun"));
        ui.add(Slider::new(&mut self.orbit, -180.0..=180.0).text("orbit"));
        ui.checkbox(&mut self.inspecting, "Inspector");

        let towards = |turn: f32, height: f32| {
            Quat::from_rotation_y(turn.to_radians()) * Quat::from_rotation_x(-height.to_radians()) * Vec3::Z
        };
        graph[passes.scene].sun.direction = -towards(70.0, self.sun_height);
        graph[passes.view].camera = Camera::looking_at(Vec3::Y + 6.5 * towards(self.orbit, 14.0), Vec3::Y);
    }
}

impl eframe::App for Editor {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        if self.inspecting {
            let panel = egui::Panel::bottom("inspector").resizable(true).default_size(400.0);
            panel.show(ui, |ui| self.inspector.ui(ui, &mut self.graph));
        } else {
            self.inspector.close(&mut self.graph);
        }
        egui::Panel::left("sliders").show(ui, |ui| self.sliders(ui));
        egui::CentralPanel::no_frame().show(ui, |ui| match viewport::viewport(ui, &mut self.graph, &mut self.canvas) {
            Ok(response) => self.orbit = (self.orbit - response.drag_delta().x / 2.0 + 180.0).rem_euclid(360.0) - 180.0,
            Err(error) if self.inspector.frame_failed(&mut self.graph, &error) => ui.ctx().request_repaint(),
            Err(error) => _ = ui.debug_painter().error(ui.max_rect().min, error),
        });
    }
}

fn main() -> eframe::Result {
    // eframe asks for no features, and the inspector's GPU times need this one.
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.device_descriptor = Arc::new(|adapter| wgpu::DeviceDescriptor {
        required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
        ..Default::default()
    });
    let mut options = eframe::NativeOptions::default();
    options.wgpu_options.wgpu_setup = WgpuSetup::CreateNew(setup);
    options.viewport = options.viewport.with_inner_size([1000.0, 760.0]);
    eframe::run_native("frameloom editor", options, Box::new(|context| Ok(Box::new(Editor::new(context)?))))
}
