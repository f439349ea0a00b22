//! Slices of 3D textures as attachments.

use crate::support::*;

/// Each column from the slice of its number.
fn show_slices(volume: TextureHandle) -> Pixel {
    let bindings = "@group(0) @binding(0) var volume: texture_3d<f32>;";
    Pixel::new("show", fragment(bindings, "textureLoad(volume, vec3i(at.x, 0, at.x), 0)")).bind("volume", volume)
}

#[test]
fn each_node_draws_and_clears_its_own_slice_and_the_rest_has_the_clear_value() {
    for mip in [0, 1] {
        each_variant(|rig| {
            let size = Texture::new(Rgba8Unorm).size(4 << mip, 2 << mip).volume(4 << mip).mips(mip + 1);
            let (out, depth) = (rig.out, rig.depth("depth"));
            let volume = rig.texture("volume", size.clear_color(BLUE)).mip(mip);
            rig.add_pass(fill("first", RED).to(volume.layer(0)));
            rig.paint(Draw::new("second").color(volume.layer(1).clear_to(WHITE)).depth(depth.clear()), RED, 0..1, 0.5);
            rig.paint(Draw::new("fourth").color(volume.layer(3)).depth(depth), GREEN, 0..4, 0.5);
            rig.add_pass(fill("again", GREEN).blend(ADD).to(volume.layer(0)));
            rig.add_pass(show_slices(volume).to(out));
            (0..2).for_each(|_| rig.expect("ywbg"));
            assert!(rig.report().unwrap().steps.iter().all(|step| step.executor_reason.is_none()));
        });
    }
}

#[test]
fn a_persistent_volume_keeps_the_slices_of_earlier_frames() {
    each_variant(|rig| {
        let (out, volume) = (rig.out, rig.texture("volume", color().volume(4).persistent()));
        let passes = [(1, RED), (2, GREEN)].map(|(z, color)| rig.add_pass(fill("slice", color).to(volume.layer(z))));
        rig.add_pass(show_slices(volume).to(out));
        for (first, columns) in [(true, ".r.."), (false, ".rg.")] {
            rig.set_enabled(passes[0], first);
            rig.set_enabled(passes[1], !first);
            rig.expect(columns);
        }
    });
}

#[test]
fn a_volume_is_attached_only_by_one_slice_that_it_has() {
    each_variant(|rig| {
        let volume = rig.texture("volume", color().volume(4).mips(2).persistent());
        let cases = [
            (volume, "`.layer(z)`"),
            (volume.layers(0..2), "`.layer(z)`"),
            (volume.layer(4), "0..4"),
            (volume.mip(1).layer(2), "0..2"),
        ];
        for (target, problem) in cases {
            let pass = rig.add_pass(fill("slice", RED).to(target));
            rig.expect_error(&["slice", "volume", problem]);
            rig.set_enabled(pass, false);
        }
    });
}
