use frameloom::{Dispatch, Draw, Graph, Optimizations, Shader, Texture, wgpu::TextureFormat::*};
use frameloom_bench::gpu::Executor;
use frameloom_inspect::{
    Scope,
    egui::{Event, RawInput, pos2, vec2},
};
use frameloom_testing::Gpu;

use crate::{
    frames::{effect, fill, flat, rectangle},
    user::{SIZE, User},
};

/// Red, turned to green, then shown: three nodes that run as one shader.
fn fused_chain(graph: &mut Graph) {
    let [hdr, unread] = ["hdr", "unread"].map(|name| graph.texture(name, Texture::new(Rgba16Float)));
    graph.add_pass(fill("sky", "1.0, 0.0, 0.0, 0.5").to(hdr));
    graph.add_pass(effect("swap", hdr, "c.grba").to(hdr));
    graph.add_pass(fill("dead", "1.0").to(unread));
    graph.add_pass(effect("tonemap", hdr, "vec4f(c.rgb, 1.0)").to(graph.output()));
}

const BESIDE: frameloom_inspect::egui::Pos2 = pos2(SIZE[0] as f32 - 2.0, SIZE[1] as f32 - 2.0);

#[test]
fn the_overlay_shows_the_users_frame_and_leaves_no_trace() {
    let gpu = Gpu::best();
    for executor in Executor::available(&gpu.device) {
        let mut user = User::on(&gpu, executor, fused_chain);
        user.render().unwrap();
        assert!(user.sees("3 nodes 1 step 1 culled") && !user.sees("overlay"));
        assert_eq!((user.codes_at(pos2(12.0, 200.0)), user.codes_at(BESIDE)), ([0x14, 0x17, 0x1f], [0, 255, 0]));
        user.click("hdr");
        assert!(user.sees("3 nodes 1 step 1 culled") && user.graph.settings().timings);
        user.click_at(user.cell("swap", "hdr"));
        (0..20).for_each(|_| user.input(Vec::new()));
        user.point_at(user.find("sky"));
        assert!(user.sees("Its fused shader takes") && user.sees("on the GPU"));

        user.overlay.open = false;
        user.overlay.update(&mut user.graph, RawInput::default());
        user.render().unwrap();
        assert!(gpu.read_pixels(&user.target).iter().all(|&pixel| pixel == [0.0, 1.0, 0.0, 1.0]));
        assert!(!user.graph.settings().timings && user.graph.passes().all(|pass| !(pass.tool && pass.enabled)));
    }
}

#[test]
fn pointing_gives_reasons() {
    let gpu = Gpu::new();
    let mut user = User::new(&gpu, fused_chain);
    let report = user.graph.report().unwrap();
    for (at, reason) in [
        (user.find("dead"), report.nodes[2].culled.as_deref().unwrap()),
        (user.find("hdr"), "inside a fused shader"),
        (user.cell("tonemap", "output"), &report.steps[0].attachments[0].store_reason),
    ] {
        assert!(!user.sees(reason));
        user.point_at(at);
        assert!(user.sees(reason), "{reason}");
    }
}

#[test]
fn a_click_shows_any_version_and_channel_of_a_fused_texture() {
    let gpu = Gpu::new();
    for executor in Executor::available(&gpu.device) {
        let mut user = User::on(&gpu, executor, fused_chain);
        user.click_at(user.cell("sky", "hdr"));
        user.expect_picture([255, 0, 0]);
        user.click(">");
        user.expect_picture([0, 255, 0]);
        user.click("A");
        user.expect_picture([188; 3]);
        user.click("sRGB");
        user.expect_picture([128; 3]);
        assert_eq!(user.codes_at(BESIDE), [0, 255, 0]);
    }
}

#[test]
fn mips_layers_depth_samples_volumes_and_history_can_be_shown() {
    let gpu = Gpu::new();
    for executor in Executor::available(&gpu.device) {
        let mut user = User::on(&gpu, executor, |graph| {
            let small = |format| Texture::new(format).size(16, 8);
            let atlas = graph.texture("atlas", small(Rgba8Unorm).mips(2).layers(2));
            graph.add_pass(fill("base", "0.0, 0.0, 1.0, 1.0").side_effect().to(atlas.layer(0)));
            graph.add_pass(fill("corner", "1.0, 1.0, 0.0, 1.0").side_effect().to(atlas.mip(1).layer(1)));
            let depth = graph.texture("z", small(Depth24PlusStencil8).samples(4));
            let node = Draw::new("wall").depth(depth.clear()).side_effect().pipeline(flat("1.0").no_fragment());
            rectangle(graph, "wall", node, [0, 0, 16, 8]);
            let fog = graph.texture("fog", small(Rgba8Uint).volume(2));
            let text = "@group(0) @binding(0) var fog: texture_storage_3d<rgba8uint, write>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { textureStore(fog, id, vec4u(9, 3, 6, 0)); }";
            graph.add_pass(
                Dispatch::new("mist", Shader::new("mist", text)).bind("fog", fog.overwrite()).over(fog).side_effect(),
            );
            let trail = graph.texture("trail", small(Rgba8Unorm).history());
            graph.add_pass(effect("flip", trail.previous(), "1.0 - c").to(trail));
        });
        for (node, resource, codes) in [
            ("base", "atlas", [0, 0, 255]),
            ("corner", "atlas", [255, 255, 0]),
            ("wall", "z", [128; 3]),
            ("mist", "fog", [255, 0, 128]),
        ] {
            user.click_at(user.cell(node, resource));
            user.expect_picture(codes);
        }
        // The frames so far have flipped it from black this many times, and one more is about to.
        let after = |user: &User| [if user.graph.frame_index().is_multiple_of(2) { 255 } else { 0 }; 3];
        user.click("trail");
        user.expect_picture(after(&user));
        user.click("<");
        user.expect_picture(after(&user).map(|code| 255 - code));
    }
}

