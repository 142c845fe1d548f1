//! The monster AI of a map server: aggro, leash, assist, loot, slaves, summons and respawns.
//!
//! Mobs move and attack through the same slots and routes as any agent. Health, damage and drops
//! are the game's: it reads [`Attacked`], and answers with [`Orders::hit`](crate::Orders::hit) and
//! [`Orders::kill`](crate::Orders::kill).

#[cfg(feature = "asset")]
mod asset;
mod attack;
mod blocking;
mod carried;
mod component;
mod cooldown;
mod decisions;
mod life;
mod loot;
mod pass;
mod read;
mod record_v1;
mod restore;
mod spawns;
mod species;
mod store;
mod think;
mod wakefulness;

#[cfg(feature = "asset")]
pub use asset::ZoneSpawns;
pub use attack::{Attack, Attacked};
pub use component::{Mob, Servant};
pub use decisions::TargetChanged;
pub use life::Died;
pub use loot::{Loot, Looted};
pub use read::{MobInfo, Mobs};
pub use spawns::{SpawnArea, SpawnList, SpawnsRefused};
pub use species::{Species, SpeciesAppExt, SpeciesList};
pub use wakefulness::{AlwaysAwake, Player, ThinkMode};

use crate::{
    action::custom::OwnActionAppExt,
    brain::BrainAppExt,
    spatial::Faction,
    state::{Frozen, LargeStoreAppExt, StoreAppExt, Thawed},
    tick::{
        CoreAppExt,
        ThrongSystems::{Act, FirstStep, Sense, Think},
        TickAppExt, Turn,
    },
};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

const TURN: Turn = Turn(1_300);

/// Runs [`Mob`]s, and loads `.species.ron` and `.spawns.ron` assets.
pub struct MobPlugin;

impl Plugin for MobPlugin {
    fn build(&self, app: &mut App) {
        #[cfg(feature = "asset")]
        asset::build(app);
        app.add_own_action::<Attack>()
            .add_own_action::<life::Die>()
            .init_resource::<MobSettings>()
            .init_resource::<species::Bestiary>()
            .init_resource::<spawns::Spawns>()
            .init_resource::<life::Lives>()
            .init_resource::<loot::LootIndex>()
            .init_resource::<wakefulness::Wakefulness>()
            .init_resource::<cooldown::Recoveries>()
            .add_observer(cooldown::thaw)
            .add_brain::<Mob>()
            .add_observer(component::thaw)
            .add_observer(loot::note_switch::<Frozen>)
            .add_observer(loot::note_switch::<Thawed>)
            .add_own_message::<Attacked>()
            .add_own_message::<TargetChanged>()
            .add_own_message::<Died>()
            .add_own_message::<Looted>()
            .add_own_message::<SpawnsRefused>()
            .add_intake(
                TURN,
                life::has_news,
                (life::take_in, spawns::note_losses, attack::strike),
            )
            .add_turn(Act, TURN, (attack::recover, cooldown::forget_old))
            .add_turn(FirstStep, Turn::FIRST, blocking::declare_enemies)
            .add_turn(FirstStep, TURN, blocking::turn_on_blockers)
            .add_store::<cooldown::RecoveryStore>()
            .add_turn(
                Sense,
                TURN,
                (
                    life::clear_corpses,
                    spawns::respawn,
                    loot::file,
                    wakefulness::survey,
                ),
            )
            .add_turn(Think, TURN, (pass::think, decisions::carry_out))
            .add_large_store::<store::MobStore>();
        carried::build(app);
    }
}

/// What a game can change between ticks.
#[derive(Resource, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MobSettings {
    /// Who thinks hard.
    pub think: ThinkMode,
    /// How near a player keeps a mob awake in [`ThinkMode::Near`]; 16 cells.
    pub near_range: u16,
    /// Whether a mob skips its scan where the presence grid is empty. It changes only the cost.
    #[serde(skip)]
    pub presence_grid: bool,
    /// Sorted, and both ways round.
    enemies: Vec<(Faction, Faction)>,
}

impl Default for MobSettings {
    fn default() -> Self {
        Self {
            think: ThinkMode::Zone,
            near_range: 16,
            presence_grid: true,
            enemies: vec![
                (Faction::PLAYERS, Faction::MOBS),
                (Faction::MOBS, Faction::PLAYERS),
            ],
        }
    }
}

impl MobSettings {
    /// Makes two factions enemies or not. By default, players and mobs are. Enemies that are
    /// [`Solid`](crate::movement::Solid) block each other.
    pub fn set_enemies(&mut self, a: Faction, b: Faction, are_enemies: bool) {
        self.enemies
            .retain(|&pair| pair != (a, b) && pair != (b, a));
        self.enemies
            .extend([(a, b), (b, a)].into_iter().filter(|_| are_enemies));
        self.enemies.sort_unstable();
        self.enemies.dedup();
    }

    /// Whether two factions are enemies.
    #[inline]
    pub fn are_enemies(&self, a: Faction, b: Faction) -> bool {
        self.enemies.contains(&(a, b))
    }
}
