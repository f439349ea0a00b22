//! The web side of `cargo xtask`, which builds the WebAssembly and then calls this.

mod checks;
mod chromium;
mod model;
mod picture;
mod site;
mod timing;

use anyhow::{Result, bail};
use std::path::Path;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["pack", folder, ref modules @ ..] => site::pack(Path::new(folder), modules),
        ["serve", folder, port] => {
            println!("The viewer is at {}. Ctrl-C stops the server.", site::serve(Path::new(folder), port.parse()?)?);
            loop {
                std::thread::park();
            }
        }
        ["test", folder, native_viewer] => checks::run(Path::new(folder), Path::new(native_viewer)),
        ["time", folder] => timing::run(Path::new(folder)),
        _ => bail!("use `cargo xtask web` or `cargo xtask test web`"),
    }
}
