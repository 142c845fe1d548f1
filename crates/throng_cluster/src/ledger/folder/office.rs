//! An operator's work on a folder. Reading changes nothing, and takes no turn.

use super::{
    LOCK, LOG, TURN, VERSION, found, ledger::ONLY_SERVER, log::Log, open_lock, state::Change,
    take_lock, take_turn, version, version_1,
};
use crate::{
    ClusterError,
    ledger::{Charter, Contents, Mending, Office, Result, StoredPlayer},
};
use bevy_throng::zone::ZoneName;
use std::{collections::BTreeMap, fs::File, io, path::Path};

pub(crate) struct FolderOffice<'a>(pub(crate) &'a Path);

/// How much is read.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    NoBytes,
    Newest,
    All,
}

impl FolderOffice<'_> {
    fn contents(&self, depth: Depth) -> Result<Contents> {
        let mut log = match version(self.0)? {
            0 => return Err(ClusterError::Empty),
            1 => return version_1::read(self.0),
            _ => Log::open(&self.0.join(LOG), false)?,
        };
        let is_running = self.has_server();
        for zone in log.state.contents.zones.values_mut() {
            zone.owner = (is_running && zone.fault.is_none()).then(|| log.state.server.clone());
            if depth == Depth::Newest {
                zone.snapshots
                    .drain(..zone.snapshots.len().saturating_sub(1));
            }
        }
        log.state.contents.map(|blob| match depth {
            Depth::NoBytes => Ok(Vec::new()),
            _ => log.read(blob),
        })
    }

    fn has_server(&self) -> bool {
        File::open(self.0.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    fn in_turn<T>(&self, work: impl FnOnce(&mut Log) -> Result<T>) -> Result<T> {
        match version(self.0)? {
            0 => return Err(ClusterError::Empty),
            VERSION => {}
            _ => {
                let _lock = take_lock(self.0)?;
                if version(self.0)? != VERSION {
                    found(self.0, &version_1::read(self.0)?)?;
                }
            }
        }
        let turn = open_lock(self.0, TURN)?;
        take_turn(self.0, &turn)?;
        work(&mut Log::open(&self.0.join(LOG), true)?)
    }
}

impl Office for FolderOffice<'_> {
    fn read(&mut self, with_previous: bool) -> Result<Contents> {
        self.contents(match with_previous {
            true => Depth::All,
            false => Depth::Newest,
        })
    }

    fn players(&mut self) -> Result<BTreeMap<String, StoredPlayer>> {
        Ok(self.contents(Depth::NoBytes)?.players)
    }

    fn charter(&mut self) -> Result<(String, Charter)> {
        let Contents { game, charter, .. } = self.contents(Depth::NoBytes)?;
        Ok((game, charter))
    }

    fn amend(&mut self, change: &dyn Fn(&mut Charter)) -> Result<()> {
        self.in_turn(|log| {
            let mut charter = log.state.contents.charter.clone();
            change(&mut charter);
            log.append(|_| Ok(Change::Amended(charter)))
        })
    }

    fn set_key(&mut self, key: Option<&str>, may_stop: bool) -> Result<Vec<String>> {
        self.in_turn(|log| {
            let mut charter = log.state.contents.charter.clone();
            let running = (self.has_server()).then(|| (ONLY_SERVER, log.state.server.clone()));
            let stopping = charter.set_key(key, running, may_stop)?;
            log.append(|_| Ok(Change::Amended(charter)))?;
            Ok(stopping)
        })
    }

    fn delete_player(&mut self, name: &str) -> Result<()> {
        self.in_turn(|log| match log.state.contents.players.contains_key(name) {
            true => log.append(|_| Ok(Change::Deleted(name.into()))),
            false => Err(ClusterError::NoPlayer(name.into())),
        })
    }

    fn mend(&mut self, _: &ZoneName, plan: &dyn Fn(&Contents) -> Result<Mending>) -> Result<()> {
        self.in_turn(|log| {
            let mending = plan(&log.state.contents.map(|blob| log.read(blob))?)?;
            log.append(|writer| {
                let mut add = |bytes: &Vec<u8>| writer.add(bytes);
                let snapshots = mending.snapshots.iter().map(|one| one.map(&mut add));
                Ok(Change::Mended(Mending {
                    snapshots: snapshots.collect::<io::Result<_>>()?,
                    resent: mending.resent.iter().map(add).collect::<io::Result<_>>()?,
                    zone: mending.zone,
                    repair: mending.repair,
                    discarded: mending.discarded,
                }))
            })
        })
    }

    fn restore(&mut self, contents: Contents, replaces: bool) -> Result<()> {
        let _lock = take_lock(self.0)?;
        let turn = open_lock(self.0, TURN)?;
        take_turn(self.0, &turn)?;
        match replaces || version(self.0)? == 0 {
            true => found(self.0, &contents),
            false => Err(ClusterError::NotEmpty),
        }
    }
}
