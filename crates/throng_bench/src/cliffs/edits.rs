//! Edits to the map.

use super::{
    Twins,
    game::{Game, boston, rubble, square, whole},
};
use crate::{Cli, Result};
use bevy_throng::movement::DangerMap;
use bevy_throng::prelude::*;

type Rows = Result<Vec<(String, Twins)>>;

fn on_long_routes(cli: &Cli, agents: u32) -> Result<Game> {
    let mut game = Game::new(boston(cli)?);
    let walkers = game.send_across(agents, 1024);
    // They crawl until all have a route, so that none has arrived by then.
    let set_speed = |game: &mut Game, cells| -> Result<()> {
        let speed = Speed::new(cells)?;
        game.order(|orders| walkers.iter().for_each(|&one| orders.set_speed(one, speed)));
        Ok(())
    };
    set_speed(&mut game, 1.0)?;
    game.drain_queue();
    set_speed(&mut game, 3.0)?;
    game.run(100);
    Ok(game)
}

fn close_cells(game: &mut Game, count: u32) {
    for cell in game.open_cells(count, whole(1024)) {
        game.edit(MapEdit::Set(cell, Terrain::WALL));
    }
}

pub(super) fn scattered(cli: &Cli, size: u32) -> Rows {
    let agents = 10_000 * size;
    let mut game = on_long_routes(cli, agents)?;
    let twins = Twins::new(
        game.time_event(|_| {}),
        game.time_event(|game| close_cells(game, 17)),
    );
    Ok(vec![(
        format!("17 cells close among {agents} walkers"),
        twins,
    )])
}

pub(super) fn builder(cli: &Cli, size: u32) -> Rows {
    let agents = 100_000 * size;
    let mut game = on_long_routes(cli, agents)?;
    let door = Twins::new(
        game.time_event(|_| {}),
        game.time_event(|game| close_cells(game, 1)),
    );
    game.drain_queue();
    let wall = Twins::new(
        game.time(50, |_, _| {}),
        game.time(50, |game, _| close_cells(game, 1)),
    );
    Ok(vec![
        (format!("a cell closes among {agents} on long routes"), door),
        (format!("a cell closes each tick among {agents}"), wall),
    ])
}

/// Marchers on their way through the northern of two gates, which shuts and opens again.
pub(super) fn gate(_: &Cli, size: u32) -> Rows {
    let (agents, goal) = (50_000 * size, Cell::new(850, 400));
    let gate = |y| Area::new(Cell::new(512, y), Cell::new(512, y + 15));
    let mut rows = Vec::new();
    for kind in ["marchers", "solid marchers"] {
        let mut grid = Grid::open(1024, 1024)?;
        grid.fill(
            Area::new(Cell::new(512, 0), Cell::new(512, 1023)),
            Terrain::WALL,
        )?;
        grid.fill(gate(100), Terrain::GROUND)?;
        grid.fill(gate(900), Terrain::GROUND)?;
        let (mut game, camp) = (
            Game::new(grid),
            Area::new(Cell::new(0, 0), Cell::new(399, 449)),
        );
        // No more solid ones than the camp has room for.
        let host = match kind {
            "marchers" => game.spawn(agents, camp, ()),
            _ => game.spawn(agents.min(150_000), camp, Solid::default()),
        };
        game.run(1);
        game.order(|orders| orders.march(host.clone(), March::to(goal)))?;
        game.drain_queue();
        game.run(100);
        let quiet = game.time(60, |_, _| {});
        for (event, terrain) in [("shuts", Terrain::WALL), ("opens", Terrain::GROUND)] {
            game.edit(MapEdit::Fill(gate(100), terrain));
            let name = format!("a gate {event} before {} {kind}", host.len());
            rows.push((name, Twins::new(quiet, game.time(60, |_, _| {}))));
        }
    }
    Ok(rows)
}

