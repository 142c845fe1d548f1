//! The rules and maps of the demo scenes, written on the public API of `bevy_throng` alone.
//! Nothing here draws: the demo gives each [`Role`] its looks.
//!
//! It serves the binaries, so its Rust API may change in any version.

mod colony;
mod command;
mod config;
mod dungeon;
mod flags;
mod headless;
mod hills;
mod map_flags;
mod maps;
mod march;
mod realm;
mod replay;
mod scene_v1;
mod scene_v2;
mod siege;
mod solidity;
mod village;
mod wander;

pub use colony::{
    Advice, Colony, ColonyCommand, ColonyNews, Estimate, Fate, GOODS, HUNGER, Holdup, Labour, Mark,
    Marks, News, Refusal, Snag, Standing, Survey, Surveyor, TRADES, colonist_name, counted,
};
pub use command::{SceneCommand, SceneCommands};
pub use config::{Rules, SceneConfig, SceneError};
pub use dungeon::{Adventurer, Dungeon, Health, HeroCommand, SPELL_RANGE};
pub use flags::SceneFlags;
pub use headless::{empty_app, every_core, finish_headless, headless_app, task_pools};
pub use hills::TOWN_SETTINGS;
pub use map_flags::MapFlags;
pub use maps::level_meshes;
pub use realm::{Realm, command_guest, spawn_guest};
pub use replay::{Difference, Playback, Recorder};
pub use siege::{Siege, SiegeCommand, SiegeEnd, SquadOrder, Work};
pub use village::{Furniture, Village};
pub use wander::Plot;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    mob::MobSettings,
    nav::formats::{FileError, MapWorld},
    prelude::*,
    state::{LoadError, ModelId, OldData},
};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The rules of every scene. Add it after `ThrongPlugins`, then call [`start_scene`].
pub struct ScenesPlugin;

impl Plugin for ScenesPlugin {
    fn build(&self, app: &mut App) {
        app.save_resource::<ActiveScene>().save_component::<Role>();
        command::build(app);
        replay::build(app);
        march::build(app);
        solidity::build(app);
        wander::build(app);
        village::build(app);
        dungeon::build(app);
        colony::build(app);
        siege::build(app);
    }
}

/// The scene that is running.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct ActiveScene {
    /// What it was started with.
    pub config: SceneConfig,
    rng: ThrongRng,
}

impl Saved for ActiveScene {
    const NAME: &'static str = "scene";
    // The config has settings that change only the cost.
    const IS_HASHED: bool = false;
    const VERSION: u32 = 3;

    fn migrate(old: OldData) -> Result<Self, String> {
        match old.version() {
            1 => old.read::<scene_v1::SceneV1>().map(Self::from),
            2 => old.read::<scene_v2::SceneV2>().map(Self::from),
            version => Err(format!("it has version {version}")),
        }
    }
}

/// What an agent is in its scene. Plain wanderers have none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// An inhabitant of the village.
    Villager,
    /// The player that the demo lets the user steer.
    Hero,
    /// A scripted player.
    Player,
    /// A player's companion.
    Companion,
    /// A player's summoned creature.
    Summon,
    /// Harmless until it is hit.
    Grazer,
    /// Attacks on sight.
    Hunter,
    /// Calls its kind when it attacks.
    PackBeast,
    /// Picks up what others drop.
    Looter,
    /// The master of the last zone.
    Boss,
    /// One of the boss's slaves.
    Minion,
    /// A worker of the colony.
    Colonist,
    /// Raids the colony.
    Wolf,
    /// Shoots from behind the rampart.
    Archer,
    /// Holds a breach.
    Swordsman,
    /// Throws stones.
    Tower,
    /// A cell of the town's gates.
    Gate,
    /// What the horde has come for.
    Keep,
    /// One of the horde.
    Ghoul,
    /// A giant among them.
    Brute,
}

impl Saved for Role {
    const NAME: &'static str = "role";
}

