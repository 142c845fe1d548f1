//! The map server's binary.

mod options;

use bevy_throng_net::Admission;
use clap::Parser;
use options::{Errand, Options};
use signal_hook::consts::TERM_SIGNALS;
use std::{
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant, SystemTime},
};
use throng_cluster::{Census, NodeSettings};
use throng_scenes::{Realm, SceneConfig};
use throng_server::{Fault, Metrics, SceneGame, Server, database, token_key};

const TICK: Duration = Duration::from_millis(100);

/// How often clients are heard between ticks.
const FRAME: Duration = Duration::from_millis(20);

/// How long a stopping server waits for its storage to take the next zone.
const PATIENCE: Duration = Duration::from_secs(30);

fn start(options: &Options, scene: &str) -> Result<Server, Fault> {
    let config = options.flags.apply(SceneConfig::resolve(scene)?)?;
    let game = SceneGame {
        realm: Realm::new(config, options.zones)?,
        scatters: options.scatter,
    };
    let admission = token_key()?.map_or(Admission::Anyone, Admission::Tokens);
    let ip = options.listen.ip();
    if ip.is_unspecified() && options.advertise.is_none() && database()?.is_some() {
        return Err(format!("clients cannot be sent to {ip}: give --advertise").into());
    }
    let mut settings = NodeSettings::default();
    (settings.lease, settings.snapshot_period) = (options.lease, options.snapshot_every);
    (settings.name, settings.address) = (
        options.name.clone().unwrap_or_default(),
        options.advertise.clone().unwrap_or_default(),
    );
    let mut server = Server::start(
        game,
        &options.data.storage()?,
        options.entrance.at(options.listen)?,
        admission,
        settings,
    )?;
    server.range = options.view;
    Ok(server)
}

fn serve(options: &Options, scene: &str) -> Result<(), Fault> {
    let is_told_to_stop = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        // A second signal ends it at once.
        signal_hook::flag::register_conditional_shutdown(signal, 1, is_told_to_stop.clone())?;
        signal_hook::flag::register(signal, is_told_to_stop.clone())?;
    }
    let metrics = options.metrics.map(Metrics::serve).transpose()?;
    let (mut server, is_alone) = (start(options, scene)?, database()?.is_none());
    let (mut due, mut ticks, mut is_announced) = (Instant::now(), 0_u64, false);
    while !is_told_to_stop.load(Ordering::Relaxed) {
        let began = Instant::now();
        if began < due {
            std::thread::sleep(FRAME.min(due - began));
            if Instant::now() < due {
                server.serve();
            }
            continue;
        }
        // A server that is late runs slower, and does not rush to catch up.
        (due, ticks) = ((due + TICK).max(began), ticks + 1);
        server.tick();
        if let Some(metrics) = &metrics {
            metrics.note_tick(began.elapsed());
            if ticks % 10 == 0 || !is_announced {
                metrics.update(&mut server.node)?;
            }
        }
        // In a cluster, another server may be able to run that zone, and this one runs the others.
        if let Some(failure) = server
            .node
            .take_failures()
            .pop()
            .filter(|_| is_alone && !is_announced)
        {
            return Err(failure.into());
        }
        if !is_announced && server.node.is_ready() {
            is_announced = true;
            println!("listening on {}", server.address);
            metrics
                .iter()
                .for_each(|metrics| println!("metrics on {}", metrics.address));
        }
    }
    stop(server)
}

fn stop(mut server: Server) -> Result<(), Fault> {
    server.node.stop();
    let (mut left, mut since) = (usize::MAX, Instant::now());
    while !server.node.has_stopped() {
        let began = Instant::now();
        server.tick();
        let running = server.node.zones().count();
        if std::mem::replace(&mut left, running) > running {
            since = began;
        } else if since.elapsed() > PATIENCE {
            // Dropping it would wait for the storage too.
            std::mem::forget(server);
            return Err(
                "the zones could not be stored: they go back to their last snapshots".into(),
            );
        }
        std::thread::sleep(TICK.saturating_sub(began.elapsed()));
    }
    server.dismiss_all();
    Ok(())
}

fn print_census(census: &Census) {
    println!(
        "{} agents, {} in transit, {} doubled",
        census.agents, census.in_transit, census.doubled
    );
    for zone in &census.zones {
        let (owner, tick) = (
            zone.owner.as_deref().unwrap_or("no server"),
            zone.tick.unwrap_or(0),
        );
        println!(
            "{}: {} agents at tick {tick}, on {owner}",
            zone.name, zone.agents
        );
    }
}

fn run(options: &Options) -> Result<(), Fault> {
    match &options.errand {
        Some(Errand::Census { data, json: true }) => {
            println!("{}", serde_json::to_string(&data.storage()?.census()?)?)
        }
        Some(Errand::Census { data, .. }) => print_census(&data.storage()?.census()?),
        Some(Errand::Token { name, hours }) => {
            let key = token_key()?.ok_or("THRONG_TOKEN_KEY is not set")?;
            println!(
                "{}",
                key.issue(
                    name,
                    SystemTime::now() + Duration::from_hours((*hours).into())
                )?
            );
        }
        None => serve(options, options.scene.as_deref().unwrap_or_default())?,
    }
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::parse();
    let level = std::env::var("THRONG_LOG")
        .ok()
        .and_then(|level| level.parse().ok());
    let log = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_target(false);
    log.with_max_level(level.unwrap_or(tracing::Level::WARN))
        .init();
    let outcome = run(&options).inspect_err(|fault| eprintln!("throng_server: {fault}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
