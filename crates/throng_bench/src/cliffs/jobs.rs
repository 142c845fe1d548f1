//! The job board under load that nobody can serve, or that comes all at once.

use super::{
    Twins,
    game::{Game, square, whole},
};
use crate::{Cli, Result};
use bevy_throng::{
    ThrongRng,
    job::{Job, Storage, TakeJob, Worker},
    prelude::*,
};
use std::time::Duration;
use throng_scenes::{Colony, Rules, SceneConfig, every_core, headless_app};

type Rows = Result<Vec<(String, Twins)>>;

/// Idle workers west of a wall.
fn labour_exchange(workers: u32) -> Result<(Game, Area, Area)> {
    let side = (workers * 20).isqrt() as u16;
    let wall = side / 4 * 3;
    let mut game = Game::new(square(side, |cell| {
        if cell.x == wall {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    })?);
    let live = Compound::ordered("live").method(TakeJob::any().method("work"));
    game.app.add_domain(Domain::new("worker").task(live))?;
    let west = Area::new(Cell::new(0, 0), Cell::new(wall - 1, side - 1));
    game.spawn(
        workers,
        west,
        (Mind::new("worker"), Worker::default(), Solid::default()),
    );
    game.run(workers / 4_000 + 5);
    Ok((
        game,
        west,
        Area::new(Cell::new(wall + 2, 0), whole(side).max),
    ))
}

fn post(game: &mut Game, count: u32, area: Area) {
    let chop = Job::new("chop", game.zone, area.min).kind;
    let job = |cell| {
        Job::new(chop, game.zone, cell)
            .taking(Duration::from_secs(8))
            .yielding("log", 4)
    };
    let jobs: Vec<_> = (0..count).map(|_| job(game.rng.cell_in(area))).collect();
    game.world().spawn_batch(jobs);
}

pub(super) fn out_of_reach(_: &Cli, size: u32) -> Rows {
    let (count, places) = (100_000 * size, 10_000 * size);
    let jobs = |posted| -> Result<_> {
        let (mut game, _, east) = labour_exchange(count)?;
        post(&mut game, posted, east);
        game.run(count / 2_000 + 5);
        Ok(game.time(100, |_, _| {}))
    };
    let reserves = |built| -> Result<_> {
        let (mut game, west, east) = labour_exchange(places)?;
        let beds: Vec<_> = (0..built)
            .map(|_| Place::new("bed", game.zone, game.rng.cell_in(east), 1))
            .collect();
        game.world().spawn_batch(beds);
        let (seekers, reserve) = (
            game.spawn(1_000, west, ()),
            Reserve::nearest("bed").within(u16::MAX),
        );
        game.run(1);
        Ok(game.time(20, |game, _| {
            game.order(|orders| {
                seekers
                    .iter()
                    .for_each(|&own| _ = orders.start(own, reserve))
            })
        }))
    };
    Ok(vec![
        (
            format!("{count} jobs are out of reach of as many workers"),
            Twins::new(jobs(0)?, jobs(count)?),
        ),
        (
            format!("1000 a tick reserve among {places} places out of reach; twin: none"),
            Twins::new(reserves(0)?, reserves(places)?),
        ),
    ])
}

pub(super) fn flood_of_jobs(_: &Cli, size: u32) -> Rows {
    let count = 100_000 * size;
    let in_colony = |posted| -> Result<_> {
        let mut config = SceneConfig::new(Rules::Colony);
        config.agents = count.into();
        let app = headless_app(&config, every_core())?;
        let (zone, rng) = (
            app.world().resource::<Colony>().zone(),
            ThrongRng::new(1, 0),
        );
        let mut game = Game { app, zone, rng };
        game.run(50 + count / 4_000);
        let map = game
            .world()
            .resource::<Zones>()
            .grid(zone)
            .ok_or("no map")?
            .size()
            .area(0);
        post(&mut game, posted, map);
        Ok(game.time(50, |_, _| {}))
    };
    let in_one_crew = |posted| -> Result<_> {
        let (mut game, west, _) = labour_exchange(count)?;
        let piles: Vec<_> = (0..count / 50)
            .map(|_| Storage::stockpile(game.zone, Area::around(game.rng.cell_in(west), 1)))
            .collect();
        game.world().spawn_batch(piles);
        game.run(50);
        post(&mut game, posted, west);
        Ok(game.time(200, |_, _| {}))
    };
    let half = count / 2;
    Ok(vec![
        (
            format!("{half} jobs are posted in the colony of {count}"),
            Twins::new(in_colony(0)?, in_colony(half)?),
        ),
        (
            format!("{half} jobs, and then their logs, for {count} idle with no areas"),
            Twins::new(in_one_crew(0)?, in_one_crew(half)?),
        ),
    ])
}
