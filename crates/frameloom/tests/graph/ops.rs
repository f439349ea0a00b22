//! Loads, stores, resolves and memoryless attachments.

use frameloom::plan::{LoadAction, StoreAction};

use crate::support::*;

#[test]
fn a_read_only_use_of_depth_never_discards_it() {
    each_variant(|rig| {
        let (depth, side) = (rig.depth("depth"), rig.gpu.target(Rgba8Unorm, SIZE));
        let (out, tested) = (rig.out, rig.import_texture("tested", &side));
        rig.add_pass(depth_only(Draw::new("write").depth(depth.clear()), 0..2, 0.2));
        rig.paint(Draw::new("test").color(tested).depth_read(depth), GREEN, 0..4, 0.5);
        rig.add_pass(show_depth("sample", depth).to(out));
        rig.expect("rr..");
        assert_eq!(rig.columns(&side), "..gg");
        rig.plan_is(|plan| assert!(ops(plan, "depth").iter().all(|ops| !ops.contains("discard"))));
    });
}

#[test]
fn an_import_keeps_its_picture_and_each_frames_drawing() {
    each_variant(|rig| {
        let out = rig.out;
        let picture = rig.add_pass(fill("picture", BLUE).to(out));
        rig.expect("bbbb");
        rig.remove_pass(picture);
        let paint = rig.paint(Draw::new("paint").color(out), RED, 0..1, 0.0);
        rig.expect("rbbb");
        rig[paint].quad = quad(GREEN, 1..2, 0.0);
        rig.expect("rgbb");
        rig.plan_is(|plan| assert_eq!(ops(plan, "output"), ["load store"]));
    });
}

/// A raw node that only clears. As a side effect it runs even if nothing reads what it leaves.
fn wipe(rig: &mut Rig, texture: TextureHandle, color: [f32; 4]) {
    rig.add_raw_render(Raw::new("wipe").color(texture.clear_to(color)).side_effect(), |_, _| Ok(()));
}

/// Gives each step a command buffer of its own.
fn record_apart(rig: &mut Rig) {
    rig.set_thread_pool(16, |count, job| (0..count).for_each(job));
}

#[test]
fn an_import_that_is_drawn_twice_keeps_the_second_picture_across_command_buffers() {
    each_variant(|rig| {
        record_apart(rig);
        let (out, other) = (rig.out, rig.color("other"));
        rig.add_raw_render(Raw::new("first").color(other.clear()).color(out.clear()).side_effect(), |_, _| Ok(()));
        wipe(rig, out, GREEN);
        (0..3).for_each(|_| rig.expect("gggg"));
    });
}

#[test]
fn a_layer_that_served_as_scratch_keeps_its_later_picture_across_command_buffers() {
    each_variant(|rig| {
        record_apart(rig);
        let (out, other, layered) = (rig.out, rig.color("other"), rig.texture("layered", color().layers(3)));
        let scratch = |rig: &mut Rig, layer| {
            let node = Raw::new("scratch").color(other.clear()).color(layered.layer(layer).clear());
            rig.add_raw_render(node.side_effect(), |_, _| Ok(()));
        };
        scratch(rig, 1);
        (0..3).for_each(|layer| wipe(rig, layered.layer(layer), GREEN));
        let array = "@group(0) @binding(0) var layered: texture_2d_array<f32>;";
        rig.add_pass(
            Pixel::new("show", fragment(array, "textureLoad(layered, at, 1, 0)")).bind("layered", layered).to(out),
        );
        [0, 2].into_iter().for_each(|layer| scratch(rig, layer));
        (0..3).for_each(|_| rig.expect("gggg"));
    });
}

#[test]
fn ops_are_derived_for_each_use() {
    each_variant(|rig| {
        let (out, copy) = (rig.out, rig.color("copy"));
        rig.paint(Draw::new("first").color(out.clear()), RED, 0..2, 0.0);
        rig.add_pass(effect("mirror", out, "textureLoad(source, vec2i(at.x ^ 3, 0), 0).grba").to(copy));
        rig.add_pass(show("blend", copy).blend(ADD).to(out));
        rig.expect("rrgg");
        rig.plan_is(|plan| assert_eq!(ops(plan, "output"), ["clear store", "load store"]));
    });
}

