//! Commands that are recorded once and run again: each case asserts the pixels, and whether anything was replayed.

use std::sync::{Arc, Mutex};

use crate::{
    support::*,
    vulkan::{COVER, draw, native},
};

/// Without `reuse`, which would leave out the very steps that are replayed.
fn replaying(gpu: &Gpu) -> Rig<'_> {
    let mut rig = native(gpu);
    rig.set_optimizations(Optimizations::ALL.without(Optimization::Reuse).without(Optimization::Immediates));
    rig
}

/// Renders frames that all have this red value, until the last replays this many steps.
#[track_caller]
fn settle(rig: &mut Rig, red: u8, steps: u64) {
    for _ in 0..80 {
        let before = rig.replayed_steps();
        assert_eq!(rig.red(), red);
        if rig.replayed_steps() - before == steps {
            return;
        }
    }
    panic!("no frame replayed {steps} steps");
}

fn red_texture(gpu: &Gpu, red: u8) -> wgpu::TextureView {
    let texture = gpu.target(Rgba8Unorm, [1, 1]);
    gpu.queue.write_texture(texture.as_image_copy(), &[red, 0, 0, 0], Default::default(), texture.size());
    texture.create_view(&Default::default())
}

/// Each draw adds the red of its material, of its mesh's one word, and of its own value.
struct Scene {
    draws: u32,
    material: Material,
    mesh: wgpu::Buffer,
    value: u32,
}

fn add_scene(rig: &mut Rig, target: TextureHandle) -> Arc<Mutex<Scene>> {
    let shader = "@group(0) @binding(0) var source: texture_2d<f32>;
        @group(1) @binding(0) var<uniform> value: u32;
        struct Corner { @builtin(position) position: vec4f, @location(0) @interpolate(flat) word: u32 }
        @vertex fn corner(@builtin(vertex_index) i: u32, @location(0) word: u32) -> Corner {
            return Corner(vec4f(f32(i & 1u) * 4.0 - 1.0, f32(i & 2u) * 2.0 - 1.0, 0, 1), word);
        }
        @fragment fn add(corner: Corner) -> @location(0) vec4f {
            return textureLoad(source, vec2i(0), 0) + f32(corner.word + value) / 255.0;
        }";
    let pipeline = Pipeline::new(Shader::new("scene", shader)).material(0).blend(ADD);
    let pipeline = pipeline.instance_buffer::<u32>(&wgpu::vertex_attr_array![0 => Uint32]);
    let material = Material::new("paper").bind("source", &red_texture(rig.gpu, 1));
    let scene = Arc::new(Mutex::new(Scene { draws: 20, material, mesh: buffer(rig.gpu, &[0]), value: 0 }));
    let drawn = scene.clone();
    rig.add_pass(draw(Draw::new("scene").color(target.clear()).per_draw("value"), pipeline, move |recorder| {
        let scene = drawn.lock().unwrap();
        recorder.set_material(0, &scene.material);
        recorder.set_vertex_buffer(0, &scene.mesh, 0);
        for _ in 0..scene.draws {
            recorder.set("value", scene.value);
            recorder.draw(0..3, 0..1);
        }
    }));
    scene
}

/// `steps` are replayed once the scene is steady.
fn follow_changes(rig: &mut Rig, scene: &Mutex<Scene>, added: u8, steps: u64) {
    let gpu = rig.gpu;
    settle(rig, 20 + added, steps);
    scene.lock().unwrap().value = 1;
    let before = rig.replayed_steps();
    assert_eq!((rig.red(), rig.replayed_steps() - before), (40 + added, steps), "per-draw data is not a command");
    scene.lock().unwrap().draws = 21;
    settle(rig, 42 + added, steps);
    // The old objects go first, so that the driver may give their handles to the new ones.
    for red in [2, 3] {
        let mut changed = scene.lock().unwrap();
        changed.material = Material::default();
        gpu.wait();
        changed.material = Material::new("paper").bind("source", &red_texture(gpu, red));
        drop(changed);
        settle(rig, 21 * (red + 1) + added, steps);
    }
    scene.lock().unwrap().mesh.destroy();
    rig.expect_error(&["scene", "destroyed"]);
    gpu.wait();
    scene.lock().unwrap().mesh = buffer(gpu, &[2]);
    settle(rig, 21 * 6 + added, steps);
}

#[test]
fn replayed_draws_follow_their_data_number_materials_and_meshes() {
    let gpu = Gpu::new();
    for labels in [false, true] {
        let mut rig = replaying(&gpu);
        rig.settings_mut().labels = labels;
        let out = rig.out;
        let scene = add_scene(&mut rig, out);
        rig.add_pass(fill("beside", [1.0 / 255.0; 4]).blend(ADD).to(out));
        follow_changes(&mut rig, &scene, 1, 1);
    }
}

