//! The tab about the recording.

use super::{Errand, Marks, Travel};
use crate::{
    DebugUi,
    state::Watched,
    widgets::{fold, grouped},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::save::History;

const SHOWN: usize = 60;

pub(crate) fn show(
    InMut(ui): InMut<egui::Ui>,
    (history, marks, watched): (Res<History>, Res<Marks>, Res<Watched>),
    (mut travel, mut debug): (ResMut<Travel>, ResMut<DebugUi>),
) {
    let Some(ticks) = history.ticks() else {
        ui.weak("Recording begins with the next tick.");
        return;
    };
    let [used, limit] =
        [history.bytes(), history.limit].map(|bytes| grouped(bytes.div_ceil(1_000_000) as u64));
    ui.weak(format!(
        "Ticks {} to {}, in {used} of {limit} MB",
        ticks.start(),
        ticks.end()
    ));
    // A browser has no files.
    if !cfg!(target_family = "wasm") {
        ui.horizontal(|ui| {
            for (label, errand) in [
                ("Export the last minute", Errand::Export),
                ("Open", Errand::Import),
            ] {
                if ui.button(label).clicked() {
                    travel.errand = Some(errand);
                }
            }
            let mut path = debug.history_path.to_string_lossy().into_owned();
            if ui.text_edit_singleline(&mut path).changed() {
                debug.history_path = path.into();
            }
        });
    }
    fold(ui, "The selected agent", |ui| {
        if watched.id.is_none() {
            ui.weak("Select an agent to see its plans, failures, blows and death.");
            return;
        }
        if ui
            .button("Search the past")
            .on_hover_text("Runs the last five minutes again, and watches this agent")
            .clicked()
        {
            travel.errand = Some(Errand::Search {
                ticks: None,
                asks_why: false,
            });
        }
        for (tick, kind, mark) in marks.of(watched.id, ticks).rev().take(SHOWN) {
            let text = egui::RichText::new(format!("{tick}   {}", mark.text)).color(kind.colour());
            if ui
                .add(egui::Button::new(text).frame(false).wrap())
                .clicked()
            {
                travel.go_to(tick);
            }
        }
    });
}
