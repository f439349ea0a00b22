//! A switch for each pass and each optimisation, with time, memory and traffic beside it.

use std::collections::{BTreeSet, HashMap};

use egui::{
    Align2, Button, FontId, Layout, Rect, ScrollArea, Ui, UiBuilder, pos2, scroll_area::ScrollBarVisibility, vec2,
};
use frameloom::{FrameData, Graph, Optimizations, PassId, Report, plan::format_bytes};

use super::{
    paint::color,
    times::{Time, format_time},
    view::{Filter, View},
};
use crate::{
    Scope,
    layout::{FONT, Ink, ink, shortened},
};

const ROW: f32 = 20.0;
const CELL: f32 = 84.0;

/// A change that a click makes to the graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Switch {
    Pass(PassId, bool),
    Optimizations(Optimizations),
    /// The heatmap or the live texture, which apply themselves.
    Tools,
}

impl Switch {
    /// Gives the switch that takes it back.
    pub fn apply<D: FrameData>(self, graph: &mut Graph<D>) -> Self {
        match self {
            Self::Pass(pass, enabled) => {
                graph.set_enabled(pass, enabled);
                Self::Pass(pass, !enabled)
            }
            Self::Optimizations(new) => {
                Self::Optimizations(std::mem::replace(&mut graph.settings_mut().optimizations, new))
            }
            Self::Tools => self,
        }
    }
}

#[derive(Default)]
pub(super) struct Switches {
    passes: Option<HashMap<PassId, Share>>,
    /// The present frame under other optimisations.
    plans: HashMap<Optimizations, Option<Figures>>,
    /// The figures with no optimisation, which tell one frame from another whatever is on or reused.
    frame: Option<Figures>,
    /// The latest times under each set of optimisations that has run, with the frame that they are of.
    measured: HashMap<Optimizations, (Figures, Time)>,
}

/// A plan's steps, transient memory and traffic.
type Figures = [u64; 3];

fn figures(report: &Report) -> Figures {
    [report.steps.len() as u64, report.memory.allocated, report.traffic]
}

/// What a pass's running nodes add up to.
#[derive(Default)]
struct Share {
    nodes: Vec<usize>,
    /// The resources with memory that it writes.
    written: BTreeSet<usize>,
    traffic: u64,
}

fn shares(view: &View) -> HashMap<PassId, Share> {
    let (report, mut shares) = (view.report(), HashMap::<_, Share>::new());
    let pass = |node: usize| view.inspection.nodes[node].0;
    for (id, node) in report.nodes.iter().enumerate().filter(|(_, node)| node.step.is_some()) {
        let share = shares.entry(pass(id)).or_default();
        share.nodes.push(id);
        share.traffic += node.traffic;
    }
    for (id, resource) in report.resources.iter().enumerate() {
        for used in resource.uses.iter().filter(|used| used.writes && used.allocation.is_some()) {
            shares.entry(pass(used.node)).or_default().written.insert(id);
        }
    }
    // An attachment's load and store count for the first node of the step that has it.
    for (index, step) in report.steps.iter().enumerate() {
        for attachment in &step.attachments {
            let mut uses = report.resources[attachment.resource_id].uses.iter();
            if let Some(used) = uses.find(|used| used.step == index && used.allocation == Some(attachment.allocation)) {
                shares.entry(pass(used.node)).or_default().traffic += attachment.traffic;
            }
        }
    }
    shares
}

impl Switches {
    /// For a new view, which with `same_plan` differs only in the steps that were left out.
    pub fn forget(&mut self, present: Optimizations, same_plan: bool) {
        self.passes = None;
        self.plans.retain(|&optimizations, _| same_plan && optimizations != present);
        self.frame.take_if(|_| !same_plan);
    }

    pub fn remember<D: FrameData>(&mut self, graph: &Graph<D>, view: &View) {
        let frame = self.frame(graph);
        self.measured.insert(graph.settings().optimizations, (frame, view.times.frame));
    }

    fn frame<D: FrameData>(&mut self, graph: &Graph<D>) -> Figures {
        let unoptimised = || graph.report_with(Optimizations::NONE).as_ref().map(figures).unwrap_or_default();
        *self.frame.get_or_insert_with(unoptimised)
    }

    pub fn passes<D: FrameData>(
        &mut self,
        ui: &mut Ui,
        graph: &Graph<D>,
        view: &View,
        filter: &Filter,
        heatmap: &mut Option<Scope>,
    ) -> Option<Switch> {
        let shares = self.passes.get_or_insert_with(|| shares(view));
        let passes: Vec<_> = graph.passes().filter(|pass| !pass.tool && filter.matches(pass.name)).collect();
        let mut switch = None;
        ui.spacing_mut().item_spacing.y = 0.0;
        let headings = ["GPU", "CPU", "writes to", "traffic", ""].map(String::from);
        ui.scope(|ui| {
            ui.set_max_width(ui.available_width() - ui.spacing().scroll.allocated_width());
            row(ui, 1, &headings, ink::DIM, |ui| ui.weak("* a fused shader, timed as one"));
        });
        let area = ScrollArea::vertical().scroll_bar_visibility(ScrollBarVisibility::AlwaysVisible);
        area.auto_shrink(false).show_rows(ui, ROW, passes.len(), |ui, visible| {
            for (index, pass) in visible.clone().zip(&passes[visible]) {
                let (mut cells, mut enabled) = (<[String; 5]>::default(), pass.enabled);
                match shares.get(&pass.id) {
                    Some(share) => cells[..4].clone_from_slice(&share.cells(view)),
                    None if !pass.enabled => cells[0] = "off".into(),
                    None if view.nodes_of(pass.id).any(|node| node.reused) => cells[0] = "reused".into(),
                    None if view.nodes_of(pass.id).next().is_some() => cells[0] = "culled".into(),
                    None => cells[0] = "no nodes".into(),
                }
                let ink = if cells[1].is_empty() { ink::DIM } else { ink::TEXT };
                let (area, toggled) = row(ui, index, &cells, ink, |ui| {
                    let name = shortened(pass.name, (ui.available_width() / 7.0) as usize);
                    ui.checkbox(&mut enabled, name).changed()
                });
                switch = switch.or(toggled.then_some(Switch::Pass(pass.id, enabled)));
                let (scope, room) = (Some(Scope::Pass(pass.id)), area.with_min_x(area.max.x - CELL + 10.0).shrink(1.0));
                if ui.place(room, Button::selectable(*heatmap == scope, "coverage").small()).clicked() {
                    *heatmap = scope.filter(|_| *heatmap != scope);
                }
            }
        });
        switch
    }

