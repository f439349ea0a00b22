//! Nodes whose inputs have not changed are left out, and the picture is what it would be if they ran.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::support::*;

/// More than it takes for a node to be kept, also after a stretch in which everything changed.
const ENOUGH: usize = 30;

/// Renders until reuse has set in, and then checks which nodes a frame runs.
#[track_caller]
fn settles_on(rig: &mut Rig, columns: &str, nodes: &[&str]) {
    (0..ENOUGH).for_each(|_| rig.expect(columns));
    runs_only(rig, nodes);
}

#[track_caller]
fn runs_only(rig: &Rig, nodes: &[&str]) {
    rig.plan_is(|_| assert_eq!(rig.ran(), nodes));
}

fn cause(report: &Report, node: &str) -> String {
    report.nodes.iter().find(|it| it.name == node).and_then(|node| node.ran_because.clone()).unwrap_or_default()
}

/// Adds a pass to `scene`, and a filter and the last step after it.
fn behind_a_filter(rig: &mut Rig, add: impl FnOnce(&mut Rig, TextureHandle)) {
    let (out, scene, filtered) = (rig.out, rig.color("scene"), rig.color("filtered"));
    add(rig, scene);
    rig.add_pass(show("filter", scene).to(filtered));
    rig.add_pass(show("last", filtered).to(out));
}

#[test]
fn a_still_frame_runs_its_last_step_and_a_change_shows_at_once() {
    each_variant(|rig| {
        let mut source = PassHandle::default();
        behind_a_filter(rig, |rig, scene| source = rig.add_pass(fill("source", RED).to(scene)));
        settles_on(rig, "rrrr", &["last"]);
        rig.plan_is(|report| {
            assert_eq!((&*report.kept[0].resource, report.memory.kept), ("filtered", 32));
            assert!(report.to_string().contains("reused filter: its inputs have not changed"));
        });
        let revision = rig.plan_revision();
        rig[source].set("color", RED);
        rig.expect("rrrr");
        runs_only(rig, &["last"]);
        rig[source].set("color", GREEN);
        rig.expect("gggg");
        rig.plan_is(|report| {
            assert_eq!(
                [cause(report, "source"), cause(report, "filter")],
                ["`source.color` changed", "`scene` changed"]
            )
        });
        rig.expect("gggg");
        runs_only(rig, &["last"]);

        // The target's owner may draw on it.
        let target = rig.target.clone();
        rig.write(&target, [0; 4]);
        rig.expect("gggg");
        assert_eq!(rig.plan_revision(), revision);
    });
}

#[test]
fn the_frontier_follows_the_parameter_that_moves_and_goes_when_everything_does() {
    each_variant(|rig| {
        let (out, picture) = (rig.out, rig.color("picture"));
        let source = rig.add_pass(fill("source", RED).to(picture));
        let filters = ["a", "b", "c", "d"].map(|name| {
            let shader = fragment(
                &format!("{SOURCE} @group(0) @binding(1) var<uniform> more: f32;"),
                "textureLoad(source, at ^ vec2i(1), 0) + more",
            );
            rig.add_pass(Pixel::new(name, shader).bind("source", picture).uniform("more", 0f32).to(picture))
        });
        rig.add_pass(show("last", picture).to(out));
        rig[source].set("color", [0f32; 4]);
        for (moving, runs) in [(2, &["c", "d", "last"][..]), (1, &["b", "c", "d", "last"]), (3, &["d", "last"])] {
            for frame in (0..ENOUGH as u8).rev() {
                rig[filters[moving]].set("more", f32::from(frame) / 255.0);
                assert_eq!(rig.red(), frame);
            }
            runs_only(rig, runs);
            rig.plan_is(|report| assert_eq!(report.memory.kept, 32));
        }
        for frame in 1..=ENOUGH as u8 {
            rig[source].set("color", [f32::from(frame) / 255.0; 4]);
            assert_eq!(rig.red(), frame);
        }
        assert!(rig.report().unwrap().kept.is_empty());
    });
}

