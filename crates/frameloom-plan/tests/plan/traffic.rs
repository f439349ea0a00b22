//! No optimisation raises the modelled traffic.

use proptest::prelude::*;

use crate::{
    random::{runner, scenes},
    support::*,
};

#[test]
fn no_optimisation_raises_the_traffic_of_a_random_frame() {
    let result = runner(1000).run(&scenes(), |scene| {
        let planned = |optimizations| plan(&scene.frame, optimizations, &scene.device).unwrap();
        let with = planned(scene.optimizations);
        // A node that nothing needs can happen to bridge two passes. It is culled all the same.
        let switches = scene.optimizations.iter().filter(|&one| one != Optimization::Cull);
        let fewer = switches.map(|one| scene.optimizations.without(one));
        for (fewer, without) in fewer.chain([Optimizations::NONE]).map(|fewer| (fewer, planned(fewer))) {
            let report = |plan| Report::new(&scene.frame, plan);
            prop_assert!(
                with.traffic(&scene.frame) <= without.traffic(&scene.frame),
                "with {}:\n{}\nwith {fewer}:\n{}",
                scene.optimizations,
                report(&with),
                report(&without)
            );
        }
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn fusion_that_would_pull_a_chain_off_the_tile_is_dropped_with_its_reason() {
    let mut scene = Scene::native();
    let ([albedo, normal, hdr], window) =
        (scene.textures(["albedo", "normal", "hdr"]), scene.kept("window", Rgba8Unorm, SURFACE));
    scene.draw("gbuffer", &[(albedo, slot(0, CLEAR)), (normal, slot(1, CLEAR))]);
    scene.pixel("light", &[(hdr, color(OVERWRITE)), (albedo, OWN_PIXEL), (normal, OWN_PIXEL)]);
    scene.pixel("tonemap", &[(window, color(OVERWRITE)), (hdr, OWN_PIXEL)]);
    assert_eq!(scene.steps(), ["gbuffer > light", "tonemap"]);
    assert_eq!(scene.report().nodes[1].not_fused.as_deref(), Some("fuse would raise this frame's traffic"));
}
