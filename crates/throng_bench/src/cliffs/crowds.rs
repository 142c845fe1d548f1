//! Many zones, and crowds with one aim.

use super::{
    Twins,
    game::{Game, square, whole},
};
use crate::{Cli, Result};
use bevy_ecs::prelude::*;
use bevy_throng::{mob::Player, prelude::*, spatial::Faction};
use std::time::Duration;

type Rows = Result<Vec<(String, Twins)>>;

const RAIN: Fact<bool> = Fact::new("rain");

/// Zones in a ring, each with a portal to the next.
fn ring_of_zones(count: u32) -> Result<(Game, Vec<Entity>)> {
    let grid = Grid::open(32, 32)?;
    let mut game = Game::new(grid.clone());
    let mut zones = vec![game.zone];
    zones.extend((1..count).map(|_| game.world().spawn(Zone::new(grid.clone())).id()));
    game.order(|orders| {
        for (&from, &zone) in zones.iter().zip(zones.iter().cycle().skip(1)) {
            let (entrance, exit) = (Cell::new(31, 16), Cell::new(0, 16));
            orders.edit(
                from,
                MapEdit::OpenPortal {
                    entrance,
                    zone,
                    exit,
                },
            );
        }
    });
    game.run(2);
    Ok((game, zones))
}

pub(super) fn many_zones(_: &Cli, size: u32) -> Rows {
    let travel = |count| -> Result<_> {
        let (mut game, zones) = ring_of_zones(count)?;
        let agents = game.spawn(100, whole(32), ());
        game.run(1);
        let goal = Target::InZone(zones[1], Cell::new(9, 9));
        let go = |orders: &mut Orders| agents.iter().for_each(|&one| _ = orders.go_to(one, goal));
        Ok((game.time_event(|game| game.order(go)), game, zones))
    };
    let count = 1_000 * size;
    let ((few, ..), (many, mut game, zones)) = (travel(10)?, travel(count)?);
    let shelter = Method::new("shelter")
        .when(RAIN.is_true())
        .then(Step::wait(60, 90));
    let bask = Method::new("bask").then(Step::wait(60, 90));
    let live = Compound::ordered("live").method(shelter).method(bask);
    game.app
        .add_domain(Domain::new("idler").zone_bool(RAIN).task(live))?;
    let homes = zones.iter().cycle().take(100_000);
    let idlers = homes.map(|&zone| (Agent::at(Cell::new(5, 5)).in_zone(zone), Mind::new("idler")));
    game.world().spawn_batch(idlers);
    game.run(10);
    let quiet = game.time(30, |_, _| {});
    game.order(|orders| {
        zones
            .iter()
            .for_each(|&zone| orders.set_zone_fact(zone, RAIN, true))
    });
    let rain = game.time(30, |_, _| {});
    let grid = Grid::open(32, 32)?;
    let turnover = game.time(30, |game, tick| {
        game.world().despawn(zones[tick as usize + 9]);
        game.world().spawn(Zone::new(grid.clone()));
    });
    Ok(vec![
        (
            format!("100 take a portal among {count} zones; twin: 10 zones"),
            Twins::new(few, many),
        ),
        (
            format!("a fact of 100000 minds is set in {count} zones"),
            Twins::new(quiet, rain),
        ),
        (
            format!("one of {count} zones is replaced each tick"),
            Twins::new(quiet, turnover),
        ),
    ])
}

pub(super) fn lake(_: &Cli, size: u32) -> Rows {
    let (agents, middle) = (10_000 * size, Cell::new(256, 256));
    let run = |goal| -> Result<_> {
        let is_wet = |cell: Cell| cell.squared_distance(middle) <= 100 * 100;
        let mut game = Game::new(square(512, |cell| {
            if is_wet(cell) {
                Terrain::WATER
            } else {
                Terrain::GROUND
            }
        })?);
        let agents = game.spawn(agents, whole(512), ());
        game.run(1);
        let go = |orders: &mut Orders| {
            agents
                .iter()
                .for_each(|&one| _ = orders.start(one, GoTo::new(goal).or_closest()))
        };
        Ok(game.time_event(|game| game.order(go)))
    };
    let name = format!("{agents} go as close as they can into a lake; twin: to its shore");
    Ok(vec![(
        name,
        Twins::new(run(Cell::new(256, 155))?, run(middle)?),
    )])
}

