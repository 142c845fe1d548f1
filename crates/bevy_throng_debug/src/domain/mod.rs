//! A window on a domain: its graph with the crowd in it, and its text.

mod graph;
mod text;

use crate::{DebugUi, widgets::section};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::prelude::*;

#[derive(Resource, Default)]
pub(crate) struct DomainWindow {
    shows_text: bool,
    /// A task and one of its methods, to which the text should scroll.
    sought: Option<[String; 2]>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<DomainWindow>();
}

/// Opens the domain of the selected agent, or else of the first agent that has one.
pub(crate) fn switch(
    InMut(ui): InMut<egui::Ui>,
    mut debug: ResMut<DebugUi>,
    (minds, all): (Query<&Mind>, Minds),
) {
    if ui
        .selectable_label(debug.domain.is_some(), "Domain")
        .clicked()
    {
        let mind = debug
            .selected
            .and_then(|agent| minds.get(agent).ok())
            .or_else(|| minds.iter().next());
        let name = mind
            .map(Mind::domain)
            .or_else(|| all.domains().next().map(Domain::name));
        debug.domain = name.filter(|_| debug.domain.is_none()).map(String::from);
    }
}

pub(crate) fn show(world: &mut World, context: &egui::Context) {
    if world.resource::<DebugUi>().domain.is_none() {
        return;
    }
    let screen = context.content_rect().shrink(10.0);
    egui::Window::new("domain")
        .title_bar(false)
        .fade_in(false)
        .default_pos(screen.left_top())
        .default_size(egui::vec2(880.0, 560.0).min(screen.size()))
        .constrain_to(screen)
        .show(context, |ui| {
            section(world, ui, heading);
            match world.resource::<DomainWindow>().shows_text {
                true => section(world, ui, text::show),
                false => section(world, ui, graph::show),
            }
        });
}

fn heading(
    InMut(ui): InMut<egui::Ui>,
    mut debug: ResMut<DebugUi>,
    mut window: ResMut<DomainWindow>,
    minds: Minds,
) {
    ui.horizontal(|ui| {
        let menu = egui::ComboBox::from_id_salt("domain")
            .selected_text(debug.domain.clone().unwrap_or_default());
        menu.show_ui(ui, |ui| {
            for domain in minds.domains() {
                ui.selectable_value(&mut debug.domain, Some(domain.name().into()), domain.name());
            }
        });
        ui.selectable_value(&mut window.shows_text, false, "Graph");
        ui.selectable_value(&mut window.shows_text, true, "Text");
        if ui.button("Close").clicked() {
            debug.domain = None;
        }
    });
}
