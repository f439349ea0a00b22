use frameloom_bench::{
    frames::Spec,
    gpu::Executor,
    soak::{self, Gauge, Options},
};
use frameloom_testing::Gpu;

/// Soaks a random frame on each executor, and fails unless each of these things has happened.
fn soak_until(wanted: &str, options: Options) {
    let (gpu, mut seen) = (Gpu::best(), Vec::new());
    let first_seed = crate::from_environment("PROPTEST_RNG_SEED", 0) + options.seed;
    for (seed, executor) in (first_seed..).zip(Executor::available(&gpu.device)) {
        let (spec, options) = (soak::frame(&gpu.device, seed), Options { executor, seed, ..options });
        let summary = soak::run(&gpu.device, spec, options, || crate::no_messages(&gpu));
        seen.extend(summary.unwrap_or_else(|error| panic!("{options:?}: {error:#}")).events.into_keys());
    }
    let missing: Vec<_> = wanted.split(", ").filter(|event| !seen.contains(event)).collect();
    assert!(missing.is_empty(), "never happened: {missing:?}");
}

#[test]
fn frames_that_change_and_fail_match_a_graph_without_optimisations_or_caches() {
    let wanted = "changes, changes in stillness, looks that found nodes reused, changes to windows and parts, \
        failed frames, panics, panics after the submit, abandoned frames, failed frames that gave up contents, stalls, \
        optional passes left out, frames out of memory, frames under a lowered budget, frames without the main output";
    soak_until(wanted, Options { frames: 400, seed: 1, ..Options::default() });
}

#[test]
fn frames_are_whole_and_right_while_compiles_finish_late() {
    let options = Options { frames: 250, seed: 5, compiles_late: true, ..Options::default() };
    soak_until("late compiles, frames without a pass that is late", options);
}

#[test]
fn a_write_that_should_have_been_announced_and_was_not_is_caught() {
    let gpu = Gpu::best();
    let spec = Spec::parse(
        r#"{"resources": [
        {"name": "output", "kind": "texture", "format": "rgba8unorm", "size": {"scale": 1.0}},
        {"name": "photo", "kind": "texture", "format": "rgba8unorm", "size": {"scale": 1.0}, "lifetime": "imported"},
        {"name": "soft", "kind": "texture", "format": "rgba8unorm", "size": {"scale": 1.0}}
        ], "passes": [
        {"name": "blur", "kind": "pixel", "still": true, "accesses": [
            {"resource": "soft", "as": "color", "load": "overwrite"}, {"resource": "photo", "as": "sampled"}]},
        {"name": "show", "kind": "pixel", "accesses": [
            {"resource": "output", "as": "color", "load": "overwrite"}, {"resource": "soft", "as": "sampled"}]}
        ]}"#,
    );
    let (spec, honest) = (spec.unwrap(), Options { frames: 600, seed: 1, ..Options::default() });
    let planted = soak::run(&gpu.device, spec.clone(), Options { plants_missed_input: true, ..honest }, || Ok(()));
    let error = format!("{:#}", planted.unwrap_err());
    assert!(error.contains("Scribble(1") && error.contains(r#""output""#), "{error}");
    soak::run(&gpu.device, spec, honest, || Ok(())).unwrap_or_else(|error| panic!("{error:#}"));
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
