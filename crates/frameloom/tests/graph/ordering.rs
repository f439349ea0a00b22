//! Culling, order, merging and the sharing of memory.

use crate::support::*;

#[test]
fn passes_merge_across_a_culled_one() {
    each_variant(|rig| {
        let (out, unread) = (rig.out, rig.color("unread"));
        rig.paint(Draw::new("a").color(out.clear()), RED, 0..1, 0.0);
        rig.add_pass(show("culled", out).to(unread));
        rig.paint(Draw::new("b").color(out), GREEN, 1..2, 0.0);
        rig.expect("rg..");
        rig.plan_is(|plan| {
            assert_eq!((steps(plan), &plan.culled), (vec!["a b".into()], &vec!["culled".into()]));
            assert_eq!(plan.memory.allocated, 0);
        });
        if rig.settings().optimizations.cull {
            assert_eq!(rig.allocated_bytes(), 0);
        }
    });
}

#[test]
fn no_state_leaks_between_merged_nodes() {
    use wgpu::{BlendComponent, BlendFactor::*};
    each_variant(|rig| {
        let (out, stencil) = (rig.out, rig.texture("stencil", Texture::new(Depth24PlusStencil8).output_size()));
        let node = |name| Draw::new(name).color(out).stencil(stencil);
        rig.add_pass(Paint::new(node("sets"), RED, 0..4, 0.0).before(|recorder| {
            recorder.set_scissor(0, 0, 1, 2);
            recorder.set_viewport(0.0, 0.0, 2.0, 2.0, 0.0..1.0);
            recorder.set_stencil_reference(7);
            recorder.set_blend_constant(wgpu::Color::WHITE);
        }));
        let face = wgpu::StencilFaceState { compare: wgpu::CompareFunction::Equal, ..wgpu::StencilFaceState::IGNORE };
        let equal = wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0 };
        let unless_constant =
            BlendComponent { src_factor: OneMinusConstant, dst_factor: One, operation: wgpu::BlendOperation::Add };
        let blend = wgpu::BlendState { color: unless_constant, alpha: unless_constant };
        rig.add_pass(
            Paint::new(node("sets none"), GREEN, 0..4, 0.0).with(|pipeline| pipeline.stencil_state(equal).blend(blend)),
        );
        rig.expect("yggg");
        rig.plan_is(|plan| assert_eq!(steps(plan), ["sets sets none"]));
    });
}

#[test]
fn a_node_that_samples_its_read_only_depth_is_not_merged_with_the_writer() {
    each_variant(|rig| {
        let (out, depth) = (rig.out, rig.depth("depth"));
        rig.add_pass(depth_only(Draw::new("write").depth(depth), 1..2, 0.5));
        rig.add_pass(show_depth("both", depth).depth_read(depth).to(out));
        rig.expect(".r..");
        rig.plan_is(|plan| assert_eq!(steps(plan), ["write", "both"]));
    });
}

#[test]
fn effects_on_one_texture_apply_in_registration_order() {
    each_variant(|rig| {
        let (out, scene, side) = (rig.out, rig.color("scene"), rig.texture("side", color().persistent()));
        rig.paint(Draw::new("scene").color(scene), RED, 0..1, 0.0);
        rig.add_pass(effect("mirror", scene, "textureLoad(source, vec2i(at.x ^ 3, 0), 0)").to(scene));
        let unrelated = rig.add_pass(fill("unrelated", BLUE).to(side));
        rig.add_pass(effect("shift", scene, "textureLoad(source, vec2i((at.x + 1) % 4, 0), 0).grba").to(scene));
        rig.add_pass(show("show", scene).to(out));
        for enabled in [true, false, true] {
            rig.set_enabled(unrelated, enabled);
            rig.expect("..g.");
        }
    });
}

#[test]
fn an_effect_can_read_and_replace_the_output() {
    each_variant(|rig| {
        let out = rig.out;
        let paint = rig.paint(Draw::new("paint").color(out.clear()), RED, 0..1, 0.0);
        rig.add_pass(effect("shift", out, "textureLoad(source, vec2i((at.x + 3) % 4, 0), 0)").to(out));
        rig.expect(".r..");
        rig.set_enabled(paint, false);
        rig.expect("..r.");
    });
}

