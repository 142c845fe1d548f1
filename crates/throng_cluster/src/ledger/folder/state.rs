//! What a log's records say, and the world that they add up to.

use super::record::Blob;
use crate::ledger::{Charter, Contents, Fate, Mending, StoredPlayer, StoredSnapshot};
use bevy_throng::zone::ZoneName;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub(super) enum Change {
    /// The first record, with the last server that ran it.
    Whole(Contents<Blob>, String),
    Joined {
        server: String,
        zones: Vec<(ZoneName, u16)>,
        charter: Charter,
    },
    Stored(Stored),
    Sought {
        new: Vec<(String, ZoneName, Blob)>,
        recalled: Vec<String>,
    },
    Faulty(ZoneName, String),
    Amended(Charter),
    Deleted(String),
    Mended(Mending<Blob>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    pub(super) zone: ZoneName,
    pub(super) revision: i64,
    pub(super) save: Blob,
    pub(super) agents: u64,
    /// Places among the hand-overs, in order.
    pub(super) consumed: Vec<usize>,
    pub(super) sent: Vec<(ZoneName, Blob)>,
    pub(super) players: Vec<(String, Fate<Blob>)>,
}

/// A zone's tenure, which ends with the process.
#[derive(Clone, Copy, Default)]
pub(super) struct Hold {
    pub(super) epoch: i64,
    pub(super) revision: i64,
    pub(super) is_held: bool,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) contents: Contents<Blob>,
    /// The last that ran it.
    pub(super) server: String,
    /// One for each hand-over, which holds in this process.
    pub(super) ids: Vec<i64>,
    last_id: i64,
    pub(super) holds: BTreeMap<ZoneName, Hold>,
}

impl State {
    pub(super) fn hold(&mut self, zone: &ZoneName) -> &mut Hold {
        self.holds.entry(zone.clone()).or_default()
    }

    pub(super) fn apply(&mut self, change: Change) {
        match change {
            Change::Whole(contents, server) => {
                // After a compaction, the hand-overs are the same ones.
                self.ids.resize_with(contents.handovers.len(), || {
                    self.last_id += 1;
                    self.last_id
                });
                (self.contents, self.server) = (contents, server);
            }
            Change::Joined {
                server,
                zones,
                charter,
            } => {
                (self.server, self.contents.charter) = (server, charter);
                for (name, ids) in zones {
                    self.contents.zones.entry(name).or_default().ids = ids;
                }
            }
            Change::Stored(stored) => self.store(stored),
            Change::Sought { new, recalled } => {
                for (name, zone, parcel) in new {
                    self.send(zone.clone(), parcel);
                    self.contents.players.insert(name, StoredPlayer::new(zone));
                }
                for name in recalled {
                    if let Some(player) = self.contents.players.get_mut(&name)
                        && let Some(party) = player.party.take()
                    {
                        let zone = player.zone.clone();
                        self.send(zone, party);
                    }
                }
            }
            Change::Faulty(zone, fault) => {
                self.contents.zones.entry(zone).or_default().fault = Some(fault);
            }
            Change::Amended(charter) => self.contents.charter = charter,
            Change::Deleted(name) => match self.contents.players.get_mut(&name) {
                Some(player) if player.party.is_none() => player.is_deleted = true,
                _ => _ = self.contents.players.remove(&name),
            },
            Change::Mended(mending) => self.mend(mending),
        }
    }

    fn send(&mut self, zone: ZoneName, parcel: Blob) {
        self.last_id += 1;
        self.ids.push(self.last_id);
        self.contents.handovers.push((zone, parcel));
    }

    /// Removes the hand-overs at these places.
    fn take(&mut self, places: &[usize]) -> Vec<Blob> {
        let mut parcels = Vec::new();
        for &place in places.iter().rev() {
            if place < self.ids.len() {
                self.ids.remove(place);
                parcels.insert(0, self.contents.handovers.remove(place).1);
            }
        }
        parcels
    }

    fn store(&mut self, stored: Stored) {
        let arrivals = self.take(&stored.consumed);
        for (zone, parcel) in stored.sent {
            self.send(zone, parcel);
        }
        for (name, fate) in stored.players {
            self.follow(name, fate, &stored.zone);
        }
        self.hold(&stored.zone).revision = stored.revision;
        let zone = self.contents.zones.entry(stored.zone).or_default();
        (zone.agents, zone.repair, zone.fault) = (stored.agents, None, None);
        zone.snapshots
            .drain(..zone.snapshots.len().saturating_sub(1));
        let save = stored.save;
        zone.snapshots.push(StoredSnapshot { save, arrivals });
    }

    fn follow(&mut self, name: String, fate: Fate<Blob>, from: &ZoneName) {
        let players = &mut self.contents.players;
        let is_here = |player: &StoredPlayer<_>| player.zone == *from && player.party.is_none();
        let (zone, party) = match fate {
            Fate::Doubled(_) | Fate::Gone if !players.get(&name).is_some_and(is_here) => return,
            Fate::Gone => {
                players.remove(&name);
                return;
            }
            Fate::Moved(to) | Fate::Doubled(to) => (to, None),
            Fate::Absent(party) => (from.clone(), Some(party)),
        };
        let player = players.entry(name);
        let player = player.or_insert_with(|| StoredPlayer::new(zone.clone()));
        (player.zone, player.party) = (zone, party.or(player.party));
    }

    fn mend(&mut self, mending: Mending<Blob>) {
        let hold = self.hold(&mending.zone);
        (hold.epoch, hold.is_held) = (hold.epoch + 1, false);
        self.take(&mending.discarded);
        for parcel in mending.resent {
            self.send(mending.zone.clone(), parcel);
        }
        let zone = self.contents.zones.entry(mending.zone).or_default();
        (zone.snapshots, zone.fault) = (mending.snapshots, None);
        zone.repair = Some(mending.repair);
    }
}
