//! The ledger in a folder, for one server.
//!
//! A snapshot is a file that is never changed. `world.json` names those that count and holds all else, so
//! replacing it is the commit.

use super::{
    Commit, Joined, Ledger, Member, Parcel, Result, Roll, ServerId, ServerRow, Tenure, Waiting,
    ZoneRow,
};
use crate::{ClusterError, census::Counter};
use bevy_throng::{IdRange, zone::ZoneName};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

const VERSION: u32 = 1;
const INDEX: &str = "world.json";
const LOCK: &str = "lock";
const ONLY_SERVER: ServerId = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Index {
    version: u32,
    game: String,
    /// The last that ran it.
    server: String,
    /// Numbers both snapshots and hand-overs.
    last_number: i64,
    zones: BTreeMap<ZoneName, Entry>,
    handovers: BTreeMap<i64, (ZoneName, Vec<u8>)>,
    players: BTreeMap<String, ZoneName>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Entry {
    ids: u16,
    snapshot: Option<i64>,
    agents: u64,
    #[serde(skip)]
    epoch: i64,
    #[serde(skip)]
    is_held: bool,
}

#[derive(Clone)]
struct Folder {
    path: PathBuf,
    address: String,
    index: Arc<Mutex<Index>>,
    _lock: Arc<File>,
}

fn in_file<E: Display>(path: &Path) -> impl FnOnce(E) -> ClusterError {
    move |cause| ClusterError::File(path.into(), cause.to_string())
}

fn snapshot_path(folder: &Path, number: i64) -> PathBuf {
    folder.join(format!("{number}.zone"))
}

fn read_snapshot(folder: &Path, number: Option<i64>) -> Result<Option<Vec<u8>>> {
    let path = number.map(|number| snapshot_path(folder, number));
    path.map(|path| fs::read(&path).map_err(in_file(&path)))
        .transpose()
}

fn read_index(folder: &Path) -> Result<Option<Index>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let path = folder.join(INDEX);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(in_file(&path))?,
    };
    match serde_json::from_slice::<Versioned>(&bytes)
        .map_err(in_file(&path))?
        .version
    {
        found if found > VERSION => Err(ClusterError::Newer {
            found,
            newest: VERSION,
        }),
        _ => serde_json::from_slice(&bytes).map_err(in_file(&path)),
    }
}

fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let (folder, unfinished) = (
        path.parent().unwrap_or(path),
        path.with_extension("unfinished"),
    );
    let write = || {
        let mut file = File::create(&unfinished)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&unfinished, path)
    };
    write()
        .inspect_err(|_| _ = fs::remove_file(&unfinished))
        .map_err(in_file(path))?;
    // This makes the rename outlast a power cut, where a folder can be opened.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn take_lock(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder).map_err(in_file(folder))?;
    let lock = File::create(folder.join(LOCK)).map_err(in_file(folder))?;
    // A census holds it for a moment.
    for _ in 0..10 {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            Err(TryLockError::Error(error)) => return Err(in_file(folder)(error)),
        }
    }
    Err(in_file(folder)("another server is using this folder"))
}

pub(super) fn join(path: &Path, member: &Member) -> Result<Joined> {
    let (lock, stored) = (take_lock(path)?, read_index(path)?);
    let files = path.read_dir().map_err(in_file(path))?.flatten();
    let snapshots = files.filter_map(|file| {
        file.file_name()
            .to_str()?
            .strip_suffix(".zone")?
            .parse()
            .ok()
    });
    let snapshots: Vec<i64> = snapshots.collect();
    if stored.is_none() && !snapshots.is_empty() {
        return Err(in_file(path)(format!(
            "it has snapshots, and {INDEX} is missing"
        )));
    }
    let new = || Index {
        version: VERSION,
        game: member.game.clone(),
        ..Index::default()
    };
    let index = stored.unwrap_or_else(new);
    member.check(
        &index.game,
        &Vec::from_iter(
            index
                .zones
                .iter()
                .map(|(name, zone)| (name.as_str(), zone.ids)),
        ),
    )?;
    // A crash leaves a few behind. If the index were an older copy, all would seem so.
    let counted = Vec::from_iter(index.zones.values().filter_map(|zone| zone.snapshot));
    if let Some(&missing) = counted.iter().find(|number| !snapshots.contains(number)) {
        return Err(in_file(&snapshot_path(path, missing))(format!(
            "it is missing, and {INDEX} names it"
        )));
    }
    for &number in snapshots.iter().filter(|number| !counted.contains(number)) {
        let _ = fs::remove_file(snapshot_path(path, number));
    }
    let (path, address) = (path.into(), member.address.clone());
    let folder = Folder {
        path,
        address,
        index: Arc::new(Mutex::new(index)),
        _lock: Arc::new(lock),
    };
    folder.change(|index| {
        index.server.clone_from(&member.name);
        for (name, ids) in &member.zones {
            index.zones.entry(name.clone()).or_default().ids = ids.number();
        }
    })?;
    Ok(Joined {
        id: ONLY_SERVER,
        lease: None,
        ledgers: [Box::new(folder.clone()), Box::new(folder)],
    })
}

