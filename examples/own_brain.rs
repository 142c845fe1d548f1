//! A brain of the game's own, as fast as the built-in planner: the wander workload with no `Mind`.
//!
//! `cargo run --release -p throng_examples --example own_brain -- 100000 2` runs 100,000 agents on
//! two threads. The hash that it prints is the same on any number of threads.

use bevy_app::{TaskPoolThreadAssignmentPolicy, prelude::*};
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    brain::{Brain, BrainAppExt, Decisions, Thinkers, Turn},
    diagnostics::Counters,
    prelude::*,
    run_tick,
    state::{check_invariants, state_hash},
};
use serde::{Deserialize, Serialize};
use std::time::Instant;

const RANGE: u16 = 10;
const TRIPS_FOR_A_MEDAL: u32 = 5;

/// Walks to one random cell after another.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Rambler {
    trips: u32,
}

impl Brain for Rambler {
    const NAME: &'static str = "rambler";
    type Decision = ClaimMedal;
    type Scratch = ();
}

impl Saved for Rambler {
    const NAME: &'static str = "rambler";
}

/// A think may change only its own agent, so it asks for anything else.
pub struct ClaimMedal;

/// The first three to set out on their fifth trip.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Podium(Vec<Entity>);

impl Saved for Podium {
    const NAME: &'static str = "podium";
}

/// Adds the brain to an app that has `ThrongPlugins`.
pub fn plugin(app: &mut App) {
    app.add_brain::<Rambler>()
        .add_think(Turn::GAME, (ramble, award_medals))
        .save_component::<Rambler>()
        .save_resource::<Podium>()
        .init_resource::<Podium>();
}

/// Runs on every core, and only for those whose walk has ended.
fn ramble(mut ramblers: Thinkers<Rambler>, zones: Res<Zones>, clock: Res<TickClock>) {
    ramblers.think_due(|agent, rambler, ()| {
        if agent.is_waiting() {
            return None;
        }
        let goal = agent.random_cell(&zones, RANGE);
        if let Err(failure) = goal.and_then(|goal| agent.start(GoTo::new(goal))) {
            agent.note_failure(failure);
            return Some(clock.tick() + clock.rate());
        }
        rambler.trips += 1;
        if rambler.trips == TRIPS_FOR_A_MEDAL {
            agent.decide(ClaimMedal);
        }
        None
    });
}

/// The claims come in order of id, so the same agents win in every run.
fn award_medals(
    mut claims: Decisions<Rambler>,
    mut podium: ResMut<Podium>,
    mut counters: ResMut<Counters>,
) {
    for (agent, ClaimMedal) in claims.drain() {
        counters.add("medals_claimed", 1);
        if podium.0.len() < 3 {
            podium.0.push(agent);
        }
    }
}

fn main() -> Result {
    let mut numbers = std::env::args().skip(1).map(|text| text.parse::<usize>());
    let agents = numbers.next().transpose()?.unwrap_or(2_000);
    let threads = numbers.next().transpose()?.unwrap_or(2).max(1);

    let (mut app, grid) = (App::new(), Grid::open(1024, 1024)?);
    let (area, mut rng) = (grid.size().area(0), ThrongRng::new(1, 0));
    app.add_plugins((
        compute_threads(threads),
        ThrongPlugins::default().with_map(grid),
        plugin,
    ));
    let world = app.world_mut();
    world.spawn_batch((0..agents).map(|_| (Agent::at(rng.cell_in(area)), Rambler::default())));

    let run = |world: &mut World, ticks| (0..ticks).for_each(|_| run_tick(world));
    run(world, 50);
    let save = Save::of_world(world)?;
    let start = Instant::now();
    run(world, 100);
    eprintln!("{:.2?} a tick", start.elapsed() / 100);
    check_invariants(world)?;
    let hash = state_hash(world);

    save.load_world(world)?;
    run(world, 100);
    if state_hash(world) != hash {
        return Err("the saved game went another way".into());
    }
    let winners = world.resource::<Podium>().0.iter();
    let ids = winners.filter_map(|&winner| Some(world.get::<Agent>(winner)?.id()?.0));
    println!("hash {hash}, medals for {:?}", Vec::from_iter(ids));
    Ok(())
}

fn compute_threads(threads: usize) -> TaskPoolPlugin {
    let mut task_pool_options = TaskPoolOptions::default();
    task_pool_options.compute = TaskPoolThreadAssignmentPolicy {
        min_threads: threads,
        max_threads: threads,
        ..task_pool_options.compute
    };
    TaskPoolPlugin { task_pool_options }
}
