//! An X server of a test's own, for programs that open a window.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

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
