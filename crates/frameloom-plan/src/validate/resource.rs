//! Whether the device can create a resource.

use wgpu_types::{DownlevelFlags, Limits, TextureDimension, TextureUsages};

use super::{Formats, require};
use crate::{Context, Lifetime, Resource, Shape, TextureShape};

pub(super) fn check(context: Context, formats: &mut Formats, resource: &Resource) -> Result<(), String> {
    check_size(&context.capabilities.limits, &resource.shape)?;
    let Some(texture) = resource.shape.texture() else { return Ok(()) };
    check_format(context, formats, texture, matches!(resource.lifetime, Lifetime::Imported { .. }))?;
    check_depth(texture, resource.clear.depth).map_err(|problem| format!("cannot be cleared: {problem}"))
}

pub(crate) fn check_size(limits: &Limits, shape: &Shape) -> Result<(), String> {
    match shape {
        Shape::Buffer { bytes } => {
            let limit = limits.max_buffer_size;
            require!(
                *bytes <= limit,
                "has {bytes} bytes, past max_buffer_size of {limit}: shrink it or raise the limit"
            );
            Ok(())
        }
        Shape::Texture(texture) => check_extent(limits, texture),
    }
}

/// Checks a value that a texture is cleared to.
pub(super) fn check_depth(texture: &TextureShape, depth: f32) -> Result<(), String> {
    require!(
        (0.0..=1.0).contains(&depth) || !texture.format.has_depth_aspect(),
        "its clear depth is {depth}: use a value from 0 to 1"
    );
    Ok(())
}

fn check_extent(limits: &Limits, texture: &TextureShape) -> Result<(), String> {
    let (width, height, depth) = (texture.size.width, texture.size.height, texture.size.depth_or_array_layers);
    let [x, y, z] = match texture.dimension {
        TextureDimension::D1 => [limits.max_texture_dimension_1d, 1, 1],
        TextureDimension::D2 => {
            let layers = limits.max_texture_array_layers.min(u16::MAX.into());
            [limits.max_texture_dimension_2d, limits.max_texture_dimension_2d, layers]
        }
        TextureDimension::D3 => [limits.max_texture_dimension_3d; 3],
    };
    require!(width > 0 && height > 0 && depth > 0, "is {width}x{height}x{depth}: make each side at least 1");
    require!(
        width <= x && height <= y && depth <= z,
        "is {width}x{height}x{depth}, past the device's limit of {x}x{y}x{z}: shrink it or raise the limit"
    );
    let most = texture.size.max_mips(texture.dimension);
    require!((1..=most).contains(&texture.mips), "has {} mips: at {width}x{height} use 1 to {most}", texture.mips);
    let (across, down) = texture.format.size_multiple_requirement();
    require!(
        width.is_multiple_of(across) && height.is_multiple_of(down),
        "is {width}x{height}: {:?} needs a multiple of {across}x{down}",
        texture.format
    );
    Ok(())
}

fn check_format(context: Context, formats: &mut Formats, texture: &TextureShape, imported: bool) -> Result<(), String> {
    let TextureShape { format, samples, .. } = *texture;
    let features = formats.features(format)?;
    let flat = texture.dimension == TextureDimension::D2;
    require!(
        flat || imported || !(format.is_depth_stencil_format() || format.is_compressed()),
        "is not 2D, as {format:?} has to be: make it 2D or choose another format"
    );
    if samples != 1 {
        require!(
            features.flags.sample_count_supported(samples)
                && features.allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT),
            "has {samples} samples: for {format:?} on this device use one of {:?}",
            features.flags.supported_sample_counts()
        );
        let layered = imported || context.capabilities.limits.max_multiview_view_count > 0;
        require!(
            flat && texture.mips == 1 && (texture.layers() == 1 || layered),
            "is multisampled: make it 2D with one mip and one layer"
        );
    }
    if let Some(view) = texture.view_format.filter(|&view| view != format) {
        require!(
            view.remove_srgb_suffix() == format.remove_srgb_suffix(),
            "is {format:?} and cannot be viewed as {view:?}: the two may differ only in being sRGB"
        );
        require!(
            imported || context.capabilities.downlevel.contains(DownlevelFlags::VIEW_FORMATS),
            "has a view format, which this device lacks: remove it"
        );
    }
    Ok(())
}
