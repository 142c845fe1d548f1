//! News near the top edge, one below the other.

use super::{
    layout::{Screen, boxed, overlay},
    theme::GOLD,
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::save::Rewound;

/// Of the player's own time, whatever the speed of the game.
const SECONDS_SHOWN: f32 = 7.0;
const MOST_NOTICES: usize = 3;

/// What has happened lately, each with the seconds for which it is still shown.
#[derive(Resource, Default)]
pub(crate) struct Notices(Vec<(String, f32)>);

impl Notices {
    pub(crate) fn post(&mut self, text: impl ToString) {
        let text = text.to_string();
        self.0.retain(|(other, _)| *other != text);
        self.0.push((text, SECONDS_SHOWN));
        self.0.drain(..self.0.len().saturating_sub(MOST_NOTICES));
    }
}

/// They would tell of the future.
pub(super) fn forget(_: On<Rewound>, mut notices: ResMut<Notices>) {
    notices.0.clear();
}

#[derive(Clone, Default)]
struct Raised(Vec<String>);

/// Shows what holds now. Call it in each frame while it does.
pub(super) fn banner(context: &egui::Context, text: &str) {
    context.data_mut(|data| {
        let raised = data.get_temp_mut_or_default::<Raised>(egui::Id::NULL);
        raised.0.push(text.into());
    });
}

pub(super) fn show(
    (InRef(context), In(free)): (InRef<egui::Context>, In<egui::Rect>),
    mut notices: ResMut<Notices>,
    time: Res<Time<Real>>,
) {
    let raised = context.data_mut(|data| data.remove_temp::<Raised>(egui::Id::NULL));
    let raised = raised.unwrap_or_default().0;
    notices.0.retain_mut(|(_, seconds)| {
        // A frame that stalls does not use them up.
        *seconds -= time.delta_secs().min(0.25);
        *seconds > 0.0
    });
    if raised.is_empty() && notices.0.is_empty() {
        return;
    }
    let [large, small] = match Screen::of_context(context).is_phone() {
        true => [15.0, 13.0],
        false => [20.0, 15.0],
    };
    overlay(context, (free, egui::Align2::CENTER_TOP), false, |ui| {
        boxed(ui, |ui| {
            for text in raised {
                ui.label(egui::RichText::new(text).size(large).color(GOLD));
            }
            for (text, _) in &notices.0 {
                ui.label(
                    egui::RichText::new(text)
                        .size(small)
                        .color(egui::Color32::WHITE),
                );
            }
        });
    });
}
