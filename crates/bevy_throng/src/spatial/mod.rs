//! Who is near: an index of agents in blocks of 8 × 8 cells.
//!
//! Only agents that have a [`Faction`] are in it, and a [`Dead`] one is not. It is up to date in
//! every stage but `Act`, `Accept` and `Routes`, where steps just taken are still missing.

mod blocks;
mod index;
mod nearby;
mod record;

pub(crate) use blocks::{BlockBits, Blocks};
pub(crate) use index::SpatialIndex;
pub use nearby::{Nearby, Neighbor};

use crate::{
    state::StateAppExt,
    tick::{TickAppExt, Turn},
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use index::{refile_later, unfile_later};
use serde::{Deserialize, Serialize};

/// The side that an agent is on. It puts the agent in the spatial index.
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

/// Aggressive mobs of enemy factions attack this agent on sight. Players have it, and a game gives
/// it to their companions.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component)]
#[component(on_add = refile_later, on_remove = refile_later)]
#[require(Faction::PLAYERS)]
pub struct Provokes;

/// The agent has been [killed](crate::Orders::kill). Nobody sees or attacks it.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[reflect(Component)]
#[component(on_add = refile_later, on_remove = refile_later)]
#[non_exhaustive]
pub struct Dead;

pub(crate) fn build(app: &mut App) {
    app.init_resource::<SpatialIndex>()
        .add_intake(Turn::Spatial, index::refile)
        .add_store::<record::FactionStore>();
}
