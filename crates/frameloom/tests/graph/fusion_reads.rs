//! Reads that are at the shader's own pixel only for some sizes, samplers or uniform values.

use crate::support::*;

const BINDINGS: &str = "@group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var linear: sampler;
    @group(0) @binding(2) var other: texture_2d<f32>;
    @group(0) @binding(3) var<uniform> size: vec2f;";

fn sampling(source: TextureHandle, value: &str) -> Pixel {
    Pixel::new("read", fragment(BINDINGS, value)).bind("source", source).bind("linear", Sampler::LINEAR)
}

fn is_fused(plan: &Report, producer: &str) -> bool {
    plan.steps.iter().flat_map(|step| &step.fused).any(|group| group[..group.len() - 1].iter().any(|it| it == producer))
}

#[test]
fn a_size_in_a_uniform_fuses_while_it_is_the_targets() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(Pixel::new("halves", fragment("", "vec4f(f32(at.x < 2), f32(at.x >= 2), 0, 1)")).to(scene));
        let read = sampling(scene, "round(textureSample(source, linear, p.xy / size))");
        let read = rig.add_pass(read.uniform("size", [4f32, 2.0]).to(out));
        for (size, columns) in [([4f32, 2.0], "rrgg"), ([8.0, 2.0], "rrrr"), ([4.0, 2.0], "rrgg"), ([2.0, 2.0], "rggg")]
        {
            rig[read].set("size", size);
            rig.expect(columns);
            rig.plan_is(|plan| assert_eq!(is_fused(plan, "halves"), columns == "rrgg"));
        }
        rig.resize([2, 2]);
        rig.expect("rr");
        rig.plan_is(|plan| assert!(is_fused(plan, "halves")));
    });
}

#[test]
fn the_size_of_another_texture_or_a_constant_serves_where_it_matches() {
    let gpu = Gpu::new();
    let by_other = "textureSample(source, linear, p.xy / vec2f(textureDimensions(other)))";
    let by_constant = "textureSample(source, linear, p.xy / vec2f(16, 8)) + textureLoad(other, at, 0) / 8";
    for (value, size, other_scale, fuses) in [
        (by_other, [16, 8], 1.0, true),
        (by_other, [16, 8], 0.5, false),
        (by_constant, [16, 8], 1.0, true),
        (by_constant, [8, 8], 1.0, false),
    ] {
        let build = |rig: &mut Rig| {
            rig.resize(size);
            let (out, scene) = (rig.out, rig.color("scene"));
            let other = rig.texture("other", Texture::new(Rgba8Unorm).scale(other_scale));
            rig.paint(Draw::new("paint").color(other), RED, 1..3, 0.0);
            rig.add_pass(ramp("ramp").to(scene));
            rig.add_pass(sampling(scene, value).bind("other", other).to(out));
        };
        each_as_unoptimised(&gpu, build, |rig| rig.plan_is(|plan| assert_eq!(is_fused(plan, "ramp"), fuses)));
    }
}

#[test]
fn a_lookup_by_colour_fuses_unless_derivatives_choose_its_mip() {
    let gpu = Gpu::new();
    for mips in [1, 2] {
        let build = |rig: &mut Rig| {
            let (out, scene) = (rig.out, rig.color("scene"));
            let table = rig.texture("table", Texture::new(Rgba8Unorm).size(16, 16).mips(mips));
            for mip in 0..mips {
                rig.add_pass(Pixel::new("table", fragment("", "vec4f(p.yx / 16, 0.5, 1)")).to(table.mip(mip)));
            }
            rig.add_pass(ramp("ramp").to(scene));
            let read = sampling(scene, "textureSample(other, linear, textureLoad(source, at, 0).xy)");
            rig.add_pass(read.bind("other", table).to(out));
        };
        each_as_unoptimised(&gpu, build, |rig| rig.plan_is(|plan| assert_eq!(is_fused(plan, "ramp"), mips == 1)));
    }
}

#[test]
fn a_chain_that_is_read_upside_down_runs_upside_down() {
    let build = |rig: &mut Rig| {
        rig.resize([5, 3]);
        let (out, drawn, scene) = (rig.out, rig.color("drawn"), rig.color("scene"));
        rig.add_pass(ramp("ramp").scissor(0, 0, 4, 2).to(drawn));
        rig.add_pass(effect("shade", drawn, "C * p.y / 3").to(scene));
        let flipped = "textureLoad(source, vec2i(at.x, i32(textureDimensions(source).y) - 1 - at.y), 0) + p.y / 16";
        rig.add_pass(effect("flip", scene, flipped).to(out));
    };
    each_as_unoptimised(&Gpu::new(), build, |rig| rig.plan_is(|plan| assert!(is_fused(plan, "shade"))));
}

#[test]
fn shaders_with_immediate_data_fuse_and_read_subpass_inputs() {
    let scaled = |name, source, gain: f32| {
        let head = format!("{SOURCE} struct Gain {{ by: f32, plus: f32 }} var<immediate> gain: Gain;");
        let shader = fragment(&head, "textureLoad(source, at, 0) * gain.by + gain.plus");
        Pixel::new(name, shader).bind("source", source).uniform("gain", [gain, 0.0])
    };
    Gpu::modern(|gpu| {
        for is_alone in [false, true] {
            each_variant_on(gpu, |rig| {
                let (out, scene, dimmed) = (rig.out, rig.color("scene"), rig.color("dimmed"));
                rig.paint(Draw::new("paint").color(scene), RED, 0..4, 0.0);
                let first = rig.add_pass(scaled("first", scene, 0.4).to(if is_alone { out } else { dimmed }));
                if !is_alone {
                    rig.add_pass(scaled("second", dimmed, 1.0).to(out));
                }
                assert_eq!(rig.red(), 102);
                let is_chained = rig.settings().tile_based;
                rig.plan_is(|plan| {
                    assert_eq!((is_fused(plan, "first"), plan.steps.len() == 1), (!is_alone, is_chained))
                });
                rig[first].set("gain.by", 0.2f32);
                assert_eq!(rig.red(), 51);
                rig.settings_mut().prefer_compute = true;
                assert_eq!(rig.red(), 51);
            });
        }
    });
}

#[test]
fn advice_names_the_line_that_keeps_a_shader_from_fusing() {
    let source = format!(
        "{SOURCE}
        @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {{
            return textureLoad(source, vec2i(p.xy + sin(p.yx) / 100), 0);
        }}"
    );
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (out, scene) = (rig.out, rig.color("scene"));
    rig.add_pass(ramp("ramp").to(scene));
    rig.add_pass(Pixel::new("wobble", Shader::new("wobble.wgsl", source)).bind("source", scene).to(out));
    rig.frame();
    let report = rig.report().unwrap();
    assert!(report.advice.iter().any(|advice| advice.text.contains("wobble.wgsl:3")), "{report}");
}