#[test]
fn a_draw_that_builds_on_a_kept_result_gets_a_copy_of_it() {
    each_variant(|rig| {
        let (out, scene, depth) = (rig.out, rig.color("scene"), rig.depth("depth"));
        rig.paint(Draw::new("world").color(scene).depth(depth), RED, 0..2, 0.25);
        let marker = rig.paint(Draw::new("marker").color(scene).depth(depth), GREEN, 0..1, 0.5);
        rig.add_pass(show("last", scene).to(out));
        rig.settings_mut().reuse_budget = Some(64);
        for column in (0..4).cycle().take(ENOUGH) {
            rig[marker].quad = quad(GREEN, column..column + 1, 0.5);
            rig.expect(["rr..", "rr..", "rrg.", "rr.g"][column as usize]);
        }
        if rig.gpu.adapter.get_info().backend == wgpu::Backend::Vulkan {
            runs_only(rig, &["copy of the kept depth", "copy of the kept scene", "marker", "last"]);
        }
    });
}

#[test]
fn an_asset_or_import_that_can_be_written_is_reused_only_if_it_is_tracked() {
    for is_imported in [false, true] {
        each_variant(|rig| {
            let photo = rig.photo([255, 0, 0, 255]);
            behind_a_filter(rig, |rig, scene| {
                let source = Pixel::new("source", fragment(SOURCE, "textureLoad(source, vec2i(0), 0)")).to(scene);
                let binding: Binding = match is_imported {
                    true => rig.import_texture("photo", &photo).into(),
                    false => (&photo.create_view(&Default::default())).into(),
                };
                rig.add_pass(source.bind("source", binding));
            });
            settles_on(rig, "rrrr", &["source", "filter", "last"]);
            rig.plan_is(|report| {
                assert!(report.advice.iter().any(|it| it.text.contains("not tracked, which keeps 2 nodes")))
            });
            rig.write(&photo, [0, 255, 0, 255]);
            rig.expect("gggg");

            let tracked = rig.track(&photo);
            settles_on(rig, "gggg", &["last"]);
            rig.write(&photo, [0, 0, 255, 255]);
            tracked.changed();
            settles_on(rig, "bbbb", &["last"]);
            drop(tracked);
            rig.write(&photo, [255; 4]);
            rig.expect("wwww");
        });
    }
}

#[test]
fn a_buffer_that_the_graph_has_handed_out_may_be_written_behind_its_back() {
    each_variant(|rig| {
        let mut words = GrowableBuffer::<u32>::new(rig, "words");
        words.extend([1; 4]);
        words.upload(rig).unwrap();
        let kept = rig.buffer("kept", Buffer::new(16).persistent());
        behind_a_filter(rig, |rig, scene| {
            rig.add_pass(show_words("words", words.handle()).to(scene));
            rig.add_pass(show_words("kept", kept).blend(ADD).to(scene));
        });
        settles_on(rig, "rrrr", &["last"]);
        *words.get_mut(0).unwrap() = 2;
        words.upload(rig).unwrap();
        settles_on(rig, "grrr", &["last"]);

        let buffers = [words.buffer().clone(), rig.buffer_contents(kept).unwrap().clone()];
        for (buffer, before, after) in [(&buffers[0], "grrr", "brrr"), (&buffers[1], "brrr", "brrm")] {
            (0..ENOUGH).for_each(|_| rig.expect(before));
            rig.gpu.queue.write_buffer(buffer, if buffer == &buffers[0] { 0 } else { 12 }, &4u32.to_ne_bytes());
            rig.expect(after);
        }
    });
}

