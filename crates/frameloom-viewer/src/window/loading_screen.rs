//! What the window shows until the renderer's pipelines are compiled.

use super::hud::Hud;
use frameloom::{Error, Graph, Outcome, PassHandle, Surface, Transfer};
use frameloom_inspect::Egui;

/// A graph of its own, since the renderer's first frame would wait for every compile.
pub struct LoadingScreen {
    graph: Graph,
    interface: PassHandle<Egui>,
}

impl LoadingScreen {
    /// For the device and the output of `renderer`, in the style of `overlay`.
    pub fn new(renderer: &Graph, format: wgpu::TextureFormat, overlay: &egui::Context) -> Self {
        let mut graph = Graph::new(renderer.device(), renderer.queue(), format);
        graph.add_pass(Transfer::new("clear").clear(graph.output()));
        let interface = graph.add_pass(Egui::new(graph.output()));
        graph[interface].context().set_global_style(overlay.global_style());
        Self { graph, interface }
    }

    /// `progress` is what is being done, and how much of it is.
    pub fn draw(
        &mut self,
        surface: &mut Surface,
        input: egui::RawInput,
        hud: &Hud,
        progress: &(String, f32),
    ) -> Result<Outcome, Error> {
        self.graph[self.interface].run(input, |ui| hud.show(ui.ctx(), Some(progress), false));
        self.graph.render(&(), surface)
    }
}
