//! Pixel nodes that run as dispatches.

use crate::support::*;

const SAMPLED: &str = "@group(0) @binding(0) var source: texture_2d<f32>; @group(0) @binding(1) var linear: sampler;";

fn blur(source: TextureHandle, sampler: Sampler) -> Pixel {
    let shader = format!(
        "{SAMPLED} @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {{
            let step = 0.5 / vec2f(textureDimensions(source));
            return (textureSample(source, linear, uv - step) + textureSample(source, linear, uv + step)) / 2;
        }}"
    );
    Pixel::new("blur", Shader::new("blur", shader)).bind("source", source).bind("linear", sampler)
}

fn dispatched(rig: &Rig) -> Vec<String> {
    let report = rig.report().unwrap();
    report.steps.into_iter().filter(|step| step.kind == "compute").flat_map(|step| step.nodes).collect()
}

fn output(rig: &mut Rig, usage: wgpu::TextureUsages) {
    rig.target = rig.gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 11, height: 9, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: Rgba8Unorm,
        usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        ..frameloom::compat::TEXTURE
    });
}

#[test]
fn a_chain_is_dispatched_to_any_target_that_can_be_stored_or_copied_to() {
    use wgpu::TextureUsages as Usages;
    let gpu = Gpu::new();
    for (between, usage, count) in [
        (Rgba16Float, Usages::STORAGE_BINDING, 4),
        (Rgba8UnormSrgb, Usages::COPY_DST, 4),
        (Rgba16Float, Usages::empty(), 2),
    ] {
        let build = |rig: &mut Rig| {
            output(rig, usage);
            let (out, scene) = (rig.out, rig.texture("scene", Texture::new(between)));
            rig.add_pass(ramp("ramp").to(scene));
            rig.add_pass(effect("turn", scene, "C.gbra").to(scene));
            let blurred = rig.texture("blurred", Texture::new(Rgba16Float));
            rig.add_pass(blur(scene, Sampler::LINEAR).to(blurred));
            rig.add_pass(effect("dim", blurred, "C * 0.75").to(out));
        };
        each_as_unoptimised(&gpu, build, |rig| {
            assert_eq!(dispatched(rig).len(), if rig.settings().prefer_compute { count } else { 0 });
        });
    }
}

#[test]
fn bgra_is_drawn_where_the_device_cannot_store_without_a_format() {
    Gpu::minimal(|gpu| {
        let build = |rig: &mut Rig| {
            let (out, scene) = (rig.out, rig.texture("scene", Texture::new(Bgra8Unorm)));
            rig.add_pass(ramp("ramp").to(scene));
            rig.add_pass(blur(scene, Sampler::LINEAR).to(out));
        };
        each_as_unoptimised(gpu, build, |rig| assert!(!dispatched(rig).contains(&"ramp".into())));
    });
}

#[test]
fn several_targets_of_any_storable_format_are_filled_at_once() {
    let shader = "struct Three { @location(2) count: u32, @location(0) color: vec4f, @location(1) level: f32 }
        @fragment fn main(@builtin(position) p: vec4f) -> Three {
            return Three(u32(p.x), textureLoad(source, vec2i(p.xy), 0), p.y / 4);
        }";
    let bindings =
        "@group(0) @binding(1) var level: texture_2d<f32>; @group(0) @binding(2) var count: texture_2d<u32>;";
    let sum = "vec4f(textureLoad(source, at, 0).xy, textureLoad(level, at, 0).x, f32(textureLoad(count, at, 0).x) / 4)";
    let build = |rig: &mut Rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        let [color, level, count] = [Rgba8UnormSrgb, R8Unorm, R32Uint].map(|it| rig.texture("part", Texture::new(it)));
        rig.add_pass(ramp("ramp").to(scene));
        let split = Pixel::new("split", Shader::new("split", format!("{SOURCE} {shader}"))).bind("source", scene);
        rig.add_pass(split.to(color).to(level).to(count));
        let join = Pixel::new("join", fragment(&format!("{SOURCE} {bindings}"), sum));
        rig.add_pass(join.bind("source", color).bind("level", level).bind("count", count).to(out));
    };
    each_as_unoptimised(&Gpu::best(), build, |rig| {
        assert_eq!(dispatched(rig).len(), if rig.settings().prefer_compute { 3 } else { 0 });
    });
}

