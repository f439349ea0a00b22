//! Pixel nodes that blend, are read upside down, or run as dispatches.

use proptest::{collection::vec, prelude::*};

use crate::{random, support::*};

fn facts(node: &mut Node) -> &mut PixelFacts {
    let NodeKind::Pixel(facts) = &mut node.kind else { panic!("{} is no pixel node", node.name) };
    facts
}

/// A scene, `count` nodes that blend into it, and a tone map.
fn blended(count: usize) -> Scene {
    let mut scene = Scene::new();
    let ([hdr], out) = (scene.textures(["hdr"]), scene.output());
    scene.draw("scene", &[(hdr, color(CLEAR))]);
    for index in 0..count {
        facts(scene.pixel(&format!("flare{index}"), &[(hdr, color(KEEP))])).draws_over = true;
    }
    scene.pixel("tonemap", &[(out, color(OVERWRITE)), (hdr, OWN_PIXEL)]);
    scene
}

#[test]
fn nodes_that_blend_before_an_own_pixel_reader_are_fused_into_it() {
    assert_eq!(blended(2).steps(), ["scene", "flare0+flare1+tonemap"]);
}

#[test]
fn a_node_that_blends_stays_in_its_pass_unless_it_is_fused() {
    let mut scene = blended(40);
    scene.frame.nodes[41].accesses[1].role = SAMPLE;
    let report = scene.report();
    assert_eq!((report.steps.len(), report.steps[0].nodes.len()), (2, 41));
    assert_eq!(report.nodes[40].not_fused.as_deref(), Some("tonemap samples hdr"));
}

#[test]
fn a_node_that_blends_into_a_clear_value_is_fused_only_for_zeros_and_ones() {
    for (write, steps) in [(KEEP, 1), (CLEAR, 1), (Write::Clear(ClearValue { color: [0.5; 4], ..BLUE }), 2)] {
        let mut scene = blended(1);
        scene.frame.nodes.remove(0);
        scene.frame.nodes[0].accesses[0].role = color(write);
        assert_eq!(scene.steps().len(), steps, "{write:?}");
    }
}

#[test]
fn a_node_that_is_read_upside_down_is_fused_and_reads_nothing_on_the_tile() {
    let mut scene = Scene::native();
    let ([hdr, ldr], out) = (scene.textures(["hdr", "ldr"]), scene.output());
    scene.draw("scene", &[(hdr, color(CLEAR))]);
    scene.pixel("tonemap", &[(ldr, color(OVERWRITE)), (hdr, OWN_PIXEL)]);
    facts(scene.pixel("flip", &[(out, color(OVERWRITE)), (ldr, SAMPLE)])).mirrored.push(1);
    assert_eq!(scene.steps(), ["scene", "tonemap+flip"]);

    let mut both_ways = scene.clone();
    both_ways.frame.nodes[2].accesses.push(scene.access(ldr, OWN_PIXEL));
    facts(&mut scene.frame.nodes[1]).not_compute = Some("it takes a derivative".into());
    for unfused in [scene, both_ways] {
        assert_eq!(unfused.steps(), ["scene > tonemap", "flip"]);
    }
}

#[test]
fn a_shader_runs_as_a_dispatch_where_it_can_fill_its_target() {
    let usage = |texture| Lifetime::Imported { usage: Usage { texture, ..Usage::NONE }, surface: false };
    let copyable = usage(TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_DST);
    let (stored, copied, drawn) =
        (&[StepType::Compute][..], &[StepType::Compute, StepType::Copy][..], &[StepType::Render][..]);
    for (format, lifetime, kinds) in [
        (Rgba16Float, IMPORT, stored),
        (Rgba8Unorm, Lifetime::Persistent, stored),
        (Rgba8UnormSrgb, Lifetime::Persistent, copied),
        (Rgba8Unorm, copyable, copied),
        (Rgba8Unorm, SURFACE, drawn),
        (R8Unorm, Lifetime::Persistent, drawn),
    ] {
        let mut scene = Scene::new();
        scene.device.prefer_compute = true;
        let (hdr, out) = (scene.texture("hdr", Rg8Unorm), scene.kept("out", format, lifetime));
        scene.pixel("sky", &[(hdr, color(OVERWRITE))]);
        scene.pixel("tonemap", &[(out, color(OVERWRITE)), (hdr, OWN_PIXEL)]);
        let report = scene.report();
        assert_eq!(report.steps.iter().map(|step| step.kind).collect::<Vec<_>>(), kinds, "{format:?} {lifetime:?}");
        assert_eq!(report.steps[0].fused, [["sky", "tonemap"]]);
        assert_eq!(report.nodes[1].not_compute.is_some(), kinds == drawn);

        let mut on_gl = scene.clone();
        on_gl.device.downlevel -= frameloom_plan::compat::TEXTURE_VIEWS;
        assert!(on_gl.report().nodes[1].not_compute.as_ref().is_some_and(|reason| reason.contains("two views")));

        facts(&mut scene.frame.nodes[0]).not_compute = Some("it takes a derivative".into());
        assert_eq!(scene.report().nodes[1].not_compute.as_deref(), Some("sky: it takes a derivative"));
    }
}

#[test]
fn random_frames_mean_the_same_when_they_are_rewritten() {
    let seen = std::cell::Cell::new([false; 4]);
    let result = random::runner(600).run(&(random::scenes(), vec(any::<u8>(), 20)), |(mut scene, dice)| {
        scene.device.prefer_compute = dice[19] % 2 == 0;
        for (node, die) in scene.frame.nodes.iter_mut().zip(dice) {
            let (NodeKind::Pixel(facts), Some(first)) = (&mut node.kind, node.accesses.first_mut()) else { continue };
            if let (Role::Color { write, .. }, 0) = (&mut first.role, die % 3) {
                (*write, facts.draws_over) = (KEEP, true);
            }
            if let Some(index) = node.accesses.iter().position(|it| it.role == OWN_PIXEL).filter(|_| die % 5 == 0) {
                node.accesses[index].role = SAMPLE;
                facts.mirrored.push(index);
            }
        }
        let mut plain = scene.clone();
        plain.optimizations = scene.optimizations.without(Optimization::Fuse).without(Optimization::Compute);
        if plain.try_plan().is_err() {
            // Keeping its target has made a node wrong, which no optimisation needs to mend.
            return Ok(());
        }
        let plan = scene.try_plan().map_err(|error| TestCaseError::fail(error.to_string()))?;
        random::prove(&scene, &plan)?;
        let is_folded = |id: usize| plan.places[id].contains(&Place::Fused { producer: id });
        let mut now = seen.get();
        for (id, (declared, run)) in scene.frame.nodes.iter().zip(&plan.as_run(&scene.frame).nodes).enumerate() {
            let NodeKind::Pixel(facts) = &declared.kind else { continue };
            now[0] |= run.accesses.len() > declared.accesses.len() && is_folded(id);
            now[1] |= facts.mirrored.iter().any(|&index| run.accesses[index].role == OWN_PIXEL);
            now[2] |= run.kind == NodeKind::Dispatch && is_folded(id);
        }
        now[3] |= plan.steps.iter().flat_map(|step| &step.added).any(|added| matches!(added, Reason::NoStorage(..)));
        seen.set(now);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(seen.get(), [true; 4], "the frames must reach every rewrite");
}
