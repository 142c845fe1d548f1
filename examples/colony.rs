//! The start of a colony sim: settlers fell trees, store the logs, and build a hut with a bed.

use bevy::prelude::*;
use bevy_throng::{job::*, prelude::*, run_tick};
use std::time::Duration;

const MAP: &str = "\
TT..............
T...............
TT..............
T...............
TT..............
T...............
TT..............";

const TIRED: Fact<i32> = Fact::new("tired");

/// A job of the game's own is a `Job` with whatever else it needs to know.
#[derive(Component)]
struct BecomesBed;

fn main() -> Result {
    let sleep = Method::new("sleep")
        .when(TIRED.at_least(80))
        .then(Step::hold(Reserve::nearest("bed")))
        .then(Step::go_to(Aim::held()))
        .then(Step::wait(10, 10))
        .then(TIRED.set(0));
    let stroll = Method::new("stroll")
        .then(Step::go_to(Aim::random(3)))
        .then(Step::wait(2, 5));
    let live = Compound::ordered("live")
        .method(sleep)
        .method(TakeJob::any().method("work"))
        .method(stroll);

    let mut app = App::new();
    app.add_plugins(ThrongPlugins::default())
        .add_domain(Domain::new("settler").need(TIRED, 30.0).task(live))?
        .add_systems(ThrongTick, furnish.in_set(ThrongSystems::Sense));
    let world = app.world_mut();
    world.run_system_cached::<(), _, _>(settle)?;

    // A game lets Bevy's clock do this, ten times a second.
    for _ in 0..4 {
        (0..300).for_each(|_| run_tick(world));
        world.run_system_cached(report)?;
    }
    Ok(())
}

fn settle(mut commands: Commands) -> Result {
    let grid = MapReader::default().ascii(MAP)?;
    let zone = commands.spawn(Zone::new(grid.clone())).id();
    let job = |kind, cell| Job::new(kind, zone, cell).taking(Duration::from_secs(4));
    for tree in grid
        .size()
        .cells()
        .filter(|&cell| grid.terrain(cell) == Some(Terrain::TREE))
    {
        commands.spawn(
            job("chop", tree)
                .yielding("log", 4)
                .leaving(Terrain::GROUND),
        );
    }
    let (bed, door) = (Cell::new(12, 3), Cell::new(10, 3));
    for cell in Area::around(bed, 2).ring(bed, 2) {
        let terrain = if cell == door {
            Terrain::DOOR
        } else {
            Terrain::WALL
        };
        commands.spawn(
            job("build", cell)
                .needing("log", 2)
                .leaving(terrain)
                .with_priority(1),
        );
    }
    commands.spawn((
        job("build", bed)
            .needing("log", 4)
            .needing_skill("joinery", 1),
        BecomesBed,
    ));
    commands.spawn(Storage::stockpile(zone, Area::around(Cell::new(6, 1), 1)));

    let joiner = Worker::default()
        .with_skill("joinery", 1)
        .with_priority("build", 1);
    for (row, worker) in (2..).zip([joiner, Worker::default(), Worker::default()]) {
        commands.spawn((
            Agent::at(Cell::new(6, row)),
            Solid::default(),
            Mind::new("settler"),
            worker,
        ));
    }
    Ok(())
}

fn furnish(
    mut done: MessageReader<JobDone>,
    beds: Query<(), With<BecomesBed>>,
    mut commands: Commands,
) {
    for done in done.read().filter(|done| beds.contains(done.job)) {
        commands.spawn(Place::new("bed", done.zone, done.cell, 1));
    }
}

fn report(jobs: Jobs, posted: Query<Entity, With<Job>>, items: Res<Items>, clock: Res<TickClock>) {
    println!(
        "tick {}: {} jobs are left, and {} logs",
        clock.tick(),
        posted.iter().len(),
        items.total("log")
    );
    let untaken = posted
        .iter()
        .find(|&job| jobs.workers(job).next().is_none());
    for (hindrance, count) in untaken.into_iter().flat_map(|job| jobs.why_nobody(job)) {
        println!("  one of them is not for {count}: {hindrance}");
    }
}
