//! The card that tells of a win or a loss. It stays until the player answers it.

use crate::hud::{
    layout::{boxed, fit_fingers, overlay},
    scenes::Scenes,
    theme::GOLD,
};
use bevy::prelude::*;
use bevy_egui::egui;
use throng_scenes::{ActiveScene, Colony, Fate};

#[derive(Resource, Default)]
pub(in crate::hud) struct Applause {
    /// The player has chosen to play on after a win.
    is_over: bool,
}

/// Returns whether it is shown.
pub(super) fn show(
    (InRef(context), In(free)): (InRef<egui::Context>, In<egui::Rect>),
    (colony, scene): (Res<Colony>, Res<ActiveScene>),
    (mut applause, mut scenes): (ResMut<Applause>, ResMut<Scenes>),
) -> bool {
    let fate = colony.standing().fate;
    let (title, words) = match fate {
        Some(Fate::Lost) => ("The colony is lost", "Wolves and hunger have left nobody."),
        Some(Fate::Won) if applause.is_over => return false,
        Some(Fate::Won) if colony.has_overseer() => (
            "The colony has won by itself",
            "Begin a new game and press Take over, to do it by hand.",
        ),
        Some(Fate::Won) => ("You have won!", "All are housed, and a raid is survived."),
        None => {
            applause.is_over = false;
            return false;
        }
    };
    overlay(context, (free, egui::Align2::CENTER_BOTTOM), true, |ui| {
        boxed(ui, |ui| {
            fit_fingers(ui);
            ui.label(egui::RichText::new(title).size(24.0).color(GOLD));
            ui.label(words);
            ui.horizontal(|ui| {
                applause.is_over |= fate == Some(Fate::Won) && ui.button("Play on").clicked();
                if ui.button("New game").clicked() {
                    scenes.start(scene.config.clone());
                }
            });
        })
    });
    true
}
