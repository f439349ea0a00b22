//! Ranges of buffers and regions of textures.

use crate::{per_draw::quads, support::*};

fn read(rig: &mut Rig, source: impl Into<ResourceRegion>) -> ReadbackData {
    let readback = rig.add_pass(Readback::new(source).every_frame());
    rig.frame();
    let data = rig[readback].wait().unwrap();
    rig.remove_pass(readback);
    data
}

#[test]
fn ranges_of_buffers_are_copied_cleared_and_read_back() {
    each_variant(|rig| {
        let numbers = buffer(rig.gpu, &[1, 2, 3, 4, 5, 6]);
        let (numbers, words) = (rig.import_buffer("numbers", &numbers), rig.buffer("words", Buffer::new(24)));
        rig.add_pass(Transfer::new("all").copy(numbers, words));
        let parts = Transfer::new("parts").copy(numbers.range(16..), words.overwrite().range(..4));
        rig.add_pass(parts.clear(words.range(8..16)).copy(numbers, words.range(20..)));
        assert_eq!(read(rig, words).to_vec::<u32>(), [5, 2, 0, 0, 5, 1]);
        assert_eq!(read(rig, words.range(4..=11)).to_vec::<u32>(), [2, 0]);
    });
}

#[test]
fn a_shader_that_overwrites_a_range_leaves_the_rest() {
    each_variant(|rig| {
        let ones = buffer(rig.gpu, &[1; 132]);
        let (out, ones, words) = (rig.out, rig.import_buffer("ones", &ones), rig.buffer("words", Buffer::new(528)));
        rig.add_pass(Transfer::new("fill").copy(ones, words));
        let write =
            compute("@group(0) @binding(0) var<storage, read_write> w: array<u32>;", "w[id.x] = arrayLength(&w);");
        rig.add_pass(Dispatch::new("write", write).bind("w", words.overwrite().range(256..264)).groups(2, 1, 1));
        rig.add_pass(show_words("show", words.range(256..)).to(out));
        rig.expect("ggrr");
    });
}

#[test]
fn regions_of_textures_are_copied_cleared_and_read_back() {
    each_variant(|rig| {
        let (out, stripes) = (rig.out, rig.color("stripes"));
        let words = buffer(rig.gpu, &[1, 2, 4, 7]);
        rig.add_pass(show_words("stripes", &words).to(stripes));
        rig.add_pass(fill("ground", RED).to(out));
        let moves = Transfer::new("moves").copy(stripes.region(2, 0, 2, 2), out.region(0, 0, 1, 2));
        rig.add_pass(moves.clear(out.clear_to(GREEN).region(2, 0, 1, 2)));
        rig.expect("brgr");

        let rows = rig.buffer("rows", Buffer::new(1024));
        rig.add_pass(Transfer::new("out").copy(stripes.region(3, 0, 1, 2), rows.range(8..).rows(512)));
        rig.add_pass(Transfer::new("back").copy(rows.range(8..).rows(512), out.region(3, 0, 1, 2)));
        rig.expect("brgw");
        assert_eq!(read(rig, rows.range(520..524)).bytes, [255, 255, 255, 0]);

        let pick = rig.add_pass(Readback::new(out.region(0, 1, 1, 1)).every_frame());
        for (source, rgb) in [(out.region(2, 1, 1, 1), [0, 255, 0]), (stripes.region(2, 0, 1, 1), [0, 0, 255])] {
            rig[pick].set_source(source);
            rig.frame();
            let data = rig[pick].wait().unwrap();
            assert_eq!((data.size, &data.bytes[..3]), ([1; 3], &rgb[..]));
        }
    });
}

