//! The mistakes that show only once versions have images and the planner has added its own work.

use wgpu_types::DownlevelFlags;

use crate::{Backing, Context, Lifetime, PlanError, Reason, program::Program};

/// An import needs only the usage of the versions that live in it: its middle ones live elsewhere.
pub(super) fn check_imports(context: Context, program: &Program) -> Result<(), PlanError> {
    let frame = context.frame;
    for task in &program.tasks {
        for used in &task.uses {
            let Backing::Imported(id) = program.images[used.image].backing else { continue };
            if matches!(frame.resources[id].lifetime, Lifetime::Imported { usage, .. } if !usage.contains(used.usage)) {
                let purpose = match (used.role(frame), &task.added) {
                    (Some(role), _) => format!("as a {}", role.label()),
                    (None, Some(Reason::PingPong(..))) => {
                        "to be copied, as it reads and replaces it (or draw to a texture of the graph first)".to_owned()
                    }
                    (None, Some(Reason::Resolved(_))) => "to be resolved".to_owned(),
                    (None, _) => "to be cleared".to_owned(),
                };
                return Err(PlanError::MissingUsage {
                    node: used.node,
                    pass: frame.nodes[used.node].name.clone(),
                    resource: frame.resources[id].name.clone(),
                    purpose,
                    usage: used.usage.names(),
                });
            }
        }
    }
    Ok(())
}

/// wgpu's GL back end accepts a copy between depth textures, and treats them as colour.
pub(super) fn check_depth_copies(context: Context, program: &Program) -> Result<(), PlanError> {
    if context.capabilities.downlevel.contains(DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES) {
        return Ok(());
    }
    for task in &program.tasks {
        let Some(Reason::PingPong(node, resource)) = task.added else { continue };
        let resource = &context.frame.resources[resource];
        if resource.shape.texture().is_some_and(|texture| texture.format.is_depth_stencil_format()) {
            return Err(PlanError::InvalidNode {
                node,
                pass: context.frame.nodes[node].name.clone(),
                problem: format!(
                    "reads and replaces {:?} in place, and this device cannot copy depth or stencil: \
                     write to another texture",
                    resource.name
                ),
            });
        }
    }
    Ok(())
}
