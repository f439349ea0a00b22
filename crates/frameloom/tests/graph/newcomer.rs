//! The shorthands that a first program uses, and the slips that it makes.

use crate::support::*;

#[track_caller]
fn refused(rig: &mut Rig, pass: impl Pass, words: &[&str]) {
    let pass = rig.add_pass(pass);
    // The second frame must not run with what the first refused.
    for _ in 0..2 {
        rig.expect_error(words);
    }
    rig.remove_pass(pass);
}

#[test]
fn a_float_literal_without_its_type_is_refused_and_never_read_as_garbage() {
    let gpu = Gpu::new();
    let rig = &mut Rig::new(&gpu);
    let tint = fill("tint", RED).to(rig.out);
    refused(rig, tint.clone().uniform("color", [0.0, 1.0, 0.0, 1.0]), &["tint", "color", "f64", "0.5f32"]);
    let shared = rig.uniform("shared", [0.0, 1.0, 0.0, 1.0]);
    refused(rig, tint.clone().bind("color", shared), &["tint", "color", "f64", "0.5f32"]);

    let tint = rig.add_pass(tint);
    rig.graph[tint].set("color", [0.0, 1.0, 0.0, 1.0]);
    rig.expect_error(&["tint", "f64", "0.5f32"]);
    rig.graph[tint].set("color", [0f32; 8]);
    rig.expect_error(&["tint", "32 bytes", "16"]);
    rig.expect("rrrr");
}

#[test]
fn integers_and_floats_are_not_read_as_each_other() {
    let gpu = Gpu::new();
    let rig = &mut Rig::new(&gpu);
    let (out, tint) = (rig.out, fill("tint", RED).to(rig.out));
    refused(rig, tint.clone().uniform("color", [0, 1, 0, 1]), &["tint", "color", "i32", "1f32"]);
    let shared = rig.uniform("shared", [0u32, 1, 0, 1]);
    refused(rig, tint.clone().bind("color", shared), &["tint", "color", "u32", "1f32"]);
    let counted = |members: &str| {
        let bindings = format!("struct Counts {{ {members} }} @group(0) @binding(0) var<uniform> counts: Counts;");
        Pixel::new("count", fragment(&bindings, "vec4f(0.0, f32(counts.green), 0.0, 1.0)")).to(out)
    };
    refused(rig, counted("green: u32, other: u32").uniform("counts", [1f32; 2]), &["count", "counts", "f32", "1u32"]);

    let tint = rig.add_pass(tint);
    rig.graph[tint].set("color", [0, 1, 0, 1]);
    rig.expect_error(&["tint", "color", "i32", "1f32"]);
    rig.expect("rrrr");
    // Words may stand for a struct of mixed numbers, and either sign for the other.
    for members in ["green: u32, other: f32", "green: u32, other: u32"] {
        let pass = rig.add_pass(counted(members).uniform("counts", [1, 0]));
        rig.expect("gggg");
        rig.remove_pass(pass);
    }
}

#[test]
fn a_vertex_attribute_that_no_buffer_gives_is_named() {
    let gpu = Gpu::new();
    let rig = &mut Rig::new(&gpu);
    let wgsl = "@vertex fn place(@location(0) corner: vec4f, @location(1) shift: vec4f) -> @builtin(position) vec4f {
        return corner + shift;
    }";
    let bare = Pipeline::new(Shader::new("mesh.wgsl", wgsl));
    let half = bare.clone().vertex_buffer::<[f32; 4]>(&wgpu::vertex_attr_array![0 => Float32x4]);
    for (pipeline, missing) in [(bare, "`corner` at @location(0)"), (half, "`shift` at @location(1)")] {
        let node = Draw::new("mesh").color(rig.out).pipeline(pipeline);
        let pass = rig.add_draw(node, |_, _| Ok(()));
        rig.expect_error(&["mesh", missing, ".vertex_buffer("]);
        rig.remove_pass(pass);
    }
}

