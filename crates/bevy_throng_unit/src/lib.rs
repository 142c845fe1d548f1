//! The units of a strategy game: a brain that carries out a queue of orders, and fights on the way.
//!
//! Spawn an agent with a [`Unit`], a `Weapon` and a `Faction`, and give groups a [`UnitOrder`] with
//! [`UnitOrders::command`]. A unit without an order attacks the foes that it sees, and goes back to where it
//! stood. With `Hearing` it also goes to see what has made a noise.

mod alerts;
mod command;
mod component;
mod duties;
mod fighting;
mod moved_cells;
mod order;
mod store;
mod think;
mod trail;

pub use command::UnitOrders;
pub use component::Unit;
pub use order::{GroupOrder, UnitOrder, UnitOrderEnded};

use bevy_app::prelude::*;
use bevy_throng_ability::combat::CombatPlugin;
use bevy_throng_core::{
    ThrongSystems::Sense,
    TickAppExt,
    brain::{BrainAppExt, Turn},
    state::StoreAppExt,
};

/// When it does its work, within a stage.
pub const TURN: Turn = Turn::BRAINS.then("units");

/// Runs [`Unit`]s. It adds [`CombatPlugin`] if the app lacks that.
pub struct UnitPlugin;

impl Plugin for UnitPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<CombatPlugin>() {
            app.add_plugins(CombatPlugin);
        }
        app.add_brain::<Unit>()
            .save_message::<UnitOrderEnded>()
            .add_observer(moved_cells::follow)
            .add_intake(TURN, |_| false, alerts::answer_hits)
            .add_turn(Sense, TURN, alerts::follow_noises)
            .add_think(TURN, (think::think, think::carry_out))
            .watch_component::<Unit>()
            .add_store::<store::UnitStore>();
    }
}
