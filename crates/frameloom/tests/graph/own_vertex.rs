//! Pixel nodes whose shaders bring a vertex stage.

use crate::support::*;

const VARYINGS: &str = "struct V { @builtin(position) p: vec4f, @location(1) uv: vec2f, @location(0) ndc: vec3f }";
const FLIPPED: &str = "let uv = vec2f(f32((i << 1u) & 2u), f32(i & 2u)); let p = uv * 2 - 1;";
const QUAD: &str = "let uv = array(vec2f(0, 0), vec2f(1, 0), vec2f(0, 1), vec2f(0, 1), vec2f(1, 0), vec2f(1, 1))[i];
    let p = vec2f(uv.x * 2 - 1, 1 - uv.y * 2);";
const STRIP: &str = "let uv = vec2f(f32(i & 1), f32(i >> 1)); let p = vec2f(uv.x * 2 - 1, 1 - uv.y * 2);";
const SAMPLED: &str = "@group(0) @binding(0) var source: texture_2d<f32>; @group(0) @binding(1) var linear: sampler;";

fn vertex(body: &str) -> String {
    format!(
        "@vertex fn vs(@builtin(vertex_index) i: u32) -> V {{ {body} return V(vec4f(p, 0.25, 1), uv, vec3f(p, 1)); }}"
    )
}

fn whole(vertex_body: &str, declarations: &str, value: &str) -> Shader {
    let fragment = format!(
        "@fragment fn fs(v: V, @builtin(front_facing) front: bool) -> @location(0) vec4f {{ return {value}; }}"
    );
    Shader::new("whole.wgsl", format!("{VARYINGS} {declarations} {} {fragment}", vertex(vertex_body)))
}

#[test]
fn a_chain_of_shaders_with_their_own_stages_fuses_to_what_draws_give() {
    let stages = [
        (FLIPPED, 3, "vec4f(v.uv, v.p.z, f32(front))"),
        (QUAD, 6, "textureSample(source, linear, v.uv).gbra * vec4f(1, v.ndc.z, v.ndc.y * 0.5 + 0.5, 1)"),
        (STRIP, 4, "textureSample(source, linear, v.uv) + vec4f(0, f32(front) / 4, 0, 0)"),
        (FLIPPED, 3, "textureSample(source, linear, vec2f(v.uv.x, 1 - v.uv.y)) * vec4f(1, 1, 1, v.uv.y)"),
    ];
    let gpu = Gpu::new();
    let mut reference = Rig::new(&gpu);
    let targets = |rig: &mut Rig| {
        let [a, b, c, unused] = ["a", "b", "c", "unused"].map(|name| rig.texture(name, Texture::new(Rgba16Float)));
        [(unused, a), (a, b), (b, c), (c, rig.out)]
    };
    for ((body, count, value), (source, target)) in stages.into_iter().zip(targets(&mut reference)) {
        let topology = if count == 4 { wgpu::PrimitiveTopology::TriangleStrip } else { Default::default() };
        let pipeline = Pipeline::new(whole(body, SAMPLED, value))
            .primitive(wgpu::PrimitiveState { topology, ..Default::default() });
        let draw =
            Draw::new("draw").color(target).pipeline(pipeline).bind("source", source).bind("linear", Sampler::LINEAR);
        reference.add_draw(draw, move |recorder, _| {
            recorder.draw(0..count, 0..1);
            Ok(())
        });
    }
    let expected = reference.bytes();
    assert_ne!(expected[..16], expected[16..], "the rows tell up from down");
    each_variant_on(&gpu, |rig| {
        for ((body, _, value), (source, target)) in stages.into_iter().zip(targets(rig)) {
            let pixel = Pixel::new("pixel", whole(body, SAMPLED, value)).bind("source", source);
            rig.add_pass(pixel.bind("linear", Sampler::LINEAR).to(target));
        }
        let found = rig.bytes();
        assert!(found.iter().zip(&expected).all(|(a, b)| a.abs_diff(*b) <= 1), "{found:?} should be {expected:?}");
        rig.plan_is(|plan| assert_eq!((plan.steps[0].fused[0].len(), plan.memory.allocated), (4, 0)));
    });
}

