//! The mobs' think pass beside a plain one. Both see the same scenario, tick by tick, and must
//! give every mob the same target.

mod plain;

use crate::{Result, table::Table};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    diagnostics::TickTimes,
    mob::{Mobs, Player},
    nav::GridSize,
    prelude::*,
    run_tick,
    spatial::{Faction, Nearby},
};
use plain::{PlainPass, PlainZone, Savings, Scene};
use std::time::{Duration, Instant};
use throng_scenes::{every_core, task_pools};

const SPECIES: [&str; 3] = ["grazer", "hunter", "stalker"];
/// The last has no player.
const ZONES: usize = 4;
const TICKS: u32 = 100;

/// Each adds one saving to the one before.
const VERSIONS: [&str; 4] = [
    "plain",
    "with dense storage",
    "and one scheduler",
    "and the presence grid",
];

#[derive(Resource)]
struct Shadow {
    scene: Scene,
    zones: Vec<Entity>,
    players: Vec<Entity>,
    /// With their species.
    mobs: Vec<(Entity, usize)>,
    passes: Vec<(PlainPass, Duration)>,
    targets_compared: u64,
    disagreements: u64,
}

fn scenario(mobs: usize, players: usize) -> Result<App> {
    let [mut grazer, mut hunter, mut stalker] = SPECIES.map(Species::new);
    (
        grazer.retarget_when_hit,
        hunter.aggressive,
        stalker.aggressive,
        stalker.change_chase,
    ) = (true, true, true, true);
    let species = vec![grazer, hunter, stalker];
    let mut app = App::new();
    app.add_plugins((task_pools(every_core()), ThrongPlugins::default()))
        .add_species(SpeciesList::new(species.clone()))?
        .add_systems(ThrongTick, think_plainly.in_set(ThrongSystems::Sense))
        .add_systems(
            ThrongTick,
            (compare, hit_back).chain().in_set(ThrongSystems::FirstStep),
        );
    let side = (mobs * 32 / ZONES).isqrt() as u64;
    let is_wall = |cell: Cell| cell.x % 16 == 8 && cell.y % 16 < 6;
    let grid = Grid::from_fn(GridSize::new(side, side, 1)?, |cell| {
        if is_wall(cell) {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    });
    let (world, mut rng) = (app.world_mut(), ThrongRng::new(1, 0));
    let zones: Vec<_> = (0..ZONES)
        .map(|_| world.spawn(Zone::new(grid.clone())).id())
        .collect();
    let mut agent = |zone: usize| {
        let cell = rng.cell_where(grid.size().area(0), |cell| !is_wall(cell));
        Agent::at(cell.unwrap_or_default()).in_zone(zones[zone])
    };
    let players = (0..players)
        .map(|number| {
            world
                .spawn((agent(number % (ZONES - 1)), Player, Mind::wander()))
                .id()
        })
        .collect();
    let spawned = (0..mobs).map(|number| {
        (
            world
                .spawn((agent(number % ZONES), Mob::new(SPECIES[number % 3])))
                .id(),
            number % 3,
        )
    });
    let savings = |count| Savings {
        dense_storage: count > 0,
        one_scheduler: count > 1,
        presence_grid: count > 2,
    };
    let shadow = Shadow {
        mobs: spawned.collect(),
        scene: Scene {
            species,
            zones: (0..ZONES).map(|_| PlainZone::new(grid.clone())).collect(),
            players: Vec::new(),
        },
        passes: (0..VERSIONS.len())
            .map(|count| (PlainPass::new(savings(count), mobs), Duration::ZERO))
            .collect(),
        zones,
        players,
        targets_compared: 0,
        disagreements: 0,
    };
    app.insert_resource(shadow);
    Ok(app)
}

fn think_plainly(
    mut shadow: ResMut<Shadow>,
    positions: Query<&Position>,
    clock: Res<TickClock>,
) -> bevy_ecs::error::Result {
    let Shadow {
        scene,
        zones,
        players,
        mobs,
        passes,
        ..
    } = &mut *shadow;
    let place = |agent| {
        positions.get(agent).map(|at| {
            (
                zones.iter().take_while(|&&zone| zone != at.zone()).count(),
                at.cell(),
            )
        })
    };
    scene.zones.iter_mut().for_each(PlainZone::clear);
    scene.players = players
        .iter()
        .map(|&player| place(player))
        .collect::<std::result::Result<_, _>>()?;
    for (player, &(zone, cell)) in scene.players.iter().enumerate() {
        scene.zones[zone].enter(cell, Some(player));
    }
    for (id, &(mob, species)) in mobs.iter().enumerate() {
        let (zone, cell) = place(mob)?;
        scene.zones[zone].enter(cell, None);
        for plain in passes.iter_mut().map(|(pass, _)| pass.mob(id)) {
            (plain.species, plain.zone, plain.cell) = (species, zone, cell);
        }
    }
    for (pass, spent) in passes {
        let start = Instant::now();
        pass.think(scene, clock.tick() as usize);
        *spent += start.elapsed();
    }
    Ok(())
}

fn compare(mut shadow: ResMut<Shadow>, read: Mobs) {
    let Shadow {
        players,
        mobs,
        passes,
        targets_compared,
        disagreements,
        ..
    } = &mut *shadow;
    for (id, &(mob, _)) in mobs.iter().enumerate() {
        let target = read.get(mob).and_then(|mob| mob.target);
        *targets_compared += u64::from(target.is_some());
        for (pass, _) in passes.iter_mut() {
            *disagreements +=
                u64::from(pass.mob(id).target.map(|player| players[player]) != target);
        }
    }
}

/// Each player hits the nearest mob once a second.
fn hit_back(
    mut shadow: ResMut<Shadow>,
    positions: Query<&Position>,
    nearby: Nearby,
    clock: Res<TickClock>,
    mut orders: Orders,
) {
    let Shadow {
        players, passes, ..
    } = &mut *shadow;
    for (index, &player) in players
        .iter()
        .enumerate()
        .filter(|(index, _)| (index + clock.tick() as usize).is_multiple_of(10))
    {
        if let Some(mob) = positions
            .get(player)
            .ok()
            .and_then(|at| nearby.nearest(at.zone(), at.cell(), 4, Faction::MOBS))
        {
            orders.hit(mob.entity, player);
            // Ids follow spawning, and the players came first.
            passes.iter_mut().for_each(|(pass, _)| {
                pass.mob(mob.id.0 as usize - players.len()).attacker = Some(index)
            });
        }
    }
}

pub fn compare_passes(mobs: usize, players: usize) -> Result<Table> {
    let (mut app, mut own) = (scenario(mobs, players)?, Duration::ZERO);
    for tick in 0..=TICKS {
        run_tick(app.world_mut());
        own += app
            .world()
            .resource::<TickTimes>()
            .stage(ThrongSystems::Think);
        // The first tick prepares the maps.
        if tick == 0 {
            own = Duration::ZERO;
            app.world_mut()
                .resource_mut::<Shadow>()
                .passes
                .iter_mut()
                .for_each(|pass| pass.1 = Duration::ZERO);
        }
    }
    let Shadow {
        passes,
        targets_compared,
        disagreements,
        ..
    } = app.world().resource();
    if *disagreements > 0 || *targets_compared == 0 {
        return Err(format!(
            "the plain passes differ {disagreements} times, over {targets_compared} targets"
        )
        .into());
    }
    let title = format!(
        "The think pass for {mobs} mobs and {players} players; all {targets_compared} targets agree"
    );
    let mut table = Table::new(title, &["pass", "ms per tick", "plain ÷ this"]);
    let times = VERSIONS.into_iter().zip(passes.iter().map(|pass| pass.1));
    for (name, spent) in times.chain([(
        "bevy_throng, which also starts the moves and attacks, on every core",
        own,
    )]) {
        table.row(
            name,
            &[
                (spent / TICKS).as_secs_f64() * 1e3,
                passes[0].1.div_duration_f64(spent),
            ],
        );
    }
    Ok(table)
}

#[test]
fn the_plain_passes_choose_the_same_targets() {
    compare_passes(2_000, 60).unwrap();
}
