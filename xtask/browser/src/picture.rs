//! Pictures to compare.

use anyhow::{Context, Result, ensure};
use std::{fs::File, io::BufReader, path::Path};

/// The viewer's line of help covers these rows at the bottom.
const HELP_ROWS: u32 = 80;

pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Reads an RGB or RGBA PNG of 8 bits a channel.
    pub fn read(file: &Path) -> Result<Self> {
        let mut reader = png::Decoder::new(BufReader::new(File::open(file)?)).read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().context("the picture is too large")?];
        let info = reader.next_frame(&mut bytes)?;
        let pixels = bytes.chunks(info.color_type.samples()).filter_map(|pixel| pixel.first_chunk().copied());
        Ok(Self { size: [info.width, info.height], pixels: pixels.collect() })
    }

    /// The mean difference of a channel, out of 255, above the help.
    pub fn difference(&self, other: &Self) -> Result<f64> {
        ensure!(self.size == other.size, "one picture is {:?} and the other {:?}", self.size, other.size);
        let count = 3 * (self.size[0] * (self.size[1] - HELP_ROWS)) as usize;
        let pairs = self.pixels.as_flattened().iter().zip(other.pixels.as_flattened()).take(count);
        Ok(pairs.map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / count as f64)
    }
}
