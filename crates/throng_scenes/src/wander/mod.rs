//! A crowd in which everyone walks to one random cell after another.

mod map;
mod travel;

use crate::{
    ActiveScene, SceneConfig,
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
use std::num::NonZeroU16;

/// Where a level of a map that has several lies among the others: the column and row of its cell
/// 0,0.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plot(pub u64, pub u64);

impl Saved for Plot {
    const NAME: &'static str = "plot";
    // It moves only the picture.
    const IS_HASHED: bool = false;
}

/// The range that the domain `wander` has now.
#[derive(Resource)]
struct Range(NonZeroU16);

/// Returns whether that changes it.
pub(crate) fn set_range(world: &mut World, range: NonZeroU16) -> bool {
    let is_new = std::mem::replace(&mut world.resource_mut::<Range>().0, range) != range;
    let install = |In(range): In<u16>, mut orders: Orders| {
        let roam = Method::new("roam").then(Step::go_to(Aim::random(range)));
        let _ = orders
            .set_domain(&Domain::new("wander").task(Compound::ordered("wander").method(roam)));
    };
    is_new && world.run_system_cached_with(install, range.get()).is_ok()
}

pub(crate) fn build(app: &mut App) {
    app.insert_resource(Range(crate::config::default_range()));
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
    set_range(world, config.range);
    let map = map.unwrap_or_else(|| MapFile::from(map::parkland(config.agents, rng)).into());
    let grids: Vec<_> = map.maps.iter().map(|level| &level.grid).collect();
    let (cells, layout) = (
        places(&grids, config.agents as usize, config.solid, rng),
        map.layout(),
    );
    let (has_levels, mut zones) = (layout.len() > 1, Vec::new());
    for ((level, (x, y)), cells) in map.maps.into_iter().zip(layout).zip(cells) {
        let mut zone = world.spawn(Zone::new(level.grid));
        if has_levels {
            zone.insert(Plot(x, y));
        }
        let zone = zone.id();
        zones.push(zone);
        spawn(world, zone, cells, has_levels, config.solid);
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
    (zones, scene): (Res<Zones>, Res<ActiveScene>),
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
    let is_solid = scene.config.solid;
    let room = is_solid.then(|| grids.iter().map(|grid| open_cells(grid)).sum());
    let more = count
        .min(room.unwrap_or(count))
        .saturating_sub(agents.len());
    let cells = places(&grids, more, is_solid, &mut ThrongRng::new(seed, 0));
    commands.queue(move |world: &mut World| {
        for (&zone, cells) in zones.iter().zip(cells) {
            spawn(world, zone, cells, zones.len() > 1, is_solid);
        }
    });
}

/// For each grid, its share by open cells.
fn places(
    grids: &[&Grid],
    count: usize,
    are_distinct: bool,
    rng: &mut ThrongRng,
) -> Vec<Vec<Cell>> {
    let room: Vec<_> = grids.iter().map(|grid| open_cells(grid) as u64).collect();
    let (mut room_left, mut left) = (room.iter().sum::<u64>(), count as u64);
    let shares = grids.iter().zip(room).map(|(grid, room)| {
        let (share, open) = (left * room / room_left.max(1), OpenCells::new(grid));
        (room_left, left) = (room_left - room, left - share);
        let mut is_taken = vec![false; grid.size().cell_count() * usize::from(are_distinct)];
        let is_new = |cell: &Cell| {
            let taken = grid
                .size()
                .index_of(*cell)
                .and_then(|index| is_taken.get_mut(index));
            taken.is_none_or(|taken| !std::mem::replace(taken, true))
        };
        let share = if are_distinct { share.min(room) } else { share };
        std::iter::from_fn(|| open.draw(rng))
            .filter(is_new)
            .take(share as usize)
            .collect()
    });
    shares.collect()
}

/// Among several levels, every second one has no mind, and travels.
fn spawn(world: &mut World, zone: Entity, mut cells: Vec<Cell>, has_levels: bool, is_solid: bool) {
    let agent = move |cell| Agent::at(cell).in_zone(zone);
    let travellers = cells
        .split_off(cells.len() >> usize::from(has_levels))
        .into_iter()
        .map(agent);
    let wanderers = cells
        .into_iter()
        .map(move |cell| (agent(cell), Mind::wander()));
    if is_solid {
        world.spawn_batch(travellers.map(|agent| (agent, Solid::default())));
        world.spawn_batch(wanderers.map(|agent| (agent, Solid::default())));
    } else {
        world.spawn_batch(travellers);
        world.spawn_batch(wanderers);
    }
}
