//! `throng run`.

use crate::{Report, Result, trace::Trace};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng::{
    diagnostics::{Counters, TickTimes},
    prelude::*,
    state::{check_invariants, state_hash},
};
use bevy_time::{Fixed, Time, TimeUpdateStrategy};
use serde_json::json;
use std::{collections::BTreeMap, fmt::Write, num::NonZeroUsize, path::PathBuf};
use throng_scenes::{SceneConfig, every_core, headless_app};

/// Reported for every scene, even one that never counts them.
const ALWAYS_REPORTED: [&str; 8] = [
    "routes",
    "steps",
    "plans",
    "conversations",
    "scans",
    "scans_skipped",
    "attacks",
    "deaths",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// wander, village, dungeon or a scene file.
    scene: String,
    /// A map file, in place of the scene's own.
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// How many agents.
    #[arg(long, value_name = "N")]
    agents: Option<u64>,
    /// Seeds the map and the agents.
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Ticks to run before timing and counting.
    #[arg(long, value_name = "W", default_value_t = 0)]
    warmup: u32,
    /// Ticks to time and count.
    #[arg(long, value_name = "T", default_value_t = 100)]
    ticks: u32,
    /// Compute threads [default: every core].
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// Ticks in each frame, from 0.001 to 1000. It changes no result.
    #[arg(long, value_name = "R", default_value_t = 1.0, value_parser = ticks_per_frame)]
    ticks_per_frame: f64,
    /// Override a value of the scene.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Verify the invariants after every tick.
    #[arg(long)]
    check: bool,
    /// Write every agent's cell after every tick.
    #[arg(long, value_name = "FILE.csv")]
    trace: Option<PathBuf>,
}

fn ticks_per_frame(text: &str) -> std::result::Result<f64, &'static str> {
    let valid = text
        .parse()
        .ok()
        .filter(|ticks| (0.001..=1000.0).contains(ticks));
    valid.ok_or("must be a number from 0.001 to 1000")
}

impl Arguments {
    fn config(&self) -> Result<SceneConfig> {
        let mut config = SceneConfig::resolve(&self.scene)?;
        config.map = self.map.clone().or(config.map);
        config.agents = self.agents.unwrap_or(config.agents);
        config.seed = self.seed.unwrap_or(config.seed);
        for setting in &self.set {
            let malformed = || format!("--set takes KEY=VALUE, and got `{setting}`");
            let (key, value) = setting.split_once('=').ok_or_else(malformed)?;
            config.set(key, value)?;
        }
        Ok(config)
    }
}

/// What happens after each tick, outside its timing.
#[derive(Resource)]
struct Watch {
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
        for (sum, stage) in watch.stage_ms.iter_mut().zip(ThrongSystems::ALL) {
            *sum += times.stage(stage).as_secs_f64() * 1e3;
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

/// Runs exactly so many ticks, in frames of `per_frame` ticks.
fn advance(app: &mut App, ticks: u32, per_frame: f64) -> Result<()> {
    let clock = |app: &App| app.world().resource::<TickClock>().tick();
    let period = app.world().resource::<TickClock>().period();
    let last = clock(app)
        .checked_add(ticks)
        .ok_or("a run ends at tick 4,294,967,295")?;
    while clock(app) < last {
        let left = period * (last - clock(app)) - app.world().resource::<Time<Fixed>>().overstep();
        app.insert_resource(TimeUpdateStrategy::ManualDuration(
            period.mul_f64(per_frame).min(left),
        ));
        app.update();
        if let Some(error) = app.world_mut().resource_mut::<Watch>().error.take() {
            return Err(error.into());
        }
    }
    Ok(())
}

pub fn run(arguments: Arguments) -> Result<Report> {
    let threads = arguments
        .threads
        .and_then(|threads| NonZeroUsize::new(threads.into()));
    let mut app = headless_app(&arguments.config()?, threads.unwrap_or_else(every_core))?;
    app.add_systems(FixedPostUpdate, watch_tick)
        .insert_resource(Watch {
            checks: arguments.check,
            trace: arguments.trace.as_deref().map(Trace::create).transpose()?,
            tick_ms: Vec::new(),
            stage_ms: Default::default(),
            progress: crate::progress(u64::from(arguments.warmup) + u64::from(arguments.ticks)),
            error: None,
        });
    advance(&mut app, arguments.warmup, arguments.ticks_per_frame)?;
    let mut watch = app.world_mut().resource_mut::<Watch>();
    (watch.tick_ms, watch.stage_ms) = Default::default();
    let counters = app.world().resource::<Counters>();
    let before: BTreeMap<_, _> = counters
        .iter()
        .map(|(name, figure)| (name, figure.value))
        .collect();
    advance(&mut app, arguments.ticks, arguments.ticks_per_frame)?;
    Ok(report(app.world_mut(), &before))
}

fn report(world: &mut World, before: &BTreeMap<&str, u64>) -> Report {
    let hash = state_hash(world).to_string();
    let (tick, agents) = (
        world.resource::<TickClock>().tick(),
        world.query::<&Agent>().iter(world).len(),
    );
    let mut counters = BTreeMap::from(ALWAYS_REPORTED.map(|name| (name, 0)));
    let mut gauges = BTreeMap::new();
    for (name, figure) in world.resource::<Counters>().iter() {
        match figure.is_gauge {
            true => gauges.insert(name, figure.value),
            false => counters.insert(name, figure.value - before.get(name).unwrap_or(&0)),
        };
    }
    let mut watch = world.resource_mut::<Watch>();
    watch.progress.finish_and_clear();
    watch.tick_ms.sort_by(f64::total_cmp);
    let (times, count) = (&watch.tick_ms, watch.tick_ms.len().max(1));
    let percentile = |percent: usize| {
        times
            .get((count * percent).div_ceil(100) - 1)
            .copied()
            .unwrap_or(0.0)
    };
    let (mean, p99, max) = (
        times.iter().fold(0.0, |sum, ms| sum + ms) / count as f64,
        percentile(99),
        percentile(100),
    );
    let stages = ThrongSystems::ALL.into_iter().zip(watch.stage_ms);
    let stage_ms: BTreeMap<_, _> = stages
        .map(|(stage, sum)| (stage.name(), sum / count as f64))
        .collect();

    let mut text = format!(
        "{:16}{agents}\n{:16}{tick}\n{:16}{hash}\n{:16}mean {mean:.3}, p99 {p99:.3}, max {max:.3}\n",
        "agents", "tick", "state hash", "tick ms"
    );
    for (name, count) in counters.iter().filter(|&(_, &count)| count > 0) {
        let _ = writeln!(text, "{name:15} {count}");
    }
    let json = json!({
        "agents": agents, "tick": tick, "state_hash": hash,
        "tick_ms": { "mean": mean, "p99": p99, "max": max },
        "stage_ms": stage_ms, "counters": counters, "gauges": gauges,
    });
    Report { json, text }
}
