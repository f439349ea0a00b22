//! Loads, stores, clears and resolves.

use crate::support::*;

#[test]
fn depth_that_is_only_tested_is_never_discarded() {
    let mut scene = Scene::new();
    scene.optimizations.merge = false;
    let (z, [lit]) = (scene.texture("z", Depth32Float), scene.textures(["lit"]));
    scene.draw("write", &[(z, depth(CLEAR))]);
    scene.draw("test", &[(lit, color(CLEAR)), (z, TEST)]);
    scene.show(&[z, lit]);
    assert_eq!(scene.ops(), ["z: clear store", "z: load read_only", "lit: clear store", "output: dont_care store"]);
}

#[test]
fn ops_belong_to_each_use_of_an_import() {
    let mut scene = Scene::new();
    scene.optimizations.reorder = false;
    let (output, other) = (scene.output(), scene.kept("other", Rgba8Unorm, IMPORT));
    scene.draw("clear", &[(output, color(CLEAR))]);
    scene.draw("unrelated", &[(other, color(KEEP))]);
    scene.draw("blend", &[(output, color(KEEP))]);
    assert_eq!(scene.ops(), ["output: clear store", "other: load store", "output: load store"]);
    assert_eq!(scene.why_apart("blend"), "reorder is switched off");
}

#[test]
fn imports_that_nothing_reads_are_stored() {
    let mut scene = Scene::new();
    let [a, b, z] =
        [("a", Rgba8Unorm), ("b", R8Unorm), ("z", Depth32Float)].map(|(name, format)| scene.kept(name, format, IMPORT));
    scene.draw("write", &[(a, slot(0, CLEAR)), (b, slot(1, CLEAR)), (z, depth(CLEAR))]);
    assert_eq!(scene.ops(), ["a: clear store", "b: clear store", "z: clear store"]);
}

#[test]
fn depth_and_stencil_each_have_their_own_life() {
    let mut scene = Scene::new();
    let (z, output) = (scene.texture("z", Depth24PlusStencil8), scene.output());
    scene.draw("both", &[(z, depth(CLEAR))]);
    let node = scene.draw("masked", &[(z, depth(CLEAR)), (z, TEST), (output, color(CLEAR))]);
    (node.accesses[0].part.aspect, node.accesses[1].part.aspect) = (Aspect::Depth, Aspect::Stencil);
    let plan = scene.plan();
    let [first, second] = [0, 1].map(|step| &attachments(&plan, step)[0]);
    let ops = |load, store| Some(Ops { load, store });
    assert_eq!((first.ops, first.stencil_ops), (ops(Load::Clear(BLUE), false), ops(Load::Clear(BLUE), true)));
    assert_eq!((second.ops, second.stencil_ops), (ops(Load::Clear(BLUE), false), ops(Load::Load, false)));
}

#[test]
fn stencil_is_not_discarded_alone_because_wgpu_would_add_a_pass() {
    let mut scene = Scene::new();
    let z = scene.texture("z", Depth24PlusStencil8);
    scene.draw("write", &[(z, depth(CLEAR))]).accesses[0].part.aspect = Aspect::Depth;
    scene.show(&[z]);
    scene.frame.nodes[1].accesses[1].part.aspect = Aspect::Depth;
    assert_eq!(scene.report().steps[0].attachments[0].stencil, Some((LoadAction::Clear, StoreAction::Store)));
}

#[test]
fn a_first_write_that_keeps_starts_from_the_clear_value() {
    let mut scene = Scene::new();
    let ([a], surface) = (scene.textures(["a"]), scene.kept("surface", Rgba8Unorm, SURFACE));
    scene.frame.resources[a].clear = BLUE;
    scene.draw("blend", &[(a, color(KEEP))]);
    scene.draw("present", &[(surface, color(KEEP)), (a, SAMPLE)]);
    let plan = scene.plan();
    let loads = [0, 1].map(|step| attachments(&plan, step)[0].ops.unwrap().load);
    assert_eq!(loads, [Load::Clear(BLUE), Load::Clear(ClearValue::default())]);
}

#[test]
fn only_a_proven_overwrite_skips_the_clear() {
    let mut scene = Scene::new();
    let output = scene.output();
    scene.draw("cover", &[(output, color(Write::Overwrite { proven: false }))]);
    assert_eq!(scene.ops(), ["output: clear store"]);
    scene.frame.nodes[0].accesses[0].role = color(OVERWRITE);
    assert_eq!(scene.ops(), ["output: dont_care store"]);
    scene.optimizations.ops = false;
    assert_eq!(scene.ops(), ["output: clear store"]);
}

