//! What the subsystems count, and how long each stage takes.
//!
//! If the app has Bevy's `DiagnosticsPlugin`, every figure is also a diagnostic: `throng/NAME` for
//! counters (per tick) and gauges, and `throng/ms/STAGE` and `throng/ms/tick` for times.

use crate::tick::{Bookends, EndOf, ThrongSystems, ThrongTick};
use bevy_app::App;
use bevy_diagnostic::{Diagnostic, DiagnosticMeasurement, DiagnosticPath, DiagnosticsStore};
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use std::{collections::BTreeMap, time::Duration};

/// The figures of every subsystem, by name. They are no part of the state hash.
#[derive(Resource, Debug, Default)]
pub struct Counters {
    figures: BTreeMap<&'static str, Figure>,
}

/// One named number.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Figure {
    /// A counter's total since the start, or a gauge's present value.
    pub value: u64,
    /// What a counter gained in the last tick, or a gauge's present value.
    pub last_tick: u64,
    /// Whether this is a level, such as `agents`, and not a running total, such as `steps`.
    pub is_gauge: bool,
    path: DiagnosticPath,
}

impl Counters {
    /// The total of a counter or the value of a gauge; 0 for a name that nothing has used.
    pub fn get(&self, name: &str) -> u64 {
        self.figures.get(name).map_or(0, |figure| figure.value)
    }

    /// Every figure, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &Figure)> {
        self.figures.iter().map(|(&name, figure)| (name, figure))
    }

    /// Adds to a counter. A game's own show in the profiler beside the plugin's.
    pub fn add(&mut self, name: &'static str, amount: u64) {
        let figure = self.figure(name, false);
        figure.value = figure.value.wrapping_add(amount);
        figure.last_tick = figure.last_tick.wrapping_add(amount);
    }

    /// Sets a gauge.
    pub fn set(&mut self, name: &'static str, value: u64) {
        let figure = self.figure(name, true);
        (figure.value, figure.last_tick) = (value, value);
    }

    fn figure(&mut self, name: &'static str, is_gauge: bool) -> &mut Figure {
        self.figures.entry(name).or_insert_with(|| Figure {
            value: 0,
            last_tick: 0,
            is_gauge,
            path: path(name),
        })
    }
}

fn path(name: &str) -> DiagnosticPath {
    let parts = name.split('/').filter(|part| !part.is_empty());
    DiagnosticPath::from_components(["throng"].into_iter().chain(parts))
}

/// The wall-clock time of the last tick, the game's own systems included.
#[derive(Resource, Debug)]
pub struct TickTimes {
    stages: [Duration; ThrongSystems::ALL.len()],
    mark: Instant,
    paths: Vec<DiagnosticPath>,
}

impl Default for TickTimes {
    fn default() -> Self {
        let names = ThrongSystems::ALL.iter().map(|stage| stage.name());
        let names = names.chain(["tick"]);
        Self {
            stages: Default::default(),
            mark: Instant::now(),
            paths: names.map(|name| path(&format!("ms/{name}"))).collect(),
        }
    }
}

impl TickTimes {
    /// The time of one stage.
    pub fn stage(&self, stage: ThrongSystems) -> Duration {
        self.stages[stage as usize]
    }

    /// The time of the whole tick, with any wait for background routes.
    pub fn total(&self) -> Duration {
        self.stages.iter().sum()
    }
}

pub(crate) fn build(app: &mut App) {
    let (begin, end) = (begin_tick, end_tick);
    app.init_resource::<TickTimes>()
        .init_resource::<Counters>()
        .insert_resource(Bookends { begin, end });
    for &stage in ThrongSystems::ALL {
        let end_stage = move |mut times: ResMut<TickTimes>| {
            let now = Instant::now();
            times.stages[stage as usize] = now - std::mem::replace(&mut times.mark, now);
        };
        app.add_systems(ThrongTick, end_stage.in_set(EndOf(stage)));
    }
}

fn begin_tick(world: &mut World) {
    world.resource_mut::<TickTimes>().mark = Instant::now();
    for figure in world.resource_mut::<Counters>().figures.values_mut() {
        figure.last_tick *= u64::from(figure.is_gauge);
    }
}

fn end_tick(world: &mut World) {
    world.try_resource_scope(|world, mut store: Mut<DiagnosticsStore>| {
        let times = world.resource::<TickTimes>();
        let durations = times.stages.into_iter().chain([times.total()]);
        let millis = durations.map(|duration| duration.as_secs_f64() * 1000.0);
        let figures = world.resource::<Counters>().figures.values();
        let figures = figures.map(|figure| (&figure.path, figure.last_tick as f64));
        for (path, value) in times.paths.iter().zip(millis).chain(figures) {
            if store.get(path).is_none() {
                store.add(Diagnostic::new(path.clone()));
            }
            if let Some(diagnostic) = store.get_mut(path).filter(|found| found.is_enabled) {
                let time = times.mark;
                diagnostic.add_measurement(DiagnosticMeasurement { time, value });
            }
        }
    });
}
