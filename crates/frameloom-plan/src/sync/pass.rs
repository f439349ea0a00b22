//! The layouts of a render pass's images, and the dependencies between its subpasses.

use std::collections::BTreeMap;

use super::{Dependency, ImageLayout, Pass, PassImage, State, Uses};
use crate::{Attachment, Few, Load, Ops, RenderStep, Subpass};

const COLOR: State = State { layout: ImageLayout::Color, uses: Uses::COLOR };

pub(super) fn derive(step: &RenderStep, store_none: bool) -> Pass {
    let image =
        |location: &crate::Location| PassImage { location: location.clone(), states: Few::new(), resolve: None };
    let mut images: Vec<_> = step.attachments.iter().map(|attachment| image(&attachment.location)).collect();
    for (position, attachment) in step.attachments.iter().enumerate() {
        let last = step.subpasses.iter().rposition(|subpass| subpass.colors.contains(&Some(position)));
        if let Some((target, subpass)) = attachment.resolve.as_ref().zip(last) {
            let known = images.iter().position(|image| image.location == *target).unwrap_or(images.len());
            images.extend((known == images.len()).then(|| image(target)));
            images[position].resolve = Some((subpass, known));
            images[known].states.push((subpass, COLOR));
        }
    }
    for (position, attachment) in step.attachments.iter().enumerate() {
        let states = &mut images[position].states;
        for (index, subpass) in step.subpasses.iter().enumerate() {
            states.extend(state(attachment, position, subpass, states.is_empty()).map(|state| (index, state)));
        }
        let store = if attachment.format.is_depth_stencil_format() { Uses::DEPTH_WRITE } else { Uses::COLOR };
        let has = [attachment.format.has_stencil_aspect(), attachment.format != wgpu_types::TextureFormat::Stencil8];
        let stores = |(has, ops): (bool, Option<Ops>)| has && (ops.is_some() || !store_none);
        if let Some((_, last)) = states.last_mut()
            && has.into_iter().zip([attachment.stencil_ops, attachment.ops]).any(stores)
        {
            last.uses |= store;
        }
    }
    let mut dependencies = BTreeMap::<_, Dependency>::new();
    for image in &images {
        let mut last_write = 0;
        for (position, &(to, later)) in image.states.iter().enumerate() {
            for (offset, &(from, earlier)) in image.states[last_write..position].iter().enumerate() {
                // The one just before is waited for even by a reader, since the layout may have changed on the way there.
                if offset == 0 || later.uses.writes() || last_write + offset + 1 == position {
                    dependencies.entry((from, to)).or_default().widen(earlier.uses, later.uses);
                }
            }
            if later.uses.writes() {
                last_write = position;
            }
        }
    }
    let dependencies = dependencies.into_iter().map(|((from, to), dependency)| (from, to, dependency)).collect();
    Pass { images, dependencies }
}

/// How a subpass uses an attachment, if it does. `loads` is whether no earlier one has.
fn state(attachment: &Attachment, position: usize, subpass: &Subpass, loads: bool) -> Option<State> {
    let input = if subpass.inputs.contains(&position) { Uses::INPUT } else { Uses::empty() };
    if subpass.colors.contains(&Some(position)) {
        return Some(COLOR);
    } else if subpass.depth_stencil != Some(position) {
        return (!input.is_empty()).then_some(State { layout: ImageLayout::ReadOnly, uses: input });
    }
    let writes =
        |ops: Option<Ops>| ops.is_some_and(|ops| !subpass.depth_stencil_read_only || (loads && ops.load != Load::Load));
    let combined = attachment.format.is_combined_depth_stencil_format();
    let layout = match (writes(attachment.ops), writes(attachment.stencil_ops)) {
        (false, false) => return Some(State { layout: ImageLayout::ReadOnly, uses: Uses::DEPTH_TEST | input }),
        (true, false) if combined => ImageLayout::DepthOnly,
        (false, true) if combined => ImageLayout::StencilOnly,
        _ => ImageLayout::DepthStencil,
    };
    Some(State { layout, uses: Uses::DEPTH_WRITE | input })
}
