//! Frames on which the Vulkan executor could break the specification's rules, or skip a check of wgpu's.

use std::time::Instant;

use crate::{
    raw::blit,
    support::*,
    vulkan::{COVER, native, textured},
};

fn tiled(gpu: &Gpu) -> Rig<'_> {
    let mut rig = native(gpu);
    rig.settings_mut().tile_based = true;
    rig
}

#[test]
fn a_chain_has_no_more_inputs_than_the_device_allows() {
    Gpu::minimal(|gpu| {
        for (inputs, subpasses) in [(4, 2), (5, 1)] {
            let mut rig = tiled(gpu);
            let (out, depth, colors) = (rig.out, rig.depth("depth"), ["a", "b", "c", "d"].map(|name| rig.color(name)));
            let shader = format!(
                "{COVER} struct Four {{ @location(0) a: vec4f, @location(1) b: vec4f, @location(2) c: vec4f, @location(3) d: vec4f }}
                @fragment fn main() -> Four {{ let red = vec4f(1, 0, 0, 1); return Four(red, red, red, red); }}"
            );
            let node = colors.into_iter().fold(Draw::new("gbuffer"), Draw::color).depth(depth);
            rig.add_draw(node.pipeline(Pipeline::new(Shader::new("gbuffer", shader))), |recorder, _| {
                recorder.draw(0..3, 0..1);
                Ok(())
            });
            let bindings = (0..inputs).map(|n| format!("@group(0) @binding({n}) var t{n}: texture_2d<f32>;"));
            let sum: Vec<_> = (0..inputs).map(|n| format!("textureLoad(t{n}, at, 0)")).collect();
            let mut light = Pixel::new("light", fragment(&bindings.collect::<String>(), &sum.join("+")));
            for (n, input) in colors.into_iter().chain([depth]).take(inputs).enumerate() {
                light = light.bind(&format!("t{n}"), input);
            }
            rig.add_pass(light.to(out));
            rig.expect("rrrr");
            assert_eq!(rig.report().unwrap().steps[0].subpasses, subpasses);
        }
    });
}

#[test]
fn an_attachment_may_sit_out_a_subpass_and_then_be_read() {
    Gpu::modern(|gpu| {
        let mut rig = tiled(gpu);
        let (out, [a, b], depth) = (rig.out, ["a", "b"].map(|name| rig.color(name)), rig.depth("depth"));
        rig.paint(Draw::new("gbuffer").color(a).depth(depth), RED, 0..2, 0.5);
        rig.add_pass(effect("turn", a, "C.brga").to(b).skippable());
        let inputs = "@group(0) @binding(0) var b: texture_2d<f32>; @group(0) @binding(1) var depth: texture_depth_2d;";
        let fog = fragment(inputs, "textureLoad(b, at, 0) + vec4f(f32(textureLoad(depth, at, 0) < 1.0), 0, 0, 0)");
        rig.add_pass(Pixel::new("fog", fog).bind("b", b).bind("depth", depth).to(out));
        rig.expect("yy..");
        assert_eq!(rig.report().unwrap().steps[0].subpasses, 3);
    });
}

#[test]
fn a_chain_with_nothing_to_do_is_left_out_and_its_layouts_still_change() {
    each_variant(|rig| {
        rig.settings_mut().tile_based = true;
        let (out, [a, b]) = (rig.out, ["a", "b"].map(|name| rig.texture(name, color().persistent())));
        let scene = rig.color("scene");
        rig.add_pass(show("load", a).to(scene));
        rig.add_raw_encoder(Raw::new("apart").copy_from(scene).copy_to(b), |_, _| Ok(()));
        let paint = rig.paint(Draw::new("paint").color(scene).skippable(), RED, 0..2, 0.0);
        let turn = rig.add_pass(effect("turn", scene, "C.brga").to(b).skippable());
        rig.add_pass(show("keep", scene).to(a));
        rig.add_pass(show("show", b).to(out));
        rig.expect("gg..");
        (rig[paint].skip, rig[paint].quad) = (true, quad(BLUE, 0..4, 0.0));
        rig[turn].set_skipped(true);
        (0..2).for_each(|_| rig.expect("gg.."));
        assert_eq!(rig.columns(rig.texture_contents(a).unwrap()), "rr..");
        rig.plan_is(|plan| assert_eq!(plan.steps.iter().any(|step| step.subpasses == 2), rig.uses_vulkan()));
    });
}

#[test]
fn heap_textures_allow_what_those_of_wgpu_do() {
    each_variant(|rig| {
        let (out, [depth, copy]) = (rig.out, ["depth", "copy"].map(|name| rig.depth(name)));
        rig.add_pass(depth_only(Draw::new("depth").depth(depth), 0..2, 0.5));
        rig.add_pass(Transfer::new("copy").copy(depth, copy));
        let twin = rig.texture("twin", color().view_format(Rgba8UnormSrgb));
        rig.add_pass(show_depth("show", copy).to(twin.view_format(Rgba8UnormSrgb)));
        let only_copied = rig.color("only copied");
        rig.add_pass(Transfer::new("there").copy(twin, only_copied));
        rig.add_raw_encoder(Raw::new("view").copy_from(only_copied).side_effect(), move |_, frame| {
            // On wgpu 30 such a view is invalid Vulkan with any texture.
            if compat::WGPU_VERSION > 30 {
                frame.texture(only_copied)?.texture.create_view(&Default::default());
            }
            Ok(())
        });
        rig.add_pass(Transfer::new("back").copy(only_copied, out));
        rig.expect("rr..");
    });
}

