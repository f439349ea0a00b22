use frameloom_bench::{
    gpu::Executor,
    soak::{self, Gauge},
};
use frameloom_testing::Gpu;

#[test]
fn frames_that_change_and_fail_match_a_graph_without_optimisations_or_caches() {
    let gpu = Gpu::best();
    let first_seed = crate::from_environment("PROPTEST_RNG_SEED", 0) + 1;
    for (seed, executor) in (first_seed..).zip(Executor::available(&gpu.device)) {
        let summary = soak::run(&gpu.device, executor, 250, seed, || crate::no_messages(&gpu));
        let summary = summary.unwrap_or_else(|error| panic!("seed {seed} on {executor:?}: {error:#}"));
        for event in ["changes", "failed frames", "panics", "abandoned frames", "optional passes left out"] {
            assert!(summary.events.contains_key(event), "no {event}: {:?}", summary.events);
        }
    }
}

#[test]
fn a_leak_is_growth_and_a_cache_that_fills_is_not() {
    let check = |reading: fn(isize) -> isize| {
        Gauge { name: "bytes", slack: 10, readings: (0..32).map(reading).collect() }.check().is_ok()
    };
    assert!(!check(|time| 1000 + 30 * time));
    assert!(check(|time| 1000 + 300 * time.min(12)));
    assert!(check(|time| 1000 + 300 * (time % 5)));
}
