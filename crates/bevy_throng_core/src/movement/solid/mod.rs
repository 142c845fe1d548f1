//! Agents that take up room.
//!
//! Their steps wait for one pass at the end of the tick. It takes the free ones in parallel, and then
//! resolves the others one by one, in order of rank.

mod barred;
mod bend;
mod component;
mod conflicts;
mod crossings;
mod crowded_goals;
mod detour;
pub(crate) mod floor;
mod free_steps;
mod giving_way;
mod jams;
mod knock_back;
mod knots;
mod making_way;
pub(crate) mod placing;
mod pushing;
mod puzzle;
mod questions;
pub(super) mod rank;
mod read;
mod record_v1;
mod record_v2;
mod record_v3;
mod set_cell;
mod sidestep;
pub(super) mod stance;
mod store;
mod trading;

pub(crate) use component::SolidFlags;
pub use component::{Solid, SolidSettings, Standoffs};
pub use read::Crowd;

use super::scratch::Walks;
use crate::{
    diagnostics::Counters,
    state::StoreAppExt,
    tick::{ThrongSystems::FirstStep, TickAppExt, Turn, take_in},
};
use bevy_app::App;
use bevy_ecs::prelude::*;

pub(super) fn build(app: &mut App) {
    let steps = (
        free_steps::take_free_steps,
        conflicts::resolve_conflicts,
        count,
        super::walk::publish,
        take_in,
    );
    app.init_resource::<SolidSettings>()
        .init_resource::<Standoffs>()
        .init_resource::<knots::Knots>()
        .add_turn(FirstStep, Turn::MOVEMENT, steps)
        .watch_component::<Solid>()
        .watch_resource::<SolidSettings>()
        .add_store::<store::SolidStore>();
}

fn count(mut walks: ResMut<Walks>, mut counters: ResMut<Counters>) {
    if !walks.floors.is_empty() {
        let sidesteps = walks
            .threads
            .iter_mut()
            .map(|own| std::mem::take(&mut own.solids.sidesteps));
        counters.add("sidesteps", sidesteps.sum());
    }
}
