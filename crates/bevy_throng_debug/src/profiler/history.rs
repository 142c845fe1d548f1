//! The last frames and ticks.

use bevy::{platform::time::Instant, prelude::*};
use bevy_throng::{
    ThrongSystems, TickClock,
    diagnostics::{Counters, TickTimes},
};
use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

pub(super) const FRAMES_KEPT: usize = 120;
pub(super) const TICKS_KEPT: usize = 600;
pub(super) const STAGES: usize = ThrongSystems::ALL.len();

#[derive(Resource, Default)]
pub(crate) struct History {
    pub(super) frames: VecDeque<FrameSample>,
    pub(super) ticks: VecDeque<TickSample>,
    /// Each with one value for each of the latest ticks. A figure that appeared late has fewer.
    pub(super) figures: BTreeMap<&'static str, Series>,
    frame_began: Option<Instant>,
    last_tick_seen: Option<u32>,
}

/// In milliseconds.
#[derive(Clone, Copy)]
pub(super) struct FrameSample {
    pub(super) whole: f32,
    pub(super) main_world: f32,
}

#[derive(Clone, Copy)]
pub(super) struct TickSample {
    pub(super) tick: u32,
    /// In milliseconds.
    pub(super) stages: [f32; STAGES],
}

#[derive(Default)]
pub(super) struct Series {
    /// A gauge's level, or what a counter gained.
    pub(super) values: VecDeque<u64>,
    total: u64,
}

impl TickSample {
    pub(super) fn total(&self) -> f32 {
        self.stages.iter().sum()
    }
}

impl History {
    fn record(&mut self, tick: u32, times: &TickTimes, counters: &Counters) {
        let previous = self.last_tick_seen.replace(tick);
        if previous == Some(tick) {
            return;
        }
        // After a gap the counters' gains span many ticks, so this one is only a baseline.
        let follows = previous.is_some_and(|previous| previous.checked_add(1) == Some(tick));
        if follows {
            let stages = std::array::from_fn(|at| millis(times.stage(ThrongSystems::ALL[at])));
            push(&mut self.ticks, TickSample { tick, stages }, TICKS_KEPT);
        } else {
            self.ticks.clear();
            self.figures.clear();
        }
        for (name, figure) in counters.iter() {
            let series = self.figures.entry(name).or_default();
            let gain = figure
                .value
                .wrapping_sub(std::mem::replace(&mut series.total, figure.value));
            if follows {
                push(
                    &mut series.values,
                    if figure.is_gauge { figure.value } else { gain },
                    TICKS_KEPT,
                );
            }
        }
    }
}

pub(super) fn millis(duration: Duration) -> f32 {
    duration.as_secs_f32() * 1000.0
}

fn push<T>(samples: &mut VecDeque<T>, sample: T, kept: usize) {
    if samples.len() == kept {
        samples.pop_front();
    }
    samples.push_back(sample);
}

/// Runs first in a tick, when the figures are still those of the one before.
pub(super) fn record_previous_tick(
    mut history: ResMut<History>,
    clock: Res<TickClock>,
    times: Res<TickTimes>,
    counters: Res<Counters>,
) {
    history.record(clock.tick().saturating_sub(1), &times, &counters);
}

pub(super) fn begin_frame(mut history: ResMut<History>) {
    history.frame_began = Some(Instant::now());
}

pub(super) fn end_frame(
    mut history: ResMut<History>,
    (clock, time): (Res<TickClock>, Res<Time<Real>>),
    times: Res<TickTimes>,
    counters: Res<Counters>,
) {
    history.record(clock.tick(), &times, &counters);
    let began = history.frame_began.take().map(|began| began.elapsed());
    if let Some(main_world) = began.filter(|_| !time.delta().is_zero()) {
        let sample = FrameSample {
            whole: millis(time.delta()),
            main_world: millis(main_world),
        };
        push(&mut history.frames, sample, FRAMES_KEPT);
    }
}
