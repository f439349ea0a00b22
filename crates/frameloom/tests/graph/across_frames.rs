//! Kept contents, history, resizes and eviction.

use crate::support::*;

#[test]
fn a_persistent_atlas_keeps_the_tiles_that_a_frame_does_not_redraw() {
    each_variant(|rig| {
        let (out, atlas) = (rig.out, rig.texture("atlas", color().persistent().clear_color(BLUE)));
        let tile = rig.paint(Draw::new("tile").color(atlas), RED, 0..3, 0.0);
        rig.add_pass(show("ui", atlas).to(out));
        rig.expect("rrrb");
        rig[tile].quad = quad(GREEN, 1..2, 0.0);
        rig.expect("rgrb");
        rig.set_enabled(tile, false);
        rig.expect("rgrb");
        rig.reset(atlas);
        rig.expect("bbbb");
    });
}

#[test]
fn a_persistent_texture_rewritten_any_number_of_times_passes_on_its_last_version() {
    each_variant(|rig| {
        let (out, sum) = (rig.out, rig.texture("sum", color().persistent()));
        let shown = rig.add_pass(show("show", sum).to(out));
        let mut total = 0;
        for rewrites in 1..=3 {
            rig.insert_after(shown, add_red("add", sum, 1).to(sum));
            for _ in 0..2 {
                assert_eq!(rig.red(), total);
                total += rewrites;
            }
        }
    });
}

#[test]
fn kept_contents_survive_a_new_kind_of_use() {
    each_variant(|rig| {
        let (out, kept) = (rig.out, rig.texture("kept", color().persistent()));
        let first = rig.add_pass(fill("first", RED).to(kept));
        let shown = rig.add_pass(show("show", kept).to(out));
        rig.expect("rrrr");
        rig.set_enabled(first, false);
        let shader = compute(
            "@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;",
            "textureStore(image, id.xy, vec4f(1));",
        );
        rig.insert_before(shown, Dispatch::new("store", shader).bind("image", kept).groups(1, 2, 1));
        rig.expect("wrrr");
    });
}

#[test]
fn a_transient_whose_producer_is_disabled_is_an_error() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        let producer = rig.add_pass(fill("producer", RED).to(scene));
        rig.add_pass(show("ui", scene).to(out));
        rig.expect("rrrr");
        rig.set_enabled(producer, false);
        rig.expect_error(&["ui", "scene"]);
    });
}

/// Counts frames in a history texture, and starts again when told that it is invalid.
struct Accumulate {
    sum: TextureHandle,
    weight: Uniform<f32>,
    told: Vec<(bool, bool)>,
    preparing: (bool, bool),
}

impl Accumulate {
    fn add(rig: &mut Rig) -> PassHandle<Self> {
        let (out, sum) = (rig.out, rig.texture("sum", Texture::new(Rgba8Unorm).history()));
        let pass = rig.add_pass(Self { sum, weight: Uniform::default(), told: Vec::new(), preparing: (false, false) });
        rig.add_pass(show("show", sum).to(out));
        pass
    }
}

impl Pass for Accumulate {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        self.weight = d.uniform("weight", 0.0);
        let shader = fragment(
            &format!("{SOURCE} @group(0) @binding(1) var<uniform> weight: f32;"),
            "textureLoad(source, at, 0) * weight + 1.0 / 255.0",
        );
        d.pixel(
            Pixel::new("accumulate", shader)
                .bind("source", self.sum.previous())
                .bind("weight", self.weight)
                .to(self.sum),
        );
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        self.preparing = (p.history_valid(self.sum), p.resized());
        p.set(self.weight, f32::from(self.preparing.0));
        Ok(())
    }

    fn submitted(&mut self) {
        self.told.push(self.preparing);
    }
}

#[test]
fn history_is_invalid_once_after_a_change_of_scale_or_a_reset() {
    each_variant(|rig| {
        let pass = Accumulate::add(rig);
        let mut seen = vec![rig.red(), rig.red(), rig.red()];
        rig.set_render_scale(0.5);
        seen.extend([rig.red(), rig.red()]);
        let sum = rig[pass].sum;
        rig.reset(sum);
        seen.extend([rig.red(), rig.red()]);
        assert_eq!(seen, [1, 2, 3, 1, 2, 1, 2]);
        assert_eq!(
            rig[pass].told.iter().map(|told| told.0).collect::<Vec<_>>(),
            [false, true, true, false, true, false, true]
        );
    });
}

