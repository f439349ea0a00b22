//! Initial contents.

use crate::support::*;

fn texels(colors: &[[f32; 4]]) -> Vec<[u8; 4]> {
    colors.iter().map(|color| color.map(|channel| (255.0 * channel) as u8)).collect()
}

#[test]
fn a_buffer_starts_with_its_values_and_again_after_a_reset_or_on_a_new_device() {
    let second = Gpu::new();
    each_variant(|rig| {
        let (out, words) = (rig.out, rig.buffer("words", Buffer::new(16).persistent()));
        rig.set_initial(words, &[1u32, 2, 3]);
        let step = compute("@group(0) @binding(0) var<storage, read_write> w: array<u32>;", "w[0] += 1u;");
        rig.add_pass(show_words("show", words).to(out));
        rig.add_pass(Dispatch::new("step", step).bind("w", words));
        rig.expect("rgy.");
        rig.set_initial(words, &[1u32, 2, 3]);
        rig.expect("ggy.");
        rig.reset(words);
        rig.expect("rgy.");
        rig.set_initial(words, &[4u8]);
        rig.expect("b...");
        rig.replace_device(&second.device, &second.queue);
        let target = second.target(Rgba8Unorm, SIZE);
        rig.render(&(), &target).unwrap();
        assert_eq!(second.read_pixels(&target)[0][..3], BLUE[..3]);
    });
}

#[test]
fn a_history_has_them_as_its_previous_version() {
    each_variant(|rig| {
        let (out, cells) = (rig.out, Texture::new(Rgba8Unorm).size(4, 1).history());
        let cells = rig.texture_with("cells", cells, &texels(&[RED, GREEN, BLUE, WHITE]));
        let turn = effect("turn", cells.previous(), "textureLoad(source, vec2i((at.x + 1) % 4, 0), 0)");
        let turn = rig.add_pass(turn.to(cells));
        let shown = rig.add_pass(show("show", cells).to(out));
        rig.expect("gbwr");
        rig.expect("bwrg");
        rig.reset(cells);
        rig.expect("gbwr");
        for enabled in [false, true] {
            rig.set_enabled(turn, enabled);
            rig.set_enabled(shown, enabled);
            rig.frame();
        }
        rig.expect("bwrg");
    });
}

#[test]
fn mips_and_layers_start_and_are_reset_by_themselves() {
    each_variant(|rig| {
        let layers = Texture::new(R8Uint).size(2, 1).mips(2).layers(2).clear_color([9.0; 4]).persistent();
        let layers = rig.texture("layers", layers);
        rig.set_initial(layers, &[1u8, 2, 3, 4]);
        rig.set_initial(layers.mip(1).layer(1), &[5u8]);
        let clear = rig.add_pass(Transfer::new("clear").clear(layers.mip(0)));
        let [first, second] = [0, 1].map(|mip| rig.add_pass(Readback::new(layers.mip(mip)).every_frame()));
        let read = |rig: &mut Rig| {
            rig.frame();
            [rig[first].wait().unwrap().bytes, rig[second].wait().unwrap().bytes].concat()
        };
        assert_eq!(read(rig), [9, 9, 9, 9, 9, 5]);
        rig.remove_pass(clear);
        rig.reset(layers.layer(1));
        assert_eq!(read(rig), [9, 9, 3, 4, 9, 5]);
    });
}

#[test]
fn the_last_of_contents_that_overlap_count_even_if_they_were_given_before() {
    each_variant(|rig| {
        let texture = rig.texture_with("pair", Texture::new(R8Unorm).size(1, 1).layers(2), &[1_u8, 2]);
        let readback = rig.add_pass(Readback::new(texture).every_frame());
        let calls: [(_, &[u8], _); 4] = [
            (texture.layer(1), &[9], [1, 9]),
            (texture, &[3, 4], [3, 4]),
            (texture.layer(1), &[9], [3, 9]),
            (texture, &[3, 4], [3, 4]),
        ];
        for (part, values, expected) in calls {
            rig.set_initial(part, values);
            rig.frame();
            assert_eq!(rig[readback].wait().unwrap().bytes, expected);
        }
    });
}

#[test]
fn a_private_resource_keeps_what_it_has_become_when_its_pass_declares_again() {
    each_variant(|rig| {
        let out = rig.out;
        let pass = rig.add_fn("counter", move |d| {
            let words = d.buffer_with("words", &[1u32, 0, 0, 4]);
            let step = compute("@group(0) @binding(0) var<storage, read_write> w: array<u32>;", "w[0] += 1u;");
            d.pixel(show_words("show", words).to(out));
            d.dispatch(Dispatch::new("step", step).bind("w", words));
            Ok(())
        });
        rig.expect("r..b");
        rig.declare_again(pass);
        rig.expect("g..b");
    });
}

#[test]
fn new_contents_reach_a_still_picture() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        let table = rig.texture_with("table", color().size(1, 1), &texels(&[RED]));
        rig.add_pass(show("look up", table).to(scene));
        rig.add_pass(show("show", scene).to(out));
        (0..20).for_each(|_| rig.expect("rrrr"));
        rig.set_initial(table, &texels(&[GREEN]));
        rig.expect("gggg");
    });
}

#[test]
fn contents_that_do_not_fit_are_refused_until_they_do() {
    each_variant(|rig| {
        let (out, words) = (rig.out, rig.buffer("words", Buffer::new(16)));
        rig.set_initial(words, &[1u32; 4]);
        rig.add_pass(show_words("show", words).to(out));
        rig.expect_error(&["words", "persistent()"]);
        rig.set_buffer(words, Buffer::new(16).persistent());
        rig.expect("rrrr");
        rig.set_initial(words, &[2u32; 5]);
        rig.expect_error(&["words", "16 of their 20 bytes"]);
        rig.set_initial(words, &[2u32; 4]);
        rig.expect("gggg");
        let short = rig.texture_with("short", color(), &texels(&[RED]));
        refused(rig, show("show", short).to(out), &["short", "32 bytes", "4x2"]);
        let depth = rig.texture_with("depth", Texture::new(Depth32Float), &[0f32; 8]);
        refused(rig, show_depth("show", depth).to(out), &["depth", "cannot be uploaded"]);
    });
}
