//! An agent's health, its foe, and a unit's orders.

use crate::{
    DebugUi,
    widgets::{Names, fold, row},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{
    combat::Health,
    sense::Lookout,
    unit::{Unit, UnitOrder},
};

pub(super) fn show(
    InMut(ui): InMut<egui::Ui>,
    debug: Res<DebugUi>,
    names: Names,
    fighters: Query<AnyOf<(&Health, &Unit, &Lookout)>>,
) {
    let Some((health, unit, lookout)) = debug.selected.and_then(|agent| fighters.get(agent).ok())
    else {
        return;
    };
    fold(ui, "Combat", |ui| {
        if let Some(Health { now, max }) = health {
            row(ui, "health", &format!("{now} of {max}"));
        }
        if let Some(foe) = unit.and_then(Unit::foe).or(lookout.and_then(Lookout::foe)) {
            row(ui, "foe", &names.agent(foe));
        } else if let Some(clue) = lookout.and_then(Lookout::last_seen) {
            row(ui, "foe last seen", &clue.cell.to_string());
        }
        for (number, order) in unit.into_iter().flat_map(Unit::orders).enumerate() {
            let text = match order {
                UnitOrder::Move(cell) => format!("move to {cell}"),
                UnitOrder::AttackMove(cell) => format!("attack-move to {cell}"),
                UnitOrder::Patrol(cell) => format!("patrol to {cell}"),
                UnitOrder::Storm(cell) => format!("storm {cell}"),
                UnitOrder::Guard(ward) => format!("guard {}", names.agent(ward)),
                UnitOrder::Attack(target) => format!("attack {}", names.agent(target)),
                other => format!("{other:?}").to_lowercase(),
            };
            row(ui, if number == 0 { "order" } else { "then" }, &text);
        }
    });
}
