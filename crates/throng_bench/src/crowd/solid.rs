//! Solid crowds, beside the same crowds when they pass through each other.

use super::{Crowd, Job, Measure, measure_on, ours::Ours};
use crate::{Cli, Result, table::Table};
use bevy_ecs::prelude::*;
use bevy_throng::{diagnostics::Counters, prelude::*};
use serde::{Deserialize, Serialize};
use std::{num::NonZeroU16, path::Path, time::Instant};
use throng_scenes::{Rules, SceneConfig, every_core, headless_app};

/// Enough for the first long routes to be found, and for jams to form.
const TICKS_UNTIL_JAMMED: u32 = 1_500;
const ANYWHERE: u16 = u16::MAX;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Roaming {
    pub(super) range: u16,
    is_solid: bool,
    /// Besides the usual warm-up.
    ticks_before: u32,
}

pub(super) fn roam(job: &Job, roaming: Roaming) -> Result<Ours> {
    let mut config = SceneConfig::new(Rules::Wander);
    (config.map, config.agents) = (Some(job.map.clone()), job.agents);
    (config.solid, config.range) = (roaming.is_solid, NonZeroU16::try_from(roaming.range)?);
    let mut app = headless_app(&config, job.threads)?;
    (0..roaming.ticks_before).for_each(|_| app.update());
    Ok(Ours(app, ["trips", "steps"]))
}

pub fn solid(cli: &Cli) -> Result<Vec<Table>> {
    let (boston, threads, folder) = (
        cli.map("Boston_0_1024")?,
        every_core(),
        tempfile::tempdir()?,
    );
    let sprawl = folder.path().join("sprawl.map");
    write_tiled(&boston, 4, &sprawl)?;
    let mut table = Table::new(
        format!("Solid wanderers with {threads} threads, ms per tick"),
        &[
            "crowd",
            "solid",
            "p99",
            "not solid",
            "solid ÷ not",
            "share of the steps",
            "further MB",
        ],
    );
    for (name, map, agents, range, ticks_before) in [
        ("100,000 on Boston, range 10", &boston, 100_000, 10, 0),
        ("100,000 on Boston, anywhere", &boston, 100_000, ANYWHERE, 0),
        (
            "the same after 1,500 ticks",
            &boston,
            100_000,
            ANYWHERE,
            TICKS_UNTIL_JAMMED,
        ),
        (
            "a million on 16 Bostons, range 10",
            &sprawl,
            1_000_000,
            10,
            0,
        ),
    ] {
        let crowds = [true, false].map(|is_solid| {
            (
                Crowd::Roaming(Roaming {
                    range,
                    is_solid,
                    ticks_before,
                }),
                threads,
            )
        });
        let [on, off] = measure_on(cli, map, agents, crowds)?;
        let bytes = |run: Measure| run.peak_bytes.unwrap_or(f64::NAN);
        let (ratio, steps) = (on.mean_ms / off.mean_ms, on.rates[1] / off.rates[1]);
        table.row(
            name,
            &[
                on.mean_ms,
                on.p99_ms,
                off.mean_ms,
                ratio,
                steps,
                (bytes(on) - bytes(off)) / 1e6,
            ],
        );
    }
    let mut tables = vec![table];
    #[cfg(feature = "northstar")]
    tables.push(beside_northstar(cli, &boston)?);
    tables.push(muster(&boston)?);
    Ok(tables)
}

#[cfg(feature = "northstar")]
fn beside_northstar(cli: &Cli, map: &Path) -> Result<Table> {
    let mut table = Table::new(
        "10,000 solid wanderers on Boston_0_1024 beside bevy_northstar, ms per tick",
        &[
            "goals",
            "throng",
            "peer",
            "peer ÷ throng",
            "steps per agent",
            "the peer's",
        ],
    );
    for (name, range) in [("within 10", 10), ("anywhere", ANYWHERE)] {
        let roaming = Roaming {
            range,
            is_solid: true,
            ticks_before: 0,
        };
        let crowds =
            [Crowd::Roaming(roaming), Crowd::Northstar(roaming)].map(|crowd| (crowd, every_core()));
        let [ours, peer] = measure_on(cli, map, 10_000, crowds)?;
        table.row(
            name,
            &[
                ours.mean_ms,
                peer.mean_ms,
                peer.mean_ms / ours.mean_ms,
                ours.rates[1],
                peer.rates[1],
            ],
        );
    }
    Ok(table)
}

/// So many copies of a map each way, as a Moving AI file.
fn write_tiled(map: &Path, copies: u16, path: &Path) -> Result<()> {
    let grid = MapReader::default().read(map)?;
    let (width, height) = (grid.size().width(), grid.size().height());
    let mut text = format!(
        "type octile\nheight {}\nwidth {}\nmap\n",
        height * copies,
        width * copies
    );
    for y in 0..height * copies {
        let is_open = |x| grid.is_open(MoveClass::WALKER, Cell::new(x % width, y % height));
        text.extend(
            (0..width * copies)
                .map(|x| if is_open(x) { '.' } else { '@' })
                .chain(['\n']),
        );
    }
    Ok(std::fs::write(path, text)?)
}

/// 10,000 from all over the map, ordered to one cell.
fn muster(map: &Path) -> Result<Table> {
    const MOST_TICKS: u32 = 30_000;
    let job = Job {
        crowd: Crowd::Standing,
        map: map.into(),
        agents: 10_000,
        threads: every_core(),
    };
    let Ours(mut app, _) = roam(
        &job,
        Roaming {
            range: 10,
            is_solid: true,
            ticks_before: 0,
        },
    )?;
    let world = app.world_mut();
    for agent in Vec::from_iter(world.query_filtered::<Entity, With<Mind>>().iter(world)) {
        world.entity_mut(agent).remove::<Mind>();
    }
    app.update();
    let order = |agents: Agents, mut orders: Orders| {
        orders
            .march(
                agents.iter().map(|agent| agent.entity),
                March::to(Cell::new(150, 850)),
            )
            .is_ok()
    };
    app.world_mut().run_system_cached(order)?;
    let (mut motions, mut times, mut awaited) =
        (app.world_mut().query::<&Motion>(), Vec::new(), 0_u32);
    let is_on_its_way = |motion: &Motion| motion.is_awaiting_route() || !motion.route().is_empty();
    while times.is_empty()
        || motions.iter(app.world()).any(is_on_its_way) && times.len() < MOST_TICKS as usize
    {
        let began = Instant::now();
        app.update();
        times.push(began.elapsed().as_secs_f64() * 1e3);
        awaited += u32::from(motions.iter(app.world()).any(Motion::is_awaiting_route));
    }
    let mut table = Table::new(
        "10,000 solid agents from all over Boston_0_1024 march to one cell",
        &["figure", "value"],
    );
    table.row(
        "ticks until the last has its route",
        &[f64::from(awaited + 1)],
    );
    table.row("the tick of the order, ms", &times[..1]);
    table.row(
        "mean tick, ms",
        &[times.iter().sum::<f64>() / times.len() as f64],
    );
    table.row("ticks until all stand", &[times.len() as f64]);
    table.row(
        "moves that failed",
        &[app.world().resource::<Counters>().get("failures") as f64],
    );
    Ok(table)
}
