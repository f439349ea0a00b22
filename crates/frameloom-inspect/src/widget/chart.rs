//! A chart that scrolls under its header and beside its names, with an overview in the corner.

use egui::{Color32, CursorIcon, Mesh, Pos2, Rangef, Rect, ScrollArea, Sense, StrokeKind, Ui, Vec2, pos2, vec2};
use frameloom::plan::ResourceId;

use super::{
    Tab,
    paint::{color, mark_at, paint, rect},
    view::View,
};
use crate::layout::{self, Chart, Columns, Figure, LABELS, Sheet, Subject, ink};

const HOVERED: Color32 = Color32::from_rgba_premultiplied(18, 18, 20, 18);
const CHOSEN: Color32 = Color32::from_rgba_premultiplied(22, 40, 66, 50);

#[derive(Default)]
pub(super) struct Scroller {
    jump: Option<Vec2>,
    /// The step that a piece of advice pointed to.
    marked: Option<usize>,
}

impl Scroller {
    pub fn go_to_step(&mut self, view: &View, step: usize) {
        self.marked = Some(step);
        let Some(edges) = view.columns.steps.get(step) else { return };
        // The lowest row that the step uses, since rows come in order of first use.
        let rows = view.chart.body.marks.iter().filter_map(|mark| match (&mark.figure, mark.subject) {
            (Figure::Box(area), Some(Subject::Use(..))) if edges.contains(&area[0]) => Some(area[1]),
            _ => None,
        });
        self.jump = Some((vec2(edges.start, rows.fold(0.0, f32::max)) - vec2(240.0, 180.0)).max(Vec2::ZERO));
    }

    /// Gives what was clicked.
    pub fn show(&mut self, ui: &mut Ui, view: &View, tab: Tab, shown: Option<ResourceId>) -> Option<Subject> {
        let legend = if tab == Tab::Timeline { layout::legend(ui.available_width()) } else { Sheet::default() };
        let height = ui.available_height() - legend.size[1] - ui.spacing().item_spacing.y;
        let mut area = ScrollArea::both().id_salt(tab as u8).auto_shrink(false).max_height(height);
        if let Some(offset) = self.jump.take() {
            area = area.scroll_offset(offset);
        }
        let clicked = area.show_viewport(ui, |ui, viewport| self.contents(ui, viewport, view, shown)).inner;
        let (_, room) = ui.allocate_space(legend.size.into());
        paint(ui.painter(), room.min.round(), &legend);
        clicked
    }

    fn contents(&mut self, ui: &mut Ui, viewport: Rect, view: &View, shown: Option<ResourceId>) -> Option<Subject> {
        let chart = &view.chart;
        let corner = Vec2::from(view.header.labels.size);
        let (whole, response) = ui.allocate_exact_size(corner + Vec2::from(chart.body.size), Sense::click());
        let window = viewport.translate(whole.min.to_vec2());
        // Where the fixed parts end, and where the scrolled body starts.
        let (split, origin) = ((window.min + corner).round(), (whole.min + corner).round());
        let start = split - corner;
        let panes: [(&Sheet, Rect, Pos2); 4] = [
            (&chart.body, Rect::from_min_max(split, window.max), origin),
            (&chart.labels, Rect::from_x_y_ranges(start.x..=split.x, split.y..=window.max.y), pos2(start.x, origin.y)),
            (
                &view.header.body,
                Rect::from_x_y_ranges(split.x..=window.max.x, start.y..=split.y),
                pos2(origin.x, start.y),
            ),
            (&view.header.labels, Rect::from_min_max(start, split), start),
        ];
        for (sheet, clip, origin) in panes {
            paint(&ui.painter_at(clip), origin, sheet);
        }
        let rows = ui.painter_at(window.with_min_y(split.y));
        let columns = ui.painter_at(window.with_min_x(split.x).with_min_y(split.y - 3.0 * Columns::STRIP));
        let light_row =
            |area: Rect, fill| rows.rect_filled(Rect::from_x_y_ranges(window.x_range(), area.y_range()), 0, fill);
        let light_columns = |left: f32, right: f32, fill| {
            let across = Rangef::new(origin.x + left, origin.x + right);
            columns.rect_filled(Rect::from_x_y_ranges(across, window.min.y..=whole.max.y), 0, fill);
        };
        let light_node = |node: usize, fill| {
            view.columns.nodes[node].into_iter().for_each(|left| light_columns(left, left + Columns::WIDTH, fill));
        };
        let light_step = |step: usize, fill| {
            view.columns.steps.get(step).into_iter().for_each(|edges| light_columns(edges.start, edges.end, fill));
        };
        for mark in
            chart.labels.marks.iter().filter(|mark| shown.is_some_and(|id| mark.subject == Some(Subject::Resource(id))))
        {
            if let Figure::Box(area) = mark.figure {
                light_row(rect(area).translate(origin.to_vec2()), CHOSEN);
            }
        }
        view.focus().into_iter().for_each(|node| light_node(node, CHOSEN));
        self.marked.into_iter().for_each(|step| light_step(step, CHOSEN));

        let room = Rect::from_min_size(start + vec2(4.0, 4.0), vec2(LABELS - 76.0, corner.y - 10.0));
        self.overview(ui, room, chart, Rect::from_min_size(viewport.min, viewport.size() - corner));

        let pointer = response.hover_pos().or(response.interact_pointer_pos())?;
        let (sheet, _, shift) = panes.into_iter().find(|(_, clip, _)| clip.contains(pointer))?;
        let mark = mark_at(sheet, pointer - shift.to_vec2())?;
        let subject = mark.subject?;
        match subject {
            Subject::Node(node) | Subject::Use(_, node) => light_node(node, HOVERED),
            Subject::Step(step) => light_step(step, HOVERED),
            Subject::Resource(_) | Subject::Tenant(..) => {}
        }
        if let (&Figure::Box(area), false) = (&mark.figure, matches!(subject, Subject::Node(_) | Subject::Step(_))) {
            light_row(rect(area).translate(shift.to_vec2()), HOVERED);
        }
        let clicked = response.clicked();
        self.marked.take_if(|_| clicked);
        tooltip(response, view, subject);
        clicked.then_some(subject)
    }

