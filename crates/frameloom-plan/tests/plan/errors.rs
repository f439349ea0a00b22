//! Each mistake is an error that names the pass, the resource and the mend.

use crate::support::*;

#[test]
fn a_consumer_before_its_producer_names_both_even_if_it_would_be_culled() {
    let mut scene = Scene::new();
    let [ao, unread] = scene.textures(["ao", "unread"]);
    scene.pixel("lighting", &[(unread, color(OVERWRITE)), (ao, SAMPLE)]);
    scene.refuses(&["lighting", "\"ao\"", "optional"]);
    scene.pixel("ssao", &[(ao, color(OVERWRITE))]);
    assert_eq!(scene.refuses(&["\"ao\"", "add \"ssao\", which writes it, before \"lighting\""]).node(), Some(0));
}

#[test]
fn testing_against_unwritten_depth_is_an_error_even_if_optional() {
    let mut scene = Scene::new();
    let z = scene.texture("z", Depth32Float);
    scene.draw("sky", &[(z, TEST)]).accesses[0].optional = true;
    scene.refuses(&["sky", "\"z\"", "before anything has written it"]);
}

#[test]
fn a_pass_may_read_twice_and_write_another_mip_but_not_blend_into_what_it_reads() {
    let mut scene = Scene::new();
    let t = scene.kept("t", Rgba8Unorm, IMPORT);
    scene.shape(t).mips = 2;
    let node = scene.draw("down", &[(t, SAMPLE), (t, SAMPLE), (t, color(KEEP))]);
    node.accesses.iter_mut().zip([0, 0, 1]).for_each(|(access, mip)| access.part.mips = mip..mip + 1);
    assert_eq!(scene.steps(), ["down"]);
    scene.frame.nodes[0].accesses[1].part.mips = 0..2;
    assert!(matches!(scene.refuses(&["down", "\"t\"", "overwrite it instead"]), PlanError::Feedback { .. }));
    scene.frame.nodes[0].accesses[2].role = color(OVERWRITE);
    scene.frame.nodes[0].skippable = true;
    scene.refuses(&["down", "\"t\"", "set_enabled"]);
}

#[test]
fn an_import_must_allow_its_uses_and_the_planners_copies() {
    let mut scene = Scene::new();
    let mut usage = Role::DepthStencilRead.usage();
    let photo = scene.kept("photo", Rgba8Unorm, Lifetime::Imported { usage, surface: false });
    scene.show(&[photo]);
    scene.refuses(&["show", "photo", "TEXTURE_BINDING"]);
    usage |= SAMPLE.usage();
    scene.frame.resources[photo].lifetime = Lifetime::Imported { usage, surface: false };
    scene.pixel("blur", &[(photo, color(OVERWRITE)), (photo, SAMPLE)]);
    scene.refuses(&["blur", "photo", "reads and replaces", "COPY_SRC"]);
}

