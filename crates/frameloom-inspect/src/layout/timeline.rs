//! Resources down, nodes across: who reads and writes what, and for how long it lives.

use frameloom::{
    Report,
    plan::{BackingType, LifetimeType, LoadAction, PlaceType, ResourceId, ResourceReport, StoreAction, format_bytes},
};

use super::{Chart, Columns, LABELS, ROW, Sheet, Subject, glyphs::Glyph, ink};

/// The resources that the frame uses and that are `wanted`.
pub(crate) fn rows(report: &Report, wanted: impl Fn(&ResourceReport) -> bool) -> Vec<ResourceId> {
    (0..report.resources.len())
        .filter(|&id| report.resources[id].steps.is_some() && wanted(&report.resources[id]))
        .collect()
}

/// A row for each of these resources, in order of first use. All their users must have columns.
pub(crate) fn timeline(report: &Report, columns: &Columns, rows: &[ResourceId]) -> Chart {
    let mut rows: Vec<_> = rows.iter().map(|&id| (id, &report.resources[id])).collect();
    rows.sort_by_key(|(_, resource)| resource.uses.first().map(|first| columns.left(first.node) as u32));
    let mut chart = Chart::default();
    for (row, &(id, resource)) in rows.iter().enumerate() {
        let top = row as f32 * ROW;
        let middle = top + ROW / 2.0;
        let mut backings = resource.allocations.iter().map(|&allocation| report.allocations[allocation].backing);
        let (figure, text, bar) = match resource.lifetime {
            _ if resource.allocations.is_empty()
                && resource.uses.iter().all(|used| used.place == PlaceType::Fallback) =>
            {
                ("fallback".into(), ink::DIM, ink::NONE)
            }
            _ if resource.allocations.is_empty() => ("fused".into(), ink::FUSED, ink::NO_MEMORY),
            _ if backings.all(|backing| backing == BackingType::Memoryless) => {
                ("memoryless".into(), ink::FUSED, ink::NO_MEMORY)
            }
            LifetimeType::Transient => (format_bytes(resource.shape.bytes), ink::TEXT, ink::LIFE),
            _ => (format_bytes(resource.shape.bytes), ink::LOAD, ink::KEPT),
        };
        chart.label(middle, &resource.name, &figure, text);
        chart.labels.spot([0.0, top, LABELS, ROW], Subject::Resource(id));
        // The thin line is how long its memory is held, and the thick one runs from its first use to its last.
        let steps = resource.steps.clone().filter(|_| bar != ink::KEPT).unwrap_or(0..report.steps.len());
        let held = columns.span(&steps);
        chart.body.fill([held.start, middle - 1.0, held.end - held.start, 1.0], bar);
        if let Some((first, last)) = resource.uses.first().zip(resource.uses.last()) {
            let (left, right) = (columns.left(first.node), columns.left(last.node) + Columns::WIDTH);
            chart.body.fill([left + 6.0, middle - 3.0, right - left - 12.0, 6.0], bar);
            chart.body.spot([left, top, right - left, ROW], Subject::Resource(id));
        }
        accesses(report, columns, &mut chart.body, id, middle);
    }
    chart.finish(columns, rows.len() as f32 * ROW)
}

fn accesses(report: &Report, columns: &Columns, sheet: &mut Sheet, id: ResourceId, middle: f32) {
    for in_step in report.resources[id].uses.chunk_by(|a, b| a.step == b.step) {
        let attached = || in_step.iter().filter(|used| used.role.is_attachment());
        let attachments = report.steps[in_step[0].step].attachments.iter();
        for attachment in attachments.filter(|attachment| attachment.resource_id == id) {
            let load = match attachment.load {
                LoadAction::Load => Some(Glyph::Load),
                LoadAction::Clear => Some(Glyph::Clear),
                _ => None,
            };
            let store = (attachment.store == StoreAction::Store).then_some(Glyph::Store);
            let store = store.or(attachment.resolve.then_some(Glyph::Resolve));
            if let Some((glyph, first)) = load.zip(attached().next()) {
                glyph.draw(sheet, [columns.left(first.node) + 3.0, middle]);
            }
            if let Some((glyph, last)) = store.zip(attached().next_back()) {
                glyph.draw(sheet, [columns.left(last.node) + Columns::WIDTH - 2.5, middle]);
            }
        }
        for uses in in_step.chunk_by(|a, b| a.node == b.node) {
            let (left, writes) = (columns.left(uses[0].node), uses.iter().any(|used| used.writes));
            let glyph = match (uses.iter().any(|used| used.reads), writes) {
                (true, true) => Glyph::ReadWrite,
                (false, true) => Glyph::Write,
                (_, false) => Glyph::Read,
            };
            glyph.draw(sheet, [left + Columns::WIDTH / 2.0, middle]);
            if uses.iter().all(|used| matches!(used.place, PlaceType::Fused | PlaceType::Tile)) {
                Glyph::Hollow.draw(sheet, [left + Columns::WIDTH / 2.0, middle]);
            }
            sheet.spot([left, middle - ROW / 2.0, Columns::WIDTH, ROW], Subject::Use(id, uses[0].node));
        }
    }
}
