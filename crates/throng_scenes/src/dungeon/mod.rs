//! Zones of monsters, joined by portals, through which players fight their way to a boss.

mod combat;
mod map;
mod party;

pub use combat::Health;
pub(crate) use combat::clear_loot;
pub use party::{Adventurer, HeroCommand, SPELL_RANGE};
pub(crate) use party::{spawn_guest, steer, steer_one};

use crate::{Role, SceneConfig, maps::OpenCells};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    mob::{MobSettings, SpawnList},
    prelude::*,
};
use serde::{Deserialize, Serialize};

pub(crate) const ZONES: u64 = 4;

/// How the game stands. It exists while the dungeon runs.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Dungeon {
    /// Whether the boss has been killed at least once.
    pub is_boss_beaten: bool,
    rng: ThrongRng,
}

impl Saved for Dungeon {
    const NAME: &'static str = "dungeon";
}

pub(crate) fn build(app: &mut App) {
    let species = SpeciesList::from_ron(
        "dungeon.species.ron",
        include_bytes!("../../data/dungeon.species.ron"),
    );
    species
        .and_then(|species| app.add_species(species))
        .expect("the built-in species are valid");
    let is_running = resource_exists::<Dungeon>;
    app.save_resource::<Dungeon>()
        .save_component::<Health>()
        .save_component::<combat::Decay>()
        .save_component::<Adventurer>()
        .save_component::<party::Escort>()
        .save_component::<party::Downtime>()
        .add_observer(combat::equip_mob)
        .add_systems(
            ThrongTick,
            (party::play, party::guard)
                .chain()
                .in_set(ThrongSystems::Think)
                .run_if(is_running),
        )
        // Last in the tick, so that a blow hurts in the tick in which it falls.
        .add_systems(
            ThrongTick,
            (combat::deal_damage, combat::clear_loot)
                .chain()
                .after(crate::village::wake_rested)
                .in_set(ThrongSystems::FirstStep)
                .run_if(is_running),
        );
}

pub(crate) fn start(
    world: &mut World,
    config: &SceneConfig,
    map: Option<Grid>,
    rng: &mut ThrongRng,
) {
    let players = config.players.unwrap_or((config.agents / 1000).max(ZONES));
    let floors = (0..ZONES).map(|number| {
        let (mobs, has_boss) = ((config.agents + number) / ZONES, number == ZONES - 1);
        floor(map.clone(), mobs, has_boss, rng)
    });
    let floors: Vec<_> = floors.collect();
    let zones: Vec<_> = floors
        .iter()
        .map(|floor| world.spawn(Zone::new(floor.grid.clone())).id())
        .collect();
    let open: Vec<_> = floors
        .iter()
        .map(|floor| OpenCells::new(&floor.grid))
        .collect();
    for number in 0..players {
        let floor = (number % ZONES) as usize;
        let cell = if number < ZONES {
            floors[floor].gates[0].1
        } else {
            open[floor].draw(rng).unwrap_or_default()
        };
        party::spawn(
            world,
            zones[floor],
            cell,
            if number == 0 {
                Role::Hero
            } else {
                Role::Player
            },
            rng,
        );
    }
    let _ = world.run_system_cached_with(open_floors, zones.into_iter().zip(floors).collect());
    begin(world, config, rng);
}

/// One floor in a world of its own, with as many players as `config` says. Returns its gates.
pub(crate) fn start_floor(
    world: &mut World,
    config: &SceneConfig,
    has_boss: bool,
    map: Option<Grid>,
    rng: &mut ThrongRng,
) -> Vec<(Cell, Cell)> {
    let map::Floor {
        grid,
        gates,
        spawns,
    } = floor(map, config.agents, has_boss, rng);
    let (zone, open) = (
        world.spawn(Zone::new(grid.clone())).id(),
        OpenCells::new(&grid),
    );
    for _ in 0..config.players.unwrap_or(0) {
        party::spawn_traveller(world, zone, open.draw(rng).unwrap_or_default(), rng);
    }
    let fill = |In((zone, list)), mut orders: Orders| orders.set_spawns(zone, list);
    let _ = world.run_system_cached_with(fill, (zone, SpawnList::new(spawns)));
    begin(world, config, rng);
    gates
}

fn floor(map: Option<Grid>, mobs: u64, has_boss: bool, rng: &mut ThrongRng) -> map::Floor {
    match map {
        Some(grid) => map::populate(grid, mobs, has_boss, rng),
        None => map::halls(mobs, has_boss, rng),
    }
}

fn begin(world: &mut World, config: &SceneConfig, rng: &mut ThrongRng) {
    let mut settings = world.resource_mut::<MobSettings>();
    (settings.think, settings.presence_grid) = (config.think, config.presence_grid);
    let rng = ThrongRng::new(rng.below(u32::MAX).into(), 0);
    world.insert_resource(Dungeon {
        is_boss_beaten: false,
        rng,
    });
}

/// Joins the zones in a ring, and fills them.
fn open_floors(In(floors): In<Vec<(Entity, map::Floor)>>, mut orders: Orders) {
    for ((zone, floor), (next, next_floor)) in floors.iter().zip(floors.iter().cycle().skip(1)) {
        for (&(entrance, _), &(_, exit)) in floor.gates.iter().zip(next_floor.gates.iter().cycle())
        {
            orders.edit(
                *zone,
                MapEdit::OpenPortal {
                    entrance,
                    zone: *next,
                    exit,
                },
            );
        }
        orders.set_spawns(*zone, SpawnList::new(floor.spawns.iter().cloned()));
    }
}