#[test]
fn a_resize_notice_and_history_outlast_a_failed_frame() {
    each_variant(|rig| {
        let pass = Accumulate::add(rig);
        let broken = rig.add_fn("broken", |d| {
            d.raw_encoder(Raw::new("broken").side_effect(), |_, _, _| Err("no".into()));
            Ok(())
        });
        let frame = |rig: &mut Rig, size, fails| {
            rig.resize(size);
            rig.set_enabled(broken, fails);
            if fails { rig.try_frame().map_or(0, |_| 255) } else { rig.red() }
        };
        let frames = [
            (SIZE, false),
            ([8, 2], true),
            (SIZE, false),
            ([8, 2], true),
            ([8, 2], false),
            ([8, 2], false),
            (SIZE, false),
        ];
        assert_eq!(frames.map(|(size, fails)| frame(rig, size, fails)), [1, 0, 2, 0, 1, 2, 1]);
        assert_eq!(rig[pass].told, [(false, true), (true, false), (false, true), (true, false), (false, true)]);
    });
}

#[test]
fn history_stays_right_while_plans_with_one_and_two_textures_take_turns() {
    each_variant(|rig| {
        let (out, sum, carried) = (rig.out, rig.texture("sum", color().history()), rig.color("carried"));
        rig.add_pass(show("carry", sum.previous()).to(carried));
        rig.add_pass(effect("add", carried, "textureLoad(source, vec2i(), 0) + 1.0 / 255.0").to(sum));
        rig.add_pass(show("show", sum).to(out));
        let bindings = format!("{SOURCE} @group(0) @binding(1) var before: texture_2d<f32>;");
        let late = Pixel::new(
            "late",
            fragment(&bindings, "textureLoad(source, vec2i(), 0) + textureLoad(before, vec2i(), 0)"),
        );
        let late = rig.add_pass(late.bind("source", sum).bind("before", sum.previous()).to(out));
        for (frame, enabled) in (1..).zip([false, false, true, false, true, true, true, false, true]) {
            rig.set_enabled(late, enabled);
            assert_eq!(rig.red(), if enabled { 2 * frame - 1 } else { frame });
            let textures = |plan: &Report| {
                plan.resources.iter().find(|resource| resource.name == "sum").unwrap().allocations.len()
            };
            rig.plan_is(|plan| assert_eq!(textures(plan), 1 + usize::from(enabled)));
        }
    });
}

/// Halves its input down to one texel, with as many nodes as that takes.
struct Pyramid(TextureHandle, u32);

impl Pass for Pyramid {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        self.1 += 1;
        let chain = d.texture("chain", Texture::new(Rgba8Unorm).size_of(self.0).scale(0.5).all_mips());
        d.pixel(fill("top", GREEN).to(chain));
        let mips = d.mip_count(chain);
        (1..mips).for_each(|mip| _ = d.pixel(show("down", chain.mip(mip - 1)).to(chain.mip(mip))));
        d.pixel(show("show", chain.mip(mips - 1)).to(self.0));
        Ok(())
    }
}

#[test]
fn a_pass_declares_again_only_when_a_size_that_it_looked_at_changes() {
    each_variant(|rig| {
        let out = rig.out;
        let pyramid = rig.add_pass(Pyramid(out, 0));
        for (size, declarations) in [([80, 60], 1), ([82, 60], 1), ([1, 1], 2), ([4000, 2], 3), ([80, 60], 4)] {
            rig.resize(size);
            rig.expect(&"g".repeat(size[0] as usize));
            assert_eq!(rig[pyramid].1, declarations);
        }
    });
}

#[test]
fn memory_returns_to_that_of_one_size_after_a_thousand() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    Accumulate::add(&mut rig);
    rig.settings_mut().evict_after = u64::MAX;
    let (out, scene) = (rig.out, rig.color("scene"));
    rig.add_pass(fill("fill", RED).to(scene));
    rig.add_pass(show("blend", scene).blend(ADD).to(out));
    let settle = |rig: &mut Rig| {
        rig.resize(SIZE);
        (0..20).for_each(|_| rig.frame());
        gpu.wait();
        (rig.allocated_bytes(), crate::steady::live_objects(&gpu))
    };
    let before = settle(&mut rig);
    for index in 0..1000 {
        rig.resize([5 + index % 40, 1 + index / 40]);
        rig.frame();
        assert!(rig.allocated_bytes() <= 4 * 4 * 45 * 26);
    }
    assert_eq!(settle(&mut rig), before);
}

fn runs(rig: &Rig, node: &str) -> bool {
    rig.report().unwrap().steps.iter().any(|step| step.nodes.iter().any(|name| name == node))
}

