//! The axis that all charts share: a column for each node, grouped by step.

use std::ops::Range;

use frameloom::{
    Report,
    plan::{NodeId, ResourceId, StepType},
};

use super::{Anchor, Ink, LABELS, SLANT, Sheet, Subject, ink, text_width};

const GAP: f32 = 3.0;
/// The most room that a node's name gets.
const NAME: f32 = 156.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    /// By step: its left and right edge.
    pub steps: Vec<Range<f32>>,
    /// By node: its left edge, if it has a column. Culled nodes come after the last step.
    pub nodes: Vec<Option<f32>>,
    end: f32,
}

impl Columns {
    /// The width of a node's column.
    pub const WIDTH: f32 = 24.0;
    /// The height of a row of the header.
    pub const STRIP: f32 = 16.0;

    /// A column for every node.
    pub fn of_all(report: &Report) -> Self {
        Self::new(report, &vec![true; report.nodes.len()], Self::WIDTH)
    }

    /// Columns for the nodes that use these resources. Steps without one shrink to slivers.
    pub fn of_users(report: &Report, resources: &[ResourceId]) -> Self {
        let mut shown = vec![false; report.nodes.len()];
        resources.iter().flat_map(|&id| &report.resources[id].uses).for_each(|used| shown[used.node] = true);
        Self::new(report, &shown, 4.0)
    }

    /// One column for each step, wide enough for a short name.
    pub fn of_steps(report: &Report) -> Self {
        Self::new(report, &vec![false; report.nodes.len()], 2.25 * Self::WIDTH)
    }

    fn new(report: &Report, shown: &[bool], narrowest: f32) -> Self {
        let mut columns = Self { steps: Vec::new(), nodes: vec![None; report.nodes.len()], end: GAP };
        for step in &report.steps {
            let start = columns.end;
            step.node_ids.iter().filter(|&&node| shown[node]).for_each(|&node| columns.place(node));
            columns.end = columns.end.max(start + narrowest);
            columns.steps.push(start..columns.end);
            columns.end += GAP;
        }
        let culled = (0..shown.len()).filter(|&node| shown[node] && report.nodes[node].step.is_none());
        culled.for_each(|node| columns.place(node));
        columns
    }

    fn place(&mut self, node: NodeId) {
        self.nodes[node] = Some(self.end);
        self.end += Self::WIDTH;
    }

    /// The left edge of a node that has a column.
    pub(super) fn left(&self, node: NodeId) -> f32 {
        self.nodes[node].unwrap_or_default()
    }

    /// With room for the last name to lean into.
    pub(super) fn width(&self) -> f32 {
        self.end + NAME * SLANT.cos()
    }

    /// From the left of the first of these steps to the right of the last.
    pub(super) fn span(&self, steps: &Range<usize>) -> Range<f32> {
        let covered = self.steps.get(steps.clone()).unwrap_or_default();
        covered.first().zip(covered.last()).map_or(0.0..0.0, |(first, last)| first.start..last.end)
    }

    pub(super) fn bands(&self, height: f32) -> Sheet {
        let mut sheet = Sheet::default();
        for step in &self.steps {
            sheet.fill([step.start, 0.0, step.end - step.start, height], ink::BAND);
        }
        sheet
    }

