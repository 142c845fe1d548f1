//! One node and its folder.

use crate::{assert_whole, brisk, meadows::*, start, start_with, stop, tick_until};
use std::{fs, path::Path};
use tempfile::{TempDir, tempdir};
use throng_cluster::*;

fn arrivals(node: &mut Node) -> u64 {
    node.zones().map(|zone| zone.stats().arrivals).sum()
}

#[test]
fn crashes_among_crossings_lose_and_double_nobody() {
    let folder = tempdir().unwrap();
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
    let folder = tempdir().unwrap();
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
    let folder = tempdir().unwrap();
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

    let log = folder.path().join("world.log");
    let [good_index, good_log] = [&index, &log].map(|file| fs::read(file).unwrap());
    let with = |place: usize, byte: u8| {
        let mut bytes = good_log.clone();
        bytes[place] = byte;
        bytes
    };
    let joined = good_log.windows(6).position(|word| word == b"Joined");
    for (file, bytes, cause) in [
        (&index, b"{\"version\":9}".into(), "version 9"),
        (&index, good_index[..5].into(), "world.json"),
        (&log, with(16, 9), "version 9"),
        (&log, Vec::new(), "it is no stored world"),
        (&log, good_log[..60].into(), "cut off"),
        (&log, with(joined.unwrap(), 0), "it is damaged after"),
    ] {
        fs::write(file, &bytes).unwrap();
        assert!(refusal().contains(cause), "{}", refusal());
        assert_eq!(fs::read(file).unwrap(), bytes);
        fs::write(&index, &good_index).unwrap();
    }
}

/// A world that has had crossings and players, and its log.
fn busy_log() -> Vec<u8> {
    let folder = tempdir().unwrap();
    let storage = Storage::folder(folder.path());
    let mut node = start_with(Meadows::new(2, true), &storage, brisk("a"));
    tick_until(&mut node, "agents cross", |node| arrivals(node) >= 30);
    stop(node);
    fs::read(folder.path().join("world.log")).unwrap()
}

#[test]
fn a_log_that_is_cut_anywhere_is_the_world_at_some_moment() {
    let (log, folder) = (busy_log(), tempdir().unwrap());
    let storage = Storage::folder(folder.path());
    let mut ticks = Vec::new();
    for length in (log.len() / 2..log.len()).step_by(log.len() / 100) {
        fs::write(folder.path().join("world.log"), &log[..length]).unwrap();
        assert_whole(&storage, 2 * AGENTS_PER_ZONE);
        ticks.push(storage.census().unwrap().zones[0].tick);
    }
    assert!(ticks.is_sorted() && ticks.first() < ticks.last());
    stop(start(Meadows::new(2, true), &storage));
    assert_whole(&storage, 2 * AGENTS_PER_ZONE);
}

#[test]
fn a_log_that_is_damaged_between_snapshots_says_how_much_of_it_can_be_restored() {
    let (mut log, folder) = (busy_log(), tempdir().unwrap());
    let records = log.windows(8).enumerate().rev();
    let damaged = records.filter(|(_, word)| word == b"{\"Stored").nth(2);
    let (place, _) = damaged.unwrap();
    log[place - 100..place + 100].fill(0);
    fs::write(folder.path().join("world.log"), &log).unwrap();
    let storage = Storage::folder(folder.path());
    let refusal = storage.census().unwrap_err().to_string();
    let (_, rest) = refusal.split_once("damaged after ").unwrap();
    let sound: usize = rest.split(' ').next().unwrap().parse().unwrap();
    let earlier = folder.path().join("earlier");
    fs::write(&earlier, &log[..sound]).unwrap();
    storage.restore(earlier, true).unwrap();
    assert_whole(&storage, 2 * AGENTS_PER_ZONE);
}

