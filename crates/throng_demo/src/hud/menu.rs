//! The panel on the left.

use super::{
    colony, dungeon, headline, help, online,
    scenes::{self, Scenes},
    theme::{GOLD, is_small},
    village, wander,
};
use crate::{light::Quality, play::Tool, pointer::Keys, stage::Stage};
use bevy::prelude::*;
use bevy_egui::{EguiContext, PrimaryEguiContext, egui};
use bevy_throng_debug::DebugUi;
use throng_scenes::{ActiveScene, Rules, SceneCommand, SceneCommands, SceneConfig};

const WIDTH: f32 = 226.0;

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
    /// Whether only its top is shown.
    is_folded: bool,
    pub(super) was_small: bool,
    hides_help: bool,
}

fn page(rules: Rules) -> Page {
    match rules {
        Rules::Wander => wander::PAGE,
        Rules::Village => village::PAGE,
        Rules::Dungeon => dungeon::PAGE,
        Rules::Colony => colony::PAGE,
    }
}

pub(super) fn keys(keys: Keys, mut menu: ResMut<Menu>) {
    menu.hides_help ^= keys.tapped(KeyCode::KeyH);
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
            scenes::buttons(ui, &mut world.resource_mut::<Scenes>(), scene);
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 3.0;
                crate::saving::buttons(world, ui);
                scenes::new_button(ui, &mut world.resource_mut());
                let mut debug = world.resource_mut::<DebugUi>();
                debug.is_open ^= ui
                    .add(egui::Button::new("Debug UI").selected(debug.is_open))
                    .clicked();
            });
            scenes::question(ui, &mut world.resource_mut(), scene);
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
