//! Draws with a count buffer, and mesh and task shaders.

use crate::support::*;

/// Each six vertices cover a column.
const COLUMNS: &str = "
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        let corner = (0xb64u >> (2u * (i % 6u))) & 3u;
        return vec4f(f32(i / 6u + (corner & 1u)) / 2.0 - 1.0, f32(corner & 2u) - 1.0, 0.0, 1.0);
    }
    @fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";

/// A mesh workgroup covers a column, in the colour whose bits the buffer has there.
const MESHES: &str = "enable wgpu_mesh_shader;
    @group(0) @binding(0) var<storage> words: array<u32>;
    struct Corner { @builtin(position) position: vec4f, @location(0) color: vec4f }
    struct Triangle { @builtin(triangle_indices) corners: vec3u }
    struct Column {
        @builtin(vertex_count) corner_count: u32,
        @builtin(primitive_count) triangle_count: u32,
        @builtin(vertices) corners: array<Corner, 4>,
        @builtin(primitives) triangles: array<Triangle, 2>,
    }
    var<workgroup> column: Column;
    fn cover(x: u32) {
        column.corner_count = 4;
        column.triangle_count = 2;
        let color = vec4f((vec4u(words[x]) >> vec4u(0, 1, 2, 3)) & vec4u(1));
        for (var i = 0u; i < 4; i++) {
            column.corners[i] = Corner(vec4f(f32(x + (i & 1)) / 2.0 - 1.0, f32(i & 2) - 1.0, 0, 1), color);
        }
        column.triangles[0].corners = vec3u(0, 1, 2);
        column.triangles[1].corners = vec3u(2, 1, 3);
    }
    var<task_payload> first: u32;
    @task @payload(first) @workgroup_size(1) fn last_columns() -> @builtin(mesh_task_size) vec3u {
        first = 4 - words[4];
        return vec3u(words[4], 1, 1);
    }
    @mesh(column) @payload(first) @workgroup_size(1) fn after_task(@builtin(workgroup_id) id: vec3u) {
        cover(first + id.x);
    }
    @mesh(column) @workgroup_size(1) fn alone(@builtin(workgroup_id) id: vec3u) { cover(id.x); }
    @fragment fn paint(corner: Corner) -> @location(0) vec4f { return round(corner.color); }";

fn meshes(entry: &str) -> Pipeline {
    Pipeline::new(Shader::new("meshes", MESHES)).mesh(entry)
}

/// A buffer that a dispatch fills with these words, and then with the uniform.
fn written(rig: &mut Rig, words: &[u32], last: Uniform<u32>) -> BufferHandle {
    let buffer = rig.buffer("words", Buffer::of::<u32>(words.len() + 1));
    let bindings = "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
        @group(0) @binding(1) var<uniform> last: u32;";
    let body: String = words.iter().enumerate().map(|(at, word)| format!("words[{at}] = {word};")).collect();
    let shader = compute(bindings, &format!("{body} words[{}] = last;", words.len()));
    rig.add_pass(Dispatch::new("write", shader).bind("words", buffer.overwrite()).bind("last", last));
    buffer
}

#[track_caller]
fn expect_all_native(rig: &Rig) {
    assert!(rig.report().unwrap().steps.iter().all(|step| step.executor_reason.is_none()), "{}", rig.report().unwrap());
}

#[test]
fn a_count_buffer_limits_the_draws_and_is_limited_by_the_most() {
    Gpu::modern(|gpu| {
        for indexed in [false, true] {
            each_variant_on(gpu, |rig| {
                let arguments =
                    |column: u32| if indexed { vec![6, 1, 6 * column, 0, 0] } else { vec![6, 1, 6 * column, 0] };
                let list = buffer(gpu, &(0..4).flat_map(arguments).collect::<Vec<_>>());
                let indices = buffer(gpu, &Vec::from_iter(0..24));
                let (out, wanted) = (rig.out, rig.uniform("wanted", 0u32));
                let count = written(rig, &[9], wanted);
                let pipeline = Pipeline::new(Shader::new("columns", COLUMNS));
                let node = Draw::new("scene").color(out.clear()).pipeline(pipeline).indirect_count(count);
                rig.add_draw(node, move |recorder, _| {
                    recorder.set_index_buffer(&indices, 0, wgpu::IndexFormat::Uint32);
                    match indexed {
                        true => recorder.draw_indexed_indirect_count(&list, 0, count, 4, 3),
                        false => recorder.draw_indirect_count(&list, 0, count.range(4..), 0, 3),
                    }
                    Ok(())
                });
                for (count, columns) in [(2, "rr.."), (0, "...."), (4, "rrr."), (1, "r...")] {
                    rig.set(wanted, count);
                    rig.expect(columns);
                }
                expect_all_native(rig);
            });
        }
    });
}

