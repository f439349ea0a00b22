//! Fused shaders against their stages drawn one by one.

use frameloom_shader::{Module, Origin};
use frameloom_testing::Gpu;
use wgpu::TextureFormat::{Depth32Float, R16Float, R32Float, Rg32Float, Rgba8Uint, Rgba16Float, Rgba32Float};

use crate::chain::{Link, PATTERN, SIZE, draw_both, draw_both_for, fuse_links, link};
use crate::{forms, fragment};

const T: &[(&str, usize)] = &[("t", 0)];

fn after_pattern(source: &str) -> [Link; 2] {
    [link(PATTERN, &[], Rgba16Float), link(source, T, Rgba32Float)]
}

/// A shader that has the texel of `t` as `c`.
fn effect(declarations: &str, result: &str, body: &str) -> String {
    format!(
        "{declarations}\n@group(0) @binding(0) var t: texture_2d<f32>;
         @fragment fn main(@builtin(position) p: vec4f) {result} {{ let c = textureLoad(t, vec2i(p.xy), 0); {body} }}"
    )
}

fn colour(declarations: &str, body: &str) -> String {
    effect(declarations, "-> @location(0) vec4f", body)
}

/// Both as IR and as the text that a browser gets.
fn assert_same(gpu: &Gpu, links: &[Link], what: &str) {
    assert_same_for(gpu, links, what, wgpu::Backend::Vulkan);
    assert_same_for(gpu, links, what, wgpu::Backend::BrowserWebGpu);
}

fn assert_same_for(gpu: &Gpu, links: &[Link], what: &str, backend: wgpu::Backend) {
    let (unfused, fused) = draw_both_for(gpu, links, backend);
    assert!(unfused.iter().flatten().any(|&channel| channel != 0.0), "{what} draws nothing");
    assert!(unfused == fused, "{what}: {:?}", unfused.iter().zip(&fused).find(|(a, b)| a != b));
}

#[test]
fn every_form_that_the_proof_accepts_fuses_to_the_same_picture() {
    let gpu = Gpu::new();
    for body in forms::BY_POSITION.iter().chain(forms::BY_UV) {
        assert_same(&gpu, &after_pattern(&forms::shader(body)), body);
    }
}

#[test]
fn the_full_screen_uv_starts_at_the_top_left() {
    let source = "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return vec4f(uv, 0, 0); }";
    let (_, fused) = draw_both(&Gpu::new(), &[link(source, &[], Rgba32Float)]);
    let [u, v, ..] = fused[1];
    assert!((u * SIZE[0] as f32 - 1.5).abs() < 1e-4 && (v * SIZE[1] as f32 - 0.5).abs() < 1e-4, "{u} {v}");
}

#[test]
fn stages_may_share_names_with_each_other_and_with_the_fused_shader() {
    let first = colour(
        "struct Params { a: f32 } @group(0) @binding(1) var<uniform> params: Params;
         var<private> shared_0_output = 2.0; const K = array(1f, 2f);
         fn helper(x: vec4f) -> vec4f { shared_0_output += params.a; return x * shared_0_output * K[u32(x.x)]; }",
        "return helper(c);",
    );
    let second = colour(
        "struct Params { b: vec2f, größe: vec4f } @group(1) @binding(0) var<storage> shared_target_size: Params;
         const K = array(4f, 8f); alias s3_main = vec4f;
         fn fused(uv: s3_main) -> vec4f { return uv.wzyx; }
         fn helper(position: vec4f) -> vec4f { return fused(position) + shared_target_size.größe; }",
        "return helper(c) * K[u32(p.x) % 2] + f32(textureDimensions(t).y);",
    );
    let links = [
        link(PATTERN, &[], Rgba32Float),
        link(&first, T, Rgba32Float),
        link(&first, &[("t", 1)], Rgba32Float),
        link(&second, &[("t", 2)], Rgba32Float),
    ];
    assert_same(&Gpu::new(), &links, "clashing names");
    let fused = fuse_links(&links).unwrap();
    let stage = |stage, name: &str| Origin::Stage { stage, name: name.into() };
    let (names, origins): (Vec<_>, Vec<_>) = fused.origins.into_iter().unzip();
    assert_eq!(origins, [Origin::TargetSize, stage(1, "params"), stage(2, "params"), stage(3, "shared_target_size")]);
    let entry = fragment(&fused.module);
    let bindings = entry.bindings.iter().map(|used| (used.group, used.binding, &used.name));
    assert!(bindings.eq((0..).zip(&names).map(|(number, name)| (0, number, name))));
}

