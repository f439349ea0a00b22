//! Pixel nodes that run as one shader.

use crate::support::*;

fn fused(report: &Report) -> Vec<String> {
    report.steps.iter().flat_map(|step| &step.fused).map(|names| names.join("+")).collect()
}

#[test]
fn a_fused_chain_clamps_and_drops_channels_as_its_formats_would() {
    each_variant(|rig| {
        let out = rig.out;
        let [half, srgb, r8] =
            [Rgba16Float, Rgba8UnormSrgb, R8Unorm].map(|format| rig.texture("between", Texture::new(format)));
        rig.add_pass(fill("source", [3.0, -2.0, 0.5, 1.0]).to(half));
        rig.add_pass(effect("to srgb", half, "vec4f(C.r, C.g, 0.0, 1.0)").to(srgb));
        rig.add_pass(effect("to r8", srgb, "vec4f(C.r * 0.2 - C.g, 1.0, 1.0, 0.0)").to(r8));
        rig.add_pass(effect("show", r8, "vec4f(C.r * 2.0, C.g + C.b, C.a, 1.0)").to(out));
        rig.frame();
        assert_eq!(rig.gpu.read_texture(&rig.target, 0, 0)[..4], [102, 0, 255, 255]);
        rig.plan_is(|plan| {
            assert_eq!((fused(plan), plan.memory.allocated), (vec!["source+to srgb+to r8+show".into()], 0))
        });
    });
}

#[test]
fn shaders_with_clashing_names_fuse_and_keep_their_own_parameters() {
    let shader = |fields: &str, body: &str| {
        let shared = format!("struct Params {{ {fields} }} @group(0) @binding(1) var<uniform> params: Params;");
        fragment(
            &format!("{SOURCE} {shared} fn apply(c: vec4f) -> vec4f {{ return {body}; }}"),
            "apply(textureLoad(source, at, 0))",
        )
    };
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.paint(Draw::new("scene").color(scene), RED, 0..2, 0.0);
        let add = Pixel::new("add", shader("color: vec4f", "c + params.color")).uniform("params", BLUE);
        let add = rig.add_pass(add.bind("source", scene).to(scene));
        let scale = Pixel::new("scale", shader("gain: f32", "vec4f(c.r * params.gain, c.gba)")).uniform("params", 0f32);
        let scale = rig.add_pass(scale.bind("source", scene).to(out));
        rig.expect("bbbb");
        rig[add].set("params", GREEN);
        rig[scale].set("params", 1f32);
        rig.expect("yygg");
        rig.plan_is(|plan| assert_eq!(fused(plan), ["add+scale"]));
    });
}

#[test]
fn forty_effects_split_at_the_binding_limits_and_say_so() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("black", [0.0; 4]).to(scene));
        let bindings = format!(
            "{SOURCE} @group(0) @binding(1) var own: texture_2d<f32>; @group(0) @binding(2) var<uniform> step: f32;"
        );
        let shader = fragment(&bindings, "textureLoad(source, at, 0) + textureLoad(own, vec2i(), 0) + step / 255.0");
        for index in 0..40 {
            let own = rig.gpu.target(Rgba8Unorm, [1, 1]).create_view(&Default::default());
            let effect = Pixel::new(&format!("e{index}"), shader.clone()).uniform("step", (index % 4) as f32);
            rig.add_pass(effect.bind("source", scene).bind("own", &own).to(if index == 39 { out } else { scene }));
        }
        assert_eq!(rig.red(), 60);
        rig.plan_is(|plan| {
            assert_eq!(fused(plan).len(), 4);
            assert!(
                plan.nodes
                    .iter()
                    .filter_map(|node| node.not_fused.as_ref())
                    .any(|why| why.contains("max_uniform_buffers"))
            );
        });
    });
}

#[test]
fn a_fused_shader_knows_the_size_of_a_vanished_input_after_a_resize() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("black", [0.0; 4]).to(scene));
        rig.add_pass(effect("width", scene, "C + f32(textureDimensions(source).x) / 255.0").to(out));
        assert_eq!(rig.red(), 4);
        rig.resize([9, 3]);
        assert_eq!(rig.red(), 9);
        rig.plan_is(|plan| assert_eq!(fused(plan), ["black+width"]));
    });
}

#[test]
fn what_cannot_be_proven_runs_unfused_and_the_report_says_why() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("source", RED).to(scene));
        rig.add_pass(show("neighbour", scene).to(out));
        rig.expect("rrrr");
        rig.plan_is(|plan| {
            assert!(fused(plan).is_empty());
            assert!(plan.nodes[0].not_fused.as_ref().unwrap().contains("neighbour"));
        });
    });
}

#[test]
fn a_sample_at_the_own_uv_fuses_only_while_the_sizes_are_equal() {
    let shader = "@group(0) @binding(0) var source: texture_2d<f32>; @group(0) @binding(1) var linear: sampler;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return textureSample(source, linear, uv); }";
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.texture("scene", Texture::new(Rgba16Float)));
        rig.add_pass(fill("source", GREEN).to(scene));
        rig.add_pass(
            Pixel::new("scale", Shader::new("scale", shader))
                .bind("source", scene)
                .bind("linear", Sampler::LINEAR)
                .to(out),
        );
        for (scale, groups) in [(1.0, 1), (0.5, 0), (1.0, 1)] {
            rig.set_render_scale(scale);
            rig.expect("gggg");
            rig.plan_is(|plan| assert_eq!(fused(plan).len(), groups));
        }
    });
}

#[test]
fn channels_can_be_swapped_between_half_float_intermediates() {
    each_variant(|rig| {
        let (out, half) = (rig.out, rig.texture("half", Texture::new(Rgba16Float)));
        rig.add_pass(Pixel::new("constant", fragment("", "vec4f(1.0, 0.25, 0.0, 0.5)")).to(half));
        rig.add_pass(effect("swap", half, "C.grba").to(half));
        rig.add_pass(effect("show", half, "vec4f(C.rgb, 1.0)").to(out));
        rig.frame();
        assert_eq!(rig.gpu.read_texture(&rig.target, 0, 0)[..4], [64, 255, 0, 255]);
    });
}

#[test]
fn fused_effects_may_each_branch_on_their_own_parameters() {
    let bindings = format!(
        "{SOURCE} @group(0) @binding(1) var<uniform> on: u32;
        fn step(c: vec4f) -> vec4f {{ if on == 1u {{ return c + 1.0 / 255.0; }} return c; }}"
    );
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.texture("scene", Texture::new(Rgba16Float)));
        rig.add_pass(fill("black", [0.0; 4]).to(scene));
        for index in 0..6u32 {
            let effect = Pixel::new("effect", fragment(&bindings, "step(textureLoad(source, at, 0))"));
            rig.add_pass(effect.uniform("on", index % 2).bind("source", scene).to(if index == 5 {
                out
            } else {
                scene
            }));
        }
        assert_eq!(rig.red(), 3);
    });
}
