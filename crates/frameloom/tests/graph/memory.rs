//! What nothing needs is freed, a frame that fits gets its memory, and costs grow no faster than the frame.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::support::*;

const BIG: u64 = 256 * 256 * 4;

fn big() -> Texture {
    color().size(256, 256)
}

#[test]
fn a_frame_that_fits_the_budget_takes_the_memory_of_what_the_last_one_used() {
    for texture in [big(), big().cached(), big().history()] {
        each_variant(|rig| {
            rig.settings_mut().memory_budget = Some(if texture == big().history() { 5 * BIG / 2 } else { 3 * BIG / 2 });
            let out = rig.out;
            let levels = [RED, GREEN, BLUE].map(|color| {
                let level = rig.texture("level", texture);
                [rig.add_pass(fill("bake", color).to(level)), rig.add_pass(show("show", level).to(out))]
            });
            for (shown, columns) in [(0, "rrrr"), (1, "gggg"), (2, "bbbb"), (0, "rrrr")] {
                for (level, passes) in levels.into_iter().enumerate() {
                    passes
                        .into_iter()
                        .for_each(|pass| rig.set_enabled(pass, level == shown || texture == big().cached()));
                    rig.set_enabled(passes[1], level == shown);
                }
                if texture == big().cached() && !rig.settings().optimizations.cull {
                    return;
                }
                (0..3).for_each(|_| rig.expect(columns));
            }
        });
    }
}

#[test]
fn a_lower_budget_applies_at_once() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.texture("scene", big()));
        rig.add_pass(fill("plain", BLUE).to(out));
        let fancy = [fill("fill", RED).to(scene), show("show", scene).to(out)].map(|pass| rig.add_pass(pass));
        rig.expect("rrrr");
        fancy.into_iter().for_each(|pass| rig.set_enabled(pass, false));
        rig.expect("bbbb");
        rig.settings_mut().memory_budget = Some(1000);
        rig.expect("bbbb");
        assert_eq!(rig.allocated_bytes(), 0);
    });
}

#[test]
fn memory_is_freed_while_frames_fail_or_are_skipped() {
    for fails in [false, true] {
        each_variant(|rig| {
            rig.settings_mut().evict_after = 3;
            let (out, scene, cache) = (rig.out, rig.texture("scene", big()), rig.texture("cache", big().cached()));
            rig.add_pass(fill("bake", RED).to(cache));
            rig.add_pass(show("scene", cache).to(scene));
            rig.add_pass(show("show", scene).to(out));
            rig.expect("rrrr");
            let broken = rig.add_fn("broken", move |_| if fails { Err("no".into()) } else { Ok(()) });
            let target = rig.target.clone();
            for _ in 0..12 {
                let outcome = if fails { rig.render(&(), &target) } else { rig.render(&(), &mut Minimised) };
                assert_eq!(outcome.ok(), (!fails).then_some(Outcome::Skipped));
            }
            assert_eq!(rig.allocated_bytes(), 0);
            rig.remove_pass(broken);
            rig.expect("rrrr");
        });
    }
}

struct Minimised;

impl Swapchain for Minimised {
    fn info(&self) -> TargetInfo {
        let size = wgpu::Extent3d { width: 0, height: 0, depth_or_array_layers: 1 };
        TargetInfo { size, format: Rgba8Unorm, usage: wgpu::TextureUsages::RENDER_ATTACHMENT, samples: 1 }
    }

    fn acquire(&mut self, _: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error> {
        Ok(None)
    }

    fn present(&mut self, _: &wgpu::Queue) {}
}

#[test]
fn a_dropped_growable_buffer_stays_only_while_a_pass_names_it() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    rig.settings_mut().evict_after = 3;
    let [named, unnamed] = [(); 2].map(|()| {
        let mut words = GrowableBuffer::<u32>::new(&mut rig, "words");
        words.extend([1, 2, 4, 7]);
        words.upload(&mut rig).unwrap();
        words.handle()
    });
    let out = rig.out;
    let shown = rig.add_pass(show_words("show", named).to(out));
    for enabled in [true, false, true] {
        rig.set_enabled(shown, enabled);
        (0..12).for_each(|_| rig.expect("rgbw"));
    }
    assert_eq!([named, unnamed].map(|handle| rig.name(handle).is_some()), [true, false]);
}

