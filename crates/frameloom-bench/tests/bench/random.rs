use std::{collections::BTreeSet, sync::Arc};

use frameloom_bench::{
    frames::{Kind, Role, Setup, Shot, Spec, Stage, Via, compare_films, film, plain_film},
    gpu::Executor,
    random::{self, Abilities, generate},
};
use frameloom_testing::Gpu;

use crate::from_environment;

#[test]
fn random_frames_give_the_same_pixels_however_they_run() {
    let gpu = Gpu::best();
    let executors = Executor::available(&gpu.device);
    let (cases, seed) = (from_environment("PROPTEST_CASES", 24), from_environment("PROPTEST_RNG_SEED", 0));
    let coverage = random::run(&gpu.device, &executors, cases, seed, || crate::no_messages(&gpu));
    let coverage = coverage.unwrap_or_else(|error| panic!("{error:#}"));
    let native = executors.contains(&Executor::Vulkan);
    for (name, &count) in &coverage {
        let expected = native || !["subpass chains", "native steps", "placed in heaps"].contains(name);
        assert!(!expected || count >= cases as usize / 8, "too few {name}: {coverage:?}");
    }
    assert!(coverage["culled"] < coverage["nodes"] / 4, "{coverage:?}");
}

#[test]
fn every_generated_frame_can_be_planned() {
    let gpu = Gpu::best();
    for seed in 0..150 {
        let spec = Arc::new(generate(seed, 10, Abilities::of(&gpu.device)));
        let mut stage = Stage::new(&gpu.device, &spec, Setup::default(), [24, 24]).unwrap();
        stage.graph.plan(&stage.target).unwrap_or_else(|error| panic!("{error}\n{}", spec.to_json()));
    }
}

#[test]
fn generated_frames_use_every_feature() {
    let text: String = (0..200).map(|seed| generate(seed, 8, Abilities::ALL).to_json()).collect();
    let features = "history persistent cached imported growable mips layers samples 3d when raw stateful previous \
        optional clear overwrite draw pixel compute copy resolve depth depth_read stencil stencil_read own_pixel \
        storage_read storage_write storage_read_write indirect copy_src copy_dst let helper sample sample_level \
        uniform vertex index arguments groups multiview dual_source two_views other_view still asset \
        extent triangle strip quad ir initial immediate per_draw per_draw_immediate two_modules mesh counted traces \
        part offset material array occlusion visibility task sampler_array";
    let missing: BTreeSet<_> = features.split(' ').filter(|word| !text.contains(&format!("\"{word}\""))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn generated_frames_have_each_kind_of_mesh_draw_and_of_array() {
    let (mut draws, mut entries) = (BTreeSet::new(), BTreeSet::new());
    for spec in (0..600).map(|seed| generate(seed, 8, Abilities::ALL).linked().unwrap()) {
        for pass in spec.passes.iter().filter(|pass| !pass.is_raw()) {
            let is_indirect = pass.with(&[Role::Indirect]).any(|access| spec.of(access).arguments);
            draws.extend(pass.mesh.then_some((pass.task, is_indirect, pass.counted)));
            let in_arrays = pass.accesses.iter().filter(|access| access.via == Via::Array);
            entries.extend(in_arrays.map(|access| spec.of(access).format.is_some()));
        }
    }
    assert_eq!(draws.len(), 6, "direct, indirect and counted, with and without a task shader: {draws:?}");
    assert_eq!(entries.len(), 2, "textures and buffers");
}

/// A short run of random frames may miss these.
#[test]
fn indirect_mesh_draws_and_arrays_match_the_plain_loop() {
    const FRAME: &str = r#"{"resources": [
        {"name": "output", "kind": "texture", "format": "rgba8unorm", "size": {"scale": 1}},
        {"name": "scene", "kind": "texture", "format": "rgba8unorm", "size": {"scale": 1}},
        {"name": "list", "kind": "buffer", "size": {"bytes": 256}, "arguments": true},
        {"name": "words", "kind": "buffer", "size": {"bytes": 512}},
        {"name": "decal", "kind": "texture", "format": "rgba8unorm", "size": {"width": 8, "height": 8}, "lifetime": "asset"}
    ], "passes": [
        {"name": "cull", "kind": "compute", "accesses": [
            {"resource": "list", "as": "storage_write", "load": "overwrite"},
            {"resource": "decal", "as": "sampled", "via": "array"},
            {"resource": "words", "as": "storage_write", "load": "overwrite"}]},
        {"name": "meshes", "kind": "draw", "mesh": true, "accesses": [
            {"resource": "scene", "as": "color", "load": "clear"}, {"resource": "list", "as": "indirect"}]},
        {"name": "tasks", "kind": "draw", "mesh": true, "task": true, "counted": true, "accesses": [
            {"resource": "scene", "as": "color"}, {"resource": "list", "as": "indirect"}]},
        {"name": "show", "kind": "pixel", "sampler_array": true, "accesses": [
            {"resource": "output", "as": "color", "load": "overwrite"},
            {"resource": "scene", "as": "own_pixel", "form": "sample"},
            {"resource": "decal", "as": "sampled", "via": "array"},
            {"resource": "words", "as": "storage_read", "range": "part", "via": "array"}]}
    ]}"#;
    Gpu::modern(|gpu| {
        let (spec, shots) = (Arc::new(Spec::parse(FRAME).unwrap()), Shot::moving([24, 24], 12));
        let expected = plain_film(&gpu.device, &spec, &shots).unwrap();
        for executor in Executor::available(&gpu.device) {
            let mut stage = Stage::new(&gpu.device, &spec, Setup::on(executor), shots[0].size).unwrap();
            compare_films(&film(&mut stage, &shots).unwrap(), &expected).unwrap();
        }
        crate::no_messages(gpu).unwrap();
    });
}

