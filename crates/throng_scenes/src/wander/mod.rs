//! A crowd in which everyone walks to one random cell after another.

mod map;
mod travel;

use crate::{
    SceneConfig,
    maps::{OpenCells, open_cells},
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    MAX_AGENTS, ThrongRng,
    nav::{
        Spot,
        formats::{MapFile, MapWorld},
    },
    prelude::*,
};
use serde::{Deserialize, Serialize};

/// Where a level of a map that has several lies among the others: the column and row of its cell
/// 0,0.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plot(pub u64, pub u64);

impl Saved for Plot {
    const NAME: &'static str = "plot";
    // It moves only the picture.
    const IS_HASHED: bool = false;
}

pub(crate) fn build(app: &mut App) {
    let set_out = travel::set_out.run_if(any_with_component::<Plot>);
    app.save_component::<Plot>().add_systems(
        ThrongTick,
        set_out
            .in_set(ThrongSystems::Commands)
            .before(crate::command::carry_out),
    );
}

pub(crate) fn start(
    world: &mut World,
    config: &SceneConfig,
    map: Option<MapWorld>,
    rng: &mut ThrongRng,
) {
    let map = map.unwrap_or_else(|| MapFile::from(map::parkland(config.agents, rng)).into());
    let grids: Vec<_> = map.maps.iter().map(|level| &level.grid).collect();
    let (cells, layout) = (places(&grids, config.agents as usize, rng), map.layout());
    let (has_levels, mut zones) = (layout.len() > 1, Vec::new());
    for ((level, (x, y)), cells) in map.maps.into_iter().zip(layout).zip(cells) {
        let mut zone = world.spawn(Zone::new(level.grid));
        if has_levels {
            zone.insert(Plot(x, y));
        }
        let zone = zone.id();
        zones.push(zone);
        spawn(world, zone, cells, has_levels);
    }
    if has_levels {
        let _ = world.run_system_cached_with(join, (zones, map.crossings));
    }
}

fn join(In((zones, crossings)): In<(Vec<Entity>, Vec<(Spot, Spot)>)>, mut orders: Orders) {
    let zone_of = |spot: Spot| zones[usize::from(spot.map.0)];
    for (from, to) in crossings {
        let (entrance, zone, exit) = (from.cell, zone_of(to), to.cell);
        orders.edit(
            zone_of(from),
            MapEdit::OpenPortal {
                entrance,
                zone,
                exit,
            },
        );
    }
}

/// Despawns the youngest wanderers, or spawns more.
pub(crate) fn resize(
    In((count, seed)): In<(u64, u64)>,
    agents: Agents,
    zones: Res<Zones>,
    mut commands: Commands,
) {
    let count = count.min(MAX_AGENTS as u64) as usize;
    let surplus = agents.iter().rev().take(agents.len().saturating_sub(count));
    let surplus: Vec<_> = surplus.map(|agent| agent.entity).collect();
    commands.queue(|world: &mut World| {
        surplus
            .into_iter()
            .for_each(|agent| _ = world.try_despawn(agent))
    });
    let (zones, grids): (Vec<_>, Vec<_>) = zones.iter().unzip();
    let more = count.saturating_sub(agents.len());
    let cells = places(&grids, more, &mut ThrongRng::new(seed, 0));
    commands.queue(move |world: &mut World| {
        for (&zone, cells) in zones.iter().zip(cells) {
            spawn(world, zone, cells, zones.len() > 1);
        }
    });
}

/// For each grid, its share by open cells.
fn places(grids: &[&Grid], count: usize, rng: &mut ThrongRng) -> Vec<Vec<Cell>> {
    let room: Vec<_> = grids.iter().map(|grid| open_cells(grid) as u64).collect();
    let (mut room_left, mut left) = (room.iter().sum::<u64>(), count as u64);
    let shares = grids.iter().zip(room).map(|(grid, room)| {
        let (share, open) = (left * room / room_left.max(1), OpenCells::new(grid));
        (room_left, left) = (room_left - room, left - share);
        (0..share).map_while(|_| open.draw(rng)).collect()
    });
    shares.collect()
}

/// Among several levels, every second one has no mind, and travels.
fn spawn(world: &mut World, zone: Entity, mut cells: Vec<Cell>, has_levels: bool) {
    let agent = move |cell| Agent::at(cell).in_zone(zone);
    if has_levels {
        world.spawn_batch(cells.split_off(cells.len() / 2).into_iter().map(agent));
    }
    world.spawn_batch(
        cells
            .into_iter()
            .map(move |cell| (agent(cell), Mind::wander())),
    );
}
