//! What servers cost: `cargo bench -p throng_server -- [clients] [interest] [snapshots]`. Snapshots go to
//! a temporary folder, or to the database of `THRONG_DATABASE_URL`, which must be empty and is left so.

mod clients;
mod interest;
mod snapshots;

use bevy_throng_net::Admission;
use std::time::{Duration, Instant};
use throng_cluster::{NodeSettings, Storage};
use throng_scenes::SceneConfig;
use throng_server::{Fault, SceneGame, Server};

const TICK: Duration = Duration::from_millis(100);

fn start(
    config: SceneConfig,
    scatters: bool,
    storage: &Storage,
    settings: NodeSettings,
) -> Result<Server, Fault> {
    let game = SceneGame::new(config, None, scatters)?;
    let mut server = Server::start(
        game,
        storage,
        "127.0.0.1:0".parse()?,
        Admission::Anyone,
        settings,
    )?;
    while !server.node.is_ready() {
        paced(|| server.tick());
    }
    Ok(server)
}

fn millis(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1e3
}

/// Does the work, and waits for the rest of a tick.
fn paced<R>(work: impl FnOnce() -> R) -> R {
    let (began, result) = (Instant::now(), work());
    std::thread::sleep(TICK.saturating_sub(began.elapsed()));
    result
}

fn mean_and_worst(times: &[f64]) -> [f64; 2] {
    [
        times.iter().sum::<f64>() / times.len() as f64,
        times.iter().copied().fold(0.0, f64::max),
    ]
}

fn main() -> Result<(), Fault> {
    let suites: [(&str, fn() -> Result<(), Fault>); _] = [
        ("clients", clients::run),
        ("interest", interest::run),
        ("snapshots", snapshots::run),
    ];
    let words = Vec::from_iter(std::env::args().skip(1));
    let is_named = |name: &str| words.iter().any(|word| word == name);
    // `cargo test --all-targets` runs it too, with no `--bench`.
    let is_wanted = |name| is_named("--bench") && (is_named(name) || words.len() == 1);
    suites
        .iter()
        .filter(|(name, _)| is_wanted(name))
        .try_for_each(|(_, run)| run())
}
