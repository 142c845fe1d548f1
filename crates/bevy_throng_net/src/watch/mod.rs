//! The part of a server that lives beside the agents: who watches, and what each is told.

mod atlas;
mod chart;
mod delivery;
#[cfg(feature = "job")]
mod items;
mod orders;
mod scenery;
mod seat;
mod shadow;

pub use orders::ClientOrder;
pub(crate) use shadow::copy_component;

use crate::{
    server::Conduct,
    show::Shown,
    wire::{LONGEST_PART, Reply},
};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_replicon::prelude::*;
use bevy_throng::{mob::Loot, prelude::*, sense::Fog};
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
        let things = scenery::file::<Loot>;
        #[cfg(feature = "place")]
        let things = (things, scenery::file::<Place>).chain();
        #[cfg(feature = "job")]
        let things = (things, items::follow).chain();
        app.init_resource::<Audience>()
            .init_resource::<Shown>()
            .init_resource::<Fog>()
            .init_resource::<shadow::Shadows>()
            .init_resource::<atlas::Atlas>()
            .init_resource::<scenery::Scenery>()
            .add_message::<ClientOrder<O>>()
            .add_systems(
                ThrongTick,
                orders::check::<O>.before(ThrongSystems::Commands),
            )
            .add_systems(
                AfterTick,
                (
                    (
                        atlas::follow_edits,
                        shadow::survey,
                        scenery::begin_tick,
                        (things, scenery::remember)
                            .chain()
                            .run_if(scenery::is_watched),
                    )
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
    /// cells of `avatar` on its level and the two beside it, or with heights on any. One that is shown stays so for two cells
    /// more. Loot, places and items are shown up to 15 cells further. The client may order the avatar and
    /// its party, and loses its seat when it or the avatar is gone. A load replaces every agent, so seat
    /// each client again after one.
    ///
    /// In a zone that has `FogOfWar` for the avatar's faction, it is shown only that faction and what the
    /// faction sees, and things and the map stay as the faction last saw them. No client is sent any route there.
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
        for (client, mut message) in self.outbox.drain(..) {
            let Some(mut conduct) = server.get_mut::<Conduct>(client) else {
                continue;
            };
            conduct.frames_sent += u32::from(matches!(message, Reply::Frame(_)));
            let mut send = |message| {
                let targets = SendTargets::Single(client.into());
                server.write_message(ToClients { targets, message });
            };
            if let Reply::Frame(bytes) = &mut message {
                let parts = bytes.chunks_exact(LONGEST_PART);
                let sent = parts.len() * LONGEST_PART;
                parts.for_each(|part| send(Reply::Part(part.into())));
                bytes.drain(..sent);
            }
            send(message);
        }
        self.seats.retain(|&client, seat| {
            let Some(mut conduct) = server.get_mut::<Conduct>(client) else {
                return false;
            };
            conduct.hand_over_orders(&mut seat.orders);
            (seat.unanswered, seat.is_resting) = (conduct.unanswered(), conduct.is_resting);
            true
        });
    }
}
