//! Each mistake is an error that names the pass, the resource and the mend.

use crate::support::*;

#[test]
fn a_consumer_before_its_producer_names_both() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        let consumer = rig.add_pass(show("consumer", scene).to(out));
        rig.add_pass(fill("producer", RED).to(scene));
        assert!(matches!(rig.expect_error(&["consumer", "producer", "scene"]), Error::Plan(_)));
        rig.insert_before(consumer, fill("mend", GREEN).to(scene));
        rig.expect("gggg");
    });
}

#[test]
fn a_handle_of_another_graph_or_of_a_removed_resource_is_stale() {
    each_variant(|rig| {
        let foreign = Rig::new(rig.gpu).color("foreign");
        for handle in [foreign, TextureHandle::default()] {
            assert!(matches!(refused(rig, fill("lost", RED).to(handle), &["lost"]), Error::StaleHandle { .. }));
        }
        let removed = rig.texture("removed", color().persistent());
        let user = rig.add_pass(fill("user", RED).to(removed));
        rig.frame();
        rig.remove_resource(removed);
        let _takes_its_place = rig.color("successor");
        assert!(matches!(rig.expect_error(&["user"]), Error::StaleHandle { .. }));
        rig.remove_pass(user);
        rig.set_enabled(user, true);
        rig.expect_error(&["set_enabled"]);
        rig.frame();
    });
}

#[test]
fn bindings_must_match_the_shader() {
    each_variant(|rig| {
        let (out, scene, words) = (rig.out, rig.color("scene"), rig.buffer("words", Buffer::new(16).persistent()));
        let [ids, floats] = [("ids", R32Uint), ("floats", R32Float)]
            .map(|(name, format)| rig.texture(name, Texture::new(format).persistent()));
        let layered = rig.texture("layered", color().layers(2).persistent());
        rig.add_pass(fill("scene", RED).to(scene));
        let reader = || Pixel::new("fog", fragment(SOURCE, "textureLoad(source, at, 0)")).to(out);
        refused(rig, reader(), &["fog", "source", ".bind("]);
        refused(rig, reader().bind("source", scene).bind("sorce", scene), &["fog", "sorce", "source"]);
        refused(rig, reader().bind("source", words), &["fog", "source", "words", "a texture"]);
        refused(rig, reader().bind("source", Sampler::LINEAR), &["fog", "source", "a texture"]);
        refused(rig, reader().bind("source", ids), &["fog", "ids", "R32Uint"]);
        refused(rig, reader().bind("source", layered), &["fog", "layered", ".layer("]);
        refused(rig, fill("tint", RED).uniform("color", 1f32).to(out), &["tint", "color", "16 bytes"]);
        let sampled =
            fragment(&format!("{SOURCE} @group(0) @binding(1) var s: sampler;"), "textureSample(source, s, vec2f())");
        let sampled = Pixel::new("blur", sampled).bind("source", floats).to(out);
        refused(rig, sampled.clone().bind("s", Sampler::LINEAR), &["blur", "floats", "NEAREST"]);
        rig.add_pass(sampled.bind("s", Sampler::NEAREST));
        let storage = compute(
            "@group(0) @binding(0) var image: texture_storage_2d<rgba16float, write>;",
            "textureStore(image, id.xy, vec4f());",
        );
        refused(
            rig,
            Dispatch::new("store", storage).bind("image", scene),
            &["store", "scene", "Rgba8Unorm", "Rgba16Float"],
        );
        let writes = compute("@group(0) @binding(0) var<storage, read_write> n: u32;", "n = 1u;");
        refused(rig, Dispatch::new("hidden", writes).bind("n", &buffer(rig.gpu, &[0])), &["hidden", "import"]);
    });
}

#[test]
fn bad_wgsl_is_reported_with_its_file_and_line() {
    each_variant(|rig| {
        let out = rig.out;
        let shader = Shader::new("common.wgsl", "const a = 1;\nconst b = 2;")
            .and(Shader::new("fog.wgsl", "\n\nconst c = nothing;"));
        let error = refused(rig, Pixel::new("fog", shader).to(out), &["fog.wgsl:3", "nothing"]);
        assert!(matches!(error, Error::Shader { line: 3, .. }));
        refused(rig, fill("entry", RED).entry("mane").to(out), &["entry", "mane", "main"]);
    });
}

#[test]
fn attachments_must_suit_each_other_the_shader_and_the_device() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        let (huge, ids) = (
            rig.texture("huge", color().size(100_000, 4).persistent()),
            rig.texture("ids", Texture::new(R32Uint).persistent()),
        );
        let small = rig.texture("small", Texture::new(Depth32Float).size(3, 1));
        let paint = |node| Paint::new(node, RED, 0..4, 0.0);
        refused(rig, paint(Draw::new("unequal").color(out).depth(small)), &["unequal", "small", "3x1", "4x2"]);
        refused(rig, paint(Draw::new("swapped").color(out).depth(scene)), &["swapped", "scene", "depth"]);
        let limit = rig.gpu.device.limits().max_texture_dimension_2d.to_string();
        refused(rig, fill("vast", RED).to(huge), &["huge", "100000", &limit]);
        refused(rig, fill("floats", RED).to(ids), &["floats", "ids", "R32Uint"]);
        refused(rig, fill("aimless", RED), &["aimless", ".to("]);
        refused(rig, fill("beyond", RED).to(out.mip(3)), &["beyond", "output"]);
    });
}

#[test]
fn a_recorder_refuses_a_draw_that_lacks_something() {
    each_variant(|rig| {
        let out = rig.out;
        let paint = || Paint::new(Draw::new("mesh").color(out), RED, 0..4, 0.0);
        refused(rig, paint().before(|recorder| recorder.set_pipeline(1)), &["mesh", "pipeline 1"]);
        refused(rig, paint().before(|recorder| recorder.draw_indexed(0..3, 0, 0..1)), &["mesh", "set_index_buffer"]);
        refused(
            rig,
            paint().with(|pipeline| pipeline.vertex_buffer::<f32>(&wgpu::vertex_attr_array![0 => Float32])),
            &["mesh", "set_vertex_buffer"],
        );
        refused(rig, paint().with(|pipeline| pipeline.material(0)), &["mesh", "set_material"]);
        let empty = paint()
            .with(|pipeline| pipeline.material(0))
            .before(|recorder| recorder.set_material(0, &Material::new("bare").bind("quad", Sampler::LINEAR)));
        refused(rig, empty, &["mesh", "bare", "quad"]);
        refused(rig, paint().before(|recorder| recorder.set_viewport(0.0, 0.0, 4.0, 2.0, 0.0..7.0)), &["mesh"]);
    });
}

#[test]
fn misuse_between_frames_fails_the_next_one_by_name() {
    each_variant(|rig| {
        let out = rig.out;
        let tint = rig.add_pass(fill("tint", RED).to(out));
        rig[tint].set("colour", GREEN);
        rig.expect_error(&["tint", "colour"]);
        rig[tint].set_skipped(true);
        rig.expect_error(&["tint", "skippable"]);
        rig[tint].set_skipped(false);
        rig.set_render_scale(f32::NAN);
        rig.expect_error(&["render scale"]);
        rig.set_render_scale(1.0);
        rig.expect("rrrr");
    });
}

#[test]
fn a_frame_past_the_limit_on_nodes_is_refused() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let flood = FnPass::new("flood", |d| {
        (0..=plan::MAX_NODES).for_each(|_| _ = d.raw_encoder(Raw::new("node"), |_, _, _| Ok(())));
        Ok(())
    });
    refused(&mut rig, flood, &["65536"]);
}
