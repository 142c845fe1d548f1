//! The panels: the menu of scenes, and each scene's goal and controls.

use super::{
    banners, colony, dungeon, headline, help,
    layout::{GAP, Screen, panel},
    online, pace,
    scenes::{self, Scenes},
    siege,
    theme::GOLD,
    village, wander,
};
use crate::{light::Quality, play::Tool, pointer::Keys, stage::Stage};
use bevy::prelude::*;
use bevy_egui::{
    EguiContext, PrimaryEguiContext,
    egui::{self, Align2},
};
use bevy_throng_debug::DebugUi;
use throng_scenes::{ActiveScene, Rules, SceneCommand, SceneCommands, SceneConfig};

/// With its margins.
const DEBUG_UI_WIDTH: f32 = 370.0;
/// The share of an upright phone's screen that an open menu may take.
const SHEET: f32 = 0.42;

type Section = fn(&mut World, &mut egui::Ui);

/// What the panels say about a scene.
pub(super) struct Page {
    pub(super) story: &'static str,
    /// The goal, and how things stand. It is never hidden.
    pub(super) status: Section,
    /// What the scene is played with. A folded menu still has it.
    pub(super) controls: Section,
    /// What is seldom needed.
    pub(super) extras: Section,
    pub(super) hint: Hint,
    pub(super) help: &'static [(&'static str, &'static str)],
}

