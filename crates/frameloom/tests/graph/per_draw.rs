//! Per-draw data, immediates and dynamic offsets.

use crate::support::*;

pub const QUAD: &str = "struct Quad { color: vec4f, left: f32, right: f32, depth: f32 }
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        let corner = (0xb64u >> (2u * i)) & 3u;
        let x = select(quad.left, quad.right, (corner & 1u) == 1u);
        return vec4f(x / 2.0 - 1.0, f32(corner & 2u) - 1.0, quad.depth, 1.0);
    }";
const UNIFORM: &str = "@group(0) @binding(0) var<uniform> quad: Quad;";
const IMMEDIATE: &str = "var<immediate> quad: Quad;";

/// Rectangles whose `quad` is declared by `head`, in the colour `value`.
pub fn quads(head: &str, value: &str) -> Pipeline {
    let text = format!("{head} {QUAD} @fragment fn shade() -> @location(0) vec4f {{ return {value}; }}");
    Pipeline::new(Shader::new("quads.wgsl", text))
}

fn column(recorder: &mut Recorder, color: [f32; 4], column: u32) {
    recorder.set("quad", quad(color, column..column + 1, 0.0));
    recorder.draw(0..6, 0..1);
}

/// The same commands for a uniform, for immediate data, and for a uniform that becomes immediate data.
fn with_each_kind(case: impl Fn(&mut Rig, &str)) {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| case(rig, IMMEDIATE));
        each_variant_on(gpu, |rig| case(rig, UNIFORM));
        each_variant(|rig| case(rig, UNIFORM));
    });
}

#[test]
fn each_draw_gets_its_own_value_whole_or_by_field() {
    with_each_kind(|rig, head| {
        let node = Draw::new("quads").color(rig.out.clear()).per_draw("quad");
        let node = node.pipelines([quads(head, "quad.color"), quads(head, "quad.color.gbra")]);
        rig.add_draw(node, |recorder, _| {
            recorder.set("quad.color", RED);
            recorder.set("quad.right", 1f32);
            recorder.draw(0..6, 0..1);
            column(recorder, GREEN, 1);
            recorder.set("quad.left", 2f32);
            recorder.set("quad.right", 3f32);
            recorder.draw(0..6, 0..1);
            recorder.set("quad", quad(RED, 3..4, 0.0));
            recorder.set_pipeline(1);
            recorder.draw(0..6, 0..1);
            Ok(())
        });
        rig.expect("rggb");
        rig.expect("rggb");
    });
}

#[test]
fn a_run_of_like_values_ends_with_another_name_pipeline_or_type() {
    with_each_kind(|rig, head| {
        let head = format!("{head} @group(1) @binding(0) var<uniform> gain: Quad;");
        let node = Draw::new("quads").color(rig.out.clear()).per_draw("quad").per_draw("gain");
        let node = node.pipelines(["quad.color * gain.color", "quad.color.gbra"].map(|value| quads(&head, value)));
        let pass = rig.add_draw(node.clone(), |recorder, _| {
            recorder.set("gain", quad(WHITE, 0..0, 0.0));
            column(recorder, RED, 0);
            column(recorder, GREEN, 1);
            recorder.set("gain", quad(RED, 0..0, 0.0));
            column(recorder, WHITE, 2);
            recorder.set("quad", quad(RED, 3..4, 0.0));
            recorder.set_pipeline(1);
            recorder.draw(0..6, 0..1);
            Ok(())
        });
        rig.expect("rgrb");
        rig.remove_pass(pass);
        rig.add_draw(node, |recorder, _| {
            recorder.set("gain", quad(WHITE, 0..0, 0.0));
            column(recorder, RED, 0);
            for _ in 0..2 {
                recorder.set("quad", [0f32; 1024]);
                recorder.draw(0..6, 0..1);
            }
            Ok(())
        });
        rig.expect_error(&["quads", "quad", "4096"]);
    });
}

struct Crowd {
    out: TextureHandle,
    head: String,
    count: u32,
    last: [f32; 4],
}

impl Pass for Crowd {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let head = format!("{} @group(0) @binding(1) var<uniform> gain: f32;", self.head);
        let node = Draw::new("crowd").color(self.out.clear()).per_draw("quad").uniform("gain", 1f32);
        d.draw(node.pipeline(quads(&head, "gain * quad.color")), |this, recorder, _| {
            column(recorder, RED, 0);
            (0..this.count).for_each(|index| column(recorder, if index + 1 == this.count { GREEN } else { WHITE }, 1));
            column(recorder, this.last, 2);
            Ok(())
        });
        Ok(())
    }
}

#[test]
fn any_number_of_draws_has_room_and_changes_need_no_plan() {
    with_each_kind(|rig, head| {
        let crowd = Crowd { out: rig.out, head: head.into(), count: 1, last: BLUE };
        let crowd = rig.add_pass(crowd);
        (0..3).for_each(|_| rig.expect("rgb."));
        for (count, last, columns) in [(700, WHITE, "rgw."), (0, RED, "r.r."), (70, BLUE, "rgb.")] {
            (rig[crowd].count, rig[crowd].last) = (count, last);
            rig.expect_without_planning(columns);
        }
    });
}

