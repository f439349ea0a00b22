//! The report as one HTML file, with no script and nothing to fetch.

mod svg;

use std::fmt::{self, Display, Formatter, Write};

use frameloom::{Report, plan::format_bytes};

use self::svg::Svg;
use crate::layout::{self, Chart, Columns, Subject};

/// The overlay's charts, the advice and every reason, as a page that can be attached to a bug report.
///
/// It holds no script and fetches nothing. Names stay text, whatever is in them.
pub fn html(report: &Report) -> String {
    Page(report).to_string()
}

/// Text that cannot become markup, in an element or in a quoted attribute.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", letter as u32),
            _ if letter.is_control() => write!(f, "{}", letter.escape_default()),
            _ => f.write_char(letter),
        })
    }
}

struct Page<'a>(&'a Report);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let report = self.0;
        writeln!(f, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">")?;
        writeln!(f, "<meta name=\"viewport\" content=\"width=device-width\"><title>Frame report</title>")?;
        writeln!(f, "<style>\n{}</style></head><body>", include_str!("report.css"))?;
        writeln!(f, "<header><h1>Frame report <small>frameloom</small></h1><ul class=\"figures\">")?;
        for (figure, name) in layout::headline(report) {
            writeln!(f, "<li><b>{figure}</b>{name}</li>")?;
        }
        writeln!(f, "<li><b>{:.0} µs</b>planning</li></ul></header>", report.planning_us)?;
        if !report.advice.is_empty() {
            writeln!(f, "<h2>What would save most</h2><ol class=\"advice\">")?;
            for advice in &report.advice {
                writeln!(f, "<li>{} <a href=\"#step{1}\">step {1}</a></li>", Escaped(&advice.text), advice.step)?;
            }
            writeln!(f, "</ol>")?;
        }
        writeln!(f, "<h2>Timeline <small>Point at anything for its reason.</small></h2>")?;
        writeln!(f, "<input type=\"checkbox\" id=\"buffers\" checked> <label for=\"buffers\">Buffers</label>")?;
        writeln!(f, "<div class=\"legend\">{}</div>", Svg(report, &layout::legend(1130.0)))?;
        let textures = layout::rows(report, |resource| resource.shape.format.is_some());
        for (class, columns, rows) in [
            ("everything", Columns::of_all(report), layout::rows(report, |_| true)),
            ("textures", Columns::of_users(report, &textures), textures),
        ] {
            self.chart(f, class, &columns, &layout::timeline(report, &columns, &rows))?;
        }
        let columns = Columns::of_steps(report);
        let memory = layout::memory_map(report, &columns);
        if memory.body.size[1] > 0.0 {
            writeln!(f, "<h2>Transient memory <small>Blocks at one height share their memory.</small></h2>")?;
            self.chart(f, "memory", &columns, &memory)?;
        }
        self.reuse(f)?;
        self.steps(f)?;
        writeln!(f, "</body></html>")
    }
}

impl Page<'_> {
    fn chart(&self, f: &mut Formatter, class: &str, columns: &Columns, chart: &Chart) -> fmt::Result {
        writeln!(f, "<div class=\"chart {class}\" tabindex=\"0\">")?;
        for (class, part) in [("head", &columns.header(self.0)), ("rows", chart)] {
            let (labels, body) = (Svg(self.0, &part.labels), Svg(self.0, &part.body));
            writeln!(f, "<div class=\"{class}\">{labels}{body}</div>")?;
        }
        writeln!(f, "</div>")
    }

    fn reuse(&self, f: &mut Formatter) -> fmt::Result {
        if !self.0.nodes.iter().any(|node| node.reused || node.ran_because.is_some()) {
            return Ok(());
        }
        writeln!(f, "<h2>Reuse</h2><table>")?;
        for (heading, rows) in layout::reuse_sections(self.0).iter().filter(|(_, rows)| !rows.is_empty()) {
            writeln!(f, "<tr><th colspan=\"2\">{heading}")?;
            for (name, fact) in rows {
                writeln!(f, "<tr><td>{}<td class=\"reasons\">{}", Escaped(name), Escaped(fact))?;
            }
        }
        writeln!(f, "</table>")
    }

    fn steps(&self, f: &mut Formatter) -> fmt::Result {
        let report = self.0;
        writeln!(f, "<h2>Steps</h2><table><tr><th>Step<th>Nodes<th>Decisions<th class=\"number\">Traffic")?;
        for (index, step) in report.steps.iter().enumerate() {
            write!(f, "<tr id=\"step{index}\"><td><span class=\"kind {0}\">{index} {0}</span><td>", step.kind)?;
            write!(f, "{}", Escaped(&step.nodes.join(", ")))?;
            write!(f, "<td class=\"reasons\">")?;
            let lines = layout::explain(report, Subject::Step(index));
            // The title and the traffic have columns of their own.
            lines[1..lines.len() - 1].iter().try_for_each(|line| write!(f, "<div>{}</div>", Escaped(line)))?;
            for node in step.node_ids.iter().map(|&id| &report.nodes[id]) {
                if let Some(reason) = &node.not_fused {
                    write!(f, "<div>{} is not fused: {}</div>", Escaped(&node.name), Escaped(reason))?;
                }
            }
            writeln!(f, "<td class=\"number\">{}", format_bytes(step.traffic))?;
        }
        let culled = report.nodes.iter().filter(|node| !node.reused);
        for (node, reason) in culled.filter_map(|node| Some((node, node.culled.as_ref()?))) {
            let (name, reason) = (Escaped(&node.name), Escaped(reason));
            writeln!(f, "<tr><td><span class=\"kind\">culled</span><td>{name}<td class=\"reasons\">{reason}<td>")?;
        }
        writeln!(f, "</table>")
    }
}
