//! Adding a game's own actions to an app.

use super::{
    Action, Clip, Started, Stopped,
    kinds::{ActionKinds, Kind},
    table::ActionTable,
    table_hooks::TableHooks,
};
use crate::state::StoreAppExt;
use bevy_app::App;

/// Adds [`Action`]s to an app.
pub trait ActionAppExt {
    /// Registers an action type, before or after the plugin is added. A second action of the same
    /// name, or a 65th slot, is logged as an error, and ordering that action then fails.
    fn add_action<A: Action>(&mut self) -> &mut Self;
}

impl ActionAppExt for App {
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
