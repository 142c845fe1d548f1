//! A server with bots on real sockets, beside one whose players are scripted.

use crate::{mean_and_worst, millis, paced, start};
use bevy_throng::prelude::*;
use bevy_throng_net::Status;
use throng_cluster::{NodeSettings, Storage};
use throng_scenes::{Rules, SceneConfig};
use throng_server::{Bot, Fault, Server};

const WARM_UP: usize = 150;
const TICKS: usize = 150;
/// As often as the binary hears its clients between two ticks.
const FRAMES: usize = 4;

/// Prints a row, and returns the mean tick.
fn measure(
    label: &str,
    config: SceneConfig,
    (bots, scatters, range): (u64, bool, u16),
    baseline: Option<f64>,
) -> Result<f64, Fault> {
    let folder = tempfile::tempdir()?;
    let mut server = start(
        config,
        scatters,
        &Storage::folder(folder.path()),
        NodeSettings::default(),
    )?;
    server.range = range;
    let address = server.address.to_string();
    let mut bots = Vec::from_iter(
        (0..bots).map(|number| Bot::new(&address, &format!("bot {number}"), number)),
    );
    let (mut times, mut bytes_before, mut seen, mut compared) = (Vec::new(), 0, 0, 0);
    let bytes = |bots: &[Bot]| {
        bots.iter()
            .map(|bot| bot.replica().bytes_received())
            .sum::<u64>()
    };
    for tick in 0..WARM_UP + TICKS {
        bytes_before = if tick == WARM_UP {
            bytes(&bots)
        } else {
            bytes_before
        };
        times.push(paced(|| {
            let time = millis(|| server.tick());
            bots.iter_mut().for_each(Bot::play);
            time + millis(|| {
                (0..FRAMES)
                    .filter(|_| !bots.is_empty())
                    .for_each(|_| server.serve())
            })
        }));
        if tick >= WARM_UP {
            seen += bots
                .iter()
                .map(|bot| bot.replica().agents().count())
                .sum::<usize>();
            compared += compare(&mut server, &bots)?;
        }
    }
    if bots
        .iter()
        .any(|bot| *bot.connection().status() != Status::Joined)
    {
        return Err("a bot was dropped".into());
    }
    let ([mean, worst], views) = (
        mean_and_worst(&times[WARM_UP..]),
        (bots.len().max(1) * TICKS) as f64,
    );
    let (ratio, seen, bytes) = (
        baseline.map_or(1.0, |base| mean / base),
        seen as f64 / views,
        (bytes(&bots) - bytes_before) as f64 * 10.0 / views,
    );
    println!(
        "| {label} | {mean:.1} | {worst:.1} | {ratio:.2} | {seen:.0} | {bytes:.0} | {compared} |"
    );
    Ok(mean)
}

/// Fails unless each bot has the server's cells, and returns how many it has compared.
fn compare(server: &mut Server, bots: &[Bot]) -> Result<usize, Fault> {
    let mut compared = 0;
    for zone in server.node.zones() {
        let (name, world) = (zone.name().clone(), zone.world_mut());
        let tick = world.resource::<TickClock>().tick();
        let mut state = bevy_ecs::system::SystemState::<Agents>::new(world);
        let agents = state.get(world)?;
        let replicas = bots
            .iter()
            .map(Bot::replica)
            .filter(|own| own.zone_name() == Some(&name) && own.tick() == tick);
        // Those who have left with this tick are gone from the server already.
        for (seen, real) in replicas
            .flat_map(|own| own.agents())
            .filter_map(|seen| Some((seen, agents.by_id(seen.id())?)))
        {
            (seen.cell() == real.cell)
                .then_some(())
                .ok_or("a bot has a wrong cell")?;
            compared += 1;
        }
    }
    Ok(compared)
}

pub fn run() -> Result<(), Fault> {
    println!(
        "| players | ms per tick | worst | ÷ scripted | agents seen | bytes a second | cells compared |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let dungeon = |players| {
        let mut config = SceneConfig::new(Rules::Dungeon);
        (config.agents, config.players) = (100_000, Some(players));
        config
    };
    let scripted = Some(measure("200 scripted", dungeon(200), (0, true, 32), None)?);
    measure("200 bots", dungeon(0), (200, true, 32), scripted)?;
    measure(
        "200 bots that begin at one portal",
        dungeon(0),
        (200, false, 32),
        scripted,
    )?;
    measure(
        "1 bot among 5,000 wanderers",
        SceneConfig::new(Rules::Wander),
        (1, false, 35),
        None,
    )
    .map(drop)
}
