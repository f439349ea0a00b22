//! The tools on generated frames, on every executor.

use std::sync::Arc;

use frameloom::{Optimizations, Readback};
use frameloom_bench::{
    frames::{Setup, Stage, Tick},
    gpu::Executor,
    random,
};
use frameloom_inspect::{Inspector, Overdraw, Scope, egui, html};
use frameloom_testing::Gpu;

fn stage(gpu: &Gpu, seed: u64, setup: Setup) -> Stage {
    let spec = Arc::new(random::generate(seed, 8, random::Abilities::of(&gpu.device)));
    Stage::new(&gpu.device, &spec, setup, [24, 20]).unwrap()
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PROPTEST_CASES").map_or(3, |cases| cases.parse().unwrap())
}

#[test]
fn showing_any_texture_changes_no_result() {
    let (gpu, mut shown) = (Gpu::best(), 0);
    for (seed, executor) in seeds().zip(Executor::available(&gpu.device).into_iter().rev().cycle()) {
        let [mut watched, mut alone] = [(); 2].map(|()| stage(&gpu, seed, Setup::on(executor)));
        let (mut inspector, context) = (Inspector::new(&mut watched.graph), egui::Context::default());
        inspector.preview_id = Some(egui::TextureId::User(0));
        let report = watched.graph.plan(&watched.target).unwrap();
        let page = html(&report);
        assert!(report.nodes.iter().all(|node| page.contains(&format!("<title>{}: {}", node.name, node.kind))));
        let textures = report.resources.iter().filter(|resource| resource.shape.format.is_some());
        for (number, name) in (0..).zip([""].into_iter().chain(textures.map(|texture| &*texture.name))) {
            // A cache's inputs leave the frame once it is built.
            shown += usize::from(inspector.show_texture(&watched.graph, name).is_ok());
            context
                .run_ui(Default::default(), |ui| inspector.ui(ui, &mut watched.graph))
                .drop_without_applying_deltas();
            let [ours, theirs] = [&mut watched, &mut alone].map(|stage| {
                stage
                    .render(Tick { number, ..Tick::default() })
                    .unwrap_or_else(|error| panic!("seed {seed}, {name}: {error}"));
                stage.capture(true).read(&gpu.device).unwrap()
            });
            ours.compare(&theirs).unwrap_or_else(|error| panic!("seed {seed}, {name}: {error:#}"));
        }
    }
    assert!(shown >= 2 * seeds().count(), "{shown}");
}

#[test]
fn overdraw_counts_the_same_however_the_frame_runs() {
    let (gpu, mut touched) = (Gpu::best(), 0);
    let counts = |seed, setup| {
        let mut stage = stage(&gpu, seed, setup);
        let mut overdraw = Overdraw::new(&mut stage.graph);
        overdraw.scope = Some(Scope::Frame);
        let readback = stage.graph.add_pass(Readback::new(overdraw.counts()).every_frame());
        [0, 1].map(|number| {
            overdraw.update(&mut stage.graph).unwrap();
            stage.render(Tick { number, ..Tick::default() }).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            gpu.wait();
            stage.graph[readback].take().unwrap().to_vec::<u32>()
        })
    };
    for seed in seeds() {
        // What is culled is not counted, so the reference culls too.
        let optimizations = Optimizations::NONE.with(frameloom::Optimization::Cull);
        let expected = counts(seed, Setup { optimizations, ..Setup::reference() });
        touched += expected[1].iter().sum::<u32>();
        for executor in Executor::available(&gpu.device) {
            assert_eq!(counts(seed, Setup::on(executor)), expected, "seed {seed} on {executor:?}");
        }
    }
    assert!(touched > 0);
}
