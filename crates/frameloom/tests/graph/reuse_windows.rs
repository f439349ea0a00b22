//! Reuse and `would_change` where several outputs take turns.

use crate::support::*;

/// The bytes of one window's picture.
const PICTURE: u64 = 32 * 32 * 4;

struct Window {
    output: TextureHandle,
    target: wgpu::Texture,
    source: PassHandle<Pixel>,
}

/// Each has a source, a filter and a last step of its own.
fn add_windows(rig: &mut Rig, count: usize) -> Vec<Window> {
    let window = |_| {
        let output = rig.add_output("window", Rgba8Unorm);
        let [scene, filtered] =
            ["scene", "filtered"].map(|it| rig.texture(it, Texture::new(Rgba8Unorm).size_of(output)));
        let source = rig.add_pass(fill("source", RED).to(scene));
        rig.add_pass(show("filter", scene).to(filtered));
        rig.add_pass(show("last", filtered).to(output));
        Window { output, target: rig.gpu.target(Rgba8Unorm, [32, 32]), source }
    };
    (0..count).map(window).collect()
}

fn targets<'a>(windows: &'a [Window], chosen: &[usize]) -> Vec<(TextureHandle, Target<'a>)> {
    chosen.iter().map(|&index| (windows[index].output, (&windows[index].target).into())).collect()
}

/// Draws each set of windows in turn where that would change something, and says whether any did.
fn round(rig: &mut Rig, windows: &[Window], turns: &[&[usize]]) -> bool {
    let mut drew = false;
    for chosen in turns {
        if rig.would_change_any(&(), &mut targets(windows, chosen)).unwrap() {
            rig.render_to(&(), &mut targets(windows, chosen)).unwrap();
            drew = true;
        }
    }
    drew
}

#[test]
fn windows_rest_whether_they_are_drawn_alone_or_together_and_wake_for_a_change() {
    let patterns: [&[&[usize]]; 3] = [&[&[0], &[1]], &[&[0], &[0, 1]], &[&[0, 1], &[0], &[1]]];
    for turns in patterns {
        each_variant(|rig| {
            let mut windows = add_windows(rig, 2);
            for (color, letter) in [(GREEN, "g"), (BLUE, "b")] {
                rig[windows[0].source].set("color", color);
                let rests = (0..8).any(|_| !round(rig, &windows, turns));
                // Without culling, each window's frame runs the other's passes too.
                assert!(rests || !rig.settings().optimizations.cull, "{turns:?} never rest");
                assert_eq!(rig.columns(&windows[0].target), letter.repeat(32));
            }
            windows[1].target = rig.gpu.target(Rgba8Unorm, [32, 32]);
            assert!(round(rig, &windows, turns));
            assert_eq!(rig.columns(&windows[1].target), "r".repeat(32));
        });
    }
}

#[test]
fn windows_in_turn_are_all_reused_as_far_as_one_budget_goes() {
    let gpu = Gpu::new();
    for (count, kept) in [(3, 3), (12, 12), (6, 2)] {
        let rig = &mut Rig::new(&gpu);
        rig.settings_mut().reuse_budget = Some(kept * PICTURE);
        let (windows, mut reused) = (add_windows(rig, count), 0);
        for frame in 0..20 * count {
            rig.render_to(&(), &mut targets(&windows, &[frame % count])).unwrap();
            reused += u64::from(frame >= 19 * count && rig.ran() == ["last"]);
        }
        assert_eq!(reused, kept, "of {count}");
        assert!(rig.allocated_bytes() <= (kept + 2) * PICTURE, "{} bytes", rig.allocated_bytes());
    }
}
