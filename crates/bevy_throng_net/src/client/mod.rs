//! A client: its connection, what it knows, and what it shows.

mod connection;
mod foresight;
mod gait;
mod playback;
mod props;
mod puppets;
mod replica;
mod script;
mod stagehand;

pub use connection::{Connection, Dial, LinkLost, Status};
pub use foresight::Course;
pub use puppets::{PuppetPlugin, Puppeteer, RemoteAgent};
pub use replica::{Replica, Seen};

use crate::wire::{self, Refusal};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_replicon::prelude::*;

/// Keeps the [`Connection`] and the [`Replica`]. It needs Bevy's `TimePlugin`, and adds `RepliconPlugins`
/// with custom authorisation unless the app has them.
pub struct ThrongClientPlugin;

impl Plugin for ThrongClientPlugin {
    fn build(&self, app: &mut App) {
        wire::build(app);
        let is_wanted = resource_exists::<Connection>;
        app.init_resource::<Replica>()
            .add_message::<Dial>()
            .add_message::<LinkLost>()
            .add_message::<Refusal>()
            .add_systems(
                PreUpdate,
                connection::listen
                    .run_if(is_wanted)
                    .after(ClientSystems::Receive),
            )
            .add_systems(
                PostUpdate,
                connection::speak
                    .run_if(is_wanted)
                    .before(ClientSystems::Send),
            );
    }
}
