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

struct Lamp {
    out: TextureHandle,
    node: NodeHandle,
    field: &'static str,
    color: [f32; 3],
}

impl Pass for Lamp {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        self.node = d.pixel(reading("Light", "vec4f(v.range * v.color, 1.0)").uniform("v.range", 1f32).to(self.out));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        p.set_uniform(self.node, self.field, self.color);
        Ok(())
    }
}

#[test]
fn a_pass_sets_a_field_of_its_nodes_uniform() {
    each_variant(|rig| {
        let lamp = Lamp { out: rig.out, node: NodeHandle::default(), field: "v.color", color: [1.0, 0.0, 0.0] };
        let lamp = rig.add_pass(lamp);
        rig.expect("rrrr");
        rig[lamp].color = [0.0, 1.0, 0.0];
        rig.expect_without_planning("gggg");
        for (field, words) in [("v.range", ["reader", "12 bytes"]), ("w.color", ["reader", "no uniform"])] {
            rig[lamp].field = field;
            rig.expect_error(&words);
        }
    });
}

#[cfg(feature = "encase")]
#[test]
fn encase_lays_out_a_value() {
    #[derive(encase::ShaderType)]
    struct Light {
        range: f32,
        #[shader(align(16))]
        color: [f32; 3],
        on: u32,
    }
    let light = |color| Encase(Light { range: 1.0, color, on: 1 });
    each_variant(|rig| {
        let (out, shared) = (rig.out, rig.uniform("light", light([1.0, 0.0, 0.0])));
        let reader = reading("Light", "vec4f(v.range * v.color * f32(v.on), 1.0)").to(out);
        rig.add_pass(reader.clone().bind("v", shared));
        let own = rig.add_pass(reader.scissor(0, 0, 1, 2).uniform("v", light([0.0, 0.0, 1.0])));
        rig.expect("brrr");
        rig.set(shared, light([0.0, 1.0, 0.0]));
        rig[own].set("v", light([1.0; 3]));
        rig.expect("wggg");
    });
}
