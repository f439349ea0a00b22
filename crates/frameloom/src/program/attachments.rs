//! What a render pass has that the planner knows only in part: slices of volumes, and occlusion queries.

use frameloom_plan::{self as plan, Access, AllocationId, Group, Load, NodeId, Ops, RenderStep, Role, Shape, Write};

use super::{Attachment, RenderPass, View, ViewId, ids::Position, lower::Lowering};
use crate::{
    Error,
    device::catch,
    nodes::{Node, Use},
};

/// The occlusion queries of a render pass. One node has them all.
pub(crate) struct Occlusion {
    pub node: NodeId,
    pub count: u32,
    /// Takes a `u64` for each, once the pass has ended.
    pub results: AllocationId,
    pub set: wgpu::QuerySet,
}

/// The slice of a volume that a use draws to, which its handle names as a layer.
fn depth_slice(node: &Node, used: &Use, shape: &Shape) -> Option<u32> {
    let is_drawn = matches!(used.role, Role::Color { .. }) && !node.begins_own_passes();
    let (first, _) = used.handle.texture().filter(|_| is_drawn && shape.is_volume())?.layers?;
    Some(first)
}

/// Checks what the planner cannot, and gives an access the form that it understands.
pub(super) fn adapt(node: &Node, used: &Use, resource: &plan::Resource, access: &mut Access) -> Result<(), Error> {
    let checked = match used.role {
        Role::QueryResults => check_query_results(node, &resource.shape),
        _ => hide_slice(node, used, &resource.shape, access),
    };
    checked.map_err(|problem| Error::misuse(&node.name, format!("{:?} {problem}", resource.name)))
}

/// To the planner a volume's mip is one part, so drawing to a slice keeps it. An error follows the texture's name.
fn hide_slice(node: &Node, used: &Use, shape: &Shape, access: &mut Access) -> Result<(), String> {
    let (Role::Color { write, .. }, Some(texture)) = (&mut access.role, shape.texture()) else { return Ok(()) };
    if !shape.is_volume() || node.begins_own_passes() {
        return Ok(());
    }
    let depth = texture.mip_size(access.part.mips.start.min(31)).depth_or_array_layers;
    match depth_slice(node, used, shape) {
        Some(slice) if slice >= depth => return Err(format!("has no slice {slice}: choose one of 0..{depth}")),
        Some(_) if access.part.layers.len() == 1 => {}
        _ => return Err("is a 3D texture, of which an attachment is one slice: choose that with `.layer(z)`".into()),
    }
    (*write, access.part.layers) = (Write::Keep, 0..1);
    Ok(())
}

impl Lowering<'_> {
    pub(super) fn render_pass(&mut self, render: &RenderStep, groups: &[Group]) -> Result<RenderPass, Error> {
        let mut attachments = Vec::with_capacity(render.attachments.len());
        for plan::Attachment { location, format, ops, stencil_ops, resolve, .. } in &render.attachments {
            let resolve = resolve.as_ref().and_then(|target| self.view(target, Some(*format), None));
            let view =
                self.view(location, Some(*format), None).ok_or_else(|| Error::internal("a buffer is attached"))?;
            let (ops, stencil_ops) = (*ops, *stencil_ops);
            attachments.push(Attachment { view, depth_slice: None, resolve, format: *format, ops, stencil_ops });
        }
        let mut occlusion = None;
        for group in groups {
            let node = group.nodes[group.nodes.len() - 1];
            let declared = &self.described.members[node].node;
            for (position, used) in declared.uses.iter().enumerate() {
                match used.role {
                    Role::Color { slot, .. } => {
                        if let Some(&Some(attachment)) = render.subpasses[group.subpass].colors.get(slot as usize) {
                            self.choose_slice(&mut attachments[attachment], declared, used);
                        }
                    }
                    Role::QueryResults => occlusion = Some(self.occlusion(node, position)?),
                    _ => {}
                }
            }
        }
        let first_job = |subpass: usize| groups.partition_point(|group| group.subpass < subpass);
        let subpasses = render.subpasses.iter().enumerate();
        let subpasses = subpasses.map(|(index, subpass)| (subpass.clone(), first_job(index)..first_job(index + 1)));
        Ok(RenderPass {
            attachments,
            subpasses: subpasses.collect(),
            size: render.size,
            views: render.views,
            occlusion,
        })
    }

    /// No other node of the pass draws to the same volume, so the load op is this one's to choose.
    fn choose_slice(&mut self, attachment: &mut Attachment, node: &Node, used: &Use) {
        let view = &self.views[attachment.view.index()];
        let Some(slice) = depth_slice(node, used, &self.allocations[view.allocation].shape) else { return };
        let load = match used.role.write() {
            Some(Write::Clear(value)) => Load::Clear(value),
            _ => Load::Load,
        };
        let (index, _) = self.views.insert_full(View { depth_slice: Some(slice), ..view.clone() });
        (attachment.view, attachment.depth_slice) = (ViewId::new(index), Some(slice));
        attachment.ops = Some(Ops { load, store: true });
    }

    fn occlusion(&mut self, node: NodeId, used: usize) -> Result<Occlusion, Error> {
        let location = self.location(node, used).ok_or_else(|| Error::internal("query results have no memory"))?;
        let count = (self.shape(location.allocation).bytes() / u64::from(wgpu::QUERY_SIZE)) as u32;
        let (device, label) = (&self.gpu.device, Some(self.name(node)));
        let descriptor = wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Occlusion, count };
        let set = catch(device, || device.create_query_set(&descriptor))?;
        Ok(Occlusion { node, count, results: location.allocation, set })
    }
}

/// An error follows the buffer's name.
fn check_query_results(node: &Node, shape: &Shape) -> Result<(), String> {
    let (bytes, size, most) = (shape.bytes(), u64::from(wgpu::QUERY_SIZE), wgpu::QUERY_SET_MAX_QUERIES);
    if node.flags.multiview {
        Err("takes occlusion queries, which wgpu lacks with multiview: draw each layer apart".into())
    } else if bytes == 0 || !bytes.is_multiple_of(size) || bytes / size > u64::from(most) {
        Err(format!("has {bytes} bytes for the results of occlusion queries: give it 1 to {most} `u64`"))
    } else {
        Ok(())
    }
}
