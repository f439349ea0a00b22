//! The program itself, without a window.

use crate::gltf_file::{GltfFile, encode, scratch};
use serde_json::json;
use std::path::Path;
use std::process::{Command, Output};

/// The colour of the overlay's window.
pub const OVERLAY: [u8; 3] = [0x14, 0x17, 0x1f];

fn viewer(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_frameloom-viewer"));
    command.current_dir(folder).env("XDG_RUNTIME_DIR", folder).args(arguments.split(' ')).output().unwrap()
}

pub fn folder_with_red_square(name: &str) -> std::path::PathBuf {
    let mut file = GltfFile::textured(&encode([2, 2], [255, 0, 0], image::ImageFormat::Png));
    file.json["materials"][0]["pbrMetallicRoughness"]["metallicFactor"] = 0.into();
    let folder = scratch(name);
    std::fs::write(folder.join("square.glb"), file.glb()).unwrap();
    std::fs::write(folder.join("cut.glb"), &file.glb()[..100]).unwrap();
    folder
}

#[test]
fn a_model_is_framed_the_same_every_run_and_the_plan_is_printed_and_written() {
    let folder = folder_with_red_square("picture");
    let [first, second] = ["first.png", "second.png"].map(|name| {
        let output =
            viewer(&folder, &format!("square.glb --size 48x32 --frames 2 --out {name} --report plan.json --time=3"));
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert!(["gbuffer", "CPU time a frame", "load to first frame"].iter().all(|part| printed.contains(part)));
        image::open(folder.join(name)).unwrap().into_rgba8()
    });
    assert!(first == second && first.dimensions() == (48, 32));
    let is_red = |x, y| matches!(first.get_pixel(x, y).0, [red, green, _, 255] if red / 2 > green);
    assert!(is_red(24, 16) && is_red(24, 6) && !is_red(2, 16));
    let plan: serde_json::Value = serde_json::from_slice(&std::fs::read(folder.join("plan.json")).unwrap()).unwrap();
    assert!(plan["memory"]["allocated"].as_u64().unwrap() > 0);
}

#[test]
fn each_motion_gives_its_own_picture_the_same_in_every_run_and_every_frame_is_timed() {
    let folder = folder_with_red_square("motion");
    let picture = |motion: &str| {
        let options = "--size 32x32 --frames 12 --pipeline forward --without shadows,bloom,exposure --out a.png";
        let output = viewer(&folder, &format!("square.glb {options} --time=3 --motion {motion}"));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8_lossy(&output.stdout);
        let summaries = printed.lines().filter(|line| line.contains("time a frame") && line.ends_with("µs slowest"));
        assert_eq!(summaries.count(), 2, "{printed}");
        std::fs::read(folder.join("a.png")).unwrap()
    };
    let pictures = ["still", "grade", "light", "walk", "sun"].map(picture);
    assert_eq!(std::collections::HashSet::from(pictures.each_ref()).len(), pictures.len());
    assert!(picture("sun") == pictures[4]);
}

#[test]
fn a_target_time_lowers_the_render_scale_only_if_frames_miss_it() {
    let folder = folder_with_red_square("target");
    // No frame takes as little as the first, or as long as the second.
    for (target, scale) in [("0.000001", "0.50"), ("1000000", "1.00")] {
        let options = format!("--size 48x32 --frames 6 --without shadows,bloom --motion sun --target-ms {target}");
        let output = viewer(&folder, &format!("square.glb {options} --out a.png"));
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains(&format!("render scale: {scale}")), "{}", String::from_utf8_lossy(&output.stderr));
        let picture = image::open(folder.join("a.png")).unwrap().into_rgb8();
        let [red, green, _] = picture.get_pixel(26, 16).0;
        assert!(picture.dimensions() == (48, 32) && red / 2 > green, "{target}");
    }
    assert_eq!(viewer(&folder, "--target-ms 0").status.code(), Some(2));
}

#[test]
fn a_model_far_from_the_origin_looks_as_it_does_there() {
    let folder = scratch("far");
    let [near, far] = [0.0, 16384.0].map(|x| {
        let mut file = GltfFile::square();
        file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
        file.json["nodes"] = json!([
            {"mesh": 0, "children": [1], "translation": [x - 0.5, -0.5, 0]},
            {"translation": [0.5, 0.5, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}},
        ]);
        std::fs::write(folder.join("a.glb"), file.glb()).unwrap();
        let output =
            viewer(&folder, &format!("a.glb --size 32x32 --frames 1 --camera {},0,2,{x},0,0 --out a.png", x + 1.0));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::read(folder.join("a.png")).unwrap()
    });
    assert!(near == far);
}

#[test]
fn pipeline_caches_are_written_read_and_replaced_when_damaged() {
    let folder = folder_with_red_square("cache");
    let run = || {
        let output =
            viewer(&folder, "square.glb --size 8x8 --frames 1 --without shadows --out a.png --pipeline-cache kept");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::read(folder.join("a.png")).unwrap()
    };
    let picture = run();
    let files: Vec<_> = folder.join("kept").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 2, "one is wgpu's and one the executor's");
    // One file is read back, and the other is cut short.
    std::fs::write(&files[0], &std::fs::read(&files[0]).unwrap()[..20]).unwrap();
    assert_eq!(run(), picture);
    assert!(files.iter().all(|file| file.metadata().unwrap().len() > 32), "Vulkan's header alone has 32 bytes");
}

#[test]
fn the_overlay_the_heatmap_and_the_page_need_no_window() {
    let folder = folder_with_red_square("inspect");
    let output = viewer(
        &folder,
        "square.glb --size 640x200 --frames 1 --without shadows --overlay --overdraw --out a.png --report a.html",
    );
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let picture = image::open(folder.join("a.png")).unwrap().into_rgb8();
    let [red, green, blue] = picture.get_pixel(638, 2).0;
    assert!(blue > 150 && red.max(green) < 110, "the sky is the one pass above the floor: {red} {green} {blue}");
    assert_eq!(picture.get_pixel(12, 100).0, OVERLAY);
    assert!(std::fs::read_to_string(folder.join("a.html")).unwrap().contains("gbuffer"));
}

#[test]
fn a_mistake_exits_with_one_line_that_names_it() {
    let folder = folder_with_red_square("mistakes");
    let mistakes = [
        ("missing.gltf", "cannot load \"missing.gltf\""),
        ("cut.glb", "truncated"),
        (".", "not a regular file"),
        ("square.glb --size 8x8 --overlay=fog", "no texture \"fog\""),
        ("square.glb --camera 2", "there is no camera 2"),
        ("square.glb --without fog", "no effect \"fog\""),
        ("square.glb --size 9000x8", "past the limit of 8192"),
        ("--instances 1000000", "--instances is too high"),
    ];
    for (arguments, cause) in mistakes {
        let output = viewer(&folder, &format!("{arguments} --out picture.png"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.lines().count() == 1 && said.contains(cause), "{said}");
    }
    assert!(!folder.join("picture.png").exists());
}
