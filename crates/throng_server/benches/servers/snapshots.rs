//! A million agents on one server, while every zone is stored.

use crate::{mean_and_worst, millis, paced, start};
use std::time::Duration;
use throng_cluster::{NodeSettings, Storage, ZoneStats};
use throng_scenes::{Rules, SceneConfig};
use throng_server::{Fault, Server, database};

/// Over one period of snapshots.
const TICKS: usize = 130;

fn total(server: &mut Server, figure: fn(ZoneStats) -> f64) -> f64 {
    server.node.zones().map(|zone| figure(zone.stats())).sum()
}

pub fn run() -> Result<(), Fault> {
    println!(
        "| scene | zones | ms per tick | worst | copying, ms per zone | longest copy | MB per zone |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let database = database()?;
    if database
        .as_ref()
        .is_some_and(|database| database.census().is_ok())
    {
        return Err("the database holds a world".into());
    }
    for rules in [Rules::Wander, Rules::Dungeon, Rules::Village] {
        let (mut config, folder, mut settings) = (
            SceneConfig::new(rules),
            tempfile::tempdir()?,
            NodeSettings::default(),
        );
        (config.agents, settings.lease) = (1_000_000, Duration::from_secs(30));
        let mut server = start(
            config,
            true,
            &database.clone().unwrap_or(Storage::folder(folder.path())),
            settings,
        )?;
        let figures: [fn(ZoneStats) -> f64; 3] = [
            |own| own.copy_time.as_secs_f64() * 1e3,
            |own| own.snapshots as f64,
            |own| own.snapshot_bytes as f64,
        ];
        (0..40).for_each(|_| paced(|| server.tick()));
        let (before, mut times, mut longest) = (
            figures.map(|figure| total(&mut server, figure)),
            Vec::new(),
            0.0_f64,
        );
        for _ in 0..TICKS {
            let copied = total(&mut server, figures[0]);
            times.push(paced(|| millis(|| server.tick())));
            longest = longest.max(total(&mut server, figures[0]) - copied);
        }
        let [copying, snapshots, bytes] =
            [0, 1, 2].map(|at| total(&mut server, figures[at]) - before[at]);
        let ([mean, worst], zones) = (mean_and_worst(&times), server.node.zones().count());
        println!(
            "| {rules:?} | {zones} | {mean:.0} | {worst:.0} | {:.1} | {longest:.0} | {:.2} |",
            copying / snapshots,
            bytes / snapshots / 1e6
        );
        drop(server);
        if database.is_some() {
            let mut client =
                postgres::Client::connect(&std::env::var("THRONG_DATABASE_URL")?, postgres::NoTls)?;
            client.batch_execute("DROP TABLE throng_schema, throng_world, throng_servers, throng_zones, throng_snapshots, throng_handovers, throng_players")?;
        }
    }
    Ok(())
}
