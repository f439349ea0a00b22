//! Occlusion queries, and their results in a buffer of the graph.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::support::*;

/// Red in the columns whose query saw anything.
fn show_results(results: BufferHandle) -> Pixel {
    let bindings = "@group(0) @binding(0) var<storage> results: array<vec2u>;";
    let shader = fragment(bindings, "vec4f(f32(any(results[at.x] != vec2u())), 0, 0, 1)");
    Pixel::new("show", shader).bind("results", results)
}

/// Tests a rectangle over all four columns against `depth`.
fn probe(name: &str, depth: TextureHandle, results: BufferHandle) -> Draw {
    let node = Draw::new(name).depth_read(depth).occlusion_queries(results).uniform("quad", quad(WHITE, 0..4, 0.5));
    node.pipeline(Pipeline::new(quad_shader()).no_fragment())
}

fn query_column(recorder: &mut Recorder, index: u32, column: u32) {
    recorder.set_scissor(column, 0, 1, 2);
    recorder.begin_occlusion_query(index);
    recorder.draw(0..6, 0..1);
    recorder.end_occlusion_query();
}

#[test]
fn a_later_node_sees_which_queries_passed_and_zero_for_those_left_out() {
    each_variant(|rig| {
        let (out, depth, results) = (rig.out, rig.depth("depth"), rig.buffer("seen", Buffer::of::<u64>(4)));
        rig.add_pass(depth_only(Draw::new("wall").depth(depth.clear()), 1..2, 0.25));
        let issued = Arc::new(AtomicU32::new(0));
        let wanted = issued.clone();
        rig.add_draw(probe("probe", depth, results), move |recorder, _| {
            (0..wanted.load(Relaxed)).for_each(|column| query_column(recorder, column, column));
            Ok(())
        });
        rig.add_pass(show_results(results).to(out));
        rig.expect("....");
        rig.plan_is(|report| assert_eq!(steps(report), ["wall probe", "show"]));
        for (count, columns) in [(4, "r.rr"), (3, "r.r."), (0, "...."), (1, "r...")] {
            issued.store(count, Relaxed);
            (0..4).for_each(|_| rig.expect(columns));
        }
        assert!(rig.report().unwrap().steps.iter().all(|step| step.executor_reason.is_none()));
    });
}

#[test]
fn results_that_are_only_read_back_arrive_from_the_first_frame_on() {
    each_variant(|rig| {
        let (depth, results) = (rig.depth("depth"), rig.buffer("seen", Buffer::of::<u64>(2)));
        rig.add_pass(depth_only(Draw::new("wall").depth(depth.clear()), 1..2, 0.25));
        rig.add_draw(probe("probe", depth, results), |recorder, _| {
            (0..2).for_each(|column| query_column(recorder, column, column));
            Ok(())
        });
        let readback = rig.add_pass(Readback::new(results).every_frame());
        for _ in 0..2 {
            rig.frame();
            let bytes = rig[readback].wait().unwrap().bytes;
            assert_eq!([&bytes[..8], &bytes[8..]].map(|result| result != [0; 8]), [true, false]);
        }
    });
}

#[test]
fn two_nodes_with_queries_on_one_attachment_keep_their_results_apart() {
    each_variant(|rig| {
        let (out, depth) = (rig.out, rig.depth("depth"));
        rig.add_pass(depth_only(Draw::new("wall").depth(depth.clear()), 0..2, 0.25));
        for (name, mirrored) in [("straight", false), ("mirrored", true)] {
            let results = rig.buffer(name, Buffer::of::<u64>(4));
            rig.add_draw(probe(name, depth, results), move |recorder, _| {
                (0..4).for_each(|index| query_column(recorder, index, if mirrored { 3 - index } else { index }));
                Ok(())
            });
            let (first, width) = if mirrored { (0, 1) } else { (1, 3) };
            rig.add_pass(show_results(results).scissor(first, 0, width, 2).to(out));
        }
        rig.expect("r.rr");
    });
}

#[test]
fn a_skipped_node_leaves_the_results_of_the_frame_before() {
    each_variant(|rig| {
        let (out, depth) = (rig.out, rig.depth("depth"));
        let results = rig.buffer("seen", Buffer::of::<u64>(4).persistent());
        let wall = rig.add_pass(depth_only(Draw::new("wall").depth(depth.clear()), 1..2, 0.25));
        let node = Draw::new("probe").depth_read(depth).occlusion_queries(results).skippable();
        let probe = rig.add_pass(depth_only(node, 0..0, 0.5).before(|recorder| {
            recorder.set_scissor(1, 0, 1, 2);
            recorder.begin_occlusion_query(2);
            recorder.draw(0..6, 0..1);
            recorder.end_occlusion_query();
        }));
        rig[probe].quad = quad(WHITE, 0..4, 0.1);
        rig.add_pass(show_results(results).to(out));
        rig.expect("..r.");
        (rig[probe].skip, rig[wall].quad) = (true, quad(WHITE, 0..4, 0.0));
        rig.expect("..r.");
        rig[probe].skip = false;
        rig.expect("....");
    });
}

#[test]
fn a_misused_query_fails_the_frame_and_names_the_mistake() {
    type Case = (u64, fn(&mut Recorder), &'static str);
    let cases: [Case; 7] = [
        (32, |recorder| query_column(recorder, 4, 0), "has 4"),
        (32, |recorder| (0..2).for_each(|column| query_column(recorder, 1, column)), "twice"),
        (32, |recorder| (0..2).for_each(|index| recorder.begin_occlusion_query(index)), "inside query 0"),
        (32, |recorder| recorder.begin_occlusion_query(0), "leaves occlusion query 0 open"),
        (32, |recorder| recorder.end_occlusion_query(), "not open"),
        (12, |_| {}, "has 12 bytes"),
        (8 * 4097, |_| {}, "1 to 4096"),
    ];
    each_variant(|rig| {
        let depth = rig.depth("depth");
        rig.add_pass(depth_only(Draw::new("wall").depth(depth.clear()), 1..2, 0.25));
        for (bytes, record, problem) in cases {
            let results = rig.buffer("seen", Buffer::new(bytes));
            let pass = rig.add_draw(probe("probe", depth, results).side_effect(), move |recorder, _| {
                record(recorder);
                Ok(())
            });
            rig.expect_error(&["probe", problem]);
            rig.set_enabled(pass, false);
        }
        let out = rig.out;
        rig.add_pass(
            Paint::new(Draw::new("plain").color(out), RED, 0..4, 0.0).before(|it| it.begin_occlusion_query(0)),
        );
        rig.expect_error(&["plain", "`.occlusion_queries(..)`"]);
    });
}
