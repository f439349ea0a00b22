//! `KHR_texture_basisu`: KTX2 images in Basis Universal's ETC1S or UASTC. Only the largest mip is read.

use super::{damaged, files::slice};
use anyhow::{Context, Result, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use ktx2::{ColorModel, SupercompressionScheme};

const STREAM: &str = "its KTX2 data";
/// In the data format descriptor.
const COLOR_MODEL_OFFSET: usize = 12;
/// What zstd's highest level asks for, when it is not told the size of its input.
const LARGEST_ZSTD_WINDOW: u64 = 128 << 20;

pub fn is_ktx2(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xabKTX 20\xbb")
}

/// The image's size, after checking every offset and length that the transcoder trusts.
pub fn check(bytes: &[u8]) -> Result<[u32; 2]> {
    // Not ktx2's `Reader`, whose parser of the format descriptor overflows on damaged ones.
    let (header, rest) = bytes.split_first_chunk().context("it is truncated")?;
    let header = ktx2::Header::from_bytes(header).map_err(|error| damaged(STREAM, error))?;
    let level = ktx2::LevelIndex::from_bytes(rest.first_chunk().context("it is truncated")?);
    let part = |offset, length| slice(bytes, offset, length).ok_or_else(|| damaged(STREAM, "a part lies past its end"));
    let descriptor = part(header.index.dfd_byte_offset.into(), header.index.dfd_byte_length.into())?;
    part(header.index.kvd_byte_offset.into(), header.index.kvd_byte_length.into())?;
    let global_data = part(header.index.sgd_byte_offset, header.index.sgd_byte_length)?;
    let mip = part(level.byte_offset, level.byte_length)?;

    let model = descriptor.get(COLOR_MODEL_OFFSET).and_then(|&model| ColorModel::new(model));
    let is_basis = matches!(model, Some(ColorModel::ETC1S | ColorModel::UASTC));
    ensure!(is_basis && header.format.is_none(), "it is KTX2, but neither ETC1S nor UASTC, which glTF asks for");
    let is_flat = header.pixel_height > 0 && header.pixel_depth == 0;
    ensure!(is_flat && header.layer_count <= 1 && header.face_count == 1, "it is KTX2, but not one 2D image");
    let is_basis_lz = header.supercompression_scheme == Some(SupercompressionScheme::BasisLZ);
    let is_etc1s = model == Some(ColorModel::ETC1S);
    ensure!(is_etc1s == is_basis_lz, damaged(STREAM, "ETC1S, and nothing else, goes with BasisLZ"));

    let size = [header.pixel_width, header.pixel_height];
    match header.supercompression_scheme {
        Some(SupercompressionScheme::Zstandard) => check_zstd(mip, level.uncompressed_byte_length, size)?,
        Some(SupercompressionScheme::BasisLZ) => check_basis_lz(global_data, mip)?,
        _ => {}
    }
    Ok(size)
}

/// The decoder allocates the stated length at once, and keeps a whole window besides.
fn check_zstd(mip: &[u8], stated: u64, size: [u32; 2]) -> Result<()> {
    let [columns, rows] = size.map(|side| u64::from(side.div_ceil(4)));
    let needed = (columns * rows).saturating_mul(16);
    ensure!(stated == needed, damaged(STREAM, format!("it unpacks to {stated} bytes, and its size needs {needed}")));
    let (frame, _) = ruzstd::frame::read_frame_header(mip).map_err(|error| damaged(STREAM, error))?;
    let window = frame.header.window_size().map_err(|error| damaged(STREAM, error))?;
    ensure!(window <= LARGEST_ZSTD_WINDOW, damaged(STREAM, format!("its zstd window has {window} bytes")));
    Ok(())
}

/// The transcoder adds these lengths up unchecked, which overflows in a browser's 32 bits.
fn check_basis_lz(global_data: &[u8], mip: &[u8]) -> Result<()> {
    // A header of five words, and then five for the largest mip.
    let words = global_data.first_chunk::<40>().ok_or_else(|| damaged(STREAM, "it has no codebooks"))?;
    let words = bytemuck::pod_read_unaligned::<[u32; 10]>(words).map(|word| u64::from(u32::from_le(word)));
    let [_, endpoints, selectors, tables, _, _, rgb_offset, rgb_length, alpha_offset, alpha_length] = words;
    let fits = endpoints + selectors + tables <= global_data.len() as u64
        && (rgb_offset + rgb_length).max(alpha_offset + alpha_length) <= mip.len() as u64;
    ensure!(fits, damaged(STREAM, "a codebook or a slice reaches past its end"));
    Ok(())
}

/// The RGBA pixels of an image that has passed [`check`].
pub fn decode(bytes: &[u8]) -> Result<Vec<u8>> {
    let pixels = Transcoder::new(bytes).and_then(|image| image.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
    pixels.map_err(|_| damaged(STREAM, "it does not transcode"))
}
