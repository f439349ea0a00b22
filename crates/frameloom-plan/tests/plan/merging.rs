//! Culling, ordering and merging.

use crate::support::*;

#[test]
fn only_what_the_output_needs_survives() {
    let mut scene = Scene::new();
    let (t, [u]) = (scene.output(), scene.textures(["u"]));
    scene.draw("p1", &[(t, color(CLEAR))]);
    scene.draw("p2", &[(u, color(CLEAR)), (t, SAMPLE)]);
    scene.pixel("p3", &[(t, color(OVERWRITE))]);
    let plan = scene.plan();
    assert_eq!(plan.culled, [(0, Reason::ReaderCulled(1, t)), (1, Reason::Unread(u))]);
    assert_eq!(plan.allocations.len(), 1, "a texture whose only use is culled is not allocated");
    scene.optimizations.cull = false;
    assert_eq!(scene.steps(), ["p1", "p2", "p3"]);
}

#[test]
fn side_effects_keep_their_nodes_and_their_order() {
    let mut scene = Scene::new();
    let [a] = scene.textures(["a"]);
    scene.draw("first", &[(a, color(CLEAR))]).side_effect = true;
    scene.node("second", NodeKind::RawEncoder, &[]).side_effect = true;
    scene.draw("third", &[(a, color(KEEP))]).side_effect = true;
    scene.node("idle", NodeKind::RawEncoder, &[]);
    assert_eq!(scene.steps(), ["first", "second", "third"]);
    assert_eq!(scene.plan().culled, [(3, Reason::NoEffect)]);
}

#[test]
fn a_target_that_only_a_culled_view_reads_is_discarded() {
    let mut scene = Scene::new();
    let (z, [a, b, c, debug]) = (scene.texture("z", Depth32Float), scene.textures(["a", "b", "c", "debug"]));
    scene.draw("prepass", &[(z, depth(CLEAR))]);
    scene.draw("gbuffer", &[(a, slot(0, CLEAR)), (b, slot(1, CLEAR)), (c, slot(2, CLEAR)), (z, TEST)]);
    scene.pixel("debug", &[(debug, color(OVERWRITE)), (a, SAMPLE), (b, SAMPLE), (c, SAMPLE)]);
    scene.show(&[a, b]);
    assert_eq!(scene.steps(), ["prepass gbuffer", "show"]);
    assert_eq!(
        scene.ops()[..4],
        ["z: clear discard memoryless", "a: clear store", "b: clear store", "c: clear discard memoryless"]
    );
}

#[test]
fn passes_merge_across_a_culled_one_without_reordering() {
    let mut scene = Scene::new();
    scene.optimizations.reorder = false;
    let (output, [unread]) = (scene.output(), scene.textures(["unread"]));
    scene.draw("a", &[(output, color(CLEAR))]);
    scene.draw("dead", &[(unread, color(CLEAR))]);
    scene.draw("b", &[(output, color(KEEP))]);
    assert_eq!(scene.steps(), ["a b"]);
}

#[test]
fn work_in_between_moves_before_or_after_a_merged_pass() {
    let mut scene = Scene::new();
    let ([lit, mask, blurred], list) = (scene.textures(["lit", "mask", "blurred"]), scene.buffer("list"));
    scene.draw("opaque", &[(lit, slot(0, CLEAR)), (mask, slot(1, CLEAR))]);
    scene.pixel("blur", &[(blurred, color(OVERWRITE)), (mask, SAMPLE)]);
    scene.dispatch("simulate", &[(list, storage(OVERWRITE))]);
    scene.draw("particles", &[(lit, color(KEEP)), (list, Role::Vertex)]);
    scene.show(&[lit, blurred]);
    assert_eq!(scene.steps(), ["simulate", "opaque particles", "blur", "show"]);
}

#[test]
fn a_pass_sees_this_frames_depth_through_a_dispatch() {
    let mut scene = Scene::new();
    let (z, tiles, output) = (scene.texture("z", Depth32Float), scene.buffer("tiles"), scene.output());
    scene.draw("prepass", &[(z, depth(CLEAR))]);
    scene.dispatch("tiles", &[(tiles, storage(OVERWRITE)), (z, SAMPLE)]);
    scene.draw("shade", &[(output, color(CLEAR)), (z, TEST), (tiles, Role::StorageRead)]);
    assert_eq!(scene.steps(), ["prepass", "tiles", "shade"]);
    assert_eq!(scene.why_apart("shade"), "tiles has to run in between");
}

#[test]
fn a_pass_that_samples_its_read_only_depth_never_joins_the_writer() {
    for mut scene in [Scene::new(), Scene::native()] {
        let (z, output) = (scene.texture("z", Depth32Float), scene.output());
        scene.raw("write", &[(output, color(CLEAR)), (z, depth(CLEAR))]);
        scene.raw("soft", &[(output, color(KEEP)), (z, TEST), (z, SAMPLE)]);
        scene.raw("after", &[(output, color(KEEP)), (z, TEST)]);
        assert_eq!(scene.steps(), ["write", "soft after"]);
        assert_eq!(scene.why_apart("soft"), "soft samples z");
    }
}

