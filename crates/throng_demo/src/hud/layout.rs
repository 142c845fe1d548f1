//! Where the panels lie on each shape of screen.

use bevy_egui::egui::{self, Align2, Rect};

/// Between a panel and the screen's edge, or another panel.
pub(super) const GAP: f32 = 10.0;
/// What a finger can hit.
pub(super) const FINGER: f32 = 40.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Screen {
    /// It has room for all of the menu beside the world.
    #[default]
    Wide,
    /// A phone, with panels above and below the world.
    Upright,
    /// A phone, with a panel beside the world.
    Sideways,
}

impl Screen {
    pub(crate) fn of(width: f32, height: f32) -> Self {
        match (width < 700.0, height < 480.0) {
            (true, _) if width < height.max(500.0) => Self::Upright,
            (false, false) => Self::Wide,
            _ => Self::Sideways,
        }
    }

    pub(super) fn of_context(context: &egui::Context) -> Self {
        let screen = context.content_rect();
        Self::of(screen.width(), screen.height())
    }

    pub(super) fn is_phone(self) -> bool {
        self != Self::Wide
    }
}

/// A panel in a corner, as wide as suits the screen. Returns what it covers.
pub(super) fn panel(
    context: &egui::Context,
    id: &str,
    corner: Align2,
    body: impl FnOnce(&mut egui::Ui),
) -> Rect {
    let screen = Screen::of_context(context);
    let (gap, margin, width) = match screen {
        Screen::Wide => (GAP, 10, 226.0),
        Screen::Sideways => (4.0, 6, 252.0),
        Screen::Upright => (4.0, 6, context.content_rect().width() - 22.0),
    };
    let area = egui::Area::new(egui::Id::new(id)).anchor(corner, corner.to_sign() * -gap);
    let shown = area.fade_in(false).show(context, |ui| {
        let frame = egui::Frame::window(ui.style()).inner_margin(margin);
        frame.show(ui, |ui| {
            ui.set_width(width);
            if screen.is_phone() {
                fit_fingers(ui);
            }
            body(ui);
        });
    });
    shown.response.rect
}

pub(super) fn fit_fingers(ui: &mut egui::Ui) {
    let spacing = ui.spacing_mut();
    spacing.interact_size.y = FINGER;
    spacing.button_padding.x = 9.0;
    spacing.icon_width = 20.0;
}

/// Boxes at the top or the bottom of the part of the screen that the panels leave free. The body
/// frames each with [`boxed`]. Clicks pass through, unless it has buttons.
pub(super) fn overlay(
    context: &egui::Context,
    (free, edge): (Rect, Align2),
    has_buttons: bool,
    body: impl FnOnce(&mut egui::Ui),
) {
    let area = egui::Area::new(egui::Id::new(("overlay", edge, has_buttons)));
    let area = area.pivot(edge).fixed_pos(edge.pos_in_rect(&free));
    let area = area.interactable(has_buttons).fade_in(false);
    area.show(context, |ui| {
        ui.set_max_width(free.width().clamp(150.0, 520.0));
        body(ui);
    });
}

pub(super) fn boxed(ui: &mut egui::Ui, body: impl FnOnce(&mut egui::Ui)) {
    let is_phone = Screen::of_context(ui.ctx()).is_phone();
    let frame = egui::Frame::window(ui.style()).inner_margin(if is_phone { 6 } else { 10 });
    frame.show(ui, body);
}