#[test]
fn boxes_of_volumes_and_rectangles_of_layers() {
    each_variant(|rig| {
        let (volume, layers) = (Texture::new(R8Uint).size(2, 1).volume(3), Texture::new(R8Uint).size(2, 1).layers(3));
        let (volume, layers) = (rig.texture("volume", volume.persistent()), rig.texture("layers", layers.persistent()));
        let clears = Transfer::new("clears").clear(volume.clear_to([7.0; 4]).region_3d([1, 0, 1], [1, 1, 2]));
        rig.add_pass(clears.clear(layers.layers(0..2).clear_to([9.0; 4]).region(0, 0, 1, 1)));
        assert_eq!(read(rig, volume).bytes, [0, 0, 0, 7, 0, 7]);
        let slice = volume.region_3d([0, 0, 2], [2, 1, 1]);
        match rig.is_gl() {
            true => drop(refused(rig, Readback::new(slice).every_frame(), &["GL", "first slice"])),
            false => assert_eq!(read(rig, slice).bytes, [0, 7]),
        }
        assert_eq!(read(rig, layers.layers(1..3).region(0, 0, 1, 1)).bytes, [9, 0]);
    });
}

#[test]
fn draws_take_vertices_and_indices_from_ranges_and_may_leave_a_slot_empty() {
    each_variant(|rig| {
        let shader = Shader::new(
            "test.wgsl",
            "@vertex fn place(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0.0, 1.0); }
            @fragment fn shade() -> @location(0) vec4f { return vec4f(1.0); }",
        );
        let corners = buffer(rig.gpu, &[9f32, 9.0, 0.0, -9.0, 9.0, 0.0, 0.0, 9.0].map(f32::to_bits));
        let (corners, indices) = (rig.import_buffer("corners", &corners), buffer(rig.gpu, &[0, 0, 1, 2]));
        let pipeline =
            Pipeline::new(shader).no_buffer().vertex_buffer::<[f32; 2]>(&wgpu::vertex_attr_array![0 => Float32x2]);
        let node = Draw::new("half").color(rig.out.clear()).vertices(corners).pipeline(pipeline);
        let draw = move |end| {
            let indices = indices.clone();
            move |recorder: &mut Recorder, _: &Frame<()>| {
                recorder.set_vertex_buffer(1, corners.range(4..32), 4);
                recorder.set_index_buffer(indices.slice(4..end), 0, wgpu::IndexFormat::Uint32);
                recorder.draw_indexed(0..3, 0, 0..1);
                Ok(())
            }
        };
        rig.add_draw(node.clone(), draw(16));
        rig.expect("..ww");
        rig.add_draw(node, draw(12));
        rig.expect_error(&["half", "indices up to 3", "hold 2"]);
    });
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    each_variant(|rig| {
        let (out, words) = (rig.out, rig.buffer("words", Buffer::new(512).persistent()));
        let [a, b] = ["a", "b"].map(|name| rig.texture(name, color().mips(2).persistent()));
        let depth = rig.texture("depth", Texture::new(Depth32Float).persistent());
        let node = || Transfer::new("part");
        refused(rig, node().clear(words.range(4..516)), &["part", "512 bytes", "516"]);
        refused(rig, node().clear(words.range(2..6)), &["part", "multiples of 4"]);
        refused(rig, node().clear(words.range(8..8)), &["part", "empty"]);
        refused(rig, node().clear(a.region(3, 0, 2, 1)), &["part", "[4, 2, 1]"]);
        refused(rig, node().clear(a.region_3d([0; 3], [1; 3])), &["part", "3D"]);
        refused(rig, node().clear(depth.region(0, 0, 1, 1)), &["part", "depth", "scissor"]);
        refused(rig, node().copy(a.mips(0..2), words), &["part", "one mip"]);
        refused(rig, node().copy(a, words.range(..).rows(100)), &["part", "256"]);
        refused(rig, node().copy(a, b.clear().region(0, 0, 1, 1)), &["part", "clear all"]);
        refused(rig, node().clear(b.region(0, 0, 2, 2)).copy(a, b.region(1, 1, 1, 1)), &["part", "same place"]);
        refused(rig, show_words("show", words.range(4..)).to(out), &["show", "words", "multiple of 256"]);
        refused(rig, Readback::new(a.mips(0..2)).every_frame(), &["one mip"]);
        let pipeline = quads("@group(0) @binding(0) var<uniform> quad: Quad;", "quad.color");
        rig.add_draw(Draw::new("short").color(out).bind("quad", words.range(..16)).pipeline(pipeline), |_, _| Ok(()));
        rig.expect_error(&["short", "16 bytes", "32"]);
    });
}