#[test]
fn what_a_round_trip_through_naga_would_lose_is_kept() {
    let gpu = Gpu::new();
    let layout = "struct Inner { @align(16) a: f32 }
        struct Params { @size(8) a: f32, b: f32, @align(32) c: f32, @align(16) inner: array<Inner, 2>, d: f32 }
        @group(0) @binding(1) var<uniform> u: Params;";
    for (declarations, body) in [
        (layout, "return c + vec4f(u.b, u.c, u.inner[1].a, u.d);"),
        (
            "",
            "let bits = 0x7f800000u; let zero = 0.0; return min(c, vec4f(bitcast<f32>(bits))) + select(0, 1 / zero, p.x < 0);",
        ),
        ("", "let parts = modf(c * 8); return parts.whole + frexp(c).fract;"),
        ("", &format!("return c{};", " + c.yzwx * 0.125".repeat(200))),
        ("fn min(a: vec4f) -> vec4f { return -a; }", "return min(c);"),
        ("override gain = 3.0;", "var sum = c; let part = &sum; (*part).x *= gain; return sum;"),
        (
            "",
            &format!(
                "let v0 = c; {} return v300;",
                (0..300).map(|i| format!("let v{} = v{i} + 1;", i + 1)).collect::<String>()
            ),
        ),
    ] {
        assert_same(&gpu, &after_pattern(&colour(declarations, body)), body);
    }
    let baked = Module::parse(&colour("override gain: f32;", "return c * gain;"), &[("gain", 0.25)]).unwrap();
    assert_same(&gpu, &[link(PATTERN, &[], Rgba16Float), Link::of(baked, T, Rgba32Float)], "a baked constant");
}

#[test]
fn what_has_no_form_in_wgsl_fuses_as_ir_and_is_refused_for_a_browser() {
    let gpu = Gpu::new();
    let chain: String = (0..128).map(|x| format!("if u32(p.x) == {x}u {{ return c * {x}; }} else ")).collect();
    for body in [
        &(chain + "{ return c; }"),
        "let parts = array(modf(c.x * 4), modf(c.y * 4)); return vec4f(parts[u32(p.x) & 1].fract);",
        "var parts = frexp(c); parts.fract.x = 2; return parts.fract;",
    ] {
        let links = after_pattern(&colour("", body));
        assert_same_for(&gpu, &links, body, wgpu::Backend::Vulkan);
        let error = fuse_links(&links).unwrap().module.wgsl().unwrap_err();
        assert!(error.message.contains("cannot be written as WGSL"), "{error}");
    }
}

#[test]
fn a_driver_cannot_simplify_across_a_join_of_full_floats() {
    let links = [
        link(PATTERN, &[], Rgba32Float),
        link(&colour("", "return c + 65536;"), T, Rgba32Float),
        link(&colour("", "return c - 65536;"), &[("t", 1)], Rgba32Float),
    ];
    assert_same(&Gpu::new(), &links, "(x + k) - k");
}

#[test]
fn directives_come_first_and_once() {
    let half = effect("enable f16;", "-> @location(0) vec4<f16>", "return vec4<f16>(c);");
    let inline_half = colour("enable f16; diagnostic(off, derivative_uniformity);", "return vec4f(f32(f16(c.x)));");
    let links =
        [link(PATTERN, &[], Rgba16Float), link(&half, T, Rgba16Float), link(&inline_half, &[("t", 1)], Rgba16Float)];
    for fused in [fuse_links(&links).unwrap(), fuse_links(&after_pattern(&inline_half)).unwrap()] {
        assert!(fused.module.wgsl().unwrap().starts_with("diagnostic(off, derivative_uniformity);\nenable f16;\n"));
        assert_eq!(fused.module.wgsl().unwrap().matches("enable").count(), 1);
    }
}

