//! Buffers: dispatches, copies, geometry, materials and growth.

use crate::support::*;

const WORDS: &str = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;";

#[test]
fn dispatches_merge_and_run_in_order() {
    each_variant(|rig| {
        let (out, words) = (rig.out, rig.buffer("words", Buffer::of::<u32>(4)));
        for body in ["words[id.x] += id.x;", "words[id.x] *= 2u;", "words[id.x] += 1u;"] {
            rig.add_pass(Dispatch::new("step", compute(WORDS, body)).bind("words", words).threads(4, 1, 1));
        }
        rig.add_pass(show_words("show", words).to(out));
        rig.expect("rymw");
        rig.expect("rymw");
        rig.plan_is(|plan| assert_eq!(steps(plan), ["step step step", "show"]));
    });
}

#[test]
fn a_dispatch_takes_its_size_from_prepare_or_from_a_buffer() {
    struct Sized(BufferHandle, u32, NodeHandle);
    impl Pass for Sized {
        fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
            let arguments = d.buffer("arguments", Buffer::of::<u32>(3));
            let count = compute(
                &WORDS.replace("u32", "atomic<u32>"),
                "atomicAdd(&words[0], 1u); atomicStore(&words[1], 1u); atomicStore(&words[2], 1u);",
            );
            self.2 = d.dispatch(Dispatch::new("count", count).bind("words", arguments));
            d.dispatch(
                Dispatch::new("mark", compute(WORDS, "words[id.x] = 2u;")).bind("words", self.0).indirect(arguments, 0),
            );
            Ok(())
        }

        fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
            p.set_groups(self.2, [self.1, 1, 1]);
            Ok(())
        }
    }
    each_variant(|rig| {
        let (out, words) = (rig.out, rig.buffer("words", Buffer::of::<u32>(4)));
        let pass = rig.add_pass(Sized(words, 3, NodeHandle::default()));
        rig.add_pass(show_words("show", words).to(out));
        rig.expect("ggg.");
        rig[pass].1 = 1;
        rig.expect("g...");
        rig[pass].1 = 1 << 20;
        rig.expect_error(&["count", "65535"]);
    });
}

#[test]
fn a_copy_moves_as_much_as_fits_and_keeps_the_rest() {
    each_variant(|rig| {
        let (out, small, wide) =
            (rig.out, rig.texture("small", color().size(2, 2)), rig.texture("wide", color().clear_color(BLUE)));
        let rows = rig.buffer("rows", Buffer::new(512));
        rig.add_pass(fill("fill", RED).to(small));
        rig.add_pass(Transfer::new("widen").copy(small, wide));
        rig.add_pass(Transfer::new("down").copy(wide, rows));
        rig.add_pass(Transfer::new("up").copy(rows, out));
        rig.expect("rrbb");
    });
}

#[test]
fn both_passes_get_an_import_that_was_replaced_or_grew() {
    each_variant(|rig| {
        let (out, first) = (rig.out, buffer(rig.gpu, &[1, 0, 0, 0]));
        let imported = rig.import_buffer("imported", &first);
        let mut growing = GrowableBuffer::<u32>::new(rig, "growing");
        growing.extend([0, 0, 0, 4]);
        growing.upload(rig).unwrap();
        rig.add_pass(fill("black", [0.0; 4]).to(out));
        for (words, x) in [(imported, 0), (imported, 1), (growing.handle(), 2), (growing.handle(), 3)] {
            rig.add_pass(show_words("show", words).scissor(x, 0, 1, 2).to(out));
        }
        rig.expect("r..b");
        let (revision, second) = (rig.plan_revision(), buffer(rig.gpu, &[2, 2, 0, 0]));
        rig.replace_buffer(imported, &second);
        rig.expect("gg.b");
        assert_eq!(rig.plan_revision(), revision);
        growing.slice_mut(2..4).unwrap().fill(7);
        growing.extend(0..1000);
        growing.upload(rig).unwrap();
        rig.expect("ggww");
    });
}