#[test]
fn imports_that_no_pass_reads_are_all_stored() {
    each_variant(|rig| {
        let textures = [Rgba8Unorm, Rgba8Unorm, Depth32Float].map(|format| rig.gpu.target(format, SIZE));
        let [a, b, depth] = [0, 1, 2].map(|index| rig.import_texture(["a", "b", "depth"][index], &textures[index]));
        let node = Draw::new("write").color(a.clear()).color(b.clear()).depth(depth.clear());
        rig.add_pass(Paint::new(node, RED, 1..3, 0.25).with(|pipeline| pipeline.fragment("two")));
        rig.frame();
        assert_eq!([rig.columns(&textures[0]), rig.columns(&textures[1])], [".rr.", ".bb."]);
        assert_eq!(
            bytemuck::pod_collect_to_vec::<_, f32>(&rig.gpu.read_texture(&textures[2], 0, 0))[..4],
            [1.0, 0.25, 0.25, 1.0]
        );
        rig.plan_is(|plan| assert_eq!(["a", "b", "depth"].map(|name| ops(plan, name)), [["clear store"]; 3]));
    });
}

fn stencil(compare: wgpu::CompareFunction, pass_op: wgpu::StencilOperation) -> wgpu::StencilState {
    let face = wgpu::StencilFaceState { compare, pass_op, ..wgpu::StencilFaceState::IGNORE };
    wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0xff }
}

#[test]
fn depth_and_stencil_each_have_their_own_liveness() {
    use wgpu::{CompareFunction::*, StencilOperation::*};
    each_variant(|rig| {
        let (out, both) = (rig.out, rig.texture("both", Texture::new(Depth24PlusStencil8).output_size()));
        let mark = depth_only(Draw::new("mark").depth(both.clear()).stencil(both.clear()), 1..3, 0.1);
        rig.add_pass(
            mark.with(|pipeline| pipeline.stencil_state(stencil(Always, Replace)))
                .before(|recorder| recorder.set_stencil_reference(1)),
        );
        let test =
            Paint::new(Draw::new("test").color(out.clear()).depth(both.clear()).stencil_read(both), GREEN, 0..4, 0.5);
        rig.add_pass(test.with(|pipeline| pipeline.stencil_state(stencil(NotEqual, Keep))));
        rig.expect(".gg.");
        rig.plan_is(|plan| {
            let both =
                plan.steps.iter().flat_map(|step| &step.attachments).filter(|attachment| attachment.resource == "both");
            let both: Vec<_> = both.map(|attachment| (attachment.store, attachment.stencil.unwrap())).collect();
            assert_eq!(both[0], (StoreAction::Discard, (LoadAction::Clear, StoreAction::Store)));
            assert_eq!(both[1].1.0, LoadAction::Load);
        });
    });
}

#[test]
fn a_pass_that_clears_and_draws_nothing_still_clears() {
    each_variant(|rig| {
        let (out, sky) = (rig.out, rig.color("sky"));
        rig.add_fn("clear", move |d| {
            d.draw(Draw::new("clear").color(sky.clear_to(BLUE)), |_, _, _| Ok(()));
            Ok(())
        });
        rig.add_pass(show("show", sky).to(out));
        rig.expect("bbbb");
        rig.plan_is(|plan| assert_eq!(ops(plan, "sky"), ["clear store"]));
    });
}

#[test]
fn with_its_first_writer_disabled_a_texture_starts_from_its_clear_value() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.texture("scene", color().clear_color(BLUE)));
        let first = rig.paint(Draw::new("first").color(scene.clear_to(GREEN)), WHITE, 3..4, 0.0);
        rig.add_pass(Paint::new(Draw::new("blend").color(scene), RED, 0..2, 0.0).with(|pipeline| pipeline.blend(ADD)));
        rig.add_pass(show("show", scene).to(out));
        rig.expect("yygw");
        rig.set_enabled(first, false);
        rig.expect("mmbb");
        rig.plan_is(|plan| assert_eq!(ops(plan, "scene"), ["clear store"]));
    });
}

