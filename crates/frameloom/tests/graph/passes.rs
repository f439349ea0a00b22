//! The pass trait: finding, inserting, wrapping, frame data and values.

use crate::support::*;

#[test]
fn two_passes_of_one_type_each_have_their_own_parameters() {
    each_variant(|rig| {
        let out = rig.out;
        let first = rig.paint(Draw::new("first").color(out.clear()), RED, 0..2, 0.0);
        let second = rig.paint(Draw::new("second").color(out), GREEN, 2..4, 0.0);
        rig.expect("rrgg");
        rig.find_pass_mut::<Paint>().unwrap().quad = quad(BLUE, 0..1, 0.0);
        rig[second].quad = quad(WHITE, 3..4, 0.0);
        rig.expect("b..w");
        rig.remove_pass(first);
        assert_eq!(rig.find_handle::<Paint>(), Some(second));
        assert!(rig.pass::<Paint>(first).is_none() && rig.find_pass::<Pixel>().is_none());
    });
}

#[test]
fn passes_go_where_they_are_inserted() {
    each_variant(|rig| {
        let out = rig.out;
        let paint = |color, columns| Paint::new(Draw::new("paint").color(out), color, columns, 0.0);
        let middle = rig.add_pass(paint(GREEN, 1..4));
        rig.add_pass(paint(WHITE, 3..4));
        rig.insert_before(middle, paint(RED, 0..4));
        let inserted = rig.insert_after(middle, paint(BLUE, 2..4));
        rig.expect("rgbw");
        rig.remove_pass(inserted);
        rig.expect("rggw");
        assert_eq!(rig.passes().map(|pass| pass.name).collect::<Vec<_>>(), ["Paint"; 3]);
    });
}

/// Paints the background before the pass that it wraps, and rotates the channels after it.
struct Around([f32; 4]);

impl Pass for Around {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let inner = d.nodes().remove(0);
        let target = inner.colors().next().ok_or("no colour")?;
        d.pixel(effect("rotate", target, "C.brga").to(target));
        d.before(inner.handle);
        d.pixel(fill("background", self.0).to(target));
        Ok(())
    }
}

#[test]
fn a_wrapper_adds_work_around_a_pass_that_still_runs_and_is_found() {
    each_variant(|rig| {
        let out = rig.out;
        let paint = rig.paint(Draw::new("paint").color(out), RED, 0..1, 0.0);
        rig.wrap_all(|_| Some(Around(BLUE)));
        rig.expect("grrr");
        rig.find_pass_mut::<Paint>().unwrap().quad = quad(RED, 0..2, 0.0);
        rig.find_pass_mut::<Around>().unwrap().0 = GREEN;
        rig.declare_again(paint);
        rig.expect("ggbb");
        rig.unwrap_all::<Around>();
        rig.report_with(Optimizations::NONE).unwrap();
        rig.expect("rrbb");
        assert!(rig.find_pass::<Around>().is_none());
    });
}

#[test]
fn frame_data_may_borrow() {
    struct View<'a>(&'a [u32]);
    impl FrameData for View<'static> {
        type Data<'a> = View<'a>;
    }
    let gpu = Gpu::new();
    let rig = Rig::new(&gpu);
    let mut graph = Graph::<View>::new(&gpu.device, &gpu.queue, Rgba8Unorm);
    graph.add_pass(fill("ready passes take any data", BLUE).to(graph.output()));
    graph.add_fn("columns", |d| {
        let node = Draw::new("columns").color(d.output()).uniform("quad", quad(RED, 0..4, 0.0));
        d.draw(node.pipeline(Pipeline::new(quad_shader()).fragment("one")), |_, recorder, frame| {
            for &column in frame.data.0 {
                recorder.set_scissor(column, 0, 1, 2);
                recorder.draw(0..6, 0..1);
            }
            Ok(())
        });
        Ok(())
    });
    let columns = Vec::from([1, 3]);
    graph.render(&View(&columns), &rig.target).unwrap();
    assert_eq!(rig.columns(&rig.target), "brbr");
}

struct Publish(Value<u32>, u32);

impl Pass for Publish {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        d.publishes(self.0);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        p.publish(self.0, self.1);
        Ok(())
    }
}

/// Notes a value as `prepare` and `execute` see it.
struct Read(Value<u32>, u32, std::sync::atomic::AtomicU32);

