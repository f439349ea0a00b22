//! Imports, persistent, history and cached resources, and ping-pong on them.

use crate::support::*;

fn backings(scene: &Scene, resource: ResourceId) -> Vec<Backing> {
    let allocations = scene.plan().allocations.into_iter();
    allocations.filter(|one| one.tenants[0].resource == resource).map(|one| one.backing).collect()
}

fn blur(scene: &mut Scene, target: ResourceId) -> &mut Node {
    scene.pixel("blur", &[(target, color(OVERWRITE)), (target, SAMPLE)])
}

#[test]
fn rewriting_a_persistent_texture_takes_a_copy_only_when_it_happens_once() {
    let mut scene = Scene::new();
    let field = scene.kept("field", Rgba8Unorm, Lifetime::Persistent);
    blur(&mut scene, field);
    assert_eq!(scene.steps(), ["(transfer)", "blur"]);
    for count in 2..=5 {
        blur(&mut scene, field);
        assert_eq!(scene.steps(), vec!["blur"; count]);
    }
}

#[test]
fn effects_on_a_surface_need_only_its_attachment_usage() {
    let mut scene = Scene::new();
    let surface = scene.kept("surface", Rgba8Unorm, SURFACE);
    scene.draw("scene", &[(surface, color(KEEP))]);
    blur(&mut scene, surface);
    scene.draw("ui", &[(surface, color(KEEP))]);
    assert_eq!(scene.steps(), ["scene", "blur ui"]);
    assert_eq!(backings(&scene, surface), [Backing::Transient, Backing::Imported(surface)]);
}

#[test]
fn a_replaced_version_of_a_surface_can_be_sampled_whether_or_not_its_ping_pong_is_culled() {
    let mut scene = Scene::new();
    let (surface, [copy]) = (scene.kept("surface", Rgba8Unorm, SURFACE), scene.textures(["copy"]));
    scene.draw("scene", &[(surface, color(CLEAR))]);
    scene.pixel("grab", &[(copy, color(OVERWRITE)), (surface, SAMPLE)]);
    blur(&mut scene, surface);
    scene.pixel("show", &[(surface, color(OVERWRITE)), (copy, SAMPLE)]);
    scene.optimizations.cull = false;
    assert_eq!(scene.plan().culled, []);
    scene.optimizations.cull = true;
    assert_eq!(scene.steps(), ["scene", "grab", "show"]);
    scene.frame.nodes[3].accesses[0].role = color(KEEP);
    scene.frame.nodes.remove(2);
    scene.refuses(&["grab", "surface", "TEXTURE_BINDING"]);
}

#[test]
fn ping_pong_on_one_mip_leaves_the_others_alone() {
    let mut scene = Scene::new();
    let chain = scene.kept("chain", Rgba8Unorm, IMPORT);
    scene.shape(chain).mips = 3;
    for _ in 0..2 {
        blur(&mut scene, chain).accesses.iter_mut().for_each(|access| access.part.mips = 1..2);
    }
    scene.show(&[chain]);
    assert_eq!(scene.steps(), ["blur", "blur", "show"]);
    assert_eq!(scene.report().memory.allocated, 32 * 32 * 4);
}

#[test]
fn a_history_needs_two_textures_only_if_both_versions_are_alive_together() {
    let mut scene = Scene::new();
    let taa = scene.kept("taa", Rgba8Unorm, Lifetime::History);
    scene.show(&[taa]);
    scene.frame.nodes[0].accesses[1].previous = true;
    assert!(scene.plan().advanced.is_empty());
    scene.draw("store", &[(taa, color(KEEP))]);
    assert_eq!((backings(&scene, taa), scene.plan().advanced), (vec![Backing::Kept(taa)], vec![taa]));
    assert_eq!(scene.ops()[1], "taa: clear store");
    scene.frame.nodes.reverse();
    assert_eq!(backings(&scene, taa), [Backing::Next(taa), Backing::Kept(taa)]);
}

#[test]
fn the_parts_of_a_history_that_no_node_writes_are_cleared() {
    let mut scene = Scene::new();
    let history = scene.kept("history", Rgba8Unorm, Lifetime::History);
    scene.shape(history).mips = 2;
    scene.draw("top", &[(history, color(CLEAR))]).accesses[0].part.mips = 0..1;
    assert_eq!(scene.steps(), ["top", "(render)"]);
}

#[test]
fn a_cache_is_rebuilt_only_when_it_is_dirty_and_read() {
    let steps = |dirty, read, cull| {
        let mut scene = Scene::new();
        scene.optimizations.cull = cull;
        let lut = scene.kept("lut", Rgba8Unorm, Lifetime::Cached { dirty });
        scene.draw("bake", &[(lut, color(KEEP))]);
        scene.show(&[lut][..usize::from(read)]);
        assert_eq!(scene.plan().rebuilt.len() + 1, scene.steps().len());
        scene.steps().join(", ")
    };
    assert_eq!(steps(true, true, true), "bake, show");
    assert_eq!(steps(true, false, true), "show");
    assert_eq!(steps(true, false, false), "bake, show");
    assert_eq!(steps(false, true, true), "show");
    assert_eq!(steps(false, true, false), "show");
}

#[test]
fn one_writer_of_a_clean_cache_that_has_to_run_takes_all_of_them() {
    let mut scene = Scene::new();
    let lut = scene.kept("lut", Rgba8Unorm, Lifetime::Cached { dirty: false });
    scene.draw("bake", &[(lut, color(KEEP))]);
    scene.draw("probe", &[(lut, color(KEEP))]).side_effect = true;
    assert_eq!(scene.steps(), ["bake probe"]);
    assert_eq!((scene.ops(), scene.plan().rebuilt), (vec!["lut: clear store".to_owned()], vec![lut]));
}

#[test]
fn an_optional_input_that_nothing_wrote_falls_back() {
    let mut scene = Scene::new();
    let [ao] = scene.textures(["ao"]);
    scene.show(&[ao]);
    scene.frame.nodes[0].accesses[1].optional = true;
    assert_eq!(scene.plan().places[0][1], Place::Fallback);
    assert_eq!(backings(&scene, ao), []);
}
