//! Binding arrays.

use crate::{per_draw::quads, support::*};

/// Shows the entries at `indices` of `textures`, one in each column.
fn show_entries(length: &str, indices: [u32; 4]) -> Pixel {
    let head = format!(
        "enable wgpu_binding_array; @group(0) @binding(0) var textures: binding_array<texture_2d<f32>{length}>;
        @group(0) @binding(1) var smooth_: sampler; @group(1) @binding(0) var<uniform> indices: vec4u;"
    );
    let shader = fragment(&head, "textureSampleLevel(textures[indices[at.x]], smooth_, vec2f(0.5), 0.0)");
    Pixel::new("entries", shader).bind("smooth_", Sampler::LINEAR).uniform("indices", indices)
}

fn without(gpu: &Gpu, missing: wgpu::Features) -> Gpu {
    Gpu::with(gpu.device.features() - missing, gpu.device.limits())
}

#[test]
fn entries_of_thousands_change_without_planning() {
    Gpu::modern(|gpu| {
        for is_static in [false, true] {
            each_variant_on(gpu, |rig| {
                let [red, green, blue] = [RED, GREEN, BLUE].map(|color| solid(gpu, color));
                let textures = BindingArray::new("textures", 4096);
                let textures = if is_static { textures.static_entries() } else { textures };
                textures.set(0, &red).unwrap();
                textures.set(3000, &green).unwrap();
                let out = rig.out;
                let shown = rig.add_pass(show_entries("", [0, 3000, 7, 0]).bind("textures", &textures).to(out));
                (0..20).for_each(|_| rig.expect("rg.r"));
                textures.set(7, &blue).unwrap();
                rig.expect("rgbr");
                // Frames in flight keep the entries that they were recorded with.
                let targets = [&green, &red, &blue].map(|view| {
                    textures.set(0, view).unwrap();
                    rig.resize(SIZE);
                    rig.frame();
                    rig.target.clone()
                });
                assert_eq!(targets.map(|target| rig.columns(&target)), ["ggbg", "rgbr", "bgbb"]);
                textures.remove(3000).unwrap();
                textures.set(4095, &red).unwrap();
                rig[shown].set("indices", [0u32, 3000, 4095, 4094]);
                rig.expect_without_planning("b.r.");
            });
        }
    });
}

#[test]
fn a_write_to_an_entry_shows_and_a_static_array_needs_it_announced() {
    Gpu::modern(|gpu| {
        for is_static in [false, true] {
            each_variant_on(gpu, |rig| {
                let (view, out, textures) = (solid(gpu, RED), rig.out, BindingArray::new("textures", 4));
                let textures = if is_static { textures.static_entries() } else { textures };
                textures.set(0, &view).unwrap();
                let scene = rig.color("scene");
                rig.add_pass(show_entries(", 4", [0; 4]).bind("textures", &textures).to(scene));
                rig.add_pass(show("show", scene).to(out));
                (0..20).for_each(|_| rig.expect("rrrr"));
                let texture = view.texture();
                gpu.queue.write_texture(texture.as_image_copy(), &[0, 255, 0, 255], Default::default(), texture.size());
                if is_static {
                    textures.set(0, &view).unwrap();
                }
                rig.expect("gggg");
            });
        }
    });
}

#[test]
fn lists_hold_resources_of_the_graph_beside_assets_with_or_without_partial_binding() {
    Gpu::modern(|gpu| {
        for gpu in [gpu, &without(gpu, wgpu::Features::PARTIALLY_BOUND_BINDING_ARRAY)] {
            each_variant_on(gpu, |rig| {
                let (out, drawn, first) = (rig.out, rig.color("drawn"), rig.color("first"));
                let film = rig.add_pass(fill("film", GREEN).to(drawn));
                let list: Vec<Binding> = vec![(&solid(gpu, RED)).into(), drawn.into()];
                rig.add_pass(show_entries(", 8", [1; 4]).bind("textures", list).to(first));
                let table = BindingArray::new("table", 16);
                table.set(1, &solid(gpu, WHITE)).unwrap();
                rig.add_pass(
                    show_entries("", [0, 1, 5, 3]).bind("textures", table.with([(5, first), (0, drawn)])).to(out),
                );
                rig.expect("gwg.");
                rig[film].set("color", BLUE);
                rig.expect("bwb.");
            });
        }
    });
}

#[test]
fn arrays_of_buffers_samplers_and_storage_textures() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let (out, mips) = (rig.out, rig.texture("mips", color().size(2, 2).mips(2)));
            let head = "enable wgpu_binding_array; struct Word { value: u32 }
                @group(0) @binding(0) var<storage> words: binding_array<Word, 3>;
                @group(0) @binding(1) var levels: binding_array<texture_storage_2d<rgba8unorm, write>, 2>;";
            let body = "let word = words[2u * id.z].value + words[1].value;
                textureStore(levels[id.z], id.xy >> vec2u(id.z), vec4f((vec4u(word) >> vec4u(0, 1, 2, 3)) & vec4u(1)));";
            let words = BindingArray::new("words", 3);
            words.set(0, &buffer(gpu, &[1])).unwrap();
            words.set(2, buffer(gpu, &[4; 65]).slice(256..)).unwrap();
            let write = Dispatch::new("write", compute(head, body)).bind("words", &words).groups(2, 2, 2);
            rig.add_pass(write.bind("levels", [mips.mip(0), mips.mip(1)]));
            let head =
                format!("enable wgpu_binding_array; {SOURCE} @group(0) @binding(1) var ways: binding_array<sampler>;");
            let read =
                Pixel::new("read", fragment(&head, "textureSampleLevel(source, ways[at.x % 2], vec2f(0.5), 0.0)"));
            rig.add_pass(
                read.bind("source", mips).bind("ways", [Sampler::NEAREST, Sampler::NEAREST.lod(1.0, 1.0)]).to(out),
            );
            rig.expect("rbrb");
            words.set(1, &buffer(gpu, &[2])).unwrap();
            rig.expect("ycyc");
        });
    });
}

