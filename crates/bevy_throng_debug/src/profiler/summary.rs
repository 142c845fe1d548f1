//! The profiler's tables, as text. They are worked out a few times a second, so that they can be
//! read and cost little.

use super::history::{History, TickSample};
use crate::widgets::grouped;
use bevy_throng::{ThrongSystems, diagnostics::Counters};

/// The ticks over which a counter is averaged.
const RECENT_TICKS: usize = 20;

/// The plugin's figures and the renderer's, by group. Any other goes under "Other".
const GROUPS: [(&str, &[&str]); 4] = [
    ("Routes", &["route", "cells_expanded", "steps"]),
    (
        "Thinking",
        &[
            "plan",
            "scan",
            "hard_think",
            "lazy_think",
            "actions",
            "failures",
            "conversations",
            "reservations",
            "attacks",
            "deaths",
        ],
    ),
    ("Memory", &["bytes/", "intent"]),
    ("Drawing", &["draw", "bytes_uploaded"]),
];

#[derive(Default)]
pub(super) struct Summary {
    pub(super) frame: String,
    pub(super) tick: String,
    pub(super) stages: Vec<Stage>,
    /// A title, and rows of a name and a value.
    pub(super) groups: Vec<(&'static str, Vec<[String; 2]>)>,
}

pub(super) struct Stage {
    pub(super) name: &'static str,
    pub(super) mean: String,
    pub(super) p99: String,
    /// Of the whole tick.
    pub(super) share: f32,
}

impl Summary {
    pub(super) fn of(history: &History, counters: &Counters) -> Self {
        let over_ticks =
            |time: &dyn Fn(&TickSample) -> f32| mean_and_p99(history.ticks.iter().map(time));
        let (tick, tick_p99) = over_ticks(&TickSample::total);
        let (frame, _) = mean_and_p99(history.frames.iter().map(|frame| frame.whole));
        let (main_world, _) = mean_and_p99(history.frames.iter().map(|frame| frame.main_world));
        let rate = if frame > 0.0 { 1000.0 / frame } else { 0.0 };
        let stages = ThrongSystems::ALL.iter().enumerate().map(|(index, stage)| {
            let (mean, p99) = over_ticks(&|sample| sample.stages[index]);
            let share = mean / tick.max(f32::EPSILON);
            Stage {
                name: stage.name(),
                mean: format!("{mean:.3}"),
                p99: format!("{p99:.3}"),
                share,
            }
        });
        let agents = grouped(counters.get("agents"));
        Self {
            frame: format!("{rate:.0} fps, {frame:.1} ms, main world {main_world:.1} ms"),
            tick: format!("{agents} agents, {tick:.2} ms, p99 {tick_p99:.2} ms"),
            stages: stages.collect(),
            groups: groups(history, counters),
        }
    }
}

fn groups(history: &History, counters: &Counters) -> Vec<(&'static str, Vec<[String; 2]>)> {
    let titles = GROUPS.iter().map(|&(title, _)| title).chain(["Other"]);
    let mut groups: Vec<_> = titles.map(|title| (title, Vec::new())).collect();
    for (name, figure) in counters.iter().filter(|(name, _)| *name != "agents") {
        let value = if figure.is_gauge && name.starts_with("bytes") {
            bytes(figure.value)
        } else if figure.is_gauge {
            grouped(figure.value)
        } else {
            let gains = history
                .figures
                .get(name)
                .into_iter()
                .flat_map(|series| &series.values);
            match mean_and_p99(gains.rev().take(RECENT_TICKS).map(|&gain| gain as f32)).0 {
                mean @ ..100.0 => format!("{mean:.1}/t"),
                mean => format!("{}/t", grouped(mean.round() as u64)),
            }
        };
        let label = match name {
            "intents" => "pool in use".into(),
            "intent_capacity" => "pool capacity".into(),
            _ => name.trim_start_matches("bytes/").replace('_', " "),
        };
        let group = GROUPS
            .iter()
            .position(|(_, starts)| starts.iter().any(|start| name.starts_with(start)));
        groups[group.unwrap_or(GROUPS.len())].1.push([label, value]);
    }
    groups.retain(|(_, rows)| !rows.is_empty());
    groups
}

fn mean_and_p99(samples: impl Iterator<Item = f32>) -> (f32, f32) {
    let mut samples: Vec<_> = samples.collect();
    if samples.is_empty() {
        return (0.0, 0.0);
    }
    let mean = samples.iter().sum::<f32>() / samples.len() as f32;
    let rank = (samples.len() * 99).div_ceil(100) - 1;
    (
        mean,
        *samples.select_nth_unstable_by(rank, f32::total_cmp).1,
    )
}

fn bytes(count: u64) -> String {
    match count {
        0..1_000 => format!("{count} B"),
        1_000..1_000_000 => format!("{:.1} kB", count as f64 / 1e3),
        _ => format!("{:.1} MB", count as f64 / 1e6),
    }
}
