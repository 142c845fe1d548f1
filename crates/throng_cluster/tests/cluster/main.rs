//! Nodes and their storage, through the public API.

/// Makes two tests of a function that takes a storage.
macro_rules! in_folder_and_database {
    ($($test:ident),* $(,)?) => {
        mod in_a_folder {$(
            #[test]
            fn $test() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(&throng_cluster::Storage::folder(folder.path()));
            }
        )*}

        #[cfg(unix)]
        mod in_a_database {$(
            #[test]
            #[ignore = "needs PostgreSQL"]
            fn $test() {
                let database = crate::database::Database::start();
                super::$test(&database.storage());
            }
        )*}
    };
}

mod backups;
#[cfg(unix)]
mod database;
#[cfg(unix)]
mod faults;
mod folder;
mod isolation;
mod joining;
mod meadows;
#[cfg(unix)]
mod outages;
mod players;
mod remedies;
#[cfg(unix)]
mod tls;

use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, zone::ZoneName};
use std::time::{Duration, Instant};
use throng_cluster::{Game, Node, NodeSettings, RunningZone, Storage, Whereabouts};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
fn tick_until(node: &mut Node, what: &str, mut holds: impl FnMut(&mut Node) -> bool) {
    wait_until(what, || {
        node.tick();
        holds(node)
    });
}

/// Stores often, and soon notices trouble.
fn brisk(name: &str) -> NodeSettings {
    let mut settings = NodeSettings::default();
    settings.name = name.into();
    settings.lease = Duration::from_millis(1_500);
    settings.snapshot_period = Duration::from_millis(100);
    settings
}

/// Stores a zone only when something asks for it.
fn lazy() -> NodeSettings {
    let mut settings = NodeSettings::default();
    settings.snapshot_period = Duration::MAX;
    settings
}

fn clock(zone: &RunningZone) -> u32 {
    zone.world().resource::<TickClock>().tick()
}

/// Ticks until the player is on this node.
#[track_caller]
fn summon(node: &mut Node, player: &str) -> (ZoneName, Entity, AgentId) {
    let mut found = None;
    tick_until(node, "the player is there", |node| {
        if let Whereabouts::Here(zone, agent) = node.find_player(player) {
            let own = node.zone(&zone).and_then(|zone| zone.world().get(agent));
            found = own.and_then(Agent::id).map(|id| (zone, agent, id));
        }
        found.is_some()
    });
    found.unwrap()
}

/// Has a player of the first meadow walk through the gate.
fn send_on(node: &mut Node, player: &str) {
    let (zone, agent, _) = summon(node, player);
    let leave = |In(agent), mut orders: Orders| {
        orders
            .start(agent, bevy_throng::travel::Leave::by(meadows::GATE))
            .unwrap();
    };
    let world = node.zone(&zone).unwrap().world_mut();
    world.run_system_cached_with(leave, agent).unwrap();
    tick_until(node, "the player has left", |node| {
        let zone = node.zone(&zone);
        zone.is_some_and(|zone| zone.residents().all(|(name, _)| name != player))
    });
}

#[track_caller]
fn assert_whole(storage: &Storage, agents: u64) {
    let census = storage.census().unwrap();
    let found = (census.agents, census.doubled, census.damaged);
    assert_eq!(found, (agents, 0, 0), "{census:?}");
}

fn start(game: impl Game, storage: &Storage) -> Node {
    start_with(game, storage, NodeSettings::default())
}

fn start_with(game: impl Game, storage: &Storage, settings: NodeSettings) -> Node {
    let mut node = Node::start(game, storage, settings).unwrap();
    tick_until(&mut node, "it is ready", |node| node.is_ready());
    node
}

fn stop(mut node: Node) {
    node.stop();
    tick_until(&mut node, "it has stopped", |node| node.has_stopped());
}