#[test]
fn memoryless_depth_becomes_a_texture_when_a_pass_samples_it() {
    each_variant(|rig| {
        rig.settings_mut().tile_based = true;
        let (out, depth) = (rig.out, rig.depth("depth"));
        rig.paint(Draw::new("scene").color(out.clear()).depth(depth), GREEN, 0..3, 0.5);
        let debug = rig.add_pass(show_depth("debug", depth).blend(ADD).to(out));
        let memoryless = |plan: &Report| plan.steps[0].attachments.iter().any(|attachment| attachment.memoryless);
        for enabled in [false, true, false] {
            rig.set_enabled(debug, enabled);
            rig.expect(if enabled { "yyy." } else { "ggg." });
            rig.plan_is(|plan| assert_eq!((memoryless(plan), plan.memory.allocated == 0), (!enabled, !enabled)));
        }
    });
}

#[test]
fn a_resolve_is_a_write() {
    each_variant(|rig| {
        let (out, target, msaa) = (rig.out, rig.color("target"), rig.texture("msaa", color().samples(4)));
        rig.add_pass(Transfer::new("clear").clear(target.clear_to(WHITE)));
        rig.paint(Draw::new("resolve").color(msaa.clear_to(BLUE)).resolve_to(target), RED, 0..2, 0.0);
        rig.paint(Draw::new("quad").color(target), GREEN, 3..4, 0.0);
        rig.add_pass(show("show", target).to(out));
        rig.expect("rrbg");
        rig.plan_is(|plan| assert_eq!(plan.culled, ["clear"]));
    });
}

#[test]
fn multisampled_passes_share_one_pass_and_one_resolve() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.texture("scene", color().samples(4)));
        let depth = rig.texture("depth", Texture::new(Depth32Float).output_size().samples(4));
        rig.paint(Draw::new("opaque").color(scene).depth(depth), RED, 0..2, 0.3);
        rig.paint(Draw::new("behind").color(scene).depth(depth), BLUE, 1..3, 0.6);
        rig.paint(Draw::new("glass").color(scene).depth_read(depth), GREEN, 1..4, 0.9);
        rig.add_pass(show("show", scene).to(out));
        rig.expect("rrbg");
        rig.plan_is(|plan| {
            // Without tile memory, a heap saves more.
            let memoryless = plan.heaps.is_empty() || rig.settings().tile_based;
            assert_eq!(steps(plan), ["opaque behind glass", "show"]);
            let seen = plan.steps[0]
                .attachments
                .iter()
                .map(|attachment| (attachment.store.as_str(), attachment.resolve, attachment.memoryless));
            assert_eq!(seen.collect::<Vec<_>>(), [("discard", true, memoryless), ("discard", false, memoryless)]);
        });
    });
}

#[test]
fn an_unread_target_is_discarded_and_an_unread_debug_view_culled() {
    each_variant(|rig| {
        let (out, depth) = (rig.out, rig.depth("depth"));
        let [a, b, c, view] = ["a", "b", "c", "view"].map(|name| rig.color(name));
        rig.add_pass(depth_only(Draw::new("prepass").depth(depth), 0..1, 0.1));
        let gbuffer = Paint::new(Draw::new("gbuffer").color(a).color(b).color(c).depth_read(depth), RED, 0..3, 0.5);
        rig.add_pass(gbuffer.with(|pipeline| pipeline.fragment("three")));
        let three = "@group(0) @binding(0) var a: texture_2d<f32>; @group(0) @binding(1) var b: texture_2d<f32>;
            @group(0) @binding(2) var c: texture_2d<f32>;";
        let reader = |name, value| Pixel::new(name, fragment(three, value)).bind("a", a).bind("b", b).bind("c", c);
        rig.add_pass(reader("lighting", "textureLoad(a, at, 0) + textureLoad(b, at, 0)").to(out));
        rig.add_pass(reader("debug", "textureLoad(a, at, 0) + textureLoad(b, at, 0) + textureLoad(c, at, 0)").to(view));
        rig.expect(".mm.");
        rig.plan_is(|plan| {
            assert_eq!(
                (&plan.culled[..], &ops(plan, "c")[..]),
                (&["debug".to_string()][..], &["clear discard".to_string()][..])
            );
            assert!(steps(plan)[0].starts_with("prepass gbuffer"));
        });
    });
}

