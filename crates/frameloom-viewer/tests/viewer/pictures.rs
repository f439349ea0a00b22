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
fn optimisations_change_no_channel_by_more_than_two() {
    for pipeline in [Pipeline::Deferred, Pipeline::Forward] {
        let [reference, optimised] = [Optimizations::NONE, Optimizations::ALL].map(|optimizations| {
            let gpu = Gpu::new();
            let mut renderer = renderer(&gpu, pipeline);
            let settings = renderer.graph.settings_mut();
            (settings.optimizations, settings.tile_based) = (optimizations, true);
            picture(&gpu, &mut renderer, 2)
        });
        let worst = differences(&reference, &optimised).pop().unwrap();
        assert!(worst <= 2, "{pipeline:?}: {worst}");
    }
}
