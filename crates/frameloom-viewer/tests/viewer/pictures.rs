//! Whole frames of the generated scene.

use frameloom::Optimizations;
use frameloom_passes::scene::Scene;
use frameloom_testing::Gpu;
use frameloom_viewer::{Pipeline, Renderer, showcase};
use std::sync::LazyLock;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
static SCENE: LazyLock<Scene> = LazyLock::new(showcase::scene);

fn renderer(gpu: &Gpu, pipeline: Pipeline) -> Renderer {
    let mut renderer = Renderer::new(&gpu.device, &gpu.queue, FORMAT, pipeline);
    renderer.load(&SCENE).unwrap();
    renderer.view().camera = SCENE.cameras[0];
    renderer
}

fn picture(gpu: &Gpu, renderer: &mut Renderer, frames: u32) -> Vec<u8> {
    let target = gpu.target(FORMAT, [160, 90]);
    for _ in 0..frames {
        renderer.render(&target).unwrap();
    }
    gpu.read_texture(&target, 0, 0)
}

/// For each channel of each pixel, from the least to the greatest.
fn differences(a: &[u8], b: &[u8]) -> Vec<u8> {
    let mut differences: Vec<_> = a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).collect();
    differences.sort_unstable();
    differences
}

#[test]
fn optimisations_and_executors_change_no_channel_by_more_than_two() {
    for pipeline in [Pipeline::Deferred, Pipeline::Forward] {
        let render = |optimizations, wants_vulkan: bool| {
            let gpu = Gpu::new();
            let mut renderer = renderer(&gpu, pipeline);
            // SAFETY: as in the viewer, whose passes these are.
            let is_native = wants_vulkan && unsafe { renderer.graph.enable_vulkan() };
            let settings = renderer.graph.settings_mut();
            (settings.optimizations, settings.tile_based) = (optimizations, true);
            let picture = picture(&gpu, &mut renderer, 2);
            let steps = renderer.graph.report().unwrap().steps;
            assert_eq!(steps.iter().any(|step| step.executor != "wgpu"), is_native);
            assert_eq!(steps.iter().any(|step| step.subpasses > 1), is_native && pipeline == Pipeline::Deferred);
            picture
        };
        let reference = render(Optimizations::NONE, false);
        for wants_vulkan in [false, true] {
            let worst = differences(&reference, &render(Optimizations::ALL, wants_vulkan)).pop().unwrap();
            assert!(worst <= 2, "{pipeline:?}, Vulkan {wants_vulkan}: {worst}");
        }
    }
}

#[test]
fn pixel_nodes_as_compute_change_no_channel_by_more_than_two() {
    let [drawn, dispatched] = [false, true].map(|prefer_compute| {
        let gpu = Gpu::new();
        let mut renderer = renderer(&gpu, Pipeline::Deferred);
        // SAFETY: as in the viewer, whose passes these are.
        _ = unsafe { renderer.graph.enable_vulkan() };
        renderer.graph.settings_mut().prefer_compute = prefer_compute;
        let picture = picture(&gpu, &mut renderer, 2);
        let report = renderer.graph.report().unwrap();
        let last = report.steps.iter().rfind(|step| !step.nodes.is_empty()).unwrap();
        assert_eq!(last.kind == "compute", prefer_compute, "{report}");
        picture
    });
    let worst = differences(&drawn, &dispatched).pop().unwrap();
    assert!(worst <= 2, "{worst}");
}

#[test]
fn the_pipelines_agree_except_at_edges() {
    let [deferred, forward] =
        [(Pipeline::Deferred, &["ssao", "taa"][..]), (Pipeline::Forward, &[])].map(|(pipeline, own)| {
            let gpu = Gpu::new();
            let mut renderer = renderer(&gpu, pipeline);
            own.iter().chain(&["exposure", "bloom"]).for_each(|effect| renderer.set_effect(effect, false).unwrap());
            picture(&gpu, &mut renderer, 1)
        });
    // Multisampling changes the pixels on edges, which are many in so small a picture.
    let differences = differences(&deferred, &forward);
    let [median, most] = [50, 75].map(|percent| differences[differences.len() * percent / 100]);
    assert!(median == 0 && most <= 2, "{median} {most}");
}

#[test]
fn each_effect_can_be_switched_between_frames_and_only_savings_leave_the_picture_as_it_was() {
    let gpu = Gpu::new();
    let mut renderer = renderer(&gpu, Pipeline::Deferred);
    let names: Vec<_> = renderer.effects().iter().map(|&(name, _)| name).collect();
    // These make each frame differ from the last, or take long on a software driver.
    let left_off = ["taa", "particles", "exposure", "shadows"];
    names.iter().for_each(|name| renderer.set_effect(name, !left_off.contains(name)).unwrap());
    let usual = picture(&gpu, &mut renderer, 1);
    for name in names {
        renderer.set_effect(name, left_off.contains(&name)).unwrap();
        let is_same = picture(&gpu, &mut renderer, 1) == usual;
        assert_eq!(is_same, ["prepass", "occlusion"].contains(&name), "{name}");
        renderer.set_effect(name, !left_off.contains(&name)).unwrap();
    }
    assert!(picture(&gpu, &mut renderer, 1) == usual);
}

#[test]
fn the_default_frame_merges_lighting_with_what_follows_and_fuses_the_last_effects() {
    let gpu = Gpu::new();
    let mut renderer = renderer(&gpu, Pipeline::Deferred);
    picture(&gpu, &mut renderer, 1);
    let report = renderer.graph.report().unwrap();
    let step_of = |node: &str| report.steps.iter().position(|step| step.nodes.iter().any(|name| name == node)).unwrap();
    assert_eq!(["sky", "transparent", "particles.draw"].map(step_of), [step_of("lighting"); 3]);
    assert_eq!(report.steps.last().unwrap().fused, [["bloom.mix", "tonemap", "grade", "vignette", "dither", "blit"]]);
}
