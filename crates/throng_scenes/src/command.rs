//! What a player can do. Commands name agents and zones by their lasting ids, so a replay can
//! record them.

use crate::{
    ActiveScene, ColonyCommand, Furniture, HeroCommand, Rules, SiegeCommand, Village, colony,
    dungeon, march::form_up, siege, wander,
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    mob::{MobSettings, ThinkMode},
    nav::MapId,
    prelude::*,
    state::ModelId,
};
use serde::{Deserialize, Serialize};

/// One thing that a player does. A command that the running scene does not know is ignored.
// Saves hold the position of a variant, so new ones go last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SceneCommand {
    /// Wander: spawns or despawns wanderers until there are this many.
    SetAgents(u64),
    /// The same as [`FormUp`](Self::FormUp) in a blob.
    March(Vec<AgentId>, Cell),
    /// Fills an area of a zone with terrain.
    Paint(MapId, Area, Terrain),
    /// Village: rings or silences the bell. It stops by itself after 25 seconds.
    Alarm(bool),
    /// Village: builds a place on a cell.
    BuildPlace(Furniture, Cell),
    /// Village: removes the places on a cell.
    RemovePlace(Cell),
    /// Dungeon: steers the hero.
    Hero(HeroCommand),
    /// Dungeon: switches the presence grid.
    PresenceGrid(bool),
    /// Dungeon: sets which mobs think hard.
    Think(ThinkMode),
    /// Starts the scene again.
    Restart,
    /// These agents run to a formation on a cell, and then take up what they did before.
    FormUp(Vec<AgentId>, Cell, Formation),
    /// Makes all agents take up room, or none.
    Solid(bool),
    /// Colony: plans, drafts and the like.
    Colony(ColonyCommand),
    /// Siege: building, and orders to squads.
    Siege(SiegeCommand),
}

/// Takes a player's commands. The next tick carries them out.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct SceneCommands(pub(crate) Vec<SceneCommand>);

impl Saved for SceneCommands {
    const NAME: &'static str = "commands";
    const IS_HASHED: bool = false;
}

impl SceneCommands {
    /// Adds a command.
    pub fn push(&mut self, command: SceneCommand) {
        self.0.push(command);
    }

    /// Whether none waits for a tick.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes them out, on a client that runs no scene itself.
    pub fn drain(&mut self) -> impl Iterator<Item = SceneCommand> {
        self.0.drain(..)
    }
}

pub(crate) fn carry_out(
    mut queue: ResMut<SceneCommands>,
    mut scene: ResMut<ActiveScene>,
    mut village: Option<ResMut<Village>>,
    places: Query<(Entity, &Place, &ModelId)>,
    mut mob_settings: ResMut<MobSettings>,
    agents: Agents,
    zones: Res<Zones>,
    mut orders: Orders,
    mut commands: Commands,
) {
    for command in queue.0.drain(..) {
        match command {
            SceneCommand::SetAgents(count) if scene.config.rules == Rules::Wander => {
                let seed = scene.rng.below(u32::MAX).into();
                commands.run_system_cached_with(wander::resize, (count, seed));
            }
            SceneCommand::March(ids, goal) => form_up(&agents, &mut orders, &ids, March::to(goal)),
            SceneCommand::FormUp(ids, goal, formation) => {
                form_up(
                    &agents,
                    &mut orders,
                    &ids,
                    March::to(goal).formation(formation),
                );
            }
            SceneCommand::Paint(map, area, terrain) => {
                if let Some(zone) = zones.zone(map) {
                    orders.edit(zone, MapEdit::Fill(area, terrain));
                }
            }
            SceneCommand::Alarm(rings) => {
                village.iter_mut().for_each(|village| village.ring(rings))
            }
            SceneCommand::BuildPlace(kind, cell) if village.is_some() => {
                let zones = zones.iter().filter(|(_, grid)| grid.size().contains(cell));
                zones.for_each(|(zone, _)| _ = commands.spawn(kind.place(zone, cell)));
            }
            SceneCommand::RemovePlace(cell) => {
                let mut here: Vec<_> = places
                    .iter()
                    .filter(|(_, place, _)| place.cell == cell)
                    .collect();
                here.sort_by_key(|&(.., id)| id);
                here.into_iter()
                    .for_each(|(place, ..)| commands.entity(place).try_despawn());
            }
            SceneCommand::Hero(command) if scene.config.rules == Rules::Dungeon => {
                commands.run_system_cached_with(dungeon::steer, command);
            }
            SceneCommand::Colony(command) if scene.config.rules == Rules::Colony => {
                commands.run_system_cached_with(colony::obey, command);
            }
            SceneCommand::Siege(command) if scene.config.rules == Rules::Siege => {
                commands.run_system_cached_with(siege::obey, command);
            }
            SceneCommand::PresenceGrid(is_on) => mob_settings.presence_grid = is_on,
            SceneCommand::Think(mode) => mob_settings.think = mode,
            SceneCommand::Solid(is_on) => {
                scene.config.solid = is_on;
                commands.run_system_cached(crate::solidity::apply);
            }
            SceneCommand::Restart => {
                let config = scene.config.clone();
                // Its map file may have gone since. The old scene then goes on.
                commands.queue(move |world: &mut World| _ = crate::set_up(world, &config));
            }
            _ => {}
        }
    }
}

pub(crate) fn build(app: &mut App) {
    let carry_out = carry_out.run_if(resource_exists::<ActiveScene>);
    app.init_resource::<SceneCommands>()
        .save_resource::<SceneCommands>()
        .add_systems(ThrongTick, carry_out.in_set(ThrongSystems::Commands));
}
