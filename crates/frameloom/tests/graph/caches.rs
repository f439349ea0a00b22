//! A cached resource is what its writers would draw now, whenever the graph can see that something changed.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::support::*;

fn level(name: &str, red: u8) -> Pixel {
    fill(name, gray(red))
}

fn gray(red: u8) -> [f32; 4] {
    [f32::from(red) / 255.0, 0.0, 0.0, 1.0]
}

/// Renders two frames. The first must run exactly these of the nodes called `bake...`, and the second none of them.
#[track_caller]
fn expect_bakes(rig: &mut Rig, red: u8, bakes: &[&str]) {
    for bakes in [bakes, &[]] {
        assert_eq!(rig.red(), red);
        let mut ran: Vec<_> = rig.ran().into_iter().filter(|name| name.starts_with("bake")).collect();
        ran.sort();
        assert_eq!(ran, bakes);
    }
}

#[test]
fn a_cache_follows_its_uniforms_imports_and_the_passes_before_it() {
    each_variant(|rig| {
        let photo = rig.photo([0; 4]);
        let import = rig.import_texture("import", &photo);
        let (out, scene, cache) = (rig.out, rig.color("scene"), rig.texture("cache", color().cached()));
        rig.add_pass(show("load", import).to(scene));
        let add = rig.add_pass(add_red("add", scene, 1).to(scene));
        let double = rig.add_pass(effect("double", scene, "C * 2.0").to(scene));
        let tint = rig.add_pass(level("tint", 0).blend(ADD).to(scene));
        let bake = rig.add_pass(show("bake", scene).to(cache));
        rig.add_pass(show("show", cache).to(out));
        expect_bakes(rig, 2, &["bake"]);
        rig[tint].set("color", gray(0));
        expect_bakes(rig, 2, &[]);
        rig[tint].set("color", gray(10));
        expect_bakes(rig, 12, &["bake"]);
        let other = rig.photo([20, 0, 0, 0]);
        rig.replace_texture(import, &other);
        expect_bakes(rig, 52, &["bake"]);
        rig.move_before(double, add);
        expect_bakes(rig, 51, &["bake"]);
        rig.set_enabled(double, false);
        expect_bakes(rig, 31, &["bake"]);
        let more = rig.insert_before(bake, add_red("more", scene, 100).to(scene));
        expect_bakes(rig, 131, &["bake"]);
        rig.remove_pass(more);
        expect_bakes(rig, 31, &["bake"]);

        // The graph cannot see a write to an import, unless it is told.
        rig.write(&other, [30, 0, 0, 0]);
        expect_bakes(rig, 31, &[]);
        rig.mark_dirty(import);
        expect_bakes(rig, 41, &["bake"]);
        let tracked = rig.track(&other);
        rig.frame();
        rig.write(&other, [40, 0, 0, 0]);
        tracked.changed();
        expect_bakes(rig, 51, &["bake"]);
    });
}

#[test]
fn a_cache_follows_growable_buffers_workgroup_counts_skips_and_the_uniforms_of_raw_code() {
    struct Count(BufferHandle, NodeHandle, u32);
    impl Pass for Count {
        fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
            let shader =
                compute("@group(0) @binding(0) var<storage, read_write> sum: atomic<u32>;", "atomicAdd(&sum, 1u);");
            self.1 = d.dispatch(Dispatch::new("bake count", shader).bind("sum", self.0));
            Ok(())
        }

        fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
            p.set_groups(self.1, [self.2, 1, 1]);
            Ok(())
        }
    }
    each_variant(|rig| {
        let mut words = GrowableBuffer::<u32>::new(rig, "words");
        words.push(1);
        words.upload(rig).unwrap();
        let (out, sum, asked) = (rig.out, rig.buffer("sum", Buffer::new(4).cached()), rig.uniform("asked", 0u32));
        let copy = rig.add_pass(Transfer::new("bake copy").copy(words.handle(), sum).skippable());
        let count = rig.add_pass(Count(sum, NodeHandle::default(), 2));
        rig.add_raw_compute(Raw::new("bake raw").storage_read_write(sum), move |_, frame| {
            Ok(frame.uniform(asked).map(drop)?)
        });
        let shader = fragment("@group(0) @binding(0) var<storage> sum: u32;", "vec4f(f32(sum) / 255.0)");
        rig.add_pass(Pixel::new("show", shader).bind("sum", sum).to(out));
        let all = ["bake copy", "bake count", "bake raw"];
        expect_bakes(rig, 3, &all);
        *words.get_mut(0).unwrap() = 10;
        words.upload(rig).unwrap();
        expect_bakes(rig, 12, &all);
        rig[count].2 = 5;
        expect_bakes(rig, 15, &all);
        rig[copy].set_skipped(true);
        expect_bakes(rig, 5, &all);
        rig.set(asked, 1);
        expect_bakes(rig, 5, &all);
    });
}