    pub fn optimizations<D: FrameData>(&mut self, ui: &mut Ui, graph: &Graph<D>, view: &View) -> Option<Switch> {
        let present = graph.settings().optimizations;
        self.plans.entry(present).or_insert(Some(figures(view.report())));
        let frame = self.frame(graph);
        let (mut chosen, mut planned) = (present, false);
        // One plan a frame keeps the overlay quick.
        let mut cells = |ui: &Ui, optimizations| {
            if !self.plans.contains_key(&optimizations) && !std::mem::replace(&mut planned, true) {
                self.plans.insert(optimizations, graph.report_with(optimizations).ok().as_ref().map(figures));
                ui.ctx().request_repaint();
            }
            let plan = self.plans.get(&optimizations).copied().flatten();
            // Times from before a resize or a pass's switch are those of another frame.
            let measured = self.measured.get(&optimizations).filter(|(timed, _)| *timed == frame);
            let time = measured.map_or_else(Time::default, |&(_, time)| time);
            let [steps, memory, traffic] = plan.map_or_else(Default::default, |[steps, memory, traffic]| {
                [steps.to_string(), format_bytes(memory), format_bytes(traffic)]
            });
            [format_time(time.gpu), format_time(time.cpu), steps, memory, traffic]
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.weak("Each row gives the frame as it would be after a click there. Times appear once it has run so.");
            ui.spacing_mut().item_spacing.y = 0.0;
            row(ui, 1, &["GPU", "CPU", "steps", "transient", "traffic"].map(String::from), ink::DIM, |_| ());
            row(ui, 0, &cells(ui, present), ink::STORE, |ui| ui.colored_label(color(ink::STORE), "As it is now"));
            for (index, one) in Optimizations::ALL.iter().enumerate() {
                let mut on = present.contains(one);
                let flipped = if on { present.without(one) } else { present.with(one) };
                let checkbox = |ui: &mut Ui| ui.checkbox(&mut on, one.name()).on_hover_text(one.purpose()).changed();
                if row(ui, index + 1, &cells(ui, flipped), ink::TEXT, checkbox).1 {
                    chosen = flipped;
                }
            }
            for (index, name, all) in [(1, "All on", Optimizations::ALL), (0, "All off", Optimizations::NONE)] {
                if row(ui, index, &cells(ui, all), ink::TEXT, |ui| ui.small_button(name).clicked()).1 {
                    chosen = all;
                }
            }
        });
        (chosen != present).then_some(Switch::Optimizations(chosen))
    }
}

impl Share {
    fn cells(&self, view: &View) -> [String; 4] {
        let (report, mut time) = (view.report(), Time::default());
        // A fused shader's time stands with each of its nodes, and counts once.
        let mut shaders = BTreeSet::new();
        for (&id, &own) in self.nodes.iter().filter_map(|id| Some((id, view.times.nodes.get(*id)?))) {
            if !own.fused || shaders.insert(report.nodes[id].fused_into.unwrap_or(id)) {
                time.add(own);
            }
        }
        let written = self.written.iter().map(|&id| report.resources[id].shape.bytes).sum();
        let [gpu, cpu] = [time.gpu, time.cpu]
            .map(|part| format!("{}{}", if time.fused && part.is_some() { "* " } else { "" }, format_time(part)));
        [gpu, cpu, format_bytes(written), format_bytes(self.traffic)]
    }
}

/// A striped row of figures, with `left` in the room before them.
fn row<R>(ui: &mut Ui, index: usize, cells: &[String], ink: Ink, left: impl FnOnce(&mut Ui) -> R) -> (Rect, R) {
    let figures = cells.len() as f32 * CELL;
    let (_, area) = ui.allocate_space(vec2(ui.available_width().min(figures + 320.0), ROW));
    if index.is_multiple_of(2) {
        ui.painter().rect_filled(area, 2, color(ink::BAND));
    }
    for (from_right, cell) in cells.iter().rev().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let at = pos2(area.max.x - 8.0 - from_right as f32 * CELL, area.center().y);
        ui.painter().text(at, Align2::RIGHT_CENTER, cell, FontId::proportional(FONT), color(ink));
    }
    let room =
        Rect::from_min_max(area.min + vec2(4.0, 0.0), pos2((area.max.x - figures).max(area.min.x + 60.0), area.max.y));
    (area, left(&mut ui.new_child(UiBuilder::new().max_rect(room).layout(Layout::left_to_right(egui::Align::Center)))))
}
