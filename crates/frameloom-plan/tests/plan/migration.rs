//! Frames in which a native executor leaves some nodes to wgpu.

use crate::support::*;

/// A chain of dispatches over one buffer, named by position, with raw ones at `raw`.
fn chain(scene: &mut Scene, count: usize, raw: &[usize]) -> ResourceId {
    let buffer = scene.resource("data", Shape::Buffer { bytes: 256 }, IMPORT);
    for index in 0..count {
        let kind = if raw.contains(&index) { NodeKind::RawCompute } else { NodeKind::Dispatch };
        scene.node(&index.to_string(), kind, &[(buffer, storage(KEEP))]);
    }
    buffer
}

/// Each step's number of nodes, and whether it is native.
fn shape(scene: &Scene) -> Vec<(usize, bool)> {
    scene.plan().steps.iter().map(|step| (step.groups.len(), step.native)).collect()
}

#[test]
fn raw_nodes_are_gathered_only_for_a_native_executor() {
    let mut scene = Scene::native();
    for name in ["a", "raw b", "c", "raw d", "e"] {
        let accesses = [(scene.output(), color(CLEAR))];
        _ = if name.starts_with("raw") { scene.raw(name, &accesses) } else { scene.draw(name, &accesses) };
    }
    assert_eq!(scene.steps(), ["a", "c", "e", "raw b", "raw d"]);
    scene.optimizations.reorder = false;
    assert_eq!(scene.steps(), ["a", "raw b", "c", "raw d", "e"]);
    (scene.optimizations.reorder, scene.device.native) = (true, None);
    assert_eq!(scene.steps(), ["a", "raw b", "c", "raw d", "e"]);
}

#[test]
fn gathering_does_not_begin_large_textures_early() {
    let mut scene = Scene::native();
    for map in scene.textures(["m0", "m1", "m2"]) {
        scene.raw("make", &[(map, color(CLEAR))]);
        scene.show(&[map]);
    }
    assert_eq!(scene.steps(), ["make", "show", "make", "show", "make", "show"]);
}

#[test]
fn gathering_does_not_begin_a_large_texture_through_a_later_layer() {
    let mut scene = Scene::native();
    let (first, second, [layers]) = (scene.output(), scene.output(), scene.textures(["layers"]));
    scene.shape(layers).size.depth_or_array_layers = 3;
    scene.draw("first", &[(first, color(CLEAR))]);
    scene.raw("raw", &[(second, color(CLEAR))]);
    for layer in 0..3 {
        scene.draw("make", &[(layers, color(CLEAR))]).accesses[0].part.layers = layer..layer + 1;
        scene.show(&[layers]);
        scene.frame.nodes.last_mut().unwrap().accesses[1].part.layers = layer..layer + 1;
    }
    assert_eq!(scene.steps()[..2], ["first", "raw"]);
}

#[test]
fn a_dispatch_that_runs_ahead_brings_no_large_texture_along() {
    let mut scene = Scene::native();
    let (first, second, [fog]) = (scene.output(), scene.output(), scene.textures(["fog"]));
    scene.draw("first", &[(first, color(CLEAR))]);
    scene.raw("raw", &[(second, color(CLEAR))]);
    let data = chain(&mut scene, 1, &[]);
    scene.dispatch("fog", &[(fog, storage(OVERWRITE)), (data, Role::StorageRead)]);
    scene.show(&[fog]);
    assert_eq!(scene.steps(), ["first", "0", "raw", "fog", "show"]);
}

#[test]
fn a_raw_dispatch_takes_no_neighbours_along_that_can_join_a_native_run() {
    let mut scene = Scene::native();
    let data = chain(&mut scene, 4, &[0]);
    let output = scene.output();
    scene.draw("draw", &[(output, color(CLEAR)), (data, Role::StorageRead)]);
    assert_eq!(scene.steps(), ["0", "1 2 3", "draw"]);
    assert_eq!(shape(&scene), [(1, false), (3, true), (1, true)]);
    assert_eq!(scene.why_apart("1"), "0 is a raw node");
}

#[test]
fn dispatches_between_raw_ones_get_a_run_of_their_own_only_if_they_are_many() {
    let mut scene = Scene::native();
    chain(&mut scene, 22, &[0, 4, 21]);
    assert_eq!(shape(&scene), [(5, false), (16, true), (1, false)]);
}
