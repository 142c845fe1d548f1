//! What `throng run` prints.

use super::Watch;
use crate::Report;
use bevy_ecs::prelude::*;
use bevy_throng::{diagnostics::Counters, prelude::*, state::state_hash};
use serde_json::json;
use std::{collections::BTreeMap, fmt::Write};
use throng_scenes::Playback;

/// Reported for every scene, even one that never counts them.
const ALWAYS_REPORTED: [&str; 13] = [
    "routes",
    "steps",
    "plans",
    "conversations",
    "scans",
    "scans_skipped",
    "attacks",
    "deaths",
    "trips",
    "trades",
    "jobs_done",
    "breaches",
    "projectiles",
];

pub(super) fn report(world: &mut World, before: &BTreeMap<&str, u64>) -> Report {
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
    gauges.entry("jobs_open").or_default();
    let under_way = world.run_system_cached(oldest_trip).unwrap_or(0);
    let longest = gauges.entry("longest_trip").or_default();
    *longest = under_way.max(*longest);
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
    let stages = ThrongSystems::ALL.iter().zip(watch.stage_ms);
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
    let bytes = std::collections::BTreeMap::from_iter(bevy_throng::state::memory(world));
    let mut json = json!({
        "agents": agents, "tick": tick, "state_hash": hash,
        "tick_ms": { "mean": mean, "p99": p99, "max": max },
        "stage_ms": stage_ms, "counters": counters, "gauges": gauges, "bytes": bytes,
    });
    if let Some(playback) = world.get_resource::<Playback>() {
        let difference = playback.difference();
        let verdict = difference.map_or("every hash matches".into(), ToString::to_string);
        let _ = writeln!(text, "{:16}{verdict}", "replay");
        json["first_difference"] =
            json!(difference.map(|first| json!({ "tick": first.tick, "stores": first.stores })));
    }
    Report { json, text }
}

/// For how many ticks the oldest move that has yet to arrive has been running.
fn oldest_trip(agents: Agents, clock: Res<TickClock>) -> u64 {
    let intents = agents.iter().flat_map(|agent| agents.intents(agent.entity));
    let trips = intents.filter(|intent| intent.action == "go_to" && intent.state.is_running());
    trips
        .map(|trip| clock.tick().saturating_sub(trip.since).into())
        .max()
        .unwrap_or(0)
}
