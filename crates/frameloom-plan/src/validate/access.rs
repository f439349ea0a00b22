//! Whether one access suits its node and its resource.

use wgpu_types::{DownlevelFlags, TextureDimension, TextureFormatFeatureFlags, TextureUsages};

use super::{Formats, require, resource::check_depth};
use crate::{Access, Aspect, Context, Lifetime, Node, NodeKind, Part, Role, TextureShape, Usage, Write};

pub(super) fn check(context: Context, formats: &mut Formats, node: &Node, access: &Access) -> Result<(), String> {
    let resource = &context.frame.resources[access.resource];
    let role = &access.role;
    let copies = matches!(role, Role::CopySource | Role::CopyDestination(_));
    let suits_node = match node.kind {
        NodeKind::RawEncoder => true,
        _ if matches!(role, Role::BuildInput | Role::Built) => false,
        _ if matches!(role, Role::QueryResults) => matches!(node.kind, NodeKind::Draw),
        NodeKind::Copy => copies,
        NodeKind::Dispatch | NodeKind::RawCompute => {
            !(copies || role.is_attachment() || matches!(role, Role::Vertex | Role::Index))
        }
        NodeKind::Pixel(_) | NodeKind::Draw | NodeKind::RawRender => !copies,
    };
    require!(suits_node, "a {} node has none: use another kind of node", node.kind.label());
    require!(
        role.usage().for_shape(&resource.shape) != Usage::NONE,
        "it is a {}: bind the right kind of resource",
        if resource.shape.texture().is_some() { "texture" } else { "buffer" }
    );
    if access.previous {
        require!(resource.lifetime == Lifetime::History, "it has no previous version: make it a history");
        require!(!role.writes(), "last frame's version is read-only: write this frame's");
    }
    let (Part { mips, layers, aspect }, whole) = (&access.part, Part::whole(&resource.shape));
    require!(
        !mips.is_empty() && mips.end <= whole.mips.end,
        "it has no mips {mips:?}: choose some of {:?}",
        whole.mips
    );
    require!(
        layers.end <= 1 || !resource.shape.is_volume(),
        "it is a 3D texture, whose slices only a draw takes as layers: copy or read one with `region_3d`"
    );
    require!(
        !layers.is_empty() && layers.end <= whole.layers.end,
        "it has no layers {layers:?}: choose some of {:?}",
        whole.layers
    );
    let format = resource.shape.texture().map(|texture| texture.format);
    let has_aspect = match aspect {
        Aspect::All => true,
        Aspect::Depth => format.is_some_and(|format| format.has_depth_aspect()),
        Aspect::Stencil => format.is_some_and(|format| format.has_stencil_aspect()),
    };
    require!(has_aspect, "it has no {aspect:?} aspect: use all of it, or a format that has one");
    let needed = match role {
        Role::Indirect => DownlevelFlags::INDIRECT_EXECUTION,
        Role::StorageWrite { .. } if node.kind.is_render() => DownlevelFlags::FRAGMENT_WRITABLE_STORAGE,
        _ => DownlevelFlags::empty(),
    };
    require!(context.capabilities.downlevel.contains(needed), "this device lacks {needed:?}: do without it here");
    let Some(texture) = resource.shape.texture() else { return Ok(()) };
    check_texture(formats, node, access, texture).and_then(|()| super::gl::check(context, node, access, texture))
}

fn check_texture(formats: &mut Formats, node: &Node, access: &Access, texture: &TextureShape) -> Result<(), String> {
    let role = &access.role;
    let format = access.view_format.unwrap_or(texture.format);
    require!(
        format == texture.format || Some(format) == texture.view_format,
        "it cannot be viewed as {format:?}: give the texture that view format"
    );
    let features = formats.features(format)?;
    let own = if access.view_format.is_some() { formats.features(texture.format)? } else { features };
    let usage = role.usage().texture;
    require!(
        (features.allowed_usages & own.allowed_usages).contains(usage),
        "{:?} does not allow that on this device: choose another format",
        texture.format
    );
    if let Some(Write::Clear(value)) = role.write() {
        check_depth(texture, value.depth)?;
    }
    let multisampled = texture.samples > 1;
    let is_depth = format.is_depth_stencil_format();
    if multisampled && role.wants_one_sample() {
        require!(!is_depth, "wgpu cannot resolve depth: bind it multisampled, as texture_depth_multisampled_2d");
    }
    if (multisampled && role.wants_one_sample()) || matches!(role, Role::Resolve { .. }) {
        require!(
            features.flags.contains(TextureFormatFeatureFlags::MULTISAMPLE_RESOLVE),
            "{format:?} cannot be resolved on this device: bind it multisampled, or choose another format"
        );
    }
    match role {
        Role::Color { .. } | Role::Resolve { .. } => {
            require!(!is_depth, "{format:?} is not a colour format: attach it as depth");
        }
        Role::DepthStencil(_) | Role::DepthStencilRead => {
            require!(is_depth, "{format:?} is not a depth or stencil format: attach it as colour");
        }
        Role::Sampled { multisampled: true, .. } => {
            require!(multisampled, "it has one sample and is bound multisampled: bind it as a plain texture");
        }
        _ => {}
    }
    if usage == TextureUsages::STORAGE_BINDING {
        require!(!multisampled, "it is multisampled: give it one sample");
    }
    if role.is_attachment() && node.kind.is_render() {
        let is_slice =
            texture.dimension == TextureDimension::D3 && matches!(role, Role::Color { write: Write::Keep, .. });
        require!(
            texture.dimension == TextureDimension::D2 || is_slice,
            "it is neither 2D nor a slice that is drawn to: write it from a compute pass"
        );
        require!(access.part.mips.len() == 1, "an attachment is one mip: choose one");
        require!(
            access.part.layers.len() == 1 || node.multiview,
            "an attachment is one layer: choose one, or make the pass multiview"
        );
    }
    Ok(())
}
