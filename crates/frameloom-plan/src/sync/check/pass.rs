//! Checks what happens inside a render pass.

use super::Access;
use crate::{
    Load, RenderStep,
    sync::{ImageLayout, Pass, PassImage, Uses},
};

/// Gives what the pass does to its images, as seen from outside.
pub(super) fn check<'a>(step: &RenderStep, pass: &'a Pass, store_none: bool) -> Result<Vec<Access<'a>>, String> {
    for (position, attachment) in step.attachments.iter().enumerate() {
        let image = pass.images.get(position).filter(|image| image.location == attachment.location);
        let resolve = image.ok_or("an attachment is missing")?.resolve;
        let last = step.subpasses.iter().rposition(|subpass| subpass.colors.contains(&Some(position)));
        let resolve = resolve.map(|(subpass, target)| (Some(subpass), &pass.images[target].location));
        ensure!(resolve == attachment.resolve.as_ref().map(|target| (last, target)), "{position} resolves wrongly");
    }
    let mut accesses = Vec::new();
    for (position, image) in pass.images.iter().enumerate() {
        let uses = uses(step, pass, position, store_none)?;
        for (later, &(to, before)) in uses.iter().enumerate() {
            let changes = |index: usize| index > 0 && image.states[index].1.layout != image.states[index - 1].1.layout;
            let waits = |earlier: usize, later: usize| {
                let ((from, after), (to, before)) = (uses[earlier], uses[later]);
                let mut between = pass.dependencies.iter().filter(|one| (one.0, one.1) == (from, to));
                between.any(|(.., one)| one.after.contains(after) && one.before.contains(before))
            };
            // Whatever precedes the last write is ordered through it.
            let since = uses[..later].iter().rposition(|(_, uses)| uses.writes()).unwrap_or(0);
            for (earlier, &(from, after)) in uses.iter().enumerate().take(later).skip(since) {
                let conflict = after.writes() || before.writes() || changes(later);
                let chained = !changes(earlier) || (earlier..later).all(|index| waits(index, index + 1));
                ensure!(chained && (!conflict || waits(earlier, later)), "subpass {to} does not wait for {from}");
            }
        }
        let ((_, first), (_, last)) = image.states.first().zip(image.states.last()).ok_or("an image is unused")?;
        let all = uses.iter().map(|&(_, uses)| uses).collect();
        accesses.push((&image.location, all, vec![first.layout], Some(last.layout)));
    }
    Ok(accesses)
}

/// What each subpass really does to an image, once its layouts are shown to allow that.
fn uses(step: &RenderStep, pass: &Pass, position: usize, store_none: bool) -> Result<Vec<(usize, Uses)>, String> {
    let PassImage { states, .. } = &pass.images[position];
    let attachment = step.attachments.get(position);
    let ops = attachment.map_or([None; 2], |attachment| [attachment.ops, attachment.stencil_ops]);
    let is_depth = attachment.is_some_and(|attachment| attachment.format.is_depth_stencil_format());
    let combined = attachment.is_some_and(|attachment| attachment.format.is_combined_depth_stencil_format());
    let mut all = Vec::new();
    for (index, subpass) in step.subpasses.iter().enumerate() {
        let (mut uses, mut layouts) = (Uses::empty(), Vec::new());
        let resolved = pass.images.iter().any(|other| other.resolve == Some((index, position)));
        if resolved || subpass.colors.contains(&Some(position)) {
            (uses, layouts) = (Uses::COLOR, vec![ImageLayout::Color]);
        } else if subpass.depth_stencil == Some(position) {
            let loaded = |load| all.is_empty() && load != Load::Load;
            let written = ops.map(|ops| ops.is_some_and(|ops| loaded(ops.load) || !subpass.depth_stencil_read_only));
            (uses, layouts) = match written {
                [false, false] => (Uses::DEPTH_TEST, vec![ImageLayout::ReadOnly]),
                [true, false] if combined => (Uses::DEPTH_WRITE, vec![ImageLayout::DepthOnly]),
                [false, true] if combined => (Uses::DEPTH_WRITE, vec![ImageLayout::StencilOnly]),
                _ => (Uses::DEPTH_WRITE, vec![ImageLayout::DepthStencil]),
            };
        }
        if subpass.inputs.contains(&position) {
            layouts.extend(uses.is_empty().then_some(ImageLayout::ReadOnly));
            layouts.retain(|layout| [ImageLayout::ReadOnly, ImageLayout::StencilOnly].contains(layout));
            uses |= Uses::INPUT;
        }
        if !uses.is_empty() {
            let suits =
                states.get(all.len()).is_some_and(|(at, state)| *at == index && layouts.contains(&state.layout));
            ensure!(suits, "subpass {index} needs image {position} in one of {layouts:?}");
            all.push((index, uses));
        }
    }
    ensure!(all.len() == states.len(), "image {position} has a layout in a subpass that does not use it");
    if let Some((_, last)) = all.last_mut().filter(|_| ops != [None; 2] || !store_none) {
        *last |= if is_depth { Uses::DEPTH_WRITE } else { Uses::COLOR };
    }
    Ok(all)
}
