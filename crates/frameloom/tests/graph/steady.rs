//! A steady frame plans nothing, creates no GPU object and allocates nothing of its own.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use crate::{raw::blit, support::*};

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    // Not counted: with backtraces on, wgpu's debug locks grow a list with the depth of the stack.
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Once the GPU is idle. On wgpu 30 it counts views, as that counts textures only as they go.
pub fn live_textures(gpu: &Gpu) -> isize {
    gpu.wait();
    let [textures, views, ..] = live_objects(gpu);
    if compat::WGPU_VERSION == 30 { views } else { textures }
}

/// Textures, views, buffers, bind groups and pipelines.
pub fn live_objects(gpu: &Gpu) -> [isize; 5] {
    let counters = gpu.device.get_internal_counters().hal;
    let counts =
        [counters.textures, counters.texture_views, counters.buffers, counters.bind_groups, counters.render_pipelines];
    assert!(counts[1].read() > 0, "wgpu's counters are off");
    // wgpu 30 counts textures down twice, or without having counted them up.
    counts.map(|counter| counter.read().max(0))
}

/// The median number of allocations in a frame, since wgpu now and then grows a list.
fn allocations(gpu: &Gpu, mut frame: impl FnMut()) -> u64 {
    let counts = (0..20).map(|_| {
        gpu.wait();
        let before = ALLOCATIONS.get();
        frame();
        ALLOCATIONS.get() - before
    });
    let mut counts: Vec<_> = counts.collect();
    counts.sort_unstable();
    counts[counts.len() / 2]
}

#[test]
fn a_steady_frame_allocates_no_more_than_the_same_wgpu_calls_by_hand() {
    const PASSES: usize = 10;
    let gpu = Gpu::new();
    let (mut rig, device) = (Rig::new(&gpu), &gpu.device);
    rig.settings_mut().labels = false;
    let textures = [(); 2].map(|()| gpu.target(Rgba8Unorm, SIZE));
    let handles = textures.each_ref().map(|texture| rig.import_texture("texture", texture));
    for index in 0..PASSES {
        let (source, target) = (handles[index % 2], handles[1 - index % 2]);
        if index % 3 == 0 {
            rig.add_pass(blit("raw", source, target, |_| {}));
        } else {
            rig.add_pass(show("described", source).to(target));
        }
    }
    let by_graph = allocations(&gpu, || rig.frame());

    let views = textures.each_ref().map(|texture| texture.create_view(&Default::default()));
    let pipelines = [(); 2].map(|()| crate::raw::blit_pipeline(device, Rgba8Unorm));
    let draws = (0..PASSES).map(|index| {
        let pipeline =
            if index % 3 == 0 { crate::raw::blit_pipeline(device, Rgba8Unorm) } else { pipelines[0].clone() };
        let entries =
            &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&views[index % 2]) }];
        (
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries,
            }),
            pipeline,
        )
    });
    let draws: Vec<_> = draws.collect();
    let scoped = |work: &mut dyn FnMut()| {
        let scopes = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::OutOfMemory]
            .map(|filter| device.push_error_scope(filter));
        work();
        scopes.into_iter().rev().for_each(|scope| drop(scope.pop()));
    };
    let by_hand = allocations(&gpu, || {
        let mut commands = None;
        scoped(&mut || {});
        // Only by asking it to refuse something does one learn whether a device of wgpu 30 is lost.
        let empty = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Occlusion, count: 0 };
        (0..2).filter(|_| compat::WGPU_VERSION == 30).for_each(|_| scoped(&mut || _ = device.create_query_set(&empty)));
        scoped(&mut || {
            let mut encoder = device.create_command_encoder(&Default::default());
            for (index, (group, pipeline)) in draws.iter().enumerate() {
                // SAFETY: the draw covers the target.
                let overwritten = wgpu::LoadOp::DontCare(unsafe { wgpu::LoadOpDontCare::enabled() });
                let load = if index % 3 == 0 { wgpu::LoadOp::Load } else { overwritten };
                let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
                let color = wgpu::RenderPassColorAttachment {
                    view: &views[1 - index % 2],
                    depth_slice: None,
                    resolve_target: None,
                    ops,
                };
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    color_attachments: &[Some(color)],
                    ..Default::default()
                });
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.draw(0..3, 0..1);
            }
            commands = Some(encoder.finish());
        });
        scoped(&mut || _ = gpu.queue.submit(commands.take()));
    });
    println!("{by_graph} allocations by the graph, {by_hand} by hand");
    assert!(by_graph <= by_hand);
}