#[test]
fn a_material_holds_an_array() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let head = "enable wgpu_binding_array; var<immediate> quad: Quad;
                @group(0) @binding(0) var layers: binding_array<texture_2d<f32>>;";
            let tables = [RED, GREEN].map(|color| {
                let table = BindingArray::new("layers", 2);
                table.set(1, &solid(gpu, color)).unwrap();
                table
            });
            let materials = tables.each_ref().map(|table| Material::new("terrain").bind("layers", table));
            let pipeline = quads(head, "textureLoad(layers[1], vec2i(), 0)").material(0);
            let node = Draw::new("terrain").color(rig.out.clear()).materials(&materials).pipeline(pipeline);
            let scene = rig.add_draw(node, move |recorder, _| {
                for (column, material) in (0..).zip(&materials) {
                    recorder.set_material(0, material);
                    recorder.set("quad", quad(WHITE, column..column + 1, 0.0));
                    recorder.draw(0..6, 0..1);
                }
                Ok(())
            });
            (0..20).for_each(|_| rig.expect("rg.."));
            tables[1].set(1, &solid(gpu, BLUE)).unwrap();
            rig.expect("rb..");
            rig.remove_pass(scene);
        });
    });
}

#[test]
fn bad_entries_are_refused_and_can_be_mended() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let (out, red, textures) = (rig.out, solid(gpu, RED), BindingArray::new("table", 8));
            assert!(textures.set(8, &red).unwrap_err().to_string().contains("capacity"));
            assert!(textures.set(0, out).unwrap_err().to_string().contains("`with`"));
            textures.set(0, &red).unwrap();
            rig.add_pass(show_entries(", 4", [0; 4]).bind("textures", &textures).to(out));
            rig.expect("rrrr");
            textures.set(1, Sampler::LINEAR).unwrap();
            rig.expect_error(&["entries", "table", "a texture at 1"]);
            textures.set(1, &gpu.target(R32Uint, [1, 1]).create_view(&Default::default())).unwrap();
            rig.expect_error(&["entries", "Uint"]);
            textures.remove(1).unwrap();
            textures.set(5, &red).unwrap();
            rig.expect_error(&["entries", "table", "past the 4"]);
            textures.remove(5).unwrap();
            rig.expect("rrrr");
            let doomed = solid(gpu, GREEN);
            textures.set(0, &doomed).unwrap();
            (0..3).for_each(|_| rig.expect("gggg"));
            doomed.texture().destroy();
            rig.expect_error(&["destroyed"]);
            textures.set(0, &red).unwrap();
            rig.expect("rrrr");
        });
    });
}

#[test]
fn a_missing_feature_is_named_when_planning() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (out, red, floats) = (rig.out, solid(&gpu, RED), rig.texture("floats", Texture::new(R32Float).persistent()));
    let immediate = Pixel::new("immediate", fragment("var<immediate> color: vec4f;", "color")).uniform("color", RED);
    let bordered =
        fragment(&format!("{SOURCE} @group(0) @binding(1) var s: sampler;"), "textureSample(source, s, vec2f())");
    let bordered = Pixel::new("bordered", bordered).bind("source", &red);
    let pixels = [
        (show_entries(", 4", [0; 4]).bind("textures", [&red]).to(out), "TEXTURE_BINDING_ARRAY"),
        (immediate.to(out), "IMMEDIATES"),
        (bordered.bind("s", Sampler::NEAREST.border(wgpu::SamplerBorderColor::OpaqueWhite)).to(out), "CLAMP_TO_BORDER"),
        (fill("blend", RED).blend(ADD).to(floats), "FLOAT32_BLENDABLE"),
    ];
    let expect = |rig: &mut Rig, pass: PassId, feature| {
        let error = rig.graph.plan(&rig.target).expect_err(feature).to_string();
        assert!(error.contains(feature), "{error}");
        rig.remove_pass(pass);
    };
    // Without all of WebGPU's formats, wgpu goes by what the adapter can blend.
    let flags = gpu.adapter.get_downlevel_capabilities().flags;
    let count = if flags.contains(wgpu::DownlevelFlags::WEBGPU_TEXTURE_FORMAT_SUPPORT) && !rig.is_gl() { 4 } else { 3 };
    for (pixel, feature) in pixels.into_iter().take(count) {
        let pass = rig.add_pass(pixel);
        expect(&mut rig, pass.into(), feature);
    }
    let plain = wgpu::PrimitiveState::default();
    for (primitive, feature) in [
        (wgpu::PrimitiveState { polygon_mode: wgpu::PolygonMode::Line, ..plain }, "POLYGON_MODE_LINE"),
        (wgpu::PrimitiveState { unclipped_depth: true, ..plain }, "DEPTH_CLIP_CONTROL"),
        (wgpu::PrimitiveState { conservative: true, ..plain }, "CONSERVATIVE_RASTERIZATION"),
    ] {
        let pass =
            rig.add_pass(Paint::new(Draw::new("paint").color(out), RED, 0..4, 0.0).with(|it| it.primitive(primitive)));
        expect(&mut rig, pass.into(), feature);
    }
}
