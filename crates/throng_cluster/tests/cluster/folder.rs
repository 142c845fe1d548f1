//! One node and its folder.

use crate::{meadows::*, start, stop, tick_until};
use std::{fs, path::Path};
use throng_cluster::*;

fn arrivals(node: &mut Node) -> u64 {
    node.zones().map(|zone| zone.stats().arrivals).sum()
}

#[test]
fn crashes_among_crossings_lose_and_double_nobody() {
    let folder = tempfile::tempdir().unwrap();
    let storage = Storage::folder(folder.path());
    for crossings in [1, 7, 12, 25] {
        let mut node = start(Meadows::new(3, true), &storage);
        tick_until(&mut node, "agents cross", |node| {
            arrivals(node) >= crossings
        });
        drop(node);
        let census = storage.census().unwrap();
        assert_eq!((census.agents, census.doubled), (3 * AGENTS_PER_ZONE, 0));
    }
}

#[test]
fn a_player_is_made_once_and_found_again_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let storage = Storage::folder(folder.path());
    for zones in [1, 2] {
        let mut node = start(Meadows::new(zones, false), &storage);
        tick_until(&mut node, "she is there", |node| {
            matches!(node.find_player("Ada '); --"), Whereabouts::Here(..))
        });
        stop(node);
        assert_eq!(
            storage.census().unwrap().agents,
            u64::from(zones) * AGENTS_PER_ZONE + 1
        );
    }
}

#[test]
fn a_folder_that_is_in_use_damaged_or_newer_is_refused_and_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let (storage, index) = (
        Storage::folder(folder.path()),
        folder.path().join("world.json"),
    );
    let refusal = || {
        Node::start(Meadows::new(1, false), &storage, NodeSettings::default())
            .err()
            .unwrap()
            .to_string()
    };
    assert_eq!(storage.census(), Err(ClusterError::Empty));
    let node = start(Meadows::new(1, false), &storage);
    assert!(refusal().contains("another server is using"));
    stop(node);

    let good = fs::read_to_string(&index).unwrap();
    for (text, cause) in [
        (good.replace("meadows", "moors"), "holds `moors`"),
        (good.replace("\"version\":1", "\"version\":9"), "version 9"),
        (good[..20].into(), "world.json"),
    ] {
        fs::write(&index, &text).unwrap();
        assert!(refusal().contains(cause), "{}", refusal());
        assert_eq!(fs::read_to_string(&index).unwrap(), text);
    }
    fs::write(&index, good).unwrap();

    let mut files = folder
        .path()
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path());
    let snapshot = files
        .find(|file| file.extension() == Some("zone".as_ref()))
        .unwrap();
    fs::write(&snapshot, "damaged").unwrap();
    let mut node = start(Meadows::new(1, false), &storage);
    assert!(
        matches!(&node.take_failures()[..], [ClusterError::Zone(zone, _)] if *zone == meadow(0))
    );
    stop(node);
    assert_eq!(fs::read(snapshot).unwrap(), b"damaged");
}

/// A stored world of two meadows, with parties and a new player on their way.
pub fn assert_fixture_goes_on(storage: &Storage) {
    let before = storage.census().unwrap();
    assert!(
        before.in_transit > 0 && (before.agents, before.doubled) == (2 * AGENTS_PER_ZONE + 1, 0),
        "{before:?}"
    );
    let mut node = start(Meadows::new(2, false), storage);
    tick_until(&mut node, "both are there", |node| {
        ["ada", "bob"]
            .iter()
            .all(|player| matches!(node.find_player(player), Whereabouts::Here(..)))
    });
    stop(node);
    let after = storage.census().unwrap();
    assert_eq!((after.agents, after.doubled), (before.agents + 1, 0));
}

#[test]
fn the_folder_of_format_2_opens() {
    let (fixture, folder) = (
        Path::new("../../tests/format_2/folder"),
        tempfile::tempdir().unwrap(),
    );
    for file in fixture.read_dir().unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    assert_fixture_goes_on(&Storage::folder(folder.path()));
}
