//! Works a report out from a frame and its plan.

use super::{advice, format_bytes, traffic};
use crate::*;

impl Report {
    /// Describes `plan`, which must have been made from `frame`.
    pub fn new(frame: &Frame, plan: &Plan) -> Self {
        let nodes = nodes(frame, plan);
        let steps: Vec<_> = plan.steps.iter().map(|planned| step(frame, plan, planned, &nodes)).collect();
        Self {
            culled: plan.culled.iter().map(|&(id, _)| nodes[id].name.clone()).collect(),
            memory: memory(plan),
            traffic: steps.iter().map(|step| step.traffic).sum(),
            refitted: plan.refitted,
            planning_us: plan.planning_time.as_secs_f64() * 1e6,
            resources: resources(frame, plan, &steps),
            allocations: plan.allocations.iter().map(|planned| allocation(frame, plan, planned)).collect(),
            heaps: plan.heaps.iter().map(|heap| heap.bytes).collect(),
            advice: advice::advise(frame, plan, &nodes),
            kept: Vec::new(),
            steps,
            nodes,
        }
    }
}

fn nodes(frame: &Frame, plan: &Plan) -> Vec<NodeReport> {
    let describe = |(id, node): (NodeId, &Node)| NodeReport {
        name: node.name.to_string(),
        kind: node.kind.label(),
        skippable: node.skippable,
        step: None,
        subpass: 0,
        fused_into: None,
        culled: None,
        reused: false,
        ran_because: None,
        not_fused: None,
        not_compute: None,
        traffic: traffic::of_node(frame, plan, id),
    };
    let mut nodes: Vec<_> = frame.nodes.iter().enumerate().map(describe).collect();
    for (index, step) in plan.steps.iter().enumerate() {
        for group in &step.groups {
            for &id in &group.nodes {
                nodes[id].step = Some(index);
                nodes[id].subpass = group.subpass;
                nodes[id].fused_into = group.nodes.last().copied().filter(|&last| last != id);
            }
        }
    }
    for (id, reason) in &plan.culled {
        nodes[*id].culled = Some(reason.describe(frame));
    }
    for (id, reason) in &plan.unfused {
        nodes[*id].not_fused = Some(reason.describe(frame));
    }
    for (id, reason) in &plan.not_compute {
        nodes[*id].not_compute = Some(reason.describe(frame));
    }
    nodes
}

fn step(frame: &Frame, plan: &Plan, step: &Step, nodes: &[NodeReport]) -> StepReport {
    let names = |ids: &[NodeId]| ids.iter().map(|&id| nodes[id].name.clone()).collect::<Vec<_>>();
    let node_ids: Vec<_> = step.groups.iter().flat_map(|group| group.nodes.iter().copied()).collect();
    let (kind, subpasses, planned, transfers) = match &step.kind {
        StepKind::Render(pass) => (StepType::Render, pass.subpasses.len(), &pass.attachments[..], &[][..]),
        StepKind::Compute => (StepType::Compute, 1, &[][..], &[][..]),
        StepKind::Copy(transfers) => (StepType::Copy, 1, &[][..], &transfers[..]),
        StepKind::Raw => (StepType::Raw, 1, &[][..], &[][..]),
    };
    let attachments: Vec<_> = planned.iter().map(|one| attachment(frame, plan, one, planned)).collect();
    let added = step.added.iter().map(|reason| match reason {
        Reason::PingPong(..) | Reason::NoStorage(..) => format!("a copy: {}", reason.describe(frame)),
        Reason::Resolved(id) => format!("a resolve of {}", frame.resources[*id].name),
        _ => format!("a clear: {}", reason.describe(frame)),
    });
    StepReport {
        kind,
        nodes: names(&node_ids),
        subpasses,
        fused: step.groups.iter().filter(|group| group.nodes.len() > 1).map(|group| names(&group.nodes)).collect(),
        reason: step.reason.describe(frame),
        apart_from: step.apart_from.map(|(earlier, _)| earlier),
        added: added.collect(),
        executor: if step.native { ExecutorType::Native } else { ExecutorType::Wgpu },
        executor_reason: step.not_native.as_ref().map(|reason| reason.describe(frame)),
        traffic: (attachments.iter().map(|attachment| attachment.traffic))
            .chain(transfers.iter().map(|transfer| traffic::of_transfer(plan, transfer)))
            .chain(node_ids.iter().map(|&id| nodes[id].traffic))
            .sum(),
        attachments,
        node_ids,
    }
}

