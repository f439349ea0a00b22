//! What must hold of a plan whatever its resources contain.

use wgpu_types::TextureUsages;

use super::ensure;
use crate::*;

pub(super) fn check(declared: &Frame, plan: &Plan) -> Result<(), String> {
    let frame = plan.as_run(declared);
    (0..frame.nodes.len()).try_for_each(|id| check_rewrite(&declared.nodes[id], &frame.nodes[id], &plan.places[id]))?;
    check_nodes(frame, plan)?;
    for step in &plan.steps {
        step.groups.iter().try_for_each(|group| check_group(declared, plan, step, group))?;
    }
    (0..plan.allocations.len())
        .try_for_each(|id| check_allocation(frame, plan, id).map_err(|fault| format!("allocation {id} {fault}")))
}

fn check_nodes(frame: &Frame, plan: &Plan) -> Result<(), String> {
    let run: Vec<NodeId> =
        plan.steps.iter().flat_map(|step| &step.groups).flat_map(|group| group.nodes.clone()).collect();
    let mut all: Vec<NodeId> = run.iter().copied().chain(plan.culled.iter().map(|&(id, _)| id)).collect();
    all.sort_unstable();
    ensure!(all.into_iter().eq(0..frame.nodes.len()), "each node must run or be culled, once");
    ensure!(plan.places.len() == frame.nodes.len(), "each node must have places");
    ensure!(run.iter().filter(|&&id| frame.nodes[id].side_effect).is_sorted(), "side effects change their order");
    let mut runs = vec![false; frame.nodes.len()];
    run.iter().for_each(|&id| runs[id] = true);
    for ((node, places), runs) in frame.nodes.iter().zip(&plan.places).zip(runs) {
        ensure!(runs || !node.side_effect, "{} has a side effect and is culled", node.name);
        ensure!(places.len() == if runs { node.accesses.len() } else { 0 }, "{} has the wrong places", node.name);
        for access in node.accesses.iter().filter(|access| access.role.write().is_some()) {
            ensure!(
                !matches!(frame.resources[access.resource].lifetime, Lifetime::Cached { .. })
                    || runs == plan.rebuilt.contains(&access.resource),
                "{} must run exactly when its cache is rebuilt",
                node.name
            );
        }
    }
    Ok(())
}

/// Only a pixel node may run as another node, and only as its facts allow.
fn check_rewrite(declared: &Node, node: &Node, places: &[Place]) -> Result<(), String> {
    let facts = if let NodeKind::Pixel(facts) = &declared.kind { Some(facts) } else { None };
    let overwrite = Some(Write::Overwrite { proven: true });
    let dispatches = node.kind == NodeKind::Dispatch && facts.is_some();
    ensure!(
        !dispatches || facts.is_some_and(|facts| facts.not_compute.is_none()),
        "{} cannot be a dispatch",
        node.name
    );
    for (index, access) in node.accesses.iter().enumerate() {
        let is_fused = matches!(places.get(index), Some(Place::Fused { .. }));
        let fine = match (declared.accesses.get(index).map(|access| &access.role), &access.role, facts) {
            (Some(old), new, _) if old == new => true,
            (None, Role::Sampled { .. }, Some(facts)) => facts.draws_over,
            (Some(Role::Color { .. }), Role::Color { .. }, Some(facts)) => facts.draws_over && is_fused,
            (Some(old @ Role::Color { .. }), Role::StorageWrite { .. }, _) => dispatches && old.write() == overwrite,
            (Some(Role::Sampled { .. }), Role::Sampled { reach, .. }, Some(facts)) => {
                *reach != Reach::OwnPixel || (is_fused && facts.mirrored.contains(&index))
            }
            _ => false,
        };
        ensure!(fine, "{} cannot run with a {} that it did not declare", node.name, access.role.label());
    }
    Ok(())
}

