//! The list of what the inputs do.

use super::{menu::Page, theme::GOLD};
use bevy_egui::egui;

const KEYS: [(&str, &str); 3] = [
    ("Wheel", "zoom"),
    ("Right drag, Q E", "orbit"),
    ("H", "hide this help"),
];
const TOUCHES: [(&str, &str); 3] = [
    ("One finger", "click, or drag"),
    ("Hold, let go", "right click"),
    ("Two fingers", "pan, zoom, turn"),
];

/// The most room that it takes as a panel of its own.
pub(super) fn height(page: &Page) -> f32 {
    (page.help.len() + KEYS.len()) as f32 * 17.0 + 28.0
}

pub(super) fn show(ui: &mut egui::Ui, page: &Page) {
    let rows = if ui.input(|input| input.has_touch_screen()) {
        TOUCHES.into()
    } else {
        [page.help, &KEYS].concat()
    };
    egui::Grid::new("keys")
        .min_row_height(0.0)
        .spacing([10.0, 2.0])
        .show(ui, |ui| {
            for (input, effect) in rows {
                ui.colored_label(GOLD, input);
                ui.label(effect);
                ui.end_row();
            }
        });
}