#[test]
fn a_cache_follows_another_cache_unless_it_waits_for_a_mark() {
    each_variant(|rig| {
        let (out, sky, blurred) =
            (rig.out, rig.texture("sky", color().cached()), rig.texture("blurred", color().cached()));
        let source = rig.add_pass(level("bake sky", 1).to(sky));
        rig.add_pass(show("bake blur", sky).to(blurred));
        rig.add_pass(show("show", blurred).to(out));
        expect_bakes(rig, 1, &["bake blur", "bake sky"]);
        rig.mark_dirty(sky);
        expect_bakes(rig, 1, &["bake blur", "bake sky"]);
        rig.mark_dirty(blurred);
        expect_bakes(rig, 1, &["bake blur"]);

        rig.set_texture(sky, color().cached_until_marked());
        rig.frame();
        rig[source].set("color", gray(2));
        expect_bakes(rig, 1, &[]);
        rig.mark_dirty(sky);
        expect_bakes(rig, 2, &["bake blur", "bake sky"]);
    });
}

#[test]
fn a_cache_follows_a_kept_resource_only_while_that_changes() {
    each_variant(|rig| {
        let (out, cache) = (rig.out, rig.texture("cache", color().cached()));
        let (sum, last) = (rig.texture("sum", color().persistent()), rig.texture("last", color().history()));
        rig.add_pass(show("bake sum", sum).to(cache));
        rig.add_pass(show("bake last", last.previous()).blend(ADD).to(cache));
        let add = rig.add_pass(level("add", 1).blend(ADD).to(sum).skippable());
        let write = rig.add_pass(level("write", 10).to(last));
        rig.add_pass(show("show", cache).to(out));
        assert_eq!([rig.red(), rig.red(), rig.red()], [0, 11, 12]);
        rig[add].set_skipped(true);
        assert_eq!([rig.red(), rig.red()], [13, 13]);
        expect_bakes(rig, 13, &[]);
        rig[write].set("color", gray(20));
        assert_eq!(rig.red(), 13);
        expect_bakes(rig, 23, &["bake last", "bake sum"]);
        rig.reset(sum);
        assert_eq!(rig.red(), 20);
    });
}

#[test]
fn a_reader_between_two_writers_sees_only_the_first() {
    each_variant(|rig| {
        let (out, cache) = (rig.out, rig.texture("cache", color().cached()));
        rig.add_pass(fill("first", RED).to(cache));
        rig.add_pass(show("between", cache).scissor(0, 0, 2, 2).to(out));
        rig.add_pass(fill("second", GREEN).blend(ADD).to(cache));
        rig.add_pass(show("after", cache).scissor(2, 0, 2, 2).to(out));
        (0..12).for_each(|_| rig.expect("rryy"));
    });
}

#[test]
fn a_reader_before_the_writer_of_one_layer_sees_that_layer_clear() {
    each_variant(|rig| {
        let (out, atlas) = (rig.out, rig.texture("atlas", color().layers(2).cached()));
        let both = |name| {
            let sum = "textureLoad(atlas, at, 0, 0) + textureLoad(atlas, at, 1, 0)";
            let shader = fragment("@group(0) @binding(0) var atlas: texture_2d_array<f32>;", sum);
            Pixel::new(name, shader).bind("atlas", atlas).to(out)
        };
        rig.add_pass(fill("first", RED).to(atlas.layer(0)));
        rig.add_pass(both("between").scissor(0, 0, 2, 2));
        rig.add_pass(fill("second", GREEN).to(atlas.layer(1)));
        rig.add_pass(both("after").scissor(2, 0, 2, 2));
        (0..12).for_each(|_| rig.expect("rryy"));
    });
}

