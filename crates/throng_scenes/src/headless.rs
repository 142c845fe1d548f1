//! An app without a window.

use crate::{SceneConfig, SceneError, ScenesPlugin, start_scene};
use bevy_app::{TaskPoolThreadAssignmentPolicy, prelude::*};
use bevy_ecs::schedule::{Schedules, SingleThreadedExecutor};
use bevy_throng::{pose::PosePlugin, prelude::*};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy, Virtual};
use std::{num::NonZeroUsize, time::Duration};

/// The number of cores.
pub fn every_core() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Task pools with this many compute threads, and as many for background routes. Bevy's default
/// leaves one compute thread on two cores. The first app of a process decides for all.
pub fn task_pools(threads: NonZeroUsize) -> TaskPoolPlugin {
    let mut task_pool_options = TaskPoolOptions::default();
    let exactly = TaskPoolThreadAssignmentPolicy {
        min_threads: threads.get(),
        max_threads: threads.get(),
        ..task_pool_options.compute
    };
    task_pool_options.compute = exactly.clone();
    task_pool_options.async_compute = exactly;
    TaskPoolPlugin { task_pool_options }
}

/// An app that runs a scene, with one tick per `update()`.
pub fn headless_app(config: &SceneConfig, threads: NonZeroUsize) -> Result<App, SceneError> {
    let mut app = empty_app(config.seed, threads);
    start_scene(app.world_mut(), config)?;
    Ok(app)
}

/// The same app before any scene has been started or loaded.
pub fn empty_app(seed: u64, threads: NonZeroUsize) -> App {
    let plugins = ThrongPlugins::new(ThrongSettings::seeded(seed));
    let mut app = App::new();
    app.add_plugins((task_pools(threads), TimePlugin))
        .add_plugins((plugins.build().disable::<PosePlugin>(), ScenesPlugin));
    let period = app.world().resource::<TickClock>().period();
    app.insert_resource(Time::<Fixed>::from_duration(period))
        .insert_resource(Time::<Virtual>::from_max_delta(Duration::MAX))
        .insert_resource(TimeUpdateStrategy::ManualDuration(period));
    finish_headless(&mut app);
    // The first update only starts Bevy's clock.
    app.update();
    app
}

/// Finishes an app that is driven by `update()`. Its few light systems run on the calling thread,
/// since waking other threads for them would cost more than a small crowd's tick.
pub fn finish_headless(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app.finish();
    app.cleanup();
}
