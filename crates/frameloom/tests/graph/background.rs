//! Compiles on the host's threads, and the warm-up.

use std::sync::{Arc, Mutex};

use crate::support::*;

/// A pool that runs nothing until it is told to.
#[derive(Clone, Default)]
pub struct Pool(Arc<Mutex<Vec<Task>>>);

impl Pool {
    pub fn of(graph: &mut Graph) -> Self {
        let pool = Self::default();
        let queue = pool.0.clone();
        graph.set_spawner(move |task| queue.lock().unwrap().push(task));
        pool
    }

    fn take(&self) -> Vec<Task> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// Runs what is queued on another thread, and says how much that was.
    pub fn run(&self) -> usize {
        let tasks = self.take();
        std::thread::spawn(|| tasks.into_iter().map(|task| task()).count()).join().unwrap()
    }

    /// Renders until nothing is pending, and gives the picture of each frame.
    pub fn settle(&self, rig: &mut Rig) -> Vec<String> {
        let mut pictures = Vec::new();
        while !rig.pending().is_empty() {
            assert!(pictures.len() < 8, "still {:?}", rig.pending());
            self.run();
            rig.frame();
            pictures.push(rig.columns(&rig.target));
        }
        // What is left frees the programs that stood in.
        self.run();
        pictures
    }
}

/// Black, then effects that add red, green and blue. The first frame has been rendered with `enabled` of them.
fn chain(rig: &mut Rig, enabled: usize) -> (Pool, [PassId; 3]) {
    let (pool, passes) = (Pool::of(rig), add_chain(rig, enabled));
    rig.frame();
    pool.settle(rig);
    (pool, passes)
}

fn add_chain(rig: &mut Rig, enabled: usize) -> [PassId; 3] {
    let (color, out) = (rig.color("color"), rig.out);
    rig.settings_mut().optimizations.reuse = false;
    rig.add_pass(fill("black", [0.0; 4]).to(color));
    let passes = [("red", "1, 0, 0, 1"), ("green", "0, 1, 0, 1"), ("blue", "0, 0, 1, 1")]
        .map(|(name, added)| rig.add_pass(effect(name, color, &format!("C + vec4f({added})")).to(color)).into());
    rig.add_pass(show("show", color).to(out));
    passes[enabled..].iter().for_each(|&pass| rig.set_enabled(pass, false));
    passes
}

fn is_fused(rig: &Rig) -> bool {
    !rig.settings().optimizations.fuse || rig.report().unwrap().steps.len() <= 2 && !is_stand_in(rig)
}

fn is_stand_in(rig: &Rig) -> bool {
    rig.report().unwrap().to_string().contains("being compiled")
}

#[test]
fn the_first_frame_is_whole_even_if_the_pool_never_runs() {
    each_variant(|rig| {
        Pool::of(rig);
        add_chain(rig, 3);
        rig.expect("wwww");
        assert!(is_fused(rig) && rig.pending().passes.is_empty());
    });
}

#[test]
fn plain_pipelines_stand_in_for_a_new_fusion() {
    each_variant(|rig| {
        let (pool, [_, green, _]) = chain(rig, 3);
        rig.set_enabled(green, false);
        rig.expect("mmmm");
        rig.expect("mmmm");
        assert_eq!(is_stand_in(rig), rig.settings().optimizations.fuse);
        assert!(rig.pending().passes.is_empty());
        assert!(pool.settle(rig).iter().all(|picture| picture == "mmmm"));
        assert!(is_fused(rig));
        rig.expect_without_planning("mmmm");
        assert_eq!(pool.run(), 0);
    });
}

#[test]
fn raster_pipelines_stand_in_for_dispatches() {
    each_variant(|rig| {
        rig.settings_mut().prefer_compute = true;
        let (pool, [_, green, _]) = chain(rig, 3);
        rig.set_enabled(green, false);
        rig.expect("mmmm");
        assert!(pool.settle(rig).iter().all(|picture| picture == "mmmm"));
        assert!(!is_stand_in(rig));
    });
}

#[cfg(feature = "vulkan")]
#[test]
fn wgpu_compiles_no_pipeline_of_a_native_step() {
    let gpu = Gpu::new();
    if gpu.adapter.get_info().backend == wgpu::Backend::Vulkan {
        let pipelines = || gpu.device.get_internal_counters().hal.render_pipelines.read();
        let (rig, before) = (&mut Rig::new(&gpu), pipelines());
        vulkan(rig);
        add_chain(rig, 3);
        rig.expect("wwww");
        assert_eq!(pipelines(), before);
        rig.disable_vulkan();
        rig.expect("wwww");
        assert!(pipelines() > before);
    }
}

