//! Frames inside a host's frame.

use crate::{
    failure::{Fault, Faulty},
    support::*,
};

/// The host's picture: eight blue columns.
fn host(rig: &Rig) -> wgpu::TextureView {
    let texture = rig.gpu.target(Rgba8Unorm, [8, 2]);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(32), ..Default::default() };
    rig.gpu.queue.write_texture(texture.as_image_copy(), &[0, 0, 255, 255].repeat(16), layout, texture.size());
    texture.create_view(&Default::default())
}

/// Red, green, nothing and white, by way of a clear, a draw and an effect that reads the output.
fn stripes(rig: &mut Rig) {
    let out = rig.out;
    rig.paint(Draw::new("red").color(out.clear()), RED, 3..4, 0.0);
    rig.paint(Draw::new("green").color(out), GREEN, 2..3, 0.0);
    rig.paint(Draw::new("white").color(out), WHITE, 0..1, 0.0);
    rig.add_pass(effect("mirror", out, "textureLoad(source, vec2i(3 - at.x, at.y), 0)").to(out));
}

fn encoder(rig: &Rig) -> wgpu::CommandEncoder {
    rig.gpu.device.create_command_encoder(&Default::default())
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    color: wgpu::Color,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(color), store: wgpu::StoreOp::Store };
    let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() })
}

/// Adds one to the red of a history in each frame, and shows it.
fn counter(rig: &mut Rig) -> TextureHandle {
    let (out, sum) = (rig.out, rig.texture("sum", color().history()));
    rig.add_pass(add_red("add", sum.previous(), 1).to(sum));
    rig.add_pass(show("show", sum).to(out));
    sum
}

#[test]
fn a_region_is_the_whole_output_and_the_rest_of_its_view_is_left_alone() {
    type Change = for<'a> fn(Region<'a>) -> Region<'a>;
    let cases: [(i32, Change, &str); 8] = [
        (2, |region| region, "bbrg.wbb"),
        (-1, |region| region, "g.wbbbbb"),
        (6, |region| region, "bbbbbbrg"),
        (i32::MAX, |region| region, "bbbbbbbb"),
        (i32::MIN, |region| region, "bbbbbbbb"),
        (2, |region| region.clip([3, 0], [2, 99]), "bbbg.bbb"),
        (2, |region| region.clip([99, 99], [u32::MAX; 2]), "bbbbbbbb"),
        (2, |region| region.blend(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING), "bbrgbwbb"),
    ];
    each_variant(|rig| {
        stripes(rig);
        for (x, change, columns) in cases {
            let view = host(rig);
            assert_eq!(rig.render(&(), change(Region::new(&view, [x, 0], SIZE))).unwrap(), Outcome::Submitted);
            assert_eq!(rig.columns(view.texture()), columns);
        }
        let view = host(rig);
        assert_eq!(rig.render(&(), Region::new(&view, [0, 0], [0, 2])).unwrap(), Outcome::Skipped);
        rig.expect("rg.w");
    });
}

#[test]
fn a_region_keeps_its_rows_in_one_mip_and_layer_of_another_format() {
    let gpu = Gpu::new();
    let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba8UnormSrgb);
    graph.add_pass(Pixel::new("rows", fragment("", "vec4f(0.2158605, f32(at.y), 0.0, 1.0)")).to(graph.output()));
    let size = wgpu::Extent3d { width: 4, height: 8, depth_or_array_layers: 2 };
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        size,
        usage,
        mip_level_count: 2,
        format: Bgra8Unorm,
        ..compat::TEXTURE
    });
    let view = texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_mip_level: 1,
        base_array_layer: 1,
        ..Default::default()
    });
    graph.render(&(), Region::new(&view, [1, 1], [1, 2])).unwrap();
    let mut expected = [[0; 4]; 8];
    (expected[3], expected[5]) = ([0, 0, 128, 255], [0, 255, 128, 255]);
    assert_eq!(gpu.read_texture(&texture, 1, 1), expected.concat());
}

