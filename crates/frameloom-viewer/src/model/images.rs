//! Decodes images in parallel, after their headers have shown that they fit.

use super::files::Files;
use super::{Progress, basis, damaged, in_parallel, limits};
use anyhow::{Context, Result, bail, ensure};
use frameloom_passes::scene::Image;
use gltf::json::{self, Root};
use image::{ImageFormat, ImageReader, Limits};
use std::borrow::Cow;
use std::io::Cursor;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn decode_all(root: &Root, files: &Files, used: &[usize], progress: Progress) -> Result<Vec<Image>> {
    let encoded = for_each(root, used, |_, image| Encoded::read(image, files))?;
    limits::check(encoded.iter().map(|image| image.pixels()).sum(), limits::PIXELS, "pixels of images")?;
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
    in_parallel(used, |number, &index| {
        let image = &root.images[index];
        work(number, image).with_context(|| {
            match image.uri.as_ref().filter(|uri| super::files::data_of(uri).is_none()) {
                Some(uri) => format!("image {index} ({uri:?})"),
                None => format!("image {index}"),
            }
        })
    })
}

struct Encoded<'a> {
    bytes: Cow<'a, [u8]>,
    format: Format,
    size: [u32; 2],
}

#[derive(Clone, Copy)]
enum Format {
    Ktx2,
    /// PNG, JPEG or WebP.
    Raster(ImageFormat),
}

impl<'a> Encoded<'a> {
    fn read(image: &json::Image, files: &'a Files) -> Result<Self> {
        let bytes = match (&image.uri, image.buffer_view) {
            (_, Some(view)) => Cow::Borrowed(files.view(view)?.0),
            (Some(uri), None) => Cow::Owned(files.uri(uri)?),
            (None, None) => bail!("it has neither a uri nor a buffer view"),
        };
        // Exporters get names and MIME types wrong, so the bytes decide.
        let (format, size) = if basis::is_ktx2(&bytes) {
            (Format::Ktx2, basis::check(&bytes)?)
        } else {
            let format = image::guess_format(&bytes).ok().filter(ImageFormat::reading_enabled);
            let format = format.context("it is not PNG, JPEG, WebP or KTX2")?;
            ensure!(is_whole(&bytes, format), "it is truncated");
            let size = ImageReader::with_format(Cursor::new(&bytes), format).into_dimensions();
            let size = size.map_err(|error| damaged("it", error))?.into();
            if format == ImageFormat::WebP {
                check_webp_frame(&bytes, size)?;
            }
            (Format::Raster(format), size)
        };
        limits::check(size[0].max(size[1]).into(), limits::IMAGE_SIDE, "pixels a side")?;
        Ok(Self { bytes, format, size })
    }

    fn pixels(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    fn decode(&self) -> Result<Image> {
        let Format::Raster(format) = self.format else {
            return Ok(Image { size: self.size, pixels: basis::decode(&self.bytes)? });
        };
        let mut reader = ImageReader::with_format(Cursor::new(&self.bytes), format);
        let mut limits = Limits::default();
        // Sixteen-bit RGBA, and room for the decoder's own buffers.
        limits.max_alloc = Some(self.pixels() * 8 + (64 << 20));
        reader.limits(limits);
        let image = reader.decode().map_err(|error| damaged("it", error))?.into_rgba8();
        Ok(Image { size: image.dimensions().into(), pixels: image.into_raw() })
    }
}

/// The JPEG and WebP decoders may make up what is missing.
fn is_whole(bytes: &[u8], format: ImageFormat) -> bool {
    // Inside a JPEG scan, 0xff is never followed by these two codes.
    let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
    match (format, bytes) {
        (ImageFormat::Jpeg, _) => bytes.ends_with(&[0xff, 0xd9]) || last(0xd9) > last(0xda),
        (ImageFormat::WebP, &[_, _, _, _, a, b, c, d, ref rest @ ..]) => {
            rest.len() >= u32::from_le_bytes([a, b, c, d]) as usize
        }
        _ => true,
    }
}

/// A lossy frame states its size again, and the decoder allocates for that before it compares the two.
fn check_webp_frame(bytes: &[u8], size: [u32; 2]) -> Result<()> {
    let mut chunks = bytes.get(12..).unwrap_or_default();
    while let Some((&[name @ .., a, b, c, d], rest)) = chunks.split_first_chunk::<8>() {
        ensure!(&name != b"ANMF", "it is an animated WebP, which glTF does not allow");
        if let (b"VP8 ", Some(&[.., w0, w1, h0, h1])) = (&name, rest.first_chunk::<10>()) {
            let frame = [[w0, w1], [h0, h1]].map(|side| u32::from(u16::from_le_bytes(side) & 0x3fff));
            ensure!(frame == size, damaged("it", format!("its frame is {frame:?} pixels, and its canvas {size:?}")));
        }
        // A chunk is padded to an even length.
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        chunks = rest.get(length.saturating_add(length % 2)..).unwrap_or_default();
    }
    Ok(())
}
