//! Sizes that take turns, and a render scale that moves.

use crate::{background::Pool, steady::live_textures, support::*};

/// Two textures at the render size, neither of which fuses away.
fn add_passes(rig: &mut Rig) {
    let [first, second] = ["first", "second"].map(|name| rig.texture(name, Texture::new(Rgba8Unorm)));
    let out = rig.out;
    rig.settings_mut().optimizations.reuse = false;
    rig.add_pass(fill("fill", RED).to(first));
    rig.add_pass(show("pass on", first).to(second));
    rig.add_pass(show("show", second).to(out));
}

/// Paints the left half, whose width it asks for while it declares.
struct LeftHalf(TextureHandle);

impl Pass for LeftHalf {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let [width, height] = d.size(self.0);
        d.pixel(fill("left", GREEN).scissor(0, 0, width / 2, height).to(self.0));
        Ok(())
    }
}

#[test]
fn one_plan_serves_every_size_even_if_a_pass_declares_again() {
    each_variant(|rig| {
        add_passes(rig);
        let out = rig.out;
        rig.add_pass(LeftHalf(out));
        rig.frame();
        assert!(!rig.report().unwrap().refitted);
        for (half, height) in [(3, 5), (1000, 2), (1, 1), (17, 900)] {
            rig.resize([2 * half as u32, height]);
            rig.expect(&("g".repeat(half) + &"r".repeat(half)));
            assert_eq!(rig.report().unwrap().refitted, rig.settings().optimizations.refit);
        }
    });
}

#[test]
fn render_scales_share_one_plan_and_scale_1_has_its_own() {
    each_variant(|rig| {
        add_passes(rig);
        rig.resize([64, 32]);
        for (scale, is_refitted) in [(0.5, false), (0.75, true), (1.0, false), (2.0, true), (0.1, true)] {
            rig.set_render_scale(scale);
            rig.expect(&"r".repeat(64));
            assert_eq!(rig.report().unwrap().refitted, is_refitted && rig.settings().optimizations.refit, "{scale}");
        }
        rig.set_render_scale(4096.0);
        rig.expect_error(&["first", "past the device's limit"]);
    });
}

#[test]
fn tasks_free_the_textures_of_old_sizes_and_a_pool_that_stalls_holds_few() {
    each_variant(|rig| {
        add_passes(rig);
        let pool = Pool::of(rig);
        let mut held = Vec::new();
        for width in 100..124 {
            rig.resize([width, 8]);
            rig.wait_for_compiles();
            rig.frame();
            held.push(live_textures(rig.gpu));
        }
        assert!(held[4..].iter().all(|&count| count == held[4]), "{held:?}");
        pool.run();
        assert!(live_textures(rig.gpu) < held[4]);
    });
}

#[test]
fn sizes_that_take_turns_keep_their_memory_until_they_stop() {
    each_variant(|rig| {
        add_passes(rig);
        let targets = [256, 384, 512, 640].map(|side| rig.gpu.target(Rgba8Unorm, [side, 64]));
        let mut bytes = Vec::new();
        for target in targets.iter().cycle().take(20) {
            rig.render(&(), target).unwrap();
            assert_eq!(rig.columns(target), "r".repeat(target.width() as usize));
            bytes.push(rig.allocated_bytes());
        }
        assert!(bytes[8..].iter().all(|&held| held == bytes[8]), "{bytes:?}");
        (0..10).for_each(|_| _ = rig.render(&(), &targets[0]).unwrap());
        assert!(rig.allocated_bytes() < bytes[8], "{} of {bytes:?}", rig.allocated_bytes());
    });
}

#[test]
fn sizes_keep_their_memory_if_two_views_share_one_or_a_pass_declares_again() {
    for (widths, declares) in [(&[64, 80, 64, 96, 112, 128, 144, 160][..], false), (&[64, 80, 96], true)] {
        each_variant(|rig| {
            add_passes(rig);
            let out = rig.out;
            declares.then(|| rig.add_pass(LeftHalf(out)));
            let targets: Vec<_> = widths.iter().map(|&width| rig.gpu.target(Rgba8Unorm, [width, 64])).collect();
            let mut bytes = Vec::new();
            for target in targets.iter().cycle().take(6 * widths.len()) {
                rig.render(&(), target).unwrap();
                bytes.push(rig.allocated_bytes());
            }
            let settled = &bytes[4 * widths.len()..];
            assert!(settled.iter().all(|&held| held == settled[0]), "{bytes:?}");
            (0..20).for_each(|_| _ = rig.render(&(), &targets[0]).unwrap());
            assert!(rig.allocated_bytes() <= bytes[0] * 5 / 4, "{} of {bytes:?}", rig.allocated_bytes());
        });
    }
}

#[test]
fn a_window_that_is_dragged_holds_two_sizes_at_most() {
    each_variant(|rig| {
        add_passes(rig);
        rig.resize([512, 256]);
        rig.frame();
        let largest = rig.allocated_bytes();
        for width in (256..512).step_by(16).rev() {
            rig.resize([width, 256]);
            rig.frame();
            assert!(rig.allocated_bytes() <= 2 * largest);
        }
    });
}

#[cfg(feature = "vulkan")]
#[test]
fn render_scales_share_one_heap_that_shrinks_once_the_scale_settles() {
    let gpu = Gpu::new();
    if gpu.adapter.get_info().backend != wgpu::Backend::Vulkan {
        return;
    }
    let rig = &mut Rig::new(&gpu);
    vulkan(rig);
    add_passes(rig);
    rig.resize([512, 256]);
    rig.settings_mut().evict_after = 60;
    let frame_at = |rig: &mut Rig, step: u32| {
        rig.set_render_scale(0.5 + (step % 24) as f32 / 46.0);
        rig.expect(&"r".repeat(512));
        (rig.allocated_bytes(), live_textures(rig.gpu))
    };
    // From below, so that each scale outgrows the heap of the one before.
    (0..48).for_each(|step| _ = frame_at(rig, step));
    let held = frame_at(rig, 0);
    assert!((1..48).all(|step| frame_at(rig, step * 7) == held));

    let mut fresh = Rig::new(&gpu);
    vulkan(&mut fresh);
    add_passes(&mut fresh);
    fresh.resize([512, 256]);
    assert!(held.0 <= frame_at(&mut fresh, 23).0 * 5 / 4);
    // Two low scales hold the heap together.
    (0..64).for_each(|step| _ = frame_at(rig, step % 2));
    assert!(rig.allocated_bytes() < held.0 / 2);
}
