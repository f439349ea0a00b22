//! Pixel nodes as dispatches, for GPUs with little raster hardware.

use std::borrow::Cow;

use wgpu_types::{DownlevelFlags, TextureDimension, TextureFormatFeatureFlags, TextureUsages};

use crate::{
    Access, Context, Few, Frame, Lifetime, NodeId, NodeKind, Reason, Role, Write, cull::Survivors, formats::Formats,
    fuse::Fusion,
};

const OVERWRITE: Write = Write::Overwrite { proven: true };
const STORE: Role = Role::StorageWrite { write: OVERWRITE, reads: false };

/// An sRGB target is stored to through a texture of its linear twin, which nothing else in the frame may have.
pub(crate) fn ask_formats(context: Context, formats: &mut Formats) {
    let resources = context.frame.resources.iter().filter(|_| context.capabilities.prefer_compute);
    for texture in resources.filter_map(|resource| resource.shape.texture()) {
        _ = formats.features(texture.format.remove_srgb_suffix());
    }
}

/// Makes a dispatch of each shader that can be one, and gives the reason for each other's last node.
///
/// Where the shader cannot store to its target, the access is that of the copy which `lower` then adds.
pub(super) fn dispatch(
    context: Context,
    frame: &mut Cow<Frame>,
    survivors: &Survivors,
    fusion: &Fusion,
    mut formats: Formats,
) -> Vec<(NodeId, Reason)> {
    let mut refusals = Vec::new();
    // By root, the first obstacle among its nodes, which come before it.
    let mut obstacles = vec![None; frame.nodes.len()];
    // By root, the storage textures that its nodes bind.
    let mut storage = vec![0u32; frame.nodes.len()];
    let mut dispatched = vec![false; frame.nodes.len()];
    for id in (0..frame.nodes.len()).filter(|&id| survivors.live[id]) {
        let NodeKind::Pixel(facts) = &frame.nodes[id].kind else { continue };
        if let Some(cause) = &facts.not_compute {
            obstacles[fusion.root[id]].get_or_insert_with(|| Reason::Node(id, cause.clone()));
        }
        storage[fusion.root[id]] = storage[fusion.root[id]].saturating_add(facts.bindings.storage_textures);
        if fusion.is_folded(id) {
            continue;
        }
        match obstacles[id].take().map_or_else(|| outputs(context, frame, id, storage[id], &mut formats), Err) {
            Ok(outputs) => {
                for (index, role) in outputs {
                    frame.to_mut().nodes[id].accesses[index].role = role;
                }
                dispatched[id] = true;
            }
            Err(reason) => refusals.push((id, reason)),
        }
    }
    for id in (0..frame.nodes.len()).filter(|&id| dispatched[fusion.root[id]]) {
        frame.to_mut().nodes[id].kind = NodeKind::Dispatch;
    }
    refusals
}

/// The node's attachments, each with the role in which a dispatch fills it.
fn outputs(
    context: Context,
    frame: &Frame,
    id: NodeId,
    storage_textures: u32,
    formats: &mut Formats,
) -> Result<Few<(usize, Role)>, Reason> {
    if !context.capabilities.downlevel.contains(DownlevelFlags::COMPUTE_SHADERS) {
        return Err(Reason::Unsupported("compute shaders"));
    }
    // A dispatch may store to one mip while it samples another, and GL has one view of a texture at a time.
    if context.capabilities.is_gl() {
        return Err(Reason::Unsupported("a way to bind two views of one texture"));
    }
    let accesses = frame.nodes[id].accesses.iter().enumerate();
    let outputs = accesses.filter(|(_, access)| access.role.is_attachment() || access.role.writes());
    let outputs = outputs.map(|(index, access)| Ok((index, stored(frame, id, access, formats)?)));
    let outputs = outputs.collect::<Result<Few<_>, Reason>>()?;
    let (count, most) = (outputs.len() as u32, context.capabilities.limits.max_storage_textures_per_shader_stage);
    Reason::within("max_storage_textures_per_shader_stage", storage_textures.saturating_add(count), most)?;
    Ok(outputs)
}

fn stored(frame: &Frame, id: NodeId, access: &Access, formats: &mut Formats) -> Result<Role, Reason> {
    match access.role {
        Role::Color { write: OVERWRITE, .. } => {}
        Role::Color { .. } => return Err(Reason::Declared(id, "is not proven to overwrite its target")),
        _ => return Err(Reason::Declared(id, "writes or attaches more than colour targets")),
    }
    let node = &frame.nodes[id];
    let resource = &frame.resources[access.resource];
    let texture =
        resource.shape.texture().filter(|texture| texture.samples == 1 && texture.dimension == TextureDimension::D2);
    let Some(texture) = texture.filter(|_| !node.multiview) else {
        return Err(Reason::Declared(id, "draws to several samples or layers, or to a volume"));
    };
    let linear = texture.format.remove_srgb_suffix();
    let stores = formats.features(linear).is_ok_and(|features| {
        features.allowed_usages.contains(TextureUsages::STORAGE_BINDING)
            && features.flags.contains(TextureFormatFeatureFlags::STORAGE_WRITE_ONLY)
    });
    let (direct, by_copy) = match resource.lifetime {
        Lifetime::Imported { usage, .. } => {
            (usage.texture.contains(TextureUsages::STORAGE_BINDING), usage.texture.contains(TextureUsages::COPY_DST))
        }
        // An sRGB view could not have the storage usage of its texture.
        _ => (texture.view_format.is_none(), true),
    };
    if stores && direct && texture.format == linear {
        Ok(STORE)
    } else if stores && by_copy && !node.skippable {
        Ok(Role::CopyDestination(OVERWRITE))
    } else {
        Err(Reason::NoStorage(id, access.resource))
    }
}

/// Once `lower` has added the copies, those dispatches store to the copies' sources.
pub(crate) fn store_to_copies(frame: &mut Frame) {
    let dispatches = frame.nodes.iter_mut().filter(|node| node.kind == NodeKind::Dispatch);
    for access in dispatches.flat_map(|node| &mut node.accesses) {
        if matches!(access.role, Role::CopyDestination(_)) {
            access.role = STORE;
        }
    }
}
