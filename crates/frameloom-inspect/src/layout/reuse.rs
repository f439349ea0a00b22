//! What a frame reused, what that keeps in memory, and why the rest ran.

use frameloom::{Report, plan::format_bytes};

/// A heading, and under it a name with its fact for each row.
pub(crate) type Section<'a> = (String, Vec<(&'a str, String)>);

pub(crate) fn reuse_sections(report: &Report) -> [Section<'_>; 3] {
    let running = report.steps.iter().flat_map(|step| &step.node_ids).map(|&id| &report.nodes[id]);
    let ran =
        running.map(|node| (&*node.name, node.ran_because.clone().unwrap_or_else(|| "no change was seen".into())));
    let reused = report.nodes.iter().filter(|node| node.reused);
    let reused = reused.map(|node| (&*node.name, node.culled.clone().unwrap_or_default()));
    let kept = report.kept.iter().map(|kept| (&*kept.resource, format_bytes(kept.bytes)));
    [
        (format!("Kept for reuse: {}", format_bytes(report.memory.kept)), kept.collect()),
        ("Ran, because".into(), ran.collect()),
        ("Reused".into(), reused.collect()),
    ]
}
