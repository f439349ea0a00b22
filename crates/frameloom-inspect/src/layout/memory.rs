//! Who shares which memory: a band for each transient allocation or heap, with a block for each tenant.

use std::ops::Range;

use frameloom::{
    Report,
    plan::{AllocationId, BackingType, format_bytes},
};

use super::{Anchor, Chart, Columns, Ink, LABELS, ROW, Subject, ink, text_width};

/// How much higher than a row the largest allocation is drawn.
const GROWTH: f32 = 26.0;
const TENANTS: [Ink; 6] = [0x7fb2f0ff, 0x6fcfa0ff, 0xf0b374ff, 0xee8f9aff, 0x74cfd6ff, 0xd9cf7aff];

/// Heights follow sizes, above a floor that keeps every name readable.
pub(crate) fn memory_map(report: &Report, columns: &Columns) -> Chart {
    let shared = |id: &AllocationId| {
        matches!(
            report.allocations[*id].backing,
            BackingType::Transient | BackingType::Memoryless | BackingType::Placed
        )
    };
    let mut ids: Vec<_> = (0..report.allocations.len()).filter(shared).collect();
    ids.sort_by_key(|&id| {
        (report.allocations[id].shape.format.is_none(), std::cmp::Reverse(report.allocations[id].bytes))
    });
    let largest = ids.iter().map(|&id| report.allocations[id].bytes).fold(1, u64::max);
    let growth = |bytes: u64| (bytes as f32 / largest as f32 * GROWTH).round();
    let (mut chart, mut top) = (Chart::default(), 0.0);

    for (heap, &bytes) in report.heaps.iter().enumerate() {
        let mut placed: Vec<_> = ids.iter().filter(|&&id| report.allocations[id].heap == Some(heap)).collect();
        let range = |id: AllocationId| {
            let allocation = &report.allocations[id];
            allocation.offset..allocation.offset + allocation.bytes
        };
        placed.sort_by_key(|&&id| range(id).end);
        // Each edge of a block gets a height, so that blocks overlap on the page just where their bytes do.
        let mut edges: Vec<_> = placed.iter().flat_map(|&&id| [range(id).start, range(id).end]).collect();
        edges.sort_unstable();
        edges.dedup();
        let position = |offset: u64| edges.partition_point(|&edge| edge < offset);
        let (mut heights, mut ending) = (vec![top], placed.iter().map(|&&id| range(id)).peekable());
        for pair in edges.windows(2) {
            let mut height = heights[heights.len() - 1] + growth(pair[1] - pair[0]).max(1.0);
            while let Some(block) = ending.next_if(|block| block.end <= pair[1]) {
                height = height.max(heights.get(position(block.start)).map_or(0.0, |start| start + ROW));
            }
            heights.push(height);
        }
        chart.label(top + ROW / 2.0, &format!("heap {heap}"), &format_bytes(bytes), ink::TEXT);
        for &id in placed {
            let rows = heights[position(range(id).start)]..heights[position(range(id).end)];
            tenants(report, columns, &mut chart, id, rows);
        }
        top = heights[heights.len() - 1].max(top + ROW) + 6.0;
    }

    for &id in ids.iter().filter(|&&id| report.allocations[id].heap.is_none()) {
        let allocation = &report.allocations[id];
        let height = ROW + growth(allocation.bytes);
        let name = allocation.shape.format.as_deref().unwrap_or("buffer");
        match allocation.backing {
            BackingType::Memoryless => chart.label(top + height / 2.0, name, "memoryless", ink::FUSED),
            _ => chart.label(top + height / 2.0, name, &format_bytes(allocation.bytes), ink::TEXT),
        }
        if !allocation.tenants.is_empty() {
            chart.labels.spot([0.0, top, LABELS, height], Subject::Tenant(id, 0));
        }
        let life = columns.span(&allocation.steps);
        chart.body.fill([life.start, top + (height / 2.0).floor() - 1.0, life.end - life.start, 2.0], ink::LIFE);
        tenants(report, columns, &mut chart, id, top..top + height);
        top += height;
    }
    chart.finish(columns, top)
}

fn tenants(report: &Report, columns: &Columns, chart: &mut Chart, id: AllocationId, rows: Range<f32>) {
    let allocation = &report.allocations[id];
    for (position, tenant) in allocation.tenants.iter().enumerate() {
        // Tenants that take turns within one step share its width.
        let edge = |step: usize, turn: usize| {
            let first = allocation.tenants.partition_point(|other| other.steps.end <= step);
            let turns = allocation.tenants.partition_point(|other| other.steps.start <= step).saturating_sub(first);
            let (edges, share) =
                (columns.span(&(step..step + 1)), turn.saturating_sub(first) as f32 / turns.max(1) as f32);
            (edges.start + (edges.end - edges.start + 1.0) * share).round()
        };
        let span = edge(tenant.steps.start, position)..edge(tenant.steps.end.saturating_sub(1), position + 1) - 1.0;
        let area = [span.start, rows.start + 1.0, (span.end - span.start).max(2.0), rows.end - rows.start - 2.0];
        let ink = match allocation.backing {
            BackingType::Memoryless => ink::FUSED,
            _ => TENANTS[tenant.resource_id % TENANTS.len()],
        };
        chart.body.fill(area, ink);
        if area[2] - 4.0 >= text_width("name").min(text_width(&tenant.resource)) {
            let at = [span.start + 3.0, rows.start.midpoint(rows.end)];
            chart.body.write(at, Anchor::Start, &tenant.resource, area[2] - 4.0, ink::DARK);
        }
        chart.body.spot(area, Subject::Tenant(id, position));
    }
}
