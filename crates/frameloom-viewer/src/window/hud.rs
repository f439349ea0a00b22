//! What the window says over the picture: help, progress and warnings.

use egui::{Align2, Area, Context, Frame, Id, Order, ProgressBar, Ui, vec2};

/// Seconds for which help and warnings stay.
const STAY: f32 = 8.0;
const MOST_WARNINGS: usize = 4;
const HELP: [(&str, &str); 7] = [
    ("F1", "inspect"),
    ("F2", "overdraw"),
    ("drag", "orbit"),
    ("right drag", "look"),
    ("WASD", "fly"),
    ("F", "reset"),
    ("H", "help"),
];

#[derive(Default)]
pub struct Hud {
    pub file_hovers: bool,
    /// Seconds left.
    help: f32,
    warnings: Vec<(String, f32)>,
}

impl Hud {
    pub fn show_help(&mut self) {
        self.help = STAY;
    }

    pub fn warn(&mut self, text: String) {
        self.warnings.drain(..self.warnings.len().saturating_sub(MOST_WARNINGS - 1));
        self.warnings.push((text, STAY));
    }

    pub fn clear(&mut self) {
        self.warnings.clear();
    }

    /// Lets time pass, and says whether that has ended anything.
    pub fn advance(&mut self, seconds: f32) -> bool {
        let before = self.fading();
        self.help -= seconds;
        self.warnings.retain_mut(|(_, left)| {
            *left -= seconds;
            *left > 0.0
        });
        self.fading() < before
    }

    /// How many things are shown that time will end.
    pub fn fading(&self) -> usize {
        self.warnings.len() + usize::from(self.help > 0.0)
    }

    pub fn has_content(&self, with_help: bool) -> bool {
        (with_help && self.help > 0.0) || self.file_hovers || !self.warnings.is_empty()
    }

    pub fn show(&self, ctx: &Context, loading: Option<&(String, f32)>, with_help: bool) {
        if self.file_hovers {
            card(ctx, "drop", Align2::CENTER_CENTER, |ui| _ = ui.heading("Drop a .gltf or .glb file to see it"));
        } else if let Some((task, done)) = loading {
            card(ctx, "loading", Align2::CENTER_CENTER, |ui| {
                ui.heading(task);
                ui.add(ProgressBar::new(*done).desired_width(260.0).show_percentage());
            });
        }
        if !self.warnings.is_empty() {
            card(ctx, "warnings", Align2::CENTER_TOP, |ui| {
                self.warnings.iter().for_each(|(text, _)| _ = ui.colored_label(ui.visuals().warn_fg_color, text));
            });
        }
        if with_help && self.help > 0.0 {
            card(ctx, "help", Align2::CENTER_BOTTOM, |ui| {
                ui.horizontal_wrapped(|ui| {
                    for (index, (key, action)) in HELP.into_iter().enumerate() {
                        ui.add_space(if index == 0 { 0.0 } else { 8.0 });
                        ui.strong(key);
                        ui.weak(action);
                    }
                });
            });
        }
    }
}

fn card(ctx: &Context, name: &str, place: Align2, contents: impl FnOnce(&mut Ui)) {
    let area = Area::new(Id::unique(name)).order(Order::Foreground).interactable(false);
    area.anchor(place, vec2(0.0, -14.0 * place.y().to_sign())).show(ctx, |ui| {
        ui.set_max_width((ctx.content_rect().width() - 48.0).clamp(100.0, 720.0));
        Frame::popup(ui.style()).inner_margin(vec2(12.0, 8.0)).show(ui, contents);
    });
}
