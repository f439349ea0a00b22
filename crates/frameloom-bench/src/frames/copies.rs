//! What a copy pass moves, and how to record that on a wgpu encoder.

use super::{Access, Dimension, PassSpec, Range, Role, Spec};

/// Each destination with its source, or with `None` if it has none or nothing of it can be copied, so that it clears.
pub(super) fn pairs<'a>(
    spec: &'a Spec,
    pass: &'a PassSpec,
    size: impl Fn(&Access) -> [u32; 2],
) -> Vec<(Option<&'a Access>, &'a Access)> {
    let sources: Vec<_> = pass.with(&[Role::CopySrc]).collect();
    let can_copy = |from: &Access, to: &Access| {
        let (source, target) = (spec.of(from), spec.of(to));
        match (source.format.map(|format| format.0), target.format.map(|format| format.0)) {
            (Some(a), Some(b)) => {
                let fits = a.has_color_aspect() || size(from) == size(to);
                a.remove_srgb_suffix() == b.remove_srgb_suffix() && target.samples == 1 && fits
            }
            (Some(format), None) if !format.has_color_aspect() => format.block_copy_size(None).is_some_and(|texel| {
                let [width, height] = size(from);
                within([width, height, layers(spec, from)], texel, target.words() * 4).1
                    == extent([width, height, layers(spec, from)])
            }),
            (None, Some(format)) => format.has_color_aspect() && target.samples == 1,
            _ => true,
        }
    };
    let pair = |(position, to)| {
        let from: Option<&&Access> = sources.get(position).or(sources.last());
        (from.copied().filter(|from| can_copy(from, to)), to)
    };
    pass.with(&[Role::CopyDst]).enumerate().map(pair).collect()
}

/// How many layers or slices an access has.
pub(super) fn layers(spec: &Spec, access: &Access) -> u32 {
    match spec.of(access) {
        volume if volume.dimension == Dimension::Volume && access.layer.is_none() => {
            (volume.layers >> access.mip.unwrap_or(0).min(31)).max(1)
        }
        flat => access.layer.map_or(flat.layers, |_| 1),
    }
}

fn extent([width, height, depth_or_array_layers]: [u32; 3]) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers }
}

/// How much of a texture fits in a buffer as padded rows.
fn within([width, height, layers]: [u32; 3], texel: u32, bytes: u64) -> (wgpu::TexelCopyBufferLayout, wgpu::Extent3d) {
    let width = u64::from(width).min(bytes / u64::from(texel)) as u32;
    let pitch = (width * texel).max(1).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let rows = ((bytes - u64::from(width * texel)) / u64::from(pitch) + 1).min(u32::MAX.into()) as u32;
    let height = height.min(rows).max(1);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: Some(height) };
    (layout, extent([width, height, layers.min(rows / height)]))
}

/// One end of a copy, with its size.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    /// With an offset.
    Buffer(&'a wgpu::Buffer, u64, u64),
    Texture(wgpu::TexelCopyTextureInfo<'a>, [u32; 3]),
}

impl End<'_> {
    /// A part of a whole buffer or mip.
    pub fn within(self, range: Range) -> Self {
        match self {
            _ if range == Range::Whole => self,
            Self::Buffer(buffer, ..) => Self::Buffer(buffer, Range::BYTES.start, Range::BYTES.end - Range::BYTES.start),
            Self::Texture(info, [width, height, layers]) => {
                let [x, y, width, height] = Range::texels([width, height]);
                let origin = wgpu::Origin3d { x, y, ..info.origin };
                Self::Texture(wgpu::TexelCopyTextureInfo { origin, ..info }, [width, height, layers])
            }
        }
    }
}

/// Copies as much as fits. With no source it fills with zeros.
pub(super) fn record(encoder: &mut wgpu::CommandEncoder, from: Option<End>, to: End) {
    let rows = |info: &wgpu::TexelCopyTextureInfo, size, offset, bytes| {
        let (layout, size) = within(size, info.texture.format().block_copy_size(None).unwrap_or(4), bytes);
        (wgpu::TexelCopyBufferLayout { offset, ..layout }, size)
    };
    match (from, to) {
        (None, End::Buffer(buffer, offset, bytes)) => encoder.clear_buffer(buffer, offset, Some(bytes)),
        (None, End::Texture(info, [.., layers])) => {
            let flat = info.texture.dimension() == wgpu::TextureDimension::D2;
            let range = wgpu::ImageSubresourceRange {
                aspect: info.aspect,
                base_mip_level: info.mip_level,
                mip_level_count: Some(1),
                base_array_layer: info.origin.z,
                array_layer_count: flat.then_some(layers),
            };
            encoder.clear_texture(info.texture, &range);
        }
        (Some(End::Buffer(from, start, a)), End::Buffer(to, offset, b)) => {
            encoder.copy_buffer_to_buffer(from, start, to, offset, a.min(b));
        }
        (Some(End::Texture(from, a)), End::Texture(to, b)) => {
            encoder.copy_texture_to_texture(from, to, extent([0, 1, 2].map(|axis| a[axis].min(b[axis]))));
        }
        (Some(End::Texture(from, size)), End::Buffer(buffer, offset, bytes)) => {
            let (layout, size) = rows(&from, size, offset, bytes);
            encoder.copy_texture_to_buffer(from, wgpu::TexelCopyBufferInfo { buffer, layout }, size);
        }
        (Some(End::Buffer(buffer, offset, bytes)), End::Texture(to, size)) => {
            let (layout, size) = rows(&to, size, offset, bytes);
            encoder.copy_buffer_to_texture(wgpu::TexelCopyBufferInfo { buffer, layout }, to, size);
        }
    }
}