#[test]
fn two_outputs_share_one_view_and_a_steady_frame_creates_nothing() {
    each_variant(|rig| {
        let (out, second, view) = (rig.out, rig.add_output("second", Rgba8Unorm), host(rig));
        rig.add_pass(fill("red", RED).to(out));
        rig.add_pass(fill("green", GREEN).to(second));
        let frames = |rig: &mut Rig| {
            for _ in 0..4 {
                let regions = [Region::new(&view, [0, 0], [2, 2]), Region::new(&view, [5, 0], [1, 2])];
                rig.render_to(&(), &mut [(out, regions[0].into()), (second, regions[1].into())]).unwrap();
            }
            rig.gpu.wait();
            (rig.plan_revision(), crate::steady::live_objects(rig.gpu))
        };
        assert_eq!(frames(rig), frames(rig));
        assert_eq!(rig.columns(view.texture()), "rrbbbgbb");
    });
}

#[test]
fn a_view_that_cannot_be_drawn_to_is_refused_and_nothing_advances() {
    each_variant(|rig| {
        _ = counter(rig);
        let (sampled, view) = (rig.gpu.device.create_texture(&compat::TEXTURE), host(rig));
        let sampled = sampled.create_view(&Default::default());
        for (region, words) in [
            (Region::new(&sampled, [0, 0], SIZE), "RENDER_ATTACHMENT"),
            (Region::new(&view, [0, 0], SIZE).view_format(Bgra8Unorm), "view_format"),
            (Region::new(&view, [0, 0], SIZE).view_format(R32Uint), "cannot be painted to R32Uint"),
        ] {
            let error = rig.render(&(), region).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
        assert_eq!((rig.red(), rig.columns(view.texture())), (1, "bbbbbbbb".into()));
    });
}

#[test]
fn a_canvas_paints_its_last_finished_picture_in_the_hosts_pass() {
    each_variant(|rig| {
        let (out, view, mut canvas) = (rig.out, host(rig), Canvas::new(Rgba8Unorm, Rgba8Unorm));
        stripes(rig);
        let faulty = rig.add_pass(Faulty(out, None));
        let painted = |rig: &Rig, canvas: &Canvas| {
            let mut encoder = encoder(rig);
            let mut pass = begin(&mut encoder, &view, wgpu::Color::BLUE);
            pass.set_viewport(1.0, 0.0, 4.0, 2.0, 0.0, 1.0);
            canvas.paint(&mut pass);
            drop(pass);
            rig.gpu.queue.submit([encoder.finish()]);
            rig.columns(view.texture())
        };
        assert_eq!(rig.render(&(), &mut canvas).unwrap(), Outcome::Skipped);
        assert_eq!(painted(rig, &canvas), "bbbbbbbb");
        canvas.resize(SIZE);
        rig.render(&(), &mut canvas).unwrap();
        assert_eq!(painted(rig, &canvas.clone()), "brg.wbbb");

        rig[faulty].1 = Some(Fault::BadCommand);
        canvas.resize([4, 4]);
        rig.render(&(), &mut canvas).unwrap_err();
        assert_eq!(painted(rig, &canvas), "brg.wbbb");
    });
}

#[test]
fn a_frame_that_is_handed_over_maps_nothing_before_the_host_submits() {
    each_variant_on(&Gpu::best(), |rig| {
        let (sum, view) = (counter(rig), host(rig));
        let readback = rig.add_pass(Readback::new(sum).every_frame());
        rig.settings_mut().timings = true;
        for _ in 0..4 {
            let frame = rig.graph.record(&(), Region::new(&view, [2, 0], SIZE)).unwrap().unwrap();
            let commands = frame.hand_over().unwrap();
            // The host goes on with its interface before it submits.
            rig[readback].request();
            rig.timings();
            rig.gpu.queue.submit(commands);
            rig.gpu.wait();
        }
        assert_eq!([(); 4].map(|()| rig[readback].wait().unwrap().bytes[0]), [1, 2, 3, 4]);
        assert_eq!(rig.timings().unwrap().frame, 2);
        assert_eq!(rig.gpu.read_texture(view.texture(), 0, 0)[4..12], [0, 0, 255, 255, 4, 0, 0, 0]);
    });
}

#[test]
fn a_question_before_the_hosts_submit_maps_nothing_and_the_result_needs_no_further_frame() {
    each_variant_on(&Gpu::best(), |rig| {
        let (sum, view) = (counter(rig), host(rig));
        let (readback, region) = (rig.add_pass(Readback::new(sum)), Region::new(&view, [0, 0], SIZE));
        rig.settings_mut().timings = true;
        for count in 1..4 {
            rig[readback].request();
            let commands = rig.record(&(), region).unwrap().unwrap().hand_over().unwrap();
            rig.would_change(&(), region).unwrap();
            assert!(rig[readback].take().is_none());
            rig.gpu.queue.submit(commands);
            rig.gpu.wait();
            assert_eq!(rig[readback].take().unwrap().bytes[0], count);
        }
        rig[readback].request();
        drop(rig.record(&(), region).unwrap().unwrap().hand_over().unwrap());
        assert!(rig[readback].wait().unwrap_err().to_string().contains("the host has dropped the frame"));
    });
}

#[test]
fn half_covering_grey_leaves_the_same_grey_whether_it_is_held_as_codes_or_as_light() {
    let gpu = Gpu::new();
    for (output, half_grey, host) in [(Rgba8UnormSrgb, 0.108, Rgba8Unorm), (Rgba8Unorm, 0.251, Rgba8UnormSrgb)] {
        let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, output);
        graph.add_pass(fill("veil", [half_grey, 0.0, 0.0, 0.5]).to(graph.output()));
        let texture = gpu.target(host, [1, 1]);
        gpu.queue.write_texture(texture.as_image_copy(), &[128, 0, 0, 255], Default::default(), texture.size());
        let view = texture.create_view(&Default::default());
        let region = Region::new(&view, [0, 0], [1, 1]).blend(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        graph.render(&(), region).unwrap();
        let red = gpu.read_texture(&texture, 0, 0)[0];
        assert!(red.abs_diff(128) <= 2, "{red} on {host:?}");
    }
}

#[test]
fn an_output_with_two_targets_is_refused() {
    each_variant(|rig| {
        stripes(rig);
        let (out, view) = (rig.out, host(rig));
        let mut targets = [0, 4].map(|x| (out, Region::new(&view, [x, 0], SIZE).into()));
        assert!(rig.render_to(&(), &mut targets).unwrap_err().to_string().contains("is given two targets"));
        rig.render_to(&(), &mut targets[1..]).unwrap();
        assert_eq!(rig.columns(view.texture()), "bbbbrg.w");
    });
}

#[test]
fn a_region_in_another_layer_would_change() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    stripes(&mut rig);
    let size = wgpu::Extent3d { width: 4, height: 2, depth_or_array_layers: 2 };
    let (format, usage) = (Rgba8Unorm, wgpu::TextureUsages::RENDER_ATTACHMENT);
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor { size, format, usage, ..compat::TEXTURE });
    let layers = [0, 1].map(|base_array_layer| {
        let (dimension, array_layer_count) = (Some(wgpu::TextureViewDimension::D2), Some(1));
        texture.create_view(&wgpu::TextureViewDescriptor {
            dimension,
            base_array_layer,
            array_layer_count,
            ..Default::default()
        })
    });
    let [first, second] = layers.each_ref().map(|view| Region::new(view, [0, 0], SIZE));
    for _ in 0..8 {
        rig.would_change(&(), first).unwrap();
        rig.render(&(), first).unwrap();
    }
    assert!(!rig.would_change(&(), first).unwrap() && rig.would_change(&(), second).unwrap());
}

