//! What wgpu's GL back end cannot do. It refuses some of this late, and draws the rest wrongly without a word.

use wgpu_types::{DownlevelFlags, TextureUsages};

use super::require;
use crate::{Access, Context, Lifetime, Node, Role, TextureShape};

pub(super) fn check(context: Context, node: &Node, access: &Access, texture: &TextureShape) -> Result<(), String> {
    let (downlevel, role) = (context.capabilities.downlevel, &access.role);
    require!(
        !(texture.format.is_depth_stencil_format() && matches!(role, Role::CopySource | Role::CopyDestination(_)))
            || downlevel.contains(DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES),
        "this device cannot copy depth or stencil: draw it into a colour texture with a pixel pass"
    );
    if !context.capabilities.is_gl() {
        return Ok(());
    }
    if let Lifetime::Imported { usage, .. } = context.frame.resources[access.resource].lifetime {
        require!(
            texture.samples == 1
                || usage.texture - TextureUsages::TRANSIENT_ATTACHMENT == TextureUsages::RENDER_ATTACHMENT,
            "on this device a multisampled texture can only be an attachment: create it with that usage alone"
        );
    }
    if let Role::Color { slot: slot @ 1.., .. } = *role {
        require!(
            node.accesses
                .iter()
                .any(|other| matches!(other.role, Role::Color { slot: before, .. } if before == slot - 1)),
            "this device allows no gap between colour attachments: number them from 0"
        );
    }
    if !is_bound(access) {
        return Ok(());
    }
    require!(
        access.part.layers.len() as u32 == texture.layers(),
        "this device binds only all of a texture's layers: bind it whole, as an array, and pick the layer in the shader"
    );
    require!(
        !matches!(role, Role::Sampled { multisampled: true, .. }),
        "this device cannot bind a texture's samples: bind it as a plain texture, which resolves it"
    );
    let mut same =
        node.accesses.iter().filter(|other| (other.resource, other.previous) == (access.resource, access.previous));
    require!(
        same.all(|other| other.part == access.part || !is_bound(other)),
        "this device binds one range of a texture's mips and one aspect at a time: bind it once, or give each level a texture"
    );
    require!(
        texture.mips == 1 || !matches!(role, Role::StorageRead | Role::StorageWrite { .. }),
        "this device can lose storage accesses to a texture with mips: use pixel passes, or give each level a texture"
    );
    Ok(())
}

fn is_bound(access: &Access) -> bool {
    access.role.usage().texture.intersects(TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING)
}
