//! A frame is a transaction.

use crate::{raw::blit, support::*};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Declare,
    Prepare,
    BadUpload,
    Execute,
    BadCommand,
    PanicInDeclare,
    PanicInPrepare,
    PanicInExecute,
}

/// Draws nothing to its target, unless it fails.
pub struct Faulty(pub TextureHandle, pub Option<Fault>);

impl Faulty {
    fn strike(&self, error: Fault, panic: Fault) -> PassResult {
        assert_ne!(self.1, Some(panic), "as asked");
        if self.1 == Some(error) { Err("as asked".into()) } else { Ok(()) }
    }
}

impl Pass for Faulty {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let _private = d.texture("private", color());
        d.raw_render(Raw::new("Faulty").color(self.0), |this, pass, _| {
            if this.1 == Some(Fault::BadCommand) {
                pass.set_scissor_rect(0, 0, 99, 99);
            }
            this.strike(Fault::Execute, Fault::PanicInExecute)
        });
        self.strike(Fault::Declare, Fault::PanicInDeclare)
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage: wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        p.queue().write_buffer(
            &p.device().create_buffer(&descriptor),
            if self.1 == Some(Fault::BadUpload) { 64 } else { 0 },
            &[0; 4],
        );
        self.strike(Fault::Prepare, Fault::PanicInPrepare)
    }
}

/// A counter in a history texture, a faulty pass, and the counter shown.
fn counter(rig: &mut Rig) -> (PassHandle<Faulty>, TextureHandle) {
    let (out, sum) = (rig.out, rig.texture("sum", color().history()));
    rig.add_pass(add_red("add", sum.previous(), 1).to(sum));
    let faulty = rig.add_pass(Faulty(sum, None));
    rig.add_pass(show("show", sum).to(out));
    (faulty, sum)
}

fn set_fault(rig: &mut Rig, faulty: PassHandle<Faulty>, fault: Option<Fault>) {
    rig[faulty].1 = fault;
    rig.declare_again(faulty);
}

const ERRORS: [Fault; 5] = [Fault::Declare, Fault::Prepare, Fault::BadUpload, Fault::Execute, Fault::BadCommand];

#[test]
fn a_failure_in_any_phase_names_the_pass_and_changes_nothing() {
    each_variant(|rig| {
        let (faulty, sum) = counter(rig);
        let readback = rig.add_pass(Readback::new(sum).every_frame());
        for (frame, fault) in (1..).zip(ERRORS) {
            set_fault(rig, faulty, None);
            assert_eq!(rig.red(), frame);
            set_fault(rig, faulty, Some(fault));
            rig.expect_error(&["Faulty"]);
            assert_eq!(rig.gpu.read_texture(&rig.target, 0, 0)[0], frame, "{fault:?}");
            assert!(rig.history_valid(sum));
        }
        assert!(std::iter::from_fn(|| rig[readback].take()).map(|data| data.bytes[0]).eq(1..=5));
    });
}

#[test]
fn a_hundred_failed_frames_leave_memory_flat() {
    each_variant(|rig| {
        let (faulty, _) = counter(rig);
        assert_eq!(rig.red(), 1);
        rig[faulty].1 = Some(Fault::Execute);
        let mut fail = |frames| {
            (0..frames).for_each(|_| drop(rig.expect_error(&["Faulty", "as asked"])));
            rig.gpu.wait();
            crate::steady::live_objects(rig.gpu)
        };
        assert_eq!(fail(20), fail(80));
        rig[faulty].1 = None;
        assert_eq!(rig.red(), 2);
    });
}

#[test]
fn a_panic_leaves_the_graph_usable() {
    each_variant(|rig| {
        let (faulty, _) = counter(rig);
        for (frame, fault) in (1..).zip([Fault::PanicInDeclare, Fault::PanicInPrepare, Fault::PanicInExecute]) {
            set_fault(rig, faulty, Some(fault));
            assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| rig.try_frame())).is_err());
            let public = rig.color("made between frames");
            set_fault(rig, faulty, None);
            assert_eq!(rig.red(), frame);
            assert!(rig.name(public).is_some());
        }
    });
}

#[test]
fn an_optional_pass_that_fails_is_left_out_reported_once_and_can_return() {
    each_variant(|rig| {
        let (faulty, _) = counter(rig);
        rig.set_optional(faulty, true);
        for (frame, fault) in (0..).zip(ERRORS) {
            rig.set_enabled(faulty, true);
            set_fault(rig, faulty, Some(fault));
            assert_eq!([rig.red(), rig.red()], [2 * frame + 1, 2 * frame + 2]);
            let failures = rig.take_failures();
            assert!(
                failures.len() == 1 && failures[0].to_string().contains("Faulty") && !rig.is_enabled(faulty),
                "{failures:?}"
            );
        }
        set_fault(rig, faulty, None);
        rig.set_enabled(faulty, true);
        rig.frame();
        assert!(rig.is_enabled(faulty) && rig.take_failures().is_empty());
    });
}

#[test]
fn of_two_invalid_passes_the_first_is_named_although_it_is_merged() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("scene", RED).to(scene));
        let invalid: fn(&mut wgpu::RenderPass) = |pass| pass.set_scissor_rect(0, 0, 99, 99);
        for (name, before) in
            [("p1", (|_| {}) as fn(&mut wgpu::RenderPass)), ("p2", invalid), ("p3", |_| {}), ("p4", invalid)]
        {
            rig.add_pass(blit(name, scene, out, before));
        }
        assert!(matches!(rig.expect_error(&["cissor"]), Error::Gpu { pass: Some(pass), .. } if pass == "p2"));
        assert_eq!(rig.columns(&rig.target), "....");
        rig.plan_is(|plan| assert_eq!(steps(plan)[1], "p1 p2 p3 p4"));
    });
}

