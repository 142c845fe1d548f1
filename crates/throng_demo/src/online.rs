//! `--connect`: the scene runs on a server, and the demo shows what its player sees.

use crate::{Options, UiSystems, play::Board};
use bevy::prelude::*;
use bevy_egui::{EguiPrimaryContextPass, egui};
use bevy_throng::{nav::Goal, prelude::*, spatial::Faction};
use bevy_throng_net::{
    Connection, Course, Load, PuppetPlugin, RemoteAgent, Replica, ShowAppExt, Thing, ThingKind,
    ThrongClientPlugin,
    websocket::{DialPlugin, DialSettings},
};
use serde::{Deserialize, Serialize};
use throng_scenes::{Adventurer, Health, HeroCommand, Role, SceneCommand, SceneCommands};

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
    let mut settings = DialSettings::default();
    settings.allows_cleartext = std::env::var("THRONG_CLEARTEXT").is_ok_and(|value| value == "1");
    app.add_plugins((ThrongClientPlugin, PuppetPlugin, DialPlugin))
        .insert_resource(settings)
        .insert_resource(Connection::new(address, token.trim()))
        .show::<PlayerName>("player")
        .show::<Role>("role")
        .show::<Health>("health")
        .show::<Faction>("faction")
        .show::<Adventurer>("adventurer")
        .add_systems(Update, send_orders)
        .add_systems(
            EguiPrimaryContextPass,
            (show_items, name_players).chain().in_set(UiSystems::Play),
        );
}

fn send_orders(
    mut commands: ResMut<SceneCommands>,
    mut connection: ResMut<Connection>,
    replica: Res<Replica>,
) {
    for command in commands.drain() {
        if let (SceneCommand::Hero(order), Some(avatar)) = (command, replica.avatar()) {
            match order {
                HeroCommand::MoveTo(cell) => {
                    let course = Course::to(Goal::cell(cell).or_closest()).running();
                    connection.order_move(avatar, &order, course)
                }
                _ => connection.order(avatar, &order),
            };
        }
    }
}

/// Loot and places are drawn as in a scene that runs here.
fn show_items(mut board: Board, things: Query<&Thing>, loads: Query<(&Load, &Pose)>) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    let lying = things.iter().filter_map(|thing| match &thing.kind {
        ThingKind::Items(goods) => Some((goods, thing.cell.level, view.center(thing.cell))),
        _ => None,
    });
    let carried = loads.iter().filter_map(|(load, pose)| {
        Some((
            load.0.first()?,
            pose.level(),
            pose.translation() + Vec3::Y * 1.5,
        ))
    });
    for (goods, _, spot) in lying.chain(carried).filter(|item| view.shows(item.1)) {
        let Some(at) = view.project(spot) else {
            continue;
        };
        let (width, [red, green, blue]) = (
            view.cell_width(spot),
            match &*goods.kind {
                "stone" => [169, 173, 181],
                "grain" => [227, 194, 90],
                "meal" => [217, 98, 43],
                _ => [168, 116, 69],
            },
        );
        let square = egui::Rect::from_center_size(at, egui::Vec2::splat(width * 0.5));
        painter.rect_filled(square.expand(1.0), 2.0, egui::Color32::BLACK);
        painter.rect_filled(square, 2.0, egui::Color32::from_rgb(red, green, blue));
        if width >= 24.0 {
            let (font, middle) = (
                egui::FontId::proportional(10.0),
                egui::Align2::CENTER_CENTER,
            );
            painter.text(at, middle, goods.amount, font, egui::Color32::BLACK);
        }
    }
}

fn name_players(mut board: Board, players: Query<(&PlayerName, &RemoteAgent, &Pose)>) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    for (name, remote, pose) in players.iter().filter(|(.., pose)| view.shows(pose.level())) {
        if let Some(at) = view.project(pose.translation() + Vec3::Y * 1.9) {
            let font = egui::FontId::proportional(13.0);
            // The fonts have no letters for many scripts, and would draw boxes.
            let is_legible = painter.fonts_mut(|fonts| fonts.has_glyphs(&font, &name.0));
            let number = || format!("Player {}", remote.id);
            painter.text(
                at - egui::vec2(0.0, 4.0),
                egui::Align2::CENTER_BOTTOM,
                if is_legible { name.0.clone() } else { number() },
                font,
                egui::Color32::WHITE,
            );
        }
    }
}
