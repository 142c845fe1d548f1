//! What a crowd costs outside its steady ticks: in frames, and when it comes and goes.

use super::{Crowd, Job, WARM_UP_TICKS, ours};
use crate::{Cli, Result, table::Table};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_throng::{
    pose::{PoseChanges, PoseFocus, PosePlugin, PosedInFocus},
    prelude::*,
};
use bevy_time::TimeUpdateStrategy;
use std::time::{Duration, Instant};
use throng_scenes::{every_core, finish_headless};

const FRAMES: u32 = 240;

pub fn upkeep(cli: &Cli) -> Result<Vec<Table>> {
    let job = Job {
        crowd: Crowd::Wander,
        map: cli.map("Boston_0_1024")?,
        agents: cli.agents.iter().copied().max().unwrap_or(0),
        threads: every_core(),
    };
    let title = format!("The poses of {} agents, at 60 frames a second", job.agents);
    let mut poses = Table::new(title, &["crowd", "ms per frame", "poses changed per frame"]);
    let focus = PoseFocus {
        min: Vec2::splat(480.0),
        max: Vec2::splat(544.0),
    };
    poses.row(
        "wandering, all in view",
        &frames(ours::wander(&job)?.0, None),
    );
    poses.row(
        "wandering, 64 × 64 cells in view",
        &frames(ours::wander(&job)?.0, Some(focus)),
    );
    poses.row(
        "standing, all in view",
        &frames(ours::standing(&job)?.0, None),
    );
    Ok(vec![poses, comings(&job)?])
}

fn all_with<C: Component>(world: &mut World) -> Vec<Entity> {
    let mut query = world.query_filtered::<Entity, With<C>>();
    query.iter(world).collect()
}

/// The time of `Update`, where the poses are worked out, and how many it changes.
fn frames(mut app: App, focus: Option<PoseFocus>) -> [f64; 2] {
    #[derive(Resource)]
    struct Stopwatch(Instant, Duration, usize);
    let start = |mut watch: ResMut<Stopwatch>| watch.0 = Instant::now();
    let stop = |mut watch: ResMut<Stopwatch>, changes: Res<PoseChanges>| {
        *watch = Stopwatch(
            watch.0,
            watch.1 + watch.0.elapsed(),
            watch.2 + changes.len(),
        );
    };
    (0..WARM_UP_TICKS).for_each(|_| app.update());
    PosePlugin.build(&mut app);
    app.add_systems(Update, (start.before(PoseSystems), stop.after(PoseSystems)))
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / 60,
        ));
    finish_headless(&mut app);
    let world = app.world_mut();
    let (agents, zones) = (all_with::<Agent>(world), all_with::<Zone>(world));
    world.insert_batch(
        agents
            .into_iter()
            .map(|agent| (agent, (Pose::default(), PosedInFocus))),
    );
    world.insert_batch(zones.into_iter().zip(focus));
    for frames in [12, FRAMES] {
        app.insert_resource(Stopwatch(Instant::now(), Duration::ZERO, 0));
        (0..frames).for_each(|_| app.update());
    }
    let &Stopwatch(_, time, changes) = app.world().resource();
    [time.as_secs_f64() * 1e3, changes as f64].map(|total| total / f64::from(FRAMES))
}

fn comings(job: &Job) -> Result<Table> {
    let mut app = ours::wander(job)?.0;
    (0..WARM_UP_TICKS).for_each(|_| app.update());
    let mut positions = app.world_mut().query::<(Entity, &Position)>();
    let crowd = positions
        .iter(app.world())
        .map(|(agent, at)| (agent, at.cell()));
    let (agents, cells): (Vec<_>, Vec<_>) = crowd.unzip();
    let title = format!("{} wanderers at once, ms", job.agents);
    let mut table = Table::new(title, &["change", "the call", "the next tick"]);
    let mut time = |name, change: &dyn Fn(&mut World)| {
        let start = Instant::now();
        change(app.world_mut());
        let changed = start.elapsed();
        app.update();
        let times = [changed, start.elapsed() - changed];
        table.row(name, &times.map(|time| time.as_secs_f64() * 1e3));
    };
    time("despawn", &|world| {
        agents.iter().for_each(|&agent| _ = world.despawn(agent))
    });
    time("spawn_batch", &|world| {
        world.spawn_batch(cells.iter().map(|&cell| (Agent::at(cell), Mind::wander())));
    });
    Ok(table)
}