pub(super) fn assist(_: &Cli, size: u32) -> Rows {
    let (mobs, middle) = (5_000 * size, Cell::new(64, 64));
    let run = |assists| -> Result<_> {
        let (mut game, mut wolf) = (Game::new(Grid::open(128, 128)?), Species::new("wolf"));
        (wolf.aggressive, wolf.assist, wolf.change_chase) = (true, assists, assists);
        game.app.add_species(SpeciesList::new([wolf]))?;
        game.spawn(mobs, Area::around(middle, 8), Mob::new("wolf"));
        game.run(2);
        game.spawn(1, Area::around(middle, 0), Player);
        Ok(game.time(100, |_, _| {}))
    };
    let name = format!("{mobs} assisting mobs on one player; twin: without assist");
    Ok(vec![(name, Twins::new(run(false)?, run(true)?))])
}

pub(super) fn followers(_: &Cli, size: u32) -> Rows {
    let (count, start) = (100_000 * size, Cell::new(40, 128));
    let run = |faction: Option<Faction>| -> Result<_> {
        let mut game = Game::new(Grid::open(256, 256)?);
        let leader = game.spawn(1, Area::around(start, 0), ())[0];
        let crowd = match faction {
            Some(faction) => game.spawn(count, Area::around(start, 12), faction),
            None => game.spawn(count, Area::around(start, 12), ()),
        };
        game.order(|orders| {
            crowd
                .iter()
                .for_each(|&one| _ = orders.follow(one, leader, 2));
            orders.go_to(leader, Cell::new(250, 128))
        })?;
        game.run(5);
        Ok(game.time(150, |_, _| {}))
    };
    let name = format!("{count} followers with a faction; twin: without");
    Ok(vec![(
        name,
        Twins::new(run(None)?, run(Some(Faction::NEUTRAL))?),
    )])
}

/// Each order to everyone at once, beside a short walk for everyone.
pub(super) fn orders_to_all(_: &Cli, size: u32) -> Rows {
    type Order = fn(&mut Orders, Entity, Cell);
    const MIDDLE: Cell = Cell::new(512, 512);
    let orders: [(&str, Order); 6] = [
        ("walk", |orders, one, at| {
            _ = orders.go_to(one, Cell::new(at.x ^ 4, at.y))
        }),
        ("cross open ground", |orders, one, _| {
            _ = orders.go_to(one, MIDDLE)
        }),
        ("teleport to one cell", |orders, one, _| {
            orders.teleport(one, MIDDLE)
        }),
        ("are stunned", |orders, one, _| {
            orders.stun(one, Duration::from_millis(500))
        }),
        ("are killed", |orders, one, _| orders.kill(one)),
        ("seek a partner to talk", |orders, one, _| {
            _ = orders.start(one, Talk::default())
        }),
    ];
    let count = 100_000 * size;
    let mut timed = Vec::new();
    for (name, order) in orders {
        let mut game = Game::new(Grid::open(1024, 1024)?);
        game.spawn(count, whole(1024), Ties::default());
        game.run(2);
        let mut agents = game.world().query::<(Entity, &Position)>();
        let agents = Vec::from_iter(agents.iter(game.world()).map(|(one, at)| (one, at.cell())));
        let give =
            |orders: &mut Orders| agents.iter().for_each(|&(one, at)| order(orders, one, at));
        timed.push((name, game.time_event(|game| game.order(give))));
    }
    let walk = timed.remove(0).1;
    let rows = timed.into_iter().map(|(name, ticks)| {
        (
            format!("{count} {name}; twin: walk 4 cells"),
            Twins::new(walk, ticks),
        )
    });
    Ok(rows.collect())
}
