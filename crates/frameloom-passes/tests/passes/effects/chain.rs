use super::*;
use frameloom::wgpu;
use frameloom::{Optimizations, PassId};
use frameloom_passes::{AutoExposure, Bloom, Dither, Fxaa, Grade, Ssao, Taa, ToneMap, Vignette};

/// Every effect, with FXAA last in the list.
fn rig() -> (Rig, Vec<PassId>) {
    let mut rig = Rig::with([80, 64], TextureFormat::Rgba8UnormSrgb, 1);
    let Rig { graph, color, depth, camera, .. } = &mut rig;
    let (color, depth, camera) = (*color, *depth, *camera);
    let exposure = graph.texture("exposure", AutoExposure::texture());
    let occlusion = graph.texture("ao", Ssao::texture());
    let ssao = graph.add_pass(Ssao::new(depth, occlusion, camera));
    let multiply = wgpu::BlendComponent { src_factor: wgpu::BlendFactor::Dst, ..wgpu::BlendComponent::REPLACE };
    let shader = "@group(0) @binding(0) var ao: texture_2d<f32>;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            return textureLoad(ao, vec2i(uv * vec2f(textureDimensions(ao))), 0).rrra;
        }";
    let shade = Pixel::new("shade", Shader::new("shade", shader)).bind("ao", occlusion.or([1.0; 4]));
    graph.add_pass(shade.blend(wgpu::BlendState { color: multiply, alpha: multiply }).to(color));
    let mut effects: Vec<PassId> = vec![
        ssao.into(),
        graph.add_pass(Taa::new(color, depth, camera)).into(),
        graph.add_pass(AutoExposure::new(color, exposure, camera)).into(),
        graph.add_pass(Bloom::new(color)).into(),
        graph.add_pass(ToneMap::new(color).auto_exposure(exposure)).into(),
        graph.add_pass(Grade::new(color)).into(),
        graph.add_pass(Vignette::new(color)).into(),
        graph.add_pass(Dither::new(color)).into(),
    ];
    effects.push(graph.insert_after(effects[4], Fxaa::new(color)).into());
    rig.show(color);
    (rig, effects)
}

fn scene(x: u32, y: u32) -> Vec4 {
    (noise(x / 3, y / 3) * (x as f32 / 10.0 - 5.0).exp2()).extend(0.02 + 0.002 * noise(x / 8, y / 8).x)
}

#[test]
fn bloom_and_all_that_follows_it_run_as_one_shader() {
    let (mut rig, effects) = rig();
    rig.graph.set_enabled(effects[8], false);
    rig.render();
    let report = rig.graph.report().unwrap();
    let chain = ["bloom.mix", "tonemap", "grade", "vignette", "dither", "blit"];
    assert_eq!(report.steps.last().unwrap().fused, [chain], "{report}");
}

#[test]
fn any_choice_of_effects_at_any_size_looks_the_same_without_optimisations() {
    let mut rigs = [rig(), rig()];
    rigs[1].0.graph.set_optimizations(Optimizations::NONE);
    let sizes = [[80, 64], [80, 64], [1, 1], [33, 2], [67, 71]];
    let choices = [0xff, 0xff, 0x1ff, 0x1ff, 0, 0x1ff].into_iter().chain((0..9).map(hash));
    for (size, choice) in sizes.into_iter().cycle().zip(choices) {
        let [optimised, reference] = rigs.each_mut().map(|(rig, effects)| {
            (0..).zip(&*effects).for_each(|(bit, &effect)| rig.graph.set_enabled(effect, choice >> bit & 1 == 1));
            rig.size = size;
            rig.graph.set(rig.camera, CameraUniform::new(&Camera::default(), size));
            rig.paint_with_depth(scene);
            rig.render()
        });
        assert!(reference.mean().max_element() > 0.01, "{choice:#x} at {size:?} is black");
        // FXAA chooses between directions, and where two tie, the last bit of its input decides.
        let allowed = if choice >> 8 & 1 == 1 { optimised.pixels.len() / 100 } else { 0 };
        let differing = optimised.errors(|x, y| reference.at(x, y)).filter(|&error| error > 2.01 / 255.0).count();
        assert!(differing <= allowed, "{differing} pixels differ for {choice:#x} at {size:?}");
    }
}
