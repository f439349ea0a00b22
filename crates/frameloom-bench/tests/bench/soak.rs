use frameloom_bench::{
    gpu::Executor,
    soak::{self, Gauge, Options},
};
use frameloom_testing::Gpu;

#[test]
fn frames_that_change_and_fail_match_a_graph_without_optimisations_or_caches() {
    let gpu = Gpu::best();
    let first_seed = crate::from_environment("PROPTEST_RNG_SEED", 0) + 1;
    let mut seen = Vec::new();
    for (seed, executor) in (first_seed..).zip(Executor::available(&gpu.device)) {
        let summary = soak::run(&gpu.device, Options { executor, frames: 400, seed, ..Options::default() }, || {
            crate::no_messages(&gpu)
        });
        let summary = summary.unwrap_or_else(|error| panic!("seed {seed} on {executor:?}: {error:#}"));
        seen.extend(summary.events.into_keys());
    }
    let wanted = "looks that found nodes reused, changes, changes in stillness, changes to windows and parts, failed frames, panics, \
        panics after the submit, abandoned frames, failed frames that gave up contents, stalls, \
        optional passes left out, frames out of memory, frames under a lowered budget, frames without the main output";
    let missing: Vec<_> = wanted.split(", ").filter(|event| !seen.contains(event)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn a_write_that_should_have_been_announced_and_was_not_is_caught() {
    let gpu = Gpu::best();
    let caught = (1..8).any(|seed| {
        let honest = Options { frames: 300, seed, ..Options::default() };
        let Err(error) = soak::run(&gpu.device, Options { plants_missed_input: true, ..honest }, || Ok(())) else {
            return false;
        };
        let error = format!("{error:#}");
        assert!(error.contains("Scribble") && error.contains("differs"), "{error}");
        soak::run(&gpu.device, honest, || Ok(())).is_ok()
    });
    assert!(caught);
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