#[test]
fn what_the_device_or_a_render_pass_cannot_do_is_refused() {
    type Change = fn(&mut Scene);
    const COLOR: ResourceId = 0;
    const Z: ResourceId = 1;
    fn access(scene: &mut Scene, index: usize) -> &mut Access {
        &mut scene.frame.nodes[0].accesses[index]
    }
    let cases: [(Change, &[&str]); 20] = [
        (|scene| scene.shape(COLOR).size.width = 9000, &["color", "9000x64x1", "8192"]),
        (|scene| scene.shape(COLOR).size.width = 0, &["color", "at least 1"]),
        (|scene| scene.shape(COLOR).mips = 8, &["color", "8 mips", "1 to 7"]),
        (|scene| scene.shape(COLOR).samples = 8, &["color", "8 samples", "[1, 4]"]),
        (|scene| scene.shape(COLOR).format = R16Unorm, &["color", "R16Unorm", "feature"]),
        (|scene| scene.shape(COLOR).format = Rgba8Snorm, &["color", "Rgba8Snorm", "another format"]),
        (|scene| scene.shape(COLOR).view_format = Some(R32Float), &["color", "sRGB"]),
        (|scene| scene.shape(COLOR).size.width = 32, &["color", "\"z\"", "32x64 and 64x64"]),
        (|scene| scene.shape(COLOR).samples = 4, &["color", "\"z\"", "4 and 1 samples"]),
        (|scene| scene.frame.resources[Z].clear.depth = 2.0, &["\"z\"", "from 0 to 1"]),
        (
            |scene| {
                scene.frame.resources[COLOR].size_class = SizeClass::Output;
                scene.frame.resources[Z].size_class = SizeClass::Render;
                assert_eq!(scene.steps(), [""; 0], "equal sizes go together, whatever they follow");
                scene.shape(Z).size.width = 32;
            },
            &["color", "\"z\"", "64x64 and 32x64", "describe \"z\" with `.output_size()`"],
        ),
        (|scene| access(scene, 0).part.mips = 1..2, &["color", "mips 1..2"]),
        (|scene| access(scene, 0).part.aspect = Aspect::Stencil, &["color", "Stencil"]),
        (|scene| access(scene, 0).previous = true, &["color", "history"]),
        (|scene| access(scene, 0).resource = 9, &["not in this frame"]),
        (|scene| access(scene, 0).role = slot(8, KEEP), &["color", "max_color_attachments"]),
        (|scene| access(scene, 0).role = Role::Resolve { slot: 0 }, &["color", "no colour attachment"]),
        (|scene| access(scene, 1).role = slot(1, KEEP), &["\"z\"", "attach it as depth"]),
        (|scene| scene.frame.nodes[0].kind = NodeKind::Dispatch, &["color", "dispatch node"]),
        (|scene| scene.frame.nodes[0].accesses.clear(), &["no attachment"]),
    ];
    for (change, words) in cases {
        let mut scene = Scene::new();
        let ([target], z) = (scene.textures(["color"]), scene.texture("z", Depth32Float));
        scene.draw("geometry", &[(target, color(CLEAR)), (z, depth(CLEAR))]);
        change(&mut scene);
        assert_eq!(scene.refuses(&[words, &["geometry"]].concat()).node(), Some(0));
    }
}

#[test]
fn multisampled_depth_has_to_be_bound_multisampled() {
    let mut scene = Scene::new();
    let z = scene.multisampled("z", Depth32Float);
    scene.draw("prepass", &[(z, depth(CLEAR))]);
    scene.show(&[z]);
    scene.refuses(&["show", "\"z\"", "bind it multisampled"]);
}

#[test]
fn a_copy_from_the_depth_of_a_texture_to_its_own_stencil_is_refused() {
    let mut scene = Scene::native();
    let z = scene.kept("z", Depth24PlusStencil8, Lifetime::Persistent);
    let node = scene.node("mask", NodeKind::Copy, &[(z, Role::CopySource), (z, Role::CopyDestination(KEEP))]);
    (node.accesses[0].part.aspect, node.accesses[1].part.aspect) = (Aspect::Depth, Aspect::Stencil);
    scene.refuses(&["mask", "\"z\"", "through a buffer"]);
}

#[test]
fn downlevel_devices_refuse_compute_and_sampling_attached_depth() {
    let mut scene = Scene::new();
    scene.device.downlevel = DownlevelFlags::empty();
    let z = scene.kept("z", Depth32Float, IMPORT);
    scene.draw("soft", &[(z, TEST), (z, SAMPLE)]);
    scene.refuses(&["soft", "\"z\"", "draw a copy"]);
    scene.frame.nodes[0] = Node::new("cull", NodeKind::Dispatch);
    scene.refuses(&["cull", "compute shaders"]);
}

#[test]
fn a_device_that_cannot_copy_depth_refuses_a_ping_pong_that_takes_a_copy() {
    let mut scene = Scene::new();
    let z = scene.kept("z", Depth32Float, Lifetime::Persistent);
    scene.pixel("erode", &[(z, depth(OVERWRITE)), (z, SAMPLE)]);
    assert_eq!(scene.steps(), ["(transfer)", "erode"]);
    scene.device.downlevel -= DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES;
    scene.refuses(&["erode", "\"z\"", "cannot copy depth", "another texture"]);
    scene.pixel("again", &[(z, depth(OVERWRITE)), (z, SAMPLE)]);
    assert_eq!(scene.steps(), ["erode", "again"]);
}

