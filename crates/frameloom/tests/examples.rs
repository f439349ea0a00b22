//! Runs each program of the `examples` folder, and checks what it printed and drew.
//!
//! This binary is apart so that `--test graph`, which builds no examples, needs none.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use image::RgbImage;

/// An example's program, to run in an empty folder of its own.
fn example(name: &str) -> (Command, PathBuf) {
    let tests = std::env::current_exe().unwrap();
    let program = tests.ancestors().nth(2).unwrap().join("examples").join(name);
    let program = program.with_extension(std::env::consts::EXE_EXTENSION);
    assert!(program.exists(), "`cargo test` with a filter builds no examples: run `cargo build --examples` first");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("example-{name}"));
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    let mut command = Command::new(program);
    command.current_dir(&folder);
    (command, folder)
}

/// What the example printed, and the pictures that it saved under these endings.
fn run<const N: usize>(name: &str, endings: [&str; N]) -> (String, [RgbImage; N]) {
    let (mut command, folder) = example(name);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let pictures = endings.map(|ending| image::open(folder.join(format!("{name}{ending}.png"))).unwrap().into_rgb8());
    (String::from_utf8(output.stdout).unwrap(), pictures)
}

/// Compares a pixel of an sRGB picture with a linear colour.
#[track_caller]
fn expect(picture: &RgbImage, x: u32, y: u32, linear: [f32; 3]) {
    let encode = |value: f32| if value < 0.003 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    let (wanted, found) = (linear.map(|value| 255.0 * encode(value)), picture.get_pixel(x, y).0);
    assert!(
        wanted.iter().zip(found).all(|(wanted, found)| (wanted - f32::from(found)).abs() <= 2.0),
        "{found:?} at {x},{y} should be {wanted:?}"
    );
}

fn tonemapped(light: [f32; 3], gain: f32) -> [f32; 3] {
    light.map(|value| gain * value / (1.0 + gain * value))
}

#[test]
fn the_post_chain_is_one_shader_and_follows_its_switches() {
    let (printed, [plain, bright]) = run("post_chain", ["", "_bright"]);
    assert!(printed.contains("sunset + expose + vignette + tonemap"), "{printed}");
    let (u, v) = (16.5 / 256.0, 32.5 / 256.0);
    let sky = [0.1 + 1.9 * v, 0.2 + 0.3 * v, 0.8 - 0.7 * v];
    expect(&plain, 16, 32, tonemapped(sky, 1.0 - 1.8 * ((u - 0.5f32).powi(2) + (v - 0.5f32).powi(2))));
    expect(&bright, 16, 32, tonemapped(sky, 2.0));
}

#[test]
fn the_shadow_moves_with_the_sun_and_is_drawn_only_then() {
    let (printed, [morning, evening]) = run("shadows", ["_morning", "_evening"]);
    assert_eq!(printed.matches("drawing the shadow map").count(), 2, "of six frames");
    let (shade, sun) = ([0.08; 3], [0.8 * (0.1 + std::f32::consts::FRAC_1_SQRT_2); 3]);
    for (picture, [left, right]) in [(morning, [shade, sun]), (evening, [sun, shade])] {
        expect(&picture, 80, 128, left);
        expect(&picture, 176, 128, right);
    }
}

#[test]
fn the_indirect_draw_shows_exactly_the_primes_that_were_counted() {
    let (printed, [picture]) = run("indirect", [""]);
    assert!(printed.contains("172 primes"), "{printed}");
    for number in 0..1024 {
        let prime = number >= 2 && (2..number).all(|divisor| number % divisor != 0);
        expect(&picture, number % 32 * 8 + 4, number / 32 * 8 + 4, if prime { [1.0, 0.6, 0.0] } else { [0.0; 3] });
    }
}

#[test]
fn the_trail_halves_with_each_frame_and_a_cut_ends_it() {
    let (_, [trail, cut]) = run("history", ["", "_cut"]);
    for age in 0..7 {
        expect(&trail, 224 - 32 * age, 128, [0.5f32.powi(age as i32); 3]);
        expect(&cut, 224 - 32 * age, 128, [f32::from(age == 0); 3]);
    }
}

