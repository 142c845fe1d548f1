//! The controls of the village.

use super::{
    banners::banner,
    menu::{Hint, Page, tools},
};
use crate::play::Tool;
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::prelude::*;
use throng_scenes::{Furniture, SceneCommand, SceneCommands, Village};

pub(super) const PAGE: Page = Page {
    story: "Villagers work, trade, eat, talk and sleep as their needs rise. Change the village, and they adapt.",
    hint: Hint::Fixed("Click anyone to read its mind, or ring the bell"),
    status: |world, ui| _ = world.run_system_cached_with(status, ui),
    controls: |world, ui| tools(ui, &mut world.resource_mut(), &TOOLS),
    extras: |_, _| {},
    help: &[
        ("Click", "inspect, or build"),
        ("B", "ring the bell"),
        ("Page Up, Down", "pick a level"),
        ("W A S D", "pan"),
        ("Space", "pause"),
    ],
};

pub(super) const HILLS_PAGE: Page = Page {
    story: "This town is triangles, baked to a grid with heights. Its people cross the bridge, climb to the market and drink in the cave.",
    hint: Hint::Fixed("Page Down lifts the roofs and opens the cave"),
    ..PAGE
};

const TOOLS: [(Tool, &str); 5] = [
    (Tool::Select, "Select"),
    (Tool::Paint(Terrain::WALL), "Wall"),
    (Tool::Build(Furniture::Bed), "Bed"),
    (Tool::Build(Furniture::Stall), "Stall"),
    (Tool::Remove, "Clear"),
];

fn status(InMut(ui): InMut<egui::Ui>, village: Res<Village>, mut commands: ResMut<SceneCommands>) {
    let minutes = (village.hour() * 60.0) as u32;
    ui.horizontal(|ui| {
        ui.heading(format!("{:02}:{:02}", minutes / 60, minutes % 60));
        let label = if village.is_alarmed() {
            "Silence the bell"
        } else {
            "Ring the bell"
        };
        if ui.button(label).clicked() {
            commands.push(SceneCommand::Alarm(!village.is_alarmed()));
        }
    });
    if village.is_alarmed() {
        banner(ui.ctx(), "🔔 The bell rings: everyone runs home");
    }
}
