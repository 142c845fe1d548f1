//! What keeping up a fog of war costs, when all who see are on the move.

use crate::{Result, table::Table};
use bevy_throng::{
    ThrongRng,
    nav::GridSize,
    prelude::*,
    run_tick,
    sense::{FogOfWar, Sight},
    spatial::Faction,
};
use std::time::Instant;
use throng_scenes::{empty_app, every_core};

const VIEWERS: usize = 10_000;
const SIDE: u16 = 512;
const TICKS: u32 = 200;

pub fn upkeep() -> Result<Table> {
    let columns = ["range of sight", "ms per tick", "without fog", "the fog's"];
    let mut table = Table::new("Fog of war for 10,000 wanderers", &columns);
    for range in [8, 12] {
        let (with, without) = (tick_ms(range, true)?, tick_ms(range, false)?);
        table.row(range, &[with, without, with - without]);
    }
    Ok(table)
}

fn tick_ms(range: u8, has_fog: bool) -> Result<f64> {
    let (mut app, rng) = (empty_app(0, every_core()), &mut ThrongRng::new(0, 0));
    let size = GridSize::new(SIDE.into(), SIDE.into(), 1)?;
    // Scattered rocks cast more shadows than walls of as many cells.
    let grid = Grid::from_fn(size, |_| {
        if rng.below(20) == 0 {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    });
    let all = Area::new(Cell::new(0, 0), Cell::new(SIDE - 1, SIDE - 1));
    let cells = std::iter::repeat_with(|| rng.cell_in(all))
        .filter(|&cell| grid.is_open(MoveClass::WALKER, cell));
    let viewers = cells.take(VIEWERS).map(|cell| {
        (
            Agent::at(cell),
            Mind::wander(),
            Sight::new(range),
            Faction::PLAYERS,
        )
    });
    let (viewers, world) = (Vec::from_iter(viewers), app.world_mut());
    let mut zone = world.spawn(Zone::new(grid));
    if has_fog {
        zone.insert(FogOfWar::only([Faction::PLAYERS]));
    }
    world.spawn_batch(viewers);
    (0..50).for_each(|_| run_tick(world));
    let began = Instant::now();
    (0..TICKS).for_each(|_| run_tick(world));
    Ok(began.elapsed().as_secs_f64() * 1e3 / f64::from(TICKS))
}
