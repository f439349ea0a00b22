//! Copies and fills, with their sizes worked out.

use frameloom_plan::{AllocationId, ClearValue, Location, Part, Shape, TextureShape};

use super::{Constant, lower::Lowering};
use crate::{
    device::wgpu_aspect,
    nodes::{Texels, Window},
};

/// One transfer command.
pub(crate) enum Copy {
    /// With no `bytes`, up to the end.
    ClearBuffer {
        target: AllocationId,
        offset: u64,
        bytes: Option<u64>,
    },
    /// Each buffer with an offset.
    Buffer {
        from: (AllocationId, u64),
        to: (AllocationId, u64),
        bytes: u64,
    },
    Texture {
        from: Corner,
        to: Corner,
        size: wgpu::Extent3d,
    },
    ToBuffer {
        from: Corner,
        to: AllocationId,
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    },
    ToTexture {
        from: AllocationId,
        to: Corner,
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    },
}

/// Where a copy starts in one mip. The origin's `z` counts only in a volume.
pub(crate) struct Corner {
    pub location: Location,
    pub origin: wgpu::Origin3d,
}

/// One end of a copy.
pub(super) type Side<'a> = (&'a Location, Window);

/// The size of a part's first mip, with its layers or depth.
pub(crate) fn copy_extent(shape: &TextureShape, part: &Part) -> wgpu::Extent3d {
    Texels::whole(shape, part).size
}

fn smaller(a: wgpu::Extent3d, b: wgpu::Extent3d) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: a.width.min(b.width),
        height: a.height.min(b.height),
        depth_or_array_layers: a.depth_or_array_layers.min(b.depth_or_array_layers),
    }
}

/// As much of some texels as fits in a window of a buffer of `bytes`, as padded rows.
fn rows_within(
    (shape, part, whole): (&TextureShape, &Part, wgpu::Extent3d),
    (window, bytes): (Window, u64),
) -> Result<(wgpu::TexelCopyBufferLayout, wgpu::Extent3d), String> {
    let block = shape.format.block_copy_size(Some(wgpu_aspect(part.aspect)));
    let block = u64::from(block.ok_or_else(|| format!("{:?} cannot be copied to or from a buffer", shape.format))?);
    let (offset, bytes) = window.bytes(bytes).map_err(in_buffer)?;
    let (block_width, block_height) = shape.format.block_dimensions();
    let columns = u64::from(whole.width / block_width).min(bytes / block);
    let (row, alignment) = (columns * block, u64::from(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT));
    let pitch = match window {
        Window::Bytes(_, Some(pitch)) => u64::from(pitch),
        _ => row.max(1).next_multiple_of(alignment),
    };
    if pitch < row.max(1) || !pitch.is_multiple_of(alignment) {
        return Err(format!("its rows of {row} bytes are {pitch} apart: use a multiple of {alignment} that holds one"));
    }
    if !offset.is_multiple_of(block) {
        return Err(format!("it copies texels of {block} bytes at offset {offset}: use a multiple of that"));
    }
    let fitting = (bytes - row) / pitch + 1;
    let rows = u64::from(whole.height / block_height).min(fitting).max(1);
    let size = wgpu::Extent3d {
        width: columns as u32 * block_width,
        height: rows as u32 * block_height,
        depth_or_array_layers: u64::from(whole.depth_or_array_layers).min(fitting / rows) as u32,
    };
    Ok((
        wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(pitch as u32), rows_per_image: Some(rows as u32) },
        size,
    ))
}

fn in_buffer(problem: String) -> String {
    format!("one of its buffers {problem}")
}

fn texels(shape: &TextureShape, part: &Part, window: Window) -> Result<Texels, String> {
    window.texels(shape, part).map_err(|problem| format!("one of its textures {problem}"))
}

