//! All that it takes to host a graph in eframe.

use eframe::{egui, egui_wgpu, wgpu};
use frameloom::{Canvas, Error, Graph};

pub fn viewport(ui: &mut egui::Ui, graph: &mut Graph, canvas: &mut Canvas) -> Result<egui::Response, Error> {
    let (rect, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::drag());
    canvas.resize([rect.width(), rect.height()].map(|side| (side * ui.pixels_per_point()).round() as u32));
    graph.render(&(), &mut *canvas)?;
    ui.painter().add(egui_wgpu::Callback::new_paint_callback(rect, Paint(canvas.clone())));
    Ok(response)
}

struct Paint(Canvas);

impl egui_wgpu::CallbackTrait for Paint {
    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        _: &egui_wgpu::CallbackResources,
    ) {
        self.0.paint(pass);
    }
}
