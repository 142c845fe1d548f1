//! Changing from one scene to another, so that no game is lost by it.

use super::{Notices, colony::Applause, headline, menu::Menu, muster::Muster, theme::GOLD, wander};
use crate::{
    play::{Findings, Squad, Tool},
    pointer::Keys,
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::prelude::*;
use bevy_throng_debug::DebugUi;
use throng_scenes::{
    ActiveScene, Colony, ColonyNews, Playback, Rules, SceneConfig, Siege, restore_scene,
    start_scene,
};

const SCENE_KEYS: [KeyCode; 6] = [
    KeyCode::Digit1,
    KeyCode::Digit2,
    KeyCode::Digit3,
    KeyCode::Digit4,
    KeyCode::Digit5,
    KeyCode::Digit6,
];
/// A larger crowd of wanderers is set up anew, since keeping it would take seconds and much memory.
const MOST_WANDERERS_KEPT: usize = 100_000;

#[expect(clippy::large_enum_variant, reason = "there is one at a time")]
enum Change {
    /// To where the player left that scene.
    Visit(Rules),
    Start(SceneConfig),
}

#[derive(Resource, Default)]
pub(super) struct Scenes {
    /// For the next frame.
    wanted: Option<Change>,
    /// Each scene as it was left.
    left: Vec<(SceneConfig, Option<Save>)>,
    wants_muster: bool,
    /// **New** has been pressed once.
    is_asking: bool,
    error: Option<String>,
}

impl Scenes {
    pub(super) fn start(&mut self, config: SceneConfig) {
        self.wanted = Some(Change::Start(config));
    }

    fn visit(&mut self, rules: Rules, current: &SceneConfig) {
        if rules != current.rules {
            self.wanted = Some(Change::Visit(rules));
        }
    }
}

pub(super) fn keys(keys: Keys, mut scenes: ResMut<Scenes>, scene: Option<Res<ActiveScene>>) {
    let mut choices = Rules::NAMED.iter().zip(SCENE_KEYS);
    if let Some((&(_, rules), _)) = choices.find(|&(_, key)| keys.tapped(key))
        && let Some(scene) = scene
    {
        scenes.visit(rules, &scene.config);
    }
}

/// Keeps the running scene for the player's return.
pub(crate) fn put_scene_aside(world: &mut World) -> Result<(), String> {
    let Some(config) = world
        .get_resource::<ActiveScene>()
        .map(|scene| scene.config.clone())
    else {
        return Ok(());
    };
    let agents = world.query::<&Agent>().iter(world).len();
    let is_kept = config.rules != Rules::Wander || agents <= MOST_WANDERERS_KEPT;
    let save = is_kept.then(|| Save::of_world(world)).transpose();
    let save = save.map_err(|error| format!("This scene cannot be kept: {error}"))?;
    let left = &mut world.resource_mut::<Scenes>().into_inner().left;
    left.retain(|(other, _)| other.rules != config.rules);
    left.push((config, save));
    Ok(())
}

pub(super) fn change(world: &mut World) {
    let Some(change) = world.resource_mut::<Scenes>().wanted.take() else {
        return;
    };
    let changed = put_scene_aside(world).and_then(|()| enter(world, change));
    world.resource_mut::<Menu>().is_open &= changed.is_err();
    let mut scenes = world.resource_mut::<Scenes>();
    (scenes.error, scenes.is_asking) = (changed.err(), false);
    if std::mem::take(&mut scenes.wants_muster) {
        world.insert_resource(Muster);
    }
    forget_scene(world);
    // The new scene appears with its first tick.
    let mut time = world.resource_mut::<Time<Virtual>>();
    time.unpause();
    time.set_relative_speed(1.0);
}

fn enter(world: &mut World, change: Change) -> Result<(), String> {
    let config = match change {
        Change::Start(config) => config,
        Change::Visit(rules) => {
            let left = &mut world.resource_mut::<Scenes>().into_inner().left;
            let place = left.iter().position(|(config, _)| config.rules == rules);
            match place.map(|place| left.remove(place)) {
                Some((_, Some(save))) => {
                    return restore_scene(world, &save).map_err(|error| error.to_string());
                }
                Some((config, None)) => config,
                None => {
                    let mut config = SceneConfig::new(rules);
                    config.solid = true;
                    // The app keeps the seed that it began with, so only that one names this world.
                    config.seed = world
                        .get_resource::<ActiveScene>()
                        .map_or(0, |it| it.config.seed);
                    config
                }
            }
        }
    };
    start_scene(world, &config).map_err(|error| error.to_string())
}

/// Drops what belonged to a scene that the user has replaced.
pub(crate) fn forget_scene(world: &mut World) {
    world.insert_resource(headline::TickCost::default());
    world.insert_resource(Tool::default());
    world.insert_resource(Squad::default());
    world.remove_resource::<Playback>();
    world.insert_resource(Findings::default());
    world.insert_resource(Notices::default());
    world.insert_resource(ColonyNews::default());
    world.insert_resource(Applause::default());
    let is_in_the_way = world.resource::<Menu>().screen.is_phone()
        || world.contains_resource::<Colony>()
        || world.contains_resource::<Siege>();
    let mut debug = world.resource_mut::<DebugUi>();
    (debug.selected, debug.is_open) = (None, debug.is_open && !is_in_the_way);
}

pub(super) fn buttons(ui: &mut egui::Ui, scenes: &mut Scenes, current: &SceneConfig) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 4.0;
        for &(_, rules) in Rules::NAMED {
            let button = egui::Button::new(format!("{rules:?}")).selected(rules == current.rules);
            if ui.add(button.min_size(egui::vec2(50.0, 24.0))).clicked() {
                scenes.visit(rules, current);
            }
        }
    });
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let mut show = |label: &str| {
            let button = egui::Button::new(egui::RichText::new(label).color(GOLD));
            ui.add(button.min_size(egui::vec2(110.0, 24.0))).clicked()
        };
        let [million, muster] = ["A million agents", "Solid crowds"].map(&mut show);
        if million || muster {
            let mut scene = SceneConfig::new(Rules::Wander);
            (scene.solid, scenes.wants_muster) = (muster, muster);
            if million {
                scene.agents = wander::MOST_AGENTS;
            }
            scene.seed = current.seed;
            scenes.start(scene);
        }
    });
    if let Some(error) = &scenes.error {
        ui.colored_label(ui.visuals().error_fg_color, error);
    }
}

pub(super) fn new_button(ui: &mut egui::Ui, scenes: &mut Scenes) {
    let button = egui::Button::new("New").selected(scenes.is_asking);
    scenes.is_asking ^= ui
        .add(button)
        .on_hover_text("Begin this scene again")
        .clicked();
}

pub(super) fn question(ui: &mut egui::Ui, scenes: &mut Scenes, current: &SceneConfig) {
    if scenes.is_asking {
        ui.horizontal(|ui| {
            ui.colored_label(GOLD, "Give up this game?");
            if ui.button("Yes").clicked() {
                scenes.start(current.clone());
            }
            scenes.is_asking &= !ui.button("No").clicked();
        });
    }
}
