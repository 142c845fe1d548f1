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
    ("Hold", "right click"),
    ("Two fingers", "pan, zoom, turn"),
];

pub(super) fn show(ui: &mut egui::Ui, page: &Page, is_by_touch: bool) {
    let rows = if is_by_touch {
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