#[test]
fn a_flipped_uv_mirrors_its_source() {
    each_variant(|rig| {
        let (out, rows) = (rig.out, rig.color("rows"));
        rig.add_pass(Pixel::new("rows", fragment("", "vec4f(f32(at.y), 0, 0, 1)")).to(rows));
        let mirror = Pixel::new("mirror", whole(FLIPPED, SAMPLED, "textureSample(source, linear, v.uv)"));
        rig.add_pass(mirror.bind("source", rows).bind("linear", Sampler::LINEAR).to(out));
        let found = rig.bytes();
        assert_eq!((found[0], found[16]), (255, 0));
        rig.plan_is(|plan| assert_eq!(plan.memory.allocated, 0));
    });
}

#[test]
fn the_vertex_stage_may_come_from_another_shader_and_read_a_uniform() {
    let scaled = "let uv = vec2f(f32(i & 1), f32(i >> 1)); let p = vec2f(uv.x * width - 1, 1 - uv.y * 2);";
    let quad =
        Shader::new("quad", format!("{VARYINGS} @group(0) @binding(0) var<uniform> width: f32; {}", vertex(scaled)));
    let green = "@fragment fn main(@location(0) ndc: vec3f) -> @location(0) vec4f { return vec4f(0, ndc.z, 0, 1); }";
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("red", RED).to(scene));
        let half = Pixel::new("half", Shader::new("green", green))
            .vertex_shader(quad.clone())
            .uniform("width", 1f32)
            .to(scene);
        let unsure = rig.add_pass(half.clone());
        rig.add_pass(half.vertex_count(4));
        rig.add_pass(effect("show", scene, "C").to(out));
        rig.expect_error(&["half", "`vs`", "vertex_count"]);
        rig.set_enabled(unsure, false);
        rig.expect("ggrr");
    });
}

#[test]
fn a_lone_vec2f_is_the_uv_at_any_location() {
    let source = format!(
        "{SAMPLED} @fragment fn main(@location(2) @interpolate(linear) uv: vec2f) -> @location(0) vec4f {{
            return textureSample(source, linear, uv) + vec4f(0, step(0.5, uv.x), 0, 0);
        }}"
    );
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("red", RED).to(scene));
        rig.add_pass(
            Pixel::new("uv", Shader::new("uv", source.clone()))
                .bind("source", scene)
                .bind("linear", Sampler::LINEAR)
                .to(out),
        );
        rig.expect("rryy");
        rig.plan_is(|plan| assert_eq!(plan.memory.allocated, 0));
    });
}

#[test]
fn a_vertex_stage_that_cannot_be_meant_or_cannot_run_is_not_guessed_at() {
    let right = "@fragment fn fs(v: V) -> @location(0) vec4f { return vec4f(step(0.5, v.uv.x), 0, 0, 1); }";
    let buffer = format!(
        "struct V {{ @builtin(position) p: vec4f, @location(0) uv: vec2f }} {right}
         @vertex fn vs(@location(0) corner: vec2f) -> V {{ return V(vec4f(corner, 0, 1), corner); }}"
    );
    let two = format!("{VARYINGS} {right} {} {}", vertex(FLIPPED), vertex(QUAD).replace("fn vs", "fn quad"));
    let gpu = Gpu::new();
    type Mend = fn(Pixel) -> Pixel;
    let cases: [(_, &[_], Mend); 2] = [
        (buffer, &["`corner`", "fullscreen_vertex"], Pixel::fullscreen_vertex),
        (two, &["\"vs\", \"quad\"", ".vertex("], |pixel| pixel.vertex("quad")),
    ];
    for (source, words, mend) in cases {
        let mut rig = Rig::new(&gpu);
        let pixel = Pixel::new("pixel", Shader::new("source", source)).to(rig.out);
        let wrong = rig.add_pass(pixel.clone());
        rig.expect_error(words);
        rig.set_enabled(wrong, false);
        rig.add_pass(mend(pixel));
        rig.expect("..rr");
    }
    // This module's vertex stage belongs to the draws of its other entry points.
    let mut rig = Rig::new(&gpu);
    let pixel = Pixel::new("one", quad_shader()).entry("one").uniform("quad", quad(BLUE, 0..1, 0.0)).to(rig.out);
    rig.add_pass(pixel);
    rig.expect("bbbb");
}