#[test]
fn draw_code_is_compared_unless_it_has_a_key() {
    each_variant(|rig| {
        let (width, calls) = (Arc::new(AtomicU32::new(1)), Arc::new(AtomicU32::new(0)));
        let mut draw = PassHandle::default();
        behind_a_filter(rig, |rig, scene| {
            let node = Draw::new("draw").color(scene).uniform("quad", quad(RED, 0..4, 0.0));
            let (width, calls) = (width.clone(), calls.clone());
            draw = rig.add_draw(node.pipeline(Pipeline::new(quad_shader()).fragment("one")), move |recorder, _| {
                calls.fetch_add(1, Relaxed);
                recorder.set_scissor(0, 0, width.load(Relaxed), recorder.size()[1]);
                recorder.draw(0..6, 0..1);
                Ok(())
            });
        });
        settles_on(rig, "r...", &["last"]);
        width.store(2, Relaxed);
        rig.expect("rr..");
        rig.plan_is(|report| assert_eq!(cause(report, "draw"), "its commands changed"));

        rig.set_key(draw, 2);
        settles_on(rig, "rr..", &["last"]);
        calls.store(0, Relaxed);
        rig.expect("rr..");
        rig.plan_is(|_| assert_eq!(calls.load(Relaxed), 0));
        width.store(3, Relaxed);
        rig.set_key(draw, 3);
        rig.expect("rrr.");
    });
}

#[test]
fn a_raw_node_runs_in_every_frame_unless_it_has_a_key() {
    each_variant(|rig| {
        let (photo, mut raw) = (rig.photo([255, 0, 0, 255]), PassHandle::default());
        behind_a_filter(rig, |rig, scene| {
            let photo = photo.clone();
            raw = rig.add_raw_encoder(Raw::new("raw").copy_to(scene), move |encoder, frame| {
                encoder.copy_texture_to_texture(photo.as_image_copy(), frame.texture(scene)?, photo.size());
                Ok(())
            });
        });
        settles_on(rig, "rrrr", &["raw", "filter", "last"]);
        rig.plan_is(|report| {
            assert!(report.advice.iter().any(|it| it.text.starts_with("raw is a raw node, which keeps 2")))
        });
        rig.set_key(raw, 0);
        settles_on(rig, "rrrr", &["last"]);
        rig.write(&photo, [0, 255, 0, 255]);
        rig.set_key(raw, 1);
        rig.expect("gggg");
    });
}

#[test]
fn what_accumulates_keeps_running_and_what_only_overwrites_a_history_does_not() {
    each_variant(|rig| {
        let (out, sum, last) =
            (rig.out, rig.texture("sum", color().persistent()), rig.texture("last", color().history()));
        rig.add_pass(add_red("count", sum, 1).to(sum));
        let write = rig.add_pass(fill("write", [0.0; 4]).to(last));
        rig.add_pass(show("now", last).to(out));
        rig.add_pass(show("before", last.previous()).blend(ADD).to(out));
        rig.add_pass(show("sum", sum).blend(ADD).to(out));
        (1..=ENOUGH as u8).for_each(|frame| assert_eq!(rig.red(), frame));
        runs_only(rig, &["count", "now", "before", "sum"]);
        rig[write].set("color", [100.0 / 255.0f32; 4]);
        assert_eq!([(); 4].map(|()| rig.red()), [131, 232, 233, 234]);
    });
}

/// Adds 1 in each of three still frames to what its source has, and then stops.
#[derive(Default)]
struct Refine {
    source: TextureHandle,
    sum: TextureHandle,
    node: NodeHandle,
    weights: Uniform<[f32; 2]>,
}

impl Pass for Refine {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        self.weights = d.uniform("weights", [0.0; 2]);
        let bindings = format!(
            "{SOURCE} @group(0) @binding(1) var sum: texture_2d<f32>; @group(0) @binding(2) var<uniform> weights: vec2f;"
        );
        let shader = fragment(
            &bindings,
            "mix(textureLoad(source, at, 0), textureLoad(sum, at, 0) + weights.y / 255.0, weights.x)",
        );
        let node = Pixel::new("refine", shader).bind("source", self.source).bind("sum", self.sum.previous());
        self.node = d.pixel(node.bind("weights", self.weights).to(self.sum));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        let still = p.still_frames(self.node);
        p.refine(self.weights, [f32::from(still > 0), f32::from(still <= 3)]);
        if still > 3 {
            p.settled(self.node);
        }
        Ok(())
    }
}