fn check_group(declared: &Frame, plan: &Plan, step: &Step, group: &Group) -> Result<(), String> {
    let frame = plan.as_run(declared);
    let &last = group.nodes.last().ok_or("a group is empty")?;
    let area = |access: &Access| {
        let size = frame.resources[access.resource].shape.texture()?.mip_size(access.part.mips.start);
        Some([size.width, size.height])
    };
    for &id in &group.nodes {
        let node = &frame.nodes[id];
        let suits = match step.kind {
            StepKind::Render(_) => node.kind.is_render(),
            StepKind::Compute => matches!(node.kind, NodeKind::Dispatch | NodeKind::RawCompute),
            StepKind::Copy(_) => node.kind == NodeKind::Copy,
            StepKind::Raw => node.kind == NodeKind::RawEncoder && step.groups.len() == 1,
        };
        ensure!(suits, "{} is in the wrong kind of step", node.name);
        ensure!(
            !step.native || !(node.kind.is_raw() || node.not_native.is_some()),
            "{} cannot run natively",
            node.name
        );
        let facts = match &declared.nodes[id].kind {
            NodeKind::Pixel(facts) if !node.skippable => Some(facts),
            _ => None,
        };
        ensure!(group.nodes.len() == 1 || facts.is_some(), "{} cannot be fused", node.name);
        ensure!(id == last || !node.side_effect, "{} has a side effect and is folded away", node.name);
        for (access, place) in node.accesses.iter().zip(&plan.places[id]) {
            let fusable = match &step.kind {
                StepKind::Render(pass) => area(access) == Some(pass.size),
                _ => frame.nodes[last]
                    .accesses
                    .iter()
                    .any(|output| output.role.write().is_some() && area(output) == area(access)),
            };
            let fine = match (place, &access.role) {
                (Place::Fused { producer }, Role::Color { write: Write::Overwrite { proven: true }, .. }) => {
                    fusable && *producer == id && id != last && facts.is_some_and(|facts| facts.not_producer.is_none())
                }
                (Place::Fused { producer }, Role::Sampled { reach: Reach::OwnPixel, .. }) => {
                    fusable && *producer != id && facts.is_some_and(|facts| facts.not_consumer.is_none())
                }
                (Place::Fused { .. }, _) => false,
                (Place::Input { .. }, _) => fusable,
                (_, role) => id == last || !(role.is_attachment() || role.write().is_some()),
            };
            ensure!(fine, "{} cannot have its {} in {place:?}", node.name, access.role.label());
        }
    }
    Ok(())
}

fn check_allocation(frame: &Frame, plan: &Plan, id: AllocationId) -> Result<(), String> {
    let allocation = &plan.allocations[id];
    let earlier = &plan.allocations[..id];
    let usage = allocation.usage.texture;
    let memoryless = allocation.backing == Backing::Memoryless;
    ensure!(allocation.usage != Usage::NONE, "has no usage");
    ensure!(usage.contains(TextureUsages::TRANSIENT_ATTACHMENT) == memoryless, "has the wrong transient usage");
    if let Some(texture) = allocation.shape.texture() {
        ensure!(texture.samples == 1 || usage.contains(TextureUsages::RENDER_ATTACHMENT), "cannot be multisampled");
    }
    match allocation.backing {
        Backing::Transient => {}
        Backing::Memoryless => {
            let plain = |texture: &TextureShape| (texture.mips, texture.layers(), texture.view_format) == (1, 1, None);
            ensure!(
                usage == TextureUsages::TRANSIENT_ATTACHMENT | TextureUsages::RENDER_ATTACHMENT
                    && allocation.shape.texture().is_some_and(plain),
                "cannot be memoryless"
            );
        }
        Backing::Placed { heap, offset } => {
            let end = offset + allocation.bytes;
            ensure!(plan.heaps.get(heap).is_some_and(|heap| end <= heap.bytes), "does not lie within a heap");
            for (other_id, other) in earlier.iter().enumerate() {
                let shares_bytes = matches!(other.backing, Backing::Placed { heap: same, offset: start }
                    if same == heap && start < end && offset < start + other.bytes);
                let shares_time = other.steps.start < allocation.steps.end && allocation.steps.start < other.steps.end;
                ensure!(!(shares_bytes && shares_time), "overlaps allocation {other_id}");
            }
        }
        Backing::Kept(resource) | Backing::Next(resource) | Backing::Imported(resource) => {
            let mut twins = plan.allocations.iter().filter(|other| other.backing == Backing::Next(resource));
            ensure!(twins.all(|twin| twin.usage == allocation.usage), "cannot trade places with its twin");
            let resource = &frame.resources[resource];
            ensure!(allocation.shape == resource.shape, "has another shape than {}", resource.name);
            ensure!(earlier.iter().all(|other| other.backing != allocation.backing), "repeats {}", resource.name);
            let fits = match (allocation.backing, resource.lifetime) {
                (Backing::Imported(_), Lifetime::Imported { usage, .. }) => {
                    let forced = Role::DepthStencilRead.usage();
                    let multisampled = resource.shape.texture().is_some_and(|texture| texture.samples > 1);
                    (if multisampled { usage | forced } else { usage }).contains(allocation.usage)
                }
                (Backing::Kept(_) | Backing::Next(_), Lifetime::History) => true,
                (Backing::Kept(_), Lifetime::Persistent | Lifetime::Cached { .. }) => true,
                _ => false,
            };
            ensure!(fits, "does not suit the lifetime or usage of {}", resource.name);
        }
    }
    Ok(())
}
