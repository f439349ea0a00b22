//! A user's own egui, as a pass.

use frameloom::{Graph, PassHandle, Texture, wgpu::TextureFormat::*};
use frameloom_bench::gpu::Executor;
use frameloom_inspect::{
    Egui,
    egui::{self, Color32, ColorImage, RawInput, Rect, TextureId, TextureOptions, Ui, pos2},
};
use frameloom_testing::Gpu;

use crate::frames::fill;

const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

fn columns(from: f32, to: f32) -> Rect {
    Rect::from_min_max(pos2(from, 0.0), pos2(to, 1.0))
}

fn image(ui: &Ui, texture: TextureId, area: Rect, uv: Rect) {
    ui.ctx().layer_painter(egui::LayerId::background()).image(texture, area, uv, Color32::WHITE);
}

/// Runs the interface, renders eight columns and gives their red codes.
fn reds(gpu: &Gpu, graph: &mut Graph, pass: PassHandle<Egui>, interface: impl FnMut(&mut Ui)) -> Vec<u8> {
    let target = graph.create_target([8, 1]).unwrap();
    graph[pass].run(RawInput::default(), interface);
    graph.render(&(), &target).unwrap();
    gpu.read_texture(&target, 0, 0).into_iter().step_by(4).collect()
}

#[test]
fn images_follow_their_options_and_their_changes_on_any_kind_of_target() {
    let gpu = Gpu::new();
    for (executor, format) in Executor::available(&gpu.device).into_iter().zip([Rgba8UnormSrgb, Rgba8Unorm]) {
        let mut graph: Graph = executor.graph(&gpu.device, format).unwrap();
        let pass = graph.add_pass(Egui::new(graph.output()));
        let grey = |size, codes: &[u8]| ColorImage::from_gray(size, codes);
        let options = TextureOptions::NEAREST_MIRRORED_REPEAT;
        let mut picture = graph[pass].context().load_texture("picture", grey([2, 2], &[0, 0, 50, 100]), options);
        let (id, lower_row_twice) = (picture.id(), Rect::from_min_max(pos2(0.0, 0.75), pos2(2.0, 0.75)));
        let show = |ui: &mut Ui| image(ui, id, columns(0.0, 8.0), lower_row_twice);
        assert_eq!(reds(&gpu, &mut graph, pass, show), [50, 50, 100, 100, 100, 100, 50, 50]);
        picture.set_partial([1, 1], grey([1, 1], &[200]), options);
        assert_eq!(reds(&gpu, &mut graph, pass, show), [50, 50, 200, 200, 200, 200, 50, 50]);
        picture.set(grey([2, 2], &[0, 0, 1, 2]), options);
        assert_eq!(reds(&gpu, &mut graph, pass, show), [1, 1, 2, 2, 2, 2, 1, 1]);
        picture.set(grey([1, 1], &[7]), options);
        assert_eq!(reds(&gpu, &mut graph, pass, show), [7; 8]);
        drop(picture);
        assert_eq!(reds(&gpu, &mut graph, pass, show), [7; 8], "an image is freed after its last picture");
        assert_eq!(reds(&gpu, &mut graph, pass, show), [0; 8]);
        assert!(graph.report().unwrap().nodes.iter().any(|node| node.name == "egui"));
    }
}

#[test]
fn textures_of_the_graph_are_shown_as_a_screen_would_show_them() {
    let gpu = Gpu::new();
    for executor in Executor::available(&gpu.device) {
        let mut graph: Graph = executor.graph(&gpu.device, Rgba8Unorm).unwrap();
        let textures = [Rgba8Unorm, Rgba16Float].map(|format| graph.texture("shown", Texture::new(format)));
        textures.iter().for_each(|&texture| _ = graph.add_pass(fill("grey", "0.2, 0.2, 0.2, 1.0").to(texture)));
        let pass = graph.add_pass(Egui::new(graph.output()));
        let ids = textures.map(|texture| graph[pass].texture(texture));
        let show = |ui: &mut Ui| {
            image(ui, ids[0], columns(0.0, 2.0), WHOLE);
            image(ui, ids[1], columns(2.0, 4.0), WHOLE);
            image(ui, TextureId::User(u64::MAX), columns(4.0, 6.0), WHOLE);
        };
        assert_eq!(reds(&gpu, &mut graph, pass, show), [51, 51, 124, 124, 0, 0, 0, 0]);
        graph[pass].forget_texture(textures[0]);
        assert_eq!(reds(&gpu, &mut graph, pass, show), [0, 0, 124, 124, 0, 0, 0, 0]);
        assert_eq!(graph.report().unwrap().culled.len(), 1);
        assert_eq!(graph[pass].texture(textures[1]), ids[1]);
    }
}

#[test]
fn the_screen_is_the_target_in_points_and_a_paint_callback_is_refused() {
    let gpu = Gpu::new();
    let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba8Unorm);
    let pass = graph.add_pass(Egui::new(graph.output()));
    reds(&gpu, &mut graph, pass, |_| ());
    let mut input = RawInput::default();
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(0.5);
    graph[pass].run(input, |ui| {
        assert_eq!(ui.ctx().content_rect().size(), egui::vec2(16.0, 2.0));
        ui.painter().add(egui::PaintCallback { rect: WHOLE, callback: std::sync::Arc::new(()) });
    });
    let error = graph.render(&(), &gpu.target(Rgba8Unorm, [8, 1])).unwrap_err().to_string();
    assert!(error.contains("\"egui\"") && error.contains("paint callbacks"), "{error}");
}
