//! What a mob is after.

use crate::{
    DebugUi,
    widgets::{BAD, Names, fold, row},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{
    mob::{Loot, Mobs, Servant},
    prelude::*,
    spatial::Dead,
};

pub(super) fn show(
    InMut(ui): InMut<egui::Ui>,
    mut debug: ResMut<DebugUi>,
    (mobs, names): (Mobs, Names),
    bodies: Query<(&Mob, Option<&Servant>, Has<Dead>)>,
    (positions, items): (Query<&Position>, Query<&Loot>),
) {
    let Some((agent, (mob, servant, is_dead))) = debug
        .selected
        .and_then(|agent| Some((agent, bodies.get(agent).ok()?)))
    else {
        return;
    };
    fold(ui, "Mob", |ui| {
        let Some(info) = mobs.get(agent) else {
            ui.label(format!(
                "It waits for the species \"{}\", which has not been added.",
                mob.species()
            ));
            return;
        };
        if is_dead {
            ui.colored_label(BAD, "Dead");
        }
        let species = info.species;
        let modes = [
            (species.aggressive, "aggressive"),
            (!species.aggressive, "passive"),
            (species.assist, "assist"),
            (species.looter, "looter"),
            (species.change_chase, "change-chase"),
            (species.retarget_when_hit, "retargets"),
        ];
        let modes: Vec<_> = modes
            .into_iter()
            .filter_map(|(is_on, name)| is_on.then_some(name))
            .collect();
        row(ui, mob.species(), &modes.join(", "));
        row(
            ui,
            "thinks",
            if info.thinks_hard { "hard" } else { "lazily" },
        );
        let (view, chase, attack) = (
            species.view_range,
            species.chase_range,
            species.attack_range,
        );
        row(
            ui,
            "ranges",
            &format!("view {view}, chase {chase}, attack {attack}"),
        );
        if let Some(target) = info.target {
            names.link(ui, &mut debug, "target", target);
            let distance = positions
                .get_many([agent, target])
                .ok()
                .and_then(|[own, other]| own.distance(other));
            let distance = distance.map_or("out of sight".into(), |cells| format!("{cells} away"));
            row(
                ui,
                "leash",
                &format!("{} cells, target {distance}", info.leash),
            );
        } else {
            row(ui, "target", "none");
        }
        if let Some(item) = info.item.and_then(|item| items.get(item).ok()) {
            row(ui, "goes for the item at", &item.cell.to_string());
        }
        if let Some(servant) = servant {
            names.link(ui, &mut debug, "serves", servant.master());
        }
    });
}
