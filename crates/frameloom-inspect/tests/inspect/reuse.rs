//! What the inspector shows of reuse, and that it lets a still window sleep.

use std::time::Duration;

use frameloom::{Graph, Pixel, Shader, Texture, Uniform, plan::format_bytes, wgpu::TextureFormat::Rgba16Float};
use frameloom_bench::gpu::Executor;
use frameloom_inspect::{
    Egui, Scope,
    egui::{self, RawInput},
    html,
};
use frameloom_testing::Gpu;

use crate::{frames::effect, user::User};

/// A costly picture, and a grade of it that cannot be fused.
fn graded(graph: &mut Graph) -> [Uniform<f32>; 2] {
    let [world, graded] = ["scene", "graded"].map(|name| graph.texture(name, Texture::new(Rgba16Float)));
    let [gain, lift] = ["gain", "lift"].map(|name| graph.uniform(name, 1f32));
    let noise = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return sin(at); }";
    graph.add_pass(Pixel::new("world", Shader::new("world", noise)).to(world));
    for name in ["blur", "blur more", "blur most"] {
        graph.add_pass(effect(name, world, "c + textureLoad(source, vec2i(at.yx) % 64, 0)").to(world));
    }
    let grade = "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var<uniform> gain: f32;
        @group(0) @binding(2) var<uniform> lift: f32;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return gain * textureLoad(source, vec2i(at.xy) / 2, 0) + lift;
        }";
    let grade = Pixel::new("grade", Shader::new("grade", grade)).bind("source", world);
    graph.add_pass(grade.bind("gain", gain).bind("lift", lift).to(graded));
    graph.add_pass(effect("show", graded, "c").to(graph.output()));
    [gain, lift]
}

#[test]
fn the_reuse_tab_and_the_page_say_what_rests_what_it_takes_and_why_the_rest_ran() {
    let (gpu, mut uniforms) = (Gpu::new(), None);
    let mut user = User::new(&gpu, |graph| uniforms = Some(graded(graph)));
    user.click("Reuse");
    for (uniform, name, frames) in
        uniforms.unwrap().into_iter().zip([("gain", 24), ("lift", 5)]).map(|(a, b)| (a, b.0, b.1))
    {
        for frame in 0..frames {
            user.graph.set(uniform, frame as f32);
            user.settle();
        }
        assert!(user.row("grade").contains(&format!("`{name}` changed")), "{}", user.row("grade"));
    }
    let report = user.graph.report().unwrap();
    let kept = format_bytes(report.memory.kept);
    assert!(
        report.memory.kept > 0 && user.sees(&format!("Kept for reuse: {kept}")) && user.row("scene").contains(&kept)
    );
    assert!(user.sees("0 culled 4 reused") && user.find("world").y > user.find("Reused").y);

    let page = html(&report);
    assert!(
        page.contains("`lift` changed")
            && page.contains(&format!("Kept for reuse: {kept}"))
            && !page.contains(">culled</span>")
    );
    user.click("Passes");
    assert!(user.row("blur").contains("reused"), "{}", user.row("blur"));
}

/// Draws frames as a window that sleeps when it can, and says how many that took.
#[track_caller]
fn frames_until_asleep(user: &mut User, now: &mut f64) -> usize {
    let is_awake = |user: &mut User| {
        let changes = user.graph.would_change(&(), &user.target).unwrap();
        changes.then_some(Duration::ZERO).or(user.overlay.update_after(&user.graph))
    };
    for frames in 0..60 {
        let Some(wait) = is_awake(user) else { return frames };
        *now += wait.as_secs_f64() + 0.01;
        user.overlay.update(&mut user.graph, RawInput { time: Some(*now), ..Default::default() });
        user.render().unwrap();
    }
    panic!(
        "it never sleeps: the overlay wants {:?}\n{}",
        user.overlay.update_after(&user.graph),
        user.graph.report().unwrap()
    );
}

#[test]
fn an_open_overlay_shows_the_last_change_and_then_lets_the_window_sleep() {
    let gpu = Gpu::best();
    for executor in Executor::available(&gpu.device) {
        let (mut uniforms, mut now) = (None, 100.0);
        let mut user = User::on(&gpu, executor, |graph| uniforms = Some(graded(graph)));
        frames_until_asleep(&mut user, &mut now);
        user.graph.set(uniforms.unwrap()[0], 0.5);
        assert!((2..=5).contains(&frames_until_asleep(&mut user, &mut now)), "the change, and then its figures");

        user.overlay.inspector.show_texture(&user.graph, "graded").unwrap();
        assert!(frames_until_asleep(&mut user, &mut now) > 0);
        user.overlay.inspector.overdraw.scope = Some(Scope::Frame);
        user.overlay.update(&mut user.graph, RawInput { time: Some(now), ..Default::default() });
        assert!(frames_until_asleep(&mut user, &mut now) > 0);
        user.overlay.open = false;
        assert!(frames_until_asleep(&mut user, &mut now) > 0);
    }
}

#[test]
fn an_interface_changes_the_frame_only_when_its_picture_changes() {
    let gpu = Gpu::new();
    let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba16Float);
    let (target, out) = (graph.create_target([64, 32]).unwrap(), graph.output());
    graph.add_pass(crate::frames::fill("ground", "0.0").to(out));
    let pass = graph.add_pass(Egui::new(out));
    let dot = |code| egui::ColorImage::from_gray([1, 1], &[code]);
    let mut image = graph[pass].context().load_texture("dot", dot(1), Default::default());
    let id = image.id();
    let mut changes = |text: &str| {
        graph[pass].run(RawInput::default(), |ui| _ = (ui.image((id, egui::vec2(4.0, 4.0))), ui.label(text)));
        let changes = graph.would_change(&(), &target).unwrap();
        graph.render(&(), &target).unwrap();
        changes
    };
    (0..4).for_each(|_| _ = changes("12"));
    assert_eq!(["12", "21", "21"].map(&mut changes), [false, true, false]);
    image.set(dot(2), Default::default());
    assert_eq!(["21", "21"].map(&mut changes), [true, false]);
}
