//! The inspector tab: why is this one doing that?

mod actions;
mod combat;
mod mind;
mod mob;
mod sections;
mod society;
mod work;

pub use sections::InspectorAppExt;

use crate::{
    DebugUi,
    past::Travel,
    state::Watched,
    widgets::{BAD, Names, section},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{action::Slots, life::Dead, prelude::*, save::History};

pub(crate) fn show(world: &mut World, ui: &mut egui::Ui) {
    section(world, ui, heading);
    sections::show(world, ui);
    section(world, ui, mob::show);
    section(world, ui, work::show);
    section(world, ui, mind::plan);
    section(world, ui, combat::show);
    section(world, ui, actions::tasks);
    section(world, ui, actions::slots);
    section(world, ui, mind::facts);
    section(world, ui, actions::route);
    section(world, ui, society::reservations);
    section(world, ui, society::ties);
    section(world, ui, actions::timeline);
}

fn heading(
    InMut(ui): InMut<egui::Ui>,
    mut debug: ResMut<DebugUi>,
    (agents, names, watched): (Agents, Names, Res<Watched>),
    (slots, dead): (Query<&Slots>, Query<(), With<Dead>>),
    (history, mut travel): (Option<Res<History>>, ResMut<Travel>),
) {
    let mut bad_news = |ui: &mut egui::Ui, text: String| {
        ui.horizontal_wrapped(|ui| {
            ui.colored_label(BAD, text);
            history.is_some().then(|| travel.offer_why(ui));
        });
    };
    let Some(agent) = debug.selected.and_then(|agent| agents.get(agent)) else {
        if watched.has_vanished {
            bad_news(ui, "The selected agent was despawned.".into());
        }
        ui.label("Click an agent, or find one under Agents.");
        return;
    };
    ui.horizontal_wrapped(|ui| {
        ui.heading(names.agent(agent.entity));
        ui.weak(format!("at {} of {}", agent.cell, names.zone(agent.zone)));
    });
    ui.horizontal(|ui| {
        ui.checkbox(&mut debug.follows, "Follow");
        ui.checkbox(&mut debug.pauses_on_failure, "Pause when it fails");
        if ui.button("Deselect").clicked() {
            debug.selected = None;
        }
    });
    if agents.is_stunned(agent.entity) {
        ui.colored_label(BAD, "Stunned");
    }
    if dead.contains(agent.entity) {
        bad_news(ui, "Dead".into());
    } else if let Ok(slots) = slots.get(agent.entity)
        && let (count @ 1.., Some(failure)) = (slots.failures_in_a_row(), slots.last_failure())
    {
        bad_news(ui, format!("Failed {count} in a row: {failure}"));
    }
}
