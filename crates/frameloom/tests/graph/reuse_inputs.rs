//! Changes that reach a kept result, a cache or a sleeping host by a side way.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::{per_draw::quads, steady::live_objects, support::*};

type Change<'a> = &'a dyn Fn(&mut Rig);

/// Renders for longer than it takes for a node to be kept.
#[track_caller]
fn rests_on(rig: &mut Rig, columns: &str) {
    (0..24).for_each(|_| rig.frame());
    rig.expect(columns);
}

/// Renders to a target until a frame would change nothing.
#[track_caller]
fn fall_asleep(graph: &mut Graph, target: &wgpu::Texture) {
    for _ in 0..8 {
        if !graph.would_change(&(), target).unwrap() {
            return;
        }
        graph.render(&(), target).unwrap();
    }
    panic!("frames keep changing: {}", graph.report().unwrap());
}

/// Shows a buffer whose initial contents it sets itself.
struct Palette {
    words: [u32; 4],
    in_prepare: bool,
    buffer: BufferHandle,
}

impl Pass for Palette {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        self.buffer = d.buffer("words", Buffer::new(16).persistent());
        if !self.in_prepare {
            d.set_initial(self.buffer, &self.words);
        }
        let out = d.output();
        d.pixel(show_words("show", self.buffer).to(out));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        p.set_initial(self.buffer, &self.words);
        Ok(())
    }
}

#[test]
fn initial_contents_that_a_pass_sets_outlast_a_question_and_a_failed_frame() {
    for in_prepare in [true, false] {
        each_variant(|rig| {
            let palette = rig.add_pass(Palette { words: [1; 4], in_prepare, buffer: Default::default() });
            rig.expect("rrrr");
            rig[palette].words = [2; 4];
            rig.declare_again(palette);
            assert!(rig.graph.would_change(&(), &rig.target).unwrap());
            rig.declare_again(palette);
            rig.expect("gggg");

            rig[palette].words = [4; 4];
            rig.declare_again(palette);
            let faulty = rig.add_raw_encoder(Raw::new("faulty").side_effect(), |_, _| Err("not now".into()));
            rig.expect_error(&["not now"]);
            rig.remove_pass(faulty);
            rig.declare_again(palette);
            rig.expect("bbbb");
        });
    }
}

#[test]
fn a_cache_that_is_baked_in_one_outputs_frame_reaches_what_another_output_keeps() {
    for lifetime in [|texture| texture, Texture::cached] {
        each_variant(|rig| {
            let (out, map) = (rig.out, rig.add_output("map", Rgba8Unorm));
            let (baked, made) = (rig.texture("baked", color().cached()), rig.texture("made", lifetime(color())));
            let bake = rig.add_pass(fill("bake", RED).to(baked));
            rig.add_pass(show("map", baked).to(map));
            rig.add_pass(show("make", baked).to(made));
            rig.add_pass(show("last", made).to(out));
            let small = rig.gpu.target(Rgba8Unorm, SIZE);
            rig.frame();
            for (color, columns) in [(GREEN, "gggg"), (BLUE, "bbbb")] {
                rig[bake].set("color", color);
                rig.set_enabled(bake, true);
                rig.render_to(&(), &mut [(map, (&small).into())]).unwrap();
                rig.set_enabled(bake, false);
                rig.expect(columns);
                rests_on(rig, columns);
            }
        });
    }
}

#[test]
fn a_tracked_texture_that_a_later_node_has_written_is_read_again_in_the_next_frame() {
    each_variant(|rig| {
        let (out, photo, made) = (rig.out, rig.photo([255, 0, 0, 255]), rig.texture("made", color().cached()));
        let (_tracked, import) = (rig.track(&photo), rig.import_texture("photo", &photo));
        let make = Pixel::new("make", fragment(SOURCE, "textureLoad(source, at, 0)"));
        rig.add_pass(make.bind("source", &photo.create_view(&Default::default())).to(made));
        rig.add_pass(show("last", made).to(out));
        rig.expect("rrrr");
        let retouch = rig.add_pass(effect("retouch", made, "C.brga").to(import));
        // The Vulkan executor takes no texture as an asset in a run that writes it.
        let apart = rig.add_raw_encoder(Raw::new("apart").sample(made).copy_from(import).side_effect(), |_, _| Ok(()));
        rig.move_before(apart, retouch);
        rig.expect("rrrr");
        rig.remove_pass(retouch);
        rig.expect("gggg");
    });
}

#[test]
fn a_frame_would_change_a_canvas_or_a_region_that_has_not_had_the_last_one() {
    each_variant(|rig| {
        let out = rig.out;
        rig.add_pass(fill("fill", RED).to(out));
        let [mut first, mut second] = [(); 2].map(|()| Canvas::new(Rgba8Unorm, Rgba8Unorm));
        for canvas in [&mut first, &mut second] {
            canvas.resize(SIZE);
            assert!(rig.would_change(&(), &mut *canvas).unwrap());
            (0..2).for_each(|_| _ = rig.render(&(), &mut *canvas).unwrap());
            assert!(!rig.would_change(&(), canvas).unwrap());
        }
        let views = [(); 2].map(|()| rig.gpu.target(Rgba8Unorm, [8, 2]).create_view(&Default::default()));
        let at = |view: usize, x| Region::new(&views[view], [x, 0], SIZE);
        for region in [at(0, 0).clip([0, 0], [2, 2]), at(0, 0), at(0, 4), at(1, 4)] {
            assert!(rig.would_change(&(), region).unwrap());
            (0..2).for_each(|_| _ = rig.render(&(), region).unwrap());
            assert!(!rig.would_change(&(), region).unwrap());
        }
    });
}