#[test]
fn layers_and_mips_are_tracked_apart_in_a_cache_without_planning_again() {
    each_variant(|rig| {
        let (out, atlas) = (rig.out, rig.texture("atlas", color().layers(3).mips(2).cached()));
        let bakes = [0, 1].map(|layer| {
            let top = rig.add_pass(level(&format!("bake {layer}"), 1).to(atlas.layer(layer)));
            rig.add_pass(show(&format!("bake {layer} mip"), atlas.layer(layer).mip(0)).to(atlas.layer(layer).mip(1)));
            top
        });
        let texel = |layer| format!("textureLoad(atlas, vec2i(0), {layer}, 1)");
        let sum = [0, 1, 2].map(texel).join(" + ");
        let shader = fragment("@group(0) @binding(0) var atlas: texture_2d_array<f32>;", &sum);
        rig.add_pass(Pixel::new("show", shader).bind("atlas", atlas).to(out));
        expect_bakes(rig, 2, &["bake 0", "bake 0 mip", "bake 1", "bake 1 mip"]);
        let revision = rig.plan_revision();
        rig.mark_dirty(atlas.layer(1).mip(1));
        expect_bakes(rig, 2, &["bake 1 mip"]);
        rig[bakes[0]].set("color", gray(5));
        expect_bakes(rig, 6, &["bake 0", "bake 0 mip"]);
        assert_eq!(rig.plan_revision(), revision);

        rig.set_enabled(bakes[0], false);
        rig.insert_before(bakes[0], Transfer::new("clear").clear(atlas.layer(0).mip(0)));
        expect_bakes(rig, 1, &["bake 0 mip"]);
        rig.mark_dirty(atlas.layer(3));
        rig.expect_error(&["mark_dirty", "atlas", "3 layers"]);
    });
}

#[test]
fn draw_code_runs_only_to_rebuild_its_cache() {
    each_variant(|rig| {
        let (out, cache, calls) =
            (rig.out, rig.texture("cache", color().samples(4).cached()), Arc::new(AtomicU32::new(0)));
        let node = Draw::new("bake").color(cache).uniform("quad", quad(RED, 0..2, 0.0));
        let counter = calls.clone();
        rig.add_draw(node.pipeline(Pipeline::new(quad_shader()).fragment("one")), move |recorder, _| {
            counter.fetch_add(1, Relaxed);
            recorder.draw(0..6, 0..1);
            Ok(())
        });
        rig.add_pass(show("show", cache).to(out));
        (0..20).for_each(|_| rig.expect("rr.."));
        assert_eq!(calls.load(Relaxed), 1);
    });
}

#[test]
fn a_change_outlasts_failed_frames_and_frames_that_do_not_read_the_cache() {
    each_variant(|rig| {
        let (out, cache) = (rig.out, rig.texture("cache", color().cached()));
        let bake = rig.add_pass(level("bake", 1).to(cache));
        let shown = rig.add_pass(show("show", cache).to(out));
        let broken = rig.add_raw_encoder(Raw::new("broken").side_effect(), |_, _| Err("no".into()));
        rig.set_enabled(broken, false);
        assert_eq!(rig.red(), 1);
        rig[bake].set("color", gray(2));
        rig.set_enabled(broken, true);
        rig.expect_error(&["broken"]);
        rig.set_enabled(broken, false);
        rig.set_enabled(shown, false);
        rig.frame();
        rig.set_enabled(shown, true);
        assert_eq!(rig.red(), 2);

        // With no writer left, the contents stay.
        rig.remove_pass(bake);
        expect_bakes(rig, 2, &[]);
    });
}

#[test]
fn the_scratch_memory_of_a_cache_that_stays_clean_is_freed() {
    each_variant(|rig| {
        rig.settings_mut().evict_after = 4;
        let (out, scratch) = (rig.out, rig.texture("scratch", color().size(64, 64)));
        let cache = rig.texture("cache", color().cached());
        let source = rig.add_pass(level("bake scratch", 1).to(scratch));
        rig.add_pass(show("bake", scratch).to(cache));
        rig.add_pass(show("show", cache).to(out));
        for red in [1, 2] {
            rig[source].set("color", gray(red));
            (0..8).for_each(|_| assert_eq!(rig.red(), red));
            assert!(!rig.settings().optimizations.cull || rig.allocated_bytes() == 4 * 2 * 4);
        }
    });
}
