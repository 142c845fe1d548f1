//! Blows, projectiles, health, buildings, gates, and walls that break.
//!
//! An agent strikes with the action [`Attack`], which sends [`Attacked`]. Each further part is optional. If the
//! attacker has a [`Weapon`], that deals a [`Blow`] or shoots one, and whoever it lands on is [`Hit`]. If that one
//! has [`Health`], it is hurt and in the end killed. A game with rules of its own reads either message.

mod attack;
mod breakable;
mod building;
mod cooldown;
mod gate;
mod health;
mod impact;
mod orders;
mod projectile;
mod storm;
mod weapon;

pub use attack::{Attack, Attacked};
pub use breakable::{Breached, Breakable, Wall};
pub use building::Building;
pub use gate::Gate;
pub use health::Health;
pub use impact::Hit;
pub use orders::CombatOrders;
pub use projectile::{Projectile, Projectiles};
pub use storm::{Advance, StormField, StormFields, StormGoal};
pub use weapon::{Blow, Missile, Weapon};

use crate::{kept::keep, sense::SensePlugin};
use bevy_app::prelude::*;
use bevy_throng_core::{
    ThrongSystems::{Act, FirstStep, Sense},
    TickAppExt,
    action::ActionAppExt,
    brain::{BrainAppExt, Turn},
    movement::Gateways,
    state::StoreAppExt,
};

/// When it does its work, within a stage.
pub const TURN: Turn = crate::sense::TURN.then("combat");

/// Runs attacks, projectiles, buildings and gates. It adds [`SensePlugin`] if the app lacks that.
pub struct CombatPlugin;

impl Plugin for CombatPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<SensePlugin>() {
            app.add_plugins(SensePlugin);
        }
        keep::<Health>(app);
        keep::<Weapon>(app);
        keep::<Building>(app);
        keep::<Gate>(app);
        keep::<Breakable>(app);
        app.add_action::<Attack>()
            .add_brain::<attack::Combat>()
            .init_resource::<cooldown::Recoveries>()
            .init_resource::<impact::Impacts>()
            .init_resource::<Projectiles>()
            .init_resource::<building::Footprints>()
            .init_resource::<gate::GateList>()
            .init_resource::<StormFields>()
            .save_message::<Attacked>()
            .save_message::<Hit>()
            .save_message::<Breached>()
            .add_observer(cooldown::thaw)
            .add_observer(health::restore_on_revival)
            .add_observer(building::note_revival)
            .add_observer(building::follow_cells)
            .add_observer(breakable::follow_cells)
            .add_observer(projectile::follow_cells)
            .add_intake(
                TURN,
                |world| impact::has_news(world) || building::has_news(world),
                (
                    breakable::follow_edits,
                    attack::strike,
                    impact::land,
                    building::take_room,
                ),
            )
            .add_intake(TURN.then("gates"), gate::has_news, gate::tell_movement)
            .add_intake(Gateways::TURN, |_| false, gate::tell_movement)
            .add_turn(Act, TURN, (attack::recover, cooldown::forget_old))
            .add_turn(Sense, TURN, storm::renew)
            .add_turn(FirstStep, TURN, projectile::fly)
            .add_store::<cooldown::RecoveryStore>()
            .add_store::<projectile::ProjectileStore>()
            .add_store::<storm::StormStore>();
    }
}
