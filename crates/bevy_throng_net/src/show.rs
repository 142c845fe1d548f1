//! A game's own components, shown to those who see their agent.

use crate::{
    watch::{WatchSystems, copy_component},
    wire::decode,
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::AfterTick;
use serde::{Serialize, de::DeserializeOwned};

/// Adds a game's own components to what clients see.
pub trait ShowAppExt {
    /// Sends this component of each agent to the clients that see it, and again when it changes. Call it
    /// with the same name on the server's worlds and on the client, whose puppets then get it. A game can
    /// show 255 components; another is logged as an error.
    fn show<C: Component + Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> &mut Self;
}

/// Inserts the component, or removes it for no bytes or for bytes of another type.
pub(crate) type Dress = fn(&mut EntityWorldMut, Option<&[u8]>);

pub(crate) fn dress<C: Component + DeserializeOwned>(
    puppet: &mut EntityWorldMut,
    bytes: Option<&[u8]>,
) {
    match bytes.and_then(decode::<C>) {
        Some(value) => _ = puppet.insert(value),
        None => _ = puppet.remove::<C>(),
    }
}

#[derive(Resource, Default)]
pub(crate) struct Shown(pub(crate) Vec<(&'static str, Dress)>);

impl ShowAppExt for App {
    fn show<C: Component + Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> &mut Self {
        let mut shown = self.world_mut().get_resource_or_init::<Shown>();
        let is_new = shown.0.iter().all(|known| known.0 != name);
        let Some(number) = u8::try_from(shown.0.len())
            .ok()
            .filter(|&number| is_new && number < u8::MAX)
        else {
            tracing::error!("`{name}` cannot be shown: its name is taken, or it is one too many");
            return self;
        };
        shown.0.push((name, dress::<C>));
        self.add_systems(
            AfterTick,
            copy_component::<C>(number).in_set(WatchSystems::Components),
        )
    }
}