#[test]
fn what_wgpu_refuses_for_a_missing_feature_is_refused_natively_too() {
    each_variant(|rig| {
        let (out, eyes) = (rig.out, rig.texture("eyes", color().layers(2)));
        let clear = rig.add_draw(Draw::new("clear").color(eyes.clear_to(RED)).multiview(), |_, _| Ok(()));
        rig.add_pass(show("show", eyes.layer(1)).to(out));
        let error = rig.graph.plan(&rig.target).unwrap_err().to_string();
        assert!(error.contains("clear") && error.contains("MULTIVIEW"), "{error}");
        rig.remove_pass(clear);
    });
    each_variant(|rig| {
        let (out, eyes) = (rig.out, rig.texture("eyes", color().layers(2).samples(4)));
        rig.paint(Draw::new("paint").color(eyes.layer(1)), RED, 0..2, 0.5);
        rig.add_pass(effect("show", eyes.layer(1), "C").to(out));
        rig.expect_error(&["ultisampled"]);
    });
}

#[test]
fn kept_contents_may_be_a_static_asset_only_while_the_frame_just_reads_them() {
    let gpu = Gpu::new();
    let bake = compute(
        "@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;",
        "textureStore(image, id.xy, vec4f(1, 0, 0, 1));",
    );
    for as_storage in [false, true] {
        let mut rig = native(&gpu);
        let (out, [sky, copy]) = (rig.out, ["sky", "copy"].map(|name| rig.texture(name, color().persistent())));
        let writer: PassId = match as_storage {
            true => rig.add_pass(Dispatch::new("bake", bake.clone()).bind("image", sky).over(sky)).into(),
            false => rig.add_pass(fill("fill", RED).to(sky)).into(),
        };
        rig.add_pass(show("reader", sky).to(copy));
        rig.frame();
        let view = rig.texture_contents(sky).unwrap().create_view(&Default::default());
        rig.add_pass(textured(out, &view));
        rig.expect_error(&["textured", "bind its handle"]);
        rig.set_enabled(writer, false);
        rig.expect("rrrr");
    }
}

#[test]
fn a_raw_node_that_destroys_what_it_is_given_fails_the_frame() {
    each_variant(|rig| {
        // Poison is a queue write, which wgpu does not order against the zeroing of a buffer that is destroyed since.
        rig.settings_mut().poison = false;
        let (out, [a, b]) = (rig.out, ["a", "b"].map(|name| rig.buffer(name, Buffer::new(16))));
        rig.add_raw_encoder(Raw::new("raw").copy_to(a), move |_, frame| {
            frame.buffer(a)?.destroy();
            Ok(())
        });
        rig.add_pass(Transfer::new("copy").copy(a, b));
        rig.add_pass(show_words("show", b).to(out));
        (0..2).for_each(|_| drop(rig.expect_error(&["destroyed"])));
    });
}

#[test]
fn each_part_of_a_split_frame_keeps_its_imports_alive_and_survives_a_write_in_between() {
    Gpu::modern(|gpu| {
        let mut rig = native(gpu);
        rig.settings_mut().max_passes_per_submit = 1;
        let paper = gpu.target(Rgba8Unorm, [1, 1]);
        let (out, imported, scene) = (rig.out, rig.import_texture("paper", &paper), rig.color("scene"));
        rig.add_pass(show("first", imported).to(scene));
        let main = "@fragment fn main() -> @location(0) vec4f { return textureLoad(source, vec2i(0), 0) + textureLoad(scene, vec2i(0), 0); }";
        let shader = format!("{SOURCE} @group(0) @binding(1) var scene: texture_2d<f32>; {COVER} {main}");
        let node = Draw::new("second").color(out).bind("source", imported).bind("scene", scene);
        let (queue, written) = (gpu.queue.clone(), paper.clone());
        rig.add_draw(node.pipeline(Pipeline::new(Shader::new("second", shader))), move |recorder, _| {
            // This lands just before the part's submit, and leaves the texture in the layout for copies.
            queue.write_texture(written.as_image_copy(), &[0, 255, 0, 255], Default::default(), written.size());
            recorder.draw(0..3, 0..1);
            Ok(())
        });
        rig.frame();
        paper.destroy();
        gpu.device.poll(wgpu::PollType::Poll).unwrap();
        assert_eq!(rig.columns(&rig.target), "gggg");
    });
}

#[test]
fn native_ticks_are_on_the_scale_of_normalized_ones() {
    Gpu::minimal(|gpu| {
        let period = gpu.queue.get_timestamp_period();
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::VULKAN;
        descriptor.flags = wgpu::InstanceFlags::AUTOMATIC_TIMESTAMP_NORMALIZATION;
        let adapter = pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default())).unwrap();
        let (required_features, required_limits) = (wgpu::Features::TIMESTAMP_QUERY, adapter.limits());
        let wanted = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted)).unwrap();
        assert!(period > 1.0 && queue.get_timestamp_period() == 1.0);

        let mut graph: Graph = Graph::new(&device, &queue, Rgba8Unorm);
        vulkan(&mut graph);
        graph.settings_mut().timings = true;
        let scene = graph.texture("scene", color());
        graph.add_pass(fill("native", RED).to(scene));
        graph.add_pass(blit("raw", scene, graph.output(), |_| {}));
        let started = Instant::now();
        graph.render(&(), &graph.create_target(SIZE).unwrap()).unwrap();
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        // On two scales, the frame would seem to last for most of the time since the machine started.
        let (timings, bound) = (graph.timings().unwrap(), started.elapsed().mul_f32(period));
        assert!(timings.steps.iter().all(|step| step.gpu.is_some()) && timings.gpu.unwrap() <= bound, "{timings:?}");
    });
}