/// Despawns the running scene and sets up another. After an error the old one goes on.
pub fn start_scene(world: &mut World, config: &SceneConfig) -> Result<(), SceneError> {
    set_up(world, config)?;
    replay::note_start(world, config);
    Ok(())
}

/// Puts a saved scene in place of the running one. After an error the old one goes on.
pub fn load_scene(world: &mut World, path: &Path) -> Result<(), SceneError> {
    let restored = restore_scene(world, &Save::read(path)?);
    Ok(restored.map_err(|error| FileError::new(error).in_file(path))?)
}

/// The same from a save that is no file.
pub fn restore_scene(world: &mut World, save: &Save) -> Result<(), LoadError> {
    let tick = world.resource::<TickClock>().tick();
    let previous = world.get_resource::<ActiveScene>().cloned();
    save.load_world(world)?;
    // A save's plans hold only with its domain, and only the save tells which that is.
    let range = world
        .get_resource::<ActiveScene>()
        .map(|scene| scene.config.range);
    if range.is_some_and(|range| wander::set_range(world, range)) {
        save.load_world(world)?;
    }
    // A save that was made before any scene leaves one to go back to.
    if let Some(previous) = previous.filter(|_| !world.contains_resource::<ActiveScene>()) {
        world.insert_resource(previous);
    }
    // A save that is older than the colony says nothing of it.
    if world
        .get_resource::<ActiveScene>()
        .is_none_or(|scene| scene.config.rules != Rules::Colony)
    {
        world.remove_resource::<Colony>();
    }
    if world
        .get_resource::<ActiveScene>()
        .is_none_or(|scene| scene.config.rules != Rules::Siege)
    {
        world.remove_resource::<Siege>();
    }
    if let Some(scene) = world.get_resource::<ActiveScene>() {
        let is_on = scene.config.presence_grid;
        world.resource_mut::<MobSettings>().presence_grid = is_on;
    }
    replay::note_load(world, tick, save);
    Ok(())
}

/// Saves the running scene.
pub fn save_scene(world: &mut World, path: &Path) -> Result<(), SceneError> {
    let save = Save::of_world(world).map_err(|error| FileError::new(error).in_file(path))?;
    Ok(save.write(path)?)
}

fn set_up(world: &mut World, config: &SceneConfig) -> Result<(), SceneError> {
    set_up_with(world, config, |world, map, rng| {
        dungeon::start(world, config, map, rng)
    })
}

fn set_up_with(
    world: &mut World,
    config: &SceneConfig,
    start_dungeon: impl FnOnce(&mut World, Option<Grid>, &mut ThrongRng),
) -> Result<(), SceneError> {
    config.check()?;
    let map = match &config.map {
        Some(path) => Some(maps::read(path, config)?),
        None => config.check_memory(None).map(|()| None)?,
    };
    let mut parts = world.query_filtered::<Entity, Or<(With<Agent>, With<ModelId>)>>();
    for part in parts.iter(world).collect::<Vec<_>>() {
        let _ = world.try_despawn(part);
    }
    if let Some(mut history) = world.get_resource_mut::<bevy_throng::save::History>() {
        history.clear();
    }
    let mut rng = ThrongRng::new(config.seed, u64::MAX);
    world.remove_resource::<ActiveScene>();
    world.remove_resource::<Village>();
    world.remove_resource::<Dungeon>();
    world.remove_resource::<Siege>();
    world.remove_resource::<Colony>();
    let only = |map: Option<MapWorld>| Some(map?.maps.pop()?.grid);
    match config.rules {
        Rules::Dungeon => start_dungeon(world, only(map), &mut rng),
        Rules::Colony => colony::start(world, config, only(map), &mut rng),
        Rules::Siege => siege::start(world, config, only(map), &mut rng),
        Rules::Village => village::start(world, config, only(map), &mut rng),
        Rules::Hills => hills::start(world, config, only(map), &mut rng),
        Rules::Wander => wander::start(world, config, map, &mut rng),
    }
    let config = config.clone();
    world.insert_resource(ActiveScene { config, rng });
    let _ = world.run_system_cached(solidity::apply);
    Ok(())
}