/// What to try, at the bottom of the screen.
pub(super) enum Hint {
    Fixed(&'static str),
    /// Draws its own, in the part of the screen that is free.
    Live(fn(&mut World, &egui::Context, egui::Rect)),
}

#[derive(Resource, Default)]
pub(super) struct Menu {
    /// On a wide screen: whether the story and the extras are left out.
    is_folded: bool,
    /// On a phone: whether the menu is shown in place of the controls.
    pub(super) is_open: bool,
    pub(super) screen: Screen,
    hides_help: bool,
}

fn page(rules: Rules) -> Page {
    match rules {
        Rules::Wander => wander::PAGE,
        Rules::Village => village::PAGE,
        Rules::Hills => village::HILLS_PAGE,
        Rules::Dungeon => dungeon::PAGE,
        Rules::Colony => colony::PAGE,
        Rules::Siege => siege::PAGE,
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
    let scene = world.get_resource::<ActiveScene>();
    let scene = scene.map(|scene| scene.config.clone());
    let page = match &scene {
        Some(scene) => page(scene.rules),
        None => online::page(world),
    };
    let screen = Screen::of_context(&context);
    let before = std::mem::replace(&mut world.resource_mut::<Menu>().screen, screen);
    let mut debug = world.resource_mut::<DebugUi>();
    if screen.is_phone() && !before.is_phone() && debug.selected.is_none() {
        debug.is_open = false;
    }
    let is_debugging = debug.is_open;
    let mut panels = Panels { world, page, scene };
    let mut free = context.content_rect().shrink(GAP / 2.0);
    match screen {
        Screen::Wide => free.min.x = panels.wide(&context).right(),
        Screen::Sideways => free.min.x = panels.sideways(&context).right(),
        Screen::Upright => [free.min.y, free.max.y] = panels.upright(&context, is_debugging),
    }
    if is_debugging && screen != Screen::Upright {
        free.max.x = free.min.x.max(free.max.x - DEBUG_UI_WIDTH);
    }
    let (free, hint) = (free.shrink(GAP / 2.0), panels.page.hint);
    let is_covered = screen.is_phone() && (is_debugging || world.resource::<Menu>().is_open);
    match hint {
        _ if is_covered => {}
        Hint::Fixed(hint) => headline::show(world, &context, free, hint),
        Hint::Live(show) => show(world, &context, free),
    }
    Ok(world.run_system_cached_with(banners::show, (&context, free))?)
}

struct Panels<'a> {
    world: &'a mut World,
    page: Page,
    /// `None` on a server.
    scene: Option<SceneConfig>,
}

impl Panels<'_> {
    fn wide(&mut self, context: &egui::Context) -> egui::Rect {
        let mut is_help_apart = true;
        let wants_help = !self.world.resource::<Menu>().hides_help;
        let covered = panel(context, "menu", Align2::LEFT_TOP, |ui| {
            let mut menu = self.world.resource_mut::<Menu>();
            ui.horizontal(|ui| {
                ui.label(egui::RichText::new("bevy_throng").size(20.0).color(GOLD));
                ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                    let label = if menu.is_folded { "More" } else { "Less" };
                    menu.is_folded ^= ui.button(label).clicked();
                });
            });
            let is_folded = menu.is_folded;
            self.scenes(ui);
            if self.scene.is_some() {
                ui.horizontal(|ui| self.pace(ui));
            }
            ui.separator();
            let room = context.content_rect().bottom() - ui.cursor().top() - 24.0;
            scroll(ui, room, |ui| {
                (self.page.status)(self.world, ui);
                (self.page.controls)(self.world, ui);
                if !is_folded {
                    ui.separator();
                    self.extras(ui);
                }
                is_help_apart = ui.min_rect().height() + help::height(&self.page) < room;
                if wants_help && !is_help_apart && !is_folded {
                    help::show(ui, &self.page);
                }
            });
        });
        if wants_help && is_help_apart {
            panel(context, "help", Align2::LEFT_BOTTOM, |ui| {
                help::show(ui, &self.page)
            });
        }
        covered
    }

    fn sideways(&mut self, context: &egui::Context) -> egui::Rect {
        panel(context, "menu", Align2::LEFT_TOP, |ui| {
            self.bar(ui);
            let room = context.content_rect().bottom() - ui.cursor().top() - 12.0;
            self.menu_or_controls(ui, room);
        })
    }

    /// Returns the top and the bottom of what is left between the panels.
    fn upright(&mut self, context: &egui::Context, is_debugging: bool) -> [f32; 2] {
        let top = panel(context, "menu", Align2::LEFT_TOP, |ui| self.bar(ui)).bottom();
        let screen = context.content_rect();
        if is_debugging {
            return [top, screen.center().y];
        }
        let dock = panel(context, "dock", Align2::LEFT_BOTTOM, |ui| {
            self.menu_or_controls(ui, screen.height() * SHEET)
        });
        [top, dock.top()]
    }

    /// What a phone always shows.
    fn bar(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            let is_open =
                self.world.resource::<Menu>().is_open || self.world.resource::<DebugUi>().is_open;
            let button = egui::Button::new(if is_open { "Close" } else { "Menu" });
            if ui.add(button.selected(is_open)).clicked() {
                self.world.resource_mut::<Menu>().is_open = !is_open;
                self.world.resource_mut::<DebugUi>().is_open = false;
            }
            if self.scene.is_some() {
                self.pace(ui);
            }
        });
        (self.page.status)(self.world, ui);
    }

    fn menu_or_controls(&mut self, ui: &mut egui::Ui, room: f32) {
        let is_open = self.world.resource::<Menu>().is_open;
        ui.push_id(is_open, |ui| {
            scroll(ui, room, |ui| {
                if is_open {
                    self.scenes(ui);
                    self.extras(ui);
                    help::show(ui, &self.page);
                    // So that its buttons are in the same place in every scene.
                    ui.expand_to_include_y(ui.min_rect().top() + room);
                } else {
                    (self.page.controls)(self.world, ui);
                }
            })
        });
    }

    fn pace(&mut self, ui: &mut egui::Ui) {
        ui.spacing_mut().item_spacing.x = 3.0;
        pace::buttons(ui, &mut self.world.resource_mut());
    }

    fn scenes(&mut self, ui: &mut egui::Ui) {
        let (Some(scene), world) = (&self.scene, &mut *self.world) else {
            return;
        };
        scenes::buttons(ui, &mut world.resource_mut::<Scenes>(), scene);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            crate::saving::buttons(world, ui);
            scenes::new_button(ui, &mut world.resource_mut());
            let mut debug = world.resource_mut::<DebugUi>();
            let button = egui::Button::new("Debug UI").selected(debug.is_open);
            debug.is_open ^= ui.add(button).clicked();
        });
        scenes::question(ui, &mut world.resource_mut(), scene);
        crate::saving::news(world, ui);
    }

    fn extras(&mut self, ui: &mut egui::Ui) {
        ui.weak(self.page.story);
        (self.page.extras)(self.world, ui);
        let mut stage = self.world.resource_mut::<Stage>();
        if let top @ 1.. = stage.levels.saturating_sub(1) {
            ui.add(egui::Slider::new(&mut stage.level, 0..=top).text("Level"));
        }
        if let Some(mut is_solid) = self.scene.as_ref().map(|scene| scene.solid)
            && ui.checkbox(&mut is_solid, "Solid bodies").changed()
        {
            let mut commands = self.world.resource_mut::<SceneCommands>();
            commands.push(SceneCommand::Solid(is_solid));
        }
        ui.horizontal(|ui| {
            let mut stage = self.world.resource_mut::<Stage>();
            ui.checkbox(&mut stage.is_turning, "Turn the zone");
            ui.checkbox(&mut self.world.resource_mut::<Quality>().is_fine, "Shadows");
        });
    }
}

/// As high as its body, up to the room that there is.
fn scroll(ui: &mut egui::Ui, room: f32, body: impl FnOnce(&mut egui::Ui)) {
    let area = egui::ScrollArea::vertical().max_height(room);
    area.min_scrolled_height(room).show(ui, body);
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