#[test]
fn every_step_of_the_migration_gives_the_old_renderers_picture() {
    let (_, [old, steps @ ..]) = run("migrate", ["_0", "_1", "_2", "_3"]);
    expect(&old, 128, 192, tonemapped([128.5 / 64.0, 192.5 / 64.0, 1.0], 1.0));
    assert!(steps.iter().all(|step| *step == old));
}

#[test]
fn the_smoke_rises_and_spreads_into_a_cap() {
    let (_, [picture]) = run("fluid", [""]);
    let width = |y| (0..256).filter(|&x| picture.get_pixel(x, y).0[0] > 60).count();
    let [above, cap, stem] = [16, 110, 190].map(width);
    // Buoyancy alone moves smoke straight up. Only the pressure can push it sideways.
    assert!(above == 0 && cap > 50 && (4..30).contains(&stem), "{above}, {cap} and {stem} pixels");
}

#[test]
fn the_gpu_draws_the_tiles_near_the_lamp_each_with_its_own_texture() {
    frameloom_testing::Gpu::modern(|_| {
        let (_, pictures) = run("bindless", ["", "_changed"]);
        for (picture, radius) in pictures.iter().zip([9.5, 15.5]) {
            for (x, y) in (0..1024).map(|tile| (tile % 32, tile / 32)) {
                let color = match (x as f32 - 16.0).hypot(y as f32 - 16.0) {
                    0.0 if radius > 10.0 => [1.0; 3],
                    distance if distance < radius => [8 * x, 8 * y, 128].map(|byte| byte as f32 / 255.0),
                    _ => [0.0; 3],
                };
                expect(picture, 8 * x + 1, 8 * y + 1, color);
            }
        }
    });
}

#[test]
fn the_traced_shadow_follows_the_tile_and_its_mesh_is_built_once() {
    frameloom_testing::Gpu::modern(|_| {
        let (printed, [picture]) = run("ray_query", [""]);
        let ran = |node| printed.lines().any(|line| line.contains(node) && !line.contains("culled"));
        assert!(ran("instances") && !ran("meshes"), "{printed}");
        // The tile spans x = 0.25 to 0.75 at a height of 1, so its shadow spans -0.5 to 0.
        expect(&picture, 192, 128, [0.9, 0.3, 0.1]);
        expect(&picture, 96, 128, [0.08; 3]);
        expect(&picture, 32, 128, [0.8; 3]);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_triangle_appears_in_a_window_from_under_sixty_lines() {
    assert!(include_str!("../examples/triangle.rs").lines().count() < 60);
    let (mut triangle, folder) = example("triangle");
    let (_server, display) = frameloom_testing::x_server([800, 600], &["-fbdir".as_ref(), folder.as_ref()]);
    triangle.env("DISPLAY", display).env("WINIT_X11_SCALE_FACTOR", "1").env_remove("WAYLAND_DISPLAY");
    let mut triangle = frameloom_testing::Running(triangle.spawn().unwrap());

    let start = Instant::now();
    loop {
        // The server's file ends with the screen's pixels, as blue, green, red and a spare byte.
        let file = std::fs::read(folder.join("Xvfb_screen0")).unwrap();
        let screen = &file[file.len() - 800 * 600 * 4..];
        let lit = |(x, y): (usize, usize)| [2, 1, 0].map(|channel| screen[(y * 800 + x) * 4 + channel] > 128);
        let [red, green, blue] = [0, 1, 2].map(|channel| std::array::from_fn(|index| index == channel));
        if [(400, 80), (110, 530), (690, 530), (110, 80)].map(lit) == [red, green, blue, [false; 3]] {
            return;
        }
        assert_eq!(triangle.0.try_wait().unwrap(), None, "the example ended");
        assert!(start.elapsed() < Duration::from_secs(90), "the triangle never appeared");
        std::thread::sleep(Duration::from_millis(100));
    }
}
