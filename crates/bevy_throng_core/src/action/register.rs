//! Adding a game's own actions to an app.

use super::{
    Action, Clip, Started, Stopped,
    kinds::{ActionKinds, Kind},
    table::ActionTable,
    table_hooks::TableHooks,
};
use crate::state::StoreAppExt;
use bevy_app::App;
use bevy_ecs::{prelude::*, system::ReadOnlySystem};

/// Adds [`Action`]s to an app.
pub trait ActionAppExt {
    /// Registers an action type, before or after the plugin is added. A second action of the same
    /// name, or a 65th slot, is logged as an error, and ordering that action then fails.
    fn add_action<A: Action>(&mut self) -> &mut Self;

    /// Registers what [`Criterion::Game`](super::Criterion::Game) asks about an agent. It runs once a tick
    /// for each task that names it. A second of the same name is logged as an error.
    fn add_condition<M, S>(&mut self, name: &'static str, condition: S) -> &mut Self
    where
        S: IntoSystem<In<Entity>, bool, M, System: ReadOnlySystem> + 'static;
}

impl ActionAppExt for App {
    fn add_condition<M, S>(&mut self, name: &'static str, condition: S) -> &mut Self
    where
        S: IntoSystem<In<Entity>, bool, M, System: ReadOnlySystem> + 'static,
    {
        let system = self.world_mut().register_system(condition);
        let mut kinds = self.world_mut().get_resource_or_init::<ActionKinds>();
        match kinds.condition(name) {
            Some(_) => {
                tracing::error!("the condition `{name}` cannot be added: another has that name")
            }
            None => kinds.conditions.push((name, system)),
        }
        self
    }

    fn add_action<A: Action>(&mut self) -> &mut Self {
        if self.world().contains_resource::<ActionTable<A>>() {
            return self;
        }

        let kind = Kind {
            name: A::NAME,
            slots: 0,
            clip: A::CLIP.map(Clip::new),
            is_death: false,
            table: Some(TableHooks::of::<A>()),
        };
        let mut kinds = self.world_mut().get_resource_or_init::<ActionKinds>();
        if let Err(cause) = kinds.add(kind, A::SLOTS) {
            tracing::error!("the action `{}` cannot be added: {cause}", A::NAME);
        }
        self.init_resource::<ActionTable<A>>()
            .save_message::<Started<A>>()
            .save_message::<Stopped<A>>()
    }
}