/// A map of danger that lies across a march, and changes in every tick.
pub(super) fn danger(_: &Cli, size: u32) -> Rows {
    let (camp, square) = (
        Area::new(Cell::new(0, 150), Cell::new(199, 349)),
        Area::new(Cell::new(240, 218), Cell::new(303, 281)),
    );
    let mut rows = Vec::new();
    for kind in ["marchers", "solid marchers"] {
        let mut game = Game::new(Grid::open(512, 512)?);
        let host = match kind {
            "marchers" => game.spawn(5_000 * size, camp, ()),
            _ => game.spawn((5_000 * size).min(35_000), camp, Solid::default()),
        };
        game.run(1);
        game.order(|orders| orders.march(host.clone(), March::to(Cell::new(440, 250))))?;
        game.drain_queue();
        let (zone, quiet) = (game.zone, game.time(60, |_, _| {}));
        let eventful = game.time(200, |game, tick| {
            let danger = |cell: Cell| 50 + ((u32::from(cell.x + cell.y) + tick) % 100) as u8;
            game.order(|orders| orders.set_danger(zone, DangerMap::from_fn(square, danger)));
        });
        let name = format!(
            "64 × 64 cells of danger change each tick before {} {kind}",
            host.len()
        );
        rows.push((name, Twins::new(quiet, eventful)));
    }
    Ok(rows)
}

/// Walls are taken away in every tick, and each may be a shortcut.
pub(super) fn clearing(_: &Cli, size: u32) -> Rows {
    let (agents, grid) = (100_000 * size, rubble(1024)?);
    let is_wall = |&cell: &Cell| grid.terrain(cell) == Some(Terrain::WALL);
    let mut walls = Vec::from_iter(grid.size().cells().filter(is_wall));
    let mut game = Game::new(grid);
    game.spawn(agents, whole(1024), Mind::wander());
    game.run(50);
    let quiet = game.time(200, |_, _| {});
    let eventful = game.time(200, |game, _| {
        for _ in 0..300 {
            let cell = walls.swap_remove(game.rng.below(walls.len() as u32) as usize);
            game.edit(MapEdit::Set(cell, Terrain::GROUND));
        }
    });
    let name = format!("300 cells open each tick among {agents} wanderers");
    Ok(vec![(name, Twins::new(quiet, eventful))])
}

/// The side of a square map of so many times 1,296² cells, which is 4,096 for ten.
fn side_for(size: u32) -> u16 {
    (u64::from(size) * 4096 * 4096 / 10).isqrt().min(8192) as u16
}

pub(super) fn elsewhere(_: &Cli, size: u32) -> Rows {
    let side = side_for(size) / 2;
    let run = |is_edited: bool| -> Result<_> {
        let mut game = Game::new(rubble(side)?);
        let other = game.world().spawn(Zone::new(Grid::open(32, 32)?)).id();
        game.send_across(1_000, side);
        game.run(1);
        Ok(game.time(20, |game, tick| {
            let edit = MapEdit::Set(Cell::new(tick as u16, 0), Terrain::WALL);
            if is_edited {
                game.order(|orders| orders.edit(other, edit));
            }
        }))
    };
    let name = format!("another zone is edited while routes are found on {side}²");
    Ok(vec![(name, Twins::new(run(false)?, run(true)?))])
}

pub(super) fn large_map(_: &Cli, size: u32) -> Rows {
    let side = side_for(size);
    let gate = Cell::new(side / 2, side / 3);
    let is_wall = |cell: Cell| cell.x == gate.x && cell != gate;
    let mut game = Game::new(square(side, |cell| {
        if is_wall(cell) {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    })?);
    game.spawn(10_000, whole(side), Mind::wander());
    game.run(30);
    let (zone, quiet) = (game.zone, game.time_event(|_| {}));
    let field = Area::new(Cell::new(99, 99), Cell::new(354, 354));
    let edits = [
        (
            "a gate cuts the map in two",
            MapEdit::Set(gate, Terrain::WALL),
        ),
        ("the gate opens", MapEdit::Set(gate, Terrain::GROUND)),
        ("256² cells become mud", MapEdit::Fill(field, Terrain::MUD)),
        (
            "256² cells become water",
            MapEdit::Fill(field, Terrain::WATER),
        ),
    ];
    let mut events =
        Vec::from(edits.map(|(name, edit)| (name, game.time_event(|game| game.edit(edit)))));
    let flyer = Agent::at(gate).in_zone(zone).class(MoveClass::FLYER);
    let flight = game.time_event(|game| _ = game.world().spawn((flyer, Mind::wander())));
    events.push(("the first flyer, prepared for", flight));
    let rows = events
        .into_iter()
        .map(|(name, ticks)| (format!("{name}, on {side}²"), Twins::new(quiet, ticks)));
    Ok(rows.collect())
}