#[test]
fn a_frame_would_change_an_import_that_was_swapped_and_contents_that_were_reset() {
    each_variant(|rig| {
        let (out, target, [first, second]) = (rig.out, rig.target.clone(), [[0; 4]; 2].map(|it| rig.photo(it)));
        let (import, kept) = (rig.import_texture("export", &first), rig.texture("kept", color().persistent()));
        for to in [out, import, kept] {
            rig.add_pass(fill("fill", RED).to(to));
        }
        fall_asleep(rig, &target);
        rig.replace_texture(import, &second);
        fall_asleep(rig, &target);
        assert_eq!(rig.columns(&second), "rrrr");
        rig.reset(kept);
        fall_asleep(rig, &target);
        assert_eq!(rig.columns(rig.texture_contents(kept).unwrap()), "rrrr");
    });
}

#[test]
fn the_meshes_of_a_draw_that_no_longer_runs_are_let_go() {
    each_variant(|rig| {
        rig.settings_mut().evict_after = 2;
        let (out, target) = (rig.out, rig.target.clone());
        rig.add_pass(fill("sky", BLUE).to(out));
        let mesh = Arc::new(Mutex::new(Some(buffer(rig.gpu, &[0, 1, 2]))));
        let drawn = mesh.clone();
        let node = Draw::new("level").color(out).uniform("quad", quad(RED, 0..4, 0.0));
        let level = rig.add_draw(node.pipeline(Pipeline::new(quad_shader()).fragment("one")), move |recorder, _| {
            drawn.lock().unwrap().iter().for_each(|it| recorder.set_index_buffer(it, 0, wgpu::IndexFormat::Uint32));
            Ok(())
        });
        let tracked = rig.track(mesh.lock().unwrap().as_ref().unwrap());
        fall_asleep(rig, &target);
        drop(tracked);
        rig.set_enabled(level, false);
        rests_on(rig, "bbbb");
        let buffers = |rig: &Rig| {
            rig.gpu.wait();
            live_objects(rig.gpu)[2]
        };
        let before = buffers(rig);
        mesh.lock().unwrap().take();
        assert_eq!(buffers(rig), before - 1);
    });
}

#[test]
fn a_kept_result_follows_what_is_read_while_commands_are_recorded() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let (out, scene, filtered) = (rig.out, rig.color("scene"), rig.color("filtered"));
            let (entries, right) = (BindingArray::new("entries", 2).static_entries(), Arc::new(AtomicU32::new(1)));
            entries.set(0, &solid(gpu, RED)).unwrap();
            let head = "enable wgpu_binding_array; var<immediate> quad: Quad;
                @group(0) @binding(0) var entries: binding_array<texture_2d<f32>>;";
            let node = Draw::new("quad").color(scene).bind("entries", &entries);
            let columns = right.clone();
            rig.add_draw(node.pipeline(quads(head, "textureLoad(entries[0], vec2i(), 0)")), move |recorder, _| {
                recorder.set("quad", quad(WHITE, 0..columns.load(Relaxed), 0.0));
                recorder.draw(0..6, 0..1);
                Ok(())
            });
            let scaled = wgpu::BlendComponent { src_factor: wgpu::BlendFactor::Constant, ..ADD.color };
            let tint = Pixel::new("tint", fragment("var<immediate> color: vec4f;", "color")).uniform("color", BLUE);
            let tint = tint.blend(wgpu::BlendState { color: scaled, ..ADD }).blend_constant(wgpu::Color::BLACK);
            let tint = rig.add_pass(tint.to(scene));
            rig.add_pass(show("filter", scene).to(filtered));
            rig.add_pass(show("last", filtered).to(out));
            let changes: [(Change, &str); 4] = [
                (&|_| right.store(2, Relaxed), "rr.."),
                (&|_| entries.set(0, &solid(gpu, GREEN)).unwrap(), "gg.."),
                (&|rig| rig[tint].set_blend_constant(wgpu::Color::WHITE), "ccbb"),
                (&|rig| rig[tint].set("color", RED), "yyrr"),
            ];
            rests_on(rig, "r...");
            for (change, columns) in changes {
                rig.plan_is(|_| assert_eq!(rig.ran(), ["last"]));
                change(rig);
                rig.expect(columns);
                rests_on(rig, columns);
            }
        });
    });
}

#[test]
fn a_new_device_has_a_new_plan_revision() {
    let (first, second) = (Gpu::new(), Gpu::new());
    let mut rig = Rig::new(&first);
    let out = rig.out;
    rig.add_pass(fill("fill", RED).to(out));
    rig.frame();
    let before = rig.plan_revision();
    rig.replace_device(&second.device, &second.queue);
    rig.render(&(), &second.target(Rgba8Unorm, SIZE)).unwrap();
    assert!(rig.plan_revision() > before);
}
