//! Subpass chains, and which steps the native executor records.

use crate::support::*;

/// A deferred frame whose ambient occlusion samples `ao_input`: `z` or `normal`.
pub fn deferred(ao_input: &str) -> Scene {
    let mut scene = Scene::native();
    let (z, [albedo, normal, ao]) = (scene.texture("z", Depth32Float), scene.textures(["albedo", "normal", "ao"]));
    let (hdr, list) = (scene.texture("hdr", Rgba16Float), scene.buffer("list"));
    scene.draw("prepass", &[(z, depth(CLEAR))]);
    scene.dispatch("cull", &[(list, storage(OVERWRITE)), (z, SAMPLE)]);
    scene.draw("gbuffer", &[(albedo, slot(0, CLEAR)), (normal, slot(1, CLEAR)), (z, TEST), (list, Role::Indirect)]);
    scene.pixel("ssao", &[(ao, color(OVERWRITE)), (if ao_input == "z" { z } else { normal }, SAMPLE)]);
    let inputs = [albedo, normal, z].map(|input| (input, OWN_PIXEL));
    scene.pixel("lighting", &[&inputs[..], &[(ao, SAMPLE), (hdr, color(OVERWRITE))]].concat());
    scene.draw("glass", &[(hdr, color(KEEP)), (z, TEST)]);
    scene.show(&[hdr]);
    scene
}

#[test]
fn a_smaller_texture_read_at_the_same_uv_does_not_keep_the_chain_apart() {
    let mut scene = deferred("z");
    let ao = scene.frame.resources.iter().position(|resource| &*resource.name == "ao").unwrap();
    scene.shape(ao).size.width /= 2;
    let mut lighting = scene.frame.nodes[4].accesses.iter_mut();
    lighting.find(|access| access.resource == ao).unwrap().role = OWN_PIXEL;
    assert_eq!(scene.steps(), ["prepass", "cull", "ssao", "gbuffer > lighting glass", "show"]);
}

#[test]
fn a_g_buffer_stays_on_the_tile_once_independent_work_has_moved_aside() {
    let scene = deferred("z");
    assert_eq!(scene.steps(), ["prepass", "cull", "ssao", "gbuffer > lighting glass", "show"]);
    assert_eq!(
        scene.ops()[2..6],
        [
            "z: load read_only",
            "albedo: clear discard memoryless",
            "normal: clear discard memoryless",
            "hdr: dont_care store"
        ]
    );
    let inputs = scene.plan().places[4].iter().filter(|place| matches!(place, Place::Input { .. })).count();
    assert_eq!(inputs, 3, "depth is an input too");
}

#[test]
fn a_chain_that_cannot_form_says_why() {
    let why = |change: fn(&mut Scene)| {
        let mut scene = deferred("z");
        change(&mut scene);
        scene.why_apart("lighting")
    };
    assert_eq!(deferred("normal").why_apart("lighting"), "ssao has to run in between");
    assert_eq!(
        why(|scene| scene.device.native = Some(NativeCapabilities { tile_bits: 128, ..NATIVE })),
        "it would take 160, and tile_bits is 128"
    );
    assert_eq!(why(|scene| scene.frame.nodes[2].kind = NodeKind::RawRender), "gbuffer is a raw node");
    assert_eq!(
        why(|scene| scene.frame.nodes[4].not_native = Some("it uses a query".into())),
        "lighting: it uses a query"
    );
    assert_eq!(why(|scene| scene.frame.resources[1].lifetime = IMPORT), "albedo outlives the frame");
    assert_eq!(why(|scene| scene.optimizations.subpass = false), "subpass is switched off");
}

#[test]
fn a_resolve_is_read_on_the_tile_by_the_next_subpass() {
    let mut scene = Scene::native();
    let (msaa, output) = (scene.multisampled("msaa", Rgba16Float), scene.output());
    scene.draw("scene", &[(msaa, color(CLEAR))]);
    scene.pixel("tonemap", &[(output, color(OVERWRITE)), (msaa, OWN_PIXEL)]);
    let StepKind::Render(pass) = &scene.plan().steps[0].kind else { panic!("not a render pass") };
    assert_eq!(pass.subpasses.iter().map(|subpass| subpass.samples).collect::<Vec<_>>(), [4, 1]);
    assert_eq!(pass.attachments[0].resolve.as_ref(), Some(&pass.attachments[pass.subpasses[1].inputs[0]].location));
    assert_eq!(scene.report().traffic, 64 * 64 * 4, "only the output reaches memory");
}

#[test]
fn raw_nodes_and_surfaces_run_through_wgpu_with_a_reason() {
    let mut scene = Scene::native();
    let ([a, b], surface) = (scene.textures(["a", "b"]), scene.kept("window", Rgba8Unorm, SURFACE));
    scene.raw("legacy", &[(a, color(CLEAR))]);
    scene.draw("described", &[(b, color(CLEAR)), (a, SAMPLE)]);
    scene.pixel("present", &[(surface, color(OVERWRITE)), (b, OWN_PIXEL)]);
    let executors: Vec<_> = scene.plan().steps.into_iter().map(|step| (step.native, step.not_native)).collect();
    assert_eq!(executors, [(false, Some(Reason::Raw(0))), (true, None), (false, Some(Reason::Surface(surface)))]);
}

#[test]
fn chains_form_only_on_a_tile_based_gpu() {
    let mut scene = deferred("z");
    scene.device.tile_based = false;
    assert_eq!(scene.steps().concat().matches('>').count(), 0);
    assert_eq!(scene.why_apart("lighting"), "the GPU is not tile-based");
}

#[test]
fn a_chain_keeps_to_the_devices_limit_on_input_attachments() {
    let mut scene = deferred("z");
    scene.device.native = Some(NativeCapabilities { max_inputs: 2, ..NATIVE });
    assert_eq!(scene.why_apart("lighting"), "it would take 3, and the device's limit on input attachments is 2");

    let mut scene = Scene::native();
    let ([drawn], output) = (scene.textures(["drawn"]), scene.output());
    scene.draw("scene", &[(drawn, color(CLEAR))]);
    scene.pixel("five times", &[vec![(drawn, OWN_PIXEL); 5], vec![(output, color(OVERWRITE))]].concat());
    assert_eq!(scene.steps(), ["scene", "five times"]);
}

#[test]
fn a_node_that_cannot_join_a_chain_still_joins_the_pass_that_draws_its_target() {
    let mut scene = Scene::native();
    let [hdr, albedo, ao] = scene.textures(["hdr", "albedo", "ao"]);
    scene.draw("sky", &[(hdr, color(CLEAR))]);
    scene.draw("gbuffer", &[(albedo, color(CLEAR))]);
    scene.draw("ssao", &[(ao, color(CLEAR)), (albedo, SAMPLE)]);
    scene.draw("light", &[(hdr, color(KEEP)), (albedo, OWN_PIXEL), (ao, SAMPLE)]);
    scene.show(&[hdr]);
    assert_eq!(scene.steps(), ["gbuffer", "ssao", "sky light", "show"]);
}
