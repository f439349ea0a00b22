//! The tab that lists what ran, what was reused and what is kept.

use egui::{Label, RichText, ScrollArea, Ui, vec2};

use super::{
    paint::color,
    view::{Filter, View},
};
use crate::layout::{self, ROW, ink, shortened};

const NAME_WIDTH: f32 = 190.0;

pub(super) fn show(ui: &mut Ui, view: &View, filter: &Filter) {
    let sections = layout::reuse_sections(view.report());
    let mut rows = Vec::new();
    for ((heading, entries), ink) in sections.iter().zip([ink::LOAD, ink::STORE, ink::LOAD]) {
        rows.push((heading.as_str(), None, ink));
        let entries = entries.iter().filter(|(name, _)| filter.matches(name));
        rows.extend(entries.map(|(name, fact)| (*name, Some(fact), ink::TEXT)));
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().interact_size.y = ROW;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW, rows.len(), |ui, visible| {
        for &(name, fact, ink) in &rows[visible] {
            ui.horizontal(|ui| {
                let Some(fact) = fact else {
                    ui.label(RichText::new(name).color(color(ink)));
                    return;
                };
                ui.add_space(12.0);
                let width = ui.label(RichText::new(shortened(name, 28)).color(color(ink))).rect.width();
                ui.allocate_space(vec2((NAME_WIDTH - width).max(0.0), ROW));
                ui.add(Label::new(RichText::new(fact).color(color(ink::DIM))).truncate());
            });
        }
    });
}
