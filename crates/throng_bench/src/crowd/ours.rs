//! Crowds on bevy_throng. A timed tick is a whole `App::update`, as the peer's is.

use super::{Crowd, Job, Simulation};
use crate::{Cli, Result, routes::terrain::Style, table::Table};
use bevy_app::App;
use bevy_ecs::{prelude::*, system::RunSystemOnce};
use bevy_throng::{diagnostics::Counters, prelude::*};
use std::time::{Duration, Instant};
use throng_scenes::{Rules, SceneConfig, every_core, headless_app};

pub struct Ours(pub App, pub [&'static str; 2]);

impl Simulation for Ours {
    fn tick(&mut self) {
        self.0.update();
    }

    fn walking(&mut self) -> Option<f64> {
        let (tick, mut motions) = (
            self.0.world().resource::<TickClock>().tick(),
            self.0.world_mut().query::<&Motion>(),
        );
        let stepping = motions
            .iter(self.0.world())
            .filter(|motion| motion.is_stepping(tick));
        Some(stepping.count() as f64 / motions.iter(self.0.world()).len().max(1) as f64)
    }

    fn totals(&mut self) -> [u64; 2] {
        self.1
            .map(|name| self.0.world().resource::<Counters>().get(name))
    }
}

pub(super) fn wander(job: &Job) -> Result<Ours> {
    let mut config = SceneConfig::new(Rules::Wander);
    (config.map, config.agents) = (Some(job.map.clone()), job.agents);
    let mut app = headless_app(&config, job.threads)?;
    // So that the memory of an empty crowd includes the prepared map.
    app.update();
    for (_, grid) in app.world().resource::<Zones>().iter() {
        grid.view(MoveClass::WALKER);
    }
    Ok(Ours(app, ["routes", "steps"]))
}

pub(super) fn wander_on(job: &Job, style: Style) -> Result<Ours> {
    let mut crowd = wander(job)?;
    let repaint = move |zones: Res<Zones>, mut orders: Orders| {
        for (zone, grid) in zones.iter() {
            orders.edit(zone, MapEdit::Replace(Box::new(style.paint(grid))));
        }
    };
    crowd
        .0
        .world_mut()
        .run_system_once(repaint)
        .map_err(|error| error.to_string())?;
    Ok(crowd)
}

/// The same agents, with minds that have nothing to do.
pub(super) fn standing(job: &Job) -> Result<Ours> {
    use bevy_throng::plan::{Compound, Domain, Method};
    let mut crowd = wander(job)?;
    let rest = Compound::ordered("wander").method(Method::new("stand"));
    crowd.0.add_domain(Domain::new("wander").task(rest))?;
    Ok(crowd)
}

pub(super) fn village(job: &Job, hour: u8) -> Result<Ours> {
    let mut config = SceneConfig::new(Rules::Village);
    (config.agents, config.hour) = (job.agents, hour);
    let mut app = headless_app(&config, job.threads)?;
    // Time for everyone to get to bed.
    (0..if hour == 12 { 0 } else { 400 }).for_each(|_| app.update());
    Ok(Ours(app, ["routes", "steps"]))
}

/// A scene as it begins, with the two counters to report.
pub(super) fn scene(job: &Job, rules: Rules, counters: [&'static str; 2]) -> Result<Ours> {
    let mut config = SceneConfig::new(rules);
    config.agents = job.agents;
    Ok(Ours(headless_app(&config, job.threads)?, counters))
}

pub fn march(cli: &Cli) -> Result<Table> {
    let (map, threads) = (cli.map("Boston_0_1024")?, every_core());
    let Ours(mut app, _) = standing(&Job {
        crowd: Crowd::Standing,
        map,
        agents: 10_000,
        threads,
    })?;
    app.update();
    app.world_mut().run_system_cached(order_across)?;
    let (start, mut ticks) = (Instant::now(), Vec::new());
    let mut motions = app.world_mut().query::<&Motion>();
    while ticks.is_empty() || motions.iter(app.world()).any(Motion::is_awaiting_route) {
        let due = start + Duration::from_millis(100) * ticks.len() as u32;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let began = Instant::now();
        app.update();
        ticks.push(began.elapsed().as_secs_f64() * 1e3);
    }
    let last_start = start.elapsed().as_secs_f64();
    let lengths: Vec<_> = motions
        .iter(app.world())
        .map(|motion| motion.route().steps().count())
        .collect();
    let mut table = Table::new(
        format!(
            "10,000 agents ordered across Boston_0_1024 at once, paced at 10 Hz, {threads} threads"
        ),
        &["figure", "value"],
    );
    table.row(
        "mean steps left in a route",
        &[lengths.iter().sum::<usize>() as f64 / lengths.len() as f64],
    );
    table.row(
        "mean tick, ms",
        &[ticks.iter().sum::<f64>() / ticks.len() as f64],
    );
    table.row(
        "slowest tick, ms",
        &[ticks.iter().copied().fold(0.0, f64::max)],
    );
    table.row("last agent starts after, s", &[last_start]);
    Ok(table)
}

/// Sends each agent to where another stands that is at least half the map away.
fn order_across(agents: Agents, zones: Res<Zones>, mut orders: Orders) {
    let all: Vec<_> = agents.iter().collect();
    for (position, agent) in all.iter().enumerate() {
        let view = zones
            .grid(agent.zone)
            .and_then(|grid| grid.view(MoveClass::WALKER));
        let mut others = all[position..].iter().chain(&all).map(|other| other.cell);
        let is_far = |&cell: &Cell| {
            cell.distance(agent.cell) >= 512
                && view.is_some_and(|view| view.connected(agent.cell, cell))
        };
        if let Some(goal) = others.find(is_far) {
            let _ = orders.go_to(agent.entity, goal);
        }
    }
}