#[test]
fn a_dispatch_that_writes_more_than_a_workgroup_of_texels_needs_a_size() {
    let gpu = Gpu::new();
    let rig = &mut Rig::new(&gpu);
    let (image, out) = (rig.color("image"), rig.out);
    let binding = "@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;";
    let store =
        Dispatch::new("store", compute(binding, "textureStore(image, id.xy, vec4f(1.0));")).bind("image", image);
    refused(rig, store.clone(), &["store", "image", ".over("]);
    rig.add_pass(store.over(image));
    rig.add_pass(show("show", image).to(out));
    rig.expect("wwww");
}

#[test]
fn a_file_name_given_as_wgsl_points_to_the_macro_even_through_debug() {
    let gpu = Gpu::new();
    let rig = &mut Rig::new(&gpu);
    let out = rig.out;
    rig.add_pass(Pixel::new("fog", Shader::new("fog", "shaders/fog.wgsl")).to(out));
    assert!(format!("{:?}", rig.try_frame()).contains(r#"wgsl!("shaders/fog.wgsl")"#));
}

#[test]
fn a_created_target_is_read_back_by_waiting() {
    let gpu = Gpu::new();
    let rig = &mut Rig::new(&gpu);
    assert!(matches!(rig.create_target([0, 4]), Err(Error::Setup(text)) if text.contains("0x4")));
    rig.target = rig.create_target([3, 1]).unwrap();
    let out = rig.out;
    rig.add_pass(fill("fill", BLUE).to(out));
    let readback = rig.add_pass(Readback::new(out));
    rig.frame();
    assert!(rig.graph[readback].wait().unwrap_err().to_string().contains("`request`"));
    rig.graph[readback].request();
    rig.frame();
    assert_eq!(rig.graph[readback].wait().unwrap().bytes, [0, 0, 255, 255].repeat(3));
}

#[test]
fn single_node_passes_keep_their_code_when_they_declare_again() {
    each_variant(|rig| {
        let (out, from, to) = (rig.out, rig.color("from"), rig.color("to"));
        let draw = Draw::new("draw").color(from.clear()).pipeline(Pipeline::new(quad_shader()).fragment("one"));
        let draw = rig.add_draw(draw.uniform("quad", quad(GREEN, 1..3, 0.0)), |recorder, _| {
            recorder.draw(0..6, 0..1);
            Ok(())
        });
        let copy = Raw::new("copy").copy_from(from).copy_to(to.overwrite());
        let copy = rig.add_raw_encoder(copy, move |encoder, frame| {
            let source = frame.texture(from)?;
            encoder.copy_texture_to_texture(source, frame.texture(to)?, source.texture.size());
            Ok(())
        });
        rig.add_pass(show("show", to).to(out));
        rig.expect(".gg.");
        rig.declare_again(draw);
        rig.declare_again(copy);
        rig.expect(".gg.");
        rig.add_raw_compute(Raw::new("broken").side_effect(), |_, _| Err("on purpose".into()));
        rig.expect_error(&["broken", "on purpose"]);
    });
}

#[test]
fn a_moved_pass_takes_its_new_place_in_either_direction() {
    each_variant(|rig| {
        let out = rig.out;
        let [red, green, blue] = [("red", RED), ("green", GREEN), ("blue", BLUE)]
            .map(|(name, color)| rig.add_pass(fill(name, color).to(out)));
        rig.expect("bbbb");
        rig.move_before(blue, red);
        rig.expect("gggg");
        rig.move_before(blue, green);
        rig.move_before(red, red);
        assert_eq!(rig.passes().map(|pass| pass.name).collect::<Vec<_>>(), ["red", "blue", "green"]);
        rig.remove_pass(red);
        rig.move_before(green, red);
        rig.expect_error(&["move_before"]);
        rig.expect("gggg");
    });
}
