//! The frame's figures, the tabs, and the advice.

use egui::{Align2, Color32, FontId, Rect, Sense, TextEdit, TextFormat, Ui, text::LayoutJob, vec2};

use super::{
    Inspector, Tab,
    paint::color,
    times::{Time, format_time},
    view::View,
};
use crate::{
    Overdraw, Scope,
    layout::{self, ink},
};

impl Inspector {
    pub(super) fn toolbar(&mut self, ui: &mut Ui, view: &mut View, floor: u32) {
        ui.horizontal_wrapped(|ui| {
            ui.label(figures(layout::headline(view.report())));
            // Their room is fixed, or each new time could wrap the line and shift all that is below.
            let (room, _) = ui.allocate_exact_size(vec2(166.0, ui.spacing().interact_size.y), Sense::hover());
            let Time { cpu, gpu, .. } = view.times.frame;
            let times = ui.painter().layout_job(figures([(format_time(gpu), "GPU"), (format_time(cpu), "CPU")]));
            ui.painter().galley(
                Align2::LEFT_BOTTOM.align_size_within_rect(times.size(), room).min,
                times,
                Color32::WHITE,
            );
        });
        ui.horizontal_wrapped(|ui| {
            let advice = format!("Advice ({})", view.report().advice.len());
            let tabs = [Tab::Timeline, Tab::Memory, Tab::Passes, Tab::Reuse, Tab::Optimizations, Tab::Advice];
            for (tab, name) in tabs.into_iter().zip(["Timeline", "Memory", "Passes", "Reuse", "Optimisations", &advice])
            {
                ui.selectable_value(&mut self.tab, tab, name);
            }
            ui.add_space(8.0);
            let mut counting = self.overdraw.scope.is_some();
            if ui.checkbox(&mut counting, "Overdraw").on_hover_text("How many nodes touch each pixel").changed() {
                self.overdraw.scope = counting.then_some(Scope::Frame);
            }
            ui.add_space(8.0);
            if matches!(self.tab, Tab::Timeline | Tab::Passes | Tab::Reuse) {
                ui.add(TextEdit::singleline(&mut self.filter.text).hint_text("Filter by name").desired_width(120.0));
            }
            let mut buffers = !self.filter.hides_buffers;
            if self.tab == Tab::Timeline && ui.checkbox(&mut buffers, "Buffers").changed() {
                self.filter.hides_buffers = !buffers;
            }
            if let Some(node) = view.focus().filter(|_| self.tab == Tab::Timeline)
                && ui.button(format!("Only {} ×", layout::shortened(&view.report().nodes[node].name, 24))).clicked()
            {
                view.clear_focus();
            }
        });
        if self.overdraw.scope.is_some() {
            heat_scale(ui, floor);
        }
        if let Some(problem) = &self.problem {
            ui.colored_label(ui.visuals().warn_fg_color, problem);
        }
        ui.separator();
    }

    pub(super) fn advice(&mut self, ui: &mut Ui, view: &mut View) {
        let mut clicked = None;
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.weak(match view.report().advice.len() {
                0 => "No change was found that would save traffic.",
                _ => "The changes to the frame that would save most traffic, by the model.",
            });
            for advice in &view.report().advice {
                ui.add_space(4.0);
                ui.horizontal_wrapped(|ui| {
                    ui.label(&advice.text);
                    if ui.link(format!("Show\u{a0}step\u{a0}{}", advice.step)).clicked() {
                        clicked = Some(advice.step);
                    }
                });
            }
        });
        if let Some(step) = clicked {
            self.tab = Tab::Timeline;
            self.filter.text.clear();
            view.clear_focus();
            view.lay_out(self.tab, &self.filter);
            self.scroller.go_to_step(view, step);
        }
    }
}

fn figures(named: impl IntoIterator<Item = (String, &'static str)>) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (figure, name) in named {
        let gap = if job.is_empty() { 0.0 } else { 6.0 };
        let format = |size, ink| TextFormat::simple(FontId::proportional(size), color(ink));
        // Spaces that do not break keep each figure with its name.
        job.append(&figure.replace(' ', "\u{a0}"), gap, format(14.0, ink::TEXT));
        job.append(&format!("\u{a0}{} ", name.replace(' ', "\u{a0}")), 0.0, format(12.0, ink::DIM));
    }
    job
}

fn heat_scale(ui: &mut Ui, floor: u32) {
    let cell = vec2(34.0, 16.0);
    let (room, _) = ui.allocate_exact_size(cell * vec2(Overdraw::COLORS.len() as f32, 1.0), Sense::hover());
    for (count, [r, g, b]) in Overdraw::COLORS.into_iter().enumerate() {
        let (area, fill) =
            (Rect::from_min_size(room.min + vec2(count as f32 * cell.x, 0.0), cell), Color32::from_rgb(r, g, b));
        let text = format!("{}{}", floor + count as u32, if count + 1 == Overdraw::COLORS.len() { "+" } else { "" });
        let ink = if fill.intensity() > 0.47 { Color32::BLACK } else { Color32::WHITE };
        ui.painter().rect_filled(area, 0, fill);
        ui.painter().text(area.center(), Align2::CENTER_CENTER, text, FontId::proportional(11.0), ink);
    }
}
