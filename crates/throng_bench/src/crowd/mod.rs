//! Whole crowds, each measured in a process of its own.

mod bare;
mod colony;
mod fast_lane;
mod heights;
#[cfg(feature = "northstar")]
mod northstar;
mod ours;
mod peer;
mod saves;
mod serial;
mod siege;
mod solid;
mod upkeep;

pub use colony::colony;
pub use fast_lane::fast_lane;
pub use heights::heights;
pub use ours::march;
pub use saves::saves;
pub use serial::serial;
pub use siege::siege;
pub use solid::solid;
pub use upkeep::upkeep;

use crate::{Cli, Result, plot, routes::terrain::Style, table::Table};
use serde::{Deserialize, Serialize};
use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Instant,
};
use throng_scenes::{Rules, every_core};

const WARM_UP_TICKS: usize = 50;
const TIMED_TICKS: usize = 100;

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Crowd {
    Wander,
    OneRoad,
    Roads,
    Standing,
    Peer,
    Bare,
    VillageAtNoon,
    VillageAsleep,
    Dungeon,
    /// With the ticks before the usual warm-up.
    Colony(u32),
    /// With the ticks that are timed.
    Siege(usize),
    /// With the height of the hills, or none for ground without heights.
    OverHills(Option<f64>),
    OwnBrain,
    Chopping,
    Waiting,
    Roaming(solid::Roaming),
    #[cfg(feature = "northstar")]
    Northstar(solid::Roaming),
}

#[derive(Serialize, Deserialize)]
struct Job {
    crowd: Crowd,
    map: PathBuf,
    agents: u64,
    threads: NonZeroUsize,
}

/// Something that ticks, and counts what it has done.
trait Simulation {
    fn tick(&mut self);
    /// Running totals, which are reported per agent and tick.
    fn totals(&mut self) -> [u64; 2];
    /// The share of agents that are on their way somewhere.
    fn walking(&mut self) -> Option<f64> {
        None
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Measure {
    mean_ms: f64,
    p99_ms: f64,
    worst_ms: f64,
    /// Measured only on one thread.
    shared_ms: f64,
    rates: [f64; 2],
    walking: Option<f64>,
    peak_bytes: Option<f64>,
}

/// The other side of [`measure`].
pub fn work(job: &str) -> Result<()> {
    let job: Job = serde_json::from_str(job)?;
    let mut simulation: Box<dyn Simulation> = match job.crowd {
        Crowd::Wander => Box::new(ours::wander(&job)?),
        Crowd::OneRoad => Box::new(ours::wander_on(&job, Style::OneRoad)?),
        Crowd::Roads => Box::new(ours::wander_on(&job, Style::Roads)?),
        Crowd::Standing => Box::new(ours::standing(&job)?),
        Crowd::VillageAtNoon => Box::new(ours::village(&job, 12)?),
        Crowd::VillageAsleep => Box::new(ours::village(&job, 23)?),
        Crowd::Dungeon => Box::new(ours::scene(
            &job,
            Rules::Dungeon,
            ["scans", "scans_skipped"],
        )?),
        Crowd::Colony(ticks) => Box::new(colony::start(&job, ticks)?),
        Crowd::Siege(_) => Box::new(ours::scene(&job, Rules::Siege, ["breaches", "deaths"])?),
        Crowd::OverHills(height) => Box::new(heights::wander(&job, height)?),
        Crowd::OwnBrain => Box::new(fast_lane::own_brain(&job)?),
        Crowd::Chopping => Box::new(fast_lane::repeating(&job, true)?),
        Crowd::Waiting => Box::new(fast_lane::repeating(&job, false)?),
        Crowd::Roaming(roaming) => Box::new(solid::roam(&job, roaming)?),
        #[cfg(feature = "northstar")]
        Crowd::Northstar(roaming) => Box::new(northstar::Northstar::new(&job, roaming.range)?),
        Crowd::Peer => Box::new(peer::Peer::new(&job)?),
        Crowd::Bare => Box::new(bare::Bare::new(&job)?),
    };
    (0..WARM_UP_TICKS).for_each(|_| simulation.tick());
    let before = simulation.totals();
    let ticks = match job.crowd {
        Crowd::Siege(ticks) => ticks,
        _ => TIMED_TICKS,
    };
    let timed = (0..ticks).map(|_| {
        let start = Instant::now();
        simulation.tick();
        start.elapsed().as_secs_f64() * 1e3
    });
    let shared = Arc::new(serial::SharedTime::new());
    let mut times: Vec<_> = match job.threads.get() {
        1 => tracing::subscriber::with_default(shared.clone(), || timed.collect()),
        _ => timed.collect(),
    };
    times.sort_by(f64::total_cmp);
    let after = simulation.totals();
    let measure = Measure {
        mean_ms: times.iter().sum::<f64>() / ticks as f64,
        shared_ms: shared.millis() / ticks as f64,
        p99_ms: times[ticks * 99 / 100 - 1],
        worst_ms: times[ticks - 1],
        rates: [0, 1]
            .map(|at| (after[at] - before[at]) as f64 / (job.agents.max(1) * ticks as u64) as f64),
        peak_bytes: peak_resident_bytes(),
        walking: simulation.walking(),
    };
    println!("{}", serde_json::to_string(&measure)?);
    Ok(())
}

/// Only Linux tells.
pub fn peak_resident_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix("kB")?.trim().parse::<f64>().ok()? * 1024.0)
}

fn measure<const N: usize>(
    cli: &Cli,
    agents: u64,
    crowds: [(Crowd, NonZeroUsize); N],
) -> Result<[Measure; N]> {
    measure_on(cli, &cli.map("Boston_0_1024")?, agents, crowds)
}