/// Whether a copy writes all of its destination.
pub(super) fn fills(
    (from, from_part, from_window): (&Shape, Part, Window),
    (to, to_part, to_window): (&Shape, Part, Window),
) -> bool {
    match (from, to) {
        _ if to_window != Window::All => false,
        (Shape::Buffer { bytes: from }, Shape::Buffer { bytes: to }) => {
            from_window.bytes(*from).is_ok_and(|(_, from)| (from & !3) >= *to)
        }
        (Shape::Texture(_), Shape::Buffer { .. }) => false,
        (_, Shape::Texture(to)) => {
            let whole = copy_extent(to, &to_part);
            let (written, mips) = match from {
                Shape::Texture(from) => {
                    (from_window.texels(from, &from_part).map(|from| smaller(from.size, whole)), from_part.mips.len())
                }
                Shape::Buffer { bytes } => {
                    (rows_within((to, &to_part, whole), (from_window, *bytes)).map(|(_, size)| size), 1)
                }
            };
            written == Ok(whole) && mips >= to_part.mips.len()
        }
    }
}

fn each_mip(location: &Location) -> impl Iterator<Item = Location> {
    let part = |mip| Part { mips: mip..mip + 1, ..location.part.clone() };
    location.part.mips.clone().map(move |mip| Location { allocation: location.allocation, part: part(mip) })
}

impl Lowering<'_> {
    /// An error continues a sentence about the node.
    pub fn copy(&self, (from, from_window): Side, (to, to_window): Side, copies: &mut Vec<Copy>) -> Result<(), String> {
        match (self.shape(from.allocation), self.shape(to.allocation)) {
            (Shape::Buffer { bytes: a }, Shape::Buffer { bytes: b }) => {
                let (from_offset, a) = from_window.bytes(a).map_err(in_buffer)?;
                let (to_offset, b) = to_window.bytes(b).map_err(in_buffer)?;
                let (from, to) = ((from.allocation, from_offset), (to.allocation, to_offset));
                copies.push(Copy::Buffer { from, to, bytes: a.min(b) & !3 });
            }
            (Shape::Texture(a), Shape::Texture(b)) => {
                if a.format.remove_srgb_suffix() != b.format.remove_srgb_suffix() {
                    return Err(format!("it copies {:?} to {:?}: convert with a pixel node", a.format, b.format));
                }
                for (from, to) in each_mip(from).zip(each_mip(to)) {
                    let (source, target) = (texels(&a, &from.part, from_window)?, texels(&b, &to.part, to_window)?);
                    let size = smaller(source.size, target.size);
                    let is_whole = size == copy_extent(&a, &from.part) && size == copy_extent(&b, &to.part);
                    if !is_whole && (a.format.is_depth_stencil_format() || a.samples > 1) {
                        return Err(
                            "it copies a part of a depth or multisampled texture: draw it with a pixel node".into()
                        );
                    }
                    let from = Corner { location: from, origin: source.origin };
                    copies.push(Copy::Texture { from, to: Corner { location: to, origin: target.origin }, size });
                }
            }
            (Shape::Texture(shape), Shape::Buffer { bytes }) => {
                let Texels { origin, size } = texels(&shape, &from.part, from_window)?;
                let (layout, size) = rows_within((&shape, &from.part, size), (to_window, bytes))?;
                Texels { origin, size }.check_readable(&self.gpu.device).map_err(|it| format!("its source {it}"))?;
                let from = Corner { location: from.clone(), origin };
                copies.push(Copy::ToBuffer { from, to: to.allocation, layout, size });
            }
            (Shape::Buffer { bytes }, Shape::Texture(shape)) => {
                let Texels { origin, size } = texels(&shape, &to.part, to_window)?;
                let (layout, size) = rows_within((&shape, &to.part, size), (from_window, bytes))?;
                let to = Corner { location: to.clone(), origin };
                copies.push(Copy::ToTexture { from: from.allocation, to, layout, size });
            }
        }
        Ok(())
    }

    /// Fills a buffer with zeros, or a colour texture slice by slice from a constant buffer.
    pub fn fill(&mut self, (location, window): Side, value: ClearValue, copies: &mut Vec<Copy>) -> Result<(), String> {
        let shape = match self.shape(location.allocation) {
            Shape::Texture(shape) => shape,
            Shape::Buffer { bytes } => {
                let (offset, bytes) = window.bytes(bytes).map_err(in_buffer)?;
                let bytes = (window != Window::All).then_some(bytes);
                copies.push(Copy::ClearBuffer { target: location.allocation, offset, bytes });
                return Ok(());
            }
        };
        let refused = || format!("a {:?} texture cannot be cleared: overwrite it", shape.format);
        let texel = frameloom_shader::encode_texel(shape.format, value.color).ok_or_else(refused)?;
        for to in each_mip(location) {
            let Texels { origin, size } = texels(&shape, &to.part, window)?;
            let (layout, whole) = rows_within((&shape, &to.part, size), (Window::All, u64::MAX))?;
            // A volume goes in one copy, since a location cannot name its slices.
            let (size, layers) = match shape.dimension {
                wgpu::TextureDimension::D3 => (whole, 0..1),
                _ => (wgpu::Extent3d { depth_or_array_layers: 1, ..whole }, to.part.layers.clone()),
            };
            let rows = u64::from(size.height) * u64::from(size.depth_or_array_layers);
            let bytes = rows * u64::from(layout.bytes_per_row.unwrap_or_default());
            let from = self.constant(Shape::Buffer { bytes }, Constant::Texels(texel.clone()));
            copies.extend(layers.map(|layer| {
                let part = Part { layers: layer..layer + 1, ..to.part.clone() };
                let to = Corner { location: Location { allocation: to.allocation, part }, origin };
                Copy::ToTexture { from, to, layout, size }
            }));
        }
        Ok(())
    }
}