#[test]
fn a_new_pass_joins_when_its_pipeline_is_ready() {
    each_variant(|rig| {
        let (pool, [_, green, _]) = chain(rig, 1);
        rig.set_enabled(green, true);
        rig.expect("rrrr");
        rig.expect("rrrr");
        assert!(rig.is_enabled(green) && rig.passes().all(|pass| pass.enabled || pass.name == "blue"));
        assert_eq!(rig.pending().passes, [green]);
        assert!(rig.graph.would_change(&(), &rig.target).unwrap());
        let mut pictures = pool.settle(rig);
        pictures.dedup();
        assert_eq!(pictures, ["rrrr", "yyyy"]);
        assert!(is_fused(rig));

        rig.set_enabled(green, false);
        rig.expect("rrrr");
        rig.set_enabled(green, true);
        rig.expect("yyyy");
        assert_eq!(pool.run(), 0);
    });
}

#[test]
fn passes_that_are_enabled_together_join_together() {
    each_variant(|rig| {
        let (pool, [_, green, blue]) = chain(rig, 2);
        rig.set_enabled(green, false);
        rig.expect("rrrr");
        rig.set_enabled(green, true);
        rig.set_enabled(blue, true);
        rig.expect("rrrr");
        assert!(pool.settle(rig).iter().all(|picture| picture == "rrrr" || picture == "wwww"));
        rig.expect("wwww");
    });
}

#[test]
fn a_frame_that_waits_for_one_pass_waits_for_those_enabled_with_it() {
    each_variant(|rig| {
        let (_pool, [_, green, blue]) = chain(rig, 1);
        rig.set_wait(blue, true);
        [green, blue].into_iter().for_each(|pass| rig.set_enabled(pass, true));
        rig.expect("wwww");
    });
}

#[test]
fn a_pass_that_is_enabled_now_and_then_gets_to_run_and_to_fuse() {
    each_variant(|rig| {
        let (pool, [_, green, _]) = chain(rig, 1);
        for frame in 1..=12 * 8 {
            pool.run();
            rig.set_enabled(green, frame % 12 == 0);
            rig.frame();
        }
        assert_eq!(rig.columns(&rig.target), "yyyy");
        assert!(is_fused(rig));
    });
}

#[test]
fn a_pass_that_is_disabled_or_removed_while_it_waits_stays_out() {
    each_variant(|rig| {
        let (pool, [_, green, blue]) = chain(rig, 1);
        [green, blue].into_iter().for_each(|pass| rig.set_enabled(pass, true));
        rig.expect("rrrr");
        rig.set_enabled(green, false);
        rig.remove_pass(blue);
        pool.settle(rig);
        rig.expect("rrrr");
        assert!(!rig.is_enabled(green) && rig.pending().is_empty());
    });
}

#[test]
fn a_frame_waits_when_it_is_asked_to() {
    each_variant(|rig| {
        let (_pool, [_, green, blue]) = chain(rig, 1);
        rig.set_wait(green, true);
        rig.set_enabled(green, true);
        rig.expect("yyyy");
        rig.set_enabled(blue, true);
        rig.expect("yyyy");
        rig.wait_for_compiles();
        rig.expect("wwww");
        assert!(is_fused(rig));
    });
}

#[test]
fn a_frame_waits_for_a_pass_that_it_cannot_do_without() {
    each_variant(|rig| {
        let (pool, color, out) = (Pool::of(rig), rig.color("color"), rig.out);
        let first = rig.add_pass(fill("first", RED).to(color));
        let last = rig.add_pass(show("show", color).to(out));
        rig.expect("rrrr");
        pool.settle(rig);

        let second = rig.insert_after(first, Pixel::new("second", fragment("", "vec4f(0, 1, 0, 1)")).to(color));
        rig.remove_pass(first);
        rig.expect("gggg");
        rig.remove_pass(last);
        rig.insert_after(second, effect("swap", color, "C.rbga").to(out));
        rig.expect("bbbb");
    });
}

#[test]
fn a_cache_keeps_its_contents_until_its_new_writer_joins() {
    each_variant(|rig| {
        let (pool, cache, out) = (Pool::of(rig), rig.texture("cache", color().cached()), rig.out);
        let old = rig.add_pass(fill("old", RED).to(cache));
        let reader = rig.add_pass(show("show", cache).to(out));
        rig.expect("rrrr");
        rig.remove_pass(old);
        rig.insert_before(reader, Pixel::new("new", fragment("", "vec4f(0, 1, 0, 1)")).to(cache));
        rig.expect("rrrr");
        assert_eq!(pool.settle(rig).last().unwrap(), "gggg");
    });
}

