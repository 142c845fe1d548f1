//! The panel on the left.

use super::{
    colony, dungeon, headline, help,
    muster::Muster,
    online,
    theme::{GOLD, is_small},
    village, wander,
};
use crate::{
    light::Quality,
    play::{Squad, Tool},
    pointer::Keys,
    stage::Stage,
};
use bevy::prelude::*;
use bevy_egui::{EguiContext, PrimaryEguiContext, egui};
use bevy_throng_debug::DebugUi;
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

/// What the panel says about a scene.
pub(super) struct Page {
    pub(super) story: &'static str,
    /// What to try first.
    pub(super) hint: &'static str,
    pub(super) controls: fn(&mut World, &mut egui::Ui),
    pub(super) help: &'static [(&'static str, &'static str)],
}

#[derive(Resource, Default)]
pub(super) struct Menu {
    /// The scene that starts with the next frame.
    pub(super) wanted: Option<SceneConfig>,
    /// How each scene was last set up, so that coming back gives the same.
    visited: Vec<SceneConfig>,
    wants_muster: bool,
    /// Whether only its top is shown.
    is_folded: bool,
    was_small: bool,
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
        scene.solid = known.is_none_or(|known| known.solid);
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

pub(super) fn keys(keys: Keys, mut menu: ResMut<Menu>, scene: Option<Res<ActiveScene>>) {
    menu.hides_help ^= keys.tapped(KeyCode::KeyH);
    if let Some((&(_, rules), _)) = Rules::NAMED
        .iter()
        .zip(SCENE_KEYS)
        .find(|&(_, key)| keys.tapped(key))
        && let Some(scene) = scene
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
    if std::mem::take(&mut world.resource_mut::<Menu>().wants_muster) {
        world.insert_resource(Muster);
    }
    // The new scene appears with its first tick.
    world.resource_mut::<Time<Virtual>>().unpause();
}

/// Drops what belonged to a scene that the user has replaced.
pub(crate) fn forget_scene(world: &mut World) {
    world.insert_resource(headline::TickCost::default());
    world.insert_resource(Tool::default());
    world.insert_resource(Squad::default());
    world.remove_resource::<Playback>();
    let is_small = world.resource::<Menu>().was_small;
    let mut debug = world.resource_mut::<DebugUi>();
    (debug.selected, debug.is_open) = (None, debug.is_open && !is_small);
}

pub(super) fn show(
    world: &mut World,
    contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>,
) -> Result {
    let context = contexts.single_mut(world)?.get_mut().clone();
    let scene = world
        .get_resource::<ActiveScene>()
        .map(|scene| scene.config.clone());
    let (page, is_small) = (
        scene
            .as_ref()
            .map_or(online::PAGE, |scene| page(scene.rules)),
        is_small(&context),
    );
    let mut menu = world.resource_mut::<Menu>();
    let is_resized = std::mem::replace(&mut menu.was_small, is_small) != is_small;
    let mut is_folded = if is_resized { is_small } else { menu.is_folded };
    let mut debug = world.resource_mut::<DebugUi>();
    debug.is_open &= !(is_resized && is_small && debug.selected.is_none());
    let is_help_apart = !is_small && context.content_rect().height() >= 590.0;
    let is_by_touch = context.input(|input| input.has_touch_screen());
    panel(&context, "menu", egui::Align2::LEFT_TOP, |ui| {
        ui.horizontal(|ui| {
            ui.label(egui::RichText::new("bevy_throng").size(20.0).color(GOLD));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                is_folded ^= ui.button(if is_folded { "More" } else { "Less" }).clicked();
            });
        });
        if let Some(scene) = &scene {
            scenes(ui, &mut world.resource_mut::<Menu>(), scene);
            ui.horizontal(|ui| {
                crate::saving::buttons(world, ui);
                let mut debug = world.resource_mut::<DebugUi>();
                debug.is_open ^= ui
                    .add(egui::Button::new("Debug UI").selected(debug.is_open))
                    .clicked();
            });
            crate::saving::news(world, ui);
        }
        // Folded, the controls still put up their banners.
        let mut unseen = ui.new_child(egui::UiBuilder::new().id_salt("folded").invisible());
        if is_folded {
            return (page.controls)(world, &mut unseen);
        }
        let height = context.content_rect().bottom() - ui.cursor().top() - 24.0;
        egui::ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height)
            .show(ui, |ui| {
                details(world, ui, &page, scene.as_ref());
                if !is_help_apart {
                    help::show(ui, &page, is_by_touch);
                }
            });
    });
    let mut menu = world.resource_mut::<Menu>();
    menu.is_folded = is_folded;
    if !menu.hides_help && is_help_apart {
        panel(&context, "help", egui::Align2::LEFT_BOTTOM, |ui| {
            help::show(ui, &page, is_by_touch)
        });
    }
    if !(is_small && world.resource::<DebugUi>().is_open) {
        world.run_system_cached_with(headline::show, (&context, page.hint))?;
    }
    Ok(())
}

fn details(world: &mut World, ui: &mut egui::Ui, page: &Page, scene: Option<&SceneConfig>) {
    ui.weak(page.story);
    ui.separator();
    (page.controls)(world, ui);
    ui.separator();
    if let Some(mut is_solid) = scene.map(|scene| scene.solid)
        && ui.checkbox(&mut is_solid, "Solid bodies").changed()
    {
        world
            .resource_mut::<SceneCommands>()
            .push(SceneCommand::Solid(is_solid));
    }
    view(world, ui);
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
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let mut show = |label: &str| {
            let button = egui::Button::new(egui::RichText::new(label).color(GOLD));
            ui.add(button.min_size(egui::vec2(110.0, 24.0))).clicked()
        };
        let [million, muster] = ["A million agents", "Solid crowds"].map(&mut show);
        if million || muster {
            let scene = menu.wanted.insert(SceneConfig::new(Rules::Wander));
            (scene.solid, menu.wants_muster) = (muster, muster);
            scene.agents = if million {
                wander::MOST_AGENTS
            } else {
                scene.agents
            };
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