#[test]
fn a_node_may_read_twice_or_read_another_mip_but_a_draw_may_not_keep_what_it_samples() {
    each_variant(|rig| {
        let (out, chain) = (rig.out, rig.texture("chain", color().mips(2)));
        rig.add_pass(fill("top", RED).to(chain));
        let two = format!("{SOURCE} @group(0) @binding(1) var again: texture_2d<f32>;");
        let twice = Pixel::new("twice", fragment(&two, "textureLoad(source, at, 0) + textureLoad(again, at, 0).grba"));
        rig.add_pass(twice.bind("source", chain.mip(0)).bind("again", chain.mip(0)).to(chain.mip(1)));
        let shown = rig.add_pass(show("show", chain.mip(1)).to(out));
        rig.expect("yyyy");
        let textured = Draw::new("feedback").color(chain.mip(1)).bind("source", chain.mip(1));
        let stages = "@vertex fn corner() -> @builtin(position) vec4f { return vec4f(); }";
        let pipeline = Pipeline::new(fragment(&format!("{SOURCE}{stages}"), "textureLoad(source, at, 0)"));
        let feedback = rig.add_draw(textured.pipeline(pipeline), |_, _| Ok(()));
        rig.move_before(feedback, shown);
        rig.expect_error(&["feedback", "chain"]);
    });
}

#[test]
fn a_side_effect_keeps_its_pass_and_the_report_says_why_others_go() {
    each_variant(|rig| {
        let [a, b] = ["a", "b"].map(|name| rig.color(name));
        rig.add_pass(fill("marked", RED).to(a).side_effect());
        rig.add_pass(fill("unmarked", RED).to(b));
        rig.frame();
        rig.plan_is(|plan| {
            assert_eq!((steps(plan), &plan.culled), (vec!["marked".into()], &vec!["unmarked".into()]));
            assert!(plan.nodes[1].culled.as_ref().unwrap().contains('b'));
            assert!(plan.resources.iter().find(|resource| resource.name == "b").unwrap().allocations.is_empty());
        });
    });
}

#[test]
fn only_the_last_overwrite_of_the_output_survives() {
    each_variant(|rig| {
        let (out, unread) = (rig.out, rig.color("unread"));
        rig.add_pass(fill("p1", RED).to(out));
        rig.add_pass(show("p2", out).to(unread));
        rig.add_pass(fill("p3", GREEN).to(out));
        rig.expect("gggg");
        rig.plan_is(|plan| {
            assert_eq!((steps(plan), ops(plan, "output")), (vec!["p3".into()], vec!["dont_care store".into()]))
        });
    });
}

#[test]
fn textures_share_memory_only_where_they_are_compatible() {
    let others = [color().samples(4), color().mips(2), color().layers(2), color().view_format(Rgba8UnormSrgb), color()];
    each_variant(|rig| {
        for other in others {
            let (out, first, between) = (rig.out, rig.color("first"), rig.texture("between", color().size(4, 1)));
            let second = rig.texture("second", other).layer(0).mip(0);
            let passes = [
                rig.add_pass(fill("a", RED).to(first)),
                rig.add_pass(show("b", first).to(between)),
                rig.add_pass(show("c", between).to(second)),
                rig.add_pass(show("d", second).to(out)),
            ];
            rig.expect("rrrr");
            rig.plan_is(|plan| {
                let of = |name: &str| {
                    plan.resources.iter().find(|resource| resource.name == name).unwrap().uses[0].allocation
                };
                // In a heap every texture has an allocation of its own, over shared bytes.
                if plan.heaps.is_empty() {
                    assert_eq!(of("first") == of("second"), other == color());
                }
            });
            passes.into_iter().for_each(|pass| rig.remove_pass(pass));
        }
    });
}

#[test]
fn compute_between_render_passes_sees_this_frames_depth() {
    each_variant(|rig| {
        let (out, depth, words) = (rig.out, rig.depth("depth"), rig.buffer("words", Buffer::of::<u32>(4)));
        let paint = rig.add_pass(depth_only(Draw::new("depth").depth(depth), 0..1, 0.5));
        let bindings = "@group(0) @binding(0) var depth: texture_2d<f32>; @group(0) @binding(1) var<storage, read_write> words: array<u32>;";
        let shader = compute(bindings, "words[id.x] = u32(textureLoad(depth, vec2i(id.xy), 0).x < 1.0);");
        rig.add_pass(
            Dispatch::new("reduce", shader).bind("depth", depth).bind("words", words.overwrite()).threads(4, 1, 1),
        );
        rig.add_pass(show_words("show", words).to(out));
        rig.expect("r...");
        rig[paint].quad = quad(WHITE, 2..4, 0.5);
        rig.expect("..rr");
    });
}

