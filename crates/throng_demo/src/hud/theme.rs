//! The look of every panel.

use bevy::prelude::*;
use bevy_egui::{
    EguiContexts,
    egui::{self, Color32, TextStyle},
};

pub(super) const GOLD: Color32 = Color32::from_rgb(255, 196, 84);
pub(super) const ALARM: Color32 = Color32::from_rgb(255, 120, 105);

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
