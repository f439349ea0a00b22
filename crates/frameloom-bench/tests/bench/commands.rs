use std::{path::PathBuf, process::Command};

use serde_json::{Value, json};

use crate::FRAME;

/// A folder of one test's own, in which it runs the program.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str, frame: &str) -> Self {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", std::process::id()));
        std::fs::create_dir_all(&path).unwrap();
        std::fs::write(path.join("frame.json"), frame).unwrap();
        Self(path)
    }

    /// All that it printed.
    fn run(&self, arguments: &str, exit_code: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_frameloom-bench"));
        let output = command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(exit_code), "{text}");
        text
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.0.join("out.json")).unwrap()).unwrap()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.0);
    }
}

#[test]
fn frame_checks_a_file_and_writes_its_report() {
    let folder = Folder::new("frame", FRAME);
    assert!(folder.run("frame frame.json --size 32x24 --check --report out.json", 0).contains("check: "));
    let report = folder.json();
    assert_eq!(report["culled"], json!(["dead"]));
    assert_eq!(report["steps"].as_array().unwrap().last().unwrap()["fused"], json!([["tint", "again", "show"]]));
    folder.run("frame frame.json --plan-only --optimize none --report out.json", 0);
    assert_eq!(folder.json()["culled"], json!([]));
}

#[test]
fn a_frame_that_cannot_be_planned_exits_with_2() {
    let unwritten = FRAME.replace(r#""edges", "as": "own_pixel""#, r#""tint", "as": "own_pixel""#);
    let folder = Folder::new("refused", &unwritten);
    assert!(folder.run("frame frame.json", 2).contains(r#"pass "tint" reads "tint" before anything has written it"#));
    assert!(folder.run("frame missing.json", 2).contains("missing.json"));
    assert!(folder.run("frame frame.json --size 99999x1", 2).contains("output"));
}

#[test]
fn an_unknown_adapter_is_an_error() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_frameloom-bench"));
    let output = command.arg("random").env("WGPU_ADAPTER_NAME", "abacus").output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && text.contains(r#"no adapter is named "abacus""#), "{text}");
}

#[test]
fn every_race_runs_and_its_contenders_agree() {
    frameloom_testing::Gpu::modern(|_| {
        let folder = Folder::new("all", FRAME);
        // The race of render scales takes only a file of this name.
        std::fs::rename(folder.0.join("frame.json"), folder.0.join("deferred.json")).unwrap();
        folder.run("all --quick --frames deferred.json --json out.json --chart out.svg", 0);
        let results = folder.json();
        for (race, _) in frameloom_bench::races::RACES {
            assert!(results["rows"].as_array().unwrap().iter().any(|row| row["race"] == *race), "no row for {race}");
        }
    });
}

#[test]
fn a_race_that_fails_stops_no_other() {
    let unwritten = FRAME.replace(r#""edges", "as": "own_pixel""#, r#""tint", "as": "own_pixel""#);
    let folder = Folder::new("failing", &unwritten);
    let text = folder.run("all --quick --only model,growable --frames frame.json --json out.json", 1);
    assert!(text.contains("these races failed: model\n"), "{text}");
    assert_eq!(folder.json()["rows"][0]["race"], "growable");
}

#[test]
fn race_writes_a_median_for_each_workload_size_and_contender() {
    let folder = Folder::new("race", "");
    folder.run("race --quick --json out.json", 0);
    let results = folder.json();
    let ours: Vec<_> = results.as_array().unwrap().iter().filter(|row| row["contender"] == "frameloom-wgpu").collect();
    assert_eq!((ours.len(), &ours[3]["workload"], &ours[3]["passes"]), (6, &json!("compute"), &json!(256)));
    assert!(ours.iter().all(|row| row["median_us"].is_f64()));
}

#[test]
fn soak_measures_memory_and_finds_none_growing() {
    let text = Folder::new("soak", "").run("soak --frames 200 --seed 1", 0);
    assert!(text.contains("CPU bytes") && !text.contains("[0, 0"), "{text}");
}