    /// The names of the nodes, over the fused groups, the steps and their traffic.
    pub fn header(&self, report: &Report) -> super::Chart {
        let named = report.nodes.iter().zip(&self.nodes).filter(|(_, column)| column.is_some());
        // With no node's column, the names are those of steps.
        let longest = named.map(|(node, _)| text_width(&node.name)).reduce(f32::max).unwrap_or(NAME).clamp(60.0, NAME);
        let top = (longest * SLANT.sin()).ceil() + 18.0;
        let mut body = Sheet { size: [self.width(), top + Self::STRIP], marks: Vec::new() };
        let mut name = |left: f32, text: &str, ink: Ink, subject| {
            body.write([left + 9.0, top - 12.0], Anchor::Slanted, text, NAME, ink).subject = Some(subject);
        };
        let mut fused = vec![false; report.nodes.len()];
        for (id, last) in report.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node.fused_into?))) {
            (fused[id], fused[last]) = (true, true);
        }
        let shown = report.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node, self.nodes[id]?)));
        for (id, node, left) in shown.clone() {
            let ink = match node.step {
                None if node.reused => ink::LOAD,
                None => ink::DIM,
                Some(_) if fused[id] => ink::FUSED,
                Some(_) => ink::TEXT,
            };
            name(left, &node.name, ink, Subject::Node(id));
        }
        for (index, (step, edges)) in report.steps.iter().zip(&self.steps).enumerate() {
            if edges.end - edges.start >= Self::WIDTH && step.node_ids.iter().all(|&id| self.nodes[id].is_none()) {
                let added = step.added.first().and_then(|added| added.split(':').next()).unwrap_or(step.kind.as_str());
                let (text, ink) = match &step.nodes[..] {
                    [] => (format!("({added})"), ink::DIM),
                    [only] => (only.clone(), ink::TEXT),
                    [first, others @ ..] => (format!("{first} +{}", others.len()), ink::TEXT),
                };
                name(edges.start, &text, ink, Subject::Step(index));
            }
        }
        for (id, node, left) in shown {
            if fused[id] {
                let joins = node.fused_into.is_some_and(|last| self.nodes[last].is_some());
                let width = if joins { Self::WIDTH } else { Self::WIDTH - 8.0 };
                body.fill([left + 4.0, top - 5.0, width, 3.0], ink::FUSED).subject = Some(Subject::Node(id));
            } else if node.step.is_none() {
                let (sign, ink) = if node.reused { ("=", ink::LOAD) } else { ("×", ink::DIM) };
                body.write([left + Self::WIDTH / 2.0, top + 8.0], Anchor::Middle, sign, NAME, ink);
                body.spot([left, top, Self::WIDTH, Self::STRIP], Subject::Node(id));
            }
        }
        self.step_bars(report, &mut body, top);
        let mut labels = Sheet { size: [LABELS, body.size[1]], marks: Vec::new() };
        labels.write([LABELS - 6.0, top + 8.0], Anchor::End, "step", LABELS, ink::DIM);
        let mut header = super::Chart { labels, body };
        self.add_meter(&mut header, "traffic", report.steps.iter().map(|step| step.traffic as f32), ink::DIM);
        header
    }

    fn step_bars(&self, report: &Report, sheet: &mut Sheet, top: f32) {
        for (index, (step, edges)) in report.steps.iter().zip(&self.steps).enumerate() {
            let area = [edges.start, top, edges.end - edges.start, Self::STRIP - 1.0];
            let ink = match step.kind {
                StepType::Render => ink::RENDER,
                StepType::Compute => ink::COMPUTE,
                StepType::Copy => ink::COPY,
                _ => ink::RAW,
            };
            sheet.fill(area, ink);
            for pair in step.node_ids.windows(2) {
                let starts_subpass = report.nodes[pair[0]].subpass != report.nodes[pair[1]].subpass;
                if let Some(left) = self.nodes[pair[1]].filter(|_| starts_subpass) {
                    sheet.fill([left - 1.0, top, 2.0, Self::STRIP], ink::DARK);
                }
            }
            if area[2] >= Self::WIDTH {
                let middle = [edges.start + Self::WIDTH / 2.0, top + 7.5];
                sheet.write(middle, Anchor::Middle, &index.to_string(), NAME, ink::DARK);
            }
            sheet.spot(area, Subject::Step(index));
        }
    }

    /// Adds a row to the header with a bar for each step, as high as its share of the largest value.
    pub fn add_meter(
        &self,
        header: &mut super::Chart,
        name: &str,
        values: impl Iterator<Item = f32> + Clone,
        ink: Ink,
    ) {
        let (top, most) = (header.body.size[1], values.clone().fold(f32::MIN_POSITIVE, f32::max));
        for (index, (value, edges)) in values.zip(&self.steps).enumerate() {
            let (height, width) = ((value / most * (Self::STRIP - 3.0)).ceil(), edges.end - edges.start);
            header.body.fill([edges.start, top + Self::STRIP - 2.0 - height, width, height], ink);
            header.body.spot([edges.start, top, width, Self::STRIP], Subject::Step(index));
        }
        header.labels.write([LABELS - 6.0, top + 8.0], Anchor::End, name, LABELS, ink::DIM);
        header.body.size[1] += Self::STRIP;
        header.labels.size[1] += Self::STRIP;
    }
}