#[test]
fn a_converging_pass_stops_and_wakes_in_the_frame_of_a_change() {
    each_variant(|rig| {
        let (out, source, sum) = (rig.out, rig.color("source"), rig.texture("sum", color().history()));
        let scene = rig.add_pass(fill("scene", [0.0; 4]).to(source));
        rig.add_pass(Refine { source, sum, ..Refine::default() });
        rig.add_pass(show("last", sum).to(out));
        let target = rig.target.clone();
        for start in [0, 100] {
            rig[scene].set("color", [f32::from(start) / 255.0; 4]);
            assert!(rig.would_change(&(), &target).unwrap());
            (0..ENOUGH as u8).for_each(|frame| assert_eq!(rig.red(), start + frame.min(3)));
            runs_only(rig, &["last"]);
            assert!(!rig.would_change(&(), &target).unwrap());
        }
    });
}

#[test]
fn a_host_can_ask_whether_a_frame_would_change_anything() {
    each_variant(|rig| {
        let out = rig.out;
        let paint = rig.paint(Draw::new("paint").color(out.clear()), RED, 0..1, 0.0);
        let (screenshot, unbound) = (rig.add_pass(Readback::new(out)), rig.uniform("time", 0u32));
        let changes: [&dyn Fn(&mut Rig); 6] = [
            &|_| {},
            &|rig| rig[paint].quad = quad(GREEN, 0..2, 0.0),
            &|rig| rig[paint].before = |recorder| recorder.set_scissor(0, 0, 1, 2),
            &|rig| rig[screenshot].request(),
            &|rig| rig.resize(SIZE),
            &|rig| rig.set_enabled(paint, false),
        ];
        for change in changes {
            change(rig);
            let (target, before) = (rig.target.clone(), rig.frame_index());
            while rig.would_change(&(), &target).unwrap() {
                rig.frame();
                rig.graph.set(unbound, rig.graph.frame_index() as u32);
                assert!(rig.frame_index() <= before + 3);
            }
            assert!(rig.frame_index() > before);
        }
    });
}

#[test]
fn kept_results_count_as_memory_keep_to_their_budget_and_go_first() {
    each_variant(|rig| {
        behind_a_filter(rig, |rig, scene| _ = rig.add_pass(fill("source", RED).to(scene)));
        rig.settings_mut().reuse_budget = Some(31);
        settles_on(rig, "rrrr", &["source", "filter", "last"]);
        let plain = rig.allocated_bytes();
        rig.settings_mut().reuse_budget = None;
        settles_on(rig, "rrrr", &["last"]);
        rig.plan_is(|report| assert!(rig.allocated_bytes() >= report.memory.allocated + 32));
        rig.settings_mut().memory_budget = Some(plain);
        (0..ENOUGH).for_each(|_| rig.expect("rrrr"));
        assert!(rig.allocated_bytes() <= plain);
    });
}

#[test]
fn a_kept_result_is_drawn_again_after_its_writers_change_or_a_frame_goes_unconfirmed() {
    each_variant(|rig| {
        let (mut source, mut tint) = Default::default();
        behind_a_filter(rig, |rig, scene| {
            source = rig.add_pass(fill("source", RED).to(scene));
            tint = rig.add_pass(fill("tint", GREEN).blend(ADD).to(scene));
        });
        let (source, tint): (PassHandle<Pixel>, PassHandle<Pixel>) = (source, tint);
        settles_on(rig, "yyyy", &["last"]);
        for (enabled, columns) in [(false, "rrrr"), (true, "yyyy"), (false, "rrrr")] {
            rig.set_enabled(tint, enabled);
            settles_on(rig, columns, &["last"]);
        }
        rig[source].set("color", BLUE);
        let (target, queue) = (rig.target.clone(), rig.gpu.queue.clone());
        queue.submit(rig.record(&(), &target).unwrap().unwrap().take_commands());
        rig[source].set("color", RED);
        rig.expect("rrrr");
    });
}