/// The median run of each crowd. They take turns, so that a slow spell of the machine hits all.
fn measure_on<const N: usize>(
    cli: &Cli,
    map: &Path,
    agents: u64,
    crowds: [(Crowd, NonZeroUsize); N],
) -> Result<[Measure; N]> {
    let mut runs = [const { Vec::<Measure>::new() }; N];
    for _ in 0..cli.repeats {
        for (runs, (crowd, threads)) in runs.iter_mut().zip(crowds) {
            let job = Job {
                crowd,
                map: map.into(),
                agents,
                threads,
            };
            let mut worker = Command::new(std::env::current_exe()?);
            let output = worker
                .arg("--worker")
                .arg(serde_json::to_string(&job)?)
                .output()?;
            if !output.status.success() {
                return Err(String::from_utf8_lossy(&output.stderr).trim().into());
            }
            runs.push(serde_json::from_slice(&output.stdout)?);
        }
    }
    Ok(runs.map(|mut runs| {
        runs.sort_by(|a, b| a.mean_ms.total_cmp(&b.mean_ms));
        runs[runs.len() / 2]
    }))
}

pub fn wander(cli: &Cli) -> Result<Vec<Table>> {
    let (all, one) = (every_core(), NonZeroUsize::MIN);
    let mut times = Table::new(
        format!("Wander on Boston_0_1024 with {all} threads, ms per tick"),
        &[
            "agents",
            "throng",
            "p99",
            "peer",
            "peer ÷ throng",
            "bare loop, 1 thread",
            "throng, 1 thread",
            "1 thread ÷ all",
            "standing",
        ],
    );
    let mut work = Table::new(
        "Wander: work per agent and tick, and peak resident bytes per further agent",
        &[
            "agents",
            "routes",
            "peer's routes",
            "steps",
            "peer's steps",
            "bytes",
            "peer's bytes",
        ],
    );
    let empty = measure(cli, 0, [(Crowd::Wander, all), (Crowd::Peer, all)])?;
    let mut series = [
        ("bevy_throng", Vec::new()),
        ("peer", Vec::new()),
        ("bare loop", Vec::new()),
    ];
    for &agents in &cli.agents {
        let crowds = [
            (Crowd::Wander, all),
            (Crowd::Peer, all),
            (Crowd::Bare, one),
            (Crowd::Wander, one),
            (Crowd::Standing, all),
        ];
        let [own, peer, bare, single, standing] = measure(cli, agents, crowds)?;
        let [ms, peer_ms, single_ms] = [own.mean_ms, peer.mean_ms, single.mean_ms];
        times.row(
            agents,
            &[
                ms,
                own.p99_ms,
                peer_ms,
                peer_ms / ms,
                bare.mean_ms,
                single_ms,
                single_ms / ms,
                standing.mean_ms,
            ],
        );
        // A small crowd is lost in the memory that the map takes.
        let bytes = |full: Measure, empty: Measure| {
            let both = full
                .peak_bytes
                .zip(empty.peak_bytes)
                .filter(|_| agents >= 100_000);
            both.map_or(f64::NAN, |(full, empty)| (full - empty) / agents as f64)
        };
        work.row(
            agents,
            &[
                own.rates[0],
                peer.rates[0],
                own.rates[1],
                peer.rates[1],
                bytes(own, empty[0]),
                bytes(peer, empty[1]),
            ],
        );
        for ((_, points), measure) in series.iter_mut().zip([own, peer, bare]) {
            points.push((agents.max(1) as f64, measure.mean_ms));
        }
    }
    if let Some(path) = &cli.plot {
        std::fs::write(path, plot::svg(&series)?)?;
    }
    Ok(vec![times, work])
}

pub fn scenes(cli: &Cli) -> Result<Table> {
    let all = every_core();
    let mut table = Table::new(
        format!("The scenes with {all} threads, beside the wander peer at the same size"),
        &[
            "scene",
            "ms per tick",
            "p99",
            "share of the peer's tick",
            "% walking",
            "% of scans skipped",
        ],
    );
    for &agents in &cli.scene_agents {
        let crowds = [
            Crowd::Peer,
            Crowd::VillageAtNoon,
            Crowd::VillageAsleep,
            Crowd::Dungeon,
        ];
        let measures = measure(cli, agents, crowds.map(|crowd| (crowd, all)))?;
        let names = [
            "wander peer",
            "village at noon",
            "village asleep",
            "dungeon",
        ];
        for (name, own) in names.into_iter().zip(measures) {
            let [scans, skipped] = own.rates;
            let skipped = if name == "dungeon" {
                100.0 * skipped / (scans + skipped)
            } else {
                f64::NAN
            };
            let (share, walking) = (
                own.mean_ms / measures[0].mean_ms,
                100.0 * own.walking.unwrap_or(f64::NAN),
            );
            table.row(
                format!("{name}, {agents}"),
                &[own.mean_ms, own.p99_ms, share, walking, skipped],
            );
        }
    }
    Ok(table)
}

pub fn wander_over_terrain(cli: &Cli) -> Result<Table> {
    let crowds = [Crowd::Wander, Crowd::OneRoad, Crowd::Roads];
    let measures = measure(cli, 100_000, crowds.map(|crowd| (crowd, every_core())))?;
    let mut table = Table::new(
        "100,000 wanderers over terrain on Boston_0_1024",
        &["terrain", "ms per tick", "÷ plain"],
    );
    for (style, own) in [Style::Plain, Style::OneRoad, Style::Roads]
        .into_iter()
        .zip(measures)
    {
        table.row(
            style.name(),
            &[own.mean_ms, own.mean_ms / measures[0].mean_ms],
        );
    }
    Ok(table)
}