fn attachment(frame: &Frame, plan: &Plan, attachment: &Attachment, siblings: &[Attachment]) -> AttachmentReport {
    let actions = |ops: Option<Ops>| {
        let Some(ops) = ops else { return (LoadAction::Load, StoreAction::ReadOnly) };
        let load = match ops.load {
            Load::Clear(_) => LoadAction::Clear,
            Load::Load => LoadAction::Load,
            Load::DontCare => LoadAction::DontCare,
        };
        (load, if ops.store { StoreAction::Store } else { StoreAction::Discard })
    };
    let format = attachment.format;
    let only_stencil = format.has_stencil_aspect() && !format.has_depth_aspect();
    let (load, store) = actions(if only_stencil { attachment.stencil_ops } else { attachment.ops });
    AttachmentReport {
        resource: frame.resources[attachment.resource].name.to_string(),
        resource_id: attachment.resource,
        allocation: attachment.location.allocation,
        load,
        store,
        stencil: format.is_combined_depth_stencil_format().then(|| actions(attachment.stencil_ops)),
        resolve: attachment.resolve.is_some(),
        memoryless: plan.allocations[attachment.location.allocation].backing == Backing::Memoryless,
        load_reason: attachment.load_reason.describe(frame),
        store_reason: attachment.store_reason.describe(frame),
        traffic: traffic::of_attachment(plan, attachment, siblings),
    }
}

fn resources(frame: &Frame, plan: &Plan, steps: &[StepReport]) -> Vec<ResourceReport> {
    let describe = |resource: &Resource| ResourceReport {
        name: resource.name.to_string(),
        lifetime: match resource.lifetime {
            Lifetime::Transient => LifetimeType::Transient,
            Lifetime::History => LifetimeType::History,
            Lifetime::Persistent => LifetimeType::Persistent,
            Lifetime::Cached { .. } => LifetimeType::Cached,
            Lifetime::Imported { surface: false, .. } => LifetimeType::Imported,
            Lifetime::Imported { surface: true, .. } => LifetimeType::Surface,
        },
        shape: shape(&resource.shape),
        steps: None,
        uses: Vec::new(),
        allocations: Vec::new(),
    };
    let mut resources: Vec<_> = frame.resources.iter().map(describe).collect();
    let mut writers = vec![Vec::new(); frame.resources.len()];
    for (id, node) in frame.nodes.iter().enumerate() {
        for access in node.accesses.iter().filter(|access| access.role.write().is_some()) {
            if writers[access.resource].last() != Some(&id) {
                writers[access.resource].push(id);
            }
        }
    }
    for (step, id) in steps.iter().enumerate().flat_map(|(at, step)| step.node_ids.iter().map(move |&id| (at, id))) {
        let node = &frame.nodes[id];
        for (index, (access, place)) in node.accesses.iter().zip(&plan.places[id]).enumerate() {
            let write = node.effect(access);
            let earlier = writers[access.resource].partition_point(|&writer| writer < id);
            let (place, location) = match place {
                Place::Memory(location) => (PlaceType::Memory, Some(location)),
                Place::Input { location, .. } => (PlaceType::Tile, Some(location)),
                Place::Fused { .. } => (PlaceType::Fused, None),
                Place::Fallback => (PlaceType::Fallback, None),
            };
            let resource = &mut resources[access.resource];
            resource.steps.get_or_insert(step..step).end = step + 1;
            resource.uses.push(UseReport {
                step,
                node: id,
                access: index,
                role: access.role.label(),
                reads: matches!(write, None | Some(Write::Keep)),
                writes: write.is_some(),
                version: if access.previous { 0 } else { earlier + usize::from(write.is_some()) },
                previous: access.previous,
                mips: access.part.mips.clone(),
                layers: access.part.layers.clone(),
                aspect: access.part.aspect,
                place,
                allocation: location.map(|location| location.allocation),
            });
        }
    }
    for (id, allocation) in plan.allocations.iter().enumerate() {
        for tenant in &allocation.tenants {
            let resource = &mut resources[tenant.resource];
            let steps = resource.steps.get_or_insert(tenant.steps.clone());
            *steps = steps.start.min(tenant.steps.start)..steps.end.max(tenant.steps.end);
            if resource.allocations.last() != Some(&id) {
                resource.allocations.push(id);
            }
        }
    }
    resources
}

