//! Merging neither breaks a frame nor hides its mistakes, and effects in place keep what they leave alone.

use crate::support::*;

const SWAP: &str = "C.grba";

#[test]
fn a_dual_source_draw_runs_between_draws_to_two_targets() {
    let gpu = Gpu::with(wgpu::Features::DUAL_SOURCE_BLENDING, Default::default());
    each_variant_on(&gpu, |rig| {
        let (out, ids) = (rig.out, rig.texture("ids", color().persistent()));
        let both = |columns| Paint::new(Draw::new("both").color(out).color(ids), BLUE, columns, 0.0);
        rig.add_pass(both(0..2).with(|pipeline| pipeline.fragment("two")));
        let text = "enable dual_source_blending;
            struct Two { @location(0) @blend_src(0) color: vec4f, @location(0) @blend_src(1) mask: vec4f }
            @fragment fn main() -> Two { return Two(vec4f(1), vec4f(1, 0, 0, 1)); }";
        let (src_factor, dst_factor) = (wgpu::BlendFactor::Src1, wgpu::BlendFactor::OneMinusSrc1);
        let masked = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
        let blend = wgpu::BlendState { color: masked, alpha: masked };
        rig.add_pass(Pixel::new("text", Shader::new("text", text)).blend(blend).to(out));
        rig.add_pass(both(3..4).with(|pipeline| pipeline.fragment("two")));
        rig.expect("mmrb");
    });
}

#[test]
fn a_raw_node_inherits_no_pipeline_from_the_node_that_it_merges_with() {
    each_variant(|rig| {
        let count = rig.buffer("count", Buffer::new(4).persistent());
        let shader = compute("@group(0) @binding(0) var<storage, read_write> count: u32;", "count += 1u;");
        rig.add_pass(Dispatch::new("count", shader).bind("count", count).groups(1, 1, 1));
        let forgetful = rig.add_raw_compute(Raw::new("forgetful").side_effect(), |pass, _| {
            pass.dispatch_workgroups(1, 1, 1);
            Ok(())
        });
        rig.expect_error(&["forgetful"]);
        rig.remove_pass(forgetful);

        let out = rig.out;
        rig.paint(Draw::new("paint").color(out), RED, 0..2, 0.0);
        let forgetful = rig.add_raw_render(Raw::new("forgetful").color(out), |pass, _| {
            pass.draw(0..6, 0..1);
            Ok(())
        });
        rig.expect_error(&["forgetful"]);
        rig.remove_pass(forgetful);
        rig.expect("rr..");
    });
}

#[test]
fn an_effect_in_place_under_a_scissor_applies_once_and_leaves_the_rest() {
    for on_output in [false, true] {
        each_variant(|rig| {
            let out = rig.out;
            let canvas = if on_output { out } else { rig.color("canvas") };
            for view in [0, 2] {
                rig.add_pass(fill("view", RED).scissor(view, 0, 2, 2).to(canvas));
                rig.add_pass(effect("swap", canvas, SWAP).scissor(view, 0, 1, 2).to(canvas));
            }
            if !on_output {
                rig.add_pass(effect("show", canvas, "C").to(out));
            }
            rig.expect("grgr");
            rig.expect("grgr");
        });
    }
}

#[test]
fn an_effect_in_place_may_be_masked_in_any_way() {
    use wgpu::{CompareFunction::*, StencilOperation::*};
    fn stencil(compare: wgpu::CompareFunction, pass_op: wgpu::StencilOperation) -> wgpu::StencilState {
        let face = wgpu::StencilFaceState { compare, pass_op, ..Default::default() };
        wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0xff }
    }
    type Mask = fn(TextureHandle, TextureHandle) -> Pixel;
    let cases: [(Mask, &str); 4] = [
        (|canvas, z| effect("swap", canvas, SWAP).stencil_read(z).stencil_state(stencil(NotEqual, Keep)), "ggrr"),
        (|canvas, z| effect("swap", canvas, SWAP).depth_read(z).depth_compare(Less), "rrgg"),
        (|canvas, _| effect("swap", canvas, SWAP).blend(ADD), "yyyy"),
        (
            |canvas, _| {
                let main = "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
                    if p.x < 1.0 { discard; }
                    return textureLoad(source, vec2i(p.xy), 0).grba;
                }";
                Pixel::new("swap", Shader::new("swap", format!("{SOURCE}{main}"))).bind("source", canvas)
            },
            "rggg",
        ),
    ];
    for (mask, columns) in cases {
        each_variant(|rig| {
            let (out, canvas) = (rig.out, rig.color("canvas"));
            let z = rig.texture("z", Texture::new(Depth24PlusStencil8));
            let mark = depth_only(Draw::new("mark").depth(z).stencil(z), 0..2, 0.0);
            rig.add_pass(mark.with(|pipeline| pipeline.stencil_state(stencil(Equal, IncrementClamp))));
            rig.add_pass(fill("scene", RED).to(canvas));
            rig.add_pass(mask(canvas, z).to(canvas));
            rig.add_pass(effect("show", canvas, "C").to(out));
            rig.expect(columns);
        });
    }
}

#[test]
fn a_default_depth_texture_goes_with_the_output_until_the_render_scale_changes() {
    each_variant(|rig| {
        let (out, z) = (rig.out, rig.texture("z", Texture::new(Depth32Float)));
        rig.paint(Draw::new("near").color(out).depth(z), RED, 0..2, 0.25);
        rig.paint(Draw::new("far").color(out).depth(z), GREEN, 1..3, 0.5);
        rig.expect("rrg.");
        rig.set_render_scale(0.5);
        rig.expect_error(&["near", "describe \"z\" with `.output_size()`"]);
    });
}
