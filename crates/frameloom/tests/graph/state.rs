//! Contents go only when the user asks, and only the part that was named. A failed frame loses none.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::support::*;

/// Counts its frames in a private history, and shows the count.
#[derive(Default)]
struct Counter {
    count: TextureHandle,
    gain: Uniform<f32>,
    /// What it declares its history as, if at all.
    texture: Option<Texture>,
    resets_in_declare: bool,
    resets_in_prepare: bool,
}

impl Counter {
    fn add(rig: &mut Rig) -> PassHandle<Self> {
        rig.add_pass(Self { texture: Some(color().history()), ..Self::default() })
    }
}

impl Pass for Counter {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let Some(texture) = self.texture else { return Ok(()) };
        (self.count, self.gain) = (d.texture("count", texture), d.uniform("gain", 1.0));
        if self.resets_in_declare {
            d.reset(self.count);
        }
        d.pixel(add_red("count", self.count.previous(), 1).to(self.count));
        let shader = fragment(
            &format!("{SOURCE} @group(0) @binding(1) var<uniform> gain: f32;"),
            "textureLoad(source, at, 0) * gain",
        );
        d.pixel(Pixel::new("show", shader).bind("source", self.count).bind("gain", self.gain).to(d.output()));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        if self.resets_in_prepare {
            p.reset(self.count);
        }
        Ok(())
    }
}

fn failing_frame(rig: &mut Rig) {
    let broken = rig.add_raw_encoder(Raw::new("broken").side_effect(), |_, _| Err("no".into()));
    rig.expect_error(&["broken"]);
    rig.remove_pass(broken);
}

#[test]
fn a_failed_frame_puts_back_what_its_passes_reset_or_ceased_to_declare() {
    let changes: [fn(&mut Counter); 4] = [
        |counter| counter.resets_in_prepare = true,
        |counter| counter.resets_in_declare = true,
        |counter| counter.texture = None,
        |counter| counter.texture = Some(Texture::new(Rgba16Float).history()),
    ];
    each_variant(|rig| {
        let counter = Counter::add(rig);
        for (frame, change) in (1..).zip(changes) {
            assert_eq!(rig.red(), frame);
            change(&mut rig[counter]);
            rig.declare_again(counter);
            failing_frame(rig);
            rig[counter] = Counter { texture: Some(color().history()), ..Counter::default() };
            rig.declare_again(counter);
        }
        assert_eq!(rig.red(), 5);

        // The pass will not declare again, so this reset has to wait for a frame that succeeds.
        rig[counter].resets_in_declare = true;
        rig.declare_again(counter);
        failing_frame(rig);
        assert_eq!([rig.red(), rig.red()], [1, 2]);

        rig[counter].texture = None;
        rig.declare_again(counter);
        rig.frame();
        assert_eq!(rig.allocated_bytes(), 0);
    });
}

#[test]
fn a_private_uniform_keeps_its_value_when_its_pass_declares_again() {
    each_variant(|rig| {
        let counter = Counter::add(rig);
        assert_eq!(rig.red(), 1);
        let gain = rig[counter].gain;
        rig.set(gain, 10.0);
        rig.declare_again(counter);
        assert_eq!(rig.red(), 20);

        let texture = rig[counter].texture.take();
        rig.declare_again(counter);
        failing_frame(rig);
        rig[counter].texture = texture;
        rig.declare_again(counter);
        assert_eq!(rig.red(), 30);

        rig[counter].texture = None;
        rig.declare_again(counter);
        failing_frame(rig);
        rig.set_enabled(counter, false);
        rig.frame();
        assert_eq!(rig.uniform_value(gain).unwrap(), 10.0);
    });
}

#[test]
fn contents_outlast_a_new_clear_colour_and_a_new_view_format() {
    each_variant(|rig| {
        let counter = Counter::add(rig);
        let mut textures = vec![color().history(), color().history().clear_color(BLUE)];
        if rig.gpu.adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::VIEW_FORMATS) {
            textures.push(color().history().view_format(Rgba8UnormSrgb));
        }
        for (turn, texture) in (0..).zip(textures) {
            rig[counter].texture = Some(texture);
            rig.declare_again(counter);
            assert_eq!([rig.red(), rig.red()], [2 * turn + 1, 2 * turn + 2]);
        }
    });
}

