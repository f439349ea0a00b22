//! Decodes PNG and JPEG images in parallel, after their headers have shown that they fit.

use super::files::Files;
use super::{Progress, limits};
use anyhow::{Context, Result, bail, ensure};
use frameloom_passes::scene::Image;
use gltf::json::{self, Root};
use image::{ImageFormat, ImageReader, Limits};
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::Cursor;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn decode_all(root: &Root, files: &Files, used: &[usize], progress: Progress) -> Result<Vec<Image>> {
    let encoded = for_each(root, used, |_, image| Encoded::read(image, files))?;
    limits::check(encoded.iter().map(|image| image.pixels).sum(), limits::PIXELS, "pixels of images")?;
    let done = AtomicUsize::new(0);
    for_each(root, used, |number, _| {
        let image = encoded[number].decode()?;
        progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / used.len() as f32);
        Ok(image)
    })
}

/// Runs `work` on the used images in parallel. The error is that of the first image that fails, and names it.
fn for_each<T: Send>(
    root: &Root,
    used: &[usize],
    work: impl Fn(usize, &json::Image) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let named = |(number, &index): (usize, &usize)| {
        let image = &root.images[index];
        work(number, image).with_context(|| {
            match image.uri.as_ref().filter(|uri| super::files::data_of(uri).is_none()) {
                Some(uri) => format!("image {index} ({uri:?})"),
                None => format!("image {index}"),
            }
        })
    };
    used.par_iter().enumerate().with_max_len(1).map(named).collect::<Vec<_>>().into_iter().collect()
}

struct Encoded<'a> {
    bytes: Cow<'a, [u8]>,
    format: ImageFormat,
    pixels: u64,
}

impl<'a> Encoded<'a> {
    fn read(image: &json::Image, files: &'a Files) -> Result<Self> {
        let bytes = match (&image.uri, image.buffer_view) {
            (_, Some(view)) => Cow::Borrowed(files.view(view)?.0),
            (Some(uri), None) => Cow::Owned(files.uri(uri)?),
            (None, None) => bail!("it has neither a uri nor a buffer view"),
        };
        let format = image::guess_format(&bytes).ok().filter(ImageFormat::reading_enabled);
        let format = format.context("it is neither PNG nor JPEG")?;
        let (width, height) =
            ImageReader::with_format(Cursor::new(&bytes), format).into_dimensions().map_err(one_line)?;
        limits::check(width.max(height).into(), limits::IMAGE_SIDE, "pixels a side")?;
        // The JPEG decoder paints what is missing grey. Inside a scan, 0xff is never followed by these two codes.
        let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
        let ends_properly = || bytes.ends_with(&[0xff, 0xd9]) || last(0xd9) > last(0xda);
        ensure!(format != ImageFormat::Jpeg || ends_properly(), "it is truncated");
        Ok(Self { bytes, format, pixels: u64::from(width) * u64::from(height) })
    }

    fn decode(&self) -> Result<Image> {
        let mut reader = ImageReader::with_format(Cursor::new(&self.bytes), self.format);
        let mut limits = Limits::default();
        // Sixteen-bit RGBA, and room for the decoder's own buffers.
        limits.max_alloc = Some(self.pixels * 8 + (64 << 20));
        reader.limits(limits);
        let image = reader.decode().map_err(one_line)?.into_rgba8();
        Ok(Image { size: image.dimensions().into(), pixels: image.into_raw() })
    }
}

fn one_line(error: image::ImageError) -> anyhow::Error {
    anyhow::anyhow!("it is damaged or truncated: {}", error.to_string().trim().replace('\n', " "))
}
