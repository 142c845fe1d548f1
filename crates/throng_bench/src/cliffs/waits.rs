//! How long an agent waits for its route, and how far it gets.

use super::game::{Game, boston, rubble, whole};
use crate::{Cli, Result};
use bevy_ecs::prelude::*;
use bevy_throng::{movement::ClaimsCell, prelude::*};

type Rows = Result<Vec<(String, [f64; 2])>>;

fn cell_of(game: &Game, agent: Entity) -> Cell {
    game.app
        .world()
        .get(agent)
        .map(Position::cell)
        .unwrap_or_default()
}

fn ticks_to_first_step(game: &mut Game, agent: Entity, go_to: GoTo) -> Result<f64> {
    let from = cell_of(game, agent);
    game.order(|orders| orders.start(agent, go_to))?;
    let ticks = (1..1_000).find(|_| {
        game.run(1);
        cell_of(game, agent) != from
    });
    Ok(ticks.map_or(f64::NAN, f64::from))
}

pub(super) fn behind_far_orders(cli: &Cli, size: u32) -> Rows {
    let run = |others| -> Result<_> {
        let mut game = Game::new(boston(cli)?);
        let [near, start, far] =
            [(500, 500), (40, 40), (980, 980)].map(|(x, y)| Area::around(Cell::new(x, y), 40));
        let [near, start, far] = [near, start, far].map(|area| game.open_cells(1, area)[0]);
        let beside = game.open_cells(64, Area::around(near, 2));
        let beside = *beside
            .iter()
            .max_by_key(|cell| cell.distance(near))
            .unwrap_or(&near);
        let (here, elsewhere) = (game.zone, game.world().spawn(Zone::new(boston(cli)?)).id());
        let agent = |cell, zone| Agent::at(cell).in_zone(zone);
        let claimant = game.world().spawn((agent(near, here), ClaimsCell)).id();
        let [chooser, player, lord] = [
            agent(near, here),
            agent(start, elsewhere),
            agent(start, here),
        ]
        .map(|one| game.world().spawn(one).id());
        game.send_across(others, 1024);
        game.run(2);
        Ok([
            ticks_to_first_step(&mut game, claimant, GoTo::new(beside))?,
            ticks_to_first_step(&mut game, chooser, GoTo::nearest_of([beside, far]))?,
            ticks_to_first_step(&mut game, player, GoTo::new(far))?,
            ticks_to_first_step(&mut game, lord, GoTo::new(far).urgent())?,
        ])
    };
    let others = 100_000 * size;
    let names = [
        "a short move with `ClaimsCell`",
        "a short `nearest_of`",
        "another zone's long route",
        "an urgent long route",
    ];
    let rows = names.into_iter().zip(run(others)?).zip(run(0)?);
    let rows = rows.map(|((name, busy), quiet)| {
        (
            format!("ticks until {name} begins, behind {others} far orders"),
            [busy, quiet],
        )
    });
    Ok(rows.collect())
}

pub(super) fn held_button(_: &Cli, size: u32) -> Rows {
    let side = (512 * 512 * size).isqrt().min(8192) as u16;
    let run = |is_held: bool, is_following: bool| -> Result<f64> {
        let mut game = Game::new(rubble(side)?);
        let corner = Area::around(Cell::new(side - 20, side - 20), 10);
        let (agent, goal) = (
            game.spawn(1, whole(20), ())[0],
            game.open_cells(1, corner)[0],
        );
        let leader = game.spawn(1, corner, Mind::wander())[0];
        let mut steps = 0;
        for tick in 0..300 {
            match (is_following, tick) {
                (true, 0) => _ = game.order(|orders| orders.follow(agent, leader, 2))?,
                _ if tick == 0 || is_held => _ = game.order(|orders| orders.go_to(agent, goal))?,
                _ => {}
            }
            let before = cell_of(&game, agent);
            game.run(1);
            steps += before.distance(cell_of(&game, agent));
        }
        Ok(steps.into())
    };
    let once = run(false, false)?;
    Ok(vec![
        (
            format!("steps in 30 s on {side}² with the order repeated each tick"),
            [run(true, false)?, once],
        ),
        (
            format!("steps in 30 s on {side}² of a far follower"),
            [run(false, true)?, once],
        ),
    ])
}