#[test]
fn a_partial_storage_write_gets_a_clear_first() {
    let mut scene = Scene::new();
    let ([flat], unrenderable, buffer) =
        (scene.textures(["flat"]), scene.texture("snorm", Rgba8Snorm), scene.buffer("list"));
    scene.dispatch("part", &[(flat, storage(KEEP)), (unrenderable, storage(KEEP)), (buffer, storage(CLEAR))]);
    scene.show(&[flat, unrenderable]);
    assert_eq!(scene.steps(), ["(render)", "(transfer)", "part", "show"]);
    assert!(matches!(&scene.plan().steps[1].kind, StepKind::Copy(transfers) if transfers.len() == 2));
}

#[test]
fn layers_that_no_node_wrote_are_read_as_the_clear_value() {
    let mut scene = Scene::new();
    let atlas = scene.texture("atlas", Depth32Float);
    scene.shape(atlas).size.depth_or_array_layers = 3;
    scene.draw("one", &[(atlas, depth(CLEAR))]).accesses[0].part.layers = 1..2;
    scene.show(&[atlas]);
    assert_eq!(scene.steps(), ["one", "(render)", "(render)", "show"]);
}

#[test]
fn a_named_resolve_is_a_write() {
    let mut scene = Scene::new();
    let (msaa, output) = (scene.multisampled("msaa", Rgba8Unorm), scene.output());
    scene.draw("clear", &[(output, color(CLEAR))]);
    scene.draw("scene", &[(msaa, color(CLEAR)), (output, Role::Resolve { slot: 0 })]);
    scene.draw("quad", &[(output, color(KEEP))]);
    assert_eq!(scene.steps(), ["scene", "quad"]);
    assert_eq!(scene.ops(), ["msaa: clear discard resolve memoryless", "output: load store"]);
}

#[test]
fn a_multisampled_frame_is_one_pass_with_one_resolve_whether_named_or_derived() {
    for named in [false, true] {
        let mut scene = Scene::new();
        let (msaa, z) = (scene.multisampled("msaa", Rgba8Unorm), scene.multisampled("z", Depth32Float));
        let [target] = scene.textures(["target"]);
        let uses = if named { 3 } else { 2 };
        scene.raw("opaque", &[(msaa, color(CLEAR)), (z, depth(CLEAR)), (target, Role::Resolve { slot: 0 })][..uses]);
        scene.raw("transparent", &[(msaa, color(KEEP)), (z, TEST), (target, Role::Resolve { slot: 0 })][..uses]);
        scene.show(&[if named { target } else { msaa }]);
        assert_eq!(scene.steps(), ["opaque transparent", "show"]);
        assert_eq!(scene.ops()[..2], ["msaa: clear discard resolve memoryless", "z: clear discard memoryless"]);
    }
}

#[test]
fn unmerged_multisampled_passes_keep_their_samples() {
    let mut scene = Scene::new();
    scene.optimizations.merge = false;
    let msaa = scene.multisampled("msaa", Rgba8Unorm);
    for name in ["a", "b", "c"] {
        scene.draw(name, &[(msaa, color(KEEP))]);
    }
    scene.show(&[msaa]);
    assert_eq!(scene.ops()[..3], ["msaa: clear store", "msaa: load store", "msaa: load discard resolve"]);
}

#[test]
fn a_multisampled_import_that_no_node_draws_is_resolved_by_a_pass_of_its_own() {
    let mut scene = Scene::new();
    let msaa = scene.kept("msaa", Rgba8Unorm, IMPORT);
    scene.shape(msaa).samples = 4;
    scene.show(&[msaa, msaa]);
    assert_eq!(scene.ops(), ["msaa: load store resolve", "output: dont_care store"]);
}

#[test]
fn a_skippable_overwrite_loads_what_it_would_replace() {
    let mut scene = Scene::new();
    let (lut, [a], list) =
        (scene.kept("lut", Rgba8Unorm, Lifetime::Persistent), scene.textures(["a"]), scene.buffer("list"));
    scene.pixel("lut", &[(lut, color(OVERWRITE))]).skippable = true;
    scene.dispatch("fill", &[(list, storage(OVERWRITE))]).skippable = true;
    scene.pixel("a", &[(a, color(OVERWRITE)), (list, Role::StorageRead)]).skippable = true;
    scene.show(&[lut, a]);
    assert_eq!(scene.steps(), ["lut", "(transfer)", "fill", "a", "show"]);
    assert_eq!(scene.ops()[..2], ["lut: load store", "a: clear store"]);
}