#[test]
fn a_common_prefix_of_attachments_merges_described_nodes_but_not_raw_ones() {
    for (kind, steps) in [(NodeKind::RawRender, &["1", "2", "3"][..]), (NodeKind::Draw, &["1 2 3"])] {
        let mut scene = Scene::new();
        let (a, b, z) = (scene.output(), scene.output(), scene.texture("z", Depth32Float));
        let accesses = [(a, slot(0, KEEP)), (b, slot(1, KEEP)), (z, depth(CLEAR))];
        for count in 1..=3 {
            scene.node(&count.to_string(), kind.clone(), &accesses[..count]);
        }
        assert_eq!(scene.steps(), steps);
    }
}

#[test]
fn merging_keeps_to_the_bytes_that_wgpu_allows_a_sample() {
    let mut scene = Scene::new();
    let targets = [(); 5].map(|()| scene.output());
    scene.draw("four", &[0, 1, 2, 3].map(|index| (targets[index], slot(index as u32, KEEP))));
    scene.draw("fifth", &[(targets[0], slot(0, KEEP)), (targets[4], slot(4, KEEP))]);
    assert_eq!(scene.why_apart("fifth"), "it would take 40, and max_color_attachment_bytes_per_sample is 32");
    scene.device.limits.max_color_attachment_bytes_per_sample = 40;
    assert_eq!(scene.steps(), ["four fifth"]);
    scene.device.downlevel -= DownlevelFlags::INDEPENDENT_BLEND;
    assert_eq!(scene.steps(), ["four", "fifth"]);
}

#[test]
fn a_storage_write_and_its_read_are_never_in_one_render_pass() {
    let mut scene = Scene::new();
    let (output, list) = (scene.output(), scene.buffer("list"));
    scene.draw("gather", &[(output, color(KEEP)), (list, storage(OVERWRITE))]);
    scene.draw("sort", &[(output, color(KEEP)), (list, Role::StorageRead)]);
    assert_eq!(scene.why_apart("sort"), "gather writes list");
}

#[test]
fn clears_go_first_so_that_dispatches_share_one_pass() {
    let mut scene = Scene::new();
    for name in ["a", "b", "c"] {
        let counter = scene.buffer(name);
        scene.dispatch(name, &[(counter, Role::StorageWrite { write: KEEP, reads: true })]).side_effect = true;
    }
    assert_eq!(scene.steps(), ["(transfer)", "a b c"]);
}

#[test]
fn producers_wait_for_their_readers_so_that_lives_are_short() {
    let mut scene = Scene::new();
    let maps = scene.textures(["m0", "m1", "m2"]);
    for (index, map) in maps.into_iter().enumerate() {
        scene.draw(&format!("make{index}"), &[(map, color(CLEAR))]);
    }
    maps.into_iter().for_each(|map| scene.show(&[map]));
    assert_eq!(scene.steps(), ["make0", "show", "make1", "show", "make2", "show"]);
    assert_eq!(scene.report().memory.allocated, 64 * 64 * 4);
}

#[test]
fn a_dual_source_draw_shares_a_pass_only_while_that_has_one_colour_attachment() {
    let mut scene = Scene::new();
    let (output, ids, z) = (scene.output(), scene.output(), scene.texture("z", Depth32Float));
    scene.draw("scene", &[(output, slot(0, CLEAR)), (ids, slot(1, CLEAR))]);
    scene.draw("text", &[(output, color(KEEP))]).dual_source = true;
    scene.draw("cursor", &[(output, color(KEEP)), (z, depth(CLEAR))]);
    scene.draw("pick", &[(output, slot(0, KEEP)), (ids, slot(1, KEEP))]);
    assert_eq!(scene.steps(), ["scene", "text cursor", "pick"]);
    assert_eq!(scene.why_apart("pick"), "text blends with two sources, which allows one colour attachment");
}

#[test]
fn a_pixel_node_that_keeps_what_it_reads_reads_a_copy() {
    let mut scene = Scene::new();
    let [hdr] = scene.textures(["hdr"]);
    scene.pixel("scene", &[(hdr, color(OVERWRITE))]);
    scene.pixel("left half", &[(hdr, color(KEEP)), (hdr, OWN_PIXEL)]).skippable = true;
    scene.show(&[hdr]);
    assert_eq!(scene.steps(), ["scene", "(transfer)", "left half", "show"]);
}

#[test]
fn depth_that_is_only_copied_into_and_sampled_can_take_an_attachments_layout() {
    let mut scene = Scene::native();
    let (z, copy) = (scene.kept("z", Depth32Float, IMPORT), scene.texture("copy", Depth32Float));
    scene.node("copy", NodeKind::Copy, &[(z, Role::CopySource), (copy, Role::CopyDestination(OVERWRITE))]);
    scene.show(&[copy]);
    assert_eq!(scene.report().allocations[1].usage, "COPY_DST | TEXTURE_BINDING | RENDER_ATTACHMENT");
}

#[test]
fn a_second_try_at_joining_still_sees_what_has_to_run_in_between() {
    let mut scene = Scene::new();
    let (z, lit, [blurred]) = (scene.texture("z", Depth32Float), scene.output(), scene.textures(["blurred"]));
    scene.draw("prepass", &[(z, depth(CLEAR))]);
    scene.draw("sky", &[(lit, color(CLEAR))]);
    scene.draw("blur", &[(blurred, color(CLEAR)), (lit, SAMPLE), (z, SAMPLE)]);
    scene.draw("glass", &[(lit, color(KEEP)), (z, TEST), (blurred, SAMPLE)]);
    assert_eq!(scene.steps().last().unwrap(), "glass");
}
