//! What only the Vulkan executor does, and what it has to do by itself because wgpu does not see it.

use wgpu::{BufferUsages, TextureUsages};

use crate::{raw::blit, support::*};

pub fn native(gpu: &Gpu) -> Rig<'_> {
    let mut rig = Rig::new(gpu);
    vulkan(&mut rig);
    rig
}

/// Why each step runs through wgpu, or "" for a native one.
pub fn reasons(rig: &Rig) -> Vec<String> {
    rig.report().unwrap().steps.into_iter().map(|step| step.executor_reason.unwrap_or_default()).collect()
}

pub fn texture(gpu: &Gpu, usage: TextureUsages) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: Rgba8Unorm,
        usage,
        ..frameloom::compat::TEXTURE
    })
}

pub fn unwritten_buffer(gpu: &Gpu, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

/// Leaves white in the memory that wgpu hands out next.
pub fn soil_memory(gpu: &Gpu) -> wgpu::Texture {
    let keeps_the_block = texture(gpu, TextureUsages::COPY_DST);
    let soiled: Vec<_> = (0..16).map(|_| buffer(gpu, &[u32::MAX; 1024])).collect();
    gpu.queue.submit([]);
    drop(soiled);
    gpu.wait();
    keeps_the_block
}

/// A draw node of one pipeline, whose commands are `record`.
pub fn draw(node: Draw, pipeline: Pipeline, record: impl Fn(&mut Recorder) + Clone + Send + Sync + 'static) -> FnPass {
    FnPass::new("draw", move |d| {
        let record = record.clone();
        d.draw(node.clone().pipeline(pipeline.clone()), move |_, recorder, _| {
            record(recorder);
            Ok(())
        });
        Ok(())
    })
}

pub const COVER: &str = "@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(f32(i & 1u) * 4.0 - 1.0, f32(i & 2u) * 2.0 - 1.0, 0, 1); }";

pub fn textured(out: TextureHandle, view: &wgpu::TextureView) -> FnPass {
    let main = "@fragment fn main() -> @location(0) vec4f { return textureLoad(source, vec2i(0), 0); }";
    let pipeline = Pipeline::new(Shader::new("textured", format!("{SOURCE}{COVER}{main}"))).material(0);
    let material = std::sync::Arc::new(Material::new("paper").bind("source", view));
    draw(Draw::new("textured").color(out), pipeline, move |recorder| {
        recorder.set_material(0, &material);
        recorder.draw(0..3, 0..1);
    })
}

#[test]
fn a_deferred_chain_is_one_pass_whose_gbuffer_is_never_stored_whichever_nodes_are_skipped() {
    each_variant(|rig| {
        let (out, [a, b], depth) = (rig.out, ["a", "b"].map(|name| rig.color(name)), rig.depth("depth"));
        let gbuffer = Paint::new(Draw::new("gbuffer").color(a).color(b).depth(depth).skippable(), RED, 0..2, 0.5);
        let gbuffer = rig.add_pass(gbuffer.with(|pipeline| pipeline.fragment("two")));
        let inputs = "@group(0) @binding(0) var a: texture_2d<f32>; @group(0) @binding(1) var b: texture_2d<f32>;
            @group(0) @binding(2) var depth: texture_depth_2d;";
        let lit =
            "select(vec4f(0, f32(textureDimensions(a).x) / 4.0, 0, 1), textureLoad(a, at, 0) + textureLoad(b, at, 0),
            textureLoad(depth, at, 0) < 1.0)";
        let light = Pixel::new("light", fragment(inputs, lit)).bind("b", b).bind("a", a).bind("depth", depth);
        let light = rig.add_pass(light.to(out.clear()).skippable());
        let glass = Paint::new(Draw::new("glass").color(out).depth_read(depth).skippable(), BLUE, 1..3, 0.7);
        let glass = rig.add_pass(glass.with(|pipeline| pipeline.blend(ADD)));
        for (skipped, columns) in
            ["mmcg", "gccg", "..b.", ".bb.", "mmgg", "gggg", "....", "...."].into_iter().enumerate()
        {
            (rig[gbuffer].skip, rig[glass].skip) = (skipped & 1 != 0, skipped & 4 != 0);
            rig[light].set_skipped(skipped & 2 != 0);
            rig.expect(columns);
        }
        rig.plan_is(|plan| {
            if rig.uses_vulkan() && rig.settings().tile_based {
                assert_eq!((steps(plan), plan.steps[0].subpasses), (vec!["gbuffer light glass".to_owned()], 2));
                assert_eq!([ops(plan, "a"), ops(plan, "depth")], [["clear discard"]; 2]);
                assert_eq!(plan.memory.allocated, 0);
            }
        });
    });
}