#[test]
fn a_dirty_mark_outlasts_a_failed_frame() {
    each_variant(|rig| {
        let (out, lut) = (rig.out, rig.texture("lut", color().cached()));
        let writer = rig.add_pass(fill("lut", RED).to(lut));
        rig.add_pass(show("sky", lut).to(out));
        let faulty = rig.add_pass(Faulty(out, None));
        rig.expect("rrrr");
        rig[writer].set("color", GREEN);
        rig.mark_dirty(lut);
        rig[faulty].1 = Some(Fault::BadCommand);
        rig.expect_error(&["Faulty"]);
        rig[faulty].1 = None;
        rig.expect("gggg");
    });
}

#[test]
fn a_recorded_frame_advances_only_when_the_host_says_that_it_went() {
    each_variant(|rig| {
        _ = counter(rig);
        let (target, queue) = (rig.target.clone(), rig.gpu.queue.clone());
        drop(rig.record(&(), &target).unwrap());
        let mut frame = rig.record(&(), &target).unwrap().unwrap();
        queue.submit(frame.take_commands());
        frame.submitted();
        drop(rig.record(&(), &target).unwrap());
        assert_eq!(rig.red(), 2);
    });
}

#[test]
fn out_of_memory_evicts_and_tries_again_and_then_fails_with_the_old_plan_intact() {
    const MEGABYTE: u64 = 1 << 20;
    each_variant(|rig| {
        let (_, sum) = counter(rig);
        rig.settings_mut().memory_budget = Some(MEGABYTE * 3 / 2);
        let hogs = [(Rgba8Unorm, 512), (Rg16Float, 512), (Rgba8Unorm, 1024)].map(|(format, side)| {
            let hog = rig.add_fn("hog", move |d| {
                let big = d.texture("big", Texture::new(format).size(side, side));
                d.pixel(fill("hog", [0.0; 4]).to(big));
                d.pixel(show("use", big).blend(ADD).to(d.output()));
                Ok(())
            });
            rig.set_enabled(hog, false);
            hog
        });
        let only = |rig: &mut Rig, chosen| (0..3).for_each(|index| rig.set_enabled(hogs[index], index == chosen));
        only(rig, 0);
        assert_eq!(rig.red(), 1);
        only(rig, 1);
        assert_eq!(rig.red(), 2);
        assert!(rig.allocated_bytes() < MEGABYTE * 3 / 2);
        only(rig, 2);
        assert!(matches!(rig.expect_error(&["memory"]), Error::OutOfMemory));
        only(rig, 1);
        assert!(rig.history_valid(sum));
        assert_eq!(rig.red(), 3);
    });
}

#[test]
fn after_device_loss_everything_is_rebuilt_on_a_new_device() {
    struct Hook(u32);
    impl Pass for Hook {
        fn declare(&mut self, _: &mut Declare<Self>) -> PassResult {
            Ok(())
        }

        fn device_replaced(&mut self, _: &wgpu::Device, _: &wgpu::Queue) {
            self.0 += 1;
        }
    }
    each_variant(|rig| {
        let (doomed, successor) = (Gpu::new(), rig.gpu);
        rig.replace_device(&doomed.device, &doomed.queue);
        let (out, (_, sum), hook) = (rig.out, counter(rig), rig.add_pass(Hook(0)));
        let mut words = GrowableBuffer::<u32>::new(rig, "words");
        words.extend([2; 4]);
        words.upload(rig).unwrap();
        rig.add_pass(show_words("words", words.handle()).blend(ADD).to(out));
        rig.add_pass(fill("uniform", BLUE).blend(ADD).to(out));
        let target = doomed.target(Rgba8Unorm, SIZE);
        (0..3).for_each(|_| _ = rig.render(&(), &target).unwrap());
        doomed.device.destroy();
        assert!(matches!(rig.render(&(), &target), Err(Error::DeviceLost)));

        rig.replace_device(&successor.device, &successor.queue);
        words.upload(rig).unwrap();
        assert!(!rig.history_valid(sum) && rig[hook].0 == 1);
        rig.frame();
        assert_eq!(rig.gpu.read_texture(&rig.target, 0, 0)[..3], [1, 255, 255]);
    });
}

#[test]
fn three_thousand_passes_go_in_parts_only_after_all_are_checked() {
    each_variant(|rig| {
        // Metal's default. Unmerged, the reference would take minutes under the validation layer.
        let count = if rig.settings().poison || !rig.settings().optimizations.alias { 30 } else { 3000 };
        rig.settings_mut().max_passes_per_submit = count / 3 + 1;
        let (out, sum) = (rig.out, rig.texture("sum", color().size(1, 1).persistent()));
        rig.add_fn("many", move |d| {
            let step = effect("step", sum, "fract(textureLoad(source, vec2i(), 0) + 1.0 / 255.0 + 1e-4)").to(sum);
            (0..count).for_each(|_| _ = d.pixel(step.clone()));
            Ok(())
        });
        rig.add_pass(show("show", sum).to(out));
        let faulty = rig.add_pass(Faulty(out, Some(Fault::Execute)));
        rig.expect_error(&["Faulty"]);
        rig[faulty].1 = None;
        assert_eq!(usize::from(rig.red()), count % 255);
    });
}