    /// The whole chart in small, when only the part `seen` fits. Dragging moves that part.
    fn overview(&mut self, ui: &mut Ui, room: Rect, chart: &Chart, seen: Rect) {
        let size = Vec2::from(chart.body.size);
        if size.y == 0.0 || (size.x <= seen.width() + 60.0 && size.y <= seen.height()) {
            return;
        }
        let scale = room.size() / size;
        let small = |area: Rect| {
            Rect::from_min_size(room.min + area.min.to_vec2() * scale, (area.size() * scale).max(Vec2::splat(1.0)))
        };
        let mut mesh = Mesh::default();
        mesh.add_colored_rect(room, color(ink::BAND));
        for mark in &chart.body.marks {
            if let (&Figure::Box(area), Some(Subject::Resource(_) | Subject::Tenant(..))) = (&mark.figure, mark.subject)
            {
                mesh.add_colored_rect(small(rect(area).shrink2(vec2(0.0, 3.0))), color(ink::DIM).gamma_multiply(0.7));
            }
        }
        ui.painter().add(mesh);
        ui.painter().rect(small(seen).intersect(room), 0, CHOSEN, (1.0, color(ink::LOAD)), StrokeKind::Inside);
        let response = ui.interact(room, ui.scope_id().with("overview"), Sense::click_and_drag());
        if let Some(pointer) = response.on_hover_cursor(CursorIcon::Grab).interact_pointer_pos() {
            let offset = (pointer - room.min) / scale - seen.size() / 2.0;
            self.jump = Some(offset.min(size - seen.size()).max(Vec2::ZERO));
            ui.ctx().request_repaint();
        }
    }
}

fn tooltip(response: egui::Response, view: &View, subject: Subject) {
    let is_texture = |id: ResourceId| view.report().resources[id].shape.format.is_some();
    let hint = match subject {
        Subject::Use(id, _) if is_texture(id) => Some("Click to see this version"),
        Subject::Resource(id) if is_texture(id) => Some("Click to see it"),
        Subject::Node(_) => Some("Click to list only its resources"),
        _ => None,
    };
    let response = response.on_hover_cursor(hint.map_or(CursorIcon::Default, |_| CursorIcon::PointingHand));
    response.on_hover_ui_at_pointer(|ui| {
        ui.set_max_width(ui.spacing().tooltip_width);
        ui.spacing_mut().item_spacing.y = 2.0;
        for (index, line) in view.explain(subject).into_iter().enumerate() {
            _ = if index == 0 { ui.strong(line) } else { ui.label(line) };
        }
        hint.map(|hint| ui.weak(hint));
    });
}