#[test]
fn a_cached_texture_is_drawn_only_when_dirty_and_comes_back_after_eviction() {
    each_variant(|rig| {
        rig.settings_mut().evict_after = 3;
        let (out, lut) = (rig.out, rig.texture("lut", color().size(4, 1).cached_until_marked()));
        let kept = rig.texture("kept", color().persistent());
        let once = rig.add_pass(fill("once", BLUE).to(kept));
        let writer = rig.add_pass(fill("lut", RED).to(lut));
        let readers = [show("sky", lut).to(out), show("kept", kept).blend(ADD).to(out)].map(|pass| rig.add_pass(pass));
        rig.expect("mmmm");
        rig.remove_pass(once);
        rig[writer].set("color", GREEN);
        rig.expect("mmmm");
        assert!(!runs(rig, "lut"));
        rig.mark_dirty(lut);
        rig.expect("cccc");
        assert!(runs(rig, "lut"));

        readers.into_iter().for_each(|reader| rig.set_enabled(reader, false));
        (0..10).for_each(|_| rig.frame());
        if rig.settings().optimizations.cull {
            assert_eq!((rig.texture_contents(lut), rig.allocated_bytes()), (None, 4 * 2 * 4));
        }
        readers.into_iter().for_each(|reader| rig.set_enabled(reader, true));
        rig.expect("cccc");
    });
}

#[test]
fn the_transients_of_an_unused_configuration_are_freed() {
    each_variant(|rig| {
        rig.settings_mut().evict_after = 3;
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("plain", BLUE).to(out));
        let fancy = [fill("fill", RED).to(scene), show("show", scene).to(out)].map(|pass| rig.add_pass(pass));
        rig.expect("rrrr");
        fancy.into_iter().for_each(|pass| rig.set_enabled(pass, false));
        let held = [(); 6].map(|()| {
            rig.expect("bbbb");
            rig.allocated_bytes() > 0
        });
        assert_eq!(held, [true, true, true, false, false, false]);
        fancy.into_iter().for_each(|pass| rig.set_enabled(pass, true));
        rig.expect("rrrr");
    });
}

#[test]
fn a_buffer_that_is_not_whole_words_is_refused_and_never_read_back_short() {
    each_variant(|rig| {
        for size in [0, 2, 6] {
            let usage = wgpu::BufferUsages::COPY_SRC;
            let odd = rig.gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            });
            let odd = rig.import_buffer("odd", &odd);
            let readback = rig.add_pass(Readback::new(odd).every_frame());
            rig.expect_error(&["odd", &format!("{size} bytes"), "multiple of 4"]);
            rig.remove_pass(readback);
        }
    });
}

#[test]
fn readbacks_arrive_once_and_in_order_however_late_they_are_taken() {
    each_variant(|rig| {
        let sum = Accumulate::add(rig);
        let sum = rig[sum].sum;
        let readback = rig.add_pass(Readback::new(sum).every_frame());
        let mut seen = Vec::new();
        for frame in 0..12 {
            rig.frame();
            if frame >= 5 {
                rig.gpu.wait();
                seen.extend(rig[readback].take());
            }
        }
        seen.extend(std::iter::from_fn(|| rig[readback].take()));
        assert!(seen.iter().map(|data| (data.frame, data.size, data.bytes.clone())).eq((0..12).map(|frame| (
            frame,
            [4, 2, 1],
            vec![frame as u8 + 1; 32]
        ))));
    });
}

#[test]
fn depth_multisampled_colour_and_buffers_can_be_read_back() {
    each_variant(|rig| {
        let (depth, msaa) = (rig.depth("depth"), rig.texture("msaa", color().samples(4)));
        let words = buffer(rig.gpu, &[1, 2, 3]);
        let words = rig.import_buffer("words", &words);
        rig.add_pass(depth_only(Draw::new("depth").depth(depth), 0..1, 0.5));
        rig.paint(Draw::new("msaa").color(msaa), RED, 0..1, 0.0);
        let readbacks =
            [Readback::new(depth), Readback::new(msaa), Readback::new(words)].map(|pass| rig.add_pass(pass));
        rig.frame();
        readbacks.into_iter().for_each(|readback| rig[readback].request());
        rig.frame();
        rig.frame();
        rig.gpu.wait();
        let [depth, msaa, words] = readbacks.map(|readback| rig[readback].take().unwrap());
        assert_eq!((depth.frame, &depth.to_vec::<f32>()[..2]), (1, &[0.5, 1.0][..]));
        assert_eq!(msaa.bytes[..8], [255, 0, 0, 255, 0, 0, 0, 0]);
        assert_eq!(words.to_vec::<u32>(), [1, 2, 3]);
        assert!(rig[readbacks[0]].take().is_none());
    });
}
