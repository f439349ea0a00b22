//! Replays a render pass: loads, subpasses, resolves and stores.

use super::{
    Origin, Symbol, ensure,
    replay::{Replay, Scope},
};
use crate::*;

impl Replay<'_> {
    pub(super) fn render(&mut self, step: &Step, pass: &RenderStep) -> Result<(), String> {
        ensure!(pass.subpasses.len() == 1 || step.native, "wgpu has no subpasses");
        ensure!(pass.subpasses.first().is_some_and(|first| first.samples == pass.samples), "wrong sample count");
        ensure!(
            step.groups.is_sorted_by_key(|group| group.subpass)
                && step.groups.iter().all(|group| group.subpass < pass.subpasses.len()),
            "subpasses are out of order"
        );
        let mut scope = Scope::default();
        pass.attachments.iter().try_for_each(|attachment| self.begin(pass, attachment, &mut scope))?;
        for (index, subpass) in pass.subpasses.iter().enumerate() {
            self.check_subpass(pass, subpass)?;
            for group in step.groups.iter().filter(|group| group.subpass == index) {
                group.nodes.iter().try_for_each(|&id| self.check_node(pass, subpass, id))?;
                self.group(group, &mut scope)?;
            }
            for &color in subpass.colors.iter().flatten() {
                let drawn_later = pass.subpasses[index + 1..].iter().any(|later| later.colors.contains(&Some(color)));
                if let (false, Attachment { location, resolve: Some(target), .. }) =
                    (drawn_later, &pass.attachments[color])
                {
                    self.transfer(location, target, Symbol::resolve)?;
                }
            }
        }
        for attachment in &pass.attachments {
            let id = attachment.location.allocation;
            let cells = self.cells(&attachment.location);
            let (dropped, kept): (Vec<_>, Vec<_>) = cells.into_iter().partition(|cell| {
                (if cell.stencil { attachment.stencil_ops } else { attachment.ops }).is_some_and(|ops| !ops.store)
            });
            let through_wgpu = !self.plan.steps[self.step].native;
            let placed = through_wgpu && matches!(self.plan.allocations[id].backing, Backing::Placed { .. });
            ensure!(!placed || dropped.is_empty() || kept.is_empty(), "one aspect of a placed texture is discarded");
            let Allocation { backing, shape, steps, .. } = &self.plan.allocations[id];
            let is_misjudged = match (backing, shape.texture()) {
                (Backing::Kept(_) | Backing::Next(_) | Backing::Imported(_), _) => true,
                (_, texture) => texture.is_some_and(|it| it.mips * it.layers() > 1) && steps.end > self.step + 1,
            };
            ensure!(
                !through_wgpu || dropped.is_empty() || !is_misjudged,
                "allocation {id} is discarded, and wgpu could clear it after a write in another command buffer"
            );
            self.discarded[id] |= through_wgpu && !dropped.is_empty();
            dropped.into_iter().for_each(|cell| self.set(id, cell, Origin::Garbage.into()));
        }
        Ok(())
    }

    fn begin(&mut self, pass: &RenderStep, attachment: &Attachment, scope: &mut Scope) -> Result<(), String> {
        let (location, usage) = (&attachment.location, Role::DepthStencilRead.usage());
        let allocation = self.reach(location, usage)?.clone();
        let texture = allocation.shape.texture().ok_or("a buffer is attached")?;
        let size = texture.mip_size(location.part.mips.start);
        ensure!(
            [size.width, size.height] == pass.size
                && (location.part.mips.len(), location.part.aspect) == (1, Aspect::All)
                && location.part.layers.len() as u32 == pass.views.unwrap_or(1),
            "{location:?} does not fit its render pass"
        );
        ensure!(attachment.ops.is_some() || texture.format.is_depth_stencil_format(), "a colour attachment has no ops");
        ensure!(
            (attachment.stencil_ops.is_none() || texture.format.has_stencil_aspect())
                && (attachment.ops.is_none() || texture.format != wgpu_types::TextureFormat::Stencil8),
            "{location:?} has ops for an aspect that it lacks"
        );
        for cell in self.cells(location) {
            let ops = if cell.stencil { attachment.stencil_ops } else { attachment.ops };
            ensure!(
                allocation.backing != Backing::Memoryless
                    || ops.is_some_and(|ops| ops.load != Load::Load && !ops.store),
                "memoryless {location:?} is loaded, stored or read-only"
            );
            let aspect = if cell.stencil { Aspect::Stencil } else { Aspect::Depth };
            let part = Part { mips: cell.mip..cell.mip + 1, layers: cell.layer..cell.layer + 1, aspect };
            self.claim(scope, &Location { part, ..*location }, None, ops.is_some())?;
            match ops.map(|ops| ops.load) {
                Some(Load::Clear(value)) => {
                    self.set(location.allocation, cell, Symbol::cleared(&allocation.shape, cell, value));
                }
                Some(Load::DontCare) => self.set(location.allocation, cell, Origin::Garbage.into()),
                Some(Load::Load) | None => {}
            }
        }
        if let Some(target) = &attachment.resolve {
            let into = self.reach(target, usage)?;
            ensure!(
                texture.samples > 1
                    && into.shape.texture().is_some_and(|texture| texture.samples == 1)
                    && into.backing != Backing::Memoryless,
                "{location:?} cannot be resolved into {target:?}"
            );
            if pass.attachments.iter().all(|other| other.location != *target) {
                self.claim(scope, target, None, true)?;
            }
        }
        Ok(())
    }

    fn check_subpass(&self, pass: &RenderStep, subpass: &Subpass) -> Result<(), String> {
        let allocation = |index: usize| {
            let attachment = pass.attachments.get(index).ok_or(format!("there is no attachment {index}"))?;
            Ok::<_, String>(&self.plan.allocations[attachment.location.allocation])
        };
        let drawn: Vec<usize> = subpass.colors.iter().flatten().chain(&subpass.depth_stencil).copied().collect();
        ensure!(!drawn.is_empty(), "a subpass has no attachment");
        for (position, &index) in drawn.iter().enumerate() {
            let samples = allocation(index)?.shape.texture().map(|texture| texture.samples);
            ensure!(samples == Some(subpass.samples), "attachment {index} has another sample count than its subpass");
            ensure!(!drawn[..position].contains(&index), "attachment {index} is in two slots");
        }
        for &input in &subpass.inputs {
            let image = allocation(input)?;
            let ours = matches!(image.backing, Backing::Transient | Backing::Memoryless | Backing::Placed { .. });
            ensure!(
                ours && image.input_attachment && pass.subpasses.len() > 1,
                "attachment {input} cannot be an input"
            );
            let tested = subpass.depth_stencil == Some(input) && subpass.depth_stencil_read_only;
            let target = Some(&pass.attachments[input].location);
            let resolved = drawn.iter().any(|&index| pass.attachments[index].resolve.as_ref() == target);
            ensure!((tested || !drawn.contains(&input)) && !resolved, "a subpass writes its own input {input}");
        }
        Ok(())
    }

    /// Checks that a node finds its attachments and inputs where it declared them.
    fn check_node(&self, pass: &RenderStep, subpass: &Subpass, id: NodeId) -> Result<(), String> {
        let node = &self.frame.nodes[id];
        let color = |slot: u32| subpass.colors.get(slot as usize).copied().flatten();
        let mut own = Vec::new();
        for (access, place) in node.accesses.iter().zip(&self.plan.places[id]) {
            let (index, location) = match (place, &access.role) {
                (Place::Memory(at), Role::Color { slot, .. } | Role::Resolve { slot }) => (color(*slot), at),
                (Place::Memory(at), Role::DepthStencil(_) | Role::DepthStencilRead) => (subpass.depth_stencil, at),
                (Place::Input { index, location }, Role::Sampled { multisampled: false, reach: Reach::OwnPixel }) => {
                    (subpass.inputs.get(*index).copied(), location)
                }
                (Place::Input { .. }, _) => return Err(format!("{} may read other pixels of an input", node.name)),
                _ => continue,
            };
            let index = index.ok_or(format!("{} lacks its {}", node.name, access.role.label()))?;
            let attachment = &pass.attachments[index];
            let held = match access.role {
                Role::Resolve { .. } => attachment.resolve.as_ref(),
                _ => Some(&attachment.location),
            };
            let whole = Location { part: Part { aspect: Aspect::All, ..location.part.clone() }, ..*location };
            let format = self.frame.resources[access.resource].shape.texture().map(|texture| texture.format);
            ensure!(
                held == Some(&whole) && access.view_format.or(format) == Some(attachment.format),
                "{} finds something else as its {}",
                node.name,
                access.role.label()
            );
            if let Role::DepthStencil(_) = access.role {
                let has_ops =
                    |cell: &super::Cell| (if cell.stencil { attachment.stencil_ops } else { attachment.ops }).is_some();
                let writable = !subpass.depth_stencil_read_only && self.cells(location).iter().all(has_ops);
                ensure!(writable, "{} writes a read-only attachment", node.name);
            }
            own.push(index);
        }
        ensure!(
            !node.dual_source || subpass.colors.len() <= 1,
            "{} blends with two sources beside another colour attachment",
            node.name
        );
        let mut all = subpass.colors.iter().flatten().chain(&subpass.depth_stencil);
        ensure!(
            !node.kind.is_raw() || all.all(|index| own.contains(index)),
            "raw {} gets other attachments",
            node.name
        );
        Ok(())
    }
}