impl Copy {
    /// The allocation, mip and aspect that it writes, and the box there. A buffer's bytes lie along the first axis.
    fn written(&self) -> ((AllocationId, u32, u8), [std::ops::Range<u64>; 3]) {
        let span = |start: u64, length: u64| start..start.saturating_add(length);
        let bytes = |buffer, start, length| ((buffer, 0, 0), [span(start, length), 0..1, 0..1]);
        match self {
            &Self::ClearBuffer { target, offset, bytes: length } => bytes(target, offset, length.unwrap_or(u64::MAX)),
            &Self::Buffer { to: (buffer, offset), bytes: length, .. } => bytes(buffer, offset, length),
            // Rows of several copies may interleave, so only its first byte is sure to be its own.
            Self::ToBuffer { to, layout, .. } => bytes(*to, layout.offset, 1),
            Self::Texture { to: Corner { location, origin }, size, .. }
            | Self::ToTexture { to: Corner { location, origin }, size, .. } => {
                let Part { mips, layers, aspect } = &location.part;
                let axes = [
                    (origin.y, size.height),
                    (origin.x, size.width),
                    (origin.z + layers.start, size.depth_or_array_layers),
                ];
                (
                    (location.allocation, mips.start, *aspect as u8),
                    axes.map(|(start, length)| span(start.into(), length.into())),
                )
            }
        }
    }
}

/// A node's copies run side by side, so two that write the same place would race.
pub(super) fn any_overlap(copies: &[Copy]) -> bool {
    let mut written: Vec<_> = copies.iter().map(Copy::written).collect();
    written.sort_by_key(|(target, axes)| (*target, axes[0].start));
    written.iter().enumerate().any(|(position, (target, axes))| {
        let later = written[position + 1..].iter();
        let mut beside = later.take_while(|(other, others)| other == target && others[0].start < axes[0].end);
        beside.any(|(_, others)| axes.iter().zip(others).all(|(a, b)| a.start < b.end && b.start < a.end))
    })
}
