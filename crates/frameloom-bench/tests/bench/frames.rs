use std::sync::Arc;

use frameloom_bench::{
    frames::{Load, Plain, Setup, Shot, Spec, Stage, compare_films, film},
    gpu::Executor,
    timing::{Effort, Field},
};
use frameloom_testing::Gpu;

use crate::FRAME;

const SIZE: [u32; 2] = [32, 24];

#[test]
fn a_frame_file_gives_the_picture_of_a_plain_wgpu_loop() {
    agrees_with_the_plain_loop(FRAME);
}

#[test]
fn mips_that_the_size_has_no_room_for_are_left_out() {
    agrees_with_the_plain_loop(&FRAME.replace(r#""mips": 2"#, r#""mips": 9"#));
}

#[test]
fn the_output_is_an_import_whatever_the_file_says() {
    agrees_with_the_plain_loop(&FRAME.replacen("imported", "cached", 1));
}

#[test]
fn the_plain_loop_draws_a_cached_resource_in_every_frame() {
    agrees_with_the_plain_loop(&FRAME.replace("persistent", "cached"));
}

fn agrees_with_the_plain_loop(frame: &str) {
    let (gpu, spec) = (Gpu::best(), Arc::new(Spec::parse(frame).unwrap()));
    let mut field: Field = vec![("plain", Box::new(Plain::new(&gpu.device, &spec, SIZE).unwrap()))];
    for setup in Executor::available(&gpu.device).into_iter().map(Setup::on).chain([Setup::reference()]) {
        field.push((setup.executor.contender(), Box::new(Stage::new(&gpu.device, &spec, setup, SIZE).unwrap())));
    }
    Effort::QUICK.race(&gpu.device, &mut field, None).unwrap();
}

/// Each of these is what a planner would do by mistake.
#[test]
fn a_wrong_order_load_cull_or_version_changes_the_result() {
    let (gpu, spec) = (Gpu::best(), Spec::parse(FRAME).unwrap());
    let shoot = |spec: Spec| {
        let mut stage = Stage::new(&gpu.device, &Arc::new(spec), Setup::default(), SIZE).unwrap();
        film(&mut stage, &Shot::moving(SIZE, 2)).unwrap()
    };
    let expected = shoot(spec.clone());
    compare_films(&shoot(spec.clone()), &expected).unwrap();
    let mistakes: [fn(&mut Spec); 6] = [
        |spec| spec.passes.swap(5, 6),
        |spec| spec.passes[3].accesses[0].load = Load::Clear,
        |spec| spec.passes[2].accesses[1].load = Load::Overwrite,
        |spec| drop(spec.passes.remove(0)),
        |spec| drop(spec.passes.remove(8)),
        |spec| spec.passes[3].accesses[2].previous = true,
    ];
    for (index, mistake) in mistakes.into_iter().enumerate() {
        let mut wrong = spec.clone();
        mistake(&mut wrong);
        assert!(compare_films(&shoot(wrong), &expected).is_err(), "mistake {index} went unseen");
    }
}

#[test]
fn a_file_saved_on_windows_is_the_same_frame() {
    let saved = format!("\u{feff}{}", FRAME.replace('\n', "\r\n"));
    assert_eq!(Spec::parse(&saved).unwrap().to_json(), Spec::parse(FRAME).unwrap().to_json());
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("\"rg16float\"", "\"rg17float\"", "unknown format \"rg17float\""),
        ("\"name\": \"moved\"", "\"name\": \"points\"", "two resources are named \"points\""),
        ("\"resource\": \"unseen\"", "\"resource\": \"nowhere\"", "pass \"dead\" uses \"nowhere\""),
        ("\"resource\": \"unseen\"", "\"resource\": \"moved\"", "cannot use \"moved\" as Color"),
        ("{\"bytes\": 1024}", "{\"scale\": 1.0}", "give a buffer `bytes`"),
        ("\"samples\"", "\"sample\"", "unknown field `sample`"),
        ("\"when\"", "\"if\"", "unknown field `if`"),
        ("\"previous\"", "\"prev\"", "unknown field `prev`"),
        ("{\"bytes\": 1024}", "{\"bytes\": \"1024\"}", "give a size as"),
        ("{\"scale\": 0.5}", "{\"scale\": 0.5, \"width\": 8, \"height\": 8}", "give a size as"),
        ("{\"bytes\": 1024}", "{\"bytes\": 1024}, \"samples\": 4", "\"points\" is a buffer"),
        ("\"name\": \"output\"", "\"name\": \"screen\"", "no texture is named \"output\""),
    ] {
        let error = Spec::parse(&FRAME.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