#[test]
fn steady_frames_with_history_and_rotating_targets_create_nothing() {
    each_variant(|rig| {
        let (out, sum) = (rig.out, rig.texture("sum", color().history()));
        let four = ["a", "b", "c", "d"].map(|name| rig.color(name));
        four.into_iter().for_each(|texture| _ = rig.add_pass(show("spread", sum.previous()).to(texture)));
        let bindings: String =
            (0..5).map(|index| format!("@group(0) @binding({index}) var t{index}: texture_2d<f32>;")).collect();
        let gather = fragment(
            &bindings,
            &(0..5)
                .map(|index| format!("textureLoad(t{index}, vec2i(), 0) / 5.0 + "))
                .chain(["1.0 / 255.0".into()])
                .collect::<String>(),
        );
        let inputs = (0..).zip(four.into_iter().chain([sum.previous()]));
        rig.add_pass(
            inputs
                .fold(Pixel::new("gather", gather), |pass, (index, texture)| pass.bind(&format!("t{index}"), texture))
                .to(sum),
        );
        rig.add_pass(blit("show", sum, out, |_| {}));
        let targets = [(); 3].map(|()| rig.gpu.target(Rgba8Unorm, SIZE));
        let mut warm = None;
        for frame in 0..100 {
            rig.target = targets[frame % 3].clone();
            rig.frame();
            rig.gpu.wait();
            // An object that replaced another would be alive beside it for some frames, so equal counts mean none did.
            let now = (rig.plan_revision(), live_objects(rig.gpu));
            if frame >= 6 && !rig.settings().poison {
                assert_eq!(*warm.get_or_insert(now), now, "frame {frame}");
            }
        }
        assert_eq!(rig.red(), 101);
    });
}

#[test]
fn importing_a_texture_for_ten_thousand_frames_keeps_memory_flat() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let texture = gpu.target(Rgba8Unorm, SIZE);
    let (out, imported) = (rig.out, rig.import_texture("imported", &texture));
    let reader = rig.add_pass(show("show", imported).to(out).skippable());
    let mut run = |frames| {
        for frame in 0..frames {
            rig.replace_texture(imported, &texture);
            // Drawing in every frame would only time the software driver.
            rig[reader].set_skipped(frame % 100 != 0);
            rig.frame();
        }
        gpu.wait();
        (live_objects(&gpu), rig.plan_revision())
    };
    assert_eq!(run(10), run(10_000));
}

#[test]
fn a_resize_or_a_return_to_a_seen_configuration_builds_no_pipeline() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.paint(Draw::new("scene").color(scene), RED, 0..4, 0.0);
        let rotate = rig.add_pass(effect("rotate", scene, "C.brga").to(scene));
        rig.add_pass(effect("show", scene, "C").to(out));
        let both = |rig: &mut Rig| {
            [(true, "g"), (false, "r")].map(|(enabled, letter)| {
                rig.set_enabled(rotate, enabled);
                rig.expect(&letter.repeat(rig.target.width() as usize));
                (live_objects(rig.gpu)[4], rig.report().unwrap().planning_us)
            })
        };
        let [(_, first), (pipelines, second)] = both(rig);
        assert_eq!(both(rig), [(pipelines, first), (pipelines, second)], "a new plan would have a new planning time");
        rig.resize([8, 8]);
        assert_eq!(both(rig).map(|(pipelines, _)| pipelines), [pipelines; 2]);
    });
}
