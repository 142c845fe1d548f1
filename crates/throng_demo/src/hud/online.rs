//! The controls of a player on a server.

use super::{
    banners::banner,
    dungeon,
    menu::{Hint, Page},
};
use crate::stage::Stage;
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng_net::{Connection, Replica, Status};
use throng_scenes::Adventurer;

const PAGE: Page = Page {
    story: "This world runs on servers. Others can join it, and a portal may lead to another machine.",
    hint: dungeon::HINT,
    status: |world, ui| _ = world.run_system_cached_with(status, ui),
    controls: |world, ui| _ = world.run_system_cached_with(dungeon::hero, ui),
    extras: |_, _| {},
    help: &[
        ("Click", "move, or attack"),
        ("F, G", "spell, summon"),
        ("P", "take a portal"),
    ],
};

/// Only a dungeon's guests fight.
pub(super) fn page(world: &World) -> Page {
    let stage = world.resource::<Stage>();
    let hero = stage.hero.and_then(|hero| world.get::<Adventurer>(hero));
    match hero.filter(|_| stage.rules == Some(throng_scenes::Rules::Dungeon)) {
        Some(_) => PAGE,
        None => Page {
            hint: Hint::Fixed("Click to run there"),
            help: &[("Click", "move"), ("P", "take a portal")],
            ..PAGE
        },
    }
}

fn status(InMut(ui): InMut<egui::Ui>, connection: Res<Connection>, replica: Res<Replica>) {
    let address = connection.address();
    match (connection.status(), replica.zone_name()) {
        (Status::Closed(reason), _) => banner(ui.ctx(), &format!("Disconnected: {reason}")),
        (Status::Connecting(Some(cause)), _) => banner(ui.ctx(), &format!("Trying again: {cause}")),
        _ if connection.is_zone_away() => banner(ui.ctx(), "Your zone is away. Waiting for it"),
        (_, None) => banner(ui.ctx(), &format!("Joining {address}")),
        _ => {}
    }
    if let Some(zone) = replica.zone_name() {
        ui.label(format!("In {zone}, on {address}"));
    }
    if let Some(leave) = crate::host::LEAVE_SERVER
        && ui.button("Play without a server").clicked()
    {
        leave();
    }
    if replica.grid().is_some() && replica.map_progress() < 1.0 {
        ui.add(egui::ProgressBar::new(replica.map_progress()).text("Loading the map"));
    }
}
