//! The clears, copies and resolves that the planner adds.

use wgpu_types::{TextureDimension, TextureUsages};

use super::{Lowering, cropped};
use crate::{
    Backing, ClearValue, Few, Lifetime, NodeId, Reason, Role, Shape, Write,
    program::{ImageId, TaskKind, Use, Via},
    region::Region,
};

const OVERWRITE: Write = Write::Overwrite { proven: true };

impl Lowering<'_> {
    fn added_use(&self, image: ImageId, region: Region, role: Role, node: NodeId) -> Use {
        let via = Via::of(&role);
        let usage = role.usage().for_shape(&self.program.images[image].shape);
        Use { image, region, via, write: role.write(), usage, own_pixel: false, view_format: None, node, access: None }
    }

    fn add(&mut self, kind: TaskKind, uses: Vec<Use>, reason: Reason) {
        self.push(kind, Few::new(), uses[0].node, Some(reason), uses);
    }

    /// Clears with render passes where the image can be an attachment, and with a transfer otherwise.
    pub(super) fn clear(&mut self, id: ImageId, region: Region, value: ClearValue, node: NodeId, reason: Reason) {
        let (image, write) = (&self.program.images[id], Write::Clear(value));
        let allowed = match self.context.frame.resources[image.resource].lifetime {
            Lifetime::Imported { usage, .. } if image.backing != Backing::Transient => usage.texture,
            _ => TextureUsages::all(),
        };
        let attachment = image.shape.texture().and_then(|texture| {
            if texture.format.is_depth_stencil_format() {
                return Some(Role::DepthStencil(write));
            }
            let allowed = allowed & self.formats.features(texture.format).ok()?.allowed_usages;
            (texture.dimension == TextureDimension::D2 && allowed.contains(TextureUsages::RENDER_ATTACHMENT))
                .then_some(Role::Color { slot: 0, write })
        });
        if let Some(role) = attachment {
            for slice in region.slices() {
                self.add(TaskKind::Render, vec![self.added_use(id, slice, role.clone(), node)], reason.clone());
            }
        } else {
            self.add(TaskKind::Transfer, vec![self.added_use(id, region, Role::CopyDestination(write), node)], reason);
        }
    }

    /// Points a read at a copy, because its node is about to write the original.
    pub(super) fn snapshot(&mut self, read: &mut Use) {
        let image = &self.program.images[read.image];
        // wgpu copies depth and stencil only together.
        let (resource, region) = (image.resource, read.region.with_aspects_of(image.whole));
        let copy = self.image(resource, cropped(&image.shape, region), Backing::Transient);
        let from = self.added_use(read.image, region, Role::CopySource, read.node);
        let to = self.added_use(copy, region.relative_to(region), Role::CopyDestination(OVERWRITE), read.node);
        self.add(TaskKind::Transfer, vec![from, to], Reason::PingPong(read.node, resource));
        (read.image, read.region) = (copy, read.region.relative_to(region));
    }

    /// Points a dispatch's write at a texture that it can store to, and gives the uses of the copy from there.
    pub(super) fn store_elsewhere(&mut self, write: &mut Use) -> Vec<Use> {
        let image = &self.program.images[write.image];
        let (resource, mut shape) = (image.resource, cropped(&image.shape, write.region));
        if let Shape::Texture(texture) = &mut shape {
            (texture.format, texture.view_format) = (texture.format.remove_srgb_suffix(), None);
        }
        let (stored, region) =
            (self.image(resource, shape, Backing::Transient), write.region.relative_to(write.region));
        let from = self.added_use(stored, region, Role::CopySource, write.node);
        let to = self.added_use(write.image, write.region, Role::CopyDestination(OVERWRITE), write.node);
        let store = Role::StorageWrite { write: OVERWRITE, reads: false };
        *write = Use { access: write.access, ..self.added_use(stored, region, store, write.node) };
        vec![from, to]
    }

    /// The image that holds the resolved contents of what `read` names.
    pub(super) fn resolve(&mut self, read: &Use) -> ImageId {
        let image = &self.program.images[read.image];
        let resource = image.resource;
        let current = &self.resources[resource].resolved;
        if let Some(&(.., target)) = current.iter().find(|entry| (entry.0, entry.1) == (read.image, read.region)) {
            return target;
        }
        let mut shape = cropped(&image.shape, read.region);
        if let Shape::Texture(texture) = &mut shape {
            texture.samples = 1;
        }
        let target = self.image(resource, shape, Backing::Transient);
        self.resources[resource].resolved.push((read.image, read.region, target));

        // A writer that may be left out cannot resolve for a reader that runs.
        let condition = |node: NodeId| self.context.frame.nodes[node].condition;
        let writer = self.resources[resource].last_writer;
        let writer = writer.filter(|&task| condition(self.program.tasks[task].node) == condition(read.node));
        let on_writer = writer.and_then(|task| {
            let uses = &self.program.tasks[task].uses;
            let color = uses.iter().find(|used| (used.image, used.region) == (read.image, read.region))?;
            let Via::Color(slot) = color.via else { return None };
            uses.iter().all(|used| used.via != Via::Resolve(slot)).then_some((task, slot, color.view_format))
        });
        if let Some((task, slot, view_format)) = on_writer {
            let used = self.added_use(target, read.region.relative_to(read.region), Role::Resolve { slot }, read.node);
            self.program.tasks[task].uses.push(Use { view_format, ..used });
            return target;
        }
        for slice in read.region.slices() {
            let from = self.added_use(read.image, slice, Role::Color { slot: 0, write: Write::Keep }, read.node);
            let to = self.added_use(target, slice.relative_to(read.region), Role::Resolve { slot: 0 }, read.node);
            self.add(TaskKind::Render, vec![from, to], Reason::Resolved(resource));
        }
        target
    }
}