#[test]
fn a_partial_compute_write_to_reused_memory_leaves_the_clear_value() {
    each_variant(|rig| {
        let out = rig.out;
        let [first, between] = ["first", "between"].map(|name| rig.color(name));
        let second = rig.texture("second", color().clear_color(BLUE));
        let store = |value| {
            let bindings = "@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;
                @group(0) @binding(1) var source: texture_2d<f32>;";
            compute(bindings, &format!("textureStore(image, id.xy, {value});"))
        };
        rig.add_pass(Dispatch::new("all", store("vec4f(1, 0, 0, 1)")).bind("image", first.overwrite()).over(first));
        rig.add_pass(show("carry", first).to(between));
        let part = Dispatch::new("part", store("textureLoad(source, vec2i(id.xy), 0).grba")).groups(1, 2, 1);
        rig.add_pass(part.bind("image", second).bind("source", between));
        rig.add_pass(show("show", second).to(out));
        rig.expect("gbbb");
        rig.expect("gbbb");
    });
}

#[test]
fn an_optional_input_reads_as_its_fallback_only_while_unwritten() {
    each_variant(|rig| {
        let (out, ao) = (rig.out, rig.color("ao"));
        let writer = rig.paint(Draw::new("ao").color(ao), RED, 0..1, 0.0);
        rig.add_pass(effect("light", ao.or(GREEN), "C").to(out));
        rig.expect("r...");
        rig.set_enabled(writer, false);
        rig.expect("gggg");
    });
}

#[test]
fn a_view_in_another_format_encodes_as_that_format() {
    each_variant(|rig| {
        let (out, plain) = (rig.out, rig.texture("plain", color().view_format(Rgba8UnormSrgb)));
        rig.add_pass(fill("grey", [0.5; 4]).to(plain.view_format(Rgba8UnormSrgb)));
        rig.add_pass(effect("raw bytes", plain, "C").to(out));
        assert!((187..=188).contains(&rig.red()));
    });
}

#[test]
fn layers_and_mips_are_tracked_apart() {
    each_variant(|rig| {
        let (out, atlas) = (rig.out, rig.texture("atlas", color().mips(2).layers(2)));
        rig.add_pass(fill("layer 0", RED).to(atlas.layer(0)));
        rig.add_pass(fill("layer 1", GREEN).to(atlas.layer(1)));
        rig.add_pass(show("down", atlas.layer(1).mip(0)).to(atlas.layer(1).mip(1)));
        rig.add_pass(show("show", atlas.layer(1).mip(1)).to(out));
        rig.expect("gggg");
        rig.plan_is(|plan| assert_eq!(plan.culled, ["layer 0"]));
    });
}

#[test]
fn a_multiview_node_draws_its_layers_as_wgpu_does_by_hand() {
    let shader = "@fragment fn main(@builtin(view_index) eye: u32) -> @location(0) vec4f {
        return vec4f(f32(1u - eye), f32(eye), 0, 1);
    }";
    let gpu = Gpu::with(wgpu::Features::MULTIVIEW, wgpu::Limits { max_multiview_view_count: 2, ..Default::default() });
    let device = &gpu.device;
    let by_hand = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 4, height: 2, depth_or_array_layers: 2 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        ..frameloom::compat::TEXTURE
    });
    let (view, both) = (&by_hand.create_view(&Default::default()), std::num::NonZeroU32::new(3));
    let mut encoder = device.create_command_encoder(&Default::default());
    let layers =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let descriptor =
        wgpu::RenderPassDescriptor { color_attachments: &[Some(layers)], multiview_mask: both, ..Default::default() };
    let mut pass = encoder.begin_render_pass(&descriptor);
    pass.set_pipeline(&crate::raw::fullscreen_pipeline(device, shader, Rgba8Unorm, both));
    pass.draw(0..3, 0..1);
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
    // Lavapipe 22 leaves the second layer blank, whoever records the pass.
    let second = if gpu.read_pixels_of(&by_hand, 0, 1)[0] == GREEN { "gg" } else { ".." };
    assert!(second == "gg" || gpu.adapter.get_info().driver_info.starts_with("Mesa 22"));

    each_variant_on(&gpu, |rig| {
        let (out, eyes) = (rig.out, rig.texture("eyes", color().layers(2)));
        rig.add_pass(Pixel::new("eyes", Shader::new("eyes", shader)).scissor(0, 0, 4, 2).to(eyes).multiview());
        rig.add_pass(show("left", eyes.layer(0)).scissor(0, 0, 2, 2).to(out));
        rig.add_pass(show("right", eyes.layer(1)).scissor(2, 0, 9, 9).to(out));
        rig.expect(&format!("rr{second}"));
    });
}
