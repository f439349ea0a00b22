//! Advice names the savings that following it gives.

use crate::{subpasses::deferred, support::*};

/// Asserts that the advice with these words promises what `follow` saves.
#[track_caller]
fn follow(mut scene: Scene, words: &str, follow: impl FnOnce(&mut Scene)) {
    let before = scene.report();
    let advice = before.advice.iter().find(|advice| advice.text.contains(words));
    let promised = advice.unwrap_or_else(|| panic!("no advice has {words:?}:\n{before}")).bytes;
    follow(&mut scene);
    assert_eq!(before.traffic - scene.report().traffic, promised, "{before}");
}

/// Two draws to one output, the second of which `declare` adds.
fn two_draws(declare: impl FnOnce(&mut Scene, [ResourceId; 3])) -> Scene {
    let mut scene = Scene::new();
    let (output, ids, z) = (scene.output(), scene.output(), scene.texture("z", Depth32Float));
    scene.draw("world", &[(output, slot(0, CLEAR)), (ids, slot(1, CLEAR)), (z, depth(CLEAR))]);
    declare(&mut scene, [output, ids, z]);
    scene
}

fn two_effects() -> Scene {
    let mut scene = Scene::new();
    let ([graded], output) = (scene.textures(["graded"]), scene.output());
    scene.pixel("grade", &[(graded, color(OVERWRITE))]);
    scene.pixel("dither", &[(output, color(OVERWRITE)), (graded, OWN_PIXEL)]);
    scene
}

#[test]
fn the_read_that_keeps_two_passes_apart_is_named() {
    let words = "ssao samples normal between gbuffer and lighting, which keeps them apart: ";
    follow(deferred("normal"), words, |scene| *scene = deferred("z"));
}

#[test]
fn obstacles_to_merging_cost_what_is_said() {
    let scene = two_draws(|scene, [output, _, z]| _ = scene.draw("gun", &[(output, color(KEEP)), (z, depth(CLEAR))]));
    follow(scene, "gun starts z from a clear", |scene| scene.frame.nodes[1].accesses[1].role = depth(KEEP));

    let scene = two_draws(|scene, [output, ..]| _ = scene.raw("ui", &[(output, color(KEEP))]));
    follow(scene, "ui is a raw node", |scene| scene.frame.nodes[1].kind = NodeKind::Draw);

    let scene = two_draws(|scene, [output, ..]| {
        let mask = scene.output();
        scene.draw("mark", &[(output, slot(0, KEEP)), (mask, slot(1, CLEAR))]);
    });
    follow(scene, "in the place of", |scene| scene.frame.nodes[1].accesses[1].role = slot(2, CLEAR));

    let mut scene = deferred("z");
    scene.device.native = Some(NativeCapabilities { tile_bits: 128, ..NATIVE });
    follow(scene, "tile_bits is 128", |scene| scene.device.native = Some(NATIVE));
}

#[test]
fn obstacles_to_fusion_cost_what_is_said() {
    let mut scene = two_effects();
    scene.optimizations.fuse = false;
    follow(scene, "fuse is switched off", |scene| scene.optimizations.fuse = true);
    let mut scene = two_effects();
    scene.frame.nodes[0].skippable = true;
    follow(scene, "grade is skippable", |scene| scene.frame.nodes[0].skippable = false);
}

#[test]
fn added_copies_and_clears_cost_what_is_said() {
    let mut scene = Scene::new();
    let field = scene.kept("field", Rgba8Unorm, Lifetime::Persistent);
    scene.pixel("diffuse", &[(field, color(OVERWRITE)), (field, SAMPLE)]);
    follow(scene, "takes a copy", |scene| {
        scene.frame.resources[field].lifetime = Lifetime::History;
        scene.frame.nodes[0].accesses[1].previous = true;
    });
    let mut scene = Scene::new();
    let list = scene.buffer("list");
    scene.dispatch("fill", &[(list, storage(KEEP))]).side_effect = true;
    follow(scene, "takes a clear", |scene| scene.frame.nodes[0].accesses[0].role = storage(OVERWRITE));
}

#[test]
fn nothing_is_promised_for_lifting_one_obstacle_of_two() {
    let mut scene = deferred("normal");
    scene.device.native = Some(NativeCapabilities { tile_bits: 128, ..NATIVE });
    let report = scene.report();
    assert!(report.advice.iter().all(|advice| !advice.text.contains("lighting")), "{report}");

    let mut scene = two_effects();
    let cause = Some(Name::from("it is odd"));
    let facts = PixelFacts { not_producer: cause.clone(), not_consumer: cause, ..PixelFacts::default() };
    scene.frame.nodes.iter_mut().for_each(|node| node.kind = NodeKind::Pixel(facts.clone()));
    assert!(scene.report().advice.is_empty());
}

#[test]
fn nobody_is_told_to_merge_the_mips_of_a_bloom() {
    let mut scene = Scene::native();
    scene.optimizations.subpass = false;
    let [bloom] = scene.textures(["bloom"]);
    scene.shape(bloom).mips = 2;
    scene.draw("bright", &[(bloom, color(CLEAR))]).accesses[0].part.mips = 0..1;
    let down = scene.pixel("down", &[(bloom, OWN_PIXEL), (bloom, color(OVERWRITE))]);
    (down.accesses[0].part.mips, down.accesses[1].part.mips) = (0..1, 1..2);
    scene.show(&[bloom]);
    assert!(scene.report().advice.is_empty());
}
