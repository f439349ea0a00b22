//! A graph that records inside egui's callbacks, with egui's own renderer and one submit.

use eframe::{
    egui::{self, Color32, Rect, pos2},
    egui_wgpu::{Callback, CallbackResources, CallbackTrait, Renderer, ScreenDescriptor},
    wgpu::{self, TextureFormat::Rgba8Unorm},
};
use frameloom::{Canvas, Graph, Pixel, Shader};

#[derive(Clone, Copy)]
enum Commands {
    GivenBack,
    InEguisEncoder,
}

impl CallbackTrait for Commands {
    fn prepare(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let (graph, canvas) = resources.get_mut::<(Graph, Canvas)>().unwrap();
        match self {
            Self::GivenBack => graph.record(&(), canvas).unwrap().unwrap().hand_over().unwrap(),
            Self::InEguisEncoder => graph.record_into(encoder, &(), canvas).map(|_| Vec::new()).unwrap(),
        }
    }

    fn paint(&self, _: egui::PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, resources: &CallbackResources) {
        resources.get::<(Graph, Canvas)>().unwrap().1.paint(pass);
    }
}

#[test]
fn the_graphs_picture_lies_between_eguis_shapes() {
    let gpu = frameloom_testing::Gpu::new();
    let (device, queue, target) = (&gpu.device, &gpu.queue, gpu.target(Rgba8Unorm, [8, 1]));
    let mut graph: Graph = Graph::new(device, queue, Rgba8Unorm);
    let ramp = "@group(0) @binding(0) var<uniform> base: f32;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return vec4f(base + floor(at.x)) / 255.0; }";
    let ramp = graph.add_pass(Pixel::new("ramp", Shader::new("ramp", ramp)).uniform("base", 0f32).to(graph.output()));
    let mut canvas = Canvas::new(Rgba8Unorm, Rgba8Unorm);
    canvas.resize([4, 1]);
    let (context, mut renderer) = (egui::Context::default(), Renderer::new(device, Rgba8Unorm, Default::default()));
    renderer.callback_resources.insert((graph, canvas));

    for (commands, base) in [(Commands::GivenBack, 10u8), (Commands::InEguisEncoder, 20)] {
        renderer.callback_resources.get_mut::<(Graph, Canvas)>().unwrap().0[ramp].set("base", f32::from(base));
        let columns = |from, to| Rect::from_min_max(pos2(from, 0.0), pos2(to, 1.0));
        let mut output = context.run_ui(Default::default(), |ui| {
            let fill = |area, color| {
                let mut mesh = egui::Mesh::default();
                mesh.add_colored_rect(area, color);
                ui.painter().add(mesh);
            };
            fill(columns(0.0, 8.0), Color32::RED);
            ui.painter().add(Callback::new_paint_callback(columns(2.0, 6.0), commands));
            fill(columns(5.0, 7.0), Color32::BLACK);
        });
        for (&id, changes) in &output.textures_delta.set {
            changes.iter().for_each(|change| renderer.update_texture(device, queue, id, change));
        }
        output.textures_delta.clear();
        let primitives = context.tessellate(output.shapes, 1.0);
        let screen = ScreenDescriptor { size_in_pixels: [8, 1], pixels_per_point: 1.0 };
        let mut encoder = device.create_command_encoder(&Default::default());
        let given_back = renderer.update_buffers(device, queue, &mut encoder, &primitives, &screen);
        let (view, ops) = (&target.create_view(&Default::default()), Default::default());
        let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
        renderer.render(&mut encoder.begin_render_pass(&pass).forget_lifetime(), &primitives, &screen);
        queue.submit(given_back.into_iter().chain([encoder.finish()]));

        let reds: Vec<_> = gpu.read_texture(&target, 0, 0).into_iter().step_by(4).collect();
        assert_eq!(reds, [255, 255, base, base + 1, base + 2, 0, 0, 255]);
    }
}
