//! Optimised shaders that are awkward to build, or cannot be built.

use crate::support::*;

fn fused(report: &Report) -> usize {
    report.steps.iter().map(|step| step.fused.len()).sum()
}

#[test]
fn a_fused_shader_that_wgpu_refuses_is_dropped_with_its_reason() {
    // Each node's group fits. The planner does not count the fused shader's.
    let limits = wgpu::Limits { max_bindings_per_bind_group: 3, ..Default::default() };
    let bindings =
        format!("{SOURCE} @group(0) @binding(1) var<uniform> a: vec4f; @group(0) @binding(2) var<uniform> b: vec4f;");
    let shader = fragment(&bindings, "textureLoad(source, at, 0) + a * b");
    each_variant_on(&Gpu::with(wgpu::Features::empty(), limits), |rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("red", RED).to(scene));
        for (name, color, target) in [("green", GREEN, scene), ("blue", BLUE, out)] {
            rig.add_pass(
                Pixel::new(name, shader.clone())
                    .bind("source", scene)
                    .uniform("a", color)
                    .uniform("b", WHITE)
                    .to(target),
            );
        }
        rig.expect("wwww");
        rig.expect("wwww");
        rig.plan_is(|plan| {
            assert_eq!(fused(plan), 0);
            let reason = plan.nodes[1].not_fused.as_ref().unwrap();
            assert!(reason.contains("its fused shader could not be built") && !reason.contains('\n'), "{reason}");
        });
        assert!(rig.take_failures().is_empty());
    });
}

#[test]
#[cfg(feature = "vulkan")]
fn a_subpass_form_that_naga_refuses_is_dropped_with_its_reason() {
    // The gather is never seen, so the proof lets it be. But a subpass input of depth cannot stand in for it.
    let shader = fragment(
        "@group(0) @binding(0) var depth: texture_depth_2d; @group(0) @binding(1) var nearest: sampler; const WIDE = false;",
        "vec4f(select(textureLoad(depth, at, 0), textureGather(depth, nearest, p.xy).x, WIDE), 0, 0, 1)",
    );
    each_variant(|rig| {
        let (out, depth) = (rig.out, rig.depth("depth"));
        rig.add_pass(depth_only(Draw::new("prepass").depth(depth), 0..2, 0.0));
        rig.add_pass(Pixel::new("fog", shader.clone()).bind("depth", depth).bind("nearest", Sampler::NEAREST).to(out));
        rig.expect("..rr");
        if rig.settings().tile_based {
            let report = rig.report().unwrap().to_string();
            assert!(report.contains("its shader with subpass inputs could not be built"), "{report}");
        }
    });
}

#[test]
fn a_mistake_in_a_fused_node_is_its_own_error_and_costs_no_fusion_once_mended() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        let asset = rig.gpu.target(Rgba8Unorm, [1, 1]);
        let view = asset.create_view(&Default::default());
        asset.destroy();
        let shader = fragment(SOURCE, "textureLoad(source, vec2i(), 0) + vec4f(1, 0, 0, 1)");
        let first = rig.add_pass(Pixel::new("first", shader.clone()).bind("source", &view).to(scene));
        let last = rig.add_pass(effect("last", scene, "C").to(out));
        rig.expect_error(&["\"first\"", "destroyed"]);

        let view = rig.gpu.target(Rgba8Unorm, [1, 1]).create_view(&Default::default());
        rig.set_enabled(first, false);
        rig.set_enabled(last, false);
        rig.add_pass(Pixel::new("first", shader).bind("source", &view).to(scene));
        rig.add_pass(effect("last", scene, "C").to(out));
        rig.expect("rrrr");
        rig.plan_is(|plan| assert_eq!(fused(plan), 1));
    });
}

#[test]
fn a_missing_feature_is_an_error_of_plan_that_names_it() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (out, target) = (rig.out, rig.target.clone());
    rig.add_pass(
        Pixel::new("half", Shader::new("first", "const A = 1;").and(fragment("\nenable f16;", "vec4f(vec4h(A))")))
            .to(out),
    );
    let message = rig.plan(&target).unwrap_err().to_string();
    assert!(message.contains("test.wgsl:2") && message.contains("Features::SHADER_F16"), "{message}");
}

#[test]
fn loads_at_unsigned_coordinates_are_valid_on_a_device_without_robust_images() {
    Gpu::minimal(|gpu| {
        each_variant_on(gpu, |rig| {
            let (out, scene) = (rig.out, rig.color("scene"));
            rig.paint(Draw::new("scene").color(scene), RED, 0..1, 0.0);
            rig.add_pass(effect("mirror", scene, "textureLoad(source, vec2u(3 - u32(p.x), 0), 0u)").to(out));
            rig.expect("...r");
        });
    });
}

#[test]
fn one_texture_under_two_names_is_one_subpass_input() {
    let bindings = format!("{SOURCE} @group(0) @binding(1) var again: texture_2d<f32>;");
    let shader = fragment(&bindings, "textureLoad(source, at, 0) + textureLoad(again, at, 0).brga");
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.paint(Draw::new("scene").color(scene), RED, 0..2, 0.0);
        rig.add_pass(Pixel::new("light", shader.clone()).bind("source", scene).bind("again", scene).to(out));
        rig.expect("yy..");
        rig.plan_is(|plan| assert_eq!(steps(plan).len() == 1, rig.settings().tile_based));
    });
}