#[test]
fn diamonds_narrow_outputs_and_one_input_bound_twice_fuse() {
    let join = colour(
        "@group(0) @binding(1) var a: texture_2d<f32>; @group(0) @binding(2) var b: texture_2d<f32>;
         @group(0) @binding(3) var again: texture_2d<f32>;",
        "let at = vec2u(p.xy); return c + 2 * textureLoad(a, at, 0) + 4 * textureLoad(b, at, 0) * textureLoad(again, at, 0);",
    );
    let links = [
        link(PATTERN, &[], Rgba16Float),
        link(&effect("", "-> @location(0) f32", "return c.z;"), T, R16Float),
        link(&effect("struct Out { @location(0) v: vec3f }", "-> Out", "return Out(c.wyx);"), T, Rg32Float),
        link(&join, &[("t", 0), ("a", 1), ("b", 2), ("again", 0)], Rgba32Float),
    ];
    assert_same(&Gpu::new(), &links, "a diamond");
}

#[test]
fn the_last_stage_keeps_its_discard_and_its_outputs() {
    assert_same(&Gpu::new(), &after_pattern(&colour("", "if c.x > 0.2 { discard; } return c;")), "discard");
    let several = "struct Out { @location(3) id: u32, @builtin(frag_depth) z: f32, @location(0) c: vec4f }";
    for (declarations, result, body, outputs, writes_depth) in [
        (several, "-> Out", "return Out(1, c.x, c);", &[0, 3][..], true),
        ("", "-> @builtin(frag_depth) f32", "return c.x;", &[], true),
        ("", "-> @location(2) vec2i", "return vec2i(c.xy);", &[2], false),
        ("", "", "if c.x > 0.5 { discard; }", &[], false),
    ] {
        let fused = fuse_links(&after_pattern(&effect(declarations, result, body))).unwrap();
        let entry = fragment(&fused.module);
        assert_eq!((&entry.outputs[..], entry.writes_depth), (outputs, writes_depth));
    }
}

#[test]
fn samplers_and_sizes_that_only_found_the_pixel_vanish_with_it() {
    for body in [
        "return tap_twice(t, s, pos.xy / vec2f(textureDimensions(t)));",
        "let size = vec2f(textureDimensions(t)); return fetch_clamped(t, vec2i(uv * size));",
    ] {
        assert_eq!(fuse_links(&after_pattern(&forms::shader(body))).unwrap().origins, [], "{body}");
    }
}

#[test]
fn forty_stages_fuse() {
    let step = forms::shader("return tap(t, s, uv).yzwx + 1.0 / 256;");
    let steps = (0..39).map(|writer| link(&step, &[("t", writer)], Rgba16Float));
    let links: Vec<_> = [link(PATTERN, &[], Rgba16Float)].into_iter().chain(steps).collect();
    assert_same(&Gpu::new(), &links, "forty stages");
}

#[test]
fn a_chain_that_cannot_fuse_is_an_error_with_the_cause() {
    let (copy, blur) = (colour("", "return c;"), forms::shader("return fetch(t, vec2i());"));
    let whole = "@fragment fn main() -> @location(0) vec4u { return vec4u(); }";
    let cut = "@fragment fn main() -> @location(0) f32 { discard; return 0.0; }";
    for (first, format, second, inputs, cause) in [
        (cut, R32Float, &copy, T, "stage 0 (`main`): it discards"),
        (PATTERN, Depth32Float, &copy, T, "Depth32Float"),
        (PATTERN, Rgba8Uint, &copy, T, "not of u32"),
        (whole, Rgba8Uint, &copy, T, "cannot read Rgba8Uint"),
        (PATTERN, R32Float, &blur, T, "`t` is not read at its own pixel"),
        (PATTERN, R32Float, &copy, &[("u", 0)], "`u` is not a binding"),
        (PATTERN, R32Float, &copy, &[("t", 1)], "earlier stage"),
        (PATTERN, R32Float, &copy, &[("t", 0), ("t", 0)], "twice"),
    ] {
        let error = fuse_links(&[link(first, &[], format), link(second, inputs, R32Float)]).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
    assert!(fuse_links(&[]).is_err());
}
