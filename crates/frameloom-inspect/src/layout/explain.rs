//! The reasons behind each mark, in the report's own words.

use frameloom::{
    Report,
    plan::{
        AllocationId, AttachmentReport, ExecutorType, NodeId, PlaceType, ResourceId, ShapeReport, UseReport,
        format_bytes,
    },
};

use super::Subject;

/// The figures of the whole frame, each with what it counts.
pub(crate) fn headline(report: &Report) -> [(String, &'static str); 8] {
    let reused = report.nodes.iter().filter(|node| node.reused).count();
    let count = |count: usize, one, many| (count.to_string(), if count == 1 { one } else { many });
    [
        count(report.nodes.len() - report.culled.len(), "node", "nodes"),
        count(report.steps.len(), "step", "steps"),
        ((report.culled.len() - reused).to_string(), "culled"),
        (reused.to_string(), "reused"),
        (format_bytes(report.memory.kept), "kept"),
        (format_bytes(report.memory.allocated), "transient"),
        (format_bytes(report.memory.peak_live), "alive at peak"),
        (format_bytes(report.traffic), "modelled traffic"),
    ]
}

/// A title, then a line for each fact.
pub(crate) fn explain(report: &Report, subject: Subject) -> Vec<String> {
    match subject {
        Subject::Step(index) => step(report, index),
        Subject::Node(id) => node(report, id),
        Subject::Resource(id) => resource(report, id),
        Subject::Use(resource, node) => uses(report, resource, node),
        Subject::Tenant(allocation, position) => tenant(report, allocation, position),
    }
}

/// Names the first few and counts the rest, so that a long list is not repeated for each of its members.
fn some_of<'a>(mut names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let first = names.by_ref().take(8).map(String::as_str).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// A buffer's text has its size already.
fn shape(shape: &ShapeReport, bytes: u64) -> String {
    if shape.format.is_some() { format!("{}, {}", shape.text, format_bytes(bytes)) } else { shape.text.clone() }
}

fn step(report: &Report, index: usize) -> Vec<String> {
    let step = &report.steps[index];
    let mut lines = vec![format!("Step {index}: {}", step.kind)];
    if step.nodes.len() > 1 {
        lines.push(format!("Merges {}", some_of(step.nodes.iter())));
    }
    lines.extend(step.fused.iter().map(|names| format!("One shader runs {}", some_of(names.iter()))));
    lines.extend((step.subpasses > 1).then(|| format!("{} subpasses", step.subpasses)));
    lines.push(apart(report, index));
    lines.extend(step.added.iter().map(|added| format!("Added {added}")));
    lines.extend(step.attachments.iter().map(|one| format!("{}: {}", one.resource, operations(one).join("; "))));
    lines.extend((step.executor == ExecutorType::Native).then(|| "Recorded natively".into()));
    lines.extend(step.executor_reason.iter().map(|reason| format!("Recorded through wgpu: {reason}")));
    lines.push(format!("Modelled traffic: {}", format_bytes(step.traffic)));
    lines
}

fn apart(report: &Report, index: usize) -> String {
    let step = &report.steps[index];
    match step.apart_from {
        Some(earlier) => format!("Not merged with step {earlier}: {}", step.reason),
        None => format!("A step of its own: {}", step.reason),
    }
}

fn operations(attachment: &AttachmentReport) -> Vec<String> {
    let word = |operation: &str| operation.replace("dont_care", "no load").replace('_', "-");
    let mut all = vec![
        format!("{} ({})", word(attachment.load.as_str()), attachment.load_reason),
        format!("{} ({})", word(attachment.store.as_str()), attachment.store_reason),
    ];
    all.extend(
        attachment.stencil.map(|(load, store)| format!("stencil: {}, {}", word(load.as_str()), word(store.as_str()))),
    );
    all.extend(attachment.resolve.then(|| "resolve".into()));
    all.extend(attachment.memoryless.then(|| "memoryless".into()));
    all
}

fn node(report: &Report, id: NodeId) -> Vec<String> {
    let node = &report.nodes[id];
    let mut lines = vec![format!("{}: {}{}", node.name, node.kind, if node.skippable { ", skippable" } else { "" })];
    let left_out = if node.reused { "Reused" } else { "Culled" };
    lines.extend(node.culled.iter().map(|reason| format!("{left_out}: {reason}")));
    lines.extend(node.ran_because.iter().map(|reason| format!("Ran: {reason}")));
    let Some(index) = node.step else { return lines };
    let step = &report.steps[index];
    lines.push(match step.node_ids.first() {
        Some(&first) if first != id => format!("Merged into step {index}, after {}", report.nodes[first].name),
        _ => format!("Starts step {index}. {}", apart(report, index)),
    });
    lines.extend((step.subpasses > 1).then(|| format!("Subpass {} of {}", node.subpass + 1, step.subpasses)));
    lines.extend(node.fused_into.map(|last| format!("Fused into the shader of {}", report.nodes[last].name)));
    lines.extend(node.not_fused.iter().map(|reason| format!("Not fused into its reader: {reason}")));
    lines.push(format!("Modelled traffic of its bindings: {}", format_bytes(node.traffic)));
    lines
}

fn resource(report: &Report, id: ResourceId) -> Vec<String> {
    let resource = &report.resources[id];
    let mut lines =
        vec![format!("{}: {}", resource.name, resource.lifetime), shape(&resource.shape, resource.shape.bytes)];
    let kept = report.kept.iter().filter(|kept| kept.resource_id == id);
    lines.extend(kept.map(|kept| format!("Kept so that its writers need not run: {}", format_bytes(kept.bytes))));
    if resource.allocations.is_empty() && resource.uses.iter().any(|used| used.place == PlaceType::Fused) {
        lines.push("No memory: it lives inside a fused shader".into());
    }
    for allocation in resource.allocations.iter().map(|&allocation| &report.allocations[allocation]) {
        let (own, others): (Vec<_>, Vec<_>) = allocation.tenants.iter().partition(|tenant| tenant.resource_id == id);
        lines.extend(own.first().map(|tenant| format!("Memory ({}): {}", allocation.backing, tenant.reason)));
        if !others.is_empty() {
            lines.push(format!("Shares it with {}", some_of(others.iter().map(|tenant| &tenant.resource))));
        }
    }
    lines
}

fn uses(report: &Report, id: ResourceId, node: NodeId) -> Vec<String> {
    let resource = &report.resources[id];
    let own: Vec<_> = resource.uses.iter().filter(|used| used.node == node).collect();
    let verb = if own.iter().any(|used| used.writes) { "writes" } else { "reads" };
    let mut lines = vec![format!("{} {verb} {}", report.nodes[node].name, resource.name)];
    let describe = |used: &&UseReport| {
        let mut text = match used.previous {
            true => format!("As {}, last frame's version", used.role),
            false => format!("As {}, version {}", used.role, used.version),
        };
        for (word, range, all) in
            [("mip", &used.mips, resource.shape.mips), ("layer", &used.layers, resource.shape.layers)]
        {
            text += &match range.len() {
                _ if all == 1 => String::new(),
                1 => format!(", {word} {}", range.start),
                _ => format!(", {word}s {} to {}", range.start, range.end - 1),
            };
        }
        text + match used.place {
            PlaceType::Tile => ", on the tile",
            PlaceType::Fused => ", inside a fused shader",
            PlaceType::Fallback => ", which nothing wrote: it sees its fallback",
            _ => "",
        }
    };
    lines.extend(own.iter().map(describe));
    for used in own.iter().filter(|used| used.role.is_attachment()).take(1) {
        let attachments = report.steps[used.step].attachments.iter().filter(|one| one.resource_id == id);
        lines.extend(attachments.flat_map(operations).map(|operation| format!("Step {}: {operation}", used.step)));
    }
    lines
}

fn tenant(report: &Report, id: AllocationId, position: usize) -> Vec<String> {
    let allocation = &report.allocations[id];
    let tenant = &allocation.tenants[position];
    let mut lines = vec![
        format!("{}: steps {} to {}", tenant.resource, tenant.steps.start, tenant.steps.end.saturating_sub(1)),
        shape(&allocation.shape, allocation.bytes),
        format!("Memory ({}): {}", allocation.backing, tenant.reason),
        format!("Usage: {}", allocation.usage),
    ];
    lines.extend(allocation.heap.map(|heap| format!("In heap {heap} at byte {}", allocation.offset)));
    if allocation.tenants.len() > 1 {
        lines.push(format!("Holds in turn {}", some_of(allocation.tenants.iter().map(|tenant| &tenant.resource))));
    }
    lines
}