#[test]
fn a_history_keeps_its_contents_when_its_writer_starts_and_stops_being_dispatched() {
    each_variant(|rig| {
        let (out, sum) = (rig.out, rig.texture("sum", color().history()));
        rig.add_pass(add_red("add", sum.previous(), 10).to(sum));
        rig.add_pass(show("show", sum).to(out));
        for (frame, prefer_compute) in (1..).zip([false, false, true, true, true, false]) {
            rig.settings_mut().prefer_compute = prefer_compute;
            assert_eq!(rig.red(), 10 * frame);
        }
    });
}

#[test]
fn an_srgb_output_is_encoded_once() {
    let gpu = Gpu::new();
    let [drawn, dispatched] = [false, true].map(|prefer_compute| {
        let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba8UnormSrgb);
        graph.settings_mut().prefer_compute = prefer_compute;
        graph.add_pass(ramp("ramp").to(graph.output()));
        let target = gpu.target(Rgba8UnormSrgb, [9, 3]);
        graph.render(&(), &target).unwrap();
        assert_eq!(graph.report().unwrap().steps[0].kind == "compute", prefer_compute);
        gpu.read_texture(&target, 0, 0)
    });
    assert!(drawn.iter().zip(&dispatched).all(|(a, b)| a.abs_diff(*b) <= 1), "{dispatched:?} should be {drawn:?}");
}

#[test]
fn what_needs_the_rasteriser_is_drawn_and_the_report_says_why() {
    let gpu = Gpu::new();
    let mixed = Sampler { min: wgpu::FilterMode::Nearest, ..Sampler::LINEAR };
    type Make = dyn Fn(TextureHandle) -> Pixel;
    let cases: [(&Make, &str); 4] = [
        (&|scene| effect("slope", scene, "C + dpdx(p.x * p.x) / 32"), "derivative"),
        (&move |scene| blur(scene, mixed), "`linear` samples `source`"),
        (&|scene| effect("part", scene, "C").scissor(1, 0, 2, 2), "scissor"),
        (&|scene| effect("add", scene, "C").blend(ADD), "overwrite"),
    ];
    for (make, cause) in cases {
        let build = |rig: &mut Rig| {
            let (out, scene, result) = (rig.out, rig.color("scene"), rig.color("result"));
            rig.add_pass(ramp("ramp").to(scene));
            rig.add_pass(make(scene).to(result));
            rig.add_pass(show("show", result).to(out));
        };
        each_as_unoptimised(&gpu, build, |rig| {
            let reason = rig.report().unwrap().nodes[1].not_compute.clone();
            assert_eq!(
                reason.as_ref().is_some_and(|it| it.contains(cause)),
                rig.settings().prefer_compute,
                "{reason:?}"
            );
        });
    }
}

#[test]
fn the_switch_and_the_setting_take_effect_in_the_next_frame() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (out, scene) = (rig.out, rig.color("scene"));
    rig.add_pass(fill("red", RED).to(scene));
    rig.add_pass(show("show", scene).to(out));
    for (prefers, is_on) in [(false, true), (true, true), (true, false)] {
        rig.settings_mut().prefer_compute = prefers;
        rig.set_optimizations(if is_on {
            Optimizations::ALL
        } else {
            Optimizations::ALL.without(Optimization::Compute)
        });
        rig.expect("rrrr");
        assert_eq!(dispatched(&rig).contains(&"red".into()), prefers && is_on);
    }
}
