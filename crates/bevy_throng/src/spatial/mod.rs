//! Who is near: an index of agents in blocks of 8 × 8 cells.
//!
//! [`Nearby`] finds every agent that is neither [`Dead`] nor frozen. Those without a [`Faction`] are
//! filed only once a game has asked for them, so a game that never does pays nothing. [`Interest`] needs
//! no index, and also finds the dead.

mod blocks;
mod index;
mod interest;
mod list;
mod nearby;
mod record_v1;
mod solids;
mod store;

pub(crate) use blocks::{BlockBits, Blocks};
use index::SpatialIndex;
pub use interest::{Interest, Sighting, Survey};
pub use nearby::{Nearby, Neighbor};

use crate::{
    state::{Frozen, StoreAppExt, Thawed},
    tick::{
        CoreAppExt,
        ThrongSystems::{Act, Routes},
        TickAppExt, Turn,
    },
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use index::{refile_later, unfile_later};
use serde::{Deserialize, Serialize};

const TURN: Turn = Turn(600);

/// The side that an agent is on. One that has none counts as [`NEUTRAL`](Self::NEUTRAL).
#[derive(
    Component,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Reflect,
    Serialize,
    Deserialize,
)]
#[reflect(Component)]
#[component(immutable, on_insert = refile_later, on_remove = unfile_later)]
pub struct Faction(pub u8);

impl Faction {
    /// Players, with their companions and summons.
    pub const PLAYERS: Self = Self(0);
    /// Their enemies.
    pub const MOBS: Self = Self(1);
    /// Nobody's enemy; the default.
    pub const NEUTRAL: Self = Self(2);
}

impl Default for Faction {
    fn default() -> Self {
        Self::NEUTRAL
    }
}

/// Counts the agent in the presence grid, which tells at a glance whether a scan could find one like
/// it. It marks the few that others look out for, such as players and their companions.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component)]
#[component(on_add = refile_later, on_remove = refile_later)]
#[require(Faction::PLAYERS)]
pub struct Provokes;

/// The agent has been killed, and is out of the index.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[reflect(Component)]
#[component(on_add = refile_later, on_remove = refile_later, clone_behavior = Ignore)]
#[non_exhaustive]
pub struct Dead;

pub(crate) fn build(app: &mut App) {
    solids::build(app);
    app.init_resource::<SpatialIndex>()
        .add_observer(index::refile_on::<Frozen>)
        .add_observer(index::refile_on::<Thawed>)
        .add_intake(TURN, index::is_outdated, index::refile)
        .add_turn(Act, TURN, index::follow_steps)
        .add_settling_turn(Routes, TURN, index::follow_steps)
        .add_store::<store::FactionStore>();
}