impl Pass for Read {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        d.reads(self.0);
        d.raw_encoder(Raw::new("read").side_effect(), |this, _, frame| {
            this.2.store(*frame.get(this.0)?, std::sync::atomic::Ordering::Relaxed);
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        self.1 = *p.get(self.0)?;
        Ok(())
    }
}

#[test]
fn a_reader_sees_the_last_publisher_before_it() {
    let gpu = Gpu::new();
    for fallback in [None, Some(9)] {
        let mut rig = Rig::new(&gpu);
        let value = match fallback {
            Some(fallback) => rig.value_or("lights", fallback),
            None => rig.value("lights"),
        };
        let pairs = [1, 2].map(|number| (rig.add_pass(Publish(value, number)), rig.add_pass(Read(value, 0, 0.into()))));
        let seen = |rig: &mut Rig| {
            rig.frame();
            pairs.map(|(_, read)| [rig[read].1, *rig[read].2.get_mut()])
        };
        assert_eq!(seen(&mut rig), [[1; 2], [2; 2]]);
        rig.set_enabled(pairs[1].0, false);
        assert_eq!(seen(&mut rig), [[1; 2], [1; 2]]);
        rig.set_enabled(pairs[0].0, false);
        match fallback {
            Some(fallback) => assert_eq!(seen(&mut rig), [[fallback; 2]; 2]),
            None => assert!(matches!(rig.expect_error(&["Read", "lights"]), Error::Unpublished { .. })),
        }
    }
}

#[test]
fn private_resources_keep_their_contents_when_a_pass_declares_again_and_go_with_it() {
    struct Counter(u8, u8);
    impl Pass for Counter {
        fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
            let sum = d.texture("sum", color().persistent());
            d.pixel(add_red("add", sum, self.0).to(sum));
            d.pixel(show("show", sum).to(d.output()));
            self.1 = self.0;
            Ok(())
        }

        fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
            if self.0 != self.1 {
                p.declare_again();
            }
            Ok(())
        }
    }
    each_variant(|rig| {
        let counter = rig.add_pass(Counter(1, 0));
        assert_eq!([rig.red(), rig.red()], [1, 2]);
        rig[counter].0 = 10;
        assert_eq!([rig.red(), rig.red()], [12, 22]);
        rig.remove_pass(counter);
        rig.frame();
        assert_eq!(rig.allocated_bytes(), 0);
    });
}

#[test]
fn a_tool_runs_but_stays_out_of_the_report() {
    struct Peek(TextureHandle, TextureHandle);
    impl Pass for Peek {
        fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
            d.pixel(show("peek", self.0).scissor(0, 0, 1, 2).to(self.1));
            Ok(())
        }

        fn is_tool(&self) -> bool {
            true
        }
    }
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("scene", RED).to(scene));
        rig.add_pass(effect("rotate", scene, "C.brga").to(out));
        rig.add_pass(Peek(scene, out));
        rig.settings_mut().timings = true;
        rig.expect("rggg");
        assert!(rig.timings().unwrap().steps.last().unwrap().label.ends_with("rotate"));
        rig.plan_is(|plan| assert_eq!((steps(plan), plan.memory.allocated), (vec!["scene rotate".into()], 0)));
    });
}

#[test]
fn a_new_output_format_reaches_raw_pipelines() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.add_pass(fill("scene", RED).to(scene));
        rig.add_pass(crate::raw::blit("blit", scene, out, |_| {}));
        rig.expect("rrrr");
        rig.target = rig.gpu.target(Rgba16Float, SIZE);
        rig.expect_error(&["output", "Rgba16Float", "set_output_format"]);
        rig.set_output_format(out, Rgba16Float);
        rig.expect("rrrr");
    });
}

#[test]
fn an_idle_pass_is_prepared_again_only_after_a_mutable_borrow() {
    struct Idle(u32);
    impl Pass for Idle {
        fn declare(&mut self, _: &mut Declare<Self>) -> PassResult {
            Ok(())
        }

        fn prepare(&mut self, _: &mut Prepare, _: &()) -> PassResult {
            self.0 += 1;
            Ok(())
        }

        fn is_idle(&self) -> bool {
            true
        }
    }
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let idle = rig.add_pass(Idle(0));
    for (borrowed, prepared) in [(false, 1), (false, 1), (true, 2), (false, 2)] {
        if borrowed {
            rig.find_pass_mut::<Idle>().unwrap();
        }
        rig.frame();
        assert_eq!(rig[idle].0, prepared);
    }
}

#[test]
fn parameters_set_for_a_frame_that_is_dropped_reach_the_next() {
    each_variant(|rig| {
        let (out, target) = (rig.out, rig.target.clone());
        let tint = rig.add_pass(fill("tint", RED).to(out));
        rig.expect("rrrr");
        rig[tint].set("color", GREEN);
        drop(rig.record(&(), &target).unwrap());
        rig.expect("gggg");
    });
}
