//! A zone runs the same wherever it is.

use crate::{meadows::*, start, stop, tick_until};
use bevy_throng::TickClock;
use throng_cluster::{Node, Storage};

fn tick_of(node: &mut Node) -> Option<u32> {
    node.zone(&meadow(0))
        .map(|zone| zone.world().resource::<TickClock>().tick())
}

/// The first zone's hash after 1,000 ticks, with a new node at each of these ticks.
fn hash(zones: u16, storage: &Storage, moves: &[u32]) -> Vec<u64> {
    let game = Meadows::new(zones, false);
    for &tick in moves.iter().chain(&[1_000]) {
        let mut node = start(game.clone(), storage);
        while tick_of(&mut node).unwrap() < tick {
            node.tick();
        }
        stop(node);
    }
    game.hashes.lock().unwrap().clone()
}

fn hash_in_a_folder(zones: u16, moves: &[u32]) -> Vec<u64> {
    let folder = tempfile::tempdir().unwrap();
    hash(zones, &Storage::folder(folder.path()), moves)
}

#[test]
fn a_zone_has_one_hash_alone_beside_a_hundred_and_across_restarts() {
    let alone = hash_in_a_folder(1, &[]);
    assert_eq!(alone.len(), 1);
    assert_eq!(hash_in_a_folder(101, &[]), alone);
    assert_eq!(hash_in_a_folder(2, &[300, 650]), alone);
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_zone_has_the_same_hash_when_it_moves_to_another_running_server() {
    let (database, game) = (crate::database::Database::start(), Meadows::new(1, false));
    let mut first = start(game.clone(), &database.storage());
    tick_until(&mut first, "it has run a while", |node| {
        tick_of(node) >= Some(200)
    });
    let mut second = start(game.clone(), &database.storage());
    assert_eq!(tick_of(&mut second), None);
    stop(first);
    tick_until(&mut second, "it has gone on", |node| {
        tick_of(node) >= Some(1_000)
    });
    assert_eq!(*game.hashes.lock().unwrap(), hash_in_a_folder(1, &[]));
}