pub(super) fn count(path: &Path, counter: &mut Counter) -> Result<()> {
    let is_running = File::open(path.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err());
    // A running server may replace a snapshot at any moment, and one that is open stays readable.
    let open_all = || {
        let index = read_index(path)?.ok_or(ClusterError::Empty)?;
        let paths = index
            .zones
            .values()
            .map(|zone| zone.snapshot.map(|number| snapshot_path(path, number)));
        let files = paths.map(|path| {
            path.map(|path| File::open(&path).map_err(in_file(&path)))
                .transpose()
        });
        Ok((files.collect::<Result<Vec<_>>>()?, index))
    };
    let (files, index) = (0..8).fold(open_all(), |tried: Result<_>, _| {
        tried.or_else(|_| open_all())
    })?;
    let mut zones: Vec<_> = index.zones.iter().zip(files).collect();
    zones.sort_by_key(|((_, zone), _)| zone.ids);
    for ((name, _), file) in zones {
        let read = |mut file: File| {
            let mut bytes = Vec::new();
            io::copy(&mut file, &mut bytes)
                .map(|_| bytes)
                .map_err(in_file(path))
        };
        counter.add_zone(
            name,
            is_running.then(|| index.server.clone()),
            file.map(read).transpose()?,
        )?;
    }
    index
        .handovers
        .values()
        .try_for_each(|(zone, parcel)| counter.add_parcel(zone, parcel))
}

impl Index {
    fn next_number(&mut self) -> i64 {
        self.last_number += 1;
        self.last_number
    }

    fn send(&mut self, zone: &ZoneName, parcel: Vec<u8>) {
        let number = self.next_number();
        self.handovers.insert(number, (zone.clone(), parcel));
    }
}

impl Folder {
    /// It is only ever replaced whole, so a poisoned lock is still good.
    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes nothing unless the change is on disk.
    fn change<R>(&self, change: impl FnOnce(&mut Index) -> R) -> Result<R> {
        let (mut index, path) = (self.index(), self.path.join(INDEX));
        let mut changed = index.clone();
        let result = change(&mut changed);
        write_durably(
            &path,
            &serde_json::to_vec(&changed).map_err(in_file(&path))?,
        )?;
        *index = changed;
        Ok(result)
    }
}

impl Ledger for Folder {
    fn renew(&mut self, _: &[Tenure], wants_zones: bool) -> Result<Roll> {
        let index = self.index();
        let zones = index.zones.iter().map(|(name, zone)| ZoneRow {
            name: name.clone(),
            ids: IdRange::new(zone.ids).unwrap_or_default(),
            owner: zone.is_held.then_some(ONLY_SERVER),
            epoch: zone.epoch,
            idle_for: (!zone.is_held).then_some(Duration::ZERO),
            agents: zone.agents,
        });
        let servers = vec![ServerRow {
            id: ONLY_SERVER,
            address: self.address.clone(),
            wants_zones,
        }];
        Ok(Roll {
            servers,
            zones: zones.collect(),
        })
    }

    fn claim(&mut self, zone: &ZoneRow) -> Result<Option<Tenure>> {
        Ok(self.index().zones.get_mut(&zone.name).map(|entry| {
            (entry.epoch, entry.is_held) = (entry.epoch + 1, true);
            Tenure {
                zone: zone.name.clone(),
                epoch: entry.epoch,
            }
        }))
    }

    fn snapshot(&mut self, zone: &ZoneName) -> Result<Option<Vec<u8>>> {
        let number = self
            .index()
            .zones
            .get(zone)
            .and_then(|entry| entry.snapshot);
        read_snapshot(&self.path, number)
    }

    fn commit(&mut self, commit: &Commit) -> Result<Option<u64>> {
        let (number, traffic) = (self.index().next_number(), &commit.traffic);
        write_durably(&snapshot_path(&self.path, number), &commit.snapshot)?;
        let replaced = self.change(|index| {
            traffic
                .consumed
                .iter()
                .for_each(|id| _ = index.handovers.remove(id));
            traffic
                .sent
                .iter()
                .for_each(|(zone, parcel)| index.send(zone, parcel.clone()));
            for (player, zone) in &traffic.players {
                match zone {
                    Some(zone) => index.players.insert(player.clone(), zone.clone()),
                    None => index.players.remove(player),
                };
            }
            let entry = index.zones.entry(commit.tenure.zone.clone()).or_default();
            (entry.agents, entry.is_held) = (commit.agents, !commit.releases);
            entry.snapshot.replace(number)
        });
        if let Some(useless) = replaced.clone().unwrap_or(Some(number)) {
            let _ = fs::remove_file(snapshot_path(&self.path, useless));
        }
        replaced.map(|_| Some(commit.snapshot.len() as u64))
    }

    fn waiting(&mut self, zones: &[&str], known: &[i64]) -> Result<Vec<Waiting>> {
        let index = self.index();
        let own = index
            .handovers
            .iter()
            .filter(|(_, (zone, _))| zones.contains(&zone.as_str()));
        let waiting = own.map(|(&id, (zone, parcel))| Waiting {
            id,
            zone: zone.to_string(),
            parcel: known.binary_search(&id).is_err().then(|| parcel.clone()),
        });
        Ok(waiting.collect())
    }

    fn locate(
        &mut self,
        players: &[(String, ZoneName)],
    ) -> Result<Vec<(String, ServerId, String)>> {
        let new = Vec::from_iter(
            players
                .iter()
                .filter(|(name, _)| !self.index().players.contains_key(name)),
        );
        if !new.is_empty() {
            self.change(|index| {
                for (name, zone) in new {
                    index.players.insert(name.clone(), zone.clone());
                    index.send(zone, Parcel::Newcomer(name.clone()).encode());
                }
            })?;
        }
        Ok(Vec::new())
    }

    fn leave(&mut self) -> Result<()> {
        Ok(())
    }
}
