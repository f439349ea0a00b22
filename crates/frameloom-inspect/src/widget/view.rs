//! What the inspector keeps of one plan, so that showing it again lays nothing out.

use frameloom::{
    FrameData, Graph, Inspection, NodeHandle, PassId, Report, Timings,
    plan::{NodeId, NodeReport},
};

use super::{Tab, times::Times};
use crate::layout::{self, Chart, Columns, Subject, ink};

pub(super) struct View {
    pub inspection: Inspection,
    pub revision: u64,
    pub activity: u64,
    /// How many frames had been submitted when this plan was found.
    pub first_frame: u64,
    pub columns: Columns,
    pub header: Chart,
    pub chart: Chart,
    pub times: Times,
    /// The node whose resources alone are listed.
    focus: Option<(PassId, NodeHandle)>,
    /// What `chart` was made for.
    drawn: Option<(Tab, Filter, Option<NodeId>)>,
}

impl View {
    pub fn new<D: FrameData>(inspection: Inspection, graph: &Graph<D>, earlier: Option<Self>) -> Self {
        let same_plan = earlier.as_ref().filter(|earlier| earlier.revision == graph.plan_revision());
        Self {
            revision: graph.plan_revision(),
            activity: graph.activity_revision(),
            first_frame: same_plan.map_or(graph.frame_index(), |earlier| earlier.first_frame),
            columns: Columns::default(),
            header: Chart::default(),
            chart: Chart::default(),
            times: Times::default(),
            focus: earlier.and_then(|earlier| earlier.focus),
            drawn: None,
            inspection,
        }
    }

    pub fn report(&self) -> &Report {
        &self.inspection.report
    }

    pub fn nodes_of(&self, pass: PassId) -> impl Iterator<Item = &NodeReport> {
        let nodes = self.inspection.nodes.iter().zip(&self.report().nodes);
        nodes.filter(move |((owner, _), _)| *owner == pass).map(|(_, node)| node)
    }

    /// The same steps may run for other reasons in every frame, which changes no chart.
    pub fn take_causes(&mut self, latest: Inspection) {
        if latest.nodes == self.inspection.nodes {
            let nodes = self.inspection.report.nodes.iter_mut().zip(latest.report.nodes);
            nodes.for_each(|(node, latest)| node.ran_because = latest.ran_because);
        }
    }

    pub fn set_times(&mut self, timings: &Timings) {
        self.times = Times::new(timings, &self.inspection);
        if self.drawn.is_some() {
            self.lay_out_header();
        }
    }

    fn lay_out_header(&mut self) {
        self.header = self.columns.header(self.report());
        let on_gpu = self.times.frame.gpu.is_some();
        let times = self.times.steps.iter().map(|time| if on_gpu { time.gpu } else { time.cpu });
        let seconds = times.map(|time| time.unwrap_or_default().as_secs_f32());
        self.columns.add_meter(&mut self.header, if on_gpu { "GPU time" } else { "CPU time" }, seconds, ink::STORE);
    }

    pub fn focus(&self) -> Option<NodeId> {
        let focus = self.focus?;
        self.inspection.nodes.iter().position(|&node| node == focus)
    }

    pub fn toggle_focus(&mut self, node: NodeId) {
        self.focus = (self.focus() != Some(node)).then(|| self.inspection.nodes[node]);
    }

    /// Lays out the memory map, or else the timeline of the resources that the filter and the focus let through.
    pub fn lay_out(&mut self, tab: Tab, filter: &Filter) {
        let (focus, report) = (self.focus(), &self.inspection.report);
        if self.drawn.as_ref().is_some_and(|drawn| (drawn.0, &drawn.1, drawn.2) == (tab, filter, focus)) {
            return;
        }
        if tab == Tab::Memory {
            self.columns = Columns::of_steps(report);
            self.chart = layout::memory_map(report, &self.columns);
        } else {
            let rows = layout::rows(report, |resource| {
                let mut users = resource.uses.iter().map(|used| used.node);
                !(filter.hides_buffers && resource.shape.format.is_none())
                    && focus.is_none_or(|focus| users.clone().any(|node| node == focus))
                    && (filter.matches(&resource.name) || users.any(|node| filter.matches(&report.nodes[node].name)))
            });
            let is_whole = focus.is_none() && *filter == Filter::default();
            self.columns = if is_whole { Columns::of_all(report) } else { Columns::of_users(report, &rows) };
            self.chart = layout::timeline(report, &self.columns, &rows);
        }
        self.drawn = Some((tab, filter.clone(), focus));
        self.lay_out_header();
    }

    pub fn clear_focus(&mut self) {
        self.focus = None;
    }

    /// The report's reasons, then the measured times.
    pub fn explain(&self, subject: Subject) -> Vec<String> {
        let mut lines = layout::explain(self.report(), subject);
        lines.extend(match subject {
            Subject::Step(index) => self.times.steps.get(index).and_then(|time| time.describe()),
            Subject::Node(id) => self.times.nodes.get(id).and_then(|time| time.describe()),
            _ => None,
        });
        lines
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Filter {
    pub text: String,
    pub hides_buffers: bool,
}

impl Filter {
    pub fn matches(&self, name: &str) -> bool {
        self.text.is_empty() || name.to_lowercase().contains(&self.text.trim().to_lowercase())
    }
}