#[test]
fn a_subpass_chain_is_replayed_with_its_inputs_unless_it_has_queries() {
    let gpu = Gpu::new();
    let mut rig = replaying(&gpu);
    rig.settings_mut().tile_based = true;
    let (out, albedo, seen) = (rig.out, rig.color("albedo"), rig.buffer("seen", Buffer::of::<u64>(2).persistent()));
    let scene = add_scene(&mut rig, albedo);
    scene.lock().unwrap().draws = 40;
    rig.add_pass(add_red("light", albedo, 5).to(out));
    settle(&mut rig, 45, 1);
    assert_eq!(steps(&rig.report().unwrap()), ["scene light"]);

    let probe = Paint::new(Draw::new("probe").color(out).occlusion_queries(seen), [0.0; 4], 0..4, 0.0);
    rig.add_pass(probe.with(|pipeline| pipeline.blend(ADD)).before(|recorder| {
        recorder.begin_occlusion_query(1);
        recorder.draw(0..6, 0..1);
        recorder.end_occlusion_query();
    }));
    let replayed = rig.replayed_steps();
    assert!((0..8).all(|_| rig.red() == 45) && rig.replayed_steps() == replayed);
    assert_eq!(steps(&rig.report().unwrap()), ["scene light probe"]);
    let results = gpu.read_buffer::<u64>(rig.buffer_contents(seen).unwrap());
    assert!(results[0] == 0 && results[1] > 0, "{results:?}");
}

#[test]
fn an_entry_that_is_set_in_an_array_ends_the_replay_that_binds_it() {
    Gpu::modern(|gpu| {
        let mut rig = replaying(gpu);
        let textures = BindingArray::new("textures", 1).static_entries();
        let shader = "enable wgpu_binding_array; @group(0) @binding(0) var textures: binding_array<texture_2d<f32>, 1>;
            @fragment fn main() -> @location(0) vec4f { return textureLoad(textures[0], vec2i(0), 0); }";
        let pipeline = Pipeline::new(Shader::new("bindless", format!("{shader}{COVER}"))).blend(ADD);
        let node = Draw::new("scene").color(rig.out.clear()).bind("textures", &textures);
        rig.add_pass(draw(node, pipeline, |recorder| (0..40).for_each(|_| recorder.draw(0..3, 0..1))));
        for red in 1..4 {
            textures.set(0, &red_texture(gpu, red)).unwrap();
            settle(&mut rig, 40 * red, 1);
        }
    });
}

#[test]
fn nothing_is_replayed_with_the_switch_off_or_while_commands_keep_changing() {
    let gpu = Gpu::new();
    for (switch, changing) in [(false, false), (true, true)] {
        let mut rig = replaying(&gpu);
        rig.settings_mut().optimizations.replay = switch;
        let out = rig.out;
        let scene = add_scene(&mut rig, out);
        for frame in 0..12 {
            let draws = 20 + if changing { frame } else { 0 };
            scene.lock().unwrap().draws = draws.into();
            assert_eq!(rig.red(), draws);
        }
        assert_eq!(rig.replayed_steps(), 0);
    }
}

/// The scene, and then 50 render passes that each add one to red, the first of them `gain` too.
fn long_run(gpu: &Gpu) -> (Rig<'_>, Arc<Mutex<Scene>>, PassHandle<Pixel>) {
    let mut rig = replaying(gpu);
    // SAFETY: the test has its own device, and one thread.
    unsafe { rig.enable_vulkan_submits() };
    let mut source = rig.color("scene");
    let scene = add_scene(&mut rig, source);
    let bindings = format!("{SOURCE} @group(0) @binding(1) var<uniform> gain: f32;");
    let shader = fragment(&bindings, "textureLoad(source, vec2i(0), 0) + gain / 255.0");
    let mut passes = (0..50).map(|index| {
        let target = if index == 49 { rig.out } else { rig.color("between") };
        let pass = Pixel::new("add", shader.clone()).uniform("gain", 1f32).to(target);
        rig.add_pass(pass.bind("source", std::mem::replace(&mut source, target)).skippable())
    });
    let first = passes.next().unwrap();
    passes.for_each(drop);
    (rig, scene, first)
}

#[test]
fn a_long_run_is_submitted_again_whole_and_follows_every_change() {
    let gpu = Gpu::new();
    let (mut rig, scene, first) = long_run(&gpu);
    follow_changes(&mut rig, &scene, 50, 51);
    // Frames in flight, each with its own uniforms, and then one that the user submits.
    for gain in 2..6 {
        rig[first].set("gain", gain as f32);
        rig.frame();
    }
    let mut frame = rig.graph.record(&(), &rig.target).unwrap().unwrap();
    gpu.queue.submit(frame.take_commands());
    frame.submitted();
    settle(&mut rig, 126 + 54, 51);
    rig[first].set_skipped(true);
    settle(&mut rig, 49, 51);
}

#[test]
fn what_a_replayed_run_uses_outlives_it_when_the_user_lets_go_at_once() {
    let gpu = Gpu::new();
    let (mut rig, scene, _) = long_run(&gpu);
    settle(&mut rig, 70, 51);
    rig.frame();
    scene.lock().unwrap().mesh.destroy();
    let target = rig.target.clone();
    drop((rig, scene));
    _ = gpu.device.poll(wgpu::PollType::Poll);
    assert_eq!(gpu.read_texture(&target, 0, 0)[0], 70);
}