#[test]
fn a_chain_reads_a_resolve_on_the_tile() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.texture("scene", color().samples(4)));
        rig.paint(Draw::new("scene").color(scene), RED, 1..3, 0.0);
        rig.add_pass(effect("turn", scene, "C.brga").to(out));
        rig.expect(".gg.");
        let chains = rig.uses_vulkan() && rig.settings().tile_based;
        rig.plan_is(|plan| assert_eq!(plan.steps[0].subpasses, if chains { 2 } else { 1 }));
    });
}

#[test]
fn textures_of_any_format_share_a_heap_under_raw_nodes_too() {
    let gpu = Gpu::new();
    for threads in [1, 3] {
        let mut rig = native(&gpu);
        rig.set_thread_pool(threads, |count, job| (0..count).rev().for_each(job));
        let formats = [Rgba8Unorm, Rgba16Float, Bgra8Unorm, Rgb10a2Unorm, Rg8Unorm, Rgba32Float];
        let chain = formats.map(|format| rig.texture("link", Texture::new(format).size(64, 64)));
        rig.add_pass(fill("start", GREEN).to(chain[0]));
        for (index, pair) in chain.windows(2).enumerate() {
            match index {
                0 | 4 => _ = rig.add_pass(show("described", pair[0]).to(pair[1])),
                _ => _ = rig.add_pass(blit("raw", pair[0], pair[1], |_| {})),
            }
        }
        let out = rig.out;
        rig.add_pass(show("show", chain[5]).to(out));
        (0..3).for_each(|_| rig.frame());
        rig.expect("gggg");
        let raw = "raw is a raw node";
        assert_eq!(reasons(&rig), ["", "", raw, raw, raw, "", ""]);
        let plan = rig.report().unwrap();
        assert!(
            plan.memory.allocated < plan.allocations.iter().map(|allocation| allocation.bytes).sum::<u64>() * 2 / 3
        );
        assert_eq!([rig.allocated_bytes()], *plan.heaps);
        rig.disable_vulkan();
        assert_eq!(rig.allocated_bytes(), 0);
        rig.expect("gggg");
    }
}

