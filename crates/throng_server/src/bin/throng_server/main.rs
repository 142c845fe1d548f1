//! The map server's binary.

mod errands;
mod options;
mod signals;

use bevy_throng_net::Admission;
use clap::Parser;
use options::Options;
use std::{
    io::{self, Write},
    process::ExitCode,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};
use throng_cluster::{ClusterError, NodeSettings};
use throng_scenes::SceneConfig;
use throng_server::{Fault, Metrics, SceneGame, Server, database, token_key};

const TICK: Duration = Duration::from_millis(100);

/// How often clients are heard between ticks.
const FRAME: Duration = Duration::from_millis(20);

/// How long a stopping server waits for its storage to take the next zone.
const PATIENCE: Duration = Duration::from_secs(30);

fn start(options: &Options, scene: &str) -> Result<Server, Fault> {
    let config = options.flags.apply(SceneConfig::resolve(scene)?)?;
    let storage = options.data.storage()?;
    let game = SceneGame::new(config, options.zones, options.scatter)?;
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
        &storage,
        options.entrance.at(options.listen)?,
        admission,
        settings,
    )
    .map_err(explain)?;
    server.range = options.view;
    Ok(server)
}

fn explain(fault: Fault) -> Fault {
    let advice = match fault.downcast_ref() {
        Some(ClusterError::NoKey) => "set THRONG_TOKEN_KEY",
        Some(ClusterError::OtherKey) => {
            "to change keys, give the world's as THRONG_OLD_TOKEN_KEY, or run `throng_server rotate-key`"
        }
        _ => return fault,
    };
    format!("{fault}: {advice}").into()
}

fn serve(options: &Options, scene: &str) -> Result<(), Fault> {
    let is_told_to_stop = signals::listen()?;
    let metrics = (options.metrics).map(|address| Metrics::serve(address, options.hang_after));
    let mut metrics = metrics.transpose()?;
    let (mut server, is_alone) = (start(options, scene)?, database()?.is_none());
    let (mut due, mut is_announced) = (Instant::now(), false);
    let mut failure = None;
    while !is_told_to_stop.load(Ordering::Relaxed) && server.node.expulsion().is_none() {
        let began = Instant::now();
        if began < due {
            std::thread::sleep(FRAME.min(due - began));
            if Instant::now() < due {
                server.serve();
            }
            continue;
        }
        // A server that is late runs slower, and does not rush to catch up.
        due = (due + TICK).max(began);
        server.tick();
        if let Some(metrics) = &mut metrics {
            metrics.note_tick(&mut server, began.elapsed(), false);
        }
        failure = server.node.take_failures().pop().or(failure);
        // A lone server goes on with the zones that it can run. In a cluster, another may run them all.
        if let Some(failure) = failure.as_ref().filter(|_| is_alone && !is_announced) {
            let node = &mut server.node;
            let has_none = node.is_ready() && node.zones().next().is_none();
            if has_none || !node.health().standing_still.is_empty() {
                return Err(failure.clone().into());
            }
        }
        if !is_announced && server.node.is_ready() {
            is_announced = true;
            println!("listening on {}", server.address);
            metrics
                .iter()
                .for_each(|metrics| println!("metrics on {}", metrics.address));
        }
    }
    stop(server, metrics)
}

fn stop(mut server: Server, mut metrics: Option<Metrics>) -> Result<(), Fault> {
    server.node.stop();
    let (mut left, mut since) = (usize::MAX, Instant::now());
    while !server.node.has_stopped() {
        let began = Instant::now();
        server.tick();
        if let Some(metrics) = &mut metrics {
            metrics.note_tick(&mut server, began.elapsed(), true);
        }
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
    let expulsion = server.node.expulsion().cloned();
    expulsion.map_or(Ok(()), |cause| Err(cause.into()))
}

fn run(mut options: Options) -> Result<(), Fault> {
    let Some(errand) = options.errand.take() else {
        return serve(&options, options.scene.as_deref().unwrap_or_default());
    };
    match io::stdout().write_all(errand.run()?.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let level = std::env::var("THRONG_LOG")
        .ok()
        .and_then(|level| level.parse().ok());
    let log = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_target(false)
        // It would panic once its terminal has closed.
        .log_internal_errors(false);
    log.with_max_level(level.unwrap_or(tracing::Level::WARN))
        .init();
    let outcome = run(options);
    let outcome = outcome.inspect_err(|fault| _ = writeln!(io::stderr(), "throng_server: {fault}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
