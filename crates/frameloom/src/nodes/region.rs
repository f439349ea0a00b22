//! Ranges of buffers and regions of textures. The planner tracks whole buffers, mips and layers, so these are no handles.

use std::ops::{Bound, RangeBounds};

use frameloom_plan::{Part, TextureShape};

use crate::{BufferHandle, Handle, TextureHandle, device::Span};

/// Some bytes of a graph's buffer, to bind, draw from, copy, clear or read back. A write keeps the other bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct BufferRange {
    pub(crate) buffer: BufferHandle,
    pub(crate) span: Span,
}

impl BufferHandle {
    /// A range of its bytes: `particles.range(256..512)`.
    pub fn range(self, bytes: impl RangeBounds<u64>) -> BufferRange {
        let offset = match bytes.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bytes.end_bound() {
            Bound::Included(&end) => Some(end.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => None,
        };
        BufferRange { buffer: self, span: Span { offset, size: end.map(|end| end.saturating_sub(offset)) } }
    }
}

impl BufferRange {
    /// For a copy to or from a texture: its rows start every `bytes_per_row` bytes, which is a multiple of 256.
    pub fn rows(self, bytes_per_row: u32) -> ResourceRegion {
        ResourceRegion { handle: self.buffer.into(), window: Window::Bytes(self.span, Some(bytes_per_row)) }
    }
}

impl TextureHandle {
    /// A rectangle of the handle's mip, in each of its layers, to copy, clear or read back.
    pub fn region(self, x: u32, y: u32, width: u32, height: u32) -> ResourceRegion {
        ResourceRegion { handle: self.into(), window: Window::Rectangle([x, y], [width, height]) }
    }

    /// A box of a 3D texture's mip, to copy, clear or read back.
    pub fn region_3d(self, origin: [u32; 3], size: [u32; 3]) -> ResourceRegion {
        ResourceRegion { handle: self.into(), window: Window::Box(origin, size) }
    }
}

/// What a copy, a clear or a readback works on. A handle or a [`BufferRange`] converts into it, and
/// [`TextureHandle::region`] gives a part of a texture. A write keeps what lies outside.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct ResourceRegion {
    pub(crate) handle: Handle,
    pub(crate) window: Window,
}

impl ResourceRegion {
    pub(crate) fn has_several_mips(&self) -> bool {
        self.handle.texture().and_then(|texture| texture.mips).is_some_and(|(start, end)| end.saturating_sub(start) > 1)
    }

    /// The handle to declare. What a handle says of the earlier contents concerns all of them, and a part's write must
    /// leave the rest alone. An error follows the resource's name.
    pub(super) fn for_write(self) -> Result<Handle, &'static str> {
        match self.window {
            Window::All => Ok(self.handle),
            _ if self.handle.start().clears() => Err(
                "is used in part, and its handle would clear all of it: drop that, and clear in an earlier `Transfer`",
            ),
            _ => Ok(self.handle.kept()),
        }
    }
}

impl<H: Into<Handle>> From<H> for ResourceRegion {
    fn from(handle: H) -> Self {
        Self { handle: handle.into(), window: Window::All }
    }
}

impl From<BufferRange> for ResourceRegion {
    fn from(range: BufferRange) -> Self {
        Self { handle: range.buffer.into(), window: Window::Bytes(range.span, None) }
    }
}

/// The part of a handle's buffer or mip that a [`ResourceRegion`] means. Each error follows the resource's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Window {
    All,
    /// With the bytes from one row to the next, if they are given.
    Bytes(Span, Option<u32>),
    /// An origin and a size.
    Rectangle([u32; 2], [u32; 2]),
    Box([u32; 3], [u32; 3]),
}

/// Texels of one mip. The origin's `z` counts only in a volume, since a location names its layers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Texels {
    pub origin: wgpu::Origin3d,
    /// In whole blocks, with the layers or the depth.
    pub size: wgpu::Extent3d,
}

impl Texels {
    /// Whether they can be copied to a buffer. An error follows the texture's name.
    pub fn check_readable(self, device: &wgpu::Device) -> Result<(), String> {
        match self.origin.z > 0 && device.adapter_info().backend == wgpu::Backend::Gl {
            true => Err("is 3D, which wgpu reads on GL only from the first slice: start the box there".into()),
            false => Ok(()),
        }
    }

    /// All of the first mip of a part.
    pub fn whole(shape: &TextureShape, part: &Part) -> Self {
        let mut size = shape.mip_size(part.mips.start.min(31)).physical_size(shape.format);
        if shape.dimension != wgpu::TextureDimension::D3 {
            size.depth_or_array_layers = part.layers.len() as u32;
        }
        Self { origin: wgpu::Origin3d::ZERO, size }
    }
}

impl Window {
    /// The offset and the length within a buffer of `bytes`.
    pub fn bytes(self, bytes: u64) -> Result<(u64, u64), String> {
        let Self::Bytes(span, _) = self else { return Ok((0, bytes)) };
        let length = span.length_in(bytes)?;
        if !(span.offset | length).is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) {
            let (start, end) = (span.offset, span.offset + length);
            return Err(format!("has the range {start}..{end}, and copies take whole words: use multiples of 4"));
        }
        Ok((span.offset, length))
    }

    /// The texels within the first mip of a part.
    pub fn texels(self, shape: &TextureShape, part: &Part) -> Result<Texels, String> {
        let all = Texels::whole(shape, part);
        let whole = [all.size.width, all.size.height, all.size.depth_or_array_layers];
        let is_volume = shape.dimension == wgpu::TextureDimension::D3;
        let (origin, size) = match self {
            Self::All | Self::Bytes(..) => return Ok(all),
            Self::Rectangle([x, y], [width, height]) => ([x, y, 0], [width, height, whole[2]]),
            Self::Box(origin, size) if is_volume => (origin, size),
            Self::Box(..) => return Err("is not a 3D texture: use `layers` and `region`".into()),
        };
        if (0..3).any(|axis| size[axis] == 0 || origin[axis].saturating_add(size[axis]) > whole[axis]) {
            return Err(format!(
                "has {whole:?} texels, and its region is {size:?} at {origin:?}: choose one that lies inside it and is not empty"
            ));
        }
        let (block_width, block_height) = shape.format.block_dimensions();
        let in_blocks = |axis: usize, block| origin[axis].is_multiple_of(block) && size[axis].is_multiple_of(block);
        if !(in_blocks(0, block_width) && in_blocks(1, block_height)) {
            return Err(format!("has blocks of {block_width}x{block_height}: give its region whole blocks"));
        }
        let ([x, y, z], [width, height, depth_or_array_layers]) = (origin, size);
        Ok(Texels { origin: wgpu::Origin3d { x, y, z }, size: wgpu::Extent3d { width, height, depth_or_array_layers } })
    }
}