#[test]
fn a_growable_buffer_mirrors_any_sequence_of_changes() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (mut mirror, mut model) = (GrowableBuffer::<[u32; 3]>::new(&mut rig, "mirror"), Vec::new());
    let mut state = 1u32;
    let mut random = |below: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as usize % below.max(1)
    };
    // Few changes are written one by one, many are scattered by a shader, and most send everything.
    for changes in [3000, 5, 200, 0, 40, 5000, 100] {
        for _ in 0..changes {
            let (item, index) = ([random(999) as u32; 3], random(model.len()));
            match random(if model.len() < 2000 { 1 } else { 10 }) {
                0 => (mirror.push(item), model.push(item)).0,
                1 => assert_eq!(mirror.swap_remove(index), Some(model.swap_remove(index))),
                _ => (*mirror.get_mut(index).unwrap(), model[index]) = (item, item),
            }
        }
        mirror.upload(&mut rig).unwrap();
        assert_eq!(gpu.read_buffer::<[u32; 3]>(mirror.buffer())[..model.len()], model);
        assert!(mirror.buffer().size() <= 2 * 12 * 3000);
    }
    assert!(mirror.get_mut(model.len()).is_none());
}

#[test]
fn a_draw_takes_vertices_indices_arguments_and_materials() {
    let shader = "@group(1) @binding(0) var<uniform> tint: vec4f; @group(1) @binding(3) var image: texture_2d<f32>;
        @group(1) @binding(4) var nearest: sampler;
        @vertex fn corner(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
        @fragment fn plain() -> @location(0) vec4f { return tint; }
        @fragment fn textured() -> @location(0) vec4f { return tint.gbra + textureSample(image, nearest, vec2f()); }";
    each_variant(|rig| {
        let gpu = rig.gpu;
        let corners = buffer(gpu, bytemuck::cast_slice(&[-1f32, -1.0, 3.0, -1.0, -1.0, 3.0]));
        let (indices, arguments) = (buffer(gpu, &[0, 1, 2]), buffer(gpu, &[3, 1, 0, 0, 0]));
        let (out, arguments) = (rig.out, rig.import_buffer("arguments", &arguments));
        let image = gpu.target(Rgba8Unorm, [1, 1]).create_view(&Default::default());
        let materials = std::sync::Arc::new([RED, GREEN].map(|tint| {
            let tint = buffer(gpu, bytemuck::cast_slice(&tint));
            Material::new("material").bind("tint", &tint).bind("image", &image).bind("nearest", Sampler::NEAREST)
        }));
        rig.add_fn("meshes", move |d| {
            let pipeline = Pipeline::new(Shader::new("mesh", shader))
                .material(1)
                .vertex_buffer::<[f32; 2]>(&wgpu::vertex_attr_array![0 => Float32x2]);
            let node = Draw::new("meshes").color(out).indirect(arguments);
            let (corners, indices, materials) = (corners.clone(), indices.clone(), materials.clone());
            d.draw(
                node.pipelines(["plain", "textured"].map(|entry| pipeline.clone().fragment(entry))),
                move |_, recorder, _| {
                    recorder.set_vertex_buffer(0, &corners, 0);
                    recorder.set_index_buffer(&indices, 0, wgpu::IndexFormat::Uint32);
                    for column in 0..4 {
                        recorder.set_pipeline(column / 2);
                        recorder.set_material(1, &materials[column % 2]);
                        recorder.set_scissor(column as u32, 0, 1, 2);
                        match column {
                            0 => recorder.draw(0..3, 0..1),
                            1 => recorder.draw_indexed(0..3, 0, 0..1),
                            2 => recorder.draw_indirect(arguments, 0, 1),
                            _ => recorder.draw_indexed_indirect(arguments, 0, 1),
                        }
                    }
                    Ok(())
                },
            );
            Ok(())
        });
        rig.expect("rgbr");
    });
}
