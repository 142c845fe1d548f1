//! `throng run`.

mod arguments;
mod report;
mod rollback;

pub use arguments::Arguments;

use crate::{Report, Result, trace::Trace};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng::{
    diagnostics::{Counters, TickTimes},
    prelude::*,
    state::check_invariants,
};
use bevy_time::{Fixed, Time, TimeUpdateStrategy};
use std::{collections::BTreeMap, path::Path, time::Instant};
use throng_scenes::{Playback, Recorder, save_scene};

const DEFAULT_TICKS: u32 = 100;

/// What happens after each tick. Only a rollback counts towards its time.
#[derive(Resource)]
struct Watch {
    rollback: Option<rollback::Rollback>,
    checks: bool,
    trace: Option<Trace>,
    tick_ms: Vec<f64>,
    stage_ms: [f64; ThrongSystems::ALL.len()],
    progress: indicatif::ProgressBar,
    error: Option<String>,
}

fn watch_tick(world: &mut World) {
    world.resource_scope(|world, mut watch: Mut<Watch>| {
        let times = world.resource::<TickTimes>();
        watch.tick_ms.push(times.total().as_secs_f64() * 1e3);
        for (sum, &stage) in watch.stage_ms.iter_mut().zip(ThrongSystems::ALL) {
            *sum += times.stage(stage).as_secs_f64() * 1e3;
        }
        let began = Instant::now();
        if let Some(outcome) = watch.rollback.as_mut().map(|own| own.after_tick(world)) {
            watch
                .tick_ms
                .last_mut()
                .into_iter()
                .for_each(|ms| *ms += began.elapsed().as_secs_f64() * 1e3);
            watch.error = watch
                .error
                .take()
                .or(outcome.err().map(|error| error.to_string()));
        }
        watch.progress.inc(1);
        let tick = world.resource::<TickClock>().tick();
        if let Some(Err(error)) = watch.trace.as_mut().map(|trace| trace.record(world)) {
            watch.error.get_or_insert(error.to_string());
        }
        if watch.checks
            && let Err(violation) = check_invariants(world)
        {
            watch
                .error
                .get_or_insert(format!("tick {tick}: {violation}"));
        }
    });
}

/// Fails if a tick, the recording or the playback has. A replay of another version may differ.
fn verify(world: &mut World, replay: Option<&Path>) -> Result<()> {
    if let Some(error) = world.resource_mut::<Watch>().error.take() {
        return Err(error.into());
    }
    let (recorder, playback) = (
        world.get_resource::<Recorder>(),
        world.get_resource::<Playback>(),
    );
    if let Some(error) = recorder
        .and_then(Recorder::error)
        .or(playback.and_then(Playback::error))
    {
        return Err(error.clone().into());
    }
    let own = playback.filter(|playback| playback.version_warning().is_none());
    match own.and_then(Playback::difference).zip(replay) {
        Some((difference, path)) => Err(format!("{}: {difference}", path.display()).into()),
        None => Ok(()),
    }
}

/// Runs exactly so many ticks, or with `None` to the end of the replay.
fn advance(app: &mut App, ticks: Option<u32>, arguments: &Arguments) -> Result<()> {
    let clock = app.world().resource::<TickClock>();
    let (period, last) = (clock.period(), clock.tick().checked_add(ticks.unwrap_or(0)));
    last.ok_or("a run ends at tick 4,294,967,295")?;
    let mut watch = app.world_mut().resource_mut::<Watch>();
    (watch.tick_ms, watch.stage_ms) = Default::default();
    loop {
        verify(app.world_mut(), arguments.replay.as_deref())?;
        let world = app.world();
        let left = match ticks {
            Some(ticks) => ticks - world.resource::<Watch>().tick_ms.len() as u32,
            None => (!world.resource::<Playback>().is_over()).into(),
        };
        if left == 0 {
            return Ok(());
        }
        let left = period * left - world.resource::<Time<Fixed>>().overstep();
        let frame = period.mul_f64(arguments.ticks_per_frame).min(left);
        app.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
        app.update();
    }
}

pub fn run(arguments: Arguments) -> Result<Report> {
    let mut app = arguments.app()?;
    let playback = app.world().get_resource::<Playback>();
    if let Some(warning) = playback.and_then(Playback::version_warning) {
        eprintln!("warning: {warning}");
    }
    let ticks = arguments
        .ticks
        .or(playback.is_none().then_some(DEFAULT_TICKS));
    let progress = crate::progress(u64::from(arguments.warmup) + u64::from(ticks.unwrap_or(0)));
    if ticks.is_none() {
        progress.set_style(indicatif::ProgressStyle::with_template(
            "{spinner} {pos} ticks",
        )?);
    }
    app.add_systems(AfterTick, watch_tick)
        .insert_resource(Watch {
            rollback: arguments.rollback.map(rollback::Rollback::new),
            checks: arguments.check,
            trace: arguments.trace.as_deref().map(Trace::create).transpose()?,
            tick_ms: Vec::new(),
            stage_ms: Default::default(),
            progress,
            error: None,
        });
    advance(&mut app, Some(arguments.warmup), &arguments)?;
    let counters = app.world().resource::<Counters>().iter();
    let before: BTreeMap<_, _> = counters
        .map(|(name, figure)| (name, figure.value))
        .collect();
    advance(&mut app, ticks, &arguments)?;
    let world = app.world_mut();
    Recorder::mark(world);
    verify(world, None)?;
    if let Some(path) = &arguments.save {
        save_scene(world, path)?;
    }
    Ok(report::report(world, &before))
}