#[test]
fn a_reader_waits_with_the_pass_that_it_needs() {
    each_variant(|rig| {
        let (pool, _) = chain(rig, 1);
        let (extra, out) = (rig.color("extra"), rig.out);
        rig.add_pass(Pixel::new("writer", fragment("", "vec4f(0, 1, 1, 1)")).to(extra));
        rig.expect("rrrr");
        rig.add_pass(show("reader", extra).to(out));
        rig.expect("rrrr");
        assert_eq!(rig.pending().passes.len(), 2);
        pool.settle(rig);
        rig.expect("cccc");
    });
}

#[test]
fn errors_are_those_of_a_graph_with_no_threads() {
    let unparsed = || Pixel::new("bad", fragment("", "nonsense"));
    let unlinked = || {
        let main = "@fragment fn main() -> @location(0) vec4f { return vec4f(); }";
        Pixel::new("bad", Shader::new("bad.wgsl", main)).blend(wgpu::BlendState::ALPHA_BLENDING)
    };
    for bad in [unparsed as fn() -> Pixel, unlinked] {
        let error = |threaded: bool, configure: fn(&mut Graph)| {
            let gpu = Gpu::new();
            let mut rig = Rig::new(&gpu);
            configure(&mut rig);
            let pool = if threaded { Pool::of(&mut rig) } else { Pool::default() };
            add_chain(&mut rig, 1);
            rig.frame();
            let wide = rig.texture("wide", Texture::new(Rgba8Uint).persistent());
            let pass = rig.add_pass(bad().to(wide));
            let error = (0..8).find_map(|_| (pool.run(), rig.try_frame().err()).1).unwrap().to_string();
            rig.remove_pass(pass);
            rig.expect("rrrr");
            error
        };
        assert_eq!(error(true, |_| {}), error(false, |_| {}));
        #[cfg(feature = "vulkan")]
        if Gpu::new().adapter.get_info().backend == wgpu::Backend::Vulkan {
            assert_eq!(error(true, vulkan), error(false, |_| {}));
        }
    }
}

#[test]
fn a_pool_that_drops_its_tasks_only_costs_time() {
    each_variant(|rig| {
        let (pool, [_, green, _]) = chain(rig, 1);
        rig.set_enabled(green, true);
        for _ in 0..8 {
            rig.frame();
            drop(pool.take());
        }
        rig.expect("yyyy");
        assert!(rig.pending().is_empty() && is_fused(rig));
    });
}

#[test]
fn tasks_may_outlive_the_device_and_the_graph() {
    let (first, second) = (Gpu::new(), Gpu::new());
    let mut rig = Rig::new(&first);
    let (pool, [_, green, blue]) = chain(&mut rig, 1);
    rig.set_enabled(green, true);
    rig.expect("rrrr");
    rig.replace_device(&second.device, &second.queue);
    rig.gpu = &second;
    rig.resize(SIZE);
    rig.frame();
    pool.settle(&mut rig);
    rig.expect("yyyy");
    rig.set_enabled(blue, true);
    rig.frame();
    drop(rig);
    assert!(pool.run() > 0);
}

fn warm_up(rig: &mut Rig, pool: &Pool) -> Progress {
    let mut last = Progress::default();
    for _ in 0..100 {
        let progress = rig.graph.warm_up(&(), &rig.target).unwrap();
        assert!(progress.fraction >= last.fraction && progress.done >= last.done && progress.done <= progress.total);
        if progress.is_done() {
            return progress;
        }
        last = progress;
        pool.run();
    }
    panic!("the warm-up stands at {last:?}");
}

#[test]
fn after_a_warm_up_no_pass_waits() {
    for threaded in [true, false] {
        each_variant(|rig| {
            let pool = if threaded { Pool::of(rig) } else { Pool::default() };
            let [_, green, blue] = add_chain(rig, 1);
            let out = rig.out;
            let broken = rig.add_pass(Pixel::new("broken", fragment("", "nonsense")).to(out));
            rig.set_enabled(broken, false);
            let progress = warm_up(rig, &pool);
            assert!(progress.done == progress.total && progress.total >= 10, "{progress:?}");
            assert_eq!((rig.allocated_bytes(), rig.frame_index()), (0, 0));

            let pool = Pool::of(rig);
            rig.expect("rrrr");
            assert_eq!(pool.run(), 0);
            rig.set_enabled(blue, true);
            rig.expect("mmmm");
            rig.set_enabled(green, true);
            rig.expect("wwww");
            rig.set_enabled(broken, true);
            rig.wait_for_compiles();
            rig.expect_error(&["broken", "nonsense"]);
        });
    }
}

#[test]
fn a_pool_that_is_done_at_once_is_given_every_compile() {
    each_variant(|rig| {
        rig.set_spawner(|task| task());
        add_chain(rig, 3);
        assert!(rig.graph.warm_up(&(), &rig.target).unwrap().is_done());
        let pool = Pool::of(rig);
        rig.expect("wwww");
        assert_eq!(pool.run(), 0);
    });
}
