//! The commands, one module each.

pub mod all;
pub mod frame;
pub mod race;
pub mod random;
pub mod soak;
mod worker;

use std::{fmt, path::Path};

use anyhow::{Context, Result};

/// Marks an error as a frame that cannot be planned, which exits with 2.
#[derive(Debug)]
pub struct Refused;

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the frame cannot be planned")
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
