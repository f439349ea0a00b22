//! Pixel nodes that blend, discard or leave channels alone fuse into their readers.

use wgpu::{BlendComponent, BlendFactor, BlendOperation, BlendState, ColorWrites};

use crate::support::*;

fn overlay(discards: bool) -> Pixel {
    let discard = if discards { "if i32(p.x + p.y) % 3 == 0 { discard; }" } else { "" };
    let source = format!(
        "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {{
            {discard} return vec4f(0.9 - p.x * 0.2, p.y * 0.3, 1.25, p.x * 0.25);
        }}"
    );
    Pixel::new("overlay", Shader::new("overlay", source))
}

fn blending(src_factor: BlendFactor, dst_factor: BlendFactor, operation: BlendOperation) -> BlendState {
    let component = BlendComponent { src_factor, dst_factor, operation };
    BlendState { color: component, alpha: component }
}

#[test]
fn every_way_of_drawing_over_a_pixel_node_joins_its_shader() {
    let overlays = [
        overlay(true),
        overlay(false).blend(BlendState::ALPHA_BLENDING),
        overlay(true).blend(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        overlay(false).blend(blending(
            BlendFactor::OneMinusDst,
            BlendFactor::DstAlpha,
            BlendOperation::ReverseSubtract,
        )),
        overlay(false).blend(blending(BlendFactor::One, BlendFactor::One, BlendOperation::Min)),
        overlay(false).target(0, None, ColorWrites::RED | ColorWrites::ALPHA),
    ];
    let gpu = Gpu::new();
    for (overlay, format) in overlays.iter().zip([Rgba8Unorm, Rgba16Float, Rgb10a2Unorm].into_iter().cycle()) {
        let build = |rig: &mut Rig| {
            let (out, scene) = (rig.out, rig.texture("scene", Texture::new(format)));
            rig.add_pass(ramp("ramp").to(scene));
            rig.add_pass(overlay.clone().to(scene));
            rig.add_pass(effect("show", scene, "C.gbra * 0.75").to(out));
        };
        each_as_unoptimised(&gpu, build, |rig| {
            rig.plan_is(|plan| assert_eq!(plan.steps[0].fused, [["ramp", "overlay", "show"]]));
        });
    }
}

#[test]
fn a_fused_blend_reads_what_a_draw_left() {
    let gpu = Gpu::new();
    for format in [Rgba8UnormSrgb, Rg8Unorm] {
        let build = |rig: &mut Rig| {
            let (out, scene) = (rig.out, rig.texture("scene", Texture::new(format)));
            rig.paint(Draw::new("paint").color(scene), [0.5, 0.25, 1.0, 0.5], 1..3, 0.0);
            rig.add_pass(overlay(true).blend(BlendState::ALPHA_BLENDING).to(scene));
            rig.add_pass(effect("show", scene, "C * 0.5").to(out));
        };
        each_as_unoptimised(&gpu, build, |rig| {
            rig.plan_is(|plan| assert_eq!(plan.steps.last().unwrap().fused, [["overlay", "show"]]));
        });
    }
}

#[test]
fn a_discard_over_a_plain_clear_needs_no_texture() {
    let gpu = Gpu::new();
    for (clear, fuses) in [(GREEN, true), ([0.0, 0.5, 0.0, 1.0], false)] {
        let build = |rig: &mut Rig| {
            let (out, scene) = (rig.out, rig.color("scene"));
            rig.add_pass(overlay(true).to(scene.clear_to(clear)));
            rig.add_pass(effect("show", scene, "C").to(out));
        };
        each_as_unoptimised(&gpu, build, |rig| {
            rig.plan_is(|plan| match &plan.nodes[0].not_fused {
                None => assert!(fuses && plan.memory.allocated == 0),
                Some(reason) => assert!(!fuses && reason.contains("clear colour"), "{reason}"),
            });
        });
    }
}

#[test]
fn a_blend_whose_reader_writes_its_target_again_starts_from_the_old_contents() {
    let build = |rig: &mut Rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.paint(Draw::new("paint").color(scene), [0.5, 0.25, 1.0, 0.5], 1..3, 0.0);
        rig.add_pass(overlay(false).blend(BlendState::ALPHA_BLENDING).to(scene));
        rig.add_pass(effect("turn", scene, "C.gbra").to(scene));
        rig.add_pass(show("show", scene).to(out));
    };
    each_as_unoptimised(&Gpu::new(), build, |rig| {
        rig.plan_is(|plan| assert!(plan.steps.iter().any(|step| step.fused == [["overlay", "turn"]])));
    });
}
