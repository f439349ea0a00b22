//! Copies and fills, with their sizes worked out.

use frameloom_plan::{AllocationId, ClearValue, Location, Part, Shape, TextureShape};

use super::{Constant, lower::Lowering};
use crate::device::wgpu_aspect;

/// One transfer command. A texture's location is one mip.
pub(crate) enum Copy {
    ClearBuffer(AllocationId),
    Buffer { from: AllocationId, to: AllocationId, bytes: u64 },
    Texture { from: Location, to: Location, size: wgpu::Extent3d },
    ToBuffer { from: Location, to: AllocationId, layout: wgpu::TexelCopyBufferLayout, size: wgpu::Extent3d },
    ToTexture { from: AllocationId, to: Location, layout: wgpu::TexelCopyBufferLayout, size: wgpu::Extent3d },
}

/// The size of a part's first mip, with its layers or depth.
pub(crate) fn copy_extent(shape: &TextureShape, part: &Part) -> wgpu::Extent3d {
    let size = shape.mip_size(part.mips.start.min(31)).physical_size(shape.format);
    match shape.dimension {
        wgpu::TextureDimension::D3 => size,
        _ => wgpu::Extent3d { depth_or_array_layers: part.layers.len() as u32, ..size },
    }
}

fn smaller(a: wgpu::Extent3d, b: wgpu::Extent3d) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: a.width.min(b.width),
        height: a.height.min(b.height),
        depth_or_array_layers: a.depth_or_array_layers.min(b.depth_or_array_layers),
    }
}

/// The part of a texture that fits in a buffer as padded rows. `None` if the format cannot be copied to buffers.
fn rows_within(shape: &TextureShape, part: &Part, bytes: u64) -> Option<(wgpu::TexelCopyBufferLayout, wgpu::Extent3d)> {
    let block = u64::from(shape.format.block_copy_size(Some(wgpu_aspect(part.aspect)))?);
    let (block_width, block_height) = shape.format.block_dimensions();
    let whole = copy_extent(shape, part);
    let columns = u64::from(whole.width / block_width).min(bytes / block);
    let pitch = (columns * block).max(1).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
    let fitting = (bytes - columns * block) / pitch + 1;
    let rows = u64::from(whole.height / block_height).min(fitting).max(1);
    let size = wgpu::Extent3d {
        width: columns as u32 * block_width,
        height: rows as u32 * block_height,
        depth_or_array_layers: u64::from(whole.depth_or_array_layers).min(fitting / rows) as u32,
    };
    Some((
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch as u32), rows_per_image: Some(rows as u32) },
        size,
    ))
}

/// Whether a copy writes all of its destination.
pub(super) fn fills((from, from_part): (&Shape, Part), (to, to_part): (&Shape, Part)) -> bool {
    match (from, to) {
        (Shape::Buffer { bytes: from }, Shape::Buffer { bytes: to }) => (from & !3) >= *to,
        (Shape::Texture(_), Shape::Buffer { .. }) => false,
        (_, Shape::Texture(to)) => {
            let whole = copy_extent(to, &to_part);
            let (written, mips) = match from {
                Shape::Texture(from) => (Some(smaller(copy_extent(from, &from_part), whole)), from_part.mips.len()),
                Shape::Buffer { bytes } => (rows_within(to, &to_part, *bytes).map(|(_, size)| size), 1),
            };
            written == Some(whole) && mips >= to_part.mips.len()
        }
    }
}

fn each_mip(location: &Location) -> impl Iterator<Item = Location> {
    let part = |mip| Part { mips: mip..mip + 1, ..location.part.clone() };
    location.part.mips.clone().map(move |mip| Location { allocation: location.allocation, part: part(mip) })
}

impl Lowering<'_> {
    /// An error continues a sentence about the node.
    pub fn copy(&self, from: &Location, to: &Location, copies: &mut Vec<Copy>) -> Result<(), String> {
        let rows = |shape: &TextureShape, location: &Location, bytes| {
            let format = shape.format;
            rows_within(shape, &location.part, bytes).ok_or(format!("{format:?} cannot be copied to or from a buffer"))
        };
        match (self.shape(from.allocation), self.shape(to.allocation)) {
            (Shape::Buffer { bytes: a }, Shape::Buffer { bytes: b }) => {
                copies.push(Copy::Buffer { from: from.allocation, to: to.allocation, bytes: a.min(b) & !3 });
            }
            (Shape::Texture(a), Shape::Texture(b)) => {
                if a.format.remove_srgb_suffix() != b.format.remove_srgb_suffix() {
                    return Err(format!("it copies {:?} to {:?}: convert with a pixel node", a.format, b.format));
                }
                copies.extend(each_mip(from).zip(each_mip(to)).map(|(from, to)| {
                    let size = smaller(copy_extent(&a, &from.part), copy_extent(&b, &to.part));
                    Copy::Texture { from, to, size }
                }));
            }
            (Shape::Texture(shape), Shape::Buffer { bytes }) => {
                let (layout, size) = rows(&shape, from, bytes)?;
                copies.push(Copy::ToBuffer { from: from.clone(), to: to.allocation, layout, size });
            }
            (Shape::Buffer { bytes }, Shape::Texture(shape)) => {
                let (layout, size) = rows(&shape, to, bytes)?;
                copies.push(Copy::ToTexture { from: from.allocation, to: to.clone(), layout, size });
            }
        }
        Ok(())
    }

    /// Fills a buffer with zeros, or a colour texture slice by slice from a constant buffer.
    pub fn fill(&mut self, location: &Location, value: ClearValue, copies: &mut Vec<Copy>) -> Result<(), String> {
        let Shape::Texture(shape) = self.shape(location.allocation) else {
            copies.push(Copy::ClearBuffer(location.allocation));
            return Ok(());
        };
        let refused = || format!("a {:?} texture cannot be cleared: overwrite it", shape.format);
        let texel = frameloom_shader::encode_texel(shape.format, value.color).ok_or_else(refused)?;
        for to in each_mip(location) {
            let (layout, whole) = rows_within(&shape, &to.part, u64::MAX).ok_or_else(refused)?;
            // A volume goes in one copy, since a location cannot name its slices.
            let (size, layers) = match shape.dimension {
                wgpu::TextureDimension::D3 => (whole, 0..1),
                _ => (wgpu::Extent3d { depth_or_array_layers: 1, ..whole }, to.part.layers.clone()),
            };
            let rows = u64::from(size.height) * u64::from(size.depth_or_array_layers);
            let bytes = rows * u64::from(layout.bytes_per_row.unwrap_or_default());
            let from = self.constant(Shape::Buffer { bytes }, Constant::Texels(texel.clone()));
            copies.extend(layers.map(|layer| {
                let to =
                    Location { allocation: to.allocation, part: Part { layers: layer..layer + 1, ..to.part.clone() } };
                Copy::ToTexture { from, to, layout, size }
            }));
        }
        Ok(())
    }
}
