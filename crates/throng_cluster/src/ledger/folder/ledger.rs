//! A server's work on a folder.

use super::{
    LOG, TURN, found,
    log::Log,
    open_lock,
    state::{Change, State, Stored},
    take_lock, take_turn, version, version_1,
};
use crate::ledger::{
    Charter, Commit, Contents, Fate, Joined, Ledger, Location, Member, Parcel, Repair, Result,
    Roll, ServerId, ServerRow, Tenure, Waiting, ZoneRow,
};
use bevy_throng::{IdRange, zone::ZoneName};
use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

pub(super) const ONLY_SERVER: ServerId = 1;

#[derive(Clone)]
struct Folder {
    shared: Arc<Shared>,
    charter: Arc<Charter>,
}

struct Shared {
    path: PathBuf,
    member: Member,
    log: Mutex<Log>,
    turn: File,
    _lock: File,
}

fn sign<B>(member: &Member, contents: &Contents<B>) -> Result<Charter> {
    let zones = contents.zones.iter();
    let zones = Vec::from_iter(zones.map(|(name, zone)| (name.as_str(), zone.ids)));
    member.check_game(&contents.game, &zones)?;
    let has_begun = (contents.zones.values()).any(|zone| !zone.snapshots.is_empty());
    member.sign(&contents.charter, has_begun)
}

pub(crate) fn join(path: &Path, member: &Member) -> Result<Joined> {
    let lock = take_lock(path)?;
    let turn = open_lock(path, TURN)?;
    take_turn(path, &turn)?;
    match version(path)? {
        0 => {
            let mut contents = Contents::default();
            contents.game.clone_from(&member.game);
            member.check_game(&member.game, &[])?;
            found(path, &contents)?;
        }
        1 => {
            let contents = version_1::read(path)?;
            sign(member, &contents)?;
            found(path, &contents)?;
        }
        _ => {}
    }
    let mut log = Log::open(&path.join(LOG), true)?;
    let mut charter = sign(member, &log.state.contents)?;
    charter.server_keys = [(ONLY_SERVER, member.keys.clone())].into();
    let zones = member.zones.iter();
    let joined = Change::Joined {
        server: member.name.clone(),
        zones: Vec::from_iter(zones.map(|(name, ids)| (name.clone(), ids.number()))),
        charter: charter.clone(),
    };
    log.append(|_| Ok(joined))?;
    let _ = turn.unlock();
    let shared = Arc::new(Shared {
        path: path.into(),
        member: member.clone(),
        log: Mutex::new(log),
        turn,
        _lock: lock,
    });
    let charter = Arc::new(charter);
    Ok(Joined {
        id: ONLY_SERVER,
        lease: None,
        charter: charter.clone(),
        ledgers: std::array::repeat(Folder { shared, charter })
            .map(|folder| -> Box<dyn Ledger> { Box::new(folder) }),
    })
}

impl Shared {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn in_turn<T>(&self, work: impl FnOnce(&mut Log) -> Result<T>) -> Result<T> {
        let mut log = self.log();
        take_turn(&self.path, &self.turn)?;
        let result = log.catch_up().and_then(|_| work(&mut log));
        let _ = self.turn.unlock();
        result
    }

    /// Sends the new players to their zones, and the absent ones back to theirs.
    fn summon(&self, new: &[(String, ZoneName)], known: &[&String]) -> Result<()> {
        let sort = |state: &State| {
            let players = &state.contents.players;
            let is_absent =
                |name: &String| players.get(name).is_some_and(|one| one.party.is_some());
            let new = new.iter().filter(|(name, _)| !players.contains_key(name));
            let absent = known.iter().copied().filter(|name| is_absent(name));
            (Vec::from_iter(new), Vec::from_iter(absent.cloned()))
        };
        if matches!(sort(&self.log().state), (new, absent) if new.is_empty() && absent.is_empty()) {
            return Ok(());
        }
        self.in_turn(|log| {
            let (new, recalled) = sort(&log.state);
            log.append(|writer| {
                let new = new.into_iter().map(|(name, zone)| {
                    let parcel = writer.add(&Parcel::Newcomer(name.clone()).encode())?;
                    Ok((name.clone(), zone.clone(), parcel))
                });
                let new = new.collect::<io::Result<_>>()?;
                Ok(Change::Sought { new, recalled })
            })
        })
    }
}

fn store(log: &mut Log, commit: &Commit) -> Result<()> {
    let traffic = &commit.traffic;
    let places = log.state.ids.iter().enumerate();
    let consumed = places.filter(|(_, id)| traffic.consumed.contains(id));
    let consumed = consumed.map(|(place, _)| place).collect();
    log.append(|writer| {
        let mut stored = Stored {
            zone: commit.tenure.zone.clone(),
            revision: commit.revision,
            save: writer.add(&commit.snapshot)?,
            agents: commit.agents,
            consumed,
            sent: Vec::new(),
            players: Vec::new(),
        };
        for (zone, parcel) in &traffic.sent {
            stored.sent.push((zone.clone(), writer.add(parcel)?));
        }
        for (name, fate) in &traffic.players {
            let fate = match fate {
                Fate::Moved(to) => Fate::Moved(to.clone()),
                Fate::Doubled(to) => Fate::Doubled(to.clone()),
                Fate::Absent(party) => Fate::Absent(writer.add(party)?),
                Fate::Gone => Fate::Gone,
            };
            stored.players.push((name.clone(), fate));
        }
        Ok(Change::Stored(stored))
    })
}

