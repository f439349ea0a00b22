//! What the own-pixel proof accepts and refuses.

use crate::{binding, forms, parse};

fn verdict(source: &str) -> (Result<(), String>, bool) {
    let module = parse(source);
    let texture = binding(&module, "t");
    (texture.own_pixel.clone(), texture.own_pixel_by_position)
}

fn reading(ty: &str, arguments: &str, read: &str) -> String {
    format!(
        "@group(0) @binding(0) var t: {ty};
         @group(0) @binding(1) var s: sampler;
         @group(0) @binding(2) var compare: sampler_comparison;
         @fragment fn main(@builtin(position) pos: vec4f, {arguments}) -> @location(0) vec4f {{ return vec4f({read}); }}"
    )
}

const UV: &str = "@location(0) uv: vec2f";
const LOAD: &str = "textureLoad(t, vec2i(pos.xy), 0)";
const SAMPLE: &str = "textureSample(t, s, uv)";

#[test]
fn reads_at_the_own_position_hold_under_any_vertex_stage() {
    for body in forms::BY_POSITION {
        assert_eq!(verdict(&forms::shader(body)), (Ok(()), true), "{body}");
    }
}

#[test]
fn reads_at_the_own_uv_need_the_full_screen_stage() {
    for body in forms::BY_UV {
        assert_eq!(verdict(&forms::shader(body)), (Ok(()), false), "{body}");
    }
}

#[test]
fn other_reads_are_refused_with_a_reason() {
    for (body, reason) in forms::REFUSED {
        let (own_pixel, by_position) = verdict(&forms::shader(body));
        assert!(own_pixel.as_ref().is_err_and(|why| why.contains(reason)) && !by_position, "{body}: {own_pixel:?}");
    }
}

#[test]
fn a_reason_quotes_the_call_on_one_short_line() {
    let reason = |source: &str| verdict(source).0.unwrap_err();
    let helper = forms::shader("return fetch(t, vec2i(shift));") + "override shift = 1;";
    assert!(reason(&format!("\u{feff}{helper}")).starts_with("`textureLoad(image, p, 0)` loads it"));
    let name = "ö".repeat(60);
    let long = reason(&forms::shader(&format!("let {name} = vec2i(); return textureLoad(t,\r\n    {name}, 0);")));
    assert!(long.starts_with(&format!("`textureLoad(t, {}...` loads it", "ö".repeat(45))), "{long}");
    assert!(reason(&forms::shader("return fwidth(tap(t, s, uv));")).starts_with("`fwidth(tap(t, s, uv))` takes"));
}

#[test]
fn a_shared_helper_is_judged_for_each_texture_it_is_given() {
    let module = parse(&forms::shader("return fetch(other, vec2i()) + fetch(t, pixel(in));"));
    assert_eq!(binding(&module, "t").own_pixel, Ok(()));
    assert!(binding(&module, "other").own_pixel.is_err());
}

#[test]
fn depth_and_integer_textures_can_be_read_at_the_own_pixel() {
    for read in [LOAD, SAMPLE, "textureSampleLevel(t, s, uv, 0)"] {
        assert_eq!(verdict(&reading("texture_depth_2d", UV, read)).0, Ok(()), "{read}");
    }
    assert_eq!(verdict(&reading("texture_2d<u32>", "", LOAD)).0, Ok(()));
}

#[test]
fn a_lone_vec2f_is_the_uv_wherever_it_is_taken() {
    for input in ["@location(3) uv: vec2f", "@location(0) @interpolate(linear) uv: vec2f"] {
        assert_eq!(verdict(&reading("texture_2d<f32>", input, SAMPLE)), (Ok(()), false), "{input}");
    }
}

#[test]
fn unfit_textures_and_inputs_are_refused() {
    for (ty, arguments, read, reason) in [
        ("texture_depth_2d", UV, "textureSampleCompare(t, compare, uv, 0.5)", "comparison"),
        ("texture_multisampled_2d<f32>", "", LOAD, "multisampled"),
        ("texture_2d_array<f32>", "", "textureLoad(t, vec2i(pos.xy), 0, 0)", "plain 2D"),
        ("texture_storage_2d<r32float, read>", "", "textureLoad(t, vec2i(pos.xy))", "storage"),
        ("texture_2d<f32>", "@builtin(sample_index) index: u32", LOAD, "each sample"),
        ("texture_2d<f32>", "@location(0) @interpolate(perspective, sample) uv: vec2f", LOAD, "each sample"),
        ("texture_2d<f32>", "@location(0) @interpolate(flat) uv: vec2f", SAMPLE, "samples"),
        ("texture_2d<f32>", "@location(0) @interpolate(perspective, centroid) uv: vec2f", SAMPLE, "centre"),
        ("texture_2d<f32>", "@location(0) uv: vec2f, @location(1) normal: vec3f", SAMPLE, "samples"),
    ] {
        let (own_pixel, by_position) = verdict(&reading(ty, arguments, read));
        assert!(own_pixel.as_ref().is_err_and(|why| why.contains(reason)) && !by_position, "{reason}: {own_pixel:?}");
    }
}

#[test]
fn geometry_can_read_its_own_pixel_by_position() {
    assert_eq!(verdict(&reading("texture_depth_2d", "@location(0) normal: vec3f", LOAD)), (Ok(()), true));
}

/// `levels` helpers, each of which calls the one below as `calls` says.
fn tower(levels: usize, calls: impl Fn(usize) -> String) -> String {
    let helpers: String = (1..=levels)
        .map(|level| format!("fn up{level}(p: vec2i, n: N) -> vec4f {{ return {}; }}\n", calls(level - 1)))
        .collect();
    let members: String = (0..24).map(|index| format!("m{index}: f32,")).collect();
    forms::shader(&format!("return up{levels}(pixel(in), N());"))
        + &format!("struct N {{ {members} }} fn up0(p: vec2i, n: N) -> vec4f {{ return fetch(t, p); }}")
        + &helpers
}

#[test]
fn helpers_called_exponentially_often_are_followed_once() {
    assert_eq!(verdict(&tower(40, |below| format!("up{below}(p, n) + up{below}(p, n)"))).0, Ok(()));
}

#[test]
fn calls_too_deep_or_too_varied_are_refused() {
    let deep = tower(500, |below| format!("up{below}(p, n)"));
    let varied = tower(24, |below| {
        let members = (0..24).map(|index| if index == below { "1.0".into() } else { format!("n.m{index}") });
        format!("up{below}(p, n) + up{below}(p, N({}))", members.collect::<Vec<_>>().join(", "))
    });
    for source in [deep, varied] {
        let why = verdict(&source).0.unwrap_err();
        assert!(why.contains("too many or too deep") && why.starts_with("`up"), "{why}");
    }
}