#[test]
fn a_frame_past_the_limits_is_refused() {
    let mut scene = Scene::new();
    scene.frame.nodes = vec![Node::new("idle", NodeKind::RawEncoder); MAX_NODES];
    assert_eq!(scene.plan().culled.len(), MAX_NODES);
    scene.node("one more", NodeKind::RawEncoder, &[]);
    assert_eq!(scene.refuses(&["65537 nodes", "65536"]).node(), None);
}

#[test]
fn what_gl_would_get_wrong_is_refused_there_and_planned_elsewhere() {
    type Declare = fn(&mut Scene, ResourceId);
    let cases: [(Declare, &str); 7] = [
        (
            |scene, t| {
                scene.shape(t).format = Depth32Float;
                scene.node("odd", NodeKind::RawEncoder, &[(t, Role::CopySource)]);
            },
            "cannot copy depth",
        ),
        (
            |scene, t| {
                scene.shape(t).samples = 4;
                scene.draw("odd", &[(t, color(KEEP))]);
            },
            "that usage alone",
        ),
        (
            |scene, t| {
                scene.shape(t).mips = 2;
                scene.dispatch("odd", &[(t, storage(KEEP))]).accesses[0].part.mips = 1..2;
            },
            "texture with mips",
        ),
        (|scene, t| _ = scene.draw("odd", &[(t, slot(1, KEEP))]), "no gap"),
        (
            |scene, t| {
                scene.shape(t).size.depth_or_array_layers = 2;
                scene.dispatch("odd", &[(t, SAMPLE)]).accesses[0].part.layers = 1..2;
            },
            "all of a texture's layers",
        ),
        (
            |scene, t| {
                scene.shape(t).samples = 4;
                scene.frame.resources[t].lifetime = Lifetime::Persistent;
                scene.dispatch("odd", &[(t, Role::Sampled { multisampled: true, reach: Reach::Anywhere(None) })]);
            },
            "samples",
        ),
        (
            |scene, t| {
                scene.shape(t).mips = 2;
                let node = scene.dispatch("odd", &[(t, SAMPLE), (t, storage(KEEP))]);
                node.accesses.iter_mut().zip(0..).for_each(|(access, mip)| access.part.mips = mip..mip + 1);
            },
            "one range",
        ),
    ];
    for (declare, problem) in cases {
        let mut scene = Scene::new();
        let t = scene.kept("t", Rgba8Unorm, IMPORT);
        declare(&mut scene, t);
        scene.plan();
        scene.device.downlevel -=
            frameloom_plan::compat::TEXTURE_VIEWS | DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES;
        scene.refuses(&["odd", "\"t\"", problem]);
    }
}

#[test]
fn all_droppable_nodes_that_cannot_be_planned_are_found_at_once() {
    let mut scene = Scene::new();
    let ([a, b, c, huge], output) = (scene.textures(["a", "b", "c", "huge"]), scene.output());
    scene.shape(huge).size.width = 9000;
    scene.draw("too large", &[(huge, color(CLEAR))]);
    scene.draw("fine", &[(a, color(CLEAR))]);
    scene.draw("too large as well", &[(b, color(CLEAR)), (huge, SAMPLE)]).accesses[1].optional = true;
    scene.draw("reads a refused one", &[(c, color(CLEAR)), (b, SAMPLE)]);
    scene.draw("needed", &[(output, color(CLEAR)), (a, SAMPLE)]);
    let refused = |droppable: &[bool]| {
        refusals(&scene.frame, &scene.device, droppable).iter().map(|error| error.node().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(refused(&[true; 5]), [0, 2, 3]);
    assert_eq!(refused(&[true, true, false, true, true]), [0]);
}