#[test]
#[cfg(unix)]
fn a_tar_of_a_running_folder_opens_and_the_folder_stays_small() {
    let folder = tempdir().unwrap();
    let mut settings = brisk("a");
    settings.snapshot_period = std::time::Duration::ZERO;
    let mut node = start_with(
        Meadows::new(3, true),
        &Storage::folder(folder.path()),
        settings,
    );
    let (mut copies, mut length, mut compactions) = (0, 0, 0);
    while copies < 15 || compactions == 0 {
        let copy = tempdir().unwrap();
        let mut tar = std::process::Command::new("sh")
            .args([
                "-c",
                "tar -cf - -C \"$0\" . 2>/dev/null | tar -xf - -C \"$1\"",
            ])
            .args([folder.path(), copy.path()])
            .spawn()
            .unwrap();
        tick_until(&mut node, "tar is done", |_| {
            tar.try_wait().unwrap().is_some()
        });
        let storage = Storage::folder(copy.path());
        if copies % 5 == 0 && copies < 15 {
            stop(start(Meadows::new(3, true), &storage));
        }
        assert_whole(&storage, 3 * AGENTS_PER_ZONE);
        (0..20).for_each(|_| node.tick());
        let now = folder.path().join("world.log").metadata().unwrap().len();
        assert!(now < 1 << 20);
        compactions += u32::from(std::mem::replace(&mut length, now) > now);
        copies += 1;
    }
    stop(node);
    assert_whole(&Storage::folder(folder.path()), 3 * AGENTS_PER_ZONE);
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

fn copy_of(fixture: &str) -> TempDir {
    let folder = tempdir().unwrap();
    for file in Path::new(fixture).read_dir().unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

#[test]
fn the_folder_of_format_2_opens_and_so_does_a_backup_of_it() {
    let (folder, other) = (copy_of("../../tests/format_2/folder"), tempdir().unwrap());
    let (storage, file) = (Storage::folder(folder.path()), other.path().join("backup"));
    storage.backup(&file).unwrap();
    assert!(folder.path().join("2.zone").exists());
    assert_fixture_goes_on(&storage);
    assert!(!folder.path().join("2.zone").exists());
    let restored = Storage::folder(other.path());
    restored.restore(&file, false).unwrap();
    assert_fixture_goes_on(&restored);
}

#[test]
fn a_zone_whose_file_is_another_zones_does_not_run_and_can_be_reset() {
    let folder = copy_of("../../tests/format_2/folder");
    fs::copy(folder.path().join("2.zone"), folder.path().join("4.zone")).unwrap();
    let storage = Storage::folder(folder.path());
    let mut node = start(Meadows::new(2, false), &storage);
    let cause = "its snapshot is that of another zone";
    let failure = ClusterError::Zone(meadow(0), cause.into());
    assert_eq!(node.take_failures(), [failure]);
    tick_until(&mut node, "the census says so", |_| {
        storage.census().unwrap().zones[0].fault.as_deref() == Some(cause)
    });
    storage.mend(&meadow(0), &Remedy::Reset).unwrap();
    crate::summon(&mut node, "ada");
    stop(node);
    let census = storage.census().unwrap();
    assert_eq!((census.doubled, census.damaged), (0, 0));
}

#[test]
fn a_damaged_snapshot_is_named_left_as_it_is_and_put_back() {
    let folder = tempdir().unwrap();
    let (storage, log) = (
        Storage::folder(folder.path()),
        folder.path().join("world.log"),
    );
    crate::remedies::assert_damage_is_mended(&storage, || {
        let mut bytes = fs::read(&log).unwrap();
        // A snapshot lies just before the record that names it, and after that record's head.
        let last = |bytes: &[u8], word: &[u8]| bytes.windows(word.len()).rposition(|it| it == word);
        let record = last(&bytes, b"{\"Stored\":{\"zone\":\"meadow 1\"").unwrap();
        let head = last(&bytes[..record], b"\xffRECORD\xff").unwrap();
        bytes[head + 100] ^= 1;
        fs::write(&log, bytes).unwrap();
    });
}

#[test]
fn a_player_whose_party_is_damaged_begins_anew_once_its_zone_is_mended() {
    let folder = tempdir().unwrap();
    let (storage, log) = (
        Storage::folder(folder.path()),
        folder.path().join("world.log"),
    );
    let mut node = start(Meadows::new(1, false), &storage);
    let (zone, _, id) = crate::summon(&mut node, "ada");
    assert!(node.zone(&zone).unwrap().set_aside("ada"));
    stop(node);
    let mut bytes = fs::read(&log).unwrap();
    // Her party is the last blob of its record.
    let find = |bytes: &[u8], word: &[u8]| bytes.windows(word.len()).rposition(|it| it == word);
    let record = find(&bytes[..find(&bytes, b"Absent").unwrap()], b"{\"Stored\"");
    bytes[record.unwrap() - 20] ^= 1;
    fs::write(&log, bytes).unwrap();
    assert_eq!(storage.census().unwrap().zones[0].damaged_parties, 1);

    let mut node = start(Meadows::new(1, false), &storage);
    tick_until(&mut node, "she is called back", |node| {
        node.find_player("ada") == Whereabouts::Unknown && !storage.players().unwrap()[0].is_absent
    });
    storage.mend(&zone, &Remedy::RemoveDoubles).unwrap();
    assert_ne!(crate::summon(&mut node, "ada").2, id);
    stop(node);
    assert_whole(&storage, AGENTS_PER_ZONE + 1);
}
