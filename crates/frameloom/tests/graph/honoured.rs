//! What a user says is honoured or refused, and what wgpu accepts is accepted.

use wgpu::{BlendFactor, ColorWrites, CompareFunction, StencilOperation};

use crate::support::*;

#[test]
fn a_colour_through_a_view_stores_the_same_however_it_is_given() {
    for (own, view, code) in [(Rgba8Unorm, Rgba8UnormSrgb, 188), (Rgba8UnormSrgb, Rgba8Unorm, 64)] {
        let value = if own == Rgba8Unorm { [0.5; 4] } else { [0.25; 4] };
        each_variant(|rig| {
            if rig.is_gl() {
                return;
            }
            let described = color().view_format(view).clear_color(value);
            let textures = [0; 6].map(|_| rig.texture("viewed", described));
            let [drawn, cleared, skippable, part, raw, own_value] = textures.map(|texture| texture.view_format(view));
            rig.add_draw(Draw::new("drawn").color(drawn.clear_to(value)), |_, _| Ok(()));
            rig.add_pass(Transfer::new("cleared").clear(cleared.clear_to(value)).clear(own_value));
            rig.add_pass(Transfer::new("skippable").clear(skippable.clear_to(value)).skippable());
            rig.add_pass(Transfer::new("part").clear(part.clear_to(value).region(0, 0, 1, 1)));
            rig.add_raw_encoder(Raw::new("raw").color(raw.clear_to(value)), |_, _| Ok(()));
            let readbacks = textures.map(|texture| rig.add_pass(Readback::new(texture).every_frame()));
            let (out, unwritten) = (rig.out, rig.texture("unwritten", described));
            rig.add_pass(show("optional", unwritten.view_format(view).or(value)).to(out));
            assert!((f32::from(rig.red()) - 255.0 * value[0]).abs() <= 1.0);
            for readback in readbacks {
                assert!(rig[readback].wait().unwrap().bytes[0].abs_diff(code) <= 1);
            }
        });
    }
}

#[test]
fn a_clear_under_a_scissor_is_refused_where_it_would_wipe_something() {
    each_variant(|rig| {
        let (out, atlas) = (rig.out, rig.texture("atlas", color().persistent()));
        rig.add_pass(fill("left", RED).scissor(0, 0, 1, 2).to(out.clear_to(BLUE)));
        rig.expect("rbbb");
        let right = fill("right", GREEN).scissor(3, 0, 1, 2);
        refused(rig, right.clone().to(out.clear()), &["right", "\"left\"", "scissor", "region"]);
        refused(rig, right.clone().to(atlas.clear()), &["right", "atlas", "earlier frames"]);
        rig.add_pass(Transfer::new("mend").clear(out.clear_to(WHITE).region(2, 0, 2, 2)));
        rig.add_pass(right.to(out));
        rig.expect("rbwg");
    });
}

#[test]
fn a_pixel_node_has_a_blend_constant_and_a_stencil_reference() {
    each_variant(|rig| {
        let (out, mask) = (rig.out, rig.texture("mask", Texture::new(Depth24PlusStencil8)));
        let stencil = |compare, pass_op| {
            let face = wgpu::StencilFaceState { compare, pass_op, ..Default::default() };
            wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0xff }
        };
        for (column, reference) in [(0, 1), (2, 2)] {
            let mark = fill("mark", WHITE).stencil(mask).scissor(column, 0, 2, 2).stencil_reference(reference);
            rig.add_pass(mark.stencil_state(stencil(CompareFunction::Always, StencilOperation::Replace)));
        }
        let constant = wgpu::BlendComponent { src_factor: BlendFactor::Constant, ..wgpu::BlendComponent::REPLACE };
        let tint = fill("tint", WHITE).blend(wgpu::BlendState { color: constant, alpha: constant }).to(out.clear());
        refused(rig, tint.clone(), &["tint", "blend_constant"]);
        let tint = tint.stencil_read(mask).stencil_state(stencil(CompareFunction::Equal, StencilOperation::Keep));
        let tint = rig.add_pass(tint.stencil_reference(2).blend_constant(wgpu::Color::GREEN));
        (0..3).for_each(|_| rig.expect("..gg"));
        rig[tint].set_blend_constant(wgpu::Color::BLUE);
        rig.expect("..bb");
        rig[tint].set_stencil_reference(1);
        rig.expect("bb..");
    });
}