#[test]
fn replayed_dispatches_follow_their_parameters_sizes_skips_and_history() {
    #[derive(Default)]
    struct Count {
        state: BufferHandle,
        step: (Uniform<u32>, u32),
        nodes: Vec<NodeHandle>,
        skipped: Option<usize>,
        groups: u32,
    }
    impl Pass for Count {
        fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
            let words = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;";
            let carry = compute(
                &format!("{words} @group(1) @binding(0) var<storage> last: array<u32>;"),
                "words[id.x] = last[id.x];",
            );
            let add =
                compute(&format!("{words} @group(0) @binding(1) var<uniform> step: u32;"), "words[id.x] += step;");
            self.step.0 = d.uniform("step", 0);
            let add = Dispatch::new("add", add)
                .bind("words", self.state)
                .bind("step", self.step.0)
                .groups(2, 1, 1)
                .skippable();
            d.dispatch(
                Dispatch::new("carry", carry)
                    .bind("words", self.state)
                    .bind("last", self.state.previous())
                    .groups(2, 1, 1),
            );
            self.nodes = (0..5).map(|_| d.dispatch(add.clone())).collect();
            Ok(())
        }

        fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
            p.set(self.step.0, self.step.1);
            p.set_groups(self.nodes[0], [self.groups, 1, 1]);
            self.skipped.inspect(|&node| p.skip(self.nodes[node]));
            Ok(())
        }
    }
    each_variant(|rig| {
        let state = rig.buffer("state", Buffer::of::<u32>(2).history());
        let (count, mut expected) = (rig.add_pass(Count { state, ..Count::default() }), [0; 2]);
        for (skipped, groups) in [(None, 2), (Some(4), 2), (None, 1), (Some(0), 1), (None, 2)] {
            // Long enough for both of the history's buffers to be replayed, with several frames in flight.
            for step in 1..8 {
                (rig[count].step.1, rig[count].skipped, rig[count].groups) = (step, skipped, groups);
                rig.frame();
                let runs = 5 - u32::from(skipped.is_some());
                expected[0] += step * runs;
                expected[1] += step * (runs - u32::from(groups == 1 && skipped != Some(0)));
            }
            assert_eq!(rig.gpu.read_buffer::<u32>(rig.buffer_contents(state).unwrap()), expected);
        }
    });
}

#[test]
fn what_wgpu_never_wrote_reads_as_zeros() {
    let gpu = Gpu::new();
    type Reader = fn(&mut Rig, TextureHandle);
    let readers: [Reader; 5] = [
        |rig, out| {
            let imported = rig.graph.import_texture("imported", &texture(rig.gpu, TextureUsages::TEXTURE_BINDING));
            rig.add_pass(show("import", imported).to(out));
        },
        |rig, out| {
            let view = texture(rig.gpu, TextureUsages::TEXTURE_BINDING).create_view(&Default::default());
            rig.add_pass(textured(out, &view));
        },
        |rig, out| {
            _ = rig.graph.add_pass(show_words("asset", &unwritten_buffer(rig.gpu, 16, BufferUsages::STORAGE)).to(out))
        },
        |rig, out| {
            let words = rig
                .graph
                .import_buffer("words", &unwritten_buffer(rig.gpu, 16, BufferUsages::STORAGE | BufferUsages::VERTEX));
            rig.add_pass(show_words("import", words).to(out));
        },
        |rig, out| {
            rig.target = texture(rig.gpu, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC);
            rig.paint(Draw::new("nothing").color(out), RED, 0..0, 0.0);
        },
    ];
    for add_reader in readers {
        let mut rig = native(&gpu);
        let (out, _block) = (rig.out, soil_memory(&gpu));
        add_reader(&mut rig, out);
        rig.expect("....");
        assert_eq!(reasons(&rig), [""]);
    }
}

#[test]
fn wgpu_does_not_wipe_native_writes_that_it_never_saw() {
    let gpu = Gpu::new();
    let mut rig = native(&gpu);
    let words = unwritten_buffer(&gpu, 8, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let (out, imported) = (rig.out, rig.import_buffer("words", &words));
    let write = compute("@group(0) @binding(0) var<storage, read_write> words: array<u32>;", "words[1] = 7u;");
    rig.add_pass(Dispatch::new("write", write).bind("words", imported).groups(1, 1, 1));
    rig.add_pass(fill("fill", RED).to(out));
    rig.expect("rrrr");
    assert_eq!(gpu.read_buffer::<u32>(&words), [0, 7]);

    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    discard(&mut encoder, &rig.target.create_view(&Default::default()));
    gpu.queue.submit([encoder.finish()]);
    rig.expect("rrrr");
}

pub fn discard(encoder: &mut wgpu::CommandEncoder, view: &wgpu::TextureView) {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLUE), store: wgpu::StoreOp::Discard };
    let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
}

