//! Each way to change what a node binds reaches a picture that is being reused, and a cache.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use wgpu::util::DeviceExt;

use crate::{per_draw::quads, support::*};

/// Makes the scene red at 0 and green at 1.
type Switch = Box<dyn Fn(&mut Rig, usize)>;
const COLORS: [[f32; 4]; 2] = [RED, GREEN];

/// `is_seen` says whether the graph sees the change without running a draw's code, so that a cache follows by itself.
fn reaches(gpu: &Gpu, is_seen: bool, add: impl Fn(&mut Rig, TextureHandle) -> Switch) {
    for is_cached in [false, true] {
        each_variant_on(gpu, |rig| {
            let (out, filtered) = (rig.out, rig.color("filtered"));
            let scene = rig.texture("scene", if is_cached { color().cached() } else { color() });
            let switch = add(rig, scene);
            rig.add_pass(show("filter", scene).to(filtered));
            rig.add_pass(show("last", filtered).to(out));
            for (state, frames) in [(0, 24), (1, 1), (0, 10), (1, 1)] {
                switch(rig, state);
                if is_cached && !is_seen {
                    rig.mark_dirty(scene);
                }
                (0..frames).for_each(|_| rig.expect(["rrrr", "gggg"][state]));
                if frames > 20 {
                    rig.plan_is(|report| assert_eq!(rig.ran(), ["last"], "{report}"));
                }
            }
        });
    }
}

/// The two colours, 256 bytes apart, in a buffer that nobody can write.
fn palette(gpu: &Gpu) -> wgpu::Buffer {
    let mut colors = [RED; 17];
    colors[16] = GREEN;
    let (contents, usage) = (bytemuck::cast_slice(&colors), wgpu::BufferUsages::UNIFORM);
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

/// Adds a draw over all columns, whose pipeline takes its colour from `tint` in group 1.
fn add_tinted(
    rig: &mut Rig,
    node: impl FnOnce(Pipeline) -> Draw,
    before: impl Fn(&mut Recorder) + Send + Sync + 'static,
) {
    let head = "@group(0) @binding(0) var<uniform> quad: Quad; @group(1) @binding(0) var<uniform> tint: vec4f;";
    rig.add_draw(node(quads(head, "tint")).per_draw("quad"), move |recorder, _| {
        recorder.set("quad", quad(WHITE, 0..4, 0.0));
        before(recorder);
        recorder.draw(0..6, 0..1);
        Ok(())
    });
}

fn shared_state() -> (impl Fn() -> usize + Send + Sync, Switch) {
    let state = Arc::new(AtomicU32::new(0));
    let read = state.clone();
    (move || read.load(Relaxed) as usize, Box::new(move |_, to| state.store(to as u32, Relaxed)))
}

#[test]
fn per_draw_data() {
    reaches(&Gpu::new(), false, |rig, scene| {
        let (state, switch) = shared_state();
        let node = |pipeline| Draw::new("scene").color(scene).pipeline(pipeline).per_draw("tint");
        add_tinted(rig, node, move |recorder| recorder.set("tint", COLORS[state()]));
        switch
    });
}

#[test]
fn a_draws_offset() {
    reaches(&Gpu::new(), false, |rig, scene| {
        let ((state, switch), palette) = (shared_state(), palette(rig.gpu));
        let node = |it| Draw::new("scene").color(scene).pipeline(it).bind("tint", &palette).dynamic_offset("tint");
        add_tinted(rig, node, move |recorder| recorder.set_offset("tint", 256 * state() as u32));
        switch
    });
}

#[test]
fn a_nodes_offset() {
    reaches(&Gpu::new(), true, |rig, scene| {
        let (offset, palette) = (rig.uniform("offset", 0u32), palette(rig.gpu));
        let shader = fragment("@group(0) @binding(0) var<uniform> tint: vec4f;", "tint");
        rig.add_pass(Pixel::new("scene", shader).bind("tint", &palette).offset_by("tint", offset).to(scene));
        Box::new(move |rig, state| rig.set(offset, 256 * state as u32))
    });
}

#[test]
fn a_materials_own_uniform() {
    for is_declared in [false, true] {
        reaches(&Gpu::new(), is_declared, |rig, scene| {
            let material = Material::new("paint").uniform("tint", RED);
            let node = Draw::new("scene").color(scene).materials(is_declared.then_some(&material));
            let material = Arc::new(Mutex::new(material));
            let (node, drawn) = (|it: Pipeline| node.pipeline(it.material(1)), material.clone());
            add_tinted(rig, node, move |recorder| recorder.set_material(1, &drawn.lock().unwrap()));
            Box::new(move |_, state| material.lock().unwrap().set("tint", COLORS[state]).unwrap())
        });
    }
}

#[test]
fn a_uniform_that_only_a_material_holds() {
    for is_declared in [false, true] {
        reaches(&Gpu::new(), is_declared, |rig, scene| {
            let tint = rig.uniform("tint", RED);
            let material = Arc::new(Material::new("paint").bind("tint", tint));
            let declared = is_declared.then(|| material.clone());
            let node =
                |it: Pipeline| Draw::new("scene").color(scene).pipeline(it.material(1)).materials(declared.as_deref());
            add_tinted(rig, node, move |recorder| recorder.set_material(1, &material));
            Box::new(move |rig, state| rig.set(tint, COLORS[state]))
        });
    }
}

#[test]
fn a_range_of_a_materials_buffer_with_initial_contents() {
    reaches(&Gpu::new(), true, |rig, scene| {
        let tints = rig.buffer_with("tints", &[BLUE; 17]);
        let material = Arc::new(Material::new("paint").bind("tint", tints.range(256..)));
        let declared = material.clone();
        let node = |it: Pipeline| Draw::new("scene").color(scene).pipeline(it.material(1)).materials([&*declared]);
        add_tinted(rig, node, move |recorder| recorder.set_material(1, &material));
        Box::new(move |rig, state| rig.set_initial(tints, &[COLORS[state]; 17]))
    });
}

#[test]
fn immediate_data_and_an_arrays_entry() {
    Gpu::modern(|gpu| {
        reaches(gpu, true, |rig, scene| {
            let node = Pixel::new("scene", fragment("var<immediate> tint: vec4f;", "tint")).uniform("tint", RED);
            let pass = rig.add_pass(node.to(scene));
            Box::new(move |rig, state| rig[pass].set("tint", COLORS[state]))
        });
        reaches(gpu, true, |rig, scene| {
            let head = "enable wgpu_binding_array; @group(0) @binding(0) var all: binding_array<texture_2d<f32>>;";
            let (all, views) = (BindingArray::new("all", 8).static_entries(), COLORS.map(|it| solid(gpu, it)));
            let shader = fragment(head, "textureLoad(all[3], vec2i(), 0)");
            rig.add_pass(Pixel::new("scene", shader).bind("all", &all).to(scene));
            Box::new(move |_, state| all.set(3, &views[state]).unwrap())
        });
    });
}