fn shape(shape: &Shape) -> ShapeReport {
    let bytes = shape.bytes();
    let Some(texture) = shape.texture() else {
        let text = format!("buffer of {}", format_bytes(bytes));
        return ShapeReport { format: None, size: [1; 3], mips: 1, layers: 1, samples: 1, bytes, text };
    };
    let size = [texture.size.width, texture.size.height, texture.size.depth_or_array_layers];
    let format = format!("{:?}", texture.format);
    let mut text = format!("{}x{}", size[0], size[1]);
    if size[2] > 1 {
        text += &format!("x{}", size[2]);
    }
    text += &format!(" {format}");
    for (count, what) in [(texture.mips, "mips"), (texture.samples, "samples")] {
        if count > 1 {
            text += &format!(", {count} {what}");
        }
    }
    let (mips, layers, samples) = (texture.mips, texture.layers(), texture.samples);
    ShapeReport { format: Some(format), size, mips, layers, samples, bytes, text }
}

fn cost(plan: &Plan, allocation: &Allocation) -> u64 {
    if allocation.backing == Backing::Memoryless && plan.tile_based { 0 } else { allocation.bytes }
}

fn allocation(frame: &Frame, plan: &Plan, allocation: &Allocation) -> AllocationReport {
    let (backing, heap, offset) = match allocation.backing {
        Backing::Transient => (BackingType::Transient, None, 0),
        Backing::Memoryless => (BackingType::Memoryless, None, 0),
        Backing::Placed { heap, offset } => (BackingType::Placed, Some(heap), offset),
        Backing::Kept(_) => (BackingType::Kept, None, 0),
        Backing::Next(_) => (BackingType::Next, None, 0),
        Backing::Imported(_) => (BackingType::Imported, None, 0),
    };
    let tenants = allocation.tenants.iter().map(|tenant| TenantReport {
        resource: frame.resources[tenant.resource].name.to_string(),
        resource_id: tenant.resource,
        steps: tenant.steps.clone(),
        reason: tenant.reason.describe(frame),
    });
    AllocationReport {
        shape: shape(&allocation.shape),
        backing,
        usage: allocation.usage.names(),
        bytes: cost(plan, allocation),
        heap,
        offset,
        steps: allocation.steps.clone(),
        tenants: tenants.collect(),
    }
}

fn memory(plan: &Plan) -> MemoryReport {
    let mut allocated = plan.heaps.iter().map(|heap| heap.bytes).sum();
    // By step: the bytes that come alive, and those that have died.
    let mut changes = vec![(0, 0); plan.steps.len() + 1];
    for allocation in plan.allocations.iter().filter(|allocation| allocation.shape.texture().is_some()) {
        let bytes = cost(plan, allocation);
        match allocation.backing {
            Backing::Transient | Backing::Memoryless => allocated += bytes,
            Backing::Placed { .. } => {}
            _ => continue,
        }
        // Two tenants may take turns within one step.
        let mut counted = 0;
        for tenant in &allocation.tenants {
            changes[tenant.steps.start.max(counted)].0 += bytes;
            changes[tenant.steps.end].1 += bytes;
            counted = tenant.steps.end;
        }
    }
    MemoryReport { allocated, peak_live: crate::memory::peak(&changes), kept: 0 }
}
