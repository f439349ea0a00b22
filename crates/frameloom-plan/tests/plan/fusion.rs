//! Folding pixel nodes into one shader.

use crate::support::*;

/// A drawn picture, two effects on it, and a tone map into the output.
fn effects() -> (Scene, ResourceId) {
    let mut scene = Scene::new();
    let ([hdr], output) = (scene.textures(["hdr"]), scene.output());
    scene.draw("scene", &[(hdr, color(CLEAR))]);
    scene.pixel("fog", &[(hdr, color(OVERWRITE)), (hdr, OWN_PIXEL)]);
    scene.pixel("grade", &[(hdr, color(OVERWRITE)), (hdr, OWN_PIXEL)]);
    scene.pixel("tonemap", &[(output, color(OVERWRITE)), (hdr, OWN_PIXEL)]);
    (scene, hdr)
}

fn why_unfused(scene: &Scene, node: NodeId) -> String {
    scene.report().nodes[node].not_fused.clone().unwrap()
}

#[test]
fn a_chain_of_effects_is_one_shader_and_its_intermediates_vanish() {
    let (mut scene, _) = effects();
    assert_eq!(scene.steps(), ["scene", "fog+grade+tonemap"]);
    assert_eq!(scene.plan().allocations.len(), 2);
    scene.optimizations = Optimizations::NONE;
    assert_eq!(scene.steps(), ["scene", "fog", "grade", "tonemap"]);
    assert_eq!(scene.plan().allocations.len(), 4, "each ping-pong has its own texture");
}

#[test]
fn effects_that_end_in_the_texture_that_they_read_fuse_without_a_copy() {
    let (mut scene, _) = effects();
    scene.frame.nodes[3].accesses[1].role = SAMPLE;
    assert_eq!(scene.steps(), ["scene", "fog+grade", "tonemap"]);
    assert_eq!(why_unfused(&scene, 2), "tonemap samples hdr");
}

#[test]
fn a_diamond_fuses_but_a_result_that_two_shaders_read_does_not() {
    let mut scene = Scene::new();
    let ([top, left, right], output) = (scene.textures(["top", "left", "right"]), scene.output());
    scene.pixel("top", &[(top, color(OVERWRITE))]);
    scene.pixel("left", &[(left, color(OVERWRITE)), (top, OWN_PIXEL)]);
    scene.pixel("right", &[(right, color(OVERWRITE)), (top, OWN_PIXEL)]);
    scene.pixel("join", &[(output, color(OVERWRITE)), (left, OWN_PIXEL), (right, OWN_PIXEL)]);
    assert_eq!(scene.steps(), ["top+left+right+join"]);
    scene.frame.nodes[3].accesses[1].role = SAMPLE;
    assert_eq!(why_unfused(&scene, 0), "both left and join read its result");
}

#[test]
fn what_cannot_be_folded_says_why() {
    let changed = |change: fn(&mut Node)| {
        let (mut scene, _) = effects();
        change(&mut scene.frame.nodes[2]);
        why_unfused(&scene, 2)
    };
    let discards = |node: &mut Node| {
        node.kind = NodeKind::Pixel(PixelFacts { not_producer: Some("it discards".into()), ..PixelFacts::default() });
    };
    assert_eq!(changed(discards), "grade: it discards");
    assert_eq!(changed(|node| node.side_effect = true), "grade has a side effect");
    assert_eq!(changed(|node| node.accesses[0].role = color(CLEAR)), "grade is not proven to overwrite its target");

    let (mut scene, hdr) = effects();
    scene.frame.resources[hdr].lifetime = Lifetime::Persistent;
    assert_eq!(why_unfused(&scene, 2), "hdr outlives the frame");
    scene.shape(hdr).size.width = 32;
    assert!(why_unfused(&scene, 2).starts_with("tonemap uses hdr with another size"));
    scene.frame.nodes[3].skippable = true;
    assert_eq!(why_unfused(&scene, 2), "tonemap is skippable");
}

#[test]
fn a_read_never_moves_past_a_write_or_into_the_shader_that_blends_into_it() {
    let mut scene = Scene::new();
    let ([glow], source, output) = (scene.textures(["glow"]), scene.kept("source", Rgba8Unorm, IMPORT), scene.output());
    scene.pixel("glow", &[(glow, color(OVERWRITE)), (source, SAMPLE)]);
    scene.pixel("blend", &[(source, color(KEEP)), (glow, OWN_PIXEL)]);
    assert_eq!(why_unfused(&scene, 0), "blend writes source");
    scene.frame.nodes.pop();
    scene.draw("later", &[(source, color(KEEP))]);
    scene.pixel("use", &[(output, color(OVERWRITE)), (glow, OWN_PIXEL)]);
    assert_eq!(why_unfused(&scene, 0), "later writes source");
}

#[test]
fn a_read_of_depth_moves_into_the_shader_that_tests_against_it_only_if_the_device_allows_both() {
    let mut scene = Scene::new();
    let ([fog], z, output) = (scene.textures(["fog"]), scene.kept("z", Depth32Float, IMPORT), scene.output());
    scene.pixel("fog", &[(fog, color(OVERWRITE)), (z, SAMPLE)]);
    scene.pixel("sky", &[(output, color(KEEP)), (z, TEST), (fog, OWN_PIXEL)]);
    assert_eq!(scene.steps(), ["fog+sky"]);
    scene.device.downlevel -= DownlevelFlags::READ_ONLY_DEPTH_STENCIL;
    assert_eq!(scene.steps(), ["fog", "sky"]);
    assert_eq!(why_unfused(&scene, 0), "sky tests against z");
}

#[test]
fn a_tool_fuses_only_with_tools() {
    let (mut scene, _) = effects();
    scene.frame.nodes[3].tool = true;
    assert_eq!(scene.steps(), ["scene", "fog+grade", "tonemap"]);
    assert_eq!(why_unfused(&scene, 2), "tonemap belongs to a tool");
    scene.frame.nodes[2].tool = true;
    assert_eq!(scene.steps(), ["scene", "fog", "grade+tonemap"]);
    scene.frame.nodes[3].tool = false;
    assert_eq!(scene.steps(), ["scene", "fog", "grade", "tonemap"]);
}

#[test]
fn forty_effects_split_at_the_binding_limits_and_say_so() {
    let mut scene = Scene::new();
    let [hdr] = scene.textures(["hdr"]);
    scene.draw("scene", &[(hdr, color(CLEAR))]);
    for _ in 0..40 {
        let lut = scene.kept("lut", Rgba8Unorm, IMPORT);
        let bindings = BindingCounts { textures: 2, uniforms: 1, ..BindingCounts::default() };
        let kind = NodeKind::Pixel(PixelFacts { bindings, ..PixelFacts::default() });
        scene.node("effect", kind, &[(hdr, color(OVERWRITE)), (hdr, OWN_PIXEL), (lut, SAMPLE)]);
    }
    scene.show(&[hdr]);
    let sizes = |scene: &Scene| scene.report().steps.iter().map(|step| step.nodes.len()).collect::<Vec<_>>();
    assert_eq!(sizes(&scene), [1, 7, 11, 11, 11, 1]);
    assert_eq!(why_unfused(&scene, 7), "it would take 13, and max_uniform_buffers_per_shader_stage is 12");
    scene.device.limits.max_uniform_buffers_per_shader_stage = 100;
    assert_eq!(sizes(&scene), [1, 10, 15, 15, 1]);
}
