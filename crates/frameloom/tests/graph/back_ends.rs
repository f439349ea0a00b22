//! Where back ends differ. These run on GL too.

use crate::support::*;

/// GL copies one layer at a time, and on Metal so many clears need several submits.
#[test]
fn every_layer_of_a_deep_array_starts_from_its_clear_value_and_is_read_back() {
    each_variant(|rig| {
        let deep = rig.texture("deep", color().size(2, 2).mips(2).layers(200).clear_color(GREEN).persistent());
        rig.add_pass(fill("one layer", RED).to(deep.mip(1).layer(7)));
        let readback = rig.add_pass(Readback::new(deep.mip(1)).every_frame());
        rig.frame();
        rig.gpu.wait();
        let mut expected = [[0, 255, 0, 255]; 200];
        expected[7] = [255, 0, 0, 255];
        assert_eq!(rig.graph[readback].take().unwrap().to_vec::<[u8; 4]>(), expected);
    });
}

#[test]
fn an_array_is_bound_as_a_cube_except_on_gl_which_says_so_when_planning() {
    each_variant(|rig| {
        let (sky, out) = (rig.texture("sky", color().size(2, 2).layers(6).clear_color(BLUE).persistent()), rig.out);
        let bindings = "@group(0) @binding(0) var sky: texture_cube<f32>; @group(0) @binding(1) var linear: sampler;";
        let look = Pixel::new("look", fragment(bindings, "textureSample(sky, linear, p.xyw)"));
        rig.add_pass(look.bind("sky", sky).bind("linear", Sampler::LINEAR).to(out));
        match rig.gpu.adapter.get_info().backend {
            wgpu::Backend::Gl => assert!(rig.graph.plan(&rig.target).unwrap_err().to_string().contains("as Cube")),
            _ => rig.expect("bbbb"),
        }
    });
}

#[test]
fn a_kept_multisampled_texture_is_resolved_whole_after_a_scissor() {
    each_variant(|rig| {
        let (samples, out) = (rig.texture("samples", color().samples(4).persistent()), rig.out);
        rig.add_pass(fill("all", RED).to(samples));
        rig.add_pass(fill("part", GREEN).scissor(0, 0, 1, 2).to(samples));
        rig.add_pass(show("show", samples).to(out));
        rig.expect("grrr");
    });
}

#[test]
fn an_import_that_could_have_an_srgb_view_can_be_read_and_replaced() {
    each_variant(|rig| {
        let (photo, out) = (rig.gpu.target(Rgba8Unorm, SIZE), rig.out);
        let photo = rig.import_texture("photo", &photo);
        rig.add_pass(effect("invert", photo, "1.0 - C").to(photo));
        rig.add_pass(show("show", photo).to(out));
        rig.expect("wwww");
    });
}

#[test]
fn passes_that_read_different_mips_of_a_texture_each_get_their_own() {
    each_variant(|rig| {
        let (levels, between, out) = (rig.texture("levels", color().mips(2)), rig.color("between"), rig.out);
        rig.add_pass(fill("large", RED).to(levels.mip(0)));
        rig.add_pass(fill("small", GREEN).to(levels.mip(1)));
        rig.add_pass(show("first", levels.mip(1)).to(between));
        let bindings = format!("{SOURCE} @group(0) @binding(1) var large: texture_2d<f32>;");
        let sum = fragment(&bindings, "textureLoad(source, at, 0) + textureLoad(large, vec2i(0), 0)");
        rig.add_pass(Pixel::new("sum", sum).bind("source", between).bind("large", levels.mip(0)).to(out));
        rig.expect("yyyy");
    });
}

/// wgpu pads a buffer that can hold vertices.
#[test]
fn a_whole_buffer_is_bound_without_its_padding() {
    each_variant(|rig| {
        let (out, words) = (rig.out, buffer(rig.gpu, &[0; 4]));
        let imported = rig.import_buffer("words", &words);
        let length = fragment(
            "@group(0) @binding(0) var<storage> words: array<u32>;",
            "vec4f(f32(arrayLength(&words))) / 255.0",
        );
        for binding in [Binding::from(&words), imported.into()] {
            rig.add_pass(Pixel::new("length", length.clone()).bind("words", binding).to(out));
            assert_eq!(rig.red(), 4);
        }
    });
}

/// The validation layer sees it if wgpu takes the second layer to start the merged pass as it ends it.
#[test]
fn a_layer_that_is_written_and_then_sampled_in_one_compute_pass_has_the_right_layout() {
    each_variant(|rig| {
        let (out, layers) = (rig.out, rig.texture("layers", color().layers(3)));
        rig.add_pass(fill("first", GREEN).to(layers.layer(0)));
        let bindings = format!("{SOURCE} @group(0) @binding(1) var next: texture_storage_2d<rgba8unorm, write>;");
        let copy = compute(&bindings, "textureStore(next, id.xy, textureLoad(source, vec2i(id.xy), 0));");
        for layer in 1..3 {
            let node = Dispatch::new("copy", copy.clone()).bind("source", layers.layer(layer - 1));
            rig.add_pass(node.bind("next", layers.layer(layer).overwrite()).over(layers));
        }
        rig.add_pass(show("show", layers.layer(2)).to(out));
        (0..2).for_each(|_| rig.expect("gggg"));
    });
}