#[test]
fn mesh_shaders_draw_directly_indirectly_and_after_a_task_shader() {
    type Case = (&'static str, fn(&mut Recorder, BufferHandle), [&'static str; 2]);
    // The four colours serve as indirect arguments too, and the last word as a count.
    let cases: [Case; 4] = [
        ("alone", |recorder, _| recorder.draw_mesh_tasks(3, 1, 1), ["rgb.", "rgb."]),
        ("after_task", |recorder, _| recorder.draw_mesh_tasks(1, 1, 1), ["...y", "..by"]),
        ("alone", |recorder, words| recorder.draw_mesh_tasks_indirect(words, 4, 1), ["rg..", "rg.."]),
        ("alone", |recorder, words| recorder.draw_mesh_tasks_indirect_count(words, 0, words, 16, 1), ["r...", "r..."]),
    ];
    Gpu::modern(|gpu| {
        for (entry, record, expected) in cases {
            each_variant_on(gpu, |rig| {
                let (out, last) = (rig.out, rig.uniform("last", 0u32));
                let words = written(rig, &[1, 2, 4, 3], last);
                let node = Draw::new("scene").color(out.clear()).bind("words", words).indirect_count(words);
                rig.add_draw(node.pipeline(meshes(entry)), move |recorder, _| {
                    record(recorder, words);
                    Ok(())
                });
                for (count, columns) in (1..).zip(expected) {
                    rig.set(last, count);
                    rig.expect(columns);
                }
                expect_all_native(rig);
            });
        }
    });
}

#[test]
fn mesh_stages_read_what_a_raw_node_has_written_and_before_it_writes_again() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let (out, words) = (rig.out, rig.buffer("words", Buffer::of::<u32>(5).persistent()));
            for (colors, target) in [([1, 1, 1, 1, 4], out.clear()), ([2, 2, 2, 2, 2], out)] {
                let source = buffer(gpu, &colors);
                rig.add_raw_encoder(Raw::new("upload").copy_to(words), move |encoder, frame| {
                    encoder.copy_buffer_to_buffer(&source, 0, frame.buffer(words)?, 0, 20);
                    Ok(())
                });
                let node = Draw::new("scene").color(target).bind("words", words).pipeline(meshes("after_task"));
                rig.add_draw(node, |recorder, _| {
                    recorder.draw_mesh_tasks(1, 1, 1);
                    Ok(())
                });
            }
            (0..2).for_each(|_| rig.expect("rrgg"));
        });
    });
}

#[test]
fn a_draw_must_suit_its_pipeline_its_buffers_and_the_limits() {
    type Case = (bool, fn(&mut Recorder, &wgpu::Buffer), &'static str);
    let cases: [Case; 8] = [
        (true, |recorder, _| recorder.draw(0..3, 0..1), "`draw_mesh_tasks`"),
        (true, |recorder, words| recorder.draw_indirect(words, 0, 1), "`draw_mesh_tasks`"),
        (false, |recorder, _| recorder.draw_mesh_tasks(1, 1, 1), "no mesh shader"),
        (true, |recorder, _| recorder.draw_mesh_tasks(u32::MAX, 1, 1), "workgroups"),
        (true, |recorder, _| recorder.draw_mesh_tasks(60_000, 60_000, 60_000), "workgroups"),
        (false, |recorder, words| recorder.draw_indirect_count(words, 0, words, 20, 1), "too few for 4"),
        (false, |recorder, words| recorder.draw_indirect_count(words, 0, words, 2, 1), "multiple of 4"),
        (false, |recorder, words| recorder.draw_indirect_count(words, 0, words, 0, 2), "too few for 32"),
    ];
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            for (is_mesh, record, problem) in cases {
                let (node, words) = (Draw::new("scene").color(rig.out), buffer(gpu, &[0; 5]));
                let node = match is_mesh {
                    true => node.bind("words", &words).pipeline(meshes("alone")),
                    false => node.pipeline(Pipeline::new(Shader::new("columns", COLUMNS))),
                };
                let pass = rig.add_draw(node, move |recorder, _| {
                    record(recorder, &words);
                    Ok(())
                });
                rig.expect_error(&["scene", problem]);
                rig.set_enabled(pass, false);
            }
        });
    });
}

#[test]
fn a_missing_feature_is_named_while_planning() {
    each_variant(|rig| {
        let (node, words) = (Draw::new("scene").color(rig.out), rig.buffer("words", Buffer::new(32).persistent()));
        let cases = [
            (node.clone().indirect_count(words), "Features::MULTI_DRAW_INDIRECT_COUNT"),
            (node.clone().bind("words", words).pipeline(meshes("alone")), "Features::EXPERIMENTAL_MESH_SHADER"),
        ];
        for (node, feature) in cases {
            let pass = rig.add_draw(node, |_, _| unreachable!("planning fails first"));
            rig.expect_error(&["scene", feature]);
            rig.set_enabled(pass, false);
        }
        // Nothing declares a static asset, so this one shows only at the draw.
        let asset = buffer(rig.gpu, &[0; 4]);
        rig.add_draw(node.pipeline(Pipeline::new(Shader::new("columns", COLUMNS))), move |recorder, _| {
            recorder.draw_indirect_count(&asset, 0, &asset, 0, 1);
            Ok(())
        });
        rig.expect_error(&["scene", "Features::MULTI_DRAW_INDIRECT_COUNT"]);
    });
}
