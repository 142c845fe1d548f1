//! `--connect`: the scene runs on a server, and the demo shows what its player sees.

use crate::{Options, UiSystems, play::Board};
use bevy::prelude::*;
use bevy_egui::{EguiPrimaryContextPass, egui};
use bevy_throng::{prelude::*, spatial::Faction};
use bevy_throng_net::{
    Connection, PuppetPlugin, Replica, ShowAppExt, ThrongClientPlugin, websocket::DialPlugin,
};
use serde::{Deserialize, Serialize};
use throng_scenes::{Adventurer, Health, Role, SceneCommand, SceneCommands};

#[derive(Component, Serialize, Deserialize)]
struct PlayerName(String);

pub(crate) fn plugin(app: &mut App) {
    let Options {
        connect: Some(address),
        player,
        ..
    } = app.world().resource::<Options>().clone()
    else {
        return;
    };
    let token = std::env::var("THRONG_TOKEN")
        .ok()
        .filter(|token| !token.is_empty());
    let token = token
        .or(player)
        .unwrap_or_else(|| format!("Guest {}", std::process::id()));
    app.add_plugins((ThrongClientPlugin, PuppetPlugin, DialPlugin))
        .insert_resource(Connection::new(address, token.trim()))
        .show::<PlayerName>("player")
        .show::<Role>("role")
        .show::<Health>("health")
        .show::<Faction>("faction")
        .show::<Adventurer>("adventurer")
        .add_systems(Update, send_orders)
        .add_systems(EguiPrimaryContextPass, name_players.in_set(UiSystems::Play));
}

fn send_orders(
    mut commands: ResMut<SceneCommands>,
    mut connection: ResMut<Connection>,
    replica: Res<Replica>,
) {
    for command in commands.drain() {
        if let (SceneCommand::Hero(order), Some(avatar)) = (command, replica.avatar()) {
            connection.order(avatar, &order);
        }
    }
}

fn name_players(mut board: Board, players: Query<(&PlayerName, &Pose)>) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    for (name, pose) in players.iter().filter(|(_, pose)| view.shows(pose.level())) {
        if let Some(at) = view.project(pose.translation() + Vec3::Y * 1.9) {
            let font = egui::FontId::proportional(13.0);
            painter.text(
                at - egui::vec2(0.0, 4.0),
                egui::Align2::CENTER_BOTTOM,
                &name.0,
                font,
                egui::Color32::WHITE,
            );
        }
    }
}