#[test]
fn what_prepare_creates_in_every_frame_does_not_pile_up() {
    struct Wasteful(Vec<TextureHandle>, Vec<Uniform<f32>>);
    impl Pass for Wasteful {
        fn declare(&mut self, _: &mut Declare<Self>) -> PassResult {
            Ok(())
        }

        fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
            self.0.push(p.texture("scratch", color()));
            self.1.push(p.uniform("time", 0.0));
            Ok(())
        }
    }
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    rig.settings_mut().evict_after = 3;
    let pass = rig.add_pass(Wasteful(Vec::new(), Vec::new()));
    rig.frame();
    let (out, first) = (rig.out, rig[pass].0[0]);
    rig.add_pass(fill("fill", RED).to(first));
    rig.add_pass(show("show", first).to(out));
    (0..100).for_each(|_| rig.expect("rrrr"));
    assert!(rig[pass].0.iter().filter(|&&texture| rig.name(texture).is_some()).count() <= 13);
    assert!(rig[pass].1.iter().filter(|&&uniform| rig.uniform_value(uniform).is_ok()).count() <= 12);
}

#[test]
fn a_size_may_follow_any_number_of_others_but_not_itself() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (out, first) = (rig.out, rig.color("first"));
    let last = (0..20_000).fold(first, |last, _| rig.texture("link", color().size_of(last)));
    rig.add_pass(fill("fill", RED).to(last));
    rig.add_pass(show("show", last).to(out));
    rig.expect("rrrr");
    rig.resize([6, 2]);
    rig.expect("rrrrrr");
    assert_eq!(rig.size(last), [6, 2]);
    rig.set_texture(first, color().size(3, 1));
    rig.frame();
    assert_eq!(rig.size(last), [3, 1]);
    rig.plan_is(|report| assert_eq!(report.memory.allocated, 3 * 4));
    rig.set_texture(first, color().size_of(last));
    rig.expect_error(&["link", "follows itself"]);
}

#[test]
fn optional_passes_that_fail_in_one_phase_cost_one_more_attempt_together() {
    struct Prepares(Arc<AtomicU32>, bool);
    impl Pass for Prepares {
        fn declare(&mut self, _: &mut Declare<Self>) -> PassResult {
            Ok(())
        }

        fn prepare(&mut self, _: &mut Prepare, _: &()) -> PassResult {
            self.0.fetch_add(1, Relaxed);
            if self.1 { Err("no".into()) } else { Ok(()) }
        }
    }
    each_variant(|rig| {
        let (out, unwritten, attempts) = (rig.out, rig.color("unwritten"), Arc::new(AtomicU32::new(0)));
        rig.add_pass(Prepares(attempts.clone(), false));
        rig.add_pass(fill("fill", RED).to(out));
        for _ in 0..10 {
            let passes: [PassId; 5] = [
                rig.add_fn("declares", |_| Err("no".into())).into(),
                rig.add_pass(Prepares(Arc::default(), true)).into(),
                rig.add_pass(show("plans", unwritten).to(out)).into(),
                rig.add_raw_compute(Raw::new("executes").side_effect(), |_, _| Err("no".into())).into(),
                rig.add_raw_encoder(Raw::new("is refused").side_effect(), |encoder, _| {
                    encoder.pop_debug_group();
                    Ok(())
                })
                .into(),
            ];
            passes.into_iter().for_each(|pass| rig.set_optional(pass, true));
        }
        rig.expect("rrrr");
        assert_eq!((rig.take_failures().len(), rig.passes().filter(|pass| pass.enabled).count()), (50, 2));
        assert!(attempts.load(Relaxed) <= 5, "{attempts:?}");
    });
}