#[test]
fn switches_change_the_graph_unless_that_would_stop_frames() {
    let gpu = Gpu::new();
    let mut user = User::new(&gpu, fused_chain);
    user.click("Passes");
    user.click("swap");
    assert_eq!(user.codes_at(BESIDE), [255, 0, 0]);
    user.click("sky");
    assert!(user.sees("Not switched") && user.graph.passes().any(|pass| pass.name == "sky" && pass.enabled));
    user.click("coverage");
    let sky = user.graph.passes().next().unwrap().id;
    assert_eq!(user.overlay.inspector.overdraw.scope, Some(Scope::Pass(sky)));
    user.click("Overdraw");
    assert_eq!(user.codes_at(BESIDE), [255, 0, 0]);

    user.click("Optimisations");
    let unfused = Optimizations::ALL.without(frameloom::Optimization::Fuse);
    assert!(user.sees(&frameloom::plan::format_bytes(user.graph.report_with(unfused).unwrap().traffic)));
    user.click("fuse");
    assert_eq!(user.graph.settings().optimizations, unfused);
    assert!(user.sees("2 nodes 2 steps"));
}

#[test]
fn times_under_other_optimisations_go_when_the_frame_changes() {
    let gpu = Gpu::new();
    let mut user = User::new(&gpu, fused_chain);
    let is_timed = |user: &User| ["µs", "ms"].iter().any(|unit| user.row("fuse").contains(unit));
    for text in ["Optimisations", "fuse", "fuse"] {
        user.click(text);
        (0..6).for_each(|_| user.settle());
    }
    assert!(is_timed(&user), "{}", user.row("fuse"));
    for text in ["Passes", "swap", "Optimisations"] {
        user.click(text);
    }
    (0..3).for_each(|_| user.settle());
    assert!(user.row("fuse").contains(" MB") && !is_timed(&user), "{}", user.row("fuse"));
}

#[test]
fn a_pass_without_nodes_is_not_called_culled() {
    let gpu = Gpu::new();
    let mut user = User::new(&gpu, |graph| {
        fused_chain(graph);
        graph.add_fn("idle", |_| Ok(()));
    });
    user.click("Passes");
    assert!(user.row("dead").contains("culled") && user.row("idle").contains("no nodes"), "{}", user.row("idle"));
}

#[test]
fn a_click_that_fails_the_next_frame_is_taken_back() {
    let gpu = Gpu::new();
    let mut user = User::new(&gpu, |graph| {
        fused_chain(graph);
        let broken = graph.add_fn("broken", |_| Err("no such file".into()));
        graph.set_enabled(broken, false);
    });
    user.click("Passes");
    user.press(user.find("broken"));
    let error = user.render().unwrap_err();
    assert!(user.overlay.inspector.frame_failed(&mut user.graph, &error));
    user.settle();
    assert!(user.sees("no such file"));
    assert!(!user.overlay.inspector.frame_failed(&mut user.graph, &error));
}

#[test]
fn a_long_frame_is_scrolled_filtered_and_focused_and_only_what_shows_is_drawn() {
    let gpu = Gpu::new();
    let mut user = User::new(&gpu, |graph| {
        for index in 0..60 {
            let texture = graph.texture(&format!("texture {index}"), Texture::new(R8Unorm).size(1, 1).persistent());
            graph.add_pass(fill(&format!("pass {index}"), "1.0").to(texture));
        }
    });
    assert!(user.sees("texture 0") && !user.sees("texture 59") && !user.sees("pass 59"));
    user.click_at(user.find("texture 0") + vec2(125.0, -16.0));
    assert!(user.sees("texture 59") && user.sees("pass 59") && !user.sees("texture 0"));
    user.click("pass 58");
    assert!(user.sees("texture 58") && !user.sees("texture 59"));
    user.click("Only pass 58 ×");
    user.click("Filter by name");
    user.input(vec![Event::Text("URE 3".into())]);
    user.settle();
    assert!(user.sees("texture 3") && user.sees("texture 31") && !user.sees("texture 0"));
}

#[test]
fn without_input_near_the_window_the_picture_is_kept_between_refreshes() {
    let gpu = Gpu::new();
    let mut user = User::new(&gpu, fused_chain);
    let mut runs = |events: Vec<Event>, frames: usize| {
        let input = RawInput { events, ..Default::default() };
        let mut frame = || {
            let ran = user.overlay.update(&mut user.graph, input.clone()).is_some();
            user.render().unwrap();
            ran
        };
        (0..frames).filter(|_| frame()).count()
    };
    assert!((4..=12).contains(&runs(Vec::new(), 60)));
    assert_eq!(runs(vec![Event::PointerMoved(pos2(100.0, 100.0))], 3), 3);
    assert!(runs(vec![Event::PointerMoved(BESIDE)], 1) == 1, "egui must see the pointer leave");
    assert!((4..=16).contains(&runs(vec![Event::PointerMoved(BESIDE)], 60)));
    assert_eq!(runs(vec![Event::PointerMoved(pos2(100.0, 100.0))], 1), 1);
}

#[test]
fn the_overlay_moves_to_a_new_device_with_the_graph() {
    let (old, new) = (Gpu::new(), Gpu::new());
    let mut user = User::new(&old, fused_chain);
    user.click("hdr");
    user.render().unwrap();
    let before = old.read_texture(&user.target, 0, 0);
    user.graph.replace_device(&new.device, &new.queue);
    user.target = new.target(Rgba8UnormSrgb, SIZE);
    user.render().unwrap();
    assert!(new.read_texture(&user.target, 0, 0) == before);
}