#[test]
fn two_views_fill_halves_of_the_output_and_share_one_shadow_map() {
    each_variant(|rig| {
        for effects in 0..=3 {
            let (out, shadow) = (rig.out, rig.depth("shadow"));
            let mut passes: Vec<PassId> =
                vec![rig.add_pass(depth_only(Draw::new("shadow").depth(shadow), 0..4, 0.5)).into()];
            for (x, effects) in [(0, effects), (2, 3 - effects)] {
                let view = rig.color("view");
                passes.push(rig.add_pass(show_depth("scene", shadow).to(view)).into());
                passes.extend(
                    (0..effects).map(|_| PassId::from(rig.add_pass(effect("rotate", view, "C.brga").to(view)))),
                );
                passes.push(rig.add_pass(effect("place", view, "C").scissor(x, 0, 2, 2).to(out)).into());
            }
            rig.expect(["rrrr", "ggbb", "bbgg", "rrrr"][effects]);
            rig.plan_is(|plan| assert_eq!(steps(plan).iter().filter(|step| *step == "shadow").count(), 1));
            passes.into_iter().for_each(|pass| rig.remove_pass(pass));
        }
    });
}

#[test]
fn each_output_is_rendered_only_when_it_has_a_target() {
    each_variant(|rig| {
        let (out, shared, mirror) = (rig.out, rig.color("shared"), rig.add_output("mirror", Rgba8Unorm));
        let (target, small) = (rig.target.clone(), rig.gpu.target(Rgba8Unorm, [2, 1]));
        let source = rig.add_pass(fill("shared", RED).to(shared));
        rig.add_pass(show("main", shared).to(out));
        rig.add_pass(show("mirror", shared).to(mirror));
        rig.render_to(&(), &mut [(out, (&target).into()), (mirror, (&small).into())]).unwrap();
        assert_eq!([rig.columns(&target), rig.columns(&small)], ["rrrr", "rr"]);
        rig[source].set("color", GREEN);
        rig.render_to(&(), &mut [(mirror, (&small).into())]).unwrap();
        assert_eq!([rig.columns(&target), rig.columns(&small)], ["rrrr", "gg"]);
        rig.plan_is(|plan| assert_eq!(plan.culled, ["main"]));
    });
}

#[test]
fn any_subset_of_skippable_nodes_runs_from_one_plan() {
    each_variant(|rig| {
        let (out, scene) = (rig.out, rig.texture("scene", color().samples(4)));
        let paints = [0, 1, 2].map(|column| {
            let target = if column == 0 { scene.clear_to(BLUE) } else { scene };
            rig.paint(Draw::new("paint").color(target).skippable(), RED, column..column + 1, 0.0)
        });
        rig.add_pass(show("show", scene).to(out));
        rig.frame();
        let revision = rig.plan_revision();
        for skipped in 0..8 {
            (0..3).for_each(|column| rig[paints[column]].skip = skipped >> column & 1 == 1);
            rig.expect(
                &(0..4).map(|column| if (skipped | 8) >> column & 1 == 1 { 'b' } else { 'r' }).collect::<String>(),
            );
        }
        assert_eq!(rig.plan_revision(), revision);
    });
}

#[test]
fn a_skipped_overwrite_or_clear_loses_no_kept_contents() {
    each_variant(|rig| {
        let (out, kept) = (rig.out, rig.texture("kept", color().persistent()));
        let wipe = rig.add_pass(Transfer::new("wipe").clear(kept.clear_to(BLUE)).skippable());
        let writer = rig.add_pass(fill("writer", RED).to(kept).skippable());
        rig.add_pass(show("show", kept).to(out));
        for (skip_wipe, skip_writer, columns) in
            [(false, false, "rrrr"), (true, true, "rrrr"), (false, true, "bbbb"), (true, true, "bbbb")]
        {
            rig[wipe].set_skipped(skip_wipe);
            rig[writer].set_skipped(skip_writer);
            rig.expect(columns);
        }
    });
}

#[test]
fn threads_record_the_same_frame() {
    each_variant(|rig| {
        let jobs = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
        let counter = jobs.clone();
        rig.set_thread_pool(3, move |count, job| {
            counter.store(count, std::sync::atomic::Ordering::Relaxed);
            std::thread::scope(|scope| (0..count).rev().for_each(|index| _ = scope.spawn(move || job(index))));
        });
        let (out, scene) = (rig.out, rig.color("scene"));
        rig.paint(Draw::new("scene").color(scene), RED, 0..1, 0.0);
        for _ in 0..6 {
            rig.add_pass(effect("shift", scene, "textureLoad(source, vec2i((at.x + 3) % 4, 0), 0)").to(scene));
        }
        rig.add_pass(show("show", scene).to(out));
        rig.expect("..r.");
        assert_eq!(jobs.load(std::sync::atomic::Ordering::Relaxed), 3);
    });
}
