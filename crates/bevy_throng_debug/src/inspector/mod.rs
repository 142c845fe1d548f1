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
    state::Watched,
    widgets::{BAD, Names, section},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{action::Slots, prelude::*};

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
    slots: Query<&Slots>,
) {
    let Some(agent) = debug.selected.and_then(|agent| agents.get(agent)) else {
        if watched.has_vanished {
            ui.colored_label(BAD, "The selected agent was despawned.");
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
    if let Ok(slots) = slots.get(agent.entity)
        && let (count @ 1.., Some(failure)) = (slots.failures_in_a_row(), slots.last_failure())
    {
        ui.colored_label(BAD, format!("Failed {count} in a row: {failure}"));
    }
}