#[test]
fn channel_and_sample_masks_keep_the_rest() {
    each_variant(|rig| {
        let (out, scene, samples) = (rig.out, rig.color("scene"), rig.texture("samples", color().samples(4)));
        rig.add_pass(fill("ground", RED).to(scene));
        rig.add_pass(fill("blue", WHITE).target(0, None, ColorWrites::BLUE).to(scene));
        let shown = rig.add_pass(effect("show", scene, "C").to(out));
        rig.expect("mmmm");
        rig.remove_pass(shown);
        rig.add_pass(fill("one of four", WHITE).sample_mask(0b0100).to(samples.clear()).resolve_to(out));
        match rig.is_gl() {
            true => drop(rig.expect_error(&["one of four", "`sample_mask` on GL"])),
            false => assert!(rig.red().abs_diff(64) <= 1),
        }
    });
}

#[test]
fn outputs_with_nothing_attached_are_dropped_even_in_a_merged_pass() {
    each_variant(|rig| {
        let (out, depth, ids) = (rig.out, rig.depth("depth"), rig.texture("ids", Texture::new(R32Uint).persistent()));
        rig.add_draw(Draw::new("ids").color(ids.clear_to([5.0; 4])).depth(depth.clear()), |_, _| Ok(()));
        rig.paint(Draw::new("depth alone").depth(depth), RED, 0..2, 0.25);
        let two = |node, columns| Paint::new(node, RED, columns, 0.5).with(|pipeline| pipeline.fragment("two"));
        rig.add_pass(two(Draw::new("first of two").color(out.clear()).depth(depth), 0..3));
        rig.expect("..r.");
        let second = two(Draw::new("second of two").no_color().color(out).depth(depth), 3..4);
        if rig.is_gl() {
            return drop(refused(rig, second, &["second of two", "no gap"]));
        }
        rig.add_pass(second);
        rig.expect("..rb");
        assert_eq!(rig.gpu.read_texture(rig.texture_contents(ids).unwrap(), 0, 0)[0], 5);
    });
}

#[test]
fn marks_on_a_handle_that_a_node_would_ignore_are_refused() {
    each_variant(|rig| {
        let (out, depth) = (rig.out, rig.depth("depth"));
        let (scene, both) =
            (rig.texture("scene", color().persistent()), Texture::new(Depth24PlusStencil8).persistent());
        let both = rig.texture("both", both);
        let paint = |node: Draw| Paint::new(node.color(out), RED, 0..4, 0.0);
        refused(rig, show("read", scene.clear()).to(out), &["read", "scene", "only read"]);
        refused(rig, paint(Draw::new("test").depth_read(both.clear())), &["test", "both", "only read"]);
        refused(rig, fill("write", RED).to(scene.or(GREEN)), &["write", "scene", "`or`"]);
        refused(rig, paint(Draw::new("colour").depth(depth.clear_to([0.0; 4]))), &["colour", "clear_depth_to"]);
        refused(rig, Transfer::new("colour").clear(depth.clear_to([0.0; 4])), &["colour", "clear_depth_to"]);
        refused(rig, fill("depth", RED).to(out.clear_depth_to(0.0, 0)), &["depth", "`clear_to`"]);
        refused(rig, paint(Draw::new("half").depth(both.clear_depth_to(0.0, 3))), &["half", "`stencil`"]);
        refused(rig, show("aspect", scene.stencil()).to(out), &["aspect", "no stencil"]);
        refused(rig, show("aspect", both.stencil()).to(out), &["aspect", "Uint"]);
        refused(rig, show("cube", scene.view_dimension(wgpu::TextureViewDimension::Cube)).to(out), &["cube", "Cube"]);
        let far = rig.texture("far", Texture::new(R32Float).clear_depth(0.5).persistent());
        refused(rig, Transfer::new("clear").clear(far), &["far", "`clear_depth`", "use `clear_color`"]);
        // One handle may serve a read and a write.
        let in_place = scene.clear().or(RED);
        rig.add_pass(effect("swap", in_place, "C + vec4f(0.0, 1.0, 0.0, 1.0)").to(in_place));
        rig.add_pass(show("show", scene).to(out));
        rig.expect("gggg");
    });
}

