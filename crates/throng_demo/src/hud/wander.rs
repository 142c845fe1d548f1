//! The controls of the wander scene.

use super::{
    menu::{Hint, Page, tools},
    scenes::Scenes,
};
use crate::play::{Squad, Tool};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::prelude::*;
use throng_scenes::{ActiveScene, SceneCommand, SceneCommands};

pub(super) const MOST_AGENTS: u64 = 1_000_000;

pub(super) const PAGE: Page = Page {
    story: "Everyone plans a walk to one random cell after another. Wall them in, and they find a new way.",
    hint: Hint::Fixed("Click anyone to see its plan, or try a million agents"),
    status: |world, ui| _ = world.run_system_cached_with(count, ui),
    extras: |_, _| {},
    controls: |world, ui| _ = world.run_system_cached_with(controls, ui),
    help: &[
        ("Click", "inspect an agent"),
        ("Drag", "select, or paint"),
        ("Right click", "march there"),
        ("W A S D", "pan"),
        ("Space", "pause"),
    ],
};

fn count(
    InMut(ui): InMut<egui::Ui>,
    mut dragged: Local<Option<u64>>,
    (mut commands, agents): (ResMut<SceneCommands>, Agents),
    (mut scenes, scene, zones): (ResMut<Scenes>, Res<ActiveScene>, Res<Zones>),
) {
    ui.label("Agents");
    ui.spacing_mut().slider_width = 150.0;
    let mut count = dragged.unwrap_or(agents.len() as u64);
    let slider = egui::Slider::new(&mut count, 1..=MOST_AGENTS).logarithmic(true);
    let slider = ui.add(
        slider
            .clamping(egui::SliderClamping::Edits)
            .update_while_editing(false),
    );
    if slider.changed() {
        *dragged = Some(count);
    }
    // Spawning at every value on the way to a million would make the drag crawl.
    if !slider.dragged()
        && let Some(count) = dragged.take()
    {
        let cells: usize = zones.iter().map(|(_, grid)| grid.size().cell_count()).sum();
        // The built-in map is made for its crowd, so one that outgrows it gets a new one.
        if scene.config.map.is_none()
            && count > cells as u64 / if scene.config.solid { 4 } else { 1 }
        {
            let mut larger = scene.config.clone();
            larger.agents = count;
            scenes.start(larger);
        } else {
            commands.push(SceneCommand::SetAgents(count));
        }
    }
}

fn controls(InMut(ui): InMut<egui::Ui>, mut tool: ResMut<Tool>, mut squad: ResMut<Squad>) {
    let brushes = [
        (Tool::Select, "Select"),
        (Tool::Paint(Terrain::WALL), "Wall"),
        (Tool::Paint(Terrain::MUD), "Mud"),
        (Tool::Paint(Terrain::GROUND), "Erase"),
    ];
    tools(ui, &mut tool, &brushes);
    if !squad.0.is_empty() {
        ui.weak(format!("{} selected: right click to march", squad.0.len()));
        ui.horizontal(|ui| {
            for formation in [Formation::Blob, Formation::Line, Formation::Box] {
                ui.selectable_value(&mut squad.1, formation, format!("{formation:?}"));
            }
        });
    }
}