#[test]
fn a_raw_encoder_may_discard_its_attachment_before_another_texture_takes_the_memory() {
    each_variant(|rig| {
        let (out, [scratch, next]) = (rig.out, ["scratch", "next"].map(|name| rig.color(name)));
        rig.add_fn("own pass", move |d| {
            d.raw_encoder(Raw::new("own pass").color(scratch.overwrite()).side_effect(), move |_, encoder, frame| {
                discard(encoder, frame.view(scratch)?);
                Ok(())
            });
            Ok(())
        });
        rig.add_pass(fill("fill", GREEN).to(next));
        rig.add_pass(blit("show", next, out, |_| {}));
        (0..2).for_each(|_| rig.expect("gggg"));
    });
}

#[test]
fn an_asset_that_is_rewritten_is_seen_and_one_that_is_destroyed_is_an_error() {
    each_variant(|rig| {
        let (out, paper) = (rig.out, rig.gpu.target(Rgba8Unorm, [1, 1]));
        let pass = rig.add_pass(textured(out, &paper.create_view(&Default::default())));
        for (texel, columns) in [([255, 0, 0, 255], "rrrr"), ([0, 0, 255, 255], "bbbb")] {
            rig.gpu.queue.write_texture(paper.as_image_copy(), &texel, Default::default(), paper.size());
            rig.expect(columns);
        }
        paper.destroy();
        rig.expect_error(&["destroyed"]);
        rig.remove_pass(pass);

        let words = buffer(rig.gpu, &[2; 4]);
        let imported = rig.import_buffer("words", &words);
        rig.add_pass(show_words("words", imported).to(out));
        rig.expect("gggg");
        words.destroy();
        rig.expect_error(&["destroyed"]);
        rig.graph.replace_buffer(imported, &buffer(rig.gpu, &[1; 4]));
        rig.expect("rrrr");
    });
}

#[test]
fn draws_that_wgpu_would_refuse_are_errors_that_name_the_node() {
    use wgpu::IndexFormat::{Uint16, Uint32};
    /// Gets a buffer of four words for any use, and one for storage alone.
    type Mistake = fn(&mut Recorder, [&wgpu::Buffer; 2]);
    let mistakes: [(&str, Mistake); 10] = [
        ("vertices up to 5", |recorder, _| recorder.draw(2..5, 0..1)),
        ("instances up to 3", |recorder, _| recorder.draw(0..3, 2..3)),
        ("indices up to 5", |recorder, _| recorder.draw_indexed(0..5, 0, 0..1)),
        ("strip_index_format", |recorder, [any, _]| {
            recorder.set_index_buffer(any, 0, Uint16);
            recorder.draw_indexed(0..3, 0, 0..1);
        }),
        ("VERTEX", |recorder, [_, storage]| recorder.set_vertex_buffer(0, storage, 0)),
        ("INDIRECT", |recorder, [_, storage]| recorder.draw_indirect(storage, 0, 1)),
        ("multiple of 4", |recorder, [any, _]| recorder.set_index_buffer(any, 2, Uint32)),
        ("too few", |recorder, [any, _]| recorder.draw_indexed_indirect(any, 0, 1)),
        ("viewport", |recorder, _| recorder.set_viewport(0.0, 0.0, f32::NAN, 1.0, 0.0..1.0)),
        ("viewport", |recorder, _| recorder.set_viewport(1e9, 0.0, 1.0, 1.0, 0.0..1.0)),
    ];
    let shader = "@vertex fn corner(@location(0) x: f32, @location(1) y: f32) -> @builtin(position) vec4f { return vec4f(x, y, 0, 1); }
        @fragment fn main() -> @location(0) vec4f { return vec4f(1); }";
    let strips = wgpu::PrimitiveState {
        topology: wgpu::PrimitiveTopology::TriangleStrip,
        strip_index_format: Some(Uint32),
        ..Default::default()
    };
    let pipeline = Pipeline::new(Shader::new("strips", shader))
        .vertex_buffer::<f32>(&wgpu::vertex_attr_array![0 => Float32])
        .instance_buffer::<[f32; 2]>(&wgpu::vertex_attr_array![1 => Float32])
        .primitive(strips);
    each_variant(|rig| {
        let buffers = [buffer(rig.gpu, &[0; 4]), unwritten_buffer(rig.gpu, 16, BufferUsages::STORAGE)];
        let add = |rig: &mut Rig, record: Mistake| {
            let (buffers, node) = (buffers.clone(), Draw::new("mesh").color(rig.out));
            rig.add_pass(draw(node, pipeline.clone(), move |recorder| {
                (0..2).for_each(|slot| recorder.set_vertex_buffer(slot, &buffers[0], 0));
                recorder.set_index_buffer(&buffers[0], 0, Uint32);
                record(recorder, buffers.each_ref());
            }))
        };
        for (words, mistake) in mistakes {
            let pass = add(rig, mistake);
            rig.expect_error(&["mesh", words]);
            rig.remove_pass(pass);
        }
        add(rig, |recorder, _| {
            recorder.draw(0..4, 0..2);
            recorder.draw_indexed(0..4, 0, 0..2);
        });
        rig.expect("....");
    });
}