#[test]
fn state_that_a_node_would_ignore_is_refused() {
    each_variant(|rig| {
        let out = rig.out;
        let paint = || Paint::new(Draw::new("paint").color(out), RED, 0..4, 0.0);
        refused(rig, paint().with(|it| it.depth_compare(CompareFunction::Less)), &["paint", "depth test", ".depth("]);
        refused(rig, paint().with(|it| it.depth_bias(1, 0.0)), &["paint", "depth bias"]);
        refused(rig, paint().with(|it| it.target(1, None, ColorWrites::RED)), &["paint", "slot 1"]);
        refused(rig, fill("mark", RED).stencil_reference(1).to(out), &["mark", "stencil_state"]);
        // Each of the quad's two triangles faces another way.
        let culled = paint().with(|it| it.cull(wgpu::Face::Front).primitive(Default::default()));
        let all = rig.add_pass(culled);
        rig.frame();
        let after = rig.gpu.read_pixels(&rig.target);
        rig.remove_pass(all);
        rig.resize(SIZE);
        rig.add_pass(paint().with(|it| it.primitive(Default::default()).cull(wgpu::Face::Front)));
        rig.frame();
        assert_eq!(rig.gpu.read_pixels(&rig.target), after);
        assert!(after.contains(&[0.0; 4]));
    });
}

#[test]
fn every_unbound_or_unknown_name_is_reported_at_once() {
    each_variant(|rig| {
        let out = rig.out;
        let head = format!(
            "{SOURCE} @group(0) @binding(1) var<uniform> a: vec4f; @group(1) @binding(0) var<uniform> b: vec4f;"
        );
        let node = Pixel::new("light", fragment(&head, "a + b + textureLoad(source, at, 0)")).to(out);
        refused(rig, node.clone(), &["light", r#""source", "a", "b""#]);
        refused(rig, node.uniform("c", RED).uniform("d", RED), &["light", r#""c" or "d""#]);
    });
}

#[test]
fn bindings_share_storage_that_only_one_of_them_reads() {
    each_variant(|rig| {
        let (out, words) = (rig.out, rig.buffer("words", Buffer::new(16).persistent()));
        let head = "@group(0) @binding(0) var<storage, read_write> a: array<u32>;
            @group(0) @binding(1) var<storage, read_write> b: array<u32>;";
        rig.add_pass(
            Dispatch::new("twice", compute(head, "a[0] = 1u; b[1] = b[2] + 2u;")).bind("a", words).bind("b", words),
        );
        rig.add_pass(show_words("show", words).to(out));
        rig.expect("rg..");
    });
}

#[test]
fn a_raw_node_finds_each_of_many_uses() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let buffers: Vec<_> = (1..=300).map(|words| rig.buffer("words", Buffer::new(4 * words).persistent())).collect();
    let node = buffers.iter().rev().fold(Raw::new("many"), |node, &buffer| node.copy_to(buffer).copy_to(buffer));
    rig.add_raw_encoder(node, move |_, frame| {
        for (words, &buffer) in (1..).zip(&buffers) {
            assert_eq!(frame.buffer(buffer)?.size(), 4 * words);
        }
        Ok(())
    });
    rig.frame();
    assert_eq!(steps(&rig.report().unwrap()), ["many"]);
}

#[test]
fn the_output_can_be_viewed_with_and_without_srgb_where_its_target_allows() {
    each_variant(|rig| {
        if rig.is_gl() {
            return;
        }
        let out = rig.out;
        rig.add_pass(fill("world", [0.2158; 4]).to(out.view_format(Rgba8UnormSrgb)));
        rig.add_pass(fill("ui", [1.0, 1.0, 1.0, 0.5]).blend(wgpu::BlendState::ALPHA_BLENDING).to(out));
        rig.expect_error(&["output", "Rgba8UnormSrgb", "view_formats"]);
        rig.target = rig.create_target(SIZE).unwrap();
        assert!(rig.red().abs_diff(192) <= 1);
    });
}
