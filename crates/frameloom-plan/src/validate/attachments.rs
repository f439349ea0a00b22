//! Whether a node's attachments make a render pass.

use smallvec::SmallVec;

use super::{invalid_access, require};
use crate::{Access, Context, Frame, NodeId, PlanError, Role, SizeClass, shape::bytes_per_sample};

pub(super) fn check(context: Context, id: NodeId) -> Result<(), PlanError> {
    let (frame, limits) = (context.frame, &context.capabilities.limits);
    let node = &frame.nodes[id];
    let invalid = |problem| Err(PlanError::InvalidNode { node: id, pass: node.name.clone(), problem });
    let attached: SmallVec<[_; 10]> =
        node.accesses.iter().enumerate().filter(|(_, access)| access.role.is_attachment()).collect();
    let Some((_, first)) = attached.first() else {
        return invalid("has no attachment: give it a colour or depth target".to_owned());
    };
    let (views, most) = (first.part.layers.len() as u32, limits.max_multiview_view_count);
    if views > 1 && views > most {
        return invalid(format!(
            "draws {views} views, past max_multiview_view_count of {most}: raise the limit, or draw each layer apart"
        ));
    }
    let mut colors = SmallVec::<[_; 8]>::new();
    for (position, &(index, access)) in attached.iter().enumerate() {
        let refuse = |problem| Err(invalid_access(context, id, index, problem));
        match access.role {
            Role::Color { slot, .. } if slot >= limits.max_color_attachments => {
                let limit = limits.max_color_attachments;
                return refuse(format!("slot {slot} is past max_color_attachments of {limit}: use a lower one"));
            }
            Role::Color { slot, .. } => {
                if let Some((_, format)) = frame.view(access) {
                    colors.push((slot, format));
                }
            }
            Role::Resolve { slot } if !attached.iter().any(|(_, other)| color_slot(other) == Some(slot)) => {
                return refuse(format!("slot {slot} has no colour attachment: attach a multisampled one"));
            }
            _ => {}
        }
        for (_, other) in &attached[..position] {
            check_pair(context, other, access).map_err(|problem| PlanError::AttachmentMismatch {
                node: id,
                pass: node.name.clone(),
                first: frame.resources[other.resource].name.clone(),
                second: frame.resources[access.resource].name.clone(),
                problem,
            })?;
        }
    }
    colors.sort_unstable_by_key(|&(slot, _)| slot);
    let bytes = bytes_per_sample(colors.iter().map(|&(_, format)| format));
    let limit = limits.max_color_attachment_bytes_per_sample;
    if bytes > limit {
        return invalid(format!(
            "has colour attachments of {bytes} bytes a sample, past max_color_attachment_bytes_per_sample of {limit}: \
             raise the limit, or use fewer or smaller targets"
        ));
    }
    Ok(())
}

fn color_slot(access: &Access) -> Option<u32> {
    match access.role {
        Role::Color { slot, .. } => Some(slot),
        _ => None,
    }
}

fn check_pair(context: Context, a: &Access, b: &Access) -> Result<(), String> {
    let frame = context.frame;
    let (Some((texture_a, format_a)), Some((texture_b, format_b))) = (frame.view(a), frame.view(b)) else {
        return Ok(());
    };
    let ([width_a, height_a], [width_b, height_b]) =
        (texture_a.area(a.part.mips.start), texture_b.area(b.part.mips.start));
    require!(
        (width_a, height_a) == (width_b, height_b),
        "which are {width_a}x{height_a} and {width_b}x{height_b}: {}",
        size_mend(frame, a, b)
    );
    require!(a.part.layers.len() == b.part.layers.len(), "with different numbers of layers: attach as many of each");
    match (&a.role, &b.role) {
        (Role::Color { slot: x, .. }, Role::Color { slot: y, .. })
        | (Role::Resolve { slot: x }, Role::Resolve { slot: y }) => {
            require!(x != y, "both in slot {x}: give each a slot of its own");
        }
        (Role::Color { slot: x, .. }, Role::Resolve { slot: y })
        | (Role::Resolve { slot: y }, Role::Color { slot: x, .. })
            if x == y =>
        {
            let (source, target) =
                if color_slot(a).is_some() { (texture_a, texture_b) } else { (texture_b, texture_a) };
            require!(
                source.samples > 1 && target.samples == 1,
                "to resolve {} samples into {}: resolve a multisampled texture into one with one sample",
                source.samples,
                target.samples
            );
            require!(format_a == format_b, "which are {format_a:?} and {format_b:?}: resolve into the same format");
        }
        (Role::DepthStencil(_) | Role::DepthStencilRead, Role::DepthStencil(_) | Role::DepthStencilRead) => {
            require!(
                (a.resource, a.previous, &a.part.mips, &a.part.layers)
                    == (b.resource, b.previous, &b.part.mips, &b.part.layers),
                "both as depth or stencil: use one texture for the two"
            );
        }
        _ => {}
    }
    require!(
        texture_a.samples == texture_b.samples || [a, b].iter().any(|x| matches!(x.role, Role::Resolve { .. })),
        "which have {} and {} samples: give them the same count",
        texture_a.samples,
        texture_b.samples
    );
    Ok(())
}

/// How to give two attachments the same size.
fn size_mend(frame: &Frame, a: &Access, b: &Access) -> String {
    let (a, b) = (&frame.resources[a.resource], &frame.resources[b.resource]);
    let (scaled, full) = match (a.size_class, b.size_class) {
        (SizeClass::Render, SizeClass::Output) => (&a.name, &b.name),
        (SizeClass::Output, SizeClass::Render) => (&b.name, &a.name),
        _ => return "give them the same size, as by describing one with `.size_of(..)` the other".to_owned(),
    };
    format!(
        "{scaled:?} follows the render size and {full:?} the output size, so describe {scaled:?} with `.output_size()`, \
         or with `.size_of(..)` if {full:?} is not the size of the main output"
    )
}
