//! Sight, fog of war, noise and memory.
//!
//! An agent with [`Sight`] sees within a round range, wherever `Grid::line_of_sight` is clear. [`Senses`]
//! answers what it sees, from any system or think. A [`Lookout`] and [`Hearing`] keep watch by themselves, and
//! send [`Noticed`]. A zone with [`FogOfWar`] keeps what each faction sees and has seen in [`Fog`].

mod fog;
mod fog_sheet;
mod fog_store;
mod fog_upkeep;
mod lookout;
mod moved_cells;
pub(crate) mod noise;
mod notice;
mod senses;
mod shadows;
mod sight;

pub use fog::{Fog, FogOfWar, FogView, Seen};
pub use lookout::Lookout;
pub use noise::{Hearing, Noise, SenseOrders};
pub use notice::{Clue, Notice, Noticed};
pub use senses::{Eye, Senses};
pub use sight::{Cone, Sight};

use crate::kept::keep;
use bevy_app::prelude::*;
use bevy_throng_core::{
    ThrongSystems::{FirstStep, Sense},
    TickAppExt,
    brain::Turn,
    state::StoreAppExt,
};

/// When it does its work, within a stage.
pub const TURN: Turn = Turn::SERVICES.then("senses");

/// Runs lookouts, noise and the fog of war.
pub struct SensePlugin;

impl Plugin for SensePlugin {
    fn build(&self, app: &mut App) {
        keep::<Sight>(app);
        keep::<Cone>(app);
        keep::<Lookout>(app);
        keep::<Hearing>(app);
        app.init_resource::<Fog>()
            .init_resource::<noise::Noises>()
            .save_message::<Noticed>()
            .add_observer(fog_upkeep::enlist)
            .add_observer(lookout::thaw)
            .add_observer(moved_cells::move_clues)
            .add_observer(moved_cells::move_fog)
            .add_intake(TURN, fog_upkeep::has_news, fog_upkeep::follow_maps)
            .add_turn(Sense, TURN, (lookout::look, noise::spread))
            // After the last steps, so that the fog fits the positions that a tick ends with.
            .add_turn(
                FirstStep,
                TURN,
                (sight::turn_cones, fog_upkeep::follow_viewers),
            )
            .add_store::<fog_store::FogStore>()
            .add_store::<noise::NoiseStore>();
    }
}
