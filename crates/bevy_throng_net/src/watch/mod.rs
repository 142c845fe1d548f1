//! The part of a server that lives beside the agents: who watches, and what each is told.

mod atlas;
mod orders;
mod seat;
mod shadow;

pub use orders::ClientOrder;
pub(crate) use shadow::copy_component;

use crate::{server::Conduct, show::Shown, wire::Reply};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_replicon::prelude::*;
use bevy_throng::prelude::*;
use seat::Seat;
use serde::de::DeserializeOwned;
use std::{collections::BTreeMap, marker::PhantomData};

/// Adds the [`Audience`] to a world that has `ThrongPlugins`. `O` is the type of its clients' orders,
/// which come as [`ClientOrder`]s.
pub struct WatchPlugin<O>(PhantomData<fn() -> O>);

impl<O> Default for WatchPlugin<O> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum WatchSystems {
    Components,
}

impl<O: DeserializeOwned + Send + Sync + 'static> Plugin for WatchPlugin<O> {
    fn build(&self, app: &mut App) {
        app.init_resource::<Audience>()
            .init_resource::<Shown>()
            .init_resource::<shadow::Shadows>()
            .init_resource::<atlas::Atlas>()
            .add_message::<ClientOrder<O>>()
            .add_systems(
                ThrongTick,
                orders::check::<O>.before(ThrongSystems::Commands),
            )
            .add_systems(
                AfterTick,
                (
                    (atlas::follow_edits, shadow::survey)
                        .chain()
                        .before(WatchSystems::Components),
                    seat::write_frames.after(WatchSystems::Components),
                ),
            );
    }
}

/// The clients that watch this world. It is no part of the model.
#[derive(Resource, Default)]
pub struct Audience {
    seats: BTreeMap<Entity, Seat>,
    outbox: Vec<(Entity, Reply)>,
}

impl Audience {
    /// The furthest that a client sees.
    pub const MAX_RANGE: u16 = 256;

    /// Shows a client, by the entity of its [`Session`](crate::Session), every agent within `range`
    /// cells of `avatar` on its level and the two beside it. One that is shown stays so for two cells
    /// more. The client may order the avatar and its party, and loses its seat when either is gone.
    pub fn seat(&mut self, client: Entity, avatar: Entity, range: u16) {
        self.seats
            .insert(client, Seat::new(avatar, range.min(Self::MAX_RANGE)));
    }

    /// Stops showing a client anything.
    pub fn unseat(&mut self, client: Entity) {
        self.seats.remove(&client);
    }

    /// Each seated client, with its avatar.
    pub fn seats(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.seats
            .iter()
            .map(|(&client, seat)| (client, seat.avatar))
    }

    /// Fetches orders from the world that has [`ThrongServerPlugin`](crate::ThrongServerPlugin), and
    /// gives it the frames to send. Call it before and after each tick, unless that is this very world.
    pub fn relay(&mut self, server: &mut World) {
        self.seats.retain(|&client, seat| {
            let conduct = server.get_mut::<Conduct>(client);
            conduct
                .map(|mut conduct| conduct.hand_over_orders(&mut seat.orders))
                .is_some()
        });
        for (client, message) in self.outbox.drain(..) {
            if let Some(mut conduct) = server.get_mut::<Conduct>(client) {
                conduct.frames_sent += u32::from(matches!(message, Reply::Frame(_)));
                let targets = SendTargets::Single(client.into());
                server.write_message(ToClients { targets, message });
            }
        }
    }
}
