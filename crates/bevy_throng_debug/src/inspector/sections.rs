//! The sections that a game adds to the inspector.

use crate::{DebugUi, widgets::fold};
use bevy::{ecs::system::SystemId, prelude::*};
use bevy_egui::egui;

type Input = (InMut<'static, egui::Ui>, In<Entity>);

/// Adds to the inspector.
pub trait InspectorAppExt {
    /// Adds a section under a title, for the agents that have the component `C`. The system draws
    /// it for the selected agent. It should only read the model.
    ///
    /// ```
    /// # use {bevy::prelude::*, bevy_egui::egui, bevy_throng_debug::InspectorAppExt};
    /// #[derive(Component)]
    /// struct Gold(u32);
    ///
    /// fn show_gold((InMut(ui), In(agent)): (InMut<egui::Ui>, In<Entity>), purses: Query<&Gold>) {
    ///     if let Ok(Gold(coins)) = purses.get(agent) {
    ///         ui.label(format!("{coins} coins"));
    ///     }
    /// }
    ///
    /// App::new().add_inspector_section::<Gold, _>("Purse", show_gold);
    /// ```
    fn add_inspector_section<C: Component, M>(
        &mut self,
        title: &'static str,
        system: impl IntoSystem<Input, (), M> + 'static,
    ) -> &mut Self;
}

impl InspectorAppExt for App {
    fn add_inspector_section<C: Component, M>(
        &mut self,
        title: &'static str,
        system: impl IntoSystem<Input, (), M> + 'static,
    ) -> &mut Self {
        let section = Section {
            title,
            applies: |world, agent| world.get::<C>(agent).is_some(),
            system: self.register_system(system),
        };
        self.world_mut()
            .get_resource_or_init::<Sections>()
            .0
            .push(section);
        self
    }
}

#[derive(Clone, Copy)]
struct Section {
    title: &'static str,
    applies: fn(&World, Entity) -> bool,
    system: SystemId<Input>,
}

#[derive(Resource, Clone, Default)]
struct Sections(Vec<Section>);

pub(super) fn show(world: &mut World, ui: &mut egui::Ui) {
    let sections = world.get_resource::<Sections>().cloned();
    let Some((Sections(sections), agent)) = sections.zip(world.resource::<DebugUi>().selected)
    else {
        return;
    };
    for Section {
        title,
        applies,
        system,
    } in sections
    {
        if applies(world, agent) {
            fold(ui, title, |ui| {
                if let Err(error) = world.run_system_with(system, (&mut *ui, agent)) {
                    ui.label(error.to_string());
                }
            });
        }
    }
}