/// The layer overlooks the barriers in a secondary command buffer when the write came in another primary one.
#[test]
fn dispatches_that_a_thread_replays_after_a_clear_are_no_hazard() {
    const FRAME: &str = r#"{"resources": [
        {"name": "output", "kind": "texture", "format": "rgba8unorm", "size": {"scale": 1}},
        {"name": "glow", "kind": "texture", "format": "rgba16float", "size": {"scale": 0.5}},
        {"name": "words", "kind": "buffer", "size": {"bytes": 512}}
    ], "passes": [
        {"name": "splat", "kind": "compute", "accesses": [
            {"resource": "glow", "as": "storage_write", "load": "clear"},
            {"resource": "words", "as": "storage_write", "load": "clear"}]},
        {"name": "show", "kind": "pixel", "accesses": [
            {"resource": "output", "as": "color", "load": "overwrite"}, {"resource": "glow", "as": "sampled"}]}
    ]}"#;
    let gpu = Gpu::best();
    let (spec, shots) = (Arc::new(Spec::parse(FRAME).unwrap()), Shot::moving([24, 24], 6));
    let expected = plain_film(&gpu.device, &spec, &shots).unwrap();
    for executor in Executor::available(&gpu.device) {
        let setup = Setup { poison: true, threads: 3, ..Setup::on(executor) };
        let mut stage = Stage::new(&gpu.device, &spec, setup, shots[0].size).unwrap();
        compare_films(&film(&mut stage, &shots).unwrap(), &expected).unwrap();
    }
    crate::no_messages(&gpu).unwrap();
}

/// The planted fault drops the colour that a draw should keep, as a wrong load op would.
#[test]
fn a_planted_fault_is_found_and_shrunk_to_a_small_frame_file() {
    let gpu = Gpu::best();
    let error = random::for_each_case(&gpu.device, 20, 0, |case| {
        let mut wrong = case.spec.clone();
        let draws = wrong.passes.iter_mut().filter(|pass| pass.kind == Kind::Draw);
        let colors = draws.flat_map(|pass| &mut pass.accesses).filter(|access| access.role == Role::Color);
        colors.for_each(|access| access.load = frameloom_bench::frames::Load::Clear);
        let shots = &case.shots()[..1];
        let shoot = |spec| film(&mut Stage::new(&gpu.device, &Arc::new(spec), Setup::default(), shots[0].size)?, shots);
        shoot(case.spec.clone()).map_or(Ok(()), |expected| compare_films(&shoot(wrong)?, &expected))
    });
    let error = error.unwrap_err().to_string();
    let (why, frame) = error.split_once("in this frame:").unwrap();
    assert!(why.contains("differs"), "{error}");
    assert!(Spec::parse(frame).unwrap().passes.len() <= 6, "{error}");
}