#[test]
fn what_it_cannot_touch_runs_through_wgpu_with_a_reason_for_as_long_as_that_holds() {
    let gpu = Gpu::new();
    let mut rig = native(&gpu);
    let shared = gpu.target(Rgba8Unorm, SIZE);
    let (out, [first, second]) = (rig.out, ["first", "second"].map(|name| rig.import_texture(name, &shared)));
    rig.add_pass(show("left", first).scissor(0, 0, 2, 2).to(out));
    rig.add_pass(show("right", second).scissor(2, 0, 2, 2).to(out));
    rig.expect("....");
    assert_eq!(reasons(&rig), ["first is imported more than once"]);
    rig.replace_texture(second, &gpu.target(Rgba8Unorm, SIZE));
    rig.expect("....");
    assert_eq!(reasons(&rig), [""]);

    let mut rig = native(&gpu);
    let mapped = unwritten_buffer(&gpu, 8, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let (from, to) = (rig.import_buffer("from", &buffer(&gpu, &[3, 4])), rig.import_buffer("to", &mapped));
    rig.add_pass(Transfer::new("copy").copy(from, to));
    rig.frame();
    assert_eq!(reasons(&rig), ["to has a usage for copies or indirect arguments only"]);
    assert_eq!(gpu.read_buffer::<u32>(&mapped), [3, 4]);
}

#[test]
fn a_static_asset_that_the_frame_also_writes_as_an_import_is_refused() {
    let gpu = Gpu::new();
    let mut rig = native(&gpu);
    let paper = gpu.target(Rgba8Unorm, SIZE);
    let (out, imported) = (rig.out, rig.import_texture("paper", &paper));
    rig.add_pass(fill("fill", RED).to(imported));
    rig.add_pass(textured(out, &paper.create_view(&Default::default())));
    rig.expect_error(&["textured", "static asset", "bind its handle"]);
}

#[test]
fn history_survives_a_switch_of_executor_and_a_graph_may_go_while_its_frames_are_in_flight() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (out, sum) = (rig.out, rig.texture("sum", color().history()));
    rig.add_pass(add_red("add", sum.previous(), 1).to(sum));
    rig.add_pass(show("show", sum).to(out));
    for frame in 0..12 {
        if frame / 3 % 2 == 1 {
            vulkan(&mut rig)
        } else {
            rig.disable_vulkan()
        }
        rig.frame();
        assert_eq!(rig.report().unwrap().steps[0].executor == "wgpu", !rig.uses_vulkan());
    }
    let successor = Gpu::new();
    rig.replace_device(&successor.device, &successor.queue);
    assert!(rig.uses_vulkan());
    let (old, new) = (rig.target.clone(), successor.target(Rgba8Unorm, SIZE));
    assert!(rig.try_frame().is_err_and(|error| error.to_string().contains("device")));
    rig.render(&(), &new).unwrap();
    drop(rig);
    assert_eq!([gpu.read_texture(&old, 0, 0)[0], successor.read_texture(&new, 0, 0)[0]], [12, 1]);
}
