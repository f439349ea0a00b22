//! An X server of a test's own, for programs that open a window.

use image::RgbImage;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// A process that ends with the test, however that ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Starts Xvfb with these further arguments, and gives it with its `DISPLAY`.
pub fn x_server([width, height]: [u32; 2], more: &[&OsStr]) -> (Running, String) {
    let mut command = Command::new("Xvfb");
    command.args(format!("-displayfd 1 -screen 0 {width}x{height}x24 -nolisten tcp -noreset").split(' ')).args(more);
    let mut server = Running(command.stdout(Stdio::piped()).spawn().expect("install xvfb"));
    let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().expect("Xvfb starts").unwrap();
    (server, format!(":{number}"))
}

/// An X server that a test works and looks at as a person would.
pub struct Screen {
    display: String,
    _server: Running,
}

impl Screen {
    /// An empty screen of this size.
    pub fn new(size: [u32; 2]) -> Self {
        let (_server, display) = x_server(size, &[]);
        Self { display, _server }
    }

    /// A program for this screen, with space-separated arguments.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").args(arguments.split_whitespace());
        command
    }

    /// Has xdotool do this.
    pub fn act(&self, actions: &str) {
        assert!(self.command("xdotool", actions).status().expect("install xdotool").success(), "{actions}");
    }

    /// Takes screenshots until one `holds`, and gives it.
    pub fn wait_until(&self, what: &str, holds: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let start = Instant::now();
        loop {
            let shot = self.command("import", "-silent -window root png24:-").output().expect("install imagemagick");
            let shot = image::load_from_memory(&shot.stdout).expect("a screenshot").into_rgb8();
            if holds(&shot) {
                return shot;
            }
            assert!(start.elapsed() < Duration::from_secs(90), "the window never showed {what}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}