#[test]
fn what_a_dropped_frame_would_have_drawn_is_drawn_again() {
    each_variant(|rig| {
        let (out, lut) = (rig.out, rig.texture("lut", color().cached()));
        rig.add_pass(fill("lut", GREEN).to(lut));
        rig.add_pass(show("show", lut).to(out));
        let readback = rig.add_pass(Readback::new(lut));
        rig[readback].request();
        drop(rig.graph.record(&(), &rig.target).unwrap().unwrap().hand_over().unwrap());
        for _ in 0..2 {
            rig.expect("gggg");
            rig.gpu.wait();
            assert!(rig[readback].take().is_none_or(|data| data.bytes[..4] == [0, 255, 0, 255]));
        }
    });
}

#[test]
fn a_frame_goes_into_the_hosts_encoder_between_its_commands_or_not_at_all() {
    each_variant(|rig| {
        let (out, view, drawn) = (rig.out, host(rig), rig.gpu.target(Rgba8Unorm, SIZE));
        let (import, kept) = (rig.import_texture("drawn", &drawn), rig.texture("kept", color().persistent()));
        rig.add_pass(show("accumulate", import).blend(ADD).to(kept));
        rig.add_pass(show("show", kept).to(out));
        let faulty = rig.add_pass(Faulty(out, None));
        let drawn = drawn.create_view(&Default::default());
        let frame = |rig: &mut Rig, color| {
            let mut encoder = encoder(rig);
            begin(&mut encoder, &drawn, color);
            let outcome = rig.graph.record_into(&mut encoder, &(), Region::new(&view, [1, 0], SIZE));
            begin(&mut encoder, &drawn, wgpu::Color::WHITE);
            rig.gpu.queue.submit([encoder.finish()]);
            outcome
        };
        #[cfg(feature = "vulkan")]
        if rig.uses_vulkan() {
            assert!(frame(rig, wgpu::Color::BLUE).unwrap_err().to_string().contains("hand_over"));
            rig.disable_vulkan();
        }
        frame(rig, wgpu::Color::RED).unwrap();
        assert_eq!(rig.columns(view.texture()), "brrrrbbb");
        for fault in [Fault::Execute, Fault::BadCommand] {
            rig[faulty].1 = Some(fault);
            assert!(frame(rig, wgpu::Color::BLUE).unwrap_err().to_string().contains("Faulty"));
        }
        rig[faulty].1 = None;
        frame(rig, wgpu::Color::GREEN).unwrap();
        assert_eq!(rig.columns(view.texture()), "byyyybbb");
    });
}

/// wgpu 30 would take the first of two command buffers for done, and leave `kept` in another layout than it thinks.
#[test]
fn a_submit_that_wgpu_refuses_leaves_a_frame_for_a_swapchain_undone() {
    let gpu = Gpu::new();
    let (mut rig, mut canvas) = (Rig::new(&gpu), Canvas::new(Rgba8Unorm, Rgba8Unorm));
    canvas.resize(SIZE);
    let (out, kept, words) = (rig.out, rig.texture("kept", color().persistent()), buffer(&gpu, &[2; 4]));
    let first = rig.add_pass(fill("first", BLUE).to(kept));
    rig.add_pass(show("show", kept).to(out));
    let doomed = words.clone();
    let last = rig.add_raw_encoder(Raw::new("last").copy_from(out).side_effect(), move |encoder, _| {
        encoder.clear_buffer(&doomed, 0, None);
        Ok(())
    });
    words.destroy();
    assert!(rig.render(&(), &mut canvas).unwrap_err().to_string().contains("destroyed"));
    rig.remove_pass(first);
    rig.remove_pass(last);
    rig.render(&(), &mut canvas).unwrap();
    assert_eq!(rig.columns(canvas.texture().unwrap()), "....");
}
