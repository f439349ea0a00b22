//! The program in a real window, on an X server of the test's own.

use crate::command_line::{OVERLAY, folder_with_red_square};
use crate::gltf_file::scratch;
use frameloom_testing::{Running, Screen};
use image::RgbImage;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const SIZE: [u32; 2] = [400, 300];

fn is_red(shot: &RgbImage, x: u32, y: u32) -> bool {
    matches!(shot.get_pixel(x, y).0, [red, green, _] if red / 2 > green && red > 60)
}

fn open(screen: &Screen, folder: &Path, arguments: &str) -> Running {
    start(screen.command(env!("CARGO_BIN_EXE_frameloom-viewer"), arguments), folder)
}

fn start(mut command: Command, folder: &Path) -> Running {
    command.current_dir(folder).env("XDG_RUNTIME_DIR", folder).env("WINIT_X11_SCALE_FACTOR", "1");
    Running(command.stderr(Stdio::piped()).spawn().unwrap())
}

/// For each thread, the main one first, its state and how often the kernel has switched to it.
fn activity(viewer: &Running) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", viewer.0.id())).unwrap();
    let read = |thread: std::fs::DirEntry| {
        let status = std::fs::read_to_string(thread.path().join("status")).ok()?;
        Some(status.lines().filter(|line| line.starts_with("State") || line.contains("ctxt_switches")).collect())
    };
    threads.flatten().filter_map(read).collect()
}

/// Waits until no thread has woken for longer than any of the viewer's timers, and gives their activity.
fn wait_until_asleep(viewer: &Running) -> Vec<String> {
    for _ in 0..180 {
        let before = activity(viewer);
        std::thread::sleep(Duration::from_secs(1));
        if activity(viewer) == before && before.iter().all(|thread| thread.contains("sleeping")) {
            return before;
        }
    }
    panic!("the viewer never slept");
}

#[test]
fn a_still_window_sleeps_and_submits_nothing_until_its_picture_must_change() {
    let (screen, folder) = (Screen::new(SIZE), folder_with_red_square("still window"));
    let viewer = open(&screen, &folder, "square.glb --size 200x150 --without shadows");
    screen.wait_until("the model", |shot| is_red(shot, 100, 75));
    let asleep = wait_until_asleep(&viewer);

    // A submit would wake the driver's threads.
    screen.act("mousemove 20 20 mousemove 40 40");
    let woken = wait_until_asleep(&viewer);
    assert!(woken[0] != asleep[0] && woken[1..] == asleep[1..], "{asleep:#?} became {woken:#?}");

    screen.act("search --name frameloom windowunmap --sync windowmap --sync");
    screen.wait_until("the model again", |shot| is_red(shot, 100, 75));
    wait_until_asleep(&viewer);
    screen.act("mousemove 10 75 mousedown 2 mousemove 190 75 mouseup 2");
    screen.wait_until("it moved away", |shot| !is_red(shot, 100, 75));
    wait_until_asleep(&viewer);

    screen.act("search --name frameloom windowfocus --sync key F1");
    screen.wait_until("the overlay", |shot| shot.get_pixel(12, 75).0 == OVERLAY);
    let asleep = wait_until_asleep(&viewer);
    screen.act("mousemove 60 60");
    assert!(wait_until_asleep(&viewer)[1..] != asleep[1..], "a pointer over the overlay brings frames");
}

#[test]
fn a_loading_screen_comes_before_the_model_and_can_be_closed() {
    let (screen, folder) = (Screen::new(SIZE), scratch("loading screen"));
    let mut command = screen.command(env!("CARGO_BIN_EXE_frameloom-viewer"), "--size 400x300");
    // With no cache and one thread, making the scene and compiling take many times as long as a screenshot.
    command.env("MESA_SHADER_CACHE_DISABLE", "true").env("RAYON_NUM_THREADS", "1");
    let mut viewer = start(command, &folder);
    let is_black = |shot: &RgbImage, x, y| shot.get_pixel(x, y).0 == [0; 3];
    screen.wait_until("a card on black", |shot| !is_black(shot, 200, 150) && is_black(shot, 200, 60));

    screen.act("search --name frameloom windowfocus --sync key Escape");
    let mut said = String::new();
    viewer.0.stderr.take().unwrap().read_to_string(&mut said).unwrap();
    assert!(viewer.0.wait().unwrap().success() && !said.contains("error"), "{said}");
}

#[test]
fn the_window_follows_keys_and_drags_is_resized_and_outlives_its_device() {
    let (screen, folder) = (Screen::new(SIZE), folder_with_red_square("window"));
    let arguments = "square.glb --size 200x150 --pipeline forward --without shadows,bloom --report last.txt";
    let mut viewer = open(&screen, &folder, arguments);
    screen.wait_until("the model", |shot| is_red(shot, 100, 75) && !is_red(shot, 200, 150));

    screen.act("search --name frameloom windowfocus --sync windowsize 400 300");
    screen.wait_until("it larger", |shot| is_red(shot, 200, 150));
    screen.act("mousemove 10 150 mousedown 2 mousemove 390 150 mouseup 2");
    screen.wait_until("it moved away", |shot| !is_red(shot, 200, 150));
    screen.act("key F9 key f");
    screen.wait_until("it back, on a new device", |shot| is_red(shot, 200, 150));
    screen.act("key F1");
    screen.wait_until("the overlay", |shot| shot.get_pixel(12, 150).0 == OVERLAY);
    screen.act("key F1");
    screen.wait_until("the overlay gone", |shot| is_red(shot, 200, 150));

    screen.act("key Escape");
    let mut said = String::new();
    viewer.0.stderr.take().unwrap().read_to_string(&mut said).unwrap();
    assert!(viewer.0.wait().unwrap().success() && said.contains("new device") && !said.contains("error"), "{said}");
    assert!(std::fs::read_to_string(folder.join("last.txt")).unwrap().contains("tonemap"));
}