#[test]
fn per_draw_data_that_is_missing_or_does_not_fit_is_refused() {
    with_each_kind(|rig, head| {
        type Case = (fn(&mut Recorder), &'static [&'static str]);
        let cases: [Case; 5] = [
            (|_| {}, &["quad", "call `set`"]),
            (|recorder| recorder.set("qaud", 1f32), &["qaud", "per_draw"]),
            (|recorder| recorder.set("quad", RED), &["quad", "16 bytes", "`right: f32` at 20"]),
            (|recorder| recorder.set("quad.colour", RED), &["colour", "color"]),
            (|recorder| recorder.set("quad.left", 1), &[".left", "i32"]),
        ];
        for (mistake, words) in cases {
            let node = Draw::new("quads").color(rig.out).per_draw("quad").pipeline(quads(head, "quad.color"));
            let pass = rig.add_draw(node, move |recorder, _| {
                mistake(recorder);
                recorder.draw(0..6, 0..1);
                Ok(())
            });
            assert!(rig.expect_error(words).to_string().contains("quads"));
            rig.remove_pass(pass);
        }
    });
}

#[test]
fn pixel_and_dispatch_nodes_take_immediate_data_like_uniforms() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let (out, words) = (rig.out, rig.buffer("words", Buffer::new(16)));
            let head = "struct Put { at: u32, word: u32 } var<immediate> put: Put;
                @group(0) @binding(0) var<storage, read_write> words: array<u32>;";
            let put = Dispatch::new("put", compute(head, "words[put.at] = put.word;")).bind("words", words);
            // Enough of them that the Vulkan executor would replay the step.
            let puts = [0, 1, 2, 3].map(|at| rig.add_pass(put.clone().uniform("put", [at, 1u32])));
            let scene = rig.color("scene");
            rig.add_pass(show_words("show", words).to(scene));
            let added = rig.uniform("added", [0f32; 4]);
            let add = fragment(&format!("{SOURCE} var<immediate> added: vec4f;"), "textureLoad(source, at, 0) + added");
            rig.add_pass(Pixel::new("add", add).bind("source", scene).bind("added", added).to(out));
            (0..3).for_each(|_| rig.expect("rrrr"));
            rig[puts[2]].set("put.word", 2u32);
            rig.expect("rrgr");
            rig.set(added, BLUE);
            rig.expect("mmcm");
        });
    });
}

/// A quad every 256 bytes.
fn spaced_quads(gpu: &Gpu, colors: &[[f32; 4]]) -> wgpu::Buffer {
    let mut words = vec![0; 64 * colors.len()];
    for ((column, &color), words) in (0..).zip(colors).zip(words.chunks_mut(64)) {
        words[..8].copy_from_slice(&quad(color, column..column + 1, 0.0).map(f32::to_bits));
    }
    buffer(gpu, &words)
}

#[test]
fn dynamic_offsets_move_through_assets_graph_buffers_and_materials() {
    for (in_graph, in_material) in [(false, false), (true, false), (false, true), (true, true)] {
        each_variant(|rig| {
            let asset = spaced_quads(rig.gpu, &[WHITE, RED, GREEN, BLUE]);
            let (import, copy) = (rig.import_buffer("import", &asset), rig.buffer("copy", Buffer::new(1024)));
            let given: Binding = if in_graph { copy.range(256..).into() } else { asset.slice(256..288).into() };
            rig.add_pass(Transfer::new("copy").copy(import, copy));
            let material = Material::new("quads").bind("quad", given.clone());
            let (node, pipeline) = (Draw::new("quads").color(rig.out.clear()), quads(UNIFORM, "quad.color"));
            let node = match in_material {
                true => node.materials([&material]).pipeline(pipeline.material(0)),
                false => node.bind("quad", given).pipeline(pipeline),
            };
            rig.add_draw(node.dynamic_offset("quad"), move |recorder, _| {
                if in_material {
                    recorder.set_material(0, &material);
                }
                recorder.draw(0..6, 0..1);
                recorder.set_offset("quad", 512);
                recorder.draw(0..6, 0..1);
                Ok(())
            });
            rig.expect(".r.b");
        });
    }
}

#[test]
fn a_uniform_moves_a_pixel_nodes_range_and_bad_offsets_are_refused() {
    each_variant(|rig| {
        let (out, offset) = (rig.out, rig.uniform("offset", 0u32));
        let colors = spaced_quads(rig.gpu, &[RED, GREEN]);
        let shader = fragment("@group(0) @binding(0) var<storage> color: vec4f;", "color");
        rig.add_pass(Pixel::new("tint", shader).bind("color", &colors).offset_by("color", offset).to(out));
        (0..3).for_each(|_| rig.expect("rrrr"));
        rig.set(offset, 256);
        rig.expect_without_planning("gggg");
        rig.set(offset, 4);
        rig.expect_error(&["tint", "color", "multiple of 256"]);
        rig.set(offset, 512);
        rig.expect_error(&["tint", "color", "512 bytes", "528"]);
    });
}