#[test]
fn layers_and_mips_are_tracked_apart_by_a_reset() {
    struct Resets(Option<TextureHandle>);
    impl Pass for Resets {
        fn declare(&mut self, _: &mut Declare<Self>) -> PassResult {
            Ok(())
        }

        fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
            self.0.into_iter().for_each(|part| p.reset(part));
            Ok(())
        }
    }
    each_variant(|rig| {
        let (out, atlas) = (rig.out, rig.texture("atlas", color().layers(2).mips(2).clear_color(BLUE).persistent()));
        let parts = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(layer, mip)| atlas.layer(layer).mip(mip));
        let painters = parts.map(|part| rig.add_pass(fill("paint", RED).to(part)));
        let resets = rig.add_pass(Resets(None));
        (0..).zip(parts).for_each(|(x, part)| _ = rig.add_pass(show("show", part).scissor(x, 0, 1, 2).to(out)));
        rig.expect("rrrr");
        painters.into_iter().for_each(|painter| rig.remove_pass(painter));
        rig.reset(parts[1]);
        rig.expect("rbrr");
        rig[resets].0 = Some(atlas.layer(1));
        failing_frame(rig);
        rig[resets].0 = Some(parts[0]);
        rig.expect("bbrr");
    });
}

#[test]
fn a_history_that_a_frame_did_not_write_reads_as_its_clear_value() {
    each_variant(|rig| {
        let counter = Counter::add(rig);
        assert_eq!([rig.red(), rig.red()], [1, 2]);
        rig.set_enabled(counter, false);
        rig.frame();
        rig.set_enabled(counter, true);
        assert!(!rig.history_valid(rig[counter].count));
        failing_frame(rig);
        assert_eq!([rig.red(), rig.red()], [1, 2]);
    });
}

#[test]
fn a_frame_moves_on_the_histories_of_its_own_outputs_and_those_that_they_share() {
    each_variant(|rig| {
        let (outputs, shared) =
            ([rig.out, rig.add_output("second", Rgba8Unorm)], rig.texture("shared", color().history()));
        rig.add_pass(add_red("count all", shared.previous(), 16).to(shared));
        let counts = outputs.map(|out| {
            let count = rig.texture("count", color().size_of(out).history());
            rig.add_pass(add_red("count", count.previous(), 1).to(count));
            rig.add_pass(show("show", count).to(out));
            rig.add_pass(show("show all", shared).blend(ADD).to(out));
            count
        });
        let targets = [SIZE, [2, 2]].map(|size| rig.gpu.target(Rgba8Unorm, size));
        for turn in [0, 1, 1, 0, 1] {
            rig.render_to(&(), &mut [(outputs[turn], (&targets[turn]).into())]).unwrap();
        }
        assert_eq!(targets.map(|target| rig.gpu.read_texture(&target, 0, 0)[0]), [4 * 16 + 2, 5 * 16 + 3]);
        assert!(counts.into_iter().all(|count| rig.history_valid(count)));
    });
}

#[test]
fn every_pass_hears_of_a_submitted_frame_although_one_panics() {
    struct Listener(u32, bool);
    impl Pass for Listener {
        fn declare(&mut self, _: &mut Declare<Self>) -> PassResult {
            Ok(())
        }

        fn submitted(&mut self) {
            self.0 += 1;
            assert!(!self.1, "this panic is expected");
        }
    }
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let listeners = [true, false].map(|panics| rig.add_pass(Listener(0, panics)));
    assert!(catch_unwind(AssertUnwindSafe(|| rig.frame())).is_err());
    assert_eq!((listeners.map(|listener| rig[listener].0), rig.frame_index()), ([1, 1], 1));
}

#[test]
fn a_recorded_frame_counts_only_if_its_commands_reach_the_queue() {
    each_variant(|rig| {
        Counter::add(rig);
        let target = rig.target.clone();
        rig.record(&(), &target).unwrap().unwrap().submitted();
        assert_eq!(rig.red(), 2);

        let mut frame = rig.record(&(), &target).unwrap().unwrap();
        drop(frame.take_commands());
        frame.submitted();
        rig.expect_error(&["dropped"]);
        assert_eq!(rig.red(), 3);
    });
}

#[test]
fn handles_are_map_keys() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (texture, buffer) = (rig.color("texture"), rig.buffer("buffer", Buffer::new(4)));
    let textures =
        [texture, texture, texture.mip(1), texture.or([f32::NAN; 4]), texture.or([f32::NAN; 4]), texture.clear()];
    let handles = textures.map(Handle::from).into_iter().chain([buffer.into(), buffer.previous().into()]);
    assert_eq!(handles.collect::<std::collections::HashSet<_>>().len(), 6);
    let (uniform, pass) = (rig.uniform("uniform", 0.5f32), rig.add_pass(fill("fill", RED)));
    assert_eq!(std::collections::HashSet::from([(uniform, pass); 2]).len(), 1);
}
