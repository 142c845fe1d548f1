//! The folder of release 0.2: a file `N.zone` for each snapshot, and all else in `world.json`.

use super::{INDEX, in_file};
use crate::ledger::{Contents, Result, StoredPlayer, StoredSnapshot, StoredZone, pack};
use bevy_throng::zone::ZoneName;
use serde::Deserialize;
use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

#[derive(Deserialize)]
struct Index {
    game: String,
    zones: BTreeMap<ZoneName, Entry>,
    handovers: BTreeMap<i64, (ZoneName, Vec<u8>)>,
    players: BTreeMap<String, ZoneName>,
}

#[derive(Deserialize)]
struct Entry {
    ids: u16,
    snapshot: Option<i64>,
    agents: u64,
}

pub(super) fn snapshot_files(folder: &Path) -> Vec<PathBuf> {
    let is_snapshot = |name: &str| {
        let number = name.strip_suffix(".zone");
        number.is_some_and(|number| number.parse::<i64>().is_ok())
    };
    let files = folder.read_dir().into_iter().flatten().flatten();
    let files = files.filter(|file| file.file_name().to_str().is_some_and(is_snapshot));
    files.map(|file| file.path()).collect()
}

/// A server of that release, if one runs, may replace a snapshot at any moment.
pub(super) fn read(folder: &Path) -> Result<Contents> {
    (0..8).fold(read_once(folder), |tried, _| {
        tried.or_else(|_| read_once(folder))
    })
}

fn read_once(folder: &Path) -> Result<Contents> {
    let path = folder.join(INDEX);
    let json = fs::read(&path).map_err(in_file(&path))?;
    let index: Index = serde_json::from_slice(&json).map_err(in_file(&path))?;
    let mut zones = BTreeMap::new();
    for (name, entry) in index.zones {
        let snapshots = entry.snapshot.map(|number| read_snapshot(folder, number));
        let zone = StoredZone {
            ids: entry.ids,
            agents: entry.agents,
            snapshots: snapshots.into_iter().collect::<Result<_>>()?,
            ..StoredZone::default()
        };
        zones.insert(name, zone);
    }
    let players = index.players.into_iter();
    Ok(Contents {
        game: index.game,
        zones,
        handovers: index.handovers.into_values().collect(),
        players: players
            .map(|(name, zone)| (name, StoredPlayer::new(zone)))
            .collect(),
        ..Contents::default()
    })
}

fn read_snapshot(folder: &Path, number: i64) -> Result<StoredSnapshot> {
    let path = folder.join(format!("{number}.zone"));
    match fs::read(&path) {
        Ok(save) => Ok(StoredSnapshot {
            save: pack(&save),
            arrivals: Vec::new(),
        }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(in_file(&path)(format!(
            "it is missing, and {INDEX} names it"
        ))),
        Err(error) => Err(in_file(&path)(error)),
    }
}
