//! Sizes and parts of resources.

use wgpu_types::{Extent3d, TextureDimension, TextureFormat};

use crate::{Access, Aspect, Frame, Part, Shape, TextureShape};

impl Shape {
    /// Whether it is a 3D texture.
    pub fn is_volume(&self) -> bool {
        self.texture().is_some_and(|texture| texture.dimension == TextureDimension::D3)
    }

    /// The texture's shape, unless this is a buffer.
    pub fn texture(&self) -> Option<&TextureShape> {
        match self {
            Self::Texture(texture) => Some(texture),
            Self::Buffer { .. } => None,
        }
    }

    /// Whether it has several mips or layers.
    pub fn has_parts(&self) -> bool {
        self.texture().is_some_and(|texture| texture.mips > 1 || texture.layers() > 1)
    }

    /// The size of its contents, with every mip and sample and without a driver's padding.
    pub fn bytes(&self) -> u64 {
        self.part_bytes(&Part::whole(self))
    }

    /// The size of one part's contents.
    pub fn part_bytes(&self, part: &Part) -> u64 {
        let texture = match self {
            Self::Texture(texture) => texture,
            Self::Buffer { bytes } => return *bytes,
        };
        let (block_width, block_height) = texture.format.block_dimensions();
        let stencil = u32::from(texture.format.has_stencil_aspect());
        let block = match part.aspect {
            Aspect::All => texel_bytes(texture.format),
            Aspect::Depth => texel_bytes(texture.format) - stencil,
            Aspect::Stencil => stencil,
        };
        let mip_bytes = |mip| {
            let size = texture.mip_size(mip);
            let slices = match texture.dimension {
                TextureDimension::D3 => size.depth_or_array_layers,
                _ => part.layers.len() as u32,
            };
            [size.width.div_ceil(block_width), size.height.div_ceil(block_height), slices, texture.samples, block]
                .into_iter()
                .fold(1, |bytes: u64, factor| bytes.saturating_mul(factor.into()))
        };
        part.mips.clone().take(u32::BITS as usize).map(mip_bytes).fold(0, u64::saturating_add)
    }
}

/// The real size of a texel or block, which is not wgpu's cost of an attachment.
pub(crate) fn texel_bytes(format: TextureFormat) -> u32 {
    match format {
        TextureFormat::Depth32FloatStencil8 => 5,
        _ => format.block_copy_size(None).unwrap_or(4),
    }
}

/// What colour attachments, in slot order, take of `max_color_attachment_bytes_per_sample`.
pub(crate) fn bytes_per_sample(formats: impl Iterator<Item = TextureFormat>) -> u32 {
    formats.fold(0, |total, format| {
        total.next_multiple_of(format.target_component_alignment().unwrap_or(1))
            + format.target_pixel_byte_cost().unwrap_or(0)
    })
}

impl TextureShape {
    /// The number of array layers: 1 for a 3D texture.
    pub fn layers(&self) -> u32 {
        match self.dimension {
            TextureDimension::D3 => 1,
            _ => self.size.depth_or_array_layers,
        }
    }

    /// The size of a mip level, with the number of layers or that level's depth.
    pub fn mip_size(&self, mip: u32) -> Extent3d {
        let shrink = |length: u32| length.checked_shr(mip).unwrap_or(0).max(1);
        Extent3d {
            width: shrink(self.size.width),
            height: shrink(self.size.height),
            depth_or_array_layers: match self.dimension {
                TextureDimension::D3 => shrink(self.size.depth_or_array_layers),
                _ => self.size.depth_or_array_layers,
            },
        }
    }

    /// The width and height of a mip level.
    pub(crate) fn area(&self, mip: u32) -> [u32; 2] {
        let size = self.mip_size(mip);
        [size.width, size.height]
    }
}

impl Part {
    /// All of a resource.
    pub fn whole(shape: &Shape) -> Self {
        let (mips, layers) = shape.texture().map_or((1, 1), |texture| (texture.mips, texture.layers()));
        Self { mips: 0..mips, layers: 0..layers, aspect: Aspect::All }
    }

    /// Whether both have some layer of some mip, whatever their aspects.
    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &std::ops::Range<u32>, b: &std::ops::Range<u32>| a.start < b.end && b.start < a.end;
        meet(&self.mips, &other.mips) && meet(&self.layers, &other.layers)
    }
}

impl Frame {
    /// The texture that an access uses, with the format that it is seen as.
    pub(crate) fn view(&self, access: &Access) -> Option<(&TextureShape, TextureFormat)> {
        let texture = self.resources[access.resource].shape.texture()?;
        Some((texture, access.view_format.unwrap_or(texture.format)))
    }
}
