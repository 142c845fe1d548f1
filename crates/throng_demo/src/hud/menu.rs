//! The panel on the left.

use super::{colony, dungeon, theme::GOLD, village, wander};
use crate::{
    light::Quality,
    play::{Squad, Tool},
    pointer::Keys,
    stage::Stage,
};
use bevy::prelude::*;
use bevy_egui::{EguiContext, PrimaryEguiContext, egui};
use throng_scenes::{
    ActiveScene, Playback, Rules, SceneCommand, SceneCommands, SceneConfig, start_scene,
};

const WIDTH: f32 = 226.0;
const SCENE_KEYS: [KeyCode; 4] = [
    KeyCode::Digit1,
    KeyCode::Digit2,
    KeyCode::Digit3,
    KeyCode::Digit4,
];
const GENERAL_HELP: [(&str, &str); 5] = [
    ("Wheel", "zoom"),
    ("Right drag, Q E", "orbit"),
    ("Space", "pause"),
    ("F3", "debug UI"),
    ("H", "hide this help"),
];

/// What the panel says about a scene.
pub(super) struct Page {
    pub(super) story: &'static str,
    pub(super) controls: fn(&mut World, &mut egui::Ui),
    pub(super) help: &'static [(&'static str, &'static str)],
}

#[derive(Resource, Default)]
pub(super) struct Menu {
    /// The scene that starts with the next frame.
    pub(super) wanted: Option<SceneConfig>,
    /// How each scene was last set up, so that coming back gives the same.
    visited: Vec<SceneConfig>,
    hides_help: bool,
    error: Option<String>,
}

impl Menu {
    fn choose(&mut self, rules: Rules, current: &SceneConfig) {
        self.visited
            .retain(|visited| visited.rules != current.rules);
        self.visited.push(current.clone());
        let known = self.visited.iter().find(|visited| visited.rules == rules);
        let scene = self
            .wanted
            .insert(known.cloned().unwrap_or_else(|| SceneConfig::new(rules)));
        scene.solid = current.solid;
    }
}

fn page(rules: Rules) -> Page {
    match rules {
        Rules::Wander => wander::PAGE,
        Rules::Village => village::PAGE,
        Rules::Dungeon => dungeon::PAGE,
        Rules::Colony => colony::PAGE,
    }
}

pub(super) fn keys(keys: Keys, mut menu: ResMut<Menu>, scene: Res<ActiveScene>) {
    menu.hides_help ^= keys.tapped(KeyCode::KeyH);
    if let Some((&(_, rules), _)) = Rules::NAMED
        .iter()
        .zip(SCENE_KEYS)
        .find(|&(_, key)| keys.tapped(key))
    {
        menu.choose(rules, &scene.config);
    }
}

pub(super) fn change_scene(world: &mut World) {
    let Some(scene) = world.resource_mut::<Menu>().wanted.take() else {
        return;
    };
    let started = start_scene(world, &scene);
    world.resource_mut::<Menu>().error = started.err().map(|error| error.to_string());
    forget_scene(world);
    // The new scene appears with its first tick.
    world.resource_mut::<Time<Virtual>>().unpause();
}

/// Drops what belonged to a scene that the user has replaced.
pub(crate) fn forget_scene(world: &mut World) {
    world.insert_resource(Tool::default());
    world.insert_resource(Squad::default());
    world.remove_resource::<Playback>();
    world.resource_mut::<bevy_throng_debug::DebugUi>().selected = None;
}

pub(super) fn show(
    world: &mut World,
    contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>,
) -> Result {
    let context = contexts.single_mut(world)?.get_mut().clone();
    let scene = world.resource::<ActiveScene>().config.clone();
    let page = page(scene.rules);
    panel(&context, "menu", egui::Align2::LEFT_TOP, |ui| {
        ui.label(egui::RichText::new("bevy_throng").size(20.0).color(GOLD));
        scenes(ui, &mut world.resource_mut::<Menu>(), &scene);
        ui.weak(page.story);
        ui.separator();
        (page.controls)(world, ui);
        ui.separator();
        let mut is_solid = scene.solid;
        if ui.checkbox(&mut is_solid, "Solid bodies").changed() {
            world
                .resource_mut::<SceneCommands>()
                .push(SceneCommand::Solid(is_solid));
        }
        view(world, ui);
        crate::saving::show(world, ui);
    });
    if !world.resource::<Menu>().hides_help {
        panel(&context, "help", egui::Align2::LEFT_BOTTOM, |ui| {
            egui::Grid::new("keys")
                .min_row_height(0.0)
                .spacing([10.0, 2.0])
                .show(ui, |ui| {
                    for (input, effect) in page.help.iter().chain(&GENERAL_HELP) {
                        ui.colored_label(GOLD, *input);
                        ui.label(*effect);
                        ui.end_row();
                    }
                });
        });
    }
    Ok(())
}

fn panel(
    context: &egui::Context,
    id: &str,
    corner: egui::Align2,
    body: impl FnOnce(&mut egui::Ui),
) {
    let area = egui::Area::new(egui::Id::new(id)).anchor(corner, corner.to_sign() * -10.0);
    area.fade_in(false).show(context, |ui| {
        egui::Frame::window(ui.style()).show(ui, |ui| {
            ui.set_width(WIDTH);
            body(ui);
        });
    });
}

fn scenes(ui: &mut egui::Ui, menu: &mut Menu, current: &SceneConfig) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 4.0;
        for &(_, rules) in Rules::NAMED {
            let button = egui::Button::new(format!("{rules:?}")).selected(rules == current.rules);
            if ui.add(button.min_size(egui::vec2(50.0, 24.0))).clicked() {
                menu.choose(rules, current);
            }
        }
    });
    if let Some(error) = &menu.error {
        ui.colored_label(ui.visuals().error_fg_color, error);
    }
}

fn view(world: &mut World, ui: &mut egui::Ui) {
    let mut stage = world.resource_mut::<Stage>();
    if let top @ 1.. = stage.levels.saturating_sub(1) {
        ui.add(egui::Slider::new(&mut stage.level, 0..=top).text("Level"));
    }
    ui.horizontal(|ui| {
        ui.checkbox(
            &mut world.resource_mut::<Stage>().is_turning,
            "Turn the zone",
        );
        ui.checkbox(&mut world.resource_mut::<Quality>().is_fine, "Shadows");
    });
}

/// A row of tools, of which one is chosen.
pub(super) fn tools(ui: &mut egui::Ui, chosen: &mut Tool, tools: &[(Tool, &str)]) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(3.0, 4.0);
        for &(tool, name) in tools {
            if ui
                .add(egui::Button::new(name).selected(*chosen == tool))
                .clicked()
            {
                *chosen = tool;
            }
        }
    });
}
