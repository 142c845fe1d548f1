//! Who is near: an index of agents in blocks of 8 × 8 cells.
//!
//! [`Nearby`] finds every agent that is neither [`Dead`] nor frozen. Those without a [`Faction`] are
//! filed only once a game has asked for them, so a game that never does pays nothing. [`Interest`] needs
//! no index, and also finds the dead.

mod blocks;
mod factions;
mod index;
mod interest;
mod list;
mod nearby;
mod record_v1;
mod solids;
mod store;

pub use crate::agent::{Enmity, Faction};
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
pub use blocks::{BlockBits, Blocks};
use index::{SpatialIndex, refile_later};
pub use interest::{Interest, Sighting, Survey};
pub use nearby::{Nearby, Neighbor};

const TURN: Turn = Turn::SPATIAL;

/// Counts the agent in the presence grid, which tells at a glance whether a scan could find one like
/// it. It marks the few that others look out for, such as players and their companions.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[type_path = "bevy_throng::spatial"]
#[reflect(Component)]
#[component(on_add = refile_later, on_remove = refile_later)]
#[require(Faction::PLAYERS)]
pub struct Provokes;

/// The agent has been killed, and is out of the index.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_throng::spatial"]
#[reflect(Component)]
#[component(on_add = solids::set_dead::<true>, on_remove = solids::set_dead::<false>, clone_behavior = Ignore)]
#[non_exhaustive]
pub struct Dead;

pub(crate) fn build(app: &mut App) {
    solids::build(app);
    app.init_resource::<SpatialIndex>()
        .init_resource::<Enmity>()
        .add_observer(index::file_member)
        .add_observer(index::unfile_later)
        .add_observer(index::refile_on::<Frozen>)
        .add_observer(index::refile_on::<Thawed>)
        .add_intake(TURN, index::is_outdated, index::refile)
        .add_turn(Act, TURN, index::follow_steps)
        .add_settling_turn(Routes, TURN, index::follow_steps)
        .watch_component::<Faction>()
        .watch_component::<Dead>()
        .watch_component::<Provokes>()
        .watch_resource::<Enmity>()
        .add_store::<store::EnmityStore>()
        .add_store::<store::FactionStore>();
}
