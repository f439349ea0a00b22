//! Uniforms against the WGSL types that read them.

use crate::support::*;

const TYPES: &str = "struct Light { range: f32, color: vec3f, on: u32 }
    struct Scene { turn: mat3x3f, lights: array<Light, 2> }";

fn reading(ty: &str, value: &str) -> Pixel {
    Pixel::new("reader", fragment(&format!("{TYPES} @group(0) @binding(0) var<uniform> v: {ty};"), value))
}

#[test]
fn numbers_that_a_shader_would_misread_are_refused() {
    each_variant(|rig| {
        let out = rig.out;
        let reader = |ty| reading(ty, "vec4f(f32(v.x))").to(out);
        refused(rig, reader("vec2f").uniform("v", 3usize), &["usize"]);
        refused(rig, reader("vec2u").uniform("v", [3usize; 2]), &["usize"]);
        refused(rig, reader("vec2u").uniform("v", 3u64), &["u64", "vec2<u32>"]);
        refused(rig, reader("vec2f").uniform("v", 3i64), &["i64"]);
        refused(rig, reader("vec2f").uniform("v", [3u16; 4]), &["u16"]);
        refused(rig, reader("vec2u").uniform("v", [true; 8]), &["bool"]);
        refused(rig, reader("vec2u").uniform("v", glam::Vec2::ONE), &["f32", "1u32"]);
        refused(rig, reader("vec2f").uniform("v", glam::DVec2::ONE), &["f64"]);
        let shared = rig.uniform("shared", [1u64; 2]);
        refused(rig, reader("vec4f").bind("v", shared), &["u64"]);
        let bytes = rig.add_pass(reader("vec2u").uniform("v", [1u8, 0, 0, 0, 0, 0, 0, 0]));
        rig.expect("wwww");
        rig[bytes].set("v", 0u64);
        rig.expect_error(&["`set`", "u64"]);
        rig.expect("wwww");
    });
}

#[test]
fn a_size_that_differs_by_more_than_tail_padding_is_refused_with_the_offsets() {
    each_variant(|rig| {
        let out = rig.out;
        let reader = || reading("Light", "vec4f(v.color, 1.0)").to(out);
        let offsets = ["`Light` has 32 bytes", "`range: f32` at 0", "`color: vec3<f32>` at 16", "`on: u32` at 28"];
        refused(rig, reader().uniform("v", [1f32; 5]), &offsets);
        refused(rig, reader().uniform("v", [1f32; 9]), &offsets);
        refused(
            rig,
            reading("mat3x3f", "vec4f(v[0], 1.0)").uniform("v", glam::Mat3::IDENTITY).to(out),
            &["column every 16"],
        );
        let longer = rig.uniform("longer", [0f32, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 9.0]);
        refused(rig, reader().bind("v", longer), &["36 bytes", "prefix()"]);
        rig.add_pass(reader().bind("v", longer.prefix()));
        rig.expect("gggg");
    });
}

#[test]
fn fields_are_set_by_name_wherever_the_shader_has_them() {
    each_variant(|rig| {
        let out = rig.out;
        let reader = reading("Scene", "vec4f(v.turn * v.lights[1].color * f32(v.lights[1].on), 1.0)").to(out);
        let reader = reader.uniform("v.lights[1].on", 1u32).uniform("v.turn", glam::Mat3::IDENTITY);
        refused(rig, reader.clone().uniform("v.lights[2].on", 1u32), &["[2]", "array<Light, 2>"]);
        refused(rig, reader.clone().uniform("v.turn.x", 1f32), &[".x", "mat3x3<f32>"]);
        refused(rig, reader.clone().uniform("v.lights[0].color", [1f32; 2]), &["8 bytes", "vec3<f32>"]);
        // The fourth lane would lie on `on`.
        let reader = rig.add_pass(reader.uniform("v.lights[1].color", [1f32, 0.0, 0.0, 0.0]));
        rig[reader].set("v.light", 1f32);
        rig.expect_error(&["light", "lights"]);
        rig.expect("rrrr");
        rig[reader].set("v.turn", [[0f32, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
        rig.expect("gggg");
        rig[reader].set("v.lights[1].color", glam::Vec3::Y);
        rig.expect("bbbb");
        rig[reader].set("v.lights[1].on", 1f32);
        rig.expect_error(&["`set`", "lights[1].on", "1u32"]);
        rig.expect("bbbb");
    });
}
