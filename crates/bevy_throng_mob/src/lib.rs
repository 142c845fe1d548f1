//! The monster AI of a map server: aggro, leash, assist, loot, slaves, summons and respawns.
//!
//! Mobs move and attack through the same slots and routes as any agent. They use the `Sight`, `Hearing`,
//! `Weapon` and `Health` that they have. A game with rules of its own reads [`Attacked`], and answers with [`MobOrders::hit`] and
//! [`Orders::kill`](bevy_throng_core::Orders::kill).

mod alerts;
#[cfg(feature = "asset")]
mod asset;
mod blocking;
mod component;

mod decisions;
mod life;
mod loot;
mod moved_cells;
mod orders;
mod pass;
mod read;
mod record_v1;
mod restore;
mod saved_messages;
mod spawns;
mod species;
mod store;
mod think;
mod wakefulness;

#[cfg(feature = "asset")]
pub use asset::ZoneSpawns;
pub use bevy_throng_ability::combat::{Attack, Attacked};
pub use bevy_throng_core::life::Died;
pub use component::{Mob, Servant};
pub use decisions::TargetChanged;
pub use loot::{Loot, Looted};
pub use orders::MobOrders;
pub use read::{MobInfo, Mobs};
pub use spawns::{SpawnArea, SpawnList, SpawnsRefused};
pub use species::{Species, SpeciesAppExt, SpeciesList};
pub use wakefulness::{AlwaysAwake, Player, ThinkMode};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng_ability::combat::CombatPlugin;
use bevy_throng_core::{
    ThrongSystems::{FirstStep, Sense, Think},
    TickAppExt,
    brain::{BrainAppExt, Turn},
    state::{Frozen, StoreAppExt, Thawed},
};
use serde::{Deserialize, Serialize};

/// When it does its work, within a stage.
pub const TURN: Turn = Turn::BRAINS.then("mobs");

/// Runs [`Mob`]s, and loads `.species.ron` and `.spawns.ron` assets. It adds [`CombatPlugin`] if the app
/// lacks that.
pub struct MobPlugin;

impl Plugin for MobPlugin {
    fn build(&self, app: &mut App) {
        #[cfg(feature = "asset")]
        asset::build(app);
        if !app.is_plugin_added::<CombatPlugin>() {
            app.add_plugins(CombatPlugin);
        }
        app.add_observer(life::note_revival)
            .init_resource::<MobSettings>()
            .init_resource::<species::SpeciesTable>()
            .init_resource::<spawns::Spawns>()
            .init_resource::<life::Lives>()
            .init_resource::<loot::LootIndex>()
            .init_resource::<wakefulness::Wakefulness>()
            .add_brain::<Mob>()
            .add_observer(component::thaw)
            .add_observer(moved_cells::follow)
            .add_observer(loot::note_switch::<Frozen>)
            .add_observer(loot::note_switch::<Thawed>)
            .save_message::<TargetChanged>()
            .save_message::<Looted>()
            .add_model_message::<SpawnsRefused>()
            .add_intake(
                TURN,
                life::has_news,
                (
                    life::mourn,
                    life::take_in,
                    spawns::note_losses,
                    alerts::answer_hits,
                ),
            )
            .add_turn(FirstStep, TURN, blocking::turn_on_blockers)
            .add_turn(
                Sense,
                TURN,
                (
                    life::clear_corpses,
                    spawns::respawn,
                    loot::file,
                    wakefulness::survey,
                    alerts::follow_noises,
                ),
            )
            .add_turn(Think, TURN, (pass::think, decisions::carry_out))
            .watch_component::<AlwaysAwake>()
            .watch_component::<Player>()
            .watch_component::<Servant>()
            .watch_resource::<MobSettings>()
            .add_store::<store::MobStore>();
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
    /// Always empty. Settings that a game has stored have the list here.
    #[serde(default)]
    enemies: Vec<[u8; 2]>,
}

impl Default for MobSettings {
    fn default() -> Self {
        Self {
            think: ThinkMode::Zone,
            near_range: 16,
            presence_grid: true,
            enemies: Vec::new(),
        }
    }
}
