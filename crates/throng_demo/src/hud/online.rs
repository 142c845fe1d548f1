//! The controls of a player on a server.

use super::{dungeon, menu::Page, theme::banner};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng_net::{Connection, Replica, Status};

pub(super) const PAGE: Page = Page {
    story: "This world runs on servers. Others can join it, and a portal may lead to another machine.",
    hint: dungeon::PAGE.hint,
    controls: |world, ui| {
        let _ = world.run_system_cached_with(status, &mut *ui);
        let _ = world.run_system_cached_with(dungeon::hero, ui);
    },
    help: &[
        ("Click", "move, or attack"),
        ("F, G", "spell, summon"),
        ("P", "take a portal"),
    ],
};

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
    if replica.grid().is_some() && replica.map_progress() < 1.0 {
        ui.add(egui::ProgressBar::new(replica.map_progress()).text("Loading the map"));
    }
}
