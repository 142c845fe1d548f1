//! What checkpoints, hashes and a recording cost.

use crate::{Result, table::Table};
use bevy_throng::{
    ThrongRng, run_tick,
    save::{Checkpoint, History},
    state::state_hash,
};
use std::time::Instant;
use throng_scenes::{Rules, SceneConfig, every_core, headless_app};

const RECORDED_TICKS: u32 = 3_000;
const JUMPS: usize = 8;

pub fn going_back() -> Result<Vec<Table>> {
    Ok(vec![checkpoints()?, recording()?])
}

fn scene(rules: Rules, agents: u64) -> Result<bevy_app::App> {
    let mut config = SceneConfig::new(rules);
    config.agents = agents;
    let mut app = headless_app(&config, every_core())?;
    (0..50).for_each(|_| app.update());
    Ok(app)
}

/// Adds the milliseconds that some work takes.
fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let (began, result) = (Instant::now(), work());
    *total += began.elapsed().as_secs_f64() * 1e3;
    result
}

fn checkpoints() -> Result<Table> {
    const ROUNDS: u32 = 20;
    let columns = [
        "scene",
        "tick",
        "checkpoint",
        "restore",
        "state hash",
        "rollback ÷ tick",
    ];
    let mut table = Table::new("Going back among 10,000 agents, in ms", &columns);
    for rules in [
        Rules::Wander,
        Rules::Village,
        Rules::Dungeon,
        Rules::Colony,
        Rules::Siege,
        Rules::Hills,
    ] {
        let (mut app, mut times) = (scene(rules, 10_000)?, [0.0; 5]);
        let (world, [tick, take, restore, hash, again]) = (app.world_mut(), &mut times);
        (0..ROUNDS).for_each(|_| timed(tick, || run_tick(world)));
        for _ in 0..ROUNDS {
            let checkpoint = timed(take, || Checkpoint::take(world))?;
            (0..3).for_each(|_| run_tick(world));
            timed(restore, || checkpoint.restore(world))?;
            timed(again, || (0..4).for_each(|_| run_tick(world)));
            timed(hash, || state_hash(world));
        }
        let [tick, take, restore, hash, again] = times.map(|total| total / f64::from(ROUNDS));
        let name = format!("{rules:?}").to_lowercase();
        table.row(
            name,
            &[tick, take, restore, hash, (take + restore + again) / tick],
        );
    }
    Ok(table)
}

fn recording() -> Result<Table> {
    let (mut plain, mut recorded) = (
        scene(Rules::Village, 100_000)?,
        scene(Rules::Village, 100_000)?,
    );
    recorded.init_resource::<History>();
    // By turns, so that both meet the same machine.
    let (mut without, mut with) = (0.0, 0.0);
    for _ in 0..RECORDED_TICKS / 100 {
        timed(&mut without, || (0..100).for_each(|_| plain.update()));
        timed(&mut with, || (0..100).for_each(|_| recorded.update()));
    }
    let (world, mut rng) = (recorded.world_mut(), ThrongRng::new(0, 0));
    let history = world.resource::<History>();
    let (ticks, bytes) = (
        history.ticks().ok_or("nothing was recorded")?,
        history.bytes(),
    );
    let (mut jumps, mut steps) = ([0.0; JUMPS], [0.0; JUMPS]);
    for (jump, step) in jumps.iter_mut().zip(&mut steps) {
        let tick = rng.between(ticks.start() + 1, *ticks.end());
        timed(jump, || History::go_to(world, tick))?;
        timed(step, || History::go_to(world, tick - 1))?;
    }
    let mut table = Table::new(
        "Recording 100,000 villagers for five minutes",
        &["figure", "value"],
    );
    table.row("tick ÷ tick with no recording", &[with / without]);
    table.row(
        "seconds held",
        &[f64::from(ticks.end() - ticks.start()) / 10.0],
    );
    table.row("MB held", &[bytes as f64 / 1e6]);
    table.row(
        "a jump to a random tick, mean ms",
        &[jumps.iter().sum::<f64>() / JUMPS as f64],
    );
    table.row("the slowest, ms", &[jumps.into_iter().fold(0.0, f64::max)]);
    table.row(
        "one tick back from there, mean ms",
        &[steps.iter().sum::<f64>() / JUMPS as f64],
    );
    Ok(table)
}