impl Ledger for Folder {
    fn renew(&mut self, held: &[Tenure], wants_zones: bool) -> Result<Roll> {
        let mut log = self.shared.log();
        log.catch_up()?;
        let State {
            contents, holds, ..
        } = &log.state;
        if *self.charter != contents.charter {
            self.charter = Arc::new(contents.charter.clone());
        }
        let zones = contents.zones.iter().map(|(name, zone)| {
            let hold = holds.get(name).copied().unwrap_or_default();
            ZoneRow {
                name: name.clone(),
                ids: IdRange::new(zone.ids).unwrap_or_default(),
                owner: hold.is_held.then_some(ONLY_SERVER),
                epoch: hold.epoch,
                revision: hold.revision,
                idle_for: (!hold.is_held).then_some(Duration::ZERO),
                agents: zone.agents,
                is_faulty: zone.fault.is_some(),
            }
        });
        let member = &self.shared.member;
        let server = ServerRow {
            id: ONLY_SERVER,
            name: member.name.clone(),
            address: member.address.clone(),
            lease: member.lease,
            wants_zones,
        };
        let deleted = contents.players.iter().filter(|(_, one)| one.is_deleted);
        let roll = Roll {
            servers: vec![server],
            zones: zones.collect(),
            renewed: held.iter().map(|tenure| tenure.zone.clone()).collect(),
            deleted: deleted.map(|(name, _)| name.clone()).collect(),
            charter: self.charter.clone(),
        };
        drop(log);
        // One may have become absent before the server heard of it.
        self.shared.summon(&[], &Vec::from_iter(&roll.deleted))?;
        Ok(roll)
    }

    fn claim(&mut self, zone: &ZoneRow) -> Result<Option<Tenure>> {
        let mut log = self.shared.log();
        let hold = log.state.hold(&zone.name);
        (hold.epoch, hold.revision, hold.is_held) = (hold.epoch + 1, 0, true);
        Ok(Some(Tenure {
            zone: zone.name.clone(),
            epoch: hold.epoch,
        }))
    }

    fn abandon(&mut self, tenure: &Tenure, fault: &str) -> Result<()> {
        self.shared.in_turn(|log| {
            if log.state.hold(&tenure.zone).epoch == tenure.epoch {
                log.append(|_| Ok(Change::Faulty(tenure.zone.clone(), fault.into())))?;
                log.state.hold(&tenure.zone).is_held = false;
            }
            Ok(())
        })
    }

    /// The server has the one copy open, so it never forgets.
    fn go_back(&mut self, _: &Tenure) -> Result<()> {
        Ok(())
    }

    fn snapshot(&mut self, zone: &ZoneName) -> Result<(Option<Vec<u8>>, Option<Repair>)> {
        let log = self.shared.log();
        let stored = log.state.contents.zones.get(zone);
        let newest = stored.and_then(|zone| zone.snapshots.last());
        let save = newest.map(|newest| log.read(&newest.save)).transpose()?;
        Ok((save, stored.and_then(|zone| zone.repair.clone())))
    }

    fn commit(&mut self, commit: &Commit) -> Result<bool> {
        let Tenure { zone, epoch } = &commit.tenure;
        self.shared.in_turn(|log| {
            let hold = *log.state.hold(zone);
            if hold.epoch != *epoch {
                return Ok(false);
            }
            // An earlier try may have been written, and have failed only after that.
            if hold.revision != commit.revision {
                store(log, commit)?;
            }
            log.state.hold(zone).is_held = !commit.releases;
            log.compact_if_due();
            Ok(true)
        })
    }

    fn waiting(&mut self, zones: &[&str], known: &[i64]) -> Result<Vec<Waiting>> {
        let log = self.shared.log();
        let all = log.state.ids.iter().zip(&log.state.contents.handovers);
        let own = all.filter(|(_, (zone, _))| zones.contains(&zone.as_str()));
        let waiting = own.map(|(&id, (zone, parcel))| {
            let is_new = known.binary_search(&id).is_err();
            Ok(Waiting {
                id,
                zone: zone.to_string(),
                parcel: is_new.then(|| log.read(parcel)).transpose()?,
            })
        });
        waiting.collect()
    }

    fn locate(&mut self, players: &[(String, ZoneName)]) -> Result<Vec<(String, Location)>> {
        let names = Vec::from_iter(players.iter().map(|(name, _)| name));
        self.shared.summon(players, &names)?;
        let log = self.shared.log();
        let found = names.into_iter().filter_map(|name| {
            let player = log.state.contents.players.get(name)?;
            let location = match log.state.holds.get(&player.zone) {
                _ if player.is_deleted => Location::deleted(),
                Some(hold) if hold.is_held => Location::On(ONLY_SERVER, String::new()),
                _ => Location::Away(player.zone.clone()),
            };
            Some((name.clone(), location))
        });
        Ok(found.collect())
    }

    fn leave(&mut self) -> Result<()> {
        Ok(())
    }
}
