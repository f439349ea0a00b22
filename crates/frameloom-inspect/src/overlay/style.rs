//! The overlay's look: the colours of the charts, and no waiting.

use egui::{Context, Stroke, Theme};

use crate::{layout::ink, widget::color};

pub(super) fn apply(context: &Context) {
    context.set_theme(Theme::Dark);
    context.all_styles_mut(|style| {
        style.animation_time = 0.0;
        style.interaction.tooltip_delay = 0.0;
        style.interaction.show_tooltips_only_when_still = false;
        style.interaction.selectable_labels = false;
        style.spacing.tooltip_width = 420.0;
        style.spacing.item_spacing = egui::vec2(6.0, 5.0);
        style.spacing.window_margin = 8.into();
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.spacing.scroll.fade.strength = 0.0;
        style.text_styles.insert(egui::TextStyle::Heading, egui::FontId::proportional(14.0));
        let visuals = &mut style.visuals;
        let line = Stroke::new(1.0, color(0x333b4dff));
        (visuals.window_fill, visuals.window_stroke) = (color(0x14171fff), line);
        (visuals.extreme_bg_color, visuals.hyperlink_color) = (color(0x0b0d12ff), color(ink::LOAD));
        (visuals.weak_text_color, visuals.warn_fg_color) = (Some(color(ink::DIM)), color(ink::STORE));
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (color(0x2c558cff), color(0xffffffff));
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = line;
        for (state, fill) in [
            (&mut widgets.noninteractive, ink::BAND),
            (&mut widgets.inactive, 0x2d3546ff),
            (&mut widgets.hovered, 0x3c465cff),
            (&mut widgets.open, 0x232938ff),
        ] {
            (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (color(fill), color(fill), color(ink::TEXT));
        }
    });
}
