//! The speed-ups as an SVG chart.

use super::Row;

const LINE: usize = 20;
/// Where a ratio of 1 lies, and how far each doubling goes.
const EVEN: f64 = 780.0;
const DOUBLING: f64 = 55.0;

fn x(ratio: f64) -> f64 {
    EVEN + ratio.log2().clamp(-2.0, 5.0) * DOUBLING
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A bar for each timed row with a rival, on a logarithmic scale: to the right where frameloom is faster.
pub fn chart<'a>(hardware: &str, rows: impl IntoIterator<Item = &'a Row>) -> String {
    let (mut bars, mut y) = (String::new(), 3 * LINE);
    for row in rows.into_iter().filter(|row| row.unit == "µs") {
        let (Some(rival), Some(ratio), Some([low, high])) = (&row.rival, row.ratio(), row.spread()) else { continue };
        let label = escape(&format!("{}: {} against {}", row.case, row.ours.contender, rival.contender));
        let color = row.is_met().map_or("#8c959f", |met| if met { "#1a7f64" } else { "#d1692e" });
        let (left, width, top, middle) = (x(ratio).min(EVEN), (x(ratio) - EVEN).abs(), y - 11, y - 4);
        let (low, high, after) = (x(low), x(high), x(high).max(EVEN) + 6.0);
        bars += &format!(
            r##"<text x="{:.0}" y="{y}" text-anchor="end">{label}</text>
<rect x="{left:.1}" y="{top}" width="{width:.1}" height="14" fill="{color}"/>
<path d="M{low:.1} {middle}H{high:.1}" stroke="#24292f"/><text x="{after:.1}" y="{y}">{ratio:.2}x</text>
"##,
            x(0.25) - 8.0
        );
        y += LINE;
    }
    let line = |ratio: f64| {
        let (x, bottom) = (x(ratio), y - 12);
        format!(
            r##"<path d="M{x} 46V{bottom}" stroke="#d0d7de"/><text x="{x}" y="40" text-anchor="middle">{ratio}x</text>"##
        )
    };
    let grid: String = (-2..=5).map(|power| line(2f64.powi(power))).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1120 {y}" font-family="sans-serif" font-size="12">
<rect width="1120" height="{y}" fill="#fff"/>
<text x="10" y="18" font-weight="bold">Times faster on {}. Green meets its target, orange misses it.</text>
{grid}
{bars}</svg>
"##,
        escape(hardware)
    )
}
