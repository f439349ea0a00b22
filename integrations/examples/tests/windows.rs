//! The examples in real windows, each on an X server of its own. The screenshots stay in `target/tmp`.

#![cfg(target_os = "linux")]

use std::{cell::Cell, io::Read, ops::Range, process::Stdio, time::Instant};

use frameloom_testing::{Running, Screen};
use image::RgbImage;

/// Colours of the inspector's timeline.
const RENDER_STEP: [u8; 3] = [0x6e, 0xa8, 0xf7];
const WRITE: [u8; 3] = [0xf2, 0x70, 0x6a];

fn start(screen: &Screen, program: &str) -> Running {
    let mut command = screen.command(program, "");
    command.env("XDG_RUNTIME_DIR", env!("CARGO_TARGET_TMPDIR")).env("WINIT_X11_SCALE_FACTOR", "1");
    Running(command.stderr(Stdio::piped()).spawn().unwrap())
}

fn stop(mut program: Running) {
    assert!(program.0.try_wait().unwrap().is_none(), "it has ended by itself");
    program.0.kill().unwrap();
    let mut said = String::new();
    program.0.stderr.take().unwrap().read_to_string(&mut said).unwrap();
    assert!(!said.contains("error") && !said.contains("panic"), "{said}");
}

fn save(shot: &RgbImage, name: &str) {
    shot.save(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"))).unwrap();
}

/// The pixels of an area that have a kind of colour, column by column.
fn find(shot: &RgbImage, xs: Range<u32>, ys: Range<u32>, is_wanted: impl Fn([u8; 3]) -> bool) -> Vec<(u32, u32)> {
    let area = xs.flat_map(|x| ys.clone().map(move |y| (x, y)));
    area.filter(|&(x, y)| is_wanted(shot.get_pixel(x, y).0)).collect()
}

fn is_red([red, green, blue]: [u8; 3]) -> bool {
    red > 100 && red / 2 > green.max(blue)
}

/// egui takes a press for a click only where it has seen the pointer, and not if a slow frame lies before the release.
fn click_until(screen: &Screen, (x, y): (u32, u32), what: &str, holds: impl Fn(&RgbImage) -> bool) -> RgbImage {
    let clicked = Cell::new(None::<Instant>);
    screen.wait_until(what, |shot| {
        if clicked.get().is_some() && holds(shot) {
            return true;
        }
        if clicked.get().is_none_or(|at| at.elapsed().as_secs() >= 15) {
            screen.act(&format!("mousemove {x} {y} sleep 0.3 click 1"));
            clicked.set(Some(Instant::now()));
        }
        false
    })
}

#[test]
fn the_editor_shows_its_scene_follows_its_sliders_and_docks_the_inspector() {
    let screen = Screen::new([1000, 760]);
    let editor = start(&screen, env!("CARGO_BIN_EXE_editor"));
    let shows_box = |shot: &RgbImage| is_red(shot.get_pixel(620, 200).0);
    let writes = |shot: &RgbImage| find(shot, 220..1000, 450..700, |color| color == WRITE);
    let first = screen.wait_until("the scene and the timeline", |shot| shows_box(shot) && !writes(shot).is_empty());
    assert!(first.get_pixel(100, 300).0.iter().all(|&code| code < 40), "the viewport covers the side panel");

    // The pointer brings frames in which nothing changes, until only the last step runs. That writes the output.
    let resting = screen.wait_until("the scene reused", |shot| {
        screen.act("mousemove 100 300 sleep 0.1 mousemove 101 300");
        let steps = find(shot, 220..1000, 490..540, |color| color == RENDER_STEP);
        steps.last().is_some_and(|&(x, _)| x < 310)
    });
    let (x, y) = *writes(&resting).last().unwrap();
    let shows_texture = |shot: &RgbImage| find(shot, 760..900, 80..200, is_red).len() > 500;
    save(&click_until(&screen, (x - 5, y - 5), "a live texture", shows_texture), "editor");

    let shows_large_box = |shot: &RgbImage| is_red(shot.get_pixel(620, 400).0);
    click_until(&screen, (15, 133), "the viewport in the inspector's place", shows_large_box);
    screen.act("mousemove 10 37 sleep 0.3 mousedown 1");
    screen.wait_until("the scene darkened", |shot| shot.get_pixel(620, 400).0.iter().all(|&code| code < 30));
    screen.act("mousemove 80 37");
    screen.wait_until("it bright again", shows_large_box);
    stop(editor);
}

#[test]
fn the_poster_has_a_drawing_and_a_caption_that_follow_keys_and_a_resize() {
    let screen = Screen::new([800, 600]);
    let poster = start(&screen, env!("CARGO_BIN_EXE_poster"));
    let has_heart =
        |shot: &RgbImage, x, y| matches!(shot.get_pixel(x, y).0, [red, green, _] if green > 130 && red < 110);
    let letters = |shot: &RgbImage, rows| find(shot, 0..800, rows, |color| color == [255; 3]);
    let seven =
        screen.wait_until("the flower", |shot| has_heart(shot, 400, 240) && letters(shot, 530..570).len() > 500);
    save(&seven, "poster");
    // Only an even number of petals has one that points left.
    assert!(seven.get_pixel(240, 240).0[0] < 110);

    screen.act("search --name poster windowfocus --sync key space");
    let eight = screen.wait_until("an eighth petal", |shot| shot.get_pixel(240, 240).0[0] > 180);
    assert!(letters(&eight, 530..570) != letters(&seven, 530..570), "the caption counts them");
    screen.act("search --name poster windowsize 600 400");
    screen.wait_until("it smaller", |shot| has_heart(shot, 300, 160) && letters(shot, 330..370).len() > 500);
    stop(poster);
}
