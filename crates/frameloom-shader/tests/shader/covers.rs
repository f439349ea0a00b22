//! Vertex stages that cover the target, and the varyings that they give.

use frameloom_shader::Stage;

use crate::parse;

/// The number of vertices, and whether a sample at `coordinate` is at the own pixel. `body` sets `p` and `uv` from `i`.
fn analyse(body: &str, coordinate: &str) -> Option<(u32, bool)> {
    let module = parse(&format!(
        "struct V {{ @builtin(position) p: vec4f, @location(2) uv: vec2f }}
         @group(0) @binding(0) var t: texture_2d<f32>; @group(0) @binding(1) var s: sampler;
         @group(0) @binding(2) var<uniform> scale: f32;
         @vertex fn vs(@builtin(vertex_index) i: u32) -> V {{
             var p: vec2f; var uv: vec2f; var zw = vec2f(0, 1); {body} return V(vec4f(p, zw), uv);
         }}
         @fragment fn fs(v: V) -> @location(0) vec4f {{ let uv = v.uv; return textureSample(t, s, {coordinate}); }}"
    ));
    let cover = module.entry(Stage::Vertex, None).unwrap().cover.clone()?;
    let fragment = module.fragment_after("fs", Some(cover.clone())).unwrap();
    Some((cover.vertices(), fragment.bindings[0].own_pixel.is_ok() && fragment.not_producer.is_none()))
}

const BITS: &str = "uv = vec2f(f32((i << 1u) & 2u), f32(i & 2u));";
const DOWN: &str = "uv = p * vec2f(0.5, -0.5) + 0.5;";
const FLIPPED: &str = "vec2f(uv.x, 1 - uv.y)";

#[test]
fn triangles_quads_and_strips_give_the_uv_either_way_up() {
    let quad = "p = array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1), vec2f(-1, 1), vec2f(1, -1), vec2f(1, 1))[i];";
    for (body, vertices, is_flipped) in [
        (format!("{BITS} p = uv * vec2f(2, -2) + vec2f(-1, 1);"), 3, false),
        (format!("{BITS} p = uv * 2 - 1; zw.x = 1;"), 3, true),
        (format!("p = vec2f(f32(i32(i) / 2) * 4 - 1, f32(i32(i) & 1) * 4 - 1); {DOWN}"), 3, false),
        (
            format!(
                "switch i {{ case 0: {{ p = vec2f(-1); }} case 1: {{ p = vec2f(3, -1); }} default: {{ p = vec2f(-1, 3); }} }} {DOWN}"
            ),
            3,
            false,
        ),
        (format!("{quad} {DOWN}"), 6, false),
        (format!("{quad} uv = (p + 1) / 2;"), 6, true),
        (format!("p = vec2f(select(-1.0, 1.0, i % 2 == 1), select(-1.0, 1.0, i > 1)); {DOWN}"), 4, false),
    ] {
        assert_eq!(analyse(&body, "uv"), Some((vertices, !is_flipped)), "{body}");
        assert_eq!(analyse(&body, FLIPPED), Some((vertices, is_flipped)), "{body}");
    }
}

#[test]
fn a_varying_that_a_uniform_scales_or_that_is_not_even_is_not_the_uv() {
    assert_eq!(analyse(&format!("{BITS} p = uv * 2 - 1; uv *= scale;"), FLIPPED), Some((3, false)));
    let bent = "p = vec2f(f32(i & 1), f32(i >> 1)) * 2 - 1; uv = p * vec2f(0.5, -0.5) + 0.5 + f32(i == 3);";
    assert_eq!(analyse(bent, "uv"), Some((4, false)));
}

#[test]
fn what_may_miss_a_pixel_or_draw_one_twice_is_no_cover() {
    let list = |corners: &str| {
        format!("let c = array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1), vec2f(1, 1)); p = c[array({corners})[i]];")
    };
    for body in [
        format!("{BITS} p = uv * 1.99 - 1;"),
        format!("{BITS} p = (uv * 2 - 1) * scale;"),
        format!("{BITS} p = uv * 2 - 1; zw.x = 1.5;"),
        format!("{BITS} p = uv * 2 - 1; zw.y = 2;"),
        format!("{BITS} p = uv * 2 - 1; zw.x = uv.x / 2;"),
        list("0, 1, 2, 0, 1, 3"),
        list("0, 1, 2, 2, 1, 0"),
        String::new(),
    ] {
        assert_eq!(analyse(&body, "uv"), None, "{body}");
    }
}
