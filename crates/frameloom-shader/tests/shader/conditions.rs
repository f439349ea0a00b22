//! Reads that are at the own pixel only for some sizes, uniform values or samplers.

use frameloom_shader::{Facts, Slot};

use crate::{binding, forms, parse};

#[derive(Clone, Copy)]
struct Given {
    other_size: [u32; 2],
    params: [f32; 8],
    one_mip: bool,
}

const FITTING: Given = Given {
    other_size: [1920, 1080],
    params: [1920.0, 1080.0, 1.0 / 1920.0, 1.0 / 1080.0, 0.0, 0.0, 1.0, 1.0],
    one_mip: true,
};

impl Facts for Given {
    fn target_size(&self) -> [u32; 2] {
        [1920, 1080]
    }

    fn has_one_sample(&self) -> bool {
        true
    }

    fn texture_size(&self, texture: Slot) -> Option<[u32; 2]> {
        (texture == (0, 0)).then_some(self.other_size)
    }

    fn uniform(&self, uniform: Slot) -> Option<&[u8]> {
        (uniform == (0, 2)).then_some(bytemuck::bytes_of(&self.params))
    }

    fn ignores_level(&self, texture: Slot, sampler: Slot) -> bool {
        (texture, sampler) == ((0, 0), (0, 1)) && self.one_mip
    }
}

fn condition(body: &str) -> Option<std::sync::Arc<frameloom_shader::Condition>> {
    let params = "struct Params { size: vec2f, texel: vec2f, more: array<vec4f, 1> } @group(0) @binding(2) var<uniform> u: Params;";
    let texture = binding(&parse(&(forms::shader(body) + params)), "t");
    assert!(texture.own_pixel.is_err(), "{body}");
    texture.own_pixel_if
}

fn with_param(index: usize, value: f32) -> Given {
    let mut given = FITTING;
    given.params[index] = value;
    given
}

#[test]
fn a_condition_holds_for_the_right_values_and_for_no_near_miss() {
    for (body, miss) in [
        ("return tap(t, s, pos.xy / vec2f(textureDimensions(other)));", Given { other_size: [1920, 1081], ..FITTING }),
        (
            "return fetch(t, min(pixel(in), vec2i(textureDimensions(other)) - 1));",
            Given { other_size: [1919, 1080], ..FITTING },
        ),
        ("return tap(t, s, pos.xy / u.size);", with_param(0, 1920.01)),
        ("let all = u; return tap(t, s, pos.xy * all.texel);", with_param(3, f32::NAN)),
        ("return fetch(t, vec2i(uv * u.size));", with_param(1, 1079.0)),
        ("return fetch(t, clamp(pixel(in), vec2i(), vec2i(u.size) - 1));", with_param(0, 1919.5)),
        ("return tap(t, s, uv * u.more[0].zw + u.more[0].xy);", with_param(4, 0.0001)),
        ("return fetch(t, vec2i(pos.xy - u.more[0].xy));", with_param(5, 1.0)),
        ("return tap(other, s, tap(t, s, uv).xy);", Given { one_mip: false, ..FITTING }),
    ] {
        let condition = condition(body).unwrap_or_else(|| panic!("{body}"));
        assert_eq!((condition.holds(&FITTING), condition.holds(&miss)), (true, false), "{body}");
        assert_eq!(condition.reads_uniforms(), body.contains("u.") || body.contains("= u;"), "{body}");
    }
}

#[test]
fn a_constant_size_must_be_the_targets() {
    for (size, holds) in [("1920, 1080", true), ("1280, 720", false)] {
        assert_eq!(condition(&format!("return tap(t, s, pos.xy / vec2f({size}));")).unwrap().holds(&FITTING), holds);
    }
}

#[test]
fn a_read_of_the_opposite_pixel_is_mirrored_unless_another_is_upright() {
    for body in ["return tap(t, s, vec2f(uv.x, 1 - uv.y));", "return fetch(t, vec2i(vec2f(pos.x, u.size.y - pos.y)));"]
    {
        assert!(condition(body).is_some_and(|condition| condition.mirrored && condition.holds(&FITTING)), "{body}");
    }
    for body in ["return tap(t, s, 1 - uv);", "return tap(t, s, vec2f(uv.x, 1 - uv.y)) + tap(t, s, uv);"] {
        assert!(condition(body).is_none(), "{body}");
    }
}

#[test]
fn the_taps_of_a_filter_give_no_condition() {
    assert!(condition("return tap(t, s, uv + u.texel) + tap(t, s, uv - u.texel);").is_none());
}

#[test]
fn no_refused_form_holds_by_its_condition_with_other_sizes_and_mips() {
    let given = Given { other_size: [960, 540], one_mip: false, ..FITTING };
    for (body, _) in forms::REFUSED {
        assert!(condition(body).is_none_or(|condition| condition.mirrored || !condition.holds(&given)), "{body}");
    }
}
