//! The look of every panel.

use bevy::prelude::*;
use bevy_egui::{
    EguiContexts,
    egui::{self, Color32, TextStyle},
};

pub(super) const GOLD: Color32 = Color32::from_rgb(255, 196, 84);

pub(super) fn apply(mut contexts: EguiContexts) -> Result {
    let context = contexts.ctx_mut()?;
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.spacing.window_margin = 10.into();
        style.spacing.button_padding = egui::vec2(6.0, 2.0);
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        style
            .text_styles
            .insert(TextStyle::Small, egui::FontId::proportional(11.0));
        let visuals = &mut style.visuals;
        visuals.window_fill = Color32::from_rgb(22, 26, 35);
        visuals.window_stroke.color = Color32::from_rgb(58, 66, 82);
        visuals.window_shadow = egui::Shadow::NONE;
        visuals.window_corner_radius = 8.into();
        visuals.extreme_bg_color = Color32::from_rgb(12, 14, 20);
        visuals.weak_text_color = Some(Color32::from_rgb(146, 156, 172));
        visuals.selection.bg_fill = Color32::from_rgb(48, 98, 160);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_rgb(205, 211, 222);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_rgb(222, 227, 236);
        visuals.widgets.inactive.bg_fill = Color32::from_rgb(50, 58, 74);
        visuals.widgets.inactive.weak_bg_fill = Color32::from_rgb(42, 49, 63);
    });
    Ok(())
}

/// Whether the screen is a phone's, with no room for panels beside the world.
pub(super) fn is_small(context: &egui::Context) -> bool {
    let screen = context.content_rect();
    screen.width() < 700.0 || screen.height() < 480.0
}

/// News near the top edge.
pub(super) fn banner(context: &egui::Context, text: &str) {
    let size = if is_small(context) { 15.0 } else { 20.0 };
    notice(context, egui::Align2::CENTER_TOP, |ui| {
        _ = ui.label(egui::RichText::new(text).size(size).color(GOLD))
    });
}

/// Text between the panels. Clicks pass through it.
pub(super) fn notice(
    context: &egui::Context,
    edge: egui::Align2,
    body: impl FnOnce(&mut egui::Ui),
) {
    let width = context.content_rect().width();
    let (offset, room) = match (width < 700.0, edge == egui::Align2::CENTER_TOP) {
        // Under the folded menu.
        (true, true) => ([0.0, 170.0], width - 44.0),
        (true, false) => ([0.0, -10.0], width - 44.0),
        (false, is_top) => (
            [0.0, if is_top { 10.0 } else { -10.0 }],
            (width - 770.0).max(280.0),
        ),
    };
    let area = egui::Area::new(egui::Id::new(("notice", edge))).anchor(edge, offset);
    area.interactable(false).fade_in(false).show(context, |ui| {
        egui::Frame::window(ui.style()).show(ui, |ui| {
            ui.set_max_width(room);
            body(ui);
        });
    });
}
